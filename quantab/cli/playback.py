"""Chunks through every model of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.messages import UsageError, listed, quoted
from quantab.cli.reading.events import FileEvents
from quantab.evaluation._guesses import Guesses
from quantab.evaluation._replay import Replay


@dataclass
class Counts:
    rows: int = 0
    unlabelled: int = 0
    missing_values: int = 0
    featureless: int = 0
    keyless: int = 0


class Playback:
    def __init__(self, replays: dict[str, Replay], features: Sequence[str]) -> None:
        self.replays = replays
        self.counts = Counts()
        self._features = features
        self._classes = dict.fromkeys(next(iter(replays.values())).model.classes)

    def play(self, chunk: FileEvents) -> dict[str, Guesses]:
        """Give each model's guesses, one a row. No model meets a row without any feature: it has no guess or score."""
        self._check_classes(chunk.labels)
        missing = np.isnan(chunk.features)
        self.counts.rows += len(chunk)
        self.counts.unlabelled += int(np.count_nonzero(chunk.labels.codes == EMPTY))
        if chunk.keys is not None:
            self.counts.keyless += int(np.count_nonzero(chunk.keys.codes == EMPTY))
        if not missing.any():
            return self._replay(chunk)
        usable = np.asarray(~missing.all(axis=1))
        self.counts.missing_values += int(np.count_nonzero(missing))
        self.counts.featureless += int(np.count_nonzero(~usable))
        return {name: _spread(guesses, usable) for name, guesses in self._replay(chunk[usable]).items()}

    def _replay(self, chunk: FileEvents) -> dict[str, Guesses]:
        inputs = chunk.features if chunk.texts is None else chunk.texts.tolist()
        extras: dict[str, Any] = {
            "keys": None if chunk.keys is None else _keys(chunk.keys),
            "times": None if chunk.times is None else chunk.times.view("M8[ns]"),
            "label_times": None if chunk.label_times is None else chunk.label_times.view("M8[ns]"),
        }
        guesses = {}
        for name, replay in self.replays.items():
            try:
                guesses[name] = replay.play(inputs, chunk.labels, **extras)
            except (TypeError, ValueError) as error:
                raise UsageError(f"{name}: {self._in_the_files_terms(error, chunk)}") from None
        return guesses

    def _check_classes(self, labels: Coded) -> None:
        self._classes.update(dict.fromkeys(labels.values))
        if len(self._classes) > _core.CLASS_LIMIT:
            raise UsageError(
                f"the label has more than {_core.CLASS_LIMIT:,} different values, which is the limit on classes; "
                "choose another column with --label"
            )

    def _in_the_files_terms(self, error: Any, chunk: FileEvents) -> str:
        """A model counts rows and features from 0, where the user knows the file's rows and names."""
        if not hasattr(error, "rule"):
            return str(error)
        if error.rule == "classes":
            labels = listed([quoted(label) for label in self._classes])
            advice = f"the labels so far are {labels}, and --missing LABEL counts one as no label"
            return f"{error.subject} {error.reason}; {advice}"
        subject = error.subject
        if subject and not self._features:
            subject = "the text"
        elif error.feature is not None:
            subject = f"column {quoted(self._features[error.feature])}"
        # A refusal to learn comes when the label does, by which time its row may be chunks behind.
        row = "" if error.row is None or error.rule == "start" else f"row {chunk.rows[error.row]}: "
        return row + str(_core.with_subject(error, subject))


def _keys(keys: Coded) -> Coded:
    """Rows without a key share the model of the key ""."""
    codes, values = keys.codes, keys.values
    if (codes == EMPTY).any():
        codes, values = np.where(codes == EMPTY, len(values), codes), [*values, ""]
    present = np.bincount(codes, minlength=len(values)) > 0
    if present.all():
        return Coded(codes, values)
    return Coded((np.cumsum(present) - 1)[codes], [values[code] for code in np.flatnonzero(present)])


def _spread(guesses: Guesses, usable: NDArray[np.bool_]) -> Guesses:
    codes, truths = np.zeros(len(usable), np.int32), np.full(len(usable), EMPTY, np.int32)
    codes[usable], truths[usable] = guesses.codes, np.where(guesses.scored(), guesses.truths, EMPTY)
    return replace(guesses, codes=codes, truths=truths, unscored=0)
