"""Files as people save them give the clean file's arrays, or a message that names the cause."""

import gzip
import io
import json
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from quantab.cli.messages import UsageError
from quantab.cli.reading import delimited, json_lines
from quantab.cli.reading.doubts import LabelCheck
from quantab.cli.reading.names import Wanted
from quantab.cli.reading.reader import EventReader, Spelling

CLEAN = """time,speed,load,label
2024-01-02T10:17:05,1.5,-3,café
2024-01-13T22:30:00,,1400,té
2024-02-01T00:00:59,2.25,7,
"""
MOMENTS = [datetime.fromisoformat(line[:19]).replace(tzinfo=UTC) for line in CLEAN.splitlines()[1:]]
TIMES = [int(moment.timestamp()) * 10**9 for moment in MOMENTS]
FEATURES = [[1.5, -3], [np.nan, 1400], [2.25, 7]]
LABELS = ["café", "té", None]


@pytest.fixture
def read(tmp_path):
    def read(content, *, features=None, label=None, time=None, label_time=None, key=None, text=None, **spelling):
        path = tmp_path / "table"
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        wanted = Wanted(features, label, time, label_time, key, text)
        with ExitStack() as cleanup:
            reader = EventReader(
                ["-" if content is None else str(path)], wanted, Spelling(**spelling), cleanup, timed_delay=True
            )
            chunks = list(reader.chunks())
        return SimpleNamespace(
            reader=reader,
            chunks=chunks,
            names=reader.columns.by_name(),
            left={reader.columns.names[place]: reason for place, reason in reader.columns.left.items()},
            features=np.concatenate([chunk.features for chunk in chunks]),
            labels=[c.labels.values[code] if code >= 0 else None for c in chunks for code in c.labels.codes],
            times=[int(t) for chunk in chunks for t in chunk.times] if time else None,
        )

    return read


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def frame():
    return pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"])


def polars_parquet():
    buffer = io.BytesIO()
    table = pl.read_csv(CLEAN.encode(), try_parse_dates=True)
    table.with_columns(pl.col("label").cast(pl.Categorical), pl.col("speed").cast(pl.Float32)).write_parquet(buffer)
    return buffer.getvalue()


HEADER, BODY = CLEAN.split("\n", 1)
ARFF_HEADER = (
    "% made by Weka\n\n@RELATION 'a b'\n@attribute time date \"yyyy-MM-dd'T'HH:mm:ss\"\n@attribute\tspeed\tREAL\n"
    "% a comment\n@attribute 'load' integer\n@attribute label{té, café}\n\n@data\n"
)
SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas between tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas in quotes": CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
    "thousands commas": CLEAN.replace("1400", '"1,400"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1400", "1.400"),
    "thousands spaces": CLEAN.replace("1400", "1\u00a0400"),
    "typographic minus": CLEAN.replace(",-3", ",\N{MINUS SIGN}3"),
    "signs and exponents": CLEAN.replace("1400", "+1.4E3"),
    "missing as a word": CLEAN.replace(",,", ",N/A,"),
    "header in capitals": HEADER.upper() + "\n" + BODY,
    "spaces": each_line(lambda line: f" {line.replace(',', ' , ')} "),
    "all quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Report for 2024\n\n" + CLEAN,
    "title from a spreadsheet": "Report,,,\n,,,\n" + CLEAN,
    "title with a number": "Year,2024,,\n" + CLEAN,
    "title over decimal commas": "Speeds, loads\n" + CLEAN.replace(",", ";").replace(".", ","),
    "comments": "# from: a, b, c, d\n# by: e\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "trailing separator in the rows": HEADER + "\n" + each_line(lambda line: line + ",", BODY),
    "pandas index": frame().to_csv(),
    "pandas index twice": frame().reset_index(names="Unnamed: 0").to_csv(),
    "pandas reset index": frame().reset_index().to_csv(index=False),
    "label first": frame()[["label", "speed", "time", "load"]].to_csv(index=False),
    "separate accents": CLEAN.replace("té", "te\u0301"),
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON Lines": frame().to_json(orient="records", lines=True, date_format="iso"),
    "JSON Lines, untidy": "\ufeff"
    + frame()
    .to_json(orient="records", lines=True, date_format="iso")
    .replace("\n", "\r\n\r\n")
    .replace("1400", '"1400"'),
    "JSON Lines, zipped": gzip.compress(frame().to_json(orient="records", lines=True, date_format="iso").encode()),
    "Parquet": frame().to_parquet(),
    "Parquet with an index": frame().set_axis([5, 9, 11]).to_parquet(),
    "Parquet with a zone": frame().assign(time=pd.DatetimeIndex(MOMENTS).tz_convert("Asia/Tokyo")).to_parquet(),
    "Parquet from Polars": polars_parquet(),
    "ARFF": ARFF_HEADER + BODY.replace(",,", ",?,").replace(",\n", ",?\n% the end\n\n"),
    "ARFF from MOA": ARFF_HEADER + each_line(lambda line: line + ",", BODY.replace(",,", ",?,").replace(",\n", ",?\n")),
    "ARFF, sparse": ARFF_HEADER
    + "{0 2024-01-02T10:17:05,1 1.5,2 -3,3 café}\n"
    + "{0 2024-01-13T22:30:00, 1 ?, 2 1400}\n{0 2024-02-01T00:00:59,1 2.25,2 7,3 ?}\n",
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_files_arrays(read, name):
    table = read(SAME[name], time="time")
    np.testing.assert_array_equal(table.features, FEATURES)
    assert (table.labels, table.times) == (LABELS, TIMES)


@pytest.mark.parametrize("name", ["clean", "gzip", "Parquet", "ARFF", "JSON Lines"])
def test_standard_input(read, name, monkeypatch):
    content = SAME[name] if isinstance(SAME[name], bytes) else SAME[name].encode()
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(content)))
    assert read(None).labels == LABELS


