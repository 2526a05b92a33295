/* A Bayesian softmax regression with a diagonal covariance.
 *
 * A category value owns a weight, and so does a word and a cross. A quantity owns a slope, and once familiar two bent
 * lines, along its score and along its swing; a familiar category has one along its values' novelty. The steady and the
 * passing pace learn as one model, whose weights are their sums, so that a passing change does not disturb what lasts.
 * Each other pace is a model of its own. */
#pragma once

#include "events_crosses.h"
#include "events_ranks.h"
#include "events_words.h"

/* The priors' first variances. */
static const float BIAS_VARIANCE = 1;
static const float VALUE_VARIANCE = 0.35f;
static const float PRESENCE_VARIANCE = 0.2f;
static const float SLOPE_VARIANCE = 0.1f;
static const float BEND_VARIANCE = 0.03f;
static const float SWING_VARIANCE = 0.003f;
static const float NOVELTY_VARIANCE = 0.07f;

static const float BENDS_A_DOUBLING = 2; /* of a value's novelty */

static const float DOUBT = 0.35f;         /* about pi / 8, of the probit approximation */
static const float LEAST_ABSENCE = 0.02f; /* a quantity that is missing less often has no weight for its presence */

/* These bring a value's signals to a like spread. Those of its weight lie in the lanes of their paces. */
static const float MEAN_SCALE[SIGNALS] = {[LASTING] = 5 * SIGNAL_UNIT, [PASSING] = 2 * SIGNAL_UNIT};
static const float LATEST_SCALE[SIGNALS] = {[LATEST] = 3 * SIGNAL_UNIT};
static const float LATELY_SCALE[SIGNALS] = {[LATELY] = 5 * SIGNAL_UNIT};
static const float TEXT_SCALE = 0.7f;

/* A text of more than a few words starts with the say of so many categories. */
static const float TEXT_WEIGHT = 1.5f, FEW_WORDS = 4;

enum { RESIDUAL_UNIT = 16384, SLOPE = 0, PRESENCE = 1 };

/* The sum of one class's terms, and if `term` is not NULL a list of them. */
typedef struct {
    Vector mean[PACES / WIDTH], variance[PACES / WIDTH];
    Vector last[PACES / WIDTH]; /* the mean of the latest weight */
    Term *term;
    uint32_t age;
    int is_listed;
} Sum;

KERNEL void add_term(Sum *sum, const Weight *weight, const Prior *prior, float x, int field) {
    Term *term = sum->term;
    EACH(l, PACES) {
        const Belief belief = belief_of(weight, prior, sum->age, l);
        const Vector reach = belief.variance * x;
        sum->mean[l / WIDTH] += belief.mean * x;
        sum->variance[l / WIDTH] += reach * x;
        sum->last[l / WIDTH] = belief.mean;
        if (!sum->is_listed) continue;
        AT(term->precision, l) = AT(weight->precision, l) / belief.fading;
        AT(term->mean, l) = belief.mean, AT(term->reach, l) = reach;
    }
    if (!sum->is_listed) return;
    term->weight = (Weight *)weight, term->prior = (Prior *)prior, term->x = x, term->field = field;
    sum->term++;
}

KERNEL uint64_t cell_key(const Entry *entry, uint32_t value, uint32_t serial) {
    return class_key(value_key(entry->tag, value), serial);
}

/* A field's curve for one class, or NULL. A new one takes over the slope that has been learned so far. */
KERNEL const Curve *curve_of(const Events *model, Events *grown, const Entry *entry, uint32_t serial) {
    Curve *curve = reach(model, grown, CURVES, class_key(name_key(entry->tag), serial));
    if (!grown || !curve || curve->slot.uses != 1) return curve;
    const int is_quantity = entry->tag & IS_QUANTITY;
    if (is_quantity) curve->slope = *weight_in(table_find(&model->table[CELLS], cell_key(entry, SLOPE, serial)));
    curve->swing_prior = prior_of(is_quantity ? SWING_VARIANCE : NOVELTY_VARIANCE);
    curve->bend_prior = prior_of(is_quantity ? BEND_VARIANCE : NOVELTY_VARIANCE);
    return curve;
}

/* A place along a curve is shared between the two nearest bends. */
KERNEL void add_bends(Sum *sum, const Curve *curve, float place, int j) {
    const float along = between(place, 0, BENDS - 1.001f);
    const int i = (int)along;
    add_term(sum, &curve->bend[i], &curve->bend_prior, 1 - (along - (float)i), j);
    add_term(sum, &curve->bend[i + 1], &curve->bend_prior, along - (float)i, j);
}

