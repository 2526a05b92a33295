"""The checks that every compiled model passes."""

import copy
import pickle

import numpy as np
import pytest
from catalogue import by_stream, every_model
from hypothesis import given, settings
from hypothesis import strategies as st

import quantab
from quantab import Fleet, Stream, dumps, evaluate, loads

pytestmark = every_model


def trained(case, n=300):
    model = case.make()
    model.update_many(*case.sample(n))
    return model


def test_an_untrained_model_has_no_answer(case):
    model, (X, _) = case.make(), case.sample(3)
    before = dumps(model)
    assert (model.classify(X[0]), model.probabilities(X[0]), model.classes) == (None, {}, ())
    assert model.classify_many(X) == [None] * 3
    assert dumps(model) == before


def test_it_answers_from_the_first_label_on(case):
    model, (X, _) = case.make(), case.sample(2)
    model.update(X[0], "only")
    assert (model.classify(X[1]), model.probabilities(X[1])) == ("only", {"only": 1.0})


def test_it_learns_and_takes_in_a_late_class(case):
    report = evaluate(case.make(), *case.sample(3000), delay=10)
    assert report.accuracy > 0.7
    assert report.recall["1"] > 0.6


def test_predicting_changes_nothing(case):
    model, (X, _) = trained(case), case.sample(50, seed=1)
    before = dumps(model)
    assert model.classify_many(X) == [model.classify(x) for x in X]
    assert [model.probabilities(x) for x in X] == [model.probabilities(x) for x in X]
    assert dumps(model) == before


def test_probabilities_cover_the_classes_and_favour_the_guess(case):
    model = trained(case)
    for x in case.sample(100, seed=1)[0]:
        probabilities = model.probabilities(x)
        assert tuple(probabilities) == model.classes
        assert sum(probabilities.values()) == pytest.approx(1)
        assert min(probabilities.values()) >= 0
        assert probabilities[model.classify(x)] == max(probabilities.values())


def test_single_calls_batches_stream_and_evaluate_agree(case):
    X, y = case.sample(400)
    single, guesses = case.make(), []
    for x, label in zip(X.tolist(), y, strict=True):
        guesses.append(single.classify(x))
        single.update(x, label)
    stream, replayed = Stream(case.make()), case.make()
    assert by_stream(stream, X, y, 1) == evaluate(replayed, X, y).predictions == guesses
    stream.label(len(y) - 1, y[-1])
    assert dumps(single) == dumps(trained(case, 400)) == dumps(stream.model) == dumps(replayed)


@settings(max_examples=10)
@given(delay=st.integers(1, 120), self_train=st.booleans(), seed=st.integers(0, 99), every=st.integers(2, 9))
def test_stream_and_evaluate_agree_under_late_labels(case, delay, self_train, seed, every):
    X, y = case.sample(400, seed)
    y[::every] = [None] * len(y[::every])
    expected = by_stream(Stream(case.make(), self_train=self_train), X, y, delay)
    assert evaluate(case.make(), X, y, delay=delay, self_train=self_train).predictions == expected


def test_each_key_of_a_fleet_is_its_own_stream(case):
    X, y = case.sample(900)
    keys = np.random.default_rng(0).integers(3, size=len(y)).tolist()
    fleet, streams, guesses = Fleet(case.make()), [Stream(case.make()) for _ in range(3)], []
    for i, key in enumerate(keys):
        if i >= 9:
            assert fleet.label(i - 9, y[i - 9]) is streams[keys[i - 9]].label(i - 9, y[i - 9])
        guesses.append(fleet.classify(key, i, X[i]))
        assert guesses[-1] == streams[key].classify(i, X[i])
    assert [dumps(fleet[key]) for key in range(3)] == [dumps(stream.model) for stream in streams]
    assert evaluate(case.make(), X, y, delay=9, keys=keys).predictions == guesses


@pytest.mark.parametrize("self_train", [False, True])
def test_a_stream_cut_anywhere_continues_alike(case, self_train):
    X, y = case.sample(260)
    whole = Stream(case.make(), capacity=90, self_train=self_train)
    expected = by_stream(whole, X, y, 40)
    stream, guesses = Stream(case.make(), capacity=90, self_train=self_train), []
    for i in range(len(y)):
        stream = loads(dumps(stream))
        guesses += by_stream(stream, X, y, 40, i, i + 1)
    assert guesses == expected
    assert dumps(stream) == dumps(whole)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_copies_are_equal_and_independent(case, clone):
    model = trained(case)
    before, twin = dumps(model), clone(model)
    assert (type(twin), dumps(twin)) == (type(model), before)
    twin.update_many(*case.sample(60, seed=1))
    assert dumps(model) == before != dumps(twin)


def test_the_repr_makes_the_model_again(case):
    assert dumps(eval(repr(case.make()), vars(quantab))) == dumps(case.make())


def test_memory_levels_off(case):
    if case.fields:
        pytest.skip("it grows to its bound, which its own tests check")
    assert len(dumps(trained(case, 2000))) == len(dumps(trained(case, 4000)))


