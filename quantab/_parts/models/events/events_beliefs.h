/* What the linear model believes of one weight, at four paces of forgetting, one a vector lane.
 *
 * Weights keep their evidence apart from their prior, so evidence can fade while a value is away, and each field can
 * learn its own prior variance at each pace: that of an id or of noise shrinks until the field is ignored, and that of
 * the passing pace grows only where values really change quickly. */
#pragma once

#include "events_scratch.h"

/* The variance that a weight gains with each label, and its share of a prior's first variance. */
static const float DRIFT[PACES] = {1e-8f, 4e-6f, 1.5e-3f, 4e-4f};
static const float FIRST_SHARE[PACES] = {1, 1, 0.2f, 1};

KERNEL Prior prior_of(float variance) {
    Prior prior = {{0}, {0}};
    for (int l = 0; l < PACES; l++) prior.precision[l] = 1 / (variance * FIRST_SHARE[l]);
    return prior;
}

typedef struct {
    Vector mean, variance;
    Vector fading; /* what the evidence has been divided by since its stamp */
} Belief;

KERNEL Belief belief_of(const Weight *weight, const Prior *prior, uint32_t age, int l) {
    const Vector precision = AT(weight->precision, l);
    const Vector fading = 1.0f + AT(DRIFT, l) * (float)(int32_t)((age - weight->stamp) & INT32_MAX) * precision;
    const Vector share = 1.0f / (precision + fading * AT(prior->precision, l));
    return (Belief){AT(weight->pull, l) * share, fading * share, fading};
}

/* Stands in for a weight that has no record. It is never written. */
static const Weight BLANK;

KERNEL const Weight *weight_in(const Cell *cell) { return cell ? &cell->weight : &BLANK; }
