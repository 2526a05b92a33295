/* A network with one hidden layer, for what the linear model cannot see: interactions, and how far to trust a value's
 * recent record.
 *
 * Its inputs are a note's signals and the linear model's log odds, as they stood when the event arrived, so no label
 * can leak into them; and a learned row for each common category value. Each field owns its weights, so one that is
 * absent costs nothing. */
#pragma once

#include "events_scratch.h"

enum { NET_WAKES = 32 }; /* lessons; the wait keeps a young model small */
enum { ODDS_DIVISOR = 64, STEP_DIVISOR = 32 };

static const float FIRST_BLOCK = 0.2f, FIRST_OUTPUT = 0.1f; /* the sizes of new weights */
static const float LEAK = 0.1f;                             /* a unit's slope below zero */
static const float COMMON = 0.35f;     /* a value of less novelty, from its eighth sighting, gets a row */
static const float USUAL_FIELDS = 32;  /* the sum of more is scaled down */
static const float HALF_TRUSTED = 200; /* lessons */
static const float MOST_PRACTICE = 1e6f;

/* AdaGrad's rates, its least energies, and the share of the whole network's energy that is added to each. */
static const float BLOCK_RATE = 0.3f, ROW_RATE = 0.1f, OUTPUT_RATE = 0.1f;
static const float NET_CALM = 0.01f, OUTPUT_CALM = 1, SHARED_CALM = 0.03f;
static const float NET_FADE = 1e-4f; /* of every energy, so that the rates do not fall with age */
static const float LEAST_GRADIENT = 1e-4f;

/* The answering copy follows after this share of the steps, at this rate, and faster for about so many lessons. */
static const float AVERAGED = 0.125f, AVERAGE_RATE = 0.02f, YOUNG_AVERAGE = 160;

/* Hidden units side by side. Nothing is added across them, so every width gives the same bits. */
#ifdef UNITS_WIDTH
typedef float Units __attribute__((vector_size(4 * UNITS_WIDTH), aligned(4), may_alias));
#else
#define UNITS_WIDTH WIDTH
typedef Vector Units;
#endif

enum { STRIPS = HIDDEN / UNITS_WIDTH };

#define EACH_STRIP(s) for (int s = 0; s < STRIPS; s++)
#define STRIP(floats, s) (((Units *)(floats))[s])

/* Evenly spread with the given standard deviation, and fixed by the key. */
static void scatter(float *weight, int count, uint64_t key, float deviation) {
    for (int i = 0; i < count; i++) weight[i] = ((float)(draw(key, i) >> 16) - 32767.5f) * (deviation / 18918);
}

/* What each byte of a signal stands for. A vector is filled from here in one step. */
#define FROM_1(byte) ((((byte) ^ 128) - 128) * (1.0f / SIGNAL_UNIT))
#define FROM_4(byte) FROM_1(byte), FROM_1(byte + 1), FROM_1(byte + 2), FROM_1(byte + 3)
#define FROM_16(byte) FROM_4(byte), FROM_4(byte + 4), FROM_4(byte + 8), FROM_4(byte + 12)
#define FROM_64(byte) FROM_16(byte), FROM_16(byte + 16), FROM_16(byte + 32), FROM_16(byte + 48)
static const float SIGNAL_VALUE[256] = {FROM_64(0), FROM_64(64), FROM_64(128), FROM_64(192)};

KERNEL float value_of(int8_t signal) { return SIGNAL_VALUE[(uint8_t)signal]; }

/* The hidden units' sums so far, and the ends of the layer's lists. */
typedef struct {
    Units sum[STRIPS];
    Group *group;
    int rows, copy, is_listed;
} Gathering;

static void start_block(Block *block) {
    for (int i = 0; i < SIGNALS; i++)
        for (int copy = 0; copy < COPIES; copy++)
            scatter(block->weight[copy][i], HIDDEN, block->slot.key + i, FIRST_BLOCK);
}

