/* The network's two heavy loops. events.c includes this file for the baseline, and events_avx2.c does for AVX2.
 * Lanes are hidden units and nothing is added across them, so every width gives the same bits. */
#pragma once

#include "events_scratch.h"

static const float LEAK = 0.1f;
static const float BLOCK_RATE = 0.05f;
static const float ROW_RATE = 0.02f;
static const float NET_FADE = 1e-4f;

static void kernel_forward(Layer *layer) {
    Vector sum[HIDDEN / WIDTH];
    EACH(h, HIDDEN) sum[h / WIDTH] = everywhere(0);
    for (const Group *group = layer->group; group < layer->group + layer->groups; group++) {
        const float (*weight)[HIDDEN] = (const float (*)[HIDDEN])group->block->weight, *x = group->x;
        EACH(h, HIDDEN)
            sum[h / WIDTH] += (AT(weight[0], h) * x[0] + AT(weight[1], h) * x[1]) +
                              (AT(weight[2], h) * x[2] + AT(weight[3], h) * x[3]);
    }
    for (int i = 0; i < layer->rows; i++) EACH(h, HIDDEN) sum[h / WIDTH] += AT(layer->row[i]->weight, h);
    EACH(h, HIDDEN) {
        const Vector scaled = sum[h / WIDTH] * layer->scale;
        AT(layer->sum, h) = scaled;
        AT(layer->unit, h) = larger(scaled, scaled * LEAK);
    }
}

/* AdaGrad with one fading energy for each input. `power` is the mean square of `gradient`, and `calm` is added to
 * every energy. */
static void kernel_backward(const Layer *layer, const float *gradient, float power, float calm) {
    Vector along[HIDDEN / WIDTH];
    EACH(h, HIDDEN) along[h / WIDTH] = AT(gradient, h);
    for (const Group *group = layer->group, *end = group + layer->groups; group < end; group++) {
        Block *block = group->block;
        float step[SIGNALS];
        for (int i = 0; i < SIGNALS; i++) {
            block->energy[i] = FLUSH(block->energy[i] * (1 - NET_FADE) + power * (group->x[i] * group->x[i]));
        }
        for (int i = 0; i < SIGNALS; i++) step[i] = BLOCK_RATE * group->x[i] / sqrtf(block->energy[i] + calm);
        for (int i = 0; i < SIGNALS; i++) EACH(h, HIDDEN) AT(block->weight[i], h) += along[h / WIDTH] * step[i];
    }
    for (int i = 0; i < layer->rows; i++) {
        Row *row = layer->row[i];
        row->energy = FLUSH(row->energy * (1 - NET_FADE) + power);
        const float step = ROW_RATE / sqrtf(row->energy + calm);
        EACH(h, HIDDEN) AT(row->weight, h) += along[h / WIDTH] * step;
    }
}

typedef struct {
    void (*forward)(Layer *);
    void (*backward)(const Layer *, const float *gradient, float power, float calm);
} EventsKernels;

/* The baseline's, on a processor that has no such instructions. */
const EventsKernels *events_avx2_kernels(void);
