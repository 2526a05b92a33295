"""From a name to the files that it stands for: those of a pipe, a folder, a compressed file or an archive."""

import lzma
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from quantab.cli.messages import UsageError, listed, tell, warn
from quantab.cli.reading.source import HEAD_BYTES, gunzipped, scratch_path

LEAST_ROOM, MOST_GROWTH, MOST_DEPTH = 256 * 10**6, 100, 4
CODECS = {rb"BZh\d1AY": "bz2", rb"\x28\xb5\x2f\xfd": "zstd", rb"\x04\x22\x4d\x18": "lz4", rb"\xfd7zXZ": "xz"}
ZIP, TAR = rb"PK\x03\x04", rb"(?s:.{257})ustar[ \0]"
NOT_STREAMED = b"|".join([*CODECS, ZIP, TAR, rb"PAR1\x15|ARROW1\0|\xd0\xcf\x11\xe0|\x1f\x8b"])
MONTH = "(jan|feb)(r?uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sep|oct|nov|dec)(t|(t?em|o)ber)?"
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
HIDDEN = re.compile(r"(^|/)(\.(?!\.?/)|~\$|__MACOSX/|_SUCCESS$|Thumbs\.db$|desktop\.ini$)")
NO_TABLE = re.compile(r"(^|/)(_|(readme|licen[cs]e)(\.txt)?$)|\.(md|names|pdf)$", re.IGNORECASE)
OUT_OF_ORDER = re.compile(rf"(?i)(?<![a-z])({MONTH})(?![a-z])|(?<!\d)\d\d?[-_.]\d\d?[-_.](19|20)\d\d(?!\d)")


class File(NamedTuple):
    name: str
    path: str
    partitions: dict[str, str]  # from folders such as site=north


def files_of(name: str, cleanup: ExitStack) -> list[File]:
    files = [File(name, name, {})]
    if name != "-" and os.path.isdir(name):
        inside = [path.relative_to(name).as_posix() for path in Path(name).rglob("*") if path.is_file()]
        files = _tables(files[0], inside, lambda member: os.path.join(name, member))
    elif name == "-" or not os.path.isfile(name):
        files = [File("standard input" if name == "-" else name, scratch_path(cleanup), {})]
        with open(files[0].path, "wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer if name == "-" else cleanup.enter_context(open(name, "rb")), copy)  # noqa: SIM115
    return [table for file in files for table in Unpacker(file, cleanup).unpacked(file)]


def _tables(holder: File, members: Iterable[str], path_of: Callable[[str], str]) -> list[File]:
    """In order of their names, with day-2 before day-10."""
    files, shown = [], (member for member in members if not HIDDEN.search(member))
    for member in sorted(shown, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(30), name)):
        if NO_TABLE.search(member):
            tell(f"Passed over {member}.")
        else:
            partitions = {unquote(key): unquote(value) for key, value in re.findall(r"([^/=]+)=([^/]*)/", member)}
            files.append(File(os.path.join(holder.name, member), path_of(member), holder.partitions | partitions))
    if sum(bool(OUT_OF_ORDER.search(file.name.removeprefix(holder.name))) for file in files) > 1:
        names = listed([os.path.basename(file.name) for file in files], 4)
        warn(
            f"files are read in order of name ({names}), which may not be that of their dates; else list them in order"
        )
    if not files:
        raise UsageError(f"cannot read {holder.name}: it holds no table")
    return files


class Unpacker:
    """Unpacks one file to temporary ones, within a limit. Text in gzip is left to be read as a stream."""

    def __init__(self, file: File, cleanup: ExitStack) -> None:
        self._name, self._cleanup = file.name, cleanup
        self._room = self._limit = max(LEAST_ROOM, MOST_GROWTH * os.path.getsize(file.path))

    def unpacked(self, file: File, depth: int = 0) -> list[File]:
        if depth > MOST_DEPTH:
            raise UsageError(f"{self._name} is packed more than {MOST_DEPTH} times over; unpack it first")
        with gunzipped(file.path) as stream:
            start = stream.read(512)
        if not re.match(NOT_STREAMED, start):
            return [file]
        import tarfile
        import zipfile

        codec = next((codec for magic, codec in CODECS.items() if re.match(magic, start)), None)
        try:
            if isinstance(stream, pa.CompressedInputStream):
                inside = [file._replace(path=self._copy(gunzipped(file.path)))]
            elif codec:
                stream = lzma.open(file.path) if codec == "xz" else pa.input_stream(file.path, codec)  # noqa: SIM115
                inside = [file._replace(path=self._copy(stream))]
            elif re.match(ZIP, start):
                with zipfile.ZipFile(file.path) as zipped:
                    sizes = {entry.filename: entry.file_size for entry in zipped.infolist() if not entry.is_dir()}
                    self._check(sum(sizes.values()))
                    if WORKBOOK_PARTS & set(sizes):
                        return [file]
                    inside = _tables(file, sizes, lambda member: self._copy(zipped.open(member)))
            elif re.match(TAR, start):
                self._room += os.path.getsize(file.path)  # its members take its place
                with tarfile.open(file.path) as tar:
                    entries = {entry.name: entry for entry in tar if entry.isfile()}
                    inside = _tables(file, entries, lambda member: self._copy(tar.extractfile(entries[member])))
            else:
                return [file]
        except (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError) as error:
            raise UsageError(f"cannot read {file.name}, which is a damaged archive or workbook: {error}") from None
        except RuntimeError:
            raise UsageError(f"{file.name} needs a password, or is packed in a rare way; unpack it first") from None
        return [table for member in inside for table in self.unpacked(member, depth + 1)]

    def _copy(self, stream: Any) -> str:
        with stream, open(scratch_path(self._cleanup), "wb") as copy:
            while block := stream.read(HEAD_BYTES):
                self._check(len(block))
                self._room -= copy.write(block)
        return copy.name

    def _check(self, size: int) -> None:
        if size > self._room:
            raise UsageError(
                f"{self._name} unpacks to more than {self._limit // 10**6:,} MB, and the limit is {MOST_GROWTH} times "
                f"a file's size or {LEAST_ROOM // 10**6} MB; if you trust it, unpack it first"
            )
