# Finding a record by its token. A dict would stall one unlucky call to rehash everything; this is linear hashing, which
# splits a few buckets for each new record. Chains run from the newest record to the oldest and end below `floor`, so a
# queue forgets its oldest record by raising the floor. Records are numbered from 1.
#
# A link is a record's number above a byte of marks. Each hash has two marks, and a link has those of every record from
# there on. So the search for a new id, which is the usual one, seldom visits a record that is out of the cache.

cdef enum:
    MARK_BITS = 8
    ALL_MARKS = (1 << MARK_BITS) - 1
    RUN_OF_HASHES = 1024
    SPARE_BUCKETS = 1 << 14  # while they fit the cache, emptier buckets save mispredicted steps along the chains

cdef int64_t MAX_RECORD_NUMBER = INT64_MAX >> MARK_BITS


cdef struct Entry:
    uint64_t hash
    PyObject* token  # None stands for the small int that equals `hash`; NULL marks a vacant record
    int64_t next  # a link


cdef struct Index:
    Pages records  # each begins with an Entry
    Pages buckets
    int64_t size  # buckets in use
    int64_t mask
    int64_t floor


cdef uint64_t HASH_SEED = <uint64_t>PyObject_Hash("quantab")


cdef void index_init(Index* index, int64_t stride, int64_t page_bytes, int64_t first) noexcept nogil:
    pages_init(&index.records, stride, page_bytes, first)
    pages_init(&index.buckets, sizeof(int64_t), page_bytes, 0)
    index.size = index.mask = 0
    index.floor = first


cdef void index_free(Index* index) noexcept nogil:
    pages_free(&index.records)
    pages_free(&index.buckets)


cdef inline Entry* index_at(const Index* index, int64_t number) noexcept nogil:
    return <Entry*>pages_at(&index.records, number)


