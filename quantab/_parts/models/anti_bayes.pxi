# The Anti-Bayesian rule (section 4.2 of the paper). A class's block is one Pair for each feature.

cdef enum:
    # Ties can close both gaps. The pooled gap then counts as this fraction of the distance between the classes.
    NARROWEST_POOL = 100


cdef inline bint is_left_of(const Pair* a, const Pair* b) noexcept nogil:
    """Whether a has the lower midpoint."""
    return a.low - b.low < b.high - a.high


cdef inline double boundary(const Pair* left, const Pair* right) noexcept nogil:
    return midway(pair_high(left), pair_low(right))


cdef inline bint beats(const Pair* rival, const Pair* holder, double x) noexcept nogil:
    # Both orders are worked out, since overlapping classes change places too often for a branch.
    cdef int wins = (x < boundary(rival, holder)) + 2 * (x >= boundary(holder, rival))
    return (wins >> is_left_of(holder, rival)) & 1


cdef double anti_bayes_margin(const Pair* a, const Pair* b, const double* x, Py_ssize_t features) noexcept nogil:
    """How far x lies on a's side of the boundaries, in pooled gaps, summed over the features."""
    cdef double total = 0, apart, pooled, distance
    cdef bint a_is_left
    cdef Py_ssize_t j
    for j in range(features):
        # All lengths are halved, so that none overflows.
        apart = fabs(midway(midway(a[j].low, a[j].high), -midway(b[j].low, b[j].high)))
        if isnan(x[j]) or not (a[j].seen and b[j].seen and apart > 0):
            continue
        pooled = midway(fabs(midway(a[j].high, -a[j].low)), fabs(midway(b[j].high, -b[j].low)))
        a_is_left = is_left_of(&a[j], &b[j])
        distance = midway(boundary(&a[j], &b[j]) if a_is_left else boundary(&b[j], &a[j]), -x[j])
        distance /= greater(pooled, greater(apart / NARROWEST_POOL, DBL_MIN))
        if unlikely(fabs(distance) > FAR):  # a spike, or a value that neither class has met: others may outvote it
            distance = (1.0 if distance > 0 else -1.0) * (FAR if features == 1 else 1.0 / FAR)
        total += distance * (2 * a_is_left - 1)
    return total


cdef inline bint any_seen(const Pair* pairs, Py_ssize_t features) noexcept nogil:
    for j in range(features):
        if pairs[j].seen:
            return True
    return False


cdef inline int anti_bayes_contest(const State* state, const double* x, Py_ssize_t features) noexcept nogil:
    cdef int k, best = -1
    cdef const Pair* holder
    cdef const Pair* rival
    for k in range(state.classes):
        rival = <const Pair*>class_block(state, k)
        if unlikely(not any_seen(rival, features)):
            continue
        if best < 0:
            best = k
            continue
        holder = <const Pair*>class_block(state, best)
        if features == 1:
            best += beats(rival, holder, x[0]) * (k - best)
        elif anti_bayes_margin(holder, rival, x, features) < 0:
            best = k
    return best