def test_a_refused_call_changes_nothing(case):
    model, (X, y) = trained(case), case.sample(20, seed=1)
    before = dumps(model)
    for value in (np.inf, -np.inf) if case.fields else (np.inf, -np.inf, np.nan):
        bad = X.copy()
        bad[13] = value
        for call in (model.classify, model.probabilities, lambda x: model.update(x, "new")):
            with pytest.raises(ValueError, match="x"):
                call(bad[13])
        with pytest.raises(ValueError, match="row 13"):
            model.update_many(bad, y)
    with pytest.raises(TypeError, match=r"row 19.*None"):
        model.update_many(X, [*y[1:], None])
    with pytest.raises(ValueError, match="10,001 fields" if case.fields else f"length {case.features + 1}"):
        model.update([0] * (10_001 if case.fields else case.features + 1), "new")
    assert dumps(model) == before


@settings(max_examples=25)
@given(data=st.data())
def test_no_finite_input_poisons_it(case, data):
    extremes = st.sampled_from([0.0, 5e-324, 1.0, 1.7976931348623157e308, -1.7976931348623157e308])
    values = st.sampled_from([0.0, 1.0]) if case.binary else extremes | st.floats(allow_nan=False, allow_infinity=False)
    pool = np.array(data.draw(st.lists(values, min_size=1, max_size=6)))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    model = trained(case, data.draw(st.sampled_from([0, 100])) if "shift=30" not in repr(case.make()) else 100)
    for x in rng.choice(pool, (130, case.features)):
        model.update(x, ("a", 1)[rng.integers(2)])
        assert sum(model.probabilities(x).values()) == pytest.approx(1)
        assert model.classify(x) in model.classes
    assert dumps(loads(dumps(model))) == dumps(model)  # loading checks that the state is finite and in order


def test_a_dict_is_read_by_name(case):
    X, y = case.sample(60)
    rows = [dict(enumerate(np.atleast_1d(x).tolist())) for x in X]
    by_name, in_a_batch = case.make(), case.make()
    for i, (x, label) in enumerate(zip(rows, y, strict=True)):
        by_name.update(dict(reversed(x.items())) if i else x, label)
    in_a_batch.update_many(rows, y)
    assert dumps(by_name) == dumps(in_a_batch)
    assert [by_name.probabilities(x) for x in rows] == [trained(case, 60).probabilities(x) for x in X]


@pytest.mark.parametrize("self_train", [False, True])
def test_predict_is_classify_with_the_probabilities_that_evaluate_gives(case, self_train):
    X, y = case.sample(200)
    report = evaluate(case.make(), X, y, delay=7, self_train=self_train, probabilities=True)
    stream, plain = Stream(case.make(), self_train=self_train), Stream(case.make(), self_train=self_train)
    for i, x in enumerate(X):
        if i >= 7:
            stream.label(i - 7, y[i - 7])
        label, probabilities = stream.predict(i, x)
        assert label == report.predictions[i]
        if label is not None:
            assert [probabilities.get(name, 0) for name in report.classes] == report.probabilities[i].tolist()
    assert by_stream(plain, X, y, 7) == report.predictions
    assert dumps(plain.model) == dumps(stream.model)


@pytest.mark.parametrize("kind", ["stream", "self-training", "through the model", "fleet"])
def test_a_misspelt_class_can_be_dropped_at_any_moment(case, kind):
    X, y = case.sample(700)
    y[0] = y[333] = y[395] = "slip"
    live = Fleet(case.make()) if kind == "fleet" else Stream(case.make(), self_train=kind == "self-training")
    key, guesses = ["key"] * (kind == "fleet"), []
    for i, x in enumerate(X):
        if i == 401:
            (live.model if kind == "through the model" else live).drop_class("slip")
            twin = loads(dumps(live))
        for each in [live, twin] if i > 400 else [live]:
            each.label(i - 5, y[i - 5])
            guesses.append(each.predict(*key, i, x).label)
    assert set((live["key"] if key else live.model).classes) == {"a", 1, "1"}
    assert np.mean(np.array(guesses[401::2], object) == np.array(y[401:], object)) > 0.65
    assert dumps(twin) == dumps(live)


def test_a_model_goes_on_after_losing_every_class(case):
    model = trained(case, 90)
    for label in model.classes:
        model.drop_class(label)
        model = loads(dumps(model))
    X, y = case.sample(600, seed=1)
    assert (model.classes, model.classify(X[0])) == ((), None)
    with pytest.raises(KeyError, match="'a'"):
        model.drop_class("a")
    assert evaluate(model, X, y).accuracy > 0.65


def test_a_weight_is_used_or_refused(case):
    model, (X, y) = trained(case), case.sample(3, seed=1)
    stream = Stream(model)
    stream.classify(0, X[0])
    before = dumps(stream)
    for weight in [-1, np.nan, np.inf] + [0, 2.5] * (not case.fields):
        for call in (
            lambda weight: model.update(X[0], "a", weight=weight),
            lambda weight: stream.label(0, "a", weight=weight),
            lambda weight: model.update_many(X, y, weights=[1, 1, weight]),
            lambda weight: evaluate(model, X, y, weights=[1, 1, weight]),
            lambda weight: evaluate(stream, X, y, weights=[1, 1, weight]),
        ):
            with pytest.raises(ValueError, match="weight must be"):
                call(weight)
    assert dumps(stream) == before
    twin = copy.copy(model)
    model.update_many(X, y, weights=[1, 1, 1])
    twin.update_many(X, y)
    assert dumps(model) == dumps(twin)
