# The exponential moving average, eq. 6 of the Anti-Bayesian paper. It starts at the first value.

cdef struct Mean:
    double value
    int64_t started


assert_saved_size(sizeof(Mean), 16)


cdef inline void mean_step(Mean* mean, double rate, double x) noexcept nogil:
    mean.value = bounded((1 - rate) * mean.value + rate * x) if likely(mean.started) else x
    mean.started = 1


cdef inline bint mean_is_sound(const Mean* mean) noexcept nogil:
    return isfinite(mean.value) and 0 <= mean.started <= 1
