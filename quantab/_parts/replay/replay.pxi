# A replay's calls and its snapshot.

cdef class ReplayBase(Replaying):
    def __init__(self, model, *, delay, in_order, keyed, self_train):
        self.delay = max(1, as_count(delay, "delay", 0, INT64_MAX // 4))
        self.attach(model, as_flag(keyed, "keyed"), as_flag(self_train, "self_train"))
        self.in_order = as_flag(in_order, "in_order")
        self.model.add_follower(self)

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
        cdef Transaction change = Transaction(self.model, width, "each row of X", rows.names, rows.work())
        with self.input.all_or_nothing(), change:
            self.broken = True
            if self.width != self.spec.features:
                self.lay_out(1)
            labels = self.model.list_labels(values)
            if self.model.labels.count > MAX_CLASSES:
                token = <object>label_at(&self.model.labels, MAX_CLASSES + 1).token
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
                for number in range(1, self.slab.keys.end):  # no key ever goes or moves, so its number is its place
                    self.write_cell(cells, None, labels, number, False)
            elif self_train and self.width:
                write_trainer(cells, labels, self.spec, &untrained)
            for number in range(self.buffer.index.floor, self.buffer.end):
                event = event_at(&self.buffer, number)
                if event.label == PENDING:
                    self.write_event(events, event, event.cell if self.keyed else 1, self_train)
                    events.put_tagged(TAG_INT, number)
                    self.input.write_slot(events, event_slot(&self.buffer, event))
        return {
            "counts": {name: 0 for name, _ in FIRST_COUNTERS}, "recent": [0, 0],
            "clock": -DBL_MAX, "follows_wall": False, "first_event": 1 if self.width else None,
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
            state = {"any_arrived": self.any_arrived, "tallies": tallies.finish()}
            return self.export({}, state, self.fix_moment(None))

    def _restore(self, state):
        cdef ByteReader tallies = ByteReader(state["tallies"], "tallies")
        self.restore(state, False)
        expect(self.model is not None and self.model.labels.count <= MAX_CLASSES, "number of labels")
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
