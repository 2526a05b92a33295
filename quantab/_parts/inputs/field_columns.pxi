# Frames and arrays as events with named fields. Each distinct value of a column is read once, and a row is put together
# only when it is asked for, so a batch takes little more memory than it came in.

cdef enum:
    WORDS_A_FIELD = 8  # that fit in the bytes of one


cdef struct ValueRead:
    Field fields[FIELDS_A_VALUE]
    uint32_t room_for_words[MAX_TEXT_WORDS]


cdef struct Column:
    Field pattern  # first, for compare_names
    const char* numbers  # or NULL, and then row i has fields[starts[codes[i]]:starts[codes[i] + 1]]
    Py_ssize_t stride
    const int32_t* codes
    const int64_t* starts
    const Field* fields
    bint is_text  # then a value's field is followed by its words, which take the room of whole fields


@cython.final
cdef class FieldColumns(FieldRows):
    cdef Column* columns
    cdef Fields* current
    cdef Py_ssize_t width
    cdef list column_names
    cdef list memory  # what the columns point into

    def __cinit__(self, FieldInput input not None, table, bint lenient):
        cdef Column* column
        self.count, self.size, self.width, self.column_names = table.rows, 1, len(table.columns), list(table.columns)
        self.fields, self.unsound, self.memory = self.count * self.width, np.zeros(self.count, np.uint8), []
        self.columns = <Column*>calloc(self.width + 1, sizeof(Column))
        self.current = <Fields*>malloc(fields_bytes(FIELDS_A_VALUE * self.width + 1, input.most_words()))
        if not self.columns or not self.current:
            raise MemoryError()
        for place, name in enumerate(self.column_names):
            PyErr_CheckSignals()
            column, values = &self.columns[place], table.columns[name]
            column.pattern.name, column.pattern.place = read_name(name), place
            column.pattern.is_category = type(values) is tables.Categories or input.is_category(column.pattern.name)
            column.is_text = input.is_text(column.pattern.name)
            if column.is_text and isinstance(values, cnp.ndarray):
                values = list(values.tolist())
            if isinstance(values, cnp.ndarray):
                self.read_numbers(column, name, values, lenient)
            else:
                self.read_coded(column, name, share_texts(values) if type(values) is list else values, lenient)
        qsort(self.columns, self.width, sizeof(Column), compare_names)
        for place in range(1, self.width):
            column = &self.columns[place - 1]
            if column[0].pattern.name == column[1].pattern.name:
                raise same_name_refusal(self.column_names, column[0].pattern.place, column[1].pattern.place)

    def __dealloc__(self):
        free(self.columns)
        free(self.current)

    cdef int read_numbers(self, Column* column, name, values, bint lenient) except -1:
        cdef cnp.ndarray numbers = np.asarray(values, np.float64)
        check_rows(self.count, numbers.size, f"column {brief(name)}")
        for i in np.flatnonzero(np.isinf(numbers)):
            self.refuse(field_refusal(ValueError, name, f"must be finite, got {numbers[i]}"), i, lenient)
        column.numbers, column.stride = cnp.PyArray_BYTES(numbers), cnp.PyArray_STRIDE(numbers, 0)
        self.memory.append(numbers)
        return 0

    cdef int read_coded(self, Column* column, name, coded, bint lenient) except -1:
        cdef ValueRead value_read
        cdef Field* read = value_read.fields
        cdef ByteWriter table = ByteWriter(sizeof(Field))
        cdef list values = list(coded.values)
        cdef cnp.ndarray codes = np.array(coded.codes, np.int32), starts = np.zeros(len(values) + 1, np.int64)
        cdef int64_t[::1] ends = starts[1:]
        check_rows(self.count, codes.size, f"column {brief(name)}")
        if self.count and not arrays.EMPTY <= codes.min() <= codes.max() < len(values):
            raise ValueError(f"column {brief(name)} has a code without a value")
        errors = {}
        memset(&value_read, 0, sizeof(value_read))
        for code, value in enumerate(values):
            PyErr_CheckSignals()
            read[0] = column.pattern
            try:
                if not column.is_text:
                    table.put(read, read_value(value, name, column.pattern.is_category, read) * sizeof(Field))
                elif read_text(value, name, read, <uint32_t*>&read[1]):
                    table.put(read, (2 + (read[0].words - 1) // <int>WORDS_A_FIELD) * sizeof(Field))
                    self.fields += read[0].words
            except (TypeError, ValueError) as error:
                errors[code] = error
            ends[code] = table.size // sizeof(Field)
        for i in np.flatnonzero(np.isin(codes, list(errors))) if errors else ():
            self.refuse(errors[codes[i]], i, lenient)
        fields = table.finish()
        column.codes, column.starts = <const int32_t*>cnp.PyArray_DATA(codes), <const int64_t*>cnp.PyArray_DATA(starts)
        column.fields = <const Field*>PyByteArray_AS_STRING(fields)
        self.memory += [codes, starts, fields]
        return 0

    cdef const double* make(self, Py_ssize_t i) except NULL nogil:
        cdef Field* first = self.current.field
        cdef Field* field = first
        cdef uint32_t* words = <uint32_t*>(first + FIELDS_A_VALUE * self.width + 1)
        cdef const Column* column
        cdef double number
        cdef int64_t place, j, start, end
        self.current.words = 0
        for place in range(self.width):
            column = &self.columns[place]
            if column.numbers:
                memcpy(&number, column.numbers + i * column.stride, sizeof(double))
                field[0] = column.pattern
                set_number(field, number, column.pattern.is_category)
                field += isfinite(number) != 0
            elif column.codes[i] >= 0:
                start, end = column.starts[column.codes[i]], column.starts[column.codes[i] + 1]
                if column.is_text and start < end:
                    field[0] = column.fields[start]
                    field.first_word = self.current.words
                    memcpy(words + field.first_word, &column.fields[start + 1], field.words * sizeof(uint32_t))
                    self.current.words += field.words
                    field += 1
                    continue
                for j in range(start, end):
                    field[0] = column.fields[j]
                    field += 1
        close_fields(self.current, field, words)
        return <const double*>self.current

    cdef object reading(self, Py_ssize_t i):
        return self.column_names


cdef object share_texts(list column):
    """Code a column of objects. Only equal texts share a code, since 1 and True are equal but not of one kind."""
    cdef dict known = {}
    cdef list values = []
    cdef Py_ssize_t i, code
    codes = np.empty(len(column), np.int32)
    cdef int32_t[::1] code_at = codes
    for i, value in enumerate(column):
        code = known.setdefault(value, len(values)) if type(value) is str else len(values)
        if code == len(values):
            values.append(value)
        code_at[i] = code
    return arrays.Coded(codes, values)
