# Two tracked quantiles: DUMIQE (eq. 3 of the Anti-Bayesian paper), MDUMIQE (eq. 5) and its additive limit.
#
# The last two step in proportion to the gap between the estimates, so a gap that is far too narrow (after ties) or far
# too wide (after a burst of garbage) would hold them back for thousands of values. The pair notices both and starts
# afresh from the next five values. Every threshold is a ratio, so no unit is special. docs/methods.md has the details.

cdef extern from *:
    """
    /* For two estimates at once: its probability, less 1 if x is at or below it. Left to itself, a compiler makes the
     * comparison a branch, which random data mispredicts. */
    #if defined(__SSE2__) || defined(_M_X64)
    #include <emmintrin.h>
    static inline void pulls_of(const double p[2], const double estimate[2], double x, double pull[2]) {
        const __m128d at_most = _mm_cmple_pd(_mm_set1_pd(x), _mm_loadu_pd(estimate));
        _mm_storeu_pd(pull, _mm_sub_pd(_mm_loadu_pd(p), _mm_and_pd(at_most, _mm_set1_pd(1))));
    }
    #else
    static inline void pulls_of(const double p[2], const double estimate[2], double x, double pull[2]) {
        for (int i = 0; i < 2; i++) pull[i] = p[i] - (x <= estimate[i]);
    }
    #endif
    """
    void pulls_of(const double* p, const double* estimate, double x, double* pull) noexcept nogil

cdef enum:
    ADDITIVE, DUMIQE, MDUMIQE

cdef tuple METHODS = ("additive", "dumiqe", "mdumiqe")

cdef enum:
    WARM_UP = 5  # the fewest values whose second and fourth straddle the middle and shrug off a spike at either end
    CALM = 6  # in place of WARM_UP: additive, moving, and with no evidence of either kind
    PATIENCE = 8  # odd values in a row before starting afresh
    FAR_EVIDENCE = 5040  # what one far value adds; the usual values of p / (1 - p) divide it
    FAR = 1000  # gaps; at the default rate the plain steps cover that in about 70 values
    CROWDING = 1000  # what one value that is close to the one before adds to `crowded`
    CROWDED = 1_000_000  # neighbours to a gap; chance never gives eight such in a row

cdef enum:  # a pair's `ranged`. Between these two it counts the values since the first layout was left.
    FIRST_LAYOUT = 0
    RANGE_KNOWN = 255


cdef struct Rule:
    int method
    double p[2]  # of the low and the high estimate
    double rate, shift
    double gain  # the step for a gap of 1
    double widest  # below this gap, a step is too small to take even the largest double to infinity
    double finest  # the smallest move for a gap of 1
    int relief  # what an ordinary value takes off the evidence of a far one
    int tie  # what a tie adds to `crowded`
    double floor  # the least estimate of a multiplicative method


cdef struct Pair:
    double low, high  # first, for pulls_of. DUMIQE or rounding can cross them: read them with pair_low and pair_high
    double least, most  # of the values since the pair last started
    double previous
    uint8_t seen  # up to WARM_UP, or CALM
    uint8_t ranged
    int16_t crowded  # evidence that the gap is far too wide
    unsigned short below, above  # evidence that a quantile lies far out


assert_saved_size(sizeof(Pair), 48)


cdef void rule_init(Rule* rule, int method, double p_low, double p_high, double rate, double shift) noexcept:
    rule.method, rule.p[0], rule.p[1], rule.rate, rule.shift = method, p_low, p_high, rate, shift
    rule.gain = lesser(rate / (2 * p_low), DBL_MAX)
    rule.widest = 1e290 / greater(rule.gain, 1)
    rule.finest = rate / 2
    rule.relief = <int>(0.5 + greater(FAR_EVIDENCE * lesser(p_low / (1 - p_low), 1), 1))
    # Ties are common, so it takes a run that outlasts the pair's memory and chance: 40 of them by default.
    rule.tie = <int>(0.5 + greater(CROWDING * rate * lesser(3 * p_low, 1), 1))
    # Nearer to -shift than this, a step would be lost in rounding and the estimate stuck.
    rule.floor = -DBL_MAX if method == ADDITIVE else bounded(greater(fabs(shift) * 1e-9, DBL_MIN) - shift)


cdef int read_rule(Rule* rule, p, rate, method, shift) except -1:
    cdef double low = as_fraction(p, "p", 0.5)
    cdef int chosen = as_choice(method, "method", METHODS)
    if rate is None:
        rate = 0.05 if chosen == DUMIQE else 0.2
    rule_init(rule, chosen, low, 1 - low, as_fraction(rate, "rate"), as_finite(shift, "shift"))
    return 0


