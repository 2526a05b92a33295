# The recent and long-run quantiles of a quantity. Both come from samples, which need no unit and no step, and which
# neither ties nor spikes can upset. Zeros are only counted: they are the same in every unit, and would hide the rest.

cdef enum:
    RECENT_VALUES = 256
    SAMPLED = 512
    LEAST_SAMPLED = 64

cdef tuple FIELD_QUANTILES = (0.1, 0.5, 0.9)


cdef struct Levels:
    Suspicion shifted
    Fading zeros
    double values, offered  # all of them, and those that had a chance of being sampled
    double low, high, tiny  # a value is strange below the first, above the second, or nearer to zero than the third
    double recent[RECENT_VALUES]  # a ring
    double sample[SAMPLED]  # in order

assert_saved_size(sizeof(Levels), 6224)


cdef inline int sample_size(const Levels* levels) noexcept nogil:
    return <int>lesser(levels.offered, SAMPLED)


cdef inline int sample_place(const Levels* levels, int size, double x) noexcept nogil:
    cdef int low = 0, high = size
    while low < high:
        if levels.sample[(low + high) // 2] < x:
            low = (low + high) // 2 + 1
        else:
            high = (low + high) // 2
    return low


cdef void levels_sample(Levels* levels, double x, uint64_t leaving) noexcept nogil:
    cdef double* sample = levels.sample
    cdef int size = sample_size(levels)
    if size == SAMPLED:
        size -= 1
        memmove(sample + leaving, sample + leaving + 1, (size - leaving) * sizeof(double))
    cdef int place = sample_place(levels, size, x)
    memmove(sample + place + 1, sample + place, (size - place) * sizeof(double))
    sample[place] = x


cdef void levels_set_bounds(Levels* levels, bint stepwise) noexcept nogil:
    """A field that moves in steps, such as a month, always has new levels ahead, so only a new magnitude is strange."""
    cdef const double* sample = levels.sample
    cdef int size = sample_size(levels), tail = size // 20, above = sample_place(levels, size, 0), below = above - 1
    cdef double low = sample[tail], high = sample[size - 1 - tail], least = 0
    for _ in range(tail + 1):  # outward from zero
        if below < 0 or (above < size and sample[above] < -sample[below]):
            least, above = sample[above], above + 1
        else:
            least, below = -sample[below], below - 1
    cdef double margin = 20 * greater(fabs(low), fabs(high)) if stepwise else 0.25 * high - 0.25 * low
    levels.low, levels.high = bounded(low - margin), bounded(high + margin)
    levels.tiny = least / (20 if stepwise else 2)


cdef inline void levels_add(Levels* levels, double x, bint stepwise, double now, double born) noexcept nogil:
    levels.recent[<int64_t>levels.values & (<int>RECENT_VALUES - 1)] = x
    levels.values += 1
    if x != 0 and levels.offered >= <int>LEAST_SAMPLED:
        if likely(levels.low <= x <= levels.high and fabs(x) >= levels.tiny):
            suspicion_add(&levels.shifted, -1.5, now)
        else:
            suspicion_add(&levels.shifted, 1.5, now)
    if is_wary(&levels.shifted, now, born):
        return
    fading_add(&levels.zeros, x == 0, LONG_RUN)
    if x == 0:
        return
    cdef uint64_t draw = scramble(<int64_t>levels.offered + GOLDEN) >> 32
    draw = draw * <uint32_t>lesser(levels.offered + 1, LONG_RUN) >> 32
    if draw < SAMPLED:
        levels_sample(levels, x, draw)
    levels.offered += 1
    if draw < SAMPLED and levels.offered >= <int>LEAST_SAMPLED:
        levels_set_bounds(levels, stepwise)


cdef double long_run_quantile(const Levels* levels, double level) noexcept:
    cdef int size = sample_size(levels)
    cdef double zeros = levels.zeros.mean, others = 1 - zeros
    cdef double negative = others * sample_place(levels, size, 0) / max(size, 1)
    if not size or negative <= level < negative + zeros:
        return 0
    level -= zeros if level >= negative else 0
    return levels.sample[<int>lesser(greater(level / others * size, 0), size - 1)]


cdef dict levels_reading(const Levels* levels):
    return {
        "recent": quantiles_of(levels.recent, lesser(levels.values, RECENT_VALUES), FIELD_QUANTILES),
        "long_run": {level: long_run_quantile(levels, level) for level in FIELD_QUANTILES},
    }


cdef int read_levels(ByteReader reader, Levels* levels) except -1:
    get_finite(reader, levels, sizeof(Levels))
    return expect(0 <= levels.offered <= levels.values <= MAX_RECORD_NUMBER, "counts of a field")
