# A column of labels or keys as small integers. A dict decides which values are the same; a cache of raw items (the
# bytes of an array's element, or the address of a list's) answers for it on nearly every row.

cdef enum:
    CACHE_BITS = 10
    NO_CODE = -1
    ITEMS_WORTH_THE_GIL = 4096  # to release it for fewer may cost a longer wait than they take


cdef struct Cached:
    uint64_t word
    const char* item
    int32_t code


cdef inline uint64_t item_word(const char* item, Py_ssize_t size) noexcept nogil:
    """The item itself if it fits eight bytes, else a hash of it."""
    cdef uint64_t word = 0
    cdef uint32_t half
    cdef Py_ssize_t i
    if size == 8:
        memcpy(&word, item, 8)
    elif size % 4 == 0:
        for i in range(0, size, 4):
            memcpy(&half, item + i, 4)
            word = word * 0x100000001B3ULL + half
    else:
        for i in range(size):
            word = word * 257 + <uint8_t>item[i]
    return word


cdef inline Cached* cache_slot(Cached* cache, uint64_t word) noexcept nogil:
    return &cache[(word * GOLDEN) >> (64 - CACHE_BITS)]


cdef Py_ssize_t encode_run(
    Cached* cache, const char* items, Py_ssize_t size, int32_t* codes, Py_ssize_t row, Py_ssize_t stop
) noexcept nogil:
    """Encode from `row` on and give the first row that the cache does not know."""
    if size == 8:  # the constant takes the tests of size out of the loop
        return encode_items(cache, items, 8, codes, row, stop)
    return encode_items(cache, items, size, codes, row, stop)


cdef inline Py_ssize_t encode_items(
    Cached* cache, const char* items, Py_ssize_t size, int32_t* codes, Py_ssize_t row, Py_ssize_t stop
) noexcept nogil:
    cdef uint64_t word
    cdef Cached* slot
    while row < stop:
        word = item_word(items + row * size, size)
        slot = cache_slot(cache, word)
        if slot.word != word or not slot.item or (size > 8 and memcmp(slot.item, items + row * size, size)):
            break
        codes[row] = slot.code
        row += 1
    return row


def encode(column, name, Py_ssize_t limit=MAX_KEYS, bint optional=False):
    """Give each row's code and the distinct values in order of appearance. If `optional`, missing ones get code -1."""
    cdef Cached cache[1 << CACHE_BITS]
    cdef const char* items
    cdef Py_ssize_t size, stop, row = 0
    cdef dict known = {}
    column = as_column(column, name)
    cdef Py_ssize_t rows = len(column)
    cdef bint is_list = type(column) is list
    if is_list:
        items, size = <const char*>PySequence_Fast_ITEMS(column), sizeof(PyObject*)
    else:
        items, size = cnp.PyArray_BYTES(<cnp.ndarray?>column), cnp.PyArray_ITEMSIZE(column)
    cdef cnp.ndarray encoded = new_column(rows, cnp.NPY_INT32)
    cdef int32_t* codes = <int32_t*>cnp.PyArray_DATA(encoded)
    memset(cache, 0, sizeof(cache))
    while row < rows:
        stop = min(rows, row + ITEMS_WORTH_THE_GIL)
        row = encode_run(cache, items, size, codes, row, stop)
        if row == stop < rows:
            with nogil:
                row = encode_run(cache, items, size, codes, row, rows)
        if row < rows:
            codes[row] = code_of(column[row], known, name, row, limit, optional)
            word = item_word(items + row * size, size)
            cache_slot(cache, word)[0] = Cached(word, items + row * size, codes[row])
            row += 1
    return encoded, [unseal(token) for token in known]


cdef int32_t code_of(value, dict known, name, Py_ssize_t row, Py_ssize_t limit, bint optional) except -2:
    if optional and (is_null(value) or (isinstance(value, (float, cnp.floating)) and value != value)):
        return NO_CODE
    try:
        token = seal(value, name)
    except (TypeError, ValueError) as error:
        raise in_row(error, row) from None
    cdef int32_t code = known.setdefault(token, len(known))
    if code == limit:
        reason = f"has more than the limit of {limit:,} different values, at {brief(value)}"
        raise in_row(refusal(ValueError, "classes", name, reason), row)
    return code


cpdef list decode(const int32_t[::1] codes, list values):
    with cython.boundscheck(True):
        return [values[codes[i]] for i in range(codes.shape[0])]
