# Text as x. TextClassifier, in Python, turns each text into one score, which a scalar model classifies.

cdef class TextBase(Classifier):
    """The subclass gives the steps that TextInput calls, under the names that it uses.

    `_code` is what the user supplied that a snapshot cannot hold, or None; pickle and copy carry it over.
    """

    cdef readonly Model _scalar

    def __init__(self, Model scalar not None, int classes):
        """Take over `scalar`, which nothing else may use, and limit it to so many classes."""
        if self._scalar is not None:
            raise TypeError(f"{type(self).__name__} cannot be initialised twice; make a new model")
        if not scalar.input.takes_floats or scalar.spec.features > 1 or scalar.state.classes > classes:
            raise ValueError(f"model must take one real number and have at most {classes} classes, got {scalar!r}")
        scalar.class_limit = classes
        scalar.spec.max_classes = min(scalar.spec.max_classes, classes)
        self._scalar = scalar

    cdef Input way_in(self):
        return TextInput(self)

    cdef Model learner(self):
        if self._scalar is None:
            raise TypeError(f"{type(self).__name__}.__init__ was not called")
        return self._scalar

    @property
    def _lock(self):
        return self.learner().lock

    def _scalar_transaction(self):
        return Transaction(self.learner(), 1, "score")

    def _check_weight(self, weight):
        self.learner().read_weight(weight)

    def _read_at(self, x, time):
        """`_read`, with the time as a user gives it."""
        cdef Row row
        return self.way_in().read(x, read_time(time), &row)


@cython.final
@cython.no_gc_clear
cdef class TextInput(Input):
    """A keepsake is a text's words."""

    cdef object classifier

    def __cinit__(self, classifier):
        self.classifier, self.stateful = classifier, True

    cdef object read_other(self, x, double time, Row* row):
        make_room(row, 1)
        return self.classifier._read(x, None if isnan(time) else time)

    cdef Rows read_many(self, X, times, bint lenient):
        cdef TextRows rows = TextRows()
        rows.input, rows.kept = self, self.classifier._read_many(X, times and times())
        rows.count, rows.size = len(rows.kept), 1
        return rows

    cdef double score(self, keepsake, int64_t cell) except? -1:
        return as_finite(self.classifier._score(keepsake), "score")

    cdef int absorb(self, keepsake, int64_t cell, int k, int classes) except -1:
        self.classifier._absorb(keepsake, k)
        return 0

    cdef int take_keys(self) except -1:
        raise TypeError("a TextClassifier cannot be kept for each key; use one for all keys")

    cdef int check(self, keepsake) except -1:
        self.classifier._check(keepsake)
        return 0

    cdef int tend(self) except -1:
        self.classifier._tend()
        return 0

    cdef object all_or_nothing(self):
        return self.classifier._all_or_nothing()


@cython.final
cdef class TextRows(Rows):
    cdef TextInput input
    cdef double score

    cdef const double* make(self, Py_ssize_t i) except NULL nogil:
        return &self.score
