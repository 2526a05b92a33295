"""The kinds of object that a snapshot can hold. Each class says what it holds (`_export`, `_restore`)."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from quantab import _core
from quantab._core import Exported, Saved
from quantab.snapshot import _container
from quantab.snapshot._container import SnapshotError

_Class = TypeVar("_Class", bound=type[Saved])

# The names are in users' files: none may change or go.
_CLASSES: dict[str, type[Saved]] = {
    "MeanTracker": _core.MeanTracker,
    "QuantileTracker": _core.QuantileTracker,
    "QuantilePair": _core.QuantilePair,
    "AntiBayes": _core.AntiBayes,
    "NearestMean": _core.NearestMean,
    "NaiveBayes": _core.NaiveBayes,
    "AutoClassifier": _core.AutoClassifier,
    "ConceptPool": _core.ConceptPool,
    "EventClassifier": _core.EventClassifier,
}
_NAMES: dict[type, str] = {cls: name for name, cls in _CLASSES.items()}


def kind(name: str) -> Callable[[_Class], _Class]:
    """Register a class that is written in Python."""

    def register(cls: _Class) -> _Class:
        _CLASSES[name], _NAMES[cls] = cls, name
        return cls

    return register


def kind_of(cls: type) -> Any:
    """The registered class that `cls` is, or derives from."""
    for base in cls.__mro__:
        if base in _NAMES:
            return base
    raise TypeError(f"a snapshot cannot hold a {cls.__name__}")


def describe(value: Any) -> dict[str, Any]:
    exported = value._export() if isinstance(value, Saved) else value
    if not isinstance(exported, Exported):
        raise TypeError(f"a snapshot cannot hold a {type(value).__name__}")
    return {"$kind": _NAMES[kind_of(exported.cls)], "parameters": exported.parameters, "state": exported.state}


def rebuild(exported: Exported, cls: type[Saved] | None = None) -> Any:
    """Make the object again; as the subclass `cls`, if given."""
    base = kind_of(exported.cls)
    obj = base.__new__(cls or base)
    try:
        base.__init__(obj, **_build(exported.parameters))
    except TypeError:
        if unknown := sorted(exported.parameters.keys() - inspect.signature(base).parameters.keys()):
            raise _too_new(f"{_NAMES[base]} with the parameter {unknown[0]!r}") from None
        raise
    obj._restore(_build(exported.state))
    return obj


def load_as(cls: type[Saved] | None, data: _container.Bytes) -> Any:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"data must be bytes, got a {type(data).__name__}; load() takes a path")
    with _malformed():
        return rebuild(_exported(_container.read(memoryview(bytes(data)))), cls)


def _exported(node: dict[str, Any]) -> Exported:
    name = node["$kind"]
    if name not in _CLASSES:
        raise _too_new(repr(name))
    return Exported(_CLASSES[name], node["parameters"], node["state"])


def _too_new(what: str) -> SnapshotError:
    return SnapshotError(f"the snapshot is too new: this release has no {what}; upgrade quantab")


def _build(node: Any) -> Any:
    if isinstance(node, Exported):
        return rebuild(node)
    if isinstance(node, list):
        return [_build(item) for item in node]
    if isinstance(node, dict) and "$values" in node:  # labels, which JSON could not hold with their types
        return _core.SavedValues(_core.unpack(node["$values"]))
    if isinstance(node, dict) and "$value" in node:
        return _core.unpack(node["$value"])[0]
    if isinstance(node, dict):
        return rebuild(_exported(node)) if "$kind" in node else {name: _build(item) for name, item in node.items()}
    return node


@contextlib.contextmanager
def _malformed() -> Iterator[None]:
    """Whatever a valid checksum covers may still be nonsense, of any shape."""
    try:
        yield
    except SnapshotError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError) as error:
        cause = f"no field {error}" if isinstance(error, KeyError) else error
        raise SnapshotError(f"the snapshot is corrupt or altered: {cause}") from error
