"""Prints the accuracy table of docs/accuracy.md: three crises, labels an hour late, scored after the first fifth.

QUANTAB_DATA=... python benchmarks/text_accuracy.py
"""

import csv
import gzip
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from river import feature_extraction, linear_model, naive_bayes, optim

import quantab

CRISES = ("west_texas", "boston", "sandy")
DELAY = timedelta(hours=1)


@dataclass(frozen=True)
class Tweets:
    times: NDArray[np.datetime64]
    texts: list[str]
    labels: list[Any]


def read_tweets(crisis: str) -> Tweets:
    path = Path(os.environ["QUANTAB_DATA"]) / f"tweets_{crisis}.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        times, texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
    return Tweets(np.array(times, "M8[s]"), list(texts), [label == "on-topic" for label in labels])


def joined(streams: dict[str, Tweets]) -> Tweets:
    times = np.concatenate([tweets.times for tweets in streams.values()])
    texts = [text for tweets in streams.values() for text in tweets.texts]
    labels = [crisis if on else "off-topic" for crisis, tweets in streams.items() for on in tweets.labels]
    order = np.argsort(times, kind="stable")
    return Tweets(times[order], [texts[i] for i in order], [labels[i] for i in order])


def by_quantab(**options: Any) -> Callable[[Tweets], list[Any]]:
    def guesses(tweets: Tweets) -> list[Any]:
        model = quantab.TextClassifier(**options)
        return quantab.evaluate(model, tweets.texts, tweets.labels, times=tweets.times, delay=DELAY).predictions

    return guesses


def by_river(make: Callable[[], Any], presence: bool = False) -> Callable[[Tweets], list[Any]]:
    """With `presence` a word counts once, and a constant is added, since SoftmaxRegression has no intercept."""

    def guesses(tweets: Tweets) -> list[Any]:
        model, learned, result = make(), 0, []
        bags = list(map(feature_extraction.BagOfWords().transform_one, tweets.texts))
        bags = [dict.fromkeys([*bag, ""], 1) for bag in bags] if presence else bags
        arrived = np.searchsorted(tweets.times, tweets.times - np.timedelta64(DELAY), side="right")
        for bag, known in zip(bags, arrived, strict=True):
            for row in range(learned, known):
                model.learn_one(bags[row], tweets.labels[row])
            learned = known
            result.append(model.predict_one(bag))
        return result

    return guesses


MODELS = {
    "`TextClassifier()`": by_quantab(),
    "`TextClassifier(NearestMean())`": by_quantab(model=quantab.NearestMean()),
    '`TextClassifier(weighting="weighted")`': by_quantab(weighting="weighted"),
    '`TextClassifier(weighting="keywords")`': by_quantab(weighting="keywords"),
    "River, multinomial naive Bayes": by_river(naive_bayes.MultinomialNB),
    "River, logistic regression": by_river(linear_model.LogisticRegression),
    "River, passive-aggressive": by_river(linear_model.PAClassifier),
}
# River's settings are the best of those tried on this very stream, with their neighbours.
MODELS_OF_FOUR = {
    **{name: guess for name, guess in MODELS.items() if "River" not in name and "NearestMean" not in name},
    **{
        f"River, multinomial naive Bayes, alpha {alpha}": by_river(partial(naive_bayes.MultinomialNB, alpha))
        for alpha in (0.1, 0.3, 1.0)
    },
    "River, softmax regression at its defaults": by_river(linear_model.SoftmaxRegression),
    **{
        f"River, softmax regression on presence, {optimizer.__name__}({rate})": by_river(
            partial(linear_model.SoftmaxRegression, optimizer(rate)), presence=True
        )
        for optimizer, rates in [(optim.SGD, (0.03, 0.1, 0.2)), (optim.AdaGrad, (0.1, 0.2, 0.4))]
        for rate in rates
    },
}


def accuracy(guess: Callable[[Tweets], list[Any]], tweets: Tweets) -> float:
    return float((np.array(guess(tweets)) == tweets.labels)[len(tweets.texts) // 5 :].mean())


def main() -> None:
    streams = {crisis: read_tweets(crisis) for crisis in CRISES}
    print("| model |", " | ".join(CRISES), "| mean |\n|---|---|---|---|---|")
    for name, guess in MODELS.items():
        scores = [accuracy(guess, tweets) for tweets in streams.values()]
        print(f"| {name} |", " | ".join(f"{score:.3f}" for score in [*scores, np.mean(scores)]), "|", flush=True)
    print("\n| model | four classes |\n|---|---|")
    for name, guess in MODELS_OF_FOUR.items():
        print(f"| {name} | {accuracy(guess, joined(streams)):.3f} |", flush=True)


if __name__ == "__main__":
    main()
