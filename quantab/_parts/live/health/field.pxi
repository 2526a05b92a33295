# All that the monitor knows of one field.

cdef struct FieldRecord:
    double born, counted, last_there  # events: its first, the last that `presence` has had, and the last that had it
    Habit presence, familiarity
    Repeats repeats

assert_saved_size(sizeof(FieldRecord), 256)


cdef struct Watched:
    uint64_t name  # a hash, or a position
    PyObject* token  # the name as it was given, or NULL
    Levels* levels  # NULL for a category
    FieldRecord* record


cdef inline void count_absence(FieldRecord* record, double until) noexcept nogil:
    if unlikely(until > record.counted):
        habit_add(&record.presence, False, until - record.counted, until, record.born)
        record.counted = until


cdef inline void watched_add(Watched* field, uint64_t value, double number, uint32_t* marks, double now) noexcept nogil:
    cdef FieldRecord* record = field.record
    cdef double born = record.born
    count_absence(record, now - 1)
    habit_add(&record.presence, True, 1, now, born)
    record.counted = record.last_there = now
    repeats_add(&record.repeats, value, now)
    if not field.levels:
        familiar = meet_value(marks, field.name, value, now, is_wary(&record.familiarity.lapsed, now, born))
        # At first every value is new. A field that moves in steps, such as a month, counts once a step.
        if now - born >= <int>NEW_FOR << <int>EPOCH_BITS and (
            familiar or record.repeats.run == 1 or not is_stepwise(&record.repeats)
        ):
            habit_add(&record.familiarity, familiar, 1, now, born)
    elif not isnan(number):
        levels_add(field.levels, number, is_stepwise(&record.repeats), now, born)


cdef object watched_alarm(const Watched* field):
    """The one kind that explains the most, or None."""
    if field.record.presence.lapsed.raised:
        return "missing"
    if field.record.repeats.frozen:
        return "frozen"
    if field.levels:
        return "shifted" if field.levels.shifted.raised else None
    return "unseen" if field.record.familiarity.lapsed.raised else None


cdef dict watched_reading(const Watched* field, double now):
    cdef FieldRecord record = field.record[0]
    count_absence(&record, now)
    return {
        **(levels_reading(field.levels) if field.levels else {"recent": {}, "long_run": {}}),
        "missing": round(1 - record.presence.recent.mean, 12),
        "repeated": round(record.repeats.recent.mean, 12),
        "unseen": round(1 - record.familiarity.recent.mean, 12) if record.familiarity.recent.count else 0.0,
    }


cdef void watched_free(Watched* field) noexcept nogil:
    token_drop(field.token)
    free(field.levels)
    free(field.record)
