# The two guesses that a model must beat: the majority so far and the last label known. Each key has its own.

cdef struct Tally:
    Label* last
    Label* majority  # of equals, the first to reach the count
    int64_t most
    int64_t* counts  # by class index
    int room


cdef struct Hits:
    int64_t majority
    int64_t apart  # side by side, GCC would add the two in a vector register, which is slower
    int64_t last


cdef inline void tally_add(Tally* tally, int k, Label* label) noexcept nogil:
    cdef int64_t count = tally.counts[k] + 1
    tally.majority = <Label*>pick(count > tally.most, label, tally.majority)
    tally.counts[k], tally.last, tally.most = count, label, max(count, tally.most)


cdef inline void tally_score(const Tally* tally, const Label* truth, Hits* hits) noexcept nogil:
    hits.majority += tally.majority == truth
    hits.last += tally.last == truth


cdef Fault tally_grow(Tally* tally, int room) noexcept nogil:
    cdef int64_t* counts = <int64_t*>realloc(tally.counts, room * sizeof(int64_t))
    if not counts:
        return NO_MEMORY
    memset(counts + tally.room, 0, (room - tally.room) * sizeof(int64_t))
    tally.counts, tally.room = counts, room
    return NO_FAULT


cdef int write_tally(ByteWriter writer, const Tally* tally, const State* state) except -1:
    writer.put_int(class_with(state, tally.last))
    writer.put_int(class_with(state, tally.majority))
    for k in range(state.classes):
        writer.put_int(tally.counts[k] if k < tally.room else 0)
    return 0


cdef int read_tally(ByteReader reader, Tally* tally, const State* state) except -1:
    cdef int last = reader.get_int(0, state.classes), majority = reader.get_int(0, state.classes)
    tally.last = class_label(state, last) if last < state.classes else NULL
    tally.majority = class_label(state, majority) if majority < state.classes else NULL
    if tally_grow(tally, state.classes + 1):
        raise MemoryError()
    for k in range(state.classes):
        tally.counts[k] = reader.get_int(0, INT64_MAX // 2)
        tally.most = max(tally.most, tally.counts[k])
    return 0
