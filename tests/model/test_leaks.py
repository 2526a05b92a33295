"""A long run holds on to neither references nor memory."""

import contextlib
import ctypes
import gc
import sys
import sysconfig

import numpy as np
import pytest
from catalogue import ALL_CASES, CASES

from quantab import Fleet, SnapshotError, Stream, dumps, evaluate, horizon_accuracy, loads
from quantab.snapshot._container import write
from quantab.snapshot._kinds import describe


def exercise(case, X, y, token):
    """Every kind of call, refused ones too, on objects that then die."""
    model = case.make()
    stream, fleet = Stream(case.make(), capacity=9, ttl=7, self_train=True), Fleet(case.make(), capacity=9, max_keys=3)
    labels = [(token, label) for label in y]
    for i, x in enumerate(X):
        model.update(x, labels[i])
        model.probabilities(x)
        stream.classify((token, i), x, i)
        stream.label((token, i - 4), labels[i])
        fleet.classify((token, i // 4), (token, i), x)
        fleet.label((token, i - 2), labels[i])
    for refused in (lambda: model.update_many(X, [*labels[1:], None]), lambda: stream.classify(token, None)):
        with pytest.raises(TypeError):
            refused()
    model.classify_many(X)
    fleet[next(iter(fleet))]
    evaluate(model, X, labels, delay=3)
    evaluate(model, X, labels, times=range(len(y)), label_times=range(5, len(y) + 5), keys=labels, self_train=True)
    horizon_accuracy(model, X, labels, 3)
    silent = Fleet(case.make(), capacity=9, ttl=3, max_keys=2, default_label=labels[0], early_labels=2)
    for i, x in enumerate(X):
        silent.predict((token, i // 6), (token, i), x, i)
        silent.label((token, i + 2 - i % 7), labels[i], time=i)
        silent.relabel((token, i - 1), labels[i - 1])
    silent.set_template(model)
    silent.resize(capacity=5)
    evaluate(silent, X, labels, times=range(99, 99 + len(y)), keys=labels, ids=[(token, i) for i in range(len(y))])
    stream.drop_class(stream.model.classes[0])
    for obj in (stream, fleet, silent):
        loads(dumps(obj))
        record = obj._export()
        record.state["events"] = record.state["events"][:-1]
        with pytest.raises(SnapshotError):
            loads(b"".join(write(record, describe)))


@pytest.mark.parametrize("case", ALL_CASES, ids=lambda case: case.name)
def test_no_reference_is_kept_or_lost(case):
    token, (X, y) = "".join(["a", "token"]), case.sample(40)
    before = sys.getrefcount(token), sys.getrefcount(X)
    exercise(case, X, y, token)
    gc.collect()
    assert (sys.getrefcount(token), sys.getrefcount(X)) == before


class Mallinfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in ("a", "b", "c", "d", "mapped", "e", "f", "allocated", "g", "h")]


def in_use():
    """Python's objects, and the bytes that malloc has handed out."""
    gc.collect()
    # The interpreter's cache of attribute lookups keeps up to 4,096 strings alive, and fills slowly.
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    gc.collect()  # free-threaded Python puts off freeing some of what the first collection found
    mallinfo = None
    with contextlib.suppress(OSError, AttributeError, TypeError):
        mallinfo = ctypes.CDLL(None).mallinfo2
    if mallinfo is None:
        pytest.skip("needs glibc")
    mallinfo.restype = Mallinfo
    return np.array([sys.getallocatedblocks(), mallinfo().mapped + mallinfo().allocated])


@pytest.mark.unsanitized
def test_objects_that_come_and_go_leave_no_memory():
    samples = [(case, *case.sample(20)) for case in ALL_CASES]

    def run(rounds):
        for _ in range(rounds):
            for sample in samples:
                exercise(*sample, "token")
        return in_use()

    # The free lists of malloc and NumPy take about fifteen rounds to fill, and longer on free-threaded Python.
    before = run(65 if sysconfig.get_config_var("Py_GIL_DISABLED") else 25)
    blocks, size = run(40) - before
    assert blocks < 150
    assert size < 30_000


@pytest.mark.unsanitized
def test_a_long_run_levels_off():
    make = CASES[0].make
    stream, fleet = Stream(make(), capacity=500, ttl=400, self_train=True), Fleet(make(), capacity=500, max_keys=200)

    def run(numbers):
        for i in numbers:
            stream.classify(f"id {i}", 1.0, i)
            stream.label(f"id {i - i % 600}", "ab"[i % 2])
            fleet.classify(f"key {i // 4}", f"id {i}", 1.0)
            fleet.label(f"id {i - 9}", f"label {i}")
        return in_use()

    before = run(range(24_000))
    blocks, size = run(range(24_000, 240_000)) - before
    assert blocks < 100
    assert size < 70_000  # two pages
