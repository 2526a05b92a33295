"""What counts as an x, a label, an id or a key."""

import array
import collections
import enum
import math
import sys
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import quantab
from quantab import AntiBayes, Fleet, NearestMean, Outcome, Stream, dumps, evaluate, loads

SOME_UUID = uuid.UUID(int=2**127 + 5)
TOKENS = [
    "1",
    1,
    -1,
    -2,
    2.5,
    b"1",
    False,
    2**61 - 1,
    -(2**63),
    10**30,
    "",
    "blå\ud800",
    (),
    (1, ("a", SOME_UUID)),
    SOME_UUID,
]


class Colour(enum.StrEnum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 7


def nested(depth):
    return (nested(depth - 1),) if depth else 1


@pytest.mark.parametrize(
    "x",
    [
        3,
        3.0,
        Decimal(3),
        Fraction(3),
        np.float16(3),
        np.float32(3),
        np.longdouble(3),
        np.uint8(3),
        np.array(3),
        [3],
        (3,),
    ],
    ids=repr,
)
def test_any_real_number_is_an_x(x):
    model = NearestMean()
    model.update(x, "a")
    model.update_many([x], ["b"])
    assert model.mean("a") == model.mean("b") == 3.0


@pytest.mark.parametrize("size", [3, 300])
@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        collections.deque,
        lambda row: array.array("i", row),
        lambda row: [np.int8(value % 2) + np.float32(value - value % 2) for value in row],
        lambda row: np.array(row, "u2"),
        lambda row: np.array(row, ">f8"),
        lambda row: np.array(row, "f2"),
        lambda row: np.array(row, object),
        lambda row: np.array(row[::-1], float)[::-1],
        lambda row: np.repeat(np.array(row, float), 3)[::3],
        lambda row: np.frombuffer(b"\0" + np.array(row, float).tobytes(), offset=1),
    ],
)
def test_a_vector_may_be_of_any_type_and_stride(convert, size):
    row, model = list(range(size)), NearestMean()
    model.update(convert(row), "a")
    model.update_many([convert(row)], ["b"])
    assert model.mean("a") == model.mean("b") == tuple(row)


def test_batches_may_be_of_any_order_or_a_generator():
    X, y = np.arange(24).reshape(8, 3), ["a", "b"] * 4
    models = [NearestMean() for _ in range(4)]
    for model, rows in zip(models, (X.tolist(), np.asfortranarray(X), X.astype(">f4"), iter(X)), strict=True):
        model.update_many(rows, iter(y))
    assert len(set(map(dumps, models))) == 1


def test_a_masked_value_is_missing():
    model, X = NearestMean(), np.ma.masked_equal([[1, -999], [2, -999]], -999)
    model.update(X[0], "a")
    model.update_many(X, ["b", "b"])
    model.update_many(list(X), ["b", "b"])
    assert math.isnan(model.mean("a")[1])
    assert math.isnan(model.mean("b")[1])


@pytest.mark.parametrize(
    "x",
    [None, "3", b"3", np.str_("3"), 1j, {"a": "1"}, {1, 2}, [], [[1, 2]], [1, "2"], [None, None], [1, math.inf],
     [math.nan] * 2,
     np.ones((2, 2)), np.array(["1", "2"]), np.datetime64("2020"), np.array([1j, 2]), [0] * 100_001, range(10**12)],
    ids=lambda x: repr(x)[:20],
)  # fmt: skip
def test_anything_else_is_no_x(x):
    model, stream = AntiBayes(), Stream(AntiBayes())
    for call in (lambda: model.update(x, "a"), lambda: model.classify(x), lambda: stream.classify(1, x)):
        with pytest.raises((TypeError, ValueError), match="x"):
            call()
    assert (dumps(model), dumps(stream)) == (dumps(AntiBayes()), dumps(Stream(AntiBayes())))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2], [3]], "ab", "labels must be a sequence|row 1"),
        ([[1, 2], [3]], ["a", "b"], "row 1 of X has length 1"),
        ([1, "2"], ["a", "b"], "row 1 of X.*'2'"),
        ([1, 2], ["a"], "2 rows.*1"),
        ([1, 2], np.array([1.0, math.nan]), "row 1.*nan"),
        ([1, 2], np.ones((2, 1)), "one value a row"),
        (np.ones((2, 2, 2)), ["a", "b"], "shape"),
        (range(5000), range(5000), "row 4096.*4,096"),
    ],
)
def test_a_bad_batch_is_named_and_changes_nothing(X, y, message):
    model = AntiBayes()
    with pytest.raises((TypeError, ValueError), match=message):
        model.update_many(X, y)
    assert dumps(model) == dumps(AntiBayes())


def test_the_limit_on_classes_holds_on_every_path():
    model = NearestMean()
    model.update_many(range(4096), range(4096))
    before, stream = dumps(model), Stream(model)
    stream.classify(1, 0)
    for call in (
        lambda: model.update(0, "more"),
        lambda: model.update_many([0, 0], [0, "more"]),
        lambda: evaluate(model, [0, 0], [0, "more"]),
        lambda: stream.label(1, "more"),
    ):
        with pytest.raises(ValueError, match=r"'more'.*4,096"):
            call()
        assert dumps(model) == before


