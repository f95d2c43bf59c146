"""Adding and deleting a table's columns, and merging its cells. Word tracks none of this in a form that it can undo."""

import copy
from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.grid import Cells, area, columns_of, continues, members, set_widths, span_of, widths_of
from buddy.office.ooxml.text.markup import A, W, is_word, remove, value
from buddy.office.ooxml.text.operations import Number, Text
from buddy.office.ooxml.text.paragraphs import blank_like, is_empty, rewrite
from buddy.office.ooxml.text.schema import drop, ensure, reset
from buddy.office.ooxml.text.table_cells import blank_cell, rows_covered
from buddy.office.ooxml.text.table_looks import OnTable, subject
from buddy.office.operation import Example

_SPANS = ("gridSpan", "rowSpan", "hMerge", "vMerge")


class InsertColumn(OnTable):
    """Adds a column, with its values from the top. The table keeps its width."""

    op = "insert_column"
    example: ClassVar[Example] = {"table": 1, "after": 2, "values": ["Tax", "0.70"]}
    table: Number
    after: int = Field(ge=0, description="a column's number, or 0")
    values: list[Text | None] = Field([])


class DeleteColumns(OnTable):
    """Deletes whole columns."""

    op = "delete_columns"
    example: ClassVar[Example] = {"table": 1, "cells": "B:C"}
    table: Number
    cells: Cells


class MergeCells(OnTable):
    """Merges cells, and keeps the text of all."""

    op = "merge_cells"
    example: ClassVar[Example] = {"table": 1, "cells": "A1:C1"}
    table: Number
    cells: Cells
    split: bool = Field(False, description="undo the merges there instead")


def _table(document: Document, edit: InsertColumn | DeleteColumns | MergeCells) -> Element:
    if document.tracker(edit):
        raise DocumentError("Word does not track columns or merges. Set track to false, and tell the user.")
    [table] = document.by_number("table", str(edit.table), edit.slide)
    return table


def _covering(row: Element, column: int) -> tuple[int, Element | None]:
    """Return the cell that covers a column, and the column in which it starts."""
    for start, cell in enumerate(columns_of(row)):
        if cell is not None and start <= column < start + span_of(cell):
            return start, cell
    return column, None


def _set_span(cell: Element, span: int) -> None:
    if not is_word(cell):
        cell.attrib.pop("gridSpan", None)
        cell.attrib.update({"gridSpan": str(span)} if span > 1 else {})
    elif span > 1:
        reset(ensure(cell, "tcPr"), "gridSpan", val=span)
    else:
        drop(cell.find(f"{W}tcPr"), "gridSpan")


def _unmerged(cell: Element) -> Element:
    drop(cell.find(f"{W}tcPr"), *_SPANS)
    for name in _SPANS:
        cell.attrib.pop(name, None)
    return cell


def _shift_start(row: Element, column: int, change: int) -> None:
    """Adjust the columns that a Word row leaves out on its left or its right."""
    before = int(value(row, "trPr/gridBefore") or 0)
    name = "gridBefore" if column < before else "gridAfter"
    reset(ensure(row, "trPr"), name, val=max(int(value(row, f"trPr/{name}") or 0) + change, 0))