cdef inline int anti_bayes_duel(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    """The contest of two scalar classes that have both been seen."""
    return beats(<const Pair*>class_block(state, 1), <const Pair*>class_block(state, 0), x[0])


cdef inline int anti_bayes_predict_scalar(
    const Spec* spec, const State* state, const double* x, double* odds
) noexcept nogil:
    cdef const Pair* first = <const Pair*>class_block(state, 0)
    if likely(state.classes == 2 and not odds and first.seen and (<const Pair*>class_block(state, 1)).seen):
        return anti_bayes_duel(spec, state, x, odds)
    return anti_bayes_predict(spec, state, x, odds)


cdef int anti_bayes_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    cdef int k, other, best
    if spec.features == 1:  # the constant lets the compiler drop the loops over features
        best = anti_bayes_contest(state, x, 1)
    else:
        best = anti_bayes_contest(state, x, spec.features)
    cdef const Pair* rival
    if odds and best >= 0:
        for other in range(state.classes - 1):
            k = other + (other >= best)
            rival = <const Pair*>class_block(state, k)
            margin = anti_bayes_margin(<const Pair*>class_block(state, best), rival, x, spec.features)
            # The contests need not be transitive; the winner must still come first.
            odds[k] = exp(-greater(margin, 1e-9)) if any_seen(rival, spec.features) else 0
        odds[best] = 1
    return best


# The rule has no priors. Where one of two classes is rare, a TextClassifier sets the boundary in its place.
cdef struct Barred:
    Rule rule  # first, since the other steps take the settings for a Rule
    int rare
    double bar, slope  # the rare class has the log odds slope (x - bar)


cdef int anti_bayes_predict_barred(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    cdef const Barred* settings = <const Barred*>spec.settings
    if state.classes != 2:
        return anti_bayes_predict(spec, state, x, odds)
    cdef double margin = settings.slope * (x[0] - settings.bar)
    cdef int best = settings.rare if margin > 0 else 1 - settings.rare
    if odds:
        odds[best], odds[1 - best] = 1, exp(-greater(fabs(margin), 1e-9))
    return best


cdef void anti_bayes_learn(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    cdef const double* x = <const double*>note
    cdef Pair* pairs = <Pair*>class_block(state, k)
    for j in range(spec.features):
        if likely(not isnan(x[j])):
            pair_step(<const Rule*>spec.settings, &pairs[j], x[j])


cdef inline void anti_bayes_learn_scalar(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    pair_step(<const Rule*>spec.settings, <Pair*>class_block(state, k), (<const double*>note)[0])


cdef Py_ssize_t first_bad_start(const Spec* spec, const State* state, const double* x, int k) noexcept nogil:
    for j in range(spec.features):
        if cannot_start(<const Rule*>spec.settings, x[j]):
            if k == state.classes or not (<const Pair*>class_block(state, k))[j].seen:
                return j
    return -1


cdef bint anti_bayes_refuses(const Spec* spec, const State* state, const void* note, int k) noexcept nogil:
    return first_bad_start(spec, state, <const double*>note, k) >= 0


cdef object anti_bayes_refusal(const Spec* spec, const State* state, const void* note, int k):
    cdef Py_ssize_t j = first_bad_start(spec, state, <const double*>note, k)
    name = "x" if spec.features == 1 else f"x[{j}]"
    return start_refusal(<const Rule*>spec.settings, name, "of a class ", (<const double*>note)[j], j)


cdef bint anti_bayes_is_sound(const Spec* spec, const State* state) noexcept nogil:
    for k in range(state.classes):
        for j in range(spec.features):
            if not pair_is_sound(<const Rule*>spec.settings, <const Pair*>class_block(state, k) + j):
                return False
    return True


cdef class AntiBayes(Model):
    """AntiBayes(p=0.3333333333333333, rate=None, *, method="additive", shift=0.0)
--

    Classifies by the p and 1 - p quantiles of each class, which spikes cannot move.

    `method` is "additive", "dumiqe" or "mdumiqe"; the last two need x + shift to be positive.

    >>> model = AntiBayes()
    >>> model.update_many([10, 52, 12, 48, 11, 50, 1e12], ["fast", "slow"] * 3 + ["fast"])
    >>> model.classify(41.5), model.quantiles("fast")
    ('slow', (11.0, 12.0))
    """

    cdef Barred settings

    def __init__(self, p=0.3333333333333333, rate=None, *, method="additive", shift=0.0):
        Model.__init__(self)
        read_rule(&self.settings.rule, p, rate, method, shift)

    cdef int lay_out(self, Spec* spec) except -1:
        spec.settings = &self.settings
        spec.class_bytes = spec.features * sizeof(Pair)
        spec.predict, spec.learn = anti_bayes_predict, anti_bayes_learn
        if spec.features == 1:
            spec.predict, spec.learn = anti_bayes_predict_scalar, anti_bayes_learn_scalar
        spec.state_is_sound = anti_bayes_is_sound
        if self.settings.rule.method != ADDITIVE:
            spec.refuses, spec.refusal = anti_bayes_refuses, anti_bayes_refusal
        return 0

    def quantiles(self, label):
        """Give a class's (low, high): two numbers, or for vectors two tuples, with NaN for a feature not yet seen."""
        cdef const Pair* pairs
        with self.lock:
            pairs = <const Pair*>self.block_of(label)
            return (
                self.reading([low_reading(&pairs[j]) if pairs[j].seen else NAN for j in range(self.spec.features)]),
                self.reading([high_reading(&pairs[j]) if pairs[j].seen else NAN for j in range(self.spec.features)]),
            )

    def _set_bar(self, bar):
        """For a TextClassifier, which holds the lock and saves the bar: (rare class, score, slope), or None."""
        if self.spec.features != 1:
            return
        self.spec.predict = anti_bayes_predict_scalar
        if bar is not None:
            self.settings.rare, self.settings.bar, self.settings.slope = bool(bar[0]), bar[1], bar[2]
            self.spec.predict = anti_bayes_predict_barred

    def _parameters(self):
        return rule_parameters(&self.settings.rule)
