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
        answered = (guesses.scored() & (guesses.codes > 0)) if self.model else None
        for scores, table in (self.model, guesses.probabilities), (self.rates, guesses.rates):
            if scores is not None and table is not None and len(table):
                columns = {label: column for column, label in enumerate(guesses.names[1:])}
                truths = np.array([columns[label] for label in guesses.labels], np.intp)[guesses.truths[answered]]
                scores.add(guesses.names[1:], table[answered], truths)
