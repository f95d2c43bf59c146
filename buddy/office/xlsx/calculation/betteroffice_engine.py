"""The second engine, betteroffice-xlsx, whose results serve only to check the first one's."""

from collections.abc import Sequence

from buddy.office.xlsx.calculation.extract import Entry, Extract, Grid
from buddy.office.xlsx.cells import Error, Value
from buddy.office.xlsx.references import address


def results(extract: Extract, entries: Sequence[Entry], now: float) -> list[Grid]:
    """Add the formulas to the extract, and return their results. A cell that it cannot calculate has None."""
    import betteroffice_xlsx

    for entry in entries:
        extract.put_formula(entry)
    try:
        workbook = betteroffice_xlsx.Workbook.open_recalculated(extract.data(), now_serial=now)
    except betteroffice_xlsx.XlsxError:
        return [[[None]] for _ in entries]

    def value(sheet: str, row: int, column: int) -> Value:
        found = workbook.value(sheet, address(row, column))
        return Error(found) if isinstance(found, betteroffice_xlsx.CellError) else found

    return [[[value(sheet.name, r, c) for c in area.columns] for r in area.rows] for sheet, area, *_ in entries]
