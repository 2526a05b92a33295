# A stream's clock. An event is stamped with the clock as it arrives, not with its own time: otherwise one sender whose
# clock runs ahead would put everyone else's events past their ttl. So events expire in the order in which they came.
# They are let go a few on each call, and a count for each span of events lets the stats skip over the rest.

cdef enum:
    SPAN_BITS = 10
    SPAN_MASK = (1 << SPAN_BITS) - 1
    RETIRED_A_CALL = 4


cdef struct Expiry:
    double ttl  # 0 for none, and then nothing here is kept up
    double clock
    bint follows_wall
    Pages spans  # an int64 each: its events that are marked pending


cdef inline double expiry_now(const Expiry* expiry) noexcept nogil:
    return greater(expiry.clock, wall_clock()) if expiry.follows_wall else expiry.clock


cdef inline bint is_expired(const Expiry* expiry, double time, double now) noexcept nogil:
    return now - time > expiry.ttl


cdef inline int64_t* span_of(const Expiry* expiry, int64_t number) noexcept nogil:
    return <int64_t*>pages_at(&expiry.spans, number >> SPAN_BITS)


cdef inline int expiry_reserve(Expiry* expiry, int64_t number) except -1:
    if not expiry.spans.directory:
        pages_init(&expiry.spans, sizeof(int64_t), SMALL_PAGE, number >> SPAN_BITS)
    elif number & SPAN_MASK:
        return 0
    if not pages_reach(&expiry.spans, number >> SPAN_BITS):
        raise MemoryError()
    span_of(expiry, number)[0] = 0
    return 0
