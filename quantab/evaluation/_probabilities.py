"""Log loss, AUC and average precision, as scikit-learn defines them, over rows that come a chunk at a time."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_LEAST = np.finfo(np.float64).eps  # what a probability of 0 counts as
_EXACT_CELLS = 1 << 21  # rows times classes
_BINS = 1 << 14
_WIDEST_LOGIT = 40


def in_order(classes: list[Any]) -> list[Any]:
    """Sorted, as scikit-learn wants its columns, if the labels can be compared."""
    with contextlib.suppress(TypeError):
        return sorted(classes)
    return classes


class Ranking:
    """How one class's probability ranks its own rows among the others. Exact until `coarsen`, and then bounded."""

    def __init__(self, earlier_rows: int) -> None:
        self._zeros = earlier_rows  # rows from before the class was known: of others, and given 0
        self._chunks: list[tuple[Floats, NDArray[np.bool_]]] = []
        self._bins: NDArray[np.int64] | None = None

    def add(self, scores: Floats, own: NDArray[np.bool_]) -> None:
        self._chunks.append((np.array(scores), own))

    def coarsen(self, bins: int) -> None:
        """Count the rows in bins of log odds."""
        if self._bins is None:
            self._bins = np.zeros((bins, 2), np.int64)
        bins = len(self._bins)
        for scores, own in self._chunks:
            with np.errstate(divide="ignore"):
                logits = np.clip(np.log(scores / (1 - scores)), -_WIDEST_LOGIT, _WIDEST_LOGIT)
            # The root spends the bins where most rows are.
            places = (np.sign(logits) * np.sqrt(np.abs(logits) / _WIDEST_LOGIT) + 1) * (bins - 1) / 2
            self._bins += np.bincount(2 * places.astype(np.intp) + own, minlength=2 * bins).reshape(bins, 2)
        self._chunks = []

    def measures(self) -> tuple[float | None, float | None]:
        """The AUC and the average precision."""
        others, own = self._counts()[::-1].T.astype(np.float64)
        if not own.sum():
            return None, None
        found, alarms = np.cumsum(own), np.cumsum(own + others)
        precision = float((own * found / np.maximum(alarms, 1)).sum() / own.sum())
        return float((others * (found - own / 2)).sum() / own.sum() / others.sum()) if others.sum() else None, precision

    def _counts(self) -> NDArray[np.int64]:
        """The other rows and the class's own at each distinct score, from 0 upward."""
        if self._bins is not None:
            self.coarsen(len(self._bins))
            counts = self._bins.copy()
        else:
            scores = np.concatenate([[0.0], *(scores for scores, _ in self._chunks)])
            own = np.concatenate([np.zeros(0, bool), *(own for _, own in self._chunks)])
            distinct, places = np.unique(scores, return_inverse=True)
            counts = np.bincount(2 * places[1:] + own, minlength=2 * len(distinct)).reshape(-1, 2)
        counts[0, 0] += self._zeros
        return counts


class ProbabilityScores:
    """With `bounded`, a long history is ranked in bins, which moves AUC and average precision by about 0.0001."""

    def __init__(self, *, bounded: bool) -> None:
        self._bounded = bounded
        self._rankings: dict[Any, Ranking] = {}
        self._rows = 0
        self._loss = 0.0

    def add(self, classes: list[Any], probabilities: Floats, truths: NDArray[np.intp]) -> None:
        """`truths` are columns of `probabilities`, and `classes` has all those of earlier calls."""
        self._loss -= float(np.log(np.clip(probabilities[np.arange(len(truths)), truths], _LEAST, 1 - _LEAST)).sum())
        for column, label in enumerate(classes):
            self._rankings.setdefault(label, Ranking(self._rows)).add(probabilities[:, column], truths == column)
        self._rows += len(truths)
        if self._bounded and self._rows * len(classes) > _EXACT_CELLS:
            for ranking in self._rankings.values():
                ranking.coarsen(min(_BINS, _EXACT_CELLS // len(classes)))

    def measures(self) -> tuple[float | None, float | None, dict[Any, float | None]]:
        """The log loss, the AUC (with more than two classes, the mean of each against the rest), and each class's
        average precision."""
        by_class = {label: self._rankings[label].measures() for label in in_order(list(self._rankings))}
        areas = [auc for auc, _ in by_class.values() if auc is not None]
        auc = None if not areas else areas[-1] if len(by_class) == 2 else sum(areas) / len(areas)
        return self._loss / self._rows if self._rows else None, auc, {label: ap for label, (_, ap) in by_class.items()}
