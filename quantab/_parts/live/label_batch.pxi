# The labels of `label_many`.

@cython.final
cdef class Rehearsal:
    """What the labels so far would make of one state, where that decides whether the next is refused."""

    cdef Spec* spec
    cdef State state  # a copy if the model may refuse, else empty
    cdef Roster added  # the labels that would be new classes
    cdef Label unnamed

    def __dealloc__(self):
        if self.state.head:
            state_free(self.spec, &self.state)


@cython.final
cdef class LabelBatch(LiveBatch):
    cdef const int32_t[::1] codes
    cdef list values  # the labels, by code
    cdef PyObject** tokens  # of those
    cdef const double[::1] weights  # or None
    cdef int32_t[::1] outcomes
    cdef Manner manner

    def __cinit__(self, Live live not None, ids, labels, times, weights):
        self.read_ids_and_times(live, ids, times)
        labels = as_column(labels, "labels")
        check_rows(self.count, len(labels), "labels", "ids")
        self.codes, self.values = encode(labels, "label")
        if type(labels) is list and len({type(label) for label in labels}) > 1:  # two keys may spell 1 and True
            self.codes, self.values = np.arange(self.count, dtype=np.int32), labels
        self.weights = live.model.read_weights(weights, self.count)
        self.outcomes = new_column(self.count, cnp.NPY_INT32)

    cdef int name_labels(self, bint lenient=False) except -1:
        for code, label in enumerate(self.values):
            try:
                self.values[code] = self.live.as_named(seal(label, "label"))
            except ValueError as error:
                if not lenient:
                    raise in_row(error, int(np.argmax(np.asarray(self.codes) == code))) from None
                self.values[code] = None
        self.tokens = PySequence_Fast_ITEMS(self.values)
        return 0

    cdef inline bint admits(self, Py_ssize_t i) noexcept:
        """After they were named leniently: whether row i has one of the classes."""
        return self.tokens[self.codes[i]] != <PyObject*>None

    cdef int check(self) except -1:
        self.name_labels()
        if self.live.width and self.may_be_refused():
            self.rehearse()
        self.manner = CHECKED_LABEL
        return 0

    cdef bint may_be_refused(self) noexcept:
        """A model is at its strictest with a class that it has not met."""
        cdef Live live = self.live
        cdef const State* state
        cdef int64_t number
        if live.model.labels.count + len(self.values) >= live.spec.max_classes:
            return True
        for i in range(self.count if live.spec.refuses else 0):
            number = self.event_of(i)
            state = live.learner_of(number, False) if number else NULL
            if state and step_refuses(live.spec, state, event_note(event_at(&live.buffer, number)), state.classes):
                return True
        return False

    cdef inline int64_t event_of(self, Py_ssize_t i) noexcept:
        return index_find(&self.live.buffer.index, self.ids.hashes[i], <object>self.ids.at(i))

    cdef int rehearse(self) except -1:
        cdef Live live = self.live
        cdef double now = clock_now(&live.clock), latest = now
        cdef dict rehearsals = {}  # by cell
        cdef set labelled = set()
        cdef const State* state
        cdef int64_t number
        for i in range(self.count):
            number, latest = self.event_of(i), latest if isnan(self.times[i]) else greater(latest, self.times[i])
            state = live.learner_of(number, False) if number and not live.is_past(number, now) else NULL
            if state and number not in labelled:
                labelled.add(number)
                cell = event_at(&live.buffer, number).cell
                if cell not in rehearsals:
                    rehearsals[cell] = self.rehearsal_of(state)
                learned = live.default_label is None and not live.is_past(number, latest)
                self.rehearse_row(i, number, state, rehearsals[cell], learned)
        return 0

    cdef Rehearsal rehearsal_of(self, const State* state):
        cdef Rehearsal rehearsal = Rehearsal()
        rehearsal.spec, rehearsal.added = self.live.spec, Roster()
        if self.live.spec.refuses and state_copy(self.live.spec, &rehearsal.state, state):
            raise MemoryError()
        return rehearsal

    cdef int rehearse_row(
        self, Py_ssize_t i, int64_t number, const State* state, Rehearsal rehearsal, bint learned
    ) except -1:
        """`learned`: the label is sure to be learned as it comes, and neither held nor too late."""
        cdef Live live = self.live
        cdef const void* note = event_note(event_at(&live.buffer, number))
        label = self.values[self.codes[i]]
        cdef int k = class_named(state, label), place = rehearsal.added.place_of(label)
        if k == state.classes and place < 0:
            place = rehearsal.added.table.count
            rehearsal.added.add(label)
        k += max(place, 0)
        cdef Fault fault = TOO_MANY_CLASSES if live.is_one_too_many(state, k, label) else NO_FAULT
        if rehearsal.state.head:
            state = &rehearsal.state
            while state.classes <= k and not fault:
                fault = state_reserve(live.spec, &rehearsal.state, state.classes + 1)
                if not fault:
                    state_append(&rehearsal.state, &rehearsal.unnamed)
            if not fault and step_refuses(live.spec, state, note, k):
                fault = REFUSED
            if learned and not fault:
                live.spec.learn(live.spec, &rehearsal.state, note, k)
        return fault and live.model.fail(fault, state, note, k, label, i)

    cdef int take(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        return self.take_rows(start, stop, True) if self.live.is_plain() else self.take_rows(start, stop, False)

    cdef inline int take_rows(self, Py_ssize_t start, Py_ssize_t stop, bint plain) except -1 nogil:
        cdef double weight
        for i in range(start, stop):
            self.look_ahead(&self.live.buffer.index, self.ids, i, True)
            weight = 1 if plain or self.weights is None else self.weights[i]
            self.outcomes[i] = self.live.receive_label(
                self.ids.hashes[i], <object>self.ids.at(i), <object>self.tokens[self.codes[i]], weight, self.times[i],
                self.manner, plain,
            )
            if not plain:
                self.live.input.after_label()
        return 0

    cdef list answers(self):
        cdef list outcomes = PyList_New(self.count)
        cdef PyObject** members = PySequence_Fast_ITEMS(OUTCOMES)
        for i in range(self.count):
            set_new_item(outcomes, i, <object>members[self.outcomes[i]])
        return outcomes


cdef class Batches(Live):
    def label_many(self, ids, labels, *, times=None, weights=None):
        """`label` for each row in order, as a list of outcomes. If one would be refused, none is taken."""
        cdef LabelBatch batch = LabelBatch(self, ids, labels, times, weights)
        batch.run()
        return batch.answers()