def with_times(spell):
    return "time,x,label\n" + "".join(f'"{spell(moment)}",1,a\n' for moment in MOMENTS)


SPELLINGS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.000Z",
    "%Y-%m-%d %H:%M:%S UTC",
    "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d.%m.%y %H:%M:%S",
    "%d-%b-%Y %H:%M:%S",
    "%B %d, %Y %H:%M:%S",
    "%a %b %d %H:%M:%S +0000 %Y",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%Y%m%d%H%M%S",
    "%Y%m%dT%H%M%S",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_date_spellings(read, spelling):
    assert read(with_times(lambda moment: moment.strftime(spelling)), time="time").times == TIMES


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT%H:%M:%S%z", "%d %b %Y %H:%M:%S %z", "%b %d %Y %H:%M:%S GMT%z"])
def test_offsets_that_change(read, spelling):
    def spell(moment):
        return moment.astimezone(timezone(timedelta(hours=moment.month, minutes=30))).strftime(spelling)

    assert read(with_times(spell), time="time").times == TIMES


@pytest.mark.parametrize("per_second", [1, 1.0, 10**3, 10**6, 10**9])
def test_epoch_times_are_times_and_no_feature(read, per_second):
    content = with_times(lambda moment: int(moment.timestamp()) * per_second)
    assert read(content, time="time").times == TIMES
    assert read(content).left == {"time": "times"}


@pytest.mark.parametrize(("spelling", "unit"), [("%Y%m%d%H%M", "min"), ("%Y%m%d%H", "h"), ("%Y%m%d", "D")])
def test_dates_of_digits_alone_are_no_epoch_times(read, spelling, unit):
    times = read(with_times(lambda moment: moment.strftime(spelling)), time="time").times
    assert times == [pd.Timestamp(moment).floor(unit).value for moment in MOMENTS]


def test_the_one_word_that_keeps_a_column_out_is_named(read):
    content = "x,y,z,label\n-,1,p,a\n-,2,q,a\n3,1,3,b\n"
    assert read(content).left == {"x": "numbers and '-', which --missing can count as empty", "z": "not numbers"}
    assert read(content, missing=["-"]).names.features == ["x", "y"]


def test_fractions_of_a_second_are_exact(read):
    for first, second in [("1700000000.25", "1700000000.251"), ("14.11.2023 22:13:20,25", "14.11.2023 22:13:20,251")]:
        times = read(f'time,x,label\n"{first}",1,a\n"{second}",1,a\n', time="time").times
        assert times == [1_700_000_000_250_000_000, 1_700_000_000_251_000_000]
    assert read("time,x,label\n1700000000000000001,1,a\n", time="time").times == [1_700_000_000_000_000_001]


