# The paper's Bayesian rule (section 4.1): the nearest moving mean wins. A class's block is one Mean for each feature.

cdef inline double mean_distance(const Mean* means, const double* x, Py_ssize_t features, double scale) noexcept nogil:
    """The mean square of the scaled differences over the features that both have; NaN if there is none."""
    cdef double total = 0, difference
    cdef Py_ssize_t j, shared = 0
    for j in range(features):
        if likely(means[j].started and not isnan(x[j])):
            difference = midway(x[j], -means[j].value) * scale
            total += difference * difference
            shared += 1
    return total / shared if shared else NAN


cdef inline int nearest_at_scale(
    const State* state, const double* x, Py_ssize_t features, double scale, double* least
) noexcept nogil:
    cdef int k, best = -1
    cdef double distance
    cdef bint nearer
    least[0] = INFINITY
    for k in range(state.classes):
        distance = lesser(DBL_MAX, mean_distance(<const Mean*>class_block(state, k), x, features, scale))
        nearer = distance < least[0]
        best += nearer * (k - best)
        least[0] = lesser(distance, least[0])
    return best


cdef int nearest_mean_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    cdef double least, distance, scale = 1
    cdef int k, best
    if spec.features == 1:
        best = nearest_at_scale(state, x, 1, scale, &least)
    else:
        best = nearest_at_scale(state, x, spec.features, scale, &least)
    if unlikely(not 1e-280 < least < 1e280):  # the squares may have overflowed or vanished
        scale = 2.0 ** 600 if least < 1 else 2.0 ** -600
        best = nearest_at_scale(state, x, spec.features, scale, &least)
    if unlikely(best < 0):
        return first_started(state, spec.features, odds)
    if odds:
        for k in range(state.classes):
            distance = mean_distance(<const Mean*>class_block(state, k), x, spec.features, scale)
            odds[k] = 0 if isnan(distance) else 1 if distance <= least else least / distance
    return best


cdef int first_started(const State* state, Py_ssize_t features, double* odds) noexcept nogil:
    """No class shares a feature with x, so all that have seen anything are as good."""
    cdef int k, best = -1
    cdef bint started
    for k in reversed(range(state.classes)):
        started = False
        for j in range(features):
            started |= (<const Mean*>class_block(state, k))[j].started
        best = k if started else best
        if odds:
            odds[k] = started
    return best


cdef void nearest_mean_learn(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    cdef const double* x = <const double*>note
    cdef Mean* means = <Mean*>class_block(state, k)
    for j in range(spec.features):
        if likely(not isnan(x[j])):
            mean_step(&means[j], (<const double*>spec.settings)[0], x[j])


cdef bint nearest_mean_is_sound(const Spec* spec, const State* state) noexcept nogil:
    for k in range(state.classes):
        for j in range(spec.features):
            if not mean_is_sound(<const Mean*>class_block(state, k) + j):
                return False
    return True


cdef class NearestMean(Model):
    """NearestMean(rate=0.05)
--

    Classifies by each class's moving mean. Distance is Euclidean, so features should share a scale.

    >>> model = NearestMean(0.5)
    >>> model.update_many([10, 50, 14], ["fast", "slow", "fast"])
    >>> model.classify(20), model.mean("fast")
    ('fast', 12.0)
    """

    cdef double rate

    def __init__(self, rate=0.05):
        Model.__init__(self)
        self.rate = as_fraction(rate, "rate", 1, True)

    cdef int lay_out(self, Spec* spec) except -1:
        spec.settings = &self.rate
        spec.class_bytes = spec.features * sizeof(Mean)
        spec.predict = nearest_mean_predict
        spec.learn = nearest_mean_learn
        spec.state_is_sound = nearest_mean_is_sound
        return 0

    def mean(self, label):
        """Give a class's mean: a number, or for vectors a tuple, with NaN for a feature not yet seen."""
        cdef const Mean* means
        with self.lock:
            means = <const Mean*>self.block_of(label)
            return self.reading([means[j].value if means[j].started else NAN for j in range(self.spec.features)])

    def _parameters(self):
        return {"rate": self.rate}
