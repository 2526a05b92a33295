#include "sparse.h"

void sparse_firsts(const Sparse *x, int32_t *firsts) {
    const int32_t *columns = x->columns;
    for (int32_t j = (int32_t)x->ones - 1; j >= 0; j--) firsts[columns[j]] = j;
}

void sparse_by_word(const Sparse *x, const uint8_t *first, const double *counts, double *sums) {
    const int32_t *one = x->columns;
    for (int64_t i = 0; i < x->texts; i++) {
        double *side = sums + !first[i] * x->words;
        const double count = counts[i];
        for (const int32_t *end = x->columns + x->starts[i + 1]; one < end; one++) side[*one] += count;
    }
}

void sparse_by_text(const Sparse *x, const double *weights, double *sums) {
    for (int64_t i = 0; i < x->texts; i++) {
        double sum = 0;
        for (int32_t j = x->starts[i]; j < x->starts[i + 1]; j++) sum += weights[x->columns[j]];
        sums[i] = sum;
    }
}
