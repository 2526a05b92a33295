"""Replaying history with late labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.evaluation import _run  # noqa: F401 (it registers a kind of snapshot)
from quantab.evaluation._replay import Delay, Replay, Timing
from quantab.evaluation._report import Report

__all__ = ["Report", "evaluate", "horizon_accuracy"]


def evaluate(
    model: _core.Classifier,
    X: Any,
    y: Any,
    *,
    delay: Delay = 1,
    times: Any = None,
    label_times: Any = None,
    keys: Any = None,
    self_train: bool = False,
) -> Report:
    """Train `model` on history as a `Stream` would have, and report how its guesses did.

    Row i is classified with the labels of rows up to i - delay. With `times`, `delay` is a duration (a timedelta, or a
    number: seconds for datetimes, else in the times' own unit), or `label_times` gives each label's arrival. A `y` of
    None or NaN is a label that never comes. With `keys`, each key trains its own copy, and `model` stays as it is.

    >>> report = evaluate(AntiBayes(), [1, 9, 2, 8, 1, 9], ["low", "high"] * 3, delay=2)
    >>> report.predictions, report.accuracy
    ([None, None, 'low', 'high', 'low', 'high'], 1.0)
    """
    if label_times is not None and times is None:
        raise ValueError("label_times needs times")
    timing: Timing = "rows" if times is None else "times" if label_times is None else "label_times"
    replay = Replay(model, delay=delay, timing=timing, keyed=keys is not None, self_train=self_train)
    return replay.report(replay.play(X, y, times=times, label_times=label_times, keys=keys, last=True))


def horizon_accuracy(
    model: _core.Model, X: Any, y: Any, horizon: int, *, self_train: bool = True
) -> NDArray[np.float64]:
    """Give the accuracy 1 to `horizon` rows past the last label known, as the Anti-Bayesian paper measures it.

    `model` learns each labelled row in turn. After each, a copy of it classifies the rows ahead, learning from its own
    guesses if `self_train`. A distance at which no row could be scored gives NaN.

    >>> horizon_accuracy(NearestMean(), [1, 9, 1, 9, 1], [0, 1, 0, 1, 0], 2)
    array([0.75, 1.  ])
    """
    if not isinstance(model, _core.Model):
        raise TypeError(f"model must be one of quantab's numeric models, got {model!r}")
    correct, scored = _core.horizon_counts(model, X, y, horizon, _core.as_flag(self_train, "self_train"))
    return np.asarray(np.divide(correct, scored, out=np.full(len(scored), np.nan), where=scored > 0))
