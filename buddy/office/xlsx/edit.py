"""Applies a list of edits to a workbook."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from buddy.office.operation import Operation, Operations, numbered
from buddy.office.types import Edited
from buddy.office.xlsx import calculation, chart_values, checks, layout_check, resizing, tables
from buddy.office.xlsx.deferral import deferring
from buddy.office.xlsx.operations import (
    annotating,
    charts,
    contents,
    copying,
    exchanging,
    filtering,
    formatting,
    highlighting,
    names,
    pages,
    patching,
    pivoting,
    sheet_list,
    shifting,
    sorting,
    validating,
)
from buddy.office.xlsx.pivots.refresh import refresh_all
from buddy.office.xlsx.protection import Protection
from buddy.office.xlsx.report import Report
from buddy.office.xlsx.sweep import sweep
from buddy.office.xlsx.workbook import Workbook

OPERATIONS = Operations[Callable[[Workbook, Any, Report], None]](
    contents.set_values,
    contents.fill_formula,
    contents.clear,
    copying.copy_range,
    formatting.format_cells,
    highlighting.highlight,
    formatting.set_widths,
    formatting.set_heights,
    formatting.hide,
    formatting.freeze,
    filtering.set_filter,
    filtering.add_table,
    validating.validate,
    names.set_name,
    annotating.set_note,
    annotating.set_picture,
    annotating.add_shape,
    pages.set_up_page,
    pivoting.add_pivot,
    sorting.sort,
    shifting.insert_rows,
    shifting.insert_columns,
    shifting.delete_rows,
    shifting.delete_columns,
    calculation.calculate_all,
    *charts.STEPS,
    sheet_list.add_sheet,
    sheet_list.rename_sheet,
    sheet_list.move_sheet,
    sheet_list.copy_sheet,
    sheet_list.delete_sheet,
    exchanging.append,
    exchanging.split,
    exchanging.export,
    patching.patch,
)


def apply(data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    book = Workbook(data, files)
    report = Report(book)
    outputs = {number: edit for number, edit in enumerate(edits, 1) if isinstance(edit, exchanging.Output)}
    untouched = len(outputs) == len(edits)
    question = "" if untouched else _change(book, edits, report)
    saved = data if untouched else book.save()
    for number, output in outputs.items():
        with numbered(number, output):
            OPERATIONS.function_for(output)(Workbook(saved), output, report)
    return Edited(saved, report.summary(), report.before(), report.after(), question, report.files, untouched)


def _change(book: Workbook, edits: Sequence[Operation], report: Report) -> str:
    """Make the edits of the workbook itself, and return what the user must agree to."""
    protection = Protection(book)
    for number, edit in deferring(book, _steps(edits)):
        with numbered(number, edit):
            if not isinstance(edit, sheet_list.RenameSheet):
                sheet_list.follow_renames(book)
            if not isinstance(edit, contents.Set | formatting.Format):
                resizing.follow_tables(book, report)
            protection.before(edit)
            OPERATIONS.function_for(edit)(book, edit, report)
            for sheet in list(book.touched.values()):
                tables.match_definitions(book, sheet)
                protection.after(edit, sheet)
            book.touched.clear()
    sheet_list.follow_renames(book)
    resizing.follow_tables(book, report)
    calculation.calculate(book, report)
    refresh_all(book, report)
    checks.check_sums(book, report)
    checks.check_drop_downs(book, report)
    sweep(book, report)
    chart_values.refresh(book)
    layout_check.fit_and_check(book, report)
    pages.tell_of_pages(book, report)
    _warn_of_macros(
        book, report, renamed=any(isinstance(edit, sheet_list.RenameSheet | sheet_list.DeleteSheet) for edit in edits)
    )
    return protection.question(report)


def _steps(edits: Sequence[Operation]) -> Iterator[tuple[int, Operation]]:
    """Yield each edit with its number. Rows that are deleted from a sheet one after another go in one step."""

    def run_of(entry: tuple[int, Operation]) -> object:
        return entry[1].sheet if isinstance(entry[1], shifting.DeleteRows) else entry[0]

    changes = (entry for entry in enumerate(edits, 1) if not isinstance(entry[1], exchanging.Output))
    for _, run in itertools.groupby(changes, run_of):
        (number, edit), *rest = entries = list(run)
        deletions = [(at, one) for at, one in entries if isinstance(one, shifting.DeleteRows)]
        yield number, shifting.joined_deletions(deletions) if rest else edit


def _warn_of_macros(book: Workbook, report: Report, renamed: bool) -> None:
    moved = any(sheet.rearranged for sheet in book.loaded.values())
    if book.package.related(book.part, "vbaProject") and (renamed or moved):
        report.note("The macros are unchanged, so any that name moved cells or sheets need checking.")
