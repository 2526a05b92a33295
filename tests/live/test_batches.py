"""classify_many, predict_many and label_many, against the single calls."""

import copy
import gc
import random
import sys
import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import quantab
from quantab import AntiBayes, EventClassifier, Fleet, NearestMean, Outcome, Stream, TextClassifier, dumps
from quantab.snapshot import _saving

pytestmark = pytest.mark.filterwarnings("ignore:(events are dropped|a time far ahead)")

MODELS = {
    "anti-bayes": (AntiBayes, lambda draw, k: draw.gauss(k, 1)),
    "auto": (quantab.AutoClassifier, lambda draw, k: [draw.gauss(k, 1), draw.random()]),
    "pool": (lambda: quantab.ConceptPool(batch_size=20), lambda draw, k: {"a": draw.gauss(k, 1), "b": draw.random()}),
    "events": (EventClassifier, lambda draw, k: {"n": draw.gauss(k, 1), f"f{draw.randrange(9)}": f"v{k}"}),
    "text": (lambda: TextClassifier(history=50), lambda draw, k: f"word{k % 2} and {draw.randrange(9)}"),
}
SETTINGS = [
    {},
    {"capacity": 50, "early_labels": 20},
    {"ttl": 90, "monitor": True},
    {"ttl": 60, "default_label": "a", "classes": ["b", "a"], "monitor": True, "early_labels": 5},
]
IDS = {
    "count": int,
    "text": "id-{}".format,
    "large": lambda n: (n + 1) * (2**61 - 1),  # all of one hash
    "negative": lambda n: -n,
    "uuid": lambda n: uuid.UUID(int=n << 90),
    "mixed": lambda n: [n, float(n), (n, "é"), str(n).encode()][n % 4],
}


def traffic(draw, make_x, make_id, rows, first):
    """Events and labels with retries, conflicts, strays and labels ahead of their events. No token is shared."""
    numbers = [first + i - draw.choice([0] * 9 + [7]) for i in range(rows)]
    events = {
        "keys": [f"key-{draw.randrange(6)}" for _ in numbers],
        "ids": [make_id(n + 100) for n in numbers],
        "X": [make_x(draw, n % 2) for n in numbers],
        "times": [first + i for i in range(rows)],
    }
    numbers = [n + draw.choice([0, 0, 0, -30, 30]) for n in numbers]
    return events, [make_id(n + 100) for n in numbers], ["ab"[(n + (draw.random() < 0.1)) % 2] for n in numbers]


def check_against_single_calls(live, make_x, make_id=int, sizes=(1, 40, 300, 0)):
    draw, twin, first = random.Random(0), copy.copy(live), 0
    for turn, rows in enumerate(sizes):
        events, ids, labels = traffic(draw, make_x, make_id, rows, first)
        columns, first = list(events.values())[isinstance(live, Stream) :], first + rows
        many, single = (live.classify_many, twin.classify) if turn % 2 else (live.predict_many, twin.predict)
        assert repr(many(*columns)) == repr([single(*row) for row in zip(*columns, strict=True)])
        assert live.label_many(ids, labels) == [twin.label(*row) for row in zip(ids, labels, strict=True)]
        assert dumps(live) == dumps(twin)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("model", MODELS)
def test_a_streams_batches_do_what_its_single_calls_do(model, settings):
    make, make_x = MODELS[model]
    check_against_single_calls(Stream(make(), **settings), make_x)


@pytest.mark.parametrize("settings", [*SETTINGS, {"max_keys": 4}])
@pytest.mark.parametrize("model", ["anti-bayes", "events"])
def test_a_fleets_batches_do_what_its_single_calls_do(model, settings):
    make, make_x = MODELS[model]
    check_against_single_calls(Fleet(make(), **settings), make_x, IDS["text"])


@pytest.mark.parametrize("kind", IDS)
def test_ids_of_every_kind_find_their_events_without_the_gil(kind):
    live = Stream(AntiBayes(), capacity=700, self_train=True, early_labels=50)
    check_against_single_calls(live, MODELS["anti-bayes"][1], IDS[kind], (1100, 300))
    assert live.stats.correct + live.stats.wrong == 750


@pytest.mark.parametrize("given", [np.array([0, 1, 7]), [False, True, 7], [0.0, 1.0, 7.0], pd.Series([0, 1, 7])])
@pytest.mark.parametrize("asked", [np.array([0, 1, 7], np.uint8), [False, True, 7.0], range(0, 8)])
def test_equal_numbers_are_one_id(given, asked):
    stream = Stream(NearestMean())
    stream.classify_many(given, [1, 2, 3])
    assert stream.label_many(asked, ["a"] * len(asked)).count(Outcome.WRONG) == 3


