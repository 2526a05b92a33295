/* Crosses of fields. Interactions are mostly among the fields that matter alone, so the few with the most sway lead,
 * and each pair of them is one more category for the linear model.
 *
 * A field's sway is the fading covariance of its part in the log odds with the label. Each pair of seats has a prior
 * of its own, which shrinks if the pair is of no use. */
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

KERNEL void seats_clear(Scratch *scratch) {
    for (int seat = 0; seat < LEADERS; seat++) scratch->leader[seat] = NO_FIELD;
}

KERNEL void seats_take(Scratch *scratch, const Name *name, int field) {
    if (name->seat) scratch->leader[name->seat - 1] = field;
}

/* Where the prior of two seats is, if a is the lower. */
KERNEL int pair_of(int a, int b) { return b * (b - 1) / 2 + a; }

/* Lists the crosses of a note whose leaders have taken their seats. A late label thus teaches those of the present
 * leaders. A key does not depend on the seats, so a leader that comes back finds its weights. */
KERNEL void crosses_find(const Events *model, Scratch *scratch, const Note *note) {
    Seating *seating = table_find(&model->table[SEATINGS], 0);
    uint64_t code[LEADERS];
    Cross *cross = scratch->cross;
    for (int b = 0; seating && b < LEADERS; b++) {
        const int field = scratch->leader[b];
        code[b] = 0;
        if (field == NO_FIELD || !can_be_crossed(note, note_entry(note, field))) continue;
        const Entry *entry = note_entry(note, field);
        const uint64_t mixed = value_key(entry->tag, coarse_value(entry)) * 0xff51afd7ed558ccdu;
        code[b] = (mixed ^ mixed >> 32) | 1;
        for (int a = 0; a < b; a++) {
            *cross = (Cross){code[a] * code[b], &seating->prior[pair_of(a, b)], (int16_t)scratch->leader[a],
                             (int16_t)field};
            cross += code[a] != 0;
        }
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
        const float sway = leader && leader->seat ? float_max(sway_of(head, leader), 0) : -1;
        if (sway < least) least = sway, weakest = leader, seat = i;
    }
    if (name->sway <= LEADER_LOYALTY * float_max(least, 0)) return;
    Seating *seating = reach(model, model, SEATINGS, 0);
    if (!seating) return;
    if (weakest) weakest->seat = 0;
    head->leader[seat] = (uint32_t)name->slot.key, name->seat = (uint8_t)(seat + 1);
    for (int b = 0; b < LEADERS; b++)
        for (int a = 0; a < b; a++)
            if (a == seat || b == seat || seating->slot.uses == 1)
                seating->prior[pair_of(a, b)] = prior_of(CROSS_VARIANCE);
}

/* Adds to the sway of each field in a tally's list. `news` is the label less the class's rate, with its weight. */
static void leaders_poll(Events *model, Found *found, const Note *note, const Tally *tally, float news) {
    Head *head = &model->head;
    Name *strongest = NULL;
    head->polls++;
    for (int j = 0; j < note->count; j++) found[j].part = 0;
    for (const Term *term = tally->terms + 1; term < tally->fields_end; term++)
        found[term->field].part += term->mean[STEADY] * term->x;
    EACH_ENTRY(entry, j, note) {
        Name *name = found[j].name;
        if (!name || !can_be_crossed(note, entry)) continue;
        const float sway = sway_of(head, name) + found[j].part * news;
        name->sway = FLUSH(float_clip(sway, MOST_SWAY)), name->polled = (uint16_t)head->polls;
        if (!name->seat && (!strongest || name->sway > strongest->sway)) strongest = name;
    }
    if (strongest && head->polls > FIRST_POLLS) challenge(model, strongest);
}
