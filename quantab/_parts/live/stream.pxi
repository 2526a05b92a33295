# The compiled half of Stream.

cdef class StreamBase(Live):
    """StreamBase(model, *, capacity=100_000, ttl=None, self_train=False)
--

    The per-event calls of Stream.
    """

    def __init__(self, model, *, capacity=DEFAULT_CAPACITY, ttl=None, self_train=False):
        self.configure(model, capacity, ttl, False, None, as_flag(self_train, "self_train"))

    def classify(self, id, x, time=None):
        """Give the class of x, and remember the event until its label comes. A remembered id gets its first guess."""
        return self.answer(None, id, x, time)

    @property
    def model(self):
        """The model that this stream trains. It learns true labels only."""
        return self.subject

    def _parameters(self):
        return {**Live._parameters(self), "self_train": self.self_train}
