# A batch of events and a batch of labels through a fleet, merged in order of time. It adds to their rules only what
# keeps a key's results from depending on the other keys of its fleet: every row moves the clock, two keys may use one
# id, and a row that is refused is skipped alone.

cdef enum:
    USED, WAITING, BAD_LABEL, UNKNOWN_LABEL, DUPLICATE_LABEL, CONFLICTING_LABEL, LATE_LABEL

FATES = (None, "waiting", "bad label", "unknown label", "duplicate label", "conflicting label", "late label")


cdef int compare_turns(const void* a, const void* b) noexcept nogil:
    """Each is an event's number and a label's row."""
    cdef int by = (<const int64_t*>a)[0] == (<const int64_t*>b)[0]
    return 1 if (<const int64_t*>a)[by] > (<const int64_t*>b)[by] else -1


@cython.final
cdef class Timeline:
    cdef FleetBase fleet
    cdef double key_ttl
    cdef EventBatch events
    cdef LabelBatch labels  # without times, since the clock has moved before each is taken
    cdef TokenColumn label_keys
    cdef const double[::1] label_times
    cdef const uint8_t[::1] overdue
    cdef uint8_t[::1] answered, fates  # by event, and by label
    cdef int64_t[:, ::1] turns  # scratch
    cdef dict early  # the rows of labels that await their event, by key and id
    cdef bint has_pairs  # some event may go by its key and id together

    cdef int run(self, double now) except -1:
        cdef Py_ssize_t i, j = 0
        cdef Buffer* buffer = &self.fleet.buffer
        self.labels.name_labels(True)
        for number in range(buffer.index.floor, buffer.end):
            token = event_at(buffer, number).route.entry.token
            self.has_pairs |= token != NULL and type(<object>token) is tuple
        for i in range(self.events.count):
            j = self.take_labels_until(j, self.events.times[i])
            self.move_clock(self.events.times[i])
            self.take_event(i)
        self.take_labels_until(j, INFINITY)
        self.move_clock(now)
        for rows in self.early.values():
            for j in rows:
                self.fates[j] = UNKNOWN_LABEL if is_expired(&self.fleet.clock, self.label_times[j], now) else WAITING
        return self.fleet.forget_expired(INT64_MAX)

    cdef int move_clock(self, double time) except -1:
        cdef Slab* slab = &self.fleet.slab
        self.fleet.clock.time = greater(self.fleet.clock.time, time)
        if self.fleet.default_label is not None:  # all of them, or how far a key had got would depend on the others
            self.fleet.expire(INT64_MAX)
        while slab.oldest and time - cell_extra(slab, slab_cell(slab, slab.oldest)).used > self.key_ttl:
            self.fleet.remove_key(slab.oldest)
        return 0

    cdef int64_t find(self, uint64_t hash, token) except -1:
        cdef int64_t number = index_find(&self.fleet.buffer.index, hash, token)
        return number if number and self.fleet.awaited(number, self.fleet.clock.time) else 0

    cdef int64_t identify(self, TokenColumn keys, TokenColumn ids, Py_ssize_t i) except -1:
        """The number of the row's event, or 0. Where another key has or had its id, that is paired with its own key."""
        cdef int64_t taken = self.find(ids.hashes[i], <object>ids.at(i)), number
        if taken and entry_matches(
            &self.fleet.cell_at(event_at(&self.fleet.buffer, taken).cell).entry, keys.hashes[i], <object>keys.at(i)
        ):
            return taken
        if not (taken or self.has_pairs):
            return 0
        pair = keys.token(i), ids.token(i)
        number = self.find(token_hash(pair), pair)
        if taken or number:
            ids.put(i, pair)
            self.has_pairs = True
        return number

    cdef int take_event(self, Py_ssize_t i) except -1:
        cdef EventBatch events = self.events
        cdef Py_ssize_t j
        if not events.admits(i):
            return events.skip(i)
        waiting = self.early.pop((events.keys.token(i), events.ids.token(i)), None) if self.early else None
        self.identify(events.keys, events.ids, i)
        events.take(i, i + 1)
        self.answered[i] = True
        for j in waiting or ():
            if is_expired(&self.fleet.clock, self.label_times[j], events.times[i]):
                self.fates[j] = UNKNOWN_LABEL
            else:
                self.labels.ids.put(j, events.ids.token(i))
                self.take_label(j)
        return 0

    cdef Py_ssize_t take_labels_until(self, Py_ssize_t j, double time) except -1:
        while j < self.labels.count and self.label_times[j] <= time:
            self.move_clock(self.label_times[j])
            j = self.take_moment(j)
        return j

    cdef Py_ssize_t take_moment(self, Py_ssize_t start) except -1:
        """Learn the labels of one moment in the order of their events, as a replay does. Gives the next row."""
        cdef Py_ssize_t j = start, due = 0
        cdef int64_t number
        while j < self.labels.count and self.label_times[j] == self.label_times[start]:
            self.labels.look_ahead(&self.fleet.buffer.index, self.labels.ids, j, True)
            if not self.labels.admits(j):
                self.fates[j] = BAD_LABEL
            else:
                number = self.identify(self.label_keys, self.labels.ids, j)
                self.turns[due, 0], self.turns[due, 1] = number, j
                due += number != 0
                if not number:
                    self.set_aside(j)
            j += 1
        if due > 1:
            qsort(&self.turns[0, 0], due, 2 * sizeof(int64_t), compare_turns)
        for turn in range(due):
            self.take_label(self.turns[turn, 1])
        return j

    cdef int set_aside(self, Py_ssize_t j) except -1:
        if self.overdue[j]:
            self.fates[j] = LATE_LABEL
            return 0
        id = self.labels.ids.token(j)  # which `identify` may have paired already
        self.early.setdefault(id if type(id) is tuple else (self.label_keys.token(j), id), []).append(j)
        return 0

    cdef int take_label(self, Py_ssize_t j) except -1:
        try:
            self.labels.take(j, j + 1)
        except (TypeError, ValueError):  # one class too many, or the model refuses to learn the event
            self.fates[j] = BAD_LABEL
        else:
            outcome = self.labels.outcomes[j]
            self.fates[j] = DUPLICATE_LABEL if outcome == DUPLICATE else CONFLICTING_LABEL * (outcome == CONFLICT)
        return 0


