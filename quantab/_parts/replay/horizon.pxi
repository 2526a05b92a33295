# The Anti-Bayesian paper's protocol (section 6): from the state at each true label, classify the rows ahead.

@cython.final
cdef class SpareState:
    """A flat state that is freed however a function ends."""

    cdef State state

    def __dealloc__(self):
        free(self.state.head)


def horizon_counts(Model model not None, X, y, horizon, bint self_train):
    """Train `model` on every row. Give how many guesses were right, and how many were made, at each distance."""
    cdef Rows batch = model.input.read_many(X, None, False)
    cdef const int32_t[::1] codes
    codes, values = encode(y, "y", MAX_CLASSES, True)
    check_rows(batch.count, codes.shape[0], "y")
    cdef Py_ssize_t i, h, reach = as_count(horizon, "horizon", 1, max(batch.count - 1, 1))
    cdef int64_t[:, ::1] counts = np.zeros((2, reach), np.int64)
    cdef Spec* spec = &model.spec
    cdef SpareState spare = SpareState()
    cdef State* ahead = &spare.state
    cdef LabelList labels
    cdef Fault fault = NO_FAULT
    cdef const void* note = NULL
    cdef int guess, k = 0
    if not batch.count:
        return np.asarray(counts)
    cdef Transaction change = Transaction(model, batch.size, "each row of X", batch.names, batch.work() * reach)
    with change:
        labels = model.list_labels(values)
        model.check_batch(batch, labels)
        with nogil:
            for i in range(batch.count):
                change.pace(i * reach)
                note = step_note(spec, &model.state, batch.at(i), model.note)
                if codes[i] < 0:
                    continue
                k = class_with(&model.state, labels.items[codes[i]])
                fault = step_teach(spec, &model.state, note, k, labels.items[codes[i]], 1)
                if not (fault or spec.heap):
                    fault = state_copy(spec, ahead, &model.state)
                if fault:
                    break
                for h in range(min(reach, batch.count - 1 - i)):
                    if spec.heap:  # too large to copy for each row, so it answers as it is
                        guess = spec.predict(spec, &model.state, batch.at(i + 1 + h), NULL)
                    elif self_train:
                        guess = step_self_train(spec, ahead, batch.at(i + 1 + h), model.note, -1, NULL)
                    else:
                        guess = step_observe(spec, ahead, batch.at(i + 1 + h), model.note, NULL)
                    if codes[i + 1 + h] >= 0:
                        counts[0, h] += guess == class_with(&model.state, labels.items[codes[i + 1 + h]])
                        counts[1, h] += 1
        if fault:
            model.fail(fault, &model.state, note, k, values[codes[i]], i)
    model.give_warning()
    return np.asarray(counts)
