/* The working memory of one call. It has room for the most of everything, since to grow it would stall a call, and each
 * array is touched only as far as the event needs. */
#pragma once

#include "events_state.h"

enum {
    MOST_TERMS = 1 + CROSSES + 2 * EVENTS_MOST_FIELDS + 3 * MOST_FAMILIAR + EVENTS_MOST_TEXT,
    MOST_GROUPS = MOST_FAMILIAR * (1 + MOST_HEADS) + MOST_HEADS,
    LARGEST_NOTE = 1024 + EVENTS_MOST_FIELDS * (8 + SIGNALS * (1 + MOST_HEADS)) + 4 * EVENTS_MOST_TEXT,
    NO_FIELD = -1,
};

/* A field's records, any of which may be missing. */
typedef struct {
    Name *name;
    Quantity *quantity;
    Cell *home;
    float swing;
    float part; /* of the steady log odds, while its sway is measured */
    int32_t is_tied;
} Found;

/* The values of two fields, as one. */
typedef struct {
    uint64_t key;
    Prior *prior;
    int16_t field, partner;
} Cross;

/* One input of the linear model for one class, with what is believed of its weight. */
typedef struct {
    float mean[PACES], reach[PACES]; /* a reach is the variance times x */
    float precision[PACES];          /* of the evidence, after fading */
    Weight *weight;
    Prior *prior;
    float x;
    int32_t field;
} Term;

typedef struct {
    Block *block;
    const int8_t *signal;
    int32_t field; /* or, for the linear model's opinion, NO_FIELD less its verdict's place */
} Group;

/* The network's inputs, and its hidden units. */
typedef struct {
    int groups, rows;
    float scale;
    float sum[HIDDEN], unit[HIDDEN];
    int8_t opinion[MOST_HEADS][SIGNALS];
    Row *row[1 + MOST_FAMILIAR];
    int32_t row_field[1 + MOST_FAMILIAR];
    Group group[MOST_GROUPS];
} Layer;

/* What is worked out for one class. */
typedef struct {
    float odds[EXPERTS];   /* each expert's log odds */
    float whole[PACES];    /* those of the model that each pace is a part of */
    float variance[PACES]; /* of that */
    float damping[PACES];  /* what that doubt multiplies them by */
    float chance[PACES];
    float rate;
    float mixed; /* log odds, until softmax makes a probability of them */
    Row *output;
    /* The bias; the categories' values; the fields' other terms; the crosses, then the words. */
    const Term *terms, *values_end, *fields_end, *terms_end;
} Tally;

typedef struct {
    const Entry *yardstick[YARDSTICKS];
    int leader[LEADERS]; /* the field in each seat, or NO_FIELD */
    int crosses;
    Cross cross[CROSSES];
    Layer layer;
    Found found[EVENTS_MOST_FIELDS];
    Term term[MOST_TERMS];
    int64_t note[LARGEST_NOTE / 8]; /* for an event that is only predicted */
    Tally tally[EVENTS_MOST_CLASSES];
} Scratch;

typedef char scratch_fits[sizeof(Scratch) <= EVENTS_SCRATCH_BYTES ? 1 : -1];

/* e to the x within 0.02%, from 1e-9 to 1e9. */
KERNEL Vector rough_exp(Vector x) { return rough_exp2(x * (1 / LN2)); }
KERNEL float float_exp(float x) { return first_lane(rough_exp(everywhere(x))); }
KERNEL float float_log(float x) { return LN2 * float_log2(x); }

/* Turns each class's `mixed` from log odds into a probability above zero. */
KERNEL void softmax(Tally *tally, int classes) {
    float most = tally[0].mixed, sum = 0;
    for (int k = 1; k < classes; k++) most = float_max(most, tally[k].mixed);
    for (int k = 0; k < classes; k++) sum += tally[k].mixed = float_exp(tally[k].mixed - most);
    for (int k = 0; k < classes; k++) tally[k].mixed /= sum;
}

KERNEL float residual(Lesson lesson, int k, float chance) { return (float)(k == lesson.k) - chance; }
KERNEL float weight_at(Lesson lesson, float chance) {
    return lesson.is_presumed ? lesson.weight * chance : lesson.weight;
}

/* `grown` is the model when records may be made, and otherwise NULL. */
KERNEL void *reach(const Events *model, Events *grown, int table, uint64_t key) {
    if (!grown) return table_find(&model->table[table], key);
    Slot *slot = table_obtain(&grown->table[table], key, clock_of(model));
    if (slot) slot_use(slot, clock_of(model));
    return slot;
}

KERNEL Vector root(Vector x) {
#if WIDTH == 4 && defined(__SSE2__)
    return _mm_sqrt_ps(x);
#else
    float lane[WIDTH];
    AT(lane, 0) = x;
    for (int l = 0; l < WIDTH; l++) lane[l] = sqrtf(lane[l]);
    return AT(lane, 0);
#endif
}

/* The bits of a positive float: 2^23 times a piecewise linear log2, plus a constant. */
KERNEL int32_t log_bits(float x) {
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}
