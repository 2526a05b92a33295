import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from quantab import AntiBayes, Fleet, MeanTracker, NearestMean, Outcome, Stream, dumps, evaluate, loads

RATE = 1e-7  # so that a mean that starts at 0 and is fed ones counts its updates


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def together(workers, watcher=None):
    """Run the workers at once, and the watcher again and again until they are done."""
    with ThreadPoolExecutor(len(workers)) as pool:
        futures = [pool.submit(worker) for worker in workers]
        while watcher and not all(future.done() for future in futures):
            watcher()
        return [future.result() for future in futures]


def mean_after(updates):
    tracker = MeanTracker(RATE, initial=0)
    tracker.update_many(np.ones(updates))
    return tracker.value


class Yielding(str):
    """Gives up the GIL wherever it is hashed or compared."""

    def __hash__(self):
        time.sleep(0)
        return super().__hash__()

    def __eq__(self, other):
        time.sleep(0)
        return super().__eq__(other)


class YieldingNumber:
    def __float__(self):
        time.sleep(0)
        return 1.0


def test_a_tracker_loses_no_update():
    tracker = MeanTracker(RATE, initial=0)
    together(
        [
            lambda: [tracker.update(1) for _ in range(20_000)],
            lambda: [tracker.update_many(np.ones(5000)) for _ in range(100)],
        ]
        * 2
    )
    assert tracker.value == mean_after(1_040_000)


def test_single_calls_batches_streams_and_replays_on_one_model_lose_no_update():
    model = NearestMean(RATE)
    model.update(0, "a")
    stream, ones, labels = Stream(model), np.ones(20_000), np.full(20_000, "a")

    def streaming():
        for id in range(5000):
            stream.classify(id, 1.0)
            stream.label(id, "a")

    together(
        [
            streaming,
            lambda: [model.update(YieldingNumber(), "a") for _ in range(500)],
            lambda: [model.update_many(ones, labels) for _ in range(20)],
            lambda: [evaluate(model, ones, labels, delay=7) for _ in range(20)],
            lambda: [model.classify_many(ones) for _ in range(20)],
            lambda: [model.update(-1, label) for label in range(40)],  # each may move the state
        ],
        lambda: loads(dumps(stream)),
    )
    assert (model.mean("a"), len(model.classes)) == (mean_after(805_500), 41)


def test_a_snapshot_never_shows_half_a_batch():
    model, seen = NearestMean(1), set()
    model.update(0, "a")
    rows, labels = np.append(np.ones(50_000), 0), np.full(50_001, "a")
    together(
        [lambda: [model.update_many(rows, labels) for _ in range(40)]], lambda: seen.add(loads(dumps(model)).mean("a"))
    )
    assert seen == {0}


@pytest.mark.parametrize(
    "make_id", [int, lambda i: Yielding(i), lambda i: uuid.UUID(int=i), lambda i: (Yielding(i), 0)]
)
def test_racing_retries_count_each_event_and_label_once(make_id):
    stream = Stream(NearestMean(RATE), ttl=3600)
    stream.model.update(0, "a")

    def worker():
        return [(stream.classify(make_id(i), 1.0), stream.label(make_id(i), Yielding("a")))[1] for i in range(3000)]

    def watcher():
        twin = loads(dumps(stream))
        assert twin.model.mean("a") == mean_after(twin.stats.correct)

    outcomes = together([worker] * 4, watcher)
    assert sum(own.count(Outcome.CORRECT) for own in outcomes) == stream.stats.events == 3000
    assert (stream.stats.duplicates, stream.model.mean("a")) == (9000, mean_after(3000))


def test_a_fleet_stays_whole_while_keys_come_and_go():
    fleet = Fleet(AntiBayes(), capacity=500, max_keys=40)

    def worker():
        name = threading.get_ident()
        for i in range(8000):
            fleet.classify(i * 7 % 60, (name, i), float(i % 9))
            fleet.label((name, i - 5), f"{i * 7 % 60 - 35} {i % 3}")

    def watcher():
        assert len(loads(dumps(fleet))) <= 40
        for key in list(fleet)[:3]:
            try:
                assert len(fleet[key].classes) <= 6
                del fleet[key]
            except KeyError:  # evicted meanwhile
                pass

    barrier = threading.Barrier(4)
    together([lambda: (barrier.wait(), worker())] * 4, watcher)
    stats = fleet.stats
    assert stats.events == stats.correct + stats.wrong + stats.unknown == 32_000


def test_a_batch_lets_other_threads_run():
    model, rows = AntiBayes(), np.random.default_rng(0).normal(size=(50_000, 20))
    model.update_many(rows[:10], range(10))
    sys.setswitchinterval(1000)  # now only a call that gives up the GIL lets another thread in
    worker = threading.Thread(target=model.classify_many, args=(rows,))
    worker.start()
    turns = 0
    while worker.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 3
