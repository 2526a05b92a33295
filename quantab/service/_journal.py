"""The requests since the last snapshot, in SQLite. A row is a group of them, written in one commit.

A mark ties a snapshot, by the digest of its file, to the last group that it holds. Each is written before its snapshot
takes the state's name, so whichever file a kill leaves there has a mark, and a file from elsewhere has none.
"""

import contextlib
import errno
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from quantab.service._calls import Kind

Group = list[tuple[Kind, bytes]]

GROUPS_A_TRIM = 100

# With the exclusive lock, held until the process ends, the log needs no shared memory and no second server gets in.
# A commit at NORMAL has reached the system, so it outlives the process, but has not been flushed to the disk.
SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = FAST;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS requests (number INTEGER PRIMARY KEY, time REAL NOT NULL, bodies BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS marks (digest BLOB PRIMARY KEY, number INTEGER NOT NULL, on_wall INTEGER NOT NULL);
COMMIT;
"""


class Mark(NamedTuple):
    number: int
    on_wall: bool


class Journal:
    """Its user keeps threads apart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with contextlib.suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)  # it holds whole events
        self._db = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            self._db.executescript(SETUP)
            self.last: int = self._db.execute(
                "SELECT max((SELECT ifnull(max(number), 0) FROM requests), (SELECT ifnull(max(number), 0) FROM marks))"
            ).fetchone()[0]
        except sqlite3.Error as error:
            self._db.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise OSError(errno.EBUSY, "another server is using this state", str(path)) from None
            raise

    def append(self, time: float, group: Group) -> None:
        self._db.execute("INSERT INTO requests VALUES (?, ?, ?)", (self.last + 1, time, msgspec.msgpack.encode(group)))
        self.last += 1

    def after(self, number: int) -> Iterator[tuple[float, Group]]:
        for time, bodies in self._db.execute(
            "SELECT time, bodies FROM requests WHERE number > ? ORDER BY number", [number]
        ):
            yield time, msgspec.msgpack.decode(bodies, type=Group)

    def has_unsaved(self) -> bool:
        query = "SELECT 1 FROM requests WHERE number > (SELECT ifnull(min(number), 0) FROM marks)"
        return self._db.execute(query).fetchone() is not None

    def mark_of(self, digest: bytes) -> Mark | None:
        row = self._db.execute("SELECT number, on_wall FROM marks WHERE digest = ?", [digest]).fetchone()
        return None if row is None else Mark(row[0], bool(row[1]))

    def add_mark(self, digest: bytes, mark: Mark) -> None:
        """It is flushed to the disk, as its snapshot has been."""
        self._db.execute("PRAGMA synchronous = FULL")
        try:
            self._db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (digest, *mark))
        finally:
            self._db.execute("PRAGMA synchronous = NORMAL")

    def keep_only_mark(self, digest: bytes) -> None:
        self._db.execute("DELETE FROM marks WHERE digest != ?", [digest])

    def trim_some(self) -> bool:
        """Delete a few groups that every marked snapshot holds. Gives whether there may be more."""
        oldest = "SELECT number FROM requests WHERE number <= (SELECT min(number) FROM marks) ORDER BY number LIMIT ?"
        return self._db.execute(f"DELETE FROM requests WHERE number IN ({oldest})", [GROUPS_A_TRIM]).rowcount > 0

    def shrink(self) -> None:
        self._db.execute("VACUUM")

    def close(self) -> None:
        self._db.close()
