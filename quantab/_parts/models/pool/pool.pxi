# PASC (Hosseini, Ahmadi and Beigy): a pool of classifiers, one for each concept that a stream returns to.
#
# A batch is the next `batch_size` labels, in the order of their arrival. Members change only when a batch closes, so
# each is tested on a row as its label comes, and the close need not test them again. The exception is the first member,
# which learns the first batch row by row so that the pool can answer at once.

cdef tuple ASSIGNMENTS = ("heuristic", "bayesian", "ccp")
cdef tuple SELECTIONS = ("active", "weighted")

Concepts = namedtuple("Concepts", ["size", "current", "returns", "batches", "weights"], module=__name__)
Concepts.__doc__ = "A pool's size, the number of the concept that answers now, and three tuples by concept."


cdef inline int handicap(const PoolSettings* pool, const Member* member) noexcept nogil:
    """A weight is beta^(2^error rate + errors). For rates from 0 to 1 this ranks members as that exponent does."""
    return member.past_errors + pool.subsample * member.errors


cdef inline int current_member(const PoolSettings* pool, const State* state) noexcept nogil:
    cdef int i, best = (<const PoolHead*>state.head).active
    if pool.weighted:
        for i in range((<const PoolHead*>state.head).size):
            if handicap(pool, member_at(pool, state, i)) < handicap(pool, member_at(pool, state, best)):
                best = i
    return best


cdef int pool_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    cdef Spec base = base_spec(spec, state)
    cdef State view = member_view(pool_settings(spec), state, current_member(pool_settings(spec), state))
    cdef int guess = base.predict(&base, &view, x, odds)
    if unlikely(guess < 0):  # the base refused the whole of this member's batch
        view = member_view(pool_settings(spec), state, 0)
        guess = base.predict(&base, &view, x, odds)
    return guess


cdef inline bint draw_row(const PoolSettings* pool, PoolHead* head) noexcept nogil:
    """Whether the next row is sampled. Each batch gets exactly `subsample` rows, and all choices are as likely."""
    if pool.subsample == pool.batch_size:
        return True
    head.draws += 1
    cdef uint64_t bits = scramble(pool.seed + head.draws * GOLDEN)
    return <int>(bits % <uint64_t>(pool.batch_size - head.rows)) < pool.subsample - head.sampled


cdef void test_members(const Spec* spec, State* state, const BatchRow* row) noexcept nogil:
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef Spec base = base_spec(spec, state)
    cdef double* odds = <double*>spec.scratch if pool.assign == BAYESIAN else NULL
    cdef double total, surprise
    cdef Member* member
    cdef State view
    cdef int i, guess
    if pool.marks:
        base.settings = mark_features(&base, state, batch_x(row))
    for i in range((<const PoolHead*>state.head).size):
        member, view = member_at(pool, state, i), member_view(pool, state, i)
        guess = base.predict(&base, &view, batch_x(row), odds)
        member.errors += guess != row.label
        if odds:
            surprise = MAX_SURPRISE
            if guess >= 0 and odds[row.label] > 0:
                total = 0
                for k in range(state.classes):
                    total += odds[k]
                surprise = lesser(log(total / odds[row.label]), MAX_SURPRISE)
            member.surprise += <int64_t>(surprise * TICKS_A_NAT + 0.5)


cdef inline void member_learn(const Spec* base, State* view, const BatchRow* row) noexcept nogil:
    if not step_refuses(base, view, batch_x(row), row.label):
        base.learn(base, view, batch_x(row), row.label)


cdef void close_batch(const Spec* spec, State* state, bint first) noexcept nogil:
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef PoolHead* head = <PoolHead*>state.head
    cdef bint grown = pool_is_grown(pool, state)
    cdef int i, chosen = assign_batch(spec, state, first, grown)
    cdef Spec base = base_spec(spec, state)
    cdef State view = member_view(pool, state, chosen)
    cdef Member* member = member_at(pool, state, chosen)
    if grown:
        fade_member(spec, state, chosen)
    if not first:
        for i in range(head.rows):
            member_learn(&base, &view, batch_row(pool, state, i))
    if grown:
        lend_classes(spec, state, chosen)
    member.returns += member.batches > 0 and chosen != head.active
    member.batches += 1
    head.active = chosen
    if pool.weighted:  # phase 3 tests the members as they are now, and only this one has changed
        member.errors = batch_errors(spec, state, chosen)
    for i in range(head.size):
        member = member_at(pool, state, i)
        member.past_errors = member.errors
        member.errors = member.surprise = 0
    memset(batch_row(pool, state, 0), 0, head.rows * pool.row_bytes)
    head.rows = head.sampled = 0


