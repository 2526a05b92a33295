/* A Bayesian softmax regression with a diagonal covariance, run at several paces of forgetting, one a vector lane.
 *
 * A category value owns a weight. A quantity owns a slope, and once familiar two bent lines, along its score and along
 * its swing. Weights keep their evidence apart from their prior, so evidence can fade while a value is away, and each
 * field can learn its own prior variance: that of an id or of noise shrinks until the field is ignored. */
#pragma once

#include "events_scratch.h"

static const float DRIFT0 = 1e-8f;
static const float DRIFT1 = 1e-6f;
static const float DRIFT2 = 2e-5f;
static const float DRIFT3 = 4e-4f;

static const float BIAS_VARIANCE = 1;
static const float VALUE_VARIANCE = 0.2f;
static const float PRESENCE_VARIANCE = 0.2f;
static const float SLOPE_VARIANCE = 0.1f;
static const float SCORE_VARIANCE = 0.03f;
static const float SWING_VARIANCE = 0.003f;
static const float SWING_SLOPE_VARIANCE = 0.003f;

static const float PRIOR_RATE = 0.15f;
static const float PRIOR_CALM = 0.1f;
static const float PRIOR_FADE = 1e-4f;
static const float DOUBT = 0.39f;
static const float MOST_STEP = 4;
static const float LEAST_ABSENCE = 0.02f;
static const float LEAST_CHANCE = 0.02f;
static const float LATEST_RATE = 0.3f;
static const float LATELY_RATE = 0.05f;
static const float WEIGHT_SCALE = 2;
static const float FAST_SCALE = 1;
static const float LATEST_SCALE = 3;
static const float LATELY_SCALE = 5;
static const float RARITY = 0.25f;
static const float OFFSET = 1;

enum { RESIDUAL_UNIT = 16384, SLOPE = 0, PRESENCE = 1 };

KERNEL Prior prior_of(float variance) {
    Prior prior = {{0}, {0}};
    for (int l = 0; l < PACES; l++) prior.precision[l] = 1 / variance;
    return prior;
}

typedef struct {
    Vector mean, variance;
    Vector fading; /* what the evidence has been divided by since its stamp */
} Belief;

KERNEL Belief belief_of(const Weight *weight, const Prior *prior, uint32_t age, int l) {
    const float DRIFT[PACES] = {DRIFT0, DRIFT1, DRIFT2, DRIFT3};
    const Vector precision = AT(weight->precision, l);
    const Vector fading = 1.0f + AT(DRIFT, l) * (float)(uint32_t)(age - weight->stamp) * precision;
    const Vector share = 1.0f / (precision + fading * AT(prior->precision, l));
    return (Belief){AT(weight->pull, l) * share, fading * share, fading};
}

/* Stands in for a weight that has no record. It is never written. */
static const Weight BLANK;

/* `grown` is the model when records may be made, and otherwise NULL. */
KERNEL void *reach(const Events *model, Events *grown, int table, uint64_t key) {
    if (!grown) return table_find(&model->table[table], key);
    Slot *slot = table_obtain(&grown->table[table], key, clock_of(model));
    if (slot) slot_use(slot, clock_of(model));
    return slot;
}

KERNEL Term cell_term(Cell *cell, const Prior *prior, float x, int field) {
    return (Term){cell ? &cell->weight : (Weight *)&BLANK, (Prior *)prior, x, field};
}

/* Shares x, from -limit to limit, between the two nearest of evenly spaced weights. */
KERNEL Term *bend_terms(Term *term, Weight *weights, int bends, Prior *prior, float x, float limit, int field) {
    const float along = between((x + limit) * ((bends - 1) / (2 * limit)), 0, bends - 1.001f);
    const int i = (int)along;
    *term++ = (Term){&weights[i], prior, 1 - (along - (float)i), field};
    if (along > (float)i) *term++ = (Term){&weights[i + 1], prior, along - (float)i, field};
    return term;
}