KERNEL void add_group(const Events *model, Events *grown, Gathering *so_far, uint64_t key, const int8_t *signal,
                      int field) {
    Block *block = reach(model, grown, BLOCKS, key);
    if (!block) return;
    if (grown && block->slot.uses == 1) start_block(block);
    const float (*weight)[HIDDEN] = block->weight[so_far->copy];
    EACH_STRIP(s)
        so_far->sum[s] += (STRIP(weight[0], s) * value_of(signal[0]) + STRIP(weight[1], s) * value_of(signal[1])) +
                          (STRIP(weight[2], s) * value_of(signal[2]) + STRIP(weight[3], s) * value_of(signal[3]));
    if (so_far->is_listed) *so_far->group++ = (Group){block, signal, field};
}

KERNEL void add_row(Layer *layer, Gathering *so_far, Row *row, int field) {
    if (!row) return;
    EACH_STRIP(s) so_far->sum[s] += STRIP(row->weight[so_far->copy], s);
    if (so_far->is_listed) layer->row[so_far->rows] = row, layer->row_field[so_far->rows++] = field;
}

/* What a pace's log odds add to those of the one before it, or for the first to the rates. */
KERNEL int step_at(const Verdict *verdict, int pace) {
    return verdict->odds[pace] - verdict->odds[pace ? pace - 1 : RATES];
}

/* Sets the hidden units, and lists their inputs if asked to. */
KERNEL void net_forward(const Events *model, Events *grown, Layer *layer, const Note *note, int copy, int is_listed) {
    Gathering so_far = {.group = layer->group, .copy = copy, .is_listed = is_listed};
    const Verdict *verdicts = note_verdicts(note);
    const int heads = note->heads;
    int fields = 0;
    add_row(layer, &so_far, reach(model, grown, ROWS, 0), NO_FIELD);
    EACH_ENTRY(entry, j, note) {
        if (!(entry->tag & IS_FAMILIAR)) continue;
        if (!heads || fields == MOST_FAMILIAR) break;
        const uint64_t key = value_key(entry->tag, 0);
        fields++;
        if (entry->tag & IS_QUANTITY || entry->signal[0][NOVELTY])
            add_group(model, grown, &so_far, key, entry->signal[0], j);
        if (entry->tag & IS_QUANTITY) continue;
        for (int i = 0; i < heads; i++)
            add_group(model, grown, &so_far, class_key(key, verdicts[i].serial), entry->signal[1 + i], j);
        if (entry->signal[0][NOVELTY] < COMMON * SIGNAL_UNIT)
            add_row(layer, &so_far, reach(model, grown, ROWS, key | entry->is.value), j);
    }
    for (int i = 0; i < heads; i++) {
        int8_t *signal = layer->opinion[i];
        for (int l = 0; l < PACES; l++)
            signal[l] = to_signal(step_at(&verdicts[i], l) / (l ? STEP_DIVISOR : ODDS_DIVISOR));
        add_group(model, grown, &so_far, class_key(1, verdicts[i].serial), signal, NO_FIELD - i);
    }
    layer->groups = (int)(so_far.group - layer->group), layer->rows = so_far.rows;
    layer->scale = sqrtf(USUAL_FIELDS / float_max((float)fields, USUAL_FIELDS));
    EACH_STRIP(s) STRIP(layer->sum, s) = so_far.sum[s] * layer->scale;
    EACH(h, HIDDEN) AT(layer->unit, h) = larger(AT(layer->sum, h), AT(layer->sum, h) * LEAK);
}

/* AdaGrad with one fading energy for each input. `power` is the mean square of `gradient`, and `calm` is added to
 * every energy. */
