# Taking a class out of a Stream or Fleet, and out of the events and labels that it holds.

cdef class Dropping(Options):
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
        cdef Trainer* trainer = self.solo_extra.trainer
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
