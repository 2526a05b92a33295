# What stands on either side of a model: that which a user hands to a driver, and the driver itself.

cdef class Classifier(Saved):
    """What a driver can be given: a way in for x, and the model that learns what comes through it."""

    cdef Input way_in(self):
        raise NotImplementedError

    cdef Model learner(self):
        raise NotImplementedError

    def _refuse_if_interrupted(self):
        self.learner().lock.refuse_if_interrupted()


cdef Classifier as_classifier(subject):
    if not isinstance(subject, Classifier):
        hint = f"; call it: {subject.__name__}()" if isinstance(subject, type) else ""
        raise TypeError(f"model must be one of quantab's models, got {brief(subject)}{hint}")
    return subject


# Guards every model's list of followers. One may die on any thread at any time, and must not wait for its model's lock.
cdef Lock FOLLOWERS = Lock()


cdef class Follower(Saved):
    """Holds indexes of a model's classes, and so must be told when one goes."""

    cdef PyObject* next_follower  # borrowed: each takes itself off the list as it dies

    cdef int class_dropped(self, int k, token) except -1:
        raise NotImplementedError
