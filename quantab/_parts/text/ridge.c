/* Conjugate gradients, preconditioned by the diagonal. Every sum has a fixed order, on which the last bits of a model's
 * weights depend.
 *
 * Texts are short and differ in length, so a loop over one text's words would mostly end in a mispredicted branch. X w
 * therefore takes the texts in order of length, and X' v takes all ones in a single loop.
 */
#include "ridge.h"

#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-4 /* of the residual, relative to the first */
enum { MAX_STEPS = 200 }; /* short texts need about 20 */
enum { LANES = 8, LONGEST_RUN = 128 };

typedef struct {
    Sparse x; /* without its column of ones */
    int32_t *lengths; /* by text */
    int32_t *by_length; /* the texts */
    int32_t *columns_by_length;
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

/* `ends` has room for each text, and `texts_before` and `ones_before` for each length. All three are zero. */
static void sort_by_length(Design *design, int32_t *ends, int32_t *texts_before, int32_t *ones_before) {
    const Sparse *x = &design->x;
    for (int64_t j = 0; j < x->ones; j++) ends[x->rows[j]] = (int32_t)j + 1;
    for (int32_t i = 0, start = 0; i < x->texts; i++) {
        design->lengths[i] = ends[i] ? ends[i] - start : 0;
        start += design->lengths[i];
        texts_before[design->lengths[i]]++;
    }
    for (int32_t length = 0, texts = 0, ones = 0; length <= x->words; length++) {
        int32_t count = texts_before[length];
        texts_before[length] = texts;
        ones_before[length] = ones;
        texts += count;
        ones += count * length;
    }
    int32_t *shifts = ends; /* by text: how far its ones move */
    for (int32_t i = 0; i < x->texts; i++) {
        int32_t length = design->lengths[i];
        design->by_length[texts_before[length]++] = i;
        ones_before[length] += length;
        shifts[i] = ones_before[length] - ends[i];
    }
    for (int64_t j = 0; j < x->ones; j++) design->columns_by_length[j + shifts[x->rows[j]]] = x->columns[j];
}

/* values = F X weights */
static void by_text(const Design *design, const double *counts, const double *weights, double *values) {
    const int32_t *columns = design->columns_by_length;
    for (int64_t place = 0; place < design->x.texts; place++) {
        int32_t i = design->by_length[place];
        double total = 0;
        for (const int32_t *end = columns + design->lengths[i]; columns < end; columns++) total += weights[*columns];
        values[i] = counts[i] * (total + weights[design->x.words]);
    }
}

/* sums = X' values */
static void by_word(const Sparse *x, const double *values, double *sums) {
    double total = 0;
    memset(sums, 0, x->words * sizeof(double));
    for (int64_t j = 0; j < x->ones; j++) sums[x->columns[j]] += values[x->rows[j]];
    for (int64_t i = 0; i < x->texts; i++) total += values[i];
    sums[x->words] = total;
}

static void descend(
    const Design *design, const uint8_t *first, const double *counts, double penalty, double *weights, double *scratch
) {
    int64_t size = design->x.words + 1;
    double *diagonal = scratch, *residual = diagonal + size, *direction = residual + size, *image = direction + size;
    double *scaled = image + size, *values = scaled + size;
    for (int64_t i = 0; i < design->x.texts; i++) values[i] = (2 * !!first[i] - 1) * counts[i];
    by_word(&design->x, values, residual);
    by_word(&design->x, counts, diagonal);
    for (int64_t j = 0; j < size; j++) {
        diagonal[j] += penalty;
        direction[j] = residual[j] / diagonal[j];
        weights[j] = 0;
    }
    double error = dot(residual, direction, size), enough = error * (TOLERANCE * TOLERANCE);
    for (int steps = 0; steps < MAX_STEPS && error > enough && error > 1e-100; steps++) {
        by_text(design, counts, direction, values);
        by_word(&design->x, values, image);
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
    int64_t texts = all->texts, ones = all->ones + 1, size = (int64_t)chosen + 1;
    double *scratch = malloc((5 * size + texts) * sizeof(double) + (3 * ones + 3 * texts + 2 * size) * sizeof(int32_t));
    if (!scratch) return 0;
    int32_t *by_one = (int32_t *)(scratch + 5 * size + texts), *per_text = by_one + 3 * ones;
    int32_t *zeroed = memset(per_text + 2 * texts, 0, (texts + 2 * size) * sizeof(int32_t));
    Design design = {{texts, chosen, 0, by_one, by_one + ones}, per_text, per_text + texts, by_one + 2 * ones};
    select_columns(&design.x, all, places);
    sort_by_length(&design, zeroed, zeroed + texts, zeroed + texts + size);
    descend(&design, first, counts, penalty, weights, scratch);
    free(scratch);
    return 1;
}