/* Lists the terms of one class. */
KERNEL void linear_gather(const Events *model, Events *grown, Scratch *scratch, const Note *note, uint32_t serial) {
    Term *term = scratch->term;
    *term++ = cell_term(reach(model, grown, CELLS, class_key(0, serial)), &model->head.bias_prior, 1, NO_FIELD);
    for (int j = 0; j < note->count; j++) {
        const Entry *entry = note_entry(note, j);
        const Found *found = &scratch->found[j];
        if (!found->name || !entry->tag) continue;
        if (!(entry->tag & IS_QUANTITY)) {
            const uint64_t key = class_key(value_key(entry->tag, entry->is.value), serial);
            /* A home cell counts events, not labels. */
            Cell *cell = serial != HOME ? reach(model, grown, CELLS, key)
                         : grown        ? table_obtain(&grown->table[CELLS], key, clock_of(model))
                                        : table_find(&model->table[CELLS], key);
            *term++ = cell_term(cell, &found->name->prior, 1, j);
            continue;
        }
        const float score = entry->is.quantity.score * (1.0f / SCORE_UNIT);
        const float absence = entry->is.quantity.absence * (1.0f / SHARE_UNIT);
        if (score != 0) {
            Cell *cell = reach(model, grown, CELLS, class_key(value_key(entry->tag, SLOPE), serial));
            *term++ = cell_term(cell, &found->name->prior, score, j);
        }
        if (absence > LEAST_ABSENCE) {
            Cell *cell = reach(model, grown, CELLS, class_key(value_key(entry->tag, PRESENCE), serial));
            *term++ = cell_term(cell, &model->head.presence_prior, absence, j);
        }
        Shape *shape = found->shape;
        Curve *curve = shape ? reach(model, grown, CURVES, class_key(name_key(entry->tag), serial)) : NULL;
        if (!curve) continue;
        const float swing = entry->signal[0][SWING] * (1.0f / SIGNAL_UNIT);
        term = bend_terms(term, curve->score, SCORE_BENDS, &shape->score_prior, score, 4, j);
        if (SWING_VARIANCE > 0.00011f) term = bend_terms(term, curve->swing, SWING_BENDS, &shape->swing_prior, swing, 2, j);
        if (SWING_SLOPE_VARIANCE > 0.00011f) *term++ = (Term){&curve->swing_slope, &shape->swing_slope_prior, swing, j};
    }
    scratch->terms = (int)(term - scratch->term);
}

/* Sums the listed terms onto the class's rate, and draws the sum toward that as far as the weights are in doubt. */
KERNEL void linear_sum(const Events *model, const Scratch *scratch, Tally *tally) {
    EACH(l, PACES) {
        Vector mean = everywhere(0), variance = mean;
        for (const Term *term = scratch->term; term < scratch->term + scratch->terms; term++) {
            const Belief belief = belief_of(term->weight, term->prior, model->head.age, l);
            mean += belief.mean * term->x;
            variance += belief.variance * (term->x * term->x);
        }
        AT(tally->odds, l) = mean;
        AT(tally->variance, l) = variance;
    }
    for (int l = 0; l < PACES; l++) tally->damping[l] = 1 / sqrtf(1 + DOUBT * tally->variance[l]);
    EACH(l, PACES)
        AT(tally->odds, l) = clipped(OFFSET == 2 ? (AT(tally->odds, l) + tally->odds[RATES]) * AT(tally->damping, l) : AT(tally->odds, l) * AT(tally->damping, l) + OFFSET * tally->odds[RATES], everywhere(MOST_ODDS));
}

static void linear_score(const Events *model, Scratch *scratch, const Note *note, int classes) {
    for (int k = !is_plural(model, classes); k < classes; k++) {
        linear_gather(model, NULL, scratch, note, model->class[k].serial);
        linear_sum(model, scratch, &scratch->tally[k]);
    }
}

KERNEL Cell *cell_of_weight(Weight *weight) { return (Cell *)((char *)weight - offsetof(Cell, weight)); }

/* Writes into the note what is known of each category value and the class of one verdict. */
static void linear_describe(const Events *model, const Scratch *scratch, Note *note, int head, float rate) {
    const uint32_t serial = note_verdicts(note)[head].serial;
    /* A rare class's residuals are small, but say no less. */
    const float gain = float_exp2(-RARITY * float_log2(4 * rate * (1 - rate) + 1e-3f)) / RESIDUAL_UNIT;
    for (int j = 0; j < note->count; j++) {
        Entry *entry = note_entry(note, j);
        if ((entry->tag & TAG_FLAGS) != IS_FAMILIAR) continue;
        const uint64_t key = class_key(value_key(entry->tag, entry->is.value), serial);
        const Cell *cell = serial == HOME ? scratch->found[j].of.home : table_find(&model->table[CELLS], key);
        if (!cell) continue;
        float mean[PACES];
        EACH(l, PACES) AT(mean, l) = belief_of(&cell->weight, &scratch->found[j].name->prior, model->head.age, l).mean;
        int8_t *signal = entry->signal[1 + head];
        signal[SLOW_WEIGHT] = to_signal(WEIGHT_SCALE * mean[0]);
        signal[FAST_WEIGHT] = to_signal(FAST_SCALE * mean[2]);
        signal[LATEST] = to_signal(LATEST_SCALE * gain * cell->latest);
        signal[LATELY] = to_signal(LATELY_SCALE * gain * cell->lately);
    }
}

KERNEL Vector root(Vector x) {
    float lane[WIDTH];
    AT(lane, 0) = x;
    for (int l = 0; l < WIDTH; l++) lane[l] = sqrtf(lane[l]);
    return AT(lane, 0);
}

/* A step along the gradient of the likelihood by the logarithm of the prior's variance. */
KERNEL void prior_learn(Prior *prior, Vector gradient, int l) {
    const Vector energy = FLUSH(AT(prior->energy, l) * (1 - PRIOR_FADE) + gradient * gradient);
    const Vector step = PRIOR_RATE * gradient / root(energy + PRIOR_CALM);
    const Vector precision = AT(prior->precision, l) * (1.0f - step * (1.0f - 0.5f * step));
    AT(prior->energy, l) = energy;
    AT(prior->precision, l) = smaller(larger(precision, everywhere(LEAST_PRIOR_PRECISION)), everywhere(MOST_PRIOR_PRECISION));
}