Played = namedtuple(
    "Played", ["answered", "guesses", "fates", "classes", "ends", "chances", "probabilities"], module=__name__
)


def play_timeline(FleetBase fleet not None, events, labels, *, double now, double ttl, double key_ttl, bint weigh):
    """Take events (keys, ids, X, times) and labels (keys, ids, labels, times, overdue), and move the clock to `now`.

    Each are sorted by time, and labels go before the events of their time. Ids must not be tuples. The fleet needs a
    ttl, which `ttl` replaces, and `max_keys`, which keeps its keys in order of use. A label without an event is learned
    right after that comes, if it does within `ttl`; but if it is overdue, its event has come and gone, and it is late.

    Gives for each event whether it was answered, and its guess; for each label its index into FATES, where one that is
    waiting must be given again; and the classes, of which guesses and chances are indices, with None first. With
    `weigh`, the chances and their probabilities stand in a row, and each event has the end of its own.
    """
    cdef Timeline line = Timeline()
    keys, ids, X, times = events
    line.fleet, line.events = fleet, EventBatch(fleet, keys, ids, X, times, weigh, True)
    if not (fleet.clock.ttl and fleet.max_keys and ttl > 0 and key_ttl > 0):
        raise ValueError("a fleet that plays a timeline needs max_keys, and a positive ttl and key_ttl")
    keys, ids, values, times, overdue = labels
    line.labels, line.label_keys = LabelBatch(fleet, ids, values, None, None), TokenColumn(keys, "keys", "key")
    if {line.label_keys.count, len(times), len(overdue)} != {line.labels.count}:
        raise ValueError("the columns must be of one length")
    line.label_times, line.overdue = read_time_column(times, len(times)), np.asarray(overdue, np.uint8)
    answered, fates = np.zeros(line.events.count, np.uint8), np.zeros(line.labels.count, np.uint8)
    line.answered, line.fates, line.turns = answered, fates, np.empty((line.labels.count, 2), np.int64)
    line.key_ttl, line.early = key_ttl, {}
    with fleet.lock:
        if ttl != fleet.clock.ttl:
            fleet.change_ttl(ttl)
        line.run(now)
    cdef Roster classes = Roster()
    guesses = line.events.guesses.as_places(classes)
    weighed = (np.asarray(line.events.ends), *line.events.chances.as_arrays(classes)) if weigh else (None,) * 3
    return Played(answered.view(bool), guesses, fates, [None, *[unseal(token) for token in classes.tokens()]], *weighed)


def remembers_events(FleetBase fleet not None):
    return fleet.buffer.index.floor < fleet.buffer.end
