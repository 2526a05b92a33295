# EventClassifier's steps: what joins its core in C (events.h) to the model interface.

cdef extern from "models/events/events.h" nogil:
    ctypedef struct Events:
        pass

    enum:
        EVENTS_LEAST_BYTES, EVENTS_SCRATCH_BYTES

    void events_use_avx2(int yes)
    Events* events_new(int64_t max_bytes)
    Events* events_copy(const Events* events)
    void events_free(Events* events)
    bint events_reserve(Events* events, int classes)
    int events_is_quantity(const Events* events, uint64_t name)
    int events_conflict(const Events* events, const Fields* fields)
    int events_predict(const Events* events, void* scratch, int classes, const Fields* fields, double* odds)
    int events_observe(Events* events, void* scratch, int classes, const Fields* fields, void* note, double* odds)
    int64_t events_note_bytes(const Events* events, int classes, const Fields* fields)
    void events_learn(Events* events, void* scratch, int classes, const void* note, int k, double weight)
    void events_presume(Events* events, void* scratch, int classes, const void* note, int silent, double weight)
    void events_report(Events* events, void* scratch, int classes, const void* note, int k, int silent, double weight)
    void events_settle(Events* events, void* scratch, int classes, const void* note, int k, int silent, double weight)
    void events_drop_class(Events* events, int classes, int k)
    void events_explain(const Events* events, void* scratch, int classes, const Fields* fields, double* shares)
    int64_t events_saved_bytes(const Events* events, int classes)
    void events_save(const Events* events, int classes, char* out)
    Events* events_load(const char* data, int64_t size, int classes, int64_t max_bytes, int* out_of_memory)
    bint events_note_is_sound(const void* note, int64_t size)

events_use_avx2(kernels != &baseline_kernels)


cdef inline Events* events_of(const State* state) noexcept nogil:
    return (<Events**>state.head)[0]


cdef inline int64_t* block_of_note(const void* note) noexcept nogil:
    return (<int64_t**>note)[0]


cdef inline int64_t budget_of(const Spec* spec) noexcept nogil:
    return (<const int64_t*>spec.settings)[0]


cdef int event_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    return events_predict(events_of(state), spec.scratch, state.classes, <const Fields*>x, odds)


cdef int event_observe(const Spec* spec, State* state, const double* x, void* note, double* odds) noexcept nogil:
    """With no memory for a note, the event is answered but never learned."""
    free(block_of_note(note))
    (<void**>note)[0] = malloc(events_note_bytes(events_of(state), state.classes, <const Fields*>x))
    if unlikely(not block_of_note(note)):
        return event_predict(spec, state, x, odds)
    return events_observe(events_of(state), spec.scratch, state.classes, <const Fields*>x, block_of_note(note), odds)


cdef void event_learn(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    event_learn_weighted(spec, state, note, k, 1)


cdef void event_learn_weighted(const Spec* spec, State* state, const void* note, int k, double weight) noexcept nogil:
    if likely(block_of_note(note) != NULL):
        events_learn(events_of(state), spec.scratch, state.classes, block_of_note(note), k, weight)


cdef void event_presume(const Spec* spec, State* state, const void* note, int silent, double weight) noexcept nogil:
    if likely(block_of_note(note) != NULL):
        events_presume(events_of(state), spec.scratch, state.classes, block_of_note(note), silent, weight)


cdef void event_report(
    const Spec* spec, State* state, const void* note, int k, int silent, double weight
) noexcept nogil:
    if likely(block_of_note(note) != NULL):
        events_report(events_of(state), spec.scratch, state.classes, block_of_note(note), k, silent, weight)


cdef void event_settle(
    const Spec* spec, State* state, const void* note, int k, int silent, double weight
) noexcept nogil:
    if likely(block_of_note(note) != NULL):
        events_settle(events_of(state), spec.scratch, state.classes, block_of_note(note), k, silent, weight)


cdef void event_drop_class(const Spec* spec, State* state, int k) noexcept nogil:
    events_drop_class(events_of(state), state.classes, k)


cdef bint event_note_is_sound(const Spec* spec, const State* state, const void* note) noexcept nogil:
    cdef const int64_t* block = block_of_note(note)
    return not block or events_note_is_sound(block, block[0])


cdef bint event_reserve(const Spec* spec, State* state, int classes) noexcept nogil:
    if not events_of(state):
        (<Events**>state.head)[0] = events_new(budget_of(spec))
    return events_of(state) != NULL and events_reserve(events_of(state), classes)


cdef bint event_detach(State* state) noexcept nogil:
    (<Events**>state.head)[0] = events_copy(events_of(state))
    return events_of(state) != NULL


cdef void event_release(State* state) noexcept nogil:
    if events_of(state):
        events_free(events_of(state))
    (<Events**>state.head)[0] = NULL


cdef int event_write(ByteWriter writer, const State* state) except -1:
    cdef int64_t size = events_saved_bytes(events_of(state), state.classes)
    writer.put_int(size)
    events_save(events_of(state), state.classes, writer.extend(size))
    return 0


cdef int event_read(ByteReader reader, const Spec* spec, State* state) except -1:
    cdef int64_t size = reader.get_int(0, reader.left)
    cdef int out_of_memory = False
    cdef Events* events = events_load(reader.take(size), size, state.classes, budget_of(spec), &out_of_memory)
    if out_of_memory:
        raise MemoryError()
    expect(events != NULL, "values in a state")
    event_release(state)
    (<Events**>state.head)[0] = events
    return 0


cdef HeapSteps EVENT_HEAP_STEPS = HeapSteps(event_reserve, event_detach, event_release, event_write, event_read)
cdef SilenceSteps EVENT_SILENCE_STEPS = SilenceSteps(event_presume, event_report, event_settle)


cdef void event_lay_out(Spec* spec, const int64_t* budget) noexcept:
    spec.settings, spec.heap = budget, &EVENT_HEAP_STEPS
    spec.head_bytes = spec.note_bytes = 8
    spec.scratch_bytes = EVENTS_SCRATCH_BYTES
    spec.predict, spec.observe, spec.learn = event_predict, event_observe, event_learn
    spec.learn_weighted, spec.silence = event_learn_weighted, &EVENT_SILENCE_STEPS
    spec.drop_class, spec.note_is_sound = event_drop_class, event_note_is_sound
