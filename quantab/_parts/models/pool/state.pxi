# Where a pool keeps what. Its members are states of the base model, spread over the pool's own head and class blocks,
# and the base's steps get a view of one. docs/snapshot-format.md draws the bytes.

cdef enum:
    HEURISTIC, BAYESIAN, CCP

cdef enum:
    MAX_BATCH_SIZE = 10_000
    MAX_POOL_SIZE = 100
    # Log-likelihoods are kept in whole ticks, since a logarithm's last bit differs from one processor to the next.
    TICKS_A_NAT = 1 << 20
    MAX_SURPRISE = 700  # nats for one row: about the least probability that a double holds


cdef struct PoolSettings:
    Spec base
    int assign
    bint weighted
    bint marks  # the base may be Bernoulli
    bint counts  # the base is naive Bayes
    int batch_size, max_size, subsample
    double threshold  # NaN for the method's own
    uint64_t seed
    int64_t member_bytes, member_class_bytes, row_bytes


cdef struct PoolHead:
    uint64_t draws  # of random numbers
    int32_t size
    int32_t active  # the member that learned the last batch
    int32_t rows, sampled  # of the open batch
    int64_t numeric  # a closed batch has held a value other than 0 and 1


cdef struct Member:  # then the base's head and, for Bayesian assignment, a centre
    uint64_t batches, returns
    int32_t past_errors, errors  # on the sampled rows of the last batch, and of the open one
    int64_t surprise  # minus the log-likelihood of the open batch's sampled labels


cdef struct BatchRow:  # then x
    int32_t label, sampled


assert_saved_size(sizeof(PoolHead), 32)
assert_saved_size(sizeof(Member), 32)
assert_saved_size(sizeof(BatchRow), 8)


cdef inline const PoolSettings* pool_settings(const Spec* spec) noexcept nogil:
    return <const PoolSettings*>spec.settings


cdef inline bint members_are_tested(const PoolSettings* pool) noexcept nogil:
    return pool.weighted or pool.assign != CCP


cdef inline Member* member_at(const PoolSettings* pool, const State* state, int i) noexcept nogil:
    return <Member*>(state.head + sizeof(PoolHead) + i * pool.member_bytes)


cdef inline BatchRow* batch_row(const PoolSettings* pool, const State* state, int r) noexcept nogil:
    return <BatchRow*>(<char*>member_at(pool, state, pool.max_size) + r * pool.row_bytes)


cdef inline double* batch_x(const BatchRow* row) noexcept nogil:
    return <double*>(row + 1)


cdef inline State member_view(const PoolSettings* pool, const State* state, int i) noexcept nogil:
    cdef State view = state[0]
    view.head, view.blocks = <char*>(member_at(pool, state, i) + 1), state.blocks + i * pool.member_class_bytes
    return view


cdef inline int centres_a_member(const PoolSettings* pool, const State* state) noexcept nogil:
    """A centre is the mean of the summaries of a member's batches. CCP keeps one for each class."""
    return state.classes if pool.assign == CCP else pool.assign == BAYESIAN


cdef inline Moments* member_centre(const PoolSettings* pool, const State* state, int i, int k) noexcept nogil:
    cdef State view = member_view(pool, state, i)
    if pool.assign == CCP:
        return <Moments*>(<char*>class_block(&view, k) + pool.base.class_bytes)
    return <Moments*>(view.head + pool.base.head_bytes)


# The scratch memory holds a member's odds, and then either the base's scratch or the summary of a batch.

cdef inline void* spare_scratch(const Spec* spec, const State* state) noexcept nogil:
    return <double*>spec.scratch + state.classes


cdef inline Spec base_spec(const Spec* spec, const State* state) noexcept nogil:
    cdef Spec base = pool_settings(spec).base
    base.scratch = spare_scratch(spec, state)
    return base


cdef void pool_size_up(PoolSettings* pool, Spec* spec) noexcept:
    cdef int64_t centre = spec.features * sizeof(Moments)
    cdef int64_t in_head = centre * (pool.assign == BAYESIAN), in_class = centre * (pool.assign == CCP)
    pool.member_bytes = sizeof(Member) + pool.base.head_bytes + in_head
    pool.member_class_bytes = pool.base.class_bytes + in_class
    pool.row_bytes = sizeof(BatchRow) + spec.features * sizeof(double)
    spec.head_bytes = sizeof(PoolHead) + pool.max_size * pool.member_bytes + pool.batch_size * pool.row_bytes
    spec.class_bytes = pool.max_size * pool.member_class_bytes
    spec.scratch_bytes = max(pool.base.scratch_bytes, in_head)
    spec.scratch_class_bytes = sizeof(double) + max(pool.base.scratch_class_bytes, in_class)


cdef bint member_is_sound(const Spec* spec, const State* state, int i) noexcept nogil:
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef const Member* member = member_at(pool, state, i)
    cdef const PoolHead* head = <const PoolHead*>state.head
    cdef int64_t sampled = head.sampled if i < head.size else 0
    cdef Spec base = base_spec(spec, state)
    cdef State view = member_view(pool, state, i)
    for k in range(centres_a_member(pool, state)):
        if not moments_are_sound(member_centre(pool, state, i, k), spec.features):
            return False
    return (
        0 <= member.past_errors <= pool.subsample and 0 <= member.errors <= sampled
        and 0 <= member.surprise <= sampled * MAX_SURPRISE * TICKS_A_NAT and base.state_is_sound(&base, &view)
    )


cdef bint pool_is_sound(const Spec* spec, const State* state) noexcept nogil:
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef const PoolHead* head = <const PoolHead*>state.head
    cdef const BatchRow* row
    cdef int i, sampled = 0
    if not (0 <= head.size <= pool.max_size and (head.size > 0) == (state.classes > 0)):
        return False
    if not (0 <= head.active < max(head.size, 1) and 0 <= head.rows < pool.batch_size and 0 <= head.numeric <= 1):
        return False
    for i in range(head.rows):
        row = batch_row(pool, state, i)
        if not (0 <= row.label < state.classes and 0 <= row.sampled <= 1):
            return False
        if not row_is_sound(batch_x(row), spec.features, spec.binary):
            return False
        sampled += row.sampled
    if not (sampled == head.sampled and 0 <= pool.subsample - sampled <= pool.batch_size - head.rows):
        return False
    for i in range(pool.max_size):  # those not yet in use too, since they will be
        if not member_is_sound(spec, state, i):
            return False
    return True