cdef dict rule_parameters(const Rule* rule):
    return {"p": rule.p[0], "rate": rule.rate, "method": METHODS[rule.method], "shift": rule.shift}


cdef inline double pair_low(const Pair* pair) noexcept nogil:
    return lesser(pair.low, pair.high)


cdef inline double pair_high(const Pair* pair) noexcept nogil:
    return greater(pair.low, pair.high)


cdef inline double within_range(const Pair* pair, double estimate) noexcept nogil:
    """An estimate as a user reads it. A step can overshoot every value, and to hold the step back would bias it."""
    return greater(lesser(estimate, pair.most), pair.least) if pair.ranged == RANGE_KNOWN else estimate


cdef inline double low_reading(const Pair* pair) noexcept nogil:
    return within_range(pair, pair_low(pair))


cdef inline double high_reading(const Pair* pair) noexcept nogil:
    return within_range(pair, pair_high(pair))


cdef inline bint cannot_start(const Rule* rule, double x) noexcept nogil:
    return rule.method != ADDITIVE and x <= -rule.shift


cdef object start_refusal(const Rule* rule, str name, str owner, double x, feature=None):
    reason = (
        f"{owner}plus shift must be positive, got {x} with "
        f'shift={rule.shift}; raise shift, or use a quantile pair with method="additive", which needs none'
    )
    return refusal(ValueError, "start", name, reason, feature, f"{METHODS[rule.method]} multiplies, so its first")


cdef int pair_place(const Rule* rule, Pair* pair, double low, double high) except -1:
    if cannot_start(rule, low):
        raise start_refusal(rule, "estimate (initial)", "", low)
    pair[0] = Pair(greater(low, rule.floor), greater(high, rule.floor), low, high, low, WARM_UP, RANGE_KNOWN, 0, 0, 0)
    return 0


cdef inline void pair_step(const Rule* rule, Pair* pair, double x) noexcept nogil:
    """Take the additive step at once where none of the care below could matter."""
    cdef double gap = pair.high - pair.low
    if likely(
        pair.seen == CALM and gap < rule.widest and fabs(x - pair.low) <= FAR * gap and not is_crowded(pair, x, gap)
    ):
        pair.previous = x
        widen_range(pair, x)
        if unlikely(not additive_step(rule, pair, x, rule.gain * gap)):
            pair.seen = WARM_UP
    else:
        pair_step_carefully(rule, pair, x)


cdef inline void widen_range(Pair* pair, double x) noexcept nogil:
    pair.least, pair.most = lesser(pair.least, x), greater(pair.most, x)


cdef inline bint additive_step(const Rule* rule, Pair* pair, double x, double step) noexcept nogil:
    """False if the step was lost in rounding."""
    cdef double low = pair.low, high = pair.high
    cdef double pull[2]
    pulls_of(rule.p, <const double*>pair, x, pull)
    pair.low, pair.high = low + step * pull[0], high + step * pull[1]
    return islessgreater(pair.low, low)


cdef void pair_step_carefully(const Rule* rule, Pair* pair, double x) noexcept nogil:
    cdef double low = pair.low, high = pair.high, gap = fabs(high - low)
    cdef double middle, step = lesser(rule.gain * gap, DBL_MAX / 2)
    cdef double pull[2]
    pulls_of(rule.p, <const double*>pair, x, pull)
    if pair.seen < WARM_UP:
        pair_warm_up(rule, pair, x)
        return
    if unlikely(pair.ranged != RANGE_KNOWN):
        learn_range(pair)
    pair.seen = WARM_UP
    widen_range(pair, x)
    if rule.method == DUMIQE:
        pair.low = moved(rule, low, rule.rate * pull[0] * shifted(rule, low))
        pair.high = moved(rule, high, rule.rate * pull[1] * shifted(rule, high))
    elif pair_is_lost(rule, pair, x, gap):
        pair.seen, pair.low = 0, within_range(pair, low)
        # A far value may be the last spike of a burst, so then the old estimate stands in for it.
        pair_warm_up(rule, pair, x if pair.crowded >= PATIENCE * CROWDING else within_range(pair, midway(low, high)))
    elif rule.method == ADDITIVE:
        if additive_step(rule, pair, x, step) and not (pair.crowded or pair.below or pair.above):
            pair.seen = CALM if pair.ranged == RANGE_KNOWN else WARM_UP
        pair.low, pair.high = bounded(pair.low), bounded(pair.high)
    else:
        middle = midway(shifted(rule, low), shifted(rule, high))
        pair.low = moved(rule, low, step * pull[0] * (shifted(rule, low) / middle))
        pair.high = moved(rule, high, step * pull[1] * (shifted(rule, high) / middle))


