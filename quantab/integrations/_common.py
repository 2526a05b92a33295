"""What the adapters share."""

import copy
from typing import Any

from quantab import _core


def missing_extra(error: ModuleNotFoundError, extra: str) -> ModuleNotFoundError:
    advice = f'install the extra from your copy of the source: pip install "path/to/quantab[{extra}]"'
    return ModuleNotFoundError(f"{error}; {advice}", name=error.name)


def takes_fields(model: object) -> bool:
    """Whether the model reads named fields of any kind, and takes weights. The others read a vector of numbers."""
    return isinstance(model, _core.EventClassifier)


def as_floats(row: list[Any], number: int = 0) -> list[float]:
    """Row `number` of X as a numeric model reads it, with NaN for `None`, `pd.NA` and the like."""
    return _core.read_any_row(row, number, "X")


def checked_copy(model: _core.Model) -> _core.Model:
    if not isinstance(model, _core.Model):
        wanted = "an EventClassifier() or one of quantab's numeric models, like AntiBayes()"
        raise TypeError(f"model must be {wanted}, got {_core.brief(model)}")
    return copy.copy(model)


def fresh_copy(model: _core.Model | None) -> _core.Model:
    """An adapter's `model` is a pattern, so that cloning an estimator gives an untrained one."""
    twin = _core.AutoClassifier() if model is None else checked_copy(model)
    if _core.columns_of(twin)[0]:
        raise ValueError("model must be a new one, since it is only a pattern for copies; this one has met events")
    return twin
