/* An event with named fields, as a model's steps take it. */
#pragma once

#include <stdint.h>

enum { MAX_TEXTS = 32, MAX_TEXT_WORDS = 250 };

typedef struct {
    uint64_t name, value; /* hashes; the value's is what a category goes by, and a text's is one of its words */
    double number;        /* what a quantity goes by; NaN if the value is no number */
    uint16_t is_category; /* the kind that this value gives a new name */
    uint16_t place;       /* among the names that the user gave */
    uint16_t first_word, words; /* only a text has words */
} Field;

typedef struct {
    int32_t count, words;
    Field field[]; /* sorted by name; what is missing is left out. The hashes of the words follow. */
} Fields;

static inline uint32_t *words_of(const Fields *fields) { return (uint32_t *)(fields->field + fields->count); }
