# What keeps an old pool able to learn. In the slides no member forgets or leaves, so a full pool of old members cannot
# take up a new concept, and a run of one class breeds a member that knows no other.

cdef enum:
    YOUTH_LABELS = 2000  # until then a pool is just as in the slides
    MEMBER_MEMORY = 8192  # rows of one class, beyond which a naive Bayes member halves its counts
    LEAST_HALVED = 128  # a class with fewer rows keeps them, so that a run of another cannot erase it
    RISE_DEVIATIONS = 3
    COMPARED_ROWS = 64


cdef bint pool_is_grown(const PoolSettings* pool, const State* state) noexcept nogil:
    cdef double batches = 0
    for i in range((<const PoolHead*>state.head).size):
        batches += member_at(pool, state, i).batches
    return batches * pool.batch_size >= YOUTH_LABELS


cdef int batch_errors(const Spec* spec, const State* state, int i) noexcept nogil:
    """On the sampled rows, by the member as it is now."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef Spec base = base_spec(spec, state)
    cdef State view = member_view(pool, state, i)
    cdef const BatchRow* row
    cdef int r, errors = 0
    for r in range((<const PoolHead*>state.head).rows):
        row = batch_row(pool, state, r)
        if row.sampled:
            errors += base.predict(&base, &view, batch_x(row), NULL) != row.label
    return errors


cdef inline int errors_before_close(const Spec* spec, const State* state, int i) noexcept nogil:
    cdef const PoolSettings* pool = pool_settings(spec)
    return member_at(pool, state, i).errors if members_are_tested(pool) else batch_errors(spec, state, i)


cdef bint member_fails(const Spec* spec, const State* state, int i, int before) noexcept nogil:
    """Whether it does worse than chance, or far worse than the best member did on the batch `before`."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef int errors = errors_before_close(spec, state, i)
    cdef double by_chance = pool.subsample * (1 - 1.0 / state.classes)
    if errors > by_chance + sqrt(by_chance / state.classes):
        return True
    if not members_are_tested(pool):  # then nothing is known of the batch before
        return False
    cdef double both = errors + before, variance = both * (1 - both / (2 * pool.subsample))
    # Errors come in bursts, so a rise must be large as well as significant.
    return errors - before > greater(RISE_DEVIATIONS * sqrt(variance), pool.subsample / 3.0)


cdef bint concept_is_new(const Spec* spec, const State* state, int nearest) noexcept nogil:
    """Whether every member fails the batch, and not merely for want of a class."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef const PoolHead* head = <const PoolHead*>state.head
    cdef int i, before = pool.subsample
    for i in range(head.size):
        before = min(before, member_at(pool, state, i).past_errors)
    for i in range(head.size):  # the nearest first, since it seldom fails
        if not member_fails(spec, state, (nearest + i) % head.size, before):
            return False
    for i in range(head.rows):
        if not knows_class(pool, state, nearest, batch_row(pool, state, i).label):
            return False
    return True


cdef int make_way(const Spec* spec, State* state) noexcept nogil:
    """Of the two members that agree most on the batch, clear the one that has learned less, and give its number."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef const PoolHead* head = <const PoolHead*>state.head
    cdef Spec base = base_spec(spec, state)
    cdef State view
    cdef int16_t guesses[MAX_POOL_SIZE][COMPARED_ROWS]
    cdef int i, j, r, agreed, lighter, chosen = 0, heir = 0, most = -1, rows = min(head.rows, <int>COMPARED_ROWS)
    for i in range(head.size):
        view = member_view(pool, state, i)
        for r in range(rows):
            guesses[i][r] = base.predict(&base, &view, batch_x(batch_row(pool, state, r)), NULL)
        for j in range(i):
            agreed = 0
            for r in range(rows):
                agreed += guesses[i][r] == guesses[j][r]
            lighter = j if has_learned_less(pool, state, j, i) else i
            if agreed > most or (agreed == most and has_learned_less(pool, state, lighter, chosen)):
                chosen, heir, most = lighter, i + j - lighter, agreed
    retire_member(pool, state, chosen, heir)
    return chosen


cdef inline bint has_learned_less(const PoolSettings* pool, const State* state, int i, int j) noexcept nogil:
    return member_at(pool, state, i).batches < member_at(pool, state, j).batches


cdef void retire_member(const PoolSettings* pool, State* state, int i, int heir) noexcept nogil:
    """The heir stands for its concept from now on, and takes over its counts. A lone member is its own heir."""
    cdef State view = member_view(pool, state, i)
    cdef Member gone = member_at(pool, state, i)[0]
    memset(member_at(pool, state, i), 0, pool.member_bytes)
    member_at(pool, state, heir).batches += gone.batches
    member_at(pool, state, heir).returns += gone.returns
    for k in range(state.classes):
        memset(class_block(&view, k), 0, pool.member_class_bytes)


cdef void fade_member(const Spec* spec, State* state, int i) noexcept nogil:
    """The other bases forget by themselves."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef State view = member_view(pool, state, i)
    cdef double most = 0, second = 0
    if not pool.counts:
        return
    for k in range(state.classes):
        second = greater(second, lesser(most, rows_learned(&view, k)))
        most = greater(most, rows_learned(&view, k))
    while most > max(<int>MEMBER_MEMORY, 4 * pool.batch_size):
        for k in range(state.classes):
            if rows_learned(&view, k) < LEAST_HALVED:
                continue
            if spec.binary or (pool.base.head_bytes and not is_gaussian(&view)):
                bernoulli_halve(&view, k, spec.features)
            elif second >= LEAST_HALVED:
                gaussian_halve(&view, k, spec.features)
            else:  # only its prior, or a rare class would win all that the common one has forgotten
                gaussian_halve(&view, k, 0)
        most, second = most / 2, second / 2


cdef bint knows_class(const PoolSettings* pool, const State* state, int i, int k) noexcept nogil:
    cdef State view = member_view(pool, state, i)
    cdef const char* block = <const char*>class_block(&view, k)
    return block[0] or memcmp(block, block + 1, pool.base.class_bytes - 1)


cdef bint can_lend(const Spec* spec, const State* state, int elder, int i) noexcept nogil:
    """Whether the elder has member i's kind of blocks, and has mostly been right on the batch."""
    cdef const PoolSettings* pool = pool_settings(spec)
    if memcmp(member_view(pool, state, elder).head, member_view(pool, state, i).head, pool.base.head_bytes):
        return False
    return 3 * errors_before_close(spec, state, elder) <= pool.subsample


cdef bint knows_another(const PoolSettings* pool, const State* state, int i, int own) noexcept nogil:
    for k in range(state.classes):
        if k != own and knows_class(pool, state, i, k):
            return True
    return False


cdef void lend_classes(const Spec* spec, State* state, int i) noexcept nogil:
    """If member i knows only one class, give it the others from the most learned member that fits its batch."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef State elder, view = member_view(pool, state, i)
    cdef int j, k, lender = -1, own = batch_row(pool, state, 0).label
    if knows_another(pool, state, i, own):
        return
    for j in range((<const PoolHead*>state.head).size):
        if lender < 0 or has_learned_less(pool, state, lender, j):
            if knows_another(pool, state, j, own) and can_lend(spec, state, j, i):
                lender = j
    if lender < 0:
        return
    elder = member_view(pool, state, lender)
    for k in range(state.classes):
        if k != own:
            memcpy(class_block(&view, k), class_block(&elder, k), pool.base.class_bytes)
