"""Which fields matter: how much worse the probabilities would have been without each one's share of the log odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import quantab
from quantab import _core
from quantab.cli.playback import as_event, as_table
from quantab.cli.reading.events import FileEvents

FEWEST_LOOKS, MOST_LOOKS = 8, 1000
MOST_SHARES = 1_000_000  # in all the looks together
ROWS_LEARNED = 256  # of a piece, by a model that is run for this alone
LOOKS_IN_A_PERIOD = 50
SEED = 0x51A7  # not one that made-up data is likely to share, or a row's class would decide if it is drawn
ABSENT = -30.0  # the log odds of a class that the model has yet to meet

Floats = NDArray[np.float64]


@dataclass
class Look:
    """A row of each class, explained before its label is learned. One row a class keeps a rare class in sight."""

    rows: int  # of the run, that it stands for
    truths: NDArray[np.intp]
    rates: Floats  # of each row's class, in its piece
    shares: Floats  # by row, class and field; the last field is the base


class Influence:
    """`classes` is the trace's list, which may grow. Without the run's own `model`, a new one learns as it looks."""

    def __init__(
        self,
        features: Sequence[str],
        categories: Sequence[str],
        classes: list[str],
        model: Any,
        text: str | None = None,
    ) -> None:
        # A run of numeric models may have more features than an event may have fields.
        self._features, self._categories, self._classes = features[: _core.FIELD_LIMIT], categories, classes
        self._text, texts = text, [text] if text else []
        self._names = [*self._features, *categories, *texts]
        self._learns = model is None
        self._model: Any = quantab.EventClassifier(categories=categories, texts=texts) if model is None else model
        self._looks: list[Look] = []
        self._gap = self._waited = 0
        self._random = np.random.default_rng(SEED)

    def see(self, piece: FileEvents) -> None:
        """Before the run's models do."""
        self._waited += len(piece)
        if self._waited >= self._gap and len(self._model.classes) > 1:
            self._look(piece)
        if self._learns:
            taught = piece[np.flatnonzero(piece.labels.codes >= 0)[:ROWS_LEARNED]]
            labels = [taught.labels.values[code] for code in taught.labels.codes]
            self._model.update_many(as_table(taught, self._features, self._categories, self._text), labels)

    def by_field(self) -> dict[str, float]:
        """The rise in log loss as a share of it, largest first."""
        if not self._looks:
            return {}
        periods = range(0, len(self._looks), LOOKS_IN_A_PERIOD)
        *without, whole = np.sum([self._losses(self._looks[at : at + LOOKS_IN_A_PERIOD]) for at in periods], axis=0)
        rises = np.maximum(0, np.subtract(without, whole) / (whole or 1))
        return {self._names[place]: float(rises[place]) for place in np.argsort(-rises, kind="stable")}

    def _look(self, piece: FileEvents) -> None:
        known, values = self._model.classes, piece.labels.values
        truths, rates, shares = [], [], []
        for truth, label in enumerate(self._classes):
            if (
                label in known
                and label in values
                and len(rows := np.flatnonzero(piece.labels.codes == values.index(label)))
            ):
                truths.append(truth)
                rates.append(len(rows) / len(piece))
                shares.append(self._shares(piece, rows[self._random.integers(len(rows))]))
        if truths:
            self._looks.append(Look(self._waited, np.array(truths), np.array(rates), np.array(shares)))
            self._waited = 0
        most = max(FEWEST_LOOKS, min(MOST_LOOKS, MOST_SHARES // (len(self._names) * len(self._classes) * len(known))))
        if len(self._looks) > most and len(self._looks) % 2 == 0:
            for dropped, kept in zip(self._looks[::2], self._looks[1::2], strict=True):
                kept.rows += dropped.rows
            self._looks = self._looks[1::2]
            self._gap = min(look.rows for look in self._looks)

    def _shares(self, piece: FileEvents, row: int) -> list[list[float]]:
        text = {self._text: piece.texts[row]} if self._text and piece.texts is not None else {}
        explained = self._model.explain(as_event(piece, row, self._features, self._categories) | text)
        by_class = (explained.get(label, {None: ABSENT}) for label in self._classes)
        return [[shares.get(name, 0.0) for name in (*self._names, None)] for shares in by_class]

    def _losses(self, looks: list[Look]) -> Floats:
        """With each share in turn at its mean over these looks, since a steady one tells nothing; then as it was."""
        truths = np.concatenate([look.truths for look in looks])
        weights = np.concatenate([look.rows * look.rates for look in looks])
        shares, start = np.zeros((len(truths), looks[-1].shares.shape[1], len(self._names) + 1)), 0
        shares[..., -1] = ABSENT
        for look in looks:
            rows, classes, _ = look.shares.shape
            shares[start : start + rows, :classes], start = look.shares, start + rows
        news = shares - np.average(shares, 0, weights)
        news[..., -1] = 0
        odds = shares.sum(axis=2, keepdims=True) - news
        losses: Floats = weights @ (np.logaddexp.reduce(odds, axis=1) - odds[np.arange(len(truths)), truths])
        return losses
