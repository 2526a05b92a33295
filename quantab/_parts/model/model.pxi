# What all models share: the calls, the labels, the lock and the snapshot. A model adds its parameters and `lay_out`.

cdef class Classifier(Saved):
    """What a driver can be given: a way in for x, and the model that learns what comes through it."""

    cdef Input way_in(self):
        raise NotImplementedError

    cdef Model learner(self):
        raise NotImplementedError


cdef Classifier as_classifier(subject):
    if not isinstance(subject, Classifier):
        hint = f"; call it: {subject.__name__}()" if isinstance(subject, type) else ""
        raise TypeError(f"model must be one of quantab's models, got {brief(subject)}{hint}")
    return subject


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

    cdef int take_only_bits(self, bint binary) except -1:
        self.spec.binary, self.input = binary, NumberInput(binary)
        return 0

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
        self.note = malloc(spec.note_bytes + 8)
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

    cdef inline int teach(self, State* state, const void* note, int k, token) except -1:
        """Learn class k, which `class_named` gave for `token`, or raise and change nothing."""
        cdef int64_t known = self.labels.count
        cdef Label* label = label_for(&self.labels, token, state != &self.state) if k == state.classes else NULL
        cdef Fault fault = step_learn(&self.spec, state, note, k, label)
        if unlikely(fault):
            if self.labels.count > known:
                label_remove(&self.labels, label)
            self.fail(fault, state, note, k, token)
        self.lessons += 1
        return 0

    def update(self, x, label):
        """Learn that x belongs to the class `label`."""
        cdef Row row
        _owner = self.input.read(x, NAN, &row)
        token = seal(label, "label")
        self.lock.wait_until_free()
        cdef int k = class_named(&self.state, token)
        if likely(k < self.state.classes and row.size == self.spec.features and not self.spec.refuses):
            self.spec.learn(&self.spec, &self.state, step_note(&self.spec, &self.state, row.values, self.note), k)
            self.lessons += 1
        else:
            self.update_with_care(&row, token)
        self.input.accept(&row, x, self.lock)

    cdef int update_with_care(self, const Row* row, token) except -1:
        """The update that may be refused after the model has observed x."""
        cdef int k = class_named(&self.state, token)
        if row.size == self.spec.features and not self.spec.observe:
            return self.teach(&self.state, row.values, k, token)
        with Transaction(self, row.size, "x"):
            note = step_note(&self.spec, &self.state, row.values, self.note)
            self.teach(&self.state, note, class_named(&self.state, token), token)
        return 0

    def classify(self, x):
        """Give the class of x, or None before the first label. Changes nothing."""
        cdef Row row
        _owner = self.input.read(x, NAN, &row)
        self.lock.wait_until_free()
        self.check_width(row.size, "x")
        if unlikely(not self.state.classes):
            return None
        return class_value(&self.state, self.spec.predict(&self.spec, &self.state, row.values, NULL))

    def probabilities(self, x):
        """Give a dict of every class seen and its probability. Changes nothing."""
        cdef Row row
        cdef int k, classes
        cdef double odds[MAX_CLASSES]
        cdef double total = 0
        _owner = self.input.read(x, NAN, &row)
        self.lock.acquire()
        try:
            self.check_width(row.size, "x")
            classes = self.state.classes
            if classes and self.spec.predict(&self.spec, &self.state, row.values, odds) >= 0:
                for k in range(classes):
                    total += odds[k]
            if not total > 0:
                return {class_value(&self.state, k): 1.0 / classes for k in range(classes)}
            return {class_value(&self.state, k): odds[k] / total for k in range(classes)}
        finally:
            self.lock.release()

    def update_many(self, X, labels):
        """Learn rows in order, as `update` would. If one is refused, none is learned."""
        cdef Rows batch = self.input.read_many(X, None, False)
        cdef const int32_t[::1] codes
        cdef LabelList known
        cdef Py_ssize_t i
        cdef Fault fault = NO_FAULT
        cdef const void* note = NULL
        cdef int k = 0
        codes, values = encode(labels, "labels", self.class_limit)
        check_rows(batch.count, codes.shape[0], "labels")
        if not batch.count:
            return
        with Transaction(self, batch.size, "each row of X", batch.names):
            known = list_labels(&self.labels, values, False)
            with nogil:
                for i in range(batch.count):
                    note = step_note(&self.spec, &self.state, batch.at(i), self.note)
                    k = class_with(&self.state, known.items[codes[i]])
                    fault = step_learn(&self.spec, &self.state, note, k, known.items[codes[i]])
                    if fault:
                        break
            if fault:
                self.fail(fault, &self.state, note, k, values[codes[i]], i)

    def classify_many(self, X):
        """Give a list of each row's class. Changes nothing."""
        cdef Rows batch = self.input.read_many(X, None, False)
        cdef int32_t[::1] guesses = np.zeros(batch.count, np.int32)
        cdef Py_ssize_t i
        with self.lock:
            if batch.count:
                self.check_width(batch.size, "each row of X")
            if self.state.classes:
                with nogil:
                    for i in range(batch.count):
                        guesses[i] = 1 + self.spec.predict(&self.spec, &self.state, batch.at(i), NULL)
            values = [None, *self.classes]
        return decode(guesses, values)

    @property
    def classes(self):
        """The labels learned, in the order of their first appearance."""
        with self.lock:
            return tuple([class_value(&self.state, k) for k in range(self.state.classes)])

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
    state_free(state)
    free(note[0])
    free(spec.scratch)
    note[0] = spec.scratch = NULL
    spec.features = 0


def columns_of(Model model not None):
    """The length of a model's x, 0 before its first event, and the names that it reads by, or None."""
    model.lock.wait_until_free()
    return model.spec.features, model.input.names
