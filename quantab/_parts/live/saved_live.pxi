# A Stream or Fleet in a snapshot. What a stream does not use is left out.

cdef class SavedLive(Upkeep):
    _later_defaults = {"classes": None, "default_label": None, "early_labels": 0, "monitor": False}

    def __dealloc__(self):
        self.stop_following()

    def _parameters(self):
        with self.lock:
            return {"model": self.subject, "capacity": self.room, "ttl": self.clock.ttl or None}

    cdef dict label_parameters(self):
        with self.lock:
            return {
                "classes": [unseal(token) for token in self.classes.tokens()] if self.only_named else None,
                "default_label": unseal(self.default_label),
                "early_labels": self.early_limit,
                "monitor": self.monitor is not None,
            }

    def _export(self, Moment moment=None):
        """With a moment, the long runs are left for that to write."""
        self.check_attached()
        with self.lock:
            self.notice_lessons()
            moment = self.fix_moment(moment)
            given, parameters = self.label_parameters(), {}
            if self.only_named:
                parameters["classes"] = {"$values": pack(given["classes"])}
            state = {
                "counts": scores_by_name(&self.scores, False),
                "recent": [self.scores.recent_correct, self.scores.recent_scored],
                **export_clock(&self.clock),
            }
            if self.early.oldest:
                moment.walks.append(EarlyWalk(self))
                state["early"] = moment.walk(EARLY_WALK).run
            if self.monitor is not None:
                state["monitor"] = self.monitor.export()
            if self.default_label is not None:
                parameters["default_label"] = {"$value": pack([given["default_label"]])}
                state["silence"] = self.export_silence(moment)
            return self.export(parameters, state, moment)

    cdef int write_beside_cell(self, ByteWriter writer, int64_t number) except -1:
        if self.default_label is not None and self.spec.silence != NULL:
            writer.put(&self.delays_of(number).record, sizeof(DelayRecord))
        return 0

    cdef dict export_silence(self, Moment moment):
        return {
            "unsettled": self.unsettled,
            "pushed_out": self.pushed_out,
            "reports": [self.reports, self.lost_reports],
            "delays": moment.walk(CELL_WALK).beside,
        }

    def _restore(self, state):
        cdef int64_t pending = 0
        self.restore(state, self.keyed)
        self.lessons_seen = self.model.lessons
        restore_scores(&self.scores, state)
        restore_clock(&self.clock, state)
        if self.clock.ttl:
            self.count_spans()
        read_early(ByteReader(state.get("early", b""), "early labels"), &self.early, self.model.takes_weights)
        expect(self.early.ids.count <= self.early_limit, "number of early labels")
        if self.needs_extras():
            self.give_extras()
        if self.default_label is not None:
            self.restore_silence(state["silence"])
        self.restore_queues()
        if self.monitor is not None:
            self.monitor.restore(ByteReader(state["monitor"], "monitor"))
        self.elaborate |= self.extras.first != 0
        for number in range(1, self.slab.keys.end if self.keyed else 2):
            pending += self.cell_at(number).pending
        pending += scores_total(&self.scores) + self.scores.counts[<int>DROPPED]
        expect(pending == self.buffer.end - 1, "counts: they do not add up")
        expect(self.slab.keys.count <= (self.max_keys or MAX_KEYS), "number of keys")

    cdef int restore_silence(self, state) except -1:
        cdef ByteReader delays = ByteReader(state["delays"], "delays")
        cdef uint32_t cell = self.first_cell() if self.spec.silence else 0
        self.unsettled = as_count(state["unsettled"], "unsettled", self.buffer.index.floor, self.buffer.end)
        self.pushed_out = as_finite(state["pushed_out"], "pushed_out")
        self.reports, self.lost_reports = [as_finite(count, "reports") for count in state["reports"]]
        expect(0 <= self.lost_reports <= self.reports <= 1e6, "counts of reports")
        for number in range(self.buffer.index.floor, self.buffer.end):
            label = event_at(&self.buffer, number).label
            expect(label == FORGOTTEN or (label == PENDING) == (number >= self.unsettled), "order of settled events")
        while cell:
            delays.get(&self.delays_of(cell).record, sizeof(DelayRecord))
            expect(delays_are_sound(&self.delays_of(cell).record), "delays")
            cell = self.cell_at(cell).newer
        return delays.finish()

    cdef int restore_queues(self) except -1:
        cdef const Extra* extra
        cdef const Event* event
        for number in range(self.buffer.index.floor, self.buffer.end if self.extras.first else 0):
            event, extra = event_at(&self.buffer, number), extra_at(&self.extras, number)
            if extra.queue or extra.held:
                expect(self.default_label is not None and event.label == PENDING, "label that is held")
                expect(self.spec.silence != NULL or not extra.queue, "event to be presumed")
            if extra.queue and event.cell:
                delays_push(self.delays_of(event.cell), &self.extras, number, extra.queue - 1)
        return 0

    cdef int write_route(self, ByteWriter writer, LabelWriter labels, const Event* event) except -1:
        return write_entry(writer, &event.route.entry)

    cdef int read_route(self, ByteReader reader, LabelList labels, Event* event, int64_t number) except -1:
        cdef int64_t count = self.buffer.end - self.buffer.index.floor
        cdef Cell* cell = self.owner(event, number)
        token = reader.get_name(True)
        # With a default label, an event that is past its ttl gives up its id to the next that brings the same.
        expect(event.label != FORGOTTEN or token is None, "id of a forgotten event")
        expect(event.label == FORGOTTEN or token is not None or self.default_label is not None, "id of an event")
        expect(count <= self.room, "number of events")
        if not index_reserve(&self.buffer.index, number, count):
            raise MemoryError()
        if token is not None:
            expect(not index_find(&self.buffer.index, token_hash(token), token), "ids: one is there twice")
            index_link(&self.buffer.index, &event.route.entry, number, token_hash(token), token)
        if event.label == PENDING and cell:
            cell.pending += 1
        elif event.label == PENDING:
            self.orphans_end = self.buffer.end
        return 0
