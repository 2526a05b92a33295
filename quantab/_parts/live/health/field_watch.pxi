# The fields that the monitor watches, in order of their names' hashes as an event has them.

cdef enum:
    MAX_WATCHED_FIELDS = 1000
    ROUND = 64  # events in which every field gets a visit, so that an absent one costs the others little
    IDLE_WHEN_FULL = 5000  # events without a field, after which it gives up its place


@cython.final
cdef class FieldWatch:
    cdef Input input
    cdef bint by_name
    cdef bint wants_names  # `name_fields` should be called, once Python may run
    cdef Watched fields[MAX_WATCHED_FIELDS]
    cdef Py_ssize_t count
    cdef int64_t events
    cdef uint32_t* marks  # NULL until there is a category

    def __cinit__(self, Input input not None):
        self.input, self.by_name = input, isinstance(input, FieldInput)

    def __dealloc__(self):
        for i in range(self.count):
            watched_free(&self.fields[i])
        free(self.marks)

    cdef void watch(self, const double* x, Py_ssize_t size) noexcept nogil:
        """With no memory for a new field, it goes unwatched."""
        cdef const Field* field = (<Fields*>x).field
        cdef Py_ssize_t j, place = 0
        self.events += 1
        if self.by_name:
            for j in range((<const Fields*>x).count):
                if not j or field.place != (field - 1).place:  # of a moment, only the hour
                    place = self.watch_value(place, field.name, field.value, field.number, field.is_category)
                field += 1
        elif not self.input.stateful:  # whose x is a score that changes as it learns
            for j in range(min(size, <Py_ssize_t>MAX_WATCHED_FIELDS)):
                if not isnan(x[j]):
                    place = self.watch_value(place, j, hash_number(x[j]), x[j], False)
        place = self.events % <int>ROUND
        while place < self.count:
            self.visit(place)
            place += <int>ROUND

    cdef inline Py_ssize_t watch_value(
        self, Py_ssize_t place, uint64_t name, uint64_t value, double number, bint is_category
    ) noexcept nogil:
        """The field is not before `place`. Gives the same for the next."""
        if unlikely(place == self.count or self.fields[place].name != name):
            place = self.place_of(name, place)
            if (place == self.count or self.fields[place].name != name) and not self.insert(place, name, is_category):
                return place
        self.wants_names |= self.by_name and not self.fields[place].token
        watched_add(&self.fields[place], value, number, self.marks, self.events)
        return place + 1

    cdef Py_ssize_t place_of(self, uint64_t name, Py_ssize_t low) noexcept nogil:
        cdef Py_ssize_t high = self.count
        while low < high:
            if self.fields[(low + high) // 2].name < name:
                low = (low + high) // 2 + 1
            else:
                high = (low + high) // 2
        return low

    cdef bint insert(self, Py_ssize_t place, uint64_t name, bint is_category) noexcept nogil:
        if self.count == MAX_WATCHED_FIELDS:
            return False
        if is_category and not self.marks:
            self.marks = <uint32_t*>calloc(MARKS_BYTES, 1)
        cdef Watched field = Watched(name, NULL, NULL, <FieldRecord*>calloc(sizeof(FieldRecord), 1))
        field.levels = NULL if is_category else <Levels*>calloc(sizeof(Levels), 1)
        if not field.record or not (self.marks != NULL if is_category else field.levels != NULL):
            free(field.record)
            free(field.levels)
            return False
        field.record.born = field.record.counted = self.events
        memmove(&self.fields[0] + place + 1, &self.fields[place], (self.count - place) * sizeof(Watched))
        self.fields[place] = field
        self.count += 1
        return True

    cdef inline void visit(self, Py_ssize_t place) noexcept nogil:
        cdef FieldRecord* record = self.fields[place].record
        cdef bint crowded = self.count == MAX_WATCHED_FIELDS and not record.presence.lapsed.raised
        count_absence(record, self.events)
        if unlikely(self.events - record.last_there > (<int>IDLE_WHEN_FULL if crowded else <int>MOST_PATIENCE)):
            self.remove(place)

    cdef void remove(self, Py_ssize_t place) noexcept nogil:
        watched_free(&self.fields[place])
        self.count -= 1
        memmove(&self.fields[place], &self.fields[0] + place + 1, (self.count - place) * sizeof(Watched))

    cdef int name_fields(self, const double* x, reading) except -1:
        cdef const Field* field = (<Fields*>x).field
        cdef list names = names_read(reading)
        for j in range((<const Fields*>x).count):
            if field[j].place >= len(names):  # another thread may have changed the event since it was read
                continue
            token, place = seal(names[field[j].place], "a name"), self.place_of(field[j].name, 0)
            if place < self.count and self.fields[place].name == field[j].name and not self.fields[place].token:
                if field[j].name - hash_token(token) <= HOUR:
                    self.fields[place].token = token_keep(token)
        self.wants_names = False
        return 0

    cdef list named(self):
        """Each field's name and place, the oldest first."""
        cdef tuple names = self.input.names or ()
        cdef list found = []
        for i in range(self.count):
            if self.fields[i].token:
                found.append((self.fields[i].record.born, str(<object>self.fields[i].token), i))
            elif not self.by_name:
                found.append((0, "", i))
        return [(self.name_at(i, names), i) for _, _, i in sorted(found)]

    cdef object name_at(self, Py_ssize_t place, tuple names):
        if self.fields[place].token:
            return unseal(<object>self.fields[place].token)
        cdef uint64_t position = self.fields[place].name
        return names[position] if position < <size_t>len(names) else position

    cdef dict alarms(self):
        cdef tuple names = self.input.names or ()
        return {
            self.name_at(i, names): watched_alarm(&self.fields[i]) for i in range(self.count)
            if watched_alarm(&self.fields[i]) and (self.fields[i].token or not self.by_name)
        }

    cdef dict reading(self):
        return {name: watched_reading(&self.fields[<Py_ssize_t>i], self.events) for name, i in self.named()}

    cdef int write(self, ByteWriter writer) except -1:
        writer.put_int(self.events)
        writer.put_int(self.count)
        for i in range(self.count):
            writer.put(&self.fields[i].name, 8)
            writer.put_token(<object>self.fields[i].token if self.fields[i].token else None)
            writer.put_int(self.fields[i].levels == NULL)
            writer.put(self.fields[i].record, sizeof(FieldRecord))
            writer.put(self.fields[i].levels, sizeof(Levels) if self.fields[i].levels else 0)
        writer.put_int(self.marks != NULL)
        return writer.put(self.marks, MARKS_BYTES if self.marks else 0)

    cdef int read(self, ByteReader reader) except -1:
        cdef uint64_t name
        self.events = reader.get_int(0, MAX_RECORD_NUMBER)
        for i in range(reader.get_int(0, MAX_WATCHED_FIELDS)):
            reader.get(&name, 8)
            token = reader.get_token(True)
            expect(not i or self.fields[i - 1].name < name, "order of the monitor's fields")
            if not self.insert(i, name, reader.get_int(0, 1)):
                raise MemoryError()
            if token is not None:
                self.fields[i].token = token_keep(token)
            get_finite(reader, self.fields[i].record, sizeof(FieldRecord))
            if self.fields[i].levels:
                read_levels(reader, self.fields[i].levels)
        if not reader.get_int(self.marks != NULL, 1):
            return 0
        self.marks = self.marks if self.marks else <uint32_t*>malloc(MARKS_BYTES)
        if not self.marks:
            raise MemoryError()
        return reader.get(self.marks, MARKS_BYTES)
