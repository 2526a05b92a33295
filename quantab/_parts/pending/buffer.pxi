# The queue of remembered events, numbered from 1 in order of arrival. A record is an Event, then the model's note, then
# a KeyChain if there is self-training, then a slot for the keepsake of a stateful input.

cdef enum:
    PENDING = -1
    FORGOTTEN = -2
    # Labelled with a class that has since been dropped, after a wrong guess or a right one.
    WRONG_AND_DROPPED = -3
    RIGHT_AND_DROPPED = -4


cdef struct Due:
    int64_t arrival
    Label* label  # NULL once it has arrived, or if it never will


cdef union LabelRoute:  # how an event and its label meet
    Entry entry  # a live stream finds an event by its id
    Due due  # a replay knows when its label comes


cdef struct Event:
    LabelRoute route
    double time
    uint32_t cell  # 0 if a snapshot found its key gone
    int16_t guess  # a class's index, or -1
    int16_t label  # a class's index, or one of the above


cdef struct KeyChain:  # what self-training needs to replay one key's events
    int64_t later  # the same key's next event, or 0
    double x[1]


cdef struct Buffer:
    Index index  # its floor is the oldest event
    int64_t end
    int64_t chain_offset, slot_offset


cdef void buffer_init(Buffer* buffer, const Spec* spec, bint chains, bint slots, int64_t first) noexcept nogil:
    buffer.chain_offset = sizeof(Event) + spec.note_bytes
    buffer.slot_offset = buffer.chain_offset + chains * 8 * (1 + spec.features)
    buffer.end = first
    index_init(&buffer.index, buffer.slot_offset + slots * 8, LARGE_PAGE, first)


cdef inline Event* event_at(const Buffer* buffer, int64_t number) noexcept nogil:
    return <Event*>pages_at(&buffer.index.records, number)


cdef inline void* event_note(const Event* event) noexcept nogil:
    return <char*>event + sizeof(Event)


cdef inline KeyChain* event_chain(const Buffer* buffer, const Event* event) noexcept nogil:
    return <KeyChain*>(<char*>event + buffer.chain_offset)


cdef inline double* event_x(const Buffer* buffer, const Event* event) noexcept nogil:
    return <double*>(<char*>event + buffer.chain_offset + 8)


cdef inline PyObject** event_slot(const Buffer* buffer, const Event* event) noexcept nogil:
    return <PyObject**>(<char*>event + buffer.slot_offset)
