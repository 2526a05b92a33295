# What an operator does to a Stream or Fleet: setting it up, reading its counts, and the calls that may take a while.

cdef double as_ttl(ttl, default_label) except -1:
    if ttl is None and default_label is not None:
        raise ValueError("default_label needs ttl: how long a report may take")
    cdef double seconds = 0 if ttl is None else as_seconds(ttl, "ttl")
    if ttl is not None and seconds <= 0:
        raise ValueError(f"ttl must be positive, got {brief(ttl)}")
    return seconds


cdef int check_named(model, Roster classes) except -1:
    for label in model.classes if classes is not None else ():
        if classes.place_of(seal(label, "label")) < 0:
            raise ValueError(f"the model has the class {brief(label)}, which is not in classes; add it, or drop_class")
    return 0


cdef class Upkeep(Batches):
    cdef int configure(
        self, model, capacity, ttl, bint keyed, max_keys, bint self_train, classes, default_label, early_labels, monitor
    ) except -1:
        cdef Model learner = as_classifier(model).learner()
        cdef int64_t events = as_count(capacity, "capacity", 1, MAX_CAPACITY)
        cdef int64_t keys = 0 if max_keys is None else as_count(max_keys, "max_keys", 1, MAX_KEYS)
        cdef int64_t early = as_count(early_labels, "early_labels", 0, MAX_CAPACITY)
        cdef double seconds = as_ttl(ttl, default_label)
        cdef bint monitored = as_flag(monitor, "monitor")
        cdef Roster named = None if classes is None else as_classes(classes)
        default = None if default_label is None else seal(default_label, "default_label")
        if default is not None and named is not None and named.place_of(default) < 0:
            raise ValueError(f"default_label {brief(default_label)} is not one of the classes {brief(classes)}")
        if type(classes) is not SavedValues:  # a model may have been given another class since, and must still load
            check_named(model, named)
        self.attach(model, keyed, self_train)
        self.room, self.max_keys, self.early_limit = events, keys, early
        self.classes = named or (None if default is None else Roster([default]))
        self.only_named = named is not None
        self.default_label = None if default is None else self.as_named(default)
        self.elaborate = self.classes is not None or early > 0 or learner.takes_weights
        self.clock.time = -DBL_MAX
        self.clock.ttl = seconds
        if monitored:
            self.start_monitor()
        return self.model.add_follower(self)  # last, since another thread may then tell it of a class that goes

    cdef int start_monitor(self) except -1:
        self.monitor, self.elaborate = Monitor(self.input), True
        arrivals_start(&self.monitor.arrivals, &self.scores, self.clock.ttl != 0, self.buffer.end)
        return 0

    def set_monitor(self, monitor):
        """With True, start a fresh monitor, which takes the events to come for normal. With False, stop it."""
        cdef bint wanted = as_flag(monitor, "monitor")
        self.check_idle()
        with self.lock:
            if wanted:
                self.start_monitor()
            else:
                self.monitor = None

    cdef int check_idle(self) except -1:
        self.check_attached()
        return self.lock.refuse_if_interrupted()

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

    def drop_class(self, label):
        """Forget a class, and take it out of `classes`. A KeyError if there is none. `relabel` can mend its events."""
        token = seal(label, "label")
        self.check_idle()
        self.model.check_no_batch()
        if token == self.default_label:
            raise ValueError(f"the default label {brief(label)} cannot be dropped")
        with self.lock:
            named = self.only_named and self.classes.place_of(token) >= 0
            if named and self.classes.table.count == 1:
                raise ValueError(f"{brief(label)} is the last of the classes, so it cannot be dropped")
            self.before_everything_changes()
            if not self.drop_held(token) + self.drop_learned(token) + named:
                raise KeyError(f"no class {brief(label)} has been learned")
            if named:
                self.classes = self.classes.without(token)

    cdef int64_t drop_held(self, token) except -1:
        cdef int64_t newer, count = 0, number = self.early.oldest
        cdef Extra* extra
        if self.monitor is not None:
            self.monitor.scores.drop(token)
        while number:
            newer = early_at(&self.early, number).newer
            if <object>early_at(&self.early, number).label == token:
                self.give_up_early(number)
                count += 1
            number = newer
        for number in range(self.unsettled, self.buffer.end if self.default_label is not None else 0):
            extra = extra_at(&self.extras, number)
            if extra.held != NULL and <object>extra.held == token:
                extra_hold(extra, None)
                count += 1
        return count

    cdef int64_t drop_learned(self, token) except -1:
        if class_named(self.model_state, token) == self.model_state.classes:
            return 0
        self.subject.drop_class(unseal(token))  # which calls `class_dropped`
        return 1

    cdef int class_dropped(self, int k, token) except -1:
        cdef Trainer* trainer = self.solo.trainer
        self.before_everything_changes()
        if trainer:
            state_free(self.spec, &trainer.serving)
            trainer.progress.running, trainer.progress.stale = False, True
        for number in range(self.buffer.index.floor, self.buffer.end):
            self.event_drop_class(number, k)
        self.drop_held(token)
        return 0

    cdef void event_drop_class(self, int64_t number, int k) noexcept:
        cdef Event* event = event_at(&self.buffer, number)
        cdef const Extra* extra = extra_at(&self.extras, number)
        if event.label == k:
            event.label = RIGHT_AND_DROPPED if event.guess == k else WRONG_AND_DROPPED
        event.label -= event.label > k
        event.guess = index_after_drop(event.guess, k)
        if self.spec.note_drop_class:
            self.spec.note_drop_class(event_note(event), k)
        if extra and extra.answer:
            answer_drop_class(extra.answer, k)


def clock_of(Upkeep live not None):
    """The clock's time, or None without one, and whether a call that brings no time would read the wall clock."""
    live.check_attached()
    with live.lock:
        return live.clock.time if live.clock.ttl else None, live.clock.follows_wall


def setting_of(Upkeep live not None, str name):
    """Not a method or a property, whose name a user's subclass might have taken."""
    with live.lock:
        return {"capacity": live.room, "ttl": live.clock.ttl or None, "model": live.subject}[name]
