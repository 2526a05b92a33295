"""The running totals of a replay, from which a Report is made."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab.evaluation._guesses import Guesses
from quantab.evaluation._probabilities import ProbabilityScores


class Scorecard:
    def __init__(self, *, probabilities: bool = False, bounded: bool = True) -> None:
        self.rows = 0
        self.pairs: Counter[tuple[Any, Any]] = Counter()
        self.baselines: Counter[str] = Counter(majority=0, last_label=0)
        self.model = ProbabilityScores(bounded=bounded) if probabilities else None
        self.rates = ProbabilityScores(bounded=bounded) if probabilities else None

    def add(self, guesses: Guesses, confusion: NDArray[np.int64], baselines: dict[str, int]) -> None:
        """`confusion` has a row for each of the labels and a column for each of the names."""
        self.rows += len(guesses.codes)
        for truth, guess in zip(*np.nonzero(confusion), strict=True):
            self.pairs[guesses.labels[truth], guesses.names[guess]] += int(confusion[truth, guess])
        self.baselines.update(baselines)
        if self.model and self.rates and guesses.probabilities is not None and guesses.rates is not None:
            rows, truths = answered(guesses)
            if len(guesses.codes):
                self.model.add(guesses.names[1:], guesses.probabilities[rows], truths)
                self.rates.add(guesses.names[1:], guesses.rates[rows], truths)


def answered(guesses: Guesses) -> tuple[NDArray[np.bool_] | slice, NDArray[np.intp]]:
    """The rows whose probabilities are scored, and the column of each one's truth."""
    chosen = guesses.scored() & (guesses.codes > 0)
    rows = slice(None) if chosen.all() else chosen  # a slice copies nothing
    columns = {label: column for column, label in enumerate(guesses.names[1:])}
    return rows, np.array([columns.get(label, 0) for label in guesses.labels], np.intp).take(guesses.truths[rows])
