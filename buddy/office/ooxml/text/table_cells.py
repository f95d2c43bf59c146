"""The cells and rows of a table, in a Word file or on a slide. Columns are counted as `read_file` shows them."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.finding import anchor
from buddy.office.ooxml.text.grid import columns_of, continues, members
from buddy.office.ooxml.text.markup import A, W, drop_identity, enclosing, is_word, remove, shell
from buddy.office.ooxml.text.operations import (
    Rows,
    Searching,
    Trackable,
    Words,
)
from buddy.office.ooxml.text.paragraphs import blank_like, rewrite
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import ensure
from buddy.office.ooxml.text.tracking import Tracker
from buddy.office.operation import Example

_ROW_HISTORY = tuple(f"{W}{name}" for name in ("ins", "del", "trPrChange", "tcPrChange", "cellIns", "cellDel"))


class SetCells(Searching, Trackable):
    """Writes into a table, starting `right` and `down` from the cell whose text is `on`. null skips a cell."""

    op = "set_cells"
    example: ClassVar[Example] = {"on": "Phone", "right": 1, "down": 0, "values": [["555 0100"]]}
    on: Words
    values: Rows
    down: int = 0
    right: int = 0


class InsertRows(Searching, Trackable):
    """Adds rows below the row that has the cell `on`."""

    op = "insert_rows"
    example: ClassVar[Example] = {"on": "Tea", "values": [["Coffee", "4.00"]]}
    on: Words
    values: Rows
    above: bool = False


class DeleteRows(Searching, Trackable):
    """Deletes rows, from the one that has the cell `on`."""

    op = "delete_rows"
    example: ClassVar[Example] = {"on": "Tea", "count": 1}
    on: Words
    count: int = Field(1, ge=1)


def _cell_at(row: Element | None, column: int) -> Element | None:
    return None if row is None else next(iter(columns_of(row)[column:]), None)


def _rows_from(row: Element, *, upwards: bool = False) -> Iterator[Element]:
    """Yield the table's rows after this one, or before it, whatever wraps them."""
    table = enclosing(row, "tbl")
    for level in itertools.takewhile(lambda one: one is not table, (row, *row.iterancestors())):
        for sibling in level.itersiblings(preceding=upwards):
            inside = [sibling] if sibling.tag == row.tag else sibling.iter(row.tag)
            yield from [one for one in inside if enclosing(one, "tbl") is table][:: -1 if upwards else 1]


def rows_covered(cell: Element) -> int:
    """Return how many rows the cell reaches over, from its own down."""
    row = enclosing(cell, "tr")
    column = _column_of(cell)
    return 1 + len(list(itertools.takewhile(lambda below: continues(_cell_at(below, column)), _rows_from(row))))


def _column_of(cell: Element) -> int:
    columns = columns_of(enclosing(cell, "tr"))
    return columns.index(cell) if cell in columns else 0


def _locate(document: Document, edit: SetCells | InsertRows | DeleteRows) -> tuple[Element, int]:
    """Return the row and the column of the cell that the edit names."""
    cell = enclosing(anchor(document, edit.on, edit, in_table=True).paragraph, "tc")
    return enclosing(cell, "tr"), _column_of(cell)


def set_cells(document: Document, edit: SetCells) -> None:
    named, left = _locate(document, edit)
    way = itertools.chain([named], _rows_from(named, upwards=edit.down < 0))
    top = next(itertools.islice(way, abs(edit.down), None), None)
    rows = [] if top is None else [top, *itertools.islice(_rows_from(top), len(edit.values) - 1)]
    if left + edit.right < 0 or len(rows) < len(edit.values):
        count = len(members(enclosing(named, "tbl"), "tr"))
        raise DocumentError(f"That is outside the table, which has {count} rows. Use insert_rows to add some.")
    tracker = document.tracker(edit)
    for row, texts in zip(rows, edit.values, strict=True):
        _write(row, left + edit.right, texts, tracker)
    document.touch(*rows)


def _write(row: Element, left: int, texts: Sequence[str | None], tracker: Tracker | None) -> None:
    columns = columns_of(row)
    if left + len(texts) > len(columns):
        raise DocumentError(f"The row has {len(columns)} columns, and the values reach column {left + len(texts)}.")
    for number, (cell, text) in enumerate(zip(columns[left:], texts, strict=False), left + 1):
        if cell is None or continues(cell):
            if text:
                raise DocumentError(f"Column {number} is merged into the cell left of or above it. Skip it with null.")
        elif text is not None:
            paragraphs = members(cell, "p")
            if text != "\n".join(map(text_of, paragraphs)):
                rewrite(paragraphs, text, tracker)


