# The one way in for a model's x. A kind of input (numbers, text) is a subclass of Input with a subclass of Rows; models
# and drivers hand on what it gives them and never look inside.

cdef extern from "Python.h" nogil:
    PyObject* list_item "PyList_GET_ITEM" (object items, Py_ssize_t i)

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
    cdef Py_ssize_t fields  # of all rows together, where they have fields
    cdef const double* values  # the rows side by side, or NULL if each is made when asked for
    cdef tuple names  # of a data frame's columns, where the model should remember them
    cdef list kept  # each row's keepsake, if the input has such

    cdef inline const double* at(self, Py_ssize_t i) except NULL nogil:
        """Row i's x, good until the next call."""
        return self.values + i * self.size if likely(self.values != NULL) else self.make(i)

    cdef inline Py_ssize_t work(self) noexcept:
        """A row costs as much as some fields, whatever it has."""
        return 10 * self.count + self.fields

    cdef const double* make(self, Py_ssize_t i) except NULL nogil:
        return self.values

    cdef bint is_sound(self, Py_ssize_t i) except -1:
        """Only a batch that was read leniently has other rows."""
        return True

    cdef inline PyObject* keepsake(self, Py_ssize_t i) noexcept nogil:
        return <PyObject*>None if likely(self.kept is None) else list_item(self.kept, i)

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
    cdef tuple names  # of the features, once an event has had any; they never change
    cdef uintptr_t has_names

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
            with lock:
                self.fix_names(names)
        return 0

    cdef inline tuple known_names(self):
        """`names`, for a caller without the lock."""
        return self.names if shared_load(&self.has_names) else None

    cdef void fix_names(self, tuple names) noexcept:
        if names and not self.names:
            self.names = names
            shared_store(&self.has_names, True)

    cdef int check_names(self, tuple names) except -1:
        """For a batch that was read before the lock."""
        if names and self.names and names != self.names:
            raise ValueError(f"another thread has just fixed the columns as {self.names}; call again")
        return 0

    # What a stateful input supplies. `cell` is the number of the event's cell, or 0 for a key that is new.

    cdef double score(self, keepsake, int64_t cell) except? -1:
        """The x of an event as it arrives."""
        raise NotImplementedError

    cdef int overrule(self, int guess, int classes, double* odds) noexcept nogil:
        """Give the guess that stands for the event that was last scored, and mend `odds` unless that is NULL."""
        return guess

    cdef int absorb(self, keepsake, int64_t cell, int k, int classes) except -1:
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

    # With keys, it has a part for each cell, and one for the template as cell 0. Other inputs do nothing here.

    cdef int take_keys(self) except -1:
        return 0

    cdef bint add_key(self, int64_t cell) noexcept:
        """False: no memory."""
        return True

    cdef void remove_key(self, int64_t cell) noexcept:
        pass

    cdef int drop_class(self, int64_t cell, int k, int classes) except -1:
        """Class k has gone from the cell's state, which has so many left."""
        return 0

    cdef int set_template(self, classifier) except -1:
        """Take over the part of a classifier that nothing else uses."""
        return 0

    cdef int write_key(self, ByteWriter writer, int64_t cell) except -1:
        return 0

    cdef int read_key(self, ByteReader reader, int64_t cell, int classes) except -1:
        return 0

    cdef object export_key(self, learned, int64_t cell):
        """The key's whole classifier, given what its model has learned."""
        return learned

    # What drivers call. Each costs an input that is not stateful one test.

    cdef inline int begin(self, Lock lock) except -1:
        """As `Lock.enter`."""
        if likely(not self.stateful):
            return lock.enter()
        lock.refuse_if_interrupted()
        lock.acquire()
        return True

    cdef inline int complete(self, Row* row, keepsake, int64_t cell) except -1 nogil:
        return input_complete(self, row, keepsake, cell) if unlikely(self.stateful) else 0

    cdef inline const double* complete_row(self, Rows rows, Py_ssize_t i, int64_t cell) except NULL nogil:
        return row_score(self, rows, i, cell) if unlikely(self.stateful) else rows.at(i)

    cdef inline int final_guess(self, int guess, int classes, double* odds) noexcept nogil:
        return self.overrule(guess, classes, odds) if unlikely(self.stateful) else guess

    cdef inline bint key_comes(self, int64_t cell) noexcept nogil:
        return input_add_key(self, cell) if unlikely(self.stateful) else True

    cdef inline void key_goes(self, int64_t cell) noexcept nogil:
        if unlikely(self.stateful):
            input_remove_key(self, cell)

    cdef inline void keep(self, PyObject** slot, keepsake) noexcept nogil:
        if unlikely(self.stateful):
            slot_keep(slot, keepsake)

    cdef inline void keep_row(self, PyObject** slot, Rows rows, Py_ssize_t i) noexcept nogil:
        if unlikely(self.stateful):
            slot_fill(slot, rows, i)

    cdef inline void let_go(self, PyObject** slot) noexcept nogil:
        if unlikely(self.stateful):
            slot_clear(slot)

    cdef inline int learn(self, PyObject** slot, int64_t cell, int k, int classes) except -1 nogil:
        """The cell's state, which has so many classes, has learned the event of this slot as its class k."""
        return slot_absorb(self, slot, cell, k, classes) if unlikely(self.stateful) else 0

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

cdef int input_complete(Input input, Row* row, keepsake, int64_t cell) except -1 with gil:
    row.values[0] = input.score(keepsake, cell)
    return 0


cdef bint input_add_key(Input input, int64_t cell) noexcept with gil:
    return input.add_key(cell)


cdef void input_remove_key(Input input, int64_t cell) noexcept with gil:
    input.remove_key(cell)


cdef void slot_keep(PyObject** slot, keepsake) noexcept with gil:
    Py_INCREF(keepsake)
    slot[0] = <PyObject*>keepsake


cdef void slot_fill(PyObject** slot, Rows rows, Py_ssize_t i) noexcept with gil:
    slot_keep(slot, rows.kept[i])


cdef void slot_clear(PyObject** slot) noexcept with gil:
    Py_XDECREF(slot[0])
    slot[0] = NULL


cdef const double* row_score(Input input, Rows rows, Py_ssize_t i, int64_t cell) except NULL with gil:
    cdef double* x = <double*>rows.at(i)
    x[0] = input.score(rows.kept[i], cell)
    return x


cdef int slot_absorb(Input input, PyObject** slot, int64_t cell, int k, int classes) except -1 with gil:
    if slot[0]:
        keepsake = <object>slot[0]
        slot_clear(slot)
        input.absorb(keepsake, cell, k, classes)
    return 0


cdef int input_tend(Input input) except -1 with gil:
    return input.tend()


cdef int check_rows(Py_ssize_t rows, Py_ssize_t found, name, first="X") except -1:
    if found != rows:
        raise ValueError(f"{first} has {rows:,} rows, but {name} has {found:,}")
    return 0
