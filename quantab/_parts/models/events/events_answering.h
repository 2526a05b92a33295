/* Answering an event. Its fields become a note's entries. The linear model and the network each give log odds on top
 * of the classes' rates, and the mixer joins them. */
#pragma once

#include "events_fields.h"
#include "events_mixer.h"
#include "events_net.h"

static const float UNSEEN_COUNT = 0.5f;

KERNEL float smoothed_count(const Events *model, int k) { return model->class[k].count + UNSEEN_COUNT; }

/* Starts each class's tally with its rate. */
KERNEL void start_tallies(const Events *model, Tally *tally, int classes) {
    const int plural = is_plural(model, classes);
    float total = 0;
    for (int k = 0; k < classes; k++) total += smoothed_count(model, k);
    const float against = plural ? total / (float)classes : smoothed_count(model, 0);
    if (!plural) memset(tally[0].odds, 0, sizeof tally[0].odds), memset(tally[0].whole, 0, sizeof tally[0].whole);
    for (int k = 0; k < classes; k++) tally[k].rate = smoothed_count(model, k) / total;
    for (int k = !plural; k < classes; k++) tally[k].odds[RATES] = float_log(smoothed_count(model, k) / against);
}

/* Of more classes than a note can hold, it keeps the linear model's favourites. */
static void choose_heads(const Events *model, Scratch *scratch, const Note *note, int classes, int *head) {
    const Tally *tally = scratch->tally;
    for (int k = 0; k < classes; k++) linear_score(model, scratch, note, k, -1);
    for (int k = MOST_HEADS, weakest = -1; k < classes; k++) {
        if (weakest < 0)
            for (int i = weakest = 0; i < MOST_HEADS; i++)
                if (tally[head[i]].odds[STEADY] < tally[head[weakest]].odds[STEADY]) weakest = i;
        if (tally[k].odds[STEADY] > tally[head[weakest]].odds[STEADY]) head[weakest] = k, weakest = -1;
    }
}

/* Writes the note, and leaves each class's probability in its tally. */
static void judge(const Events *model, Scratch *scratch, int classes, const Fields *fields, Note *note) {
    Tally *tally = scratch->tally;
    const int heads = verdicts_of(model, classes), plural = is_plural(model, classes);
    const int length = text_length(fields);
    const Note header = {note_bytes(heads, fields->count, length), (int16_t)fields->count, (int16_t)length,
                         (int16_t)heads, (int16_t)plural};
    memset(note, 0, header.size);
    *note = header;
    fields_read(model, scratch, fields, note);
    texts_write(fields, note);
    crosses_find(model, scratch, note);
    start_tallies(model, tally, classes);

    int head[MOST_HEADS];
    for (int i = 0; i < MOST_HEADS; i++) head[i] = i + !plural;
    if (classes > MOST_HEADS) choose_heads(model, scratch, note, classes, head);
    for (int i = 0; i < heads_of(model, classes); i++) linear_score(model, scratch, note, head[i], heads ? i : -1);
    for (int i = 0; i < heads; i++) {
        Verdict *verdict = &note_verdicts(note)[i];
        verdict->serial = model->class[head[i]].serial;
        for (int e = 0; e < EXPERTS; e++)
            if (e != NET) verdict->odds[e] = fixed16(ODDS_UNIT * tally[head[i]].odds[e]);
    }
    net_score(model, scratch, note, classes);
    float trust[EXPERTS];
    mixer_trust(&model->head.mixer, trust);
    for (int k = 0; k < classes; k++)
        tally[k].mixed = fields->count ? mixed_odds(trust, tally[k].odds) : tally[k].odds[RATES];
    softmax(tally, classes);
    for (int i = 0; i < heads; i++) {
        Verdict *verdict = &note_verdicts(note)[i];
        verdict->odds[NET] = fixed16(ODDS_UNIT * tally[head[i]].odds[NET]);
        verdict->chance = (int16_t)(SHARE_UNIT * tally[head[i]].mixed);
        verdict->experience = experience_of(model);
    }
}

static void follow(Events *model, const Scratch *scratch, const Fields *fields, const Note *note) {
    fields_follow(model, scratch->found, fields, note, scratch->yardstick);
}

/* After `judge`, adds each field's part in the log odds of each class. */
static void explain(const Events *model, Scratch *scratch, int classes, const Note *note, double *shares) {
    float trust[EXPERTS];
    mixer_trust(&model->head.mixer, trust);
    net_list(model, scratch, note, classes, ANSWERING);
    trust[STEADY] += trust[NET] * (1 - net_trust(model));
    for (int k = !is_plural(model, classes); k < classes; k++) {
        double *row = shares + (size_t)k * note->count;
        linear_explain(model, scratch, note, k, trust, row);
        float heeded[MOST_HEADS][PACES] = {{0}};
        net_explain(&scratch->layer, note, scratch->tally[k].output, trust[NET] * net_trust(model), row, heeded);
        for (int i = 0; i < note->heads; i++)
            linear_explain(model, scratch, note, class_of(model, classes, note_verdicts(note)[i].serial), heeded[i],
                           row);
    }
}
