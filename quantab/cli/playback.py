"""Chunks through every model of a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab._parts.inputs.tables import Table
from quantab.cli.messages import UsageError, listed, quoted
from quantab.cli.reading.events import FileEvents
from quantab.cli.terms import Terms
from quantab.evaluation._guesses import Guesses
from quantab.evaluation._live_replay import LiveReplay
from quantab.evaluation._run import AnyReplay
from quantab.evaluation._scorecard import Scorecard
from quantab.text import TextClassifier

MOST_PROBABILITIES = 1 << 19  # rows times classes, in a piece
FEW_VALUES = 64  # not worth the search for unused ones


@dataclass
class Counts:
    rows: int = 0
    unlabelled: int = 0
    missing_values: int = 0
    featureless: int = 0
    numberless: int = 0  # but with a category
    keyless: int = 0
    late: int = 0
    repeated: int = 0


class Playback:
    def __init__(
        self,
        replays: dict[str, AnyReplay],
        features: Sequence[str],
        categories: Sequence[str] = (),
        *,
        probabilities: bool = True,
    ) -> None:
        self.replays = replays
        self.counts = Counts()
        self._features, self._categories = features, categories
        self._terms = Terms.of(next(iter(replays.values())))
        self._classes = dict.fromkeys(label for replay in replays.values() for label in replay.model.classes)
        if self._terms.default_label is not None:
            self._classes[self._terms.default_label] = None
        for replay in replays.values():
            replay.scorecard = Scorecard(probabilities=probabilities)

    def pieces(self, chunk: FileEvents) -> Iterator[FileEvents]:
        """Cut a chunk so that its probabilities take little memory, however many classes there are."""
        self._check_classes(chunk.labels)
        rows = MOST_PROBABILITIES // max(1, len(self._classes))
        return (chunk[start : start + rows] for start in range(0, len(chunk), rows))

    def play(self, chunk: FileEvents) -> dict[str, Guesses]:
        """Give each model's guesses, one a row. A model meets no row that has nothing for it: no guess, no score."""
        numbers, anything = self._count(chunk)
        labels = chunk.labels if len(chunk.labels.values) < FEW_VALUES else _compact(chunk.labels)
        chunk, guesses, repeated = replace(chunk, labels=labels), {}, 0
        for name, replay in self.replays.items():
            is_for_numbers = not (isinstance(replay.model, _core.EventClassifier) or _reads_text(replay.model))
            usable = numbers if is_for_numbers else anything
            before = _repeated(replay)
            answers = self._replay(name, chunk if usable is None else chunk[usable])
            guesses[name] = answers if usable is None else _spread(answers, usable)
            repeated = max(repeated, _repeated(replay) - before)
        self.counts.repeated += repeated
        return guesses

    def _count(self, chunk: FileEvents) -> tuple[NDArray[np.bool_] | None, NDArray[np.bool_] | None]:
        """Give the rows that have a number, and those that have anything; None for all."""
        counts, labelled, ttl = self.counts, chunk.labels.codes != EMPTY, self._terms.ttl
        counts.rows += len(chunk)
        counts.unlabelled += len(chunk) - int(np.count_nonzero(labelled))
        if chunk.keys is not None:
            counts.keyless += int(np.count_nonzero(chunk.keys.codes == EMPTY))
        if ttl and chunk.times is not None and chunk.label_times is not None:
            if self._terms.default_label in chunk.labels.values:  # it only confirms the silence
                labelled &= chunk.labels.codes != chunk.labels.values.index(self._terms.default_label)
            waits = np.maximum(chunk.label_times, chunk.times) - chunk.times
            counts.late += int(np.count_nonzero(labelled & (waits / 1e9 > ttl)))
        missing = np.isnan(chunk.features)
        if not (missing.any() if self._features else chunk.texts is None and chunk.sparse is None):
            return None, None
        numbers = np.asarray(~missing.all(axis=1))
        anything = np.logical_or.reduce([numbers, *(column.codes != EMPTY for column in chunk.categories)])
        anything |= chunk.texts is not None  # an empty text is a text too
        counts.missing_values += int(np.count_nonzero(missing))
        counts.featureless += int(np.count_nonzero(~anything))
        counts.numberless += int(np.count_nonzero(anything & ~numbers)) if self._features else 0
        return None if numbers.all() else numbers, None if anything.all() else anything

    def _replay(self, name: str, chunk: FileEvents) -> Guesses:
        replay = self.replays[name]
        history: dict[str, Any] = {
            "keys": None if chunk.keys is None else _keys(chunk.keys),
            "times": None if chunk.times is None else chunk.times.view("M8[ns]"),
            "label_times": None if chunk.label_times is None else chunk.label_times.view("M8[ns]"),
            "weights": chunk.weights,
        }
        if isinstance(replay, LiveReplay):  # without ids, numbered as a Replay numbers its events
            history["ids"] = np.arange(len(chunk)) + replay.rows + 1 if chunk.ids is None else chunk.ids
        try:
            return replay.play(self._inputs(replay.model, chunk), chunk.labels, **history)
        except (TypeError, ValueError) as error:
            raise UsageError(f"{name}: {self._in_the_files_terms(error, chunk, replay.model)}") from None

    def _inputs(self, model: Any, chunk: FileEvents) -> Any:
        if chunk.sparse is not None:
            return chunk.sparse.tolist()
        if isinstance(model, _core.EventClassifier):
            return as_table(chunk, self._features, self._categories, *model._parameters()["texts"])
        return chunk.texts.tolist() if chunk.texts is not None and _reads_text(model) else chunk.features

    def _check_classes(self, labels: Coded) -> None:
        self._classes.update(dict.fromkeys(labels.values))
        if len(self._classes) > _core.CLASS_LIMIT:
            raise UsageError(
                f"the label has more than {_core.CLASS_LIMIT:,} different values, which is the limit on classes; "
                "choose another column with --label"
            )

    def _in_the_files_terms(self, error: Any, chunk: FileEvents, model: Any) -> str:
        """A model counts rows and features from 0, where the user knows the file's rows and names."""
        if not hasattr(error, "rule"):
            return str(error)
        if error.rule == "classes":
            labels = listed([quoted(label) for label in self._classes])
            advice = f"the labels so far are {labels}, and --missing LABEL counts one as no label"
            return f"{error.subject} {error.reason}; {advice}"
        subject = error.subject
        if isinstance(error.feature, str):
            subject = f"column {quoted(error.feature)}"
        elif subject and _reads_text(model):
            subject = "the text"
        elif error.feature is not None:
            subject = f"column {quoted(self._features[error.feature])}"
        # A refusal to learn comes when the label does, by which time its row may be chunks behind.
        row = "" if error.row is None or error.rule == "start" else f"row {chunk.rows[error.row]}: "
        return row + str(_core.with_subject(error, subject))


