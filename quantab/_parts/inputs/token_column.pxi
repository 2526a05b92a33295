# A column of ids or keys, sealed and hashed, for a loop without the GIL. An array of counts needs no objects at all.

@cython.final
cdef class TokenColumn:
    cdef Py_ssize_t count
    cdef cnp.ndarray hash_array
    cdef uint64_t* hashes
    cdef list tokens  # or None, where each is the small int that equals its hash
    cdef PyObject** items

    def __cinit__(self, column, str name, str item_name):
        column = as_column(column, name)
        self.count = len(column)
        if type(column) is not list and cnp.PyArray_ISINTEGER(column) and self.take_counts(column):
            return
        self.hash_array = new_column(self.count, cnp.NPY_UINT64)
        self.hashes = <uint64_t*>cnp.PyArray_DATA(self.hash_array)
        if type(column) is not list:  # a list is already a copy of our own
            column = column.tolist() if column.dtype.kind in "iuUS" else list(column)
        self.tokens = column
        self.items = PySequence_Fast_ITEMS(self.tokens)
        cdef Py_ssize_t i = 0
        try:
            for i in range(self.count):
                token = seal(<object>self.items[i], item_name)
                if unlikely(<PyObject*>token != self.items[i]):
                    self.tokens[i] = token
                self.hashes[i] = token_hash(token)
        except (TypeError, ValueError) as error:
            raise in_row(error, i) from None

    cdef bint take_counts(self, column) except -1:
        self.hash_array = cnp.PyArray_Cast(column, cnp.NPY_UINT64)
        self.hashes = <uint64_t*>cnp.PyArray_DATA(self.hash_array)
        cdef uint64_t signs = 0  # with no branch, so that it vectorises
        for hash in self.hashes[:self.count]:
            signs |= hash | (<uint64_t>SMALL_INT_LIMIT - 1 - hash)
        return not signs >> 63

    cdef inline PyObject* at(self, Py_ssize_t i) noexcept nogil:
        return self.items[i] if self.items else <PyObject*>None

    cdef object token(self, Py_ssize_t i):
        return <int64_t>self.hashes[i] if self.at(i) == <PyObject*>None else <object>self.items[i]

    cdef int put(self, Py_ssize_t i, token) except -1:
        if not self.items:
            self.tokens = [None] * self.count
            self.items = PySequence_Fast_ITEMS(self.tokens)
        self.tokens[i], self.hashes[i] = token, token_hash(token)
        return 0
