# The first floor of Stream and Fleet: which events and keys are remembered, and the counts. Each class from Watching to
# SavedLive adds a floor, in the order of their includes. What an event or a label goes through needs no GIL.

cdef enum Notice:
    WILD_TIME, REFUSED_AT_TTL, DROPPED_EARLY

cdef tuple NOTICES = (
    "a time far ahead of the others was ignored; times are in seconds (see stats.wild_times)",
    "the model refused an event at its ttl, as it would in `update`; it counts as dropped",
    "events are dropped before their ttl, so silence teaches nothing; raise capacity",
)


cdef class Ledger(SavedDriver):
    cdef int64_t room  # the capacity
    cdef bint elaborate  # an event needs more than its record: named classes, early labels, extras or a monitor
    cdef Scores scores
    cdef int64_t orphans_end  # pending events of keys that have gone are all below this
    cdef Clock clock
    cdef Pages spans  # kept up only with a ttl
    cdef Pages delays  # by cell: a pointer to Delays, or NULL
    cdef int64_t delays_end
    cdef Roster classes  # those that have been named, or None
    cdef bint only_named  # no other label is allowed
    cdef object default_label
    cdef int noticed  # a bit for each Notice
    cdef Chances chances  # scratch
    cdef Monitor monitor  # or None

    def __cinit__(self):
        pages_init(&self.delays, sizeof(Delays*), SMALL_PAGE, 1)
        self.delays_end, self.chances = 1, Chances()

    def __dealloc__(self):
        for number in range(self.buffer.index.floor, self.buffer.end):
            entry_vacate(&event_at(&self.buffer, number).route.entry)
        for number in range(1, self.delays_end):
            free((<Delays**>pages_at(&self.delays, number))[0])
        pages_free(&self.delays)
        pages_free(&self.spans)

    cdef inline bint is_plain(self) noexcept nogil:
        """Whether this is a Stream of numbers with no option in use and no save under way. Steps that are told so skip
        the tests for all of those, which are much of their work."""
        cdef bint has_options = self.keyed | self.self_train | self.elaborate | self.input.stateful
        return not has_options and self.clock.ttl == 0 and self.moments is None and not self.spec.heap

    cdef inline void warn_once(self, Notice notice) noexcept nogil:
        if not self.noticed >> notice & 1:
            self.noticed |= 1 << notice
            come_back()
            self.warn_of(notice)

    cdef void warn_of(self, Notice notice) noexcept with gil:
        self.model.warn_later(NOTICES[<int>notice])

    cdef inline object as_named(self, token):
        """A label as `classes` spells it."""
        if likely(self.classes is None):
            return token
        cdef Py_ssize_t place = self.classes.place_of(token)
        if place < 0 and self.only_named:
            reason = f"is not one of the classes {brief([unseal(name) for name in self.classes.tokens()])}"
            raise refusal(ValueError, "classes", f"label {brief(unseal(token))}", reason)
        return token if place < 0 else <object>self.classes.at(place)

    cdef inline bint needs_extras(self) noexcept nogil:
        return self.model.takes_weights or self.default_label is not None

    cdef int add_named_classes(self, State* state) except -1 nogil:
        """Give them to a model that can take a class before its first label."""
        if self.spec.silence != NULL and self.classes is not None and state.classes < self.classes.table.count:
            for place in range(self.classes.table.count):
                token = self.classes.at(place)
                self.model.prepare(state, NULL, class_named(state, <object>token), <object>token)
        return 0

    cdef int spell(self, const Answer* answer, const State* state, Chances chances) except -1 nogil:
        """The named classes come first. One that the model has not met gets a share that shrinks with each label."""
        cdef Py_ssize_t k, place, first = chances.count, known = min(answer.classes, state.classes)
        cdef Py_ssize_t named = 0 if self.classes is None else self.classes.table.count, unmet = named
        for place in range(named):
            chances.add(<object>self.classes.at(place), -1)
        for k in range(known):
            place = self.classes.place_of(<object>class_token(state, k)) if named else -1
            if place < 0:
                chances.add(<object>class_token(state, k), (&answer.probabilities[0])[k])
            else:
                chances.items[first + place].probability = (&answer.probabilities[0])[k]
                unmet -= 1
        cdef double share = 1.0 / (answer.scored + 2 * (known + unmet) if known else max(unmet, 1))
        for place in range(first, chances.count if unmet else 0):
            chance = &chances.items[place]
            chance.probability = share if chance.probability < 0 else chance.probability * (1 - unmet * share)
        return 0

    cdef Delays* delays_of(self, int64_t cell) except NULL nogil:
        while self.delays_end <= cell:
            if not pages_reach(&self.delays, self.delays_end):
                raise_memory_error()
            (<Delays**>pages_at(&self.delays, self.delays_end))[0] = NULL
            self.delays_end += 1
        cdef Delays** place = <Delays**>pages_at(&self.delays, cell)
        if not place[0]:
            place[0] = delays_new()
        return place[0]

    cdef inline void stop_waiting(self, Cell* cell, int64_t number, bint plain=False) noexcept nogil:
        if cell:
            cell.pending -= 1
        if not plain and unlikely(self.clock.ttl != 0):
            span_of(&self.spans, number)[0] -= 1

    cdef inline int forget(self, Event* event, int64_t number, bint plain=False) except -1 nogil:
        cdef Cell* cell
        cdef Extra* extra = NULL
        if not plain:
            extra = extra_at(&self.extras, number)
            self.before_event_changes(number)
        if event.label == PENDING:
            cell = self.owner(event, number)
            self.scores.counts[<int>DROPPED] += cell != NULL  # else it was counted when its key went
            self.stop_waiting(cell, number, plain)
            if unlikely(extra != NULL) and extra.queue and cell:
                delays_pop(self.delays_of(event.cell), extra)
        if unlikely(extra != NULL):
            extra_clear(extra)
        if not plain:
            self.let_go(event)
        event.label = FORGOTTEN
        entry_vacate(&event.route.entry)
        return 0

    cdef inline int forget_oldest(self, bint plain=False) except -1 nogil:
        self.forget(event_at(&self.buffer, self.buffer.index.floor), self.buffer.index.floor, plain)
        self.retire(plain)
        return 0

    cdef inline int forget_expired(self, int64_t most) except -1 nogil:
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

    cdef void remove_key(self, int64_t number) noexcept nogil:
        cdef Cell* cell = slab_cell(&self.slab, number)
        self.before_cell_changes(number)
        if cell.pending:
            self.scores.counts[<int>DROPPED] += cell.pending
            self.orphans_end = self.buffer.end
        if number < self.delays_end:
            free((<Delays**>pages_at(&self.delays, number))[0])
            (<Delays**>pages_at(&self.delays, number))[0] = NULL
        self.input.key_goes(number)
        slab_remove(&self.slab, self.spec, &self.model.labels, number)

    cdef inline void use_key(self, Cell* cell, int64_t number) noexcept nogil:
        if self.max_keys:
            cell_extra(&self.slab, cell).used = self.clock.time
            slab_unlink(&self.slab, cell)
            slab_append(&self.slab, cell, number)

    cdef int64_t make_cell(self, uint64_t hash, key) except 0 nogil:
        if self.slab.keys.count == (self.max_keys or MAX_KEYS):
            self.remove_key(self.slab.oldest)
        return self.add_key(hash, key)
