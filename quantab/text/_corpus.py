"""What a TextClassifier has learned: the newest labelled texts, and the weights that were last fitted to them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.text._rarity import Bar
from quantab.text._weighting import Floats

# A text's distinct words, and then its time if it has one.
Wording = tuple[Any, ...]

MAX_HISTORY_CHARACTERS = 10_000_000
_MAX_WEIGHT = 1e100  # so that no text's sum can overflow
_MAX_LABELS = 1 << 62
_MOST_HALVINGS = 3  # of a class's newest text, so that a class that stays away is not forgotten


@dataclass(frozen=True)
class Fit:
    weights: dict[str, float] = field(default_factory=dict)
    intercept: float = 0.0
    learned: tuple[int, ...] = (0, 0)  # labels of each class that had come
    held: tuple[int, ...] = (0, 0)  # those of them that were in the history
    time: float | None = None
    bar: Bar | None = None

    def export(self) -> dict[str, Any]:
        return {
            "words": _core.pack(self.weights),
            "weights": np.array(list(self.weights.values()), "<f8").tobytes(),
            "intercept": self.intercept,
            "learned": self.learned,
            "held": self.held,
            "time": self.time,
            **({} if self.bar is None else {"bar": tuple(self.bar)}),
        }

    @classmethod
    def restore(cls, state: dict[str, Any], history: _core.Corpus) -> Self:
        words, values = _core.unpack(state["words"]), np.frombuffer(state["weights"], "<f8").tolist()
        check_wording((tuple(words),) if state["time"] is None else (tuple(words), state["time"]))
        learned, held = _counts(state["learned"], history.learned), _counts(state["held"], state["learned"])
        _expect(len(words) == len(values) and (all(held) or not words), "weights")
        _expect(all(type(x) is float and abs(x) <= _MAX_WEIGHT for x in [*values, state["intercept"]]), "weights")
        bar = Bar(*state["bar"]) if "bar" in state else None
        if bar is not None:
            _core.as_count(bar.rare, "rare class", 0, 1)
            _expect(all(held) and all(type(x) is float and math.isfinite(x) for x in bar[1:]) and bar.slope != 0, "bar")
        return cls(dict(zip(words, values, strict=True)), state["intercept"], learned, held, state["time"], bar)


def make_history(capacity: int, examples: Iterable[Any] = (), learned: tuple[int, ...] = (0, 0)) -> _core.Corpus:
    history = _core.Corpus(capacity, MAX_HISTORY_CHARACTERS)
    for example in examples:
        history.add(*example)
    history.learned = learned
    return history


def restore_history(state: dict[str, Any], capacity: int, classes: int) -> _core.Corpus:
    examples, held = _core.unpack(state["examples"]), [0, 0]
    for words, k, *time in examples:
        check_wording((words, *time))
        held[_core.as_count(k, "class of a text", 0, classes - 1)] += 1
    first, second = _counts(state["learned"], (_MAX_LABELS, _MAX_LABELS))
    history = make_history(capacity, examples, (first, second))
    _expect(len(history) == len(examples) and first >= held[0] and second >= held[1], "texts")
    _expect(bool(examples) == bool(first + second) and (classes == 2 or not second), "count of labels")
    return history


def present(times: Floats, fresh: int, leap: float) -> float | None:
    """The latest time among the `fresh` newest texts, but at most `leap` past the next, lest one wild time count."""
    newest = times[-max(fresh, 2) :]
    latest: list[float] = np.sort(newest[~np.isnan(newest)])[-2:].tolist()
    return min(latest[-1], latest[0] + leap) if latest else None


def fade(
    classes: NDArray[np.uint8], times: Floats, now: float | None, half_life: int | None, half_life_time: float | None
) -> Floats:
    """What each text still counts."""
    halvings = np.arange(len(times))[::-1] / (half_life or math.inf)
    if half_life_time and now is not None:
        with np.errstate(over="ignore"):
            halvings += np.fmax(now - times, 0) / half_life_time  # a text without a time has no age
    halvings = np.minimum(halvings, 1e12)
    for own in classes == 0, classes == 1:
        if own.any():
            halvings[own] -= max(halvings[own].min() - _MOST_HALVINGS, 0)
    return np.asarray(np.exp2(-np.minimum(halvings, 100)))  # far less would be slow subnormal arithmetic


def characters_in(words: tuple[str, ...]) -> int:
    return len(words) + sum(map(len, words))


def check_wording(wording: Any) -> None:
    _expect(type(wording) is tuple and len(wording) in (1, 2) and type(wording[0]) is tuple, "text")
    words, *time = wording
    _expect(set(map(type, words)) <= {str} and len(set(words)) == len(words), "words")
    _expect(characters_in(words) <= MAX_HISTORY_CHARACTERS, "length of a text")
    _expect(all(type(value) is float and math.isfinite(value) for value in time), "time of a text")


def _counts(values: Any, limits: Any) -> tuple[int, ...]:
    return tuple(
        _core.as_count(value, "count of labels", 0, limit) for value, limit in zip(values, limits, strict=True)
    )


def _expect(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(f"bad {what}")
