/* Where a quantity stands among its earlier values. Units, offsets and spikes do not matter.
 *
 * A few values that came are kept as knots, each with the fading share of values under it and at it, which makes ties
 * exact. A value that falls into a crowded gap becomes a knot, in place of the one that is missed least. Crowding is
 * measured on a scale that stretches the tails. */
#pragma once

#include "events_scratch.h"

enum {
    MOST_SCORE = 4,
    BITS_PER_SCORE = 5372, /* turns log_bits into 0.55 of the natural logarithm, in SCORE_UNIT */
};

static const float RANK_WINDOW = 4096;
static const float BEYOND = 3; /* the most log odds that a value gains past the outermost knot */

/* The scale of crowding: log odds out to this share from either end, plus so many times the share. */
static const float TAIL_SHARE = 0.0002f, MIDDLE_STRETCH = 8;
static const float CROWDED = 1.2f;      /* a narrower gap takes no knot */
static const float KNOT_LOYALTY = 1.4f; /* how much wider it must be than the gap that the change opens */

static const float MOST_SWING = 3, LEVEL_RATE = 0.05f, SPREAD_RATE = 0.02f;
static const float STILL = 0.01f; /* within this swing the level jumps to the value, and so ends exact */

KERNEL double bounded_spread(double x) { return x < DBL_MIN ? DBL_MIN : x < DBL_MAX ? x : DBL_MAX; }

/* A value's place: the first knot that is not under it, and the shares on both sides of it. */
typedef struct {
    int knot, is_tied;
    float low, high;
} Place;

KERNEL int knots_under(const Quantity *ranks, double x) {
#if WIDTH == 1
    int count = 0;
    for (int i = 0; i < KNOTS; i++) count += ranks->knot[i] < x;
    return count;
#else
    typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));
    const Pair *pair = (const Pair *)ranks->knot, both = {x, x};
    Integers count = {0};
    for (int i = 0; i < KNOTS / 2; i++) count -= (Integers)(pair[i] < both);
    return count[0] + count[2];
#endif
}

KERNEL Place place_of(const Quantity *ranks, double x) {
    int i = knots_under(ranks, x);
    if (i > ranks->knots) i = ranks->knots;
    const int is_inside = i < ranks->knots;
    if (is_inside && ranks->knot[i] == x) return (Place){i, 1, ranks->below[i], ranks->through[i]};
    return (Place){i, 0, i ? ranks->through[i - 1] : 0, is_inside ? ranks->below[i] : 1};
}

KERNEL float rank_odds(const Quantity *ranks, float share) {
    const float seen = (float)ranks->seen, under = share * seen;
    return (float)(log_bits(under + 0.5f) - log_bits(seen - under + 0.5f));
}

/* How far x has come from `from` toward `to`, or -1 if it is not between them. Halves cannot overflow. */
KERNEL float part_of_way(double from, double x, double to) {
    const double width = 0.5 * to - 0.5 * from, gone = 0.5 * x - 0.5 * from;
    return gone >= 0 && gone < width ? (float)(gone / width) : -1;
}

/* The log odds of the rank, in log_bits. They are nearly straight between knots, so a change of knots moves them
 * little. Past the outermost they go on rising, ever more slowly, so that large is told from very large. */
KERNEL float odds_of(const Quantity *ranks, Place place, double x) {
    const double *knot = ranks->knot;
    const int i = place.knot;
    if (!place.is_tied && i && i < ranks->knots) {
        const float part = part_of_way(knot[i - 1], x, knot[i]), low = rank_odds(ranks, place.low);
        if (part >= 0) return low + part * (rank_odds(ranks, place.high) - low);
    } else if (!place.is_tied && ranks->knots == KNOTS) {
        const float part = i ? part_of_way(knot[KNOTS - 2], knot[KNOTS - 1], x) : part_of_way(-knot[1], -knot[0], -x);
        const float beyond = BEYOND * (0x1p23f / LN2) * (1 - part);
        if (part >= 0) return i ? rank_odds(ranks, place.low) + beyond : rank_odds(ranks, place.high) - beyond;
    }
    return rank_odds(ranks, 0.5f * (place.low + place.high));
}

/* The same, scaled to be about normal. */
KERNEL int score_of(const Quantity *ranks, Place place, double x) {
    return (int)float_clip(odds_of(ranks, place, x) * (1.0f / BITS_PER_SCORE), MOST_SCORE * SCORE_UNIT);
}