def as_table(chunk: FileEvents, features: Sequence[str], categories: Sequence[str], text: str | None = None) -> Table:
    """`features` may name only the first of them."""
    columns = [*chunk.features.T[: len(features)], *map(_compact, chunk.categories)]
    texts: dict[Any, Any] = {} if text is None or chunk.texts is None else {text: chunk.texts.tolist()}
    return Table(len(chunk), dict(zip([*features, *categories], columns, strict=True)) | texts)


def as_event(chunk: FileEvents, row: int, features: Sequence[str], categories: Sequence[str]) -> dict[str, Any]:
    words = (None if column.codes[row] == EMPTY else column.values[column.codes[row]] for column in chunk.categories)
    return dict(zip([*features, *categories], [*chunk.features[row, : len(features)].tolist(), *words], strict=True))


def _reads_text(model: Any) -> bool:
    return isinstance(model, TextClassifier)


def _repeated(replay: AnyReplay) -> int:
    """The rows that a live object took for retries of an event that it remembered."""
    return replay.rows - replay.live._stats()["events"] if isinstance(replay, LiveReplay) else 0


def _keys(keys: Coded) -> Coded:
    """Rows without a key share the model of the key ""."""
    if (keys.codes == EMPTY).any():
        keys = Coded(np.where(keys.codes == EMPTY, len(keys.values), keys.codes), [*keys.values, ""])
    return _compact(keys)


def _compact(column: Coded) -> Coded:
    """Without the values that only the rest of its chunk has."""
    present = np.bincount(column.codes + 1, minlength=len(column.values) + 1)[1:] > 0
    if present.all():
        return column
    codes = np.append(np.cumsum(present) - 1, EMPTY).astype(np.int32)[column.codes]
    return Coded(codes, [column.values[code] for code in np.flatnonzero(present)])


def _spread(guesses: Guesses, usable: NDArray[np.bool_]) -> Guesses:
    def spread(part: Any, blank: float) -> Any:
        if part is None:
            return None
        whole = np.full((len(usable), *part.shape[1:]), blank, part.dtype)
        whole[usable] = part
        return whole

    truths = spread(np.where(guesses.scored(), guesses.truths, EMPTY), EMPTY)
    tables = spread(guesses.probabilities, np.nan), spread(guesses.rates, np.nan)
    return Guesses(spread(guesses.codes, 0), guesses.names, truths, guesses.labels, 0, *tables)
