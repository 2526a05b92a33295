#include "design.h"

#include <stdlib.h>

/* Keeps the ones whose column has a place, and gives how long each row and each column is. */
static void select_columns(
    Sparse *part, const Sparse *all, const int32_t *places, int32_t *by_row, int32_t *by_column
) {
    const int32_t *columns = all->columns, *starts = all->starts;
    int32_t *kept = part->columns;
    int64_t end = 0, j = 0;
    for (int64_t i = 0; i < all->texts; i++) {
        part->starts[i] = (int32_t)end;
        for (const int64_t last = starts[i + 1]; j < last; j++) end += (kept[end] = places[columns[j]]) >= 0;
        by_row[i] = (int32_t)end - part->starts[i];
    }
    part->ones = part->starts[all->texts] = (int32_t)end;
    memset(by_column, 0, part->words * sizeof(int32_t));
    for (j = 0; j < end; j++) by_column[kept[j]]++;
}

/* `by_row` and `by_column` tell where each list begins. */
static void fill_bands(const Design *design, const Sparse *x, const int32_t *by_row, int32_t *by_column) {
    const int32_t *one = x->columns;
    int32_t *in_columns = design->columns.places;
    for (int32_t i = 0; i < x->texts; i++) {
        int32_t *in_row = design->rows.places + by_row[i];
        for (const int32_t *end = x->columns + x->starts[i + 1]; one < end; one++, in_row += LANES) {
            const int32_t column = *one, at = by_column[column];
            by_column[column] = at + LANES;
            in_columns[at] = i;
            *in_row = column;
        }
    }
}

/* Makes room for lists of places below `zero`, and turns their lengths into where they begin. */
static int lay_out_bands(Bands *bands, int32_t *lengths, int32_t lists, int64_t ones, int32_t zero) {
    int32_t count = bands->bands = (lists + LANES - 1) / LANES;
    /* A band is no higher than the shortest list of the one before, so all the filling fits in one more band. */
    int64_t most = ones + (int64_t)LANES * zero;
    bands->owners = malloc((count * (LANES + 1) + most + zero + 2) * sizeof(int32_t));
    if (!bands->owners) return 0;
    bands->heights = bands->owners + count * LANES;
    bands->places = bands->heights + count;
    int32_t *longer = memset(bands->places + most, 0, (zero + 2) * sizeof(int32_t));
    for (int32_t list = 0; list < lists; list++) longer[zero - lengths[list] + 1]++;
    for (int32_t shortfall = 0; shortfall < zero; shortfall++) longer[shortfall + 1] += longer[shortfall];
    for (int32_t list = 0; list < lists; list++) bands->owners[longer[zero - lengths[list]]++] = list;
    for (int32_t lane = lists; lane < count * LANES; lane++) bands->owners[lane] = lists;
    for (int32_t band = 0, start = 0; band < count; start += LANES * bands->heights[band++]) {
        const int32_t *own = bands->owners + band * LANES;
        int32_t height = bands->heights[band] = lengths[own[0]];
        for (int lane = 0; lane < LANES; lane++) {
            int32_t length = own[lane] < lists ? lengths[own[lane]] : 0;
            for (; length < height; length++) bands->places[start + length * LANES + lane] = zero;
            lengths[own[lane]] = start + lane;
        }
    }
    return 1;
}

int make_design(Design *design, const Sparse *all, const RidgeTarget *targets, int count) {
    int32_t texts = (int32_t)all->texts, words = 0, *places = malloc((all->words + 1) * sizeof(int32_t));
    *design = (Design){.texts = texts, .places = places};
    if (!places) return 0;
    memset(places, -1, all->words * sizeof(int32_t));
    for (const RidgeTarget *target = targets; target < targets + count; target++)
        for (int32_t j = 0; j < target->words; j++)
            if (places[target->chosen[j]] < 0) places[target->chosen[j]] = words++;
    design->words = words;
    int32_t *by_row = malloc((2 * (texts + 1) + words + 1 + all->ones + 1) * sizeof(int32_t));
    if (!by_row) return 0;
    int32_t *by_column = by_row + texts + 1, *starts = by_column + words + 1;
    Sparse x = {.texts = texts, .words = words, .starts = starts, .columns = starts + texts + 1};
    select_columns(&x, all, places, by_row, by_column);
    int whole = lay_out_bands(&design->rows, by_row, texts, x.ones, words) &&
                lay_out_bands(&design->columns, by_column, words, x.ones, texts);
    if (whole) fill_bands(design, &x, by_row, by_column);
    free(by_row);
    return whole;
}

void free_design(Design *design) {
    free(design->places);
    free(design->rows.owners);
    free(design->columns.owners);
}
