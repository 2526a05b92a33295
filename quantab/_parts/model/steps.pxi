# A model's steps as every path calls them.

cdef inline int step_observe(const Spec* spec, State* state, const double* x, void* note, double* odds) noexcept nogil:
    if spec.observe:
        return spec.observe(spec, state, x, note, odds)
    if spec.features == 1:
        (<double*>note)[0] = x[0]
    else:
        memcpy(note, x, spec.note_bytes)
    return spec.predict(spec, state, x, odds)


# No stream bears out more certainty than this, whatever a model's formula says. The doubt shows even in a float32.
cdef double LEAST_DOUBT = 2e-7  # of all classes but the likeliest, together
cdef double LEAST_CHANCE = 1e-9  # of each


cdef inline double lifted(double chance, double least) noexcept nogil:
    """Squeeze the chances below twice `least` to lie above it, in their order, so that they still rank events."""
    cdef double knee = 2 * least
    cdef int64_t chance_bits, knee_bits  # a logarithm that is the same on every processor
    if chance >= knee:
        return chance
    memcpy(&chance_bits, &chance, 8)
    memcpy(&knee_bits, &knee, 8)
    return least + least * (<double>max(chance_bits, 0) / knee_bits)


cdef void leave_room_for_doubt(double* chances, int classes) noexcept nogil:
    cdef double doubt = 0
    cdef int k, best = 0
    for k in range(classes):
        best = k if chances[k] > chances[best] else best
    for k in range(classes):
        chances[k] = lifted(chances[k], LEAST_CHANCE)
        doubt += chances[k] if k != best else 0
    cdef double raised = lifted(doubt, LEAST_DOUBT), total = chances[best] + raised
    for k in range(classes):
        chances[k] = chances[k] * (raised / doubt if k != best else 1) / total


cdef void odds_to_probabilities(double* odds, int classes, int guess) noexcept nogil:
    """Finish what `predict` or `observe` wrote. Without a guess, all classes are as likely."""
    cdef double total = 0, least = 1
    cdef int k
    for k in range(classes if guess >= 0 else 0):
        total += odds[k]
    for k in range(classes):
        odds[k] = odds[k] / total if total > 0 else 1.0 / classes
        least = lesser(least, odds[k])
    if least < 2 * LEAST_DOUBT:
        leave_room_for_doubt(odds, classes)


cdef inline int step_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    """Give the guess, and each class's probability in `odds` unless that is NULL."""
    cdef int guess = spec.predict(spec, state, x, odds) if likely(state.classes) else -1
    if odds:
        odds_to_probabilities(odds, state.classes, guess)
    return guess


cdef inline const void* step_note(const Spec* spec, State* state, const double* x, void* note) noexcept nogil:
    """Observe where the guess is not wanted."""
    if not spec.observe:
        return x
    spec.observe(spec, state, x, note, NULL)
    return note


cdef inline bint step_refuses(const Spec* spec, const State* state, const void* note, int k) noexcept nogil:
    return unlikely(spec.refuses != NULL) and spec.refuses(spec, state, note, k)


cdef inline Fault step_prepare(Spec* spec, State* state, const void* note, int k, Label* label) noexcept nogil:
    """Get ready to learn class k, which is added under `label` if it is new. A fault changes nothing."""
    cdef Fault fault
    if step_refuses(spec, state, note, k):
        return REFUSED
    if unlikely(k == state.classes):
        fault = state_reserve(spec, state, k + 1)
        if fault:
            return fault
        state_append(state, label)
    return NO_FAULT


cdef inline void step_learn(const Spec* spec, State* state, const void* note, int k, double weight) noexcept nogil:
    if likely(weight == 1):
        spec.learn(spec, state, note, k)
    else:
        spec.learn_weighted(spec, state, note, k, weight)


cdef inline Fault step_teach(
    Spec* spec, State* state, const void* note, int k, Label* label, double weight
) noexcept nogil:
    cdef Fault fault = step_prepare(spec, state, note, k, label)
    if likely(not fault):
        step_learn(spec, state, note, k, weight)
    return fault


cdef inline void note_release(const Spec* spec, void* note) noexcept nogil:
    if unlikely(spec.heap != NULL):
        free((<void**>note)[0])
        (<void**>note)[0] = NULL
