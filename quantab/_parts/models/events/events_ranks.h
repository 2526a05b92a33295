/* Where a quantity stands among its earlier values. Only order matters, so units, offsets and spikes do not.
 *
 * A few values that came are kept as knots, each with the fading share of values under it and at it, which makes ties
 * exact. A value that falls into a crowded gap becomes a knot, in place of the one that is missed least. Crowding is
 * measured on a scale that stretches the tails. */
#pragma once

#include "events_state.h"

static const float RANK_WINDOW = 16384;
static const float MOST_SCORE = 4;
static const float SCORE_STRETCH = 0.55f;
static const float TAIL = 0.002f;
static const float MIDDLE_STRETCH = 8;
static const float CROWDED = 1.2f;
static const float KNOT_LOYALTY = 1.2f;
static const float MOST_SWING = 2;

/* A value's place: the first knot that is not under it, and the shares on both sides of it. */
typedef struct {
    int knot, is_tied;
    float low, high, share;
} Place;

KERNEL Place place_of(const Ranks *ranks, double x) {
    int i = 0;
    for (int step = KNOTS / 2; step; step /= 2) i += step & -(ranks->knot[i + step - 1] < x);
    i += ranks->knot[i] < x;
    if (i > ranks->knots) i = ranks->knots;
    const int is_inside = i < ranks->knots;
    if (is_inside && ranks->knot[i] == x)
        return (Place){i, 1, ranks->below[i], ranks->through[i], 0.5f * (ranks->below[i] + ranks->through[i])};
    const float low = i ? ranks->through[i - 1] : 0, high = is_inside ? ranks->below[i] : 1;
    double part = 0.5;
    if (i && is_inside) {
        /* Halves cannot overflow. */
        const double from = 0.5 * ranks->knot[i - 1], width = 0.5 * ranks->knot[i] - from, gone = 0.5 * x - from;
        if (gone >= 0 && gone < width) part = gone / width;
    }
    return (Place){i, 0, low, high, low + (float)part * (high - low)};
}

/* The log odds of the rank, scaled to be about normal. */
KERNEL float ranks_score(const Ranks *ranks, double x) {
    const float share = between(place_of(ranks, x).share, 0, 1), seen = (float)ranks->seen;
    return float_clip(SCORE_STRETCH * float_log((share * seen + 0.5f) / ((1 - share) * seen + 0.5f)), MOST_SCORE);
}

KERNEL float stretched(float share) { return float_log((share + TAIL) / (1 + TAIL - share)) + MIDDLE_STRETCH * share; }

/* The knot whose removal leaves a gap much less crowded than that of `place`, or -1. */
static int spare_knot(const Ranks *ranks, Place place) {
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
static int insert_knot(Ranks *ranks, double x, Place place, int free_index) {
    const int step = free_index < place.knot ? 1 : -1, target = place.knot - (step > 0);
    for (int i = free_index; i != target; i += step) {
        ranks->knot[i] = ranks->knot[i + step];
        ranks->below[i] = ranks->below[i + step];
        ranks->through[i] = ranks->through[i + step];
    }
    ranks->knot[target] = x;
    ranks->below[target] = ranks->through[target] = between(place.share, 0, 1);
    return target;
}

KERNEL void ranks_follow(Ranks *ranks, double x) {
    static const float INDEX[KNOTS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (!ranks->knots)
        for (int i = 0; i < KNOTS; i++) ranks->knot[i] = DBL_MAX;
    Place place = place_of(ranks, x);
    if (!place.is_tied) {
        const int free_index = ranks->knots < KNOTS ? ranks->knots++ : spare_knot(ranks, place);
        if (free_index >= 0) place.knot = insert_knot(ranks, x, place, free_index), place.is_tied = 1;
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

/* A quantity's rank among its latest values alone, which no trend or season moves. */
KERNEL float shape_swing(const Shape *shape, double x) {
    if (shape->filled < RECENT) return 0;
    double balance = 0;
    for (int i = 0; i < RECENT; i++) balance += (x > shape->recent[i] ? 1.0 : 0.0) - (x < shape->recent[i] ? 1.0 : 0.0);
    return (float)balance * (MOST_SWING / RECENT);
}

KERNEL void shape_follow(Shape *shape, double x) {
    shape->recent[shape->turn++ % RECENT] = x;
    shape->filled += shape->filled < RECENT;
}
