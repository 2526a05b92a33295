# States and notes in a snapshot.

cdef int write_state(ByteWriter writer, LabelWriter labels, const Spec* spec, const State* state) except -1:
    writer.put_int(state.classes)
    if not spec.heap:
        writer.put(state.head, spec.head_bytes)
    for k in range(state.classes):
        writer.put_int(labels.place(class_label(state, k)))
        writer.put(class_block(state, k), spec.class_bytes)
    return spec.heap.write(writer, state) if spec.heap else 0


cdef int read_state(ByteReader reader, LabelList labels, Spec* spec, State* state) except -1:
    """Read into a state that has no classes."""
    cdef int k, classes = reader.get_int(0, spec.max_classes)
    cdef Label* label
    expect(state_bytes(spec, classes) <= reader.left, "size of a state")
    if state_reserve(spec, state, classes):
        raise MemoryError()
    if not spec.heap:
        reader.get(state.head, spec.head_bytes)
    for k in range(classes):
        label = labels.read(reader)
        expect(class_equal_to(state, <object>label.token) == k, "classes: one is there twice")
        state_append(state, label)
        reader.get(class_block(state, k), spec.class_bytes)
    if spec.heap:
        return spec.heap.read(reader, spec, state)
    return expect(spec.state_is_sound(spec, state), "values in a state")


cdef int write_note(ByteWriter writer, const Spec* spec, const void* note) except -1:
    if not spec.heap:
        return writer.put(note, spec.note_bytes)
    cdef const int64_t* block = (<int64_t**>note)[0]
    return writer.put(block, block[0]) if block else writer.put_int(0)


cdef int read_note(ByteReader reader, const Spec* spec, void* note) except -1:
    """Read into a note that is zero."""
    if not spec.heap:
        return reader.get(note, spec.note_bytes)
    cdef int64_t size = reader.get_int(0, reader.left)
    if not size:
        return 0
    expect(size % 8 == 0, "size of a note")
    cdef int64_t* block = <int64_t*>malloc(size)
    if not block:
        raise MemoryError()
    (<int64_t**>note)[0], block[0] = block, size
    return reader.get(block + 1, size - 8)


cdef bint note_is_sound(const Spec* spec, const State* state, const void* note) noexcept nogil:
    if spec.note_is_sound:
        return spec.note_is_sound(spec, state, note)
    return row_is_sound(<const double*>note, spec.features, spec.binary)
