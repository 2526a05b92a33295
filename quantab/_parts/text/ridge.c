/* Ridge regression by conjugate gradients, preconditioned by the diagonal. */
#include <stdlib.h>
#include <string.h>

#include "sparse.h"

#define TOLERANCE 1e-4 /* of the residual, relative to the first */
enum { MAX_STEPS = 200 }; /* short texts need about 20 */
enum { LANES = 8, LONGEST_RUN = 128 };

/* The rows of a matrix, or its columns, as lists to be summed. A sum waits for each addition in turn, so LANES lists of
 * about one length go side by side in a band. The shorter ones are filled up with the place of a zero.
 */
typedef struct {
    int32_t bands;
    int32_t *owners; /* the list in each lane; past the last list, one more, whose sum is not wanted */
    int32_t *heights; /* by band */
    int32_t *places; /* of the values to add */
} Bands;

typedef struct {
    int32_t texts, words; /* without the intercept */
    Bands rows, columns;
} Design;

/* Added pairwise, in the order of NumPy's sum. */
static double dot(const double *a, const double *b, int64_t n) {
    if (n > LONGEST_RUN) {
        int64_t half = n / 2 / LANES * LANES;
        return dot(a, b, half) + dot(a + half, b + half, n - half);
    }
    double lanes[LANES] = {0};
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES)
        for (int lane = 0; lane < LANES; lane++) lanes[lane] += a[i + lane] * b[i + lane];
    double total = ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
    for (; i < n; i++) total += a[i] * b[i];
    return total;
}

static void select_columns(Sparse *part, const Sparse *all, const int32_t *places) {
    int64_t end = 0;
    for (int64_t j = 0; j < all->ones; j++) {
        int32_t place = places[all->columns[j]];
        part->rows[end] = all->rows[j];
        part->columns[end] = place;
        end += place >= 0;
    }
    part->ones = end;
}

/* List owners[j] has places[j], which is below `zero`. The caller frees `bands->owners`. Gives 0 without memory. */
static int make_bands(
    Bands *bands, const int32_t *owners, const int32_t *places, int64_t ones, int32_t lists, int32_t zero
) {
    int32_t count = bands->bands = (lists + LANES - 1) / LANES;
    /* A band is no higher than the shortest list of the one before, so all the filling fits in one more band. */
    int64_t most = ones + (int64_t)LANES * zero;
    bands->owners = malloc((count * (LANES + 1) + most + lists + zero + 2) * sizeof(int32_t));
    if (!bands->owners) return 0;
    bands->heights = bands->owners + count * LANES;
    bands->places = bands->heights + count;
    int32_t *lengths = bands->places + most, *longer = lengths + lists, *next = lengths;
    memset(lengths, 0, (lists + zero + 2) * sizeof(int32_t));
    for (int64_t j = 0; j < ones; j++) lengths[owners[j]]++;
    for (int32_t list = 0; list < lists; list++) longer[zero - lengths[list] + 1]++;
    for (int32_t shortfall = 0; shortfall < zero; shortfall++) longer[shortfall + 1] += longer[shortfall];
    for (int32_t list = 0; list < lists; list++) bands->owners[longer[zero - lengths[list]]++] = list;
    for (int32_t lane = lists; lane < count * LANES; lane++) bands->owners[lane] = lists;
    int32_t end = 0;
    for (int32_t band = 0; band < count; band++) {
        const int32_t *own = bands->owners + band * LANES;
        bands->heights[band] = lengths[own[0]];
        for (int lane = 0; lane < LANES && own[lane] < lists; lane++) next[own[lane]] = end + lane;
        end += LANES * bands->heights[band];
    }
    for (int32_t j = 0; j < end; j++) bands->places[j] = zero;
    for (int64_t j = 0; j < ones; j++) {
        int32_t at = next[owners[j]];
        next[owners[j]] = at + LANES;
        bands->places[at] = places[j];
    }
    return 1;
}

