"""Where a table's cells stand, in a Word file or on a slide. Columns are counted as `read_file` shows them."""

import copy
import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import A, W, enclosing, is_word, value, word_element
from buddy.office.ooxml.text.schema import drop, ensure, measure, reset
from buddy.office.ooxml.text.tracking import Tracker, changing

_TRUE = ("1", "true")
_USUAL_WIDTH = 8500
_CORNER = re.compile(r"([A-Z]?)(\d{0,6})")


def members(parent: Element, name: str) -> list[Element]:
    """Return a table's rows, a row's cells or a cell's paragraphs, whatever wraps them."""
    kind = str(parent.tag).rpartition("}")[2]
    return [found for found in parent.iter(f"{{*}}{name}") if enclosing(found, kind) is parent]


def columns_of(row: Element) -> list[Element | None]:
    """Return the cell that starts in each column, or None where one from the left covers it."""
    columns: list[Element | None] = [None] * int(value(row, "trPr/gridBefore") or 0)
    for cell in members(row, "tc"):
        columns.append(None if cell.get("hMerge") in _TRUE else cell)
        columns += [None] * (int(value(cell, "tcPr/gridSpan") or 1) - 1)
    return columns


def span_of(cell: Element) -> int:
    """Return how many columns a cell covers."""
    return int(value(cell, "tcPr/gridSpan") or cell.get("gridSpan") or 1)


def continues(cell: Element | None) -> bool:
    """Tell whether the cell above covers it."""
    if cell is None or not is_word(cell):
        return cell is not None and cell.get("vMerge") in _TRUE
    return cell.find(f"{W}tcPr/{W}vMerge") is not None and value(cell, "tcPr/vMerge") != "restart"


def _checked(cells: str) -> str:
    corners = cells.upper().replace("：", ":").split(":")
    if len(corners) > 2 or not all(corner.strip("0") and _CORNER.fullmatch(corner) for corner in corners):
        raise ValueError('give cells as in a sheet: "B2", "A1:C2", the row "1" or the column "B"')
    return ":".join(corners)


Cells = Annotated[str, AfterValidator(_checked)]


def area(table: Element, cells: str | None) -> tuple[range, range]:
    """Return the rows and the columns, from 0, of cells such as "A1:C2". None stands for all."""
    rows = members(table, "tr")
    height, width = len(rows), max((len(columns_of(row)) for row in rows), default=0)
    corners = [_CORNER.findall(corner)[0] for corner in (cells or "").split(":")]
    downs = [int(digits) for _, digits in corners if digits]
    acrosses = [ord(letter) - ord("A") + 1 for letter, _ in corners if letter]
    if 0 in downs or max(downs, default=0) > height or max(acrosses, default=0) > width:
        raise DocumentError(f"{cells} is outside the table, of {height} rows and {width} columns.", "bad_arguments")
    downs += [height] * (len(downs) < len(corners)) + [1] * (not downs)
    acrosses += [width] * (len(acrosses) < len(corners)) + [1] * (not acrosses)
    return range(min(downs) - 1, max(downs)), range(min(acrosses) - 1, max(acrosses))


def cells_in(table: Element, cells: str | None) -> list[Element]:
    """Return the cells that start in an area such as "A1:C2"."""
    rows, columns = area(table, cells)
    lines = map(columns_of, members(table, "tr")[rows.start : rows.stop])
    return [cell for line in lines for cell in line[columns.start : columns.stop] if cell is not None]


def widths_of(table: Element) -> list[int]:
    """Return the width of each column, in the format's own unit."""
    columns = table.iterfind("{*}tblGrid/{*}gridCol")
    widths = [measure(column, "w") if is_word(table) else int(column.get("w", 0)) for column in columns]
    count = len(area(table, None)[1])
    return widths if len(widths) >= count and all(widths) else [_USUAL_WIDTH // count] * count


def set_widths(table: Element, widths: Sequence[int], tracker: Tracker | None = None) -> None:
    """Give the columns these widths, in the format's own unit, and the table their sum."""
    grid = ensure(table, "tblGrid")
    if tracker and grid.find(f"{W}tblGridChange") is None:
        (change := word_element("tblGridChange", id=0)).append(copy.deepcopy(grid))
        grid.append(change)
    drop(grid, "gridCol")
    space = W if is_word(table) else ""
    grid[:0] = [grid.makeelement(f"{space or A}gridCol", {f"{space}w": str(width)}) for width in widths]
    if not is_word(table):
        for size in table.xpath("ancestor::*[local-name()='graphicFrame']/*[local-name()='xfrm']/*[@cx]"):
            size.set("cx", str(sum(widths)))
        return
    with changing(ensure(table, "tblPr"), tracker) as properties:
        reset(properties, "tblW", w=sum(widths), type="dxa")
        reset(properties, "tblLayout", type="fixed")
    for row in members(table, "tr"):
        for column, cell in enumerate(columns_of(row)):
            if cell is not None:
                with changing(ensure(cell, "tcPr"), tracker) as properties:
                    reset(properties, "tcW", w=sum(widths[column : column + span_of(cell)]), type="dxa")
