# History through a Stream or Fleet itself, by the very calls that a service would make.

cdef enum:
    ROWS_BETWEEN_PAUSES = 1024  # for other threads, which wait for the GIL


@cython.final
cdef class Trust:
    """Within it, a long step in time is believed at once."""

    cdef SavedLive live

    def __cinit__(self, SavedLive live not None):
        self.live = live

    def __enter__(self):
        self.live.clock.trusts = True

    def __exit__(self, *exception):
        self.live.clock.trusts = False


def live_classes(SavedLive live not None):
    """Every class that it can answer with now."""
    live.check_attached()
    with live.lock:
        labels = [
            <object>label_at(&live.model.labels, number).token
            for number in range(1, live.model.labels.end) if label_at(&live.model.labels, number).token
        ]
        return [unseal(token) for token in dict.fromkeys([*(live.classes.tokens() if live.classes else ()), *labels])]


def may_refuse(SavedLive live not None, Py_ssize_t classes):
    """Whether the model could refuse something part of the way through a history with so many classes."""
    cdef Model model = live.model
    if not model.spec.features:
        model = copy.copy(model)
        model.fix_width(1)
    classes += live.default_label is not None
    return model.spec.refuses != NULL or classes > model.spec.max_classes


cdef object if_any(times):
    return None if np.isnan(times).all() else times


def play_into_live(SavedLive live not None, X, events, labels, list classes not None, bint weigh):
    """Give each row's guess as its place in `classes` plus 1, or 0 for none; and with `weigh` its probabilities.

    `events` has the columns ids, key_codes, keys, times (NaN for none) and weights, and their distinct labels.
    `labels` has before (the row that each precedes, in order), ids, values, times and weights. All is checked before
    anything changes, except what `may_refuse` tells of. An interrupt leaves it with the rows so far.
    """
    keys = np.fromiter(events.keys, object)[events.key_codes] if len(events.key_codes) else []
    cdef EventBatch rows = EventBatch(live, keys, events.ids, X, if_any(events.times), weigh)
    cdef LabelBatch due = LabelBatch(live, labels.ids, labels.values, if_any(labels.times), labels.weights)
    cdef const double[::1] weights = events.weights
    cdef const int64_t[::1] before = labels.before
    cdef Roster columns = Roster([seal(label, "label") for label in classes])
    cdef Py_ssize_t i, j = 0, first
    cdef int64_t number
    guesses, weighed = np.zeros(rows.count, np.int32), np.zeros((rows.count * weigh, len(classes)))
    cdef int32_t[::1] guess_at = guesses
    cdef double[:, ::1] weighed_at = weighed
    with live.lock, Trust(live):
        for label in events.labels:
            live.as_named(seal(label, "label"))
        due.name_labels()
        rows.check()
        for i in range(rows.count):
            first, number = j, live.buffer.end
            while j < due.count and before[j] <= i:
                j += 1
            due.take(first, j)
            rows.take(i, i + 1)
            if live.default_label is not None and number < live.buffer.end and not extra_at(&live.extras, number).held:
                extra_at(&live.extras, number).weight = weights[i]
            guess = <object>rows.guesses.tokens[i]
            guess_at[i] = 0 if guess is None else 1 + columns.place_of(guess)
            if weigh:
                for chance in rows.chances.items[:rows.chances.count]:
                    weighed_at[i, columns.place_of(<object>chance.token)] = chance.probability
                rows.chances.clear()
            live.lock.run_signal_handlers()
            if i % ROWS_BETWEEN_PAUSES == 0:
                with nogil:
                    pass
        due.take(j, due.count)
    live.model.give_warning()
    weighed[guesses[:len(weighed)] == 0] = NAN
    return guesses, weighed