/* It also gives the sum of the first `count` values, whose additions cost nothing beside the lanes'. */
static double sum_lists(const Bands *bands, const double *values, int32_t count, double *sums) {
    const int32_t *places = bands->places;
    double total = 0;
    int32_t added = 0;
    for (int32_t band = 0; band < bands->bands; band++) {
        double lanes[LANES] = {0};
        for (int32_t left = bands->heights[band]; left; left--, places += LANES) {
            for (int lane = 0; lane < LANES; lane += 2) {
                uint64_t pair; /* loads are the limit; like snapshots, this needs little-endian */
                memcpy(&pair, places + lane, sizeof pair);
                lanes[lane] += values[(uint32_t)pair];
                lanes[lane + 1] += values[pair >> 32];
            }
            if (added < count) total += values[added++];
        }
        for (int lane = 0; lane < LANES; lane++) sums[bands->owners[band * LANES + lane]] = lanes[lane];
    }
    while (added < count) total += values[added++];
    return total;
}

/* sums = X' F (values + shift), which `values` becomes. It has room for one more. */
static void by_word(const Design *design, const double *counts, double *values, double shift, double *sums) {
    for (int32_t i = 0; i < design->texts; i++) values[i] = counts[i] * (values[i] + shift);
    values[design->texts] = 0;
    double total = sum_lists(&design->columns, values, design->texts, sums);
    sums[design->words] = total;
}

/* image = X'FX weights */
static void gram(const Design *design, const double *counts, double *weights, double *values, double *image) {
    double intercept = weights[design->words];
    weights[design->words] = 0;
    sum_lists(&design->rows, weights, 0, values);
    weights[design->words] = intercept;
    by_word(design, counts, values, intercept, image);
}

static void descend(
    const Design *design, const uint8_t *first, const double *counts, double penalty, double *weights, double *scratch
) {
    int64_t size = design->words + 1;
    double *diagonal = scratch, *residual = diagonal + size, *direction = residual + size, *image = direction + size;
    double *scaled = image + size, *values = scaled + size;
    for (int32_t i = 0; i < design->texts; i++) values[i] = 2 * !!first[i] - 1;
    by_word(design, counts, values, 0, residual);
    memset(values, 0, design->texts * sizeof(double));
    by_word(design, counts, values, 1, diagonal);
    for (int64_t j = 0; j < size; j++) {
        diagonal[j] += penalty;
        direction[j] = residual[j] / diagonal[j];
        weights[j] = 0;
    }
    double error = dot(residual, direction, size), enough = error * (TOLERANCE * TOLERANCE);
    for (int steps = 0; steps < MAX_STEPS && error > enough && error > 1e-100; steps++) {
        gram(design, counts, direction, values, image);
        for (int64_t j = 0; j < size; j++) image[j] += penalty * direction[j];
        double step = error / dot(direction, image, size), previous = error;
        for (int64_t j = 0; j < size; j++) {
            weights[j] += step * direction[j];
            residual[j] -= step * image[j];
            scaled[j] = residual[j] / diagonal[j];
        }
        error = dot(residual, scaled, size);
        for (int64_t j = 0; j < size; j++) direction[j] = scaled[j] + error / previous * direction[j];
    }
}

int ridge_solve(
    const Sparse *all, const int32_t *places, int32_t chosen, const uint8_t *first, const double *counts,
    double penalty, double *weights
) {
    int32_t texts = (int32_t)all->texts;
    int64_t doubles = 5 * ((int64_t)chosen + 1) + texts + 1, ones = all->ones + 1;
    double *scratch = malloc(doubles * sizeof(double) + 2 * ones * sizeof(int32_t));
    if (!scratch) return 0;
    Sparse x = {texts, chosen, 0, NULL, (int32_t *)(scratch + doubles), (int32_t *)(scratch + doubles) + ones};
    Design design = {texts, chosen, {0}, {0}};
    select_columns(&x, all, places);
    int whole = make_bands(&design.rows, x.rows, x.columns, x.ones, texts, chosen) &&
                make_bands(&design.columns, x.columns, x.rows, x.ones, chosen, texts);
    if (whole) descend(&design, first, counts, penalty, weights, scratch);
    free(design.rows.owners);
    free(design.columns.owners);
    free(scratch);
    return whole;
}