def _keep_width(table: Element, widths: list[int], total: int) -> None:
    set_widths(table, [width * total // sum(widths) for width in widths])


def insert_column(document: Document, edit: InsertColumn) -> None:
    table = _table(document, edit)
    rows, widths, column = members(table, "tr"), widths_of(table), edit.after
    if column > len(widths) or len(edit.values) > len(rows):
        raise DocumentError(f"The table has {len(widths)} columns and {len(rows)} rows.", "bad_arguments")
    for number, row in enumerate(rows):
        text = edit.values[number] if number < len(edit.values) else None
        start, cell = _covering(row, max(column - 1, 0))
        if cell is None or (column and start + span_of(cell) > column):
            if text:
                raise DocumentError(f"In row {number + 1}, a merged cell covers the new column. Skip it with null.")
            if cell is None:
                _shift_start(row, max(column - 1, 0), 1)
                continue
            _set_span(cell, span_of(cell) + 1)
            if not is_word(cell):
                (covered := members(row, "tc")[column]).addprevious(copy.deepcopy(covered))
            continue
        added, beside = _unmerged(blank_cell(cell)), cell if is_word(cell) else members(row, "tc")[max(column - 1, 0)]
        (beside.addnext if column else beside.addprevious)(added)
        rewrite(members(added, "p"), text or "", None)
    _keep_width(table, [*widths[:column], widths[max(column - 1, 0)], *widths[column:]], sum(widths))
    document.touch(table)


def delete_columns(document: Document, edit: DeleteColumns) -> None:
    table = _table(document, edit)
    widths, columns = widths_of(table), area(table, edit.cells)[1]
    if any(map(str.isdigit, edit.cells)) or len(columns) >= len(widths):
        raise DocumentError('Give whole columns, such as "B" or "B:C", and leave at least one.', "bad_arguments")
    for row in members(table, "tr"):
        for column in reversed(columns):
            start, cell = _covering(row, column)
            if cell is None:
                _shift_start(row, column, -1)
            elif (span := span_of(cell)) == 1:
                remove(cell)
            else:
                _set_span(cell, span - 1)
                remove(None if is_word(cell) else members(row, "tc")[start + 1])
        if not members(row, "tc"):
            remove(row)
    _keep_width(table, [*widths[: columns.start], *widths[columns.stop :]], sum(widths))
    document.touch(table)


def merge_cells(document: Document, edit: MergeCells) -> None:
    table = _table(document, edit)
    downs, columns = area(table, edit.cells)
    rows, widths = members(table, "tr")[downs.start : downs.stop], widths_of(table)
    for number, row in enumerate(rows):
        (start, first), (last_start, last) = _covering(row, columns[0]), _covering(row, columns[-1])
        is_whole = (
            first is not None
            and last is not None
            and (start, last_start + span_of(last)) == (columns.start, columns.stop)
        )
        inside = [cell for cell in columns_of(row)[columns.start : columns.stop] if cell is not None]
        reaches_out = (rows_covered(one) > len(rows) - number or (continues(one) and not number) for one in inside)
        if not is_whole or any(reaches_out):
            raise DocumentError(f"{edit.cells} cuts through a merged cell. Take all of that cell.", "bad_arguments")
    document.record_look(subject(table, edit.cells), {"merge": not edit.split})
    lines = [_split(row, columns) for row in rows]
    if not edit.split:
        _merge(lines)
    for row in rows if is_word(table) else ():
        for column, cell in enumerate(columns_of(row)):
            if cell is not None and column in columns:
                reset(ensure(cell, "tcPr"), "tcW", w=sum(widths[column : column + span_of(cell)]), type="dxa")
    document.touch(table)


def _split(row: Element, columns: range) -> list[Element]:
    """Give each of the columns a cell of its own in this row, and return those."""
    if not is_word(row):
        return [_unmerged(cell) for cell in members(row, "tc")[columns.start : columns.stop]]
    cells: list[Element] = []
    for cell in columns_of(row)[columns.start : columns.stop]:
        if cell is None:
            cells[-1].addnext(cell := blank_cell(cells[-1]))
        cells.append(_unmerged(cell))
    return cells


def _merge(lines: list[list[Element]]) -> None:
    first, *others = (cell for line in lines for cell in line)
    bodies = [cell if is_word(cell) else cell.find(f"{A}txBody") for cell in (first, *others)]
    blocks = [list(body.iterchildren("{*}p", f"{W}tbl", f"{W}sdt")) if body is not None else [] for body in bodies]
    filled = [own for own in blocks if not all(map(is_empty, own))]
    for body, own in zip(bodies[1:], blocks[1:], strict=True):
        if own in filled:
            body.append(blank_like(own[-1]))
            bodies[0].extend(own)
    if filled and blocks[0] not in filled:
        remove(*blocks[0])
    for down, line in enumerate(lines):
        _set_span(line[0], len(line))
        if is_word(first):
            remove(*line[1:])
            if len(lines) > 1:
                ensure(line[0], "tcPr/vMerge", val=None if down else "restart")
            continue
        for across, cell in enumerate(line):
            merges = {
                "hMerge": across and 1,
                "vMerge": down and 1,
                "rowSpan": not down and len(lines) > 1 and len(lines),
            }
            cell.attrib.update({name: str(count) for name, count in merges.items() if count})
