"""One file as a stream of bytes that can be read more than once, and what is known of how it is written."""

import csv
import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from quantab.cli.messages import UsageError

HEAD_BYTES, HEAD_ROWS = 1 << 20, 100
LONGEST_LINE = 1 << 26


@dataclass(frozen=True)
class Spelling:
    """What the user, or a saved run, says about how the file is written. `asked` are the columns that they name."""

    encoding: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    missing: Sequence[str] = ()
    sort: bool = False
    separator: str | None = None
    quote: str | None = None  # "" for none
    sheet: str | None = None
    asked: frozenset[str] = frozenset()


class Source:
    def __init__(self, path: str, spelling: Spelling, cleanup: ExitStack) -> None:
        self.path, self.spelling, self._cleanup = path, spelling, cleanup
        file = pa.OSFile(os.fsencode(path))
        stream = gunzipped(file)
        self.head: bytes = stream.read(HEAD_BYTES)
        self.is_cut = len(self.head) == HEAD_BYTES
        self.heads: float = file.size() / max(1, file.tell())  # how many such the whole file is

    @cached_property
    def text(self) -> str:
        return self.head.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")

    def first_lines(self) -> list[str]:
        return [line for line in self.text.split("\n", HEAD_ROWS)[:HEAD_ROWS] if line.strip()[:1] not in "#"]

    def open(self) -> pa.NativeFile:
        return gunzipped(self.path)

    def lines(self) -> Iterator[str]:
        """Any byte that is not UTF-8 is kept as a lone surrogate, for a later check to point at."""
        text = io.TextIOWrapper(self.open(), encoding="utf-8-sig", errors="surrogateescape")
        return iter(lambda: text.readline(LONGEST_LINE), "")

    def in_utf8(self) -> "Source":
        if (encoding := self.spelling.encoding) is None:
            return self
        try:
            with open(scratch_path(self._cleanup), "w", encoding="utf-8", newline="") as copy:
                shutil.copyfileobj(io.TextIOWrapper(self.open(), encoding=encoding, newline=""), copy)
        except LookupError:
            raise UsageError(f"--encoding {encoding} is not a known encoding; try cp1252, latin-1 or utf-16") from None
        except UnicodeError as error:
            raise UsageError(f"the file is not in --encoding {encoding}: {error}") from None
        return Source(copy.name, self.spelling, self._cleanup)

    def rewritten(self, rows: Iterable[Iterable[object]], delimiter: str) -> "Source":
        """A table that Arrow cannot parse, as one that it can."""
        with open(scratch_path(self._cleanup), "w", encoding="utf-8", errors="surrogateescape", newline="") as copy:
            csv.writer(copy, delimiter=delimiter).writerows(rows)
        return Source(copy.name, self.spelling, self._cleanup)


def scratch_path(cleanup: ExitStack) -> str:
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="quantab-", ignore_cleanup_errors=True))
    return os.path.join(folder, "input")


def gunzipped(path: str | pa.NativeFile) -> pa.NativeFile:
    file = pa.OSFile(os.fsencode(path)) if isinstance(path, str) else path
    zipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    return pa.CompressedInputStream(file, "gzip") if zipped else file
