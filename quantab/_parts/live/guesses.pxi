# The classes that a batch answered with. They are few, so it counts a reference for each class and not for each row.

cdef enum:
    RECENT_GUESS_BITS = 6


@cython.final
cdef class Guesses:
    cdef PyObject** tokens  # by row
    cdef Py_ssize_t count
    cdef Chances kept  # the references, since a key may take its classes with it before the batch ends
    cdef PyObject* recent[1 << RECENT_GUESS_BITS]  # some of those

    def __cinit__(self, Py_ssize_t count):
        self.tokens, self.kept = <PyObject**>malloc((count + 1) * sizeof(PyObject*)), Chances()
        if not self.tokens:
            raise MemoryError()
        self.count = count

    def __dealloc__(self):
        free(self.tokens)

    cdef inline int put(self, Py_ssize_t row, PyObject* token) except -1 nogil:
        cdef PyObject** place = &self.recent[(<uint64_t><uintptr_t>token * GOLDEN) >> (64 - RECENT_GUESS_BITS)]
        if unlikely(place[0] != token):
            self.kept.add(<object>token, 0)
            place[0] = token
        self.tokens[row] = token
        return 0

    cdef list as_list(self):
        """Every row must have been put."""
        cdef list values = PyList_New(self.count)
        for i in range(self.count):
            set_new_item(values, i, <object>self.tokens[i])
        if any([type(<object>chance.token) is tuple for chance in self.kept.items[:self.kept.count]]):
            return [unseal(token) for token in values]
        return values

    cdef object as_places(self, Roster classes):
        places = np.empty(self.count, np.int32)
        cdef int32_t[::1] place_at = places
        for i in range(self.count):
            place_at[i] = number_among(classes, <object>self.tokens[i])
        return places


cdef inline void set_new_item(list items, Py_ssize_t i, item) noexcept:
    Py_INCREF(item)
    PyList_SET_ITEM(items, i, item)
