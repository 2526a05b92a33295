"""Excel and OpenDocument workbooks. A sheet is read as the CSV that it would be saved as."""

from collections.abc import Iterator
from dataclasses import replace

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from quantab.cli.messages import UsageError, listed, quoted, warn_once
from quantab.cli.reading.delimited import Delimited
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
                warn_once(f"only the sheet {quoted(name)} is read; --sheet chooses another: {listed(others)}")
        elif name not in book.sheet_names:
            raise UsageError(f"--sheet: the workbook has no sheet {quoted(name)}; it has {listed(book.sheet_names)}")
        sheet = book.get_sheet_by_name(name)
    except CalamineError as error:
        raise UsageError(f"the file is no workbook that can be read: {error}") from None
    if not sheet.height:
        return None
    source.spelling = replace(source.spelling, separator=",", quote='"')
    return Delimited(source.rewritten(_rows(sheet), ","))


def _rows(sheet: CalamineSheet) -> Iterator[list[object]]:
    """Cells merged down a column hold in each of their rows, as for a group. Wider ones are titles."""
    left = (sheet.start or (0, 0))[1]
    merged = {(top, first - left): end for (top, first), (end, last) in sheet.merged_cell_ranges or () if first == last}
    held: dict[int, tuple[int, object]] = {}
    for number, cells in enumerate(sheet.iter_rows()):
        # A workbook has only floats, but a label or a code that it shows as 3 is not 3.0.
        row: list[object] = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
        if merged:
            held |= {at: (merged[number, at], cell) for at, cell in enumerate(row) if (number, at) in merged}
            row = [held[at][1] if at in held and number <= held[at][0] else cell for at, cell in enumerate(row)]
        yield row
