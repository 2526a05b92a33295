"""Prints how much of AutoClassifier's lead is left once River's Hoeffding tree gets features without their trend."""

import dataclasses
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import auto_report, river_probabilities, scores
from markdown_table import show
from public_streams import Public, ten_streams
from river import tree

STREAMS = ("temp_sweden_noon_pair", "elec2")
RATES = (0.03, 0.4)  # of AutoClassifier's own two levels


def detrended(X: np.ndarray, rate: float) -> np.ndarray:
    """Each value less the moving mean of those before it."""
    return X - pd.DataFrame(X).ewm(alpha=rate).mean().shift().to_numpy()


def tree_accuracy(stream: Public, X: np.ndarray) -> float:
    given = dataclasses.replace(stream, X=X)
    return scores(given, river_probabilities(tree.HoeffdingTreeClassifier(), given))[0]


def compare(stream: Public) -> dict[str, float | None]:
    views = {f"less the trend at {rate}": detrended(stream.X, rate) for rate in RATES}
    views = {"raw": stream.X, **views, "all three": np.hstack([stream.X, *views.values()])}
    return {"Auto": auto_report(stream).accuracy} | {name: tree_accuracy(stream, X) for name, X in views.items()}


if __name__ == "__main__":
    data = Path(os.environ.get("QUANTAB_DATA") or sys.exit("Set QUANTAB_DATA to the folder of public streams."))
    rows = {stream.name: compare(stream) for stream in ten_streams(data) if stream.name in STREAMS}
    show("The Hoeffding tree's accuracy, by the features that it gets", rows, mean=False)
