# Where each word stands in a list. A dict would read a cold string at every probe, and needs an object for each value.

cdef struct WordSlot:
    uint32_t hash  # Python's, which is salted, so that no choice of words can crowd the slots
    int32_t place  # from 1; 0 in an empty slot


cdef struct WordIndex:
    WordSlot* slots  # at most half are taken
    size_t mask


cdef void* resized(void* memory, size_t size) except NULL:
    memory = realloc(memory, size + 1)
    if not memory:
        raise MemoryError()
    return memory


cdef void* duplicated(const void* memory, size_t size) except NULL:
    cdef void* twin = resized(NULL, size)
    return memcpy(twin, memory, size) if size else twin


cdef inline uint32_t word_hash(word) except? 0:
    return <uint32_t>PyObject_Hash(<str?>word)


cdef int index_words(WordIndex* index, list words, size_t room) except -1:
    """Build it anew, for up to `room` words. They are distinct, but for any None."""
    cdef WordIndex fresh = WordIndex(NULL, 1)
    cdef Py_ssize_t place
    while fresh.mask < 2 * room:
        fresh.mask = 2 * fresh.mask + 1
    fresh.slots = <WordSlot*>calloc(fresh.mask + 1, sizeof(WordSlot))
    if not fresh.slots:
        raise MemoryError()
    free(index.slots)
    index[0] = fresh
    for place in range(len(words)):
        if words[place] is not None:
            index_word(index, words[place], place)
    return 0


cdef inline int index_word(WordIndex* index, word, int32_t place) except -1:
    cdef uint32_t hash = word_hash(word)
    cdef size_t at = hash & index.mask
    while index.slots[at].place:
        at = (at + 1) & index.mask
    index.slots[at] = WordSlot(hash, place + 1)
    return 0


cdef inline int32_t find_word(const WordIndex* index, list words, word) except -2:
    """Its place, or -1."""
    cdef uint32_t hash = word_hash(word)
    cdef size_t at = hash & index.mask
    while index.slots[at].place:
        if index.slots[at].hash == hash and tokens_equal(words[index.slots[at].place - 1], word):
            break
        at = (at + 1) & index.mask
    return index.slots[at].place - 1


cdef inline int prefetch_words(const WordIndex* index, tuple words) except -1:
    """So that the cache misses of a text's words overlap."""
    for word in words:
        prefetch(&index.slots[word_hash(word) & index.mask])
    return 0


cdef int unindex_word(WordIndex* index, word, int32_t place) except -1:
    """Later slots move back into the gap, if that is not before the slot of their hash."""
    cdef size_t at, mask = index.mask, gap = word_hash(word) & mask
    while index.slots[gap].place != place + 1:
        gap = (gap + 1) & mask
    at = (gap + 1) & mask
    while index.slots[at].place:
        if (at - index.slots[at].hash) & mask >= (at - gap) & mask:
            index.slots[gap], gap = index.slots[at], at
        at = (at + 1) & mask
    index.slots[gap].place = 0
    return 0
