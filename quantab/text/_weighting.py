"""The weight of each word, from labelled texts. Positive weights favour the first class.

No BLAS routine is called, so the result does not depend on a thread count, and none is spawned in a service.
"""

import itertools
import math
from collections.abc import Sequence, Set

import numpy as np
from numpy.typing import NDArray

from quantab import _core

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

WEIGHTINGS = ("ridge", "keywords", "weighted")
_LEAST_GAIN = 1e-12  # bits; below it, the gain and its sign are rounding errors
_SIGNIFICANT = 3.84 / (2 * math.log(2))  # bits over all texts: the G-test at 5%
_TINY = 1e-300


def weigh(
    vocabulary: list[str],
    texts: _core.Incidence,
    first: NDArray[np.bool_],
    fade: Floats,
    *,
    weighting: str,
    keywords: Set[str],
    max_words: int,
    penalty: float,
) -> tuple[dict[str, float], float]:
    """Give the weights and the intercept. `first` tells the texts of the first class; `fade`, what each text counts."""
    totals = fade.compress(first).sum(), fade.compress(~first).sum()
    if not min(totals) > 0:
        return {}, 0.0
    present = texts.by_word(first, fade)
    gain = _information_gain(present, totals)
    if not keywords:
        chosen = texts.highest(gain, max_words)
        if weighting == "keywords":  # here a word chosen by chance would count as much as the best
            chosen = chosen[gain[chosen] * sum(totals) >= _SIGNIFICANT]
    else:
        chosen = np.flatnonzero([word in keywords for word in vocabulary])
        chosen = chosen[np.argsort(texts.firsts[chosen])]
    chosen = chosen[gain[chosen] > _LEAST_GAIN]
    if weighting == "ridge":
        solution = texts.ridge(chosen, first, fade, penalty)
        return _core.weights_by_word(vocabulary, chosen, solution[:-1]), float(solution[-1])
    signs = np.sign(present[0, chosen] * totals[1] - present[1, chosen] * totals[0])
    return _core.weights_by_word(vocabulary, chosen, signs if weighting == "keywords" else signs * gain[chosen]), 0.0


def sums(vocabulary: Sequence[str], texts: _core.Incidence, weights: dict[str, float]) -> Floats:
    """The sum of the weights of each text's words."""
    by_column = np.fromiter(map(weights.get, vocabulary, itertools.repeat(0.0)), float, len(vocabulary))
    return texts.by_text(by_column)


def _information_gain(present: Floats, totals: tuple[float, float]) -> Floats:
    """The bits that a word's presence tells about the class."""
    whole = np.array(totals)[:, None]
    absent = whole - present
    np.maximum(absent, 0, out=absent)
    return np.asarray((_entropy(whole) - _entropy(present) - _entropy(absent)) / sum(totals))


def _entropy(counts: Floats) -> Floats:
    """The entropy of each column, times its sum. It works in place, since a new array costs more than its sums."""
    terms = counts / np.maximum(counts[0] + counts[1], _TINY)
    np.log2(np.maximum(terms, _TINY, out=terms), out=terms)
    terms *= counts
    return np.asarray(-terms[0] - terms[1])
