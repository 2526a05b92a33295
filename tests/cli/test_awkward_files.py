"""One table in many forms, often several quirks at once, gives the predictions of its clean form."""

import bz2
import csv
import gzip
import io
import lzma
import random
import tarfile
import uuid
import zipfile
from contextlib import ExitStack
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet
import pytest

import quantab
from quantab.cli.reading import containers, delimited
from quantab.cli.reading.names import Wanted
from quantab.cli.reading.reader import EventReader
from quantab.cli.reading.source import Spelling

RANDOM = np.random.default_rng(0)
RIPE = RANDOM.random(30) < 0.5
PEARS = pd.DataFrame(
    {
        "farm": RANDOM.choice(["hill, west", "old mill", "brook"], 30),
        "sugar": RANDOM.normal(10 + 3 * RIPE).round(2),
        "firm": RANDOM.normal(6 - 2 * RIPE).round(2),
        "label": np.where(RIPE, "ripe", "green"),
    }
)
CSV = PEARS.to_csv(index=False).encode()


@pytest.fixture
def run(cli):
    """What a run over these files predicts. A dict is a folder."""

    def run(content, flags="", *, status=0):
        for name, part in content.items() if isinstance(content, dict) else [("", content)]:
            path = Path(f"in{run.count}", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(part if isinstance(part, bytes) else part.encode())
        run.count += 1
        result = cli(f"run in{run.count - 1} --json --predictions out --probabilities {flags}", status=status)
        result.guesses = None if status else Path("out").read_text()
        return result

    run.count = 0
    return run


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def workbook(**sheets):
    """The least that makes an .xlsx. A sheet is rows, or the XML of its cells."""

    def cell(value):
        text = f'<c t="inlineStr"><is><t>{escape(str(value))}</t></is></c>'
        return text if isinstance(value, str) else f"<c><v>{value}</v></c>"

    def cells(rows):
        return rows if isinstance(rows, str) else "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listing = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(f'<Relationship Id="{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>' for n in sheets)
    main = f'<Relationship Id="a" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": f"<Relationships>{main}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>{listing}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    for name, rows in sheets.items():
        parts[f"xl/worksheets/{name}.xml"] = f"<worksheet><sheetData>{cells(rows)}</sheetData></worksheet>"
    return zipped(parts)


def written(write, table=None, **options):
    buffer = io.BytesIO()
    write(pa.table(PEARS if table is None else table), buffer, **options)
    return buffer.getvalue()


def arrow_stream(table, sink):
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, 7)


def text(rows=PEARS, **options):
    return rows.to_csv(**{"index": False, **options}).encode()


def padded(content, pad, first=0):
    return b"".join(line + pad * (row >= first) + b"\n" for row, line in enumerate(content.splitlines()))


def like_r(rows=PEARS, **options):
    numbered = rows.set_axis([str(row + 1) for row in rows.index])
    return text(numbered, index=True, index_label=False, quoting=csv.QUOTE_NONNUMERIC, **options)


ROWS = [list(PEARS), *PEARS.to_numpy().tolist()]
ARFF = (
    "@relation pears of 2024 % picked by hand\n@attribute farm\n  {'hill, west', 'old mill',\n   brook} % where\n"
    "@attribute sugar\n real\n@attribute firm numeric % it's in kg\n@attribute label {ripe green}\n"
    "@outputs label\n@DATA%rows\n"
)
ARFF_ROWS = text(header=False, quotechar="'", quoting=csv.QUOTE_NONNUMERIC)
PACKINGS = {
    "plain": lambda content: content,
    "gzip": gzip.compress,
    "bzip2": lambda content: bz2.compress(content, 1),
    "xz": lzma.compress,
    "Zstandard": lambda content: pa.compress(content, "zstd", asbytes=True),
    "LZ4": lambda content: pa.compress(content, "lz4", asbytes=True),
    "zip": lambda content: zipped({"a/": "", "a/t": content, "__MACOSX/a/._t": "\0", "README.txt": "Pears."}),
    "tar": lambda content: tarred({"./t": content, "./.DS_Store": b"\0"}),
    "tar.gz": lambda content: tarred({"t": content}, "w:gz"),
    "tar.xz of gzip": lambda content: tarred({"t.gz": gzip.compress(content)}, "w:xz"),
}
FORMS = {
    "spaces": text(sep=" "),
    "aligned": PEARS.assign(farm='"' + PEARS.farm + '"').to_string(index=False).encode(),
    "aligned, with an index": PEARS.assign(farm='"' + PEARS.farm + '"').to_string().encode(),
    "spaces and decimal commas": text(sep=" ", decimal=","),
    "spaces below a title": b"The pears that we picked in autumn\n\n" + text(sep=" "),
    "spaces below a comment that names them": b"# " + text(sep=" "),
    **{f"R with {mark!r}": like_r(sep=mark) for mark in " \t;,"},
    "R with decimal commas": like_r(sep=";", decimal=",").replace(b"\n", b"\r\n"),
    "single quotes": text(quotechar="'", quoting=csv.QUOTE_NONNUMERIC),
    "single quotes where needed": text(quotechar="'"),
    "single quotes between semicolons": text(sep=";", quotechar="'", quoting=csv.QUOTE_ALL),
    "single quotes between spaces": text(sep=" ", quotechar="'"),
    "spaces before quotes": text(sep="|", quoting=csv.QUOTE_NONNUMERIC).replace(b"|", b", "),
    "padded with semicolons": padded(CSV, b";;;"),
    "padded after a number": padded(text(PEARS[["label", "farm", "sugar", "firm"]]), b";", first=1),
    "padded with commas": padded(text(sep=";", decimal=","), b",,"),
    "padded single quotes": padded(text(quotechar="'", quoting=csv.QUOTE_NONNUMERIC), b";"),
    "padded here and there": b"".join(
        line + b";" * (row % 4 == 1) + b"\n" for row, line in enumerate(CSV.splitlines())
    ),
    "each line in one cell of a spreadsheet": text(
        pd.DataFrame({"a": CSV.decode().splitlines(), "b": ""}), sep=";", header=False
    ),
    "R below a comment, with old line ends": (b"# from the lab, 2\n" + like_r(sep=" ")).replace(b"\n", b"\r"),
    "workbook": workbook(empty=[], pears=[["Autumn"], [], *ROWS]),
    "Feather": written(pyarrow.feather.write_feather),
    "Arrow stream": written(arrow_stream),
    "ORC": written(pyarrow.orc.write_table),
    **{
        encoding: written(pyarrow.parquet.write_table, use_dictionary=False, column_encoding={"label": encoding})
        for encoding in ("DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY")
    },
    "ARFF with comments": ARFF.encode() + padded(ARFF_ROWS, b" % Ann's, checked"),
    "ARFF with tabs and weights": ARFF.encode()
    + padded(text(header=False, sep="\t", quotechar="'", quoting=csv.QUOTE_NONNUMERIC), b", {2} % twice", first=9),
    "ARFF with a row on the line of @data": ARFF.replace("%rows\n", " ").encode() + ARFF_ROWS,
    "Feather from Polars": pl.from_pandas(PEARS).cast({pl.String: pl.Categorical}).write_ipc(None).getvalue(),
    "R with a title and a separator at each line's end": b"Pears, 2024\n\n" + padded(like_r(sep="\t"), b"\t"),
    "R with bare row numbers": text(PEARS.set_axis(range(1, 31)), index=True, index_label=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_in_some_packing(run, form):
    packing = list(PACKINGS.values())[list(FORMS).index(form) % len(PACKINGS)]
    assert run(packing(FORMS[form]), "--model events").guesses == run(CSV, "--model events").guesses


@pytest.mark.parametrize("seed", range(10))
def test_files_in_order_are_one_stream_whatever_their_forms(run, seed):
    choose = random.Random(seed).choice
    writers = [
        text,
        like_r,
        lambda rows: text(rows[["label", "firm", "farm", "sugar"]].rename(columns=str.upper), sep="\t"),
        lambda rows: rows.to_json(orient="records", lines=True).encode(),
        lambda rows: rows.to_parquet(),
        lambda rows: workbook(pears=[list(rows), *rows.to_numpy().tolist()]),
    ]
    parts = {"day-1": text(PEARS[:0]), "day-2": text(PEARS[:10]), "day-3": b"", "_SUCCESS": b"done"}
    for name, rows in ("day-9", PEARS[10:20]), ("day-10", PEARS[20:]):
        parts[name] = choose(list(PACKINGS.values()))(choose(writers)(rows))
    parts = dict(reversed(parts.items()))
    whole = choose([parts, zipped(parts), tarred(parts, "w:bz2")])
    assert run(whole, "--model events").guesses == run(CSV, "--model events").guesses


def test_files_are_read_in_the_order_given_and_a_mistake_names_its_file(cli):
    Path("b").write_text("t,x,label\n1,1,a\n4,2,b\n")
    Path("a").write_text("x,t,label,more\n3,5,c,0\n")
    Path("c").write_text("t,x,label\n2,4,d\n")
    assert "left out more" in cli("run b a --time t --predictions out").err
    assert list(pd.read_csv("out").label) == ["a", "b", "c"]
    assert "row 2 of c, column 't': '2' is earlier" in cli("run b c --time t", status=2).err
    cli("run b c --time t --sort --predictions out")
    assert list(pd.read_csv("out").label) == ["a", "d", "b"]
    for content, words in [
        ("t,x,label\n2,oops,d\n", "row 2 of c, column 'x'"),
        ("t,y,label\n2,1,d\n", "c: it has no column 'x'"),
        ("t,x,label\n2,1,d\n2,1,d\n3\n", "c: row 4"),
    ]:
        Path("c").write_text(content)
        assert words in cli("run b c --time t --sort", status=2).err


def test_the_folders_of_a_partitioned_table_are_columns(cli):
    PEARS.to_parquet("table", partition_cols=["farm"])
    PEARS.sort_values("farm", kind="stable").to_csv("in.csv", index=False)
    assert cli("run table --json").json == cli("run in.csv --json").json


@pytest.mark.parametrize("write", [pyarrow.parquet.write_table, pyarrow.feather.write_feather])
def test_the_fields_of_a_struct_are_columns(run, write):
    table = pa.Table.from_pylist(
        [{"of": {"taste": {"sugar": sugar}, "firm": firm, "kind": label}} for _, sugar, firm, label in ROWS[1:]]
    )
    result = run(written(write, table), "--model auto")
    assert result.json["columns"]["features"] == ["of.taste.sugar", "of.firm"]
    assert result.guesses == run(CSV, "--model auto").guesses


def test_the_sheets_of_a_workbook(run):
    book = workbook(notes=[["x", "label"], [1, 2.0], [2, 3.0]], pears=ROWS)
    first = run(book)
    assert (list(first.json["models"]["auto"]["recall"]), "--sheet chooses another: pears" in first.err) == (
        ["2", "3"],
        True,
    )
    assert run(book, "--sheet pears").guesses == run(CSV).guesses
    assert "it has notes, pears" in run(book, "--sheet plums", status=2).err
    assert "row 4, column 'x'" in run(workbook(low=[[], ["x", "label"], [1, 1], ["oops", 1]]), status=2).err
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    assert "quantab: " in run(workbook(corners=corners), status=2).err


@pytest.mark.parametrize("packing", [name for name in PACKINGS if name not in ("plain", "tar")])
def test_what_unpacks_past_the_limit_is_refused(run, monkeypatch, packing):
    monkeypatch.setattr(containers, "LEAST_ROOM", 10**6)
    assert "unpacks to more than 1 MB" in run(PACKINGS[packing](b"1,a\n" * 10**6), status=2).err


def test_gzip_is_held_to_the_limit_wherever_its_bulk_lies(cli, run, monkeypatch):
    monkeypatch.setattr(containers, "LEAST_ROOM", 10**6)
    varied = text(pd.DataFrame({"x": np.random.default_rng(0).random(700), "label": "a"}))
    for content in gzip.compress(varied + b"1,a\n" * 10**6), gzip.compress(b"1,a\n" * 10**5) * 9:
        assert "unpacks to more than 1 MB and 200 times" in run(content, status=2).err
    dull_start = gzip.compress(b"x,label\n" + b"1,a\n" * 300_000) + gzip.compress(varied.partition(b"\n")[2])
    Path("dull").write_bytes(dull_start)
    assert cli("run dull --quick --model nearest-mean --json").json["rows"] == 300_700


def test_gzipped_text_needs_no_temporary_file(run, monkeypatch):
    monkeypatch.delattr(containers, "scratch_path")
    assert run(gzip.compress(CSV)).guesses == run(CSV).guesses


def test_the_limit_holds_for_members_together_and_for_a_workbook(run, monkeypatch):
    monkeypatch.setattr(containers, "LEAST_ROOM", 10**6)
    inner = zipped({"t": b"1,a\n" * 10**5})
    for content in zipped(dict.fromkeys("abc", inner)), workbook(a="<row/>" * 10**6):
        assert "unpacks to more than" in run(content, status=2).err
    for _ in range(6):
        inner = zipped({"t": inner})
    assert "times over" in run(inner, status=2).err


@pytest.mark.parametrize("packing", list(PACKINGS)[1:])
def test_a_packing_that_is_cut_short_is_refused(run, packing):
    content = PACKINGS[packing](CSV)
    assert "cannot read" in run(content[: min(len(content) * 2 // 3, 700)], status=2).err


def test_a_folder_without_a_table_is_refused(run):
    assert "holds no table" in run({".hidden": CSV}, status=2).err


NOTES = ["sweet and soft", '"ripe at last', "hard, and sour", 'a crate of 12"', '"Best" of all', "bruised"] * 3
KINDS = ["good", "bad"] * 9


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("order", [("label", "note"), ("note", "label"), ("n", "note", "label")])
@pytest.mark.parametrize("notes", [NOTES, ["plain"] * 15 + NOTES[:3]], ids=["closed", "open"])
def test_stray_quotes_between_tabs_are_text(run, notes, order, header):
    table = pd.DataFrame({"n": range(18), "note": notes, "label": KINDS})[list(order)]
    names = {name: name if header else f"column{place + 1}" for place, name in enumerate(order)}
    lines = ["\t".join(map(str, row)) + "\n" for row in [order] * header + table.to_numpy().tolist()]
    expected = run(text(table), "--text note").guesses
    assert run("".join(lines), f"--text {names['note']} --label {names['label']}").guesses == expected


def test_proper_quotes_between_tabs_are_quotes(run):
    table = pd.DataFrame({"label": KINDS, "note": [note.replace(" and ", "\nand ") for note in NOTES]})
    assert run(text(table, sep="\t"), "--text note").guesses == run(text(table), "--text note").guesses


@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize("line", ["{kind}{mark}{note}\n", "{note}{mark}{kind}\n"])
def test_a_stray_quote_far_down_names_the_flag(run, monkeypatch, line, mark):
    monkeypatch.setattr("quantab.cli.reading.source.HEAD_BYTES", 1000)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)
    rows = [("label", "note"), *[("good", "a b"), ("bad", "c d")] * 500]
    rows += [("good", '"so'), ("bad", "so so"), ("good", '12"'), ("bad", "end")]
    content = "".join(line.format(kind=kind, note=note, mark=mark) for kind, note in rows)
    said = run(content, "--text note", status=2).err
    assert "row 1002" in said
    assert "--quote none" in said
    assert run(content, "--text note --quote none").json["rows"] == 1004
    assert run(content, "--text note --quote double").json["rows"] == 1002


def test_a_first_row_of_words_is_data_if_they_recur(run):
    assert run("red,round,apple\ngreen,long,pear\nred,round,plum\n").json["rows"] == 3
    assert run("text,spam\nbuy now,spam\nhello,ham\n", "--text text").json["rows"] == 2


def test_any_separator_may_be_named(run):
    assert "--separator" in run(text(PEARS[["sugar", "label"]], sep=":"), status=2).err
    assert run(text(sep=":"), "--separator :").guesses == run(CSV).guesses


DAYS = pd.date_range("2024-03-01 06:00", periods=8, freq="24h")


@pytest.mark.parametrize(
    ("java", "pattern"),
    [
        ("ddMMyyyyHH", "%d%m%Y%H"),
        ("MM/dd/yy hh:mm a", "%m/%d/%y %I:%M %p"),
        ("yy.MM.dd 'at' HH:mm:ss.SSS Z", "%y.%m.%d at %H:%M:%S.%f %z"),
        ("yyyy-dd-MM HH", "%Y-%d-%m %H"),
    ],
)
def test_a_pattern_reads_the_times(cli, java, pattern):
    rows = "".join(f"'{day:{pattern}}',{day.day % 3},a\n" for day in DAYS.tz_localize("UTC"))
    Path("in.csv").write_text("when,x,label\n" + rows.replace("'", '"'))
    Path("in.arff").write_text(
        f'@relation r\n@attribute when date "{java}"\n@attribute x real\n@attribute c {{a}}\n@data\n{rows}'
    )
    for flags in ["in.arff"], ["in.csv", "--time-format", pattern]:
        assert cli("run --time when --delay 2d --json --save state", *flags).json["scored"] == 6
        assert quantab.load("state")._settings["latest_time"] == DAYS[-1].value
    assert "last row of the resumed run" in cli("run in.csv --resume state", status=2).err
    assert "does not fit the pattern '%H'" in cli("run in.csv --time when --time-format %H", status=2).err
    assert cli("run in.arff --json").json["columns"]["left_out"] == {"when": "times"}


def test_what_an_arff_file_declares(run):
    header = "@relation r\n@attribute doors {2,4,5more}\n@attribute gears {3,4,5}\n@attribute c {a,b}\n@data\n"
    rows = "2,3,a\n4,4,b,{3}\n{0 4, 1 5}, {0.5}\n" * 5
    result = run(header + rows)
    assert (result.json["columns"]["categories"], result.json["columns"]["features"]) == (["doors"], ["gears"])
    assert "'gears' is a feature, but" in result.err
    assert result.err.count("weights are not used") == 1
    table = "doors,gears,c,weight\n" + "2,3,a,1\n4,4,b,3\n4,5,a,.5\n" * 5
    assert run(header + rows, "--weight weight").guesses == run(table, "--weight weight --categories doors").guesses


@pytest.mark.parametrize(
    ("name", "values", "is_doubted"),
    [
        ("clientId", RANDOM.integers(1, 20, 60), True),
        ("post code", RANDOM.integers(1, 20, 60).astype(float), True),
        ("a", RANDOM.integers(10**5, 10**6, 60), True),
        ("a", RANDOM.integers(10**17, 10**18, 60), True),
        ("a", RANDOM.choice([1207, 3391, 8846, 9012], 60), True),
        ("a", RANDOM.choice(["007", "012", "013", "NA"], 60), True),
        ("ward", np.arange(60) % 4 + 1, True),
        ("reason", np.repeat([0, 1, 2], [45, 10, 5]), True),
        ("plan", np.tile([10, 20, 30, np.nan], 15), True),
        ("a", np.arange(60) * 7 % 60, True),
        ("visits", np.arange(60) % 4, False),
        ("change", np.arange(60) % 5 - 2, False),
        ("paid", RANDOM.integers(1, 10**6, 60), False),
        ("age", RANDOM.integers(18, 90, 60), False),
        ("price", RANDOM.choice([100, 250, 1000], 60), False),
        ("year", RANDOM.integers(1990, 2020, 60), False),
    ],
)
def test_ids_and_codes_are_no_quantities_in_silence(run, name, values, is_doubted):
    table = pd.DataFrame({name: values, "label": ["a", "b"] * 30})
    for content in text(table), table.to_parquet():
        result = run(content, "--model nearest-mean")
        assert (f"'{name}' is a feature, but" in result.err, result.json["integer_features"]) == (is_doubted, [name])


def test_every_column_of_integers_is_named_until_a_flag_settles_it(cli):
    PEARS.assign(seeds=np.arange(30) % 11, washed=[0, 1] * 15).to_csv("in.csv", index=False)
    assert "integers seeds (taken as quantities;" in " ".join(cli("run in.csv").out.split())
    for flag in "--features", "--categories", "--exclude":
        assert "integers" not in cli(f"run in.csv {flag} seeds").out


def test_a_code_is_doubted_though_the_file_is_sorted_by_it(run):
    table = pd.DataFrame({"depot": np.repeat([11, 12, 13], 5000), "label": "a"})
    assert "'depot' is a feature, but" in run(text(table), "--model nearest-mean").err


def test_codes_among_numbers_make_a_category(run):
    result = run("seat,x,label\n" + "12,1,a\n7,2,b\n31,1,a\n9,2,b\nB 4,1,a\n14C,2,b\n" * 5)
    assert result.json["columns"]["categories"] == ["seat"]
    assert "remove the unit" in run("x,label\n1,a\n2,a\n3,a\n5 kg,b\n17 kg,b\n", status=2).err


def test_a_resumed_run_classifies_a_file_without_labels(cli):
    PEARS.to_csv("in.csv", index=False)
    PEARS.assign(label=None).to_csv("blank.csv", index=False)
    for columns in ["sugar", "firm"], ["sugar"]:
        cli("run in.csv --save state --features", ",".join(columns))
        PEARS[columns].to_csv("new.csv", index=False)
        cli("run blank.csv --resume state --predictions blank.out")
        assert "lacks the saved run's label column" in cli("run new.csv --resume state --predictions new.out").err
        assert Path("new.out").read_text() == Path("blank.out").read_text()
    PEARS[["firm", "label"]].to_csv("new.csv", index=False)
    assert "the saved run's --features" in cli("run new.csv --resume state", status=2).err


@pytest.mark.parametrize("seed", range(40))
def test_a_well_quoted_file_is_never_taken_for_an_awkward_one(tmp_path, seed):
    draw = random.Random(seed)
    words = ["it's", "'tis", "dogs'", '"hi"', '12"', "a,", "b;", "|", "x:1", "\n", "\t", "\\", *["plain", "word"] * 6]
    notes = [" ".join(draw.choices(words, k=draw.randint(1, 6))).strip() or "x" for _ in range(draw.choice([4, 40]))]
    table = pd.DataFrame({"the note": notes, "the class": draw.choices(["very good", "not good"], k=len(notes))})
    columns, quoting = draw.sample(list(table), 2), draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    table[columns].to_csv(tmp_path / "in", index=False, sep=",;|\t"[seed % 4], quoting=quoting)
    with ExitStack() as cleanup:
        wanted = Wanted(label="the class", text="the note")
        [chunk] = EventReader([str(tmp_path / "in")], wanted, Spelling(), cleanup).chunks()
    assert list(chunk.texts) == notes


@pytest.mark.parametrize("word", ["Total", ""])
def test_a_row_of_totals_without_a_label_is_named(run, word):
    totals = f"{word},{PEARS.sugar.sum():.1f},{PEARS.firm.sum():.1f},\n".encode()
    assert "row 32 has no label" in run(CSV + totals).err
    assert "row 32 of in1/a has no label" in run({"a": CSV + totals, "b": CSV}).err
    assert "totals" not in run(CSV + b"brook,14.5,7,\n").err
    assert "totals" not in run("x,label\n" + "0,a\n0,b\n" * 9 + "1,a\n5,\n").err


def test_short_files_show_together_what_their_columns_hold(run):
    table = PEARS.assign(ref=np.random.default_rng(1).integers(10**6, 10**7, 30), lot=[f"L{n}x" for n in range(30)])
    table.loc[:4, "firm"] = None
    days, whole = run({f"day-{at}": text(table[at : at + 5]) for at in range(0, 30, 5)}), run(text(table))
    assert (days.json["columns"], days.guesses) == (whole.json["columns"], whole.guesses)
    assert "'ref' is a feature, but" in days.err


def test_files_that_may_differ_in_their_decimal_mark_draw_a_warning(run):
    files = {"a": "x;label\n1,5;a\n2,5;b\n", "b": "x,label\n1.125,a\n"}
    assert "one --decimal mark" in run(files).err
    assert "--decimal" not in run({"a": files["a"], "b": files["a"]}).err


@pytest.mark.parametrize(
    ("names", "is_doubted"),
    [
        (["Jan.csv", "February.csv"], True),
        (["log_31-01-2024", "log_01-02-2024"], True),
        (["2024-01-31", "2024-02-01"], False),
        (["market-1", "market-2"], False),
    ],
)
def test_names_that_do_not_sort_as_their_dates_draw_a_warning(run, names, is_doubted):
    assert ("in order of name" in run(dict.fromkeys(names, CSV)).err) == is_doubted


def test_cells_merged_down_a_column_hold_in_each_row(run):
    table = PEARS.sort_values("farm", ignore_index=True)
    rows = [list(table), *table.assign(farm=table.farm.mask(table.farm.duplicated(), "")).to_numpy().tolist()]
    spans = [f'<mergeCell ref="A{at[0] + 2}:A{at[-1] + 2}"/>' for at in table.groupby("farm").groups.values()]
    with zipfile.ZipFile(io.BytesIO(workbook(pears=rows))) as book:
        merges = f"</sheetData><mergeCells>{''.join(spans)}</mergeCells>"
        parts = {name: book.read(name).decode().replace("</sheetData>", merges) for name in book.namelist()}
    assert run(zipped(parts), "--model events").guesses == run(text(table), "--model events").guesses


def test_row_names_are_found_though_a_separator_ends_each_line(run):
    assert run(padded(like_r(sep=";"), b";")).guesses == run(CSV).guesses


def test_a_category_of_pandas_is_no_quantity_in_silence(run):
    table = PEARS.assign(ward=pd.Categorical([1, 2, 7] * 10))
    assert "'ward' is a feature, but" in run(table.to_parquet()).err


def test_vowpal_wabbit_lines_may_have_runs_of_spaces(run):
    lines = "1 |f sweet |g a\n-1 |f sour |g b\n" * 10
    assert run(lines.replace(" ", "  ")).guesses == run(lines).guesses


def test_a_json_table_inside_an_object_is_named(run):
    assert "one object a line" in run('{"data": [{"x": 1, "label": "a"}]}', status=2).err


def test_decimal_commas_may_be_followed_by_typed_files(run):
    files = {"a": text(PEARS[:5], sep=";", decimal=","), "b": PEARS[5:].to_parquet()}
    assert run(files).guesses == run(CSV).guesses


def test_only_the_first_file_needs_a_header(run):
    files = {"xaa": text(PEARS[:12]), "xab": text(PEARS[12:], header=False), "xac": bz2.compress(b"")}
    result = run({**files, "dataset-metadata.json": '{\n"title": "Pears"}'})
    assert (result.guesses, "taken to have the columns of in0/xaa" in result.err) == (run(CSV).guesses, True)


def test_a_file_beside_its_compressed_copy_draws_a_warning(run):
    assert "if it is a copy" in run({"a.csv": CSV, "a.csv.gz": gzip.compress(CSV)}).err


@pytest.mark.parametrize(
    "content", ["NaN,2.5,1\n" + "1.5,2,0\n" * 9, "Pears, 2024\n\n" + "hill;1,5;2,5;0\nmill;2,5;1,5;1\n" * 5]
)
def test_a_table_without_a_header_keeps_its_rows_and_numbers(run, content):
    result = run(content).json
    assert (result["rows"], len(result["columns"]["features"])) == (10, 2)


def test_quotes_may_be_escaped_as_spark_does(run):
    table = pd.DataFrame({"note": ['a 12" crate, full', 'said "no"', "plain"] * 6, "label": KINDS})
    escaped = text(table, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL)
    assert run(escaped, "--label note --text label").guesses == run(text(table), "--label note --text label").guesses


@pytest.mark.parametrize("pattern", ["%d%m%Y", "%m%d%Y", "%d%m%Y%H%M%S"])
@pytest.mark.parametrize("kind", [str, int])
def test_digits_with_the_year_last_are_no_seconds(run, pattern, kind):
    days = pd.date_range("2024-01-28 06:00", periods=30, freq="24h")
    content = text(PEARS.assign(t=days.strftime(pattern).map(kind)))
    assert "may be a date; give --time-format a pattern" in run(content, "--time t --delay 3d", status=2).err
    expected = run(text(PEARS.assign(t=days)), "--time t --delay 3d").guesses
    assert run(content, f"--time t --delay 3d --sort --time-format {pattern}").guesses == expected


def test_uuids_in_parquet_match_their_text(run):
    ids = [uuid.UUID(int=row) for row in range(30)]
    events = pa.table(PEARS.drop(columns="label")).append_column("id", pa.array([i.bytes for i in ids], pa.uuid()))
    PEARS[["label"]].assign(id=ids).to_csv("labels", index=False)
    result = run(written(pyarrow.parquet.write_table, events), "--id id --labels labels")
    assert (result.json["rows_without"]["label"], result.json["label_file"]["unknown"]) == (0, 0)


def test_a_label_files_ids_are_not_its_times_too(run):
    PEARS[["label"]].assign(id=range(30)).to_csv("labels", index=False)
    content = text(PEARS.drop(columns="label").assign(id=range(30), t=range(30)))
    assert "need a column each" in run(content, "--id id --labels labels --time t --label-time id", status=2).err


def test_single_quotes_may_stand_only_in_a_header_below_a_title(run):
    assert run("Pears\n\n'label';'sugar'\n" + "1;9,5\n0;7,5\n" * 5).json["columns"]["features"] == ["sugar"]
