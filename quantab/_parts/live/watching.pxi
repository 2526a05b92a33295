# What a Stream or Fleet tells its monitor. Each call here comes after the deed, so a refused one tells nothing.

cdef class Watching(Ledger):
    cdef int watch_event(self, Event* event, const Row* row, double time, bint crowded_out) except -1 nogil:
        """`time` is NaN if there was none. Without a ttl, the event's stamp is the monitor's to use."""
        cdef Arrivals* arrivals = &self.monitor.arrivals
        cdef int64_t number = self.buffer.end - 1
        if not arrivals.in_seconds and not isnan(time):
            arrivals_restart_delays(arrivals, True, number)
        if not self.clock.ttl:
            arrivals.now = number if not arrivals.in_seconds else arrivals.now if isnan(time) else time
            event.time = arrivals.now
        arrivals_add_event(arrivals, &self.scores, crowded_out)
        self.monitor.scores.promise(confidence_in(event, extra_at(&self.extras, number).answer))
        self.monitor.fields.watch(row.values, row.size)
        return 0

    cdef inline int name_new_fields(self, const Row* row, reading) except -1:
        """It may run Python, and so follows the event instead of being a part of it."""
        if self.wants_names():
            with self.lock:
                self.monitor.fields.name_fields(row.values, reading)
        return 0

    cdef inline bint wants_names(self) noexcept nogil:
        return unlikely(self.monitor is not None) and unlikely(self.monitor.fields.wants_names)

    cdef int watch_label(self, uint64_t hash, token, int outcome, double time) except -1 nogil:
        cdef Arrivals* arrivals = &self.monitor.arrivals
        cdef int64_t number = index_find(&self.buffer.index, hash, token)
        arrivals_add_label(arrivals, &self.scores)
        if number and number >= arrivals.timed_since and outcome in (CORRECT, WRONG, LATE):
            if self.clock.ttl:
                time = clock_now(&self.clock)
            elif isnan(time) or not arrivals.in_seconds:
                time = arrivals.now
            arrivals_add_delay(arrivals, time - event_at(&self.buffer, number).time)
        return 0

    cdef int watch_score(self, int64_t number, const State* state, int k, double weight) except -1 nogil:
        """The event has been scored for the first time, as class k."""
        cdef const Event* event = event_at(&self.buffer, number)
        cdef const Extra* extra = extra_at(&self.extras, number)
        if not extra or not extra.answer:  # it came before the monitor
            return 0
        self.monitor.scores.check_promise(confidence_in(event, extra.answer), k == event.guess)
        if event.guess < 0:
            return 0
        self.monitor.chances.clear()
        self.spell(extra.answer, state, self.monitor.chances)
        truth, guess = class_token(state, k), class_token(state, event.guess)
        return self.monitor.scores.score(self.monitor.chances, <object>truth, <object>guess, weight)

    def _health(self):
        """None without a monitor."""
        with self.lock:
            return None if self.monitor is None else self.monitor.reading(self.clock.ttl != 0)


cdef inline double confidence_in(const Event* event, const Answer* answer) noexcept nogil:
    return (&answer.probabilities[0])[event.guess] if 0 <= event.guess < answer.classes else 0
