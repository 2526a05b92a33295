"""A save shows the moment at which it began, whatever calls come between its slices."""

import contextlib
import errno
import gc
import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import uuid
import weakref

import pytest

from quantab import (
    AntiBayes,
    AutoClassifier,
    EventClassifier,
    Fleet,
    NearestMean,
    Stream,
    TextClassifier,
    dumps,
    evaluate,
    load,
    loads,
    save,
)
from quantab.snapshot import _saving

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore:.*fork.*:DeprecationWarning")
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and limits")

LABELS = ["ok", "ok", "ok", "fraud", 1, True, ("rare", 2.5), uuid.UUID(int=7)]
SETTINGS = {
    "plain": {},
    "ttl": {"ttl": 40, "early_labels": 12, "monitor": True},
    "silence": {"ttl": 40, "default_label": "ok", "early_labels": 12},
}
KINDS = {
    "fleet": lambda **settings: Fleet(NearestMean(), **settings),
    "fleet with max_keys": lambda **settings: Fleet(NearestMean(), max_keys=20, **settings),
    "fleet of auto": lambda **settings: Fleet(AutoClassifier(), max_keys=12, **settings),
    "fleet of events": lambda **settings: Fleet(EventClassifier(), max_keys=8, **settings),
    "fleet of text": lambda **settings: Fleet(TextClassifier(history=10), max_keys=8, **settings),
    "self-training": lambda **settings: Stream(AntiBayes(), self_train=True, **settings),
    "stream of events": lambda **settings: Stream(EventClassifier(), **settings),
    "stream of text": lambda **settings: Stream(TextClassifier(history=10), **settings),
}


class Traffic:
    """Every call that changes a stream or fleet, at random."""

    def __init__(self, live, seed):
        self.live, self.rng, self.id, self.time = live, random.Random(seed), 0, 0.0
        self.keyed = isinstance(live, Fleet)
        self.model = None if self.keyed else live.model
        self.text, self.fields = "TextClassifier" in repr(live), "EventClassifier" in repr(live)

    def run(self, calls):
        weights = {self.event: 300, self.label: 200, self.remove_key: 12, self.leap: 4, self.rare_call: 2}
        for call in self.rng.choices(list(weights), list(weights.values()), k=calls):
            with contextlib.suppress(KeyError):
                call()

    def some_id(self, ahead):
        number = self.id + self.rng.randint(-90, ahead)
        return number if number % 3 else f"event-{number}"

    def some_key(self):
        return self.rng.choice([self.rng.randrange(25), f"key-{self.rng.randrange(9)}"])

    def some_label(self):
        return self.rng.choice(LABELS if self.text else [*LABELS, f"own-{self.rng.randrange(30)}"])

    def event(self, offset=0):
        self.id, self.time, x = self.id + 1, self.time + self.rng.random(), self.rng.random()
        id = self.some_id(0) if self.rng.random() < 0.15 else self.id if self.id % 3 else f"event-{self.id}"
        call = self.rng.choice([self.live.classify, self.live.predict])
        call(*[self.some_key()] * self.keyed, id, f"word{x:.1f}" if self.text else x, self.time + offset)

    def label(self):
        if self.rng.random() < 0.2:
            self.live.relabel(self.some_id(20), self.some_label())
        else:
            weight = self.rng.choice([1.0, 2.0]) if self.fields else 1.0
            self.live.label(self.some_id(20), self.some_label(), time=self.time, weight=weight)

    def remove_key(self):
        if self.keyed:
            del self.live[self.some_key()]

    def leap(self):
        """A time that is doubted, one that the next confirms, or one that is then outvoted."""
        for _ in range(self.rng.randint(1, 2)):
            self.event(1e5)
        self.time += self.rng.choice([0, 1e5])

    def rare_call(self):
        live, label = self.live, self.rng.choice(LABELS[3:])
        calls = [
            lambda: live.resize(capacity=self.rng.randint(20, 150)),
            lambda: live.resize(ttl=self.rng.choice([20, 60] if "default_label" in repr(live) else [None, 20, 60])),
            lambda: live.advance(self.time + 20),
            lambda: live.drop_class(label),
            lambda: live.set_template(live[self.some_key()]) if self.keyed else self.model.drop_class(label),
            lambda: live.set_monitor(self.rng.random() < 0.5),
            lambda: dumps(live),
        ]
        self.rng.choice(calls)()


