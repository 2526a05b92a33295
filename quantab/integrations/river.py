"""A River classifier over an EventClassifier or any of quantab's numeric models."""

import copy
import itertools
import math
import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Self

from quantab import _core
from quantab.integrations._common import as_floats, fresh_copy, missing_extra, takes_fields
from quantab.integrations._weights import weight_shown_if
from quantab.snapshot import dumps

try:
    from river import base
except ModuleNotFoundError as error:
    raise missing_extra(error, "river") from error

__all__ = ["QuantabClassifier"]

_Features = Mapping[Any, Any]
_Columns = dict[Hashable, int]
_TELLING_EXAMPLES = 30
_FROM_PARAMETERS = {"_model", "_absent", "_memory", "_filler", "_pattern", "_recent"}
_LEARNED = {"_trained", "_columns", "_width", "_learned"}


def _takes_weights(classifier: Any, cls: type) -> bool:
    if classifier is None:  # QuantabClassifier itself has only numeric models; a subclass must not lose weights
        return base.Classifier not in cls.__bases__
    return takes_fields(getattr(classifier, "_model", None))


class QuantabClassifier(base.Classifier):
    """Trains a copy of `model` (by default an `AutoClassifier`) on dicts, with keys in any order.

    An `EventClassifier` takes the dicts as they are, with strings and new keys, and `learn_one` takes a weight `w`.

    The other models take numbers. A key that a dict lacks is a missing feature, or has the value `absent` if that is
    given. Their width is fixed, so when a new key finds no room, a wider copy is trained on the newest `memory`
    examples and takes over.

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
        if absent is not None and takes_fields(model):
            raise ValueError("absent is for the numeric models; an EventClassifier learns what an absent key means")
        self._recent: deque[tuple[dict[Hashable, float], Any]]
        self._recent = deque(maxlen=_core.as_count(memory, "memory", 0, _core.CAPACITY_LIMIT))
        self._pattern, self._trained = fresh_copy(model), fresh_copy(model)
        self._columns: _Columns = {}
        self._width = self._learned = 0
        if type(self) in (QuantabClassifier, _Weighted):
            self.__class__ = _Weighted if takes_fields(model) else QuantabClassifier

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
        if takes_fields(self._trained):
            raise AttributeError("features_ is for the numeric models; an EventClassifier keeps no list of its keys")
        return tuple(self._columns)

    @weight_shown_if(_takes_weights)
    def learn_one(self, x: _Features, y: Any, w: float = 1.0) -> None:
        """Learn one example, which counts as `w` of them. A numeric model refuses any weight but 1."""
        label = _core.plain(y, "y")
        if takes_fields(self._trained):
            self._trained.update(_as_mapping(x), label, weight=w)
            return
        if _core.as_double(w, "w") != 1:
            raise ValueError(f"weight must be 1 for this model, got {_core.brief(w)}; EventClassifier takes any")
        self._learn_numbers(_numbers(x), label)

    def _learn_numbers(self, values: dict[Hashable, float], label: Any) -> None:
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
                stacklevel=3,
            )
        self._columns, self._width, self._trained = columns, width, trained
        self._recent.append((values, label))
        self._learned += 1
        if self._learned == _TELLING_EXAMPLES and self.absent is None and _zeros_are_left_out(self._recent):
            warnings.warn(
                "these dicts seem to leave out their zeros, as one-hot features and bags of words do, but a key that "
                "a dict lacks counts as missing, which tells the model nothing; give absent=0",
                stacklevel=3,
            )

    def predict_one(self, x: _Features, **kwargs: Any) -> Any:
        return self._ask(self._trained.classify, x)

    def predict_proba_one(self, x: _Features, **kwargs: Any) -> dict[Any, float]:
        return self._ask(self._trained.probabilities, x) or {}

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """With `include_attributes` the clone knows what this one does; another `model` learns the kept examples."""
        twin = super().clone(new_params)
        if not include_attributes:
            return twin
        same_model = dumps(twin._pattern) == dumps(self._pattern)
        own = _FROM_PARAMETERS | self._get_params().keys() | (set() if same_model else _LEARNED)
        vars(twin).update(copy.deepcopy({name: value for name, value in vars(self).items() if name not in own}))
        if same_model:
            twin._recent.extend(self._recent)
        else:
            for values, label in self._recent:
                twin.learn_one(values, label)
        return twin

    def __sizeof__(self) -> int:
        """River adds up the Python objects that it can reach, and so would miss the compiled state."""
        return super().__sizeof__() + len(dumps(self._trained))

    @property
    def _multiclass(self) -> bool:
        return True

    def _ask(self, question: Callable[[Any], Any], x: _Features) -> Any:
        if takes_fields(self._trained):
            return question(_as_mapping(x))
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


class _Weighted(QuantabClassifier):
    """The classifier over a model that takes weights: a pipeline asks the class whether to pass `w`."""

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"model": _core.EventClassifier()}


_Weighted.__name__, _Weighted.__doc__ = QuantabClassifier.__name__, QuantabClassifier.__doc__  # it names the step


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


def _as_mapping(x: _Features) -> _Features:
    if type(x) is not dict and not isinstance(x, Mapping):
        raise TypeError(f"x must be a dict of features, got {_core.brief(x)}")
    return x


def _numbers(x: _Features) -> dict[Hashable, float]:
    return {
        key: value if type(value) is float and not math.isinf(value) else _number(key, value)
        for key, value in _as_mapping(x).items()
    }


def _number(key: Hashable, value: Any) -> float:
    try:
        number = math.nan if value is None else _core.as_double(value, f"x[{key!r}]")
    except TypeError as error:
        try:
            (number,) = as_floats([value])  # it may be another way to say missing
        except (TypeError, ValueError):
            raise error from None
    if math.isinf(number):
        raise ValueError(f"x[{key!r}] must be finite, got {number}")
    return number
