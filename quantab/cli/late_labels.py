"""Labels that reach a resumed run after the part that had their rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from quantab._core import Outcome
from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.reading.times import NO_TIME
from quantab.evaluation._live_replay import LiveReplay, _Labels
from quantab.evaluation._respelling import with_names

Lookup = Callable[[list[str]], tuple[Coded, NDArray[np.int64] | None]]


def add_late_labels(replay: LiveReplay, look_up: Lookup) -> int:
    """Make them due at their times, or at once if they have none. Gives how many there were."""
    trial, names = with_names(replay.export_as_live())
    ids, due = names["id"], replay._due
    labels, times = look_up(ids)
    arrivals = np.full(len(ids), NO_TIME) if times is None else times
    latest = replay.timetable.latest[1] if replay.timetable.latest else NO_TIME
    given = (labels.codes != EMPTY) & (times is None or arrivals != NO_TIME)
    known = set(due.ids)

    def is_news(row: int) -> bool:
        """An earlier part may have had the same file, and only a copy can be asked without harm."""
        if ids[row] in known or arrivals[row] > latest:
            return ids[row] not in known
        return trial.label(ids[row], labels.values[labels.codes[row]]) in (Outcome.CORRECT, Outcome.WRONG)

    rows = np.array(list(filter(is_news, np.flatnonzero(given).tolist())), np.intp)
    new = _Labels(
        arrivals[rows],
        np.where(arrivals[rows] > latest, arrivals[rows] / 1e9, np.nan),
        np.ones(len(rows)),
        np.array(ids, object)[rows],
        np.array(labels.values, object)[labels.codes[rows]],
        np.zeros(len(rows), np.int64),
    )
    merged = _Labels(*map(np.concatenate, zip(due.columns(), new.columns(), strict=True)))
    places = {name: place for place, name in enumerate(ids)}
    # Labels of one time arrive in the order of their rows.
    replay._due = merged[np.argsort([places.get(name, -1) for name in merged.ids], kind="stable")]
    replay._classes = list(dict.fromkeys([*replay._classes, *new.values]))
    return len(rows)
