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
_TOLERANCE = 1e-4  # of the residual, relative to the first
_MAX_STEPS = 200  # short texts need about 40


def weigh(
    vocabulary: Sequence[str],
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
    totals = fade[first].sum(), fade[~first].sum()
    if not min(totals) > 0:
        return {}, 0.0
    present = [texts.by_word(fade * side) for side in (first, ~first)]
    gain = _information_gain(present, totals)
    if not keywords:
        chosen = _highest(gain.round(12), max_words)
        if weighting == "keywords":  # here a word chosen by chance would count as much as the best
            chosen = chosen[gain[chosen] * sum(totals) >= _SIGNIFICANT]
    else:
        chosen = np.flatnonzero([word in keywords for word in vocabulary])
    chosen = chosen[gain[chosen] > _LEAST_GAIN]
    if weighting == "ridge":
        *weights, intercept = _ridge(texts.select(chosen), first, fade, penalty).tolist()
    else:
        signs = np.sign(present[0] * totals[1] - present[1] * totals[0])
        weights, intercept = (signs if weighting == "keywords" else signs * gain)[chosen].tolist(), 0.0
    return dict(zip(map(vocabulary.__getitem__, chosen.tolist()), weights, strict=True)), intercept


def sums(vocabulary: Sequence[str], texts: _core.Incidence, weights: dict[str, float]) -> Floats:
    """The sum of the weights of each text's words."""
    by_column = np.fromiter(map(weights.get, vocabulary, itertools.repeat(0.0)), float, len(vocabulary))
    return texts.by_text(by_column)


def _highest(values: Floats, count: int) -> Indices:
    """The places of the highest values, highest first; of equals, the earliest. A stable sort of all is slow."""
    least = np.sort(values)[-count] if count < len(values) else -math.inf
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _information_gain(present: Sequence[Floats], totals: tuple[float, float]) -> Floats:
    """The bits that a word's presence tells about the class."""
    counts, whole = np.array(present), np.array(totals)[:, None]
    return np.asarray((_entropy(whole) - _entropy(counts) - _entropy(np.maximum(whole - counts, 0))) / sum(totals))


def _entropy(counts: Floats) -> Floats:
    """The entropy of each column, times its sum."""
    shares = np.divide(counts, counts.sum(axis=0), out=np.ones_like(counts), where=counts > 0)
    return np.asarray(-(counts * np.log2(np.maximum(shares, 1e-300))).sum(axis=0))


def _ridge(texts: _core.Incidence, first: NDArray[np.bool_], fade: Floats, penalty: float) -> Floats:
    """Solve (X'FX + penalty I) w = X'Fy by conjugate gradients. y is 1 or -1, and X's last column is the intercept."""
    diagonal = texts.by_word(fade) + penalty
    weights, residual = np.zeros_like(diagonal), texts.by_word(np.where(first, fade, -fade))
    direction = residual / diagonal
    error = (residual * direction).sum()
    enough = max(error * _TOLERANCE**2, 1e-100)
    for _ in range(_MAX_STEPS):
        if error <= enough:
            break
        image = texts.gram(fade, direction) + penalty * direction
        step = error / (direction * image).sum()
        weights += step * direction
        residual -= step * image
        scaled = residual / diagonal
        previous, error = error, (residual * scaled).sum()
        direction = scaled + error / previous * direction
    return weights