def test_time_format_settles_what_is_ambiguous(read):
    content = "time,x,label\n01/02/2024,1,a\n"
    assert read(content, time="time", time_format="day-first").times == [pd.Timestamp("2024-02-01").value]
    assert read(content, time="time", time_format="month-first").times == [pd.Timestamp("2024-01-02").value]
    serial = with_times(lambda moment: f"{moment.timestamp() / 86400 + 25569:.10f}")
    assert read(serial, time="time", time_format="spreadsheet").times == TIMES
    assert read("time,x,label\n5,1,a\n", time="time", time_format="ms").times == [5_000_000]


def test_other_flags_settle_what_is_ambiguous(read):
    assert read(CLEAN.encode("cp1252"), encoding="cp1252").labels == LABELS
    assert read(gzip.compress(CLEAN.encode("utf-16")), encoding="utf-16").labels == LABELS
    assert read("x;label\n1.400;a\n", decimal=",").features == 1400
    assert read("x;label\n1.400;a\n", decimal=".").features == 1.4
    table = read("x,label\n1,a\n-999,todo\nBroken,b\n2,a\n", missing=["-999", "broken", "todo"], features=["x"])
    np.testing.assert_array_equal(table.features.ravel(), [1, np.nan, 2])
    assert table.labels == ["a", "b", "a"]
    table = read("t,x,label\n3,1,a\n1,2,b\n3,3,c\n2,4,d\n", time="t", sort=True)
    assert (table.labels, list(table.chunks[0].rows)) == (["b", "d", "a", "c"], [3, 5, 2, 4])


@pytest.mark.parametrize(
    "content",
    [
        "id,x,on,label\n1,-999.0,false,a\ngone,2.5,true,b\n3,0.00,true,a\n",
        "id;x;on;label\n1;-999,00;false;a\ngone;2,5;true;b\n3;0,0;true;a\n",
        '{"x": -999.0, "on": false, "y": "a"}\n{"x": 2.5, "on": true, "y": "b"}\n{"x": 0, "on": true, "y": "a"}\n',
    ],
)
def test_a_missing_marker_matches_however_the_number_is_written(read, content):
    table = read(content, missing=["-999", "0", "gone"])
    np.testing.assert_array_equal(table.features, [[np.nan, 0], [2.5, 1], [np.nan, 1]])


