# Which categories' values are familiar. A value stays new for a while after it first comes: a field that turns to a
# handful of other values would otherwise look normal again after a handful of events.

cdef enum:
    WAYS = 4
    MARK_SETS = 1 << 15
    EPOCH_BITS = 7
    NEW_FOR = 8  # epochs
    # A mark is 16 bits of a value's hash and then its standing: one of these, or else the epoch in which it came.
    FAMILIAR = 0xFFFF
    SUSPECT = 0xFFFE  # it came with an alarm, and so does not age until that is over
    EPOCHS = 0xFFFE

cdef size_t MARKS_BYTES = <size_t>MARK_SETS * <size_t>WAYS * sizeof(uint32_t)


cdef inline bint meet_value(uint32_t* marks, uint64_t name, uint64_t value, double now, bint wary) noexcept nogil:
    """Whether it is familiar. Each set keeps its values in order of use, and loses the last."""
    cdef uint64_t hash = scramble(name * GOLDEN + value)
    cdef uint32_t* ways = marks + hash % <uint64_t>MARK_SETS * <uint64_t>WAYS
    cdef uint32_t check = hash >> 48
    if likely(ways[0] == check << 16 | <uint32_t>FAMILIAR):
        return True
    cdef uint32_t epoch = (<int64_t>now >> <int>EPOCH_BITS) % <int>EPOCHS, standing = epoch
    cdef int way = 0
    while way < WAYS - 1 and ways[way] >> 16 != check:
        way += 1
    if ways[way] >> 16 == check and ways[way] & 0xFFFF != SUSPECT:
        standing = ways[way] & 0xFFFF
    if standing != FAMILIAR and (epoch + <int>EPOCHS - standing) % <int>EPOCHS >= NEW_FOR:
        standing = FAMILIAR
    elif standing != FAMILIAR and wary:
        standing = SUSPECT
    while way:
        ways[way] = ways[way - 1]
        way -= 1
    ways[0] = check << 16 | standing
    return standing == FAMILIAR
