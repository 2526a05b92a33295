/* A slow mix of the experts' log odds, fitted by a Kalman filter.
 *
 * Experts are judged on what they said when the event arrived. So a fast pace is trusted only as far as it helps
 * across the labels' delay. */
#pragma once

#include "events_scratch.h"

static const float FIRST_NET_WEIGHT = 0.25f;
static const float MIXER_VARIANCE = 0.02f, MIXER_DRIFT = 3e-7f; /* of a weight: at first, and gained with each label */
static const float LEAST_TRUST = -0.1f, MOST_TRUST = 1.1f;      /* in one expert, and in all together */
static const float RATES_LEEWAY = 0.2f;
static const float FORGIVEN_LAG = 10;    /* in log loss, summed over labels */
static const float LAG_ALLOWANCE = 0.1f; /* for each label */

/* How the weights may vary at first: each expert's alike with their sum fixed, and that of the rates apart. */
#define OWN (1 - 1.0f / EXPERTS)
#define OTHER (-1.0f / EXPERTS)
static const float SPREAD[EXPERTS][LANES] = {
    {OWN, OTHER, OTHER, OTHER, OTHER}, {OTHER, OWN, OTHER, OTHER, OTHER}, {OTHER, OTHER, OWN, OTHER, OTHER},
    {OTHER, OTHER, OTHER, OWN, OTHER}, {OTHER, OTHER, OTHER, OTHER, OWN}, {[RATES] = 1},
};

static inline Mixer mixer_new(void) {
    Mixer mixer = {{0}, {{0}}, 0};
    for (int e = 0; e < RATES; e++) mixer.weight[e] = e == NET ? FIRST_NET_WEIGHT : (1 - FIRST_NET_WEIGHT) / PACES;
    for (int e = 0; e < EXPERTS; e++)
        for (int f = 0; f < EXPERTS; f++) mixer.covariance[e][f] = MIXER_VARIANCE * SPREAD[e][f];
    return mixer;
}

/* After a sudden change the mix is too slow, the more so with age. For as long as it lags far behind the quickest
 * expert, that one answers in its place. The slow ones keep what they know, so wrong labels do no lasting harm. */
KERNEL float handed_over(const Mixer *mixer) { return between(mixer->lag / FORGIVEN_LAG - 1, 0, 1); }

KERNEL void mixer_trust(const Mixer *mixer, float *trust) {
    for (int e = 0; e < EXPERTS; e++) trust[e] = (1 - handed_over(mixer)) * mixer->weight[e];
    trust[QUICKEST] += handed_over(mixer);
}

/* What an expert adds to the rates. The rates may themselves be stretched, which keeps a rare class calibrated. */
KERNEL float opinion(const float *odds, int e) {
    return e == RATES ? RATES_LEEWAY * odds[RATES] : odds[e] - odds[RATES];
}

KERNEL float mixed_odds(const float *trust, const float *odds) {
    float mixed = odds[RATES];
    for (int e = 0; e < EXPERTS; e++) mixed += trust[e] * opinion(odds, e);
    return mixed;
}

/* Unpacks the classes that a note speaks of, with their serials, and gives how many they are. */
KERNEL int unpack_verdicts(const Note *note, Tally *tally, uint32_t *serial) {
    int count = 0;
    if (!note->is_plural) memset(tally[0].odds, 0, sizeof tally[0].odds), serial[count++] = 0;
    for (int i = 0; i < note->heads; i++, count++) {
        const Verdict *verdict = &note_verdicts(note)[i];
        serial[count] = verdict->serial;
        for (int e = 0; e < EXPERTS; e++) tally[count].odds[e] = verdict->odds[e] * (1.0f / ODDS_UNIT);
    }
    return count;
}

KERNEL void lag_learn(Mixer *mixer, const Tally *tally, int classes, Lesson lesson) {
    float surprise = 1; /* the inverse of the quickest expert's probability */
    for (int k = 0; k < classes; k++)
        if (k != lesson.k) surprise += float_exp(tally[k].odds[QUICKEST] - tally[lesson.k].odds[QUICKEST]);
    const float lost = -float_log(surprise * tally[lesson.k].mixed);
    mixer->lag = between(mixer->lag + float_min(lesson.weight, 1) * (lost - LAG_ALLOWANCE), 0, MOST_LAG);
}

/* Weights that play experts off against each other fit the past a little better, and fail badly after it. */
KERNEL void keep_modest(float *weight) {
    float total = 0;
    for (int e = 0; e < RATES; e++) total += weight[e] = float_max(weight[e], LEAST_TRUST);
    for (int e = 0; total > MOST_TRUST && e < RATES; e++) weight[e] *= MOST_TRUST / total;
}

/* Learns from the choice among the note's classes, if the label is one of them. Presumptions and reports teach
 * it too, or it would keep its first weights until a whole ttl had passed. */
static void mixer_learn(Mixer *mixer, const Note *note, uint32_t label, int is_presumed, float given_weight) {
    Tally tally[MOST_HEADS];
    uint32_t serial[MOST_HEADS];
    const int count = unpack_verdicts(note, tally, serial);
    Lesson lesson = {-1, is_presumed, given_weight};
    for (int i = 0; i < count; i++) {
        tally[i].mixed = mixed_odds(mixer->weight, tally[i].odds);
        if (serial[i] == label) lesson.k = i;
    }
    if (lesson.k < 0) return;
    softmax(tally, count);
    const float weight = weight_at(lesson, tally[lesson.k].mixed);
    lag_learn(mixer, tally, count, (Lesson){lesson.k, 0, weight});

    float gradient[LANES] = {0}, gain[LANES] = {0}, spread[LANES];
    for (int i = !note->is_plural; i < count; i++)
        for (int e = 0; e < EXPERTS; e++)
            gradient[e] += residual(lesson, i, tally[i].mixed) * opinion(tally[i].odds, e);
    EACH(f, LANES) {
        for (int e = 0; e < EXPERTS; e++) AT(gain, f) += AT(mixer->covariance[e], f) * gradient[e];
        AT(gain, f) = FLUSH(AT(gain, f));
        AT(spread, f) = AT(gain, f) * AT(gradient, f);
    }
    const float rate = weight / (1 + weight * float_max(sum_lanes(spread), 0));
    const Vector most = everywhere(MOST_MIXER);
    EACH(f, LANES) {
        AT(mixer->weight, f) = clipped(AT(mixer->weight, f) + rate * AT(gain, f), most);
        for (int e = 0; e < EXPERTS; e++) {
            /* Doubt returns toward its first size and no further, however long the experts agree. */
            const Vector covariance = AT(mixer->covariance[e], f);
            const Vector drift = MIXER_DRIFT * (AT(SPREAD[e], f) - covariance * (1 / MIXER_VARIANCE));
            AT(mixer->covariance[e], f) = clipped(covariance + (drift - rate * (gain[e] * AT(gain, f))), most);
        }
    }
    keep_modest(mixer->weight);
}
