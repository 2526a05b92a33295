"""Reads and scores the public streams of business events, for tests and benchmarks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import quantab

LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Events:
    name: str
    X: pd.DataFrame
    y: np.ndarray  # classes numbered from 0
    categories: list
    times: np.ndarray
    label_times: np.ndarray
    reported: np.ndarray | None  # when each positive was really reported


def folder_of(data):
    """It lies beside the streams of numbers."""
    return data.resolve().parent / "events"


def read_events(data, name):
    listing = pd.read_csv(folder_of(data) / "streams.csv", index_col="stream")
    frame = pd.read_csv(folder_of(data) / f"{name}.csv.gz")
    y = pd.factorize(frame.pop("label"), sort=True)[0]
    times, label_times = frame.pop("time").to_numpy(), frame.pop("label_time").to_numpy()
    reported = frame.pop("meta_reported").to_numpy() if "meta_reported" in frame else None
    return Events(name, frame, y, listing.categories[name].split(), times, label_times, reported)


def event_streams(data):
    return (read_events(data, name) for name in pd.read_csv(folder_of(data) / "streams.csv").stream)


def best_peers(data):
    """Each stream's best recorded log loss and AUC."""
    return pd.read_csv(folder_of(data) / "peers.csv").groupby("stream").agg({"log_loss": "min", "auc": "max"})


def replayed(stream, subject=None, y=None, **timing):
    """Each row's probabilities, by default from an EventClassifier that gets every label at its time."""
    subject = quantab.EventClassifier(categories=stream.categories) if subject is None else subject
    y, timing = stream.y if y is None else y, timing or {"label_times": stream.label_times}
    return quantab.evaluate(subject, stream.X, y, times=stream.times, probabilities=True, **timing).probabilities


def measures(stream, probabilities):
    """Log loss, AUC, and the rarest class's average precision, over all but the first tenth of the rows."""
    from sklearn import metrics  # which some environments lack

    y, table = stream.y[len(stream.y) // 10 :], probabilities[len(stream.y) // 10 :]
    table = np.nan_to_num(table, nan=1 / table.shape[1])
    loss = -np.log(np.maximum(table[np.arange(len(y)), y], LEAST_PROBABILITY)).mean()
    auc = np.mean([metrics.roc_auc_score(y == k, table[:, k]) for k in range(table.shape[1])])
    rarest = np.bincount(y).argmin()
    return loss, auc, metrics.average_precision_score(y == rarest, table[:, rarest])
