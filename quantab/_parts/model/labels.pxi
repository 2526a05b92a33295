# A model's labels, each kept once however many states use it. A class in a state points at its Label.

cdef struct Label:
    Entry entry
    PyObject* token  # as Entry.token, but a small int is kept as its object: a call then matches it by address
    int32_t number
    int32_t uses  # classes that point here; only a fleet lets go of any


cdef inline Label* label_at(const Table* labels, int64_t number) noexcept nogil:
    return <Label*>index_at(&labels.index, number)


cdef inline object label_value(const Label* label):
    return unseal(<object>label.token)


cdef Label* label_for(Table* labels, token, bint spelled) except NULL nogil:
    """Find or add a label. If `spelled`, 1 and True each get their own, as two keys of a fleet may need."""
    cdef uint64_t hash = token_hash(token)
    cdef int64_t link = first_link(&labels.index, hash)
    cdef Label* label
    while link > 0:
        label = label_at(labels, link >> MARK_BITS)
        if entry_matches(&label.entry, hash, token) and (not spelled or same_types(<object>label.token, token)):
            return label
        link = label.entry.next
    cdef int64_t number = table_add(labels, hash, token)
    label = label_at(labels, number)
    label.token, label.number, label.uses = token_keep(token), number, 0
    return label


cdef void label_remove(Table* labels, Label* label) noexcept nogil:
    token_drop(label.token)
    label.token = NULL
    table_remove(labels, label.number)


cdef void labels_free(Table* labels) noexcept:
    for number in range(1, labels.end):
        token_drop(label_at(labels, number).token)
    table_free(labels)


cdef class LabelWriter:
    """Numbers labels in the order in which a snapshot first mentions them, so that equal histories give equal bytes."""

    cdef ByteWriter tokens
    cdef uint32_t[::1] places
    cdef uint32_t count

    def __cinit__(self, Py_ssize_t end):
        self.tokens = ByteWriter()
        self.places = zeroed(end)

    cdef int64_t place(self, const Label* label) except -1:
        if not self.places[label.number]:
            self.tokens.put_token(<object>label.token)
        return self.place_of(label.number)

    cdef int64_t place_written(self, int64_t number, const char* token, int64_t size) except -1:
        """The same for a label that may have left the table since its number and token were written down."""
        if not self.places[number]:
            self.tokens.put(token, size)
        return self.place_of(number)

    cdef inline int64_t place_of(self, int64_t number) noexcept:
        if not self.places[number]:
            self.count += 1
            self.places[number] = self.count
        return self.places[number] - 1


@cython.final
cdef class LabelList:
    """Labels by their place in a snapshot or their code in a batch."""

    cdef Label** items
    cdef Py_ssize_t count

    def __dealloc__(self):
        free(self.items)

    cdef Label* read(self, ByteReader reader) except NULL:
        return self.items[reader.get_int(0, self.count - 1)]


cdef LabelList list_labels(Table* labels, list values, bint spelled):
    cdef list tokens = [seal(value, "label") for value in values]
    cdef LabelList found = LabelList()
    found.items = <Label**>malloc((len(tokens) + 1) * sizeof(Label*))
    if not found.items:
        raise MemoryError()
    for token in tokens:
        found.items[found.count] = label_for(labels, token, spelled)
        found.count += 1
    return found


cdef extern from "Python.h":
    str PyUnicode_FromFormat(const char* format, ...)
    str spell_float "PyFloat_Type.tp_repr" (object number)


cdef str spelled_number(token):
    """As `str` would give it, which lets signal handlers run. None for any other token, or an int past 64 bits."""
    cdef int overflow
    cdef long long whole
    if type(token) is bool:
        return "True" if token else "False"
    if type(token) is not int:
        return spell_float(token) if type(token) is float else None
    whole = PyLong_AsLongLongAndOverflow(token, &overflow)
    return None if overflow else PyUnicode_FromFormat("%lld", whole)


cdef object lookalike(const Table* labels, token):
    """Another label in the table that differs only as 1 and "1" do, or None."""
    cdef object twin = spelled_number(token)
    cdef uint64_t hash
    if type(token) is str and PyUnicode_IS_ASCII(token):  # no exception is made here, since that may run the collector
        digits = token[:len(token) - 2] if token.endswith(".0") else token
        if token == "True" or token == "False":
            twin = token == "True"
        elif hash_spelled_number(<const char*>PyUnicode_DATA(digits), len(digits), &hash):
            twin = float(digits) if "." in digits else int(digits)
    cdef int64_t number = 0 if twin is None else index_find(&labels.index, token_hash(twin), twin)
    return <object>label_at(labels, number).token if number else None
