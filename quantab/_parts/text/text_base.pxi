# The compiled half of TextClassifier: what is done for each text. Words and refits are left to the subclass.

cdef enum:
    SHORT_TEXT = 10_000  # characters, which is well within the subclass's limit


cdef class TextBase(Classifier):
    """The subclass gives the steps that TextInput calls, under the names that it uses.

    `_code` is what the user supplied that a snapshot cannot hold, or None; pickle and copy carry it over.
    """

    cdef readonly Model _scalar
    cdef public TextMemory _memory
    cdef readonly double _refit_time
    cdef readonly int64_t _refit_count
    cdef readonly bint _auto_refit
    cdef bint has_tokenizer  # of the user's
    cdef Contest contest
    cdef bint barred  # the scalar model has a bar, which may be another key's

    def __init__(
        self, Model scalar not None, TextMemory memory not None, double refit_time, int64_t refit_count,
        bint auto_refit, bint has_tokenizer,
    ):
        """Take over `scalar`, which nothing else may use."""
        if self._scalar is not None:
            raise TypeError(f"{type(self).__name__} cannot be initialised twice; make a new model")
        if not scalar.input.takes_floats or scalar.spec.features > 1:
            raise ValueError(f"model must take one real number, got {scalar!r}")
        self._scalar, self._memory, self.contest, self.has_tokenizer = scalar, memory, Contest(), has_tokenizer
        self._refit_time, self._refit_count, self._auto_refit = refit_time, refit_count, auto_refit

    cdef Input way_in(self):
        return TextInput(self)

    cdef Model learner(self):
        if self._scalar is None:
            raise TypeError(f"{type(self).__name__}.__init__ was not called")
        return self._scalar

    @property
    def _lock(self):
        return self.learner().lock

    def _scalar_transaction(self):
        return Transaction(self.learner(), 1, "score")

    cpdef tuple _read(self, x, time):
        """The text's wording. Most texts need neither the subclass's checks nor any Python."""
        cdef bint simple = type(x) is str and PyUnicode_IS_ASCII(x) and PyUnicode_GET_LENGTH(x) <= SHORT_TEXT
        words = distinct_words(ascii_words(x) if simple and not self.has_tokenizer else self._split(x))
        # In whole microseconds, a datetime is the same whether it came alone or in an array.
        return (words,) if time is None else (words, round(time, 6))

    def _update(self, x, label, time, weight):
        cdef Lock lock = self.learner().lock
        self._scalar.read_weight(weight)
        cdef double seconds = read_time(time)
        wording, label = self._read(x, None if isnan(seconds) else seconds), plain(label, "label")
        lock.acquire()
        try:
            self._learn(wording, label)
        finally:
            lock.release()
        self._tend()

    cpdef _tend(self):
        cdef Lock lock = self.learner().lock
        lock.acquire()
        cdef TextMemory memory = self._memory
        cdef bint due = memory.due and self._auto_refit
        lock.release()
        if due:
            self._refit_if_due(memory)

    # The rest needs the lock.

    cdef double present(self, TextMemory memory, tuple wording) except? -1:
        """Give the scalar model's x, and get that model and the contest ready to answer."""
        cdef double score = self.contest.enter(memory.fit, wording[0], memory.slope, memory.biases)
        self.contest.lift_rare(memory.fit)
        bar = None if self.contest.decides else (<Scorer>memory.fit.scorers[0]).bar
        if (self.barred or bar is not None) and isinstance(self._scalar, AntiBayes):
            self._scalar._set_bar(bar)
            self.barred = bar is not None
        return score

    cdef int absorb(self, TextMemory memory, tuple wording, int k, int classes) except -1:
        if 1 < len(memory.fit.scorers) > k:
            self.contest.enter(memory.fit, wording[0], memory.slope, memory.biases)
            memory.slope, memory.biases = self.contest.stepped(k, memory.slope, memory.biases)
        memory.history.widen(classes)
        memory.history.add(wording[0], k, wording[1] if len(wording) > 1 else NAN)
        memory.due = memory.due or memory.is_stale(self._refit_time, self._refit_count)
        return 0

    cdef int answer(self, tuple wording, double* odds) except -2:
        cdef Model scalar = self.learner()
        cdef int classes = scalar.state.classes
        cdef double score = self.present(self._memory, wording)
        cdef int guess = scalar.spec.predict(&scalar.spec, &scalar.state, &score, odds) if classes else -1
        return self.contest.overrule(guess, classes, odds)

    def _score(self, tuple wording not None):
        return self.present(self._memory, wording)

    def _classify(self, tuple wording not None):
        return class_value(&self.learner().state, self.answer(wording, NULL))

    def _probabilities(self, tuple wording not None):
        cdef double odds[MAX_CLASSES]
        cdef State* state = &self.learner().state
        odds_to_probabilities(odds, state.classes, self.answer(wording, odds))
        return {class_value(state, k): odds[k] for k in range(state.classes)}

    def _learn(self, tuple wording not None, label):
        cdef Model scalar = self.learner()
        token = seal(label, "label")
        scalar.update(self.present(self._memory, wording), label)
        self.absorb(self._memory, wording, class_named(&scalar.state, token), scalar.state.classes)

    def _drop_class(self, label):
        cdef Model scalar = self.learner()
        cdef int k = class_named(&scalar.state, seal(label, "label"))
        scalar.drop_class(label)
        self._memory = self._memory.without(k, scalar.state.classes)
