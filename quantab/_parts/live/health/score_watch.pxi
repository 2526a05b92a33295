# Scores over recent labels, and the accuracy that recent answers promise. "Recent" stretches until it holds some dozens
# of labels beside those of the commonest class, or a rare class's scores would be noise.

cdef enum:
    MAX_WATCHED_CLASSES = 256
    ODDS_BINS = 256  # eight to an octave
    CONFIDENCE_BINS = 20
    LEAST_HORIZON = 1000
    RARE_LABELS = 50
    LONGER = 20  # the long run, in recent horizons
    PROMISES = 2000


cdef struct ClassScores:  # weights in the ScoreTotals' `unit`, which grows so that nothing here need fade
    double actual, guessed, right
    double by_odds[2][ODDS_BINS]  # the events of other classes and of this one, by the odds that they were given of it


cdef struct ScoreTotals:
    double unit, weight, commonest
    double loss, base, spread  # base: the loss of the classes' rates alone
    double long_loss, long_base, long_weight, worse
    Fading promised
    Fading surplus[CONFIDENCE_BINS]  # by how much answers of each confidence have proved better than they said

assert_saved_size(sizeof(ClassScores), 4120)
assert_saved_size(sizeof(ScoreTotals), 416)


cdef inline int odds_bin(double chance) noexcept nogil:
    cdef double odds = lesser(greater(chance / greater(1 - chance, 1e-9), 2.0 ** -16), 2.0 ** 16 - 1)
    cdef int64_t bits
    memcpy(&bits, &odds, 8)
    return (bits >> 49) - ((1023 - 16) << 3)


cdef inline Fading* surplus_at(ScoreTotals* totals, double confidence) noexcept nogil:
    return &totals.surplus[<int>lesser(confidence * <int>CONFIDENCE_BINS, <int>CONFIDENCE_BINS - 1)]


cdef object class_auc(const ClassScores* scores):
    cdef double below = 0, wins = 0, own = 0
    for i in range(ODDS_BINS):
        wins += scores.by_odds[1][i] * (below + 0.5 * scores.by_odds[0][i])
        below, own = below + scores.by_odds[0][i], own + scores.by_odds[1][i]
    return wins / own / below if own > 0 and below > 0 else None


