"""Parquet, Feather and ORC. A struct's fields become columns named outer.inner."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from quantab.cli.messages import UsageError
from quantab.cli.reading.cells import NOMINAL, Batch, Format, flattened, plain, rows_in_a_batch
from quantab.cli.reading.source import Source


class Columnar(Format):
    def __init__(self, source: Source) -> None:
        self._source, self._file = source, None
        if source.head.startswith(b"PAR1"):
            self._file = pyarrow.parquet.ParquetFile(source.open())
        schema = self._file.schema_arrow if self._file else self._other().schema
        self.rows = self._file.metadata.num_rows if self._file else None
        stored = schema.pandas_metadata or {}
        # pandas stores its index last, where it would be taken for the label.
        index = stored.get("index_columns", [])
        self.names = sorted(flattened(pa.Table.from_batches([], schema)).column_names, key=lambda n: n not in index)
        coded = {column["name"] for column in stored.get("columns", []) if column["pandas_type"] == "categorical"}
        self.declared = {place: NOMINAL for place, name in enumerate(self.names) if name in coded}
        if len(set(self.names)) < len(self.names):
            raise UsageError("two columns have the same name; rename one")

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        names = {place: self.names[place] for place in columns}
        coded = [name for place, name in names.items() if place == self.coded and self._is_coded(name)]
        row, size = 1, rows_in_a_batch(len(columns))
        if self._file:
            # Without a buffer size, a whole row group is read at once, and that may be the whole file.
            file = pyarrow.parquet.ParquetFile(
                self._source.open(), read_dictionary=coded, buffer_size=1 << 16, pre_buffer=False
            )
            parts = file.iter_batches(size, columns=list(names.values()), use_threads=False)
        else:
            parts = (whole.slice(at, size) for whole in self._other() for at in range(0, len(whole), size))
        for part in filter(len, parts):
            table = flattened(pa.Table.from_batches([part]))
            cells = {at: table[name].chunk(0) if name in coded else plain(table[name]) for at, name in names.items()}
            yield cells, range(row, row + len(table))
            row += len(table)

    def _is_coded(self, name: str) -> bool:
        """Whether Arrow can hand on this column's dictionary, which it cannot if any page is stored as deltas."""
        if not self._file or name not in (paths := [column.path for column in self._file.schema]):
            return False
        place, metadata = paths.index(name), self._file.metadata
        encodings = [metadata.row_group(group).column(place).encodings for group in range(metadata.num_row_groups)]
        return self._file.schema[place].logical_type.type == "STRING" and "DELTA" not in str(encodings)

    def _other(self) -> Any:
        if self._source.head.startswith(b"\xff"):
            return pa.ipc.open_stream(self._source.open())
        from pyarrow import dataset

        kind = "orc" if self._source.head.startswith(b"ORC") else "feather"
        return dataset.dataset(self._source.path, format=kind).scanner(batch_readahead=1).to_reader()
