"""A save in two steps: a quick one that fixes the moment, and a slow one that any thread may take."""

import os

from quantab._core import Saved
from quantab.snapshot import _atomic, _container, _kinds


class Saving:
    """A save that has begun. Call `finish` or `abandon`, once."""

    def __init__(self, obj: Saved, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        self._pieces: list[_container.Bytes] | None = pieces_of(obj)

    def finish(self) -> None:
        """Write the file durably. If that fails, the previous file stays whole and the save is over."""
        pieces, self._pieces = self._pieces, None
        if pieces is None:
            raise RuntimeError("this save is over; begin another")
        with _atomic.replacing(self._path) as file:
            file.writelines(pieces)

    def abandon(self) -> None:
        """Write nothing. Harmless after `finish`."""
        self._pieces = None


def begin(obj: Saved, path: str | os.PathLike[str]) -> Saving:
    """The file will show `obj` as it is now, whatever calls come before `finish` ends."""
    return Saving(obj, path)


def check_saveable(obj: Saved) -> None:
    if not isinstance(obj, Saved):
        raise TypeError(f"the first argument must be a tracker, model, stream or fleet, got a {type(obj).__name__}")


def pieces_of(obj: Saved) -> list[_container.Bytes]:
    check_saveable(obj)
    obj._refuse_if_interrupted()
    return _container.write(obj._export(), _kinds.describe)
