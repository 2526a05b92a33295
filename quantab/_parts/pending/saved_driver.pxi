# A driver's cells and events in a snapshot. A subclass adds what it keeps in a route and beside a cell.
#
# A save may be under way between calls (moment.pxi). So whatever changes the saved part of a cell, an event or its
# extra, or moves a cell in the order of use, must first call one of the `before_` methods.

cdef class SavedDriver(Driver):
    cdef list moments  # of the saves that are under way; None if there are none

    cdef inline void before_cell_changes(self, int64_t number) noexcept nogil:
        self.before_records_change(CELL_WALK, number, number + 1)

    cdef inline void before_event_changes(self, int64_t number) noexcept nogil:
        self.before_records_change(EVENT_WALK, number, number + 1)

    cdef void before_everything_changes(self) noexcept:
        for walk in range(<int>EARLY_WALK + 1):
            self.before_records_change(walk, 0, INT64_MAX)

    cdef inline void before_records_change(self, int walk, int64_t first, int64_t end) noexcept nogil:
        if unlikely(self.moments is not None):
            come_back()
            self.set_records_aside(walk, first, end)

    cdef void set_records_aside(self, int walk, int64_t first, int64_t end) noexcept with gil:
        for moment in self.moments:
            (<Moment>moment).keep(walk, first, end)

    def _refuse_if_interrupted(self):
        self.lock.refuse_if_interrupted()

    cdef int write_route(self, ByteWriter writer, LabelWriter labels, const Event* event) except -1:
        raise NotImplementedError

    cdef int read_route(self, ByteReader reader, LabelList labels, Event* event, int64_t number) except -1:
        """Must leave the route safe to free before it raises."""
        raise NotImplementedError

    cdef int write_beside_cell(self, ByteWriter writer, int64_t number) except -1:
        return 0

    cdef Moment fix_moment(self, Moment moment):
        """None gives one that `export` writes at once."""
        moment = Moment() if moment is None else moment
        moment.fix(self)
        return moment

    cdef Exported export(self, dict parameters, dict state, Moment moment):
        cdef Exported exported = Exported(
            type(self), {**self._parameters(), "model": self.subject._export(), **parameters}, {
                **state,
                "first_event": self.buffer.index.floor if self.width else None,
                "labels": moment.labels.tokens,
                "cells": moment.walk(CELL_WALK).run,
                "events": moment.walk(EVENT_WALK).run,
                "extras": moment.walk(EVENT_WALK).beside,
            },
        )
        if moment.driver is not None:  # the caller writes it in slices
            return exported
        moment.write_slice(INFINITY, INT64_MAX)
        return moment.complete(exported, {})

    cdef int write_cell(
        self, ByteWriter writer, ByteWriter beside, LabelWriter labels, int64_t number, bint with_trainer
    ) except -1:
        cdef Cell* cell = self.cell_at(number)
        cdef double used = self.extra_of(cell).used if self.max_keys else 0
        if self.keyed:
            write_entry(writer, &cell.entry)
            writer.put(&used, 8)
            write_state(writer, labels, self.spec, &cell.state)
            self.input.write_key(writer, number)
        if with_trainer:
            write_trainer(writer, labels, self.spec, self.trainer_of(cell))
        return self.write_beside_cell(beside, number)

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
        cdef double used
        if self.self_train and not self.keyed:
            read_trainer(reader, labels, self.spec, self.solo_extra.trainer)
        while self.keyed and reader.left:
            token = reader.get_name()
            hash = token_hash(token)
            expect(not index_find(&self.slab.keys.index, hash, token), "keys: one is there twice")
            number = slab_add(&self.slab, self.spec, hash, token, 0)
            cell = slab_cell(&self.slab, number)
            reader.get(&used, 8)
            expect(not isnan(used), "time of a key")
            if self.max_keys:
                self.extra_of(cell).used = used
            read_state(reader, labels, self.spec, &cell.state)
            self.input.read_key(reader, number, cell.state.classes)
            if self.self_train:
                self.give_trainer(cell)
                read_trainer(reader, labels, self.spec, self.trainer_of(cell))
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
            trainer_link(self.trainer_of(cell), &self.buffer, number)
        self.read_route(reader, labels, event, number)
        return self.input.read_slot(reader, event_slot(&self.buffer, event), event.label == PENDING)

    cdef int check_trainers(self) except -1:
        cdef uint32_t number = self.first_cell()
        cdef int64_t link
        cdef Cell* cell
        while number:
            cell = self.cell_at(number)
            for link in (self.trainer_of(cell).progress.cursor, self.trainer_of(cell).progress.restart):
                if link:
                    expect(self.buffer.index.floor <= link < self.buffer.end, "event in self-training")
                    expect(event_at(&self.buffer, link).cell == number, "event in self-training")
            number = cell.newer
        return 0
