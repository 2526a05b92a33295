# EventClassifier. docs/event-classifier.md has the method.

cdef enum:
    DEFAULT_EVENT_BYTES = 28_000_000


cdef tuple as_names(names, str parameter):
    if isinstance(names, (str, bytes, Mapping)) or not hasattr(names, "__iter__"):
        raise TypeError(f"{parameter} must be a list of names, got {brief(names)}")
    cdef list given = [plain(name, f"a name in {parameter}") for name in itertools.islice(names, MAX_FIELDS + 1)]
    check_field_count(len(given), parameter)
    for name in given:
        if type(name) is not str and type(name) is not int:
            raise TypeError(f"{parameter} must hold names or positions, got {brief(name)}")
    return tuple(sorted(set(given), key=repr))


cdef class EventClassifier(Model):
    """EventClassifier(*, categories=(), texts=(), max_bytes=28_000_000)
--

    Gives calibrated probabilities for events as services have them: mappings of names to numbers, words and times.

    A number is a quantity, unless its name is in `categories`. A field in `texts` holds free text, whose words count as
    categories. Memory grows with use, up to `max_bytes`.

    >>> model = EventClassifier()
    >>> for _ in range(20):
    ...     model.update({"amount": 12.5, "country": "NO"}, "ok")
    ...     model.update({"amount": 980, "country": "XX"}, "fraud")
    >>> model.classify({"country": "XX", "amount": 1200, "device": "new"})
    'fraud'
    """

    cdef tuple categories, texts
    cdef int64_t max_bytes

    def __init__(self, *, categories=(), texts=(), max_bytes=DEFAULT_EVENT_BYTES):
        cdef tuple names = as_names(categories, "categories"), worded = as_names(texts, "texts")
        if len(worded) > MAX_TEXTS:
            raise ValueError(f"texts has {len(worded):,} names, and the limit is {MAX_TEXTS}")
        cdef int64_t budget = as_count(max_bytes, "max_bytes", EVENTS_LEAST_BYTES, MAX_STATE_BYTES)
        cdef FieldInput input = FieldInput(names, worded)
        Model.__init__(self)
        self.categories, self.texts, self.max_bytes = names, worded, budget
        self.input, self.takes_weights = input, True
        self.spec.heap = &EVENT_HEAP_STEPS  # drivers ask before the first event

    cdef int lay_out(self, Spec* spec) except -1:
        if self.categories is None:
            raise TypeError("EventClassifier.__init__ was not called")
        expect(spec.features == 1, "width")
        event_lay_out(spec, &self.max_bytes)
        return 0

    cdef int vet(self, const State* state, const Row* row, reading) except -1:
        cdef const Fields* fields = <const Fields*>row.values
        cdef int j = conflict_in(state, fields)
        if unlikely(j >= 0):
            raise text_for_quantity(names_read(reading)[(&fields.field[0] + j).place])
        return 0

    cdef int vet_rows(self, Rows rows, const State** states, const int32_t* owners, bint learning) except -1:
        return check_kinds(rows, states, owners, learning)

    def explain(self, x):
        """Give, for each class, each field's share of its log odds, largest first, and the base under the key None.

        A class's shares add up to the logarithm of its probability, plus a constant that is the same for all classes.
        """
        cdef Row row
        cdef double odds[MAX_CLASSES]
        cdef double[:, ::1] by_field
        reading = self.input.read(x, NAN, &row)
        cdef const Fields* fields = <const Fields*>row.values
        with self.lock:
            self.weigh(&row, reading, odds)
            if not self.state.classes:
                return {}
            classes = self.classes
            by_field = np.zeros((len(classes), fields.count))
            if fields.count:
                events_explain(events_of(&self.state), self.spec.scratch, len(classes), fields, &by_field[0, 0])
        names, logits = names_read(reading), np.log([odds[k] for k in range(len(classes))])
        # Measured from the mean of the classes, what favours one class counts against the others.
        shares, logits = np.asarray(by_field) - np.mean(by_field, axis=0), logits - logits.mean()
        explained = {}
        for k, label in enumerate(classes):
            by_name = {}
            for j, share in enumerate(shares[k].tolist()):
                name = names[(&fields.field[0] + <Py_ssize_t>j).place]
                by_name[name] = by_name.get(name, 0.0) + share
            ranked = sorted(by_name.items(), key=lambda item: -abs(item[1]))
            explained[label] = {**dict(ranked), None: float(logits[k] - shares[k].sum())}
        return explained

    def _parameters(self):
        return {"categories": self.categories, "texts": self.texts, "max_bytes": self.max_bytes}
