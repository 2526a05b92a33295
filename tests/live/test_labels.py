"""Named classes, corrections, early labels, and the calls that change a live object."""

import contextlib
import pickle
import random
import sys
import uuid
import warnings
from datetime import timedelta

import pytest
from plain_live import PlainLive

from quantab import (
    AntiBayes,
    EventClassifier,
    Fleet,
    NearestMean,
    Outcome,
    Prediction,
    Stream,
    TextClassifier,
    dumps,
    evaluate,
    loads,
    synthetic,
)

CALLS = ["predict"] * 9 + ["label"] * 5 + ["relabel", "relabel", "advance", "resize", "reload", "reload", "drop"]


def play(rng, subjects, keyed, steps):
    """Make the same random calls on each live object, of which the first is cut by snapshots. Yields each call."""
    now = 0
    for subject in subjects:
        subject.advance(0)
    for step in range(steps):
        call, id, label = rng.choice(CALLS), rng.choice([*range(9), "a", (1,)]), rng.choice(["ok", "bad", 7])
        key, time = rng.choice("pqr") if keyed else 0, now + rng.choice([-2, 0, 0, 1, 2, 5])
        arguments = {
            "predict": ([key] * keyed + [id, step % 7, time], {}),
            "label": ([id, label], {"time": time} if step % 2 else {}),
            "relabel": ([id, label], {}),
            "advance": ([time], {}),
            "resize": ([], {"capacity": rng.randint(1, 14), "ttl": rng.choice([4, 9, 20])}),
        }
        answers = []
        if call == "reload":
            subjects[0] = loads(dumps(subjects[0]))
        elif call == "drop":
            for subject in subjects:
                with contextlib.suppress(KeyError):
                    subject.drop_class("bad")
        else:
            answers = [getattr(subject, call)(*arguments[call][0], **arguments[call][1]) for subject in subjects]
        now += step % 3 == 0
        yield call, key, arguments.get(call), answers


@pytest.mark.filterwarnings("ignore:events are dropped")
@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("default_label", [None, "ok"])
def test_random_calls_follow_the_plain_rules(keyed, default_label):
    for seed in range(60):
        rng = random.Random(seed)
        options = {"capacity": rng.randint(1, 14), "ttl": 9, "default_label": default_label, "early_labels": seed % 3}
        options |= {"max_keys": rng.choice([None, 2])} if keyed else {}
        plain, subjects = (
            PlainLive(**options),
            [(Fleet if keyed else Stream)(NearestMean(0.5), **options) for _ in "ab"],
        )
        for call, key, given, answers in play(rng, subjects, keyed, 150):
            assert answers[:1] == answers[1:]
            if call == "predict":
                event = plain.predict(key, *given[0][-3:])
                assert answers[0].label == event.guess
                if event.probabilities is not None and (default_label is None or "ok" in event.probabilities):
                    assert answers[0].probabilities == event.probabilities
            elif call in ("label", "relabel"):
                assert answers[0] is plain.label(*given[0], **given[1], correcting=call == "relabel")
            elif call == "drop":
                plain.drop_class("bad")
            elif call != "reload":
                getattr(plain, call)(*given[0], **given[1])
            plain.check(subjects[0].stats)
        assert dumps(subjects[0]) == dumps(subjects[1])
        for key, model in plain.models.items():
            learned = subjects[0][key] if keyed else subjects[0].model
            assert [learned.mean(label) for label in learned.classes] == [model.mean(label) for label in model.classes]


@pytest.mark.filterwarnings("ignore:events are dropped")
@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("default_label", [None, "ok"])
def test_an_event_classifier_continues_exactly_after_any_cut(keyed, default_label):
    for seed in range(15):
        options = {"capacity": 12, "ttl": 9, "default_label": default_label, "early_labels": 2}
        options |= {"max_keys": 2} if keyed else {}
        subjects = [(Fleet if keyed else Stream)(EventClassifier(), **options) for _ in "ab"]
        for _, _, _, answers in play(random.Random(seed), subjects, keyed, 150):
            assert answers[:1] == answers[1:]
        assert dumps(subjects[0]) == dumps(subjects[1])


@pytest.mark.parametrize("make", [AntiBayes, EventClassifier])
def test_named_classes_have_a_probability_from_the_first_event_on(make):
    stream = Stream(make(), classes=["ok", "fraud", 3])
    assert stream.predict(0, 1.0) == Prediction(None, pytest.approx({"ok": 1 / 3, "fraud": 1 / 3, 3: 1 / 3}))
    for i in range(1, 300):
        stream.label(i - 1, "ok")
        label, probabilities = stream.predict(i, 1.0)
        assert (label, list(probabilities), sum(probabilities.values())) == ("ok", ["ok", "fraud", 3], pytest.approx(1))
    assert 0 < probabilities["fraud"] < 0.02


