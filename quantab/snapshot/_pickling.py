"""Pickling and copying: a snapshot, and beside it what only Python can hold."""

from collections.abc import Callable
from typing import Any

from quantab._core import Driver, FleetBase, Saved, TextBase, setting_of
from quantab.snapshot._kinds import kind_of, load_as


def reduce(dumps: Callable[[Saved], bytes], loads: Callable[[bytes], Any], obj: Saved) -> tuple[Any, ...]:
    text = _text_model_of(obj)
    code = text._code if text else None
    if type(obj) is kind_of(type(obj)):
        return (loads, (dumps(obj),)) if code is None else (revive, (None, dumps(obj), code))
    # A user's subclass keeps its class and the attributes that it added.
    own = getattr(loads(dumps(obj)), "__dict__", {})
    added = {name: value for name, value in getattr(obj, "__dict__", {}).items() if name not in own}
    return revive, (type(obj), dumps(obj), code), added or None


def revive(cls: type[Saved] | None, data: bytes, code: Any) -> Any:
    """Unlike a snapshot, a pickle or a copy keeps the user's own code."""
    obj = load_as(cls, data)
    if text := _text_model_of(obj):
        text._code = code
    return obj


def _text_model_of(obj: Saved) -> TextBase | None:
    if isinstance(obj, FleetBase):
        model = setting_of(obj, "model")
    else:
        model = getattr(obj, "model", None) if isinstance(obj, Driver) else obj
    return model if isinstance(model, TextBase) else None
