# Labels that came before their event, found by id and kept in the order in which they came.

cdef struct EarlyLabel:
    Entry entry
    PyObject* label
    double weight, stamp
    uint32_t older, newer  # record 0 is no record


cdef struct EarlyLabels:
    Table ids
    uint32_t oldest, newest


cdef inline EarlyLabel* early_at(const EarlyLabels* early, int64_t number) noexcept nogil:
    return <EarlyLabel*>index_at(&early.ids.index, number)


cdef inline int64_t early_find(const EarlyLabels* early, uint64_t hash, token) noexcept nogil:
    return index_find(&early.ids.index, hash, token) if early.ids.count else 0


cdef int early_add(EarlyLabels* early, uint64_t hash, token, label, double weight, double stamp) except -1 nogil:
    if not early.ids.end:
        table_init(&early.ids, sizeof(EarlyLabel), LARGE_PAGE)
    cdef int64_t number = table_add(&early.ids, hash, token)
    cdef EarlyLabel* record = early_at(early, number)
    record.label, record.weight, record.stamp = token_keep(label), weight, stamp
    record.older, record.newer = early.newest, 0
    (&early_at(early, early.newest).newer if early.newest else &early.oldest)[0] = number
    early.newest = number
    return 0


cdef void early_remove(EarlyLabels* early, int64_t number) noexcept nogil:
    cdef EarlyLabel* record = early_at(early, number)
    (&early_at(early, record.older).newer if record.older else &early.oldest)[0] = record.newer
    (&early_at(early, record.newer).older if record.newer else &early.newest)[0] = record.older
    token_drop(record.label)
    table_remove(&early.ids, number)


cdef void early_free(EarlyLabels* early) noexcept:
    while early.oldest:
        early_remove(early, early.oldest)
    table_free(&early.ids)


cdef void early_restamp(EarlyLabels* early, double time) noexcept nogil:
    cdef int64_t number = early.oldest
    while number:
        early_at(early, number).stamp = time
        number = early_at(early, number).newer


cdef inline bint early_is_stale(const EarlyLabel* record, const Clock* clock, double now) noexcept nogil:
    return clock.ttl != 0 and is_expired(clock, record.stamp, now)


cdef int write_early(ByteWriter writer, const EarlyLabel* record) except -1:
    write_entry(writer, &record.entry)
    writer.put_token(<object>record.label)
    writer.put(&record.weight, 8)
    return writer.put(&record.stamp, 8)


cdef int read_early(ByteReader reader, EarlyLabels* early, bint takes_weights) except -1:
    cdef double weight = 0, stamp = 0
    while reader.left:
        token, label = reader.get_token(), reader.get_token()
        reader.get(&weight, 8)
        reader.get(&stamp, 8)
        expect(isfinite(stamp) and (0 <= weight <= DBL_MAX if takes_weights else weight == 1), "early label")
        expect(not early_find(early, token_hash(token), token), "early labels: one is there twice")
        early_add(early, token_hash(token), token, label, weight, stamp)
    return 0
