# Expired events are let go a few on each call, and a count for each span of events lets the stats skip over the rest.

cdef enum:
    SPAN_BITS = 10
    SPAN_MASK = (1 << SPAN_BITS) - 1
    RETIRED_A_CALL = 4


cdef inline int64_t* span_of(const Pages* spans, int64_t number) noexcept nogil:
    """The span's events that are marked pending."""
    return <int64_t*>pages_at(spans, number >> SPAN_BITS)


cdef inline int spans_reserve(Pages* spans, int64_t number) except -1 nogil:
    if not spans.directory:
        pages_init(spans, sizeof(int64_t), SMALL_PAGE, number >> SPAN_BITS)
    elif number & SPAN_MASK:
        return 0
    if not pages_reach(spans, number >> SPAN_BITS):
        raise_memory_error()
    span_of(spans, number)[0] = 0
    return 0


cdef inline void spans_release_before(Pages* spans, int64_t number) noexcept nogil:
    if spans.directory:
        pages_release_before(spans, number >> SPAN_BITS)
