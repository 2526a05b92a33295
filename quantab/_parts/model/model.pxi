# The calls and the snapshot that all models share. A model adds its parameters and `lay_out`.

cdef class Model(Learning):
    """The base of the compiled models."""

    def __init__(self):
        """A subclass calls this before it sets anything: streams rely on a model's parameters never changing."""
        if self.initialised or type(self) is Model:
            raise TypeError(f"{type(self).__name__} cannot be initialised here; make a new model")
        self.initialised = True

    cdef Model learner(self):
        return self

    def update(self, x, label, *, weight=1.0):
        """Learn that x belongs to the class `label`."""
        cdef Row row
        reading = self.input.read(x, NAN, &row)
        token = seal(label, "label")
        cdef double count = self.read_weight(weight)
        cdef bint held = self.lock.enter()
        try:
            self.check_event(&self.state, &row, reading)
            self.learn_now(&row, token, count)
        finally:
            self.lock.leave(held)
        self.input.accept(&row, x, self.lock)
        self.give_warning()

    cdef inline int learn_now(self, const Row* row, token, double weight) except -1:
        cdef int k = class_named(&self.state, token)
        if unlikely(not self.learn_simply(row.values, row.size, k, weight)):
            self.update_with_care(row, token, weight)
        return 0

    cdef inline bint learn_simply(self, const double* x, Py_ssize_t size, int k, double weight) noexcept nogil:
        """Learn a class that the model has, unless something might be refused."""
        if unlikely(k >= self.state.classes or size != self.spec.features):
            return False
        if unlikely(self.spec.refuses != NULL):
            if self.spec.observe or self.spec.refuses(&self.spec, &self.state, x, k):
                return False
        step_learn(&self.spec, &self.state, step_note(&self.spec, &self.state, x, self.note), k, weight)
        self.lessons += 1
        return True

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
        cdef bint held = self.lock.enter()
        try:
            self.check_width(row.size, "x")
            self.check_event(&self.state, &row, reading)
            guess = <object>class_token(&self.state, step_predict(&self.spec, &self.state, row.values, NULL))
        finally:
            self.lock.leave(held)
        return unseal(guess)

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
        return step_predict(&self.spec, &self.state, row.values, odds)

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
        codes, values = encode(labels, "labels", MAX_CLASSES)
        check_rows(batch.count, codes.shape[0], "labels")
        cdef const double[::1] counts = self.read_weights(weights, batch.count)
        if not batch.count:
            return
        cdef Transaction change = Transaction(self, batch.size, "each row of X", batch.names, batch.work())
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
        if self.lock.is_mine() and self.lock.paused:
            raise RuntimeError("a signal handler cannot drop a class in the middle of a batch")
        return 0

    cdef int drop_own_class(self, int k) except -1:
        cdef Label* label = class_label(&self.state, k)
        cdef PyObject* follower
        token = <object>label.token
        with FOLLOWERS:
            state_remove(&self.spec, &self.state, k)
            labels_close_gap(&self.labels, label, &self.state)
            self.lessons += 1
            follower = self.first_follower
            while follower:
                (<Follower>follower).class_dropped(k, token)
                follower = (<Follower>follower).next_follower
        return 0

    cdef int add_follower(self, Follower follower) except -1:
        with FOLLOWERS:
            follower.next_follower, self.first_follower = self.first_follower, <PyObject*>follower
        return 0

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
            names = tuple(state["names"])
            expect(len(set(names)) == len(names) and (len(names) == features or self.spec.heap), "column names")
            expect(all([type(name) is str for name in names]), "column names")
            self.input.fix_names(names)


def columns_of(Model model not None):
    """The length of a model's x (0 before its first event, and 1 for fields), and the names it reads by, or None."""
    with model.lock:
        return model.spec.features, model.input.names


def checked_weights(Classifier classifier not None, weights, Py_ssize_t rows):
    """An array, or None if all are 1. Raises if the classifier cannot take them."""
    return classifier.learner().read_weights(weights, rows)


cdef void remove_follower(Model model, PyObject* gone) noexcept:
    cdef PyObject** link = &model.first_follower
    cdef bint held = FOLLOWERS.enter_without_fail()
    while link[0] and link[0] != gone:
        link = &(<Follower>link[0]).next_follower
    if link[0]:
        link[0] = (<Follower>gone).next_follower
    FOLLOWERS.leave(held)
