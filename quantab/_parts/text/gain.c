/* The bits that a word's presence tells about the class. The logarithms are left to NumPy, whose are vectorised. */
#include "sparse.h"

#define TINY 1e-300

static inline double at_least(double x, double least) { return x > least ? x : least; }

/* The shares of a and b in their sum go `apart`. */
static inline void put_shares(double a, double b, double *shares, int64_t apart) {
    double sum = at_least(a + b, TINY);
    shares[0] = at_least(a / sum, TINY);
    shares[apart] = at_least(b / sum, TINY);
}

/* Times a + b. */
static inline double entropy(double a, double b, const double *logs, int64_t apart) {
    return -(logs[0] * a) - logs[apart] * b;
}

/* The shares are in four runs, for the texts with each word and those without. All the texts come after them. */
void gain_shares(int64_t words, const double *present, const double totals[2], double *restrict shares) {
    const double *other = present + words;
    for (int64_t j = 0; j < words; j++) put_shares(present[j], other[j], shares + j, words);
    for (int64_t j = 0; j < words; j++) {
        double a = at_least(totals[0] - present[j], 0), b = at_least(totals[1] - other[j], 0);
        put_shares(a, b, shares + 2 * words + j, words);
    }
    put_shares(totals[0], totals[1], shares + 4 * words, 1);
}

void gain_from_logs(
    int64_t words, const double *present, const double totals[2], const double *logs, double *restrict gains
) {
    const double *other = present + words;
    double whole = entropy(totals[0], totals[1], logs + 4 * words, 1);
    for (int64_t j = 0; j < words; j++) {
        double a = at_least(totals[0] - present[j], 0), b = at_least(totals[1] - other[j], 0);
        double with = entropy(present[j], other[j], logs + j, words);
        double without = entropy(a, b, logs + 2 * words + j, words);
        gains[j] = (whole - with - without) / (totals[0] + totals[1]);
    }
}