ARFF = "@relation r\n@attribute x numeric\n@attribute label {a,b}\n@data\n1,a\n2,b\n"
TIMED = {"time": "t"}
REFUSED = [
    ("", {}, ["empty"]),
    ("t,x,label\n24-01-01,1,a\n24-01-02,1,a\n", TIMED, ["row 2", "year first", "four digits"]),
    ("t,x,label\n23/11/01,1,a\n23/12/01,1,a\n24/01/01,1,a\n", TIMED, ["row 2", "year first"]),
    ("t,x,label\n01/02 10:00,1,a\n02/02 10:00,1,a\n", TIMED, ["row 2", "a year"]),
    ("t,x,label\n31.1. 10:00,1,a\n", {**TIMED, "time_format": "day-first"}, ["row 2", "a year"]),
    ("t,x,label\n2024-10-27 02:40,1,a\n2024-10-27 02:00,1,a\n", TIMED, ["row 3", "summer time", "offsets", "--sort"]),
    ("t,x,label\n2024-10-27 04:40,1,a\n2024-10-27 02:00,1,a\n", TIMED, ["before it; add --sort"]),
    ("x,label\n17.4%,a\n", {}, ["row 2", "remove the unit"]),
    ("x,label\n1,a\n$5,a\n", {}, ["row 3", "remove the unit"]),
    ("x,label\n1,a\n2,a\n5 km/h,a\n", {}, ["row 4", "remove the unit"]),
    ("x,label\n1,a\nx,label\n2,b\n", {}, ["row 3", "repeats the header"]),
    ("t,x,y,label\n,°C,hPa,\n1,2,3,a\n2,3,4,b\n", {}, ["row 2", "holds units"]),
    *(
        (pd.DataFrame({"x": [1, 2], "label": ["a", "b"]}).to_json(orient=orient), {}, ['"records", lines=True'])
        for orient in ("columns", "index", "split")
    ),
    ("x,label\n", {}, ["no rows"]),
    ("x\n1\n2\n", {}, ["no columns"]),
    ("x,label\n1,a\n\n \n2,b\noops,b\n", {}, ["row 6", "'x'", "'oops'", "--missing"]),
    ("x,label\n1,a\n(3),b\n(4),b\n", {}, ["row 3", "'(3)'", "minus in front"]),
    ("x,label\n1,a\n3.5-,b\n", {}, ["row 3", "'3.5-'", "minus in front"]),
    ("x,y,label\n-,-,-\n2,3,a\n3,4,b\n", {}, ["row 2", "holds units"]),
    ("x,label\n1,a\n-inf,b\n", {}, ["row 3", "'-inf'", "finite"]),
    ("x,label\n1,a\n2,a\n-,b\n", {}, ["row 4", "'-'"]),
    ("x;label\n1,5;a\n2,5;a\n2.5;b\n", {}, ["row 4", "'2.5'", "--decimal"]),
    ("x;label\n12;a\n1.400;b\n", {}, ["row 3", "'1.400'", "--decimal"]),
    ('x,label\n12,a\n"1,400",b\n', {}, ["row 3", "'1,400'", "--decimal"]),
    ("x,label\n1,5,a\n2,5,b\n", {}, ["row 1", "2 names", "3 cells"]),
    ("x,y,label\n1,5,2,5,a\n2,5,3,5,b\n", {}, ["row 1", "3 names", "5 cells"]),
    ("x,label\n1,a\n2,b,c\n3,a\n", {}, ["row 3", "'2,b,c'", "3 cells", "needs quotes"]),
    ("x,y,label\n1,2,a\n1,2,a\n2,", {}, ["row 4", "2 cells", "complete the row"]),
    ('x,label\n1,a\n2,"b\n3,a\n4,b\n', {}, ["row 3", "never closed"]),
    ("x,label\n1,a\n2,café\n".encode("cp1252"), {}, ["row 3", "'label'", "caf\\xe9", "--encoding"]),
    ("x,libellé\n1,a\n".encode("cp1252"), {}, ["row 1", "libell\\xe9", "--encoding"]),
    ('{"x": 1, "label": "é"}\n'.encode("cp1252"), {}, ["row 1", "'label'", "--encoding"]),
    ((ARFF + "3,é\n").encode("cp1252"), {}, ["row 7", "--encoding"]),
    (CLEAN.encode("utf-16"), {}, ["--encoding utf-16"]),
    (CLEAN, {"encoding": "klingon"}, ["--encoding klingon"]),
    (CLEAN, {"encoding": "ascii"}, ["--encoding ascii"]),
    (gzip.compress(CLEAN.encode())[:-20], {}, ["cannot read"]),
    (SAME["Parquet"][:-20], {}, ["cannot read"]),
    (b"PK\x03\x04...", {}, ["workbook"]),
    ('[{"x": 1}]', {}, ["JSON Lines"]),
    ('{"x": 1, "label": "a"}\n{"x": 2,\n', {}, ["row 2", "not a JSON object"]),
    ('{"x": 1, "label": "a"}\n{"x": "oops", "label": "a"}\n', {}, ["row 2", "'x'", "'oops'"]),
    ('// events\n{"x": 1, "label": "a"}\n', {}, ["row 1", "'// events'"]),
    (ARFF + "oops,a\n", {}, ["row 7", "'x'", "'oops'"]),
    (ARFF + "3,c\n", {}, ["row 7", "'3,c'", "does not declare"]),
    (ARFF + "3\n", {}, ["row 7", "2 values"]),
    ("t,x,label\n01/02/2024,1,a\n", TIMED, ["row 2", "'t'", "'01/02/2024'", "--time-format day-first"]),
    ("t,x,label\n13/01/2024,1,a\n01/14/2024,1,a\n", TIMED, ["row 3", "day-first"]),
    ("t,x,label\n2024-02-28,1,a\n2024-02-30,1,a\n", TIMED, ["row 3", "not a date"]),
    ("t,x,label\n2024-02-28,1,a\n9999-12-31,1,a\n", TIMED, ["row 3", "2261"]),
    ("t,x,label\n2024-02-28,1,a\nMay,1,a\n", TIMED, ["row 3", "'May'"]),
    ("t,x,label\n2024-02-28 10:00 IST,1,a\n", TIMED, ["row 2", "IST", "offset"]),
    ("t,x,label\n45000.5,1,a\n", TIMED, ["row 2", "--time-format spreadsheet"]),
    ("t,x,label\n2024-02-28,1,a\n", {**TIMED, "time_format": "s"}, ["row 2", "--time-format s"]),
    ("t,x,label\n5,1,a\nsoon,1,a\n6,1,a\n", TIMED, ["row 3", "'soon'", "other times"]),
    ("t,x,label\n5,1,a\n,1,a\n", TIMED, ["row 3", "'t'", "empty"]),
    ("t,x,label\n0,1,a\n1,1,a\n", {**TIMED, "missing": ["0"]}, ["row 2", "'0' counts as missing"]),
    ("t,x,label\n5,1,a\n4,1,a\n", TIMED, ["row 3", "'t'", "'4'", "--sort"]),
    ("t,due,x,label\n5,,1,\n6,,1,a\n", {**TIMED, "label_time": "due"}, ["row 3", "'due'"]),
    (CLEAN, {"label": "lable"}, ["--label", "did you mean 'label'"]),
    (CLEAN, {"features": ["speed", "label"]}, ["is the label"]),
    (CLEAN, {"features": ["speed", "Speed"]}, ["twice"]),
    (CLEAN, {"features": ["time"]}, ["row 2", "not a number"]),
    (SAME["Parquet"], {"features": ["time"]}, ["row 1", "not a number"]),
    ("x,x,label\n1,2,a\n", {"features": ["x"]}, ["2 columns", "x#1, x#2"]),
    ("words,label\nhello,a\n", {}, ["words (not numbers)", "--text"]),
]


