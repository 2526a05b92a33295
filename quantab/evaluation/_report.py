"""The scores of a replay."""

import html
import math
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.evaluation._guesses import Guesses
from quantab.evaluation._probabilities import in_order
from quantab.evaluation._scorecard import Scorecard

_CLASSES_SHOWN = 30


class Report:
    """What `evaluate` gives. A score is None where no row bears on it.

    `confusion[truth][guess]` counts scored rows, with a guess of None for no answer. `baselines` has the accuracy of
    "majority" and "last_label" at the same delay, and for each key where there are keys.

    The rest is None unless probabilities were asked for. `baseline_log_loss` is that of the classes' rates so far.
    """

    log_loss: float | None = None
    auc: float | None = None
    average_precision: dict[Any, float | None] | None = None
    baseline_log_loss: float | None = None
    _baseline_auc: float | None = None

    def __init__(self, scorecard: Scorecard, guesses: Guesses | None) -> None:
        rows, pairs, baselines = scorecard.rows, dict(scorecard.pairs), scorecard.baselines
        self._pairs, self._guesses = pairs, guesses
        self._true: Counter[Any] = Counter()
        self._guessed: Counter[Any] = Counter()
        for (truth, guess), count in pairs.items():
            self._true[truth] += count
            self._guessed[guess] += count
        self._classes = [label for label in self._true | self._guessed if label is not None]
        right = {label: pairs.get((label, label), 0) for label in self._classes}

        self.rows = rows
        self.scored = sum(pairs.values())
        self.accuracy = _share(sum(right.values()), self.scored)
        self.precision = {label: _share(right[label], self._guessed[label]) for label in self._classes}
        self.recall = {label: _share(right[label], self._true[label]) for label in self._classes}
        self.balanced_accuracy = _share(math.fsum(right[c] / n for c, n in self._true.items()), len(self._true))
        chance = sum(n * self._guessed[label] for label, n in self._true.items())
        self.kappa = _share(self.scored * sum(right.values()) - chance, self.scored**2 - chance)
        self.baselines = {name: _share(correct, self.scored) for name, correct in baselines.items()}
        if scorecard.model and scorecard.rates:
            self.log_loss, self.auc, self.average_precision = scorecard.model.measures()
            self.baseline_log_loss, self._baseline_auc, _ = scorecard.rates.measures()

    @cached_property
    def classes(self) -> tuple[Any, ...]:
        """The columns of `probabilities`: sorted, if the labels can be compared."""
        return tuple(in_order(self._by_row().names[1:]))

    @cached_property
    def probabilities(self) -> NDArray[np.float64] | None:
        """Rows by `classes`, NaN where there was no answer."""
        table, columns = self._by_row().probabilities, {name: k for k, name in enumerate(self._by_row().names[1:])}
        return None if table is None else table[:, [columns[label] for label in self.classes]]

    @cached_property
    def confusion(self) -> dict[Any, dict[Any, int]]:
        answers = self._classes + [None] * (None in self._guessed)
        return {truth: {guess: self._pairs.get((truth, guess), 0) for guess in answers} for truth in self._classes}

    @cached_property
    def predictions(self) -> list[Any]:
        """Each row's guess, None where there was no answer."""
        return _core.decode(self._by_row().codes, self._by_row().names)

    def plot(self, ax: Any = None) -> Any:
        """Draw the rolling accuracy beside the baselines, and give the Matplotlib axes."""
        from quantab.evaluation._plotting import plot_accuracy

        scored = self._by_row().scored()
        return plot_accuracy(ax, np.flatnonzero(scored), self._by_row().correct()[scored], self.baselines)

    def __repr__(self) -> str:
        lines = [self._heading()]
        for table in self._tables():
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            lines.append("")
            lines += ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def cells(row: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

        tables = (cells(head, "th") + "".join(cells(row, "td") for row in rows) for head, *rows in self._tables())
        # The classes keep notebooks from typesetting a label with dollar signs as mathematics.
        body = f"<p>{self._heading()}</p>" + "".join(f"<table>{table}</table>" for table in tables)
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def _by_row(self) -> Guesses:
        if self._guesses is None:
            raise ValueError("this report kept no rows")
        return self._guesses

    def _heading(self) -> str:
        return f"Report: {self.scored:,} of {self.rows:,} rows scored"

    def _tables(self) -> list[list[list[str]]]:
        overall = [
            ["", "accuracy", "balanced", "kappa"],
            ["model", *map(_figure, (self.accuracy, self.balanced_accuracy, self.kappa))],
            *([name.replace("_", " "), _figure(accuracy), "", ""] for name, accuracy in self.baselines.items()),
        ]
        shown = sorted(self._classes, key=lambda label: -self._true[label])[:_CLASSES_SHOWN]
        by_class = [["class", "rows", "precision", "recall"]]
        by_class += [
            [repr(c), f"{self._true[c]:,}", _figure(self.precision[c]), _figure(self.recall[c])] for c in shown
        ]
        if self.average_precision is not None:
            overall.append(["class rates", "", "", ""])
            blank, rates = ["", ""], [_figure(self.baseline_log_loss, 4), _figure(self._baseline_auc)]
            added = [["log loss", "AUC"], [_figure(self.log_loss, 4), _figure(self.auc)], blank, blank, rates]
            overall = [row + more for row, more in zip(overall, added, strict=True)]
            precisions = ["average precision", *(_figure(self.average_precision.get(label)) for label in shown)]
            by_class = [[*row, more] for row, more in zip(by_class, precisions, strict=True)]
        if len(self._classes) > len(shown):
            by_class.append([f"and {len(self._classes) - len(shown):,} more", *[""] * (len(by_class[0]) - 1)])
        return [overall, by_class] if shown else []


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _figure(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
