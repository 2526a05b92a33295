# Which texts have which words, and the loops over that which a refit needs.

cdef extern from "text/sparse.h" nogil:
    enum:
        MOST_TARGETS

    ctypedef struct Sparse:
        int64_t texts, words, ones
        int32_t* starts
        int32_t* columns

    ctypedef struct RidgeTarget:
        const intptr_t* chosen
        int32_t words
        const uint8_t* first
        double* weights

    ctypedef struct Ridge:
        RidgeTarget targets[MOST_TARGETS]
        int count
        const double* counts
        double penalty
        bint rough

    void sparse_firsts(const Sparse* x, int32_t* firsts)
    void sparse_by_word(const Sparse* x, const uint8_t* first, const double* counts, double* sums)
    void sparse_by_text(const Sparse* x, const double* weights, double* sums)
    int64_t rank_words(const Sparse* x, const int32_t* firsts, const double* gains, int64_t most, intptr_t* chosen)
    void gain_shares(int64_t words, const double* present, const double* totals, double* shares)
    void gain_from_logs(int64_t words, const double* present, const double* totals, const double* logs, double* gains)
    bint ridge_solve(const Sparse* all, const Ridge* ridge)

RIDGES_AT_ONCE = MOST_TARGETS


@cython.final
cdef class Incidence:
    """A matrix X of 0 and 1, with a row for each text and a column for each word."""

    cdef Sparse x
    cdef readonly object firsts  # by column: they sort the words in the order of their first appearance

    def __dealloc__(self):
        free(self.x.starts)

    cdef int index(self) except -1:
        self.firsts = np.zeros(self.x.words, np.int32)
        sparse_firsts(&self.x, <int32_t*>cnp.PyArray_DATA(self.firsts))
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

    def ridge(self, tuple targets not None, const double[::1] counts not None, double penalty, bint rough):
        """A target is a pair: the chosen words, and which texts are to score 1 and not -1.

        Each gets the weights of its words, and then the intercept.
        """
        cdef Ridge ridge
        cdef const Py_ssize_t[::1] chosen
        cdef const uint8_t[::1] first
        cdef bint solved
        cdef list results = []
        expect(0 < len(targets) <= MOST_TARGETS and 0 < counts.shape[0] == self.x.texts, "number of values")
        ridge.count, ridge.counts, ridge.penalty, ridge.rough = len(targets), &counts[0], penalty, rough
        for k in range(ridge.count):
            chosen, first = <tuple?>targets[k]
            expect(first.shape[0] == self.x.texts, "number of values")
            check_numbers(chosen, self.x.words)
            results.append(np.empty(len(chosen) + 1))
            ridge.targets[k].chosen = <const intptr_t*>&chosen[0] if len(chosen) else NULL
            ridge.targets[k].words, ridge.targets[k].first = len(chosen), &first[0]
            ridge.targets[k].weights = <double*>cnp.PyArray_DATA(results[k])
        with nogil:
            solved = ridge_solve(&self.x, &ridge)
        if not solved:
            raise MemoryError()
        return results


def information_gain(const double[:, ::1] present not None, double first, double others):
    """The bits that each word's presence tells about the class, from `by_word` and the sums of all counts."""
    cdef Py_ssize_t words = present.shape[1]
    cdef double[2] totals = [first, others]
    expect(present.shape[0] == 2, "number of values")
    shares, gains = np.empty(4 * words + 2), np.empty(words)
    cdef double* terms = <double*>cnp.PyArray_DATA(shares)
    if words:
        gain_shares(words, &present[0, 0], totals, terms)
        np.log2(shares, shares)
        gain_from_logs(words, &present[0, 0], totals, terms, <double*>cnp.PyArray_DATA(gains))
    return gains


cdef Incidence new_incidence(Py_ssize_t texts, Py_ssize_t words, const int32_t* columns, Py_ssize_t ones):
    """The caller fills in where each text starts, and then calls `index`."""
    cdef Incidence table = Incidence.__new__(Incidence)
    cdef int32_t* starts = <int32_t*>resized(NULL, (texts + 1 + ones) * sizeof(int32_t))
    table.x, starts[texts] = Sparse(texts, words, ones, starts, starts + texts + 1), ones
    if ones:
        memcpy(table.x.columns, columns, ones * sizeof(int32_t))
    return table
