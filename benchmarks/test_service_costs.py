"""Memory, snapshots and cores."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
import save_costs
from river import tree

import quantab

KEYS, EVENTS_A_KEY = 100_000, 10
VALUES, LABELS = (column.tolist() for column in quantab.synthetic.jump(KEYS * EVENTS_A_KEY))

# A fresh process, so that memory freed earlier cannot hide any.
GROWTH = """
import resource, quantab
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
names = [f"device-{{i}}" for i in range(1_000_000)]
before = resident()
{}
print((resident() - before) / len(names))
"""
FLEET = """
fleet = quantab.Fleet(quantab.{}())
for i, name in enumerate(names * 2):
    fleet.classify(name, i, float(i))
    fleet.label(i, f"class {{i // 1_000_000}}")
assert len(fleet[names[-1]].classes) == 2
"""
STREAM = """
stream = quantab.Stream(quantab.AntiBayes(), capacity=len(names))
for name in names:
    stream.classify(name, 1.0)
"""
FILLINGS = {
    "a key, AntiBayes": FLEET.format("AntiBayes"),
    "a key, NearestMean": FLEET.format("NearestMean"),
    "a pending event, AntiBayes": STREAM,
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", FILLINGS)
def test_memory(figure: Callable[[str], None], name: str) -> None:
    size = float(subprocess.check_output([sys.executable, "-c", GROWTH.format(FILLINGS[name])]))
    figure(f"resident memory for {name}, at a million: {size:.0f} bytes")


def trained_fleet() -> quantab.Fleet:
    fleet = quantab.Fleet(quantab.AntiBayes())
    for i, (x, label) in enumerate(zip(VALUES, LABELS, strict=True)):
        fleet.classify(f"device-{i % KEYS}", i, x)
        fleet.label(i, label)
    return fleet


@pytest.mark.benchmark(group=f"save and load {KEYS:,} keys")
def test_saving_a_fleet(benchmark: Any, figure: Callable[[str], None], tmp_path: Path) -> None:
    fleet, path = trained_fleet(), tmp_path / "state"

    def run() -> Any:
        quantab.save(fleet, path)
        return quantab.load(path)

    assert len(benchmark.pedantic(run, rounds=7)) == KEYS
    figure(f"a snapshot of {KEYS:,} keys: {path.stat().st_size / 1e6:.0f} MB")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("case", save_costs.CASES)
def test_calls_during_a_save(figure: Callable[[str], None], tmp_path: Path, case: str) -> None:
    figure(subprocess.check_output([sys.executable, save_costs.__file__, case, tmp_path], text=True).strip())


@pytest.mark.benchmark(group=f"save and load {KEYS:,} keys")
def test_pickling_river_trees(benchmark: Any, tmp_path: Path) -> None:
    """River is spared the flush to disk and the remembered events."""
    trees, path = {f"device-{key}": tree.HoeffdingTreeClassifier() for key in range(KEYS)}, tmp_path / "state"
    for i, (x, label) in enumerate(zip(VALUES, LABELS, strict=True)):
        trees[f"device-{i % KEYS}"].learn_one({"x": x}, label)

    def run() -> Any:
        path.write_bytes(pickle.dumps(trees, pickle.HIGHEST_PROTOCOL))
        return pickle.loads(path.read_bytes())

    assert len(benchmark.pedantic(run, rounds=2)) == KEYS


@pytest.mark.benchmark(group="two batches of ten million rows, on separate models")
@pytest.mark.parametrize("threads", [1, 2])
def test_batches_across_cores(benchmark: Any, threads: int) -> None:
    x, y = quantab.synthetic.jump(10_000_000)
    with ThreadPoolExecutor(threads) as pool:
        benchmark.pedantic(lambda: list(pool.map(lambda _: quantab.AntiBayes().update_many(x, y), range(2))), rounds=7)
