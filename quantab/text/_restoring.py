"""What a TextClassifier has learned of words, read from a snapshot and checked."""

import math
from typing import Any

import numpy as np

from quantab import _core
from quantab.text import _corpus
from quantab.text._corpus import check_wording, expect
from quantab.text._rarity import Bar

_MAX_WEIGHT = 1e100  # so that no text's sum can overflow
_MAX_LABELS = 1 << 50  # of a class, so that the sum over all fits 64 bits


def restore_memory(state: dict[str, Any], capacity: int, classes: int) -> _core.TextMemory:
    """`classes` is the number that the scalar model has."""
    history = _history(state["history"], capacity, classes)
    fit = _fit(state["fit"], history)
    return _core.TextMemory(history, fit, _core.as_flag(state["due"], "due"), state.get("contest"))


def _history(state: dict[str, Any], capacity: int, classes: int) -> _core.Corpus:
    history, examples = _core.Corpus(capacity, _corpus.MAX_HISTORY_CHARACTERS), _core.unpack(state["examples"])
    for words, k, *time in examples:
        check_wording((words, *time))
        history.add(words, _core.as_count(k, "class of a text", 0, classes - 1), *time)
    held, learned = history.learned, _counts(state["learned"], [_MAX_LABELS] * len(state["learned"]))
    expect(len(held) <= len(learned) <= max(classes, 2) and not any(learned[classes:]), "count of labels")
    expect(len(history) == len(examples) and bool(examples) == any(learned), "texts")
    _counts(held, learned)
    history.learned = learned
    return history


def _fit(state: dict[str, Any], history: _core.Corpus) -> _core.Fit:
    learned, held = _counts(state["learned"], history.learned), _counts(state["held"], state["learned"])
    check_wording(((),) if state["time"] is None else ((), state["time"]))
    if "scorers" in state:
        scorers = tuple(_scorer(*fields) for fields in _core.unpack(state["scorers"]))
        expect(2 <= len(scorers) <= len(learned), "number of classes with weights")
    else:
        scorers = (_scorer(state["words"], state["weights"], state["intercept"], state.get("bar", ())),)
    return _core.Fit(scorers, learned, held, state["time"])


def _scorer(packed_words: bytes, packed_weights: bytes, intercept: float, bar: Any) -> _core.Scorer:
    words, weights = list(_core.unpack(packed_words)), np.frombuffer(packed_weights, "<f8")
    check_wording((tuple(words),))
    expect(all(type(x) is float and abs(x) <= _MAX_WEIGHT for x in [*weights.tolist(), intercept]), "weights")
    return _core.Scorer(intercept, words, weights, None if bar == () else _checked(Bar(*bar)))


def _checked(bar: Bar) -> Bar:
    _core.as_count(bar.rare, "rare class", 0, 1)
    expect(all(type(x) is float and math.isfinite(x) for x in bar[1:]) and bar.slope != 0, "bar")
    return bar


def _counts(values: Any, limits: Any) -> tuple[int, ...]:
    """There may be more limits, of classes that came later."""
    expect(2 <= len(values) <= len(limits), "number of classes")
    return tuple(
        _core.as_count(value, "count of labels", 0, limit) for value, limit in zip(values, limits, strict=False)
    )
