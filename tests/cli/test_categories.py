"""Columns of words, and the scores of probabilities."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import quantab
from quantab.cli import playback
from quantab.evaluation import _probabilities


def column(path, name):
    return pd.read_csv(path, dtype=str, keep_default_na=False)[name].tolist()


def test_what_is_taken_as_a_category(cli):
    rows = range(60)
    pd.DataFrame(
        {
            "x": [row % 7 for row in rows],
            "shop": [row % 3 for row in rows],
            "country": ["NO", "SE", None] * 20,
            "address": ["10.0.0.1", "10.0.0.2"] * 30,
            "secret": ["a", "b"] * 30,
            "order": [f"order-{row}" for row in rows],
            "note": [f"call the client about {row // 2 * 2 + row % 3}" for row in rows],
            "day": ["31/01/2024", "01/02/2024"] * 30,
            "spelled": ["Jan 31, 2024", "1 Feb 2024"] * 30,
            "label": ["a", "b"] * 30,
        }
    ).to_csv("in.csv", index=False)
    taken = cli("run in.csv --categories shop --exclude secret --json").json["columns"]
    assert (taken["features"], taken["categories"]) == (["x"], ["shop", "country", "address"])
    assert taken["left_out"] == {
        "secret": "excluded",
        "order": "no value repeats; see --categories",
        "note": "free text; see --text",
        "day": "times",
        "spelled": "times",
    }
    taken = cli("run in.csv --features x,order --json").json["columns"]
    assert (taken["features"], taken["categories"]) == (["x"], ["order"])
    taken = cli("run in.csv --categories shop --model auto --json").json["columns"]
    assert (taken["features"], taken["categories"], taken["left_out"]["country"]) == (["x"], None, "not numbers")


def test_a_file_of_categories_alone(cli):
    Path("in.csv").write_text("code,label\n" + "002,a\n2,b\nNA,a\n" * 100)
    scores = cli("run in.csv --categories code --json --plot out.svg --save state").json
    assert (list(scores["models"]), scores["rows_without"]["features"]) == (["events"], 100)
    assert scores["models"]["events"]["auc"] > 0.95
    assert "Log loss over" in Path("out.svg").read_text()
    assert "categories   code\n" in cli("inspect state").out
    assert cli("run in.csv --resume state --json").json["columns"]["features"] == []


@pytest.mark.parametrize("kind", ["csv", "parquet", "jsonl"])
def test_a_category_is_what_a_service_would_send(cli, kind):
    sent = [
        {"x": 1, "agent": 3, "flag": True, "city": "Bø"},
        {"x": 2, "agent": 12345678901234, "flag": False, "city": None},
        {"x": 3, "agent": None, "flag": True, "city": "Oslo"},
    ] * 30
    frame = pd.DataFrame(sent).assign(label=["a", "b", "c"] * 30)
    if kind == "jsonl":
        frame.to_json("in", orient="records", lines=True)
    else:
        getattr(frame.astype({"city": "category"}), f"to_{kind}")("in", index=False)
    cli("run in --categories agent,flag --model events --save state")
    model = quantab.EventClassifier(categories=["agent", "flag"])
    stream = quantab.Stream(model)
    for row, x in enumerate(sent):
        stream.classify(row, x)
        if row < len(sent) - 1:  # the last label is still due
            stream.label(row, frame.label[row])
    trained = quantab.load("state").models["events"]
    assert [trained.probabilities(x) for x in sent[:3]] == [model.probabilities(x) for x in sent[:3]]


@pytest.mark.parametrize(
    ("twin", "difference"),
    [
        ("NEW YORK", "case"),
        ("New\xa0York", "spelling"),
        ("\u201cNew York\u201d", "spelling"),
        ("New\t York\0", "spelling"),
    ],
)
def test_categories_that_differ_only_slightly_draw_one_warning(cli, twin, difference):
    rows = "1,Oslo,Oslo,a\n2,New York,New York,b\n" * 20
    Path("in.csv").write_text(f"x,origin,city,label\n{rows}2,{twin},{twin},b\n", "utf-8")
    [warning] = cli("run in.csv --model events").err.splitlines()
    assert f"in column 'origin' differ only by {difference}, but are two categories" in warning
    assert not cli("run in.csv --model auto").err


def test_a_word_among_codes_names_the_flag_that_takes_them(cli):
    Path("in.csv").write_text("code,label\n" + "17,a\n23,b\n" * 20 + "X9,a\n")
    assert "--categories" in cli("run in.csv", status=2).err
    assert cli("run in.csv --categories code --json").json["scored"] == 40


def test_no_word_stops_a_run_that_did_not_ask_for_it(cli):
    rows = b"1,oslo,a\n2,rena,b\n" * 2600 + b"1,caf\xe9,a\n2," + b"o" * 20_000 + b",b\n"
    Path("in.csv").write_bytes(b"x,city,label\n" + rows)
    assert cli("run in.csv --json").json["models"]["events"]["scored"] == 5201


def test_rows_without_a_number_reach_events_alone(cli, events):
    events.loc[::3, ["x", "z"]] = np.nan
    events.to_csv("in.csv", index=False)
    flags = "--time time --delay 5 --model auto --model events"
    result = cli(f"run in.csv {flags} --json --predictions out.csv --probabilities").json
    report = quantab.evaluate(quantab.EventClassifier(), events[["x", "z", "device"]], events.label, delay=5)
    assert column("out.csv", "events") == [guess or "" for guess in report.predictions]
    assert set(column("out.csv", "auto")[::3] + column("out.csv", "auto:low")[::3]) == {""}
    assert (
        result["scored"] == result["models"]["auto"]["scored"] < result["models"]["events"]["scored"] == report.scored
    )
    out = cli(f"run in.csv {flags}").out
    assert f"On {report.scored:,} scored rows, of the 1,500 that have a number or a category" in out
    assert out.count("baseline: class rates") == 2


def test_probabilities_have_a_column_for_a_class_that_comes_late(cli, events, monkeypatch):
    monkeypatch.setattr(playback, "MOST_PROBABILITIES", 1000)
    events.loc[1400:1410, "label"] = "=late"
    events.to_csv("in.csv", index=False)
    cli("run in.csv --features x --model auto --predictions out.csv.gz --probabilities")
    report = quantab.evaluate(quantab.AutoClassifier(), events.x, events.label, probabilities=True)
    written = pd.read_csv("out.csv.gz")
    np.testing.assert_allclose(written[[f"auto:{label}" for label in report.classes]], report.probabilities)


def test_no_score_depends_on_where_the_chunks_end(cli, events, monkeypatch):
    command = "run events.csv --model auto --model nearest-mean --json"
    whole = cli(command).json
    monkeypatch.setattr(playback, "MOST_PROBABILITIES", 200)
    assert cli(command).json == whole


def test_a_rare_class_does_not_hide_a_good_model(cli):
    random = np.random.default_rng(0)
    risky = random.random(4000) < 0.1
    frame = pd.DataFrame({"shop": np.where(risky, "a", "b"), "label": risky & (random.random(4000) < 0.05)})
    frame.to_csv("in.csv", index=False)
    out = cli("run in.csv").out
    assert "No model here beats" not in out
    assert "Compare log loss" in out
    assert max(map(len, out.splitlines())) <= 100


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_a_long_history_in_bins_scores_as_scikit_learn_does(monkeypatch, classes):
    monkeypatch.setattr(_probabilities, "_EXACT_CELLS", 1 << 17)
    random, rows = np.random.default_rng(0), 80_000 // (classes // 2)
    truths = random.integers(np.where(np.arange(rows) < rows * 0.9, max(2, classes - 3), classes))
    table = np.exp(random.normal(size=(rows, classes)) + 2 * np.eye(classes)[truths])
    early = int(rows * 0.9)
    table[:early, max(2, classes - 3) :] = 0
    table /= table.sum(axis=1, keepdims=True)
    scores = _probabilities.ProbabilityScores(bounded=True)
    for part, known in (slice(early), max(2, classes - 3)), (slice(early, None), classes):
        scores.add(list(range(known)), table[part, :known], truths[part])
    loss, auc, precisions = scores.measures()
    assert scores._histogram is not None
    assert loss == pytest.approx(metrics.log_loss(truths, table))
    assert auc == pytest.approx(metrics.roc_auc_score(np.eye(classes)[truths], table), abs=1e-3)
    expected = metrics.average_precision_score(np.eye(classes)[truths], table, average=None)
    assert list(precisions.values()) == pytest.approx(expected, abs=1e-2 if classes > 5 else 1e-3)


def test_many_classes_take_little_memory(cli):
    Path("in.csv").write_text("x,label\n" + "".join(f"{row % 1000},c{row % 1000}\n" for row in range(12_000)))
    tracemalloc.start()
    cli("run in.csv --model nearest-mean")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000 * 1000 * 8 * 1.5  # the model's and the baseline's tables of all rows would be 2
