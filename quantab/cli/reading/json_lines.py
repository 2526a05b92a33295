"""JSON Lines: one object a line. A nested object's fields become columns named outer.inner."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from quantab.cli.messages import UsageError, counted, quoted, warn_once
from quantab.cli.reading.cells import Batch, Format, flattened, plain
from quantab.cli.reading.source import LONGEST_LINE, Source

BLOCK_BYTES = 1 << 22


class JsonLines(Format):
    may_lack_columns = True

    def __init__(self, source: Source) -> None:
        self._source = source
        if _is_one_table(source):
            raise UsageError(
                "the file is one JSON object that holds a whole table; write one object a line, "
                'as pandas does with to_json(orient="records", lines=True)'
            )
        self._texts = pa.schema([])
        first, rows = next(self._blocks())
        self.names = list(first)
        self._named_by = len(rows)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        for fields, rows in self._blocks():
            for name in sorted(fields.keys() - self.names):
                warn_once(f"field {quoted(name)} is left out, as the first {counted(self._named_by, 'row')} lack it")
            absent = pa.nulls(len(rows), pa.string())
            yield {place: plain(fields.get(self.names[place], absent)) for place in columns}, rows

    def _blocks(self) -> Iterator[tuple[dict[str, pa.Array], range]]:
        """Blocks are typed one by one, so a column may be whole numbers or null at first and fractions later."""
        stream = io.BufferedReader(self._source.open())
        row = 1
        while block := (stream.read(BLOCK_BYTES) + stream.readline(LONGEST_LINE)).removeprefix(codecs.BOM_UTF8):
            rows = range(row, row + block.count(b"\n") + (not block.endswith(b"\n")))
            yield self._typed(block, rows) or _as_text(block, rows), rows
            row = rows.stop

    def _typed(self, block: bytes, rows: range) -> dict[str, pa.Array] | None:
        """Arrow's reading of a block, unless it has blank lines, a field of mixed types or a mistake."""
        as_written = pyarrow.json.ParseOptions(explicit_schema=self._texts)
        try:
            table = pyarrow.json.read_json(pa.BufferReader(block), parse_options=as_written)
            table.validate(full=True)
            schema, table = table.schema, flattened(table)
        except (pa.ArrowInvalid, UnicodeError):
            return None
        if any(map(pa.types.is_timestamp, table.schema.types)):  # Arrow respells dates, which may be labels or keys
            self._texts = pa.schema(_text_fields(schema))
            fields = self._typed(block, rows)
            return fields and {name: fields[name] for name in table.column_names}  # a schema's fields come first
        return dict(zip(table.column_names, table.columns, strict=True)) if len(table) == len(rows) else None


def _text_fields(fields: Iterable[pa.Field]) -> Iterator[pa.Field]:
    """The fields that the file has as strings, at any depth."""
    for field in fields:
        if pa.types.is_struct(field.type):
            yield field.with_type(pa.struct(_text_fields(field.type)))
        elif pa.types.is_timestamp(field.type) or pa.types.is_string(field.type):
            yield field.with_type(pa.string())


def _is_one_table(source: Source) -> bool:
    """Whether the only line holds nothing but lists, or objects that all have the same fields."""
    if b"\n" in source.head.strip():
        return False
    lines = source.lines()
    try:
        parts = list(json.loads(next(lines) + next(lines, "")).values())
    except (ValueError, RecursionError, AttributeError):
        return False
    are_alike = len(parts) > 1 and all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts)
    return are_alike or {type(part) for part in parts} == {list}


def _as_text(block: bytes, rows: range) -> dict[str, pa.Array]:
    records = []
    for row, line in zip(rows, block.decode(errors="surrogateescape").split("\n"), strict=False):
        try:
            record = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UsageError(f"row {row}: {quoted(line.strip())} is not a JSON object on one line")
        records.append(dict(_flattened(record)))
    names = dict.fromkeys(name for record in records for name in record)
    return {name: pa.array([record.get(name) for record in records], pa.binary()) for name in names}


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, bytes | None]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value is None or value != value:
            yield prefix + name, None
        else:
            # A whole number is spelled as Arrow spells it, so that a label is the same in every block.
            text = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
            yield prefix + name, text.encode(errors="surrogateescape")
