# The public trackers: one mean, one quantile or a pair.

cdef enum:
    VALUES_BETWEEN_PAUSES = 1 << 21


cdef class Tracker(Saved):
    cdef Lock lock

    def __cinit__(self):
        self.lock = Lock()

    cdef int check_first(self, double x, Py_ssize_t row) except -1:
        return 0

    cdef void step(self, const double* values, Py_ssize_t count) noexcept nogil:
        pass

    def update(self, x):
        """Take in one finite number."""
        cdef double value = as_finite(x, "x")
        cdef bint held = self.lock.enter()
        try:
            self.check_first(value, -1)
            self.step(&value, 1)
        finally:
            self.lock.leave(held)

    def update_many(self, xs):
        """Take in numbers in order. If one is refused, none is taken."""
        cdef Matrix batch = Matrix(xs, "xs")
        cdef Py_ssize_t start
        if not batch.count:
            return
        if batch.size != 1:
            raise ValueError(f"xs must be a flat sequence of numbers, got rows of {batch.size}")
        with self.lock:
            self.check_first(batch.values[0], 0)
            before = self._export().state
            try:
                for start in range(0, batch.count, <Py_ssize_t>VALUES_BETWEEN_PAUSES):
                    with nogil:
                        self.step(batch.values + start, min(batch.count - start, <Py_ssize_t>VALUES_BETWEEN_PAUSES))
                    self.lock.run_signal_handlers()
            except BaseException:
                self._restore(before)
                raise


cdef class MeanTracker(Tracker):
    """MeanTracker(rate=0.05, *, initial=None)
--

    The exponential moving average of a stream.

    >>> tracker = MeanTracker(0.5)
    >>> tracker.update_many([4, 8])
    >>> tracker.value
    6.0
    """

    cdef Mean mean
    cdef double rate

    def __init__(self, rate=0.05, *, initial=None):
        cdef double checked = as_fraction(rate, "rate", 1, True)
        cdef Mean mean = Mean(0, 0) if initial is None else Mean(as_finite(initial, "initial"), 1)
        with self.lock:
            self.rate, self.mean = checked, mean

    cdef inline Mean now(self) except *:
        cdef bint held = self.lock.enter()
        cdef Mean mean = self.mean
        self.lock.leave(held)
        return mean

    cdef void step(self, const double* values, Py_ssize_t count) noexcept nogil:
        cdef Mean mean = self.mean
        for i in range(count):
            mean_step(&mean, self.rate, values[i])
        self.mean = mean

    @property
    def value(self):
        """The estimate, or None before the first value."""
        cdef Mean mean = self.now()
        return mean.value if mean.started else None

    def _parameters(self):
        return {"rate": self.rate}

    def _export(self):
        cdef Mean mean = self.now()
        return Exported(type(self), self._parameters(), {"mean": (<char*>&mean)[:sizeof(Mean)]})

    def _restore(self, state):
        cdef ByteReader reader = ByteReader(state["mean"], "mean")
        reader.get(&self.mean, sizeof(Mean))
        reader.finish()
        expect(mean_is_sound(&self.mean), "mean")


cdef class PairTracker(Tracker):
    cdef Pair pair
    cdef Rule rule

    cdef int start(self, const Rule* rule, initial) except -1:
        cdef Pair pair = Pair(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
        if initial is not None:
            pair_place(rule, &pair, initial[0], initial[1])
        with self.lock:
            self.rule, self.pair = rule[0], pair
        return 0

    cdef inline Pair now(self) except *:
        cdef bint held = self.lock.enter()
        cdef Pair pair = self.pair
        self.lock.leave(held)
        return pair

    cdef int check_first(self, double x, Py_ssize_t row) except -1:
        if unlikely(not self.pair.seen) and cannot_start(&self.rule, x):
            error = start_refusal(&self.rule, "x", "", x)
            raise in_row(error, row) if row >= 0 else error
        return 0

    cdef void step(self, const double* values, Py_ssize_t count) noexcept nogil:
        for i in range(count):
            pair_step(&self.rule, &self.pair, values[i])

    def _export(self):
        cdef Pair pair = self.now()
        return Exported(type(self), self._parameters(), {"pair": (<char*>&pair)[:sizeof(Pair)]})

    def _restore(self, state):
        cdef ByteReader reader = ByteReader(state["pair"], "pair")
        cdef Pair pair
        reader.get(&pair, sizeof(Pair))
        reader.finish()
        expect(pair_is_sound(&self.rule, &pair), "pair")
        self.pair = pair


cdef class QuantileTracker(PairTracker):
    """QuantileTracker(p, rate=0.05, *, shift=0.0, initial=None)
--

    One quantile of a stream, by DUMIQE. The steps multiply x + shift, so that sum should be positive.

    >>> tracker = QuantileTracker(0.9, 0.1, initial=100)
    >>> tracker.update(1e9)
    >>> tracker.value
    109.0
    """

    def __init__(self, p, rate=0.05, *, shift=0.0, initial=None):
        cdef Rule rule
        cdef double probability = as_fraction(p, "p")
        rule_init(&rule, DUMIQE, probability, probability, as_fraction(rate, "rate"), as_finite(shift, "shift"))
        self.start(&rule, None if initial is None else (as_finite(initial, "initial"),) * 2)

    @property
    def value(self):
        """The estimate, or None before the first value."""
        cdef Pair pair = self.now()
        if not pair.seen:
            return None
        # Both follow the same quantile; they differ in the order statistic that they started from.
        return within_range(&pair, pair.low if self.rule.p[0] <= 0.5 else pair.high)

    def _parameters(self):
        return {"p": self.rule.p[0], "rate": self.rule.rate, "shift": self.rule.shift}


cdef class QuantilePair(PairTracker):
    """QuantilePair(p=0.3333333333333333, rate=None, *, method="additive", shift=0.0, initial=None)
--

    The p and 1 - p quantiles of a stream. `method` is "additive", "dumiqe" or "mdumiqe".

    >>> pair = QuantilePair()
    >>> pair.update_many([1e12, 3, 1, 2, 4])
    >>> pair.low, pair.high
    (2.0, 4.0)
    """

    def __init__(self, p=0.3333333333333333, rate=None, *, method="additive", shift=0.0, initial=None):
        cdef Rule rule
        read_rule(&rule, p, rate, method, shift)
        if initial is not None:
            if not hasattr(initial, "__len__") or len(initial) != 2:
                raise ValueError(f"initial must be (low, high), got {brief(initial)}")
            initial = tuple([as_finite(value, "initial") for value in initial])
            if initial[0] > initial[1]:
                raise ValueError(f"initial must be (low, high) with low <= high, got {initial}")
        self.start(&rule, initial)

    @property
    def low(self):
        """The estimate of the p quantile, or None before the first value."""
        cdef Pair pair = self.now()
        return low_reading(&pair) if pair.seen else None

    @property
    def high(self):
        """The estimate of the 1 - p quantile, or None before the first value."""
        cdef Pair pair = self.now()
        return high_reading(&pair) if pair.seen else None

    def _parameters(self):
        return rule_parameters(&self.rule)
