"""The weight of each word, from labelled texts. Positive weights favour the first class.

No BLAS routine is called, so the result does not depend on a thread count, and none is spawned in a service.
"""

import math
from collections.abc import Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantab import _core

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

WEIGHTINGS = ("ridge", "keywords", "weighted")
_LEAST_GAIN = 1e-12  # bits; below it, the gain and its sign are rounding errors
_SIGNIFICANT = 3.84 / (2 * math.log(2))  # bits over all texts: the G-test at 5%


class Weights(NamedTuple):
    """`values` are those of the `chosen` columns."""

    chosen: Indices
    values: Floats
    intercept: float

    def sums(self, texts: _core.Incidence) -> Floats:
        """For each text, without the intercept."""
        by_column = np.zeros(len(texts.firsts))
        by_column[self.chosen] = self.values
        return texts.by_text(by_column)


def weigh(
    vocabulary: list[str],
    texts: _core.Incidence,
    first: NDArray[np.bool_],
    fade: Floats,
    *,
    weighting: str,
    keywords: Set[str],
    max_words: int,
) -> Weights:
    """Choose words, and give them their signed gain or its sign. For ridge, which comes later, they get 0.

    `first` tells the texts of the first class; `fade`, what each text counts.
    """
    totals = fade.compress(first).sum(), fade.compress(~first).sum()
    if not min(totals) > 0:
        return Weights(np.empty(0, np.intp), np.empty(0), 0.0)
    present = texts.by_word(first, fade)
    gain = _core.information_gain(present, *totals)
    if not keywords:
        chosen = texts.highest(gain, max_words)
        if weighting == "keywords":  # here a word chosen by chance would count as much as the best
            chosen = chosen[gain[chosen] * sum(totals) >= _SIGNIFICANT]
    else:
        chosen = np.flatnonzero([word in keywords for word in vocabulary])
        chosen = chosen[np.argsort(texts.firsts[chosen])]
    chosen = chosen[gain[chosen] > _LEAST_GAIN]
    if weighting == "ridge":
        return Weights(chosen, np.zeros(len(chosen)), 0.0)
    signs = np.sign(present[0, chosen] * totals[1] - present[1, chosen] * totals[0])
    return Weights(chosen, signs if weighting == "keywords" else signs * gain[chosen], 0.0)
