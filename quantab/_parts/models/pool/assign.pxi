# Which member a full batch belongs to: phase 2 of the PASC slides, and CCP (Katakis, Tsoumakas and Vlahavas).

cdef enum:
    NOISE_DEVIATIONS = 5  # chance takes a squared distance this far past its mean in under 1% of batches


cdef struct Match:
    int member  # the best; of equals, the oldest
    bint good_enough


cdef inline double threshold_or(const PoolSettings* pool, double default) noexcept nogil:
    return default if isnan(pool.threshold) else pool.threshold


cdef void summarise_batch(const Spec* spec, const State* state, Moments* summary) noexcept nogil:
    """The Moments of each feature, for each of a member's centres."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef PoolHead* head = <PoolHead*>state.head
    cdef Py_ssize_t j, size = centres_a_member(pool, state) * spec.features
    cdef const BatchRow* row
    cdef const double* x
    cdef Moments* moments
    cdef int r
    for r in range(head.rows):
        head.numeric = head.numeric or not only_bits(batch_x(batch_row(pool, state, r)), spec.features)
    memset(summary, 0, size * sizeof(Moments))
    for r in range(head.rows):
        row = batch_row(pool, state, r)
        x, moments = batch_x(row), summary + (row.label * spec.features if pool.assign == CCP else 0)
        for j in range(spec.features):
            if unlikely(isnan(x[j])):
                continue
            if head.numeric:
                moments_step(&moments[j], x[j])
            else:  # counting is several times as quick; the mean holds the ones for now
                moments[j].count += 1
                moments[j].mean += x[j]
    if not head.numeric:
        for j in range(size):
            summary[j] = moments_of_bits(summary[j].count - summary[j].mean, summary[j].mean)


cdef void centres_absorb(const Spec* spec, State* state, int i, const Moments* summary) noexcept nogil:
    cdef Moments* centre
    cdef double share
    for k in range(centres_a_member(pool_settings(spec), state)):
        centre = member_centre(pool_settings(spec), state, i, k)
        for j in range(spec.features):
            if summary[j].count:
                centre[j].count += 1
                share = 1 / centre[j].count
                centre[j].mean = bounded((1 - share) * centre[j].mean + share * summary[j].mean)
                centre[j].deviation = bounded((1 - share) * centre[j].deviation + share * summary[j].deviation)
        summary += spec.features


cdef Match match_by_accuracy(const PoolSettings* pool, const State* state) noexcept nogil:
    cdef int i, best = 0
    for i in range((<const PoolHead*>state.head).size):
        if member_at(pool, state, i).errors < member_at(pool, state, best).errors:
            best = i
    cdef double right = pool.subsample - member_at(pool, state, best).errors
    return Match(best, right / pool.subsample >= threshold_or(pool, 0.95))


cdef double multinomial_fit(
    const Moments* centre, const Moments* summary, Py_ssize_t features, int rows
) noexcept nogil:
    """The log-likelihood of a batch's mean row, read as word counts."""
    cdef double fit = 0, words = 0, total = features, count
    for j in range(features):
        # Add-one smoothing is for counts of rows. On counts of batches it would favour whichever member had most.
        count = rows * centre[j].count * fabs(centre[j].mean)
        total += count
        if summary[j].mean:
            words += summary[j].mean
            fit += summary[j].mean * log(count + 1)
    return fit - words * log(total)


cdef double normal_fit(const Moments* centre, const Moments* summary, Py_ssize_t features) noexcept nogil:
    """The log-likelihood of a batch's mean row, read as one row, but for a term that all members share."""
    cdef double fit = 0, z
    for j in range(features):
        if summary[j].count and centre[j].count:
            z = midway(summary[j].mean, -centre[j].mean)
            z /= greater(greater(summary[j].deviation, centre[j].deviation), fabs(z) / FAR + DBL_MIN)
            fit -= 2 * z * z
    return fit


