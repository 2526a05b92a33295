"""Seeded streams whose classes drift. Each function gives (x, y), with the classes numbered from 0.

`jump`, `shrink_expand` and `switch` are those of section 7 of the Anti-Bayesian paper: classes are equally likely and
normal, and their means change every half `period`. An `outlier` of that size, up or down, is added to one random event
in each period.

`recurring_hyperplane` and `recurring_scalar` go round a few concepts: row i is of concept `i // stay % concepts`.
"""

import math
import operator

import numpy as np
from numpy.typing import NDArray

from quantab import _core

__all__ = ["jump", "recurring_hyperplane", "recurring_scalar", "shrink_expand", "switch"]

_Sample = tuple[NDArray[np.float64], NDArray[np.int64]]


def jump(
    n: int,
    *,
    classes: int = 2,
    period: int = 100,
    spacing: float = 2.0,
    height: float = 4.0,
    sigma: float = 1.0,
    outlier: float = 0.0,
    seed: int = 0,
) -> _Sample:
    """All classes, `spacing` apart, jump up by `height` and back.

    >>> x, y = jump(1000, outlier=1e4)
    >>> x.shape, int((abs(x) > 1000).sum())
    ((1000,), 10)
    """
    means = _finite(spacing, "spacing") * _ranks(classes)
    return _alternate(n, means, means + _finite(height, "height"), period, sigma, outlier, seed)


def shrink_expand(
    n: int,
    *,
    classes: int = 2,
    period: int = 100,
    spacing: float = 2.0,
    sigma: float = 1.0,
    outlier: float = 0.0,
    seed: int = 0,
) -> _Sample:
    """The distance between classes doubles and halves."""
    means = _finite(spacing, "spacing") * (_ranks(classes) - classes / 2)
    return _alternate(n, means, 2 * means, period, sigma, outlier, seed)


def switch(
    n: int,
    *,
    classes: int = 2,
    period: int = 1000,
    spacing: float = 2.0,
    sigma: float = 1.0,
    outlier: float = 0.0,
    seed: int = 0,
) -> _Sample:
    """The classes reverse their order."""
    means = _finite(spacing, "spacing") * _ranks(classes)
    return _alternate(n, means, means[::-1], period, sigma, outlier, seed)


def recurring_hyperplane(
    n: int, *, features: int = 30, concepts: int = 2, stay: int = 2000, noise: float = 0.05, seed: int = 0
) -> _Sample:
    """Points in the unit cube. Each concept halves it by its own random plane, and a share `noise` of labels is wrong.

    >>> X, y = recurring_hyperplane(8000)
    >>> X.shape, set(y.tolist())
    ((8000, 30), {0, 1})
    """
    concept = _visits(n, concepts, stay)
    if not 0 <= _core.as_double(noise, "noise") <= 1:
        raise ValueError(f"noise must be from 0 to 1, got {noise}")
    planes, points, flips = np.random.default_rng(seed).spawn(3)
    normals = planes.standard_normal((concepts, _count(features, "features", 1)))
    X = points.random((n, features))
    above = ((X - 0.5) * normals[concept]).sum(axis=1) > 0
    return X, (above ^ (flips.random(n) < noise)).astype(np.int64)


def recurring_scalar(
    n: int,
    *,
    classes: int = 2,
    concepts: int = 3,
    stay: int = 500,
    spacing: float = 4.0,
    sigma: float = 1.0,
    seed: int = 0,
) -> _Sample:
    """Normal classes, `spacing` apart. Each concept rotates their order, and after a full turn they all move up."""
    concept, classes = _visits(n, concepts, stay), _count(classes, "classes", 1)
    labels, noise = np.random.default_rng(seed).spawn(2)
    y = labels.integers(classes, size=n)
    place = 1 + (y + concept) % classes + concept // classes * classes
    return _finite(spacing, "spacing") * place + _deviation(sigma) * noise.standard_normal(n), y


def _visits(n: int, concepts: int, stay: int) -> NDArray[np.int64]:
    return np.arange(_count(n, "n", 0)) // _count(stay, "stay", 1) % _count(concepts, "concepts", 1)


def _alternate(
    n: int,
    first: NDArray[np.float64],
    second: NDArray[np.float64],
    period: int,
    sigma: float,
    outlier: float,
    seed: int,
) -> _Sample:
    n, period, sigma = _count(n, "n", 0), _count(period, "period", 2), _deviation(sigma)
    # One generator for each ingredient, so that a longer stream or an added outlier leaves the rest as it was.
    labels, noise, places, signs = np.random.default_rng(seed).spawn(4)
    y = labels.integers(len(first), size=n)
    x = np.where(np.arange(n) % period < period / 2, first[y], second[y]) + sigma * noise.standard_normal(n)
    starts = np.arange(0, n, period)
    rows = starts + places.integers(period, size=len(starts))
    rows = rows[rows < n]
    x[rows] += _finite(outlier, "outlier") * signs.choice((-1, 1), len(rows))
    return x, y


def _ranks(classes: int) -> NDArray[np.float64]:
    return np.arange(1.0, _count(classes, "classes", 1) + 1)


def _count(value: int, name: str, least: int) -> int:
    if not least <= operator.index(value) < 2**63:
        raise ValueError(f"{name} must be at least {least} and fit 63 bits, got {_core.brief(value)}")
    return int(value)


def _deviation(sigma: float) -> float:
    if _finite(sigma, "sigma") < 0:
        raise ValueError(f"sigma must not be negative, got {sigma}")
    return float(sigma)


def _finite(value: float, name: str) -> float:
    if not math.isfinite(_core.as_double(value, name)):
        raise ValueError(f"{name} must be finite, got {value}")
    return float(value)
