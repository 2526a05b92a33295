/* Ridge regression by conjugate gradients, preconditioned by the diagonal.
 *
 * Several targets share each pass over the texts: every word and text then has `width` values side by side, one for
 * each. A word that a target has not chosen adds a zero, so a target gets the same bits in any company.
 */
#include <stdlib.h>

#include "design.h"

#define TOLERANCE 1e-4 /* of the residual, relative to the first */
#define ROUGH_TOLERANCE 2e-2
enum { MAX_STEPS = 200 }; /* short texts need about 20 */
enum { LONGEST_RUN = 128, CACHE_LINE = 64 };

/* What a pass reads and writes. Each has one more place than there are words or texts, for a zero. */
typedef struct {
    Design design;
    const double *counts;
    double *weights, *values, *sums; /* by word, by text, and by word with the intercept last */
    double intercepts[MOST_TARGETS];
} Pass;

/* One target's progress. Its vectors have its own words, and then the intercept. */
typedef struct {
    int32_t words;
    int32_t *slots; /* where they lie in a pass */
    double *weights, *diagonal, *residual, *direction, *image;
    double error, enough;
} Descent;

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

KERNEL void add(double *restrict sums, const double *restrict values, size_t place, int width) {
    for (int k = 0; k < width; k++) sums[k] += values[place * width + k];
}

KERNEL void sum_lists(const Bands *bands, const double *values, double *sums, int width) {
    const int at_once = width == 1 ? LANES : LANES / 2; /* so that they stay in registers */
    const int32_t *band_start = bands->places;
    for (int32_t band = 0; band < bands->bands; band++) {
        const int32_t *band_end = band_start + LANES * bands->heights[band];
        for (int first = 0; first < LANES; first += at_once) {
            double lanes[LANES][MOST_TARGETS] = {{0}};
            for (const int32_t *places = band_start; places < band_end; places += LANES) {
                for (int lane = 0; lane < at_once; lane += 2) {
                    uint64_t pair; /* loads are the limit; like snapshots, this needs little-endian */
                    memcpy(&pair, places + first + lane, sizeof pair);
                    add(lanes[lane], values, (uint32_t)pair, width);
                    add(lanes[lane + 1], values, pair >> 32, width);
                }
            }
            for (int lane = 0; lane < at_once; lane++) {
                double *sum = sums + (size_t)bands->owners[band * LANES + first + lane] * width;
                for (int k = 0; k < width; k++) sum[k] = lanes[lane][k];
            }
        }
        band_start = band_end;
    }
}

/* sums = X'F (X weights + intercepts), or with `values` in the place of X weights. */
KERNEL void run_pass(const Pass *pass, int from_values, int width) {
    const Design *design = &pass->design;
    const double *restrict counts = pass->counts;
    double *restrict values = pass->values, total[MOST_TARGETS] = {0};
    if (!from_values) sum_lists(&design->rows, pass->weights, values, width);
    for (size_t i = 0; i < (size_t)design->texts; i++)
        for (int k = 0; k < width; k++)
            total[k] += values[i * width + k] = counts[i] * (values[i * width + k] + pass->intercepts[k]);
    sum_lists(&design->columns, values, pass->sums, width);
    for (int k = 0; k < width; k++) pass->sums[(size_t)design->words * width + k] = total[k];
}

static void run(const Pass *pass, int from_values, int width) {
    if (width == 1) run_pass(pass, from_values, 1);
    else run_pass(pass, from_values, MOST_TARGETS);
}

static void take_sums(const Pass *pass, const Descent *descent, double *sums) {
    for (int32_t j = 0; j <= descent->words; j++) sums[j] = pass->sums[descent->slots[j]];
}

static int is_going(const Descent *descent) { return descent->error > descent->enough && descent->error > 1e-100; }

