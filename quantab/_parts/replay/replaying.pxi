# History through the steps of a Stream or Fleet, a chunk at a time and without the GIL. Times are integers that are
# only ever compared; quantab/evaluation/_clock.py makes them.

cdef enum:
    RETIRE_EVERY = 256


cdef class Replaying(SavedDriver):
    cdef int64_t delay  # in rows, where there are no times
    cdef bint in_order  # labels arrive in the order of their rows, so the buffer is the schedule
    cdef bint any_arrived, broken
    cdef int64_t next_due
    cdef int64_t steps  # rows and labels so far, for pacing
    cdef Schedule schedule
    cdef Pages tallies  # by cell
    cdef int64_t tallies_end

    def __cinit__(self):
        pages_init(&self.tallies, sizeof(Tally), SMALL_PAGE, 1)
        self.tallies_end = self.next_due = 1

    def __dealloc__(self):
        self.stop_following()
        for number in range(1, self.tallies_end):
            free(self.tally(number).counts)
        pages_free(&self.tallies)
        free(self.schedule.heap)

    cdef inline Tally* tally(self, int64_t cell) noexcept nogil:
        return <Tally*>pages_at(&self.tallies, cell)

    cdef int add_tallies(self) except -1:
        while self.tallies_end < (self.slab.keys.end if self.keyed else 2):
            if not pages_reach(&self.tallies, self.tallies_end):
                raise MemoryError()
            memset(self.tally(self.tallies_end), 0, sizeof(Tally))
            self.tallies_end += 1
        return 0

    cdef inline int pace(self, Transaction change) except -1 nogil:
        self.steps += 1
        return change.pace(self.steps)

    cdef inline int deliver(self, Event* event, int64_t number) except -1 nogil:
        cdef Cell* cell = self.cell_at(event.cell)
        cdef State* state = self.state_in(cell)
        cdef Label* label = event.route.due.label
        cdef int k = class_with(state, label)
        cdef Fault fault = step_teach(self.spec, state, event_note(event), k, label, weight_at(&self.extras, number))
        if unlikely(fault):
            with gil:
                self.model.fail(fault, state, event_note(event), k, <object>label.token, number - 1)
        self.mark_learned(cell, event, number, k)
        event.route.due.label = NULL
        self.any_arrived = True
        self.input.learn(event_slot(&self.buffer, event), event.cell, k, state.classes)
        self.let_go(event)
        self.input.after_label()
        cdef Tally* tally = self.tally(event.cell)
        if unlikely(k >= tally.room) and tally_grow(tally, 2 * k + 2):
            raise_memory_error()
        tally_add(tally, k, label)
        return 0

    cdef inline int deliver_until(self, int64_t now, Transaction change) except -1 nogil:
        cdef Event* event
        cdef int64_t number
        while self.in_order and self.next_due < self.buffer.end:
            event = event_at(&self.buffer, self.next_due)
            if event.route.due.label:
                if event.route.due.arrival > now:
                    break
                self.deliver(event, self.next_due)
                self.pace(change)
            self.next_due += 1
        while unlikely(self.schedule.size) and self.schedule.heap[0].time <= now:
            number = schedule_pop(&self.schedule)
            self.deliver(event_at(&self.buffer, number), number)
            self.pace(change)
        return 0

    cdef void retire_settled(self) noexcept nogil:
        cdef int64_t stop = self.buffer.end - self.self_train * (DEFAULT_CAPACITY - 1)
        while self.buffer.index.floor < stop and not event_at(&self.buffer, self.buffer.index.floor).route.due.label:
            self.retire()
        self.next_due = max(self.next_due, self.buffer.index.floor)

    cdef inline int enqueue(self, const History* history, Rows rows, Py_ssize_t i) except -1 nogil:
        """Queue row i until its label is due, and give its guess as a Label's number."""
        cdef int64_t number = self.buffer.end, cell_number = history.cells[i] if history.cells else 1
        cdef Cell* cell = self.cell_at(cell_number)
        cdef double* odds = history.odds
        if unlikely(history.weights != NULL or self.extras.first != 0):
            extras_reserve(&self.extras, number).weight = history.weights[i] if history.weights else 1
        cdef Event* event = self.admit(cell, cell_number, self.input.complete_row(rows, i, cell_number), odds, False)
        self.input.keep_row(event_slot(&self.buffer, event), rows, i)
        cdef int guess = event.guess
        if odds:
            history_record(history, i, self.state_in(cell), guess, self.tally(cell_number))
        if likely(history.truths[i] >= 0):
            event.route.due.label = history.labels[history.truths[i]]
            event.route.due.arrival = history.arrivals[i] if history.times else number + self.delay
            if not self.in_order:
                schedule_push(&self.schedule, Arrival(event.route.due.arrival, number))
        else:
            event.route.due.label, event.label = NULL, FORGOTTEN
            self.let_go(event)
        return class_label(self.state_in(cell), guess).number if guess >= 0 else 0

    cdef int run(self, History* history, Rows rows, Transaction change) except -1 nogil:
        cdef Py_ssize_t i
        cdef bint can_sweep = self.in_order and history.X and not (
            history.times or self.keyed or self.self_train or self.spec.observe or self.spec.refuses
        )
        for i in range(history.rows):
            if can_sweep and max(self.delay, history.unscored + COUNTING_LAG) <= i <= history.rows - self.delay:
                return self.sweep(history, rows, i, change)
            self.pace(change)
            self.deliver_until(history.times[i] if history.times else self.buffer.end, change)
            if unlikely(self.self_train or i % RETIRE_EVERY == 0):
                self.retire_settled()
            history.guesses[i] = self.enqueue(history, rows, i)
            history.unscored += not self.any_arrived
            if likely(history.truths[i] >= 0):
                tally = self.tally(history.cells[i] if history.cells else 1)
                tally_score(tally, history.labels[history.truths[i]], &history.hits)
        return 0

    cdef int sweep(self, History* history, Rows rows, Py_ssize_t row, Transaction change) except -1 nogil:
        """Replay a chunk from `row` on without queueing. What is pending must be the `delay` rows before it."""
        cdef State* state = self.model_state
        cdef int64_t first_due = self.buffer.end + history.rows - row - self.delay
        cdef Sweep sweep
        cdef Event* event
        cdef int guess
        sweep_init(&sweep, state, history, row, self.delay, self.tally(1))
        while sweep.row < history.rows:
            change.pace(self.steps + sweep.row)
            sweep.stop = min(history.rows, change.pacer.next_glance - self.steps)
            fault = sweep_prepare(self.spec, state, &sweep)
            if fault:
                token = history.labels[history.truths[sweep.row - self.delay]].token
                self.model.fail_from_afar(fault, state, NULL, state.classes, <object>token)
            sweep_run(self.spec, state, &sweep)
        self.steps += history.rows
        index_free(&self.buffer.index)
        buffer_init(&self.buffer, self.spec, False, False, first_due)
        self.next_due, history.odds = first_due, NULL  # the last rows have had their answers
        for row in range(history.rows - self.delay, history.rows):
            self.enqueue(history, rows, row)
            event, guess = event_at(&self.buffer, self.buffer.end - 1), history.guesses[row]
            event.guess = class_with(state, label_at(&self.model.labels, guess)) if guess else -1
        return 0
