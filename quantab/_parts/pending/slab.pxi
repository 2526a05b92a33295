# One cell for each key, side by side. A record is a Cell, then a CellExtra if the driver needs one, then room for a
# small state, which lives there until it needs a third class.

cdef enum:
    CLASSES_IN_CELL = 2
    MAX_STATE_IN_CELL = 512  # bytes; beyond that, the room left empty by a state that moves out would matter


cdef struct Cell:
    Entry entry
    State state
    int64_t born  # older events were those of an earlier key in this cell
    uint32_t older, newer  # cell 0 is no cell
    uint32_t pending


cdef struct CellExtra:  # for self-training, or a limit on the keys
    Trainer* trainer
    double used  # the clock at its last use


cdef struct Slab:
    Table keys
    uint32_t oldest, newest
    bint has_extras, holds_states


cdef void slab_init(Slab* slab, const Spec* spec, bint has_extras) noexcept nogil:
    cdef int64_t room = state_bytes(spec, CLASSES_IN_CELL)
    slab.has_extras, slab.holds_states = has_extras, room <= MAX_STATE_IN_CELL
    table_init(&slab.keys, state_offset(slab) + slab.holds_states * room, LARGE_PAGE)


cdef inline int64_t state_offset(const Slab* slab) noexcept nogil:
    return sizeof(Cell) + slab.has_extras * sizeof(CellExtra)


cdef inline CellExtra* cell_extra(const Slab* slab, Cell* cell) noexcept nogil:
    return <CellExtra*>(cell + 1) if slab.has_extras else NULL


cdef inline Cell* slab_cell(const Slab* slab, int64_t number) noexcept nogil:
    return <Cell*>index_at(&slab.keys.index, number)


cdef inline void slab_unlink(Slab* slab, const Cell* cell) noexcept nogil:
    (&slab_cell(slab, cell.older).newer if cell.older else &slab.oldest)[0] = cell.newer
    (&slab_cell(slab, cell.newer).older if cell.newer else &slab.newest)[0] = cell.older


cdef inline void slab_append(Slab* slab, Cell* cell, uint32_t number) noexcept nogil:
    cell.older, cell.newer = slab.newest, 0
    (&slab_cell(slab, slab.newest).newer if slab.newest else &slab.oldest)[0] = number
    slab.newest = number


cdef int64_t slab_add(Slab* slab, const Spec* spec, uint64_t hash, token, int64_t born) except 0 nogil:
    """Add a key whose state has no classes, and no memory unless the cell holds it."""
    cdef int64_t number = table_add(&slab.keys, hash, token)
    cdef Cell* cell = slab_cell(slab, number)
    memset(<char*>cell + sizeof(Entry), 0, state_offset(slab) - sizeof(Entry))
    if slab.holds_states:
        state_place(spec, &cell.state, <char*>cell + state_offset(slab), CLASSES_IN_CELL, False)
        memset(cell.state.head, 0, spec.head_bytes)
    cell.born = born
    slab_append(slab, cell, number)
    return number


cdef void release_labels(Table* labels, const State* state) noexcept nogil:
    cdef Label* label
    for k in range(state.classes):
        label = class_label(state, k)
        label.uses -= 1
        if not label.uses:
            label_remove(labels, label)


cdef void slab_remove(Slab* slab, const Spec* spec, Table* labels, int64_t number) noexcept nogil:
    cdef Cell* cell = slab_cell(slab, number)
    release_labels(labels, &cell.state)
    cell_clear(slab, spec, cell)
    slab_unlink(slab, cell)
    table_remove(&slab.keys, number)


cdef void cell_clear(const Slab* slab, const Spec* spec, Cell* cell) noexcept nogil:
    cdef CellExtra* extra = cell_extra(slab, cell)
    state_free(spec, &cell.state)
    cell.born = INT64_MAX
    if extra:
        trainer_free(spec, extra.trainer)
        extra.trainer = NULL


cdef void slab_free(Slab* slab, const Spec* spec) noexcept:
    for number in range(1, slab.keys.end):
        cell_clear(slab, spec, slab_cell(slab, number))
    table_free(&slab.keys)
