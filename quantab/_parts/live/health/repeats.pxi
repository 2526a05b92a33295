# Runs of one value. A field is frozen when its run is far longer than its own past explains. The usual value of a
# field that is nearly always the same has long runs, so the runs of all other values are judged apart as well.

cdef enum:
    LEAST_RUNS = 20  # a field that has seldom changed cannot freeze
    RUNS_REMEMBERED = 1000


cdef struct Runs:
    Fading length
    double longest  # fades


cdef struct Repeats:
    Fading recent, long_run  # the share of values that repeat the last
    Runs every, unusual
    double value, usual  # 52 bits of their hashes
    double run, since, frozen

assert_saved_size(sizeof(Repeats), 120)


cdef inline void runs_add(Runs* runs, double length) noexcept nogil:
    fading_add(&runs.length, length, RUNS_REMEMBERED)
    runs.longest = greater(runs.longest * (1 - 0.1 / <int>RUNS_REMEMBERED), length)


cdef inline bint is_too_long(const Repeats* repeats) noexcept nogil:
    cdef bint apart = repeats.value != repeats.usual and repeats.unusual.length.count >= <int>LEAST_RUNS // 2
    cdef const Runs* runs = &repeats.unusual if apart else &repeats.every
    if repeats.every.length.count < <int>LEAST_RUNS or (not apart and is_stepwise(repeats)):
        return False
    return repeats.run > greater(50 * runs.length.mean, 3 * runs.longest)


cdef inline void repeats_add(Repeats* repeats, uint64_t hash, double now) noexcept nogil:
    cdef double value = <int64_t>(hash >> 12)
    cdef bint same = value == repeats.value
    fading_add(&repeats.recent, same, SHORT_RUN)
    if not same or repeats.run < repeats.every.longest or repeats.every.length.count < <int>LEAST_RUNS:
        fading_add(&repeats.long_run, same, LONG_RUN)
    if same:
        repeats.run += 1
        if unlikely(now - repeats.since >= <int>LASTING):
            repeats.frozen = now - repeats.since < <int>MOST_PATIENCE and is_too_long(repeats)
        return
    if repeats.run and not repeats.frozen:
        if repeats.run > repeats.every.longest:
            repeats.usual = repeats.value
        if repeats.value != repeats.usual:
            runs_add(&repeats.unusual, repeats.run)
        runs_add(&repeats.every, repeats.run)
    repeats.value, repeats.run, repeats.since, repeats.frozen = value, 1, now, False


cdef inline bint is_stepwise(const Repeats* repeats) noexcept nogil:
    return repeats.long_run.mean > 0.97
