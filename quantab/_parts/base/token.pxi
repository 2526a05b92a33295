# A token is a label, id or key as the core keeps it: a value of built-in types alone, which hashes, compares and dies
# without running Python code. A UUID, whose methods are Python, becomes the tuple (UUID, its int); no user's tuple can
# look like that, because a class is not a token.

cdef extern from *:
    """
    /* The value of an int that is its own hash, else -1. */
    static inline int64_t small_int(PyObject *number) {
        int overflow;
        long long value;
    #if PY_VERSION_HEX >= 0x030C0000
        if (PyUnstable_Long_IsCompact((PyLongObject *)number)) {
            value = PyUnstable_Long_CompactValue((PyLongObject *)number);
            return value < 0 ? -1 : value;
        }
    #else
        if ((size_t)Py_SIZE(number) <= 1)
            return Py_SIZE(number) * (int64_t)((PyLongObject *)number)->ob_digit[0];
    #endif
        value = PyLong_AsLongLongAndOverflow(number, &overflow);
        return value < 0 || value >= (long long)_PyHASH_MODULUS ? -1 : value;
    }

    /* A str remembers its hash; reading it here saves two calls. */
    static inline Py_hash_t hash_of(PyObject *token) {
        Py_hash_t known = PyUnicode_CheckExact(token) ? ((PyASCIIObject *)token)->hash : -1;
        return known != -1 ? known : PyObject_Hash(token);
    }
    """
    Py_ssize_t hash_of(object token) noexcept
    int64_t small_int(object number) noexcept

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


cdef inline bint is_small(token) noexcept:
    return type(token) is int and small_int(token) >= 0


cdef inline uint64_t token_hash(token) noexcept:
    return <uint64_t>small_int(token) if is_small(token) else <uint64_t>hash_of(token)


cdef bint same_types(a, b) noexcept:
    """Whether two equal tokens are also spelled alike: 1, 1.0 and True are not."""
    cdef Py_ssize_t i
    if type(a) is not type(b):
        return False
    if type(a) is tuple:
        for i in range(len(<tuple>a)):
            if not same_types((<tuple>a)[i], (<tuple>b)[i]):
                return False
    return True
