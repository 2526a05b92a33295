# A stretch of history as a replay reads it, and what it writes: the guesses and their scores.

cdef struct History:
    Py_ssize_t rows
    const double* X  # NULL unless the rows lie side by side
    const int32_t* truths  # codes into `labels`, or -1
    Label** labels
    int label_count
    const double* weights  # or NULL
    const int32_t* cells
    const int64_t* times  # NULL: the row's number
    const int64_t* arrivals
    int32_t* guesses  # a Label's number, or 0
    int64_t* confusion  # a row for each truth, a column for each guess
    Py_ssize_t columns
    Py_ssize_t unscored  # leading rows, classified before any label had arrived
    Py_ssize_t counted  # the scored rows that are in `confusion`
    Hits hits
    double* odds  # room for one row's probabilities, or NULL if none are wanted
    double* weighed  # two tables of rows by Labels: the probabilities, and the classes' rates so far


cdef int history_read(History* history, Py_ssize_t rows, truths, times, arrivals) except -1:
    """Point at the columns, which must outlive the history."""
    memset(history, 0, sizeof(History))
    history.rows = rows
    history.truths = <const int32_t*>column_data(truths, cnp.NPY_INT32, rows, "y")
    if times is not None:
        history.times = <const int64_t*>column_data(times, cnp.NPY_INT64, rows, "times")
        history.arrivals = <const int64_t*>column_data(arrivals, cnp.NPY_INT64, rows, "label_times")
    return 0


cdef void* column_data(cnp.ndarray column, int kind, Py_ssize_t rows, name) except? NULL:
    check_rows(rows, len(column), name)
    if not (cnp.PyArray_EquivTypenums(cnp.PyArray_TYPE(column), kind) and cnp.PyArray_ISCARRAY_RO(column)):
        raise TypeError(f"{name} must be a contiguous array of its stated type")
    return cnp.PyArray_DATA(column)


cdef inline void history_record(
    const History* history, Py_ssize_t i, const State* state, int guess, const Tally* tally
) noexcept nogil:
    """A row without a guess gets NaN. Before any label, the rates are even."""
    cdef Py_ssize_t k, labels = history.columns - 1
    cdef double* probabilities = history.weighed + i * labels
    cdef double* rates = probabilities + history.rows * labels
    cdef double total = 0
    for k in range(min(state.classes, tally.room)):
        total += tally.counts[k]
    for k in range(state.classes):
        probabilities[class_label(state, k).number - 1] = history.odds[k]
        if k < tally.room and total:
            rates[class_label(state, k).number - 1] = tally.counts[k] / total
    for k in range(labels if guess < 0 or not total else 0):
        probabilities[k] = NAN if guess < 0 else probabilities[k]
        rates[k] = NAN if guess < 0 else 1.0 / labels


cdef inline void history_count(const History* history, Py_ssize_t i) noexcept nogil:
    if likely(history.truths[i] >= 0):
        history.confusion[history.truths[i] * history.columns + history.guesses[i]] += 1


cdef void history_count_rest(const History* given) noexcept nogil:
    cdef History history = given[0]
    for i in range(history.unscored + history.counted, history.rows):
        history_count(&history, i)
