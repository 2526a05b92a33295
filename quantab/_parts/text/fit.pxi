# What a refit gives. None of it changes afterwards, so threads and keys may share it.

@cython.final
@cython.no_gc
cdef class Scorer:
    """Scores a text for one class against the rest. `bar` is None, or one of quantab/text/_rarity.py."""

    cdef list words
    cdef WordIndex index
    cdef double* values
    cdef readonly double intercept
    cdef readonly object bar

    def __cinit__(self, double intercept, list words=None, const double[::1] weights=None, bar=None):
        """It takes over the `words`, which are distinct."""
        self.words, self.intercept, self.bar = words or [], intercept, None if bar is None else tuple(bar)
        expect(len(self.words) == (0 if weights is None else weights.shape[0]), "weights")
        self.values = <double*>duplicated(&weights[0] if words else NULL, len(self.words) * sizeof(double))
        index_words(&self.index, self.words, 2 * len(self.words))  # most searches fail, and sooner with room

    def __dealloc__(self):
        free(self.values)
        free(self.index.slots)

    @property
    def weights(self):
        return {self.words[j]: self.values[j] for j in range(len(self.words))}

    cdef double score(self, tuple words) except? -1:
        cdef double total = 0
        cdef int32_t place
        for word in words:
            place = find_word(&self.index, self.words, word)
            if place >= 0:
                total += self.values[place]
        return self.intercept + total

    cdef tuple export(self):
        weights = PyBytes_FromStringAndSize(<char*>self.values, len(self.words) * sizeof(double))
        return packed(self.words), weights, self.intercept, self.bar or ()


@cython.final
@cython.no_gc
cdef class Fit:
    """One scorer, for the first of two classes; or one for each class."""

    cdef readonly tuple scorers
    cdef readonly tuple learned  # labels of each class that had come
    cdef readonly tuple held  # those of them that were in the history
    cdef readonly object time

    def __cinit__(self, tuple scorers not None, tuple learned not None, tuple held not None, time):
        expect(len(scorers) > 0 and len(learned) == len(held), "weights")
        self.scorers = tuple([<Scorer?>scorer for scorer in scorers])
        self.learned, self.held, self.time = learned, held, time

    cdef dict export(self):
        cdef dict counts = {"learned": self.learned, "held": self.held, "time": self.time}
        if len(self.scorers) > 1:
            return {"scorers": packed([(<Scorer>scorer).export() for scorer in self.scorers]), **counts}
        words, weights, intercept, bar = (<Scorer>self.scorers[0]).export()
        return {"words": words, "weights": weights, "intercept": intercept, **counts, **({"bar": bar} if bar else {})}


cdef Fit NO_FIT = Fit((Scorer(0.0),), (0, 0), (0, 0), None)


cdef bytes packed(tokens):
    """`pack`, for what is known to be tokens."""
    cdef ByteWriter writer = ByteWriter()
    for token in tokens:
        writer.put_token(token)
    return bytes(writer.finish())
