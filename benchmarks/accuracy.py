"""Prints the tables of docs/accuracy.md: `QUANTAB_DATA=... make bench-accuracy`."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from markdown_table import show
from public_streams import Public, read_stream, ten_streams
from river import datasets, forest, linear_model, multiclass, naive_bayes, preprocessing, tree
from silenced_auto import silenced

import quantab

RIVER: dict[str, Callable[[], Any]] = {
    "naive Bayes": naive_bayes.GaussianNB,
    "logistic": lambda: (
        preprocessing.StandardScaler() | multiclass.OneVsRestClassifier(linear_model.LogisticRegression())
    ),
    "Hoeffding tree": tree.HoeffdingTreeClassifier,
    "adaptive tree": lambda: tree.HoeffdingAdaptiveTreeClassifier(seed=1),
    "ARF": lambda: forest.ARFClassifier(seed=1),
}
KINDS = ("bayes", "linear", "neighbours")
# SCARGC (Souza, Silva, Gama and Batista), from the per-row results in github.com/raulsenaferreira/AMANDA.
SCARGC = {"2CDT": 0.909, "2CHT": 0.860, "5CVT": 0.852, "UG_2C_2D": 0.956, "1CSurr": 0.943}
LABELLED = 50
LEAST_PROBABILITY = 1e-6  # a class that has not been seen yet gets none


def other_streams(folder: Path) -> Iterator[Public]:
    """Streams that had no part in choosing the constants."""
    yield read_stream(folder, "ozone", 20)
    yield read_stream(folder, "spam500_rebuilt", 50)
    yield read_stream(folder, "elist", 20)
    for name in ("1CSurr", "2CDT", "5CVT"):
        yield read_stream(folder, f"evl_{name}", 200, rows=20_000)
    led = datasets.synth.LED(seed=1, noise_percentage=0.1, irrelevant_features=True)
    for name, source in {"bananas": datasets.Bananas(), "shuttle": datasets.Shuttle(), "led": led}.items():
        rows, labels = zip(*source.take(10_000), strict=True)
        X = np.array([list(row.values()) for row in rows], float)
        yield Public(name, X, np.unique(labels, return_inverse=True)[1], 50, {})


def auto_report(stream: Public, silent: Iterable[str] = ()) -> quantab.Report:
    model = silenced(stream.X.shape[1], *silent) if silent else quantab.AutoClassifier()
    return quantab.evaluate(model, stream.X, stream.y, delay=stream.delay)


def auto_probabilities(stream: Public) -> Iterator[dict[Any, float]]:
    live = quantab.Stream(quantab.AutoClassifier())
    for i, x in enumerate(stream.X):
        if i >= stream.delay:
            live.label(i - stream.delay, stream.y[i - stream.delay])
            yield live.model.probabilities(x)
        live.classify(i, x)


def river_probabilities(model: Any, stream: Public) -> Iterator[dict[Any, float]]:
    waiting: deque[tuple[dict[str, float], int]] = deque()
    for row, label in zip(stream.X.tolist(), stream.y.tolist(), strict=True):
        x = {f"x{j}": value for j, value in enumerate(row) if not math.isnan(value)}
        if len(waiting) == stream.delay:
            model.learn_one(*waiting.popleft())
            yield model.predict_proba_one(x)
        waiting.append((x, label))


def scores(stream: Public, answers: Iterable[dict[Any, float]]) -> tuple[float, float, float]:
    """Accuracy, log loss, and the mean gap between confidence and accuracy over ten bins of confidence."""
    right, confidence, of_truth = np.array(
        [
            (max(given, key=given.get, default=None) == label, max(given.values(), default=0), given.get(label, 0))
            for given, label in zip(answers, stream.y[stream.delay :].tolist(), strict=True)
        ]
    ).T
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
    return right.mean(), -np.log(np.maximum(of_truth, LEAST_PROBABILITY)).mean(), np.abs(gaps).sum() / len(right)


def compare(title: str, streams: list[Public]) -> None:
    accuracy, calibration, contribution = {}, {}, {}
    for stream in streams:
        report = auto_report(stream)
        peers = {name: scores(stream, river_probabilities(make(), stream)) for name, make in RIVER.items()}
        row = {"delay": stream.delay, "Auto": report.accuracy}
        row |= {name.replace("_", " "): figure for name, figure in report.baselines.items()}
        row |= {name: figures[0] for name, figures in peers.items()}
        if stream.peers:
            row |= {"SAM-kNN": stream.peers["moa_sam_knn"], "SRP": stream.peers["moa_srp"]}
            row["best recorded"] = max(stream.peers.values())
        accuracy[stream.name] = row
        _, loss, gap = scores(stream, auto_probabilities(stream))
        calibration[stream.name] = {
            "log loss": loss,
            "River's least": min(figures[1] for figures in peers.values()),
            "calibration error": gap,
            "ARF's": peers["ARF"][2],
        }
        contribution[stream.name] = {"all": report.accuracy} | {
            f"no {kind}": auto_report(stream, [kind]).accuracy for kind in KINDS
        }
    show(f"{title}: accuracy", accuracy)
    show(f"{title}: probabilities", calibration)
    show(f"{title}: accuracy without each kind of expert", contribution)


def self_training(folder: Path) -> None:
    rows = {}
    for name, published in SCARGC.items():
        stream = read_stream(folder, f"evl_{name}")
        known = [*stream.y[:LABELLED].tolist(), *[None] * (len(stream.y) - LABELLED)]
        rows[name] = {"SCARGC": published}
        for model in (quantab.NearestMean(), quantab.AutoClassifier()):
            guesses = quantab.evaluate(model, stream.X, known, self_train=True).predictions
            rows[name][type(model).__name__] = np.mean(guesses[LABELLED:] == stream.y[LABELLED:])
    show(f"Self-training after {LABELLED} labels: accuracy on the rest", rows, mean=False)


if __name__ == "__main__":
    data = Path(os.environ.get("QUANTAB_DATA") or sys.exit("Set QUANTAB_DATA to the folder of public streams."))
    self_training(data)
    compare("Ten streams", list(ten_streams(data)))
    compare("Other streams", list(other_streams(data)))
