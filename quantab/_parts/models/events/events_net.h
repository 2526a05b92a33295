/* A network with one hidden layer, for what the linear model cannot see: interactions, and how far to trust a value's
 * recent record.
 *
 * Its inputs are a note's signals, as they stood when the event arrived, so no label can leak into them; and a learned
 * row for each common category value. Each field owns its weights, so one that is absent costs nothing. */
#pragma once

#include "events_kernels.h"
#include "events_linear.h"

enum { NET_WAKES = 32 }; /* lessons; the wait keeps a young model small */

static const float FIRST_BLOCK = 0.2f;
static const float FIRST_OUTPUT = 0.1f;
static const float OUTPUT_RATE = 0.02f;
static const float OUTPUT_CALM = 1;
static const float NET_CALM = 0.01f;
static const float SHARED_CALM = 0.03f;
static const float COMMON = 0.35f;
static const float USUAL_FIELDS = 32;
static const float HALF_TRUSTED = 200;
static const float MOST_PRACTICE = 1e6f;
static const float LEAST_GRADIENT = 1e-4f;
static const float SCORE_SCALE = 0.6f;
static const float SWING_SCALE = 0.4f;
static const float FOLD_SCALE = 0.5f;
static const float TAIL_SCALE = 1;

static const EventsKernels BASELINE_KERNELS = {kernel_forward, kernel_backward};
static const EventsKernels *kernels = &BASELINE_KERNELS;

/* Evenly spread with the given standard deviation, and fixed by the key. */
static void scatter(float *weight, int count, uint64_t key, float deviation) {
    for (int i = 0; i < count; i++) weight[i] = ((float)(draw(key, i) >> 16) - 32767.5f) * (deviation / 18918);
}

KERNEL Group *add_group(const Events *model, Events *grown, Group *group, uint64_t key, int field) {
    group->block = reach(model, grown, BLOCKS, key);
    group->field = field;
    if (!group->block) return group;
    if (grown && group->block->slot.uses == 1)
        for (int i = 0; i < SIGNALS; i++) scatter(group->block->weight[i], HIDDEN, key + i, FIRST_BLOCK);
    return group + 1;
}

KERNEL void add_row(Layer *layer, Row *row, int field) {
    layer->row[layer->rows] = row;
    layer->row_field[layer->rows] = field;
    layer->rows += row != NULL;
}

KERNEL void net_gather(const Events *model, Events *grown, Layer *layer, const Note *note) {
    Group *group = layer->group;
    int fields = 0;
    layer->rows = 0;
    add_row(layer, reach(model, grown, ROWS, 0), NO_FIELD);
    for (int j = 0; j < note->count && fields < MOST_FAMILIAR; j++) {
        const Entry *entry = note_entry(note, j);
        if (!(entry->tag & IS_FAMILIAR)) continue;
        const uint64_t key = value_key(entry->tag, 0);
        fields++;
        if (entry->tag & IS_QUANTITY) {
            const float score = entry->is.quantity.score * (1.0f / SCORE_UNIT);
            group->x[0] = SCORE_SCALE * score;
            group->x[1] = SWING_SCALE / SIGNAL_UNIT * entry->signal[0][SWING];
            group->x[2] = FOLD_SCALE * (fabsf(score) - 0.75f);
            group->x[3] = TAIL_SCALE * (score - float_clip(score, 1.5f));
            group = add_group(model, grown, group, key, j);
            continue;
        }
        for (int g = 0; g <= note->heads; g++) {
            for (int i = 0; i < SIGNALS; i++) group->x[i] = entry->signal[g][i] * (1.0f / SIGNAL_UNIT);
            group = add_group(model, grown, group, g ? class_key(key, note_verdicts(note)[g - 1].serial) : key, j);
        }
        const int is_common = entry->signal[0][NOVELTY] < COMMON * SIGNAL_UNIT;
        if (is_common) add_row(layer, reach(model, grown, ROWS, value_key(entry->tag, entry->is.value)), j);
    }
    layer->groups = (int)(group - layer->group);
    layer->scale = sqrtf(USUAL_FIELDS / float_max((float)fields, USUAL_FIELDS));
}

KERNEL float hidden_dot(const float *a, const float *b) {
    float lanes[LANES] = {0};
    for (int h = 0; h < HIDDEN; h += LANES) EACH(l, LANES) AT(lanes, l) += AT(a + h, l) * AT(b + h, l);
    return sum_lanes(lanes);
}

