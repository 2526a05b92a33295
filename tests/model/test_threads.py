import contextlib
import ctypes
import subprocess
import sys
import sysconfig
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from c_api import opened

import quantab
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
        while watcher:
            watcher()
            if all(future.done() for future in futures):
                break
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


def test_a_reader_never_sees_half_a_live_batch():
    stream, seen = Stream(AntiBayes(), capacity=9000), set()

    def worker():
        for first in range(0, 90_000, 3000):
            stream.classify_many(np.arange(first, first + 3000), np.ones(3000))
            stream.label_many(np.arange(first, first + 3000), np.zeros(3000))

    together([worker], lambda: seen.update((stream.stats.events % 3000, stream.stats.pending % 3000)))
    assert seen == {0}


def turns_during(call, *arguments):
    sys.setswitchinterval(1000)  # now only a call that gives up the GIL lets another thread in
    worker, turns = threading.Thread(target=call, args=arguments), 0
    worker.start()
    while worker.is_alive():
        turns += 1
        time.sleep(0.0002)
    return turns


@pytest.mark.parametrize("make_id", [int, str, lambda i: uuid.UUID(int=i << 90)])
def test_a_live_batch_lets_other_threads_run(make_id):
    """Reading the rows gives a few turns too. On a busy machine, any one try may get none."""
    ids, X = [make_id(i) for i in range(5000)], np.random.default_rng(0).normal(size=(5000, 20))

    def turns():
        stream = Stream(quantab.EventClassifier(), classes=["a", "b"], default_label="a", ttl=100, monitor=True)
        stream.predict("first", X[0], 0)  # naming the monitor's fields takes the GIL
        return turns_during(stream.predict_many, ids, X, np.arange(5000))

    assert any(turns() > 50 for _ in range(20))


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


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python")
@pytest.mark.unsanitized
def test_importing_leaves_the_gil_off():
    subprocess.run([sys.executable, "-c", "import quantab, sys; sys.exit(sys._is_gil_enabled())"], check=True)


@pytest.mark.parametrize("kind", [ctypes.CFUNCTYPE, ctypes.PYFUNCTYPE])
def test_c_callers_with_or_without_the_gil_lose_no_update(kind):
    model = NearestMean(RATE)
    model.update(0, "a")
    stream, ones = Stream(model), np.ones(3000)
    with opened(model, ["a", *range(40)], kind=kind) as handle:
        together(
            [
                *[lambda: [(handle.update(1, 0), handle.probabilities(1)) for _ in range(3000)]] * 2,
                lambda: [handle.update(-1, place) for place in range(1, 41)],  # each may move the state
                lambda: [(stream.classify(id, 1.0), stream.label(id, "a")) for id in range(3000)],
                lambda: [model.update_many(ones, ["a"] * 3000) for _ in range(20)],
            ],
            lambda: loads(dumps(stream)),
        )
    assert (model.mean("a"), len(model.classes)) == (mean_after(69_000), 41)


@pytest.mark.filterwarnings("ignore:(events are dropped|a time far ahead)")
@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize(
    ("make", "x"),
    [
        (quantab.AutoClassifier, {"a": 1.0, "b": 2.0}),
        (lambda: quantab.EventClassifier(texts=["c"]), {"a": 1.0, "b": "word", "c": "some words"}),
        # The sanitizer cannot see that Python orders the death of an object after its uses.
        pytest.param(lambda: quantab.TextClassifier(history=20), "some words", marks=pytest.mark.unsanitized),
    ],
)
def test_every_call_of_a_live_object_may_come_at_once(make, x, keyed, tmp_path):
    settings = {"capacity": 300, "ttl": 40, "default_label": "a", "early_labels": 9, "monitor": True}
    live = Fleet(make(), max_keys=3, **settings) if keyed else Stream(make(), **settings)

    def singly(name):
        for i in range(400):
            live.predict(*[i % 4][:keyed], f"{name}{i}", x, i)
            live.label(f"{name}{i - 2}", "abc"[i % 3])

    def in_batches(name):
        for i in range(0, 400, 40):
            ids = [f"{name}{i + j}" for j in range(40)]
            live.predict_many(*[np.arange(40) % 4][:keyed], ids, [x] * 40, range(i, i + 40))
            live.label_many(ids, ["a", "b"] * 20)

    def save():
        for _ in range(5):
            quantab.save(live, tmp_path / "state")
            quantab.load(tmp_path / "state")

    def operate():
        assert (live.stats.pending <= 300, live.ttl, "monitor=True" in repr(live)) == (True, 40, True)
        assert live.health.alarms is not None
        live.resize(capacity=500 - live.capacity)
        live.advance()
        live.set_monitor(True)
        with contextlib.suppress(KeyError):
            live.drop_class("c")
        with contextlib.suppress(KeyError):
            (live[0] if keyed else live.model).probabilities(x)

    together(
        [lambda: singly("p"), lambda: singly("q"), lambda: in_batches("r"), lambda: in_batches("s"), save], operate
    )
    assert (live.stats.events, loads(dumps(live)).stats) == (1600, live.stats)


def test_streams_may_come_and_go_while_their_model_drops_classes():
    model = NearestMean()
    model.update(0, "a")

    def drop():
        model.update(1, "b")
        model.drop_class("b")

    def worker():
        return {Stream(model).classify("id", 1) for _ in range(3000)}

    assert set.union(*together([worker] * 3, drop)) <= {"a", "b"}


@pytest.mark.unsanitized  # the sanitizer cannot see Python's side of a container
def test_an_event_that_another_thread_changes_is_read_whole_or_refused():
    row, fields = [1.0] * 8, {str(i): float(i) for i in range(8)}
    numbers, events = Stream(NearestMean()), Stream(quantab.EventClassifier(), monitor=True)

    def worker():
        taken = 0
        for id in range(4000):
            for live, x in (numbers, row), (events, fields):
                with contextlib.suppress(RuntimeError, ValueError):
                    live.classify(id, x)
                    taken += 1
        return taken

    def meddle():
        row[:] = [time.time() for _ in range(8)]
        fields.update({f"more {i}": time.time() for i in range(20)})
        for i in range(20):
            del fields[f"more {i}"]

    assert together([worker], meddle) == [numbers.stats.events + events.stats.events]
