"""Which kind of file a source holds. Its first bytes decide, since a pipe has no name."""

import re

from quantab.cli.messages import UsageError
from quantab.cli.reading.cells import Format
from quantab.cli.reading.delimited import Delimited
from quantab.cli.reading.source import Source
from quantab.cli.reading.sparse import open_sparse

REFUSED = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "is not UTF-8; add --encoding utf-32",
    rb"\xff\xfe|\xfe\xff": "is not UTF-8; add --encoding utf-16",
    rb"7z\xbc\xaf|Rar!\x1a|\x1f\x9d|]\0\0": "is packed with 7z, RAR, compress or lzma; unpack it first",
    rb"SQLite format 3\0|\x89HDF|\x93NUMPY|Obj\x01|FEA1[\0-\x1f]|\x80[\2-\5]": "is an SQLite, HDF5, NumPy, Avro, "
    "Feather 1 or pickle file; write its table as CSV or Parquet",
    rb"(?s).{0,3}\0": "is not UTF-8 text; if it is text, name its encoding, such as --encoding utf-16-le",
    rb"(\xef\xbb\xbf)?\s*\[\s*[\[{\]]": "is a JSON array; write it as JSON Lines, one object a line",
}


def open_format(source: Source) -> Format | None:
    """None for an empty file. A library for one format is imported only when that format is met."""
    if source.head.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff", b"ORC")) and b"\0" in source.head:
        from quantab.cli.reading.columnar import Columnar

        return Columnar(source)
    if source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from quantab.cli.reading.workbook import open_workbook

        return open_workbook(source)
    if source.spelling.encoding is not None:
        source = source.decoded(source.spelling.encoding)
    for magic, problem in REFUSED.items():
        if re.match(magic, source.head):
            raise UsageError(f"the file {problem}")
    if not (start := source.text.lstrip()):
        return None
    if start.startswith("{") or re.match(r'[^\n,;\t|]*\n\s*{"', start):  # also below a title, which it then names
        from quantab.cli.reading.json_lines import JsonLines

        return JsonLines(source)
    if re.match(r"(?:[%#].*+\s*+)*+@(relation|attribute)\s", start, re.IGNORECASE):
        from quantab.cli.reading.weka import Arff

        return Arff(source)
    return open_sparse(source) or Delimited(source)
