# History through a Stream or Fleet itself, by the very calls that a service would make.

cdef enum:
    ROWS_BETWEEN_PAUSES = 1024  # for other threads, which wait for the GIL


def live_classes(SavedLive live not None):
    """Every class that it can answer with now."""
    live.check_attached()
    with live.lock:
        labels = [
            <object>label_at(&live.model.labels, number).token
            for number in range(1, live.model.labels.end) if label_at(&live.model.labels, number).token
        ]
        return [unseal(token) for token in dict.fromkeys([*(live.classes or ()), *labels])]


def may_refuse(SavedLive live not None, Py_ssize_t classes):
    """Whether the model could refuse a label part of the way through a history with so many classes."""
    cdef Model model = live.model
    if not model.spec.features:
        model = copy.copy(model)
        model.fix_width(1)
    return model.spec.refuses != NULL or classes > min(live.model.class_limit, model.spec.max_classes)


def play_into_live(SavedLive live not None, X, events, labels, list classes not None, bint weigh):
    """Give each row's guess as its place in `classes` plus 1, or 0 for none; and with `weigh` its probabilities.

    `events` has the columns ids, key_codes, keys, times (NaN for none) and weights, and their distinct labels.
    `labels` has before (the row that each precedes, in order), ids, values, times and weights. All is checked before
    anything changes, except what `may_refuse` tells of. An interrupt leaves it with the rows so far.
    """
    live.check_attached()
    cdef const double[::1] times = events.times, weights = events.weights
    cdef const double[::1] label_times = labels.times, label_weights = labels.weights
    cdef const int64_t[::1] before = labels.before
    cdef const int32_t[::1] owners = events.key_codes
    cdef Rows rows = live.input.read_many(X, lambda: None if np.isnan(times).any() else events.times.tolist(), False)
    cdef list ids = [seal(id, "id") for id in events.ids], label_ids = [seal(id, "id") for id in labels.ids]
    cdef list keys = [seal(key, "key") for key in events.keys], values = [live.read_label(y) for y in labels.values]
    cdef dict columns = {seal(label, "label"): place for place, label in enumerate(classes)}
    cdef dict probabilities = {} if weigh else None
    cdef Py_ssize_t i, j = 0
    cdef int64_t number
    cdef Row row
    for label in events.labels:
        live.read_label(label)
    check_rows(rows.count, len(times), "y")
    check_rows(rows.count, len(ids), "ids")
    check_rows(rows.count, len(owners) if live.keyed else rows.count, "keys")
    guesses, weighed = np.zeros(rows.count, np.int32), np.zeros((rows.count * weigh, len(classes)))
    cdef int32_t[::1] guess_at = guesses
    cdef double[:, ::1] weighed_at = weighed
    with live.lock:
        live.check_history(rows, keys, owners)
        for i in range(rows.count + 1):
            while j < len(values) and before[j] <= i:
                live.take_label(label_ids[j], values[j], label_weights[j], label_times[j], False)
                live.input.after_label()
                j += 1
            if i == rows.count:
                break
            row.values, row.size, number = <double*>rows.at(i), rows.size, live.buffer.end
            key = keys[owners[i]] if live.keyed else None
            guess = live.arrive(key, ids[i], &row, times[i], rows.reading(i), probabilities)
            if live.default_label is not None:
                live.input.after_label()
                if number < live.buffer.end and not extra_at(&live.extras, number).held:
                    extra_at(&live.extras, number).weight = weights[i]
            guess_at[i] = 0 if guess is None else 1 + columns[seal(guess, "label")]
            if weigh:
                for token, probability in probabilities.items():
                    weighed_at[i, <Py_ssize_t>columns[token]] = probability
                probabilities.clear()
            live.lock.run_signal_handlers()
            if i % ROWS_BETWEEN_PAUSES == 0:
                with nogil:
                    pass
        live.input.names = live.input.names or (rows.names if rows.count else None)
    live.model.give_warning()
    weighed[guesses[:len(weighed)] == 0] = NAN
    return guesses, weighed
