"""A refit: from the labelled texts to a scorer for the first of two classes, or for each of more."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.text import _rarity, _weighting
from quantab.text._weighting import Floats

_WORDS_A_TEXT = 50  # the most that a class weighs for each of its texts, so that the history bounds all the weights
_LEAST_VARIANCE = 1e-12  # of a class's scores; below it they are all alike but for rounding


@dataclass(frozen=True)
class Method:
    weighting: str
    keywords: frozenset[str]
    max_words: int
    penalty: float


@dataclass(frozen=True)
class Fitting:
    method: Method
    vocabulary: list[str]
    texts: _core.Incidence
    fade: Floats

    def of_two(self, first: NDArray[np.bool_], barred: bool) -> _core.Scorer:
        weights, intercept = self._weigh(first, self.method)
        return _core.Scorer(weights, intercept, self._bar(first, 2, weights, intercept) if barred else None)

    def against_rest(self, own: NDArray[np.bool_], classes: int) -> _core.Scorer:
        """Its scores estimate 1 for the class's `own` texts and -1 for others, so that those of all classes compare."""
        if own.all() or not own.any():
            return _core.Scorer({}, 1.0 if own.any() else -1.0)
        max_words = min(self.method.max_words, _WORDS_A_TEXT * int(np.count_nonzero(own)))
        weights, intercept = self._weigh(own, replace(self.method, max_words=max_words))
        if self.method.weighting != "ridge":
            scale, intercept = _line(self._sums(weights), np.where(own, 1.0, -1.0), self.fade)
            weights = {word: scale * weight for word, weight in weights.items()}
        bar = self._bar(own, classes, weights, intercept)
        return _core.Scorer(weights, intercept, bar if bar and not bar.rare else None)

    def _weigh(self, first: NDArray[np.bool_], method: Method) -> tuple[dict[str, float], float]:
        return _weighting.weigh(self.vocabulary, self.texts, first, self.fade, **vars(method))

    def _sums(self, weights: dict[str, float]) -> Floats:
        return _weighting.sums(self.vocabulary, self.texts, weights)

    def _bar(
        self, first: NDArray[np.bool_], classes: int, weights: dict[str, float], intercept: float
    ) -> _rarity.Bar | None:
        return _rarity.bar_for(first, classes, lambda: intercept + self._sums(weights))


def _line(x: Floats, y: Floats, counts: Floats) -> tuple[float, float]:
    """The slope and intercept of weighted least squares."""
    shares = counts / counts.sum()
    mean_x, mean_y = (shares * x).sum(), (shares * y).sum()
    variance = (shares * (x - mean_x) ** 2).sum()
    slope = (shares * (x - mean_x) * y).sum() / variance if variance > _LEAST_VARIANCE else 0.0
    return float(slope), float(mean_y - slope * mean_x)