@pytest.mark.parametrize(("content", "options", "words"), REFUSED, ids=[" ".join(case[2]) for case in REFUSED])
def test_refusal_names_the_cause(read, content, options, words):
    with pytest.raises(UsageError) as refusal:
        read(content, **options)
    for word in words:
        assert word in str(refusal.value)


@pytest.mark.parametrize("sort", [False, True])
@pytest.mark.parametrize(
    ("early", "late", "form", "seconds_apart", "remedy"),
    [
        ("00:10:00", "23:40:00", None, 84_600, "join the date"),
        ("12:10 a.m.", "11:40 p.m.", None, 84_600, "join the date"),
        ("00:10+01:00", "23:40+01:00", None, 84_600, "join the date"),
        ("Thu 00:10", "Fri 00:10", None, 86_400, "join the date"),
        (0.25, 0.75, "spreadsheet", 43_200, "join the date"),
        (datetime(2024, 1, 1, 0, 10).time(), datetime(2024, 1, 1, 23, 40).time(), None, 84_600, "join the date"),
        ("Jan 1 00:10:00", "Dec 31 00:10:00", None, 364 * 86_400, "write the year"),
    ],
)
def test_times_that_start_over_are_never_sorted(read, early, late, form, seconds_apart, remedy, sort):
    def times(*column):
        content = pd.DataFrame({"t": column, "x": 1, "label": "a"}).to_parquet()
        return read(content, time="t", time_format=form, sort=sort).times

    assert np.diff(times(early, late)) == seconds_apart * 10**9
    with pytest.raises(UsageError, match=f"row 3, .*{remedy}"):
        times(early, late, early)


def test_dates_of_1970_are_sorted(read):
    content = "t,x,label\n2 Jan 1970 00:00,1,a\n1 Jan 1970 00:00,1,b\n"
    assert read(content, time="t", sort=True).times == [0, 86_400 * 10**9]


def test_the_progress_bars_total_is_near_the_truth(read):
    table = pd.DataFrame({"x": np.random.default_rng(0).random(100_000), "label": "a"})
    text = table.to_csv(index=False).encode()
    for content in (text, gzip.compress(text, 1), table.to_parquet()):
        assert read(content).reader.likely_rows == pytest.approx(100_000, rel=0.15)


