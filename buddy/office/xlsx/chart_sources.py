"""The series that a chart makes of a range of cells."""

from buddy.office.errors import DocumentError
from buddy.office.ooxml.charts import Cells, Series
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.operations.contents import bounded
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import label, value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_MOST_SERIES = 255
_YEARS = range(1900, 2101)
_Line = tuple[Sheet, Area]
"""A column of the data, or a row."""


def series_of(book: Workbook, sheet: str | None, data: str, *, by_rows: bool, header: bool | None) -> list[Series]:
    """Return the series with their names. `chart_values` copies the other cells in once they are calculated."""
    lines = _lines(book, sheet, data, by_rows)
    labels, numbers = (lines[0], lines[1:]) if lines[1:] else (None, lines)
    for source, area in numbers:
        if not any(cell.formula or isinstance(book.value(cell), float) for _, cell in source.cells(area)):
            advice = 'Give a column of labels and then columns of numbers, skipping others as in "A1:A9,C1:C9".'
            raise DocumentError(f"{label(source, area)} has no numbers to draw. {advice}", "bad_arguments")
    named = numbers[0][1].size > 1 and (_has_headings(book, numbers) if header is None else header)

    def body(source: Sheet, area: Area, numeric: bool = False) -> Cells:
        area = area._replace(left=area.left + named) if by_rows else area._replace(top=area.top + named)
        code = book.styles.number_format(source.style_at(*area.corner))
        numeric = numeric or isinstance(book.value(source.get(*area.corner)), float)
        return Cells(tokenizer.absolute(source.name, area), [""], numeric, code, area.size)

    def name(source: Sheet, area: Area) -> Cells:
        text = value_text(book, source.get(*area.corner))
        return Cells(tokenizer.absolute(source.name, Area.of(*area.corner)), [text], count=1)

    categories = body(*labels) if labels else None
    return [Series(body(*line, numeric=True), name(*line) if named else None, categories) for line in numbers]


def _lines(book: Workbook, sheet: str | None, data: str, by_rows: bool) -> list[_Line]:
    lines: list[_Line] = []
    for part in data.split(","):
        source, area = book.locate(lines[-1][0].name if lines else sheet, part)
        area = bounded(source, area)
        if by_rows:
            lines += [(source, area._replace(top=row, bottom=row)) for row in area.rows]
        else:
            lines += [(source, area._replace(left=column, right=column)) for column in area.columns]
    if len(lines) > _MOST_SERIES or len({area.size for _, area in lines}) > 1:
        raise DocumentError(f"Give up to {_MOST_SERIES} series of data, all of one length.", "bad_arguments")
    return lines


def _has_headings(book: Workbook, lines: list[_Line]) -> bool:
    """Tell whether the series start with their names, which are text, or years that follow one another."""
    firsts = [book.value(sheet.get(*area.corner)) for sheet, area in lines]
    years = sorted(int(first) for first in firsts if isinstance(first, float) and first in _YEARS)
    are_years = len(years) == len(firsts) > 1 and years == list(range(years[0], years[0] + len(years)))
    return are_years or any(isinstance(first, str) for first in firsts)
