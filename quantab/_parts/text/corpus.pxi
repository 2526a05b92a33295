# The labelled texts of a TextClassifier. A word is looked up once, as its text comes, so a refit hashes nothing.

cdef enum:
    RESERVED_PART = 25  # a class keeps one part in so many of the places, however long the others run


@cython.final
@cython.no_gc
cdef class Example:
    """It never changes, so copies of a corpus share it."""

    cdef bytes numbers  # of its words, as int32
    cdef int k
    cdef double time  # NaN for none

    cdef inline Py_ssize_t size(self) noexcept:
        return len(self.numbers) // sizeof(int32_t)

    cdef inline int32_t* words(self) noexcept:
        return <int32_t*><char*>self.numbers


cdef struct Share:  # of one class
    int64_t learned  # the texts that have ever come
    int32_t held, spared


cdef void* resized(void* memory, size_t size) except NULL:
    memory = realloc(memory, size + 1)
    if not memory:
        raise MemoryError()
    return memory


@cython.final
@cython.no_gc
cdef class Corpus:
    """The newest texts, within a number of texts and of characters. The caller holds a lock."""

    cdef readonly Py_ssize_t capacity
    cdef Py_ssize_t room  # in characters, counting one more for each word
    cdef Py_ssize_t occurrences
    cdef Share* shares
    cdef int classes
    cdef object spared  # texts of scarce classes whose turn to go has come; all are older than those in the queue
    cdef object queue
    cdef dict numbers  # by word
    cdef list words  # by number; None where it is free
    cdef int32_t* uses  # by number; a free one has the next free one, or -1
    cdef Py_ssize_t uses_room, first_free

    def __cinit__(self, Py_ssize_t capacity, int32_t characters):
        self.capacity, self.room, self.queue, self.spared = capacity, characters, deque(), deque()
        self.numbers, self.words, self.first_free = {}, [], -1
        self.widen(2)

    def __dealloc__(self):
        free(self.shares)
        free(self.uses)

    def __len__(self):
        return len(self.queue) + len(self.spared)

    cdef int widen(self, int classes) except -1:
        if classes > self.classes:
            self.shares = <Share*>resized(self.shares, classes * sizeof(Share))
            memset(self.shares + self.classes, 0, (classes - self.classes) * sizeof(Share))
            self.classes = classes
        return 0

    cdef Corpus clone(self):
        cdef Corpus twin = Corpus(self.capacity, self.room)
        twin.widen(self.classes)
        memcpy(twin.shares, self.shares, self.classes * sizeof(Share))
        twin.uses = <int32_t*>resized(NULL, self.uses_room * sizeof(int32_t))
        if self.words:
            memcpy(twin.uses, self.uses, len(self.words) * sizeof(int32_t))
        twin.uses_room, twin.first_free, twin.occurrences = self.uses_room, self.first_free, self.occurrences
        twin.queue, twin.spared = self.queue.copy(), self.spared.copy()
        twin.numbers, twin.words = self.numbers.copy(), self.words.copy()
        return twin

    cdef Corpus without(self, int k):
        """The texts of the other classes, as if no more had ever come."""
        cdef Corpus rest = Corpus(self.capacity, self.room + sum([
            self.uses[number] * (len(word) + 1) for word, number in self.numbers.items()
        ]))
        cdef Example example
        rest.widen(self.classes - (k < self.classes))
        for example in self.spared + self.queue:
            if example.k != k:
                rest.add(self.spell(example), index_after_drop(example.k, k), example.time)
        return rest

    @property
    def learned(self):
        """The texts of each class that have ever come."""
        return tuple([self.shares[k].learned for k in range(self.classes)])

    @learned.setter
    def learned(self, counts):
        self.widen(len(counts))
        for k, count in enumerate(counts):
            self.shares[<int>k].learned = count

    cpdef add(self, tuple words, int k, double time=NAN):
        """Take in a text's distinct words, and let the oldest texts go if there is no room."""
        cdef Example example = Example.__new__(Example)
        cdef Py_ssize_t j
        expect(0 <= k < MAX_CLASSES, "class of a text")
        self.widen(k + 1)
        example.numbers, example.k, example.time = PyBytes_FromStringAndSize(NULL, 4 * len(words)), k, time
        for j in range(len(words)):
            example.words()[j] = self.use(words[j])
        self.queue.append(example)
        self.shares[k].learned += 1
        self.shares[k].held += 1
        while len(self) > self.capacity or self.room < 0:
            example = self.take_oldest()
            self.shares[example.k].held -= 1
            for j in range(example.size()):
                self.release(example.words()[j])

    cdef Example take_oldest(self):
        """Remove the oldest text that is not of a scarce class."""
        cdef Py_ssize_t plenty = 0, place = 0  # a class with fewer texts is scarce
        cdef bint any_spared = False
        cdef Example example
        for k in range(self.classes):
            plenty = max(plenty, <Py_ssize_t>self.shares[k].held)
        plenty = min(plenty, 1 + max(self.capacity // max(<int>RESERVED_PART, 2 * self.classes), 1))
        for k in range(self.classes):
            any_spared |= self.shares[k].spared > 0 and self.shares[k].held >= plenty
        if any_spared:
            for example in self.spared:
                if self.shares[example.k].held >= plenty:
                    break
                place += 1
            del self.spared[place]
            self.shares[example.k].spared -= 1
            return example
        while True:
            example = self.queue.popleft()
            if self.shares[example.k].held >= plenty:
                return example
            self.spared.append(example)
            self.shares[example.k].spared += 1

    cdef int32_t use(self, str word) except -1:
        known = self.numbers.get(word)
        cdef int32_t number = self.number_new(word) if known is None else known
        self.uses[number] += 1
        self.occurrences += 1
        self.room -= len(word) + 1
        return number

    cdef int32_t number_new(self, str word) except -1:
        if self.first_free < 0:
            if len(self.words) == self.uses_room:
                self.uses = <int32_t*>resized(self.uses, (2 * self.uses_room + 16) * sizeof(int32_t))
                self.uses_room = 2 * self.uses_room + 16
            self.words.append(None)
            self.first_free = len(self.words) - 1
            self.uses[self.first_free] = -1
        cdef int32_t number = self.first_free
        self.numbers[word], self.words[number] = number, word
        self.first_free, self.uses[number] = self.uses[number], 0
        return number

    cdef int release(self, int32_t number) except -1:
        cdef str word = self.words[number]
        self.uses[number] -= 1
        self.occurrences -= 1
        self.room += len(word) + 1
        if not self.uses[number]:
            del self.numbers[word]
            self.words[number], self.uses[number], self.first_free = None, self.first_free, number
        return 0

    cdef double last_time(self) except? -1:
        return (<Example>self.queue[len(self.queue) - 1]).time if self.queue else NAN

    cdef tuple spell(self, Example example):
        return tuple([self.words[example.words()[j]] for j in range(example.size())])

    cpdef list examples(self):
        """The arguments of `add` for each text, oldest first."""
        cdef Example example
        return [
            (self.spell(example), example.k) if isnan(example.time) else (self.spell(example), example.k, example.time)
            for example in self.spared + self.queue
        ]

    def tabulate(self):
        """Give the words in order of appearance, which texts have which, and each text's class and time (or NaN)."""
        cdef Py_ssize_t j, i = 0, end = 0, texts = len(self)
        cdef Incidence table = new_incidence(texts, self.occurrences)
        cdef Sparse x = table.x
        cdef Example example
        classes, times = np.empty(texts, np.intp), np.empty(texts)
        cdef Py_ssize_t[::1] class_of = classes
        cdef double[::1] time_of = times
        for part in self.spared, self.queue:
            for example in part:
                memcpy(x.columns + end, example.words(), len(example.numbers))
                for j in range(end, end + example.size()):
                    x.rows[j] = i
                end += example.size()
                class_of[i], time_of[i] = example.k, example.time
                i += 1
        return self.renumber(&table.x), table, classes, times

    cdef list renumber(self, Sparse* table):
        """Turn the words' numbers, which depend on texts that have gone, into columns. Gives each column's word."""
        cdef int32_t[::1] column_of = np.full(len(self.words), -1, np.int32)
        cdef int32_t[::1] number_of = np.empty(len(self.words) + 1, np.int32)
        cdef int32_t* columns = table.columns
        cdef int32_t number, is_new, count = 0
        cdef Py_ssize_t j
        for j in range(table.ones):  # a branch would be mispredicted
            number = number_of[count] = columns[j]
            is_new = column_of[number] < 0
            columns[j] = column_of[number] = column_of[number] + is_new * (count + 1)
            count += is_new
        table.words = count
        return [self.words[number_of[j]] for j in range(count)]
