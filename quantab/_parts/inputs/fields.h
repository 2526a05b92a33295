/* An event with named fields, as a model's steps take it. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t name, value; /* hashes; the value's is what a category goes by */
    double number;        /* what a quantity goes by; NaN if the value is no number */
    int32_t is_category;  /* the kind that this value gives a new name */
    int32_t place;        /* among the names that the user gave */
} Field;

typedef struct {
    int64_t count;
    Field field[]; /* sorted by name; what is missing is left out */
} Fields;
