# The words of a corpus, by number. A word is looked up once, as its text comes, so a refit hashes nothing.


cdef int check_numbers(const Py_ssize_t[::1] chosen, Py_ssize_t words) except -1:
    cdef Py_ssize_t j
    cdef bint known = True
    for j in range(chosen.shape[0]):
        known &= <size_t>chosen[j] < <size_t>words
    expect(known, "number of a word")
    return 0


def chosen_words(list words not None, const Py_ssize_t[::1] chosen not None):
    """The loop is so tight that the words' cache misses overlap."""
    cdef Py_ssize_t j
    check_numbers(chosen, len(words))
    return [words[chosen[j]] for j in range(chosen.shape[0])]


@cython.final
@cython.no_gc
cdef class Vocabulary:
    cdef WordIndex numbers  # without slots until the first change
    cdef list words  # by number; None where it is free
    cdef int32_t* uses  # by number; a free one has the next free one, or -1
    cdef Py_ssize_t room, first_free, count
    cdef int64_t borrowers  # refits and clones that read `words` without the lock, so that a change must go to a copy

    def __cinit__(self):
        self.words, self.first_free = [], -1

    def __dealloc__(self):
        free(self.uses)
        free(self.numbers.slots)

    cdef Vocabulary clone(self):
        """It is cheap, since a backup or a key's copy may never change."""
        cdef Vocabulary twin = Vocabulary()
        twin.words, twin.borrowers, twin.count = self.words, 1, self.count
        self.borrowers += 1
        twin.uses = <int32_t*>duplicated(self.uses, len(self.words) * sizeof(int32_t))
        twin.room, twin.first_free = len(self.words), self.first_free
        return twin

    cdef inline int get_ready(self) except -1:
        """Before `use` or `release`."""
        if unlikely(not self.numbers.slots):
            index_words(&self.numbers, self.words, self.count)
        return 0

    cdef int32_t use(self, word) except -1:
        cdef int32_t number = find_word(&self.numbers, self.words, word)
        if number < 0:
            number = self.number_new(word)
        self.uses[number] += 1
        return number

    cdef int32_t number_new(self, word) except -1:
        self.own_words()
        if 2 * <size_t>(self.count + 1) > self.numbers.mask:
            index_words(&self.numbers, self.words, self.count + 1)
        if self.first_free < 0:
            if len(self.words) == self.room:
                self.uses = <int32_t*>resized(self.uses, (2 * self.room + 16) * sizeof(int32_t))
                self.room = 2 * self.room + 16
            self.words.append(None)
            self.first_free = len(self.words) - 1
            self.uses[self.first_free] = -1
        cdef int32_t number = self.first_free
        index_word(&self.numbers, word, number)
        self.words[number] = word
        self.first_free, self.uses[number] = self.uses[number], 0
        self.count += 1
        return number

    cdef int release(self, int32_t number) except -1:
        self.uses[number] -= 1
        if not self.uses[number]:
            self.own_words()
            unindex_word(&self.numbers, self.words[number], number)
            self.words[number], self.uses[number], self.first_free = None, self.first_free, number
            self.count -= 1
        return 0

    cdef inline int own_words(self) except -1:
        if unlikely(self.borrowers):
            self.words, self.borrowers = self.words.copy(), 0
        return 0

    cdef bint is_mostly_free(self) noexcept:
        return len(self.words) > 4 * self.count + 100
