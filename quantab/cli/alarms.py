"""The alarms that a monitor would have raised on a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import quantab
from quantab import _core
from quantab._health import AlarmLog
from quantab.cli.playback import as_table
from quantab.cli.reading.events import FileEvents
from quantab.evaluation._guesses import Guesses
from quantab.evaluation._run import AnyReplay
from quantab.evaluation._scorecard import answered


@dataclass(frozen=True)
class Spell:
    """A time in alarm. Rows count from 1 in the order replayed. One that `lasts` ends only because the file does."""

    kind: str
    field: str | None
    first_row: int
    last_row: int
    first_time: int | None
    last_time: int | None
    lasts: bool


class Alarms:
    """Watches every column in use, and the scores of one model: `events`, which sees them all, or else the first."""

    def __init__(
        self, replays: dict[str, AnyReplay], features: Sequence[str], categories: Sequence[str], rows_before: int
    ) -> None:
        seeing_all = (name for name, replay in replays.items() if isinstance(replay.model, quantab.EventClassifier))
        self._model = next(seeing_all, next(iter(replays)))
        self._features, self._categories = features[: _core.FIELD_LIMIT], categories
        # Not the run's own model: a numeric one would refuse the rows that have lost their last number.
        self._log = AlarmLog(quantab.EventClassifier(categories=categories))
        self._rows_before, self._rows = rows_before, 0
        self._times: dict[int, int | None] = {}  # of the rows where spells begin and end
        self._piece_times: NDArray[np.int64] | None = None
        self._time_before: int | None = None
        self._noted = 0
        self._unfinished: list[int] = []  # places of spells

    def watch(self, piece: FileEvents) -> None:
        """The guesses for all of its rows must come to `score` before the next piece comes."""
        self._note_times()
        self._time_before = None if self._piece_times is None else int(self._piece_times[-1])
        self._piece_times, self._rows = piece.times, self._rows + len(piece)
        if self._features or self._categories:
            self._log.watch(as_table(piece, self._features, self._categories))

    def score(self, guesses: dict[str, Guesses]) -> None:
        guess = guesses[self._model]
        assert guess.probabilities is not None
        rows, answers = answered(guess)
        truths = np.full(len(guess.codes), -1)
        truths[rows] = answers
        self._log.score(guess.names[1:], guess.probabilities, truths)

    def spells(self) -> list[Spell]:
        self._note_times(self._rows - 1)
        spells, times = [], self._times
        for kind, field, first, last in self._log.spells:
            ends = first, self._rows - 1 if last is None else last
            start, end = (self._rows_before + row + 1 for row in ends)
            spells.append(Spell(kind, field, start, end, times.get(ends[0]), times.get(ends[1]), last is None))
        return sorted(spells, key=lambda spell: (spell.first_row, spell.kind, spell.field or ""))

    def _note_times(self, *more_rows: int) -> None:
        """A spell begins in the piece that raises it, and ends in the piece that clears it or on the row before."""
        if self._piece_times is None:
            return
        spells, start = self._log.spells, self._rows - len(self._piece_times)
        changing = [*self._unfinished, *range(self._noted, len(spells))]
        self._unfinished, self._noted = [place for place in changing if spells[place].last_row is None], len(spells)
        rows = {row for place in changing for row in spells[place][2:] if row is not None}
        for row in rows.union(more_rows).difference(self._times):
            self._times[row] = int(self._piece_times[row - start]) if row >= start else self._time_before


def by_alarm(spells: Iterable[Spell]) -> list[list[Spell]]:
    """The spells of each kind and field, those that cover the most rows first."""
    groups: dict[tuple[str, str | None], list[Spell]] = {}
    for spell in spells:
        groups.setdefault((spell.kind, spell.field), []).append(spell)
    return sorted(groups.values(), key=rows_in, reverse=True)


def rows_in(spells: Iterable[Spell]) -> int:
    """Of spells in order, which may overlap."""
    rows = reached = 0
    for spell in spells:
        rows += max(0, spell.last_row - max(reached, spell.first_row - 1))
        reached = max(reached, spell.last_row)
    return rows
