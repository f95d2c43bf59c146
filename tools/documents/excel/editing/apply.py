"""Applies a list of edits to a workbook."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from buddy.toolkit.editors import Edited, Operation, numbered

from . import (
    calculation,
    chart_values,
    charts,
    checks,
    contents,
    copying,
    formatting,
    highlighting,
    layout,
    resizing,
    sheet_list,
    shifting,
    sorting,
    tables,
)
from . import operations as op
from .deferral import deferring
from .protection import Protection
from .report import Report
from .sweep import sweep
from .workbook import Workbook

_ACTIONS: dict[type[Operation], Callable[[Workbook, Any, Report], None]] = {
    op.Set: contents.set_values,
    op.Fill: contents.fill_formula,
    op.Clear: contents.clear,
    op.Copy: copying.copy_range,
    op.Format: formatting.format_cells,
    op.Highlight: highlighting.highlight,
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
    report, protection = Report(book), Protection(book)
    for number, edit in deferring(book, _steps(edits)):
        with numbered(number, edit):
            if not isinstance(edit, op.Set | op.Format):
                resizing.follow_tables(book, report)
            protection.before(edit)
            _ACTIONS[type(edit)](book, edit, report)
            for sheet in list(book.touched.values()):
                tables.match_definitions(book, sheet)
                protection.after(edit, sheet)
            book.touched.clear()
    resizing.follow_tables(book, report)
    calculation.calculate(book, report)
    checks.check_sums(book, report)
    checks.check_drop_downs(book, report)
    sweep(book, report)
    chart_values.refresh(book)
    _fit_new_sheets(book, {edit.name for edit in edits if isinstance(edit, op.AddSheet)})
    _warn_of_macros(book, report, renamed=any(isinstance(edit, op.RenameSheet | op.DeleteSheet) for edit in edits))
    question = protection.question(report)
    return Edited(book.save(), report.summary(), report.before(), report.after(), question)


def _steps(edits: Sequence[Operation]) -> Iterator[tuple[int, Operation]]:
    """Yield each edit with its number. Rows that are deleted from a sheet one after another go in one step."""

    def run_of(entry: tuple[int, Operation]) -> object:
        return entry[1].sheet if isinstance(entry[1], op.DeleteRows) else entry[0]

    for _, run in itertools.groupby(enumerate(edits, 1), run_of):
        (number, edit), *rest = entries = list(run)
        deletions = [(at, one) for at, one in entries if isinstance(one, op.DeleteRows)]
        yield number, shifting.joined_deletions(deletions) if rest else edit


def _fit_new_sheets(book: Workbook, names: set[str]) -> None:
    for sheet in book.loaded.values():
        for column in sheet.used().columns if sheet.name in names else ():
            if not sheet.column_settings(column):
                layout.widen(sheet, column, layout.fitting_width(book, sheet, column))


def _warn_of_macros(book: Workbook, report: Report, renamed: bool) -> None:
    moved = any(sheet.rearranged for sheet in book.loaded.values())
    if book.package.related(book.part, "vbaProject") and (renamed or moved):
        report.note("The macros are unchanged, so any that name moved cells or sheets need checking.")
