# One score cannot tell three classes apart. There each class has its own, and the highest log odds win: a slope times
# the score, plus the class's bias. Both take a step of softmax regression at each label, on scores from weights that
# have not met its text. So they follow the classes' rates between refits, and are not flattered by the fit.

cdef double FIRST_SLOPE = 2.0, LEAST_SLOPE = 0.25, MOST_SLOPE = 16.0
cdef double SLOPE_RATE = 0.02, BIAS_RATE = 0.02
cdef double MOST_BIAS = 1.0  # so that a class that has stayed away can still win


@cython.final
@cython.no_gc
cdef class Contest:
    """The scratch for one text. The caller holds the lock."""

    cdef double* scores
    cdef double* log_odds
    cdef int count, room
    cdef bint decides  # whatever the number of classes
    cdef Fit fit  # with `words`, what the scores are of: learning a text enters it twice
    cdef tuple words

    def __dealloc__(self):
        free(self.scores)

    cdef double enter(self, Fit fit, tuple words, double slope, tuple biases) except? -1:
        """Give the first class's score: with more than two, half its lead over the best of the others."""
        cdef double rival = -INFINITY
        cdef int k, count = max(len(fit.scorers), 2)
        if count > self.room:
            self.scores = <double*>resized(self.scores, 2 * count * sizeof(double))
            self.log_odds, self.room = self.scores + count, count
        self.count, self.decides = count, len(fit.scorers) > 1
        if fit is not self.fit or words is not self.words:
            self.fit = None
            for k in range(count):
                self.scores[k] = (<Scorer>fit.scorers[k]).score(words) if self.decides or not k else -self.scores[0]
            self.fit, self.words = fit, words
        for k in range(count):
            self.log_odds[k] = slope * self.scores[k] + (<double>biases[k] if k < len(biases) else 0)
            rival = greater(rival, self.scores[k]) if k else rival
        return midway(self.scores[0], -rival) if self.decides else self.scores[0]

    cdef int lift_rare(self, Fit fit) except -1:
        """A rare class whose score passes its bar wins, since least squares would hardly ever let it."""
        cdef double margin, best = self.log_odds[self.winner(self.count)]
        for k in range(self.count if self.decides else 0):
            bar = (<Scorer>fit.scorers[k]).bar
            margin = 0 if bar is None else <double>bar[2] * (self.scores[k] - <double>bar[1])
            if margin > 0:
                self.log_odds[k] = best + lesser(margin, MOST_SLOPE)
        return 0

    cdef int winner(self, int classes) noexcept nogil:
        cdef int k, best = 0
        for k in range(min(classes, self.count)):
            best = k if self.log_odds[k] > self.log_odds[best] else best
        return best

    cdef int overrule(self, int guess, int classes, double* odds) noexcept nogil:
        """Give the guess that stands: the scalar model's with two classes. One that no fit has met cannot win."""
        if classes < 3 - self.decides:
            return guess
        cdef int k, best = self.winner(classes)
        for k in range(classes if odds else 0):
            odds[k] = exp(self.log_odds[k] - self.log_odds[best]) if k < self.count else 0
        return best

    cdef tuple stepped(self, int truth, double slope, tuple biases):
        """The slope and the biases after the text that was entered has turned out to be of the class `truth`."""
        cdef double error, bias, total = 0
        cdef double* odds = self.log_odds
        cdef double best = odds[self.winner(self.count)]
        cdef list moved = []
        cdef int k
        for k in range(self.count):
            odds[k] = exp(odds[k] - best)
            total += odds[k]
        for k in range(self.count):
            error = (k == truth) - odds[k] / total
            slope += SLOPE_RATE * error * self.scores[k]
            bias = BIAS_RATE * error + (<double>biases[k] if k < len(biases) else 0)
            moved.append(lesser(greater(bias, -MOST_BIAS), MOST_BIAS))
        return lesser(greater(slope, LEAST_SLOPE), MOST_SLOPE), tuple(moved)
