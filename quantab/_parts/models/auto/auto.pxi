# AutoClassifier: sixteen experts of three kinds, and a mixer. docs/auto-classifier.md has the method.

cdef tuple EXPERT_NAMES = (
    "bayes: slowest", "bayes: slow", "bayes: fast", "bayes: fastest",
    "bayes: slow, without drift", "bayes: fast, without drift",
    "bayes: slow, without jumps", "bayes: fast, without jumps",
    "linear: slow", "linear: fast", "linear: slow, all views", "linear: fast, all views",
    "neighbours: wide", "neighbours: close", "neighbours: recent", "neighbours: nearest",
)


cdef class AutoClassifier(Model):
    """AutoClassifier()
--

    Runs sixteen experts side by side and learns which to trust. It has no parameters, and takes any units.

    >>> model = AutoClassifier()
    >>> model.update_many([[40, 0.001], [900, 0.007], [55, 0.002], [700, 0.009]], ["fast", "slow"] * 2)
    >>> model.classify([820, 0.008])
    'slow'
    """

    cdef ScoreCache cache

    def __init__(self):
        """There is nothing to set."""
        Model.__init__(self)

    cdef int lay_out(self, Spec* spec) except -1:
        self.cache.own, self.cache.serve = &self.state, SERVE_NOTHING
        spec.settings = &self.cache
        spec.head_bytes = sizeof(AutoHead) + spec.features * sizeof(AutoFeature)
        spec.class_bytes = sizeof(AutoClass) + spec.features * (sizeof(AutoCell) + sizeof(AutoSlopes))
        spec.note_bytes = sizeof(AutoNote) + spec.features * sizeof(AutoSighting)
        spec.scratch_bytes = CACHE_LINE + <int>EXPERTS * sizeof(float)
        spec.scratch_bytes += spec.features * (sizeof(AutoSighting) + sizeof(AutoInput))
        spec.scratch_class_bytes = sizeof(AutoVerdict)
        spec.predict = auto_predict
        spec.observe = auto_observe
        spec.learn = auto_learn_note
        spec.learn_guess = auto_learn_guess
        spec.drop_class, spec.note_drop_class = auto_drop_class, auto_note_drop_class
        spec.state_is_sound = auto_is_sound
        spec.note_is_sound = auto_note_is_sound
        return 0

    cdef void state_replaced(self) noexcept:
        self.cache.serve = SERVE_NOTHING

    @property
    def experts(self):
        """Each expert's accuracy on about the last 200 labels, best first. It counts the guesses made on arrival."""
        cdef const AutoHead* head
        with self.lock:
            head = <const AutoHead*>self.state.head
            if not head or not head.judged:
                return {}
            records = [head.record[e] for e in range(EXPERTS)]
        return {EXPERT_NAMES[e]: records[e] for e in sorted(range(EXPERTS), key=records.__getitem__, reverse=True)}

    def _parameters(self):
        return {}