@pytest.fixture
def between_slices(monkeypatch):
    """Makes a slice one record, and gives a way to say what happens after each."""
    monkeypatch.setattr(_saving, "_SLICE_BYTES", 1)
    monkeypatch.setattr(_saving, "_LEAST_SPOOLED", 2000)
    return lambda work: monkeypatch.setattr(_saving, "_give_way", work)


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_file_is_what_dumps_gave_at_the_start(kind, setting, between_slices, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    for seed in range(int(os.environ.get("QUANTAB_SEEDS", 2))):
        live, twin = (KINDS[kind](capacity=80, **SETTINGS[setting]) for _ in range(2))
        traffic, same_traffic, rng = Traffic(live, seed), Traffic(twin, seed), random.Random(seed)

        def run(calls, traffic=traffic, same_traffic=same_traffic):
            traffic.run(calls)
            same_traffic.run(calls)

        for _ in range(5):
            monkeypatch.setattr(_saving, "_LEAST_ROOM", rng.choice([0, 2000, 1 << 20]))
            most = rng.choice([1, 1, 4])
            between_slices(lambda rng=rng, most=most: run(rng.randint(0, most)))
            savings = {}
            for name in "ab"[: rng.randint(1, 2)]:
                savings[tmp_path / name] = dumps(live), _saving.begin(live, tmp_path / name)
                run(rng.choice([0, 5, 60]))
            for path, (expected, saving) in savings.items():
                saving.finish()
                assert path.read_bytes() == expected
        assert dumps(live) == dumps(twin)


def test_a_clock_that_starts_or_goes_back_restamps_nothing_in_the_file(tmp_path):
    starting, fooled = Stream(AntiBayes(), early_labels=5), Stream(AntiBayes(), ttl=10, early_labels=5)
    for stream in starting, fooled:
        stream.classify("first", 1.0, 1e6)
        stream.label("to come", "a")
    starting.resize(ttl=10)
    for stream in starting, fooled:
        expected, saving = dumps(stream), _saving.begin(stream, tmp_path / "state")
        for i in range(20):
            stream.classify(i, 1.0, 5.0)
        saving.finish()
        assert (tmp_path / "state").read_bytes() == expected
    assert fooled.stats.wild_times


REWRITES = {
    "a leap is confirmed": lambda stream: stream.classify("agrees", 1.0, 1e6),
    "the ttl goes": lambda stream: stream.resize(ttl=None),
    "the model drops a class": lambda stream: stream.model.drop_class("a"),
}


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_call_that_rewrites_old_events_changes_nothing_in_the_file(rewrite, tmp_path):
    stream = Stream(AntiBayes(), ttl=10)
    for i in range(6):
        stream.classify(i, 1.0, i)
        stream.label(i, "ab"[i % 2])
    stream.classify("doubted", 1.0, 1e6)
    expected, saving = dumps(stream), _saving.begin(stream, tmp_path / "state")
    REWRITES[rewrite](stream)
    saving.finish()
    assert (tmp_path / "state").read_bytes() == expected


def busy_fleet(keys):
    fleet = Fleet(AntiBayes(), capacity=keys, max_keys=keys)
    touch(fleet, range(keys), keys)
    return fleet


def touch(fleet, ids, keys):
    for i in ids:
        fleet.classify(i * 7919 % keys, i, float(i % 13))
        fleet.label(i, i % 3)


def test_pages_of_events_may_go_and_a_history_may_come(tmp_path):
    fleet = busy_fleet(20_000)
    expected, saving = dumps(fleet), _saving.begin(fleet, tmp_path / "state")
    evaluate(fleet, [1.0] * 500, [0] * 500, keys=range(19_800, 20_300), ids=range(-500, 0))
    touch(fleet, range(20_000, 45_000), 20_000)
    saving.finish()
    assert ((tmp_path / "state").read_bytes(), os.listdir(tmp_path)) == (expected, ["state"])


def test_a_save_among_threads_shows_one_moment(tmp_path):
    keys, done = 10_000, threading.Event()
    fleet, twin, paths = busy_fleet(keys), busy_fleet(keys), [tmp_path / name for name in "abc"]
    ids = itertools.takewhile(lambda _: not done.is_set(), itertools.count(keys))
    caller = threading.Thread(target=touch, args=(fleet, ids, keys))
    savers = [threading.Thread(target=save, args=(fleet, path)) for path in paths]
    for thread in caller, *savers:
        thread.start()
    for thread in savers:
        thread.join()
    done.set()
    caller.join()
    for saved in sorted(map(load, paths), key=lambda saved: (saved.stats.events, -saved.stats.pending)):
        last = saved.stats.events - 1
        touch(twin, range(twin.stats.events - twin.stats.pending, last), keys)
        twin.classify(last * 7919 % keys, last, float(last % 13))
        if twin.stats.pending > saved.stats.pending:
            twin.label(last, last % 3)
        assert dumps(saved) == dumps(twin)


@pytest.mark.parametrize("ending", ["abandoned", "dropped", "interrupted"])
def test_a_save_that_does_not_finish_lets_go(ending, between_slices, tmp_path):
    fleet = busy_fleet(50)
    saving, alive = _saving.begin(fleet, tmp_path / "state"), weakref.ref(fleet)
    touch(fleet, range(50, 60), 50)
    if ending == "abandoned":
        saving.abandon()
    elif ending == "dropped":
        del saving
    else:
        between_slices(lambda: signal.default_int_handler(signal.SIGINT, None))  # a shell's job may ignore SIGINT
        with pytest.raises(KeyboardInterrupt):
            saving.finish()
    touch(fleet, range(60, 120), 50)
    assert loads(dumps(fleet)).stats.events == 120
    del fleet
    gc.collect()
    assert (alive(), os.listdir(tmp_path)) == (None, [])


FULL_DISK = """
import resource, sys, quantab
from quantab.snapshot import _saving
fleet, path = quantab.Fleet(quantab.AntiBayes()), sys.argv[1]
for i in range(20_000):
    fleet.classify(i, i, 1.0)
limits, saving = resource.getrlimit(resource.RLIMIT_FSIZE), _saving.begin(fleet, path)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
assert {fleet.label(i, "a") for i in range(20_000)} == {"wrong"}
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
try:
    saving.finish()
except OSError as error:
    print(error.errno)
quantab.save(fleet, path + " again")
print(quantab.load(path + " again").stats.wrong)
"""


@posix
def test_no_room_to_set_aside_fails_the_save_and_no_call(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", FULL_DISK, tmp_path / "state"], text=True)
    assert (output.split(), os.listdir(tmp_path)) == ([str(errno.EFBIG), "20000"], ["state again"])


def test_a_missing_folder_is_named_when_the_save_finishes(tmp_path):
    saving = _saving.begin(busy_fleet(5), tmp_path / "missing" / "state.qtab")
    with pytest.raises(FileNotFoundError, match=r"missing.{1,2}state\.qtab"):
        saving.finish()


@posix
@pytest.mark.unsanitized
def test_a_forked_child_leaves_its_parents_save_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(_saving, "_LEAST_ROOM", 0)
    fleet, (reading, writing) = busy_fleet(500), os.pipe()
    expected, saving = dumps(fleet), _saving.begin(fleet, tmp_path / "parent")
    if not (child := os.fork()):
        status = 1
        try:
            os.read(reading, 1)
            touch(fleet, range(1777, 2277), 500)
            with pytest.raises(RuntimeError, match="forked"):
                saving.finish()
            save(fleet, tmp_path / "child")
            status = (tmp_path / "child").read_bytes() != dumps(fleet)
        finally:
            os._exit(status)
    try:
        touch(fleet, range(500, 1000), 500)
    finally:
        os.write(writing, b"!")
        os.close(reading)
        os.close(writing)
    assert os.waitpid(child, 0)[1] == 0
    saving.finish()
    assert (tmp_path / "parent").read_bytes() == expected


@posix
def test_a_signal_handler_may_call_and_save_during_a_save(between_slices, tmp_path):
    fleet, slices, seen = busy_fleet(50), itertools.count(), []

    def handler(*_):
        touch(fleet, range(50, 90), 50)
        seen.append(dumps(fleet))
        save(fleet, tmp_path / "inner")

    between_slices(lambda: next(slices) == 10 and signal.raise_signal(signal.SIGUSR1))
    expected, previous = dumps(fleet), signal.signal(signal.SIGUSR1, handler)
    try:
        save(fleet, tmp_path / "outer")
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert [(tmp_path / name).read_bytes() for name in ("outer", "inner")] == [expected, *seen]
