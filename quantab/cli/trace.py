"""What a plot needs of a run, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import quantab
from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.playback import Playback
from quantab.cli.reading.events import FileEvents
from quantab.cli.terms import Terms
from quantab.evaluation._guesses import Guesses
from quantab.evaluation._probabilities import losses
from quantab.evaluation._run import AnyReplay
from quantab.evaluation._scorecard import answered

MOST_SPANS = 1200
POINTS_IN_A_SPAN = 6
CLASSES_DRAWN = 8

Point = tuple[int, float, str | None]  # row, value and label


@dataclass
class Span:
    """Consecutive rows up to `end`, and what the models had learned by then of the first feature."""

    end: int
    rows: int
    scored_by: Counter[str]
    right: Counter[str]
    answered: Counter[str | None]  # None stands for the class rates
    loss: Counter[str | None]
    points: list[Point]
    extremes: list[Point]
    quantiles: dict[str, tuple[float, float]]
    means: dict[str, float]
    concept: int | None

    @property
    def scored(self) -> int:
        return max(self.scored_by.values(), default=0)

    def after(self, earlier: "Span") -> "Span":
        points, extremes = earlier.points + self.points, sorted(earlier.extremes + self.extremes, key=lambda p: p[1])
        self.rows += earlier.rows
        self.scored_by += earlier.scored_by
        self.right += earlier.right
        self.answered += earlier.answered
        self.loss += earlier.loss
        self.points = points[::2] if len(points) > POINTS_IN_A_SPAN else points
        self.extremes = extremes[:1] + extremes[1:][-1:]
        return self


class Trace:
    """Cuts a run into spans. When they grow too many, neighbours merge and new ones are twice as long."""

    def __init__(self, replays: dict[str, AnyReplay], features: list[str], rows_before: int = 0) -> None:
        self.replays, self.features, self.spans = replays, features, list[Span]()
        self.classes: list[str] = []
        self._row = rows_before
        self._length = 0
        self._filled = 0
        self._random = np.random.default_rng(0)
        terms = Terms.of(next(iter(replays.values())))
        self.keyed, self._default_label = terms.keyed, terms.default_label
        self._quantiles, self._means = self._first(quantab.AntiBayes), self._first(quantab.NearestMean)
        self.pool = self._first(quantab.ConceptPool)
        self._onlooker = None
        if features and self._quantiles is None:
            self._quantiles = quantab.AntiBayes()
            replay = replace(terms, keyed=False, self_train=False, live=bool(terms.ttl)).replay(self._quantiles)
            self._onlooker = Playback({"the plot's quantiles": replay}, features, probabilities=False)

    def _first(self, kind: type) -> Any:
        return next((r.model for r in self.replays.values() if isinstance(r.model, kind) and not self.keyed), None)

    def pieces(self, chunk: FileEvents) -> Iterator[FileEvents]:
        """Cut a chunk where spans end. Each piece must come back to `add` before the next is taken."""
        self._length = self._length or -(-len(chunk) // MOST_SPANS)
        if len(self.classes) < CLASSES_DRAWN:
            labels = self._with_default(chunk.labels)
            counts = np.bincount(labels.codes + 1, minlength=len(labels.values) + 1)[1:]
            commonest = [labels.values[code] for code in np.argsort(-counts, kind="stable") if counts[code]]
            self.classes = list(dict.fromkeys(self.classes + commonest))[:CLASSES_DRAWN]
        start = 0
        while start < len(chunk):
            piece = chunk[start : start + self._length - self._filled]
            start += len(piece)
            yield piece

    def add(self, piece: FileEvents, guesses: dict[str, Guesses]) -> None:
        if self._onlooker:
            self._onlooker.play(replace(piece, keys=None, weights=None, categories=()))
        scored = {name: guess.scored() for name, guess in guesses.items()}
        lost = dict(_losses(guesses))
        span = Span(
            self._row + len(piece),
            len(piece),
            Counter({name: int(rows.sum()) for name, rows in scored.items()}),
            Counter({name: int((guess.correct() & scored[name]).sum()) for name, guess in guesses.items()}),
            Counter({name: len(rows) for name, rows in lost.items()}),
            Counter({name: rows.sum() for name, rows in lost.items()}),
            *self._points(replace(piece, labels=self._with_default(piece.labels))),
            {label: _firsts(self._quantiles.quantiles(label)) for label in self._learned(self._quantiles)},
            {label: _firsts([self._means.mean(label)])[0] for label in self._learned(self._means)},
            None if self.pool is None else self.pool.concepts.current,
        )
        self.spans.append(span.after(self.spans.pop()) if self._filled else span)
        self._row += len(piece)
        self._filled = (self._filled + len(piece)) % self._length
        if len(self.spans) == MOST_SPANS + 2 and not self._filled:
            self.spans = [late.after(early) for early, late in zip(self.spans[::2], self.spans[1::2], strict=True)]
            self._length *= 2

    def _with_default(self, labels: Coded) -> Coded:
        if self._default_label is None:
            return labels
        codes = np.where(labels.codes == EMPTY, len(labels.values), labels.codes)
        return Coded(codes, [*labels.values, self._default_label])

    def _learned(self, model: Any) -> set[str]:
        return set() if model is None else set(self.classes).intersection(model.classes)

    def _points(self, piece: FileEvents) -> tuple[list[Point], list[Point]]:
        if not self.features:
            return [], []
        values = piece.features[:, 0]
        present = np.flatnonzero(~np.isnan(values))
        if not len(present):
            return [], []

        def point(place: int) -> Point:
            code = piece.labels.codes[place]
            return self._row + place + 1, float(values[place]), piece.labels.values[code] if code >= 0 else None

        sample = self._random.choice(present, min(len(present), POINTS_IN_A_SPAN), replace=False)
        extremes = present[[values[present].argmin(), values[present].argmax()]]
        return [point(place) for place in sample.tolist()], [point(place) for place in extremes.tolist()]


def _losses(guesses: dict[str, Guesses]) -> Iterator[tuple[str | None, Any]]:
    """Each model's log loss on the rows that it answered, and under None that of the class rates."""
    for place, (name, guess) in enumerate(guesses.items()):
        if guess.probabilities is not None and guess.rates is not None:
            rows, truths = answered(guess)
            yield name, losses(guess.probabilities[rows], truths)
            if not place:
                yield None, losses(guess.rates[rows], truths)


def _firsts(readings: Any) -> Any:
    return tuple(reading[0] if isinstance(reading, tuple) else reading for reading in readings)