def test_frames_arrays_and_mappings_give_one_result():
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"b": draw.normal(size=300), "a": draw.normal(size=300)})
    start, results = datetime(2026, 1, 1, tzinfo=UTC), []
    moments = [start + timedelta(seconds=i) for i in range(300)]
    for X, times in [
        (frame, pd.Series(moments).dt.tz_convert("Europe/Oslo")),
        (frame, pd.Series(moments).dt.tz_localize(None)),
        (frame.to_dict("records"), moments),
        (frame, np.array([moment.timestamp() for moment in moments])),
    ]:
        stream = Stream(AntiBayes(), ttl=200)
        stream.classify_many(np.arange(300), X, times)
        stream.label_many(pd.Series(range(300)), np.where(frame["a"] > 0, "high", "low"))
        assert (stream.stats.unknown, stream.classify("next", {"a": 2, "b": 0}, moments[-1])) == (99, "high")
        results.append(dumps(stream))
    assert len(set(results)) == 1


def test_labels_take_times_and_weights():
    stream = Stream(EventClassifier(), ttl=10)
    stream.predict_many(range(3), [{"a": 1}] * 3, [0, 0, 0])
    twin, rows = copy.copy(stream), [(0, "a", 5, 2.5), (1, "b", None, 1), (2, "b", 11, 3)]
    ids, labels, times, weights = zip(*rows, strict=True)
    outcomes = stream.label_many(ids, labels, times=times, weights=weights)
    assert outcomes == [twin.label(id, label, time=time, weight=weight) for id, label, time, weight in rows]
    assert (outcomes[2], dumps(stream)) == (Outcome.UNKNOWN, dumps(twin))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.classify_many([5, None], [1, 2]), TypeError, "row 1: id must be"),
        (lambda s: s.classify_many([5, 6], [1, np.inf]), ValueError, "row 1: X must be finite"),
        (lambda s: s.classify_many([5, 6], [[1, 2], [3, 4]]), ValueError, "has length 2"),
        (lambda s: s.classify_many([5], [1, 2]), ValueError, "X has 2 rows, but ids has 1"),
        (lambda s: s.classify_many("56", [1, 2]), TypeError, "ids must be a sequence"),
        (lambda s: s.classify_many([5, 6], [1, 2], [1]), ValueError, "times has 1"),
        (lambda s: s.classify_many([5, 6], [1, 2], np.array([1, np.nan])), ValueError, "row 1: time must be finite"),
        (lambda s: s.predict_many([5, 6], [1, 2], [1, "noon"]), TypeError, "row 1: time must be"),
        (lambda s: s.label_many([0, 1], ["a", "c"]), ValueError, "row 1: label 'c' is not one of"),
        (lambda s: s.label_many([0, 1], ["a", None]), TypeError, "row 1: label must be"),
        (lambda s: s.label_many([0, 1], ["a"]), ValueError, "labels has 1"),
        (lambda s: s.label_many([0, 1], ["a", "b"], weights=[1, 2]), ValueError, "row 1: weight must be 1"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_taken(call, error, message):
    stream = Stream(AntiBayes(), classes=["a", "b"], ttl=50)
    stream.classify_many([0, 1], [1, 2], [0, 0])
    before = dumps(stream)
    with pytest.raises(error, match=message):
        call(stream)
    assert dumps(stream) == before


def succeeds(call, *columns):
    try:
        call(*columns)
    except (TypeError, ValueError):
        return False
    return True


def is_all_or_none(live, many, single, columns):
    """Gives whether the batch was taken, and whether the single calls all were."""
    before, twin = dumps(live), copy.copy(live)
    singly = all(succeeds(getattr(twin, single), *row) for row in zip(*columns, strict=True))
    taken = succeeds(getattr(live, many), *columns)
    assert dumps(live) == (dumps(twin) if taken else before)
    return taken, singly


NUMBERS = [1.0, -1.0, 2, None, "text", [1.0, 2.0], {"a": 1.0}, {"b": 1.0}, {"a": 1.0, "b": None}]
FIELDS = [{"a": 1.0}, {"a": "text"}, {"b": 1}, {"b": "text"}, {"b": True}, {"a": [1]}, {}, [1.0], "text"]


@pytest.mark.parametrize("kind", [Stream, Fleet])
@pytest.mark.parametrize(("model", "xs"), [(AntiBayes, NUMBERS), (EventClassifier, FIELDS)])
def test_events_are_taken_if_and_only_if_each_would_be(kind, model, xs):
    draw, verdicts = random.Random(0), set()
    for _ in range(30):
        live = kind(model())
        for first in range(0, 9, 3):
            columns = draw.choices("kl", k=3), range(first, first + 3), draw.choices(draw.sample(xs, 2), k=3)
            verdicts.add(is_all_or_none(live, "classify_many", "classify", columns[kind is Stream :]))
    assert verdicts == {(True, True), (False, False)}


def test_a_key_that_the_batch_pushes_out_has_forgotten_its_kinds():
    draw, verdicts, fleet = random.Random(0), set(), Fleet(EventClassifier(), max_keys=3, capacity=1)
    for first in range(0, 2100, 7):
        columns = draw.choices("jklmn", k=7), range(first, first + 7), draw.choices([{"a": 1}, {"a": "text"}], k=7)
        verdicts.add(is_all_or_none(fleet, "classify_many", "classify", columns))
    assert verdicts == {(True, True), (False, False)}


def test_a_mapping_after_a_sequence_is_still_read_by_name():
    model = NearestMean(1)
    model.update({"a": 0, "b": 0}, "c")
    model.update_many([[0, 0], {"b": 2, "a": 1}], ["c", "c"])
    assert model.mean("c") == (1, 2)


@pytest.mark.parametrize("settings", [{}, {"classes": ["a", "b"]}, {"default_label": "a", "ttl": 50}, {"max_keys": 1}])
@pytest.mark.parametrize("pooled", [False, True])
def test_labels_are_taken_if_and_only_if_each_would_be(settings, pooled):
    draw, verdicts = random.Random(0), set()
    for _ in range(100):
        model = AntiBayes(method="dumiqe")  # which refuses a negative value as a class's first
        live = Fleet(quantab.ConceptPool(model, batch_size=2) if pooled else model, capacity=6, **settings)
        live.classify_many(["k"] * 5 + ["l"] * 3, range(8), draw.choices([1.0, 2.0, -1.0], k=8), range(8))
        columns = draw.choices(range(10), k=4), draw.choices("aaabc", k=4)
        verdicts.add(is_all_or_none(live, "label_many", "label", columns))
    assert verdicts == {(True, True), (False, False)}


def test_one_class_too_many_refuses_the_whole_batch():
    stream = Stream(NearestMean())
    stream.classify_many(range(4097), np.zeros(4097))
    stream.label_many(range(4094), range(4094))
    assert is_all_or_none(stream, "label_many", "label", (range(4094, 4097), list("abc"))) == (False, False)
    assert is_all_or_none(stream, "label_many", "label", (range(4094, 4097), list("aba"))) == (True, True)


def test_references_to_tokens_are_counted_right():
    ids, keys, labels = ([f"{name}-{i}" for i in range(count)] for name, count in [("i", 9000), ("k", 9), ("l", 2)])
    tokens = [*ids, *keys, *labels]
    before = [sys.getrefcount(token) for token in tokens]
    fleet = Fleet(NearestMean(), capacity=3000, max_keys=8, early_labels=99, monitor=True)
    fleet.classify_many([keys[i // 500 % 9] for i in range(9000)], ids, np.zeros(9000))
    fleet.label_many(ids, labels * 4500)
    assert fleet.predict_many(keys * 100, ids[:900], np.zeros(900))[-1].probabilities == {}
    assert fleet.stats.correct + fleet.stats.wrong == 3000
    del fleet
    gc.collect()
    assert [sys.getrefcount(token) for token in tokens] == before


def test_a_save_that_has_begun_shows_nothing_of_a_later_batch(tmp_path):
    fleet = Fleet(AntiBayes(), capacity=1000, max_keys=50)
    fleet.classify_many(np.arange(1000) % 50, range(1000), np.ones(1000))
    before, saving = dumps(fleet), _saving.begin(fleet, tmp_path / "state")
    fleet.label_many(range(1000), np.arange(1000) % 3)
    fleet.classify_many(np.arange(1000) % 70, range(1000, 2000), np.ones(1000))
    saving.finish()
    assert dumps(quantab.load(tmp_path / "state")) == before


def test_each_key_keeps_its_own_spelling_of_a_label():
    fleet = Fleet(NearestMean())
    fleet.classify_many(["k", "l"], [1, 2], [0, 0])
    fleet.label_many([1, 2], [True, 1])
    assert repr([fleet[key].classes for key in fleet]) == "[(True,), (1,)]"


def test_a_gap_in_a_column_of_times_is_refused():
    with pytest.raises(ValueError, match="row 1: time is missing"):
        Stream(NearestMean(), ttl=5).classify_many([1, 2], [0, 0], pd.Series([1, None], dtype="Int64"))


def test_a_batch_gives_every_warning_that_its_rows_would():
    stream = Stream(NearestMean(), capacity=2, ttl=100, default_label="a")
    with pytest.warns(UserWarning, match="far ahead|dropped before") as caught:
        stream.classify_many(range(5), np.zeros(5), [0, 1e9, 1, 2, 3])
    assert len(caught) == 2


@pytest.mark.parametrize("make", [NearestMean, EventClassifier])
@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_arrow_tables_and_columns_of_structs_are_read_by_name(make, library):
    module, rows = pytest.importorskip(library), [{"b": 1.0, "a": 2.0}, {"b": 5.0, "a": None}]
    for X in [module.Table.from_pylist(rows), module.array(rows)] if library == "pyarrow" else [module.Series(rows)]:
        stream, twin = Stream(make()), Stream(make())
        stream.classify_many([1, 2], X)
        twin.classify_many([1, 2], rows)
        assert dumps(stream) == dumps(twin)


OPTIONS_TAKEN_UP = {
    "none": lambda live: None,
    "a ttl": lambda live: live.resize(ttl=30),
    "a ttl and then none": lambda live: (live.resize(ttl=30), live.resize(ttl=None)),
    "a smaller capacity": lambda live: live.resize(capacity=7),
    "a monitor": lambda live: live.set_monitor(True),
    "a monitor and then none": lambda live: (live.set_monitor(True), live.set_monitor(False)),
}


@pytest.mark.parametrize("option", OPTIONS_TAKEN_UP)
@pytest.mark.parametrize("model", ["anti-bayes", "auto", "pool"])
def test_a_stream_without_options_does_what_a_fleets_one_key_does(model, option):
    """It takes a shorter way through the steps, and leaves that when it takes up an option."""
    make, make_x = MODELS[model]
    draw, stream, fleet = random.Random(0), Stream(make(), capacity=50), Fleet(make(), capacity=50)
    for turn in range(8):
        events, ids, labels = traffic(draw, make_x, IDS["mixed"], 40, 40 * turn)
        columns = events["ids"], events["X"], events["times"]
        many = "predict_many" if turn == 6 else "classify_many"
        assert getattr(stream, many)(*columns) == getattr(fleet, many)(["key"] * 40, *columns)
        if turn == 3:
            OPTIONS_TAKEN_UP[option](stream), OPTIONS_TAKEN_UP[option](fleet)
        stream = quantab.loads(dumps(stream)) if turn in (1, 6) else stream
        assert stream.label_many(ids, labels) == fleet.label_many(ids, labels)
        assert (stream.stats.pending, stream.stats.dropped) == (fleet.stats.pending, fleet.stats.dropped)


def test_a_stream_without_options_keeps_a_save_that_has_begun_whole(tmp_path):
    stream = Stream(AntiBayes(), capacity=1000)
    stream.classify_many(range(1000), np.ones(1000))
    before, saving = dumps(stream), _saving.begin(stream, tmp_path / "state")
    stream.label_many(range(500, 1000), ["a"] * 500)
    stream.classify_many(range(1000, 1700), np.ones(700))
    saving.finish()
    assert dumps(quantab.load(tmp_path / "state")) == before


def test_a_guess_outlives_the_key_that_the_same_batch_pushes_out():
    fleet, keys = Fleet(NearestMean(), max_keys=300), range(300)
    fleet.classify_many(keys, keys, np.zeros(300))
    fleet.label_many(keys, [("class", str(key)) for key in keys])
    guesses = fleet.classify_many(range(600), range(1000, 1600), np.zeros(600))
    gc.collect()
    assert guesses == [("class", str(key)) for key in keys] + [None] * 300


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda X: X.astype(">f8"),
        lambda X: np.repeat(X, 2, axis=0)[::2],
        lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
        np.ma.masked_array,
    ],
)
def test_an_arrays_layout_in_memory_makes_no_difference(form):
    X, streams = np.random.default_rng(0).normal(size=(50, 3)), [Stream(NearestMean()), Stream(NearestMean())]
    streams[0].classify_many(range(50), X)
    streams[1].classify_many(range(50), form(X))
    assert dumps(streams[0]) == dumps(streams[1])