@cython.final
cdef class ScoreWatch:
    cdef ScoreTotals totals
    cdef Roster tokens  # by place
    cdef ClassScores* classes[MAX_WATCHED_CLASSES]
    cdef double chances[MAX_WATCHED_CLASSES]  # of the event at hand, by place
    cdef int end

    def __cinit__(self):
        self.tokens, self.totals.unit = Roster(), 1

    def __dealloc__(self):
        for place in range(self.end):
            free(self.classes[place])

    cdef int place_for(self, token) except -2 nogil:
        """-1 for a class that there is no room for."""
        cdef int place = self.tokens.place_of(token)
        if place >= 0 or self.end == MAX_WATCHED_CLASSES:
            return place
        cdef ClassScores* scores = <ClassScores*>calloc(sizeof(ClassScores), 1)
        if not scores:
            return -1
        self.tokens.add(token)
        self.classes[self.end], self.end = scores, self.end + 1
        return self.end - 1

    cdef int drop(self, token) except -1:
        cdef int place = self.tokens.place_of(token)
        if place >= 0:
            self.tokens = self.tokens.without(token)
            free(self.classes[place])
            self.end -= 1
            memmove(&self.classes[place], &self.classes[0] + place + 1, (self.end - place) * sizeof(ClassScores*))
        return 0

    cdef inline void promise(self, double confidence) noexcept nogil:
        cdef const Fading* surplus = surplus_at(&self.totals, confidence)
        cdef double correction = surplus.mean * surplus.count / (surplus.count + 10)
        if confidence or self.totals.promised.count:
            fading_add(&self.totals.promised, confidence + correction, PROMISES)

    cdef inline void check_promise(self, double confidence, bint right) noexcept nogil:
        fading_add(surplus_at(&self.totals, confidence), right - confidence, PROMISES)

    cdef int score(self, Chances chances, truth, guess, double weight) except -1 nogil:
        cdef int place, actual = self.place_for(truth), guessed = self.place_for(guess)
        cdef double of_truth = 0
        cdef ClassScores* scores
        memset(self.chances, 0, self.end * sizeof(double))
        for i in range(chances.count):
            place = self.place_for(<object>chances.items[i].token)
            if place >= 0:
                self.chances[place] = chances.items[i].probability
            if place == actual and (place >= 0 or tokens_equal(<object>chances.items[i].token, truth)):
                of_truth = chances.items[i].probability
        weight = lesser(weight, 1e12)
        self.add(actual, of_truth, weight)
        weight *= self.totals.unit
        for place in range(self.end):
            scores = self.classes[place]
            scores.by_odds[place == actual][odds_bin(self.chances[place])] += weight
            scores.guessed += weight * (place == guessed)
            scores.right += weight * (place == actual == guessed)
        return self.rescale_if_due()

    cdef void add(self, int actual, double chance, double weight) noexcept nogil:
        """Count an event's class, and the loss for the chance that it was given."""
        cdef ScoreTotals* totals = &self.totals
        cdef double rare = 1 - totals.commonest / totals.weight if totals.weight > 0 else 1
        cdef double rate = greater(lesser(rare / <int>RARE_LABELS, 1.0 / <int>LEAST_HORIZON), 1.0 / <int>LONG_RUN)
        cdef double before = self.classes[actual].actual / totals.unit if actual >= 0 else 0
        cdef double base = -weight * log((before + 0.5) / (totals.weight + 1))
        totals.unit, totals.weight = totals.unit / (1 - rate), flushed(totals.weight * (1 - rate) + weight)
        totals.long_weight = flushed(totals.long_weight * (1 - rate / <int>LONGER) + weight)
        totals.commonest = flushed(totals.commonest * (1 - rate))
        if actual >= 0:
            self.classes[actual].actual += weight * totals.unit
            totals.commonest = greater(totals.commonest, before * (1 - rate) + weight)
        self.judge(-weight * log(greater(chance, LEAST_CHANCE)), base, rate)

    cdef inline void judge(self, double loss, double base, double rate) noexcept nogil:
        """Worse: the loss has risen, and so has its share of the base's, by a tenth and by more than chance."""
        cdef ScoreTotals* t = &self.totals
        t.long_loss = flushed(t.long_loss * (1 - rate / <int>LONGER) + loss)
        t.long_base = flushed(t.long_base * (1 - rate / <int>LONGER) + base)
        t.loss, t.base = flushed(t.loss * (1 - rate) + loss), flushed(t.base * (1 - rate) + base)
        cdef double usual = t.long_loss / t.long_base if t.long_base > 0 else 1, surprise = loss - usual * base
        cdef double bar = 0.5 if t.worse else 1
        t.spread = flushed(t.spread * (1 - 2 * rate) + surprise * surprise)
        t.worse = (
            t.loss * t.long_weight > (1 + 0.1 * bar) * t.long_loss * t.weight
            and t.loss - usual * t.base > bar * greater(0.1 * t.base, 5 * sqrt(t.spread))
        )

    cdef inline int rescale_if_due(self) except -1 nogil:
        if likely(self.totals.unit <= 1e9):
            return 0
        come_back()
        return self.rescale()

    cdef int rescale(self) except -1 with gil:
        """Also frees the place of a class that has faded away, if places are short."""
        cdef double* weights
        cdef bint full = self.end == MAX_WATCHED_CLASSES
        cdef int place, gone = -1
        for place in range(self.end):
            weights = <double*>self.classes[place]
            for i in range(sizeof(ClassScores) // sizeof(double)):
                weights[i] = flushed(weights[i] / self.totals.unit)
            gone = place if full and self.classes[place].actual < 1e-6 * self.totals.weight else gone
        self.totals.unit = 1
        return gone >= 0 and self.drop(<object>self.tokens.at(gone))

    cdef dict reading(self):
        cdef const ClassScores* scores
        cdef double least = self.totals.unit * self.totals.weight / (4 * <int>LONG_RUN)  # less has faded away
        cdef Fading promised = self.totals.promised
        precision, recall, aucs = {}, {}, []
        for place, token in enumerate(self.tokens.tokens()):
            scores = self.classes[<int>place]
            if scores.guessed > least:
                precision[unseal(token)] = scores.right / scores.guessed
            if scores.actual > least:
                recall[unseal(token)] = scores.right / scores.actual
                aucs.append(class_auc(scores))
        aucs = [auc for auc in aucs if auc is not None]
        return {
            "log_loss": self.totals.loss / self.totals.weight if self.totals.weight > 0 else None,
            "auc": sum(aucs) / len(aucs) if len(aucs) > 1 else None,
            "precision": precision,
            "recall": recall,
            "expected_accuracy": lesser(greater(promised.mean, 0), 1) if promised.count else None,
        }

    cdef int write(self, ByteWriter writer) except -1:
        writer.put(&self.totals, sizeof(ScoreTotals))
        writer.put_int(self.end)
        for place, token in enumerate(self.tokens.tokens()):
            writer.put_token(token)
            writer.put(self.classes[<int>place], sizeof(ClassScores))
        return 0

    cdef int read(self, ByteReader reader) except -1:
        get_finite(reader, &self.totals, sizeof(ScoreTotals))
        expect(self.totals.unit >= 1 and self.totals.weight >= 0, "scores of the monitor")
        for place in range(reader.get_int(0, MAX_WATCHED_CLASSES)):
            expect(self.place_for(reader.get_token()) == place, "classes of the monitor")
            get_finite(reader, self.classes[place], sizeof(ClassScores))
        return 0
