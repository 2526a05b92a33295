# Text as x: a driver's way into a TextClassifier, and into each key's copy of what that has learned of words.

@cython.final
@cython.no_gc_clear
cdef class TextInput(Input):
    """A keepsake is a text's words."""

    cdef TextBase classifier
    cdef dict memories  # by cell; None without keys
    cdef dict awaiting_refit  # some of those

    def __cinit__(self, TextBase classifier not None):
        self.classifier, self.stateful, self.awaiting_refit = classifier, True, {}

    cdef object read_other(self, x, double time, Row* row):
        make_room(row, 1)
        return self.classifier._read(x, None if isnan(time) else time)

    cdef Rows read_many(self, X, times, bint lenient):
        cdef TextRows rows = TextRows()
        rows.kept = self.classifier._read_many(X, times and times())
        rows.count, rows.size = len(rows.kept), 1
        return rows

    cdef TextMemory memory_of(self, int64_t cell):
        return self.memories[cell] if cell and self.memories is not None else self.classifier._memory

    cdef double score(self, keepsake, int64_t cell) except? -1:
        return self.classifier.present(self.memory_of(cell), keepsake)

    cdef int overrule(self, int guess, int classes, double* odds) noexcept nogil:
        return self.classifier.contest.overrule(guess, classes, odds)

    cdef int absorb(self, keepsake, int64_t cell, int k, int classes) except -1:
        cdef TextMemory memory = self.memory_of(cell)
        self.classifier.absorb(memory, keepsake, k, classes)
        if memory.due and self.memories is not None:
            self.awaiting_refit[cell] = memory
        return 0

    cdef int check(self, keepsake) except -1:
        self.classifier._check(keepsake)
        return 0

    cdef int tend(self) except -1:
        if self.memories is None:
            self.classifier._tend()
        while self.awaiting_refit:
            with self.classifier._lock:
                if not self.awaiting_refit:
                    break
                _, memory = self.awaiting_refit.popitem()
            self.classifier._refit_if_due(memory)
        return 0

    cdef object all_or_nothing(self):
        return self.classifier._all_or_nothing()

    cdef int take_keys(self) except -1:
        if not self.classifier._auto_refit:
            raise ValueError("a TextClassifier for each key needs auto_refit, since no key's refit() can be called")
        self.memories = {}
        return 0

    cdef bint add_key(self, int64_t cell) noexcept:
        try:
            self.memories[cell] = self.classifier._memory.clone()
        except MemoryError:
            return False
        return True

    cdef void remove_key(self, int64_t cell) noexcept:
        self.memories.pop(cell, None)
        self.awaiting_refit.pop(cell, None)

    cdef int drop_class(self, int64_t cell, int k, int classes) except -1:
        if cell:
            self.memories[cell] = self.memory_of(cell).without(k, classes)
            self.awaiting_refit.pop(cell, None)
        else:
            self.classifier._memory = self.classifier._memory.without(k, classes)
        return 0

    cdef int set_template(self, classifier) except -1:
        self.classifier._memory = (<TextBase?>classifier)._memory
        return 0

    cdef int write_key(self, ByteWriter writer, int64_t cell) except -1:
        return write_named(writer, self.memory_of(cell).export())

    cdef int read_key(self, ByteReader reader, int64_t cell, int classes) except -1:
        self.memories[cell] = <TextMemory?>self.classifier._restored(read_named(reader, True), classes)
        return 0

    cdef object export_key(self, learned, int64_t cell):
        return self.classifier._export_with(learned, self.memory_of(cell), self.classifier._code)


@cython.final
cdef class TextRows(Rows):
    cdef double score

    cdef const double* make(self, Py_ssize_t i) except NULL nogil:
        """Room for the score, which depends on the row's key."""
        return &self.score
