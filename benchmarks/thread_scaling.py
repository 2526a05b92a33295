"""Four threads on four streams, beside one thread that does all their work. Run: make bench-threads

Single calls gain only on free-threaded Python. Batches gain on any, as far as they run without the GIL.
"""

import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import quantab

STREAMS, EVENTS, LATE, POLLED, ROUNDS = 4, 500_000, 100, 1000, 9


def single_calls(_: int) -> None:
    """A thread makes its own values, as one that reads from a socket does."""
    stream = quantab.Stream(quantab.AntiBayes())
    for id in range(EVENTS):
        stream.classify(id, id % 2 + id % 7 / 4)
        if id >= LATE:
            stream.label(id - LATE, id % 2)
    assert stream.stats.pending == LATE


def batches(seed: int) -> None:
    stream, X = quantab.Stream(quantab.EventClassifier()), np.random.default_rng(seed).normal(size=(POLLED, 20))
    for first in range(0, 20 * POLLED, POLLED):
        ids = np.arange(first, first + POLLED)
        stream.predict_many(ids, X)
        stream.label_many(ids, X[:, 0] > 0)
    assert stream.stats.pending == 0


def seconds(work: Callable[[int], None], threads: int) -> float:
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        list(pool.map(work, range(STREAMS)))
        return time.perf_counter() - start


if __name__ == "__main__":
    print(
        "Python",
        sys.version.split()[0],
        "with the GIL",
        "on" if getattr(sys, "_is_gil_enabled", lambda: True)() else "off",
    )
    for name, work in ("single calls, AntiBayes", single_calls), ("batches, EventClassifier", batches):
        low, middle, high = statistics.quantiles(seconds(work, 1) / seconds(work, STREAMS) for _ in range(ROUNDS))
        print(f"{name}: {middle:.2f} times one thread (quartiles {low:.2f} to {high:.2f})")