static void start(Pass *pass, const Ridge *ridge, Descent *descents, int width) {
    const size_t texts = pass->design.texts;
    const double tolerance = ridge->rough ? ROUGH_TOLERANCE : TOLERANCE;
    for (int k = 0; k < ridge->count; k++)
        for (size_t i = 0; i < texts; i++) pass->values[i * width + k] = 2 * !!ridge->targets[k].first[i] - 1;
    run(pass, 1, width);
    for (int k = 0; k < ridge->count; k++) take_sums(pass, &descents[k], descents[k].residual);
    for (size_t i = 0; i < texts * width; i++) pass->values[i] = 1;
    run(pass, 1, width);
    for (Descent *d = descents; d < descents + ridge->count; d++) {
        take_sums(pass, d, d->diagonal);
        for (int32_t j = 0; j <= d->words; j++) {
            d->diagonal[j] += ridge->penalty;
            d->direction[j] = d->residual[j] / d->diagonal[j];
            d->weights[j] = 0;
        }
        d->error = dot(d->residual, d->direction, d->words + 1);
        d->enough = d->error * (tolerance * tolerance);
    }
}

/* After a pass with its direction. */
static void advance(const Pass *pass, Descent *d, double penalty) {
    const int64_t size = d->words + 1;
    double *restrict direction = d->direction, *restrict image = d->image, *restrict residual = d->residual;
    for (int64_t j = 0; j < size; j++) image[j] = pass->sums[d->slots[j]] + penalty * direction[j];
    const double step = d->error / dot(direction, image, size), previous = d->error;
    double *scaled = image;
    for (int64_t j = 0; j < size; j++) {
        d->weights[j] += step * direction[j];
        residual[j] -= step * image[j];
        scaled[j] = residual[j] / d->diagonal[j];
    }
    const double error = d->error = dot(residual, scaled, size);
    for (int64_t j = 0; j < size; j++) direction[j] = scaled[j] + error / previous * direction[j];
}

static void descend(Pass *pass, const Ridge *ridge, Descent *descents, int width) {
    start(pass, ridge, descents, width);
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        int going = 0;
        for (int k = 0; k < ridge->count; k++) {
            const Descent *d = &descents[k];
            going |= is_going(d);
            for (int32_t j = 0; j < d->words; j++) pass->weights[d->slots[j]] = d->direction[j];
            pass->intercepts[k] = d->direction[d->words];
        }
        if (!going) return;
        run(pass, 0, width);
        for (int k = 0; k < ridge->count; k++)
            if (is_going(&descents[k])) advance(pass, &descents[k], ridge->penalty);
    }
}

static double *take(double **room, size_t count) { return (*room += count) - count; }

int ridge_solve(const Sparse *all, const Ridge *ridge) {
    const int width = ridge->count == 1 ? 1 : MOST_TARGETS;
    Pass pass = {.counts = ridge->counts};
    Descent descents[MOST_TARGETS];
    const int designed = make_design(&pass.design, all, ridge->targets, ridge->count);
    const size_t words = (size_t)(pass.design.words + 1) * width, texts = (size_t)(pass.design.texts + 1) * width;
    size_t doubles = 2 * words + texts;
    for (int k = 0; k < ridge->count; k++) doubles += 5 * (size_t)(ridge->targets[k].words + 1);
    char *memory = designed ? calloc(doubles * sizeof(double) + CACHE_LINE, 1) : NULL;
    const int whole = memory != NULL;
    if (whole) {
        double *room = (double *)(memory + -(uintptr_t)memory % CACHE_LINE);
        pass.weights = take(&room, words), pass.values = take(&room, texts), pass.sums = take(&room, words);
        for (int k = 0; k < ridge->count; k++) {
            const RidgeTarget *target = &ridge->targets[k];
            const size_t size = target->words + 1;
            Descent *d = &descents[k];
            *d = (Descent){target->words, (int32_t *)take(&room, size), target->weights};
            d->diagonal = take(&room, size), d->residual = take(&room, size);
            d->direction = take(&room, size), d->image = take(&room, size);
            for (int32_t j = 0; j < d->words; j++) d->slots[j] = pass.design.places[target->chosen[j]] * width + k;
            d->slots[d->words] = pass.design.words * width + k;
        }
        descend(&pass, ridge, descents, width);
    }
    free_design(&pass.design);
    free(memory);
    return whole;
}
