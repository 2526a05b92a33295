# Classes with their probabilities, as a live call spells them out: one event's, or those of a batch in a row.

cdef struct Chance:
    PyObject* token
    double probability


@cython.final
cdef class Chances:
    cdef Chance* items
    cdef Py_ssize_t count, room

    def __dealloc__(self):
        self.clear()
        free(self.items)

    cdef inline int add(self, token, double probability) except -1 nogil:
        if unlikely(self.count == self.room):
            self.reserve(2 * self.room + 2)
        self.items[self.count] = Chance(token_keep(token), probability)
        self.count += 1
        return 0

    cdef int reserve(self, Py_ssize_t room) except -1 nogil:
        cdef Chance* items = <Chance*>realloc(self.items, (room + 1) * sizeof(Chance))
        if not items:
            raise_memory_error()
        self.items, self.room = items, room
        return 0

    cdef inline void clear(self) noexcept nogil:
        for i in range(self.count):
            token_drop(self.items[i].token)
        self.count = 0

    cdef inline int fill(self, dict by_token, Py_ssize_t start, Py_ssize_t stop) except -1:
        for i in range(start, stop):
            by_token[<object>self.items[i].token] = self.items[i].probability
        return 0

    cdef tuple as_arrays(self, Roster classes):
        """Each one's `number_among` the classes, and the probabilities."""
        places, probabilities = np.empty(self.count, np.int32), np.empty(self.count)
        cdef int32_t[::1] place_at = places
        cdef double[::1] probability_at = probabilities
        for i in range(self.count):
            place_at[i] = number_among(classes, <object>self.items[i].token)
            probability_at[i] = self.items[i].probability
        return places, probabilities


cdef int number_among(Roster classes, token) except -1:
    """A class's place plus 1, or 0 for None. One that is new is added."""
    return 0 if token is None else classes.place_of(token) + 1 or classes.add(token)


cdef dict unseal_keys(dict by_token):
    for token in by_token:
        if unlikely(type(token) is tuple):
            return {unseal(token): value for token, value in by_token.items()}
    return by_token


cdef inline object prediction(guess, dict by_token):
    return NEW_TUPLE(PREDICTION, (guess, unseal_keys(by_token)))
