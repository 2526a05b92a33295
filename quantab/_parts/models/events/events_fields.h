/* From an event's fields to a note's entries, and what the model learns from fields without a label.
 *
 * Reading changes nothing, so that predicting and observing give the same answer. Following comes after the answer. */
#pragma once

#include <stdlib.h>

#include "events_linear.h"
#include "events_ranks.h"

enum {
    RANKED_AFTER = 8,    /* sightings of a rare quantity; until then only its presence counts */
    SAMPLED_AFTER = 256, /* sightings, after which the ranks follow only one event in SAMPLING */
    SAMPLING = 8,
    YARDSTICK_IDLE = 10000, /* events without a yardstick before another quantity takes its place */
    GAP_UNIT = 512,         /* one doubling of a gap */
    USUAL_WINDOW = 32,      /* sightings in a value's usual gap and sizes */
    ROUTINE_GAP = 5,        /* in doublings */
};

/* Divisors and bounds that bring each signal to a spread of about a half. */
enum {
    BURST_DIVISOR = 77,
    UNUSUAL_DIVISOR = 160,
    SCORE_DIVISOR = 200,
    FOLD_DIVISOR = 256,
    FOLD_MIDDLE = 3 * SCORE_UNIT / 4,
    TAIL_DIVISOR = 128,
    TAIL_START = 3 * SCORE_UNIT / 2,
};

static const float ABSENCE_WINDOW = 256;

KERNEL Name *find_name(const Events *model, uint64_t hash) {
    Name *name = table_find(&model->table[NAMES], name_key(tag_of(hash)));
    return name && name->check == (uint32_t)hash ? name : NULL;
}

KERNEL int log_gap(const Events *model, const Slot *slot) {
    return (log_bits(1 + (float)(clock_of(model) - slot->last)) - log_bits(1)) / ((1 << 23) / GAP_UNIT);
}

KERNEL void read_quantity(const Events *model, double x, Found *found, Entry *entry) {
    const Quantity *quantity = found->quantity = table_find(&model->table[QUANTITIES], name_key(entry->tag));
    entry->is.quantity.absence = (int16_t)(SHARE_UNIT * (found->name ? found->name->absence : model->head.events > 0));
    if (!quantity) return;
    const Place place = place_of(quantity, x);
    const int score = score_of(quantity, place, x);
    found->is_tied = place.is_tied;
    found->swing = swing_of(quantity, x);
    entry->is.quantity.score = (int16_t)score;
    if (!(entry->tag & IS_FAMILIAR)) return;
    entry->signal[0][SCORE] = (int8_t)(score / SCORE_DIVISOR);
    entry->signal[0][SWING] = (int8_t)(found->swing * SWING_UNIT);
    entry->signal[0][FOLD] = (int8_t)((abs(score) - FOLD_MIDDLE) / FOLD_DIVISOR);
    entry->signal[0][TAIL] = (int8_t)((score - held(score, TAIL_START)) / TAIL_DIVISOR);
}

/* A value that comes all the time has weights that say all there is to say, and is not described. */
KERNEL int is_routine(const Cell *home) {
    return home && home->slot.uses >= USUAL_WINDOW && home->log_gap < ROUTINE_GAP * GAP_UNIT;
}

/* `yardstick` holds the entries of the event's yardsticks, or NULL for one that it lacks. */
KERNEL void describe_value(const Events *model, const Cell *home, const Entry *const *yardstick, int8_t *signal) {
    const int uses = home ? (int)home->slot.uses : 0;
    signal[NOVELTY] = (int8_t)(SIGNAL_UNIT / sqrtf((float)(1 + uses)));
    if (!uses) return;
    if (uses > 1) signal[BURST] = to_signal((log_gap(model, &home->slot) - home->log_gap) / BURST_DIVISOR);
    for (int i = 0; i < YARDSTICKS; i++)
        if (yardstick[i])
            signal[UNUSUAL + i] = to_signal((yardstick[i]->is.quantity.score - home->usual[i]) / UNUSUAL_DIVISOR);
}

/* Fills a zeroed note's entries, but for the signals that belong to classes. */
KERNEL void fields_read(const Events *model, Scratch *scratch, const Fields *fields, Note *note) {
    Found *found = scratch->found;
    const Entry **yardstick = scratch->yardstick;
    int room = note->heads ? MOST_FAMILIAR : 0, described[MOST_FAMILIAR], unusual = 0;
    seats_clear(scratch);
    for (int i = 0; i < YARDSTICKS; i++) yardstick[i] = NULL;
    EACH_ENTRY(entry, j, note) {
        const Field *field = &fields->field[j];
        const uint32_t bare_tag = tag_of(field->name);
        Name *name = table_find(&model->table[NAMES], name_key(bare_tag));
        const int is_quantity = name ? name->is_quantity != 0 : !field->is_category;
        found[j] = (Found){.name = name};
        if (name && name->check != (uint32_t)field->name) continue;
        if (is_quantity && !(fabs(field->number) <= DBL_MAX)) continue;
        const int is_familiar = name && name->slot.uses >= FAMILIAR_AFTER && room-- > 0;
        const uint32_t tag = entry->tag = bare_tag | is_quantity * IS_QUANTITY | is_familiar * IS_FAMILIAR;
        if (is_familiar) seats_take(scratch, name, j);
        if (is_quantity) {
            read_quantity(model, field->number, &found[j], entry);
            for (int i = 0; i < YARDSTICKS; i++)
                if (model->head.yardstick[i] == bare_tag) yardstick[i] = entry;
        } else {
            entry->is.value = field->words ? rough_length(field->words) : (uint32_t)(field->value ^ field->value >> 32);
            found[j].home = table_find(&model->table[CELLS], class_key(value_key(tag, entry->is.value), HOME));
            if (is_familiar && !is_routine(found[j].home)) described[unusual++] = j;
        }
    }
    for (const int *j = described; j < described + unusual; j++)
        describe_value(model, found[*j].home, yardstick, note_entry(note, *j)->signal[0]);
}

