"""Log loss, AUC and average precision, as scikit-learn defines them, over rows that come a chunk at a time."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

_LEAST = np.finfo(np.float64).eps  # what a probability of 0 counts as
_EXACT_CELLS = 1 << 21  # rows times classes; and past that, bins times classes
_MOST_BINS = 1 << 17
_LOGIT_BITS = 59  # a float's 52 bits of fraction, and odds from 2**-64 to 2**64


def in_order(classes: list[Any]) -> list[Any]:
    """Sorted, as scikit-learn wants its columns, if the labels can be compared."""
    with contextlib.suppress(TypeError):
        return sorted(classes)
    return classes


class Ranking(NamedTuple):
    """For each score that a class's own rows got, from the lowest: how many of them, and the others below and level."""

    own: Counts
    below: Counts
    level: Counts
    others: int

    @classmethod
    def of(cls, scores: Floats, is_own: NDArray[np.bool_]) -> "Ranking":
        distinct, own = np.unique(scores[is_own], return_counts=True)
        others = np.sort(scores[~is_own])
        below = np.searchsorted(others, distinct)
        return cls(own, below, np.searchsorted(others, distinct, "right") - below, len(others))

    def measures(self) -> tuple[float | None, float | None]:
        """The AUC and the average precision."""
        if not self.own.any():
            return None, None
        shares, found = self.own / self.own.sum(), np.cumsum(self.own[::-1])[::-1]
        precision = float((shares * found / (found + self.others - self.below)).sum())
        return float((shares * (self.below + self.level / 2)).sum() / self.others) if self.others else None, precision


class Histogram:
    """Each class's own rows and the others, in bins of its log odds. The more classes, the wider the bins."""

    def __init__(self) -> None:
        self._counts = np.zeros((0, _MOST_BINS, 2), np.int64)
        self._of_second: Counts | None = None  # of two classes one is counted, since the first mirrors it
        self._rows = 0

    def add(self, probabilities: Floats, truths: NDArray[np.integer[Any]]) -> None:
        classes = probabilities.shape[1]
        self._widen(classes)
        bins = self._counts.shape[1]
        if classes == 2:
            if self._of_second is None:
                self._of_second = np.zeros((bins, 2), np.int64)
            places = _places(probabilities[:, 1], probabilities[:, 0], bins)
            places += truths
            np.add.at(self._of_second.reshape(-1), places, 1)
        else:
            places = _places(probabilities, 1 - np.minimum(probabilities, 1), bins)
            places += 2 * bins * np.arange(classes)
            places[np.arange(len(truths)), truths] += 1
            np.add.at(self._counts.reshape(-1), places.reshape(-1), 1)
        self._rows += len(truths)

    def rankings(self) -> Iterator[Ranking]:
        self._mirror()
        for counts in self._counts:
            others, own = counts.T
            used = own > 0
            yield Ranking(own[used], (np.cumsum(others) - others)[used], others[used], int(others.sum()))

    def _mirror(self) -> None:
        if self._of_second is not None:
            self._counts += np.stack([self._of_second[::-1, ::-1], self._of_second])
            self._of_second = None

    def _widen(self, classes: int) -> None:
        known, bins, _ = self._counts.shape
        if classes > known:
            self._mirror()
            fewer = min(bins, max(2, _EXACT_CELLS >> (classes - 1).bit_length()))
            merged = self._counts if fewer == bins else self._counts.reshape(known, fewer, bins // fewer, 2).sum(axis=2)
            self._counts = np.zeros((classes, fewer, 2), np.int64)
            self._counts[:known] = merged
            self._counts[known:, 0, 0] = self._rows  # before a class was known, rows were of others and gave it 0


def _places(probabilities: Floats, complements: Floats, bins: int) -> Counts:
    """Twice each bin. A float's bits rise nearly as its logarithm does, and cost nothing to take."""
    places: Counts = probabilities.view(np.int64) - complements.view(np.int64)
    places >>= _LOGIT_BITS - bins.bit_length() + 1
    np.clip(places, -bins // 2, bins // 2 - 1, out=places)
    places += bins // 2
    places += places
    return places


class ProbabilityScores:
    """With `bounded`, a long history is ranked in bins, which moves AUC and average precision by about 0.0001."""

    def __init__(self, *, bounded: bool) -> None:
        self._bounded = bounded
        self._classes: list[Any] = []
        self._chunks: list[tuple[Floats, NDArray[np.integer[Any]]]] = []
        self._histogram: Histogram | None = None
        self._by_class: dict[Any, tuple[float | None, float | None]] | None = None
        self._rows = 0
        self._loss = 0.0

    def add(self, classes: list[Any], probabilities: Floats, truths: NDArray[np.integer[Any]]) -> None:
        """`truths` are columns of `probabilities`, and `classes` begins with those of earlier calls."""
        lost = losses(probabilities, truths)
        if len(lost):  # row by row, so that not even the last bit depends on where a file's chunks end
            lost[0] += self._loss
            self._loss = float(np.cumsum(lost, out=lost)[-1])
        self._classes, self._by_class = classes, None
        self._rows += len(truths)
        if self._histogram is None and self._bounded and self._rows * len(classes) > _EXACT_CELLS:
            self._histogram = Histogram()
            while self._chunks:
                self._histogram.add(*self._chunks.pop(0))
        if self._histogram is not None:
            self._histogram.add(probabilities, truths)
        else:
            self._chunks.append((probabilities.copy(), truths))

    def measures(self) -> tuple[float | None, float | None, dict[Any, float | None]]:
        """The log loss, the AUC (with more than two classes, the mean of each against the rest), and each class's
        average precision."""
        if self._by_class is None:
            rankings = self._exact_rankings() if self._histogram is None else self._histogram.rankings()
            self._by_class = dict(zip(self._classes, map(Ranking.measures, rankings), strict=True))
        by_class = {label: self._by_class[label] for label in in_order(self._classes)}
        areas = [auc for auc, _ in by_class.values() if auc is not None]
        auc = None if not areas else areas[-1] if len(by_class) == 2 else sum(areas) / len(areas)
        return self._loss / self._rows if self._rows else None, auc, {label: ap for label, (_, ap) in by_class.items()}

    def _exact_rankings(self) -> Iterator[Ranking]:
        scores, truths, start = np.zeros((len(self._classes), self._rows)), np.zeros(self._rows, np.intp), 0
        for table, part in self._chunks:
            rows = slice(start, start + len(part))
            scores[: table.shape[1], rows], truths[rows], start = table.T, part, rows.stop
        return (Ranking.of(column, truths == place) for place, column in enumerate(scores))


def losses(probabilities: Floats, truths: NDArray[np.integer[Any]]) -> Floats:
    """Each row's log loss. `truths` are columns of `probabilities`."""
    places = np.arange(0, probabilities.size, max(1, probabilities.shape[1]))
    places += truths
    given: Floats = probabilities.take(places)
    np.log(np.clip(given, _LEAST, 1 - _LEAST, out=given), out=given)
    return np.negative(given, out=given)
