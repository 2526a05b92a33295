# Questions that a service asks of a Stream or Fleet before it makes the single calls. None changes anything.

def clock_of(SavedLive live not None):
    """The clock's time, or None without one, and whether a call that brings no time would read the wall clock."""
    live.check_attached()
    with live.lock:
        return live.clock.time if live.clock.ttl else None, live.clock.follows_wall


def check_events(SavedLive live not None, list keys not None, list xs not None):
    """Raise, with its row, what the first of these events to be refused would. A Stream's keys are not read."""
    live.check_attached()
    check_rows(len(xs), len(keys), "keys")
    if not isinstance(live.input, FieldInput):
        return check_alike(live, xs)
    cdef Rows rows = ListedFields(live.input, xs, False)
    cdef dict places = {}
    owners = [places.setdefault(seal(key, "key"), len(places)) for key in keys] if live.keyed else [0]
    with live.lock:
        live.check_history(rows, list(places), np.array(owners, np.int32))


cdef object check_alike(SavedLive live, list xs):
    """A model's first event fixes its width and names, and that may be one of these."""
    cdef Input reader = live.input
    cdef Py_ssize_t width = live.spec.features
    cdef Row row
    if isinstance(reader, NumberInput):
        reader = NumberInput((<NumberInput>reader).binary)
        reader.names = live.input.names
    for i, x in enumerate(xs):
        try:
            _reading = reader.read(x, NAN, &row)
            reader.accept(&row, x, live.lock)
            width = width or row.size
            if row.size != width:
                raise ValueError(f"x has length {row.size}, but the model's first event had {width} features")
        except (TypeError, ValueError) as error:
            raise in_row(error, i) from None


def check_labels(SavedLive live not None, labels):
    """The same for labels, each an id, a label and a weight."""
    cdef dict unmet = {}
    live.check_attached()
    for i, (id, label, weight) in enumerate(labels):
        try:
            token, name = seal(id, "id"), live.read_label(label)
            live.model.read_weight(weight)
            live.lock.wait_until_free()
            check_learnable(live, index_find(&live.buffer.index, token_hash(token), token), name, unmet)
        except (TypeError, ValueError) as error:
            raise in_row(error, i) from None


cdef int check_learnable(SavedLive live, int64_t number, label, dict unmet) except -1:
    """`unmet` has, by cell, the places of the classes that the labels before this one would add."""
    if not number or live.is_past(number, live.clock.time):
        return 0
    cdef Event* event = event_at(&live.buffer, number)
    cdef Cell* cell = live.owner(event, number)
    if not cell or event.label != PENDING:
        return 0
    live.check_label(number, label, False)
    cdef State* state = live.state_in(cell)
    cdef int k = class_named(state, label)
    if k == state.classes:
        places = unmet.setdefault(event.cell, {})
        k += places.setdefault(label, len(places))
        if live.is_one_too_many(state, k, label):
            live.model.fail(TOO_MANY_CLASSES, state, NULL, k, label)
    return 0
