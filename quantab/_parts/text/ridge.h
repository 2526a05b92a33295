/* Ridge regression on a sparse matrix of 0 and 1. */
#pragma once

#include <stdint.h>

/* One j is at rows[j], columns[j]. They come in the order of their rows. */
typedef struct {
    int64_t texts, words, ones;
    int32_t *rows, *columns;
} Sparse;

/* Solve (X'FX + penalty I) w = X'Fy. X is the columns of `all` that have a place, which is from 0 to chosen - 1 or else
 * -1, and then a column of ones. F is `counts`, and y is 1 for the `first` texts and -1 for the rest.
 * Gives 0 if there is no memory.
 */
int ridge_solve(
    const Sparse *all, const int32_t *places, int32_t chosen, const uint8_t *first, const double *counts,
    double penalty, double *weights
);
