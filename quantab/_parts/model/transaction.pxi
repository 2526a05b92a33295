# A batch that is refused or interrupted changes nothing.

cdef enum:
    # A state with HeapSteps is too large to copy for a batch of fewer fields times classes, which takes about as long.
    # Such a batch is checked beforehand, and not interrupted.
    WORTH_A_BACKUP = 500_000
    BYTES_BETWEEN_GLANCES = 1 << 22  # of state, times rows: well under a millisecond's work
    HEAP_ROWS_BETWEEN_GLANCES = 4

cdef double SECONDS_BETWEEN_PAUSES = 0.04  # each may cost a wait for the GIL


@cython.final
cdef class Pacer:
    """Tells a loop without the GIL when to let signal handlers run, so that Ctrl-C acts soon."""

    cdef int64_t next_glance  # the row at which to look at the clock
    cdef double next_pause

    cdef inline bint is_due(self, const Spec* spec, const State* state, int64_t row) noexcept nogil:
        return unlikely(row >= self.next_glance) and self.glance(spec, state, row)

    cdef bint glance(self, const Spec* spec, const State* state, int64_t row) noexcept nogil:
        cdef double now = monotonic()
        cdef bint due = 0 < self.next_pause <= now
        cdef int64_t rows = BYTES_BETWEEN_GLANCES // (state_bytes(spec, max(state.classes, 2)) + 1)
        self.next_glance = row + 1 + (<int64_t>HEAP_ROWS_BETWEEN_GLANCES if spec.heap else rows)
        if due or not self.next_pause:
            self.next_pause = now + SECONDS_BETWEEN_PAUSES
        return due

    cdef int pause(self, Lock lock) except -1 with gil:
        if this_thread() != main_thread:  # where no handler runs
            self.next_glance = INT64_MAX
            return 0
        return lock.run_signal_handlers()


@cython.final
@cython.no_gc_clear
cdef class Transaction:
    """Holds a model's lock for a change in several steps, and undoes them all if one raises."""

    cdef Model model
    cdef State backup
    cdef Pacer pacer
    cdef int64_t labels_end
    cdef bint was_first
    cdef Py_ssize_t size, work
    cdef object name
    cdef tuple names

    def __cinit__(self, Model model not None, Py_ssize_t size, name, tuple names=None, Py_ssize_t work=1):
        self.model, self.size, self.name, self.names, self.work, self.pacer = model, size, name, names, work, Pacer()

    def __dealloc__(self):
        if self.backup.head:
            state_free(&self.model.spec, &self.backup)

    def __enter__(self):
        cdef Model model = self.model
        model.lock.acquire()
        try:
            model.input.check_names(self.names)
            self.was_first = model.fit_width(self.size, self.name)
            if model.spec.heap and not self.was_first and self.work * max(model.state.classes, 2) < WORTH_A_BACKUP:
                self.pacer.next_glance = INT64_MAX
            elif state_copy(&model.spec, &self.backup, &model.state):
                raise MemoryError()
        except BaseException:
            model.lock.release()
            raise
        self.labels_end = model.labels.end
        return self

    cdef inline int pace(self, int64_t row) except -1 nogil:
        return self.pause() if self.pacer.is_due(&self.model.spec, &self.model.state, row) else 0

    cdef int pause(self) except -1 with gil:
        """Signal handlers see the model as it was before the batch, so one may save it."""
        cdef Model model = self.model
        cdef uint64_t lessons = model.lessons
        if model.lock.depth > 1:  # it is part of a larger change, whose Python lets them run
            return 0
        self.swap()
        try:
            self.pacer.pause(model.lock)
            if model.lessons != lessons:
                raise RuntimeError("a signal handler changed the model during this batch, so the batch was undone")
        finally:
            if model.lessons != lessons:
                self.was_first = False
            self.swap()
        return 0

    cdef void swap(self) noexcept:
        self.model.state, self.backup = self.backup, self.model.state
        self.model.state_replaced()

    def __exit__(self, kind, error, traceback):
        cdef bint whole = False
        try:
            if kind is None and self.backup.head and self.work > 1:  # for an interrupt since the last pause
                self.pause()
            whole = kind is None
        finally:
            self.finish(whole)

    cdef int finish(self, bint whole) except -1:
        cdef Model model = self.model
        if whole:
            model.input.fix_names(self.names)
            model.lessons += 1
        else:
            if self.backup.head:
                self.swap()
            if self.was_first:
                state_free(&model.spec, &self.backup)
                release_layout(&model.spec, &model.state, &model.note)
            for k in range(model.state.classes):  # it may have gained some from a handler, or before memory ran out
                self.labels_end = max(self.labels_end, class_label(&model.state, k).number + 1)
            while model.labels.end > self.labels_end:
                label_remove(&model.labels, label_at(&model.labels, model.labels.end - 1))
        model.lock.release()
        return 0
