# Which texts have which words, and the loops over that which a refit needs.

cdef extern from "text/sparse.h" nogil:
    enum:
        SPARSE_OVERRUN

    ctypedef struct Sparse:
        int64_t texts, words, ones
        int32_t* starts
        int32_t* rows
        int32_t* columns

    void sparse_index(const Sparse* x, int32_t* firsts)
    void sparse_by_word(const Sparse* x, const uint8_t* first, const double* counts, double* sums)
    void sparse_by_text(const Sparse* x, const double* weights, double* sums)
    int64_t rank_words(const Sparse* x, const int32_t* firsts, const double* gains, int64_t most, intptr_t* chosen)
    bint ridge_solve(
        const Sparse* all, const int32_t* places, int32_t chosen, const uint8_t* first, const double* counts,
        double penalty, double* weights,
    )


@cython.final
cdef class Incidence:
    """A matrix X of 0 and 1, with a row for each text and a column for each word."""

    cdef Sparse x
    cdef readonly object firsts  # by column: they sort the words in the order of their first appearance

    def __dealloc__(self):
        free(self.x.starts)

    cdef int index(self) except -1:
        self.firsts = np.zeros(self.x.words, np.int32)
        sparse_index(&self.x, <int32_t*>cnp.PyArray_DATA(self.firsts))
        return 0

    def by_word(self, const uint8_t[::1] first not None, const double[::1] counts not None):
        """For each word, the sum of the counts of the texts that have it: a row for the `first`, and one for others."""
        expect(0 < first.shape[0] == counts.shape[0] == self.x.texts, "number of values")
        result = np.zeros((2, self.x.words))
        cdef double* sums = <double*>cnp.PyArray_DATA(result)
        with nogil:
            sparse_by_word(&self.x, &first[0], &counts[0], sums)
        return result

    def by_text(self, const double[::1] weights not None):
        """For each text, the sum of its words' weights."""
        expect(weights.shape[0] == self.x.words, "number of values")
        result = np.zeros(self.x.texts)
        cdef double* sums = <double*>cnp.PyArray_DATA(result)
        if self.x.words:
            with nogil:
                sparse_by_text(&self.x, &weights[0], sums)
        return result

    def highest(self, const double[::1] gains not None, int64_t most):
        """Up to `most` words that have any gain, the highest first; of equals, the first to appear."""
        expect(gains.shape[0] == self.x.words, "number of values")
        result = np.empty(min(most, self.x.words), np.intp)
        cdef const int32_t* firsts = <const int32_t*>cnp.PyArray_DATA(self.firsts)
        cdef int64_t count = len(result)
        if count:
            count = rank_words(&self.x, firsts, &gains[0], count, <intptr_t*>cnp.PyArray_DATA(result))
        if count < 0:
            raise MemoryError()
        return result[:count]

    def ridge(self, chosen, const uint8_t[::1] first not None, const double[::1] counts not None, double penalty):
        """The chosen words' weights and then the intercept, for a target of 1 in the `first` texts and else -1."""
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


cdef Incidence new_incidence(Py_ssize_t texts, Py_ssize_t words, const int32_t* columns, Py_ssize_t ones):
    """The caller fills in where each text starts, and then calls `index`."""
    cdef Incidence table = Incidence.__new__(Incidence)
    cdef int32_t* starts = <int32_t*>resized(NULL, (texts + 1 + 2 * ones + SPARSE_OVERRUN) * sizeof(int32_t))
    table.x, starts[texts] = Sparse(texts, words, ones, starts, starts + texts + 1 + ones, starts + texts + 1), ones
    if ones:
        memcpy(table.x.columns, columns, ones * sizeof(int32_t))
    return table
