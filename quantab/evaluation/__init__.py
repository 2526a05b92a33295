"""Replaying history with late labels."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.evaluation import _run  # noqa: F401 (it registers a kind of snapshot)
from quantab.evaluation._live_replay import LiveReplay
from quantab.evaluation._replay import Replay
from quantab.evaluation._report import Report
from quantab.evaluation._scorecard import Scorecard
from quantab.evaluation._timetable import Delay, Timing
from quantab.fleet import Fleet
from quantab.stream import Stream

__all__ = ["Report", "evaluate", "horizon_accuracy"]


def evaluate(
    model: _core.Classifier | Stream | Fleet,
    X: Any,
    y: Any,
    *,
    delay: Delay = 1,
    times: Any = None,
    label_times: Any = None,
    keys: Any = None,
    self_train: bool = False,
    probabilities: bool = False,
    weights: Any = None,
    ids: Any = None,
) -> Report:
    """Train `model` on history as a `Stream` would have, and report how its guesses did.

    Row i is classified with the labels of rows up to i - delay. With `times`, `delay` is a duration (a timedelta, or a
    number: seconds for datetimes, else in the times' own unit), or `label_times` gives each label's arrival. A `y` of
    None or NaN is a label that never comes. With `keys`, each key trains its own copy, and `model` stays as it is.
    With `probabilities`, the report has them and their scores.

    A `Stream` or `Fleet` takes the history itself, and can then go into service: events whose labels are not yet due
    stay pending under `ids`. With a default label, a `y` of None or NaN is that class.

    >>> report = evaluate(AntiBayes(), [1, 9, 2, 8, 1, 9], ["low", "high"] * 3, delay=2)
    >>> report.predictions, report.accuracy
    ([None, None, 'low', 'high', 'low', 'high'], 1.0)
    """
    if label_times is not None and times is None:
        raise ValueError("label_times needs times")
    timing: Timing = "rows" if times is None else "times" if label_times is None else "label_times"
    scorecard = Scorecard(probabilities=_core.as_flag(probabilities, "probabilities"), bounded=False)
    history = {"times": times, "label_times": label_times, "keys": keys, "weights": weights}
    if isinstance(model, Stream | Fleet):
        live = LiveReplay(model, delay=delay, timing=timing)
        if self_train and not live.self_trains:
            raise ValueError("give self_train to the Stream, not to evaluate")
        live.scorecard = scorecard
        before = model.stats.events
        guesses = live.play(X, y, ids=ids, **history)
        if (retries := before + len(guesses.codes) - model.stats.events) > 0:
            warnings.warn(f"{retries:,} rows had an id that was still remembered, and counted as retries", stacklevel=2)
        if times is not None and len(guesses.codes):
            model.advance()
        return live.report(guesses)
    if ids is not None:
        raise ValueError("ids need a Stream or a Fleet; a model keeps no events")
    replay = Replay(model, delay=delay, timing=timing, keyed=keys is not None, self_train=self_train)
    replay.scorecard = scorecard
    return replay.report(replay.play(X, y, last=True, **history))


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
        raise TypeError(f"model must be one of quantab's compiled models, got {model!r}")
    correct, scored = _core.horizon_counts(model, X, y, horizon, _core.as_flag(self_train, "self_train"))
    return np.asarray(np.divide(correct, scored, out=np.full(len(scored), np.nan), where=scored > 0))
