"""Saving and loading."""

import functools
import os
from typing import Any

from quantab import _core
from quantab._core import Saved
from quantab.snapshot import _container, _kinds, _pickling, _saving
from quantab.snapshot._container import SnapshotError
from quantab.snapshot._saver import Saver

__all__ = ["Saver", "SnapshotError", "dumps", "load", "loads", "save"]


def dumps(obj: Saved) -> bytes:
    """Give a snapshot of a tracker, model, stream or fleet. The same history gives the same bytes."""
    return b"".join(_saving.pieces_of(obj))


def loads(data: _container.Bytes) -> Any:
    """Give the object in a snapshot, which continues exactly as the original would have. No code in it is run."""
    return _kinds.load_as(None, data)


def save(obj: Saved, path: str | os.PathLike[str]) -> None:
    """Write a snapshot durably. If that fails, or the process dies, the previous file stays whole."""
    _saving.begin(obj, path).finish()


def load(path: str | os.PathLike[str]) -> Any:
    """Read a file that `save` wrote."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a str or a Path, got a {type(path).__name__}; loads() takes bytes")
    try:
        with open(os.fspath(path), "rb") as file:
            # A large file of another kind is refused before it is read.
            _container.check_header(file.read(_container.HEADER.size), file.seek(0, os.SEEK_END))
            file.seek(0)
            return loads(file.read())
    except SnapshotError as error:
        raise SnapshotError(f"{os.fspath(path)}: {error}") from None


_core.pickle_with(functools.partial(_pickling.reduce, dumps, loads))
