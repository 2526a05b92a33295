"""The envelope of a snapshot: a JSON document with runs of bytes beside it. docs/snapshot-format.md describes it.

0       8         12       20      28         28+d
| magic | version | length |   d   | document | runs of bytes | CRC-32 of all before |
"""

import json
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from quantab.snapshot._spool import Spool

MAGIC = b"\x89QTAB\r\n\x1a"  # a transfer in text mode changes it
VERSION = 1
HEADER = struct.Struct("<8sIQQ")
CHECKSUM = struct.Struct("<I")

Bytes = bytes | bytearray | memoryview


class SnapshotError(ValueError):
    """The bytes are not a snapshot that this release can load."""

    __module__ = "quantab"


def write(root: Any, describe: Callable[[Any], Any]) -> Iterator[Bytes]:
    """Give the pieces of a snapshot. `describe` gives the JSON form of an object that has none."""
    runs: list[Bytes | Spool] = []

    def default(value: Any) -> Any:
        if not isinstance(value, bytes | bytearray | Spool):
            return describe(value)
        runs.append(value)
        return {"$bytes": len(value)}

    text = json.dumps(root, default=default, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    document = text.encode("utf-8", "surrogatepass")
    length = HEADER.size + len(document) + sum(map(len, runs)) + CHECKSUM.size
    return _with_checksum([HEADER.pack(MAGIC, VERSION, length, len(document)), document, *runs])


def _with_checksum(parts: list[Bytes | Spool]) -> Iterator[Bytes]:
    checksum = 0
    for part in parts:
        for piece in part.pieces() if isinstance(part, Spool) else [part]:
            checksum = zlib.crc32(piece, checksum)
            yield piece
    yield CHECKSUM.pack(checksum)


def check_header(start: Bytes, size: int) -> int:
    """Check the first bytes of a snapshot of `size` bytes, and give the length of its document."""
    if not MAGIC.startswith(start[: len(MAGIC)]):
        raise SnapshotError(f"not a quantab snapshot: it starts with {bytes(start[: len(MAGIC)])!r}, not {MAGIC!r}")
    if size < HEADER.size:
        raise SnapshotError(f"the snapshot is truncated: it has {size} bytes, and its header alone takes {HEADER.size}")
    _, version, length, document = HEADER.unpack_from(start)
    if version > VERSION:
        raise SnapshotError(
            f"the snapshot is too new: it has format version {version}, and this release reads up to {VERSION}; "
            "upgrade quantab"
        )
    if size < length:
        raise SnapshotError(f"the snapshot is truncated: expected {length:,} bytes, found {size:,}")
    if size > length or not version or HEADER.size + document + CHECKSUM.size > length:
        raise SnapshotError(f"the snapshot is corrupt or altered: its header does not fit its {size:,} bytes")
    return int(document)


def read(data: memoryview) -> Any:
    """Give the document, with a view of each run of bytes in its place."""
    position = HEADER.size + check_header(data[: HEADER.size], len(data))
    body = data[: -CHECKSUM.size]
    (expected,), found = CHECKSUM.unpack(data[-CHECKSUM.size :]), zlib.crc32(body)
    if expected != found:
        raise SnapshotError(f"the snapshot is corrupt or altered: its checksum is {found:08x}, not {expected:08x}")

    def take_run(node: dict[str, Any]) -> Any:
        nonlocal position
        if "$bytes" not in node:
            return node
        size = node["$bytes"]
        if type(size) is not int or not 0 <= size <= len(body) - position:
            raise ValueError(f"expected a run of {size!r} bytes, found {len(body) - position:,}")
        position += size
        return body[position - size : position]

    document = str(body[HEADER.size : position], "utf-8", "surrogatepass")
    root = json.loads(document, object_hook=take_run, parse_constant=_refuse_constant)
    if position != len(body):
        raise ValueError(f"{len(body) - position:,} bytes are left over")
    return root


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")
