"""The labelled texts that a TextClassifier keeps: what each still counts, and what a snapshot may hold as one."""

import math
from typing import Any

import numpy as np

from quantab.text._weighting import Floats, Indices

# A text's distinct words, and then its time if it has one.
Wording = tuple[Any, ...]

MAX_HISTORY_CHARACTERS = 10_000_000
_MOST_HALVINGS = 3  # of a class's newest text, so that a class that stays away is not forgotten


def present(times: Floats, fresh: int, leap: float) -> float | None:
    """The latest time among the `fresh` newest texts, but at most `leap` past the next, lest one wild time count."""
    newest = times[-max(fresh, 2) :]
    latest: list[float] = np.sort(newest[~np.isnan(newest)])[-2:].tolist()
    return min(latest[-1], latest[0] + leap) if latest else None


def fade(
    classes: Indices, times: Floats, now: float | None, half_life: int | None, half_life_time: float | None
) -> Floats:
    """What each text still counts."""
    halvings = np.arange(len(times) - 1, -1, -1.0) / (half_life or math.inf)
    if half_life_time and now is not None:
        with np.errstate(over="ignore"):
            halvings += np.fmax(now - times, 0) / half_life_time  # a text without a time has no age
    if halvings.max(initial=0) > _MOST_HALVINGS:
        halvings = np.minimum(halvings, 1e12)
        least = np.full(classes.max() + 1, math.inf)
        np.minimum.at(least, classes, halvings)
        halvings -= np.maximum(least - _MOST_HALVINGS, 0)[classes]
        halvings = np.minimum(halvings, 100)  # more would end in slow subnormal arithmetic
    return np.asarray(np.exp2(-halvings))


def characters_in(words: tuple[str, ...]) -> int:
    return len(words) + sum(map(len, words))


def check_wording(wording: Any) -> None:
    expect(type(wording) is tuple and len(wording) in (1, 2) and type(wording[0]) is tuple, "text")
    words, *time = wording
    expect(set(map(type, words)) <= {str} and len(set(words)) == len(words), "words")
    expect(characters_in(words) <= MAX_HISTORY_CHARACTERS, "length of a text")
    expect(all(type(value) is float and math.isfinite(value) for value in time), "time of a text")


def expect(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(f"bad {what}")
