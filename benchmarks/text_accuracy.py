"""Prints the accuracy table of docs/accuracy.md: three crises, labels an hour late, scored after the first fifth.

QUANTAB_DATA=... python benchmarks/text_accuracy.py
"""

import csv
import gzip
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from river import feature_extraction, linear_model, naive_bayes

import quantab

CRISES = ("west_texas", "boston", "sandy")
DELAY = timedelta(hours=1)


@dataclass(frozen=True)
class Tweets:
    times: NDArray[np.datetime64]
    texts: list[str]
    on_topic: list[bool]


def read_tweets(crisis: str) -> Tweets:
    path = Path(os.environ["QUANTAB_DATA"]) / f"tweets_{crisis}.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        times, texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
    return Tweets(np.array(times, "M8[s]"), list(texts), [label == "on-topic" for label in labels])


def by_quantab(**options: Any) -> Callable[[Tweets], list[Any]]:
    def guesses(tweets: Tweets) -> list[Any]:
        model = quantab.TextClassifier(**options)
        return quantab.evaluate(model, tweets.texts, tweets.on_topic, times=tweets.times, delay=DELAY).predictions

    return guesses


def by_river(make: Callable[[], Any]) -> Callable[[Tweets], list[Any]]:
    def guesses(tweets: Tweets) -> list[Any]:
        model, learned, result = feature_extraction.BagOfWords() | make(), 0, []
        arrived = np.searchsorted(tweets.times, tweets.times - np.timedelta64(DELAY), side="right")
        for text, known in zip(tweets.texts, arrived, strict=True):
            for row in range(learned, known):
                model.learn_one(tweets.texts[row], tweets.on_topic[row])
            learned = known
            result.append(model.predict_one(text))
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


def main() -> None:
    streams = [read_tweets(crisis) for crisis in CRISES]
    print("| model |", " | ".join(CRISES), "| mean |\n|---|---|---|---|---|")
    for name, guess in MODELS.items():
        scores = [(np.array(guess(tweets)) == tweets.on_topic)[len(tweets.texts) // 5 :].mean() for tweets in streams]
        print(f"| {name} |", " | ".join(f"{score:.3f}" for score in [*scores, np.mean(scores)]), "|", flush=True)


if __name__ == "__main__":
    main()
