/* Crosses of fields. Interactions are mostly among the fields that matter alone, so the few with the most sway lead,
 * and each pair of them is one more category for the linear model.
 *
 * A field's sway is the fading covariance of its part in the log odds with the label. A pair's prior is kept in a
 * record among the names, so it shrinks if the pair is of no use. */
#pragma once

#include "events_beliefs.h"

static const float CROSS_VARIANCE = 0.015f;
static const float CROSSED_NOVELTY = 0.2f; /* a value of more, seen under about twenty times, is not crossed */
static const float BANDS_A_SCORE = 1.5f, MOST_BAND = 3;

static const float SWAY_WINDOW = 800, FIRST_POLLS = 30; /* lessons of one class, sampled by their surprise */
static const float LEADER_LOYALTY = 1.3f;               /* how much more sway it takes to unseat a leader */

KERNEL int can_be_crossed(const Note *note, const Entry *entry) {
    if (!note->heads || !(entry->tag & IS_FAMILIAR)) return 0;
    return entry->tag & IS_QUANTITY || entry->signal[0][NOVELTY] < CROSSED_NOVELTY * SIGNAL_UNIT;
}

/* A category's value, or the band of a quantity's score. */
KERNEL uint32_t coarse_value(const Entry *entry) {
    if (!(entry->tag & IS_QUANTITY)) return entry->is.value;
    const float band = float_clip(entry->is.quantity.score * (BANDS_A_SCORE / SCORE_UNIT), MOST_BAND);
    return (uint32_t)(band + MOST_BAND + 0.5f);
}

/* Lists the crosses of a note whose names have been found. A late label thus teaches those of the present leaders. */
KERNEL void crosses_find(const Events *model, Events *grown, Scratch *scratch, const Note *note) {
    int field[LEADERS], leaders = 0;
    uint32_t tag[LEADERS], value[LEADERS];
    EACH_ENTRY(entry, j, note) {
        const Name *name = scratch->found[j].name;
        if (!name || !name->leads || leaders == LEADERS || !can_be_crossed(note, entry)) continue;
        field[leaders] = j, tag[leaders] = entry->tag;
        value[leaders++] = coarse_value(entry);
    }
    Cross *cross = scratch->cross;
    for (int a = 0; a < leaders; a++)
        for (int b = a + 1; b < leaders; b++) {
            /* No field has a tag like this, nor a name such a key. */
            const uint32_t pair = scramble((uint64_t)tag[a] << 32 | tag[b]) | TAG_FLAGS;
            Name *name = reach(model, grown, NAMES, (uint64_t)pair << 32 | pair);
            if (!name) continue;
            if (grown && name->slot.uses == 1) name->prior = prior_of(CROSS_VARIANCE);
            const uint32_t both = scramble((uint64_t)value[a] << 32 | value[b]);
            *cross++ = (Cross){(uint64_t)pair << 32 | both, &name->prior, (int16_t)field[a], (int16_t)field[b]};
        }
    scratch->crosses = (int)(cross - scratch->cross);
}

KERNEL float sway_of(const Head *head, const Name *name) {
    const float gone = (float)(uint16_t)(head->polls - name->polled) * (1 / SWAY_WINDOW);
    return name->sway * float_max(1 - gone, 0);
}

/* Gives a name the seat of the weakest leader, if it is clearly stronger. */
static void challenge(Events *model, Name *name) {
    Head *head = &model->head;
    Name *weakest = NULL;
    int seat = 0;
    float least = FLT_MAX;
    for (int i = 0; i < LEADERS; i++) {
        Name *leader = table_find(&model->table[NAMES], head->leader[i]);
        const float sway = leader && leader->leads ? float_max(sway_of(head, leader), 0) : -1;
        if (sway < least) least = sway, weakest = leader, seat = i;
    }
    if (name->sway <= LEADER_LOYALTY * float_max(least, 0)) return;
    if (weakest) weakest->leads = 0;
    head->leader[seat] = (uint32_t)name->slot.key, name->leads = 1;
}

/* Adds to the sway of each field in a tally's list. `news` is the label less the class's rate, with its weight. */
static void leaders_poll(Events *model, const Found *found, const Note *note, const Tally *tally, float news) {
    Head *head = &model->head;
    Name *strongest = NULL;
    head->polls++;
    for (const Term *term = tally->terms + 1; term < tally->fields_end; term++) {
        if (!can_be_crossed(note, note_entry(note, term->field))) continue;
        Name *name = found[term->field].name;
        float mean[PACES];
        means_of(term->weight, term->prior, head->age, mean);
        const float sway = sway_of(head, name) + mean[STEADY] * term->x * news;
        name->sway = FLUSH(float_clip(sway, MOST_SWAY)), name->polled = (uint16_t)head->polls;
        if (!name->leads && (!strongest || name->sway > strongest->sway)) strongest = name;
    }
    if (strongest && head->polls > FIRST_POLLS) challenge(model, strongest);
}
