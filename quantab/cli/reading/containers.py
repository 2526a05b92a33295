"""From a name to the files that it stands for: those of a pipe, a folder, a compressed file or an archive."""

import itertools
import lzma
import os
import re
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from quantab.cli.messages import UsageError, listed, tell, warn
from quantab.cli.reading.source import GZIP, HEAD_BYTES, gunzipped, scratch_path
from quantab.cli.reading.times import MONTH

LEAST_ROOM, MOST_GROWTH, MOST_DEPTH = 256 * 10**6, 200, 6
XZ, ZIP, TAR = rb"\xfd7zXZ", rb"PK\x03\x04", rb"(?s:.{257})ustar[ \0]"
CODECS = {GZIP: "gzip", rb"BZh\d(1AY|\x17rE)": "bz2", rb"\x28\xb5\x2f\xfd|P\x2a\x4d\x18": "zstd", rb'\x04"M\x18': "lz4"}
NOT_TEXT = b"|".join([*CODECS, XZ, ZIP, TAR, rb"PAR1\x15|ARROW1\0|ORC[^\w ,;|\t]|\xd0\xcf\x11\xe0"])
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
HIDDEN = re.compile(r"(^|/)(\.(?!\.?/)|~\$|__MACOSX/|_SUCCESS$|Thumbs\.db$|desktop\.ini$)")
NO_TABLE = r"(?i)(^|/)(_|(readme|licen[cs]e)(\.\w+)?$)|((datapackage|metadata)\.json|\.(md|names|pdf|png|jpe?g|html))$"
OUT_OF_ORDER = re.compile(rf"(?i)(?<![a-z]){MONTH}(?![a-z])|(?<!\d)\d\d?[-_.]\d\d?[-_.](19|20)\d\d(?!\d)")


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
        with open(files[0].path, "wb") as copy, sys.stdin.buffer if name == "-" else open(name, "rb") as pipe:
            shutil.copyfileobj(pipe, copy)
    tables = ([file] if _streams(file.path) else Unpacker(file, cleanup).unpacked(file) for file in files)
    return list(itertools.chain.from_iterable(tables))


def _limit(path: str) -> int:
    return max(LEAST_ROOM, MOST_GROWTH * os.path.getsize(path))


def _streams(path: str) -> bool:
    """Gzipped text needs no copy, unless its start or the size in its trailer hints that it is past the limit."""
    with open(path, "rb") as packed:
        if not (start := packed.read(LEAST_ROOM // MOST_GROWTH)).startswith(GZIP):
            return False
        packed.seek(max(0, os.path.getsize(path) - 4))
        size = int.from_bytes(packed.read(), "little")
    stream, room = gunzipped(pa.BufferReader(start)), LEAST_ROOM
    if size > _limit(path) or re.match(NOT_TEXT, stream.read(512)):
        return False
    with suppress(OSError):  # the start alone is cut short
        while room > 0 and (block := stream.read(HEAD_BYTES)):
            room -= len(block)
    return room > 0


def _tables(holder: File, members: Iterable[str], path_of: Callable[[str], str]) -> list[File]:
    """In order of their names, with day-2 before day-10."""
    files, shown = [], {member for member in members if not HIDDEN.search(member)}
    for member in sorted(shown, key=lambda name: (re.sub(r"\d+", lambda run: run[0].zfill(30), name.lower()), name)):
        if member.endswith((".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip")) and member.rpartition(".")[0] in shown:
            warn(f"{member} is read as well as {member.rpartition('.')[0]}; if it is a copy, remove it")
        if re.search(NO_TABLE, member):
            tell(f"Passed over {member}.")
        else:
            partitions = {unquote(key): unquote(value) for key, value in re.findall(r"([^/=]+)=([^/]*)/", member)}
            files.append(File(os.path.join(holder.name, member), path_of(member), holder.partitions | partitions))
    if sum(bool(OUT_OF_ORDER.search(file.name.removeprefix(holder.name))) for file in files) > 1:
        names = listed([os.path.basename(file.name) for file in files], 4)
        warn(f"files are read in order of name ({names}), which may not be that of their dates; else list them")
    if not files:
        raise UsageError(f"cannot read {holder.name}: it holds no table")
    return files


class Unpacker:
    """Unpacks one file to temporary ones, within a limit."""

    def __init__(self, file: File, cleanup: ExitStack) -> None:
        self._name, self._cleanup, self._room = file.name, cleanup, _limit(file.path)

    def unpacked(self, file: File, depth: int = 0) -> list[File]:
        if depth > MOST_DEPTH:
            raise UsageError(f"{self._name} is packed more than {MOST_DEPTH} times over; unpack it first")
        try:
            inside = self._inside(file)
        except (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError) as error:
            raise UsageError(f"cannot read {file.name}, which is a damaged archive or workbook: {error}") from None
        except RuntimeError:
            raise UsageError(f"{file.name} needs a password, or is packed in a rare way; unpack it first") from None
        return [table for member in inside for table in self.unpacked(member, depth + 1)] or [file]

    def _inside(self, file: File) -> list[File]:
        with open(file.path, "rb") as packed:
            start = packed.read(512)
        if re.match(XZ, start):
            return [file._replace(path=self._copy(lzma.open(file.path)))]
        for magic, codec in CODECS.items():
            if re.match(magic, start):
                return [file._replace(path=self._copy(pa.input_stream(pa.OSFile(os.fsencode(file.path)), codec)))]
        if re.match(ZIP, start):
            with zipfile.ZipFile(file.path) as zipped:
                sizes = {entry.filename: entry.file_size for entry in zipped.infolist() if not entry.is_dir()}
                self._check(sum(sizes.values()))
                return [] if WORKBOOK_PARTS & set(sizes) else _tables(file, sizes, lambda n: self._copy(zipped.open(n)))
        if re.match(TAR, start):
            self._room += os.path.getsize(file.path)  # its members take its place
            with tarfile.open(file.path) as tar:
                entries = {entry.name: entry for entry in tar if entry.isfile()}
                return _tables(file, entries, lambda name: self._copy(tar.extractfile(entries[name])))
        return []

    def _copy(self, stream: Any) -> str:
        with stream, open(scratch_path(self._cleanup), "wb") as copy:
            while block := stream.read(HEAD_BYTES):
                self._check(len(block))
                self._room -= copy.write(block)
        return copy.name

    def _check(self, more: int) -> None:
        if more > self._room:
            raise UsageError(
                f"{self._name} unpacks to more than {LEAST_ROOM // 10**6} MB and {MOST_GROWTH} times its size, "
                "which is the limit; if you trust it, unpack it first"
            )
