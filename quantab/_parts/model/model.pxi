# What all models share: the calls, the labels, the lock and the snapshot. A model adds its parameters and `lay_out`.

cdef class Model(Classifier):
    """The base of the compiled models."""

    cdef Input input
    cdef Lock lock
    cdef Spec spec
    cdef State state
    cdef Table labels
    cdef void* note  # for events that are learned at once
    cdef bint initialised
    cdef int class_limit
    cdef bint takes_weights
    cdef PyObject* first_follower
    cdef str warning  # to be given when the call has taken effect, since warning runs Python code
    cdef bint warned_of_lookalike
    cdef uint64_t lessons  # goes up whenever the model has learned

    def __cinit__(self):
        self.lock, self.input = Lock(), NumberInput()
        self.class_limit = MAX_CLASSES
        table_init(&self.labels, sizeof(Label), SMALL_PAGE)

    def __dealloc__(self):
        release_layout(&self.spec, &self.state, &self.note)
        labels_free(&self.labels)

    def __init__(self):
        """A subclass calls this before it sets anything: streams rely on a model's parameters never changing."""
        if self.initialised or type(self) is Model:
            raise TypeError(f"{type(self).__name__} cannot be initialised here; make a new model")
        self.initialised = True

    cdef int lay_out(self, Spec* spec) except -1:
        """Fill in the steps, settings and sizes for `spec.features`. Runs no Python code."""
        raise NotImplementedError

    cdef Input way_in(self):
        return self.input

    cdef Model learner(self):
        return self

    cdef void state_replaced(self) noexcept:
        """Forget whatever is cached of it."""

    cdef int take_only_bits(self, bint binary) except -1:
        self.spec.binary, self.input = binary, NumberInput(binary)
        return 0

    cdef int vet(self, const State* state, const Row* row, reading) except -1:
        """Refuse an x that does not fit what this state has met. Only a model with HeapSteps is asked."""
        return 0

    cdef int vet_rows(self, Rows rows, const State** states, const int32_t* owners, bint learning) except -1:
        """The same for a batch, whose row i goes to states[owners[i]], or to the first if `owners` is NULL."""
        return 0

    cdef inline int check_event(self, const State* state, const Row* row, reading) except -1:
        return self.vet(state, row, reading) if unlikely(self.spec.heap != NULL) else 0

    cdef int check_batch(self, Rows rows, LabelList labels) except -1:
        """A state with HeapSteps may have no backup, so all that could go wrong with a batch must do so now."""
        cdef const State* state = &self.state
        cdef int classes = state.classes
        if not self.spec.heap:
            return 0
        self.vet_rows(rows, &state, NULL, labels is not None)
        for code in range(0 if labels is None else labels.count):
            classes += class_with(state, labels.items[code]) == state.classes
            self.reserve_classes(&self.state, classes, <object>labels.items[code].token)
        return 0

    cdef int reserve_classes(self, State* state, int classes, token) except -1:
        cdef Fault fault = state_reserve(&self.spec, state, classes)
        return fault and self.fail(fault, state, NULL, classes - 1, token)

    cdef inline bint fit_width(self, Py_ssize_t size, name) except -1:
        """Check the number of features. The first event fixes it, and then the result is True."""
        if likely(size == self.spec.features):
            return False
        self.check_width(size, name)
        self.fix_width(size)
        return True

    cdef inline int check_width(self, Py_ssize_t size, name) except -1:
        if unlikely(size != self.spec.features) and self.spec.features:
            raise ValueError(f"{name} has length {size}, but the model's first event had {self.spec.features} features")
        return 0

    cdef int fix_width(self, Py_ssize_t size, int64_t max_head_bytes=MAX_STATE_BYTES) except -1:
        cdef Spec spec
        if not self.initialised:
            raise TypeError(f"{type(self).__name__}.__init__ was not called")
        memset(&spec, 0, sizeof(Spec))
        spec.features, spec.note_bytes, spec.binary = size, size * sizeof(double), self.spec.binary
        self.lay_out(&spec)
        if state_bytes(&spec, 2) > MAX_STATE_BYTES or spec.head_bytes > max_head_bytes:
            raise ValueError(f"{size:,} features would take this model past its limit of 1 GiB")
        spec.max_classes = min(self.class_limit, (MAX_STATE_BYTES - spec.head_bytes) // stride_for(spec.class_bytes))
        self.spec = spec
        self.note = calloc(spec.note_bytes + 8, 1)
        if not self.note or state_reserve(&self.spec, &self.state, 0):
            release_layout(&self.spec, &self.state, &self.note)
            raise MemoryError()
        return 0

    cdef int fail(self, Fault fault, const State* state, const void* note, int k, label, row=None) except -1:
        if fault == NO_MEMORY:
            raise MemoryError()
        if fault == REFUSED:
            error = self.spec.refusal(&self.spec, state, note, k)
        else:
            reason = f"would be one class too many: the limit is {self.spec.max_classes:,}"
            error = refusal(ValueError, "classes", f"label {brief(unseal(label))}", reason)
        raise error if row is None else in_row(error, row)

    cdef inline Fault prepare(self, State* state, const void* note, int k, token) except? NO_MEMORY:
        """`step_prepare` for the class k that `class_named` gave for `token`."""
        cdef int64_t known = self.labels.count
        cdef Label* label = label_for(&self.labels, token, state != &self.state) if k == state.classes else NULL
        cdef Fault fault = step_prepare(&self.spec, state, note, k, label)
        if unlikely(self.labels.count > known):
            if fault:
                label_remove(&self.labels, label)
            else:
                self.notice_label(token)
        self.lessons += not fault
        return fault

    cdef inline int teach(self, State* state, const void* note, int k, token, double weight) except -1:
        """Learn class k, or raise and change nothing."""
        cdef Fault fault = self.prepare(state, note, k, token)
        if unlikely(fault):
            self.fail(fault, state, note, k, token)
        step_learn(&self.spec, state, note, k, weight)
        return 0

    cdef LabelList list_labels(self, list values):
        cdef int64_t known = self.labels.end
        cdef LabelList labels = list_labels(&self.labels, values, False)
        for number in range(known, self.labels.end):
            self.notice_label(<object>label_at(&self.labels, number).token)
        return labels

    cdef int notice_label(self, token) except -1:
        twin = None if self.warned_of_lookalike else lookalike(&self.labels, token)
        if twin is not None:
            self.warned_of_lookalike = True
            self.warning = f"the labels {twin!r} and {token!r} are two classes; if that is a slip, use drop_class"
        return 0

    cdef inline int give_warning(self) except -1:
        if unlikely(self.warning is not None):
            message, self.warning = self.warning, None
            warnings.warn(message, stacklevel=1)
        return 0

    cdef inline double read_weight(self, weight) except -1:
        cdef double count = as_weight(weight)
        if unlikely(count != 1) and not self.takes_weights:
            raise ValueError(f"weight must be 1 for this model, got {brief(weight)}; EventClassifier takes any")
        return count

    cdef object read_weights(self, weights, Py_ssize_t rows):
        """An array, or None if all are 1."""
        if weights is None:
            return None
        cdef Matrix column = Matrix(weights, "weights", False, None, True)
        counts = column.array.reshape(-1)
        check_rows(rows, len(counts), "weights")
        for row in np.flatnonzero(~((counts >= 0) & (counts <= DBL_MAX)) if self.takes_weights else counts != 1)[:1]:
            try:
                self.read_weight(float(counts[row]))
            except ValueError as error:
                raise in_row(error, int(row)) from None
        return None if (counts == 1).all() else counts.copy()

    def update(self, x, label, *, weight=1.0):
        """Learn that x belongs to the class `label`."""
        cdef Row row
        reading = self.input.read(x, NAN, &row)
        token = seal(label, "label")
        cdef double count = self.read_weight(weight)
        self.lock.wait_until_free()
        self.check_event(&self.state, &row, reading)
        cdef int k = class_named(&self.state, token)
        if likely(k < self.state.classes and row.size == self.spec.features and not self.spec.refuses):
            step_learn(&self.spec, &self.state, step_note(&self.spec, &self.state, row.values, self.note), k, count)
            self.lessons += 1
        else:
            self.update_with_care(&row, token, count)
            self.give_warning()
        self.input.accept(&row, x, self.lock)

    cdef int update_with_care(self, const Row* row, token, double weight) except -1:
        """The update that may be refused after the model has observed x."""
        cdef int k = class_named(&self.state, token)
        if row.size == self.spec.features and not self.spec.observe:
            return self.teach(&self.state, row.values, k, token, weight)
        with Transaction(self, row.size, "x"):
            self.reserve_classes(&self.state, max(k + 1, self.state.classes), token)
            note = step_note(&self.spec, &self.state, row.values, self.note)
            self.teach(&self.state, note, class_named(&self.state, token), token, weight)
        return 0

    def classify(self, x):
        """Give the class of x, or None before the first label. Changes nothing."""
        cdef Row row
        reading = self.input.read(x, NAN, &row)
        self.lock.wait_until_free()
        self.check_width(row.size, "x")
        self.check_event(&self.state, &row, reading)
        if unlikely(not self.state.classes):
            return None
        return class_value(&self.state, self.spec.predict(&self.spec, &self.state, row.values, NULL))

    def probabilities(self, x):
        """Give a dict of every class seen and its probability. Changes nothing."""
        cdef Row row
        cdef double odds[MAX_CLASSES]
        reading = self.input.read(x, NAN, &row)
        self.lock.acquire()
        try:
            self.weigh(&row, reading, odds)
            return {class_value(&self.state, k): odds[k] for k in range(self.state.classes)}
        finally:
            self.lock.release()

    cdef int weigh(self, const Row* row, reading, double* odds) except -2:
        """Give the guess, and each class's probability in `odds`."""
        self.check_width(row.size, "x")
        self.check_event(&self.state, row, reading)
        cdef int guess = self.spec.predict(&self.spec, &self.state, row.values, odds) if self.state.classes else -1
        odds_to_probabilities(odds, self.state.classes, guess)
        return guess

    def update_many(self, X, labels, *, weights=None):
        """Learn rows in order, as `update` would. If one is refused, none is learned."""
        cdef Rows batch = self.input.read_many(X, None, False)
        cdef const int32_t[::1] codes
        cdef LabelList known
        cdef Py_ssize_t i
        cdef Fault fault = NO_FAULT
        cdef const void* note = NULL
        cdef double weight
        cdef int k = 0
        codes, values = encode(labels, "labels", self.class_limit)
        check_rows(batch.count, codes.shape[0], "labels")
        cdef const double[::1] counts = self.read_weights(weights, batch.count)
        if not batch.count:
            return
        cdef Transaction change = Transaction(self, batch.size, "each row of X", batch.names, batch.count)
        with change:
            known = self.list_labels(values)
            self.check_batch(batch, known)
            with nogil:
                for i in range(batch.count):
                    change.pace(i)
                    note = step_note(&self.spec, &self.state, batch.at(i), self.note)
                    k = class_with(&self.state, known.items[codes[i]])
                    weight = 1 if counts is None else counts[i]
                    fault = step_teach(&self.spec, &self.state, note, k, known.items[codes[i]], weight)
                    if fault:
                        break
            if fault:
                self.fail(fault, &self.state, note, k, values[codes[i]], i)
        self.give_warning()

    def classify_many(self, X):
        """Give a list of each row's class. Changes nothing."""
        cdef Rows batch = self.input.read_many(X, None, False)
        cdef int32_t[::1] guesses = np.zeros(batch.count, np.int32)
        cdef Py_ssize_t i
        cdef Pacer pacer = Pacer()
        with self.lock:
            if batch.count:
                self.check_width(batch.size, "each row of X")
                self.check_batch(batch, None)
            if self.state.classes:
                with nogil:
                    for i in range(batch.count):
                        if pacer.is_due(&self.spec, &self.state, i):
                            pacer.pause(self.lock)
                        guesses[i] = 1 + self.spec.predict(&self.spec, &self.state, batch.at(i), NULL)
            values = [None, *self.classes]
        return decode(guesses, values)

    @property
    def classes(self):
        """The labels learned, in the order of their first appearance."""
        with self.lock:
            return tuple([class_value(&self.state, k) for k in range(self.state.classes)])

    def drop_class(self, label):
        """Forget a class, such as one that a misspelt label made. A KeyError if there is none."""
        token = seal(label, "label")
        self.check_no_batch()
        with self.lock:
            self.block_of(label)
            self.drop_own_class(class_named(&self.state, token))

    cdef int check_no_batch(self) except -1:
        if self.lock.paused and self.lock.owner == PyThread_get_thread_ident():
            raise RuntimeError("a signal handler cannot drop a class in the middle of a batch")
        return 0

    cdef int drop_own_class(self, int k) except -1:
        cdef Label* label = class_label(&self.state, k)
        cdef PyObject* follower = self.first_follower
        token = <object>label.token
        state_remove(&self.spec, &self.state, k)
        labels_close_gap(&self.labels, label, &self.state)
        self.lessons += 1
        while follower:
            (<Follower>follower).class_dropped(k, token)
            follower = (<Follower>follower).next_follower
        return 0

    cdef void add_follower(self, Follower follower) noexcept:
        follower.next_follower, self.first_follower = self.first_follower, <PyObject*>follower

    cdef void* block_of(self, label) except NULL:
        """The block of a class that the user asks about. The lock must be held."""
        cdef int k = class_named(&self.state, seal(label, "label"))
        if k == self.state.classes:
            raise KeyError(f"no class {brief(label)} has been learned")
        return class_block(&self.state, k)

    cdef object reading(self, list values):
        """One value for each feature, as the user gets it."""
        return values[0] if self.spec.features == 1 else tuple(values)

    def _export(self):
        with self.lock:
            return self.export_state(&self.state)

    cdef Exported export_state(self, const State* state):
        cdef ByteWriter writer = ByteWriter()
        cdef LabelWriter labels = LabelWriter(self.labels.end)
        if self.spec.features:
            write_state(writer, labels, &self.spec, state)
        return Exported(type(self), self._parameters(), {
            "features": self.spec.features,
            "names": self.input.names,
            "labels": labels.tokens.finish(),
            "state": writer.finish(),
        })

    def _restore(self, state):
        cdef ByteReader reader = ByteReader(state["state"], "state")
        cdef Py_ssize_t features = as_count(state["features"], "features", 0, MAX_FEATURES)
        expect(not self.spec.features, "moment to restore")
        if features:
            self.fix_width(features, reader.left)
            read_state(reader, list_labels(&self.labels, unpack(state["labels"]), False), &self.spec, &self.state)
            expect(self.labels.count == self.state.classes, "labels: one has no class")
        reader.finish()
        if state["names"] is not None:
            self.input.names = tuple(state["names"])
            expect(len(set(self.input.names)) == features == len(self.input.names), "column names")
            expect(all([type(name) is str for name in self.input.names]), "column names")


cdef void release_layout(Spec* spec, State* state, void** note) noexcept:
    state_free(spec, state)
    if note[0]:
        note_release(spec, note[0])
    free(note[0])
    free(spec.scratch)
    note[0] = spec.scratch = NULL
    spec.features = 0


def columns_of(Model model not None):
    """The length of a model's x (0 before its first event, and 1 for fields), and the names it reads by, or None."""
    model.lock.wait_until_free()
    return model.spec.features, model.input.names


def checked_weights(Classifier classifier not None, weights, Py_ssize_t rows):
    """An array, or None if all are 1. Raises if the classifier cannot take them."""
    return classifier.learner().read_weights(weights, rows)


cdef void remove_follower(Model model, PyObject* gone, PyObject* next_follower) noexcept:
    cdef PyObject** link = &model.first_follower
    while link[0] and link[0] != gone:
        link = &(<Follower>link[0]).next_follower
    if link[0]:
        link[0] = next_follower
