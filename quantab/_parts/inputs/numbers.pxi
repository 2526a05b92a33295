# The checks on arguments that are single numbers, flags or choices.

cdef bint is_null(value) except -1:
    """None, or what pandas and NumPy's masks put for it."""
    if value is None or type(value) is float or type(value) is str:
        return value is None
    return type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


cpdef double as_double(value, name) except? -1:
    """Any real number, NaN and infinity too. Text is not parsed."""
    if type(value) is float:
        return PyFloat_AS_DOUBLE(value)
    if isinstance(value, (cnp.generic, cnp.ndarray)):
        if value.ndim == 0 and value.dtype.kind in "fiub":
            return PyFloat_AsDouble(value)
    else:
        try:
            return PyFloat_AsDouble(value)
        except OverflowError:
            raise ValueError(f"{name} is too large for a float: {brief(value)}") from None
        except TypeError:
            pass
    raise TypeError(f"{name} must be a number, got {brief(value)}")


cdef inline double as_finite(value, name) except? -1:
    cdef double number = PyFloat_AS_DOUBLE(value) if type(value) is float else as_double(value, name)
    if unlikely(not isfinite(number)):
        raise ValueError(f"{name} must be finite, got {number}")
    return number


cdef double as_fraction(value, name, double limit=1.0, bint or_equal=False) except -1:
    cdef double number = as_double(value, name)
    if not (0 < number < limit or (or_equal and number == limit)):
        relation = "at most" if or_equal else "below"
        raise ValueError(f"{name} must be above 0 and {relation} {limit:g}, got {brief(value)}")
    return number


cpdef int64_t as_count(value, name, int64_t least, int64_t most) except? -1:
    if isinstance(value, (bool, np.timedelta64)) or not isinstance(value, (int, np.integer)):
        raise TypeError(f"{name} must be a whole number, got {brief(value)}")
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}, got {brief(value)}")
    return value


cpdef bint as_flag(value, name) except -1:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, got {brief(value)}")
    return value


cpdef int as_choice(value, name, tuple choices) except -1:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {brief(value)}")
    return choices.index(value)


cdef inline double as_weight(value) except -1:
    cdef double weight = PyFloat_AS_DOUBLE(value) if likely(type(value) is float) else as_double(value, "weight")
    if unlikely(not 0 <= weight <= DBL_MAX):
        raise ValueError(f"weight must be finite and not negative, got {brief(value)}")
    return weight
