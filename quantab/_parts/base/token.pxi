# A token is a label, id or key as the core keeps it: a value of built-in types alone, which hashes, compares and dies
# without running Python code. A UUID, whose methods are Python, becomes the tuple (UUID, its int); no user's tuple can
# look like that, because a class is not a token.

cdef extern from "base/token.h" nogil:
    const int64_t SMALL_INT_LIMIT
    int64_t small_int(object number)
    int64_t known_hash(object token)
    bint equals_small_int(object token, int64_t value)
    int compare_tokens(object a, object b)
    bint same_types(object a, object b)
    bint PyLong_CheckExact(object token)
    Py_ssize_t python_hash "PyObject_Hash" (object token)  # which cannot fail, but needs the GIL

cdef object UUID_MARK = UUID
cdef object UUID_SAFETY = SafeUUID.unknown


cdef object int_token(number, name):
    if small_int(number) < 0 and number.bit_length() > MAX_INT_BITS:
        raise ValueError(f"{name} may have at most {MAX_INT_BITS} bits, got {brief(number)}")
    return number


cdef object float_token(double number, name):
    if not isfinite(number):
        raise ValueError(f"{name} must be finite, got {number}")
    return number


cdef inline bint is_uuid(tuple token) noexcept:
    return len(token) == 2 and token[0] is UUID_MARK


cdef inline object unseal(token):
    return unseal_tuple(<tuple>token) if type(token) is tuple else token


cdef object unseal_tuple(tuple token):
    if not is_uuid(token):
        return tuple([unseal(item) for item in token])
    uuid = object.__new__(UUID_MARK)  # UUID() would run a Python frame
    PyObject_GenericSetAttr(uuid, "int", token[1])
    PyObject_GenericSetAttr(uuid, "is_safe", UUID_SAFETY)
    return uuid


cdef inline bint is_small(token) noexcept nogil:
    return PyLong_CheckExact(token) and small_int(token) >= 0


cdef inline uint64_t token_hash(token) noexcept nogil:
    cdef int64_t known = known_hash(token)
    if likely(known != -1):
        return known
    come_back()
    return python_hash(token)


cdef inline bint tokens_equal(a, b) noexcept nogil:
    cdef int equal = 1 if a is b else compare_tokens(a, b)
    if likely(equal >= 0):
        return equal
    come_back()
    return python_equal(a, b)


cdef bint python_equal(a, b) noexcept with gil:
    return a == b
