# Named fields as x: one event, or a list of them. field_columns.pxi reads frames and arrays.

cdef enum:
    FEW_FIELDS = 48  # up to here, insertion sorts quicker than qsort


cdef int compare_names(const void* a, const void* b) noexcept nogil:
    return ((<const Field*>a).name > (<const Field*>b).name) - ((<const Field*>a).name < (<const Field*>b).name)


cdef inline void sort_by_name(Field* fields, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Field moving
    if count > FEW_FIELDS:
        qsort(fields, count, sizeof(Field), compare_names)
        return
    for i in range(1, count):
        moving, j = fields[i], i
        while j and fields[j - 1].name > moving.name:
            fields[j] = fields[j - 1]
            j -= 1
        fields[j] = moving


cdef inline Py_ssize_t fields_bytes(Py_ssize_t count, Py_ssize_t words=0) noexcept nogil:
    return sizeof(int64_t) + count * sizeof(Field) + (words + 1) // 2 * sizeof(int64_t)


cdef inline void close_fields(Fields* fields, const Field* end, const uint32_t* words) noexcept nogil:
    """The words were gathered further on, since the number of fields was not known."""
    fields.count = end - &fields.field[0]
    if fields.words:
        memmove(words_of(fields), words, fields.words * sizeof(uint32_t))


cdef object sorted_hashes(names):
    return np.array(sorted([read_name(name) for name in names]), np.uint64)


cdef inline bint is_among(uint64_t name, const uint64_t[::1] names) noexcept nogil:
    cdef Py_ssize_t low = 0, high = names.shape[0]
    while low < high:
        if names[(low + high) // 2] < name:
            low = (low + high) // 2 + 1
        else:
            high = (low + high) // 2
    return low < names.shape[0] and names[low] == name


cdef int check_field_count(Py_ssize_t count, str name) except -1:
    if unlikely(count > MAX_FIELDS):
        raise refusal(ValueError, "x", name, f"has {count:,} fields, and the limit is {MAX_FIELDS:,}")
    return 0


cdef dict as_fields(x):
    """Any event as a dict. A sequence is named by position, and a lone number is a sequence of one."""
    if type(x) is dict:
        return x
    if isinstance(x, (str, bytes, bytearray, Set)) or not (hasattr(x, "__len__") or time_kind(x) == "number"):
        raise refusal(TypeError, "x", "x", f"must be a mapping of names to values, or a sequence, got {brief(x)}")
    if not hasattr(x, "__len__") or getattr(x, "ndim", 1) == 0:
        return {0: x}
    if getattr(x, "ndim", 1) != 1 or hasattr(x, "columns"):
        raise refusal(ValueError, "x", "x", f"must be one event, got the shape {x.shape}; a batch goes to *_many")
    check_field_count(len(x), "x")
    if isinstance(x, tuple) and hasattr(x, "_fields"):
        return dict(zip(x._fields, x))
    cdef dict fields = dict(x.items() if hasattr(x, "items") else enumerate(x))
    if len(fields) != len(x):
        raise refusal(ValueError, "x", "x", "has two fields of the same name")
    return fields


@cython.final
cdef class FieldInput(Input):
    cdef const uint64_t[::1] categories  # the hashes of the names whose numbers are categories too, sorted

    cdef const uint64_t[::1] texts  # the same for free text

    def __cinit__(self, categories, texts):
        self.categories, self.texts = sorted_hashes(categories), sorted_hashes(texts)
        for name in texts:
            if self.is_category(read_name(name)):
                raise ValueError(f"{brief(name)} is in both categories and texts")

    cdef inline bint is_category(self, uint64_t name) noexcept nogil:
        return self.categories.shape[0] and is_among(name, self.categories)

    cdef inline bint is_text(self, uint64_t name) noexcept nogil:
        return self.texts.shape[0] and is_among(name, self.texts)

    cdef inline Py_ssize_t most_words(self) noexcept nogil:
        return self.texts.shape[0] * <Py_ssize_t>MAX_TEXT_WORDS

    cdef object read_other(self, x, double time, Row* row):
        """The result has the event as a dict, and owns the fields of a long one."""
        cdef dict event = x if likely(type(x) is dict) else self.by_name(as_fields(x))
        cdef Py_ssize_t count = len(event), size = fields_bytes(FIELDS_A_VALUE * count, self.most_words()), place = 0
        check_field_count(count, "x")
        memory = None if size <= <Py_ssize_t>sizeof(row.local) else PyBytes_FromStringAndSize(NULL, size)
        row.values, row.size = &row.local[0] if memory is None else <double*><char*>memory, 1
        cdef Fields* fields = <Fields*>row.values
        cdef Field* first = fields.field
        cdef Field* field = first
        cdef uint32_t* words = <uint32_t*>(first + FIELDS_A_VALUE * count)
        fields.words = 0
        for name, value in event.items():
            if unlikely(place == count):
                raise RuntimeError("x changed while it was read")
            field.name, field.place, field.first_word, field.words = read_name(name), place, fields.words, 0
            if likely(not self.is_text(field.name)):
                field += read_value(value, name, self.is_category(field.name), field)
            elif fields.words + <Py_ssize_t>MAX_TEXT_WORDS > self.most_words():
                raise field_refusal(ValueError, name, "has the same name as another text")
            elif read_text(value, name, field, words + fields.words):
                fields.words += field.words
                field += 1
            place += 1
        close_fields(fields, field, words)
        sort_by_name(first, fields.count)
        for place in range(1, fields.count):
            if unlikely(first[place].name == first[place - 1].name):
                raise same_name_refusal(list(event), first[place - 1].place, first[place].place)
        return event if memory is None else (event, memory)

    cdef Rows read_many(self, X, times, bint lenient):
        table = tables.as_table(
            X, lambda count: check_field_count(count, "X"), lambda name: self.is_category(read_name(name))
        )
        if table is None:
            return ListedFields(self, tables.as_events(X), lenient)
        return FieldColumns(self, tables.Table(table.rows, self.by_name(table.columns)), lenient)

    cdef dict by_name(self, dict values):
        """A model that a run has saved takes bare positions for that run's features, as its other models do."""
        cdef tuple names = self.known_names()
        if names is None or not values or list(values) != list(range(len(values))):
            return values
        if len(values) != len(names):
            raise ValueError(f"x has length {len(values)}, but the model has the features {brief(names)}")
        return dict(zip(names, values.values()))


cdef list names_read(reading):
    """The names by place, from what `FieldInput.read` or `FieldRows.reading` gave."""
    return list(as_fields(reading[0]) if type(reading) is tuple else reading)


cdef object same_name_refusal(list names, Py_ssize_t first, Py_ssize_t second):
    return field_refusal(ValueError, names[second], f"has the same name as x[{brief(names[first])}]")


cdef class FieldRows(Rows):
    cdef uint8_t[::1] unsound

    cdef int refuse(self, error, Py_ssize_t i, bint lenient) except -1:
        if not lenient:
            raise in_row(error, i) from None
        self.unsound[i] = True
        return 0

    cdef bint is_sound(self, Py_ssize_t i) except -1:
        return not self.unsound[i]


@cython.final
cdef class ListedFields(FieldRows):
    cdef object events
    cdef bytearray blocks
    cdef const char* first
    cdef int64_t[::1] starts

    def __cinit__(self, FieldInput input not None, events, bint lenient):
        cdef ByteWriter blocks = ByteWriter()
        cdef Row row
        self.events, self.count, self.size = events, len(events), 1
        self.starts, self.unsound = np.zeros(self.count, np.int64), np.zeros(self.count, np.uint8)
        for i in range(self.count):
            PyErr_CheckSignals()
            self.starts[i] = blocks.size
            try:
                _reading = input.read_other(events[i], NAN, &row)
            except (TypeError, ValueError) as error:
                self.refuse(error, i, lenient)
                blocks.put_int(0)
            else:
                blocks.put(row.values, fields_bytes((<Fields*>row.values).count, (<Fields*>row.values).words))
        self.fields, self.blocks = blocks.size // sizeof(Field), blocks.finish()
        self.first = PyByteArray_AS_STRING(self.blocks)

    cdef const double* make(self, Py_ssize_t i) except NULL nogil:
        return <const double*>(self.first + self.starts[i])

    cdef object reading(self, Py_ssize_t i):
        return self.events[i], None
