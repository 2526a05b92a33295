# What a model owns, and how a state is checked and taught. A model's own calls and the drivers both go through this.

cdef object ONE = 1.0  # the very object that is a weight's default
cdef str LOOKALIKES = "the labels {!r} and {!r} are two classes; if that is a slip, use drop_class"


cdef class Learning(Classifier):
    cdef Input input
    cdef Lock lock
    cdef Spec spec
    cdef State state
    cdef Table labels
    cdef void* note  # for events that are learned at once
    cdef bint initialised
    cdef bint takes_weights
    cdef PyObject* first_follower
    cdef tuple due_warnings  # to be given when the call has taken effect, since wording one runs Python code
    cdef uintptr_t has_warning
    cdef bint warned_of_lookalike
    cdef uint64_t lessons  # goes up whenever the model has learned

    def __cinit__(self):
        self.lock, self.input = Lock(), NumberInput()
        table_init(&self.labels, sizeof(Label), SMALL_PAGE)

    def __dealloc__(self):
        release_layout(&self.spec, &self.state, &self.note)
        labels_free(&self.labels)

    cdef int lay_out(self, Spec* spec) except -1:
        """Fill in the steps, settings and sizes for `spec.features`. Runs no Python code."""
        raise NotImplementedError

    cdef Input way_in(self):
        return self.input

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
        cdef int64_t fitting = (MAX_STATE_BYTES - spec.head_bytes) // stride_for(spec.class_bytes)
        spec.max_classes = min(fitting, <int64_t>MAX_CLASSES)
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

    cdef inline Fault prepare(self, State* state, const void* note, int k, token) except? NO_MEMORY nogil:
        """`step_prepare` for the class k that `class_named` gave for `token`."""
        cdef int64_t known = self.labels.count
        cdef Label* label = label_for(&self.labels, token, state != &self.state) if k == state.classes else NULL
        cdef Fault fault = step_prepare(&self.spec, state, note, k, label)
        if unlikely(self.labels.count > known):
            if fault:
                label_remove(&self.labels, label)
            else:
                come_back()
                self.notice_label(token)
        self.lessons += not fault
        return fault

    cdef inline int teach(self, State* state, const void* note, int k, token, double weight) except -1 nogil:
        """Learn class k, or raise and change nothing."""
        cdef Fault fault = self.prepare(state, note, k, token)
        if unlikely(fault):
            self.fail_from_afar(fault, state, note, k, token)
        step_learn(&self.spec, state, note, k, weight)
        return 0

    cdef int fail_from_afar(self, Fault fault, const State* state, const void* note, int k, label) except -1 with gil:
        return self.fail(fault, state, note, k, label)

    cdef LabelList list_labels(self, list values):
        cdef int64_t known = self.labels.end
        cdef LabelList labels = list_labels(&self.labels, values, False)
        for number in range(known, self.labels.end):
            self.notice_label(<object>label_at(&self.labels, number).token)
        return labels

    cdef int notice_label(self, token) except -1 with gil:
        twin = None if self.warned_of_lookalike else lookalike(&self.labels, token)
        if twin is not None:
            self.warned_of_lookalike = True
            self.warn_later(LOOKALIKES, twin, token)
        return 0

    cdef void warn_later(self, str message, first=None, second=None) noexcept:
        self.due_warnings = (*(self.due_warnings or ()), (message, first, second))
        shared_store(&self.has_warning, True)

    cdef inline int give_warning(self) except -1:
        if unlikely(shared_load(&self.has_warning)) and shared_swap_if(&self.has_warning, True, False):
            with self.lock:
                messages, self.due_warnings = self.due_warnings, ()
            for message, first, second in messages:
                warnings.warn(message.format(first, second), stacklevel=1)
        return 0

    cdef inline double read_weight(self, weight) except -1:
        if likely(weight is ONE):
            return 1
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


cdef void release_layout(Spec* spec, State* state, void** note) noexcept:
    state_free(spec, state)
    if note[0]:
        note_release(spec, note[0])
    free(note[0])
    free(spec.scratch)
    note[0] = spec.scratch = NULL
    spec.features = 0
