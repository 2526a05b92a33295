# The first floor of Stream and Fleet: which events and keys are remembered, and the counts. Watching, Silence,
# Labelling, Live, Upkeep and SavedLive each add a floor.

cdef class Ledger(SavedDriver):
    cdef int64_t room, max_keys  # room: the capacity
    cdef Scores scores
    cdef int64_t orphans_end  # pending events of keys that have gone are all below this
    cdef Clock clock
    cdef Pages spans  # kept up only with a ttl
    cdef Pages delays  # by cell: a pointer to Delays, or NULL
    cdef int64_t delays_end
    cdef dict classes  # those that have been named, by themselves; or None
    cdef bint only_named  # no other label is allowed
    cdef object default_label
    cdef set warned
    cdef Monitor monitor  # or None

    def __cinit__(self):
        pages_init(&self.delays, sizeof(Delays*), SMALL_PAGE, 1)
        self.delays_end, self.warned = 1, set()

    def __dealloc__(self):
        for number in range(self.buffer.index.floor, self.buffer.end):
            entry_vacate(&event_at(&self.buffer, number).route.entry)
        for number in range(1, self.delays_end):
            free((<Delays**>pages_at(&self.delays, number))[0])
        pages_free(&self.delays)
        pages_free(&self.spans)

    cdef int warn_once(self, str message) except -1:
        if message not in self.warned:
            self.warned.add(message)
            self.model.warning = message
        return 0

    cdef inline object read_label(self, label):
        token = seal(label, "label")
        if likely(self.classes is None):
            return token
        named = self.classes.get(token)
        if named is None and self.only_named:
            reason = f"is not one of the classes {brief([unseal(name) for name in self.classes])}"
            raise refusal(ValueError, "classes", f"label {brief(label)}", reason)
        return token if named is None else named

    cdef inline bint needs_extras(self) noexcept:
        return self.model.takes_weights or self.default_label is not None

    cdef int add_named_classes(self, State* state) except -1:
        """Give them to a model that can take a class before its first label."""
        if self.spec.silence != NULL and self.classes is not None and state.classes < len(self.classes):
            for token in self.classes:
                self.model.prepare(state, NULL, class_named(state, token), token)
        return 0

    cdef int spell(self, const Answer* answer, const State* state, dict probabilities) except -1:
        """A named class that the model has not met gets a share that shrinks with each label of another."""
        cdef Py_ssize_t k, known = min(answer.classes, state.classes), unmet = 0
        cdef double share = 0
        if self.classes is not None:
            unmet = len(self.classes)
            for k in range(known):
                unmet -= <object>class_label(state, k).token in self.classes
            share = 1.0 / (answer.scored + 2 * (known + unmet) if known else max(unmet, 1))
            for token in self.classes:
                probabilities[token] = share
        for k in range(known):
            probabilities[<object>class_label(state, k).token] = (&answer.probabilities[0])[k] * (1 - unmet * share)
        return 0

    cdef Delays* delays_of(self, int64_t cell) except NULL:
        while self.delays_end <= cell:
            if not pages_reach(&self.delays, self.delays_end):
                raise MemoryError()
            (<Delays**>pages_at(&self.delays, self.delays_end))[0] = NULL
            self.delays_end += 1
        cdef Delays** place = <Delays**>pages_at(&self.delays, cell)
        if not place[0]:
            place[0] = delays_new()
        return place[0]

    cdef inline void stop_waiting(self, Cell* cell, int64_t number) noexcept:
        if cell:
            cell.pending -= 1
        if unlikely(self.clock.ttl != 0):
            span_of(&self.spans, number)[0] -= 1

    cdef inline int forget(self, Event* event, int64_t number) except -1:
        cdef Cell* cell
        cdef Extra* extra = extra_at(&self.extras, number)
        self.before_event_changes(number)
        if event.label == PENDING:
            cell = self.owner(event, number)
            self.scores.counts[<int>DROPPED] += cell != NULL  # else it was counted when its key went
            self.stop_waiting(cell, number)
            if unlikely(extra != NULL) and extra.queue and cell:
                delays_pop(self.delays_of(event.cell), extra)
        if unlikely(extra != NULL):
            extra_clear(extra)
        self.let_go(event)
        event.label = FORGOTTEN
        entry_vacate(&event.route.entry)
        return 0

    cdef inline int forget_oldest(self) except -1:
        self.forget(event_at(&self.buffer, self.buffer.index.floor), self.buffer.index.floor)
        self.retire()
        return 0

    cdef inline int forget_expired(self, int64_t most) except -1:
        for _ in range(min(most, self.buffer.end - self.buffer.index.floor)):
            if not is_expired(&self.clock, event_at(&self.buffer, self.buffer.index.floor).time, self.clock.time):
                break
            self.forget_oldest()
        return 0

    cdef int64_t expired_pending(self) noexcept:
        """Pending events that are past their ttl but still in the buffer."""
        cdef double now = clock_now(&self.clock)
        cdef int64_t stop, count = 0, number = self.buffer.index.floor
        cdef Event* event
        while self.clock.ttl and number < self.buffer.end:
            stop = min((number | SPAN_MASK) + 1, self.buffer.end)
            if number >= self.orphans_end and is_expired(&self.clock, event_at(&self.buffer, stop - 1).time, now):
                count += span_of(&self.spans, number)[0]
                number = stop
            while number < stop:
                event = event_at(&self.buffer, number)
                if not is_expired(&self.clock, event.time, now):
                    return count
                count += event.label == PENDING and self.owner(event, number) != NULL
                number += 1
        return count

    cdef int count_spans(self) except -1:
        for number in range(self.buffer.index.floor, self.buffer.end):
            spans_reserve(&self.spans, number)
            span_of(&self.spans, number)[0] += event_at(&self.buffer, number).label == PENDING
        return 0

    cdef void remove_key(self, int64_t number) noexcept:
        cdef Cell* cell = slab_cell(&self.slab, number)
        self.before_cell_changes(number)
        if cell.pending:
            self.scores.counts[<int>DROPPED] += cell.pending
            self.orphans_end = self.buffer.end
        if number < self.delays_end:
            free((<Delays**>pages_at(&self.delays, number))[0])
            (<Delays**>pages_at(&self.delays, number))[0] = NULL
        self.input.remove_key(number)
        slab_remove(&self.slab, self.spec, &self.model.labels, number)

    cdef inline void use_key(self, Cell* cell, int64_t number) noexcept:
        if self.max_keys:
            cell.used = self.clock.time
            slab_unlink(&self.slab, cell)
            slab_append(&self.slab, cell, number)

    cdef int64_t make_cell(self, key) except 0:
        if self.slab.keys.count == (self.max_keys or MAX_KEYS):
            self.remove_key(self.slab.oldest)
        return self.add_key(token_hash(key), key)
