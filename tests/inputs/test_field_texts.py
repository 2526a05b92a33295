"""EventClassifier's fields of free text."""

import itertools
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from quantab import EventClassifier, Fleet, Stream, dumps, evaluate, loads
from quantab.text._words import split_words


def new():
    return EventClassifier(texts=["subject"])


def learned(*subjects):
    model = new()
    for i, subject in enumerate(subjects * 3):
        model.update({"subject": subject}, i % 2)
    return dumps(model)


def tickets(rows, filler, telling=True):
    rng = np.random.default_rng(0)
    team, amount, topic = rng.integers(10, size=rows), rng.lognormal(size=rows), rng.integers(6, size=rows)
    odds = np.linspace(-1.5, 1.5, 10)[team] + np.log(amount) + telling * np.linspace(-3, 3, 6)[topic]
    words = rng.zipf(1.3, (rows, filler)).tolist()
    subjects = [" ".join([f"topic{t}", *map(str, row)]) for t, row in zip(topic, words, strict=True)]
    X = pd.DataFrame({"team": [f"team {t}" for t in team], "amount": amount, "subject": subjects})
    return X, rng.random(rows) < 1 / (1 + np.exp(-odds))


def loss(X, y):
    return evaluate(new(), X, y, delay=20, probabilities=True).log_loss


def test_words_help():
    X, y = tickets(3000, 8)
    assert loss(X, y) < 0.8 * loss(X.drop(columns="subject"), y)


def test_a_long_text_of_noise_does_not_drown_the_other_fields():
    X, y = tickets(3000, 400, telling=False)
    assert loss(X, y) < 1.02 * loss(X.drop(columns="subject"), y)


@pytest.mark.parametrize(
    "subjects",
    [
        ["Printer on FIRE!", "printer, on fire, on fire", b"printer on fire", np.str_("printer\non\tfire")],
        ["Stra\xdfe caf\xe9", "STRASSE cafe\u0301", "stras\xadse \uff43af\xe9", "stra\xdfe caf\xe9".encode()],
        ["404", 404, 404.0, np.int16(404)],
        [None, "", " ?! ", float("nan"), pd.NA],
    ],
)
def test_spellings_of_one_text(subjects):
    assert len({learned(subject) for subject in subjects}) == 1


def size_after(subject):
    model = new()
    model.update({"subject": f"present {subject}"}, 1)
    return len(dumps(model))


SAMPLES = "aB_ 7.\xe9\u0301\u0915\u093f\u6771\u4eac\u30bf\u0e01\u200d\U0001f525\ufb01"


@given(st.text(st.characters(max_codepoint=0xDFF), max_size=30) | st.text(SAMPLES, max_size=30))
@example("\ud800 x " + "word " * 50 + "cafe\u0301s")
def test_it_finds_as_many_words_as_the_text_classifier(text):
    """Each word takes one record."""
    assert size_after(text) == size_after(" ".join(f"w{i}" for i in range(len(set(split_words(text))))))


def test_only_the_start_of_a_long_text_is_read():
    words = [f"w{i}" for i in range(250)]
    assert learned(" ".join(words)) == learned(" ".join([*words, "more"])) != learned(" ".join(words[:-1]))
    for filler in " \xa0\u0301":
        assert learned("a" + filler * 10_000 + " far") == learned("a" + filler * 10_000)


def test_every_way_in_gives_the_same_model():
    pl = pytest.importorskip("polars")  # it has no wheel for free-threaded Python
    X, y = tickets(200, 20)
    X.loc[::7, "subject"], X["body"] = None, X.subject[::-1].to_numpy()
    events = [{name: value for name, value in row.items() if pd.notna(value)} for row in X.to_dict("records")]
    forms = [X, X.astype({"subject": "category"}), pl.DataFrame(events), events, X.to_records(index=False)]
    models = [EventClassifier(texts=["subject", "body"]) for _ in range(len(forms) + 1)]
    for x, label in zip(events, y, strict=True):
        models[-1].update(x, label)
    for model, form in zip(models, forms, strict=False):
        model.update_many(form, y)
    assert len(set(map(dumps, models))) == 1


def test_a_column_of_numbers_may_be_text():
    model = new()
    model.update_many(pd.DataFrame({"subject": [404, np.nan] * 3}), [0, 1] * 3)
    assert dumps(model) == learned("404", None)


@pytest.mark.parametrize("restart", [lambda live: loads(dumps(live)), lambda live: pickle.loads(pickle.dumps(live))])
def test_a_restarted_key_goes_on_as_a_stream_does(restart):
    X, y = tickets(150, 10)
    stream, fleet = Stream(new()), Fleet(new(), monitor=True)
    for i, x in enumerate(X.to_dict("records")):
        fleet = restart(fleet) if i % 40 == 39 else fleet
        assert stream.predict(i, x) == fleet.predict("desk", i, x)
        if i >= 5:
            assert stream.label(i - 5, y[i - 5]) == fleet.label(i - 5, y[i - 5])


def test_explain_sums_a_fields_words():
    model, x = new(), {"subject": "topic5 1 2 never seen", "team": "team 5", "amount": 1}
    model.update_many(*tickets(1000, 8))
    shares, odds = model.explain(x), model.probabilities(x)
    assert next(iter(shares[True])) == "subject"
    assert set(shares[True]) == {*x, None}
    assert sum(shares[True].values()) - sum(shares[False].values()) == pytest.approx(np.log(odds[True] / odds[False]))


@pytest.mark.parametrize(
    ("kind", "fault"),
    [("frozen", lambda _: "no subject"), ("missing", lambda _: ""), ("unseen", lambda text: text.replace(" ", "x "))],
)
def test_a_monitor_names_a_fault_in_a_text(kind, fault):
    stream, rng = Stream(new(), monitor=True), np.random.default_rng(0)
    for i, words in enumerate(rng.zipf(1.5, (7000, 12)).tolist()):
        text = " ".join(map(str, words))
        stream.classify(i, {"subject": text if i < 6000 else fault(text)})
        if i == 5999:
            assert not [alarm for alarm in stream.health.alarms if alarm.field]
    assert [alarm.kind for alarm in stream.health.alarms if alarm.field == "subject"] == [kind]


def test_no_python_frame_runs():
    model, frames = new(), []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
    try:
        model.update({"subject": "Bl\xe5 \u6771\u4eac \U0001f525 \u0915\u093f"}, 1)
    finally:
        sys.setprofile(None)
    assert not frames


def test_the_most_texts_and_words_with_many_classes():
    model, counter = EventClassifier(texts=range(32), max_bytes=1_000_000), itertools.count()
    for label in range(30):
        model.update([" ".join(f"w{next(counter)}" for _ in range(260)) for _ in range(32)], label % 10)
    assert len(dumps(loads(dumps(model)))) < 1_000_000


def test_refusals():
    with pytest.raises(ValueError, match="'a' is in both categories and texts"):
        EventClassifier(categories=["a"], texts=["a"])
    with pytest.raises(ValueError, match="texts has 33 names, and the limit is 32"):
        EventClassifier(texts=range(33))
    with pytest.raises(TypeError, match="texts must be a list of names"):
        EventClassifier(texts="subject")
    with pytest.raises(TypeError, match=r"x\['subject'\] is in texts, so it must be a str"):
        new().classify({"subject": ["a", "list"]})
    with pytest.raises(ValueError, match="same name"):
        new().classify({"subject": "a", b"subject": "b"})
