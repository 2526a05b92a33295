"""A River classifier over any of quantab's numeric models."""

import itertools
import math
import warnings
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from quantab import _core
from quantab.integrations._common import fresh_copy, missing_extra

try:
    from river import base
except ModuleNotFoundError as error:
    raise missing_extra(error, "river") from error

__all__ = ["QuantabClassifier"]

_Features = Mapping[Any, Any]
_Columns = dict[Hashable, int]
_TELLING_EXAMPLES = 30


class QuantabClassifier(base.Classifier):
    """Trains a copy of `model` (by default an `AutoClassifier`) on dicts of numbers, with keys in any order.

    A key that a dict lacks is a missing feature, or has the value `absent` if that is given. A model's width is fixed,
    so when a new key finds no room, a wider copy is trained on the newest `memory` examples and takes over.

    >>> classifier = QuantabClassifier(_core.NearestMean())
    >>> classifier.learn_one({"latency": 10}, "fast")
    >>> classifier.learn_one({"latency": 50, "retries": 2}, "slow")
    >>> classifier.predict_one({"latency": 41.5})
    'slow'
    """

    def __init__(self, model: _core.Model | None = None, *, absent: float | None = None, memory: int = 1000) -> None:
        self._model, self._absent, self._memory = model, absent, memory
        self._filler = math.nan if absent is None else _core.as_double(absent, "absent")
        if math.isinf(self._filler):
            raise ValueError(f"absent must be finite, got {absent}")
        self._recent: deque[tuple[dict[Hashable, float], Any]]
        self._recent = deque(maxlen=_core.as_count(memory, "memory", 0, _core.CAPACITY_LIMIT))
        self._pattern, self._trained = fresh_copy(model), fresh_copy(model)
        self._columns: _Columns = {}
        self._width = self._learned = 0

    # River reads the parameters by name. Setting one fails, since the trained copy could not follow.

    @property
    def model(self) -> _core.Model | None:
        return self._model

    @property
    def absent(self) -> float | None:
        return self._absent

    @property
    def memory(self) -> int:
        return self._memory

    @property
    def model_(self) -> Any:
        """The copy that is trained. Its first features are `features_`; any others are room for keys to come."""
        return self._trained

    @property
    def features_(self) -> tuple[Hashable, ...]:
        """The keys learned, in the order of the model's features."""
        return tuple(self._columns)

    def learn_one(self, x: _Features, y: Any) -> None:
        values, label = _numbers(x), _core.plain(y, "y")
        if not self._tells_anything(values, learning=True):
            return
        columns, width, trained = self._columns, self._width, self._trained
        if not values.keys() <= columns.keys():
            # Sorted, so that the order of a dict changes nothing.
            new_keys = sorted(values.keys() - columns.keys(), key=repr)
            columns = columns | dict(zip(new_keys, itertools.count(len(columns)), strict=False))
        if len(columns) > width:
            # Doubling keeps a stream of ever new keys from training a copy for each.
            width = max(len(columns), min(2 * width, _core.FEATURE_LIMIT))
            trained = fresh_copy(self._pattern)
        try:
            if trained is not self._trained:
                for old_values, old_label in self._recent:
                    trained.update(self._row(old_values, columns, width), old_label)
            trained.update(self._row(values, columns, width), label)
        except ValueError as error:
            raise _naming_the_key(error, columns) from None
        if trained is not self._trained and self._learned > len(self._recent):
            warnings.warn(
                f"to make room for the new keys {_core.brief(new_keys)}, the model starts again from its newest "
                f"{len(self._recent):,} examples; raise memory, or put every key in the first dict, with None as value",
                stacklevel=2,
            )
        self._columns, self._width, self._trained = columns, width, trained
        self._recent.append((values, label))
        self._learned += 1
        if self._learned == _TELLING_EXAMPLES and self.absent is None and _zeros_are_left_out(self._recent):
            warnings.warn(
                "these dicts seem to leave out their zeros, as one-hot features and bags of words do, but a key that "
                "a dict lacks counts as missing, which tells the model nothing; give absent=0",
                stacklevel=2,
            )

    def predict_one(self, x: _Features, **kwargs: Any) -> Any:
        return self._ask(self._trained.classify, x)

    def predict_proba_one(self, x: _Features, **kwargs: Any) -> dict[Any, float]:
        return self._ask(self._trained.probabilities, x) or {}

    @property
    def _multiclass(self) -> bool:
        return True

    def _ask(self, question: Callable[[list[float]], Any], x: _Features) -> Any:
        values = _numbers(x)
        if not self._tells_anything(values, learning=False):
            return None
        try:
            return question(self._row(values, self._columns, self._width))
        except ValueError as error:
            raise _naming_the_key(error, self._columns) from None

    def _tells_anything(self, values: dict[Hashable, float], *, learning: bool) -> bool:
        """Whether a feature is present. A key that has never come with a label is of use only to learn from."""
        if any(value == value and (learning or key in self._columns) for key, value in values.items()):
            return True
        return not math.isnan(self._filler) and not self._columns.keys() <= values.keys()

    def _row(self, values: dict[Hashable, float], columns: _Columns, width: int) -> list[float]:
        row = [self._filler] * width
        for key, value in values.items():
            if key in columns:
                row[columns[key]] = value
        return row


def _naming_the_key(error: Any, columns: _Columns) -> Any:
    """A model knows a feature by its place, and the user by its key."""
    place = getattr(error, "feature", None)
    if place is None:
        return error
    return _core.with_subject(error, f"x[{list(columns)[place]!r}]" if place < len(columns) else "absent")


def _zeros_are_left_out(examples: deque[tuple[dict[Hashable, float], Any]]) -> bool:
    """Whether the keys that come and go are never 0 and mostly 1."""
    dicts = [values for values, _ in examples]
    steady = set.intersection(*map(set, dicts)) if dicts else set()
    seen = [value for values in dicts for key, value in values.items() if key not in steady]
    return 0 not in seen and seen.count(1) > max(len(seen), len(dicts)) / 2


def _numbers(x: _Features) -> dict[Hashable, float]:
    if not isinstance(x, Mapping):
        raise TypeError(f"x must be a dict of features, got {_core.brief(x)}")
    return {
        key: value if type(value) is float and not math.isinf(value) else _number(key, value)
        for key, value in x.items()
    }


def _number(key: Hashable, value: Any) -> float:
    number = math.nan if value is None else _core.as_double(value, f"x[{key!r}]")
    if math.isinf(number):
        raise ValueError(f"x[{key!r}] must be finite, got {number}")
    return number
