"""What a save costs the calls of another thread, and in memory: `python benchmarks/save_costs.py CASE FOLDER`.

Each case needs a fresh process, so that memory freed earlier cannot hide any. Linux only.
"""

import itertools
import random
import re
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import quantab
from quantab.snapshot import _saving

ROUNDS = 3
Call = Callable[[int], object]


def fleet_of(model: Any, keys: int, features: int) -> tuple[Any, Call]:
    """Two classes for each key, and 100,000 events remembered, of which half are pending."""
    fleet, names = quantab.Fleet(model, max_keys=keys), [f"device-{key}" for key in range(keys)]

    def call(i: int) -> None:
        fleet.classify(names[i * 7919 % keys], i, [float(i % 97)] * features)
        if i < 2 * keys or i % 2:
            fleet.label(i, i // keys % 2)

    for i in range(2 * keys + 100_000):
        call(i)
    return fleet, call


def stream_of_numbers() -> tuple[Any, Call]:
    stream = quantab.Stream(quantab.AntiBayes(), capacity=1_000_000)

    def call(i: int) -> None:
        stream.classify(i, 1.0)
        stream.label(i - 500_000, i % 2)

    for i in range(1_000_000):
        stream.classify(i, 1.0)
    return stream, call


def stream_of_events(values: int, capacity: int, events: int) -> tuple[Any, Call]:
    stream, rng = quantab.Stream(quantab.EventClassifier(), capacity=capacity), random.Random(0)

    def call(i: int) -> None:
        stream.predict(i, {"amount": rng.random(), **{name: f"v{rng.randrange(values)}" for name in "abcdef"}})
        stream.label(i - capacity // 2, i % 2)

    for i in range(events):
        call(i)
    return stream, call


CASES: dict[str, Callable[[], tuple[Any, Call]]] = {
    "a million AntiBayes keys": lambda: fleet_of(quantab.AntiBayes(), 1_000_000, 1),
    "50,000 AutoClassifier keys": lambda: fleet_of(quantab.AutoClassifier(), 50_000, 4),
    "a million pending events": stream_of_numbers,
    "500,000 events of a small EventClassifier": lambda: stream_of_events(100, 500_000, 500_000),
    "an EventClassifier at its bound": lambda: stream_of_events(50_000, 100_000, 400_000),
}


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def calls_during(work: Callable[[], object], call: Call, ids: "itertools.count[int]") -> tuple[float, float, float]:
    """Call without a pause while another thread works. Gives the seconds in all, and of the longest wait by two clocks.

    The process's own clock stands still while other programs have the processor, but it counts both threads at once.
    """
    worker = threading.Thread(target=work)
    start = wall = time.perf_counter()
    longest = busiest = 0.0
    cpu = time.process_time()
    worker.start()
    while worker.is_alive():
        call(next(ids))
        wall_before, cpu_before, wall, cpu = wall, cpu, time.perf_counter(), time.process_time()
        longest = max(longest, wall - wall_before)
        busiest = max(busiest, min(wall - wall_before, cpu - cpu_before))
    return wall - start, longest, busiest


def measure(case: str, path: Path) -> str:
    empty = resident("VmRSS")
    live, call = CASES[case]()
    ids, before = itertools.count(live.stats.events), resident("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    saves, idles, begins = [], [], []
    for _ in range(ROUNDS):
        saves.append(calls_during(lambda: quantab.save(live, path), call, ids))
        added = resident("VmHWM") - before
        idles.append(calls_during(lambda: time.sleep(saves[-1][0]), call, ids))
    for _ in range(ROUNDS):
        start = time.thread_time()
        saving = _saving.begin(live, path)
        begins.append(time.thread_time() - start)
        saving.abandon()
    start = time.perf_counter()
    quantab.save(live, path)
    alone = time.perf_counter() - start

    def milliseconds(rounds: list[tuple[float, float, float]], clock: int) -> str:
        return ", ".join(f"{1000 * each[clock]:.1f}" for each in rounds)

    return (
        f"saving {case} ({path.stat().st_size / 1e6:.0f} MB) takes {alone:.1f} s alone and {max(saves)[0]:.1f} s among "
        f"calls; longest wait {milliseconds(saves, 1)} ms, in processor time {milliseconds(saves, 2)}; with no save "
        f"{milliseconds(idles, 1)} and {milliseconds(idles, 2)}; fixing the moment {1000 * max(begins):.1f} ms; "
        f"peak memory +{added / 1e6:.0f} MB on {(before - empty) / 1e6:.0f} MB ({added / (before - empty):.0%})"
    )


if __name__ == "__main__":
    print(measure(sys.argv[1], Path(sys.argv[2], "state.qtab")))
