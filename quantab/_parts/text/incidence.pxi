# Which texts have which words, and the loops over that which a refit needs. None holds the GIL.

cdef extern from "text/ridge.h" nogil:
    ctypedef struct Sparse:
        int64_t texts, words, ones
        int32_t* rows
        int32_t* columns

    bint ridge_solve(
        const Sparse* all, const int32_t* places, int32_t chosen, const uint8_t* first, const double* counts,
        double penalty, double* weights,
    )


@cython.final
cdef class Incidence:
    """A matrix X of 0 and 1, with a row for each text and a column for each word."""

    cdef Sparse x

    def __dealloc__(self):
        free(self.x.rows)

    def by_word(self, const uint8_t[::1] first not None, const double[::1] counts not None):
        """For each word, the sum of the counts of the texts that have it: a row for the `first`, and one for others."""
        cdef Sparse x = self.x
        cdef Py_ssize_t j
        expect(first.shape[0] == counts.shape[0] == x.texts, "number of values")
        result = np.zeros((2, x.words))
        cdef double[:, ::1] sums = result
        with nogil:
            for j in range(x.ones):
                sums[<int>(first[x.rows[j]] == 0), x.columns[j]] += counts[x.rows[j]]
        return result

    def by_text(self, const double[::1] weights not None):
        """For each text, the sum of its words' weights."""
        cdef Sparse x = self.x
        cdef Py_ssize_t j
        expect(weights.shape[0] == x.words, "number of values")
        result = np.zeros(x.texts)
        cdef double[::1] sums = result
        with nogil:
            for j in range(x.ones):
                sums[x.rows[j]] += weights[x.columns[j]]
        return result

    def ridge(self, chosen, const uint8_t[::1] first not None, const double[::1] counts not None, double penalty):
        """The weights of the chosen words and then the intercept, for a target of 1 in the `first` texts and else -1."""
        cdef int32_t size = len(chosen)
        cdef bint solved
        expect(0 < first.shape[0] == counts.shape[0] == self.x.texts, "number of values")
        places, result = np.full(self.x.words + 1, -1, np.int32), np.empty(size + 1)
        places[chosen] = np.arange(size)
        cdef const int32_t[::1] place_of = places
        cdef double[::1] weights = result
        with nogil:
            solved = ridge_solve(&self.x, &place_of[0], size, &first[0], &counts[0], penalty, &weights[0])
        if not solved:
            raise MemoryError()
        return result


cdef Incidence new_incidence(Py_ssize_t texts, Py_ssize_t ones):
    """The caller fills in the ones and the number of words."""
    cdef Incidence table = Incidence.__new__(Incidence)
    cdef int32_t* memory = <int32_t*>resized(NULL, 2 * ones * sizeof(int32_t))
    table.x = Sparse(texts, 0, ones, memory, memory + ones)
    return table
