# One name and one value of an event, read into Fields.

cdef extern from "inputs/fields.h" nogil:
    ctypedef struct Field:
        uint64_t name, value
        double number
        uint16_t is_category, place, first_word, words

    ctypedef struct Fields:
        int32_t count, words
        Field field[1]

    enum:
        MAX_TEXTS, MAX_TEXT_WORDS

    uint32_t* words_of(const Fields* fields)

cdef enum:
    # A moment becomes two fields. Their names follow its own, so that the three stay side by side when sorted.
    HOUR = 1
    WEEKDAY = 2
    FIELDS_A_VALUE = 2


cdef object field_refusal(type kind, name, str reason):
    return refusal(kind, "x", f"x[{brief(name)}]", reason, name)


cdef inline uint64_t read_name(name) except? 0:
    if likely(type(name) is str and PyUnicode_GET_LENGTH(name) <= MAX_NAME_LENGTH):
        return hash_text(name)
    return hash_integer(small_int(name)) if is_small(name) else read_other_name(name)


cdef uint64_t read_other_name(name) except? 0:
    if length_of(name) > MAX_NAME_LENGTH:
        raise field_refusal(ValueError, name, f"has a name past the limit of {MAX_NAME_LENGTH:,} characters")
    return hash_token(seal(name, "the name of a field of x"))


cdef Py_ssize_t length_of(name, int depth=0) except -1:
    cdef Py_ssize_t length = len(name) if isinstance(name, (str, bytes, tuple)) else 0
    if isinstance(name, tuple) and depth < MAX_NESTING:
        for item in name:
            if length > MAX_NAME_LENGTH:
                break
            length += length_of(item, depth + 1)
    return length


cdef inline void set_number(Field* field, double number, bint is_category) noexcept nogil:
    field.value, field.number, field.is_category = hash_number(number), number, is_category


cdef inline int read_value(value, name, bint is_category, Field* field) except -1:
    """Fill a field whose name and place are set, and perhaps the next. Gives how many: none if the value is missing."""
    if type(value) is str and likely(PyUnicode_GET_LENGTH(value) <= MAX_VALUE_LENGTH):
        field.value, field.number, field.is_category = hash_text(value), NAN, True
    elif type(value) is float and likely(isfinite(PyFloat_AS_DOUBLE(value))):
        set_number(field, PyFloat_AS_DOUBLE(value), is_category)
    elif is_small(value):
        field.value, field.number, field.is_category = hash_integer(small_int(value)), small_int(value), is_category
    else:
        return read_other_value(value, name, is_category, field)
    return 1


cdef int read_other_value(value, name, bint is_category, Field* field) except -1:
    cdef double number
    if is_null(value):
        return 0
    if isinstance(value, (str, bytes, UUID_MARK)):
        if not isinstance(value, UUID_MARK) and len(value) > MAX_VALUE_LENGTH:
            reason = f"has {len(value):,} characters, and the limit is {MAX_VALUE_LENGTH:,}"
            raise field_refusal(ValueError, name, reason)
        field.value, field.number, field.is_category = hash_token(seal(value, "x")), NAN, True
        return 1
    kind = time_kind(value)
    try:
        if kind == "moment" and not is_category:
            return read_moment(value, field)
        if kind == "moment" or kind == "duration":
            value = seconds_in(since_epoch(value) if kind == "moment" else value)
        number = as_double(value, "x")
    except TypeError:
        reason = f"must be a number, str, bytes, bool, UUID, date or None, got {brief(value)}"
        raise field_refusal(TypeError, name, reason) from None
    except (ValueError, OverflowError):
        number = INFINITY
    if isnan(number):
        return 0
    if not isfinite(number):
        raise field_refusal(ValueError, name, f"must be finite, got {brief(value)}")
    set_number(field, number, is_category or isinstance(value, (bool, np.bool_)))
    if isinstance(value, (int, cnp.integer)):  # a long id has more digits than a double
        field.value = hash_token(seal(value, "x"))
    return 1


cdef int read_moment(moment, Field* field) except -1:
    """Its hour as a quantity and its weekday as a category, both by its own zone."""
    if isinstance(moment, date):
        hour, weekday = moment.hour if isinstance(moment, datetime) else 0, moment.weekday()
    elif np.isnat(moment):
        return 0
    else:
        day, hour = divmod(int(moment.astype("M8[h]").astype(np.int64)), 24)
        weekday = (day + NAIVE_EPOCH.weekday()) % 7
    field[1] = field[0]
    field[0].name += HOUR
    field[1].name += WEEKDAY
    set_number(&field[0], hour, False)
    set_number(&field[1], weekday, True)
    return 2