/* Sets the network's log odds for each class. */
KERNEL void net_run(const Events *model, Events *grown, Scratch *scratch, const Note *note, int classes) {
    net_gather(model, grown, &scratch->layer, note);
    kernels->forward(&scratch->layer);
    for (int k = !is_plural(model, classes); k < classes; k++) {
        Tally *tally = &scratch->tally[k];
        const uint64_t key = class_key(0, model->class[k].serial);
        Row *output = tally->output = reach(model, grown, ROWS, key);
        if (grown && output && output->slot.uses == 1)
            for (int h = 0; h < HIDDEN; h++) output->weight[h] = (is_plural(model, classes) ? draw(key, h) >> 31 : h & 1) ? FIRST_OUTPUT : -FIRST_OUTPUT;
        const float odds = output ? hidden_dot(output->weight, scratch->layer.unit) : 0;
        tally->odds[NET] = float_clip(tally->odds[RATES] + odds, MOST_ODDS);
    }
}

/* While the network is young, a copy of the linear model speaks for it in part. */
KERNEL float net_trust(const Events *model) { return model->head.practice / (model->head.practice + HALF_TRUSTED); }

static void net_score(const Events *model, Scratch *scratch, const Note *note, int classes) {
    const float trust = net_trust(model);
    net_run(model, NULL, scratch, note, classes);
    for (Tally *tally = scratch->tally; tally < scratch->tally + classes; tally++)
        tally->odds[NET] = trust * tally->odds[NET] + (1 - trust) * tally->odds[1];
}

KERNEL float net_slope(const Layer *layer, int h) { return layer->sum[h] > 0 ? layer->scale : LEAK * layer->scale; }

/* Only a fresh lesson makes records: one from memory must not bring back what was evicted. */
KERNEL void net_learn(Events *model, Scratch *scratch, const Note *note, int classes, Lesson lesson, int is_fresh) {
    const Layer *layer = &scratch->layer;
    Tally *tally = scratch->tally;
    if (is_fresh) net_run(model, model, scratch, note, classes);
    else net_run(model, NULL, scratch, note, classes);
    for (int k = 0; k < classes; k++) tally[k].mixed = tally[k].odds[NET];
    softmax(tally, classes);
    if (lesson.weight * residual(lesson, lesson.k, tally[lesson.k].mixed) < LEAST_GRADIENT) return;

    const float activity = hidden_dot(layer->unit, layer->unit) / HIDDEN;
    float back[HIDDEN] = {0};
    for (int k = !is_plural(model, classes); k < classes; k++) {
        Row *output = tally[k].output;
        if (!output) continue;
        const float gradient = lesson.weight * residual(lesson, k, tally[k].mixed);
        output->energy = FLUSH(output->energy * (1 - NET_FADE) + gradient * gradient * float_min(activity, 1e20f));
        const float step = OUTPUT_RATE * gradient / sqrtf(output->energy + OUTPUT_CALM);
        EACH(h, HIDDEN) {
            AT(back, h) += AT(output->weight, h) * gradient;
            AT(output->weight, h) += clipped(AT(layer->unit, h) * step, everywhere(1));
        }
    }
    for (int h = 0; h < HIDDEN; h++) back[h] = FLUSH(back[h] * net_slope(layer, h));
    const float power = hidden_dot(back, back) / HIDDEN;
    model->head.net_energy = FLUSH(model->head.net_energy * (1 - NET_FADE) + power);
    kernels->backward(layer, back, power, NET_CALM + SHARED_CALM * model->head.net_energy);
}

/* Adds each field's part in the log odds of one class. Around an event the network is linear, so the parts are exact. */
static void net_explain(const Layer *layer, const Row *output, float trust, double *shares) {
    float back[HIDDEN];
    if (!output) return;
    for (int h = 0; h < HIDDEN; h++) back[h] = trust * output->weight[h] * net_slope(layer, h);
    for (const Group *group = layer->group; group < layer->group + layer->groups; group++)
        for (int i = 0; i < SIGNALS; i++) shares[group->field] += group->x[i] * hidden_dot(group->block->weight[i], back);
    for (int i = 0; i < layer->rows; i++)
        if (layer->row_field[i] != NO_FIELD) shares[layer->row_field[i]] += hidden_dot(layer->row[i]->weight, back);
}
