/* Which texts have which words, and the loops over that which a refit needs.
 *
 * Every sum has a fixed order, on which the last bits of a model's weights depend. Texts are short and differ in
 * length, so a loop over one text's words would mostly end in a mispredicted branch; there are few such loops.
 */
#pragma once

#include <stdint.h>

enum { SPARSE_OVERRUN = 32 }; /* `rows` has room for so many more */

/* A matrix X of 0 and 1, with a row for each text. One j is at rows[j], columns[j], in the order of their rows. */
typedef struct {
    int64_t texts, words, ones;
    int32_t *starts; /* each row's first one, and then `ones` */
    int32_t *rows, *columns;
} Sparse;

/* Fill in `rows` from `starts`, and give each column's first one, where it has any. */
void sparse_index(const Sparse *x, int32_t *firsts);

/* Add each text's count to the sums of its words: in a first run of sums for the `first` texts, else in a second. */
void sparse_by_word(const Sparse *x, const uint8_t *first, const double *counts, double *sums);

/* Add the weights of each text's words to its sum. */
void sparse_by_text(const Sparse *x, const double *weights, double *sums);

/* Write up to `most` words that have any gain, the highest first; of equals, the first to appear.
 * Gives their number, or -1 if there is no memory.
 */
int64_t rank_words(const Sparse *x, const int32_t *firsts, const double *gains, int64_t most, intptr_t *chosen);

/* Solve (X'FX + penalty I) w = X'Fy. X is the columns of `all` that have a place, which is from 0 to chosen - 1 or else
 * -1, and then a column of ones. F is `counts`, and y is 1 for the `first` texts and -1 for the rest.
 * Gives 0 if there is no memory.
 */
int ridge_solve(
    const Sparse *all, const int32_t *places, int32_t chosen, const uint8_t *first, const double *counts,
    double penalty, double *weights
);
