"""One classify and one update for each event, two classes, beside River's quickest model and Vowpal Wabbit.

A round is a million events, so a time in milliseconds is also nanoseconds an event. Each library gets its rows ready
made, in the form that it is quickest with.
"""

import importlib
import math
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from event_peers import new_wabbit
from river import tree

import quantab

EVENTS, LATE, POLLED, ROUNDS = 1_000_000, 100, 1000, 7
X, Y = quantab.synthetic.jump(EVENTS)
VALUES, LABELS, IDS = X.tolist(), Y.tolist(), list(range(EVENTS))

Loops = dict[str, Callable[[], object]]


def late(items: Sequence[Any]) -> list[Any]:
    """For each event, the item of the one whose label arrives with it. The first few are of no event."""
    return [*items[-LATE:], *items[:-LATE]]


def calls_alone() -> None:
    for x, _ in zip(VALUES, LABELS, strict=True):
        math.isfinite(x)
        math.copysign(x, x)


def promptly(model: Any) -> None:
    for x, label in zip(VALUES, LABELS, strict=True):
        model.classify(x)
        model.update(x, label)


def river_promptly(rows: list[dict[str, float]]) -> None:
    model = tree.HoeffdingTreeClassifier()
    for x, label in zip(rows, LABELS, strict=True):
        model.predict_one(x)
        model.learn_one(x, label)


def streaming(stream: quantab.Stream, ids: list[Any], late_ids: list[Any], late_labels: list[int]) -> None:
    for id, x, late_id, label in zip(ids, VALUES, late_ids, late_labels, strict=True):
        stream.classify(id, x)
        stream.label(late_id, label)
    assert stream.stats.pending == LATE


def by_key(keys: list[Any], late_ids: list[int], late_labels: list[int]) -> None:
    fleet = quantab.Fleet(quantab.AntiBayes())
    for key, id, x, late_id, label in zip(keys, IDS, VALUES, late_ids, late_labels, strict=True):
        fleet.classify(key, id, x)
        fleet.label(late_id, label)
    assert fleet.stats.pending == LATE


def in_batches(ids: Any, late_ids: Any, late_labels: Any) -> None:
    stream = quantab.Stream(quantab.AntiBayes())
    for start in range(0, EVENTS, POLLED):
        rows = slice(start, start + POLLED)
        stream.classify_many(ids[rows], X[rows])
        stream.label_many(late_ids[rows], late_labels[rows])
    assert stream.stats.pending == LATE


def wabbit_streaming(lines: list[str], late_ids: list[int], late_labels: list[int]) -> None:
    """Its lines are formatted beforehand."""
    model, pending = new_wabbit(2), {}
    for id, line, late_id, label in zip(IDS, lines, late_ids, late_labels, strict=True):
        model.predict(line)
        pending[id] = line
        if (earlier := pending.pop(late_id, None)) is not None:
            model.learn(("1 " if label else "-1 ") + earlier)


def river_streaming(rows: list[dict[str, float]], late_ids: list[int], late_labels: list[int]) -> None:
    model, pending = tree.HoeffdingTreeClassifier(), {}
    for id, x, late_id, label in zip(IDS, rows, late_ids, late_labels, strict=True):
        model.predict_one(x)
        pending[id] = x
        if (earlier := pending.pop(late_id, None)) is not None:
            model.learn_one(earlier, label)