def test_a_label_outside_the_classes_is_refused_and_an_equal_one_is_spelled_as_named():
    stream = Stream(AntiBayes(), classes=[0, 1], ttl=5, early_labels=1)
    stream.classify("a", 1.0, 0)
    before = dumps(stream)
    for call in (lambda: stream.label("a", "1", time=99), lambda: stream.relabel("a", 2), lambda: stream.label("b", 2)):
        with pytest.raises(ValueError, match=r"is not one of the classes \[0, 1\]"):
            call()
    assert dumps(stream) == before
    stream.label("a", True)
    assert repr(stream.model.classes) == "(1,)"


def test_a_label_that_the_model_refuses_does_not_move_the_clock():
    for options in ({}, {"default_label": "ok"}):
        stream = Stream(AntiBayes(method="dumiqe"), ttl=10, **options)
        stream.classify("old", 1.0, 0)
        stream.classify("negative", -1.0, 9)
        before = dumps(stream)
        with pytest.raises(ValueError, match="shift"):
            stream.label("negative", "bad", time=15)
        assert dumps(stream) == before


@pytest.mark.parametrize(
    "options",
    [
        {"classes": []}, {"classes": "ab"}, {"classes": [1, 1.0]}, {"classes": [None]}, {"classes": range(10**9)},
        {"default_label": "ok"}, {"default_label": "x", "classes": ["ok"], "ttl": 1}, {"early_labels": -1},
    ],
)  # fmt: skip
@pytest.mark.parametrize("cls", [Stream, Fleet])
def test_a_bad_option_is_named(cls, options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options)).removesuffix("es")):
        cls(AntiBayes(), **options)


def test_a_model_that_has_another_class_is_refused():
    model = AntiBayes()
    model.update(1, "1")
    with pytest.raises(ValueError, match="has the class '1'"):
        Stream(model, classes=[0, 1])


def test_classes_of_every_type_survive_a_snapshot():
    classes = [b"a", (1, "x"), uuid.UUID(int=5), False]
    stream = loads(dumps(Stream(AntiBayes(), classes=classes, default_label=False, ttl=timedelta(days=7))))
    prediction = pickle.loads(pickle.dumps(stream.predict(1, 0)))
    assert (list(prediction.probabilities), stream.ttl, stream.capacity) == (classes, 604_800, 100_000)
    assert "default_label=False" in repr(stream)


def test_a_retry_gets_the_same_prediction_even_after_a_restart():
    stream = Stream(NearestMean())
    stream.model.update_many([0, 10], ["low", "high"])
    first = stream.predict("a", 4)
    first.probabilities.clear()
    stream.model.update_many([3, 4], ["high", "new"])
    expected = Prediction("low", pytest.approx({"low": 36 / 52, "high": 16 / 52}))
    assert stream.predict("a", 9) == loads(dumps(stream)).predict("a", 9) == expected
    assert stream.classify("a", 9) == "low"


def test_dropping_a_misspelt_class_gives_the_clean_accuracy_back():
    x, y = synthetic.jump(20_000, period=2000)
    clean, slipped = AntiBayes(), AntiBayes()
    clean.update_many(x[:1000], y[:1000])
    slipped.update_many([*x[:1000], 5], [*y[:1000], "slip"])
    slipped.drop_class("slip")
    assert dumps(slipped) == dumps(clean)


def test_relabel_mends_an_event_whose_class_was_dropped():
    stream = Stream(NearestMean(1))
    stream.model.update(0, "ok")
    stream.classify(1, 2)
    assert stream.label(1, "ko") is Outcome.WRONG
    stream.drop_class("ko")
    assert (stream.label(1, "ok"), stream.relabel(1, "ok")) == (Outcome.CONFLICT, Outcome.CORRECT)
    assert (stream.stats.correct, stream.stats.wrong, stream.model.mean("ok")) == (1, 0, 2)


def test_a_text_model_can_drop_the_slip_that_took_its_second_class():
    stream = Stream(TextClassifier())
    stream.model.update_many(["flood", "lunch"], ["crsis", "other"])
    stream.classify(1, "flood")
    stream.drop_class("crsis")
    stream = loads(dumps(stream))
    stream.label(1, "crisis")
    assert evaluate(stream.model, ["flood here", "nice lunch"] * 30, ["crisis", "other"] * 30).accuracy > 0.9


