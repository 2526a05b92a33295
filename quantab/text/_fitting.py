"""A refit: from the labelled texts to a scorer for the first of two classes, or for each of more."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.text import _rarity, _weighting
from quantab.text._weighting import Floats, Indices, Weights

Mask = NDArray[np.bool_]

_WORDS_A_TEXT = 50  # the most that a class weighs for each of its texts, so that the history bounds all the weights
_MOST_EXACT_TEXTS = 1000  # with more, the ridges of many classes stop early, as their cost then matters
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

    def of_two(self, first: Mask, barred: bool) -> _core.Scorer:
        weights = self._weigh(first, self.method.max_words)
        if first.any() and not first.all():
            [weights] = self._regress([first], [weights], rough=False)
        return self._scorer(weights, self._bar(first, 2, weights) if barred else None)

    def of_many(self, classes: Indices, held: tuple[int, ...]) -> list[_core.Scorer]:
        """`held` counts each class's texts. A class that has all or none has no words to weigh."""
        scorers = [_core.Scorer(1.0 if count else -1.0) for count in held]
        mixed = [k for k, count in enumerate(held) if 0 < count < len(classes)]
        for start in range(0, len(mixed), _core.RIDGES_AT_ONCE):
            group = mixed[start : start + _core.RIDGES_AT_ONCE]
            owns = [classes == k for k in group]
            weighed = [self._weigh(own, _WORDS_A_TEXT * held[k]) for k, own in zip(group, owns, strict=True)]
            weighed = self._regress(owns, weighed, rough=len(classes) > _MOST_EXACT_TEXTS)
            for k, own, weights in zip(group, owns, weighed, strict=True):
                scorers[k] = self.against_rest(own, weights, len(held))
        return scorers

    def against_rest(self, own: Mask, weights: Weights, classes: int) -> _core.Scorer:
        """Its scores estimate 1 for the class's `own` texts and -1 for others, so that those of all classes compare."""
        if self.method.weighting != "ridge":
            scale, intercept = _line(weights.sums(self.texts), np.where(own, 1.0, -1.0), self.fade)
            weights = Weights(weights.chosen, scale * weights.values, intercept)
        bar = self._bar(own, classes, weights)
        return self._scorer(weights, bar if bar and not bar.rare else None)

    def _weigh(self, first: Mask, most: int) -> Weights:
        weighting, keywords, most = self.method.weighting, self.method.keywords, min(most, self.method.max_words)
        return _weighting.weigh(
            self.vocabulary, self.texts, first, self.fade, weighting=weighting, keywords=keywords, max_words=most
        )

    def _regress(self, firsts: list[Mask], weighed: list[Weights], rough: bool) -> list[Weights]:
        """Several classes share the passes over the texts."""
        if self.method.weighting != "ridge":
            return weighed
        targets = tuple((weights.chosen, first) for weights, first in zip(weighed, firsts, strict=True))
        solutions = self.texts.ridge(targets, self.fade, self.method.penalty, rough)
        return [Weights(chosen, w[:-1], float(w[-1])) for (chosen, _), w in zip(targets, solutions, strict=True)]

    def _bar(self, first: Mask, classes: int, weights: Weights) -> _rarity.Bar | None:
        return _rarity.bar_for(first, classes, lambda: weights.intercept + weights.sums(self.texts))

    def _scorer(self, weights: Weights, bar: _rarity.Bar | None) -> _core.Scorer:
        words = _core.chosen_words(self.vocabulary, weights.chosen)
        return _core.Scorer(weights.intercept, words, weights.values, bar)


def _line(x: Floats, y: Floats, counts: Floats) -> tuple[float, float]:
    """The slope and intercept of weighted least squares."""
    shares = counts / counts.sum()
    mean_x, mean_y = (shares * x).sum(), (shares * y).sum()
    variance = (shares * (x - mean_x) ** 2).sum()
    slope = (shares * (x - mean_x) * y).sum() / variance if variance > _LEAST_VARIANCE else 0.0
    return float(slope), float(mean_y - slope * mean_x)
