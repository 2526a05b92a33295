# Naive Bayes that never forgets. Classes are compared by their log-likelihoods, which are left at the start of the
# scratch memory. docs/snapshot-format.md draws the blocks.

cdef tuple NAIVE_KINDS = ("gaussian", "bernoulli")


cdef inline double rows_learned(const State* state, int k) noexcept nogil:
    """Every kind of block starts with this."""
    return (<const double*>class_block(state, k))[0]


cdef int most_likely(const State* state, const double* scores, double* odds) noexcept nogil:
    cdef int k, best = -1
    for k in range(state.classes):
        if rows_learned(state, k) and (best < 0 or scores[k] > scores[best]):
            best = k
    if odds:
        for k in range(state.classes):
            odds[k] = exp(scores[k] - scores[best]) if rows_learned(state, k) else 0
    return best


# Gaussian. A class's block is its number of rows, then Moments for each feature.

cdef inline Moments* class_moments(const State* state, int k) noexcept nogil:
    return <Moments*>(<double*>class_block(state, k) + 1)


cdef inline void gaussian_weigh(
    const State* state, Py_ssize_t j, double x, double* scores, double* widths
) noexcept nogil:
    """Add feature j to each class's score. `widths` gathers the densities' divisors, to save on logarithms."""
    cdef double least = INFINITY, most = -INFINITY, widest = 0, apart, mean, deviation, z
    cdef const Moments* moments
    cdef int k
    for k in range(state.classes):
        moments = class_moments(state, k) + j
        if likely(moments.count > 0):
            least, most = lesser(least, moments.mean), greater(most, moments.mean)
            widest = greater(widest, moments.deviation)
    apart = midway(most, -least)
    if unlikely(not widest):
        if not apart > 0:  # one value in all classes says nothing
            return
        widest = apart
    widest = greater(widest, DBL_MIN / DBL_EPSILON)
    for k in range(state.classes):
        moments = class_moments(state, k) + j
        if likely(moments.count > 0):
            # A few values, or equal ones, do not prove a class narrow. The floor sinks as the evidence grows.
            mean, deviation = moments.mean, greater(moments.deviation, widest / moments.count)
            widths[k] *= deviation / widest
        else:  # a class that has never had the feature gets a density that spans the others
            mean, deviation = midway(least, most), greater(widest, apart)
            scores[k] -= log(deviation) - log(widest)
        z = midway(x, -mean) / deviation
        scores[k] -= 2 * lesser(z * z, DBL_MAX / (4 * MAX_FEATURES))
        if unlikely(widths[k] < 1e-250):
            scores[k] -= log(widths[k])
            widths[k] = 1


cdef int gaussian_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    cdef double* scores = <double*>spec.scratch
    cdef double* widths = scores + state.classes
    cdef int k
    for k in range(state.classes):
        scores[k], widths[k] = 0, 1
    for j in range(spec.features):
        if likely(not isnan(x[j])):
            gaussian_weigh(state, j, x[j], scores, widths)
    for k in range(state.classes):
        scores[k] += log(greater(rows_learned(state, k), 1) / widths[k])
    return most_likely(state, scores, odds)


