# The short cut through history. If a model's note is just x and labels come a fixed number of rows late, the pending
# notes are rows of X itself and nothing needs queueing. The same steps run in the same order.

cdef enum:
    NEW_CLASS = -2
    # Rows between a guess and its count. At once, a store whose address waits for the guess would hold up the next row.
    COUNTING_LAG = 32


cdef struct Sweep:
    History* history
    Py_ssize_t row, stop, delay
    Tally* tally
    int32_t class_of_code[MAX_CLASSES + 1]  # both are shifted by one, for the -1 of no label and of no guess
    int32_t number_of_class[MAX_CLASSES + 1]


cdef void sweep_init(
    Sweep* sweep, const State* state, History* history, Py_ssize_t row, Py_ssize_t delay, Tally* tally
) noexcept nogil:
    sweep.history, sweep.row, sweep.delay, sweep.tally = history, row, delay, tally
    sweep.class_of_code[0], sweep.number_of_class[0] = -1, 0
    for code in range(history.label_count):
        sweep.class_of_code[code + 1] = NEW_CLASS
    for k in range(state.classes):
        sweep.number_of_class[k + 1] = class_label(state, k).number


cdef Fault sweep_prepare(Spec* spec, State* state, Sweep* sweep) noexcept nogil:
    """Find or add the class of the label that arrives next."""
    cdef int code = sweep.history.truths[sweep.row - sweep.delay]
    if code < 0:
        return NO_FAULT
    cdef Label* label = sweep.history.labels[code]
    cdef int k = class_with(state, label)
    cdef Fault fault = step_prepare(spec, state, NULL, k, label)
    if fault or (k >= sweep.tally.room and tally_grow(sweep.tally, 2 * k + 2)):
        return fault or NO_MEMORY
    sweep.class_of_code[code + 1], sweep.number_of_class[k + 1] = k, label.number
    return NO_FAULT


ctypedef void (*Learn)(const Spec*, State*, const void*, int) noexcept nogil
ctypedef int (*Predict)(const Spec*, const State*, const double*, double*) noexcept nogil


cdef inline void sweep_with(
    const Spec* spec, State* state, Sweep* sweep, Py_ssize_t features, Learn learn, Predict predict, double* odds
) noexcept nogil:
    """Go on to the row `stop`, or to a label that has not been prepared. The copies stay in registers."""
    cdef History history = sweep.history[0]
    cdef Tally tally = sweep.tally[0]
    cdef Py_ssize_t i = sweep.row, delay = sweep.delay, lag = i - history.unscored - history.counted
    cdef Py_ssize_t k, code, next_k = sweep.class_of_code[history.truths[i - delay] + 1]
    cdef Py_ssize_t stop = sweep.stop
    while i < stop:
        k, next_k = next_k, sweep.class_of_code[history.truths[i + 1 - delay] + 1]  # a row ahead, to hide the loads
        if likely(k >= 0):
            learn(spec, state, history.X + (i - delay) * features, k)
            tally_add(&tally, k, class_label(state, k))
        elif k == NEW_CLASS:
            break
        k = predict(spec, state, history.X + i * features, odds)
        if odds:
            odds_to_probabilities(odds, state.classes, k)
            history_record(&history, i, state, k, &tally)
        history.guesses[i] = sweep.number_of_class[k + 1]
        code = history.truths[i]
        if likely(code >= 0):
            tally_score(&tally, history.labels[code], &history.hits)
        history_count(&history, i - lag)
        i += 1
    sweep.history.counted += i - sweep.row
    sweep.row, sweep.tally[0], sweep.history.hits = i, tally, history.hits


cdef void sweep_run(const Spec* spec, State* state, Sweep* sweep) noexcept nogil:
    """AntiBayes of one number is so quick that calling its steps would take longer than they do."""
    cdef State fixed = state[0]  # lets the compiler work out the blocks' places once
    fixed.stride = stride_for(sizeof(Pair))
    if spec.learn != anti_bayes_learn_scalar:
        sweep_with(spec, state, sweep, spec.features, spec.learn, spec.predict, sweep.history.odds)
    elif sweep.history.odds:
        sweep_with(spec, state, sweep, 1, anti_bayes_learn_scalar, spec.predict, sweep.history.odds)
    elif state.classes == 2:  # a class that has just been added is learned before the first guess
        sweep_with(spec, &fixed, sweep, 1, anti_bayes_learn_scalar, anti_bayes_duel, NULL)
    else:
        sweep_with(spec, state, sweep, 1, anti_bayes_learn_scalar, anti_bayes_predict, NULL)