@pytest.fixture(scope="module")
def rows() -> list[dict[str, float]]:
    return [{"x": x} for x in VALUES]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory: pytest.TempPathFactory) -> Loops:
    examples = Path(__file__).parents[1] / "examples" / "compiled"
    folder = shutil.copytree(examples, tmp_path_factory.mktemp("compiled"), dirs_exist_ok=True)
    subprocess.run([sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"], cwd=folder, check=True)
    sys.path.append(str(folder))
    cython, numba = (importlib.import_module(name).classify_then_learn for name in ("cython_loop", "numba_loop"))
    arguments = [0, 1], X[:, None], Y.astype(np.intc)
    numba(quantab.AntiBayes(), *arguments)  # compiles it
    return {
        "Cython loop": lambda: cython(quantab.AntiBayes(), *arguments),
        "Numba loop": lambda: numba(quantab.AntiBayes(), *arguments),
    }


@pytest.fixture(scope="module")
def loops(rows: list[dict[str, float]], compiled: Loops) -> Loops:
    arrivals, times = (late(IDS), late(LABELS)), np.arange(EVENTS)
    names, keys = [f"order-{i}" for i in IDS], [f"device-{key}" for key in range(1000)]
    visits = [keys[key] for key in np.random.default_rng(0).integers(len(keys), size=EVENTS)]
    late_names, lines = late(names), [f"| x:{x:.6g}" for x in VALUES]
    columns = [np.array(column) for column in (IDS, *arrivals)]

    def stream(**options: Any) -> quantab.Stream:
        return quantab.Stream(quantab.AntiBayes(), **options)

    return compiled | {
        "two math calls": calls_alone,
        "AntiBayes": lambda: promptly(quantab.AntiBayes()),
        "NearestMean": lambda: promptly(quantab.NearestMean()),
        "AutoClassifier": lambda: promptly(quantab.AutoClassifier()),
        "River": lambda: river_promptly(rows),
        "evaluate": lambda: quantab.evaluate(quantab.AntiBayes(), X, Y).accuracy,
        "evaluate with times": lambda: quantab.evaluate(quantab.AntiBayes(), X, Y, times=times).accuracy,
        "Stream": lambda: streaming(stream(), IDS, *arrivals),
        "Stream, str ids": lambda: streaming(stream(), names, late_names, arrivals[1]),
        "Stream, ttl": lambda: streaming(stream(ttl=3600), IDS, *arrivals),
        "Stream, self_train": lambda: streaming(stream(self_train=True), IDS, *arrivals),
        "Fleet": lambda: by_key(visits, *arrivals),
        "Stream in batches": lambda: in_batches(*columns),
        "Stream in batches, str ids": lambda: in_batches(names, late_names, columns[2]),
        "Vowpal Wabbit with a dict": lambda: wabbit_streaming(lines, *arrivals),
        "River with a dict": lambda: river_streaming(rows, *arrivals),
    }


@pytest.mark.benchmark(group="a million events, labelled at once")
@pytest.mark.parametrize(
    "name",
    [
        "two math calls",
        "AntiBayes",
        "NearestMean",
        "AutoClassifier",
        "River",
        "evaluate",
        "evaluate with times",
        "Cython loop",
        "Numba loop",
    ],
)
def test_prompt_labels(benchmark: Any, loops: Loops, name: str) -> None:
    benchmark.pedantic(loops[name], rounds=ROUNDS)


@pytest.mark.benchmark(group=f"a million events, labelled {LATE} events late")
@pytest.mark.parametrize(
    "name",
    [
        "Stream",
        "Stream, str ids",
        "Stream, ttl",
        "Stream, self_train",
        "Fleet",
        "Stream in batches",
        "Stream in batches, str ids",
        "River with a dict",
        "Vowpal Wabbit with a dict",
    ],
)
def test_late_labels(benchmark: Any, loops: Loops, name: str) -> None:
    benchmark.pedantic(loops[name], rounds=2 if "Wabbit" in name else ROUNDS)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("River", "AntiBayes"),
        ("AntiBayes", "two math calls"),
        ("River", "evaluate"),
        ("River with a dict", "Stream"),
        ("River with a dict", "Stream, str ids"),
        ("River with a dict", "Stream in batches"),
        ("River", "Cython loop"),
        ("River", "Numba loop"),
        ("Fleet", "Stream"),
    ],
)
def test_ratios(ratio: Callable[..., None], loops: Loops, above: str, below: str) -> None:
    ratio(f"{above} / {below}", loops[above], loops[below])
