from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quantab
from quantab.cli.arguments import build_parser
from quantab.cli.messages import UsageError
from quantab.cli.serve_setup import ServeSetup

FLAGS = "--text message --time time --delay 10min"


@pytest.fixture
def messages(tmp_path):
    random = np.random.default_rng(0)
    words = {"crisis": ["flood", "flom", "rain", "help", "the"], "other": ["lunch", "blåbær", "rain", "nice", "the"]}
    labels = random.choice(list(words), 300)
    texts = [", ".join(random.choice(words[label], random.integers(4))) for label in labels]
    frame = pd.DataFrame(
        {"time": pd.date_range("2024-01-01", periods=300, freq="min"), "message": texts, "label": labels}
    )
    frame.to_csv(tmp_path / "messages.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("spec", "model"),
    [
        ("text", quantab.TextClassifier()),
        (
            "text:weighting=keywords,keywords=flood+blåbær,model=nearest-mean,model.rate=0.2",
            quantab.TextClassifier(quantab.NearestMean(0.2), weighting="keywords", keywords=["flood", "blåbær"]),
        ),
    ],
)
def test_agrees_with_evaluate(cli, messages, spec, model):
    cli(f"run messages.csv {FLAGS} --model {spec} --predictions out.csv")
    report = quantab.evaluate(model, messages.message, messages.label, times=messages.time, delay=timedelta(minutes=10))
    assert [guess or None for guess in pd.read_csv("out.csv", keep_default_na=False)[spec]] == report.predictions


def test_two_halves_give_the_predictions_of_the_whole(cli, messages):
    messages[:133].to_csv("first.csv", index=False)
    messages[133:].to_csv("second.csv", index=False)
    cli(f"run messages.csv {FLAGS} --predictions whole.csv --plot out.png")
    cli(f"run first.csv {FLAGS} --predictions 1.csv --save state")
    cli("run second.csv --predictions 2.csv --resume state")
    whole, first, second = (Path(f"{name}.csv").read_text().splitlines() for name in ("whole", 1, 2))
    assert first + second[1:] == whole
    assert "flood" in cli("inspect state").out


def test_a_text_past_the_limit_names_its_row(cli):
    Path("in.csv").write_text(f"message,label\nshort,a\n\n{'long ' * 100_000},b\n")
    assert "row 4: the text" in cli("run in.csv --text message", status=2).err


def test_each_key_has_its_own_model_of_three_classes(cli, messages):
    frame = messages.assign(desk=["a", "b", "b"] * 100, label=messages.label.mask(messages.message == "", "blank"))
    for name, part in ("in", frame), ("first", frame[:133]), ("second", frame[133:]):
        part.to_csv(name, index=False)
    cli(f"run in {FLAGS} --key desk --predictions out.csv --plot out.png")
    history = {"times": frame.time, "delay": timedelta(minutes=10), "keys": frame.desk}
    report = quantab.evaluate(quantab.TextClassifier(), frame.message, frame.label, **history)
    assert guesses("out.csv", "text") == report.predictions
    cli(f"run first {FLAGS} --key desk --save state")
    cli("run second --resume state --save state --predictions out.csv")
    assert guesses("out.csv", "text") == report.predictions[133:]
    assert "desk (2 keys" in cli("inspect state").out
    assert quantab.load("state").classify("a", "new", "flood, help") == "crisis"


@pytest.fixture
def tickets(messages):
    random = np.random.default_rng(1)
    frame = messages.assign(
        size=random.normal(messages.label == "crisis").round(2), desk=random.choice(["a", "b"], 300)
    )
    frame.loc[::7, "size"] = np.nan
    frame.to_csv("in.csv", index=False)
    return frame


def guesses(path, model):
    return [guess or None for guess in pd.read_csv(path, keep_default_na=False)[model]]


@pytest.mark.parametrize("fields", [["size", "desk"], ["desk"], []])
def test_a_text_beside_other_fields_agrees_with_evaluate(cli, tickets, fields):
    flags = ["--features", ",".join(fields)] if fields else ["--model", "events"]
    result = cli("run in.csv --text message --json --save state --predictions out.csv", *flags).json
    model = quantab.EventClassifier(texts=["message"])
    report = quantab.evaluate(model, tickets[[*fields, "message"]], tickets.label, probabilities=True)
    assert {name: s["log_loss"] for name, s in result["models"].items()} == {"events": pytest.approx(report.log_loss)}
    assert guesses("out.csv", "events") == report.predictions
    assert quantab.load("state").classify("new", {"message": "Flood, help!"}) == "crisis"


def test_each_model_sees_what_it_can_of_a_ticket(cli, tickets):
    flags = "--text message --features size,desk --model text --model nearest-mean --model events"
    tickets[:100].to_csv("first.csv", index=False)
    tickets[100:].to_csv("second.csv", index=False)
    cli(f"run in.csv {flags} --predictions whole.csv --plot out.svg")
    assert "message" in Path("out.svg").read_text()
    cli(f"run first.csv {flags} --save state")
    cli(f"run second.csv {flags} --resume state --predictions part.csv")
    cli("run in.csv --text message --predictions text.csv")
    cli("run in.csv --features size --model nearest-mean --predictions nearest-mean.csv")
    for model in "text", "nearest-mean":
        assert guesses("whole.csv", model) == guesses(f"{model}.csv", model)
    assert Path("part.csv").read_text().splitlines()[1:] == Path("whole.csv").read_text().splitlines()[101:]


def test_a_service_is_told_which_fields_are_text():
    def setup(flags):
        return ServeSetup(build_parser().parse_args(["serve", "state", *flags.split()]))

    live = setup("--text subject,body --categories desk").adopt(None)
    assert repr(live.model) == repr(quantab.EventClassifier(categories=["desk"], texts=["subject", "body"]))
    assert setup("--text body").adopt(live) is live
    for flags, held in ("--text title", live), ("--text body --model auto", None):
        with pytest.raises(UsageError, match="--text"):
            setup(flags).adopt(held)