cdef void learn_range(Pair* pair) noexcept nogil:
    """The first layout kept no range, and had the evidence in its place. A range counts once it spans many values."""
    if pair.ranged == FIRST_LAYOUT:
        pair.below, pair.above = <int>(pair.least * FAR_EVIDENCE), <int>(pair.most * FAR_EVIDENCE)
        pair.least = pair.most = pair.previous
    pair.ranged += 1


cdef inline double shifted(const Rule* rule, double estimate) noexcept nogil:
    return greater(lesser(estimate + rule.shift, DBL_MAX), DBL_MIN)


cdef inline double moved(const Rule* rule, double estimate, double change) noexcept nogil:
    cdef double result = estimate + change
    if unlikely(result <= -rule.shift):  # there the estimate would change sign and never return
        result = midway(estimate, -rule.shift)
    return greater(lesser(result, DBL_MAX), rule.floor)


cdef inline bint is_crowded(const Pair* pair, double x, double gap) noexcept nogil:
    return fabs(x - pair.previous) * CROWDED < gap


cdef inline bint pair_is_lost(const Rule* rule, Pair* pair, double x, double gap) noexcept nogil:
    # A gap whose steps vanish in rounding reaches nowhere.
    cdef double reach = FAR * gap if gap * rule.finest > fabs(pair.low) * DBL_EPSILON + DBL_MIN else 0
    # The evidence grows only if a greater share than p lies far out, which is when the quantile does too.
    pair.below = pair.below + FAR_EVIDENCE if pair.low - x > reach else max(pair.below - rule.relief, 0)
    pair.above = pair.above + FAR_EVIDENCE if x - pair.high > reach else max(pair.above - rule.relief, 0)
    pair.crowded = pair.crowded + (rule.tie if x == pair.previous else CROWDING) if is_crowded(pair, x, gap) else 0
    pair.previous = x
    # Arithmetic on subnormal numbers is slow, and ties at zero lead there.
    return not evidence_is_short(pair) or 0 < gap < DBL_MIN


cdef inline bint evidence_is_short(const Pair* pair) noexcept nogil:
    return max(pair.below, pair.above) < PATIENCE * FAR_EVIDENCE and pair.crowded < PATIENCE * CROWDING


cdef void pair_warm_up(const Rule* rule, Pair* pair, double x) noexcept nogil:
    cdef double values[WARM_UP]
    cdef int seen = pair.seen, i = seen
    if cannot_start(rule, x):
        x = midway(pair.low, -rule.shift)
    x = greater(x, rule.floor)
    values[0], values[1], values[2] = pair.least, pair.low, pair.high
    if seen:
        values[seen - 1] = pair.most
    while i and values[i - 1] > x:
        values[i] = values[i - 1]
        i -= 1
    values[i] = x
    # The two extremes are left out. Of two values the newer is taken: a spike would make the gap swallow all others.
    pair.low, pair.high = values[1] if seen >= 2 else x, values[seen - 1] if seen >= 2 else x
    pair.least, pair.most = values[0], values[seen]
    pair.previous, pair.seen, pair.ranged = x, seen + 1, RANGE_KNOWN
    pair.crowded = pair.below = pair.above = 0


cdef bint pair_is_sound(const Rule* rule, const Pair* pair) noexcept nogil:
    if not (pair.seen <= CALM and pair.crowded >= 0 and evidence_is_short(pair)):
        return False
    if pair.seen == CALM and (pair.ranged != RANGE_KNOWN or rule.method != ADDITIVE):
        return False
    if not (isfinite(pair.low) and isfinite(pair.high) and isfinite(pair.previous)):
        return False
    if pair.seen < WARM_UP:
        return (rule.floor if pair.seen else 0) <= pair.least <= pair.low <= pair.high <= pair.most <= DBL_MAX
    if pair_low(pair) < rule.floor:
        return False
    if pair.ranged == FIRST_LAYOUT:
        return 0 <= pair.least < PATIENCE and 0 <= pair.most < PATIENCE
    return -DBL_MAX <= pair.least <= pair.most <= DBL_MAX
