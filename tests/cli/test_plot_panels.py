"""What the plot says of rare classes, calibration, fields and time."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import quantab
from quantab._parts.inputs.arrays import Coded
from quantab.cli.output import influence, odds_bins, row_times
from quantab.cli.output import trace as tracing
from quantab.cli.playback import Playback
from quantab.cli.reading.events import FileEvents
from quantab.evaluation._guesses import Guesses
from quantab.evaluation._replay import Replay

ROWS = 3000


@pytest.fixture(autouse=True)
def few_spans(monkeypatch):
    monkeypatch.setattr(tracing, "MOST_SPANS", 60)
    monkeypatch.setattr(tracing, "FIRST_LOOKS", 30)


def texts_of(path):
    return re.findall(r"<!-- (.*) -->", Path(path).read_text())


def test_binned_probabilities_give_average_precision_and_calibration(monkeypatch):
    monkeypatch.setattr(odds_bins, "MOST_STRETCHES", 10)
    random = np.random.default_rng(0)
    true = random.beta(0.3, 6, 64_000)
    truths = (random.random(len(true)) < true).astype(np.int32)
    given = np.where(np.arange(len(true)) < 32_000, true, random.permutation(true))
    bins, table = odds_bins.OddsBins(["ok", "fraud"]), np.stack([1 - given, given], axis=1)
    for end in range(1000, len(true) + 1, 1000):
        rows = slice(end - 1000, end)
        bins.add(
            Guesses(np.ones(1000, np.int32), [None, "ok", "fraud"], truths[rows], ["ok", "fraud"], 0, table[rows]), end
        )
        if end == 32_000:
            promised, met = bins.calibration("fraud", np.linspace(0, 1, 11))
            assert len(met) > 3
            assert met == pytest.approx(promised, abs=0.06)
    window, ends, scores, chances = bins.rolling_precision("fraud", 16_000)
    assert (window, len(ends)) == (16_000, 7)
    for end, score, chance in zip(ends, scores, chances, strict=True):
        rows = slice(end - window, end)
        assert score == pytest.approx(average_precision_score(truths[rows], given[rows]), abs=0.01)
        assert chance == truths[rows].mean()
    promised, met = bins.calibration("fraud", np.linspace(0, 1, 11))
    assert met[-1] < 0.7 * promised[-1]


@pytest.mark.parametrize(("model", "width"), [(quantab.EventClassifier, 4), (quantab.AntiBayes, 40)])
def test_the_feature_drawn_is_the_one_that_matters(monkeypatch, model, width):
    monkeypatch.setattr(influence, "MOST_LOOKS", 40)
    random = np.random.default_rng(0)
    rare = random.random(ROWS) < 0.1
    X, names = random.normal(size=(ROWS, width)), [f"x{number}" for number in range(width)]
    X[:, 0], X[:, -1] = 7, X[:, -1] + 100 + 3 * rare
    events = FileEvents(range(ROWS), range(ROWS), X, Coded(rare.astype(np.int32), ["ok", "fraud"]))
    replays = {"model": Replay(model())}
    playback, trace = Playback(replays, names), tracing.Trace(replays, names)
    for piece in trace.pieces(events):
        trace.add(piece, playback.play(piece))
    assert trace.spans[-1].sample.values.shape[1] <= tracing.FEATURES_FOLLOWED
    assert len(trace._influence._looks) <= 42
    trace.finish()
    assert trace.feature == names[-1]
    assert max(trace.influences[name] for name in names[:-1]) < trace.influences[names[-1]] / 10
    assert all(X[row - 1, -1] == value for span in trace.spans for row, value, _ in span.points + span.extremes)
    assert 101 < trace.spans[-1].quantiles["fraud"][0] < 104


def test_the_times_of_rows_are_bounded_and_close(monkeypatch):
    monkeypatch.setattr(row_times, "MOST_KNOWN", 100)
    times, rows = row_times.RowTimes(rows_before=50), np.arange(51, 5051)
    for part in np.array_split(rows * 10, 37):
        times.add(part)
    lag = rows - times.at(rows) / 10
    assert (lag.min(), lag.max(), lag[0], lag[-1]) == (0, 63, 0, 0)


def test_the_plot_of_a_rare_class_in_time(cli):
    random = np.random.default_rng(0)
    rare = random.random(ROWS) < 0.03
    columns = {
        "time": pd.date_range("2024-03-01", periods=ROWS, freq="10min"),
        "noise": random.normal(size=ROWS),
        "amount": random.normal(2 * rare),
        "$shop$": np.where(rare & (random.random(ROWS) < 0.7), "x", random.choice(["a", "b"], ROWS)),
        "label": np.where(rare, "$fraud$", "ok"),
    }
    pd.DataFrame(columns).to_csv("in.csv", index=False)
    scores = cli("run in.csv --time time --model events --json --plot out.svg").json["models"]["events"]
    assert scores == cli("run in.csv --time time --model events --json").json["models"]["events"]
    texts = texts_of("out.svg")
    assert {"time, from 2024-03-01 00:00 to 2024-03-21 19:50 UTC", "Mar 09", "Calibration for '$fraud$'"} <= set(texts)
    assert f"events  {scores['average_precision']['$fraud$']:.3f}" in texts
    assert [text for text in texts if text in ("amount", "$shop$")] == ["amount", "$shop$", "amount"]


@pytest.mark.parametrize(("times", "name"), [(range(60), "when"), ([0, *range(10**9, 10**9 + 59)], "row")])
def test_times_that_are_no_dates_or_leave_the_rows_in_a_heap(cli, times, name):
    pd.DataFrame({"when": times, "shop": ["a", "b"] * 30, "label": "ok"}).to_csv("in.csv", index=False)
    cli("run in.csv --time when --plot out.svg")
    assert name in texts_of("out.svg")
