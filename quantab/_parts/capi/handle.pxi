# The C API. quantab/include/quantab_api.h is its contract.

cdef enum:
    COMPILED_CALLER = 1  # holds the lock in place of a thread's name, which would take a call to get


@cython.final
cdef class Handle:
    cdef Model model
    cdef Lock lock
    cdef tuple classes
    cdef PyObject** tokens
    cdef int count
    cdef Py_ssize_t features
    cdef bint binary
    # Where the last search ended, under the lock: for each of the model's classes, and for each of the handle's.
    cdef uint16_t last_place[MAX_CLASSES]
    cdef uint16_t last_class[MAX_CLASSES]

    def __cinit__(self, model, classes, Py_ssize_t features):
        if not isinstance(model, Model) or not isinstance((<Model>model).input, NumberInput):
            raise TypeError(f"the C API takes one of quantab's models of numbers, got {brief(model)}")
        cdef Model learner = model
        cdef list tokens = as_classes(classes).tokens()
        check_feature_count(features, "x")
        with learner.lock:
            learner.fit_width(features, "x")
            for place, token in enumerate(tokens):  # the model's own objects, so that most searches end at an address
                k = class_named(&learner.state, token)
                if k < learner.state.classes:
                    tokens[place] = <object>class_token(&learner.state, k)
            self.classes, self.features, self.binary = tuple(tokens), features, learner.spec.binary
        self.tokens, self.count = PySequence_Fast_ITEMS(self.classes), len(tokens)
        self.model, self.lock = learner, learner.lock
        if not FREE_THREADED:
            self.lock.handles += 1

    def __dealloc__(self):
        if not FREE_THREADED and self.lock is not None:
            self.lock.handles -= 1

    cdef inline int begin(self, const double* x) noexcept nogil:
        """Take the lock and give 0, or else the reason why not."""
        if unlikely(not row_is_sound(x, self.features, self.binary)):
            return QUANTAB_BAD_X
        if likely(self.lock.try_acquire(COMPILED_CALLER)) or self.lock.spin(COMPILED_CALLER) or self.wait():
            return 0
        return QUANTAB_FAILED

    cdef bint wait(self) noexcept with gil:
        """The caller may have had the GIL all along, and whoever has the lock may need it."""
        return self.lock.enter_without_fail()

    cdef inline int place_of(self, int k) noexcept nogil:
        if unlikely(k < 0):
            return QUANTAB_NO_GUESS
        cdef int place = self.last_place[k]
        return place if likely(self.tokens[place] == class_token(&self.model.state, k)) else self.find_place(k)

    cdef int find_place(self, int k) noexcept nogil:
        cdef int place = self.last_place[k]
        for _ in range(self.count):
            if tokens_equal(<object>self.tokens[place], <object>class_token(&self.model.state, k)):
                self.last_place[k] = place
                return place
            place = place + 1 if place + 1 < self.count else 0
        return QUANTAB_OTHER_CLASS

    cdef inline int class_at(self, int place) noexcept nogil:
        cdef const State* state = &self.model.state
        cdef int k = self.last_class[place]
        if unlikely(k >= state.classes or class_token(state, k) != self.tokens[place]):
            k = self.last_class[place] = class_equal_to(state, <object>self.tokens[place])
        return k

    cdef int update_with_care(self, const double* x, int place) noexcept with gil:
        cdef Row row
        row.values, row.size = <double*>x, self.features
        if not self.lock.enter_without_fail():
            return QUANTAB_FAILED
        try:
            self.model.learn_now(&row, self.classes[place], 1)
        except ValueError:
            return QUANTAB_REFUSED
        except MemoryError:
            return QUANTAB_FAILED
        finally:
            self.lock.release()
        return 0


cdef quantab_handle* handle_open(model, classes, Py_ssize_t features) except NULL:
    handle = Handle(model, classes, features)
    Py_INCREF(handle)
    return <quantab_handle*><PyObject*>handle


cdef void handle_close(quantab_handle* handle) noexcept:
    Py_XDECREF(<PyObject*>handle)


cdef inline int handle_answer(Handle handle, const double* x, double* odds, double* probabilities) noexcept nogil:
    cdef int k, place, status = handle.begin(x)
    if unlikely(status):
        return status
    cdef int guess = handle.place_of(step_predict(&handle.model.spec, &handle.model.state, x, odds))
    if odds:
        memset(probabilities, 0, handle.count * sizeof(double))
        for k in range(handle.model.state.classes):
            place = handle.place_of(k)
            if place >= 0:
                probabilities[place] = odds[k]
    handle.lock.release()
    return guess


cdef int handle_classify(quantab_handle* handle, const double* x) noexcept nogil:
    return handle_answer(<Handle><PyObject*>handle, x, NULL, NULL)


cdef int handle_probabilities(quantab_handle* handle, const double* x, double* probabilities) noexcept nogil:
    cdef double odds[MAX_CLASSES]
    return handle_answer(<Handle><PyObject*>handle, x, odds, probabilities)


cdef inline int handle_learn(Handle handle, const double* x, int place) noexcept nogil:
    cdef int status = handle.begin(x) if likely(0 <= place < handle.count) else <int>QUANTAB_OTHER_CLASS
    if unlikely(status):
        return status
    cdef int k = handle.class_at(place)
    cdef bint learned = handle.model.learn_simply(x, handle.features, k, 1)
    handle.lock.release()
    return 0 if likely(learned) else handle.update_with_care(x, place)


cdef int handle_update(quantab_handle* handle, const double* x, int place) noexcept nogil:
    return handle_learn(<Handle><PyObject*>handle, x, place)


cdef quantab_api API_TABLE = quantab_api(
    QUANTAB_API_VERSION, handle_open, handle_close, handle_classify, handle_probabilities, handle_update
)
C_API = PyCapsule_New(&API_TABLE, "quantab._C_API", NULL)
