"""What quantab writes into Spark's checkpoints. Every later release must give and read the same."""

import base64
import json
import zlib

import pyarrow as pa

from quantab import _core
from quantab.snapshot import dumps, loads


def settings(buckets: int, model: _core.Model, types: dict[str, str], features: list[str], **later: object) -> str:
    """Spell out what cannot change under a checkpoint. An option of a later release counts only once it is set."""
    columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
    # A snapshot turns a user's subclass into the model's own kind.
    released = f"buckets={buckets}; {_spell(loads(dumps(model)))}; {columns}; features {json.dumps(features)}"
    return released + "".join(f"; {name}={value!a}" for name, value in sorted(later.items()) if value is not None)


def _spell(value: object) -> str:
    """A model by the names that snapshots fix. Defaults are left out, so that a release may add a parameter."""
    if not isinstance(value, _core.Model):
        return json.dumps(value)
    defaults = type(value)()._parameters()
    chosen = [f"{name}={_spell(item)}" for name, item in sorted(value._parameters().items()) if item != defaults[name]]
    return f"{type(value).__name__}({', '.join(chosen)})"


def checksum(text: str) -> list[int]:
    """Eight numbers from 0 to 15."""
    return [int(digit, 16) for digit in f"{zlib.crc32(text.encode()):08x}"]


def to_text(data: bytes) -> str:
    """Spark pickles the state anew for each chunk of rows, and is several times quicker with ASCII than with bytes."""
    sink = pa.BufferOutputStream()
    with pa.output_stream(sink, compression="lz4") as stream:
        stream.write(data)
    return base64.b64encode(sink.getvalue()).decode()


def from_text(text: str) -> bytes:
    return bytes(pa.input_stream(pa.py_buffer(base64.b64decode(text)), compression="lz4").read())