cdef Match match_by_likelihood(const Spec* spec, const State* state, const Moments* summary) noexcept nogil:
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef const PoolHead* head = <const PoolHead*>state.head
    cdef const Moments* centre
    cdef double fits[MAX_POOL_SIZE]
    cdef double top = -INFINITY, total = 0, score, best_score = -INFINITY
    cdef int i, best = 0
    for i in range(head.size):
        centre = member_centre(pool, state, i, 0)
        if head.numeric:
            fits[i] = normal_fit(centre, summary, spec.features)
        else:
            fits[i] = multinomial_fit(centre, summary, spec.features, pool.batch_size)
        top = greater(top, fits[i])
    for i in range(head.size):
        total += exp(fits[i] - top)
    for i in range(head.size):
        # The slides' expression over the number of sampled rows, so that the threshold does not depend on it.
        score = fits[i] - top - log(total) - <double>member_at(pool, state, i).surprise / TICKS_A_NAT / pool.subsample
        if score > best_score:
            best, best_score = i, score
    return Match(best, best_score >= 2 * log(threshold_or(pool, 0.75)))


cdef double centre_distance(
    const Spec* spec, const State* state, int i, const Moments* summary, double unit, double* allowed
) noexcept nogil:
    """The distance in `unit`s over what batch and member both have, and the most that sampling would explain."""
    cdef bint numeric = (<const PoolHead*>state.head).numeric, shared = False
    cdef const Moments* centre
    cdef double total = 0, expected = 0, variance = 0, first, second, noise
    for k in range(state.classes):
        centre = member_centre(pool_settings(spec), state, i, k)
        for j in range(spec.features):
            if summary[j].count and centre[j].count:
                shared = True
                first = summary[j].mean / unit - centre[j].mean / unit
                # For a binary feature the second entry is P(0), which moves as far as P(1).
                second = summary[j].deviation / unit - centre[j].deviation / unit if numeric else first
                total += first * first + second * second
                noise = midway(summary[j].deviation, centre[j].deviation) / unit
                noise *= noise / summary[j].count * (1 + 1 / centre[j].count)  # the variance of `first`
                # The two squares are chi-squared. A deviation varies half as much as a mean does.
                expected += noise * (1.5 if numeric else 2)
                variance += noise * noise * (2.5 if numeric else 8)
        summary += spec.features
    allowed[0] = sqrt(expected + NOISE_DEVIATIONS * sqrt(variance)) + 1e-9  # rounding parts even constants
    return sqrt(total) if shared else INFINITY


cdef Match match_by_distance(const Spec* spec, const State* state, const Moments* summary) noexcept nogil:
    cdef double unit = DBL_MIN, least = INFINITY, threshold = 0, distance, allowed
    cdef int i, best = 0
    for j in range(state.classes * spec.features):  # so that squares neither overflow nor vanish
        unit = greater(unit, greater(fabs(summary[j].mean), summary[j].deviation))
    if not (<const PoolHead*>state.head).numeric:
        unit = 1
    for i in range((<const PoolHead*>state.head).size):
        distance = centre_distance(spec, state, i, summary, unit, &allowed)
        if distance < least:
            best, least, threshold = i, distance, allowed * unit
    return Match(best, least * unit <= threshold_or(pool_settings(spec), threshold))


cdef int assign_batch(const Spec* spec, State* state, bint first, bint grown) noexcept nogil:
    """Give the member for the full batch, which may be a new one, and move its centres."""
    cdef const PoolSettings* pool = pool_settings(spec)
    cdef PoolHead* head = <PoolHead*>state.head
    cdef Moments* summary = <Moments*>spare_scratch(spec, state)
    cdef Match match
    cdef bint is_new
    if pool.assign != HEURISTIC:
        summarise_batch(spec, state, summary)
    if first:
        match = Match(0, True)
    elif pool.assign == HEURISTIC:
        match = match_by_accuracy(pool, state)
    elif pool.assign == BAYESIAN:
        match = match_by_likelihood(spec, state, summary)
    else:
        match = match_by_distance(spec, state, summary)
    if not match.good_enough and head.size < pool.max_size:
        match.member = head.size
        head.size += 1
    elif not match.good_enough and grown:
        is_new = concept_is_new(spec, state, match.member)
        if is_new:
            match.member = make_way(spec, state)
        if pool.assign != HEURISTIC and (is_new or not members_are_tested(pool)):  # predictions have used its memory
            summarise_batch(spec, state, summary)
    centres_absorb(spec, state, match.member, summary)
    return match.member
