# All that one TextClassifier, or one key, has learned of words. The scalar model's state lies elsewhere.

cdef enum:
    GROWTH = 4  # a refit is due when the new labels of a class are a quarter of those that the weights know
    CLASSES_A_LABEL = 4  # a refit costs in proportion to the classes, so it waits for a label for each so many
    SMALLEST_SHARE = 256  # time alone brings no refit for less than this part of the history: it bounds a label's cost


@cython.final
@cython.no_gc
cdef class TextMemory:
    """The caller holds the lock."""

    cdef readonly Corpus history
    cdef readonly Fit fit
    cdef readonly bint due
    cdef readonly bint paired  # the first two classes are the two that the scalar model has followed all along
    cdef double slope
    cdef tuple biases
    cdef public object refitting_pid  # not a flag, since a forked child lacks the thread that would clear it

    def __cinit__(self, Corpus history not None, Fit fit=None, bint due=False, contest=None):
        self.history, self.fit, self.due = history, fit or NO_FIT, due
        self.paired, self.slope, biases = (True, FIRST_SLOPE, ()) if contest is None else contest
        self.biases = tuple(biases)
        expect(LEAST_SLOPE <= self.slope <= MOST_SLOPE and len(self.biases) <= len(self.fit.scorers), "contest")
        expect(all([type(bias) is float and fabs(bias) <= MOST_BIAS for bias in self.biases]), "contest")

    cdef tuple contest(self):
        return self.paired, self.slope, self.biases

    cpdef TextMemory clone(self):
        return TextMemory(self.history.clone(), self.fit, self.due, self.contest())

    cdef TextMemory without(self, int k, int classes):
        """After class k has gone, and so many are left."""
        cdef Corpus history = self.history.without(k)
        if classes < 2:
            return TextMemory(history)
        cdef bint paired = self.paired and k >= 2
        cdef tuple scorers = self.fit.scorers, biases = all_but(self.biases, k)
        if len(scorers) > 2:
            scorers = all_but(scorers, k)
        elif k < 2:
            scorers, biases = NO_FIT.scorers, ()
        # The other classes' weights serve until the next label, which finds every text new.
        cdef tuple none = (0,) * history.classes
        return TextMemory(history, Fit(scorers, none, none, None), len(history) > 0, (paired, self.slope, biases))

    def adopt(self, Fit fit not None, double refit_time, int64_t refit_count):
        self.fit = fit
        if len(fit.scorers) == 1:
            self.slope, self.biases = FIRST_SLOPE, ()
        self.due = self.is_stale(refit_time, refit_count)

    cdef bint is_stale(self, double refit_time, int64_t refit_count) except -1:
        cdef Corpus history = self.history
        cdef Fit fit = self.fit
        cdef int64_t new, fresh = 0
        cdef bint grown = False, known
        cdef int k
        for k in range(history.classes):
            known = k < len(fit.learned)
            new = history.shares[k].learned - (<int64_t>fit.learned[k] if known else 0)
            grown |= new > 0 and new >= (<double>fit.held[k] if known else 0) / <int>GROWTH
            fresh += new
        if fresh < history.classes // <int>CLASSES_A_LABEL:
            return False
        if grown:
            return True
        cdef double time = history.last_time()
        if fit.time is None or isnan(time):
            return fresh >= refit_count
        return time >= <double>fit.time + refit_time and fresh >= <double>len(history) / <int>SMALLEST_SHARE

    cpdef dict export(self):
        """Runs no Python, since a save in slices calls it."""
        cdef dict history = {"examples": packed(self.history.examples()), "learned": self.history.learned}
        cdef dict state = {"history": history, "fit": self.fit.export(), "due": self.due}
        if self.contest() != (True, FIRST_SLOPE, ()):
            state["contest"] = self.contest()
        return state


cdef tuple all_but(tuple items, int k):
    return items[:k] + items[k + 1:]


cdef int write_named(ByteWriter writer, dict values) except -1:
    """Tokens or None by name, and more such dicts."""
    writer.put_int(len(values))
    for name, value in values.items():
        writer.put_token(name)
        writer.put_token(type(value) is dict)
        write_named(writer, value) if type(value) is dict else writer.put_token(value)
    return 0


cdef dict read_named(ByteReader reader, bint outermost):
    cdef dict values = {}
    for _ in range(reader.get_int(0, reader.left)):
        name, nested = reader.get_token(), reader.get_token()
        values[name] = read_named(reader, False) if nested and outermost else reader.get_token(True)
    return values
