from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quantab
from quantab.cli import playback
from quantab.cli.alarms import Spell, rows_in

ROWS = 8000
START = pd.Timestamp("2024-01-01", tz="UTC")
ODD_NAME = "[red]$a$\x1b"


@pytest.fixture
def steady():
    random = np.random.default_rng(0)
    slow = random.random(ROWS) < 0.5
    return pd.DataFrame(
        {
            "time": START + pd.to_timedelta(np.arange(ROWS), "min"),
            "x": random.normal(10 + 4 * slow).round(3),
            ODD_NAME: random.normal(size=ROWS).round(3),
            "shop": random.choice(["a", "b", "c"], ROWS),
            "label": np.where(slow, "slow", "fast"),
        }
    )


def changes_when_served(frame):
    """The rows, from 1, at which a monitored stream's alarms for fields come and go."""
    stream, raised, changes = quantab.Stream(quantab.EventClassifier(), monitor=True), set(), {}
    for row, x in enumerate(frame.drop(columns=["time", "label"]).to_dict("records"), 1):
        stream.classify(row, x)
        if row % 16 == 0:
            now = {(alarm.kind, alarm.field) for alarm in stream.health.alarms if alarm.field}
            for alarm in now ^ raised:
                changes.setdefault(alarm, []).append(row)
            raised = now
    return changes


def test_a_steady_file_has_one_line_about_alarms(cli, steady):
    steady.to_csv("in.csv", index=False)
    lines = cli("run in.csv --model events").out.splitlines()
    assert [line.split() for line in lines if "alarm" in line] == [["alarms", "none"]]
    assert cli("run in.csv --model anti-bayes --json").json["alarms"] == []


def test_alarms_are_those_of_a_live_stream_however_the_file_is_cut(cli, steady, monkeypatch):
    steady.loc[3000:4500, ODD_NAME] = 0.5
    steady.loc[6500:, "shop"] = None
    steady.to_csv("in.csv", index=False)
    command = "run in.csv --model events --time time"
    frozen, missing = alarms = cli(f"{command} --json").json["alarms"]
    served = changes_when_served(steady)
    assert served.keys() == {(alarm["kind"], alarm["field"]) for alarm in alarms}
    assert [frozen["first_row"], frozen["last_row"]] == pytest.approx(served["frozen", ODD_NAME], abs=64)
    assert [missing["first_row"]] == pytest.approx(served["missing", "shop"], abs=64)
    assert (frozen["cleared"], missing["cleared"], missing["last_row"]) == (True, False, ROWS)
    for alarm in alarms:
        assert alarm["share"] == (alarm["last_row"] - alarm["first_row"] + 1) / ROWS
        for end in ("first", "last"):
            assert pd.Timestamp(alarm[f"{end}_time"]) == steady.time[alarm[f"{end}_row"] - 1]

    line = cli(command).out.splitlines()[-1].split()
    since = f"{steady.time[missing['first_row'] - 1]:%Y-%m-%d %H:%M}"
    assert " ".join(line) == f"missing shop {since} the end 1 {missing['share']:.0%}"

    # The piece that clears the alarm then starts on the row after its last.
    monkeypatch.setattr(playback, "MOST_PROBABILITIES", 2 * frozen["last_row"])
    assert cli(f"{command} --json").json["alarms"] == alarms


def test_a_lone_number_that_goes_missing_in_a_resumed_run(cli, steady):
    steady.loc[6000:, "x"] = None
    steady[:1000].to_csv("first.csv", index=False)
    steady[1000:].to_csv("second.csv", index=False)
    cli("run first.csv --features x --model anti-bayes --save state")
    [alarm] = cli("run second.csv --resume state --json").json["alarms"]
    assert (alarm["kind"], alarm["field"], alarm["first_time"], alarm["last_row"]) == ("missing", "x", None, ROWS)
    assert 6000 < alarm["first_row"] < 7000
    assert f"row {alarm['first_row']:,}" in cli("run second.csv --resume state").out


def test_labels_that_turn_to_noise_are_worse_and_the_plot_marks_it(cli, steady, monkeypatch):
    monkeypatch.setattr("quantab.cli.output.trace.MOST_SPANS", 40)
    steady.loc[5000:, "label"] = np.random.default_rng(1).choice(["slow", "fast"], ROWS - 5000)
    steady.loc[3000:, ODD_NAME] = None
    steady.to_csv("in.csv", index=False)
    alarms = cli("run in.csv --model events --json --plot out.svg").json["alarms"]
    assert [(alarm["kind"], alarm["field"]) for alarm in alarms] == [("missing", ODD_NAME), ("worse", None)]
    assert 5000 < alarms[1]["first_row"] < 6000
    for text in ("worse", "missing: [red]$a$\\x1b"):
        assert f"<!-- {text} -->" in Path("out.svg").read_text()


def test_rows_in_two_alarms_count_once():
    spans = [(1, 10), (3, 5), (8, 12), (20, 20)]
    assert rows_in(Spell("frozen", "x", *span, None, None, False) for span in spans) == 13
