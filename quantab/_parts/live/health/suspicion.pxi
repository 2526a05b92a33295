# What the monitor's rules share. Its structs hold only doubles, so a snapshot of one is checked by `get_finite`.

cdef enum:
    SHORT_RUN = 200  # horizons, in values
    LONG_RUN = 50_000
    # Evidence, roughly in nats. Chance alone reaches CONVINCED about once in e^20 tries.
    WARY = 10
    CONVINCED = 20
    MOST_EVIDENCE = 30  # so that an alarm ends soon after its cause
    LASTING = 600  # events; real streams come in bursts, and a shorter one raises nothing
    # A change is the new normal once it has lasted as long as all that came before it, but within these bounds.
    LEAST_PATIENCE = 5000
    MOST_PATIENCE = 1_000_000
    LEAST_PAST = 1000  # a shorter one says little about what is normal


cdef struct Fading:  # a plain mean until the count reaches its horizon, and a fading one from then on
    double mean, count


cdef inline double flushed(double x) noexcept nogil:
    """Subnormal numbers, where fading leads, are slow."""
    return x if fabs(x) > 1e-100 else 0


cdef inline void fading_add(Fading* fading, double x, double horizon, double times=1) noexcept nogil:
    cdef double rate = times / horizon
    if fading.count < horizon:
        fading.count = fading.count + times
        rate = times / fading.count
    fading.mean += (x + 1e-100 - fading.mean) * rate  # the speck is cheaper than `flushed`


cdef struct Suspicion:  # a cumulative sum of the evidence that something has changed
    double evidence, since, raised


cdef inline void suspicion_add(Suspicion* suspicion, double evidence, double now) noexcept nogil:
    if likely(suspicion.evidence == 0):
        if likely(evidence <= 0):
            return
        suspicion.since = now
    suspicion.evidence = greater(lesser(suspicion.evidence + evidence, MOST_EVIDENCE), 0)
    if unlikely(suspicion.evidence >= <int>CONVINCED):
        suspicion.raised = suspicion.raised or now - suspicion.since >= <int>LASTING
    elif unlikely(suspicion.raised != 0) and suspicion.evidence < <int>WARY:
        suspicion.evidence = suspicion.raised = 0


cdef inline bint is_wary(const Suspicion* suspicion, double now, double born) noexcept nogil:
    """Whether the long run should look away, so that a fault does not become part of it."""
    if likely(suspicion.evidence < <int>WARY):
        return False
    cdef double past = suspicion.since - born
    return past >= <int>LEAST_PAST and now - suspicion.since < lesser(greater(past, LEAST_PATIENCE), MOST_PATIENCE)


cdef struct Habit:  # something that usually happens: a field is there, or its value is a familiar one
    Fading recent, long_run
    Suspicion lapsed


cdef inline void habit_add(Habit* habit, bint happened, double times, double now, double born) noexcept nogil:
    """What nearly always happens has lapsed if it fails half the time; what is rare, only if it stops altogether."""
    cdef double usual = habit.long_run.mean
    if happened and unlikely(habit.lapsed.evidence != 0):
        suspicion_add(&habit.lapsed, times * (-1.5 - 10 * (1 - usual)), now)
    elif not happened and (usual * habit.long_run.count >= 50 or habit.lapsed.evidence != 0):
        suspicion_add(&habit.lapsed, times * 1.5 * usual / (2 - usual), now)
    fading_add(&habit.recent, happened, SHORT_RUN, times)
    if not is_wary(&habit.lapsed, now, born):
        fading_add(&habit.long_run, happened, LONG_RUN, times)


cdef int get_finite(ByteReader reader, void* target, size_t size) except -1:
    reader.get(target, size)
    return expect(all_finite(<const double*>target, size // sizeof(double)), "values of the monitor")


cdef dict quantiles_of(const double* values, double count, tuple levels):
    ordered = sorted([values[i] for i in range(<Py_ssize_t>count)])
    return {level: ordered[int(level * len(ordered))] for level in levels if ordered}
