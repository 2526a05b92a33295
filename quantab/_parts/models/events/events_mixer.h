/* A slow mix of the experts' log odds, with weights that sum to 1, fitted by a Kalman filter.
 *
 * Experts are judged on what they said when the event arrived. So a fast pace is trusted only as far as it helps
 * across the labels' delay. */
#pragma once

#include "events_scratch.h"

static const float FIRST_NET_WEIGHT = 0.3f;
static const float MIXER_VARIANCE = 0.01f;
static const float RATES_FREEDOM = 1;
static const float MIXER_DRIFT = 3e-8f;

/* The covariance of the weights when each expert's varies alike and their sum is fixed. */
KERNEL float mixer_spread(int e, int f) { return (float)(e == f) - 1 / (RATES + RATES_FREEDOM); }

static Mixer mixer_new(void) {
    Mixer mixer;
    for (int e = 0; e < RATES; e++) {
        mixer.weight[e] = e == NET ? FIRST_NET_WEIGHT : (1 - FIRST_NET_WEIGHT) / PACES;
        for (int f = 0; f < RATES; f++) mixer.covariance[e][f] = MIXER_VARIANCE * mixer_spread(e, f);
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
static void mixer_learn(Mixer *mixer, const Note *note, uint32_t label, float weight) {
    Tally tally[MOST_HEADS];
    uint32_t serial[MOST_HEADS];
    const int count = unpack_verdicts(note, tally, serial);
    Lesson lesson = {-1, -1, weight};
    for (int i = 0; i < count; i++) {
        tally[i].mixed = mixer_odds(mixer, tally[i].odds);
        if (serial[i] == label) lesson.k = i;
    }
    if (lesson.k < 0) return;
    softmax(tally, count);

    float gradient[RATES] = {0}, gain[RATES] = {0}, spread = 0;
    for (int i = 0; i < count; i++)
        for (int e = 0; e < RATES; e++)
            gradient[e] += residual(lesson, i, tally[i].mixed) * (tally[i].odds[e] - tally[i].odds[RATES]);
    for (int e = 0; e < RATES; e++) {
        for (int f = 0; f < RATES; f++) gain[e] += mixer->covariance[e][f] * gradient[f];
        gain[e] = FLUSH(gain[e]);
        spread += gain[e] * gradient[e];
    }
    const float rate = weight / (1 + weight * float_max(spread, 0));
    for (int e = 0; e < RATES; e++) {
        mixer->weight[e] = float_clip(mixer->weight[e] + rate * gain[e], MOST_MIXER);
        for (int f = 0; f < RATES; f++) {
            /* Doubt returns toward its first size and no further, however long the experts agree. */
            const float drift = MIXER_DRIFT * (mixer_spread(e, f) - mixer->covariance[e][f] / MIXER_VARIANCE);
            mixer->covariance[e][f] = float_clip(mixer->covariance[e][f] - rate * (gain[e] * gain[f]) + drift, MOST_MIXER);
        }
    }
}
