# Labels as they come to a Stream or Fleet: in time, early, late, twice or corrected.

cdef enum Manner:
    NEW_LABEL, CORRECTION
    CHECKED_LABEL  # a new one, of a batch that has been checked as a whole


cdef class Labelling(Silence):
    cdef EarlyLabels early
    cdef int64_t early_limit

    def __dealloc__(self):
        early_free(&self.early)

    cdef inline int pass_time(self, double time, double now, int64_t about, bint by_wall) except -1 nogil:
        """Move the clock to where `clock_after` said, and do a little of what that makes due."""
        if unlikely(self.clock.time == -DBL_MAX):  # whatever has come so far had no time
            self.before_restamping(0)
            restamp(&self.buffer, 0, now)
            early_restamp(&self.early, now)
        if unlikely(self.clock.doubted_since):
            self.before_records_change(EVENT_WALK, self.clock.doubted_since, INT64_MAX)
        cdef int wild = clock_move(&self.clock, &self.buffer, time, now, about, by_wall)
        if unlikely(wild):
            self.count_wild(wild)
        if unlikely(self.early.oldest):
            self.expire_early(RETIRED_A_CALL)
        return self.expire(RETIRED_A_CALL)

    cdef void before_restamping(self, int64_t first_event) noexcept nogil:
        self.before_records_change(EVENT_WALK, first_event, INT64_MAX)
        self.before_records_change(EARLY_WALK, 0, INT64_MAX)

    cdef void count_wild(self, int64_t times) noexcept nogil:
        self.scores.counts[<int>WILD_TIMES] += times
        self.warn_once(WILD_TIME)

    cdef inline int64_t remembered(self, int64_t number, double now) except -1 nogil:
        """The same number if the event that has this id is still remembered, else 0."""
        cdef Event* event
        if number and unlikely(self.keyed or self.clock.ttl != 0):
            event = event_at(&self.buffer, number)
            if not self.owner(event, number) or (self.default_label is None and self.is_past(number, now)):
                self.forget(event, number)
                return 0
        return number

    cdef inline int take_label(
        self, uint64_t hash, token, label, double weight, double time, Manner manner, bint plain
    ) except -1 nogil:
        """Take in a label, and give the index of its outcome. `time` is NaN if there was none."""
        cdef bint correcting = manner == CORRECTION
        cdef int64_t number = index_find(&self.buffer.index, hash, token)
        cdef double now = 0
        cdef Cell* cell = &self.solo
        cdef State* state = self.model_state
        if not plain:
            if unlikely(self.clock.ttl != 0):
                now = clock_now(&self.clock)
                if not isnan(time) or self.default_label is not None:
                    now = self.pass_time_of_label(number, label, time, now, manner)
                    number = number if number >= self.buffer.index.floor else 0
            number = self.remembered(number, now)
        if unlikely(not number):
            return self.take_stray_label(hash, token, label, weight, correcting)
        cdef Event* event = event_at(&self.buffer, number)
        if not plain:
            cell = self.cell_at(event.cell)
            state = self.state_in(cell)
            self.before_event_changes(number)
            self.before_cell_changes(event.cell)
            if unlikely(self.default_label is not None):
                if self.is_past(number, now):
                    return self.take_late_label(event, label)
                self.use_key(cell, event.cell)
                return self.hold(number, label, weight, correcting)
        cdef int k = class_named(state, label), earlier = event.label
        if unlikely(earlier != PENDING):
            if k == earlier or not correcting:
                return scores_count(&self.scores, DUPLICATE if k == earlier else CONFLICT)
            weight = weight_at(&self.extras, number) if self.model.takes_weights else weight
        self.model.teach(state, event_note(event), k, label, weight)
        self.mark_learned(cell, event, number, k, plain)
        if likely(earlier == PENDING):
            self.stop_waiting(cell, number, plain)
        else:
            self.scores.counts[earlier == RIGHT_AND_DROPPED or 0 <= earlier == event.guess] -= 1
        if not plain:
            self.use_key(cell, event.cell)
            if unlikely(weight != 1):
                extra_at(&self.extras, number).weight = weight
            if unlikely(self.monitor is not None) and earlier == PENDING:
                self.watch_score(number, state, k, weight)
        scores_add(&self.scores, k == event.guess)
        if not plain:
            self.input.learn(event_slot(&self.buffer, event), event.cell, k, state.classes)
        return k == event.guess

    cdef inline int receive_label(
        self, uint64_t hash, token, label, double weight, double time, Manner manner, bint plain
    ) except -1 nogil:
        cdef int outcome = self.take_label(hash, token, label, weight, time, manner, plain)
        if not plain and unlikely(self.monitor is not None) and manner != CORRECTION:
            self.watch_label(hash, token, outcome, time)
        return outcome

    cdef int take_checked_label(self, uint64_t hash, token, label, double weight, double time) except -1 nogil:
        return self.receive_label(hash, token, label, weight, time, CHECKED_LABEL, False)

    cdef double pass_time_of_label(
        self, int64_t number, label, double time, double now, Manner manner
    ) except? -1 nogil:
        cdef bint by_wall = isnan(time) and self.clock.follows_wall
        if not isnan(time):
            now = clock_after(&self.clock, &self.buffer, time, number or -1)
        if number and manner != CHECKED_LABEL and not self.is_past(number, now):
            self.check_label(number, label, manner == CORRECTION)
        if by_wall or not isnan(time):
            self.pass_time(now if by_wall else time, now, number or -1, by_wall)
        else:
            self.expire(RETIRED_A_CALL)
        return now

    cdef State* learner_of(self, int64_t number, bint correcting) noexcept nogil:
        """The state that would learn a label for this event, or NULL."""
        cdef Event* event = event_at(&self.buffer, number)
        cdef Cell* cell = self.owner(event, number)
        cdef const Extra* extra = extra_at(&self.extras, number)
        if not cell or not (correcting or (event.label == PENDING and not (extra and extra.held))):
            return NULL
        return self.state_in(cell)

    cdef Fault fault_of(self, const State* state, int64_t number, int k, label) noexcept nogil:
        if step_refuses(self.spec, state, event_note(event_at(&self.buffer, number)), k):
            return REFUSED
        return TOO_MANY_CLASSES if self.is_one_too_many(state, k, label) else NO_FAULT

    cdef int check_label(self, int64_t number, label, bint correcting) except -1 nogil:
        """Raise now, before the clock has moved, if the model is to learn this label and would refuse it."""
        cdef const State* state = self.learner_of(number, correcting)
        cdef int k = class_named(state, label) if state else 0
        cdef Fault fault = self.fault_of(state, number, k, label) if state else NO_FAULT
        return fault and self.model.fail_from_afar(fault, state, event_note(event_at(&self.buffer, number)), k, label)

    cdef int take_late_label(self, Event* event, label) except -1 nogil:
        """One that only repeats what the event was settled as is not late."""
        cdef bint same = event.label == class_named(self.state_in(self.cell_at(event.cell)), label)
        return scores_count(&self.scores, DUPLICATE if same else LATE)

    cdef int take_stray_label(self, uint64_t hash, token, label, double weight, bint correcting) except -1 nogil:
        if self.default_label is not None:
            self.notice_unknown(label)
        if not self.early_limit:
            return scores_count(&self.scores, UNKNOWN)
        cdef int64_t number = self.find_early(hash, token)
        if number:
            same = tokens_equal(<object>early_at(&self.early, number).label, label)
            if same or not correcting:
                return scores_count(&self.scores, DUPLICATE if same else CONFLICT)
            weight = early_at(&self.early, number).weight
            self.remove_early(number)
        early_add(&self.early, hash, token, label, weight, clock_now(&self.clock))
        if self.early.ids.count > self.early_limit:
            self.give_up_early(self.early.oldest)
        return EARLY

    cdef int64_t find_early(self, uint64_t hash, token) except -1 nogil:
        cdef int64_t number = early_find(&self.early, hash, token)
        if number and early_is_stale(early_at(&self.early, number), &self.clock, clock_now(&self.clock)):
            self.give_up_early(number)
            return 0
        return number

    cdef void remove_early(self, int64_t number) noexcept nogil:
        self.before_records_change(EARLY_WALK, number, number + 1)
        early_remove(&self.early, number)

    cdef void give_up_early(self, int64_t number) noexcept nogil:
        self.remove_early(number)
        scores_count(&self.scores, UNKNOWN)

    cdef void expire_early(self, int64_t most) noexcept nogil:
        while most and self.early.oldest:
            if not early_is_stale(early_at(&self.early, self.early.oldest), &self.clock, self.clock.time):
                break
            self.give_up_early(self.early.oldest)
            most -= 1

    cdef int meet_early_label(self, uint64_t hash, token) except -1 nogil:
        """For an event that has just been answered."""
        cdef int64_t number = self.find_early(hash, token)
        if not number:
            return 0
        cdef PyObject* label = token_keep(<object>early_at(&self.early, number).label)
        cdef double weight = early_at(&self.early, number).weight
        cdef const State* state = self.learner_of(self.buffer.end - 1, False)
        self.remove_early(number)
        try:
            if self.fault_of(state, self.buffer.end - 1, class_named(state, <object>label), <object>label):
                scores_count(&self.scores, UNKNOWN)  # the event must not fail for its label's fault
            else:
                self.take_checked_label(hash, token, <object>label, weight, NAN)
        finally:
            token_drop(label)
        return 0

    cdef inline object give_label(self, id, label, time, weight, Manner manner):
        self.check_attached()
        token, name = seal(id, "id"), seal(label, "label")
        cdef double seconds = read_time(time), count = self.model.read_weight(weight)
        cdef bint held = self.input.begin(self.lock)
        try:
            if unlikely(self.classes is not None):
                name = self.as_named(name)
            outcome = self.receive_label(token_hash(token), token, name, count, seconds, manner, self.is_plain())
        finally:
            self.lock.leave(held)
        self.input.after_label()
        self.model.give_warning()
        return OUTCOMES[outcome]

    def label(self, id, label, *, time=None, weight=1.0):
        """Give the true class of the event `id`, at any time and in any order. Returns an `Outcome`."""
        return self.give_label(id, label, time, weight, NEW_LABEL)

    def relabel(self, id, label):
        """Correct the label of a remembered event, which is then scored again and learned again."""
        return self.give_label(id, label, None, 1.0, CORRECTION)