def test_labels_ids_and_keys_keep_their_types_through_a_snapshot():
    fleet, model = Fleet(NearestMean()), NearestMean()
    model.update_many(range(len(TOKENS)), TOKENS)
    for token in TOKENS:
        fleet.classify(token, token, 0)
    fleet, model = loads(dumps(fleet)), loads(dumps(model))
    assert (
        repr(list(fleet)) == repr(list(model.classes)) == repr(model.classify_many(range(len(TOKENS)))) == repr(TOKENS)
    )
    assert [fleet.label(token, token) for token in TOKENS] == [Outcome.WRONG] * len(TOKENS)
    assert repr([fleet[token].classify(0) for token in TOKENS]) == repr(TOKENS)


@pytest.mark.parametrize(
    ("given", "twin"),
    [
        (np.int64(1), 1),
        (np.uint64(2**63), 2**63),
        (np.bool_(True), True),
        (np.float32(0.5), 0.5),
        (np.float64(0.5), 0.5),
        (np.str_("a"), "a"),
        (np.bytes_(b"a"), b"a"),
        (Colour.RED, "red"),
        (Level.HIGH, 7),
        (collections.namedtuple("Point", "x y")(np.int8(1), "a"), (1, "a")),
    ],
    ids=repr,
)
def test_numpy_scalars_and_subclasses_count_as_their_twins(given, twin):
    stream = Stream(NearestMean())
    stream.classify(given, 0)
    stream.label(twin, given)
    assert repr(stream.model.classes) == repr((twin,))
    assert stream.label(given, twin) is Outcome.DUPLICATE


def test_equal_values_are_one_as_in_a_dict():
    stream = Stream(NearestMean())
    for first, second in ((1, True), (2.0, 2), (0, -0.0), (2**61, float(2**61)), ((1, 2), (1.0, 2))):
        stream.classify(first, 0)
        stream.label(second, first)
        assert stream.label(first, second) is Outcome.DUPLICATE
    assert repr(stream.model.classes) == repr((1, 2.0, 0, 2**61, (1, 2)))


@pytest.mark.parametrize("dtype", ["i1", "i2", "u4", "i8", "f4", "f8", "U1", "U4", "S3", "S11", "O", "T"])
def test_label_arrays_of_any_type(dtype):
    if dtype == "T" and not hasattr(np.dtypes, "StringDType"):
        pytest.skip("needs NumPy 2")
    y = np.random.default_rng(0).integers(120, size=9000).astype(dtype)
    batch, single = NearestMean(), NearestMean()
    batch.update_many(np.arange(9000), y)
    for x, label in enumerate(y):
        single.update(x, label)
    assert dumps(batch) == dumps(single)


@pytest.mark.parametrize(
    "bad",
    [None, math.nan, math.inf, np.float32("nan"), [1], {}, object(), (1, None), Decimal(1), np.timedelta64(1, "ns"), 1j,
     bytearray(b"a"), frozenset(), 2**5000, nested(17), (uuid.UUID, 5)],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_anything_else_is_no_label_id_or_key(bad):
    fleet, model = Fleet(NearestMean()), NearestMean()
    fleet.classify("key", "id", 0)
    before = dumps(fleet)
    for name, call in [
        ("label", lambda: model.update(0, bad)),
        ("row 1: labels", lambda: model.update_many([0, 0], [1, bad])),
        ("key", lambda: fleet.classify(bad, 1, 0)),
        ("id", lambda: fleet.classify(1, bad, 0)),
        ("id", lambda: fleet.label(bad, 1)),
        ("label", lambda: fleet.label("id", bad)),
        ("row 0: keys", lambda: evaluate(model, [0], [1], keys=[bad])),
    ]:
        with pytest.raises((TypeError, ValueError), match=f"^{name} "):
            call()
    assert (dumps(fleet), dumps(model)) == (before, dumps(NearestMean()))


def test_a_per_event_call_runs_no_python_frame():
    model, stream, fleet = AntiBayes(), Stream(AntiBayes(), ttl=5, self_train=True), Fleet(AntiBayes(), max_keys=2)
    ids, now, frames = [uuid.uuid4() for _ in range(3)], datetime.now(UTC), []
    rows, red = ([1.0, 2], (np.float32(3), 4), np.ones(2, "i4")), Colour.RED
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        for x, token in zip(rows, ids, strict=True):
            model.update(x, token)
            model.classify(x)
            stream.classify(token, x, now)
            stream.label(token, red)
            fleet.classify((token, 1), token, x)
            fleet.label(token, np.int64(1))
    finally:
        sys.setprofile(None)
    assert frames == []


@pytest.mark.parametrize("cls", [AntiBayes, NearestMean, Stream, Fleet])
def test_an_object_is_initialised_exactly_once(cls):
    arguments = {Stream: (1, 0.5), Fleet: (1, 1, 0.5)}.get(cls)
    bare = cls.__new__(cls)
    with pytest.raises(TypeError, match="__init__"):
        bare.classify(*arguments) if arguments else bare.update(0.5, "a")
    parameters = (AntiBayes(),) if arguments else ()
    with pytest.raises(TypeError, match="make a new"):
        cls(*parameters).__init__(*parameters)


def test_a_class_in_place_of_a_model_gets_a_hint():
    with pytest.raises(TypeError, match=r"AntiBayes\(\)"):
        quantab.Stream(AntiBayes)
