/* From an event's fields to a note's entries, and what the model learns from fields without a label.
 *
 * Reading changes nothing, so that predicting and observing give the same answer. Following comes after the answer. */
#pragma once

#include "events_linear.h"
#include "events_ranks.h"

enum {
    RANKED_AFTER = 8,        /* sightings of a rare quantity; until then only its presence counts */
    FAMILIAR_AFTER = 24,     /* sightings of any name; the wait keeps a young model small */
    YARDSTICK_IDLE = 10000,  /* events without a yardstick before another quantity takes its place */
    LOG_GAP_UNIT = 1024,
};

static const float ABSENCE_WINDOW = 256;
static const float GAP_WINDOW = 16;
static const float USUAL_WINDOW = 32;
static const float BURST_SCALE = 0.3f;
static const float UNUSUAL_SCALE = 0.5f;

KERNEL Name *find_name(const Events *model, uint64_t hash) {
    Name *name = table_find(&model->table[NAMES], name_key(tag_of(hash)));
    return name && name->hash == hash ? name : NULL;
}

KERNEL float log_gap(const Events *model, const Slot *slot) {
    return float_log(1 + (float)(uint32_t)(clock_of(model) - slot->last));
}

KERNEL void read_quantity(const Events *model, double x, Found *found, Entry *entry) {
    const uint64_t key = name_key(entry->tag);
    found->of.ranks = table_find(&model->table[RANKS], key);
    if (found->of.ranks) entry->is.quantity.score = fixed16(SCORE_UNIT * ranks_score(found->of.ranks, x));
    entry->is.quantity.absence = fixed16(SHARE_UNIT * (found->name ? found->name->absence : model->head.events > 0));
    if (entry->tag & IS_FAMILIAR) found->shape = table_find(&model->table[SHAPES], key);
    if (found->shape) entry->signal[0][SWING] = to_signal(shape_swing(found->shape, x));
}

/* `yardstick` holds the entries of the event's yardsticks, or NULL for one that it lacks. */
KERNEL void describe_value(const Events *model, const Cell *home, const Entry *const *yardstick, int8_t *signal) {
    const int uses = home ? home->slot.uses : 0;
    signal[NOVELTY] = to_signal(1 / sqrtf(1 + (float)uses));
    if (uses > 1) signal[BURST] = to_signal(BURST_SCALE * (log_gap(model, &home->slot) - home->log_gap * (1.0f / LOG_GAP_UNIT)));
    for (int i = 0; uses && i < YARDSTICKS; i++)
        if (yardstick[i])
            signal[UNUSUAL + i] = to_signal(UNUSUAL_SCALE / SCORE_UNIT * (yardstick[i]->is.quantity.score - home->usual[i]));
}

/* Fills a zeroed note's entries, but for the signals that belong to classes. */
static void fields_read(const Events *model, Found *found, const Fields *fields, Note *note, const Entry **yardstick) {
    int familiar = 0;
    for (int i = 0; i < YARDSTICKS; i++) yardstick[i] = NULL;
    for (int j = 0; j < note->count; j++) {
        const Field *field = &fields->field[j];
        Entry *entry = note_entry(note, j);
        Name *name = table_find(&model->table[NAMES], name_key(tag_of(field->name)));
        const int is_quantity = name ? name->is_quantity != 0 : !field->is_category;
        found[j] = (Found){.name = name};
        if ((name && name->hash != field->name) || (is_quantity && !(fabs(field->number) <= DBL_MAX))) continue;
        entry->tag = tag_of(field->name) | (is_quantity ? IS_QUANTITY : 0);
        if (name && name->slot.uses >= FAMILIAR_AFTER && familiar++ < MOST_FAMILIAR) entry->tag |= IS_FAMILIAR;
        if (is_quantity) {
            read_quantity(model, field->number, &found[j], entry);
            for (int i = 0; i < YARDSTICKS; i++)
                if (model->head.yardstick[i] == tag_of(field->name)) yardstick[i] = entry;
        } else {
            entry->is.value = (uint32_t)(field->value ^ field->value >> 32);
            found[j].of.home = table_find(&model->table[CELLS], class_key(value_key(entry->tag, entry->is.value), HOME));
        }
    }
    for (int j = 0; j < note->count; j++) {
        Entry *entry = note_entry(note, j);
        if ((entry->tag & TAG_FLAGS) == IS_FAMILIAR) describe_value(model, found[j].of.home, yardstick, entry->signal[0]);
    }
}

