# The labelled texts of a TextClassifier, oldest first, in flat memory. One that goes leaves a gap, until gaps are half.

cdef enum:
    RESERVED_PART = 25  # a class keeps one part in so many of the places, however long the others run
    GONE = -1


cdef struct Example:
    int32_t start, size  # of its words' numbers
    int32_t characters  # counting one more for each word
    int32_t k  # its class, or GONE
    double time  # NaN for none


cdef struct Share:  # of one class
    int64_t learned  # the texts that have ever come
    int32_t held, spared


cdef struct Extent:
    Py_ssize_t held, end  # without the gaps, and with them


@cython.final
@cython.no_gc
cdef class Corpus:
    """The newest texts, within a number of texts and of characters. The caller holds a lock."""

    cdef readonly Py_ssize_t capacity
    cdef Py_ssize_t most_characters, characters
    cdef Vocabulary vocabulary
    cdef Example* items
    cdef int32_t* numbers
    cdef Extent texts, words
    cdef Py_ssize_t text_room, word_room
    cdef Py_ssize_t next_to_go  # the texts before it were spared, as their classes were scarce
    cdef Share* shares
    cdef int classes

    def __cinit__(self, Py_ssize_t capacity, int32_t characters):
        self.capacity, self.most_characters, self.vocabulary = capacity, characters, Vocabulary()
        self.widen(2)

    def __dealloc__(self):
        free(self.items)
        free(self.numbers)
        free(self.shares)

    def __len__(self):
        return self.texts.held

    cdef int widen(self, int classes) except -1:
        if classes > self.classes:
            self.shares = <Share*>resized(self.shares, classes * sizeof(Share))
            memset(self.shares + self.classes, 0, (classes - self.classes) * sizeof(Share))
            self.classes = classes
        return 0

    cdef Corpus clone(self):
        cdef Corpus twin = Corpus(self.capacity, self.most_characters)
        twin.widen(self.classes)
        memcpy(twin.shares, self.shares, self.classes * sizeof(Share))
        twin.items = <Example*>duplicated(self.items, self.texts.end * sizeof(Example))
        twin.numbers = <int32_t*>duplicated(self.numbers, self.words.end * sizeof(int32_t))
        twin.texts, twin.words, twin.text_room, twin.word_room = self.texts, self.words, self.texts.end, self.words.end
        twin.characters, twin.next_to_go, twin.vocabulary = self.characters, self.next_to_go, self.vocabulary.clone()
        return twin

    cdef Corpus without(self, int k):
        """The texts of the other classes, as if no more had ever come."""
        cdef Corpus rest = Corpus(self.capacity, self.most_characters)
        rest.widen(self.classes - (k < self.classes))
        for i in range(self.texts.end):
            if self.items[i].k != GONE and self.items[i].k != k:
                rest.add(self.spell(i), index_after_drop(self.items[i].k, k), self.items[i].time)
        return rest

    @property
    def held(self):
        """The texts of each class that are here now."""
        return tuple([self.shares[k].held for k in range(self.classes)])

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
        expect(0 <= k < MAX_CLASSES, "class of a text")
        self.widen(k + 1)
        self.reserve(len(words))
        self.vocabulary.get_ready()
        prefetch_words(&self.vocabulary.numbers, words)
        cdef Example example = Example(self.words.end, 0, 0, k, time)
        for word in words:
            self.numbers[example.start + example.size] = self.vocabulary.use(word)
            example.size += 1
            example.characters += len(<str>word) + 1
        self.items[self.texts.end] = example
        self.count(&example, 1)
        self.texts.end += 1
        self.words.end += example.size
        self.shares[k].learned += 1
        while self.texts.held > self.capacity or self.characters > self.most_characters:
            self.remove(self.oldest_unspared())

    cdef inline void count(self, const Example* example, int sign) noexcept:
        self.shares[example.k].held += sign
        self.texts.held += sign
        self.words.held += sign * example.size
        self.characters += sign * example.characters

    cdef int reserve(self, Py_ssize_t size) except -1:
        if self.texts.end > 2 * self.texts.held or self.words.end > 2 * self.words.held:
            self.close_gaps()
        if self.texts.end == self.text_room:
            self.items = <Example*>resized(self.items, (self.texts.end * 3 // 2 + 1) * sizeof(Example))
            self.text_room = self.texts.end * 3 // 2 + 1
        if self.words.end + size > self.word_room or not self.numbers:
            self.numbers = <int32_t*>resized(self.numbers, (self.words.end * 3 // 2 + size) * sizeof(int32_t))
            self.word_room = self.words.end * 3 // 2 + size
        return 0

    cdef void close_gaps(self) noexcept:
        cdef Py_ssize_t i, texts = 0, words = 0, spared = 0
        cdef Py_ssize_t run = 0, run_start = 0  # the words that lie together, and have yet to move
        cdef Example example
        for i in range(self.texts.end):
            example = self.items[i]
            if example.k == GONE:
                continue
            if example.start != run_start + run:
                memmove(self.numbers + words - run, self.numbers + run_start, run * sizeof(int32_t))
                run, run_start = 0, example.start
            example.start = words
            self.items[texts] = example
            texts, words, run = texts + 1, words + example.size, run + example.size
            spared += i < self.next_to_go
        if run:
            memmove(self.numbers + words - run, self.numbers + run_start, run * sizeof(int32_t))
        self.texts.end, self.words.end, self.next_to_go = texts, words, spared

    cdef Example* oldest_unspared(self) noexcept:
        """The oldest text that is not of a scarce class. It must then be removed."""
        cdef Py_ssize_t plenty = 0  # a class with fewer texts is scarce
        cdef bint any_spared = False
        cdef Example* example = self.items
        for k in range(self.classes):
            plenty = max(plenty, <Py_ssize_t>self.shares[k].held)
        plenty = min(plenty, 1 + max(self.capacity // max(<int>RESERVED_PART, 2 * self.classes), 1))
        for k in range(self.classes):
            any_spared |= self.shares[k].spared > 0 and self.shares[k].held >= plenty
        if any_spared:
            while example.k == GONE or self.shares[example.k].held < plenty:
                example += 1
            self.shares[example.k].spared -= 1
            return example
        while True:
            example = self.items + self.next_to_go
            self.next_to_go += 1
            if self.shares[example.k].held >= plenty:
                return example
            self.shares[example.k].spared += 1

    cdef int remove(self, Example* example) except -1:
        self.count(example, -1)
        example.k = GONE
        for j in range(example.start, example.start + example.size):
            self.vocabulary.release(self.numbers[j])
        return 0

    cdef double last_time(self) noexcept:
        return self.items[self.texts.end - 1].time if self.texts.end else NAN

    cdef tuple spell(self, Py_ssize_t i):
        cdef const int32_t* numbers = self.numbers + self.items[i].start
        return tuple([self.vocabulary.words[numbers[j]] for j in range(self.items[i].size)])

    cpdef list examples(self):
        """The arguments of `add` for each text, oldest first."""
        cdef Example* items = self.items
        return [
            (self.spell(i), items[i].k) if isnan(items[i].time) else (self.spell(i), items[i].k, items[i].time)
            for i in range(self.texts.end) if items[i].k != GONE
        ]

    def tabulate(self):
        """Lend the word of each column (or None), and give which texts have which, and their classes and times."""
        cdef Py_ssize_t i
        self.close_gaps()
        if self.vocabulary.is_mostly_free():  # as after a burst of long texts, which would slow every later refit
            self.number_anew()
        cdef Incidence table = new_incidence(self.texts.end, len(self.vocabulary.words), self.numbers, self.words.end)
        classes, times = np.empty(self.texts.end, np.intp), np.empty(self.texts.end)
        cdef Py_ssize_t[::1] class_of = classes
        cdef double[::1] time_of = times
        for i in range(self.texts.end):
            class_of[i], time_of[i] = self.items[i].k, self.items[i].time
            table.x.starts[i] = self.items[i].start
        table.index()
        self.vocabulary.borrowers += 1
        return self.vocabulary.words, table, classes, times

    def take_back(self, list words):
        """What `tabulate` lent will be read no more. Without this call, the next new word costs a copy."""
        self.vocabulary.borrowers -= words is self.vocabulary.words

    cdef int number_anew(self) except -1:
        cdef Vocabulary vocabulary = Vocabulary()
        cdef int32_t[::1] numbers = np.empty(self.words.end + 1, np.int32)
        vocabulary.get_ready()
        for j in range(self.words.end):
            numbers[j] = vocabulary.use(self.vocabulary.words[self.numbers[j]])
        memcpy(self.numbers, &numbers[0], self.words.end * sizeof(int32_t))
        self.vocabulary = vocabulary
        return 0
