"""Prints the table of docs/accuracy.md: the time that public streams spend in alarm, and the faults named."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markdown_table import show
from public_events import Events, event_streams

import quantab
from quantab._health import AlarmLog

BEFORE, WITHIN = 10_000, 1000
FAULTS: dict[str, Callable[[pd.Series], Any]] = {
    "frozen": lambda column: column.dropna().head(1).reindex(column.index).ffill(),
    "times 100": lambda column: column * 100,
    "missing": lambda column: np.nan * np.ones(len(column)),
    "unseen": lambda column: column.map("new {}".format, "ignore"),
}


def share_in_alarm(stream: Events) -> dict[str, float]:
    """With every label at its time."""
    live = quantab.Stream(quantab.EventClassifier(categories=stream.categories), capacity=len(stream.y), monitor=True)
    order, given, kinds = np.argsort(stream.label_times, kind="stable").tolist(), 0, []
    for i, (x, time) in enumerate(zip(stream.X.to_dict("records"), stream.times.tolist(), strict=True)):
        while order[given] < i and stream.label_times[order[given]] <= time:
            live.label(order[given], int(stream.y[order[given]]))
            given += 1
        live.classify(i, x, time)
        if i % 100 == 0:
            alarms = live.health.alarms
            kinds.append([any(a.field is not None for a in alarms), any(a.field is None for a in alarms)])
    return dict(zip(("field alarms", "other alarms"), np.mean(kinds, axis=0).tolist(), strict=True))


def planted(stream: Events, fault: str) -> Iterator[bool]:
    """Whether each field that can have the fault is named in time."""
    for name in stream.X:
        if fault == ("times 100" if name in stream.categories else "unseen"):
            continue
        log = AlarmLog(quantab.EventClassifier(categories=stream.categories))
        log.watch(stream.X[[name]][:BEFORE])
        log.watch(pd.DataFrame({name: FAULTS[fault](stream.X[name][BEFORE : BEFORE + WITHIN])}))
        yield any(spell.last_row is None for spell in log.spells)


if __name__ == "__main__":
    folder = Path(os.environ.get("QUANTAB_DATA") or sys.exit("Set QUANTAB_DATA to the folder of public streams."))
    rows = {
        stream.name: share_in_alarm(stream) | {fault: np.mean(list(planted(stream, fault))) for fault in FAULTS}
        for stream in event_streams(folder)
    }
    show("Alarms: shares of each stream's events, and of its fields whose planted fault is named", rows, digits=2)
