# A pool's default base: Bernoulli until it learns a value other than 0 and 1, and Gaussian from then on, as if it had
# been all along. The head says which.

cdef inline bint is_gaussian(const State* state) noexcept nogil:
    return (<const int64_t*>state.head)[0] != 0


cdef bint only_bits(const double* x, Py_ssize_t features) noexcept nogil:
    """Whether a sound row holds only 0, 1 and NaN. Gathering bits vectorises, where counting would not."""
    cdef uint64_t bits, other = 0
    cdef double flag
    for j in range(features):
        flag = 1.0 if fabs(x[j] * (x[j] - 1)) > 0 else 0.0
        memcpy(&bits, &flag, 8)
        other |= bits
    return not other


cdef void turn_gaussian(const Spec* spec, State* state) noexcept nogil:
    cdef Bits* bits = <Bits*>spec.scratch
    for k in range(state.classes):
        memcpy(bits, class_bits(state, k), spec.features * sizeof(Bits))
        memset(class_moments(state, k), 0, spec.class_bytes - sizeof(double))
        for j in range(spec.features):
            class_moments(state, k)[j] = moments_of_bits(bits[j].zeros, bits[j].ones)
    (<int64_t*>state.head)[0] = 1


cdef int either_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    return gaussian_predict(spec, state, x, odds) if is_gaussian(state) else bernoulli_predict(spec, state, x, odds)


cdef void either_learn(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    if not is_gaussian(state):
        if only_bits(<const double*>note, spec.features):
            bernoulli_learn(spec, state, note, k)
            return
        turn_gaussian(spec, state)
    gaussian_learn(spec, state, note, k)


cdef bint either_is_sound(const Spec* spec, const State* state) noexcept nogil:
    return gaussian_is_sound(spec, state) if is_gaussian(state) else bernoulli_is_sound(spec, state)


cdef void either_lay_out(Spec* spec) noexcept:
    spec.head_bytes, spec.class_bytes = sizeof(int64_t), sizeof(Blank) + spec.features * sizeof(Moments)
    spec.scratch_bytes, spec.scratch_class_bytes = spec.features * sizeof(Bits), 2 * sizeof(double)
    spec.predict, spec.learn, spec.state_is_sound = either_predict, either_learn, either_is_sound
