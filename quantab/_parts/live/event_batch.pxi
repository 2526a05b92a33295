# The events of `classify_many` and `predict_many`.

@cython.final
cdef class EventBatch(LiveBatch):
    cdef TokenColumn keys  # None for a Stream
    cdef Rows rows
    cdef Guesses guesses
    cdef Chances chances  # of all rows, or None
    cdef int64_t[::1] ends  # of each row's chances

    def __cinit__(self, Live live not None, keys, ids, X, times, bint weigh, bint lenient=False):
        self.read_ids_and_times(live, ids, times)
        self.rows = live.input.read_many(X, None if times is None else self.seconds, lenient)
        check_rows(self.rows.count, self.count, "ids")
        if live.keyed:
            self.keys = TokenColumn(keys, "keys", "key")
            check_rows(self.count, self.keys.count, "keys")
        self.guesses = Guesses(self.count)
        if weigh:
            self.chances, self.ends = Chances(), new_column(self.count, cnp.NPY_INT64)

    def seconds(self):
        return [None if isnan(self.times[i]) else self.times[i] for i in range(self.count)]

    cdef int check(self) except -1:
        cdef Live live = self.live
        cdef list lives = []
        if not self.count:
            return 0
        live.input.check_names(self.rows.names)
        owners = np.array(self.foresee_lives(lives), np.int32) if live.keyed and live.spec.heap else None
        live.check_history(self.rows, lives, owners)
        live.fit_width(self.rows.size, "each row of X")
        live.input.fix_names(self.rows.names)
        return 0

    cdef bint admits(self, Py_ssize_t i) except -1:
        """In place of `check`, for a lenient batch: whether row i can be taken now. If not, `skip` it."""
        cdef Row row
        if not self.rows.is_sound(i):
            return False
        if self.live.spec.heap:
            row.values, row.size = <double*>self.rows.at(i), self.rows.size
            state = self.live.state_of(self.keys.hashes[i], <object>self.keys.at(i))
            try:
                self.live.model.vet(state, &row, self.rows.reading(i))
            except TypeError:
                return False
        self.live.fit_width(self.rows.size, "each row of X")
        return True

    cdef int skip(self, Py_ssize_t i) except -1:
        if self.chances is not None:
            self.ends[i] = self.chances.count
        return self.guesses.put(i, <PyObject*>None)

    cdef list foresee_lives(self, list lives):
        """A key that is pushed out and comes back starts afresh. Gives each row's place in `lives`, to which it adds
        the key for a life that has begun, and None for one that the batch will begin."""
        cdef Slab* slab = &self.live.slab
        cdef int64_t oldest = slab.oldest, room = (self.live.max_keys or MAX_KEYS) - slab.keys.count
        cdef dict used = {}  # the places of the batch's keys, in order of use
        cdef set passed = set()  # keys that have left the slab's order, by use or for good
        cdef list places = []
        for i in range(self.count):
            key = self.keys.token(i)
            if key not in used:
                known = key not in passed and self.live.state_of(self.keys.hashes[i], key) != self.live.model_state
                room -= not known
                while room < 0 and oldest:
                    room += entry_token(&slab_cell(slab, oldest).entry) not in passed
                    passed.add(entry_token(&slab_cell(slab, oldest).entry))
                    oldest = slab_cell(slab, oldest).newer
                if room < 0:
                    del used[next(iter(used))]
                    room += 1
                used[key] = len(lives)
                lives.append(key if known else None)
                passed.add(key)
            used[key] = used.pop(key)
            places.append(used[key])
        return places

    cdef int take(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        if self.chances is None and self.live.is_plain():
            return self.take_rows(start, stop, True)
        return self.take_rows(start, stop, False)

    cdef inline int take_rows(self, Py_ssize_t start, Py_ssize_t stop, bint plain) except -1 nogil:
        cdef Row row
        cdef uint64_t key_hash = 0
        cdef PyObject* key = <PyObject*>None
        cdef PyObject* guess
        row.size = self.rows.size
        for i in range(start, stop):
            self.look_ahead(&self.live.buffer.index, self.ids, i, False)
            if not plain and self.keys is not None:
                self.look_ahead(&self.live.slab.keys.index, self.keys, i, True)
                key_hash, key = self.keys.hashes[i], self.keys.at(i)
            row.values = &row.local[0] if not plain and self.live.input.stateful else <double*>self.rows.at(i)
            guess = self.live.arrive(
                key_hash, <object>key, self.ids.hashes[i], <object>self.ids.at(i), &row, self.times[i],
                <object>self.rows.keepsake(i), self.chances, plain,
            )
            self.guesses.put(i, guess)
            if plain:
                continue
            if self.chances is not None:
                self.ends[i] = self.chances.count
            if self.live.wants_names():
                come_back()
                self.name_new_fields(&row, i)
            self.live.tend_after_event()
        return 0

    cdef int name_new_fields(self, const Row* row, Py_ssize_t i) except -1 with gil:
        return self.live.name_new_fields(row, self.rows.reading(i))

    cdef list answers(self):
        """Each row's class; or with probabilities, its Prediction."""
        cdef list answers = self.guesses.as_list()
        cdef dict by_token
        for i in range(0 if self.chances is None else self.count):
            by_token = {}
            self.chances.fill(by_token, self.ends[i - 1] if i else 0, self.ends[i])
            answers[i] = prediction(answers[i], by_token)
        return answers


cdef list answer_many(Live live, keys, ids, X, times, bint weigh):
    cdef EventBatch batch = EventBatch(live, keys, ids, X, times, weigh)
    batch.run()
    return batch.answers()
