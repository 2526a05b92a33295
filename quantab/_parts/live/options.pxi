# The arguments of Stream and Fleet.

cdef double as_ttl(ttl, default_label) except -1:
    if ttl is None and default_label is not None:
        raise ValueError("default_label needs ttl: how long a report may take")
    return 0 if ttl is None else as_positive_seconds(ttl, "ttl")


cdef int check_named(model, Roster classes) except -1:
    for label in model.classes if classes is not None else ():
        if classes.place_of(seal(label, "label")) < 0:
            raise ValueError(f"the model has the class {brief(label)}, which is not in classes; add it, or drop_class")
    return 0


cdef class Options(Batches):
    cdef int configure(
        self, model, capacity, ttl, bint keyed, max_keys, bint self_train, classes, default_label, early_labels, monitor
    ) except -1:
        cdef Model learner = as_classifier(model).learner()
        cdef int64_t events = as_count(capacity, "capacity", 1, MAX_CAPACITY)
        cdef int64_t keys = 0 if max_keys is None else as_count(max_keys, "max_keys", 1, MAX_KEYS)
        cdef int64_t early = as_count(early_labels, "early_labels", 0, MAX_CAPACITY)
        cdef double seconds = as_ttl(ttl, default_label)
        cdef bint monitored = as_flag(monitor, "monitor")
        cdef Roster named = None if classes is None else as_classes(classes)
        default = None if default_label is None else seal(default_label, "default_label")
        if default is not None and named is not None and named.place_of(default) < 0:
            raise ValueError(f"default_label {brief(default_label)} is not one of the classes {brief(classes)}")
        if type(classes) is not SavedValues:  # a model may have been given another class since, and must still load
            check_named(model, named)
        self.attach(model, keyed, self_train)
        self.room, self.max_keys, self.early_limit = events, keys, early
        self.classes = named or (None if default is None else Roster([default]))
        self.only_named = named is not None
        self.default_label = None if default is None else self.as_named(default)
        self.elaborate = self.classes is not None or early > 0 or learner.takes_weights
        self.clock.time = -DBL_MAX
        self.clock.ttl = seconds
        if monitored:
            self.start_monitor()
        return self.model.add_follower(self)  # last, since another thread may then tell it of a class that goes

    cdef int start_monitor(self) except -1:
        self.monitor, self.elaborate = Monitor(self.input), True
        arrivals_start(&self.monitor.arrivals, &self.scores, self.clock.ttl != 0, self.buffer.end)
        return 0

    cdef int check_idle(self) except -1:
        self.check_attached()
        return self.lock.refuse_if_interrupted()
