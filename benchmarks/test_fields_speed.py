"""EventClassifier: its speed beside Vowpal Wabbit, its slowest call, its memory, and how its cost grows."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from time import thread_time_ns
from typing import Any

import numpy as np
import pytest
from event_peers import Row, new_wabbit, rows_of, wabbit_line
from public_events import read_events

import quantab

LATE = 200
Calls = tuple[list[Row], list[int]]


@pytest.fixture(scope="module")
def bank_calls() -> Calls:
    if not os.environ.get("QUANTAB_DATA"):
        pytest.skip("QUANTAB_DATA is not set")
    stream = read_events(Path(os.environ["QUANTAB_DATA"]), "bank_calls")
    return rows_of(stream), stream.y.tolist()


def by_stream(rows: list[Row], labels: list[int], monitor: bool = False) -> None:
    stream = quantab.Stream(quantab.EventClassifier(), monitor=monitor)
    for i, x in enumerate(rows):
        stream.predict(i, x)
        if i >= LATE:
            stream.label(i - LATE, labels[i - LATE])


def by_wabbit(rows: list[Row], labels: list[int]) -> None:
    """Each line is formatted once, and kept until its label comes."""
    model, pending = new_wabbit(2), {}
    for i, x in enumerate(rows):
        pending[i] = line = wabbit_line(x)
        model.predict(line)
        if i >= LATE:
            model.learn(("1 " if labels[i - LATE] else "-1 ") + pending.pop(i - LATE))


@pytest.mark.benchmark(group=f"bank_calls: 41,188 dicts of 19 fields, labelled {LATE} late")
@pytest.mark.parametrize("loop", [by_stream, by_wabbit])
def test_bank_calls(benchmark: Any, bank_calls: Calls, loop: Callable[..., None]) -> None:
    benchmark.pedantic(loop, bank_calls, rounds=5)


def test_beside_vowpal_wabbit(ratio: Callable[..., None], bank_calls: Calls) -> None:
    ratio("Vowpal Wabbit / EventClassifier", lambda: by_wabbit(*bank_calls), lambda: by_stream(*bank_calls))


def test_the_cost_of_a_monitor(ratio: Callable[..., None], bank_calls: Calls) -> None:
    ratio(
        "EventClassifier with a monitor / without",
        lambda: by_stream(*bank_calls, True),
        lambda: by_stream(*bank_calls),
        21,
    )


@pytest.mark.parametrize("options", [{}, {"default_label": 0, "ttl": 20_000}], ids=["labels", "silence"])
def test_the_slowest_call_in_a_million(figure: Callable[[str], None], bank_calls: Calls, options: Any) -> None:
    """Each event also has an id of its own as a field, so the table grows and then evicts. A third class comes late."""
    (rows, labels), runs = bank_calls, np.empty((3, 500_000, 2))
    gc.disable()
    for times in runs:
        stream = quantab.Stream(quantab.EventClassifier(), **options)
        for i in range(len(times)):
            x = {**rows[i % len(rows)], "id": f"call {i}"}
            label = 2 if i > 400_000 and i % 99 == 0 else labels[(i - LATE) % len(rows)]
            start = thread_time_ns()
            stream.predict(i, x, i)
            middle = thread_time_ns()
            if label or not options:
                stream.label(i - LATE, label)
            times[i] = middle - start, thread_time_ns() - middle
    gc.enable()
    figure(
        f"EventClassifier {options}, a million calls: worst {runs.max() / 1000:,.0f} µs of CPU in three runs, "
        f"{runs.min(axis=0).max() / 1000:,.0f} µs taking each call's best"
    )


RESIDENT = """
import resource, quantab
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
before = resident()
{}
print((resident() - before) / count)
"""
FILLINGS = {
    "a model after two million events with two unique values and a unique name each": """
count, model = 1, quantab.EventClassifier()
for i in range(2_000_000):
    model.update({"id": f"id {i}", "session": f"s{i}", f"name {i}": i, "amount": i % 97}, i % 3)
""",
    "a key with ten remembered events of twenty fields, with three values in each category": """
count, fleet = 10_000, quantab.Fleet(quantab.EventClassifier())
for i in range(10 * count):
    fleet.classify(i % count, i, {f"f{j}": f"v{(i + j) % 3}" if j % 2 else i * j % 101 for j in range(20)})
    fleet.label(i, i // count % 2)
""",
    "the same with up to seven": """
count, fleet = 10_000, quantab.Fleet(quantab.EventClassifier())
for i in range(10 * count):
    fleet.classify(i % count, i, {f"f{j}": f"v{i * j % 7}" if j % 2 else i * j % 101 for j in range(20)})
    fleet.label(i, i // count % 2)
""",
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", FILLINGS)
def test_memory(figure: Callable[[str], None], name: str) -> None:
    size = float(subprocess.check_output([sys.executable, "-c", RESIDENT.format(FILLINGS[name])]))
    figure(f"resident memory for {name}: {size:,.0f} bytes")


@pytest.mark.parametrize("tenfold", ["rows", "fields", "classes"])
def test_ten_times_the_work(ratio: Callable[..., None], tenfold: str) -> None:
    def replay(rows: int, fields: int, classes: int) -> Callable[[], object]:
        rng = np.random.default_rng(0)
        X, y = rng.integers(30, size=(rows, fields)), rng.integers(classes, size=rows)
        return lambda: quantab.evaluate(quantab.EventClassifier(categories=range(0, fields, 2)), X, y, delay=LATE)

    sizes = {"rows": 20_000, "fields": 20, "classes": 3}
    larger = replay(**sizes | {tenfold: 10 * sizes[tenfold]})
    ratio(f"EventClassifier, ten times the {tenfold} of {sizes}", larger, replay(**sizes), rounds=5)
