# What an operator does to a running Stream or Fleet: reading its counts, moving its clock and changing its limits.

cdef class Upkeep(Dropping):
    def set_monitor(self, monitor):
        """With True, start a fresh monitor, which takes the events to come for normal. With False, stop it."""
        cdef bint wanted = as_flag(monitor, "monitor")
        self.check_idle()
        with self.lock:
            if wanted:
                self.start_monitor()
            else:
                self.monitor = None

    def _stats(self):
        cdef Scores scores
        cdef int64_t stale = 0, number
        with self.lock:
            scores, number = self.scores, self.early.oldest
            if self.default_label is None:
                scores.counts[<int>DROPPED] += self.expired_pending()
            else:
                self.score_unsettled(&scores)
            while number and early_is_stale(early_at(&self.early, number), &self.clock, clock_now(&self.clock)):
                stale, number = stale + 1, early_at(&self.early, number).newer
            scores.counts[<int>UNKNOWN] += stale
            stats = scores_by_name(&scores, True)
            stats["events"], stats["early"] = self.buffer.end - 1, self.early.ids.count - stale
        scored = scores_total(&scores)
        stats["pending"] = stats["events"] - scored - stats["dropped"]
        stats["accuracy"] = stats["correct"] / scored if scored else None
        stats["recent_accuracy"] = round(scores.recent_correct / scores.recent_scored, 12) if scored else None
        return stats

    def advance(self, time=None):
        """Move the clock with no event, and settle all that is due. Unlike an event's, this time is trusted.

        Without a time it reads the wall clock, unless the stream has been given times of its own.
        """
        cdef double seconds = read_time(time)
        self.check_idle()
        with self.lock:
            if self.clock.ttl and not isnan(seconds):
                if is_leap(&self.clock, &self.buffer, seconds) and is_in_finer_unit(&self.clock, seconds):
                    raise ValueError(f"time must be in the clock's unit, like {self.clock.time}, got {seconds}")
                self.pass_time(seconds, greater(seconds, self.clock.time), -1, False)
            self.expire_all()
        self.input.after_label()
        self.model.give_warning()

    cdef int expire_all(self) except -1:
        if self.clock.ttl:
            self.clock.time = clock_now(&self.clock)
            self.expire(INT64_MAX)
            self.expire_early(INT64_MAX)
        return 0

    def resize(self, *, capacity=..., ttl=...):
        """Change `capacity`, `ttl` or both. What no longer fits is dropped, and what has expired stays so."""
        self.check_idle()
        cdef int64_t events = 0 if capacity is ... else as_count(capacity, "capacity", 1, MAX_CAPACITY)
        cdef double seconds = NAN if ttl is ... else as_ttl(ttl, self.default_label)
        with self.lock:
            self.expire_all()
            if not isnan(seconds):
                self.change_ttl(seconds)
                self.expire_all()
            self.room = events or self.room
            while self.buffer.end - self.buffer.index.floor > self.room:
                self.push_out()
        self.input.after_label()
        self.model.give_warning()

    cdef int change_ttl(self, double ttl) except -1:
        self.before_everything_changes()
        if self.monitor is not None and not (ttl and self.clock.ttl) and ttl != self.clock.ttl:
            arrivals_restart_delays(&self.monitor.arrivals, ttl != 0, self.buffer.end)
        if ttl and not self.clock.ttl:
            self.count_spans()
        elif self.clock.ttl and not ttl:
            pages_free(&self.spans)
            restamp(&self.buffer, 0, 0)
            memset(&self.clock, 0, sizeof(Clock))
            self.clock.time = -DBL_MAX
        for number in range(1, self.delays_end):
            if (<Delays**>pages_at(&self.delays, number))[0]:
                delays_rescale(&self.delays_of(number).record, lesser(self.clock.ttl / ttl, 1e100))
        self.clock.ttl = ttl
        return 0


def clock_of(Upkeep live not None):
    """The clock's time, or None without one, and whether a call that brings no time would read the wall clock."""
    live.check_attached()
    with live.lock:
        return live.clock.time if live.clock.ttl else None, live.clock.follows_wall


def setting_of(Upkeep live not None, str name):
    """Not a method or a property, whose name a user's subclass might have taken."""
    with live.lock:
        return {"capacity": live.room, "ttl": live.clock.ttl or None, "model": live.subject}[name]
