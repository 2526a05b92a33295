# A few tokens in order, each found by its value without the GIL.

cdef struct Enrolled:
    Entry entry
    PyObject* token


@cython.final
cdef class Roster:
    cdef Table table

    def __cinit__(self, tokens=()):
        table_init(&self.table, sizeof(Enrolled), SMALL_PAGE)
        for token in tokens:
            self.add(token)

    def __dealloc__(self):
        for place in range(self.table.count):
            token_drop(self.at(place))
        table_free(&self.table)

    cdef inline PyObject* at(self, Py_ssize_t place) noexcept nogil:
        return (<Enrolled*>index_at(&self.table.index, place + 1)).token

    cdef inline Py_ssize_t place_of(self, token) noexcept nogil:
        """-1 if it is not there."""
        return index_find(&self.table.index, token_hash(token), token) - 1

    cdef int add(self, token) except -1 nogil:
        """Gives how many there now are."""
        cdef int64_t number = table_add(&self.table, token_hash(token), token)
        (<Enrolled*>index_at(&self.table.index, number)).token = token_keep(token)
        return number

    cdef list tokens(self):
        return [<object>self.at(place) for place in range(self.table.count)]

    cdef Roster without(self, token):
        return Roster([other for other in self.tokens() if other != token])