def insert_rows(document: Document, edit: InsertRows) -> None:
    (named, _), tracker = _locate(document, edit), document.tracker(edit)
    below = named if edit.above else next(_rows_from(named), None)
    # Under the heading, a new row looks like the first row of data.
    is_heading = next(_rows_from(named, upwards=True), None) is None
    model = below if is_heading and below is not None else named
    added = [_blank_row(model, below) for _ in edit.values]
    for row in added if edit.above else reversed(added):
        (named.addprevious if edit.above else named.addnext)(row)
    for row, texts in zip(added, edit.values, strict=True):
        _write(row, 0, texts, None)
        if tracker:
            tracker.block(row, "ins")
    refit(enclosing(named, "tbl"))
    document.touch(*added)


def _blank_row(model: Element, below: Element | None) -> Element:
    row = shell(model)
    row.extend(copy.deepcopy(child) for child in model.iterchildren(f"{W}tblPrEx", f"{W}trPr"))
    row.extend(map(blank_cell, members(model, "tc")))
    for column, cell in enumerate(columns_of(row)):
        if cell is not None:
            _set_continues(cell, continues(_cell_at(below, column)))
    remove(*row.iter(f"{W}tblHeader", *_ROW_HISTORY))
    return row


def blank_cell(model: Element) -> Element:
    """Return an empty cell that looks like this one."""
    cell, blanks = copy.deepcopy(model), [blank_like(paragraph) for paragraph in members(model, "p")[:1]]
    if is_word(cell):
        cell[:] = [*cell.findall(f"{W}tcPr"), *blanks]
    elif (body := cell.find(f"{A}txBody")) is not None:
        body[:] = [*body.iterchildren(f"{A}bodyPr", f"{A}lstStyle"), *blanks]
    remove(*cell.iter(*_ROW_HISTORY))
    return cell


def copy_row(row: Element) -> Element:
    """Return a copy of a row with its text, but without what may stand only once in a document."""
    twin = copy.deepcopy(row)
    marks = ("bookmarkStart", "bookmarkEnd", "commentRangeStart", "commentRangeEnd", "commentReference")
    remove(*twin.iter(*(f"{W}{name}" for name in marks)), twin.find(f"{A}extLst"))
    remove(*twin.iterfind(f".//{W}sdtPr/{W}id"))
    for element in twin.iter(f"{W}tr", f"{W}p"):
        drop_identity(element)
    return twin


def _set_continues(cell: Element, is_covered: bool) -> None:
    if not is_word(cell):
        cell.attrib.pop("vMerge", None)
        cell.attrib.update({"vMerge": "1"} if is_covered else {})
        return
    remove(cell.find(f"{W}tcPr/{W}vMerge"))
    if is_covered:
        ensure(cell, "tcPr/vMerge")


def delete_rows(document: Document, edit: DeleteRows) -> None:
    (named, _), tracker = _locate(document, edit), document.tracker(edit)
    rows = [named, *itertools.islice(_rows_from(named), edit.count)]
    if len(rows) < edit.count:
        raise DocumentError(f"The table has only {len(rows)} rows from that one on.")
    document.touch(*rows)  # with the row below, which may take over a merged cell
    for row in rows[: edit.count]:
        if tracker:
            tracker.block(row, "del")
        else:
            remove_row(row)


def remove_row(row: Element) -> None:
    """Remove a row. A merged cell that starts in it moves down, and a table goes with its last row."""
    if (table := enclosing(row, "tbl")) is None:
        return
    below = next(_rows_from(row), None)
    for column, cell in enumerate(columns_of(row)):
        if cell is not None and not continues(cell) and continues(covered := _cell_at(below, column)):
            assert covered is not None
            covered.getparent().replace(covered, copy.deepcopy(cell))
    remove(row)
    if next(table.iter(row.tag), None) is not None:
        refit(table)
    else:
        remove(table if is_word(table) else enclosing(table, "graphicFrame"))


def refit(table: Element) -> None:
    """Update the height of a slide's table, and the number of rows that each merged cell covers."""
    if is_word(table):
        return
    rows = members(table, "tr")
    for cells in zip(*(members(row, "tc") for row in rows), strict=False):
        covered = 0
        for cell in reversed(cells):
            cell.attrib.pop("rowSpan", None)
            if covered and not continues(cell):
                cell.set("rowSpan", str(covered + 1))
            covered = covered + 1 if continues(cell) else 0
    if (frame := enclosing(table, "graphicFrame")) is not None:
        for size in frame.iterfind("{*}xfrm/{*}ext"):
            size.set("cy", str(sum(int(row.get("h", 0)) for row in rows)))
