/* How the linear model learns its weights, and their priors. */
#pragma once

#include "events_linear.h"

/* A prior learns by AdaGrad, with this rate, least energy and fading. */
static const float PRIOR_RATE = 0.5f, PRIOR_CALM = 0.02f, PRIOR_FADE = 1e-4f;
static const float PRIOR_EFFORT = 2; /* its chance to take a lesson, over the error */
static const float MOST_STEP = 4;    /* in the log odds of the event itself */

/* With less than this share of the rates' doubt there is nothing to learn. Certainty that grew with age would take
 * longer to undo. */
static const float SURE_ENOUGH = 0.02f;

/* How quickly a value's two mean residuals follow. */
static const float LATEST_RATE = 0.3f, LATELY_RATE = 0.05f;

/* Of many classes, one needs this error to get new records, and this over their number to learn at all. */
static const float LEAST_CHANCE = 0.02f, NEGLIGIBLE = 0.1f;

static void linear_grow(Events *model, Scratch *scratch, const Note *note, int k, Term *terms) {
    linear_sum(model, model, scratch, note, k, terms, 1, -1);
}

KERNEL Cell *cell_of_weight(Weight *weight) { return (Cell *)((char *)weight - offsetof(Cell, weight)); }

/* A step along the gradient of the likelihood by the logarithm of the prior's variance. */
KERNEL void prior_learn(Prior *prior, Vector gradient, int l) {
    const Vector energy = FLUSH(AT(prior->energy, l) * (1 - PRIOR_FADE) + gradient * gradient);
    const Vector step = PRIOR_RATE * gradient / root(energy + PRIOR_CALM);
    const Vector precision = AT(prior->precision, l) * (1.0f - step * (1.0f - 0.5f * step));
    AT(prior->energy, l) = energy;
    AT(prior->precision, l) =
        smaller(larger(precision, everywhere(LEAST_PRIOR_PRECISION)), everywhere(MOST_PRIOR_PRECISION));
}

/* One Newton step on the listed terms of class k. */
KERNEL void weights_learn(const Tally *tally, const float *gains, const float *curvatures, uint32_t age) {
    for (const Term *term = tally->terms, *end = tally->terms_end; term < end; term++) {
        Weight *weight = term->weight;
        const float *tightness = term->prior->precision, square = term->x * term->x;
        if (weight == &BLANK) continue;
        EACH(l, PACES) {
            /* The doubt of the other terms is noise to this one. */
            const Vector others = larger(AT(tally->variance, l) - AT(term->reach, l) * term->x, everywhere(0));
            const Vector curvature = AT(curvatures, l) / (1.0f + AT(curvatures, l) * others);
            const Vector gained = AT(term->precision, l) + curvature * square;
            const Vector precision = smaller(gained, everywhere(MOST_PRECISION));
            const Vector mean = clipped(AT(term->mean, l) + AT(term->reach, l) * AT(gains, l), everywhere(MOST_ODDS));
            AT(weight->pull, l) = FLUSH(mean) * (precision + AT(tightness, l));
            AT(weight->precision, l) = precision;
        }
        weight->stamp = age;
    }
}

/* The same lesson for their priors, but for that of the bias, as so many steps. */
KERNEL void priors_learn(const Tally *tally, const float *gains, float steps) {
    for (const Term *term = tally->terms + 1, *end = tally->terms_end; term < end; term++) {
        Prior *prior = term->prior;
        EACH(l, PACES) {
            const Vector move = AT(term->reach, l) * (steps * AT(gains, l));
            prior_learn(prior, clipped(move * AT(term->mean, l) * AT(prior->precision, l), everywhere(MOST_ODDS)), l);
        }
    }
}

KERNEL void residuals_learn(const Tally *tally, float weight, float error) {
    const float rate = float_min(weight, 1 / LATEST_RATE), target = RESIDUAL_UNIT * error;
    for (const Term *term = tally->terms + 1; term < tally->values_end; term++) {
        if (term->weight == &BLANK) continue;
        Cell *cell = cell_of_weight(term->weight);
        cell->latest = (int16_t)(cell->latest + LATEST_RATE * rate * (target - cell->latest));
        cell->lately = (int16_t)(cell->lately + LATELY_RATE * rate * (target - cell->lately));
    }
}

KERNEL void linear_step(Events *model, Scratch *scratch, const Note *note, Lesson lesson, int k) {
    const Tally *tallies = scratch->tally, tally = tallies[k];
    const float *presumed = tallies[lesson.k].chance;
    const float sure = 1 - SURE_ENOUGH * (1 - tallies[lesson.k].rate);
    float gain[PACES], curvature[PACES];
    EACH(l, PACES) {
        Vector weight = everywhere(lesson.weight);
        if (lesson.is_presumed) weight *= AT(presumed, l);
        weight = choose(above(AT(presumed, l), everywhere(sure)), everywhere(0), weight);
        const Vector chance = AT(tally.chance, l), total = AT(tally.variance, l);
        AT(curvature, l) = weight * chance * (1.0f - chance);
        AT(gain, l) = clipped(weight * ((float)(k == lesson.k) - chance) / (1.0f + AT(curvature, l) * total),
                              MOST_STEP / (total * AT(tally.damping, l)));
    }
    weights_learn(&tally, gain, curvature, model->head.age);
    /* Priors and leaders move slowly, so they learn from a sample of the lessons, chosen by surprise. */
    const float error = residual(lesson, k, tally.chance[0]), weight = weight_at(lesson, presumed[0]);
    const float effort = float_min(PRIOR_EFFORT * weight * fabsf(error), 1);
    if (is_due(&model->head.credit.priors, effort)) {
        const float news = float_clip(weight * residual(lesson, k, tally.rate) / effort, MOST_RELATIVE_WEIGHT);
        leaders_poll(model, scratch->found, note, &tally, news);
        priors_learn(&tally, gain, 1 / effort);
    }
    residuals_learn(&tally, weight, error);
}

KERNEL void linear_chances(Tally *tally, int classes) {
    EACH(l, PACES) {
        Vector most = AT(tally[0].whole, l), sum = everywhere(0);
        for (int k = 1; k < classes; k++) most = larger(most, AT(tally[k].whole, l));
        for (int k = 0; k < classes; k++) sum += AT(tally[k].chance, l) = rough_exp(AT(tally[k].whole, l) - most);
        for (int k = 0; k < classes; k++) AT(tally[k].chance, l) /= sum;
    }
}

static void linear_learn(Events *model, Scratch *scratch, const Note *note, int classes, Lesson lesson) {
    const int first = !is_plural(model, classes);
    const int most_terms = 1 + CROSSES + 2 * note->count + 3 * MOST_FAMILIAR + note->text_length;
    const int all_fit = classes <= MOST_HEADS && (classes - first) * most_terms <= MOST_TERMS;
    Tally *tally = scratch->tally;
    for (int k = first; k < classes; k++) {
        if (all_fit) linear_grow(model, scratch, note, k, k > first ? (Term *)tally[k - 1].terms_end : scratch->term);
        else linear_score(model, scratch, note, k, -1);
    }
    linear_chances(tally, classes);
    for (int k = first; k < classes; k++) {
        if (!all_fit) {
            /* Of many classes, those that were rightly thought unlikely get no new records, or no step at all. */
            const float error = fabsf(residual(lesson, k, tally[k].chance[STEADY]));
            if (error > LEAST_CHANCE) linear_grow(model, scratch, note, k, scratch->term);
            else if (error * (float)classes > NEGLIGIBLE) linear_list(model, scratch, note, k);
            else continue;
        }
        linear_step(model, scratch, note, lesson, k);
    }
}
