"""Replacing a file so that a crash leaves the old one or the new one, whole.

The new content goes to a numbered draft beside the file. A writer locks its draft, so the next one can tell a draft
that a killed process left behind, and clear it away.
"""

import contextlib
import itertools
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path`, durably, if the block ends well."""
    target = Path(os.path.realpath(path))  # a link stays a link
    if target.exists() and not target.is_file():
        error = IsADirectoryError if target.is_dir() else OSError
        raise error(f"cannot replace {os.fspath(path)!r}: it is not a regular file")
    try:
        draft, file = _new_draft(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    with file:
        try:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            _let_go(file)
            draft.replace(target)
        except BaseException:
            _let_go(file)
            with contextlib.suppress(OSError):
                if file.closed or _is_at(draft, file.fileno()):
                    draft.unlink()
            raise
    flush_folder(target.parent)


def flush_folder(path: Path) -> None:
    """A file's new name is durable only once its folder is."""
    if sys.platform != "win32":
        with _opened(path) as folder:
            os.fsync(folder)


def _new_draft(target: Path) -> tuple[Path, BinaryIO]:
    for number in itertools.count():
        draft = target.with_name(f".{target.name[:50]}.{number}.tmp")
        _remove_if_abandoned(draft)
        try:
            file = draft.open("xb")
        except FileExistsError:
            continue
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # a file system without locks: no one will remove the draft either
                fcntl.flock(file, fcntl.LOCK_EX)
        if _is_at(draft, file.fileno()):
            return draft, file
        file.close()
    raise AssertionError


def _remove_if_abandoned(draft: Path) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError), _opened(draft, os.O_NOFOLLOW | os.O_NONBLOCK) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if _is_at(draft, descriptor):
                draft.unlink()


def _is_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(os.lstat(path), os.fstat(descriptor))
    except FileNotFoundError:
        return False


def _let_go(file: BinaryIO) -> None:
    """Windows cannot move or remove an open file. Elsewhere it stays open, for the lock."""
    if sys.platform == "win32":
        file.close()


@contextlib.contextmanager
def _opened(path: Path, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
