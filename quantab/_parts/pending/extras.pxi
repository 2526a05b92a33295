# What only some drivers keep for an event. It lies beside the buffer, so that the others pay nothing for it.

cdef enum:
    STRATA = 16  # the queues of live/delays.pxi


cdef struct Answer:  # what `predict` gave, for a retry
    int64_t scored, classes
    double probabilities[1]


cdef struct Extra:
    Answer* answer  # or NULL
    PyObject* held  # a label that waits for the event's ttl, or NULL
    double weight
    int64_t later  # the next event in its queue, or 0
    int64_t queue  # from 1 to STRATA while it waits to be presumed, else 0


cdef struct Extras:
    Pages records
    int64_t first  # the first event that has one; 0 while none has


cdef inline Extra* extra_at(const Extras* extras, int64_t number) noexcept nogil:
    """NULL for an event that has none."""
    return <Extra*>pages_at(&extras.records, number) if 0 < extras.first <= number else NULL


cdef inline double weight_at(const Extras* extras, int64_t number) noexcept nogil:
    return extra_at(extras, number).weight if unlikely(0 < extras.first <= number) else 1


cdef Extra* extras_reserve(Extras* extras, int64_t number) except NULL nogil:
    """Give the next event one. From the first call on, every event must get one."""
    if not extras.first:
        pages_init(&extras.records, sizeof(Extra), SMALL_PAGE * 8, number)
    if not pages_reach(&extras.records, number):
        raise_memory_error()
    extras.first = extras.first or number
    extra_at(extras, number)[0] = Extra(NULL, NULL, 1, 0, 0)
    return extra_at(extras, number)


cdef void extra_hold(Extra* extra, label) noexcept nogil:
    """None holds nothing."""
    cdef PyObject* earlier = extra.held
    extra.held = NULL if label is None else token_keep(label)
    token_drop(earlier)


cdef void extra_clear(Extra* extra) noexcept nogil:
    extra_hold(extra, None)
    free(extra.answer)
    extra[0] = Extra(NULL, NULL, 1, 0, 0)


cdef Answer* answer_new(int64_t scored, int64_t classes) except NULL nogil:
    cdef Answer* answer = <Answer*>malloc(sizeof(Answer) + classes * sizeof(double))
    if not answer:
        raise_memory_error()
    answer.scored, answer.classes = scored, classes
    return answer


cdef void answer_drop_class(Answer* answer, int k) noexcept:
    cdef double* probabilities = answer.probabilities
    if k < answer.classes:
        answer.classes -= 1
        memmove(probabilities + k, probabilities + k + 1, (answer.classes - k) * sizeof(double))
        odds_to_probabilities(probabilities, answer.classes, 0)


cdef int write_extra(ByteWriter writer, const Extra* extra, int64_t number) except -1:
    """Only one that holds something, so that the bytes do not tell when the first was made."""
    if extra != NULL and (extra.answer != NULL or extra.held != NULL or extra.queue != 0 or extra.weight != 1):
        writer.put_int(number)
        writer.put(&extra.weight, 8)
        writer.put_int(extra.queue)
        writer.put_token(<object>extra.held if extra.held else None)
        writer.put_int(extra.answer.classes if extra.answer else -1)
        if extra.answer:
            writer.put_int(extra.answer.scored)
            writer.put(extra.answer.probabilities, extra.answer.classes * sizeof(double))
    return 0


cdef int read_extras(ByteReader reader, Extras* extras, const Buffer* buffer, bint takes_weights) except -1:
    """Every event must have been given one."""
    cdef int64_t classes, number = buffer.index.floor - 1
    cdef Extra* extra
    while reader.left:
        number = reader.get_int(number + 1, buffer.end - 1)
        extra = extra_at(extras, number)
        reader.get(&extra.weight, 8)
        expect(0 <= extra.weight <= DBL_MAX if takes_weights else extra.weight == 1, "weight of an event")
        extra.queue = reader.get_int(0, STRATA)
        extra_hold(extra, reader.get_name(True))
        classes = reader.get_int(-1, min(reader.left, <Py_ssize_t>MAX_CLASSES))
        if classes >= 0:
            extra.answer = answer_new(reader.get_int(0, INT64_MAX // 2), classes)
            reader.get(extra.answer.probabilities, classes * sizeof(double))
            for k in range(classes):
                expect(0 <= (&extra.answer.probabilities[0])[k] <= 1, "probability of an event")
    return 0
