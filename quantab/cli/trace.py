"""What a plot needs of a run, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import quantab
from quantab.cli.lateness import Lateness
from quantab.cli.playback import Playback
from quantab.cli.reading.events import FileEvents
from quantab.evaluation._guesses import Guesses
from quantab.evaluation._replay import Replay

MOST_SPANS = 1200
POINTS_IN_A_SPAN = 6
CLASSES_DRAWN = 8

Point = tuple[int, float, str | None]  # row, value and label


@dataclass
class Span:
    """Consecutive rows up to `end`, and what the models had learned by then of the first feature."""

    end: int
    rows: int
    scored: int
    right: Counter[str]
    points: list[Point]
    extremes: list[Point]
    quantiles: dict[str, tuple[float, float]]
    means: dict[str, float]
    concept: int | None

    def after(self, earlier: "Span") -> "Span":
        points, extremes = earlier.points + self.points, sorted(earlier.extremes + self.extremes, key=lambda p: p[1])
        self.rows += earlier.rows
        self.scored += earlier.scored
        self.right += earlier.right
        self.points = points[::2] if len(points) > POINTS_IN_A_SPAN else points
        self.extremes = extremes[:1] + extremes[1:][-1:]
        return self


class Trace:
    """Cuts a run into spans. When they grow too many, neighbours merge and new ones are twice as long."""

    def __init__(self, replays: dict[str, Replay], features: list[str], rows_before: int = 0) -> None:
        self.replays, self.features, self.spans = replays, features, list[Span]()
        self.classes: list[str] = []
        self._row = rows_before
        self._length = 0
        self._filled = 0
        self._random = np.random.default_rng(0)
        self.keyed = any(replay.has_keys for replay in replays.values())
        self._quantiles, self._means = self._first(quantab.AntiBayes), self._first(quantab.NearestMean)
        self.pool = self._first(quantab.ConceptPool)
        self._onlooker = None
        if features and self._quantiles is None:
            lateness = Lateness.of(next(iter(replays.values())))
            self._quantiles = quantab.AntiBayes()
            replay = Replay(self._quantiles, delay=lateness.delay, timing=lateness.timing)
            self._onlooker = Playback({"the plot's quantiles": replay}, features)

    def _first(self, kind: type) -> Any:
        return next((r.model for r in self.replays.values() if isinstance(r.model, kind) and not self.keyed), None)

    def pieces(self, chunk: FileEvents) -> Iterator[FileEvents]:
        """Cut a chunk where spans end. Each piece must come back to `add` before the next is taken."""
        self._length = self._length or -(-len(chunk) // MOST_SPANS)
        if len(self.classes) < CLASSES_DRAWN:
            counts = np.bincount(chunk.labels.codes + 1, minlength=len(chunk.labels.values) + 1)[1:]
            commonest = [chunk.labels.values[code] for code in np.argsort(-counts, kind="stable") if counts[code]]
            self.classes = list(dict.fromkeys(self.classes + commonest))[:CLASSES_DRAWN]
        start = 0
        while start < len(chunk):
            piece = chunk[start : start + self._length - self._filled]
            start += len(piece)
            yield piece

    def add(self, piece: FileEvents, guesses: dict[str, Guesses]) -> None:
        if self._onlooker:
            self._onlooker.play(replace(piece, keys=None))
        scored = next(iter(guesses.values())).scored()
        span = Span(
            self._row + len(piece),
            len(piece),
            int(scored.sum()),
            Counter({name: int((guess.correct() & scored).sum()) for name, guess in guesses.items()}),
            *self._points(piece),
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


def _firsts(readings: Any) -> Any:
    return tuple(reading[0] if isinstance(reading, tuple) else reading for reading in readings)