KERNEL void add_quantity(const Events *model, Events *grown, Sum *sum, const Entry *entry, const Found *found,
                         uint32_t serial, int j, int is_familiar) {
    const float score = entry->is.quantity.score * (1.0f / SCORE_UNIT);
    if (entry->is.quantity.absence > (int)(LEAST_ABSENCE * SHARE_UNIT)) {
        const Cell *cell = reach(model, grown, CELLS, cell_key(entry, PRESENCE, serial));
        add_term(sum, weight_in(cell), &model->head.presence_prior, entry->is.quantity.absence * (1.0f / SHARE_UNIT),
                 j);
    }
    const Curve *curve = is_familiar ? curve_of(model, grown, entry, serial) : NULL;
    if (!curve) {
        if (score != 0)
            add_term(sum, weight_in(reach(model, grown, CELLS, cell_key(entry, SLOPE, serial))), &found->name->prior,
                     score, j);
        return;
    }
    add_bends(sum, curve, (score + MOST_SCORE) * ((BENDS - 1) / (2.0f * MOST_SCORE)), j);
    add_term(sum, &curve->slope, &found->name->prior, score, j);
    add_term(sum, &curve->swing, &curve->swing_prior, entry->signal[0][SWING] * (1.0f / SWING_UNIT), j);
}

/* Values that have been seen about equally often share weights, which speak for those that have had few labels. */
KERNEL void add_novelty(const Events *model, Events *grown, Sum *sum, const Entry *entry, uint32_t serial, int j) {
    const Curve *curve = curve_of(model, grown, entry, serial);
    const float novelty = entry->signal[0][NOVELTY];
    if (!curve) return;
    add_bends(sum, curve, BENDS_A_DOUBLING * float_log2(novelty), j);
    add_term(sum, &curve->swing, &curve->swing_prior, novelty * (2.0f / SIGNAL_UNIT), j);
}

/* What the network is told of a category value and a class. */
KERNEL void describe_cell(const Cell *cell, const Sum *sum, float gain, int8_t *signal) {
    const float latest = cell->latest * gain, lately = cell->lately * gain;
    EACH(i, SIGNALS) {
        const Vector residuals = AT(LATEST_SCALE, i) * latest + AT(LATELY_SCALE, i) * lately;
        put_signals(signal + i, AT(MEAN_SCALE, i) * sum->last[i / WIDTH] + residuals);
    }
}

/* A text's words share its name's prior. The more they are, the less each counts, so a long text weighs no more than a
 * short one. The network is told their sum, in place of the weight of the text's length. */
KERNEL void add_text(const Events *model, Events *grown, Sum *sum, const Note *note, const Text *text, const Name *name,
                     uint32_t serial, int head) {
    Entry *entry = note_entry(note, text->field);
    const float x = sqrtf(TEXT_WEIGHT / (text->words + FEW_WORDS));
    const Sum before = *sum;
    for (int i = 0; i < text->words; i++)
        add_term(sum, weight_in(reach(model, grown, CELLS, cell_key(entry, text->word[i], serial))), &name->prior, x,
                 text->field);
    if (head < 0) return;
    float mean[PACES];
    EACH(l, PACES) AT(mean, l) = sum->mean[l / WIDTH] - before.mean[l / WIDTH];
    entry->signal[1 + head][SLOW_WEIGHT] = (int8_t)float_clip(mean[LASTING] * (TEXT_SCALE * SIGNAL_UNIT), INT8_MAX);
    entry->signal[1 + head][FAST_WEIGHT] = (int8_t)float_clip(mean[STEADY] * (TEXT_SCALE * SIGNAL_UNIT), INT8_MAX);
}

/* The terms are added to the class's rate, and drawn toward that as far as they are in doubt. The steady expert
 * leaves out the passing part, which a late label may find out of date. */
KERNEL void conclude(const Sum *sum, Tally *tally) {
    float mean[PACES], variance[PACES];
    EACH(l, PACES) AT(mean, l) = sum->mean[l / WIDTH], AT(variance, l) = sum->variance[l / WIDTH];
    const float both = mean[STEADY] + mean[PASSING], doubt = variance[STEADY] + variance[PASSING];
    const float said[PACES] = {mean[LASTING], mean[STEADY], both, mean[QUICKEST]};
    const float whole[PACES] = {mean[LASTING], both, both, mean[QUICKEST]};
    const float doubts[PACES] = {variance[LASTING], doubt, doubt, variance[QUICKEST]};
    EACH(l, PACES) {
        const Vector damping = 1.0f / root(1.0f + DOUBT * AT(doubts, l));
        AT(tally->variance, l) = AT(doubts, l);
        AT(tally->damping, l) = damping;
        AT(tally->whole, l) = clipped(AT(whole, l) * damping + tally->odds[RATES], everywhere(MOST_ODDS));
        AT(tally->odds, l) = clipped(AT(said, l) * damping + tally->odds[RATES], everywhere(MOST_ODDS));
    }
}

