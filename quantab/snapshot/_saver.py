"""Saving in the background."""

import logging
import os
from datetime import timedelta
from pathlib import Path
from typing import Self

from quantab import _core
from quantab._core import Saved
from quantab.snapshot import _saving
from quantab.snapshot._chores import Chore, Chores

_log = logging.getLogger("quantab")


class Saver:
    """Within `with`, saves `obj` in the background, with a pause of `every` seconds, and once more at the end.

    A save that fails is logged, counted and tried again after the same pause. A failure of the last one is raised.
    """

    __module__ = "quantab"

    def __init__(self, obj: Saved, path: str | os.PathLike[str], every: float | timedelta = 60) -> None:
        _saving.check_saveable(obj)
        self._every = _core.as_positive_seconds(every, "every")
        self._obj, self._path = obj, Path(path).absolute()  # a service may change its folder later
        self._saves = self._failures = 0
        self._chores: Chores | None = None

    @property
    def saves(self) -> int:
        """How many have been written."""
        return self._saves

    @property
    def failures(self) -> int:
        """How many have failed."""
        return self._failures

    def __enter__(self) -> Self:
        if self._chores is not None:
            raise RuntimeError("this Saver is already running")
        self._process, self._chores = os.getpid(), Chores("quantab.Saver", {self._save: self._every}, self._report)
        return self

    def __exit__(self, *exception: object) -> None:
        chores, self._chores = self._chores, None
        if chores is not None and self._process == os.getpid():  # a forked child must not replace its parent's file
            chores.stop()
            self._save()

    def _report(self, _: Chore, error: Exception) -> None:
        _log.error("could not save %s; trying again in %g s", self._path, self._every, exc_info=error)

    def _save(self) -> None:
        try:
            _saving.begin(self._obj, self._path).finish()
        except Exception:
            self._failures += 1
            raise
        self._saves += 1