cdef void gaussian_learn(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    cdef const double* x = <const double*>note
    cdef Moments* moments = class_moments(state, k)
    (<double*>class_block(state, k))[0] += 1
    for j in range(spec.features):
        if likely(not isnan(x[j])):
            moments_step(&moments[j], x[j])


cdef inline double halved(double count) noexcept nogil:
    return <int64_t>count // 2


cdef void gaussian_halve(State* state, int k, Py_ssize_t features) noexcept nogil:
    """For a pool: let class k's rows count half, in its prior and in its first `features`."""
    cdef Moments* moments = class_moments(state, k)
    (<double*>class_block(state, k))[0] = halved(rows_learned(state, k))
    for j in range(features):
        moments[j].count -= halved(moments[j].count)  # a feature that was seen stays so


cdef bint gaussian_is_sound(const Spec* spec, const State* state) noexcept nogil:
    for k in range(state.classes):
        if not (count_is_sound(rows_learned(state, k)) and moments_are_sound(class_moments(state, k), spec.features)):
            return False
    return True


cdef void gaussian_lay_out(Spec* spec) noexcept:
    spec.class_bytes = sizeof(double) + spec.features * sizeof(Moments)
    spec.scratch_class_bytes = 2 * sizeof(double)
    spec.predict, spec.learn, spec.state_is_sound = gaussian_predict, gaussian_learn, gaussian_is_sound


# Bernoulli. A class's block is a Blank, then Bits for each feature. Prediction starts from the chance of a row of
# zeros, and corrects it for the features that are set or missing.

cdef enum:
    FACTORS_AT_ONCE = 16  # so many counts of up to 2^55 multiply without overflow


cdef struct Scaled:  # fraction * 2^exponent: a long product, with the same bits on every processor
    double fraction
    int64_t exponent


cdef struct Blank:
    double rows
    Scaled chance


cdef struct Bits:
    double zeros, ones


assert_saved_size(sizeof(Blank), 24)
assert_saved_size(sizeof(Bits), 16)


cdef inline void scale_by(Scaled* product, double factor) noexcept nogil:
    cdef int exponent
    product.fraction = frexp(product.fraction * factor, &exponent)
    product.exponent += exponent


cdef inline Bits* class_bits(const State* state, int k) noexcept nogil:
    return <Bits*>(<Blank*>class_block(state, k) + 1)


cdef Scaled chance_of_zeros(const Bits* bits, Py_ssize_t features) noexcept nogil:
    cdef Scaled chance = Scaled(1, 0)
    cdef double above, below
    cdef Py_ssize_t j, start = 0
    while start < features:
        above = below = 1
        for j in range(start, min(start + FACTORS_AT_ONCE, features)):
            above *= bits[j].zeros + 1
            below *= bits[j].zeros + bits[j].ones + 2
        scale_by(&chance, above / below)
        start += FACTORS_AT_ONCE
    return chance


cdef const int32_t* mark_features(const Spec* spec, const State* state, const double* x) noexcept nogil:
    """List the features that are set or missing, after their number, in scratch memory that scores leave alone."""
    cdef int32_t* marks = <int32_t*>(<double*>spec.scratch + 2 * state.classes)
    cdef Py_ssize_t j, count = 0
    for j in range(spec.features):
        marks[1 + count] = j
        count += not x[j] <= 0.5
    marks[0] = count
    return marks


cdef inline double bernoulli_score(const State* state, int k, const double* x, const int32_t* marks) noexcept nogil:
    cdef Scaled chance = (<const Blank*>class_block(state, k)).chance
    cdef const Bits* bits = class_bits(state, k)
    cdef double above, below
    cdef Py_ssize_t i, j, start = 0, count = marks[0]
    while start < count:
        above = below = 1
        for i in range(start, min(start + FACTORS_AT_ONCE, count)):
            j = marks[1 + i]
            above *= bits[j].zeros + bits[j].ones + 2 if unlikely(isnan(x[j])) else bits[j].ones + 1
            below *= bits[j].zeros + 1
        scale_by(&chance, above / below)
        start += FACTORS_AT_ONCE
    return log(rows_learned(state, k) * chance.fraction) + chance.exponent * log(2)


cdef int bernoulli_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    cdef double* scores = <double*>spec.scratch
    # A pool marks x once for all its members, and hands that over as the settings.
    cdef const int32_t* marks = <const int32_t*>spec.settings if spec.settings else mark_features(spec, state, x)
    cdef int k
    for k in range(state.classes):
        if rows_learned(state, k):
            scores[k] = bernoulli_score(state, k, x, marks)
    return most_likely(state, scores, odds)


cdef inline void count_bits(Bits* bits, const double* x, Py_ssize_t features) noexcept nogil:
    for j in range(features):
        bits[j].zeros += 1.0 if x[j] == 0 else 0.0
        bits[j].ones += 1.0 if x[j] == 1 else 0.0


cdef void bernoulli_learn(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    cdef Blank* blank = <Blank*>class_block(state, k)
    count_bits(class_bits(state, k), <const double*>note, spec.features)
    blank.rows += 1
    blank.chance = chance_of_zeros(class_bits(state, k), spec.features)


cdef void bernoulli_halve(State* state, int k, Py_ssize_t features) noexcept nogil:
    cdef Blank* blank = <Blank*>class_block(state, k)
    cdef Bits* bits = class_bits(state, k)
    for j in range(features):
        bits[j] = Bits(halved(bits[j].zeros), halved(bits[j].ones))
    blank.rows, blank.chance = halved(blank.rows), chance_of_zeros(bits, features)


cdef bint bernoulli_is_sound(const Spec* spec, const State* state) noexcept nogil:
    cdef const Blank* blank
    cdef const Bits* bits
    cdef Scaled chance
    for k in range(state.classes):
        blank, bits = <const Blank*>class_block(state, k), class_bits(state, k)
        for j in range(spec.features):
            if not (count_is_sound(bits[j].zeros) and count_is_sound(bits[j].ones)):
                return False
            if not count_is_sound(bits[j].zeros + bits[j].ones) or bits[j].zeros + bits[j].ones > blank.rows:
                return False
        chance = chance_of_zeros(bits, spec.features) if blank.rows else Scaled(0, 0)
        if not count_is_sound(blank.rows) or memcmp(&chance, &blank.chance, sizeof(Scaled)):
            return False
    return True


cdef void bernoulli_lay_out(Spec* spec) noexcept:
    spec.class_bytes = sizeof(Blank) + spec.features * sizeof(Bits)
    spec.scratch_bytes, spec.scratch_class_bytes = spec.features * sizeof(double), 2 * sizeof(double)
    spec.predict, spec.learn, spec.state_is_sound = bernoulli_predict, bernoulli_learn, bernoulli_is_sound


cdef class NaiveBayes(Model):
    """NaiveBayes(kind="gaussian")
--

    Naive Bayes over all that it has learned: it never forgets, so on a drifting stream put it in a `ConceptPool`.

    `kind` is "gaussian", or "bernoulli" for features that are 0 or 1.

    >>> model = NaiveBayes("bernoulli")
    >>> model.update_many([[1, 0, 1], [0, 1, 0], [1, 0, 0]], ["spam", "mail", "spam"])
    >>> model.classify([1, 0, 1])
    'spam'
    """

    def __init__(self, kind="gaussian"):
        cdef bint binary = as_choice(kind, "kind", NAIVE_KINDS)
        Model.__init__(self)
        self.take_only_bits(binary)

    cdef int lay_out(self, Spec* spec) except -1:
        if spec.binary:
            bernoulli_lay_out(spec)
        else:
            gaussian_lay_out(spec)
        return 0

    def _parameters(self):
        return {"kind": NAIVE_KINDS[self.spec.binary]}