cdef void pool_learn(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef PoolHead* head = <PoolHead*>state.head
    cdef BatchRow* row = batch_row(pool, state, head.rows)
    cdef bint first = not member_at(pool, state, 0).batches
    cdef Spec base
    cdef State view
    row.label, row.sampled = k, draw_row(pool, head)
    memcpy(batch_x(row), note, spec.note_bytes)
    head.rows += 1
    head.sampled += row.sampled
    head.size = max(head.size, 1)
    if unlikely(first):
        base, view = base_spec(spec, state), member_view(pool, state, 0)
        member_learn(&base, &view, row)
    elif row.sampled and members_are_tested(pool):
        test_members(spec, state, row)
    if head.rows == pool.batch_size:
        close_batch(spec, state, first)


cdef void pool_drop_class(const Spec* spec, State* state, int k) noexcept nogil:
    """The open batch loses the class's rows."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef PoolHead* head = <PoolHead*>state.head
    cdef BatchRow* row
    cdef Member* member
    cdef int i, kept = 0
    for i in range(head.rows):
        row = batch_row(pool, state, i)
        row.label = index_after_drop(row.label, k)
        if row.label < 0:
            head.sampled -= row.sampled
        else:
            memmove(batch_row(pool, state, kept), row, pool.row_bytes)
            kept += 1
    memset(batch_row(pool, state, kept), 0, (head.rows - kept) * pool.row_bytes)
    for i in range(head.size):
        member = member_at(pool, state, i)
        member.errors = min(member.errors, head.sampled)
        member.surprise = min(member.surprise, <int64_t>head.sampled * MAX_SURPRISE * TICKS_A_NAT)
    head.rows = kept
    if state.classes == 1:
        memset(head, 0, spec.head_bytes)


cdef bint pool_refuses(const Spec* spec, const State* state, const void* note, int k) noexcept nogil:
    """A row that no member could learn. One that only some could is left out if its batch goes to another."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef State view
    for i in range(max((<const PoolHead*>state.head).size, 1)):
        view = member_view(pool, state, i)
        if not pool.base.refuses(&pool.base, &view, note, k):
            return False
    return True


cdef object pool_refusal(const Spec* spec, const State* state, const void* note, int k):
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef State view = member_view(pool, state, 0)
    return pool.base.refusal(&pool.base, &view, note, k)


cdef Model as_base(base):
    """A copy of the model that members are made from, which the user's later training cannot reach."""
    if base is None:
        return None
    if not isinstance(base, (NaiveBayes, AntiBayes, NearestMean)):
        hint = f"; call it: {base.__name__}()" if isinstance(base, type) else ""
        raise TypeError(f"base must be a NaiveBayes, an AntiBayes or a NearestMean, got {brief(base)}{hint}")
    cdef Model twin = copy.copy(base)
    if twin.spec.features:
        raise ValueError(f"base must be untrained, since each concept starts from nothing; pass a new {twin!r}")
    return twin


cdef double as_threshold(value, int assign) except? -1:
    if value is None:
        return NAN
    if assign != CCP:
        return as_fraction(value, f"threshold for assign={ASSIGNMENTS[assign]!r}", 1, True)
    cdef double distance = as_finite(value, "threshold")
    if distance < 0:
        raise ValueError(f"threshold for assign='ccp' is a distance, and must not be negative, got {brief(value)}")
    return distance


cdef class ConceptPool(Model):
    """ConceptPool(base=None, *, assign="heuristic", select="weighted", batch_size=50, max_size=10,
    beta=0.1, threshold=None, subsample=None, seed=0)
--

    Keeps one copy of `base` for each concept, and takes it up again when the concept comes back.

    `base` is an untrained NaiveBayes, AntiBayes or NearestMean; None is naive Bayes of the kind that the data calls
    for. Each `batch_size` labels go to the member that `assign` finds best, or to a new one if that misses `threshold`.
    The answer comes from the member that got the last batch ("active") or that has erred least since ("weighted").

    >>> pool = ConceptPool(batch_size=4)
    >>> for labels in (["low", "high"], ["high", "low"], ["low", "high"]):
    ...     pool.update_many([10, 50, 12, 52], labels * 2)
    >>> pool.concepts.size, pool.concepts.current, pool.concepts.returns
    (2, 0, (1, 0))
    """

    cdef Model base
    cdef PoolSettings pool
    cdef double beta

    def __init__(
        self, base=None, *, assign="heuristic", select="weighted", batch_size=50, max_size=10, beta=0.1, threshold=None,
        subsample=None, seed=0,
    ):
        cdef PoolSettings pool
        cdef Model twin = as_base(base)
        cdef double factor = as_fraction(beta, "beta")
        memset(&pool, 0, sizeof(PoolSettings))
        pool.assign = as_choice(assign, "assign", ASSIGNMENTS)
        pool.weighted = as_choice(select, "select", SELECTIONS)
        pool.batch_size = as_count(batch_size, "batch_size", 1, MAX_BATCH_SIZE)
        pool.max_size = as_count(max_size, "max_size", 1, MAX_POOL_SIZE)
        pool.threshold = as_threshold(threshold, pool.assign)
        pool.subsample = pool.batch_size if subsample is None else as_count(subsample, "subsample", 1, pool.batch_size)
        pool.seed = as_count(seed, "seed", 0, INT64_MAX)
        pool.marks = twin is None or twin.spec.binary
        pool.counts = twin is None or isinstance(twin, NaiveBayes)
        Model.__init__(self)
        self.base, self.pool, self.beta = twin, pool, factor
        self.take_only_bits(twin is not None and twin.spec.binary)

    cdef int lay_out(self, Spec* spec) except -1:
        if not self.pool.batch_size:
            raise TypeError("ConceptPool.__init__ was not called")
        self.pool.base = spec[0]
        if self.base is None:
            either_lay_out(&self.pool.base)
        else:
            self.base.lay_out(&self.pool.base)
        pool_size_up(&self.pool, spec)
        spec.settings = &self.pool
        spec.predict, spec.learn, spec.state_is_sound = pool_predict, pool_learn, pool_is_sound
        spec.drop_class = pool_drop_class
        if self.pool.base.refuses:
            spec.refuses, spec.refusal = pool_refuses, pool_refusal
        return 0

    @property
    def concepts(self):
        """The pool's `size`, the `current` concept, and each one's `returns`, `batches` and `weights`."""
        cdef const Member* member
        cdef int i, size = 0, current = 0
        returns, batches, exponents = [], [], []
        with self.lock:
            if not self.state.classes:
                return Concepts(0, None, (), (), ())
            size, current = (<const PoolHead*>self.state.head).size, current_member(&self.pool, &self.state)
            for i in range(size):
                member = member_at(&self.pool, &self.state, i)
                returns.append(member.returns)
                batches.append(member.batches)
                exponents.append(2.0 ** (<double>member.past_errors / self.pool.subsample) + member.errors)
        if self.pool.weighted:
            weights = self.beta ** (np.array(exponents) - exponents[current])
        else:
            weights = np.arange(size) == current
        return Concepts(size, current, tuple(returns), tuple(batches), tuple((weights / weights.sum()).tolist()))

    def _parameters(self):
        return {
            "base": self.base,
            "assign": ASSIGNMENTS[self.pool.assign],
            "select": SELECTIONS[self.pool.weighted],
            "batch_size": self.pool.batch_size,
            "max_size": self.pool.max_size,
            "beta": self.beta,
            "threshold": None if isnan(self.pool.threshold) else self.pool.threshold,
            "subsample": None if self.pool.subsample == self.pool.batch_size else self.pool.subsample,
            "seed": self.pool.seed,
        }
