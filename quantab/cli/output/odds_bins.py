"""One model's probabilities, counted in bins: enough for average precision over time, and for calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantab.evaluation._guesses import Guesses
from quantab.evaluation._probabilities import Ranking
from quantab.evaluation._scorecard import answered

BINS = 256
EDGES = 1 / (1 + np.exp(-0.1 * np.arange(1 - BINS // 2, BINS // 2)))  # a tenth of the log odds apart
MOST_STRETCHES = 160
LEAST_IN_A_GROUP = 20  # rows of the class, be they met or promised

Floats = NDArray[np.float64]


@dataclass
class Stretch:
    end: int
    rows: int
    counts: NDArray[np.int32]  # by class and bin: the rows of other classes, and its own


class Precisions(NamedTuple):
    window: int
    ends: list[int]
    scores: list[float]  # average precisions
    chances: list[float]  # the class's shares


class OddsBins:
    """`classes` is the trace's list, which may grow."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._stretches: list[Stretch] = []
        self._length = 1
        self._promised: Floats = np.zeros((0, BINS))  # the sums of the probabilities

    def add(self, guesses: Guesses, end: int) -> None:
        if guesses.probabilities is None:
            return
        rows, truths = answered(guesses)
        names = guesses.names[1:]
        met = [(place, names.index(label)) for place, label in enumerate(self._classes) if label in names]
        places, columns = np.array(met, np.intp).reshape(-1, 2).T
        given, size = guesses.probabilities[rows][:, columns], len(self._classes) * BINS
        bins = np.searchsorted(EDGES, given) + BINS * places
        counts = np.bincount((2 * bins + (truths[:, None] == columns)).ravel(), minlength=2 * size).reshape(-1, BINS, 2)
        promised = np.bincount(bins.ravel(), given.ravel(), size).astype(float).reshape(-1, BINS)
        self._promised = _summed(promised, self._promised)
        stretch, stretches = Stretch(end, len(guesses.codes), counts.astype(np.int32)), self._stretches
        stretches.append(
            _joined(stretches.pop(), stretch) if stretches and stretches[-1].rows < self._length else stretch
        )
        if len(stretches) == MOST_STRETCHES + 2:
            self._stretches = list(map(_joined, stretches[::2], stretches[1::2]))
            self._length = self._stretches[0].rows

    def rolling_precision(self, label: str, rows: int) -> Precisions:
        """Over windows of about so many rows."""
        width = min(len(self._stretches), max(1, round(rows / self._stretches[0].rows)))
        totals = np.cumsum([np.zeros((BINS, 2), np.int64), *self._counts_of(label)], axis=0)
        ends = [stretch.end for stretch in self._stretches[width - 1 :]]
        found = Precisions(width * self._stretches[0].rows, ends, [], [])
        for others, own in (totals[width:] - totals[:-width]).transpose(0, 2, 1):
            used = own > 0
            _, score = Ranking(own[used], (np.cumsum(others) - others)[used], others[used], others.sum()).measures()
            found.scores.append(np.nan if score is None else score)
            found.chances.append(np.nan if score is None else own.sum() / (own + others).sum())
        return found

    def calibration(self, label: str, edges: Floats) -> tuple[Floats, Floats]:
        """For the probabilities between `edges`: their mean, and the share of their rows that were of the class.

        A group that is too small to tell anything joins the next.
        """
        counts, promised = np.sum(self._counts_of(label), axis=0), self._promised[self._classes.index(label)]
        places = np.searchsorted(edges, np.append(0, EDGES))
        sums = np.transpose([np.bincount(places, part) for part in (counts.sum(axis=1), promised, counts[:, 1])])
        groups = [np.zeros(3)]
        for part in sums:
            groups[-1] += part
            if groups[-1][1:].max() >= LEAST_IN_A_GROUP or groups[-1][0] > max(LEAST_IN_A_GROUP, counts.sum() / 2):
                groups.append(np.zeros(3))
        if len(groups) > 1:
            groups[-2:] = [groups[-2] + groups[-1]]
        rows, promised, own = np.transpose(groups)
        return promised[rows > 0] / rows[rows > 0], own[rows > 0] / rows[rows > 0]

    def _counts_of(self, label: str) -> list[NDArray[np.int32]]:
        place, nothing = self._classes.index(label), np.zeros((BINS, 2), np.int32)
        return [stretch.counts[place] if place < len(stretch.counts) else nothing for stretch in self._stretches]


def _joined(earlier: Stretch, later: Stretch) -> Stretch:
    return Stretch(later.end, earlier.rows + later.rows, _summed(later.counts, earlier.counts))


def _summed(later: NDArray[Any], earlier: NDArray[Any]) -> NDArray[Any]:
    """The later counts may know more classes."""
    later[: len(earlier)] += earlier
    return later
