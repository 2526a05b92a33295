"""The bar that a text's score must pass to be given a rare class.

The Anti-Bayesian boundary lies between the classes' quantiles however many texts each has, so the common class's
tail would far outnumber a rare class.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantab.text._weighting import Floats

_RARE_SHARE = 0.1  # of an even share of the newer half of the history
_LEAST_TEXTS = 200
_FALSE_ALARMS = 0.5  # common texts of the history that may pass, for each rare one expected; new texts pass more often
_LEAST_WAY = 0.3  # from the common median to the rare one; under half, since a fit flatters its few rare texts


class Bar(NamedTuple):
    rare: int  # 0 for the class that is scored, 1 for the rest
    score: float
    slope: float  # of the rare class's log odds


def bar_for(first: NDArray[np.bool_], classes: int, scores: Callable[[], Floats]) -> Bar | None:
    """Give None unless the `first` texts of the history are rare, or the rest are. `scores` are high for the first."""
    if len(first) < _LEAST_TEXTS:
        return None
    newer = first[len(first) // 2 :]
    rare = bool(2 * np.count_nonzero(newer) > len(newer))
    share, is_rare = (np.count_nonzero(newer != rare) + 1) / len(newer), first != rare
    if share >= _RARE_SHARE / classes or not is_rare.any():
        return None
    sign = -1 if rare else 1
    toward_rare = sign * scores()
    common = np.sort(toward_rare[~is_rare])  # several times quicker than np.quantile
    usual, tail = (float(common[math.ceil((len(common) - 1) * part)]) for part in (0.5, 1 - _FALSE_ALARMS * share))
    # The margin keeps a score that ties with the tail, but for rounding, on the common side.
    bar = max(tail, usual + _LEAST_WAY * (float(np.median(toward_rare[is_rare])) - usual)) + 1e-9
    # A usual text gets the rare class with about that class's share.
    return Bar(int(rare), sign * bar, sign * -math.log(share) / (bar - usual))
