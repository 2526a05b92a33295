# The words of a corpus, by number. A word is looked up once, as its text comes, so a refit hashes nothing.

cdef enum:
    FEW_WORDS = 64  # a text with no more is rid of its repeats without a set


cdef void* resized(void* memory, size_t size) except NULL:
    memory = realloc(memory, size + 1)
    if not memory:
        raise MemoryError()
    return memory


cdef void* duplicated(const void* memory, size_t size) except NULL:
    cdef void* twin = resized(NULL, size)
    return memcpy(twin, memory, size) if size else twin


def distinct_words(list words not None):
    """A tuple with each word once, in the order of their first appearance."""
    cdef Py_hash_t hashes[FEW_WORDS]
    cdef Py_hash_t hash
    cdef Py_ssize_t j, count = 0
    cdef uint64_t marks = 0
    cdef bint is_new
    if len(words) > FEW_WORDS:
        return tuple(dict.fromkeys(words))
    cdef list kept = []
    for word in words:
        hash, is_new = PyObject_Hash(word), True
        for j in range(count if marks >> (hash & 63) & 1 else 0):
            is_new &= hashes[j] != hash or kept[j] != word
        if is_new:
            kept.append(word)
            hashes[count], marks, count = hash, marks | <uint64_t>1 << (hash & 63), count + 1
    return tuple(kept)


def weights_by_word(list words not None, const Py_ssize_t[::1] chosen not None, const double[::1] weights not None):
    """The words are fetched first, in a loop so tight that their cache misses overlap."""
    cdef Py_ssize_t j
    expect(chosen.shape[0] == weights.shape[0], "number of values")
    for j in range(chosen.shape[0]):
        expect(0 <= chosen[j] < len(words), "number of a word")
    cdef list fetched = [words[chosen[j]] for j in range(chosen.shape[0])]
    return {fetched[j]: weights[j] for j in range(chosen.shape[0])}


@cython.final
@cython.no_gc
cdef class Vocabulary:
    cdef dict numbers  # by word; None in a clone, until it first changes
    cdef list words  # by number; None where it is free
    cdef int32_t* uses  # by number; a free one has the next free one, or -1
    cdef Py_ssize_t room, first_free, count
    cdef int64_t borrowers  # refits and clones that read `words` without the lock, so that a change must go to a copy

    def __cinit__(self):
        self.numbers, self.words, self.first_free = {}, [], -1

    def __dealloc__(self):
        free(self.uses)

    cdef Vocabulary clone(self):
        """It is cheap, since a backup or a key's copy may never change."""
        cdef Vocabulary twin = Vocabulary()
        twin.numbers, twin.words, twin.borrowers, twin.count = None, self.words, 1, self.count
        self.borrowers += 1
        twin.uses = <int32_t*>duplicated(self.uses, len(self.words) * sizeof(int32_t))
        twin.room, twin.first_free = len(self.words), self.first_free
        return twin

    cdef inline int get_ready(self) except -1:
        """Before `use` or `release`."""
        if unlikely(self.numbers is None):
            self.numbers = {word: number for number, word in enumerate(self.words) if word is not None}
        return 0

    cdef int32_t use(self, str word) except -1:
        known = self.numbers.get(word)
        cdef int32_t number = self.number_new(word) if known is None else known
        self.uses[number] += 1
        return number

    cdef int32_t number_new(self, str word) except -1:
        self.own_words()
        if self.first_free < 0:
            if len(self.words) == self.room:
                self.uses = <int32_t*>resized(self.uses, (2 * self.room + 16) * sizeof(int32_t))
                self.room = 2 * self.room + 16
            self.words.append(None)
            self.first_free = len(self.words) - 1
            self.uses[self.first_free] = -1
        cdef int32_t number = self.first_free
        self.numbers[word], self.words[number] = number, word
        self.first_free, self.uses[number] = self.uses[number], 0
        self.count += 1
        return number

    cdef int release(self, int32_t number) except -1:
        self.uses[number] -= 1
        if not self.uses[number]:
            self.own_words()
            del self.numbers[self.words[number]]
            self.words[number], self.uses[number], self.first_free = None, self.first_free, number
            self.count -= 1
        return 0

    cdef inline int own_words(self) except -1:
        if unlikely(self.borrowers):
            self.words, self.borrowers = self.words.copy(), 0
        return 0

    cdef bint is_mostly_free(self) noexcept:
        return len(self.words) > 4 * self.count + 100
