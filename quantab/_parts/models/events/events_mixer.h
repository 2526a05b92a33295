/* A slow mix of the experts' log odds, with weights that sum to 1, fitted by a Kalman filter.
 *
 * Experts are judged on what they said when the event arrived. So a fast pace is trusted only as far as it helps
 * across the labels' delay. */
#pragma once

#include "events_scratch.h"

static const float FIRST_NET_WEIGHT = 0.3f;
static const float MIXER_VARIANCE = 0.01f;
static const float MIXER_DRIFT = 3e-8f;

/* The covariance of the weights when each expert's varies alike and their sum is fixed. */
#define OWN (1 - 1.0f / EXPERTS)
#define OTHER (-1.0f / EXPERTS)
static const float SPREAD[RATES][LANES] = {{OWN, OTHER, OTHER, OTHER, OTHER},
                                           {OTHER, OWN, OTHER, OTHER, OTHER},
                                           {OTHER, OTHER, OWN, OTHER, OTHER},
                                           {OTHER, OTHER, OTHER, OWN, OTHER},
                                           {OTHER, OTHER, OTHER, OTHER, OWN}};

static inline Mixer mixer_new(void) {
    Mixer mixer = {{0}, {{0}}};
    for (int e = 0; e < RATES; e++) {
        mixer.weight[e] = e == NET ? FIRST_NET_WEIGHT : (1 - FIRST_NET_WEIGHT) / PACES;
        for (int f = 0; f < RATES; f++) mixer.covariance[e][f] = MIXER_VARIANCE * SPREAD[e][f];
    }
    return mixer;
}

KERNEL float mixer_odds(const Mixer *mixer, const float *odds) {
    float mixed = odds[RATES];
    for (int e = 0; e < RATES; e++) mixed += mixer->weight[e] * (odds[e] - odds[RATES]);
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

/* Learns from the choice among the note's classes, if the label is one of them. */
static void mixer_learn(Mixer *mixer, const Note *note, uint32_t label, Lesson lesson) {
    Tally tally[MOST_HEADS];
    uint32_t serial[MOST_HEADS];
    const int count = unpack_verdicts(note, tally, serial);
    lesson.k = -1;
    for (int i = 0; i < count; i++) {
        tally[i].mixed = mixer_odds(mixer, tally[i].odds);
        if (serial[i] == label) lesson.k = i;
    }
    if (lesson.k < 0) return;
    softmax(tally, count);

    const float weight = weight_at(lesson, tally[lesson.k].mixed);
    float gradient[LANES] = {0}, gain[LANES] = {0}, spread[LANES];
    for (int i = 0; i < count; i++)
        for (int e = 0; e < RATES; e++)
            gradient[e] += residual(lesson, i, tally[i].mixed) * (tally[i].odds[e] - tally[i].odds[RATES]);
    EACH(f, LANES) {
        for (int e = 0; e < RATES; e++) AT(gain, f) += AT(mixer->covariance[e], f) * gradient[e];
        AT(gain, f) = FLUSH(AT(gain, f));
        AT(spread, f) = AT(gain, f) * AT(gradient, f);
    }
    const float rate = weight / (1 + weight * float_max(sum_lanes(spread), 0));
    const Vector most = everywhere(MOST_MIXER);
    EACH(f, LANES) {
        AT(mixer->weight, f) = clipped(AT(mixer->weight, f) + rate * AT(gain, f), most);
        for (int e = 0; e < RATES; e++) {
            /* Doubt returns toward its first size and no further, however long the experts agree. */
            const Vector covariance = AT(mixer->covariance[e], f);
            const Vector drift = MIXER_DRIFT * (AT(SPREAD[e], f) - covariance * (1 / MIXER_VARIANCE));
            AT(mixer->covariance[e], f) = clipped(covariance + (drift - rate * (gain[e] * AT(gain, f))), most);
        }
    }
}