/* The record that reading found, unless an earlier field of this event has evicted it; or else a new one. */
KERNEL void *still_or_new(Events *model, int table, void *found, uint64_t key) {
    return found && ((Slot *)found)->key == key ? found : table_obtain(&model->table[table], key, clock_of(model));
}

KERNEL Name *follow_name(Events *model, Name *name, uint64_t hash, uint32_t tag) {
    if (!(name = still_or_new(model, NAMES, name, name_key(tag)))) return NULL;
    if (!name->slot.uses) {
        name->check = (uint32_t)hash;
        name->is_quantity = tag & IS_QUANTITY;
        name->absence = model->head.events > 0;
        name->prior = prior_of(name->is_quantity ? SLOPE_VARIANCE : VALUE_VARIANCE);
    } else if (name->is_quantity && (name->absence > 0 || clock_of(model) - name->slot.last > 1)) {
        const float gap = float_max((float)(uint32_t)(clock_of(model) - name->slot.last), 1);
        const float lacking = (gap - 1) / (gap - 1 + ABSENCE_WINDOW);
        const float absence = (name->absence + lacking * (1 - name->absence)) * (1 - 1 / ABSENCE_WINDOW);
        name->absence = absence > 1 / (2 * ABSENCE_WINDOW) ? absence : 0;
    }
    slot_use(&name->slot, clock_of(model));
    return name;
}

/* The first familiar quantities become the yardsticks, and stay so for as long as they come. */
KERNEL void follow_yardsticks(Head *head, uint32_t tag, uint32_t now) {
    int seat = -1;
    for (int i = YARDSTICKS - 1; i >= 0; i--)
        if (!head->yardstick[i] || now - head->yardstick_seen[i] > YARDSTICK_IDLE) seat = i;
    for (int i = 0; i < YARDSTICKS; i++)
        if (head->yardstick[i] == tag) seat = i;
    if (seat >= 0) head->yardstick[seat] = tag, head->yardstick_seen[seat] = now;
}

KERNEL void follow_quantity(Events *model, const Name *name, const Found *found, uint32_t tag, double x,
                            int is_sampled) {
    if (name->slot.uses < RANKED_AFTER && name->slot.uses <= model->head.events / 2) return;
    Quantity *quantity = still_or_new(model, QUANTITIES, found->quantity, name_key(tag));
    if (!quantity) return;
    slot_use(&quantity->slot, clock_of(model));
    if (is_in_lull(&model->head) && quantity->seen >= SAMPLED_AFTER) return;
    if (quantity->spread > 0) swing_follow(quantity, x, found->swing, found->is_tied);
    if (!is_sampled && quantity->seen >= SAMPLED_AFTER) return;
    ranks_follow(quantity, x);
    if (tag & IS_FAMILIAR) follow_yardsticks(&model->head, tag & ~(uint32_t)TAG_FLAGS, clock_of(model));
}

/* A running mean of `count` values, which fades once they are many. */
KERNEL int16_t toward(int16_t mean, int x, int count) {
    return (int16_t)(mean + (count < USUAL_WINDOW ? (x - mean) / count : (x - mean) / USUAL_WINDOW));
}

KERNEL void follow_value(Events *model, Cell *home, const Entry *entry, const Entry *const *yardstick) {
    if (!(home = still_or_new(model, CELLS, home, class_key(value_key(entry->tag, entry->is.value), HOME)))) return;
    const int uses = (int)home->slot.uses;
    if (uses) home->log_gap = toward(home->log_gap, log_gap(model, &home->slot), uses);
    for (int i = 0; i < YARDSTICKS; i++)
        if (yardstick[i]) home->usual[i] = toward(home->usual[i], yardstick[i]->is.quantity.score, uses + 1);
    slot_use(&home->slot, clock_of(model));
}

KERNEL void fields_follow(Events *model, const Found *found, const Fields *fields, const Note *note,
                          const Entry *const *yardstick) {
    const int is_sampled = draw(model->head.events, DRAW_SAMPLED) < UINT32_MAX / SAMPLING;
    EACH_ENTRY(entry, j, note) {
        const Field *field = &fields->field[j];
        const Name *name = entry->tag ? follow_name(model, found[j].name, field->name, entry->tag) : NULL;
        if (!name) continue;
        if (entry->tag & IS_QUANTITY) follow_quantity(model, name, &found[j], entry->tag, field->number, is_sampled);
        else follow_value(model, found[j].home, entry, yardstick);
    }
    model->head.events++;
}

/* Finds again, when a label comes, the records that hold the priors of a note's fields. */
KERNEL void fields_recall(const Events *model, Scratch *scratch, const Note *note) {
    seats_clear(scratch);
    EACH_ENTRY(entry, j, note) {
        Name *name = scratch->found[j].name = table_find(&model->table[NAMES], name_key(entry->tag));
        scratch->found[j].home = NULL;
        if (name) seats_take(scratch, name, j);
    }
}
