# Events and labels, merged in order of time, through a fleet's own `arrive` and `take_label`. Every row moves the
# clock, and two keys may use one id, so what becomes of a key never depends on the other keys of its fleet.

cdef enum:
    USED, WAITING, BAD_EVENT, BAD_LABEL, UNKNOWN_LABEL, DUPLICATE_LABEL, CONFLICTING_LABEL, LATE_LABEL

cdef enum:
    OVERDUE = 2  # in `is_label`

FATES = (
    None, "waiting", "bad event", "bad label", "unknown label", "duplicate label", "conflicting label", "late label"
)


@cython.final
cdef class Timeline:
    cdef FleetBase fleet
    cdef double key_ttl
    cdef const double[::1] times
    cdef const uint8_t[::1] is_label
    cdef Rows rows
    cdef list keys, ids, labels, guesses
    cdef list probabilities  # a dict or None for each row; itself None if they are not wanted
    cdef uint8_t[::1] fates
    cdef dict early  # the rows of labels that await their event, by key and id

    cdef object token_for(self, key, id, int64_t* number):
        """What the fleet calls an event, and its number or 0. An id in use by another key is paired with its own."""
        number[0] = self.find(id)
        cdef bint taken = number[0]
        if taken and entry_matches(
            &self.fleet.cell_at(event_at(&self.fleet.buffer, number[0]).cell).entry, token_hash(key), key
        ):
            return id
        pair = key, id
        number[0] = self.find(pair)
        return pair if taken or number[0] else id

    cdef int64_t find(self, token) except -1:
        cdef int64_t number = index_find(&self.fleet.buffer.index, token_hash(token), token)
        return number if number and self.fleet.awaited(number, self.fleet.clock.time) else 0

    cdef int run(self, double now) except -1:
        cdef Py_ssize_t i = 0
        cdef Clock* clock = &self.fleet.clock
        while i < self.times.shape[0]:
            self.move_clock(self.times[i])
            i = self.take_labels(i) if self.is_label[i] else self.take_event(i)
        self.move_clock(now)
        for rows in self.early.values():
            for i in rows:
                self.fates[i] = UNKNOWN_LABEL if is_expired(clock, self.times[i], now) else WAITING
        return self.fleet.forget_expired(INT64_MAX)

    cdef int move_clock(self, double time) except -1:
        cdef Slab* slab = &self.fleet.slab
        self.fleet.clock.time = greater(self.fleet.clock.time, time)
        if self.fleet.default_label is not None:  # all of them, or how far a key had got would depend on the others
            self.fleet.expire(INT64_MAX)
        while slab.oldest and time - slab_cell(slab, slab.oldest).used > self.key_ttl:
            self.fleet.remove_key(slab.oldest)
        return 0

    cdef Py_ssize_t take_event(self, Py_ssize_t i) except -1:
        cdef Py_ssize_t j
        cdef int64_t number
        if not self.rows.is_sound(i):
            self.fates[i] = BAD_EVENT
            return i + 1
        key, id = seal(self.keys[i], "key"), seal(self.ids[i], "id")
        token = self.token_for(key, id, &number)
        probabilities = None if self.probabilities is None else {}
        try:
            self.guesses[i] = self.fleet.arrive_from_within(key, token, self.rows, i, self.times[i], probabilities)
        except TypeError:  # text for a quantity
            self.fates[i] = BAD_EVENT
            return i + 1
        if probabilities is not None:
            self.probabilities[i] = unseal_keys(probabilities)
        if self.early:
            for j in self.early.pop((key, id), ()):
                if is_expired(&self.fleet.clock, self.times[j], self.times[i]):
                    self.fates[j] = UNKNOWN_LABEL
                else:
                    self.take_label(j, token)
        return i + 1

    cdef Py_ssize_t take_labels(self, Py_ssize_t start) except -1:
        """Learn the labels of one moment in the order of their events, as a replay does. Gives the next row."""
        cdef Py_ssize_t i = start
        cdef int64_t number
        cdef list due = []
        while i < self.times.shape[0] and self.is_label[i] and self.times[i] == self.times[start]:
            key, id = seal(self.keys[i], "key"), seal(self.ids[i], "id")
            token = self.token_for(key, id, &number)
            if number:
                due.append((number, i, token))
            elif not self.is_allowed(self.labels[i]):
                self.fates[i] = BAD_LABEL
            elif self.is_label[i] == OVERDUE:
                self.fates[i] = LATE_LABEL
            else:
                self.early.setdefault((key, id), []).append(i)
            i += 1
        due.sort()
        for _, row, token in due:
            self.take_label(row, token)
        return i

    cdef bint is_allowed(self, label) except -1:
        try:
            self.fleet.as_named(seal(label, "label"))
        except (TypeError, ValueError):
            return False
        return True

    cdef int take_label(self, Py_ssize_t i, token) except -1:
        try:
            label = self.fleet.as_named(seal(self.labels[i], "label"))
            outcome = self.fleet.take_label_from_within(token, label, 1, NAN)
        except (TypeError, ValueError):  # not a label, one class too many, or the model refuses to learn the event
            self.fates[i] = BAD_LABEL
        else:
            self.fates[i] = DUPLICATE_LABEL if outcome == DUPLICATE else CONFLICTING_LABEL * (outcome == CONFLICT)
        return 0


def play_timeline(
    FleetBase fleet not None, times, is_label, list keys not None, list ids not None, X, list labels not None, *,
    double now, double ttl, double key_ttl, list probabilities=None,
):
    """Take rows that are sorted by time, with labels before the events of the same time, and move the clock to `now`.

    Ids must not be tuples. The fleet needs a ttl, which `ttl` replaces, and `max_keys`, which keeps its keys in order
    of use. A label without an event is learned right after that comes, if it does within `ttl`; but if its `is_label`
    is 2, the caller knows that its event has come and gone, and it is late. Gives each row's guess and its index into
    FATES. A row that is still waiting must be given again. `probabilities`, a list with an item for each row, gets each
    event's dict.
    """
    cdef Timeline batch = Timeline()
    fleet.check_attached()
    if not (fleet.clock.ttl and fleet.max_keys and ttl > 0 and key_ttl > 0):
        raise ValueError("a fleet that plays a timeline needs max_keys, and a positive ttl and key_ttl")
    batch.times, batch.is_label, batch.rows = times, is_label, fleet.input.read_many(X, None, True)
    if {len(times), len(is_label), len(keys), len(ids), len(labels), len(probabilities or ids)} != {batch.rows.count}:
        raise ValueError("the columns must be of one length")
    fates = np.zeros(batch.rows.count, np.uint8)
    batch.fleet, batch.keys, batch.ids, batch.labels, batch.key_ttl = fleet, keys, ids, labels, key_ttl
    batch.probabilities = probabilities or None
    batch.guesses, batch.fates, batch.early = [None] * batch.rows.count, fates, {}
    with fleet.lock:
        if ttl != fleet.clock.ttl:
            fleet.change_ttl(ttl)
        batch.run(now)
    return batch.guesses, fates


def remembers_events(FleetBase fleet not None):
    return fleet.buffer.index.floor < fleet.buffer.end
