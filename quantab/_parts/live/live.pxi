# What Stream and Fleet share: finding events by id, forgetting them, and keeping the score.

class Outcome(enum.StrEnum):
    """What became of a label."""

    __module__ = "quantab"

    CORRECT = "correct"
    WRONG = "wrong"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"


cdef enum:
    WRONG, CORRECT, DUPLICATE, CONFLICT, UNKNOWN, DROPPED, COUNTERS

cdef tuple OUTCOMES = (Outcome.WRONG, Outcome.CORRECT, Outcome.DUPLICATE, Outcome.CONFLICT, Outcome.UNKNOWN)
cdef tuple COUNTER_NAMES = ("wrong", "correct", "duplicates", "conflicts", "unknown", "dropped")
cdef double RECENT_RATE = 0.01


cdef class Live(Driver):
    cdef int64_t capacity, max_keys
    cdef int64_t counts[COUNTERS]
    cdef double recent_correct, recent_scored
    cdef int64_t orphans_end  # pending events of keys that have gone are all below this
    cdef Expiry expiry
    cdef uint64_t lessons_seen

    def __dealloc__(self):
        for number in range(self.buffer.index.floor, self.buffer.end):
            entry_vacate(&event_at(&self.buffer, number).route.entry)
        pages_free(&self.expiry.spans)

    cdef int configure(self, model, capacity, ttl, bint keyed, max_keys, bint self_train) except -1:
        cdef int64_t events = as_count(capacity, "capacity", 1, MAX_CAPACITY)
        cdef int64_t keys = 0 if max_keys is None else as_count(max_keys, "max_keys", 1, MAX_KEYS)
        cdef double seconds = 0 if ttl is None else as_seconds(ttl, "ttl")
        if ttl is not None and seconds <= 0:
            raise ValueError(f"ttl must be positive, got {brief(ttl)}")
        self.attach(model, keyed, self_train)
        self.capacity, self.max_keys, self.expiry.ttl, self.expiry.clock = events, keys, seconds, -DBL_MAX
        return 0

    cdef inline int64_t remembered(self, uint64_t hash, token, double now) except -1:
        """The number of the event with this id, or 0."""
        cdef int64_t number = index_find(&self.buffer.index, hash, token)
        cdef Event* event
        if number and unlikely(self.keyed or self.expiry.ttl != 0):
            event = event_at(&self.buffer, number)
            if not self.owner(event, number) or (self.expiry.ttl and is_expired(&self.expiry, event.time, now)):
                self.forget(event, number)
                return 0
        return number

    cdef inline void stop_waiting(self, Cell* cell, int64_t number) noexcept:
        if cell:
            cell.pending -= 1
        if unlikely(self.expiry.ttl != 0):
            span_of(&self.expiry, number)[0] -= 1

    cdef inline int forget(self, Event* event, int64_t number) except -1:
        cdef Cell* cell
        if event.label == PENDING:
            cell = self.owner(event, number)
            self.counts[<int>DROPPED] += cell != NULL  # else it was counted when its key went
            self.stop_waiting(cell, number)
            self.input.let_go(event_slot(&self.buffer, event))
        event.label = FORGOTTEN
        entry_vacate(&event.route.entry)
        return 0

    cdef inline int forget_oldest(self) except -1:
        self.forget(event_at(&self.buffer, self.buffer.index.floor), self.buffer.index.floor)
        self.retire()
        return 0

    cdef void remove_key(self, int64_t number) noexcept:
        cdef Cell* cell = slab_cell(&self.slab, number)
        if cell.pending:
            self.counts[<int>DROPPED] += cell.pending
            self.orphans_end = self.buffer.end
        slab_remove(&self.slab, &self.model.labels, number)

    cdef inline void use_key(self, Cell* cell, int64_t number) noexcept:
        if self.max_keys:
            cell.used = self.expiry.clock
            slab_unlink(&self.slab, cell)
            slab_append(&self.slab, cell, number)

    cdef int64_t make_cell(self, key) except 0:
        if self.slab.keys.count == (self.max_keys or MAX_KEYS):
            self.remove_key(self.slab.oldest)
        return self.add_key(token_hash(key), key)

    cdef inline object answer(self, key, id, x, time):
        """`classify`, for a key that has been sealed."""
        cdef Row row
        self.check_attached()
        token = seal(id, "id")
        cdef double seconds = read_time(time)
        keepsake = self.input.read(x, seconds, &row)
        self.input.begin(self.lock)
        try:
            guess = self.arrive(key, token, &row, seconds, keepsake)
        finally:
            self.input.end(self.lock)
        self.input.accept(&row, x, self.lock)
        return guess

    cdef inline object arrive(self, key, token, Row* row, double time, keepsake):
        """Classify an event whose arguments have been read. `time` is NaN if there was none."""
        cdef uint64_t hash = token_hash(token)
        cdef bint by_wall = isnan(time)
        cdef int64_t number, cell_number = 1
        cdef Event* event
        cdef Cell* cell
        if unlikely(row.size != self.width or row.size != self.spec.features):
            self.model.fit_width(row.size, "x")
            self.lay_out(1)
        if self.keyed:  # first, so that its cache misses overlap the id's
            cell_number = index_find(&self.slab.keys.index, token_hash(key), key)
        if unlikely(self.expiry.ttl != 0) and by_wall:
            time = wall_clock()
        number = self.remembered(hash, token, greater(time, self.expiry.clock))
        if unlikely(number):
            event = event_at(&self.buffer, number)
            return class_value(self.state_in(self.cell_at(event.cell)), event.guess)
        number = self.buffer.end
        if not index_reserve(&self.buffer.index, number, min(number - self.buffer.index.floor + 1, self.capacity)):
            raise MemoryError()
        if unlikely(self.expiry.ttl != 0):
            self.pass_time(time, by_wall)
        self.input.complete(row, keepsake)
        if unlikely(not cell_number):
            cell_number = self.make_cell(key)
        cell = self.cell_at(cell_number)
        if number - self.buffer.index.floor == self.capacity:
            self.forget_oldest()
        self.notice_lessons()
        event = self.admit(cell, cell_number, row.values)
        index_link(&self.buffer.index, &event.route.entry, number, hash, token)
        cell.pending += 1
        self.use_key(cell, cell_number)
        self.input.keep(event_slot(&self.buffer, event), keepsake)
        if unlikely(self.expiry.ttl != 0):
            event.time = self.expiry.clock
            span_of(&self.expiry, number)[0] += 1
        return class_value(self.state_in(cell), event.guess)

    cdef inline void notice_lessons(self) noexcept:
        """Self-training must also start over when the model has been trained behind the stream's back."""
        if unlikely(self.solo.trainer != NULL) and self.lessons_seen != self.model.lessons:
            self.lessons_seen, self.solo.trainer.progress.stale = self.model.lessons, True

    cdef int pass_time(self, double time, bint by_wall) except -1:
        cdef Event* event
        expiry_reserve(&self.expiry, self.buffer.end)
        self.expiry.clock, self.expiry.follows_wall = greater(time, self.expiry.clock), by_wall
        for _ in range(min(RETIRED_A_CALL, self.buffer.end - self.buffer.index.floor)):
            event = event_at(&self.buffer, self.buffer.index.floor)
            if not is_expired(&self.expiry, event.time, self.expiry.clock):
                break
            self.forget_oldest()
        pages_release_before(&self.expiry.spans, self.buffer.index.floor >> SPAN_BITS)
        return 0

    cdef inline int take_label(self, token, label) except -1:
        """Take in a label, and give the index of its outcome."""
        cdef uint64_t hash = token_hash(token)
        cdef int64_t number = self.remembered(hash, token, expiry_now(&self.expiry))
        if unlikely(not number):
            self.counts[<int>UNKNOWN] += 1
            return UNKNOWN
        cdef Event* event = event_at(&self.buffer, number)
        cdef Cell* cell = self.cell_at(event.cell)
        cdef State* state = self.state_in(cell)
        cdef int outcome, k = class_named(state, label)
        if unlikely(event.label != PENDING):
            outcome = DUPLICATE if k == event.label else CONFLICT
            self.counts[outcome] += 1
            return outcome
        self.model.teach(state, event_note(event), k, label)
        self.settle(cell, event, number, k)
        self.stop_waiting(cell, number)
        self.use_key(cell, event.cell)
        outcome = k == event.guess
        self.counts[outcome] += 1
        # Subnormal numbers, where a long run of wrong guesses would lead, are slow.
        self.recent_correct = greater((1 - RECENT_RATE) * self.recent_correct + outcome, 1e-300)
        self.recent_scored = (1 - RECENT_RATE) * self.recent_scored + 1
        self.input.learn(event_slot(&self.buffer, event), k)
        return outcome

    def label(self, id, label):
        """Give the true class of the event `id`, at any time and in any order. Returns an `Outcome`."""
        token, name = seal(id, "id"), seal(label, "label")
        self.check_attached()
        self.input.begin(self.lock)
        try:
            outcome = self.take_label(token, name)
        finally:
            self.input.end(self.lock)
        self.input.after_label()
        return OUTCOMES[outcome]

    cdef int64_t expired_pending(self) noexcept:
        """Pending events that are past their ttl but still in the buffer."""
        cdef double now = expiry_now(&self.expiry)
        cdef int64_t stop, count = 0, number = self.buffer.index.floor
        cdef Event* event
        while self.expiry.ttl and number < self.buffer.end:
            stop = min((number | SPAN_MASK) + 1, self.buffer.end)
            if number >= self.orphans_end and is_expired(&self.expiry, event_at(&self.buffer, stop - 1).time, now):
                count += span_of(&self.expiry, number)[0]
                number = stop
            while number < stop:
                event = event_at(&self.buffer, number)
                if not is_expired(&self.expiry, event.time, now):
                    return count
                count += event.label == PENDING and self.owner(event, number) != NULL
                number += 1
        return count

    cdef dict counters(self):
        return {name: self.counts[i] for i, name in enumerate(COUNTER_NAMES)}

    def _stats(self):
        with self.lock:
            stats = self.counters()
            stats["dropped"] += self.expired_pending()
            stats["events"] = self.buffer.end - 1
            scored = stats["correct"] + stats["wrong"]
            stats["pending"] = stats["events"] - scored - stats["dropped"]
            stats["accuracy"] = stats["correct"] / scored if scored else None
            stats["recent_accuracy"] = round(self.recent_correct / self.recent_scored, 12) if scored else None
        return stats

    def _parameters(self):
        return {"model": self.subject, "capacity": self.capacity, "ttl": self.expiry.ttl or None}

    def _export(self):
        self.check_attached()
        with self.lock:
            self.notice_lessons()
            return self.export({
                "counts": self.counters(),
                "recent": [self.recent_correct, self.recent_scored],
                "clock": self.expiry.clock,
                "follows_wall": self.expiry.follows_wall,
            })

    def _restore(self, state):
        cdef int64_t pending = 0
        self.restore(state, self.keyed)
        self.lessons_seen = self.model.lessons
        for i, name in enumerate(COUNTER_NAMES):
            self.counts[i] = as_count(state["counts"][name], name, 0, INT64_MAX // 8)
        self.recent_correct, self.recent_scored = [as_finite(value, "recent") for value in state["recent"]]
        self.expiry.clock = as_finite(state["clock"], "clock")
        self.expiry.follows_wall = as_flag(state["follows_wall"], "follows_wall")
        for number in range(1, self.slab.keys.end if self.keyed else 2):
            pending += self.cell_at(number).pending
        cdef int64_t scored = self.counts[<int>CORRECT] + self.counts[<int>WRONG]
        expect(pending + scored + self.counts[<int>DROPPED] == self.buffer.end - 1, "counts: they do not add up")
        expect(0 <= self.recent_correct <= self.recent_scored and (self.recent_scored > 0) == (scored > 0), "counts")
        expect(self.slab.keys.count <= (self.max_keys or MAX_KEYS), "number of keys")

    cdef int write_route(self, ByteWriter writer, LabelWriter labels, const Event* event) except -1:
        return write_entry(writer, &event.route.entry)

    cdef int read_route(self, ByteReader reader, LabelList labels, Event* event, int64_t number) except -1:
        cdef int64_t count = self.buffer.end - self.buffer.index.floor
        cdef Cell* cell = self.owner(event, number)
        token = reader.get_token(True)
        expect(count <= self.capacity and (token is None) == (event.label == FORGOTTEN), "events")
        if not index_reserve(&self.buffer.index, number, count):
            raise MemoryError()
        if token is not None:
            expect(not index_find(&self.buffer.index, token_hash(token), token), "ids: one is there twice")
            index_link(&self.buffer.index, &event.route.entry, number, token_hash(token), token)
        if event.label == PENDING and cell:
            cell.pending += 1
        elif event.label == PENDING:
            self.orphans_end = self.buffer.end
        if self.expiry.ttl:
            expiry_reserve(&self.expiry, number)
            span_of(&self.expiry, number)[0] += event.label == PENDING
        return 0