def test_default_columns(read):
    table = read("id,city,Class,a,spare,on,b\n1,Oslo,x,5,,True,6\n2,Rena,y,7,,False,8\n")
    assert (table.names.label, table.names.features) == ("Class", ["a", "on", "b"])
    assert table.left == {"id": "an index", "city": "not numbers", "spare": "empty in the first 2 rows"}
    assert table.features.tolist() == [[5, 1, 6], [7, 0, 8]]
    assert read("a,b,\n1,2,\n").names.label == "b"
    assert read(frame().rename(columns={"label": "kind"}).set_index("time").to_parquet()).names.label == "kind"
    twins = read(
        ARFF.replace("x numeric", "_ numeric\n@attribute y real").replace("label", "y").replace(",a\n2", ",1,a\n2,2")
    )
    assert (twins.names.features, twins.names.label) == (["_", "y#1"], "y#2")
    assert read("time,label\n0.25,fast\n3.5,slow\n").names.features == ["time"]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("1.5,2,a\n3,4,b\n", [1.5, 2]),
        ("0,1,label\n3,4,b\n", [3, 4]),
        ("0,1,2\n3,4,1\n", [3, 4]),
        ("x,2020,y\n3,4,b\n", [3, 4]),
    ],
)
def test_a_first_row_of_numbers_is_data_unless_it_names_the_columns(read, content, first):
    assert read(content).features[0].tolist() == first


def test_labels_keep_their_spelling(read):
    spellings = ["007", "7", "7.0", "NA", "true", "2024-01-01", "=1+1"]
    assert read("x,label\n" + "".join(f"1,{label}\n" for label in spellings)).labels == spellings
    for last in ('"label": "2024-01-01T10:00"', '"day": "2024-01-01T10:00"', '"a": {"b": 2, "c": "2024-01-01T10:00"}'):
        assert read(f'{{"x": 1, "y": 2, {last}}}\n').labels == ["2024-01-01T10:00"]


def test_texts_may_be_empty_or_span_lines(read):
    chunk = read('text,label\n"one, two\nthree",a\n,b\nfour; five,a\n', text="text").chunks[0]
    assert chunk.texts.tolist() == ["one, two\nthree", "", "four; five"]
    assert read('label,text\na,hi\nb,"so\nlong, then"\n', text="text").labels == ["a", "b"]


def test_a_column_may_change_its_look_after_the_first_chunk(read, monkeypatch, capsys):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)
    monkeypatch.setattr(json_lines, "BLOCK_BYTES", 1000)
    start = "x;label\n" + "1;a\n \n" * 5000
    table = read(start + "2,5;b\n")
    assert len(table.chunks) > 1
    assert (len(table.labels), table.features[-1], table.labels[-1]) == (5001, 2.5, "b")
    with pytest.raises(UsageError, match="row 10002, column 'x': 'oops'"):
        read(start + "oops;b\n")
    records = [{"x": {"y": 1}, "label": 1}] * 200 + [{"x": {"y": 2.5}, "label": "b", "late": 1}]
    table = read("".join(json.dumps(record) + "\n" for record in records))
    assert (table.names.features, table.features[-1], set(table.labels)) == (["x.y"], 2.5, {"1", "b"})
    assert "'late' is left out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "warning"),
    [
        (["slow", "fast"] * 20, ""),
        ([str(number % 40) for number in range(400)], ""),
        (["slow", "fast", "Slow"], "'slow' and 'Slow' (row 4) differ only by case"),
        (["1", "0", "1.0"], "differ only by spelling"),
        (["a", "b", "?"], "--missing '?'"),
        ([str(number / 7) for number in range(30)], "looks continuous"),
        (["0", "1"] * 20 + ["20"], "row 42 is the only one labelled '20'"),
    ],
)
def test_doubtful_labels_draw_a_warning(read, capsys, labels, warning):
    chunk = read("x,label\n" + "".join(f"1,{label}\n" for label in labels)).chunks[0]
    check = LabelCheck("label")
    check.see(chunk.labels, chunk.rows)
    check.finish()
    said = capsys.readouterr().err
    assert warning in said
    assert said.count("\n") == bool(warning)
