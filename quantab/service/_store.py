"""A Stream or Fleet that loses nothing to a kill: a snapshot, and a journal of what came after it.

A request is journalled before it takes effect, so one that cannot be written changes nothing. One that the model then
refuses stays in the journal, and is refused again in a replay.
"""

import contextlib
import hashlib
import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import quantab
from quantab import _core
from quantab.service._bodies import Refusal
from quantab.service._calls import Calls, Kind
from quantab.service._journal import Journal, Mark
from quantab.snapshot import _atomic, _saving

log = logging.getLogger("quantab")


class Request(NamedTuple):
    kind: Kind
    body: bytes
    given: Any  # the body, read


class Store:
    """`adopt` gets what the file holds, or None, and gives the live object to serve, which it may have resized."""

    def __init__(self, path: str | os.PathLike[str], adopt: Callable[[Any], Any]) -> None:
        self.path = Path(os.path.realpath(path))  # so that two links to a state share its lock
        self.failed_saves = self.unwritten_requests = 0
        self._lock, self._unwritable = threading.Lock(), False
        journal = self.path.with_name(self.path.name + ".journal")
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise OSError(f"{os.fspath(path)} must be a file in a folder that exists")
        is_new = not journal.exists()
        with _as_os_error(journal):
            self._journal = Journal(journal)
            try:
                self._recover(adopt)
            except BaseException:
                self._journal.close()
                if is_new:
                    journal.unlink()
                raise

    def _recover(self, adopt: Callable[[Any], Any]) -> None:
        held: Any = quantab.load(self.path) if self.path.exists() else None
        mark = None if held is None else self._journal.mark_of(_digest(self.path))
        if mark is not None:
            self._saved = mark.number
            self.calls = Calls(held, mark.on_wall)
            self._replay(mark.number)
            sizes = held.capacity, held.ttl
            adopt(held)
            if sizes != (held.capacity, held.ttl):
                self._snapshot()
        elif self._journal.has_unsaved():
            raise ValueError(
                f"{self.path} has been {'removed' if held is None else 'replaced'}, but {self._journal.path} holds "
                "requests that came after the old one; put that back, or delete the journal to go on without them"
            )
        else:
            self.calls = _taken_over(adopt(held))
            self._snapshot()

    def _replay(self, start: int) -> None:
        for now, group in self._journal.after(start):
            for kind, body in group:
                with contextlib.suppress(Refusal):
                    answer = self._answer(kind, body and self.calls.readers[kind].read(body), now)
                    if isinstance(answer, MemoryError):  # it had been taken, so it may not be passed over
                        raise answer

    def take(self, requests: Sequence[Request]) -> list[Any]:
        """Journal requests in one commit and make their calls. Gives each one's answer, or its exception."""
        with self._lock:
            now = time.time()
            try:
                self._journal.append(now, [(kind, body) for kind, body, _ in requests])
            except sqlite3.Error as error:
                if not self._unwritable:
                    log.error("refusing requests until %s can be written: %s", self._journal.path, error)
                self._unwritable = True
                self.unwritten_requests += sum(request.kind is not Kind.TICK for request in requests)
                message = f"the journal cannot be written, so nothing was taken: {error}"
                return [Refusal(503, message, (b"retry-after", b"5")) for _ in requests]
            self._unwritable = False
            return [self._answer(kind, given, now) for kind, _, given in requests]

    def _answer(self, kind: Kind, given: Any, now: float) -> Any:
        try:
            return self.calls.make(kind, given, now)
        except Exception as error:  # the rest of its group is in the journal, and must take effect
            return error

    def tick(self) -> None:
        """Let events reach their ttl though no request comes."""
        if self.calls.needs_ticks:
            self.take([Request(Kind.TICK, b"", None)])

    def save(self) -> None:
        """Write a snapshot if anything has come, and trim the journal. One thread at a time may call it."""
        try:
            if self._saved != self._journal.last:
                with _as_os_error(self._journal.path):
                    self._snapshot()
        except Exception:
            self.failed_saves += 1
            raise

    def _snapshot(self) -> None:
        draft = self.path.with_name(f".{self.path.name}.next")
        try:
            draft.touch()  # a save keeps the permissions of the file that it replaces
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(self.path, draft)
            with self._lock:
                mark, saving = Mark(self._journal.last, self.calls.on_wall), _saving.begin(self.calls.live, draft)
            saving.finish()
            digest = _digest(draft)
            with self._lock:
                self._journal.add_mark(digest, mark)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
        _atomic.flush_folder(self.path.parent)
        with self._lock:
            self._journal.keep_only_mark(digest)
        while self._trim_some():
            time.sleep(0.001)  # or this thread would take the lock again before a request could
        self._saved = mark.number

    def _trim_some(self) -> bool:
        with self._lock:
            return self._journal.trim_some()

    def close(self) -> None:
        try:
            self.save()
        except OSError as error:
            raise OSError(f"could not save {self.path}, but its journal has all that came: {error}") from error
        else:
            with self._lock, _as_os_error(self._journal.path):
                self._journal.shrink()
        finally:
            with self._lock:
                self._journal.close()


def _taken_over(live: Any) -> Calls:
    for label in _core.live_classes(live):
        if not isinstance(label, str | int | float):
            raise ValueError(f"the class {_core.brief(label)} cannot be written in JSON; use text, numbers or bools")
    if not hasattr(live, "health"):
        live.set_monitor(True)
    _, on_wall = _core.clock_of(live)
    if on_wall:
        live.advance(time.time())  # once it has been given a time, it stops reading the wall clock
    return Calls(live, on_wall)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextlib.contextmanager
def _as_os_error(journal: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(f"{journal}: {error}") from error
