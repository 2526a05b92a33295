"""What --save wrote, in service."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quantab
from quantab import Outcome

X = {"amount": 3.0, "shop": 2}


@pytest.fixture
def history(cli):
    rows = np.arange(200)
    frame = pd.DataFrame({"t": rows, "order": rows + 1000, "bank": rows % 2, "amount": rows % 7, "shop": rows % 5})
    frame.assign(label=(frame.shop == 2).astype(int)).to_csv("in.csv", index=False)

    def saved(flags):
        cli(f"run in.csv --features amount --categories shop --save state {flags}")
        return quantab.load("state")

    return saved


@pytest.mark.parametrize("flags", ["", "--time t --ttl 1h"])
def test_labels_still_due_are_pending_under_their_row_numbers(history, flags):
    run = history(f"--delay 10 {flags}")
    assert (type(run.live().model), run.stats.pending) == (quantab.EventClassifier, 10)
    prediction = run.predict("new", X, 200)
    assert (prediction.label, set(prediction.probabilities)) == (1, {0, 1})
    assert [run.label(row, label) for row, label in [(198, 1), (200, 0), (201, 0)]] == ["correct", "correct", "unknown"]
    assert set(run.live("auto").predict("new", {"amount": 3}, 200).probabilities) == {0, 1}
    assert set(run.models["auto"].classes) == {"0", "1"}


def test_a_run_in_service_keeps_what_it_learns(cli, history):
    run = history("--delay 10 --id order")
    assert run.stats.events == 200
    assert quantab.dumps(run) == Path("state").read_bytes()
    assert run.label(1197, 1) == Outcome.CORRECT
    run.classify("new", X)
    quantab.save(run, "state")
    for again in quantab.load("state"), quantab.load("state").live(), pickle.loads(pickle.dumps(run)):
        assert (again.stats, again.model.probabilities(X)) == (run.stats, run.model.probabilities(X))
    assert run.capacity < 1_000_000
    assert "has since been in service" in cli("inspect state").out
    assert "in service" in cli("run in.csv --resume state", status=2).err
    with pytest.raises(ValueError, match="in service"):
        run.live(classes=[0, 1])


def test_a_keyed_run_with_silence(history):
    run = history("--key bank --id order --time t --delay 5s --ttl 20s --default-label 0")
    assert (sorted(run), 1 in run, set(run[0].classes)) == ([0, 1], True, {0, 1})
    assert [run.label(order, 1) for order in (1197, 1192, 1100)] == ["correct", "duplicate", "late"]
    run.advance(500)
    assert (run.stats.pending, set(run.predict(1, "new", X, 500).probabilities)) == (0, {0, 1})
    fleet = quantab.load("state").live(classes=[False, True, "other"], keys=str, ids="#{}".format)
    assert (sorted(fleet), fleet.label("#1192", True)) == (["0", "1"], "duplicate")
    fleet.advance(500)
    assert sorted(map(repr, fleet.predict("1", "new", X, 500).probabilities)) == ["'other'", "False", "True"]


@pytest.mark.parametrize(
    ("written", "served"),
    [(["True", "False"], [True, False]), (["1.0", "-1.0"], [1, -1]), (["007", "7"], None), (["1", "1.0"], None)],
)
def test_labels_come_back_as_a_frame_would_give_them(cli, written, served):
    Path("in.csv").write_text("x,label\n" + "".join(f"1,{label}\n" for label in written * 5))
    cli("run in.csv --model pool --save state")
    run = quantab.load("state")
    assert repr(list(run.live().model.classes)) == repr(served or written)
    assert list(run.live(classes=written).model.classes) == written


def test_a_text_run(cli):
    Path("in.csv").write_text("post,label\n" + "leak here,1\nall fine,0\n" * 100)
    cli("run in.csv --text post --delay 3 --save state")
    run = quantab.load("state")
    assert (run.classify("new", "a leak"), run.label(200, 0)) == (1, "correct")


def test_a_run_saved_by_the_first_release_serves():
    run = quantab.load(Path(__file__).with_name("kept-run.qtab"))
    assert (run.stats.pending, run.classify("u", "new", {"x": 9})) == (1, "b")
    assert (run.label(3, "c"), run["u"].classes) == ("wrong", ("a", "b", "c"))


def test_mistakes(history):
    run = history("--model auto --id order")
    for choice, words in [
        ({"name": "forest"}, r"it has \['auto'\]"),
        ({"classes": ["ok", "fraud"]}, "the label '0', which is none of"),
        ({"ids": len}, "ids would make one of '1000' and '1001'"),
    ]:
        with pytest.raises(ValueError, match=words):
            run.live(**choice)
    assert not hasattr(run, "lable")