KERNEL float stretched(float share) {
    return float_log((share + TAIL_SHARE) / (1 + TAIL_SHARE - share)) + MIDDLE_STRETCH * share;
}

/* The knot whose removal leaves a gap much less crowded than that of `place`, or -1. */
static int spare_knot(const Quantity *ranks, Place place) {
    float least = (stretched(place.high) - stretched(place.low)) / KNOT_LOYALTY;
    int spare = -1;
    if (least < CROWDED) return -1;
    for (int i = 0; i < KNOTS; i++) {
        if (i == place.knot || i == place.knot - 1) continue;
        const float gap = stretched(i < KNOTS - 1 ? ranks->below[i + 1] : 1) - stretched(i ? ranks->through[i - 1] : 0);
        if (gap < least) least = gap, spare = i;
    }
    return spare;
}

/* Puts x among the knots by shifting those between it and the free index, and gives its index. */
static int insert_knot(Quantity *ranks, double x, Place place, int free_index) {
    const float share = 1 / (1 + float_exp2(odds_of(ranks, place, x) * -0x1p-23f));
    const int step = free_index < place.knot ? 1 : -1, target = place.knot - (step > 0);
    for (int i = free_index; i != target; i += step) {
        ranks->knot[i] = ranks->knot[i + step];
        ranks->below[i] = ranks->below[i + step];
        ranks->through[i] = ranks->through[i + step];
    }
    ranks->knot[target] = x;
    ranks->below[target] = ranks->through[target] = between(share, place.low, place.high);
    return target;
}

/* The swing starts from the middle knots, which no spike reaches. */
static void start_swing(Quantity *ranks) {
    const double *middle = &ranks->knot[ranks->knots / 2];
    ranks->level = 0.5 * middle[0];
    if (ranks->knots > 1)
        ranks->spread = bounded_spread(fabs(0.5 * middle[0] - 0.5 * middle[-1]) * (1 + ranks->knots / 4));
}

static void ranks_follow(Quantity *ranks, double x) {
    static const float INDEX[KNOTS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (!ranks->knots)
        for (int i = 0; i < KNOTS; i++) ranks->knot[i] = DBL_MAX;
    Place place = place_of(ranks, x);
    if (!place.is_tied) {
        const int is_filling = ranks->knots < KNOTS;
        const int free_index = is_filling ? ranks->knots++ : spare_knot(ranks, place);
        if (free_index >= 0) place.knot = insert_knot(ranks, x, place, free_index), place.is_tied = 1;
        if (is_filling) start_swing(ranks);
    }
    ranks->seen += ranks->seen < RANK_WINDOW;
    const float rate = 1.0f / (float)ranks->seen;
    const Vector gain = everywhere(rate), none = everywhere(0);
    const Vector at = everywhere((float)place.knot), past = at + (float)place.is_tied;
    EACH(i, KNOTS) {
        const Vector below = AT(ranks->below, i) * (1 - rate) + choose(above(past, AT(INDEX, i)), none, gain);
        const Vector through = AT(ranks->through, i) * (1 - rate) + choose(above(at, AT(INDEX, i)), none, gain);
        AT(ranks->below, i) = smaller(FLUSH(below), everywhere(1));
        AT(ranks->through, i) = smaller(FLUSH(through), everywhere(1));
    }
}

/* How far a value is from the latest ones, which no trend or season moves. */
KERNEL float swing_of(const Quantity *ranks, double x) {
    const double swing = ranks->spread > 0 ? (0.5 * x - ranks->level) / ranks->spread : 0;
    const double raised = swing > -MOST_SWING ? swing : -MOST_SWING;
    return (float)(raised < MOST_SWING ? raised : MOST_SWING);
}

/* The swing is bounded, so a spike does little. Ties would shrink the spread to nothing, and are left out of it. */
KERNEL void swing_follow(Quantity *ranks, double x, float swing, int is_tied) {
    ranks->level = fabsf(swing) < STILL ? 0.5 * x : ranks->level + LEVEL_RATE * swing * ranks->spread;
    if (!is_tied) ranks->spread = bounded_spread(ranks->spread * (1 + SPREAD_RATE * (fabsf(swing) - 1)));
}
