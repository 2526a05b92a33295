# History through the steps of a Stream or Fleet, a chunk at a time and without the GIL. Times are integers that are
# only ever compared; quantab/evaluation/_clock.py makes them.

cdef enum:
    RETIRE_EVERY = 256


cdef class ReplayBase(SavedDriver):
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
        for number in range(1, self.tallies_end):
            free(self.tally(number).counts)
        pages_free(&self.tallies)
        free(self.schedule.heap)

    def __init__(self, model, *, delay, in_order, keyed, self_train):
        self.delay = max(1, as_count(delay, "delay", 0, INT64_MAX // 4))
        self.attach(model, as_flag(keyed, "keyed"), as_flag(self_train, "self_train"))
        self.in_order = as_flag(in_order, "in_order")

    @property
    def model(self):
        """The model that is trained; with keys, their untouched pattern."""
        return self.subject

    @property
    def rows(self):
        return self.buffer.end - 1

    @property
    def has_keys(self):
        return self.keyed

    @property
    def self_trains(self):
        return self.self_train_asked

    @property
    def keys(self):
        return self.slab.keys.count

    @property
    def due(self):
        """How many labels have yet to arrive."""
        with self.lock:
            return sum([
                event_at(&self.buffer, number).route.due.label != NULL
                for number in range(self.buffer.index.floor, self.buffer.end)
            ])

    cdef inline Tally* tally(self, int64_t cell) noexcept nogil:
        return <Tally*>pages_at(&self.tallies, cell)

    cdef int add_tallies(self) except -1:
        while self.tallies_end < (self.slab.keys.end if self.keyed else 2):
            if not pages_reach(&self.tallies, self.tallies_end):
                raise MemoryError()
            memset(self.tally(self.tallies_end), 0, sizeof(Tally))
            self.tallies_end += 1
        return 0

    cdef inline int64_t count_step(self) noexcept nogil:
        self.steps += 1
        return self.steps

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
        self.input.learn(event_slot(&self.buffer, event), k)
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
                change.pace(self.count_step())
            self.next_due += 1
        while unlikely(self.schedule.size) and self.schedule.heap[0].time <= now:
            number = schedule_pop(&self.schedule)
            self.deliver(event_at(&self.buffer, number), number)
            change.pace(self.count_step())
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
        cdef Event* event = self.admit(cell, cell_number, rows.at(i), odds)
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
            history.times or history.odds or self.keyed or self.self_train or self.spec.observe or self.spec.refuses
        )
        for i in range(history.rows):
            if can_sweep and max(self.delay, history.unscored + COUNTING_LAG) <= i <= history.rows - self.delay:
                return self.sweep(history, rows, i, change)
            change.pace(self.count_step())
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
                with gil:
                    token = <object>history.labels[history.truths[sweep.row - self.delay]].token
                    self.model.fail(fault, state, NULL, state.classes, token)
            sweep_run(self.spec, state, &sweep)
        self.steps += history.rows
        index_free(&self.buffer.index)
        buffer_init(&self.buffer, self.spec, False, False, first_due)
        self.next_due = first_due
        for row in range(history.rows - self.delay, history.rows):
            self.enqueue(history, rows, row)
            event, guess = event_at(&self.buffer, self.buffer.end - 1), history.guesses[row]
            event.guess = class_with(state, label_at(&self.model.labels, guess)) if guess else -1
        return 0

    def _run(
        self, X, truths, list values, keys, list key_values, times, arrivals, seconds, weights, bint last, bint weigh
    ):
        """Replay a chunk; if `last`, deliver every label still due. Codes must be in range.

        If this raises once it has begun, the model is as it was before and the replay is of no more use. Gives the
        guesses as codes, the values of those codes, the confusion matrix, the number of rows before the first label
        arrived, and how often each baseline was right. With `weigh` it adds each row's probabilities, and the classes'
        rates so far, with a column for each value but the first.
        """
        cdef History history
        cdef LabelList labels
        cdef double odds[MAX_CLASSES]
        self.check_attached()
        cdef Rows rows = self.input.read_many(X, seconds, False)
        history_read(&history, rows.count, truths, times, arrivals)
        if self.keyed:
            column_data(keys, cnp.NPY_INT32, history.rows, "keys")
        guesses = np.empty(history.rows, np.int32)
        history.guesses = <int32_t*>cnp.PyArray_DATA(guesses)
        expect(len(values) <= MAX_CLASSES, "number of labels")
        if self.broken:
            raise RuntimeError("this replay has failed before")
        if not history.rows and not self.width:
            return guesses, [None], np.zeros((len(values), 1), np.int64), 0, 0, 0, np.zeros((2, 0, 0))
        history.X, counts = rows.values, self.model.read_weights(weights, rows.count)
        if counts is not None:
            history.weights = <const double*>cnp.PyArray_DATA(counts)
        width = rows.size if rows.count else self.width
        cdef Transaction change = Transaction(self.model, width, "each row of X", rows.names, rows.count)
        with self.input.all_or_nothing(), change:
            self.broken = True
            if self.width != self.spec.features:
                self.lay_out(1)
            labels = self.model.list_labels(values)
            if self.model.labels.count > self.model.class_limit:
                token = <object>label_at(&self.model.labels, self.model.class_limit + 1).token
                self.model.fail(TOO_MANY_CLASSES, NULL, NULL, 0, token)
            if self.keyed:
                tokens = [seal(key, "key") for key in key_values]
                self.check_history(rows, tokens, keys)
                cells = self.cells_for(tokens)[keys]
                history.cells = <const int32_t*>cnp.PyArray_DATA(cells)
            else:
                self.model.check_batch(rows, labels)
            self.add_tallies()
            history.labels, history.label_count = labels.items, labels.count
            confusion = np.zeros((labels.count, self.model.labels.end), np.int64)
            history.confusion, history.columns = <int64_t*>cnp.PyArray_DATA(confusion), self.model.labels.end
            weighed = np.zeros((2, history.rows * weigh, history.columns - 1))
            if weigh:
                history.odds, history.weighed = odds, <double*>cnp.PyArray_DATA(weighed)
            with nogil:
                self.run(&history, rows, change)
                if last:
                    self.deliver_until(INT64_MAX, change)
                self.retire_settled()
                history_count_rest(&history)
            names = [None, *[label_value(label_at(&self.model.labels, n)) for n in range(1, history.columns)]]
        self.broken = False
        self.model.give_warning()
        return guesses, names, confusion, history.unscored, history.hits.majority, history.hits.last, weighed

    cdef cnp.ndarray cells_for(self, list tokens):
        cdef list numbers = []
        for token in tokens:
            numbers.append(
                index_find(&self.slab.keys.index, token_hash(token), token) or self.add_key(token_hash(token), token)
            )
        return np.array(numbers, np.int32)

    cdef int class_dropped(self, int k, token) except -1:
        self.broken |= not self.keyed
        return 0

    def _as_live(self):
        """The state of a Stream or Fleet with this replay's models, and its events whose labels are due pending.

        An event's id is its number. Self-training starts afresh.
        """
        cdef LabelWriter labels = LabelWriter(self.model.labels.end)
        cdef ByteWriter cells = ByteWriter(), events = ByteWriter()
        cdef bint self_train = self.self_train and not self.keyed
        cdef Trainer untrained
        cdef Event* event
        memset(&untrained, 0, sizeof(Trainer))
        with self.lock:
            if self.keyed:
                self.write_cells(cells, labels, False)
            elif self_train and self.width:
                write_trainer(cells, labels, self.spec, &untrained)
            for number in range(self.buffer.index.floor, self.buffer.end):
                event = event_at(&self.buffer, number)
                if event.label == PENDING:
                    self.write_event(events, event, self.cell_at(event.cell).place if self.keyed else 1, self_train)
                    events.put_tagged(TAG_INT, number)
                    self.input.write_slot(events, event_slot(&self.buffer, event))
        return {
            "counts": dict.fromkeys(FIRST_COUNTERS, 0), "recent": [0, 0], "clock": -DBL_MAX, "follows_wall": False,
            "first_event": 1 if self.width else None,
            "labels": labels.tokens.finish(), "cells": cells.finish(), "events": events.finish(),
        }

    def _parameters(self):
        return {"model": self.subject, "keyed": self.keyed, "self_train": self.self_train_asked}

    def _export(self):
        cdef ByteWriter tallies = ByteWriter()
        self.check_attached()
        if self.broken:
            raise RuntimeError("this replay has failed before")
        with self.lock:
            for number in range(1, self.tallies_end):
                write_tally(tallies, self.tally(number), self.state_in(self.cell_at(number)))
            return self.export({}, {"any_arrived": self.any_arrived, "tallies": tallies.finish()})

    def _restore(self, state):
        cdef ByteReader tallies = ByteReader(state["tallies"], "tallies")
        self.restore(state, False)
        expect(self.model is not None and self.model.labels.count <= self.model.class_limit, "number of labels")
        self.any_arrived = as_flag(state["any_arrived"], "any_arrived")
        self.next_due = self.buffer.index.floor
        if self.width:
            self.add_tallies()
        for number in range(1, self.tallies_end):
            read_tally(tallies, self.tally(number), self.state_in(self.cell_at(number)))
        tallies.finish()

    cdef int write_route(self, ByteWriter writer, LabelWriter labels, const Event* event) except -1:
        if event.label == PENDING:
            writer.put_int(labels.place(event.route.due.label))
            writer.put_int(event.route.due.arrival)
        return 0

    cdef int read_route(self, ByteReader reader, LabelList labels, Event* event, int64_t number) except -1:
        expect(event.cell != 0, "key of an event")
        if event.label == PENDING:
            event.route.due.label = labels.read(reader)
            reader.get(&event.route.due.arrival, 8)
            if not self.in_order:
                schedule_push(&self.schedule, Arrival(event.route.due.arrival, number))
        return 0
