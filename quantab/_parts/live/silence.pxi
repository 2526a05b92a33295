# Silence as a label. Reports come early and silence is known only at ttl, so learning or scoring each as it comes would
# be biased. Every label is therefore held, and events are settled in order as their ttl passes. A model with
# SilenceSteps need not wait: it gets each report at once, and every event once as the default class (delays.pxi).
#
# Presuming happens only on a key's own calls, so what a key learns never depends on the others.

cdef enum:
    SETTLED_A_CALL = 16
    PRESUMED_A_CALL = 16
    SETTLED_IDS = 100_000  # kept to tell a late report from an unknown one; or as many as are unsettled, if more


cdef class Silence(Watching):
    cdef int64_t unsettled  # the oldest event that has not been settled
    cdef double pushed_out  # when capacity last took an event before its time
    cdef double reports, lost_reports  # fading counts: all of them, and those whose event it had probably taken

    def __cinit__(self):
        self.unsettled, self.pushed_out = 1, -DBL_MAX

    cdef inline bint is_past(self, int64_t number, double now) noexcept nogil:
        if self.default_label is not None and number < self.unsettled:
            return True
        return self.clock.ttl != 0 and is_expired(&self.clock, event_at(&self.buffer, number).time, now)

    cdef inline PyObject* label_to_settle(self, int64_t number) noexcept nogil:
        cdef const Extra* extra = extra_at(&self.extras, number)
        return extra.held if extra.held else <PyObject*>self.default_label

    cdef bint is_one_too_many(self, const State* state, int k, label) noexcept nogil:
        """The last place is kept for the default class."""
        if k < state.classes or k < self.spec.max_classes - 1:
            return False
        if k >= self.spec.max_classes or self.default_label is None or tokens_equal(label, self.default_label):
            return k >= self.spec.max_classes
        return class_named(state, self.default_label) == state.classes

    cdef int silent_class(self, State* state) except -2 nogil:
        """-1 if there is no room for it."""
        cdef int k = class_named(state, self.default_label)
        return -1 if k == state.classes and self.model.prepare(state, NULL, k, self.default_label) else k

    cdef int presume(self, Event* event, double weight) except -1 nogil:
        cdef State* state = self.state_in(self.cell_at(event.cell))
        cdef int silent = self.silent_class(state)
        if silent >= 0:
            self.spec.silence.presume(self.spec, state, event_note(event), silent, weight)
        return 0

    cdef int presume_due(self, int64_t cell) except -1 nogil:
        cdef Delays* delays = self.delays_of(cell)
        cdef int queue, left = PRESUMED_A_CALL
        cdef bint found = True
        cdef Event* event
        cdef Extra* extra
        while found:  # a round at a time, so that a backlog is shared among the queues
            found = False
            for queue in range(STRATA):
                if not delays.oldest[queue]:
                    continue
                event = event_at(&self.buffer, delays.oldest[queue])
                if left and self.clock.time - event.time > delays.record.age[queue] * self.clock.ttl:
                    self.before_event_changes(delays.oldest[queue])
                    extra = extra_at(&self.extras, delays.oldest[queue])
                    delays_pop(delays, extra)
                    self.presume(event, extra.weight)
                    found, left = True, left - 1
        return 0

    cdef int settle_next(self) except -1 nogil:
        cdef int64_t number = self.unsettled
        cdef Event* event = event_at(&self.buffer, number)
        cdef Extra* extra = extra_at(&self.extras, number)
        cdef Cell* cell = self.owner(event, number)
        if event.label != PENDING or not cell:
            self.unsettled += 1
            return self.forget(event, number)
        self.before_event_changes(number)
        self.before_cell_changes(event.cell)
        cdef State* state = self.state_in(cell)
        cdef int silent = self.silent_class(state) if self.spec.silence else -1
        if extra.queue:
            delays_pop(self.delays_of(event.cell), extra)
            self.presume(event, extra.weight)
        cdef PyObject* label = self.label_to_settle(number)
        cdef int k = class_named(state, <object>label)
        cdef bint refused = self.is_one_too_many(state, k, <object>label)
        refused = refused or self.model.prepare(state, event_note(event), k, <object>label) != NO_FAULT
        self.unsettled += 1
        if refused:
            self.warn_once(REFUSED_AT_TTL)
            return self.forget(event, number)
        if silent >= 0:
            self.spec.silence.settle(self.spec, state, event_note(event), k, silent, extra.weight)
        else:
            step_learn(self.spec, state, event_note(event), k, extra.weight)
        self.mark_learned(cell, event, number, k)
        self.stop_waiting(cell, number)
        scores_add(&self.scores, k == event.guess)
        self.scores.counts[<int>DEFAULTED] += not extra.held
        if unlikely(self.monitor is not None):
            self.watch_score(number, state, k, extra.weight)
        extra_clear(extra)
        note_release(self.spec, event_note(event))
        return self.input.learn(event_slot(&self.buffer, event), event.cell, k, state.classes)

    cdef inline int expire(self, int64_t most) except -1 nogil:
        """Settle or forget the oldest of the events that are past their ttl."""
        if self.default_label is None:
            self.forget_expired(most)
        else:
            self.settle_due(most)
        spans_release_before(&self.spans, self.buffer.index.floor)
        return 0

    cdef int settle_due(self, int64_t most) except -1 nogil:
        cdef int64_t kept, floor = self.buffer.index.floor
        for _ in range(min(max(most, <int64_t>SETTLED_A_CALL), self.buffer.end - self.unsettled)):
            if self.unsettled == self.buffer.end or not self.is_past(self.unsettled, self.clock.time):
                break
            self.settle_next()
        kept = max(<int64_t>SETTLED_IDS, self.buffer.end - self.unsettled)
        for _ in range(min(most, self.unsettled - floor - kept)):
            self.forget_oldest()
        return 0

    cdef inline int push_out(self, bint plain=False) except -1 nogil:
        """Make room for one more event."""
        if not plain and unlikely(self.default_label is not None) and self.unsettled == self.buffer.index.floor:
            if self.is_past(self.unsettled, self.clock.time):
                self.settle_next()
            else:
                self.unsettled, self.pushed_out = self.unsettled + 1, self.clock.time
                self.warn_once(DROPPED_EARLY)
        return self.forget_oldest(plain)

    cdef int hold(self, int64_t number, label, double weight, bint correcting) except -1 nogil:
        """Take the label of an event that is within its ttl. `check_label` has passed it."""
        cdef Event* event = event_at(&self.buffer, number)
        cdef Extra* extra = extra_at(&self.extras, number)
        cdef State* state = self.state_in(self.cell_at(event.cell))
        cdef PyObject* earlier = self.label_to_settle(number)
        cdef bint same = tokens_equal(<object>earlier, label)
        if extra.held != NULL and (same or not correcting):
            return scores_count(&self.scores, DUPLICATE if same else CONFLICT)
        weight = extra.weight if extra.held else weight
        if self.spec.silence:
            if weight > extra.weight and not extra.queue:
                self.presume(event, weight - extra.weight)
            if not tokens_equal(<object>earlier, self.default_label):  # a report cannot be taken back, only outweighed
                self.model.teach(state, event_note(event), class_named(state, label), label, weight)
            elif not same:
                self.report(event, state, label, weight)
        extra.weight = weight
        extra_hold(extra, label)
        return event.guess == class_named(state, label)

    cdef int report(self, Event* event, State* state, label, double weight) except -1 nogil:
        cdef int silent = self.silent_class(state), k = class_named(state, label)
        if silent >= 0 and not self.model.prepare(state, event_note(event), k, label):
            self.spec.silence.report(self.spec, state, event_note(event), k, silent, weight)
        self.count_report(False)
        share = (self.clock.time - event.time) / self.clock.ttl
        delays_count(&self.delays_of(event.cell).record, share, 1 - self.lost_reports / self.reports)
        return self.presume_due(event.cell)

    cdef inline void count_report(self, bint lost) noexcept nogil:
        self.reports = self.reports * DELAY_FADING + 1
        self.lost_reports = (self.lost_reports * DELAY_FADING if self.lost_reports > 1e-9 else 0) + lost

    cdef int notice_unknown(self, label) except -1 nogil:
        if self.spec.silence != NULL and self.pushed_out > -DBL_MAX and not tokens_equal(label, self.default_label):
            if not is_expired(&self.clock, self.pushed_out, self.clock.time):
                self.count_report(True)
        return 0

    cdef int score_unsettled(self, Scores* scores) except -1:
        """Add the events whose ttl has passed, and which later calls will settle."""
        cdef double now = clock_now(&self.clock)
        cdef Event* event
        for number in range(self.unsettled, self.buffer.end):
            event = event_at(&self.buffer, number)
            if not self.is_past(number, now):
                break
            if event.label == PENDING and self.owner(event, number):
                state = self.state_in(self.cell_at(event.cell))
                scores_add(scores, event.guess == class_named(state, <object>self.label_to_settle(number)))
                scores.counts[<int>DEFAULTED] += not extra_at(&self.extras, number).held
        return 0
