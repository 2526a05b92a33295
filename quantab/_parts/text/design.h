/* The columns of a matrix that ridge regression needs, laid out for quick sums. */
#pragma once

#include "base/vector.h"
#include "sparse.h"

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
    int32_t *places;      /* of each of the matrix's columns among those words, or -1 */
    Bands rows, columns;
} Design;

/* It has the words that any target has chosen, in their order. Gives 0 without memory; free it either way. */
int make_design(Design *design, const Sparse *all, const RidgeTarget *targets, int count);
void free_design(Design *design);
