# The one way in for a model's x. A kind of input (numbers, text) is a subclass of Input with a subclass of Rows; models
# and drivers hand on what it gives them and never look inside.

cdef enum:
    LOCAL_WORDS = 256


cdef struct Row:  # one event
    double* values  # the x that the model's steps take
    Py_ssize_t size  # the width that the model must have
    bint may_have_names
    double local[LOCAL_WORDS]  # on the caller's stack, so that reading needs no lock


cdef class Rows:
    """A batch of events that have all been read."""

    cdef Py_ssize_t count, size
    cdef const double* values  # the rows side by side, or NULL if each is made when asked for
    cdef tuple names  # of a data frame's columns, where the model should remember them
    cdef list kept  # each row's keepsake, if the input has such

    cdef inline const double* at(self, Py_ssize_t i) except NULL nogil:
        """Row i's x, good until the next call."""
        return self.values + i * self.size if likely(self.values != NULL) else self.make(i)

    cdef const double* make(self, Py_ssize_t i) except NULL nogil:
        return self.values

    cdef bint is_sound(self, Py_ssize_t i) except -1:
        """Only a batch that was read leniently has other rows."""
        return True

    cdef object reading(self, Py_ssize_t i):
        """In place of what `Input.read` gives."""
        return None if self.kept is None else self.kept[i]


@cython.no_gc_clear
cdef class Input:
    """Reading changes nothing and comes before the lock. The other steps run with the model to themselves.

    An input may be `stateful`: it then has a part of its own that learns, in Python, so its caller must hold the lock,
    and what `read` gives is a keepsake, which waits in a slot beside the event until the label comes.
    """

    cdef bint stateful
    cdef bint takes_floats  # a finite float is its own x
    cdef tuple names

    cdef object read_other(self, x, double time, Row* row):
        raise NotImplementedError

    cdef Rows read_many(self, X, times, bint lenient):
        """`times` is None, or a function that gives each row's seconds."""
        raise NotImplementedError

    cdef inline object read(self, x, double time, Row* row):
        """Fill `row`. Keep the result for as long as the row. `time` is NaN if there is none."""
        row.may_have_names = False
        if likely(type(x) is float and self.takes_floats):
            row.values, row.size, row.local[0] = row.local, 1, PyFloat_AS_DOUBLE(x)
            if likely(isfinite(row.local[0])):
                return None
        return self.read_other(x, time, row)

    cdef inline int accept(self, const Row* row, x, Lock lock) except -1:
        """The model has taken the row. The first that has names fixes them."""
        if unlikely(row.may_have_names):
            names = arrays.row_names(x)
            lock.wait_until_free()
            self.names = self.names or names
        return 0

    # What a stateful input supplies.

    cdef double score(self, keepsake) except? -1:
        """The x of an event as it arrives."""
        raise NotImplementedError

    cdef int absorb(self, keepsake, int k) except -1:
        raise NotImplementedError

    cdef int check(self, keepsake) except -1:
        """Raise if a snapshot's keepsake is not one."""
        raise NotImplementedError

    cdef int tend(self) except -1:
        """The slow work that follows a label, outside the lock unless a batch holds it."""
        return 0

    cdef object all_or_nothing(self):
        """A context that undoes what the input has learned, if it is left by an error."""
        return contextlib.nullcontext()

    # What drivers call. Each costs an input that is not stateful one test.

    cdef inline int begin(self, Lock lock) except -1:
        if likely(not self.stateful):
            return lock.wait_until_free()
        lock.refuse_if_interrupted()
        return lock.acquire()

    cdef inline void end(self, Lock lock) noexcept:
        if unlikely(self.stateful):
            lock.release()

    cdef inline int complete(self, Row* row, keepsake) except -1:
        if unlikely(self.stateful):
            row.values[0] = self.score(keepsake)
        return 0

    cdef inline void keep(self, PyObject** slot, keepsake) noexcept:
        if unlikely(self.stateful):
            Py_INCREF(keepsake)
            slot[0] = <PyObject*>keepsake

    cdef inline void keep_row(self, PyObject** slot, Rows rows, Py_ssize_t i) noexcept nogil:
        if unlikely(self.stateful):
            slot_fill(slot, rows, i)

    cdef inline void let_go(self, PyObject** slot) noexcept nogil:
        if unlikely(self.stateful):
            slot_clear(slot)

    cdef inline int learn(self, PyObject** slot, int k) except -1 nogil:
        """The model has learned the event of this slot as its class k."""
        return slot_absorb(self, slot, k) if unlikely(self.stateful) else 0

    cdef inline int after_label(self) except -1 nogil:
        return input_tend(self) if unlikely(self.stateful) else 0

    cdef int write_slot(self, ByteWriter writer, PyObject** slot) except -1:
        return self.stateful and writer.put_token(<object>slot[0] if slot[0] else None)

    cdef int read_slot(self, ByteReader reader, PyObject** slot, bint pending) except -1:
        keepsake = reader.get_token(not pending) if self.stateful else None
        if keepsake is not None:
            expect(pending, "text of an event")
            self.check(keepsake)
            self.keep(slot, keepsake)
        return 0


# These take the GIL, and so stand apart: a function with a `with gil` block may take it on every path.

cdef void slot_fill(PyObject** slot, Rows rows, Py_ssize_t i) noexcept with gil:
    Py_INCREF(rows.kept[i])
    slot[0] = <PyObject*>rows.kept[i]


cdef void slot_clear(PyObject** slot) noexcept with gil:
    Py_XDECREF(slot[0])
    slot[0] = NULL


cdef int slot_absorb(Input input, PyObject** slot, int k) except -1 with gil:
    if slot[0]:
        keepsake = <object>slot[0]
        slot_clear(slot)
        input.absorb(keepsake, k)
    return 0


cdef int input_tend(Input input) except -1 with gil:
    return input.tend()


cdef int check_rows(Py_ssize_t rows, Py_ssize_t found, name) except -1:
    if found != rows:
        raise ValueError(f"X has {rows:,} rows, but {name} has {found:,}")
    return 0
