"""Which labels come after their event's ttl.

A fleet keeps only so many settled ids, for all its keys together, so what it said would depend on the other keys.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

NOTED = ["key", "id", "time"]


def are_overdue(labels: pa.Table, events: pa.Table, ttl: int) -> NDArray[np.bool_]:
    """For each label, whether an event with its key and id came more than one ttl before it, and at most two."""
    events = events.filter(pc.is_in(events["id"], labels["id"].combine_chunks()))
    both = pa.concat_tables([labels.select(NOTED), events.select(NOTED)])
    keys, ids = (both[name].combine_chunks().dictionary_encode().indices.to_numpy() for name in ("key", "id"))
    is_event = np.arange(len(both)) >= len(labels)
    times = both["time"].to_numpy() + ttl * is_event  # an event stands at its end, after the labels of that moment
    order = np.lexsort((is_event, times, ids, keys))
    ended = order[np.maximum.accumulate(np.arange(len(both)) * is_event[order])]  # the last event to end before each
    overdue = np.zeros(len(both), np.bool_)
    same = (keys[ended] == keys[order]) & (ids[ended] == ids[order])
    overdue[order] = is_event[ended] & same & (times[order] - times[ended] <= ttl)
    return overdue[: len(labels)]
