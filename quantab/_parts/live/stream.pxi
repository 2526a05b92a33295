# The compiled half of Stream.

cdef class StreamBase(SavedLive):
    """StreamBase(model, *, capacity=100_000, ttl=None, self_train=False, classes=None, default_label=None,
    early_labels=0, monitor=False)
--

    The per-event calls of Stream.
    """

    def __init__(
        self, model, *, capacity=DEFAULT_CAPACITY, ttl=None, self_train=False, classes=None, default_label=None,
        early_labels=0, monitor=False,
    ):
        trains = as_flag(self_train, "self_train")
        self.configure(model, capacity, ttl, False, None, trains, classes, default_label, early_labels, monitor)

    def classify(self, id, x, time=None):
        """Give the class of x, and remember the event until its label comes. A remembered id gets its first guess."""
        return self.answer("", id, x, time, None)

    def predict(self, id, x, time=None):
        """As `classify`, but give a `Prediction`: the class, and each class's probability."""
        return self.answer_in_full("", id, x, time)

    def classify_many(self, ids, X, times=None):
        """`classify` for each row in order, as a list. If one would be refused, none is taken."""
        return answer_many(self, None, ids, X, times, False)

    def predict_many(self, ids, X, times=None):
        """`predict` for each row in order, as a list. If one would be refused, none is taken."""
        return answer_many(self, None, ids, X, times, True)

    @property
    def model(self):
        """The model that this stream trains. It learns true labels only."""
        return self.subject

    def _parameters(self):
        return {**SavedLive._parameters(self), "self_train": self.self_train_asked, **self.label_parameters()}