static void net_backward(const Layer *layer, const float *gradient, float power, float calm) {
    Units along[STRIPS];
    EACH_STRIP(s) along[s] = STRIP(gradient, s);
    for (const Group *group = layer->group, *end = group + layer->groups; group < end; group++) {
        Block *block = group->block;
        float input[SIGNALS], step[SIGNALS];
        for (int i = 0; i < SIGNALS; i++) input[i] = value_of(group->signal[i]);
        EACH(i, SIGNALS) {
            const Vector x = AT(input, i), energy = FLUSH(AT(block->energy, i) * (1 - NET_FADE) + power * (x * x));
            AT(block->energy, i) = energy;
            AT(step, i) = BLOCK_RATE * x / root(energy + calm);
        }
        for (int i = 0; i < SIGNALS; i++)
            EACH_STRIP(s) STRIP(block->weight[LEARNING][i], s) += along[s] * step[i];
    }
    for (int i = 0; i < layer->rows; i++) {
        Row *row = layer->row[i];
        row->energy = FLUSH(row->energy * (1 - NET_FADE) + power);
        const float step = ROW_RATE / sqrtf(row->energy + calm);
        EACH_STRIP(s) STRIP(row->weight[LEARNING], s) += along[s] * step;
    }
}

KERNEL float hidden_dot(const float *a, const float *b) {
    float lanes[LANES] = {0};
    for (int h = 0; h < HIDDEN; h += LANES)
        EACH(l, LANES) AT(lanes, l) += AT(a + h, l) * AT(b + h, l);
    return sum_lanes(lanes);
}

static void start_output(Row *output, int is_one_of_many) {
    for (int h = 0; h < HIDDEN; h++) {
        const int is_for = is_one_of_many ? draw(output->slot.key, h) >> 31 : (uint32_t)h & 1;
        output->weight[LEARNING][h] = output->weight[ANSWERING][h] = is_for ? FIRST_OUTPUT : -FIRST_OUTPUT;
    }
}

/* Sets the network's log odds for each class. */
KERNEL void net_run(const Events *model, Events *grown, Scratch *scratch, const Note *note, int classes, int copy,
                    int is_listed) {
    net_forward(model, grown, &scratch->layer, note, copy, is_listed);
    for (int k = !is_plural(model, classes); k < classes; k++) {
        Tally *tally = &scratch->tally[k];
        const uint64_t key = class_key(0, model->class[k].serial);
        Row *output = tally->output = reach(model, grown, ROWS, key);
        if (grown && output && output->slot.uses == 1) start_output(output, is_plural(model, classes));
        const float odds = output ? hidden_dot(output->weight[copy], scratch->layer.unit) : 0;
        tally->odds[NET] = float_clip(tally->odds[RATES] + odds, MOST_ODDS);
    }
}

/* While the network is young, a copy of the linear model speaks for it in part. */
KERNEL float net_trust(const Events *model) { return model->head.practice / (model->head.practice + HALF_TRUSTED); }

static void net_list(const Events *model, Scratch *scratch, const Note *note, int classes, int copy) {
    net_run(model, NULL, scratch, note, classes, copy, 1);
}

static void net_score(const Events *model, Scratch *scratch, const Note *note, int classes) {
    const float trust = net_trust(model);
    net_run(model, NULL, scratch, note, classes, ANSWERING, 0);
    for (Tally *tally = scratch->tally; tally < scratch->tally + classes; tally++)
        tally->odds[NET] = trust * tally->odds[NET] + (1 - trust) * tally->odds[STEADY];
}

KERNEL Vector net_slope(const Layer *layer, int h) {
    return layer->scale * choose(above(AT(layer->sum, h), everywhere(0)), everywhere(1), everywhere(LEAK));
}

KERNEL void follow_weights(float *average, const float *weight, int count, float rate) {
    for (int s = 0; s < count / UNITS_WIDTH; s++) STRIP(average, s) += (STRIP(weight, s) - STRIP(average, s)) * rate;
}

