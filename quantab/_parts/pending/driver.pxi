# What a stream, a fleet and a replay share: events wait in a buffer for their labels, and each belongs to a cell. With
# keys, the cells are in the slab and the model is only their pattern. Without, there is one cell, whose state is the
# model's own.

@cython.no_gc_clear
cdef class Driver(Saved):
    cdef object subject  # the classifier that the user gave
    cdef Model model
    cdef Input input
    cdef Lock lock
    cdef Spec* spec
    cdef State* model_state
    cdef Buffer buffer
    cdef Slab slab
    cdef Cell solo
    cdef Py_ssize_t width  # the features that buffer and slab are laid out for; 0 before the first event
    cdef bint keyed, self_train

    def __cinit__(self):
        self.lock = Lock()
        self.buffer.end = self.buffer.index.floor = 1

    def __dealloc__(self):
        for number in range(self.buffer.index.floor, self.buffer.end):
            self.input.let_go(event_slot(&self.buffer, event_at(&self.buffer, number)))
        index_free(&self.buffer.index)
        slab_free(&self.slab)
        cell_clear(&self.solo)

    cdef int attach(self, subject, bint keyed, bint self_train) except -1:
        cdef Model model = as_classifier(subject).learner()
        if keyed and model is not subject:
            raise TypeError(f"a {type(subject).__name__} cannot be kept for each key; use one for all keys")
        if keyed:
            subject = model = copy.copy(model)
        if self.model is not None:
            raise TypeError(f"{type(self).__name__} cannot be initialised twice; make a new one")
        self.subject, self.model, self.lock = subject, model, model.lock
        self.spec, self.model_state = &model.spec, &model.state
        self.input, self.keyed, self.self_train = as_classifier(subject).way_in(), keyed, self_train
        return 0

    cdef inline int check_attached(self) except -1:
        if unlikely(self.model is None):
            raise TypeError(f"{type(self).__name__}.__init__ was not called")
        return 0

    cdef int lay_out(self, int64_t first) except -1:
        """Size the buffer and the slab for the model, whose width is now fixed."""
        if self.width:
            raise RuntimeError("the model was reset while events were pending")
        if self.self_train and not self.keyed:
            self.give_trainer(&self.solo)
        buffer_init(&self.buffer, self.spec, self.self_train, self.input.stateful, first)
        slab_init(&self.slab, self.spec)
        self.width = self.spec.features
        return 0

    cdef int give_trainer(self, Cell* cell) except -1:
        cell.trainer = <Trainer*>calloc(1, sizeof(Trainer))
        if not cell.trainer:
            raise MemoryError()
        return 0

    cdef inline Cell* cell_at(self, int64_t number) noexcept nogil:
        return slab_cell(&self.slab, number) if self.keyed else &self.solo

    cdef inline State* state_in(self, Cell* cell) noexcept nogil:
        return &cell.state if self.keyed else self.model_state

    cdef inline Cell* owner(self, const Event* event, int64_t number) noexcept nogil:
        """The cell of an event's key, or NULL if that key has gone."""
        if not self.keyed:
            return &self.solo
        cdef Cell* cell = slab_cell(&self.slab, event.cell) if likely(event.cell) else NULL
        return cell if cell and number >= cell.born else NULL

    cdef inline uint32_t first_cell(self) noexcept:
        return self.slab.oldest if self.keyed else self.width > 0

    cdef int64_t add_key(self, uint64_t hash, token) except 0:
        cdef int64_t number = slab_add(&self.slab, self.spec, hash, token, self.buffer.end)
        cdef Cell* cell = slab_cell(&self.slab, number)
        if state_copy(self.spec, &cell.state, self.model_state):
            slab_remove(&self.slab, &self.model.labels, number)
            raise MemoryError()
        for k in range(cell.state.classes):
            class_label(&cell.state, k).uses += 1
        if self.self_train:
            self.give_trainer(cell)
        return number

    cdef inline Event* admit(self, Cell* cell, uint32_t cell_number, const double* x) except NULL nogil:
        """Guess an event and queue it. The caller fills in its route and slot."""
        cdef Event* event
        cdef State* state = self.state_in(cell)
        if unlikely(not pages_reach(&self.buffer.index.records, self.buffer.end)):
            raise_memory_error()
        event = event_at(&self.buffer, self.buffer.end)
        if likely(not cell.trainer):
            event.guess = step_observe(self.spec, state, x, event_note(event))
        else:
            if trainer_catch_up(cell.trainer, self.spec, state, &self.buffer, self.model.note):
                raise_memory_error()
            step_observe(self.spec, state, x, event_note(event))
            event.guess = trainer_serve(cell.trainer, self.spec, &self.buffer, x, self.model.note)
        event.time, event.cell, event.label = 0, cell_number, PENDING
        self.buffer.end += 1
        return event

    cdef inline void settle(self, Cell* cell, Event* event, int64_t number, int k) noexcept nogil:
        """Exported that an event was learned as class k."""
        event.label = k
        if unlikely(cell.trainer != NULL):
            trainer_note_label(&cell.trainer.progress, number, event_chain(&self.buffer, event))

    cdef inline void retire(self) noexcept nogil:
        """Drop the oldest event, whose route and slot have been let go."""
        cdef int64_t number = self.buffer.index.floor
        cdef Event* event
        if unlikely(self.self_train):
            event = event_at(&self.buffer, number)
            trainer_lose_event(&self.cell_at(event.cell).trainer.progress, number, event_chain(&self.buffer, event))
        self.buffer.index.floor += 1
        pages_release_before(&self.buffer.index.records, number + 1)

    # Snapshots. A subclass adds what it keeps in a route and beside a cell.

    cdef int write_route(self, ByteWriter writer, LabelWriter labels, const Event* event) except -1:
        raise NotImplementedError

    cdef int read_route(self, ByteReader reader, LabelList labels, Event* event, int64_t number) except -1:
        """Must leave the route safe to free before it raises."""
        raise NotImplementedError

    cdef Exported export(self, dict extra):
        cdef LabelWriter labels = LabelWriter(self.model.labels.end)
        cells, events = self.write_cells(labels), self.write_events(labels)
        return Exported(type(self), {**self._parameters(), "model": self.subject._export()}, {
            **extra,
            "first_event": self.buffer.index.floor if self.width else None,
            "labels": labels.tokens.finish(),
            "cells": cells,
            "events": events,
        })

    cdef bytearray write_cells(self, LabelWriter labels):
        cdef ByteWriter writer = ByteWriter(self.slab.keys.count * self.slab.keys.index.records.stride)
        cdef uint32_t place = 0, number = self.first_cell()
        cdef Cell* cell
        while number:
            cell = self.cell_at(number)
            place += 1
            cell.place = place
            if self.keyed:
                write_entry(writer, &cell.entry)
                writer.put(&cell.used, 8)
                write_state(writer, labels, self.spec, &cell.state)
            if self.self_train:
                write_trainer(writer, labels, self.spec, cell.trainer)
            number = cell.newer
        return writer.finish()

    cdef bytearray write_events(self, LabelWriter labels):
        cdef int64_t events = self.buffer.end - self.buffer.index.floor
        cdef ByteWriter writer = ByteWriter(events * self.buffer.index.records.stride)
        cdef Event* event
        cdef Cell* cell
        cdef uint32_t place
        for number in range(self.buffer.index.floor, self.buffer.end):
            event = event_at(&self.buffer, number)
            cell = self.owner(event, number)
            place = cell.place if cell else 0
            writer.put(&event.time, 8)
            writer.put(&place, 4)
            writer.put(&event.guess, 2)
            writer.put(&event.label, 2)
            writer.put(event_note(event), self.spec.note_bytes)
            if self.self_train:
                writer.put(event_x(&self.buffer, event), self.width * 8)
            self.write_route(writer, labels, event)
            self.input.write_slot(writer, event_slot(&self.buffer, event))
        return writer.finish()

    cdef int restore(self, state, bint spelled) except -1:
        cdef ByteReader cells = ByteReader(state["cells"], "cells"), events = ByteReader(state["events"], "events")
        cdef LabelList labels
        self.check_attached()
        if state["first_event"] is not None:
            expect(self.spec.features > 0, "events for a model that has met none")
            self.lay_out(as_count(state["first_event"], "first_event", 1, MAX_RECORD_NUMBER // 2))
            labels = list_labels(&self.model.labels, unpack(state["labels"]), spelled)
            self.read_cells(cells, labels)
            while events.left:
                self.read_event(events, labels)
            if self.self_train:
                self.check_trainers()
        cells.finish()
        return events.finish()

    cdef int read_cells(self, ByteReader reader, LabelList labels) except -1:
        cdef Cell* cell
        cdef uint64_t hash
        if self.self_train and not self.keyed:
            read_trainer(reader, labels, self.spec, self.solo.trainer)
        while self.keyed and reader.left:
            token = reader.get_token()
            hash = token_hash(token)
            expect(not index_find(&self.slab.keys.index, hash, token), "keys: one is there twice")
            cell = slab_cell(&self.slab, slab_add(&self.slab, self.spec, hash, token, 0))
            reader.get(&cell.used, 8)
            expect(not isnan(cell.used), "time of a key")
            read_state(reader, labels, self.spec, &cell.state)
            if self.self_train:
                self.give_trainer(cell)
                read_trainer(reader, labels, self.spec, cell.trainer)
        return 0

    cdef int read_event(self, ByteReader reader, LabelList labels) except -1:
        cdef int64_t number = self.buffer.end
        expect(self.spec.note_bytes < reader.left, "size of an event")
        if not pages_reach(&self.buffer.index.records, number):
            raise MemoryError()
        cdef Event* event = event_at(&self.buffer, number)
        memset(event, 0, self.buffer.index.records.stride)
        self.buffer.end += 1
        reader.get(&event.time, 8)
        reader.get(&event.cell, 4)
        reader.get(&event.guess, 2)
        reader.get(&event.label, 2)
        reader.get(event_note(event), self.spec.note_bytes)
        expect(event.cell <= self.slab.keys.count if self.keyed else event.cell == 1, "key of an event")
        expect(isfinite(event.time), "time of an event")
        cdef Cell* cell = self.owner(event, number)
        cdef State* state = self.state_in(cell) if cell else NULL
        if state:
            expect(-1 <= event.guess < state.classes and FORGOTTEN <= event.label < state.classes, "class of an event")
            expect(note_is_sound(self.spec, state, event_note(event)), "note of an event")
        if self.self_train:
            reader.get(event_x(&self.buffer, event), self.width * 8)
            expect(cell != NULL and row_is_sound(event_x(&self.buffer, event), self.width, self.spec.binary), "event")
            trainer_link(cell.trainer, &self.buffer, number)
        self.read_route(reader, labels, event, number)
        return self.input.read_slot(reader, event_slot(&self.buffer, event), event.label == PENDING)

    cdef int check_trainers(self) except -1:
        cdef uint32_t number = self.first_cell()
        cdef int64_t link
        cdef Cell* cell
        while number:
            cell = self.cell_at(number)
            for link in (cell.trainer.progress.cursor, cell.trainer.progress.restart):
                if link:
                    expect(self.buffer.index.floor <= link < self.buffer.end, "event in self-training")
                    expect(event_at(&self.buffer, link).cell == number, "event in self-training")
            number = cell.newer
        return 0