/* The record that reading found, unless an earlier field of this event has evicted it; or else a new one. */
KERNEL void *still_or_new(Events *model, int table, void *found, uint64_t key) {
    return found && ((Slot *)found)->key == key ? found : table_obtain(&model->table[table], key, clock_of(model));
}

KERNEL Name *follow_name(Events *model, Name *name, uint64_t hash, uint32_t tag) {
    if (!(name = still_or_new(model, NAMES, name, name_key(tag)))) return NULL;
    if (!name->slot.uses) {
        name->hash = hash;
        name->is_quantity = tag & IS_QUANTITY;
        name->absence = model->head.events > 0;
        name->prior = prior_of(name->is_quantity ? SLOPE_VARIANCE : VALUE_VARIANCE);
    } else if (name->is_quantity) {
        const float gap = float_max((float)(uint32_t)(clock_of(model) - name->slot.last), 1);
        const float lacking = (gap - 1) / (gap - 1 + ABSENCE_WINDOW);
        name->absence = float_min(FLUSH((name->absence + lacking * (1 - name->absence)) * (1 - 1 / ABSENCE_WINDOW)), 1);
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

KERNEL void follow_quantity(Events *model, const Name *name, const Found *found, uint32_t tag, double x) {
    const uint32_t now = clock_of(model);
    if (name->slot.uses < RANKED_AFTER && name->slot.uses <= model->head.events / 2) return;
    Ranks *ranks = still_or_new(model, RANKS, found->of.ranks, name_key(tag));
    if (ranks) slot_use(&ranks->slot, now), ranks_follow(ranks, x);
    Shape *shape = tag & IS_FAMILIAR ? still_or_new(model, SHAPES, found->shape, name_key(tag)) : NULL;
    if (!shape) return;
    if (!shape->slot.uses) {
        shape->score_prior = prior_of(SCORE_VARIANCE);
        shape->swing_prior = prior_of(SWING_VARIANCE);
        shape->swing_slope_prior = prior_of(SWING_SLOPE_VARIANCE);
    }
    slot_use(&shape->slot, now);
    shape_follow(shape, x);
    follow_yardsticks(&model->head, tag & ~(uint32_t)TAG_FLAGS, now);
}

KERNEL int16_t toward(int16_t mean, float x, float rate) { return fixed16(mean + rate * (x - mean)); }

KERNEL void follow_value(Events *model, Cell *home, const Entry *entry, const Entry *const *yardstick) {
    if (!(home = still_or_new(model, CELLS, home, class_key(value_key(entry->tag, entry->is.value), HOME)))) return;
    const float uses = home->slot.uses, rate = 1 / float_min(uses + 1, USUAL_WINDOW);
    if (uses > 0) home->log_gap = toward(home->log_gap, LOG_GAP_UNIT * log_gap(model, &home->slot), 1 / float_min(uses, GAP_WINDOW));
    for (int i = 0; i < YARDSTICKS; i++)
        if (yardstick[i]) home->usual[i] = toward(home->usual[i], yardstick[i]->is.quantity.score, rate);
    slot_use(&home->slot, clock_of(model));
}

static void fields_follow(Events *model, const Found *found, const Fields *fields, const Note *note,
                          const Entry *const *yardstick) {
    for (int j = 0; j < note->count; j++) {
        const Entry *entry = note_entry(note, j);
        const Name *name = entry->tag ? follow_name(model, found[j].name, fields->field[j].name, entry->tag) : NULL;
        if (!name) continue;
        if (entry->tag & IS_QUANTITY) follow_quantity(model, name, &found[j], entry->tag, fields->field[j].number);
        else follow_value(model, found[j].of.home, entry, yardstick);
    }
    model->head.events++;
}

/* Finds again, when a label comes, the records that hold the priors of a note's fields. */
static void fields_recall(const Events *model, Found *found, const Note *note) {
    int familiar = 0;
    for (int j = 0; j < note->count; j++) {
        const uint32_t tag = note_entry(note, j)->tag;
        found[j] = (Found){.name = tag ? table_find(&model->table[NAMES], name_key(tag)) : NULL};
        if ((tag & TAG_FLAGS) == (IS_QUANTITY | IS_FAMILIAR) && familiar++ < MOST_FAMILIAR)
            found[j].shape = table_find(&model->table[SHAPES], name_key(tag));
    }
}
