# A driver's cells and events in a snapshot. A subclass adds what it keeps in a route and beside a cell.

cdef class SavedDriver(Driver):
    def _refuse_if_interrupted(self):
        self.lock.refuse_if_interrupted()

    cdef int write_route(self, ByteWriter writer, LabelWriter labels, const Event* event) except -1:
        raise NotImplementedError

    cdef int read_route(self, ByteReader reader, LabelList labels, Event* event, int64_t number) except -1:
        """Must leave the route safe to free before it raises."""
        raise NotImplementedError

    cdef Exported export(self, dict parameters, dict state):
        cdef LabelWriter labels = LabelWriter(self.model.labels.end)
        cdef ByteWriter cells = ByteWriter(self.slab.keys.count * self.slab.keys.index.records.stride)
        self.write_cells(cells, labels, self.self_train)
        events = self.write_events(labels)
        extras = write_extras(&self.extras, &self.buffer)
        return Exported(type(self), {**self._parameters(), "model": self.subject._export(), **parameters}, {
            **state,
            "first_event": self.buffer.index.floor if self.width else None,
            "labels": labels.tokens.finish(),
            "cells": cells.finish(),
            "events": events,
            **({"extras": extras} if extras else {}),
        })

    cdef int write_cells(self, ByteWriter writer, LabelWriter labels, bint with_trainers) except -1:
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
            if with_trainers:
                write_trainer(writer, labels, self.spec, cell.trainer)
            number = cell.newer
        return 0

    cdef bytearray write_events(self, LabelWriter labels):
        cdef int64_t events = self.buffer.end - self.buffer.index.floor
        cdef ByteWriter writer = ByteWriter(events * self.buffer.index.records.stride)
        cdef Event* event
        cdef Cell* cell
        for number in range(self.buffer.index.floor, self.buffer.end):
            event = event_at(&self.buffer, number)
            cell = self.owner(event, number)
            self.write_event(writer, event, cell.place if cell else 0, self.self_train)
            self.write_route(writer, labels, event)
            self.input.write_slot(writer, event_slot(&self.buffer, event))
        return writer.finish()

    cdef int write_event(self, ByteWriter writer, const Event* event, uint32_t place, bint with_x) except -1:
        """All that comes before its route."""
        writer.put(&event.time, 8)
        writer.put(&place, 4)
        writer.put(&event.guess, 2)
        writer.put(&event.label, 2)
        write_note(writer, self.spec, event_note(event))
        return writer.put(event_x(&self.buffer, event), with_x * self.width * 8)

    cdef int restore(self, state, bint spelled) except -1:
        respell = state.get("respell", {})  # functions, so never from a file
        cdef ByteReader cells = ByteReader(state["cells"], "cells", respell.get("key"))
        cdef ByteReader events = ByteReader(state["events"], "events", respell.get("id"))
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
            if "extras" in state:
                self.give_extras()
                extras = ByteReader(state["extras"], "extras", respell.get("label"))
                read_extras(extras, &self.extras, &self.buffer, self.model.takes_weights)
        cells.finish()
        return events.finish()

    cdef int give_extras(self) except -1:
        for number in range(self.buffer.index.floor, self.buffer.end if not self.extras.first else 0):
            extras_reserve(&self.extras, number)
        return 0

    cdef int read_cells(self, ByteReader reader, LabelList labels) except -1:
        cdef Cell* cell
        cdef uint64_t hash
        if self.self_train and not self.keyed:
            read_trainer(reader, labels, self.spec, self.solo.trainer)
        while self.keyed and reader.left:
            token = reader.get_name()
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
        read_note(reader, self.spec, event_note(event))
        expect(event.cell <= self.slab.keys.count if self.keyed else event.cell == 1, "key of an event")
        expect(isfinite(event.time), "time of an event")
        cdef Cell* cell = self.owner(event, number)
        cdef State* state = self.state_in(cell) if cell else NULL
        if state:
            expect(-1 <= event.guess < state.classes, "guess for an event")
            expect(RIGHT_AND_DROPPED <= event.label < state.classes, "class of an event")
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
