# The sparse products that a refit needs. quantab/text/_weighting.py has the mathematics.

@cython.final
cdef class Incidence:
    """A matrix X of 0 and 1, with a row for each text and a column for each word."""

    cdef Py_ssize_t texts, words
    cdef int32_t[::1] starts, columns  # row i has its ones at columns[starts[i]:starts[i + 1]]

    def select(self, chosen):
        """The matrix of the chosen columns, in that order, and then a column of ones."""
        cdef Py_ssize_t i, j, end = 0
        cdef int32_t ones = len(chosen)
        cdef Incidence part = new_incidence(self.texts, self.columns.shape[0] + self.texts)
        places = np.full(self.words, -1, np.int32)
        places[chosen] = np.arange(ones)
        cdef const int32_t[::1] place_of = places
        for i in range(self.texts):
            for j in range(self.starts[i], self.starts[i + 1]):
                part.columns[end] = place_of[self.columns[j]]
                end += part.columns[end] >= 0  # a branch would be mispredicted
            part.columns[end] = ones
            end += 1
            part.starts[i + 1] = end
        part.words = ones + 1
        return part

    def by_word(self, const double[::1] values not None):
        """X' values: for each word, the sum of the values of the texts that have it."""
        cdef Py_ssize_t i
        expect(values.shape[0] == self.texts, "number of values")
        result = np.zeros(self.words)
        cdef double[::1] sums = result
        with nogil:
            for i in range(self.texts):
                self.spread(i, values[i], sums)
        return result

    def by_text(self, const double[::1] weights not None):
        """X weights: for each text, the sum of its words' weights."""
        cdef Py_ssize_t i
        expect(weights.shape[0] == self.words, "number of values")
        result = np.empty(self.texts)
        cdef double[::1] sums = result
        with nogil:
            for i in range(self.texts):
                sums[i] = self.gather(i, weights)
        return result

    def gram(self, const double[::1] counts not None, const double[::1] weights not None):
        """X' diag(counts) X weights."""
        cdef Py_ssize_t i
        expect(counts.shape[0] == self.texts and weights.shape[0] == self.words, "number of values")
        result = np.zeros(self.words)
        cdef double[::1] sums = result
        with nogil:
            for i in range(self.texts):
                self.spread(i, counts[i] * self.gather(i, weights), sums)
        return result

    cdef inline double gather(self, Py_ssize_t i, const double[::1] weights) noexcept nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.starts[i], self.starts[i + 1]):
            total += weights[self.columns[j]]
        return total

    cdef inline void spread(self, Py_ssize_t i, double value, double[::1] sums) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.starts[i], self.starts[i + 1]):
            sums[self.columns[j]] += value


cdef Incidence new_incidence(Py_ssize_t texts, Py_ssize_t ones):
    cdef Incidence table = Incidence.__new__(Incidence)
    table.texts, table.starts, table.columns = texts, np.zeros(texts + 1, np.int32), np.empty(ones, np.int32)
    return table