def test_the_default_and_the_last_named_class_cannot_be_dropped():
    stream = Stream(EventClassifier(), classes=["ok", "bad"], default_label="ok", ttl=1)
    stream.classify(1, {})
    stream.drop_class("bad")
    assert stream.predict(2, {}).probabilities == {"ok": 1}
    for subject in stream, Stream(AntiBayes(), classes=["ok"]):
        with pytest.raises(ValueError, match="cannot be dropped"):
            subject.drop_class("ok")


@pytest.mark.parametrize("pair", [(1, "1"), ("0", 0.0), (True, "True"), ("2.5", 2.5)])
def test_labels_that_differ_only_in_type_get_one_warning(pair):
    fleet = Fleet(AntiBayes())

    def by_fleet(labels):
        for id, label in enumerate(labels):
            fleet.classify(id, id, 0)
            fleet.label(id, label)

    for learn in (by_fleet, lambda y: AntiBayes().update_many([0] * 4, y), lambda y: evaluate(AntiBayes(), [0] * 4, y)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            learn([*pair, 7, "7"])
        assert ["are two classes" in str(warning.message) for warning in caught] == [True]


def test_a_ttl_can_be_given_and_taken_away():
    stream = Stream(NearestMean())
    stream.classify("before", 0)
    stream.resize(ttl=10)
    stream = loads(dumps(stream))
    stream.classify("first", 0, 1000)
    stream.classify("second", 0, 1009)
    assert (stream.stats.pending, stream.ttl) == (3, 10)
    stream.advance(1011)
    stream.resize(ttl=None)
    stream.classify("third", 0, 10**6)
    assert (loads(dumps(stream)).stats.pending, stream.stats.dropped, stream.ttl) == (2, 2, None)


@pytest.mark.parametrize("make", [NearestMean, EventClassifier])
def test_a_new_template_serves_the_keys_to_come(make):
    fleet, template = Fleet(make()), make()
    fleet.classify("old", 1, 0)
    fleet.label(1, "own")
    template.update_many([0, 9] * 30, ["low", "high"] * 30)
    fleet.set_template(template)
    fleet = loads(dumps(fleet))
    assert (fleet.classify("new", 2, 9), fleet.classify("old", 3, 9)) == ("high", "own")
    fleet.set_template(make())
    assert (fleet.classify("newer", 4, 9), fleet["new"].classes) == (None, ("low", "high"))
    before, wide = dumps(fleet), NearestMean()
    wide.update([1, 2], "a")
    for unlike in AntiBayes(), NearestMean(0.3), wide, TextClassifier():
        with pytest.raises(ValueError, match="template"):
            fleet.set_template(unlike)
    assert dumps(fleet) == before


def test_no_python_frame_runs_in_a_call_with_everything_on():
    stream = Stream(EventClassifier(), classes=[0, 1], default_label=0, ttl=5, early_labels=4)
    numbers, frames, x = Stream(AntiBayes()), [], {"a": 1.5, "b": "blå", "c": None, "d": True, "e": uuid.UUID(int=1)}
    numbers.classify(-1, {"a": 1, "b": 2})
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        for i in range(50):
            stream.predict(i, x, i)
            stream.label(i + 2 - i % 9, 1, time=i, weight=2)
            numbers.predict(i, {"b": 1.0, "a": None})
    finally:
        sys.setprofile(None)
    assert frames == []


def test_a_stream_whose_model_was_given_another_class_behind_its_back_still_loads():
    stream = Stream(AntiBayes(), classes=["a"])
    stream.model.update(1, "b")
    assert dumps(loads(dumps(stream))) == dumps(stream)


def test_a_correction_has_the_weight_of_the_label():
    stream, model = Stream(EventClassifier()), EventClassifier()
    for id in range(300):
        stream.classify(id, {})
        stream.label(id, "a", weight=10)
        stream = loads(dumps(stream)) if id % 50 == 0 else stream
        stream.relabel(id, "b")
        model.update_many([{}, {}], ["a", "b"], weights=[10, 10])
    assert stream.model.probabilities({}) == pytest.approx(model.probabilities({}), abs=0.05)


def test_a_subclass_may_keep_its_own_ttl_and_capacity():
    class Mine(Stream):
        def __init__(self):
            super().__init__(AntiBayes(), ttl=60)
            self.ttl = "a minute"

    assert (Mine().ttl, Mine().capacity) == ("a minute", 100_000)


@pytest.mark.parametrize("kind", [Stream, Fleet])
def test_a_subclass_may_use_the_names_that_were_free_for_it(kind):
    names = ["_capacity", "_ttl", "_template", "tokenizer", "health"]

    class Mine(kind):
        def __init__(self):
            for name in names:
                setattr(self, name, name)
            super().__init__(AntiBayes(), ttl=60)

    assert [getattr(Mine(), name) for name in [*names, "ttl"]] == [*names, 60]
