"""Prints digests of what the vector kernels give. They must be the same on any processor, compiler and Python."""

import hashlib
import math
import random

import quantab

ROWS = 2000


def sample(features: int, classes: int) -> tuple[list[list[float]], list[int]]:
    """Rows with spikes, gaps and a change of unit, made by arithmetic that is the same everywhere."""
    uniform = random.Random(features).random
    y = [int(classes * uniform()) for _ in range(ROWS)]

    def value(row: int, feature: int) -> float:
        luck = uniform()
        if feature and luck < 0.1:
            return 1e300 if luck < 0.01 else math.nan
        return math.ldexp(y[row] % 4 + 2 * uniform() + 2 * uniform(), 3 * feature - 17 * (row > 1500))

    return [[value(row, feature) for feature in range(features)] for row in range(ROWS)], y


def digest(subject: quantab.AutoClassifier | quantab.Stream, X: list, y: list[int], **options: object) -> str:
    report = quantab.evaluate(subject, X, y, probabilities=True, **options)
    content = repr(list(report.predictions)).encode() + repr(report.probabilities.tolist()).encode()
    return hashlib.sha256(content + quantab.dumps(subject)).hexdigest()


for features, classes in (1, 2), (8, 2), (21, 13):
    X, y = sample(features, classes)
    events = [{"code": f"c{(i * i + y[i]) % 97}", **{f"x{j}": x for j, x in enumerate(X[i])}} for i in range(ROWS)]
    silent = quantab.Stream(quantab.EventClassifier(), default_label=0, ttl=200)
    size = f"{features} features, {classes} classes:"
    print("auto,", size, digest(quantab.AutoClassifier(), X, y))
    print("auto, late labels,", size, digest(quantab.AutoClassifier(), X, y, delay=30))
    print("events,", size, digest(quantab.Stream(quantab.EventClassifier()), events, y, times=range(ROWS), delay=30))
    print("events, silent labels,", size, digest(silent, events, y, times=range(ROWS), delay=30))
