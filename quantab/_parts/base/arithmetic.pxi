# Small arithmetic.

cdef extern from *:
    bint islessgreater(double, double) noexcept nogil
    bint likely(bint) noexcept nogil
    bint unlikely(bint) noexcept nogil
    const uint64_t GOLDEN "0x9E3779B97F4A7C15ULL"  # 2^64 over the golden ratio


cdef inline double lesser(double a, double b) noexcept nogil:
    return a if a < b else b


cdef inline double greater(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double bounded(double x) noexcept nogil:
    """Take an overflow back to the largest double."""
    return greater(lesser(x, DBL_MAX), -DBL_MAX)


cdef inline double midway(double a, double b) noexcept nogil:
    """The mean, without the overflow of a + b."""
    return 0.5 * a + 0.5 * b


cdef inline void* pick(bint first, const void* a, const void* b) noexcept nogil:
    """`a if first else b`, in a form that the compiler does not turn into a branch."""
    return <void*>(<uintptr_t>b ^ ((<uintptr_t>a ^ <uintptr_t>b) & -<uintptr_t>first))


cdef inline uint64_t scramble(uint64_t bits) noexcept nogil:
    """The last step of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)