static void net_average(const Events *model, const Layer *layer, const Tally *tally, int classes) {
    const float rate = float_max(AVERAGE_RATE, YOUNG_AVERAGE / (YOUNG_AVERAGE + model->head.practice));
    for (const Group *group = layer->group; group < layer->group + layer->groups; group++)
        follow_weights(group->block->weight[ANSWERING][0], group->block->weight[LEARNING][0], SIGNALS * HIDDEN, rate);
    for (int i = 0; i < layer->rows; i++)
        follow_weights(layer->row[i]->weight[ANSWERING], layer->row[i]->weight[LEARNING], HIDDEN, rate);
    for (int k = !is_plural(model, classes); k < classes; k++)
        if (tally[k].output)
            follow_weights(tally[k].output->weight[ANSWERING], tally[k].output->weight[LEARNING], HIDDEN, rate);
}

/* Only a fresh lesson makes records: one from memory must not bring back what was evicted. */
static void net_learn(Events *model, Scratch *scratch, const Note *note, int classes, Lesson lesson, int is_fresh) {
    const Layer *layer = &scratch->layer;
    Tally *tally = scratch->tally;
    if (is_fresh) net_run(model, model, scratch, note, classes, LEARNING, 1);
    else net_list(model, scratch, note, classes, LEARNING);
    for (int k = 0; k < classes; k++) tally[k].mixed = tally[k].odds[NET];
    softmax(tally, classes);
    const float weight = weight_at(lesson, tally[lesson.k].mixed);
    if (weight * residual(lesson, lesson.k, tally[lesson.k].mixed) < LEAST_GRADIENT) return;

    const float activity = hidden_dot(layer->unit, layer->unit) / HIDDEN;
    float back[HIDDEN] = {0};
    for (int k = !is_plural(model, classes); k < classes; k++) {
        Row *output = tally[k].output;
        if (!output) continue;
        const float gradient = weight * residual(lesson, k, tally[k].mixed);
        output->energy = FLUSH(output->energy * (1 - NET_FADE) + gradient * gradient * float_min(activity, 1e20f));
        const float step = OUTPUT_RATE * gradient / sqrtf(output->energy + OUTPUT_CALM);
        EACH(h, HIDDEN) {
            AT(back, h) += AT(output->weight[LEARNING], h) * gradient;
            AT(output->weight[LEARNING], h) += clipped(AT(layer->unit, h) * step, everywhere(1));
        }
    }
    EACH(h, HIDDEN) AT(back, h) = FLUSH(AT(back, h) * net_slope(layer, h));
    const float power = hidden_dot(back, back) / HIDDEN;
    model->head.net_energy = FLUSH(model->head.net_energy * (1 - NET_FADE) + power);
    net_backward(layer, back, power, NET_CALM + SHARED_CALM * model->head.net_energy);
    if (happens(AVERAGED, model->head.lessons, DRAW_AVERAGED)) net_average(model, layer, tally, classes);
}

/* Adds each field's part in the log odds of one class. Around an event the network is linear, so the parts are exact.
 * What comes by way of the linear model goes to `heeded`, as a weight for each pace of each verdict. */
static void net_explain(const Layer *layer, const Note *note, const Row *output, float trust, double *shares,
                        float (*heeded)[PACES]) {
    float back[HIDDEN];
    if (!output) return;
    EACH(h, HIDDEN) AT(back, h) = trust * AT(output->weight[ANSWERING], h) * net_slope(layer, h);
    for (const Group *group = layer->group; group < layer->group + layer->groups; group++)
        for (int i = 0; i < SIGNALS; i++) {
            const float part = value_of(group->signal[i]) * hidden_dot(group->block->weight[ANSWERING][i], back);
            const int head = NO_FIELD - group->field;
            if (head < 0) shares[group->field] += part;
            if (head < 0 || part == 0) continue;
            const float heed = part * ODDS_UNIT / (float)step_at(&note_verdicts(note)[head], i);
            heeded[head][i] += heed;
            if (i) heeded[head][i - 1] -= heed;
        }
    for (int i = 0; i < layer->rows; i++)
        if (layer->row_field[i] != NO_FIELD)
            shares[layer->row_field[i]] += hidden_dot(layer->row[i]->weight[ANSWERING], back);
}
