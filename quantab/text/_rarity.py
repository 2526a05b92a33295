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

_RARE_SHARE = 0.05  # of the newer half of the history
_LEAST_TEXTS = 200
_FALSE_ALARMS = 0.5  # common texts of the history that may pass, for each rare one expected; new texts pass more often
_LEAST_WAY = 0.3  # from the common median to the rare one; under half, since a fit flatters its few rare texts


class Bar(NamedTuple):
    rare: int  # the class
    score: float
    slope: float  # of the rare class's log odds


def bar_for(classes: NDArray[np.uint8], scores: Callable[[], Floats]) -> Bar | None:
    """Give None unless one class is rare. `scores` gives those of the history, high for the first class."""
    if len(classes) < _LEAST_TEXTS:
        return None
    newer = classes[len(classes) // 2 :]
    rare = int(2 * np.count_nonzero(newer) < len(newer))
    share, is_rare = (np.count_nonzero(newer == rare) + 1) / len(newer), classes == rare
    if share >= _RARE_SHARE or not is_rare.any():
        return None
    sign = -1 if rare else 1
    toward_rare = sign * scores()
    usual, tail = np.quantile(toward_rare[~is_rare], [0.5, 1 - _FALSE_ALARMS * share], method="higher").tolist()
    # The margin keeps a score that ties with the tail, but for rounding, on the common side.
    bar = max(tail, usual + _LEAST_WAY * (float(np.median(toward_rare[is_rare])) - usual)) + 1e-9
    # A usual text gets the rare class with about that class's share.
    return Bar(rare, sign * bar, sign * -math.log(share) / (bar - usual))
