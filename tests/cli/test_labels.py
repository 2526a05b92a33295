"""Silence, weights, and labels in a second file."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quantab
from quantab.cli.models import MODELS

PAIR = "--model nearest-mean --model events"
SILENCE = f"--time time --label-time known --default-label ok --ttl 40min {PAIR}"


@pytest.fixture
def reports(events):
    """Only one class is ever reported, and some reports are late. Many come at one time."""
    high = events.label == "high"
    frame = events.assign(label=events.label.where(high), known=events.known.dt.ceil("10min").where(high))
    return frame.assign(id=[f"p{row}" for row in frame.index])[:900]


def lines(*paths):
    return [line for path in paths for line in Path(path).read_text().splitlines()[1:]]


@pytest.mark.parametrize("spelled", [False, True])
def test_silence_agrees_with_a_stream(cli, reports, spelled):
    (reports.fillna({"label": "ok"}) if spelled else reports).to_csv("in.csv", index=False)
    result = cli(f"run in.csv {SILENCE} --json").json
    assert result["late_labels"] == (reports.known - reports.time > timedelta(minutes=40)).sum() > 0
    for name, X in ("nearest-mean", reports[["x", "z"]]), ("events", reports[["x", "z", "device"]]):
        stream = quantab.Stream(MODELS[name](), default_label="ok", ttl=2400)
        report = quantab.evaluate(
            stream, X, reports.label, times=reports.time, label_times=reports.known, probabilities=True
        )
        scores = result["models"][name]
        assert (scores["accuracy"], scores["log_loss"]) == (report.accuracy, pytest.approx(report.log_loss))


@pytest.mark.parametrize(
    "flags",
    [
        SILENCE,
        f"{SILENCE} --key device --id id",
        f"--time time --delay 20 --ttl 15min --self-train {PAIR}",
        f"--id id --delay 20 {PAIR}",
    ],
)
def test_a_live_run_in_parts_is_the_whole(cli, reports, flags):
    for name, part in ("whole", reports), ("first", reports[:477]), ("second", reports[477:]):
        part.fillna({"label": "ok"}).to_csv(name, index=False)
    cli(f"run whole {flags} --predictions whole.csv --probabilities --save whole.qtab")
    cli(f"run first {flags} --predictions 1.csv --probabilities --save state")
    cli(f"run second {flags} --predictions 2.csv --probabilities --resume state --save state")
    assert lines("1.csv", "2.csv") == lines("whole.csv")
    assert quantab.dumps(quantab.load("state").live("events")) == quantab.dumps(
        quantab.load("whole.qtab").live("events")
    )


@pytest.mark.parametrize("by_arrival", [False, True])
def test_labels_in_a_second_file(cli, reports, by_arrival):
    reports.to_csv("joined.csv", index=False)
    cli(f"run joined.csv {SILENCE} --id id --predictions joined.out --probabilities")
    labels = reports[["id", "known", "label"]].dropna().sample(frac=1, random_state=0)
    is_first = labels.known <= reports.time[476]
    for part, rows in enumerate((reports[:477], reports[477:])):
        rows.drop(columns=["known", "label"]).to_csv("in.csv", index=False)
        (labels[is_first != part] if by_arrival else labels).to_parquet("labels")
        flags = f"--labels labels --id id --predictions {part}.out --probabilities --save state"
        cli(f"run in.csv {SILENCE} {flags}", *["--resume", "state"] * part)
    # The first part cannot print a label that it has not been given.
    for joined, parted in zip(lines("joined.out"), lines("0.out", "1.out"), strict=True):
        assert joined.split(",")[2:] == parted.split(",")[2:]
    assert "with --labels" in cli("run in.csv --resume state", status=2).err


def test_duplicates_conflicts_and_unknown_ids_are_said(cli):
    Path("in.csv").write_text("id,t,x,label\n1,1,5,0\n2,2,6,1\n3,3,7,0\n3,4,7,0\n")
    Path("labels.csv").write_text("id,at,verdict\n1,9,b\n1,5,a\n2.0,6,b\n2,7,b\n007,6,a\n3,,\n")
    command = "run in.csv --labels labels.csv --id id --time t --label-time at --model auto"
    result = cli(f"{command} --json --predictions out.csv").json
    assert result["label_file"] == {"labels": 5, "duplicates": 1, "conflicts": 1, "unknown": 1}
    assert (result["repeated_ids"], result["columns"]["features"], result["columns"]["label"]) == (1, ["x"], "verdict")
    assert lines("out.csv") == ['1,"a",', '2,"b",', "3,,", "4,,"]
    assert all(words in cli(command).out for words in ("1 duplicate", "1 conflict", "1 unknown id", "repeated id"))
    Path("labels.csv").write_text("id,at,verdict\n1,9,b\n2,1,b\n")
    assert "row 3, column 'id': '2' has a label that is earlier" in cli(command, status=2).err
    Path("dated.csv").write_text("id,t,x\n1,2024-01-13,5\n")
    Path("labels.csv").write_text("id,at,verdict\n1,45305.5,b\n")  # a spreadsheet's date
    assert "write their times differently" in cli(command.replace("in.csv", "dated.csv"), status=2).err
    Path("labels.csv").write_text("id,at,verdict\n")
    assert cli(f"{command} --json").json["rows_without"]["label"] == 4


def test_weights(cli, events):
    events = events.assign(w=np.where(events.label == "low", 10, 0.5))
    events.to_csv("in.csv", index=False)
    result = cli("run in.csv --weight w --delay 9 --json")
    assert "Left out auto, anti-bayes, nearest-mean, naive-bayes, pool, which cannot take --weight" in result.err
    X = events[["x", "z", "device"]]
    report = quantab.evaluate(quantab.EventClassifier(), X, events.label, delay=9, weights=events.w, probabilities=True)
    assert {name: s["log_loss"] for name, s in result.json["models"].items()} == {
        "events": pytest.approx(report.log_loss)
    }


def test_a_default_label_that_no_row_has_draws_a_warning(cli):
    pd.DataFrame({"t": range(50), "x": 1, "label": ["0", "1"] * 25}).to_csv("in.csv", index=False)
    assert "is it misspelt" in cli("run in.csv --time t --ttl 5s --default-label ok --model auto").err
    assert not cli("run in.csv --time t --ttl 5s --default-label 0 --model auto").err
