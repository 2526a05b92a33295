# What a refit gives. None of it changes afterwards, so threads and keys may share it.

@cython.final
@cython.no_gc
cdef class Scorer:
    """Scores a text for one class against the rest. `bar` is None, or one of quantab/text/_rarity.py."""

    cdef readonly dict weights
    cdef readonly double intercept
    cdef readonly object bar

    def __cinit__(self, dict weights not None, double intercept, bar=None):
        self.weights, self.intercept, self.bar = weights, intercept, None if bar is None else tuple(bar)

    cdef double score(self, tuple words) except? -1:
        cdef double total = 0
        for word in words:
            weight = self.weights.get(word)
            if weight is not None:
                total += PyFloat_AsDouble(weight)
        return self.intercept + total

    cdef tuple export(self):
        cdef ByteWriter weights = ByteWriter(8 * len(self.weights))
        cdef double weight
        for weight in self.weights.values():
            weights.put(&weight, 8)
        return packed(self.weights), bytes(weights.finish()), self.intercept, self.bar or ()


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


cdef Fit NO_FIT = Fit((Scorer({}, 0.0),), (0, 0), (0, 0), None)


cdef bytes packed(tokens):
    """`pack`, for what is known to be tokens."""
    cdef ByteWriter writer = ByteWriter()
    for token in tokens:
        writer.put_token(token)
    return bytes(writer.finish())
