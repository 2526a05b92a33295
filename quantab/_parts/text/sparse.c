#include "sparse.h"

void sparse_index(const Sparse *x, int32_t *firsts) {
    const int32_t *starts = x->starts, *columns = x->columns;
    for (int32_t i = 0; i < x->texts; i++) {
        int32_t *row = x->rows + starts[i], *end = x->rows + starts[i + 1];
        do { /* the next text overwrites what is too much */
            for (int j = 0; j < SPARSE_OVERRUN; j++) row[j] = i;
            row += SPARSE_OVERRUN;
        } while (row < end);
    }
    for (int32_t j = (int32_t)x->ones - 1; j >= 0; j--) firsts[columns[j]] = j;
}

void sparse_by_word(const Sparse *x, const uint8_t *first, const double *counts, double *sums) {
    for (int64_t j = 0; j < x->ones; j++) sums[!first[x->rows[j]] * x->words + x->columns[j]] += counts[x->rows[j]];
}

void sparse_by_text(const Sparse *x, const double *weights, double *sums) {
    for (int64_t j = 0; j < x->ones; j++) sums[x->rows[j]] += weights[x->columns[j]];
}
