# What a live call gives back, and what it counts.

cdef double RECENT_RATE = 0.01


class Outcome(enum.StrEnum):
    """What became of a label."""

    __module__ = "quantab"

    CORRECT = "correct"
    WRONG = "wrong"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"
    LATE = "late"
    EARLY = "early"


Prediction = namedtuple("Prediction", ["label", "probabilities"], module="quantab")
Prediction.__doc__ = "An event's class, or None, and a dict of each class's probability at the same instant."

cdef object PREDICTION = Prediction
cdef object NEW_TUPLE = tuple.__new__  # a named tuple's own __new__ is Python

cdef enum:  # outcomes first
    WRONG, CORRECT, DUPLICATE, CONFLICT, UNKNOWN, LATE, EARLY, DROPPED, DEFAULTED, WILD_TIMES, COUNTERS

cdef tuple OUTCOMES = (
    Outcome.WRONG, Outcome.CORRECT, Outcome.DUPLICATE, Outcome.CONFLICT, Outcome.UNKNOWN, Outcome.LATE, Outcome.EARLY,
)
cdef object used_by_every_thread
for used_by_every_thread in (*OUTCOMES, OUTCOMES, PREDICTION, NEW_TUPLE, ONE, UUID_MARK, UUID_SAFETY):
    make_immortal(used_by_every_thread)
# Not dicts: without the GIL, going through one takes a lock of its own, which a fork can leave held for good.
cdef tuple FIRST_COUNTERS = (
    ("wrong", WRONG), ("correct", CORRECT), ("duplicates", DUPLICATE), ("conflicts", CONFLICT), ("unknown", UNKNOWN),
    ("dropped", DROPPED),
)
cdef tuple LATER_COUNTERS = (("late", LATE), ("defaulted", DEFAULTED), ("wild_times", WILD_TIMES))  # saved unless 0


cdef struct Scores:
    int64_t counts[COUNTERS]
    double recent_correct, recent_scored


cdef inline int scores_add(Scores* scores, bint correct) noexcept nogil:
    scores.counts[correct] += 1
    # Subnormal numbers, where a long run of wrong guesses would lead, are slow.
    scores.recent_correct = greater((1 - RECENT_RATE) * scores.recent_correct + correct, 1e-300)
    scores.recent_scored = (1 - RECENT_RATE) * scores.recent_scored + 1
    return correct


cdef inline int scores_count(Scores* scores, int counter) noexcept nogil:
    scores.counts[counter] += 1
    return counter


cdef inline int64_t scores_total(const Scores* scores) noexcept nogil:
    return scores.counts[<int>CORRECT] + scores.counts[<int>WRONG]


cdef dict scores_by_name(const Scores* scores, bint with_zeros):
    counts = {name: scores.counts[<int>i] for name, i in FIRST_COUNTERS}
    later = {name: scores.counts[<int>i] for name, i in LATER_COUNTERS}
    return counts | {name: count for name, count in later.items() if count or with_zeros}


cdef int restore_scores(Scores* scores, state) except -1:
    for name, i in FIRST_COUNTERS + LATER_COUNTERS:
        count = state["counts"][name] if (name, i) in FIRST_COUNTERS else state["counts"].get(name, 0)
        scores.counts[<int>i] = as_count(count, name, 0, INT64_MAX // 8)
    scores.recent_correct, scores.recent_scored = [as_finite(value, "recent") for value in state["recent"]]
    expect(0 <= scores.recent_correct <= scores.recent_scored, "counts")
    return expect((scores.recent_scored > 0) == (scores_total(scores) > 0), "counts")
