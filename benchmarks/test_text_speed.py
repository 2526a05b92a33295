"""TextClassifier against River's bag of words, with logistic regression for two classes and softmax for four."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from river import feature_extraction, linear_model
from text_accuracy import CRISES, Tweets, joined, read_tweets

import quantab

HISTORY = 5000  # the default; a refit costs most once it is full
pytestmark = pytest.mark.skipif(not os.environ.get("QUANTAB_DATA"), reason="QUANTAB_DATA is not set")
every_library = pytest.mark.parametrize("library", ["quantab", "river"])
Learn = Callable[[str, Any], None]


@pytest.fixture(scope="module", params=[2, 4], ids="{} classes".format)
def tweets(request: Any) -> Tweets:
    """Two crises, one after the other; or every other tweet of all three."""
    streams = {crisis: read_tweets(crisis) for crisis in CRISES}
    if request.param == 4:
        every = joined(streams)
        return Tweets(every.times[::2], every.texts[::2], every.labels[::2])
    first, second = streams["boston"], streams["west_texas"]
    return Tweets(np.append(first.times, second.times), first.texts + second.texts, first.labels + second.labels)


def start(library: str, tweets: Tweets) -> tuple[Learn, Callable[[str], Any]]:
    """The calls of a new model that learn and classify one text."""
    if library == "quantab":
        model = quantab.TextClassifier()
        return model.update, model.classify
    # River's Pipeline would add its own overhead, so its two steps are called directly.
    words = feature_extraction.BagOfWords().transform_one
    regression = linear_model.LogisticRegression() if len(set(tweets.labels)) == 2 else linear_model.SoftmaxRegression()
    return lambda text, label: regression.learn_one(words(text), label), lambda text: regression.predict_one(
        words(text)
    )


def train(learn: Learn, tweets: Tweets, rows: slice) -> None:
    for text, label in zip(tweets.texts[rows], tweets.labels[rows], strict=True):
        learn(text, label)


@every_library
def test_classify(benchmark: Any, tweets: Tweets, library: str) -> None:
    benchmark.group = f"text: classify 2,000 tweets, {len(set(tweets.labels))} classes"
    learn, classify = start(library, tweets)
    train(learn, tweets, slice(HISTORY))
    assert len(set(benchmark(lambda: list(map(classify, tweets.texts[HISTORY : HISTORY + 2000]))))) > 1


@every_library
@pytest.mark.parametrize("known", [0, HISTORY])
def test_learn(benchmark: Any, tweets: Tweets, known: int, library: str) -> None:
    benchmark.group = f"text: learn 5,000 tweets after {known:,}, refits included, {len(set(tweets.labels))} classes"

    def setup() -> tuple[tuple[Any, ...], dict[str, Any]]:
        learn, _ = start(library, tweets)
        train(learn, tweets, slice(known))
        return (learn, tweets, slice(known, known + HISTORY)), {}

    benchmark.pedantic(train, setup=setup, rounds=3)


@pytest.mark.benchmark(group="text: one refit of a full history")
def test_refit(benchmark: Any, tweets: Tweets) -> None:
    model = quantab.TextClassifier(auto_refit=False)
    model.update_many(tweets.texts, tweets.labels)
    benchmark.pedantic(model.refit, setup=lambda: model.update("", tweets.labels[0]), rounds=20)
    assert not model.refit_due
