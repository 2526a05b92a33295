# The one model interface. A State is flat memory: a head, then a block for each class, each block behind a pointer to
# its Label. A Spec gives the sizes and the steps. Zeroed memory means "has seen nothing", and a class whose block is
# still zero must never win. A model that is too large for that keeps a pointer in its head, and gives HeapSteps.

cdef struct State:
    char* head
    char* blocks
    int32_t stride
    int32_t classes
    int32_t room
    bint owned  # else the memory is a cell of the slab


cdef struct Spec


# For a state that grows with use. It is too large to copy often, so it does not self-train and a batch is checked
# before it begins. Its note is a pointer, or NULL, to a block from malloc that starts with its size as an int64.
cdef struct HeapSteps:
    bint (*reserve)(const Spec* spec, State* state, int classes) noexcept nogil  # False: no memory
    bint (*detach)(State* state) noexcept nogil  # give a state that memcpy made its own memory, or else none
    void (*release)(State* state) noexcept nogil
    int (*write)(ByteWriter writer, const State* state) except -1
    int (*read)(ByteReader reader, const Spec* spec, State* state) except -1


# For a model that can learn from a report at once, where class `silent` is never reported. live/silence.pxi calls them.
# Such a model must give sensible probabilities to a class that has had no label.
cdef struct SilenceSteps:
    void (*presume)(const Spec* spec, State* state, const void* note, int silent, double weight) noexcept nogil
    void (*report)(const Spec* spec, State* state, const void* note, int k, int silent, double weight) noexcept nogil
    void (*settle)(const Spec* spec, State* state, const void* note, int k, int silent, double weight) noexcept nogil


cdef struct Spec:
    # Give the class's index, or -1. `odds`, if not NULL, gets a weight for each class. Changes nothing.
    int (*predict)(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil
    # Give what predict would, adapt to x, and write every byte of the note. NULL: the note is x, and nothing adapts.
    int (*observe)(const Spec* spec, State* state, const double* x, void* note, double* odds) noexcept nogil
    void (*learn)(const Spec* spec, State* state, const void* note, int k) noexcept nogil
    # Optional. Takes the place of learn where k is only the model's own guess.
    void (*learn_guess)(const Spec* spec, State* state, const void* note, int k) noexcept nogil
    # Optional. Takes the place of learn for a weight other than 1.
    void (*learn_weighted)(const Spec* spec, State* state, const void* note, int k, double weight) noexcept nogil
    # Optional. Mend what refers to classes by index, before the block of class k goes and the later ones move down.
    void (*drop_class)(const Spec* spec, State* state, int k) noexcept nogil
    void (*note_drop_class)(void* note, int k) noexcept nogil
    # Optional. Whether learn must not run; k may be that of a class about to be added.
    bint (*refuses)(const Spec* spec, const State* state, const void* note, int k) noexcept nogil
    object (*refusal)(const Spec* spec, const State* state, const void* note, int k)  # the error that says why
    # Whether the steps are safe on these bytes from a snapshot. A NULL note_is_sound checks the note as an x.
    bint (*state_is_sound)(const Spec* spec, const State* state) noexcept nogil
    bint (*note_is_sound)(const Spec* spec, const State* state, const void* note) noexcept nogil
    const HeapSteps* heap  # or NULL
    const SilenceSteps* silence  # or NULL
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


cdef inline PyObject* class_token(const State* state, int k) noexcept nogil:
    return class_label(state, k).token if k >= 0 else <PyObject*>None


cdef inline object class_value(const State* state, int k):
    return unseal(<object>class_token(state, k))


cdef inline int64_t state_bytes(const Spec* spec, int64_t classes) noexcept nogil:
    return spec.head_bytes + classes * stride_for(spec.class_bytes)


cdef inline void state_place(const Spec* spec, State* state, char* memory, int room, bint owned) noexcept nogil:
    state.head, state.blocks, state.stride = memory, memory + spec.head_bytes + 8, stride_for(spec.class_bytes)
    state.room, state.owned = room, owned


cdef void state_free(const Spec* spec, State* state) noexcept nogil:
    if state.head and spec.heap:
        spec.heap.release(state)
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
    return NO_MEMORY if spec.heap and not spec.heap.reserve(spec, state, classes) else NO_FAULT


cdef Fault state_copy(Spec* spec, State* target, const State* source) noexcept nogil:
    if unlikely(source.classes > target.room or not target.head) and state_reserve(spec, target, source.classes):
        return NO_MEMORY
    if unlikely(spec.heap != NULL):
        spec.heap.release(target)
    memcpy(target.head, source.head, state_bytes(spec, source.classes))
    if unlikely(spec.heap != NULL) and not spec.heap.detach(target):
        return NO_MEMORY
    target.classes = source.classes
    return NO_FAULT


cdef void state_append(State* state, Label* label) noexcept nogil:
    memset(label_slot(state, state.classes), 0, state.stride)
    label_slot(state, state.classes)[0] = label
    state.classes += 1
    label.uses += 1


cdef void state_remove(const Spec* spec, State* state, int k) noexcept nogil:
    class_label(state, k).uses -= 1
    if spec.drop_class:
        spec.drop_class(spec, state, k)
    state.classes -= 1
    memmove(label_slot(state, k), label_slot(state, k + 1), <size_t>(state.classes - k) * state.stride)


cdef inline int index_after_drop(int index, int dropped) noexcept nogil:
    return -1 if index == dropped else index - (index > dropped)


# Both searches look at every class: an early exit would be mispredicted whenever the labels are hard to guess.

cdef inline int class_with(const State* state, const Label* label) noexcept nogil:
    """The index of a label's class; `state.classes` if it has none."""
    cdef int k, found = state.classes
    for k in range(state.classes):
        found = k if class_label(state, k) == label else found
    return found


cdef inline int class_named(const State* state, token) noexcept nogil:
    cdef int k, found = state.classes
    for k in range(state.classes):
        found = k if class_label(state, k).token == <PyObject*>token else found
    return found if likely(found < state.classes) else class_equal_to(state, token)


cdef int class_equal_to(const State* state, token) noexcept nogil:
    for k in range(state.classes):
        if tokens_equal(<object>class_label(state, k).token, token):
            return k
    return state.classes


cdef int labels_close_gap(Table* labels, Label* gone, State* state) except -1:
    """Remove a label of a model without keys, and give its number to the last, since batches rely on having no gaps."""
    cdef Label* last = label_at(labels, labels.end - 1)
    cdef int k = class_with(state, last)
    token = <object>last.token
    label_remove(labels, gone)
    if last != gone:
        label_remove(labels, last)
        last = label_for(labels, token, False)
        if k < state.classes:
            label_slot(state, k)[0], last.uses = last, 1
    return 0
