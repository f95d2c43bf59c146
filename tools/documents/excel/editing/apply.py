"""Applies a list of edits to a workbook."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from buddy.toolkit.editors import Edited, Operation, numbered

from . import (
    calculation,
    chart_values,
    charts,
    contents,
    copying,
    formatting,
    holders,
    layout,
    sheet_list,
    shifting,
    sorting,
    tables,
)
from . import operations as op
from .report import Report
from .workbook import Workbook

_ACTIONS: dict[type[Operation], Callable[[Workbook, Any, Report], None]] = {
    op.Set: contents.set_values,
    op.Fill: contents.fill_formula,
    op.Clear: contents.clear,
    op.Copy: copying.copy_range,
    op.Format: formatting.format_cells,
    op.Highlight: formatting.highlight,
    op.Widths: formatting.set_widths,
    op.Freeze: formatting.freeze,
    op.Sort: sorting.sort,
    op.InsertRows: shifting.insert_rows,
    op.InsertColumns: shifting.insert_columns,
    op.DeleteRows: shifting.delete_rows,
    op.DeleteColumns: shifting.delete_columns,
    op.Calculate: calculation.calculate_all,
    op.Chart: charts.add_chart,
    op.AddSheet: sheet_list.add_sheet,
    op.RenameSheet: sheet_list.rename_sheet,
    op.CopySheet: sheet_list.copy_sheet,
    op.DeleteSheet: sheet_list.delete_sheet,
}


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    book = Workbook(data)
    report = Report(book)
    for number, edit in enumerate(edits, 1):
        with numbered(number, edit):
            _ACTIONS[type(edit)](book, edit, report)
            for sheet in list(book.loaded.values()):
                tables.match_headers(book, sheet)
    calculation.calculate(book, report)
    chart_values.refresh(book)
    _fit_new_sheets(book, {edit.name for edit in edits if isinstance(edit, op.AddSheet)})
    _warn(book, report, renamed=any(isinstance(edit, op.RenameSheet | op.DeleteSheet) for edit in edits))
    return Edited(book.save(), report.summary(), report.before(), report.after())


def _fit_new_sheets(book: Workbook, names: set[str]) -> None:
    for sheet in book.loaded.values():
        for column in sheet.used().columns if sheet.name in names else ():
            if not sheet.column_settings(column):
                layout.widen(sheet, column, layout.fitting_width(book, sheet, column))


def _warn(book: Workbook, report: Report, renamed: bool) -> None:
    """Of what an edit cannot take along."""
    changed = [sheet for sheet in book.loaded.values() if sheet.edited or sheet.rearranged]
    table_sheets = {name: table.sheet_name for name, table in tables.all_tables(book).items()}
    for source in holders.pivot_sources(book):
        name = source.get("sheet") or table_sheets.get(source.get("name", "").lower())
        if any(name in (sheet.name, None) for sheet in changed):
            report.note(
                "A pivot table may draw on changed cells. It shows its old figures until the user refreshes it."
            )
    if book.package.related(book.part, "vbaProject") and (renamed or any(sheet.rearranged for sheet in changed)):
        report.note("The macros are unchanged, so any that name moved cells or sheets need checking.")
    for sheet in changed:
        if sheet.root.find("{*}sheetProtection[@sheet]") is not None:
            report.note(
                f"The sheet {sheet.name} is protected in Excel, and still is. Tell the user that you changed it."
            )
    if book.package.related("", "origin"):
        report.note("The workbook was signed, and any change makes the signature invalid. Tell the user.")
