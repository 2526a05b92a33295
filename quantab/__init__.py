"""Classify a drifting stream whose true labels arrive late."""

from pathlib import Path as _Path

try:
    from quantab._core import C_API as _C_API  # noqa: F401 (where quantab_api.h looks for it)
    from quantab._core import (
        AntiBayes,
        AutoClassifier,
        ConceptPool,
        EventClassifier,
        MeanTracker,
        NaiveBayes,
        NearestMean,
        Outcome,
        Prediction,
        QuantilePair,
        QuantileTracker,
    )
except ModuleNotFoundError as error:
    if error.name != "quantab._core":
        raise
    raise ImportError(
        "quantab's compiled core is not built here. In a checkout, run `pip install -e .`; "
        "to use an installed copy, start Python from another folder."
    ) from None

from quantab import _pickling, report, synthetic  # noqa: F401 (the first two are paths that have been released)
from quantab.evaluation import Report, evaluate, horizon_accuracy
from quantab.fleet import Fleet
from quantab.snapshot import Saver, SnapshotError, dumps, load, loads, save
from quantab.stream import Stream
from quantab.text import TextClassifier

__version__ = "0.1.0"

__all__ = [
    "AntiBayes",
    "AutoClassifier",
    "ConceptPool",
    "EventClassifier",
    "Fleet",
    "MeanTracker",
    "NaiveBayes",
    "NearestMean",
    "Outcome",
    "Prediction",
    "QuantilePair",
    "QuantileTracker",
    "Report",
    "Saver",
    "SnapshotError",
    "Stream",
    "TextClassifier",
    "dumps",
    "evaluate",
    "get_include",
    "horizon_accuracy",
    "load",
    "loads",
    "save",
    "synthetic",
]


def get_include() -> str:
    """The folder with the C API's `quantab_api.h` and `quantab_api.pxd`."""
    return str(_Path(__file__).with_name("include"))
