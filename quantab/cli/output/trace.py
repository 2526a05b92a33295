"""What a plot needs of a run, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import quantab
from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.output.cloud import Cloud, Floats, Point, extreme_places, random_places
from quantab.cli.output.influence import SEED, Influence
from quantab.cli.output.odds_bins import OddsBins
from quantab.cli.output.row_times import RowTimes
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
FEATURES_FOLLOWED = 32
SLIGHT = 0.02  # of the influence of the field that matters most
FIRST_LOOKS = 200  # at the first chunk, to choose those of a file that has more


@dataclass
class Span:
    """Consecutive rows up to `end`, and what the models had learned by then of the features that are followed."""

    end: int
    rows: int
    scored_by: Counter[str]
    right: Counter[str]
    answered: Counter[str | None]  # None stands for the class rates
    loss: Counter[str | None]
    sample: Cloud
    outermost: Cloud
    bands: dict[str, Floats]  # by class: a row of low quantiles, and one of high ones
    centres: dict[str, Floats]  # by class: a row of means
    concept: int | None

    @property
    def scored(self) -> int:
        return max(self.scored_by.values(), default=0)

    @property
    def points(self) -> list[Point]:
        """Of the first feature that is followed, as are the next three."""
        return self.sample.points()

    @property
    def extremes(self) -> list[Point]:
        return self.outermost.points()

    @property
    def quantiles(self) -> dict[str, tuple[float, float]]:
        return {label: (low[0], high[0]) for label, (low, high) in self.bands.items()}

    @property
    def means(self) -> dict[str, float]:
        return {label: means[0, 0] for label, means in self.centres.items()}

    def after(self, earlier: "Span") -> "Span":
        sample = earlier.sample + self.sample
        self.rows += earlier.rows
        self.scored_by += earlier.scored_by
        self.right += earlier.right
        self.answered += earlier.answered
        self.loss += earlier.loss
        self.sample = sample[::2] if len(sample.rows) > POINTS_IN_A_SPAN else sample
        self.outermost = (earlier.outermost + self.outermost).extremes()
        return self

    def keep_only(self, place: int) -> None:
        column = np.s_[:, place : place + 1]
        self.sample, self.outermost = self.sample[column], self.outermost[column]
        self.bands = {label: band[column] for label, band in self.bands.items()}
        self.centres = {label: means[column] for label, means in self.centres.items()}


class Trace:
    """Cuts a run into spans. When they grow too many, neighbours merge and new ones are twice as long."""

    def __init__(
        self,
        replays: dict[str, AnyReplay],
        features: list[str],
        rows_before: int = 0,
        categories: Sequence[str] = (),
        text: str | None = None,
    ) -> None:
        self.replays, self.spans = replays, list[Span]()
        self.classes: list[str] = []
        self.odds = {name: OddsBins(self.classes) for name in replays}
        self.times: RowTimes | None = None
        self.influences: dict[str, float] = {}
        self.feature: str | None = None  # the one to draw
        self._features, self._followed = features, list(range(len(features)))
        self._row = rows_before
        self._length = 0
        self._filled = 0
        self._random = np.random.default_rng(SEED)
        terms = Terms.of(next(iter(replays.values())))
        self.keyed, self._default_label = terms.keyed, terms.default_label
        self._quantiles, self._means = self._first(quantab.AntiBayes), self._first(quantab.NearestMean)
        self.pool = self._first(quantab.ConceptPool)
        self._influence = None
        if len(features) + len(categories) + bool(text) > 1:
            self._influence = Influence(features, categories, self.classes, self._first(quantab.EventClassifier), text)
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
        labels = self._with_default(chunk.labels)
        if len(self.classes) < CLASSES_DRAWN:
            counts = np.bincount(labels.codes + 1, minlength=len(labels.values) + 1)[1:]
            commonest = [labels.values[code] for code in np.argsort(-counts, kind="stable") if counts[code]]
            self.classes[:] = list(dict.fromkeys(self.classes + commonest))[:CLASSES_DRAWN]
        if chunk.times is not None:
            self.times = self.times or RowTimes(self._row)
            self.times.add(chunk.times)
        if len(self._followed) > FEATURES_FOLLOWED:
            self._followed = self._ranked(self._first_impression(replace(chunk, labels=labels)))[:FEATURES_FOLLOWED]
        start = 0
        while start < len(chunk):
            piece = chunk[start : start + self._length - self._filled]
            if self._influence:
                self._influence.see(replace(piece, labels=labels[start : start + len(piece)]))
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
            *self._clouds(piece),
            {label: self._of_followed(self._quantiles.quantiles(label)) for label in self._learned(self._quantiles)},
            {label: self._of_followed([self._means.mean(label)]) for label in self._learned(self._means)},
            None if self.pool is None else self.pool.concepts.current,
        )
        self.spans.append(span.after(self.spans.pop()) if self._filled else span)
        self._row += len(piece)
        for name, guess in guesses.items():
            self.odds[name].add(guess, self._row)
        self._filled = (self._filled + len(piece)) % self._length
        if len(self.spans) == MOST_SPANS + 2 and not self._filled:
            self.spans = [late.after(early) for early, late in zip(self.spans[::2], self.spans[1::2], strict=True)]
            self._length *= 2

    def finish(self) -> None:
        """Choose the feature to draw: the one that matters most, unless it is a flag or hardly matters."""
        if self._influence:
            self.influences = self._influence.by_field()
        values = np.concatenate([span.sample.values for span in self.spans])
        is_flag = (np.isin(values, (0, 1)) | np.isnan(values)).all(axis=0) & (len(self._features) > 1)
        least = SLIGHT * max(self.influences.values(), default=0)
        for feature in self._ranked(self.influences):
            place = self._followed.index(feature)
            if not is_flag[place] and self.influences.get(self._features[feature], 0) >= least:
                self.feature, self._followed = self._features[feature], [feature]
                for span in self.spans:
                    span.keep_only(place)
                return

    def _first_impression(self, chunk: FileEvents) -> dict[str, float]:
        influence, step = Influence(self._features, (), self.classes, None), -(-len(chunk) // FIRST_LOOKS)
        for start in range(0, len(chunk), step):
            influence.see(replace(chunk, categories=())[start : start + step])
        return influence.by_field()

    def _ranked(self, influences: dict[str, float]) -> list[int]:
        return sorted(self._followed, key=lambda feature: -influences.get(self._features[feature], 0))

    def _with_default(self, labels: Coded) -> Coded:
        if self._default_label is None:
            return labels
        values = list(dict.fromkeys([*labels.values, self._default_label]))
        return Coded(np.where(labels.codes == EMPTY, values.index(self._default_label), labels.codes), values)

    def _learned(self, model: Any) -> set[str]:
        return set() if model is None else set(self.classes).intersection(model.classes)

    def _of_followed(self, readings: Any) -> Floats:
        """A model's readings, which with one feature are numbers and else tuples."""
        return np.array(
            [[row[j] for j in self._followed] if isinstance(row, tuple) else [row] for row in readings], float
        )

    def _clouds(self, piece: FileEvents) -> tuple[Cloud, Cloud]:
        values, labels = piece.features[:, self._followed], self._with_default(piece.labels)
        sample, outermost = random_places(values, POINTS_IN_A_SPAN, self._random), extreme_places(values)
        return Cloud.of(values, labels, self._row + 1, sample), Cloud.of(values, labels, self._row + 1, outermost)


def _losses(guesses: dict[str, Guesses]) -> Iterator[tuple[str | None, Any]]:
    """Each model's log loss on the rows that it answered, and under None that of the class rates."""
    for place, (name, guess) in enumerate(guesses.items()):
        if guess.probabilities is not None and guess.rates is not None:
            rows, truths = answered(guess)
            yield name, losses(guess.probabilities[rows], truths)
            if not place:
                yield None, losses(guess.rates[rows], truths)