cdef inline uint64_t spread(uint64_t hash) noexcept nogil:
    """Scatter ints of any pattern, but keep runs together: ids often count up, and that saves cache misses."""
    cdef uint64_t run = ((hash // <uint64_t>RUN_OF_HASHES) ^ HASH_SEED) * GOLDEN
    return hash + (((run ^ (run >> 32)) * GOLDEN) >> 32)


cdef inline int64_t* index_bucket(const Index* index, uint64_t hash) noexcept nogil:
    cdef int64_t bucket = spread(hash) & index.mask
    return <int64_t*>pages_at(&index.buckets, bucket & (index.mask >> (bucket >= index.size)))


cdef inline int64_t marks_of(uint64_t hash) noexcept nogil:
    cdef uint64_t mixed = hash * GOLDEN
    return 1 << (mixed >> 61) | 1 << (mixed >> 58 & 7)


cdef inline bint may_lead_to(const Index* index, int64_t link, uint64_t hash) noexcept nogil:
    """In one branch, not two: together the tests are easy to predict, and alone neither is."""
    return (link >> MARK_BITS) & -<int64_t>(not marks_of(hash) & ~link) >= index.floor


cdef inline int64_t first_link(const Index* index, uint64_t hash) noexcept nogil:
    return index_bucket(index, hash)[0] if likely(index.size) else -1


cdef inline bint entry_matches(const Entry* entry, uint64_t hash, token) noexcept nogil:
    """As in an entry, None may stand for the small int that equals `hash`."""
    if entry.hash != hash or not entry.token:
        return False
    if entry.token == <PyObject*>token:
        return True
    if entry.token == <PyObject*>None:
        return likely(is_small(token)) or equals_small_int(token, hash)
    return equals_small_int(<object>entry.token, hash) if token is None else tokens_equal(<object>entry.token, token)


cdef inline object entry_token(const Entry* entry):
    if entry.token == <PyObject*>None:
        return <int64_t>entry.hash
    return <object>entry.token


cdef int write_entry(ByteWriter writer, const Entry* entry) except -1:
    if entry.token == <PyObject*>None:
        return writer.put_tagged(TAG_INT, entry.hash)
    return writer.put_token(<object>entry.token if entry.token else None)


cdef inline int64_t index_find(const Index* index, uint64_t hash, token) noexcept nogil:
    """The number of the record, or 0."""
    return index_follow(index, first_link(index, hash), hash, token)


cdef inline int64_t index_follow(const Index* index, int64_t link, uint64_t hash, token) noexcept nogil:
    cdef Entry* entry
    while may_lead_to(index, link, hash):
        entry = index_at(index, link >> MARK_BITS)
        if entry_matches(entry, hash, token):
            return link >> MARK_BITS
        link = entry.next
    return 0


cdef inline void index_prefetch(const Index* index, uint64_t hash) noexcept nogil:
    if likely(index.size):
        prefetch(index_bucket(index, hash))


cdef inline void index_prefetch_record(const Index* index, uint64_t hash) noexcept nogil:
    """For a hash whose bucket has been fetched."""
    cdef int64_t link = first_link(index, hash)
    if may_lead_to(index, link, hash):
        prefetch(index_at(index, link >> MARK_BITS))


cdef inline bint index_reserve(Index* index, int64_t number, int64_t count) noexcept nogil:
    """Make room for record `number`, which brings the index to `count` records."""
    while unlikely(index.size < 2 * count + min(6 * count, <int64_t>SPARE_BUCKETS)):
        if not index_split(index):
            return False
    return pages_reach(&index.records, number)


cdef bint index_split(Index* index) noexcept nogil:
    cdef int64_t new = index.size, link
    cdef Entry* entry
    cdef int64_t* tails[2]
    cdef int side
    if not pages_reach(&index.buckets, new):
        return False
    if new > index.mask:
        index.mask = 2 * index.mask + 1
    index.size += 1
    tails[0] = <int64_t*>pages_at(&index.buckets, new & (index.mask >> 1))
    tails[1] = <int64_t*>pages_at(&index.buckets, new)
    link = tails[0][0] if new else 0
    while link >> MARK_BITS >= index.floor:
        entry = index_at(index, link >> MARK_BITS)
        side = <int64_t>(spread(entry.hash) & index.mask) == new
        tails[side][0] = link
        tails[side] = &entry.next
        link = entry.next
    tails[0][0] = tails[1][0] = 0
    return True


cdef inline void index_link(Index* index, Entry* entry, int64_t number, uint64_t hash, token) noexcept nogil:
    index_link_at(index, index_bucket(index, hash), entry, number, hash, token)


cdef inline void index_link_at(
    Index* index, int64_t* bucket, Entry* entry, int64_t number, uint64_t hash, token
) noexcept nogil:
    entry.hash, entry.token, entry.next = hash, <PyObject*>None if is_small(token) else token_keep(token), bucket[0]
    cdef int64_t inherited = entry.next & ALL_MARKS & -<int64_t>(entry.next >> MARK_BITS >= index.floor)
    bucket[0] = number << MARK_BITS | marks_of(hash) | inherited


cdef inline void entry_vacate(Entry* entry) noexcept nogil:
    token_drop(entry.token)
    entry.token = NULL


# A table is an index whose records leave in any order; their numbers are used again.

cdef struct Table:
    Index index
    int64_t count
    int64_t end
    int64_t vacant  # a chain of plain numbers through Entry.next


cdef void table_init(Table* table, int64_t stride, int64_t page_bytes) noexcept nogil:
    index_init(&table.index, stride, page_bytes, 1)
    table.count, table.end, table.vacant = 0, 1, 0


cdef int64_t table_add(Table* table, uint64_t hash, token) except 0 nogil:
    cdef int64_t number = table.vacant or table.end
    if not index_reserve(&table.index, number, table.count + 1):
        raise_memory_error()
    cdef Entry* entry = index_at(&table.index, number)
    if table.vacant:
        table.vacant = entry.next
    else:
        table.end += 1
    table.count += 1
    index_link(&table.index, entry, number, hash, token)
    return number


cdef void table_remove(Table* table, int64_t number) noexcept nogil:
    cdef Entry* entry = index_at(&table.index, number)
    cdef int64_t* link = index_bucket(&table.index, entry.hash)
    while link[0] >> MARK_BITS != number:
        link = &index_at(&table.index, link[0] >> MARK_BITS).next
    link[0] = entry.next
    entry_vacate(entry)
    table.count -= 1
    if number == table.end - 1:
        table.end -= 1
    else:
        entry.next, table.vacant = table.vacant, number


cdef void table_free(Table* table) noexcept:
    cdef int64_t number
    for number in range(1, table.end):
        entry_vacate(index_at(&table.index, number))
    index_free(&table.index)
