# The compiled half of Fleet.

cdef class FleetBase(SavedLive):
    """FleetBase(model, *, capacity=100_000, ttl=None, max_keys=None, classes=None, default_label=None, early_labels=0,
    monitor=False)
--

    The per-event calls of Fleet.
    """

    def __init__(
        self, model, *, capacity=DEFAULT_CAPACITY, ttl=None, max_keys=None, classes=None, default_label=None,
        early_labels=0, monitor=False,
    ):
        self.configure(model, capacity, ttl, True, max_keys, False, classes, default_label, early_labels, monitor)

    def classify(self, key, id, x, time=None):
        """Classify x with the model of `key`, and remember the event until its label comes."""
        return self.answer(seal(key, "key"), id, x, time, None)

    def predict(self, key, id, x, time=None):
        """As `classify`, but give a `Prediction`: the class, and each class's probability."""
        return self.answer_in_full(seal(key, "key"), id, x, time)

    def classify_many(self, keys, ids, X, times=None):
        """`classify` for each row in order, as a list. If one would be refused, none is taken."""
        return answer_many(self, keys, ids, X, times, False)

    def predict_many(self, keys, ids, X, times=None):
        """`predict` for each row in order, as a list. If one would be refused, none is taken."""
        return answer_many(self, keys, ids, X, times, True)

    def set_template(self, model):
        """Start the keys to come from a copy of `model`, which must have the parameters and features of the first."""
        cdef State fresh
        if not isinstance(as_classifier(model), Model):  # its two parts must be of one moment
            model = copy.copy(model)
        cdef Exported given = as_classifier(model).learner()._export()
        self.check_idle()
        if spelling_of(model) != spelling_of(self.subject):
            raise ValueError(f"the template must be like the fleet's first, {self.subject!r}; got {brief(model)}")
        with self.lock:
            named = self.classes if self.only_named else None
        check_named(model, named)
        width, names = given.state["features"], given.state["names"]
        memset(&fresh, 0, sizeof(State))
        with self.lock:
            if names and self.input.names and names != self.input.names:
                raise ValueError(f"the template has the columns {names}, but the fleet has {self.input.names}")
            if width:
                self.model.fit_width(width, "the template's x")
                labels = list_labels(&self.model.labels, unpack(given.state["labels"]), True)
                read_state(ByteReader(given.state["state"], "state"), labels, self.spec, &fresh)
            elif self.spec.features and state_reserve(self.spec, &fresh, 0):
                raise MemoryError()
            release_labels(&self.model.labels, self.model_state)
            state_free(self.spec, self.model_state)
            self.model_state[0] = fresh
            self.input.fix_names(names)
            self.input.set_template(model)

    cdef int64_t drop_learned(self, token) except -1:
        cdef int16_t[::1] dropped = np.full(max(self.slab.keys.end, 1), -1, np.int16)  # by cell; the template is 0
        cdef int64_t count = 0
        cdef State* state
        cdef Label* label
        cdef Event* event
        for number in range(len(dropped)):
            state = &self.cell_at(number).state if number else self.model_state
            k = class_named(state, token)
            if k < state.classes:
                label, dropped[number], count = class_label(state, k), k, count + 1
                state_remove(self.spec, state, k)
                if not label.uses:
                    label_remove(&self.model.labels, label)
                self.input.drop_class(number, k, state.classes)
        for number in range(self.buffer.index.floor, self.buffer.end):
            event = event_at(&self.buffer, number)
            if self.owner(event, number) and dropped[event.cell] >= 0:
                self.event_drop_class(number, dropped[event.cell])
        return count

    cdef int64_t find_key(self, key) except 0:
        """The lock must be held."""
        token = seal(key, "key")
        cdef int64_t number = index_find(&self.slab.keys.index, token_hash(token), token) if self.width else 0
        if not number:
            raise KeyError(key)
        return number

    def __len__(self):
        cdef bint held = self.lock.enter()
        cdef int64_t count = self.slab.keys.count
        self.lock.leave(held)
        return count

    def __contains__(self, key):
        token = seal(key, "key")
        cdef bint held = self.lock.enter()
        cdef bint found = self.width and index_find(&self.slab.keys.index, token_hash(token), token)
        self.lock.leave(held)
        return found

    def __iter__(self):
        cdef uint32_t number
        cdef list keys = []
        with self.lock:
            number = self.slab.oldest
            while number:
                keys.append(entry_token(&slab_cell(&self.slab, number).entry))
                number = slab_cell(&self.slab, number).newer
        return iter([unseal(key) for key in keys])

    def _remove(self, key):
        key = plain(key, "key")
        with self.lock:
            self.remove_key(self.find_key(key))

    def _export_key(self, key):
        key = plain(key, "key")
        with self.lock:
            number = self.find_key(key)
            return self.input.export_key(self.model.export_state(&slab_cell(&self.slab, number).state), number)

    def _parameters(self):
        return {**SavedLive._parameters(self), "max_keys": self.max_keys or None, **self.label_parameters()}


cdef object spelling_of(value):
    """What makes two models alike, whatever they have learned and whichever subclass of the user's they are."""
    if not isinstance(value, Classifier):
        return value
    kind = [cls for cls in type(value).__mro__ if cls in Model.__subclasses__()]
    return kind, {name: spelling_of(item) for name, item in value._parameters().items()}
