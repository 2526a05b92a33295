# Checks on an AutoClassifier from a snapshot. The kernels keep scores and weights in range whatever else it holds.

cdef bint floats_within(const void* floats, size_t size, float least, float most) noexcept nogil:
    cdef size_t i
    cdef bint sound = True
    for i in range(size // sizeof(float)):
        sound &= least <= (<const float*>floats)[i] <= most
    return sound


cdef bint auto_feature_is_sound(const AutoFeature* feature) noexcept nogil:
    cdef bint seeded = feature.changes != 0
    cdef int i
    for i in range(RECENT):
        if not fabs(feature.recent[i]) <= SHRINK * DBL_MAX:
            return False
    return (
        fabs(feature.origin) <= SHRINK * DBL_MAX
        and fabs(feature.previous) + fabs(feature.anchor) <= DBL_MAX
        and seeded * DBL_MIN <= feature.unit <= SHRINK * DBL_MAX
        and floats_within(feature.level, sizeof(feature.level), -1e12, 1e12)
        and floats_within(feature.spread, sizeof(feature.spread), seeded * 1e-12, 1e12)
        and 0 <= feature.seen <= 1e12
        and (not seeded or 1 <= feature.changes <= 1e12)
        and 0 <= feature.leaps < LEAPS
        and 0 <= feature.crawls < CRAWLS
        and 0 <= feature.relevance <= 1e12
    )


cdef bint auto_class_is_sound(const AutoClass* group, int64_t size, int features) noexcept nogil:
    cdef const AutoCell* cell
    cdef int j
    for j in range(features):
        cell = auto_cells(group) + j
        if cell.seen < 0 or not floats_within(cell.width, sizeof(cell.width), 1e-3 * group.started, 1e3):
            return False
    return (
        group.started in (0, 1)
        and group.share >= 0
        and floats_within(group, size, -1e12, 1e12)
        and floats_within(group.lasting, sizeof(group.lasting), 0, 1e12)
        and floats_within(group.fleeting, sizeof(group.fleeting), 0, 1e12)
    )


cdef bint auto_is_sound(const Spec* spec, const State* state) noexcept nogil:
    cdef Auto model = auto_parts(spec, state)
    cdef const AutoHead* head = model.head
    cdef int j, k
    for j in range(model.features):
        if not auto_feature_is_sound(&model.feature[j]):
            return False
    for k in range(model.classes):
        if not auto_class_is_sound(auto_class(&model, k), spec.class_bytes, model.features):
            return False
    return (
        floats_within(head.weight, sizeof(head.weight), -MOST_WEIGHT, MOST_WEIGHT)
        and floats_within(head.doubt, sizeof(head.doubt), -1e12, 1e12)
        and floats_within(head.record, sizeof(head.record), 0, 1)
        and 0 <= head.judged <= head.labels <= 1e12
    )


cdef bint auto_note_is_sound(const Spec* spec, const State* state, const void* memory) noexcept nogil:
    cdef const AutoNote* note = <const AutoNote*>memory
    cdef const AutoSighting* sighting
    cdef Py_ssize_t j
    for j in range(spec.features):
        sighting = auto_sightings(note) + j
        if fabs(sighting.x) == INFINITY or not fabs(sighting.medium) + fabs(sighting.fast) <= 2 * VIEW_LIMIT:
            return False
    return (
        0 <= note.near_prototype[0] < PROTOTYPES
        and 0 <= note.near_prototype[1] < PROTOTYPES
        and 0 <= note.classes <= <int>MAX_CLASSES
        and isfinite(note.crowd)
    )
