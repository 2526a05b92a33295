"""What a save costs the calls of another thread, and in memory: `python benchmarks/save_costs.py CASE FOLDER`.

Each case needs a fresh process, so that memory freed earlier cannot hide any. Linux only.
"""

import itertools
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import quantab

ROUNDS = 3
TARGET = 0.005  # seconds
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
    "an EventClassifier with 500,000 events": lambda: stream_of_events(100, 500_000, 500_000),
    "an EventClassifier at its bound": lambda: stream_of_events(50_000, 100_000, 400_000),
}


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


class Waits(NamedTuple):
    """In seconds. A thread's own clock stands still while other programs have the processor."""

    whole: float
    longest: float
    longest_own: float  # of the processor's time within one call
    over_target: int


def calls_during(work: Callable[[], object], call: Call, ids: Iterator[int]) -> Waits:
    """Call without a pause while another thread works."""
    worker = threading.Thread(target=work)
    longest, longest_own, over_target = 0.0, 0.0, 0
    worker.start()
    start = wall = time.perf_counter()
    own = time.thread_time()
    while worker.is_alive():
        call(next(ids))
        wall_before, own_before, wall, own = wall, own, time.perf_counter(), time.thread_time()
        longest, longest_own = max(longest, wall - wall_before), max(longest_own, own - own_before)
        over_target += wall - wall_before > TARGET
    return Waits(wall - start, longest, longest_own, over_target)


def timed_save(live: Any, path: Path, holds: dict[str, list[float]]) -> None:
    """Note the processor's time in each step that keeps the lock or the GIL."""

    def profile(frame: object, event: str, function: Any) -> None:
        if event == "c_call" and function.__name__ in holds:
            holds[function.__name__].append(-time.thread_time())
        elif event == "c_return" and function.__name__ in holds:
            holds[function.__name__][-1] += time.thread_time()

    sys.setprofile(profile)
    quantab.save(live, path)


def copy_elsewhere(path: Path, seconds: float) -> None:
    """The control: another process writes and flushes as much. Some virtual machines stand still for that alone."""
    end = time.perf_counter() + seconds
    subprocess.run(["dd", f"if={path}", f"of={path}.copy", "bs=2M", "conv=fsync", "status=none"], check=True)
    time.sleep(max(end - time.perf_counter(), 0))


def measure(case: str, path: Path) -> str:
    empty = resident("VmRSS")
    live, call = CASES[case]()
    ids, before = itertools.count(live.stats.events), resident("VmRSS")
    holds: dict[str, list[float]] = {"_export": [], "write_slice": []}
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    saves, controls = [], []
    for _ in range(ROUNDS):
        saves.append(calls_during(lambda: timed_save(live, path, holds), call, ids))
        controls.append(calls_during(lambda: copy_elsewhere(path, saves[-1].whole), call, ids))
    added = resident("VmHWM") - before
    start = time.perf_counter()
    quantab.save(live, path)
    alone = time.perf_counter() - start

    def waits(rounds: list[Waits]) -> str:
        longest = ", ".join(f"{1000 * each.longest:.1f}" for each in rounds)
        return f"{longest} ms ({sum(each.over_target for each in rounds)} over {1000 * TARGET:g} ms)"

    return (
        f"saving {case} ({path.stat().st_size / 1e6:.0f} MB): {alone:.1f} s alone, {max(saves).whole:.1f} s among "
        f"calls; longest wait {waits(saves)}, and beside a plain copy of the file {waits(controls)}; "
        f"most processor time to fix the moment {1000 * max(holds['_export']):.1f} ms, "
        f"in a slice {1000 * max(holds['write_slice']):.1f} ms, "
        f"in a call {1000 * max(each.longest_own for each in saves):.1f} ms; "
        f"peak memory +{added / 1e6:.0f} MB on {(before - empty) / 1e6:.0f} MB ({added / (before - empty):.0%})"
    )


if __name__ == "__main__":
    print(measure(sys.argv[1], Path(sys.argv[2], "state.qtab")))
