# A stream's clock. An event is stamped with the clock as it arrives, not with its own time: otherwise one sender whose
# clock runs ahead would put everyone else's events past their ttl. So events expire in the order in which they came.
#
# A time that leaps far ahead is doubted, and moves the clock only if the next time agrees. A clock that has been fooled
# all the same, as by the very first time, goes back once it is outvoted.

cdef enum:
    # In ttls, what counts as a leap. With a default label a false one would teach falsehoods, so less is trusted.
    LEAP = 200
    LEAP_WITH_DEFAULT = 20
    FEWEST_BEHIND = 3  # events in a row that lie a leap behind the clock, before it goes back
    MOST_BEHIND = 1000


cdef struct Clock:
    double ttl  # 0 for none, and then nothing here is kept up
    double leap
    double time  # -DBL_MAX before the first
    bint follows_wall
    double doubted
    int64_t doubted_since  # the first event that came after it, or with it; 0 if no time is in doubt
    int64_t doubted_about  # the event whose time or label it was, which cannot confirm it
    int64_t behind


cdef inline double clock_now(const Clock* clock) noexcept nogil:
    return greater(clock.time, wall_clock()) if clock.follows_wall else clock.time


cdef inline bint is_expired(const Clock* clock, double stamp, double now) noexcept nogil:
    return now - stamp > clock.ttl


cdef inline bint is_leap(const Clock* clock, double time) noexcept nogil:
    return unlikely(time - clock.time > clock.leap) and clock.time > -DBL_MAX and time - clock_now(clock) > clock.leap


cdef inline bint is_in_finer_unit(const Clock* clock, double time) noexcept nogil:
    """Milliseconds where the clock has had seconds since 1970, say. No pause is that long, so nothing confirms it."""
    return clock.time > 1e8 and time > 100 * clock.time


cdef inline double clock_after(const Clock* clock, double time, int64_t about) noexcept nogil:
    """Where a time that came with event `about`, or with its label, would take the clock."""
    if likely(not is_leap(clock, time)):
        return greater(time, clock.time)
    if not clock.doubted_since or about == clock.doubted_about or is_in_finer_unit(clock, time):
        return clock.time
    return time if time - clock.doubted <= clock.leap else clock.doubted


cdef void restamp(const Buffer* buffer, int64_t first, double time) noexcept nogil:
    for number in range(max(first, buffer.index.floor), buffer.end):
        event_at(buffer, number).time = time


cdef int clock_move(
    Clock* clock, const Buffer* buffer, double time, double now, int64_t about, bint by_wall
) noexcept nogil:
    """Take a time, for which `clock_after` gave `now`. Gives how many times have proved wild."""
    cdef bint leap = is_leap(clock, time)
    cdef int wild = 0
    if unlikely(clock.time == -DBL_MAX):  # any events came before there was a ttl
        restamp(buffer, 0, now)
    if unlikely(clock.doubted_since != 0) and not (leap and now == clock.time):
        if leap:
            restamp(buffer, clock.doubted_since, lesser(clock.doubted, now))
        wild, clock.doubted_since = not leap, 0
    if likely(now >= time):
        clock.follows_wall = by_wall
    elif is_in_finer_unit(clock, time):
        wild += 1
    elif not clock.doubted_since:
        clock.doubted, clock.doubted_since, clock.doubted_about = time, buffer.end, about
    clock.time = now
    return wild


cdef inline bint clock_is_outvoted(Clock* clock, const Buffer* buffer, double time) noexcept nogil:
    """Count an event's time. The clock loses to more of them in a row, far behind it, than it has events of its own."""
    clock.behind = clock.behind + 1 if unlikely(clock.time - time > clock.leap) else 0
    if likely(clock.behind < FEWEST_BEHIND):
        return False
    cdef int64_t witness = buffer.end - 2 * clock.behind + 1
    if clock.behind >= MOST_BEHIND or witness < buffer.index.floor:
        return True
    return event_at(buffer, witness).time - time <= clock.leap


cdef void clock_go_back(Clock* clock, const Buffer* buffer, double time) noexcept nogil:
    cdef int64_t first = buffer.end
    while first > buffer.index.floor and event_at(buffer, first - 1).time > time:
        first -= 1
    restamp(buffer, first, time)
    clock.time, clock.behind, clock.doubted_since = time, 0, 0


cdef dict export_clock(const Clock* clock):
    state = {"clock": clock.time, "follows_wall": clock.follows_wall}
    if clock.doubted_since:
        state["doubted"] = [clock.doubted, clock.doubted_since, clock.doubted_about]
    if clock.behind:
        state["behind"] = clock.behind
    return state


cdef int restore_clock(Clock* clock, state) except -1:
    clock.time, clock.follows_wall = as_finite(state["clock"], "clock"), as_flag(state["follows_wall"], "follows_wall")
    clock.behind = as_count(state.get("behind", 0), "behind", 0, MOST_BEHIND)
    time, since, about = state.get("doubted", (0, 0, 0))
    clock.doubted = as_finite(time, "doubted")
    clock.doubted_since, clock.doubted_about = [as_count(n, "doubted", -1, MAX_RECORD_NUMBER) for n in (since, about)]
    return 0
