# The mean and standard deviation of all values so far. The deviation is never squared, so that any unit will do.

cdef struct Moments:
    double count, mean, deviation


assert_saved_size(sizeof(Moments), 24)


cdef inline void moments_step(Moments* moments, double x) noexcept nogil:
    cdef double share = 1 / (moments.count + 1), half = midway(x, -moments.mean)
    # Welford's step, in halves: variance' = (1 - share) (variance + share (x - mean)^2)
    cdef double old = 0.5 * moments.deviation, new = fabs(half) * sqrt(share)
    cdef double larger = greater(old, new), ratio = lesser(old, new) / larger if larger > 0 else 0
    moments.deviation = lesser(larger * (2 * sqrt((1 - share) * (1 + ratio * ratio))), DBL_MAX)
    moments.mean = bounded(moments.mean + half * (2 * share)) if moments.count else x
    moments.count += 1


cdef inline Moments moments_of_bits(double zeros, double ones) noexcept nogil:
    cdef double count = zeros + ones
    return Moments(count, ones / count, sqrt(zeros * ones) / count) if count else Moments(0, 0, 0)


cdef inline bint count_is_sound(double count) noexcept nogil:
    """A count kept in a double stops growing at 2^53."""
    return 0 <= count <= 2.0 ** 53 and count == <int64_t>count


cdef bint moments_are_sound(const Moments* moments, Py_ssize_t size) noexcept nogil:
    for j in range(size):
        if not (count_is_sound(moments[j].count) and isfinite(moments[j].mean)):
            return False
        if not 0 <= moments[j].deviation <= DBL_MAX:
            return False
    return True
