import subprocess
import sys
from datetime import timedelta

import numpy as np
import pytest

from quantab import AntiBayes, NearestMean, Stream, dumps, evaluate, loads

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
both = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])

ROWS = [[1, 0.5, 1], [None, 1.5, 0], [3, None, None], [4, 2.5, 1]] * 10
FLOATS = np.array(ROWS, float)


def nullable(library):
    columns = dict(zip("abc", map(list, zip(*ROWS, strict=True)), strict=True))
    columns["c"] = [None if value is None else bool(value) for value in columns["c"]]
    frame = library.DataFrame(columns)
    return frame.astype({"a": "Int64", "b": "Float32", "c": "boolean"}) if library is pd else frame


@both
def test_nulls_are_missing_features(library):
    y, model, expected = ["x", "y"] * 20, NearestMean(), NearestMean()
    assert evaluate(model, nullable(library), y).predictions == evaluate(expected, FLOATS, y).predictions
    assert repr(model.mean("x")) == repr(expected.mean("x"))


@pytest.mark.parametrize(
    ("make", "values"),
    [
        (lambda values: pd.Series(values, dtype="Int64"), [2**60 + 1, 2]),
        (lambda values: pd.Series(values, dtype="boolean"), [True, False]),
        (lambda values: pd.Series(values, dtype="string"), ["a", "b"]),
        (lambda values: pd.Series(values, dtype="category"), [1, 2]),
        (lambda values: pd.Categorical(values), ["a", "b"]),
        (lambda values: pd.Series(values, index=[9, 8, 7, 6]), ["a", "b"]),
        (pl.Series, [2**60 + 1, 2]),
        (pl.Series, [True, False]),
        (lambda values: pl.Series(values, dtype=pl.Categorical), ["a", "b"]),
        (lambda values: pl.Series(values, dtype=pl.Enum(["b", "a"])), ["a", "b"]),
    ],
)
def test_labels_keep_their_type_and_a_null_never_comes(make, values):
    model, y = NearestMean(), make([*values, None, values[0]])
    assert evaluate(model, [0, 9, 0, 0], y).scored == 2
    assert repr(model.classes) == repr(tuple(values))
    with pytest.raises((TypeError, ValueError), match="row 2"):
        model.update_many([0, 9, 0, 0], y)


@both
def test_columns_are_matched_by_name(library):
    frame, model = library.DataFrame({"a": [0.0, 9.0], "b": [9.0, 0.0]}), NearestMean()
    model.update_many(frame, ["first", "second"])
    for each in (model, loads(dumps(model))):
        assert each.classify_many(frame[["b", "a"]]) == evaluate(each, frame[["b", "a"]], [None] * 2).predictions
        assert each.classify_many(frame[["b", "a"]]) == ["first", "second"]
        with pytest.raises(ValueError, match=r"lacks \['b'\].*\['c'\]"):
            each.classify_many(library.DataFrame({"a": [0.0], "c": [9.0]}))


def test_a_pandas_row_is_matched_by_name():
    frame, model = pd.DataFrame({"a": [0.0, 9.0], "b": [9.0, 0.0]}), NearestMean()
    model.update_many(frame, ["first", "second"])
    assert model.classify(frame[["b", "a"]].iloc[0]) == Stream(model).classify(1, frame[["b", "a"]].iloc[0]) == "first"


def test_a_model_trained_on_pandas_rows_knows_their_names():
    frame, model, stream = pd.DataFrame({"a": [0.0, 9.0], "b": [9.0, 0.0]}), NearestMean(), Stream(NearestMean())
    for id, row in frame.iterrows():
        model.update(row, id)
        stream.classify(id, row)
        stream.label(id, id)
    assert model.classify_many(frame[["b", "a"]]) == stream.model.classify_many(frame[["b", "a"]]) == [0, 1]


def test_numbered_columns_are_names_too():
    frame, model = pd.DataFrame(np.array([[0.0, 9.0], [9.0, 0.0]])), NearestMean()
    model.update_many(frame, ["first", "second"])
    assert model.classify_many(frame[[1, 0]]) == ["first", "second"]
    assert model.classify(frame.iloc[0]) == model.classify(frame[[1, 0]].iloc[0]) == "first"


def test_rows_that_have_left_their_frame_are_matched_by_name():
    frame, model = pd.DataFrame({"a": [0.0, 9.0], "b": [9.0, 0.0]}), NearestMean()
    model.update_many(frame, ["first", "second"])
    swapped = frame[["b", "a"]]
    for rows in ([row for _, row in swapped.iterrows()], list(swapped.itertuples(index=False))):
        assert model.classify_many(rows) == [model.classify(row) for row in rows] == ["first", "second"]


def test_columns_that_are_fixed_while_a_batch_is_read_are_not_crossed():
    frame, model = pd.DataFrame({"a": [0.0], "b": [9.0]}), NearestMean()

    def labels():  # runs where another thread could
        model.update_many(frame, ["x"])
        yield "x"

    with pytest.raises(ValueError, match="columns"):
        model.update_many(frame[["b", "a"]], labels())
    assert model.mean("x") == (0, 9)


def test_keys_may_be_an_index_of_several_levels():
    keys = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("a", 1)])
    assert evaluate(NearestMean(), [0, 0, 0], ["x"] * 3, keys=keys).predictions == [None, None, "x"]


def test_bad_times_are_named():
    for times, message in ((pd.DataFrame({"t": [0, 1]}), "one column"), ([0, pd.NA], "row 1")):
        with pytest.raises(ValueError, match=message):
            evaluate(NearestMean(), [0, 0], [0, 0], times=times)


@both
def test_a_column_of_words_is_named(library):
    with pytest.raises(TypeError, match=r"'city'.*'Oslo'"):
        AntiBayes().update_many(library.DataFrame({"a": [1], "city": ["Oslo"]}), ["x"])


def test_zones_are_honoured_across_a_change_of_clocks():
    utc = pd.Series(pd.date_range("2024-10-27", periods=12, freq="30min", tz="UTC"))
    oslo = utc.dt.tz_convert("Europe/Oslo")
    in_polars = (
        pl.Series(utc.dt.tz_localize(None).to_numpy()).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo")
    )
    for times in (oslo, pd.DatetimeIndex(oslo), list(oslo), in_polars):
        assert evaluate(AntiBayes(), range(12), [0] * 12, times=times, delay=timedelta(hours=2)).scored == 8
        assert (
            evaluate(AntiBayes(), range(12), [0] * 12, times=times, label_times=utc + timedelta(hours=1)).scored == 10
        )


def test_importing_quantab_imports_only_numpy():
    code = """if True:
        import sys
        before = set(sys.modules)
        import quantab
        print(*{name.partition(".")[0] for name in sys.modules.keys() - before})
    """
    imported = set(
        subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    )
    assert {name for name in imported - set(sys.stdlib_module_names) if "cython" not in name} == {"numpy", "quantab"}
