# How labels come: how late, how often, and whether they still find their events.

cdef enum:
    RECENT_DELAYS = 1024
    LEAST_SILENCE = 1000  # events
    RECENT_LOSSES = 500

cdef tuple DELAY_QUANTILES = (0.5, 0.9, 0.99)


cdef struct Arrivals:
    double in_seconds, timed_since, now  # delays are in events until there are times; earlier events have no stamp
    double labels, silence, longest_silence  # silence is counted in events, so a quiet night is none
    double lost_so_far, gone_at_start, gone  # counts of labels that found no event, and of events that found no label
    Fading gap, lost, crowded_out
    double delay_count
    double delays[RECENT_DELAYS]  # a ring

assert_saved_size(sizeof(Arrivals), 8320)


cdef void arrivals_restart_delays(Arrivals* arrivals, bint in_seconds, int64_t first) noexcept nogil:
    arrivals.in_seconds, arrivals.timed_since, arrivals.delay_count = in_seconds, first, 0


cdef inline double labels_lost(const Scores* scores) noexcept nogil:
    return scores.counts[<int>UNKNOWN] + scores.counts[<int>LATE]


cdef inline double events_gone(const Scores* scores) noexcept nogil:
    return scores.counts[<int>DROPPED] + scores.counts[<int>DEFAULTED]


cdef void arrivals_start(Arrivals* arrivals, const Scores* scores, bint in_seconds, int64_t first) noexcept nogil:
    arrivals_restart_delays(arrivals, in_seconds, first)
    arrivals.lost_so_far, arrivals.gone_at_start = labels_lost(scores), events_gone(scores)


cdef inline void arrivals_add_event(Arrivals* arrivals, const Scores* scores, bint crowded_out) noexcept nogil:
    fading_add(&arrivals.crowded_out, crowded_out, RECENT_LOSSES)
    arrivals.silence, arrivals.gone = arrivals.silence + 1, events_gone(scores)


cdef inline void arrivals_add_label(Arrivals* arrivals, const Scores* scores) noexcept nogil:
    """The longest silence fades slowly enough to remember nightly batches, and yet forgets an outage."""
    cdef double lost = labels_lost(scores), silence = arrivals.silence
    fading_add(&arrivals.lost, lost > arrivals.lost_so_far, RECENT_LOSSES)
    if silence:
        fading_add(&arrivals.gap, silence, SHORT_RUN)
        arrivals.longest_silence = greater(arrivals.longest_silence - 0.1 * silence, silence)
    arrivals.labels, arrivals.silence, arrivals.lost_so_far = arrivals.labels + 1, 0, lost


cdef inline void arrivals_add_delay(Arrivals* arrivals, double delay) noexcept nogil:
    arrivals.delays[<uint64_t>arrivals.delay_count % <int>RECENT_DELAYS] = greater(bounded(delay), 0)
    arrivals.delay_count += 1


cdef bint labels_have_stopped(const Arrivals* arrivals) noexcept nogil:
    if not arrivals.labels:  # nothing tells how long the first should take
        return arrivals.gone - arrivals.gone_at_start >= <int>LEAST_SILENCE
    cdef double usual = greater(3 * arrivals.longest_silence, 25 * lesser(arrivals.gap.mean, 1000))
    return arrivals.silence >= greater(usual, LEAST_SILENCE)


cdef dict arrivals_reading(const Arrivals* arrivals, bint has_ttl):
    """Without a ttl, capacity is how events that never get a label are meant to leave."""
    cdef bint stopped = labels_have_stopped(arrivals)
    cdef double lost = arrivals.lost.mean if arrivals.lost.count >= 50 else 0
    return {
        "label_delay": quantiles_of(arrivals.delays, lesser(arrivals.delay_count, RECENT_DELAYS), DELAY_QUANTILES),
        "label_delay_unit": "seconds" if arrivals.in_seconds else "events",
        "silence": int(arrivals.silence) if stopped else None,
        "lost": lost if lost > 0.1 else None,
        "crowded_out": arrivals.crowded_out.mean if arrivals.crowded_out.mean > 0.1 and (has_ttl or stopped) else None,
    }


cdef int read_arrivals(ByteReader reader, Arrivals* arrivals) except -1:
    get_finite(reader, arrivals, sizeof(Arrivals))
    return expect(0 <= arrivals.delay_count <= MAX_RECORD_NUMBER, "count of delays")
