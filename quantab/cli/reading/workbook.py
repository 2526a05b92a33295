"""Excel and OpenDocument workbooks. A sheet is read as the CSV that it would be saved as."""

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from quantab.cli.messages import UsageError, listed, quoted, warn
from quantab.cli.reading.delimited import Delimited
from quantab.cli.reading.dialect import Dialect
from quantab.cli.reading.source import Source


def open_workbook(source: Source) -> Delimited | None:
    try:
        with open(source.path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        name = source.spelling.sheet
        if name is None or len(book.sheet_names) == 1:
            usual = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
            shown = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == usual]
            name = next((name for name in shown if book.get_sheet_by_name(name).height), book.sheet_names[0])
            if others := [other for other in shown if other != name and book.get_sheet_by_name(other).height]:
                warn(f"only the sheet {quoted(name)} is read; --sheet chooses another: {listed(others)}")
        elif name not in book.sheet_names:
            raise UsageError(f"--sheet: the workbook has no sheet {quoted(name)}; it has {listed(book.sheet_names)}")
        sheet = book.get_sheet_by_name(name)
    except CalamineError as error:
        raise UsageError(f"the file is no workbook that can be read: {error}") from None
    if not sheet.height:
        return None
    # A workbook has only floats, but a label or a code that it shows as 3 is not 3.0.
    rows = ([int(c) if isinstance(c, float) and c.is_integer() else c for c in row] for row in sheet.iter_rows())
    source = source.rewritten(rows, ",")
    return Delimited(source, Dialect(source, ",", '"'), trusted=True)
