"""Vowpal Wabbit and libsvm files give the events that those tools read from them."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import quantab
from quantab.cli.reading.names import Wanted
from quantab.cli.reading.reader import EventReader
from quantab.cli.reading.source import Spelling

# A line, and its label, weight, tag and features.
VOWPAL = [
    ("1 |a x:1.5 y |b x", "1", 1, "", {"a^x": 1.5, "a^y": 1, "b^x": 1}),
    ("+1.0 2 0 'first|a:2 x:3 y x:1 z:0", "1", 2, "first", {"a^x": 8, "a^y": 2}),
    ("-1 0.5 'second | x y:-1e2", "-1", 0.5, "second", {"x": 1, "y": -100}),
    ("-1 2|a x |a x", "-1", 1, "2", {"a^x": 2}),
    ("3 |a city:paris # b:nan", "3", 1, "", {"a^city:paris": 1, "a^#": 1}),
    ("|a :3 :4", None, 1, "", {"a^0": 3, "a^1": 4}),
    ("'third |a blå", None, 1, "third", {"a^blå": 1}),
    ("1|a x", None, 1, "1", {"a^x": 1}),
    ("1 |", "1", 1, "", {}),
]


def read(path):
    with ExitStack() as cleanup:
        [chunk] = EventReader([str(path)], Wanted(), Spelling(), cleanup).chunks()
    return chunk, [chunk.labels.values[code] if code >= 0 else None for code in chunk.labels.codes]


def test_the_lines_of_vowpal_wabbit(tmp_path):
    lines, labels, weights, _, events = map(list, zip(*VOWPAL, strict=True))
    (tmp_path / "in").write_text("# pears\r\n\r\n" + "\r\n".join(lines), "utf-8")
    chunk, found = read(tmp_path / "in")
    assert (found, list(chunk.weights), list(chunk.sparse), chunk.rows[0]) == (labels, weights, events, 3)


@pytest.mark.parametrize(("line", "label", "weight", "tag", "event"), VOWPAL)
def test_vowpal_wabbit_reads_them_so_too(line, label, weight, tag, event):
    workspace = pytest.importorskip("vowpalwabbit").Workspace(quiet=True, noconstant=True)
    example, values = workspace.parse(line), {}
    for name, value in example.iter_features():
        values[name] = values.get(name, 0) + value
    theirs = example.get_simplelabel_label()
    assert (None if theirs > 1e38 else theirs) == (label and float(label))
    assert (example.get_simplelabel_weight(), example.get_tag()) == (weight, tag)
    assert sorted(values.values()) == sorted(event.values())


@pytest.mark.parametrize(
    "content",
    [
        "1 | red round\n-1 | green\n",
        "1 |colour red\n2 |colour green |shape long\n",
        "ripe |f sugar:12\ngreen |f sugar:9\n",
        "ripe |words soft and sweet\ngreen |words hard and sour\n",
        "1 a|f 3:1 7:2\n-1 b|f 4:1\n",
        "|f red\n1 |f red\n",
        "1\t|f a:1\n-1\t|f b:1\n",
        "1 |a |b x\n-1 |a |b y\n",
        "cat |a x\ndog |a y\n",
    ],
)
def test_what_is_taken_for_vowpal_wabbit(tmp_path, content):
    (tmp_path / "in").write_text(content)
    assert len(read(tmp_path / "in")[0].sparse) == 2


@pytest.mark.parametrize(
    "content",
    [
        "1 | 2.5 | a\n2 | 3.5 | b\n",
        "1|2.5|a\n2|3.5|b\n",
        "x | label\n1 | a\n2 | b\n",
        "x   |the y |label\n1   |2     |a\n3   |4     |b\n",
        "|x|label|\n|1|a|\n|2|b|\n",
        "2024-01-01 10:17,1,a\n2024-01-01 10:18,2,b\n",
    ],
)
def test_what_stays_a_table(tmp_path, content):
    (tmp_path / "in").write_text(content)
    chunk, labels = read(tmp_path / "in")
    assert (chunk.sparse, labels) == (None, ["a", "b"])


def test_libsvm_gives_what_scikit_learn_reads(cli):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 30)).round(2) * (random.random((200, 30)) < 0.1)
    y = np.where(X[:, :15].sum(axis=1) > 0, 1, -1)
    dump_svmlight_file(X, y, "in", comment="made up", query_id=np.arange(200) // 10)
    Path("in").write_text(Path("in").read_text().replace("\n1 ", " # a | remark\n+1 "))
    matrix, labels = load_svmlight_file("in", zero_based=True)
    chunk, found = read("in")
    assert found == [f"{label:g}" for label in labels]
    assert list(chunk.sparse) == [{str(j): x for j, x in enumerate(row) if x} for row in matrix.toarray()]
    result = cli("run in --delay 5 --json --plot out.png").json
    report = quantab.evaluate(quantab.EventClassifier(), list(chunk.sparse), found, delay=5, probabilities=True)
    assert {name: s["log_loss"] for name, s in result["models"].items()} == {"events": pytest.approx(report.log_loss)}


def test_a_run_in_parts_with_tags_as_ids_goes_into_service(cli):
    lines = [f"{row % 2} {1 + row % 3} 'r{row} |f w{row % 2} n:{row % 7}\n" for row in range(60)]
    for name, part in ("first", lines[:25]), ("second", lines[25:]):
        Path(name).write_text("".join(part))
    assert "sparse: f^w0, f^w1, f^n" in cli("run first second --id tag --delay 4 --predictions whole").out
    cli("run first --id tag --delay 4 --save state")
    cli("run second --resume state --save state --predictions part")
    assert Path("part").read_text().splitlines()[1:] == Path("whole").read_text().splitlines()[26:]
    run = quantab.load("state")
    assert (run.classify("new", {"f^w1": 1}), run.label("r59", 1)) == (1, "correct")


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        ("1 |f a:1\n1 |f a:1,5\n", "", "row 2"),
        ("1 |f a:1\n1 |f a:inf\n", "", "finite"),
        ("1 |f a:1\n1 tag |f a:1\n", "", "touches the bar"),
        ("1 |f a:1\n1 -2 |f a:1\n", "", "from 0 up"),
        ("1:0.5 2:1 |f a:1\n", "", "one label"),
        ("1,2 3:1\n2 4:1\n", "", "one label"),
        ("1 3:1\n2 4:1\n1 4:x\n", "", "row 3"),
        ("1 0:3:1 1:5:1\n", "", "libsvm"),
        ("1 3:1\n", "--model auto", "--model events"),
        ("1 3:1\n", "--exclude 3", "libsvm"),
        ("1 " + " ".join(f"{name}:1" for name in range(20_000)), "", "10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes(cli, content, flags, words):
    Path("in").write_text(content)
    assert words in cli(f"run in {flags}", status=2).err
