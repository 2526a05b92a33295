/* The words of highest gain. A histogram finds about as many as are wanted, and only those are sorted. */
#include <stdlib.h>
#include <string.h>

#include "sparse.h"

#define UNITS 1e12 /* in a bit of gain; words that agree in so many are equal but for rounding */
enum { PLACE_BITS = 24 }; /* hold the place of any one in a history, and leave 40 for the units */
enum { OCTAVES = 42, BIN_BITS = 6, DIGIT_BITS = 8 };

/* 0 for no units, and otherwise rising with their logarithm. */
static inline int bin_of(double units) {
    double above_one = units + 1;
    uint64_t bits;
    memcpy(&bits, &above_one, sizeof bits);
    return (int)(bits >> (52 - BIN_BITS)) - (1023 << BIN_BITS);
}

/* The result is in `keys`, since the passes are even in number. */
static void radix_sort(uint64_t *keys, uint64_t *spare, int64_t count) {
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        int32_t next[(1 << DIGIT_BITS) + 1] = {0}, mask = (1 << DIGIT_BITS) - 1;
        for (int64_t j = 0; j < count; j++) next[(keys[j] >> shift & mask) + 1]++;
        for (int digit = 0; digit < mask; digit++) next[digit + 1] += next[digit];
        for (int64_t j = 0; j < count; j++) spare[next[keys[j] >> shift & mask]++] = keys[j];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
}

int64_t rank_words(const Sparse *x, const int32_t *firsts, const double *gains, int64_t most, intptr_t *chosen) {
    int32_t bins[OCTAVES << BIN_BITS] = {0};
    uint64_t *keys = malloc((2 * x->words + 1) * sizeof(uint64_t));
    if (!keys) return -1;
    uint64_t *units = keys + x->words;
    for (int64_t j = 0; j < x->words; j++) {
        double within = gains[j] > 0 ? gains[j] < 1.05 ? gains[j] : 1.05 : 0; /* it is at most 1 but for rounding */
        double rounded = within * UNITS + 0x1p52 - 0x1p52;
        units[j] = (uint64_t)(int64_t)rounded;
        bins[bin_of(rounded)]++;
    }
    int least = OCTAVES << BIN_BITS;
    for (int64_t enough = 0; least > 1 && enough < most;) enough += bins[--least];
    int64_t count = 0;
    for (int64_t j = 0; j < x->words; j++) {
        keys[count] = ~units[j] << PLACE_BITS | (uint64_t)firsts[j];
        count += bin_of((double)(int64_t)units[j]) >= least;
    }
    radix_sort(keys, units, count);
    count = count < most ? count : most;
    for (int64_t j = 0; j < count; j++) chosen[j] = x->columns[keys[j] & ((1 << PLACE_BITS) - 1)];
    free(keys);
    return count;
}