/* Sets the tally of class k. If `terms` is not NULL it gets their list.
 * If `head` is not negative the note gets that verdict's signals. */
KERNEL void linear_sum(const Events *model, Events *grown, Scratch *scratch, const Note *note, int k, Term *terms,
                       int is_listed, int head) {
    Tally *tally = &scratch->tally[k];
    const uint32_t serial = model->class[k].serial;
    Sum sum = {.term = terms, .age = model->head.age, .is_listed = is_listed};
    int room = note->heads ? MOST_FAMILIAR : 0;
    /* A rare class's residuals are small, but say no less. */
    const float gain = 1 / (RESIDUAL_UNIT * sqrtf(sqrtf(4 * tally->rate * (1 - tally->rate) + 1e-3f)));
    add_term(&sum, weight_in(reach(model, grown, CELLS, class_key(0, serial))), &model->head.bias_prior, 1, NO_FIELD);
    EACH_ENTRY(entry, j, note) {
        const Found *found = &scratch->found[j];
        if (entry->tag & IS_QUANTITY || !entry->tag || !found->name) continue;
        const uint64_t key = cell_key(entry, entry->is.value, serial);
        /* A home cell counts events, not labels. */
        const Cell *cell = serial != HOME ? reach(model, grown, CELLS, key)
                           : grown        ? table_obtain(&grown->table[CELLS], key, clock_of(model))
                           : found->home  ? found->home
                                          : table_find(&model->table[CELLS], key);
        add_term(&sum, weight_in(cell), &found->name->prior, 1, j);
        if (head >= 0 && cell) describe_cell(cell, &sum, gain, entry->signal[1 + head]);
    }
    tally->values_end = sum.term;
    EACH_ENTRY(entry, j, note) {
        const Found *found = &scratch->found[j];
        if (!found->name) continue;
        const int is_familiar = entry->tag & IS_FAMILIAR && room-- > 0;
        if (entry->tag & IS_QUANTITY) add_quantity(model, grown, &sum, entry, found, serial, j, is_familiar);
        else if (is_familiar && entry->signal[0][NOVELTY]) add_novelty(model, grown, &sum, entry, serial, j);
    }
    tally->fields_end = sum.term;
    for (const Cross *cross = scratch->cross; cross < scratch->cross + scratch->crosses; cross++)
        add_term(&sum, weight_in(reach(model, grown, CELLS, class_key(cross->key, serial))), cross->prior, 1,
                 cross->field);
    for (const Text *text = first_text(note); is_text_of(note, text); text = next_text(text)) {
        const Name *name = scratch->found[text->field].name;
        if (name && note_entry(note, text->field)->tag) add_text(model, grown, &sum, note, text, name, serial, head);
    }
    tally->terms = terms, tally->terms_end = sum.term;
    conclude(&sum, tally);
}

static void linear_score(const Events *model, Scratch *scratch, const Note *note, int k, int head) {
    linear_sum(model, NULL, scratch, note, k, NULL, 0, head);
}

static void linear_list(const Events *model, Scratch *scratch, const Note *note, int k) {
    linear_sum(model, NULL, scratch, note, k, scratch->term, 1, -1);
}

/* Adds each field's part in the log odds of class k, where `trust` is the weight of each pace's expert. */
static void linear_explain(const Events *model, Scratch *scratch, const Note *note, int k, const float *trust,
                           double *shares) {
    const Tally *tally = &scratch->tally[k];
    const float say[PACES] = {trust[LASTING], trust[STEADY] + trust[PASSING], trust[PASSING], trust[QUICKEST]};
    linear_list(model, scratch, note, k);
    for (const Term *term = tally->terms + 1; term < tally->terms_end; term++) {
        float part = 0;
        for (int l = 0; l < PACES; l++) part += say[l] * tally->damping[l] * term->mean[l] * term->x;
        const ptrdiff_t cross = term - tally->fields_end;
        shares[term->field] += part / 2;
        shares[cross >= 0 && cross < scratch->crosses ? scratch->cross[cross].partner : term->field] += part / 2;
    }
}
