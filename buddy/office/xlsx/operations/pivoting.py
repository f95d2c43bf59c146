"""Adding a pivot table. This writes its definition and fixed captions; a refresh then does the rest."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from buddy.office.errors import DocumentError
from buddy.office.operation import Example
from buddy.office.xlsx import calculation, lists, tables, text_fit
from buddy.office.xlsx.operations.contents import delete_pivots
from buddy.office.xlsx.operations.fields import Choice, OnSheet, as_list
from buddy.office.xlsx.pivots import source
from buddy.office.xlsx.pivots.building import Builder, Summary
from buddy.office.xlsx.pivots.definitions import all_pivots
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_ROWS_SHOWN, _COLUMNS_SHOWN = 40, 16
_Names = Annotated[list[str], BeforeValidator(as_list)]
_Periods = Annotated[list[Literal["year", "quarter", "month", "day"]], BeforeValidator(as_list), Field(min_length=1)]


def _summary(given: object) -> object:
    return {"field": given} if isinstance(given, str) else given


def _choices(given: object) -> object:
    return given if isinstance(given, dict) else {str(name): [] for name in as_list(given)}


class AddPivot(OnSheet):
    """Makes a real pivot table of `data`, a range with its headings or a table's name, in place of any at `at`."""

    op = "pivot"
    example: ClassVar[Example] = {
        "data": "Data!A:F", "sheet": "Report", "at": "A3", "rows": ["Date"], "columns": ["Team"], "values": ["Cost"],
        "group": {"Date": "month"},
    }  # fmt: skip
    data: str
    at: str
    rows: _Names = Field(default=[], description="headings, the outermost first")
    columns: _Names = Field(default=[])
    values: Annotated[list[Annotated[Summary, BeforeValidator(_summary)]], BeforeValidator(as_list)] = Field(
        min_length=1,
        description='a heading, or {"field": "Cost", "function": sum, count, average, max or min, "name": its caption, '
        '"number_format", "percent_of": total, row or column}',
    )
    filters: Annotated[dict[str, Annotated[list[Choice], BeforeValidator(as_list)]], BeforeValidator(_choices)] = Field(
        default={}, description='["Region"] offers a choice above the table; {"Region": ["North"]} shows only those'
    )
    group: dict[str, _Periods] = Field(default={}, description="one or a list of year, quarter, month and day")
    largest_first: bool = Field(False, description="sorts the rows by the first value")


def add_pivot(book: Workbook, edit: AddPivot, report: Report) -> None:
    sheet, at = book.locate(edit.sheet, edit.at)
    data_sheet, area = _data(book, sheet, edit, report)
    there = [pivot for pivot in all_pivots(book) if pivot.sheet_name == sheet.name and at.corner in pivot.places()]
    delete_pivots(book, sheet, there, report)
    listed = source.read(book, data_sheet, area)
    labels = [value for column in listed.columns[:2] for value in column.values.values() if isinstance(value, str)]
    if totals := list(filter(lists.TOTAL.fullmatch, labels)):
        report.note(f"The source has rows such as {totals[0]!r}. If they are subtotals, they count twice: delete them.")
    builder = Builder(book, data_sheet, area, listed, tables.all_tables(book).get(edit.data.lower()))
    builder.arrange(edit.rows, edit.columns, list(edit.filters), edit.group)
    builder.summarise(edit.values, edit.largest_first, report)
    pivot = builder.place(sheet, at.corner, edit.filters, report)
    where = label(sheet, pivot.area)
    report.did(tr("{range}: pivot table of {data}", range=where, data=label(data_sheet, area)))
    report.note(f"The pivot table is at {where}, and reads {label(data_sheet, area)}.")
    report.note(_shown(book, sheet, pivot.area))


def _data(book: Workbook, sheet: Sheet, edit: AddPivot, report: Report) -> tuple[Sheet, Area]:
    """Return the list, without a total at its end. Where the sheet is still empty, `data` is on the first."""
    data_sheet, area = lists.locate(book, edit.sheet if sheet.rows else None, edit.data)
    if any(data_sheet.formulas(area)):
        calculation.current_values(book, data_sheet, area, report)
    if area.height > 2 and lists.is_total(book, data_sheet, area, area.bottom):
        report.note(f"Row {area.bottom} of {data_sheet.name} is a total, so the pivot table leaves it out.")
        area = area._replace(bottom=area.bottom - 1)
    if area.height < 2:
        raise DocumentError(f"{label(data_sheet, area)} has no rows under its headings.", "bad_arguments")
    return data_sheet, area


def _shown(book: Workbook, sheet: Sheet, area: Area) -> str:
    rows = list(area.rows)
    rows[_ROWS_SHOWN - 1 : -1] = []
    cells = ((row, (text_fit.shown(book, sheet.get(row, at)) for at in area.columns[:_COLUMNS_SHOWN])) for row in rows)
    return "\n".join(f"[{row}] {' | '.join(texts)}" for row, texts in cells)
