/* EventClassifier's learning core: all that the rest of the package sees of it.
 *
 * `classes` is the current number of classes, which the caller owns. `scratch` holds EVENTS_SCRATCH_BYTES, is aligned
 * to 8 and keeps nothing between calls. A note is aligned to 8, holds no pointer, begins with its size as an int64, and
 * may be learned at any later time, more than once. */
#pragma once

#include <stdint.h>

#include "inputs/fields.h"

typedef struct Events Events;

enum {
    EVENTS_MOST_FIELDS = 20000,
    EVENTS_MOST_TEXT = MAX_TEXTS * (1 + MAX_TEXT_WORDS),
    EVENTS_MOST_CLASSES = 4096,
    EVENTS_LEAST_BYTES = 1000000, /* the smallest max_bytes */
    EVENTS_SCRATCH_BYTES = 6000000,
};

void events_use_avx2(int yes);

/* NULL means no memory. */
Events *events_new(int64_t max_bytes);
Events *events_copy(const Events *);
void events_free(Events *);

/* Makes room for so many classes, and changes no answer and no saved byte. 0 means no memory. */
int events_reserve(Events *, int classes);

/* 1 for a quantity, 0 for a category, -1 for a name that is not known. */
int events_is_quantity(const Events *, uint64_t name);
/* The index of a string whose name is a quantity's, or -1. */
int events_conflict(const Events *, const Fields *);

/* The best class, or -1 before any label. `odds`, unless NULL, gets each class's probability. */
int events_predict(const Events *, void *scratch, int classes, const Fields *, double *odds);
/* The same answer; then the model adapts to the fields, and writes every byte of the note. */
int events_observe(Events *, void *scratch, int classes, const Fields *, void *note, double *odds);
int64_t events_note_bytes(const Events *, int classes, const Fields *);
void events_learn(Events *, void *scratch, int classes, const void *note, int k, double weight);

/* Silence as a label. Every event is presumed once, at an age like that of the reports; one that is not of the class
 * `silent` is reported when that is known; and most are settled when no report can come any more. */
void events_presume(Events *, void *scratch, int classes, const void *note, int silent, double weight);
void events_report(Events *, void *scratch, int classes, const void *note, int k, int silent, double weight);
void events_settle(Events *, void *scratch, int classes, const void *note, int k, int silent, double weight);

/* shares[k * count + j] is the part of field j in the log odds of class k. */
void events_explain(const Events *, void *scratch, int classes, const Fields *, double *shares);

/* Later classes move down. `classes` is the number before the drop. Notes stay as they are. */
void events_drop_class(Events *, int classes, int k);

int64_t events_saved_bytes(const Events *, int classes);
void events_save(const Events *, int classes, char *out);
/* NULL if the bytes are unsound or memory ran out, and `out_of_memory` says which. */
Events *events_load(const char *data, int64_t size, int classes, int64_t max_bytes, int *out_of_memory);
int events_note_is_sound(const void *note, int64_t size);
