"""Forks, Ctrl-C and signal handlers."""

import _thread
import contextlib
import operator
import os
import signal
import sys
import sysconfig
import threading
import time
from functools import partial

import numpy as np
import pytest

import quantab
from quantab import AutoClassifier, EventClassifier, Stream, TextClassifier, dumps, evaluate, horizon_accuracy, loads
from quantab.text import _weighting

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork and timers"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
X = np.random.default_rng(0).normal(size=(100_000, 40))
Y = np.arange(len(X)) % 7


def exit_status(work):
    """Of a child that does the work; an alarm ends one that hangs."""
    pid = os.fork()
    if not pid:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            work()
            status = 0
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


@contextlib.contextmanager
def repeating(work, threads=2):
    done = threading.Event()

    def repeat():
        while not done.is_set():
            work()

    workers = [threading.Thread(target=repeat) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        yield
    finally:
        done.set()
        for worker in workers:
            worker.join()


@pytest.mark.unsanitized
def test_a_child_gets_a_whole_stream_from_between_other_threads_calls():
    stream = Stream(quantab.NearestMean(), capacity=1000)

    def work():
        first = time.perf_counter_ns()
        stream.classify(first, 1.0)
        stream.label(first, 0)
        stream.classify_many(np.arange(300) - first, np.ones(300))

    work()
    with repeating(work):
        assert [exit_status(lambda: (work(), loads(dumps(stream)))) for _ in range(12)] == [0] * 12


@pytest.mark.unsanitized
@pytest.mark.skipif(
    bool(sysconfig.get_config_var("Py_GIL_DISABLED")), reason="a fork can lose CPython's own lock of a shared dict"
)
@pytest.mark.parametrize(
    ("model", "rows"), [(TextClassifier(history=200), ["flood here", "a nice lunch"] * 5), (AutoClassifier(), X[:500])]
)
def test_a_child_gets_a_whole_model_whatever_other_threads_were_doing(model, rows):
    stream, labels = Stream(model), [0, 1] * (len(rows) // 2)

    def work():
        model.update_many(rows, labels)
        stream.classify(id := time.perf_counter_ns(), rows[0])
        stream.label(id, 0)
        loads(dumps(stream))

    with repeating(work):
        assert [exit_status(work) for _ in range(12)] == [0] * 12


@pytest.mark.unsanitized
def test_a_child_forked_during_another_threads_refit_goes_on_refitting(monkeypatch):
    model, begun, forked, weigh = TextClassifier(), threading.Event(), threading.Event(), _weighting.weigh
    refitter = threading.Thread(target=model.update, args=("a nice lunch", "other"))

    def weigh_slowly(*arguments, **options):
        if threading.current_thread() is refitter:
            begun.set()
            forked.wait(20)
        return weigh(*arguments, **options)

    def learn():
        model.update("flood", "crisis")
        assert [word for word, _ in model.top_words()["crisis"]] == ["flood"]

    monkeypatch.setattr(_weighting, "weigh", weigh_slowly)
    refitter.start()
    assert begun.wait(20)
    status = exit_status(learn)
    forked.set()
    refitter.join()
    assert status == 0


@contextlib.contextmanager
def timer(handler, seconds, every=0):
    previous = signal.signal(signal.SIGALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_REAL, seconds, every)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def interrupt():
    raise KeyboardInterrupt


BATCHES = {
    "update_many": lambda model: model.update_many(X, Y),
    "evaluate": lambda model: evaluate(model, X, Y, delay=9),
    "the labels still due": lambda model: evaluate(model, X[:30_000], Y[:30_000], delay=10**6),
    "horizon_accuracy": lambda model: horizon_accuracy(model, X[:3000], Y[:3000], 200),
}


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("make", [AutoClassifier, EventClassifier, lambda: quantab.ConceptPool(batch_size=5)])
@pytest.mark.parametrize("trained", [False, True])
def test_ctrl_c_stops_a_batch_and_changes_nothing(make, batch, trained):
    model = make()
    model.update_many(X[: 50 * trained], Y[: 50 * trained] + 1)
    before = dumps(model)
    with timer(interrupt, 0.02), pytest.raises(KeyboardInterrupt):
        BATCHES[batch](model)
    assert dumps(model) == before
    twin = loads(before)
    assert evaluate(model, X[:99], Y[:99]).predictions == evaluate(twin, X[:99], Y[:99]).predictions


def test_ctrl_c_stops_a_trackers_batch_and_changes_nothing():
    pair, values = quantab.QuantilePair(), np.tile(X.ravel(), 4)
    with timer(interrupt, 0.03), pytest.raises(KeyboardInterrupt):
        pair.update_many(values)
    assert pair.low is None


@pytest.mark.parametrize(("make", "rows"), [(AutoClassifier, 25_000), (EventClassifier, 6000)])
def test_a_handler_may_ask_and_save_during_a_batch_and_sees_the_model_as_it_was(make, rows):
    model, twin, seen = make(), make(), []
    for each in model, twin:
        each.update_many(X[:50], Y[:50])
    before = dumps(model), model.probabilities(X[0])
    twin.update_many(X[:rows], Y[:rows])
    with timer(lambda: seen.append((dumps(model), model.probabilities(X[0]))), 0.02):
        model.update_many(X[:rows], Y[:rows])
    assert (seen, dumps(model)) == ([before], dumps(twin))


def test_a_handler_that_trains_the_model_undoes_the_batch():
    model, twin = AutoClassifier(), AutoClassifier()

    def train():
        for each in model, twin:
            each.update(X[0], "handler's")

    # It repeats, since on a busy machine the first may come before the batch has begun.
    with timer(train, 0.02, 0.02), pytest.raises(RuntimeError, match="signal handler"):
        model.update_many(X, Y)
    assert dumps(model) == dumps(twin)


def with_a_signal_waiting(handler, call):
    """No bytecode runs between the two, so the handler's first chance is one that the call gives it."""
    with timer(handler, 0):
        list(map(operator.call, [partial(_thread.interrupt_main, signal.SIGALRM), call]))


@pytest.mark.filterwarnings("ignore:the labels")
@pytest.mark.parametrize("label", [7, -7, 2**70, 2.5, True, "1"])
@pytest.mark.parametrize("way", ["update", "update_many", "label"])
def test_no_handler_runs_while_a_new_class_is_half_added(way, label):
    stream, seen = Stream(quantab.NearestMean()), []
    stream.model.update(1.0, "known" if label is True else 1)
    stream.classify("id", 5.0)
    call = {
        "update": partial(stream.model.update, 5.0, label),
        "update_many": partial(stream.model.update_many, np.full(2, 5.0), [label] * 2),
        "label": partial(stream.label, "id", label),
    }[way]
    before = dumps(stream)
    with_a_signal_waiting(lambda: seen.append(dumps(stream)), call)
    assert stream.model.mean(label) == 5
    assert seen in ([before], [dumps(stream)])


def test_a_save_from_a_handler_in_the_middle_of_a_text_call_is_whole_or_refused():
    stream, snapshots, refusals = Stream(TextClassifier(history=20), capacity=5), [], []

    def save():
        try:
            snapshots.append(dumps(stream))
        except RuntimeError as error:
            refusals.append(str(error))
        signal.setitimer(signal.ITIMER_REAL, 0.0003 * (len(refusals) < 20))

    with timer(save, 0.0003):
        for i in range(100_000):
            stream.classify(i, f"word{i % 2} more")
            stream.label(i, i % 2)
            if len(refusals) == 20:
                break
    assert ["middle of another call" in message for message in refusals] == [True] * 20
    for saved in map(loads, snapshots):
        assert sum(saved.model._history.learned) == saved.stats.correct + saved.stats.wrong


def test_a_handler_cannot_resize_a_text_stream_in_the_middle_of_a_call():
    stream, refusals = Stream(TextClassifier(history=20), default_label=0, ttl=20), []

    def meddle():
        try:
            stream.advance()
            stream.resize(capacity=50 + len(refusals))
        except RuntimeError as error:
            refusals.append(error)
        signal.setitimer(signal.ITIMER_REAL, 0.0003 * (len(refusals) < 20))

    with timer(meddle, 0.0003):
        for i in range(100_000):
            stream.classify(i, "some words", i - i % 10)
            if len(refusals) == 20:
                break
    assert (len(refusals), loads(dumps(stream)).stats) == (20, stream.stats)


def test_ctrl_c_ends_the_wait_for_another_threads_batch():
    model, held, done = TextClassifier(), threading.Event(), threading.Event()

    def hold():
        with model._lock:
            held.set()
            done.wait(20)

    thread = threading.Thread(target=hold)
    thread.start()
    held.wait()
    with timer(interrupt, 0.01), pytest.raises(KeyboardInterrupt):
        model.classify("words")
    assert thread.is_alive()
    done.set()
    thread.join()
    assert model.classify("words") is None