/* One Newton step on the listed terms of class k. */
KERNEL void linear_step(Events *model, const Scratch *scratch, const Tally *tally, Lesson lesson, int k) {
    const uint32_t age = model->head.age;
    const Term *end = scratch->term + scratch->terms;
    const float is_graded = lesson.undone < 0;
    EACH(l, PACES) {
        const Vector chance = AT(tally->chance, l), total = AT(tally->variance, l);
        const Vector curvature = lesson.weight * chance * (1.0f - chance);
        const Vector gradient = lesson.weight * (residual(lesson, k, 0) - is_graded * chance);
        const Vector gain = clipped(gradient / (1.0f + curvature * total), MOST_STEP / (total * AT(tally->damping, l)));
        for (const Term *term = scratch->term; term < end; term++) {
            Weight *weight = term->weight;
            if (weight == &BLANK) continue;
            const Belief belief = belief_of(weight, term->prior, age, l);
            const Vector prior = AT(term->prior->precision, l), move = belief.variance * term->x * gain;
            /* The doubt of the other terms is noise to this one. */
            const Vector noise = 1.0f + curvature * larger(total - belief.variance * (term->x * term->x), everywhere(0));
            const Vector added = curvature * (is_graded * term->x * term->x);
            const Vector precision = smaller((AT(weight->precision, l) * noise + added * belief.fading) / (noise * belief.fading), everywhere(MOST_PRECISION));
            const Vector mean = FLUSH(clipped(belief.mean + move, everywhere(MOST_ODDS)));
            AT(weight->precision, l) = precision;
            AT(weight->pull, l) = mean * (precision + prior);
            if (l + WIDTH == PACES) weight->stamp = age;
            if (term->field != NO_FIELD) prior_learn(term->prior, clipped(move * belief.mean * prior, everywhere(MOST_ODDS)), l);
        }
    }
}

KERNEL void residuals_learn(const Scratch *scratch, const Note *note, const Tally *tally, Lesson lesson, int k) {
    const float weight = float_min(lesson.weight, 1 / LATEST_RATE), fade = lesson.undone < 0 ? weight : 0;
    const float surprise = RESIDUAL_UNIT * weight * residual(lesson, k, tally->chance[0]);
    for (const Term *term = scratch->term + 1; term < scratch->term + scratch->terms; term++) {
        if (term->weight == &BLANK || note_entry(note, term->field)->tag & IS_QUANTITY) continue;
        Cell *cell = cell_of_weight(term->weight);
        cell->latest = fixed16(cell->latest + LATEST_RATE * (surprise - fade * cell->latest));
        cell->lately = fixed16(cell->lately + LATELY_RATE * (surprise - fade * cell->lately));
    }
}

KERNEL void linear_chances(Tally *tally, int classes) {
    EACH(l, PACES) {
        Vector most = AT(tally[0].odds, l), sum = everywhere(0);
        for (int k = 1; k < classes; k++) most = larger(most, AT(tally[k].odds, l));
        for (int k = 0; k < classes; k++) sum += AT(tally[k].chance, l) = rough_exp(AT(tally[k].odds, l) - most);
        for (int k = 0; k < classes; k++) AT(tally[k].chance, l) /= sum;
    }
}

static void linear_learn(Events *model, Scratch *scratch, const Note *note, int classes, Lesson lesson) {
    const int plural = is_plural(model, classes);
    if (plural) {
        linear_score(model, scratch, note, classes);
    } else {
        linear_gather(model, model, scratch, note, HOME);
        linear_sum(model, scratch, &scratch->tally[1]);
    }
    linear_chances(scratch->tally, classes);
    for (int k = !plural; k < classes; k++) {
        const Tally *tally = &scratch->tally[k];
        if (plural) {
            /* Of many classes, those that were rightly thought unlikely get no new records. */
            const int matters = classes <= MOST_HEADS || fabsf(residual(lesson, k, tally->chance[1])) > LEAST_CHANCE;
            linear_gather(model, matters ? model : NULL, scratch, note, model->class[k].serial);
        }
        linear_step(model, scratch, tally, lesson, k);
        residuals_learn(scratch, note, tally, lesson, k);
    }
}

/* Adds each field's part in the log odds of class k, where `trust` is the weight of each pace. */
static void linear_explain(const Events *model, Scratch *scratch, const Note *note, int k, const float *trust,
                           double *shares) {
    linear_gather(model, NULL, scratch, note, model->class[k].serial);
    for (const Term *term = scratch->term + 1; term < scratch->term + scratch->terms; term++) {
        float mean[PACES];
        EACH(l, PACES) AT(mean, l) = belief_of(term->weight, term->prior, model->head.age, l).mean;
        for (int l = 0; l < PACES; l++) shares[term->field] += trust[l] * scratch->tally[k].damping[l] * mean[l] * term->x;
    }
}
