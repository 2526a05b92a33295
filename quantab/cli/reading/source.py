"""One file as UTF-8 or binary that can be read more than once, and what is known of how it is written."""

import csv
import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import pyarrow as pa

from quantab.cli.messages import UsageError

HEAD_BYTES, HEAD_ROWS = 1 << 20, 100
LONGEST_LINE = 16 * 10**6
GZIP = b"\x1f\x8b"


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
        with gunzipped(file := pa.OSFile(os.fsencode(path))) as stream:
            self.head: bytes = stream.read(HEAD_BYTES)
            self.heads: float = file.size() / max(1, file.tell())  # how many such the whole file is
        self.is_cut = len(self.head) == HEAD_BYTES
        self.text = self.head.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")
        self.first_lines = [
            line for line in self.text.split("\n", HEAD_ROWS)[:HEAD_ROWS] if line.strip()[:1] not in "#"
        ]

    def open(self) -> pa.NativeFile:
        return gunzipped(pa.OSFile(os.fsencode(self.path)))

    def lines(self) -> Iterator[str]:
        """Any byte that is not UTF-8 is kept as a lone surrogate, for a later check to point at."""
        text = io.TextIOWrapper(self.open(), encoding="utf-8-sig", errors="surrogateescape")
        while line := text.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE:
                raise UsageError(f"the file has a line that is over {LONGEST_LINE // 10**6} MB long")
            yield line

    def decoded(self, encoding: str) -> "Source":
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


def gunzipped(file: pa.NativeFile) -> pa.NativeFile:
    zipped = file.read(2) == GZIP
    file.seek(0)
    return pa.CompressedInputStream(file, "gzip") if zipped else file
