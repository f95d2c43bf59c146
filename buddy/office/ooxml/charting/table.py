"""The numbers of a chart in a deck or a Word file, as the model gives them, and the workbook that holds them."""

import datetime
import io
import math
import re
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.charts import Cells, Series
from buddy.office.ooxml.text.operations import clean
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.references import Area, Place

_NUMBER = re.compile(r"(-?)[$€£¥￥]?((?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(?:\.([0-9]+))?)(%?)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_EPOCH = datetime.date(1899, 12, 30)
_MOST_SERIES = 255
_FORM = 'values is a row of headings, then a row for each category: [["", "2025", "2026"], ["North", 30, 34]].'


def _cell(value: object) -> str | float | None:
    if isinstance(value, str):
        return clean(value).strip()
    if value is None or (isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf):
        return value
    raise ValueError("a cell holds text, a number or null")


Values = Annotated[list[list[Annotated[str | float | None, PlainValidator(_cell)]]], Field(max_length=10_000)]


@dataclass(frozen=True)
class Column:
    name: str
    figures: list[float | None]
    number_format: str = "General"


@dataclass(frozen=True)
class DataTable:
    corner: str
    categories: list[str] | list[float]
    columns: list[Column]
    category_format: str = "General"

    def rows(self) -> list[list[Any]]:
        body = zip(self.categories, *(column.figures for column in self.columns), strict=True)
        return [[self.corner or None, *(column.name for column in self.columns)], *map(list, body)]

    def series(self, sheet: str = "Sheet1", origin: Place = (1, 1), *, by_rows: bool = False) -> list[Series]:
        """Return the series as they refer to a sheet on which the table starts at `origin`."""
        count = len(self.categories)

        def formula(column: int, first: int, last: int) -> str:
            area = Area(column, first, column, last) if by_rows else Area(first, column, last, column)
            return tokenizer.absolute(sheet, area.moved(*origin))

        is_numeric = not isinstance(self.categories[0], str)
        categories = Cells(
            formula(0, 1, count), list(map(_text, self.categories)), is_numeric, self.category_format, count
        )
        return [
            Series(
                Cells(formula(number, 1, count), list(map(_text, column.figures)), True, column.number_format, count),
                Cells(formula(number, 0, 0), [column.name], count=1),
                categories,
            )
            for number, column in enumerate(self.columns, 1)
        ]

    def workbook(self) -> bytes:
        import openpyxl

        book = openpyxl.Workbook()
        sheet = book.worksheets[0]
        sheet.title = "Sheet1"
        for row in self.rows():
            sheet.append(row)
        codes = [self.category_format, *(column.number_format for column in self.columns)]
        for code, cells in zip(codes, sheet.columns, strict=True):
            for cell in cells:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # or a label that starts with = would be a formula
                else:
                    cell.number_format = code
        book.save(saved := io.BytesIO())
        return saved.getvalue()


def data_table(values: list[list[str | float | None]], numeric_format: str = "") -> DataTable:
    """Return the model's rows as a table. With `numeric_format`, categories that are all numbers or dates stay so."""
    if len(values) < 2 or not 1 < len(values[0]) <= _MOST_SERIES + 1:
        raise DocumentError(f"A chart needs 1 to {_MOST_SERIES} series and a category. {_FORM}", "bad_arguments")
    header, *rows = values
    if uneven := [row for row in rows if len(row) != len(header)]:
        raise DocumentError(
            f"The row {uneven[0]} must have {len(header)} cells, as the first has. {_FORM}", "bad_arguments"
        )
    columns = [_column(_text(name), [row[at] for row in rows]) for at, name in enumerate(header[1:], 1)]
    columns = [replace(one, number_format=_finest(one.number_format, columns)) for one in columns]
    if all(figure is None for column in columns for figure in column.figures):
        raise DocumentError(f"A chart needs numbers. {_FORM}", "bad_arguments")
    labels = [_text(row[0]) for row in rows]
    numbers = [number for label in labels if (number := _position(label)) is not None] if numeric_format else []
    if len(numbers) == len(labels):
        is_dated = numeric_format == "General" and _DAY.fullmatch(labels[0])
        return DataTable(_text(header[0]), numbers, columns, "yyyy-mm-dd" if is_dated else numeric_format)
    return DataTable(_text(header[0]), labels, columns)


def _column(name: str, cells: list[str | float | None]) -> Column:
    """Return a series. Figures that are written as text, such as "1,200" or "12.5%", give it their format."""
    written = {cell: _NUMBER.fullmatch(cell) for cell in cells if isinstance(cell, str) and cell}
    found = {cell: number for cell, number in written.items() if number}
    if wrong := [cell for cell in written if cell not in found]:
        raise DocumentError(f"{wrong[0]!r} in the series {name!r} is not a plain number.", "bad_arguments")
    figures = [(_value(found[cell]) if cell else None) if isinstance(cell, str) else cell for cell in cells]
    percents = [bool(found.get(cell) and found[cell][4]) if isinstance(cell, str) else False for cell in cells if cell]
    if any(percents) and not all(percents):
        raise DocumentError(f"Either all or none of the series {name!r} must be percentages.", "bad_arguments")
    decimals = max((len(number[3] or "") for number in found.values()), default=0)
    is_written = found and all(isinstance(cell, str) for cell in cells if cell)
    code = f"#,##0.{'0' * decimals}".rstrip(".") + "%" * any(percents) if is_written else "General"
    return Column(name, figures, code)


def _finest(code: str, columns: list[Column]) -> str:
    """Return the format with the most decimals among those like this one, so that neighbouring labels agree."""
    alike = (one.number_format for one in columns if one.number_format[-1] == code[-1])
    return max(alike, key=len)


def _value(number: re.Match[str]) -> float:
    return float(number[1] + number[2].replace(",", "") + "e-2" * len(number[4]))


def _position(label: str) -> float | None:
    """Return a category's place on an axis of numbers or dates."""
    try:
        number = (datetime.date.fromisoformat(label) - _EPOCH).days if _DAY.fullmatch(label) else float(label)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _text(cell: str | float | None) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else f"{cell:.15g}"
