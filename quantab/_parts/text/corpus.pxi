# The labelled texts of a TextClassifier, and the sparse products that a refit and a score need. A word is looked up
# once, as its text comes, so a refit hashes nothing. quantab/text/_weighting.py has the mathematics.

@cython.final
@cython.no_gc
cdef class Word:
    cdef str text
    cdef Py_ssize_t uses
    cdef int32_t column  # in the last table


@cython.final
@cython.no_gc
cdef class Example:
    cdef tuple words
    cdef int k
    cdef double time  # NaN for none


def spell_example(Example example not None):
    words = tuple([(<Word>word).text for word in example.words])
    return (words, example.k) if isnan(example.time) else (words, example.k, example.time)


cdef enum:
    RESERVED_PART = 25  # a class keeps one part in so many of the places, however long the other one runs


@cython.final
cdef class Corpus:
    """The newest texts of two classes, within a number of texts and of characters. The caller holds a lock."""

    cdef readonly Py_ssize_t capacity
    cdef public tuple learned  # the texts of each class that have ever come
    cdef Py_ssize_t room  # in characters, counting one more for each word
    cdef Py_ssize_t occurrences
    cdef Py_ssize_t held[2]
    cdef object spared  # texts of a scarce class whose turn to go has come; all are older than those in the queue
    cdef object queue
    cdef dict words

    def __cinit__(self, Py_ssize_t capacity, int32_t characters):
        self.capacity, self.room, self.queue, self.words = capacity, characters, deque(), {}
        self.learned, self.spared = (0, 0), deque()

    def __len__(self):
        return self.held[0] + self.held[1]

    def add(self, tuple words not None, bint k, double time=NAN):
        """Take in a text's distinct words, and let the oldest texts go if there is no room."""
        cdef Example example = Example.__new__(Example)
        example.words, example.k, example.time = tuple([self.use(text) for text in words]), k, time
        self.queue.append(example)
        self.learned = self.learned[0] + 1 - k, self.learned[1] + k
        self.held[example.k] += 1
        while self.held[0] + self.held[1] > self.capacity or self.room < 0:
            example = self.take_oldest()
            self.held[example.k] -= 1
            for word in example.words:
                self.release(<Word>word)

    cdef bint is_scarce(self, Example example) noexcept:
        cdef Py_ssize_t held = self.held[example.k]
        return held <= max(self.capacity // RESERVED_PART, 1) and held < self.held[1 - example.k]

    cdef Example take_oldest(self):
        """Remove the oldest text that is not of a scarce class."""
        if self.spared and not self.is_scarce(self.spared[0]):
            return self.spared.popleft()
        while self.is_scarce(self.queue[0]):
            self.spared.append(self.queue.popleft())
        return self.queue.popleft()

    cdef Word use(self, str text):
        cdef Py_ssize_t size = len(text) + 1
        cdef Word word = self.words.get(text)
        if word is None:
            word = self.words[text] = Word.__new__(Word)
            word.text = text
        word.uses += 1
        self.occurrences += 1
        self.room -= size
        return word

    cdef int release(self, Word word) except -1:
        word.uses -= 1
        self.occurrences -= 1
        self.room += len(word.text) + 1
        if not word.uses:
            del self.words[word.text]
        return 0

    @property
    def last_time(self):
        cdef Example example = self.queue[len(self.queue) - 1]
        return None if isnan(example.time) else example.time

    def examples(self):
        """The arguments of `add` for each text held now, oldest first. They may be read later, without the lock."""
        return map(spell_example, self.spared + self.queue)

    def tabulate(self):
        """Give the words in order of appearance, which texts have which, and each text's class and time (or NaN)."""
        cdef Py_ssize_t i = 0, end = 0, texts = len(self)
        cdef Incidence table = new_incidence(texts, self.occurrences)
        cdef Example example
        cdef list vocabulary = []
        classes, times = np.empty(texts, np.uint8), np.empty(texts)
        cdef uint8_t[::1] class_of = classes
        cdef double[::1] time_of = times
        for word in self.words.values():
            (<Word>word).column = -1
        for example in self.spared + self.queue:
            for word in example.words:
                if (<Word>word).column < 0:
                    (<Word>word).column = len(vocabulary)
                    vocabulary.append((<Word>word).text)
                table.columns[end] = (<Word>word).column
                end += 1
            class_of[i], time_of[i], table.starts[i + 1] = example.k, example.time, end
            i += 1
        table.words = len(vocabulary)
        return vocabulary, table, classes, times


@cython.final
cdef class Incidence:
    """A matrix X of 0 and 1, with a row for each text and a column for each word."""

    cdef Py_ssize_t texts, words
    cdef int32_t[::1] starts, columns  # row i has its ones at columns[starts[i]:starts[i + 1]]

    def select(self, chosen):
        """The matrix of the chosen columns, in that order, and then a column of ones."""
        cdef Py_ssize_t i, j, end = 0
        cdef int32_t ones = len(chosen)
        cdef Incidence part = new_incidence(self.texts, self.columns.shape[0] + self.texts)
        places = np.full(self.words, -1, np.int32)
        places[chosen] = np.arange(ones)
        cdef const int32_t[::1] place_of = places
        for i in range(self.texts):
            for j in range(self.starts[i], self.starts[i + 1]):
                part.columns[end] = place_of[self.columns[j]]
                end += part.columns[end] >= 0  # a branch would be mispredicted
            part.columns[end] = ones
            end += 1
            part.starts[i + 1] = end
        part.words = ones + 1
        return part

    def by_word(self, const double[::1] values not None):
        """X' values: for each word, the sum of the values of the texts that have it."""
        cdef Py_ssize_t i
        expect(values.shape[0] == self.texts, "number of values")
        result = np.zeros(self.words)
        cdef double[::1] sums = result
        with nogil:
            for i in range(self.texts):
                self.spread(i, values[i], sums)
        return result

    def by_text(self, const double[::1] weights not None):
        """X weights: for each text, the sum of its words' weights."""
        cdef Py_ssize_t i
        expect(weights.shape[0] == self.words, "number of values")
        result = np.empty(self.texts)
        cdef double[::1] sums = result
        with nogil:
            for i in range(self.texts):
                sums[i] = self.gather(i, weights)
        return result

    def gram(self, const double[::1] counts not None, const double[::1] weights not None):
        """X' diag(counts) X weights."""
        cdef Py_ssize_t i
        expect(counts.shape[0] == self.texts and weights.shape[0] == self.words, "number of values")
        result = np.zeros(self.words)
        cdef double[::1] sums = result
        with nogil:
            for i in range(self.texts):
                self.spread(i, counts[i] * self.gather(i, weights), sums)
        return result

    cdef inline double gather(self, Py_ssize_t i, const double[::1] weights) noexcept nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(self.starts[i], self.starts[i + 1]):
            total += weights[self.columns[j]]
        return total

    cdef inline void spread(self, Py_ssize_t i, double value, double[::1] sums) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.starts[i], self.starts[i + 1]):
            sums[self.columns[j]] += value


cdef Incidence new_incidence(Py_ssize_t texts, Py_ssize_t ones):
    cdef Incidence table = Incidence.__new__(Incidence)
    table.texts, table.starts, table.columns = texts, np.zeros(texts + 1, np.int32), np.empty(ones, np.int32)
    return table


def weighted_sum(dict weights not None, words):
    """The sum of the weights of the distinct words, in their order. In Python it would be most of a text's cost."""
    cdef double total = 0
    cdef set counted = set()
    for word in words:
        weight = weights.get(word)
        if weight is not None and word not in counted:
            counted.add(word)
            total += PyFloat_AsDouble(weight)
    return total
