# The one model interface. A State is flat memory: a head, then a block for each class, each block behind a pointer to
# its Label. A Spec gives the sizes and the steps. Zeroed memory means "has seen nothing", and a class whose block is
# still zero must never win.

cdef struct State:
    char* head
    char* blocks
    int32_t stride
    int32_t classes
    int32_t room
    bint owned  # else the memory is a cell of the slab


cdef struct Spec:
    # Give the class's index, or -1. `odds`, if not NULL, gets a weight for each class. Changes nothing.
    int (*predict)(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil
    # Give what predict would, adapt to x, and write every byte of the note. NULL: the note is x, and nothing adapts.
    int (*observe)(const Spec* spec, State* state, const double* x, void* note) noexcept nogil
    void (*learn)(const Spec* spec, State* state, const void* note, int k) noexcept nogil
    # Optional. Takes the place of learn where k is only the model's own guess.
    void (*learn_guess)(const Spec* spec, State* state, const void* note, int k) noexcept nogil
    # Optional. Whether learn must not run; k may be that of a class about to be added.
    bint (*refuses)(const Spec* spec, const State* state, const void* note, int k) noexcept nogil
    object (*refusal)(const Spec* spec, const State* state, const void* note, int k)  # the error that says why
    # Whether the steps are safe on these bytes from a snapshot. A NULL note_is_sound checks the note as an x.
    bint (*state_is_sound)(const Spec* spec, const State* state) noexcept nogil
    bint (*note_is_sound)(const Spec* spec, const State* state, const void* note) noexcept nogil
    const void* settings
    Py_ssize_t features  # 0 until the first event
    int64_t head_bytes, class_bytes, note_bytes  # multiples of 8
    int64_t scratch_bytes, scratch_class_bytes  # the steps may use a + b * classes bytes at `scratch`
    void* scratch
    int scratch_classes
    int max_classes
    bint binary  # x holds only 0, 1 and NaN


cdef enum Fault:
    NO_FAULT, NO_MEMORY, TOO_MANY_CLASSES, REFUSED


cdef inline int64_t stride_for(int64_t class_bytes) noexcept nogil:
    return class_bytes + 8


cdef inline void* class_block(const State* state, Py_ssize_t k) noexcept nogil:
    return state.blocks + k * state.stride


cdef inline Label** label_slot(const State* state, Py_ssize_t k) noexcept nogil:
    return <Label**>(state.blocks + k * state.stride - 8)


cdef inline Label* class_label(const State* state, Py_ssize_t k) noexcept nogil:
    return label_slot(state, k)[0]


cdef inline object class_value(const State* state, int k):
    return label_value(class_label(state, k)) if k >= 0 else None


cdef inline int64_t state_bytes(const Spec* spec, int64_t classes) noexcept nogil:
    return spec.head_bytes + classes * stride_for(spec.class_bytes)


cdef inline void state_place(const Spec* spec, State* state, char* memory, int room, bint owned) noexcept nogil:
    state.head, state.blocks, state.stride = memory, memory + spec.head_bytes + 8, stride_for(spec.class_bytes)
    state.room, state.owned = room, owned


cdef void state_free(State* state) noexcept nogil:
    if state.owned:
        free(state.head)
    memset(state, 0, sizeof(State))


cdef Fault state_reserve(Spec* spec, State* state, int classes) noexcept nogil:
    """Make room for so many classes. A zeroed State becomes an empty one."""
    cdef int room = max(2, classes + (classes - 1) // 4) if classes else 0
    cdef void* memory
    if classes > spec.max_classes:
        return TOO_MANY_CLASSES
    if classes > spec.scratch_classes or not spec.scratch:
        memory = realloc(spec.scratch, spec.scratch_bytes + room * spec.scratch_class_bytes + 8)
        if not memory:
            return NO_MEMORY
        spec.scratch, spec.scratch_classes = memory, room
    if classes > state.room or not state.head:
        memory = calloc(state_bytes(spec, room) + 8, 1)
        if not memory:
            return NO_MEMORY
        if state.head:
            memcpy(memory, state.head, state_bytes(spec, state.classes))
        if state.owned:
            free(state.head)
        state_place(spec, state, <char*>memory, room, True)
    return NO_FAULT


cdef Fault state_copy(Spec* spec, State* target, const State* source) noexcept nogil:
    if unlikely(source.classes > target.room or not target.head) and state_reserve(spec, target, source.classes):
        return NO_MEMORY
    memcpy(target.head, source.head, state_bytes(spec, source.classes))
    target.classes = source.classes
    return NO_FAULT


cdef void state_append(State* state, Label* label) noexcept nogil:
    memset(label_slot(state, state.classes), 0, state.stride)
    label_slot(state, state.classes)[0] = label
    state.classes += 1
    label.uses += 1


# Both searches look at every class: an early exit would be mispredicted whenever the labels are hard to guess.

cdef inline int class_with(const State* state, const Label* label) noexcept nogil:
    """The index of a label's class; `state.classes` if it has none."""
    cdef int k, found = state.classes
    for k in range(state.classes):
        found = k if class_label(state, k) == label else found
    return found


cdef inline int class_named(const State* state, token) except -1:
    cdef int k, found = state.classes
    for k in range(state.classes):
        found = k if class_label(state, k).token == <PyObject*>token else found
    return found if likely(found < state.classes) else class_equal_to(state, token)


cdef int class_equal_to(const State* state, token) except -1:
    cdef uint64_t hash = token_hash(token)
    for k in range(state.classes):
        if entry_matches(&class_label(state, k).entry, hash, token):
            return k
    return state.classes


cdef inline int step_observe(const Spec* spec, State* state, const double* x, void* note) noexcept nogil:
    if spec.observe:
        return spec.observe(spec, state, x, note)
    if spec.features == 1:
        (<double*>note)[0] = x[0]
    else:
        memcpy(note, x, spec.note_bytes)
    return spec.predict(spec, state, x, NULL)


cdef inline const void* step_note(const Spec* spec, State* state, const double* x, void* note) noexcept nogil:
    """Observe where the guess is not wanted."""
    if not spec.observe:
        return x
    spec.observe(spec, state, x, note)
    return note


cdef inline bint step_refuses(const Spec* spec, const State* state, const void* note, int k) noexcept nogil:
    return unlikely(spec.refuses != NULL) and spec.refuses(spec, state, note, k)


cdef inline Fault step_prepare(Spec* spec, State* state, const void* note, int k, Label* label) noexcept nogil:
    """Get ready to learn class k, which is added under `label` if it is new. A fault changes nothing."""
    cdef Fault fault
    if step_refuses(spec, state, note, k):
        return REFUSED
    if unlikely(k == state.classes):
        fault = state_reserve(spec, state, k + 1)
        if fault:
            return fault
        state_append(state, label)
    return NO_FAULT


cdef inline Fault step_learn(Spec* spec, State* state, const void* note, int k, Label* label) noexcept nogil:
    cdef Fault fault = step_prepare(spec, state, note, k, label)
    if likely(not fault):
        spec.learn(spec, state, note, k)
    return fault


cdef bint note_is_sound(const Spec* spec, const State* state, const void* note) noexcept nogil:
    if spec.note_is_sound:
        return spec.note_is_sound(spec, state, note)
    return row_is_sound(<const double*>note, spec.features, spec.binary)


cdef int write_state(ByteWriter writer, LabelWriter labels, const Spec* spec, const State* state) except -1:
    writer.put_int(state.classes)
    writer.put(state.head, spec.head_bytes)
    for k in range(state.classes):
        writer.put_int(labels.place(class_label(state, k)))
        writer.put(class_block(state, k), spec.class_bytes)
    return 0


cdef int read_state(ByteReader reader, LabelList labels, Spec* spec, State* state) except -1:
    """Read into a state that has no classes."""
    cdef int k, classes = reader.get_int(0, spec.max_classes)
    cdef Label* label
    expect(state_bytes(spec, classes) <= reader.left, "size of a state")
    if state_reserve(spec, state, classes):
        raise MemoryError()
    reader.get(state.head, spec.head_bytes)
    for k in range(classes):
        label = labels.read(reader)
        expect(class_equal_to(state, <object>label.token) == k, "classes: one is there twice")
        state_append(state, label)
        reader.get(class_block(state, k), spec.class_bytes)
    return expect(spec.state_is_sound(spec, state), "values in a state")
