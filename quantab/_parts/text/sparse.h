/* Which texts have which words, and the loops over that which a refit needs.
 *
 * Every sum has a fixed order, on which the last bits of a model's weights depend.
 */
#pragma once

#include <stdint.h>

/* A matrix X of 0 and 1, with a row for each text. It lists the column of each one, row after row. */
typedef struct {
    int64_t texts, words, ones;
    int32_t *starts; /* each row's first one, and then `ones` */
    int32_t *columns;
} Sparse;

/* Give each column's first one, where it has any. */
void sparse_firsts(const Sparse *x, int32_t *firsts);

/* Add each text's count to the sums of its words: in a first run of sums for the `first` texts, else in a second. */
void sparse_by_word(const Sparse *x, const uint8_t *first, const double *counts, double *sums);

/* Sum the weights of each text's words. */
void sparse_by_text(const Sparse *x, const double *weights, double *sums);

/* Information gain, in two halves, between which the caller takes the logarithms of `shares`. `present` is what
 * sparse_by_word gave, `totals` are the sums of all counts on each side, and `shares` has 4 * words + 2 places.
 */
void gain_shares(int64_t words, const double *present, const double totals[2], double *shares);
void gain_from_logs(int64_t words, const double *present, const double totals[2], const double *logs, double *gains);

/* Write up to `most` words that have any gain, the highest first; of equals, the first to appear.
 * Gives their number, or -1 if there is no memory.
 */
int64_t rank_words(const Sparse *x, const int32_t *firsts, const double *gains, int64_t most, intptr_t *chosen);

enum { MOST_TARGETS = 4 };

/* X is the `chosen` columns of a matrix and then a column of ones, and y is 1 for the `first` texts and else -1. */
typedef struct {
    const intptr_t *chosen;
    int32_t words;
    const uint8_t *first;
    double *weights; /* w, with the intercept last */
} RidgeTarget;

typedef struct {
    RidgeTarget targets[MOST_TARGETS];
    int count;
    const double *counts; /* F */
    double penalty;
    int rough; /* whether a solution may be less exact, and take a third of the steps */
} Ridge;

/* Solve (X'FX + penalty I) w = X'Fy for each target. Gives 0 if there is no memory. */
int ridge_solve(const Sparse *all, const Ridge *ridge);
