"""A class that is rare, or stays away."""

import copy

import numpy as np
import pytest

from quantab import SnapshotError, Stream, TextClassifier, dumps, evaluate, loads
from quantab.snapshot import _container


def texts_of(y, rng):
    """Six of 500 common words, and for class 1 three of its own ten."""
    common, own = rng.integers(500, size=(len(y), 6)).tolist(), rng.integers(10, size=(len(y), 3)).tolist()
    return [
        " ".join([*map(str, words), *[f"t{n}" for n in marks] * k])
        for words, marks, k in zip(common, own, y.tolist(), strict=True)
    ]


def with_a_rare_class(**options):
    y = (np.arange(600) % 50 == 7) * 1
    model = TextClassifier(**options)
    model.update_many(texts_of(y, np.random.default_rng(0)), y)
    return model


@pytest.mark.parametrize(("weighting", "rare_first"), [("ridge", False), ("ridge", True), ("weighted", False)])
def test_a_class_at_one_in_a_thousand_is_not_drowned(weighting, rare_first):
    y = (np.arange(20_000) % 1000 == (0 if rare_first else 500)) * 1
    model = TextClassifier(weighting=weighting, refit_count=1000)
    guesses = np.array(evaluate(model, texts_of(y, np.random.default_rng(0)), y).predictions)[5000:] == 1
    found = np.count_nonzero(guesses & (y[5000:] == 1))
    assert found >= 0.6 * guesses.sum()
    assert found >= 0.8 * y[5000:].sum()


@pytest.mark.parametrize("options", [{}, {"half_life": 20}, {"half_life_time": 10}, {"weighting": "keywords"}], ids=str)
def test_neither_the_history_nor_fading_loses_a_class_that_stays_away(options):
    rng, y = np.random.default_rng(0), np.append(np.arange(200) % 2, np.zeros(2000, int))
    model = TextClassifier(history=500, refit_time=200, **options)
    evaluate(model, texts_of(y, rng), y, times=np.arange(len(y)), delay=0)
    assert np.mean(model.classify_many(texts_of(y[:200], rng)) == y[:200]) > 0.85


def test_spared_texts_keep_their_order_and_go_when_their_class_is_back():
    model = TextClassifier(history=50, auto_refit=False)
    for i, label in enumerate("aaab" + "b" * 100):
        model.update(str(i), label)
    twin = loads(dumps(model))
    assert [words for words, _ in model._history.examples()][:3] == [("1",), ("2",), ("56",)]
    for each in model, twin:
        each.update_many(["new"] * 60, ["a"] * 60)
    assert [words for words, _ in model._history.examples()] == [("102",), ("103",), *[("new",)] * 48]
    assert dumps(twin) == dumps(model)


def test_the_bar_holds_on_every_path_and_in_a_copy():
    model = with_a_rare_class()
    texts = texts_of(np.arange(300) % 2, np.random.default_rng(1))
    guesses = model.classify_many(texts)
    assert guesses != model.model.classify_many([model.score(text) for text in texts])
    stream = Stream(copy.copy(model))
    assert [stream.classify(i, text) for i, text in enumerate(texts)] == guesses
    chances = [model.probabilities(text)[1] for text in texts]
    assert [chance > 0.5 for chance in chances] == guesses
    assert np.median(chances[::2]) < 0.05


def test_the_bar_goes_when_the_class_is_common_again_or_dropped():
    model, y = with_a_rare_class(), np.arange(200) % 2
    dropped = copy.copy(model)
    dropped.drop_class(1)
    texts = texts_of(y, np.random.default_rng(1))
    for each in model, dropped:
        each.update_many(texts, y)
        assert each.classify_many(texts) == each.model.classify_many([each.score(text) for text in texts])
        assert "bar" not in each._export().state["fit"]


@pytest.mark.parametrize("bar", [(2, 0.0, 1.0), (1, "0", 1.0), (1, 0.0, 0.0), (1, 0.0), None])
def test_a_snapshot_with_a_bad_bar_is_refused(bar):
    document = _container.read(memoryview(dumps(with_a_rare_class())))
    document["state"]["fit"]["bar"] = bar
    with pytest.raises(SnapshotError):
        loads(b"".join(_container.write(document, bytes)))
