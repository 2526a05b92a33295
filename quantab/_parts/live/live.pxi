# Events as they come to a Stream or Fleet.

cdef class Live(Labelling):
    cdef uint64_t lessons_seen

    cdef inline object answer(self, key, id, x, time, dict probabilities):
        """`classify`, for a key that has been sealed. It fills `probabilities`, unless that is None, by token."""
        cdef Row row
        self.check_attached()
        token = seal(id, "id")
        cdef double seconds = read_time(time)
        reading = self.input.read(x, seconds, &row)
        cdef bint held = self.input.begin(self.lock)
        try:
            guess = self.vet_and_arrive(key, token, &row, seconds, reading, probabilities)
        finally:
            self.lock.leave(held)
        self.input.accept(&row, x, self.lock)
        self.tend_after_event()
        self.model.give_warning()
        return unseal(guess)

    cdef object answer_in_full(self, key, id, x, time):
        cdef dict probabilities = {}  # made first, since making it may run the garbage collector
        return prediction(self.answer(key, id, x, time, probabilities), probabilities)

    cdef inline int tend_after_event(self) except -1 nogil:
        """An event may have brought a label with it, or settled others."""
        if unlikely(self.input.stateful) and (self.early_limit or self.default_label is not None):
            self.input.after_label()
        return 0

    cdef inline object vet_and_arrive(self, key, token, Row* row, double time, reading, dict probabilities):
        cdef uint64_t key_hash = token_hash(key) if self.keyed else 0
        cdef PyObject* chances = <PyObject*>None
        if unlikely(self.spec.heap != NULL):
            self.model.vet(self.state_of(key_hash, key), row, reading)
        self.fit_width(row.size, "x")
        if probabilities is not None:
            self.chances.clear()
            chances = <PyObject*>self.chances
        guess = <object>self.arrive(
            key_hash, key, token_hash(token), token, row, time, reading, <Chances>chances,
            probabilities is None and self.is_plain(),
        )
        if probabilities is not None:
            self.chances.fill(probabilities, 0, self.chances.count)
        self.name_new_fields(row, reading)
        return guess

    cdef inline int fit_width(self, Py_ssize_t size, name) except -1:
        if unlikely(size != self.width or size != self.spec.features):
            self.model.fit_width(size, name)
            self.lay_out(1)
        return 0

    cdef inline PyObject* arrive(
        self, uint64_t key_hash, key, uint64_t hash, token, Row* row, double time, reading, Chances chances, bint plain
    ) except NULL nogil:
        """Classify an event that has been read and vetted, and lend the token of its class.

        `time` is NaN if there was none. The probabilities are added to `chances`, unless that is None, as it must be
        for a call that is `plain`.
        """
        cdef Index* ids = &self.buffer.index
        cdef bint timed = not plain and self.clock.ttl != 0, by_wall = isnan(time), crowded_out = False
        cdef double now = 0
        cdef int64_t number = self.buffer.end, cell_number = 1
        cdef Cell* cell = &self.solo
        cdef Event* event
        if not plain and self.keyed:  # first, so that its cache misses overlap the id's
            cell_number = index_find(&self.slab.keys.index, key_hash, key)
        if number - ids.floor < self.room and not index_reserve(ids, number, number - ids.floor + 1):
            raise_memory_error()
        cdef int64_t* bucket = index_bucket(ids, hash)
        cdef int64_t earlier = index_follow(ids, bucket[0], hash, token)
        if unlikely(timed):
            time = wall_clock() if by_wall else time
            now = clock_after(&self.clock, &self.buffer, time, earlier or number)
        if unlikely(earlier) and self.awaited(earlier, now):
            return self.answer_again(earlier, row, reading, chances)
        if unlikely(timed):
            self.pass_time_of_event(time, now, by_wall)
        if not plain:
            self.input.complete(row, reading, cell_number)
            if unlikely(not cell_number):
                cell_number = self.make_cell(key_hash, key)
            self.before_cell_changes(cell_number)
            cell = self.cell_at(cell_number)
        if number - ids.floor == self.room:
            crowded_out = not plain and unlikely(self.monitor is not None) and self.oldest_is_awaited()
            self.push_out(plain)
        if not plain:
            self.notice_lessons()
        if plain or likely(not self.elaborate and chances is None):
            event = self.admit(cell, cell_number, row.values, NULL, plain)
        else:
            event = self.admit_elaborately(cell, cell_number, row.values, chances)
        index_link_at(ids, bucket, &event.route.entry, number, hash, token)
        cell.pending += 1
        if plain:
            return class_token(self.model_state, event.guess)
        self.use_key(cell, cell_number)
        self.input.keep(event_slot(&self.buffer, event), reading)
        if unlikely(timed):
            event.time = self.clock.time
            span_of(&self.spans, number)[0] += 1
        if unlikely(self.monitor is not None):
            self.watch_event(event, row, time, crowded_out)
        if unlikely(self.early.oldest):
            self.meet_early_label(hash, token)
        return class_token(self.state_in(cell), event.guess)

    cdef inline int pass_time_of_event(self, double time, double now, bint by_wall) except -1 nogil:
        spans_reserve(&self.spans, self.buffer.end)
        cdef int64_t outvoted = clock_outvoted(&self.clock, &self.buffer, time)
        if unlikely(outvoted):
            self.before_restamping(first_stamped_after(&self.buffer, time))
            clock_go_back(&self.clock, &self.buffer, time)
            early_restamp(&self.early, time)
            self.count_wild(outvoted)
            now = time
        return self.pass_time(time, now, self.buffer.end, by_wall)

    cdef bint oldest_is_awaited(self) noexcept nogil:
        cdef int64_t number = self.buffer.index.floor
        return event_at(&self.buffer, number).label == PENDING and not self.is_past(number, self.clock.time)

    cdef bint awaited(self, int64_t number, double now) except -1 nogil:
        """Whether the event that has an id is within its ttl. If not, the id is free for another."""
        if not self.remembered(number, now):
            return False
        if self.is_past(number, now):
            self.before_event_changes(number)
            entry_vacate(&event_at(&self.buffer, number).route.entry)
            return False
        return True

    cdef Event* admit_elaborately(
        self, Cell* cell, int64_t cell_number, const double* x, Chances chances
    ) except NULL nogil:
        cdef State* state = self.state_in(cell)
        cdef bint presumes = self.spec.silence != NULL and self.default_label is not None
        cdef Delays* delays = self.delays_of(cell_number) if presumes else NULL
        cdef Extra* extra = NULL
        cdef bint keeps_answer = chances is not None or self.monitor is not None
        self.elaborate = True
        self.add_named_classes(state)
        if delays:
            self.presume_due(cell_number)
        if self.extras.first or self.needs_extras() or keeps_answer:
            extra = extras_reserve(&self.extras, self.buffer.end)
        cdef Answer* answer = answer_new(scores_total(&self.scores), state.classes) if keeps_answer else <Answer*>NULL
        cdef Event* event = NULL
        try:
            event = self.admit(cell, cell_number, x, &answer.probabilities[0] if answer else <double*>NULL, False)
        finally:
            if not event:
                free(answer)
        if answer:
            extra.answer = answer
        if chances is not None:
            self.spell(answer, state, chances)
        if delays:
            delays_push(delays, &self.extras, self.buffer.end - 1, delays_deal(&delays.record))
        return event

    cdef PyObject* answer_again(self, int64_t number, Row* row, reading, Chances chances) except NULL nogil:
        cdef Event* event = event_at(&self.buffer, number)
        cdef State* state = self.state_in(self.cell_at(event.cell))
        cdef const Extra* extra = extra_at(&self.extras, number)
        cdef Answer* answer
        if chances is not None and extra and extra.answer:
            self.spell(extra.answer, state, chances)
        elif chances is not None:  # it came through `classify`, which keeps none
            self.input.complete(row, reading, event.cell)
            answer = answer_new(scores_total(&self.scores), state.classes)
            try:
                guess = self.spec.predict(self.spec, state, row.values, answer.probabilities) if state.classes else -1
                guess = self.input.final_guess(guess, state.classes, answer.probabilities)
                odds_to_probabilities(answer.probabilities, state.classes, guess)
                self.spell(answer, state, chances)
            finally:
                free(answer)
        return class_token(state, event.guess)

    cdef inline void notice_lessons(self) noexcept nogil:
        """Self-training must also start over when the model has been trained behind the stream's back."""
        if unlikely(self.solo_extra.trainer != NULL) and self.lessons_seen != self.model.lessons:
            self.lessons_seen, self.solo_extra.trainer.progress.stale = self.model.lessons, True
