"""A save in two steps: a quick one that fixes the moment, and a slow one that any thread may take.

A stream or fleet stays in use meanwhile. Its keys and events are written in slices (_parts/pending/moment.pxi).
"""

import contextlib
import os
import time
import weakref
from collections.abc import Callable, Iterable

from quantab._core import ByteWriter, Exported, Moment, Saved, SavedLive
from quantab.snapshot import _atomic, _container, _kinds
from quantab.snapshot._spool import Spool, nameless_file

_SLICE_SECONDS = 0.001
_SLICE_BYTES = 1 << 19
_LEAST_SPOOLED = 1 << 18  # bytes of a run
_LEAST_ROOM = 1 << 20  # bytes of memory for what calls set aside

_Pieces = Iterable[_container.Bytes]


class Saving:
    """A save that has begun. Call `finish` or `abandon`; one that is merely dropped is abandoned."""

    def __init__(self, obj: Saved, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        self._cleanup = contextlib.ExitStack()
        self._abandon = weakref.finalize(self, self._cleanup.close)
        self._abandon.atexit = False  # a daemon thread may still be writing
        self._make_pieces: Callable[[], _Pieces] | None = None
        try:
            self._make_pieces = _fix_moment(obj, self._path, self._cleanup)
        except BaseException:
            self._abandon()
            raise

    def finish(self) -> None:
        """Write the file durably. If that fails, the previous file stays whole and the save is over."""
        make_pieces = self._make_pieces
        if not self._abandon.detach() or make_pieces is None:
            raise RuntimeError("this save is over; begin another")
        with self._cleanup:
            self._make_pieces = None
            pieces = make_pieces()
            with _atomic.replacing(self._path) as file:
                file.writelines(pieces)

    def abandon(self) -> None:
        """Write nothing. It has no effect once `finish` has been called."""
        self._abandon()
        self._make_pieces = None


def begin(obj: Saved, path: str | os.PathLike[str]) -> Saving:
    """The file will show `obj` as it is now, whatever calls come before `finish` ends."""
    return Saving(obj, path)


def check_saveable(obj: Saved) -> None:
    if not isinstance(obj, Saved):
        raise TypeError(f"the first argument must be a tracker, model, stream or fleet, got a {type(obj).__name__}")


def pieces_of(obj: Saved) -> _Pieces:
    """All at once, in memory."""
    check_saveable(obj)
    obj._refuse_if_interrupted()
    return _container.write(obj._export(), _kinds.describe)


def _fix_moment(obj: Saved, path: str, cleanup: contextlib.ExitStack) -> Callable[[], _Pieces]:
    if not isinstance(obj, SavedLive):
        pieces = pieces_of(obj)
        return lambda: pieces
    obj._refuse_if_interrupted()
    folder = os.path.dirname(os.path.realpath(path))
    try:
        aside = cleanup.enter_context(nameless_file(folder))
    except OSError as error:
        failure = type(error)(error.errno, error.strerror, path)
        return lambda: _fail(failure)  # the disk's faults all come from `finish`
    moment = Moment(aside.fileno(), _LEAST_ROOM)
    cleanup.callback(moment.close)
    exported = obj._export(moment)

    def make_pieces() -> _Pieces:
        whole = _write_in_slices(moment, exported, folder, cleanup)
        moment.close()
        aside.close()
        return _container.write(whole, _kinds.describe)

    return make_pieces


def _fail(error: OSError) -> _Pieces:
    raise error


def _write_in_slices(moment: Moment, exported: Exported, folder: str, cleanup: contextlib.ExitStack) -> Exported:
    runs = moment.runs
    spools: dict[ByteWriter, Spool] = {}
    while moment.write_slice(_SLICE_SECONDS, _SLICE_BYTES):
        for run in runs:
            if run.size >= _LEAST_SPOOLED:
                if run not in spools:
                    spools[run] = cleanup.enter_context(contextlib.closing(Spool(folder)))
                run.drain(spools[run].write)
        _give_way()
    for run, spool in spools.items():
        run.drain(spool.write)
    return moment.complete(exported, spools)


def _give_way() -> None:
    """A thread that waits for the GIL needs time to wake, or else it misses its turn and waits anew."""
    time.sleep(0.00005)
