# The hashes of fields' names and values. Snapshots hold them, so these rules are as fixed as the format.
# A number and its plain spelling get one hash: 2, 2.0 and "2", but not "002" or "2.0".

cdef extern from "Python.h":
    long long PyLong_AsLongLongAndOverflow(object number, int* overflow) except? -1

cdef enum:
    EXACT_DIGITS = 15  # a decimal of so many digits is the shortest spelling of its double


cdef inline uint64_t hash_integer(int64_t number) noexcept nogil:
    return scramble(<uint64_t>number + GOLDEN)


cdef inline uint64_t hash_number(double number) noexcept nogil:
    cdef uint64_t bits
    if fabs(number) < 2.0 ** 63 and number == <double><int64_t>number:
        return hash_integer(<int64_t>number)
    memcpy(&bits, &number, 8)
    return scramble(bits + 2 * GOLDEN)


cdef bint hash_spelled_number(const char* text, Py_ssize_t size, uint64_t* hash) noexcept nogil:
    """Whether the text is a number as Python writes one without an exponent, and then its hash."""
    cdef bint negative = text[0] == c"-"
    cdef Py_ssize_t i, point = 0
    cdef uint64_t digits = 0
    cdef double scale = 1
    if not 0 < size - negative < 20:
        return False
    for i in range(negative, size):
        if text[i] == c"." and i > negative and not point:
            point = i
        elif c"0" <= text[i] <= c"9":
            digits = 10 * digits + (text[i] - c"0")
            scale *= 10 if point else 1
        else:
            return False
    if text[negative] == c"0" and (point or size) > negative + 1:
        return False
    if not point:
        if digits > INT64_MAX or (negative and not digits):
            return False
        hash[0] = hash_integer(-<int64_t>digits if negative else <int64_t>digits)
        return True
    if point == size - 1 or text[size - 1] == c"0" or digits >= 10.0 ** <int>EXACT_DIGITS:
        return False
    hash[0] = hash_number((-1.0 if negative else 1.0) * digits / scale)
    return True


cdef inline uint64_t hash_bytes(const char* text, Py_ssize_t size) noexcept nogil:
    cdef uint64_t word = 0, hash
    cdef uint32_t low, high
    cdef Py_ssize_t i = 0
    if size and unlikely(c"-" <= text[0] <= c"9") and hash_spelled_number(text, size, &hash):
        return hash
    hash = (size + 3) * GOLDEN
    while i + 8 < size:
        memcpy(&word, text + i, 8)
        hash = scramble(hash ^ word)
        i += 8
    # The last word, padded with zeros, from reads that overlap instead of a loop.
    if size - i >= 4:
        memcpy(&low, text + i, 4)
        memcpy(&high, text + size - 4, 4)
        word = low | <uint64_t>high << 8 * (size - i - 4)
    elif size:
        word = (
            <uint8_t>text[i] | <uint8_t>text[i + (size - i) // 2] << 8 * ((size - i) // 2)
            | <uint8_t>text[size - 1] << 8 * (size - i - 1)
        )
    return scramble(hash ^ word)


cdef inline uint64_t hash_text(text) except? 0:
    if likely(PyUnicode_IS_ASCII(text)):
        return hash_bytes(<const char*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))
    cdef bytes encoded = PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass")
    return hash_bytes(encoded, len(encoded))


cdef uint64_t hash_token(token) except? 0:
    cdef int overflow
    cdef int64_t whole
    cdef uint64_t hash
    if type(token) is str:
        return hash_text(token)
    if type(token) is bytes:
        return hash_bytes(token, len(<bytes>token))
    if type(token) is float:
        return hash_number(token)
    if type(token) is not tuple:
        whole = PyLong_AsLongLongAndOverflow(token, &overflow)
        return hash_text(str(token)) if overflow or whole < -INT64_MAX else hash_integer(whole)
    if is_uuid(token):
        digits = format(token[1], "032x")
        return hash_text(f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}")
    hash = len(<tuple>token)
    for item in <tuple>token:
        hash = scramble(hash + GOLDEN) ^ hash_token(item)
    return scramble(hash)
