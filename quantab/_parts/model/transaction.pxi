# A refused batch changes nothing.

@cython.final
@cython.no_gc_clear
cdef class Transaction:
    """Holds a model's lock for a change in several steps, and undoes them all if one raises."""

    cdef Model model
    cdef State backup
    cdef int64_t labels_end
    cdef bint was_first
    cdef Py_ssize_t size
    cdef object name
    cdef tuple names

    def __cinit__(self, Model model not None, Py_ssize_t size, name, tuple names=None):
        self.model, self.size, self.name, self.names = model, size, name, names

    def __dealloc__(self):
        if self.backup.head:
            state_free(&self.model.spec, &self.backup)

    def __enter__(self):
        cdef Model model = self.model
        model.lock.acquire()
        try:
            if self.names and model.input.names and self.names != model.input.names:
                raise ValueError(f"another thread has just fixed the columns as {model.input.names}; call again")
            self.was_first = model.fit_width(self.size, self.name)
            if not (self.was_first or model.spec.heap) and state_copy(&model.spec, &self.backup, &model.state):
                raise MemoryError()
        except BaseException:
            model.lock.release()
            raise
        self.labels_end = model.labels.end

    def __exit__(self, kind, error, traceback):
        cdef Model model = self.model
        if kind is None:
            model.input.names = model.input.names or self.names
            model.lessons += 1
        else:
            if self.was_first:
                release_layout(&model.spec, &model.state, &model.note)
            elif self.backup.head:
                model.state, self.backup = self.backup, model.state
            else:  # only a lack of memory gets past `check_batch`, and the classes that were added keep their labels
                for k in range(model.state.classes):
                    self.labels_end = max(self.labels_end, class_label(&model.state, k).number + 1)
            while model.labels.end > self.labels_end:
                label_remove(&model.labels, label_at(&model.labels, model.labels.end - 1))
        model.lock.release()
