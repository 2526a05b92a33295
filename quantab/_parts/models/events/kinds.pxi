# A name's first value fixes its kind, and text for a quantity is refused. A batch is checked before it begins, so that
# includes the kinds that its own earlier rows will fix.

cdef enum:
    MARK_PLACES = 1 << 12
    AS_QUANTITY = 1
    AS_TEXT = 2
    BOTH_WAYS = AS_QUANTITY | AS_TEXT


cdef inline size_t mark_place(const Field* field) noexcept nogil:
    return field.name % <size_t>MARK_PLACES


cdef inline int conflict_in(const State* state, const Fields* fields) noexcept nogil:
    return events_conflict(events_of(state), fields) if state.head else -1


cdef object text_for_quantity(name):
    reason = (
        "is text, but this field's first value was a number, which made it a quantity; "
        f"give a number, or make it a category with EventClassifier(categories=[{brief(name)}])"
    )
    return refusal(TypeError, "kind", f"x[{brief(name)}]", reason, name)


cdef int check_kinds(Rows rows, const State** states, const int32_t* owners, bint learning) except -1:
    cdef uint8_t marks[MARK_PLACES]  # how the names of each hash have come; most batches have none that came both ways
    cdef const Fields* fields = NULL
    cdef const Field* field
    cdef Py_ssize_t i = 0, j = -1, place
    memset(marks, 0, sizeof(marks))
    with nogil:
        while i < rows.count and j < 0:
            fields = <const Fields*>rows.at(i)
            j = conflict_in(states[owners[i] if owners else 0], fields)
            for place in range(fields.count):
                field = &fields.field[0] + place
                marks[mark_place(field)] |= <int>AS_TEXT if isnan(field.number) else <int>(not field.is_category)
            i += 1
    if j >= 0:
        raise in_row(text_for_quantity(names_read(rows.reading(i - 1))[(&fields.field[0] + j).place]), i - 1)
    if learning and memchr(marks, BOTH_WAYS, MARK_PLACES):
        check_new_kinds(rows, states, owners, marks)
    return 0


cdef int check_new_kinds(Rows rows, const State** states, const int32_t* owners, const uint8_t* marks) except -1:
    cdef dict is_quantity = {}
    cdef const Fields* fields
    cdef const Field* field
    for i in range(rows.count):
        fields, owner = <const Fields*>rows.at(i), owners[i] if owners else 0
        for place in range(fields.count):
            field = &fields.field[0] + place
            if marks[mark_place(field)] != BOTH_WAYS:
                continue
            if states[owner].head and events_is_quantity(events_of(states[owner]), field.name) >= 0:
                continue
            if is_quantity.setdefault((owner, field.name), not field.is_category) and isnan(field.number):
                raise in_row(text_for_quantity(names_read(rows.reading(i))[field.place]), i)
    return 0
