# A stream's clock. An event is stamped with the clock as it arrives, not with its own time: otherwise one sender whose
# clock runs ahead would put everyone else's events past their ttl. So events expire in the order in which they came.
#
# A time that leaps far ahead is doubted, and moves the clock only if the next time agrees. A clock that has been fooled
# all the same, as by the very first time, goes back if it is soon outvoted.

cdef enum:
    # A leap is a step of so many mean gaps between the events remembered, but within these bounds in ttls.
    GAPS_IN_A_LEAP = 2000
    LEAST_LEAP = 4
    MOST_LEAP = 200
    FEWEST_BEHIND = 8  # events in a row that lie far behind the clock, before it goes back
    MOST_OUTVOTED = 10_000  # a clock that more events have agreed with is right


cdef struct Clock:
    double ttl  # 0 for none, and then nothing here is kept up
    double time  # -DBL_MAX before the first
    bint follows_wall
    double doubted
    int64_t doubted_since  # the first event that came after it, or with it; 0 if no time is in doubt
    int64_t doubted_about  # the event whose time or label it was, which cannot confirm it
    int64_t leapt_at  # the first event after the last leap that was confirmed, or 0
    int64_t behind
    bint trusts  # the times are a history's, and known to be in order


cdef inline double clock_now(const Clock* clock) noexcept nogil:
    return greater(clock.time, wall_clock()) if clock.follows_wall else clock.time


cdef inline bint is_expired(const Clock* clock, double stamp, double now) noexcept nogil:
    return now - stamp > clock.ttl


cdef inline bint is_in_finer_unit(const Clock* clock, double time) noexcept nogil:
    """Milliseconds where the clock has had seconds since 1970, say. No pause is that long, so nothing confirms it."""
    return clock.time > 1e8 and time > 100 * clock.time


cdef bint is_long(const Clock* clock, const Buffer* buffer, double step) noexcept nogil:
    cdef double ttls = <double>GAPS_IN_A_LEAP / (buffer.end - buffer.index.floor + 1)
    return step > clock.ttl * greater(lesser(ttls, MOST_LEAP), LEAST_LEAP)


cdef inline bint is_leap(const Clock* clock, const Buffer* buffer, double time) noexcept nogil:
    if likely(time - clock.time <= clock.ttl) or clock.time == -DBL_MAX:
        return False
    return is_long(clock, buffer, time - clock_now(clock)) and (not clock.trusts or is_in_finer_unit(clock, time))


cdef inline double clock_after(const Clock* clock, const Buffer* buffer, double time, int64_t about) noexcept nogil:
    """Where a time that came with event `about`, or with its label, would take the clock."""
    if likely(not is_leap(clock, buffer, time)):
        return greater(time, clock.time)
    if not clock.doubted_since or about == clock.doubted_about or is_in_finer_unit(clock, time):
        return clock.time
    return clock.doubted if is_long(clock, buffer, time - clock.doubted) else time


cdef void restamp(const Buffer* buffer, int64_t first, double time) noexcept nogil:
    for number in range(max(first, buffer.index.floor), buffer.end):
        event_at(buffer, number).time = time


cdef inline int clock_move(
    Clock* clock, const Buffer* buffer, double time, double now, int64_t about, bint by_wall
) noexcept nogil:
    """Take a time, for which `clock_after` gave `now`. Gives how many times have proved wild."""
    cdef int wild = 0
    if unlikely(clock.doubted_since != 0) and (now > clock.time or now >= time):
        if is_long(clock, buffer, now - clock.time):
            restamp(buffer, clock.doubted_since, lesser(clock.doubted, now))
            clock.leapt_at = clock.doubted_since
        else:
            wild = 1
        clock.doubted_since = 0
    if likely(now >= time):
        clock.follows_wall = by_wall
    elif is_in_finer_unit(clock, time):
        wild += 1
    elif not clock.doubted_since:
        clock.doubted, clock.doubted_since, clock.doubted_about = time, buffer.end, about
    clock.time = now
    return wild


cdef inline int64_t clock_outvoted(Clock* clock, const Buffer* buffer, double time) noexcept nogil:
    """Count an event's time. Gives how many events have agreed with the clock since it started or leapt, if more than
    that have now come in a row far behind it; else 0."""
    if likely(clock.time - time <= clock.ttl * <int>LEAST_LEAP):
        clock.behind = 0
        return 0
    clock.behind += 1
    cdef int64_t agreed = max(buffer.end + 1 - clock.behind - max(clock.leapt_at, 1), 1)
    return agreed if agreed <= MOST_OUTVOTED and clock.behind > max(agreed, <int64_t>FEWEST_BEHIND - 1) else 0


cdef int64_t first_stamped_after(const Buffer* buffer, double time) noexcept nogil:
    cdef int64_t first = buffer.end
    while first > buffer.index.floor and event_at(buffer, first - 1).time > time:
        first -= 1
    return first


cdef void clock_go_back(Clock* clock, const Buffer* buffer, double time) noexcept nogil:
    cdef int64_t first = first_stamped_after(buffer, time)
    restamp(buffer, first, time)
    clock.time, clock.behind, clock.doubted_since, clock.leapt_at = time, 0, 0, first


cdef dict export_clock(const Clock* clock):
    state = {"clock": clock.time, "follows_wall": clock.follows_wall}
    if clock.doubted_since:
        state["doubted"] = [clock.doubted, clock.doubted_since, clock.doubted_about]
    if clock.leapt_at:
        state["leapt_at"] = clock.leapt_at
    if clock.behind:
        state["behind"] = clock.behind
    return state


cdef int restore_clock(Clock* clock, state) except -1:
    clock.time, clock.follows_wall = as_finite(state["clock"], "clock"), as_flag(state["follows_wall"], "follows_wall")
    clock.behind, clock.leapt_at = [as_count(state.get(n, 0), n, 0, MAX_RECORD_NUMBER) for n in ("behind", "leapt_at")]
    time, since, about = state.get("doubted", (0, 0, 0))
    clock.doubted = as_finite(time, "doubted")
    clock.doubted_since, clock.doubted_about = [as_count(n, "doubted", -1, MAX_RECORD_NUMBER) for n in (since, about)]
    return 0
