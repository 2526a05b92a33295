# Events as they come to a Stream or Fleet.

cdef class Live(Labelling):
    cdef uint64_t lessons_seen
    cdef bint elaborate  # an event needs more than its record: named classes, early labels, extras or a monitor

    cdef inline object answer(self, key, id, x, time, dict probabilities):
        """`classify`, for a key that has been sealed. It fills `probabilities`, unless that is None, by token."""
        cdef Row row
        self.check_attached()
        token = seal(id, "id")
        cdef double seconds = read_time(time)
        reading = self.input.read(x, seconds, &row)
        self.input.begin(self.lock)
        try:
            guess = self.arrive(key, token, &row, seconds, reading, probabilities)
        finally:
            self.input.end(self.lock)
        self.input.accept(&row, x, self.lock)
        if unlikely(self.elaborate):
            self.name_new_fields(&row, reading)
            self.input.after_label()
        self.model.give_warning()
        return guess

    cdef object answer_in_full(self, key, id, x, time):
        cdef dict probabilities = {}  # made first, since making it may run the garbage collector
        guess = self.answer(key, id, x, time, probabilities)
        return NEW_TUPLE(PREDICTION, (guess, unseal_keys(probabilities)))

    cdef inline object arrive(self, key, token, Row* row, double time, reading, dict probabilities):
        """Classify an event whose arguments have been read. `time` is NaN if there was none."""
        cdef uint64_t hash = token_hash(token)
        cdef bint by_wall = isnan(time), crowded_out = False
        cdef double now = 0
        cdef int64_t outvoted, number, cell_number = 1
        cdef Event* event
        cdef Cell* cell
        if self.keyed:  # first, so that its cache misses overlap the id's
            cell_number = index_find(&self.slab.keys.index, token_hash(key), key)
        if unlikely(self.spec.heap != NULL):
            self.model.vet(self.state_in(self.cell_at(cell_number)) if cell_number else self.model_state, row, reading)
        if unlikely(row.size != self.width or row.size != self.spec.features):
            self.model.fit_width(row.size, "x")
            self.lay_out(1)
        number = index_find(&self.buffer.index, hash, token)
        if unlikely(self.clock.ttl != 0):
            time = wall_clock() if by_wall else time
            now = clock_after(&self.clock, &self.buffer, time, number or self.buffer.end)
        if unlikely(number) and self.awaited(number, now):
            return self.answer_again(number, row, reading, probabilities)
        number = self.buffer.end
        if not index_reserve(&self.buffer.index, number, min(number - self.buffer.index.floor + 1, self.room)):
            raise MemoryError()
        if unlikely(self.clock.ttl != 0):
            spans_reserve(&self.spans, number)
            outvoted = clock_outvoted(&self.clock, &self.buffer, time)
            if unlikely(outvoted):
                self.before_restamping(first_stamped_after(&self.buffer, time))
                clock_go_back(&self.clock, &self.buffer, time)
                early_restamp(&self.early, time)
                self.count_wild(outvoted)
                now = time
            self.pass_time(time, now, number, by_wall)
        self.input.complete(row, reading, cell_number)
        if unlikely(not cell_number):
            cell_number = self.make_cell(key)
        self.before_cell_changes(cell_number)
        cell = self.cell_at(cell_number)
        if number - self.buffer.index.floor == self.room:
            crowded_out = unlikely(self.monitor is not None) and self.oldest_is_awaited()
            self.push_out()
        self.notice_lessons()
        if likely(not self.elaborate and probabilities is None):
            event = self.admit(cell, cell_number, row.values, NULL)
        else:
            event = self.admit_elaborately(cell, cell_number, row.values, probabilities)
        index_link(&self.buffer.index, &event.route.entry, number, hash, token)
        cell.pending += 1
        self.use_key(cell, cell_number)
        self.input.keep(event_slot(&self.buffer, event), reading)
        if unlikely(self.clock.ttl != 0):
            event.time = self.clock.time
            span_of(&self.spans, number)[0] += 1
        if unlikely(self.monitor is not None):
            self.watch_event(event, row, time, crowded_out)
        if unlikely(self.early.oldest):
            self.meet_early_label(hash, token)
        return class_value(self.state_in(cell), event.guess)

    cdef object arrive_from_within(self, key, token, Rows rows, Py_ssize_t i, double time, dict probabilities):
        """The same for a row of a batch."""
        cdef Row row
        row.values, row.size = <double*>rows.at(i), rows.size
        guess = self.arrive(key, token, &row, time, rows.reading(i), probabilities)
        self.name_new_fields(&row, rows.reading(i))
        return guess

    cdef bint oldest_is_awaited(self) noexcept:
        cdef int64_t number = self.buffer.index.floor
        return event_at(&self.buffer, number).label == PENDING and not self.is_past(number, self.clock.time)

    cdef bint awaited(self, int64_t number, double now) except -1:
        """Whether the event that has an id is within its ttl. If not, the id is free for another."""
        if not self.remembered(number, now):
            return False
        if self.is_past(number, now):
            self.before_event_changes(number)
            entry_vacate(&event_at(&self.buffer, number).route.entry)
            return False
        return True

    cdef Event* admit_elaborately(
        self, Cell* cell, int64_t cell_number, const double* x, dict probabilities
    ) except NULL:
        cdef State* state = self.state_in(cell)
        cdef bint presumes = self.spec.silence != NULL and self.default_label is not None
        cdef Delays* delays = self.delays_of(cell_number) if presumes else NULL
        cdef Extra* extra = NULL
        cdef bint keeps_answer = probabilities is not None or self.monitor is not None
        self.elaborate = True
        self.add_named_classes(state)
        if delays:
            self.presume_due(cell_number)
        if self.extras.first or self.needs_extras() or keeps_answer:
            extra = extras_reserve(&self.extras, self.buffer.end)
        cdef Answer* answer = answer_new(scores_total(&self.scores), state.classes) if keeps_answer else <Answer*>NULL
        cdef Event* event
        try:
            event = self.admit(cell, cell_number, x, &answer.probabilities[0] if answer else <double*>NULL)
        except MemoryError:
            free(answer)
            raise
        if answer:
            extra.answer = answer
        if probabilities is not None:
            self.spell(answer, state, probabilities)
        if delays:
            delays_push(delays, &self.extras, self.buffer.end - 1, delays_deal(&delays.record))
        return event

    cdef object answer_again(self, int64_t number, Row* row, reading, dict probabilities):
        cdef Event* event = event_at(&self.buffer, number)
        cdef State* state = self.state_in(self.cell_at(event.cell))
        cdef const Extra* extra = extra_at(&self.extras, number)
        cdef Answer* answer
        if probabilities is not None and extra and extra.answer:
            self.spell(extra.answer, state, probabilities)
        elif probabilities is not None:  # it came through `classify`, which keeps none
            self.input.complete(row, reading, event.cell)
            answer = answer_new(scores_total(&self.scores), state.classes)
            try:
                guess = self.spec.predict(self.spec, state, row.values, answer.probabilities) if state.classes else -1
                guess = self.input.final_guess(guess, state.classes, answer.probabilities)
                odds_to_probabilities(answer.probabilities, state.classes, guess)
                self.spell(answer, state, probabilities)
            finally:
                free(answer)
        return class_value(state, event.guess)

    cdef inline void notice_lessons(self) noexcept:
        """Self-training must also start over when the model has been trained behind the stream's back."""
        if unlikely(self.solo.trainer != NULL) and self.lessons_seen != self.model.lessons:
            self.lessons_seen, self.solo.trainer.progress.stale = self.model.lessons, True


cdef dict unseal_keys(dict by_token):
    for token in by_token:
        if unlikely(type(token) is tuple):
            return {unseal(token): value for token, value in by_token.items()}
    return by_token
