"""A table's borders, fills, sizes and repeated header, in a Word file or on a slide."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import CENTIMETRE, POINT
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.formats import NONE, Color, Fill
from buddy.office.ooxml.text.grid import Cells, area, cells_in, columns_of, continues, members, set_widths, span_of
from buddy.office.ooxml.text.markup import A, W, is_word
from buddy.office.ooxml.text.numbers import Numbers
from buddy.office.ooxml.text.operations import Number, Trackable
from buddy.office.ooxml.text.runs import PARAGRAPHS, text_of
from buddy.office.ooxml.text.schema import TWIPS_PER_CM, drop, ensure, reset
from buddy.office.ooxml.text.slide_formats import paint
from buddy.office.ooxml.text.table_cells import refit, rows_covered
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.ooxml.text.word_formats import shade
from buddy.office.ooxml.text.wording import excerpt
from buddy.office.operation import Example
from buddy.text.i18n import tr

Centimetres = Annotated[float, Field(ge=0.1, le=55)]
_THIN, _HEADER_RULE, _THICK = 0.5, 0.75, 1.5
_LINES: dict[str, dict[str, float]] = {
    "grid": dict.fromkeys(("top", "left", "bottom", "right", "insideH", "insideV"), _THIN),
    "three_line": {"top": _THICK, "bottom": _THICK},
    "horizontal": dict.fromkeys(("top", "bottom", "insideH"), _THIN),
    "outer": dict.fromkeys(("top", "left", "bottom", "right"), _THIN),
    NONE: {},
}
"""The width of each line, in points."""
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


class OnTable(Trackable):
    common: ClassVar[tuple[str, ...]] = (*Trackable.common, "slide", "table", "cells")
    slide: Number | None = None


class Table(OnTable):
    """Sets how tables look. `fill`, `valign` and `height_cm` apply to the `cells`, or to all."""

    op = "table"
    example: ClassVar[Example] = {"table": "all", "borders": "three_line", "header_rows": 1}
    table: Numbers
    cells: Cells | None = None
    borders: Literal["grid", "three_line", "horizontal", "outer", "none"] | None = Field(
        None, description="three_line also clears the fills"
    )
    border_color: Color | None = None
    header_rows: int | None = Field(None, ge=0, description="they repeat on each page")
    widths_cm: list[Centimetres] | None = None
    width_percent: float | None = Field(None, ge=5, le=100, description="in Word, of the text's width")
    align: Literal["left", "center", "right"] | None = Field(None, description="the table's place on a Word page")
    keep_together: bool | None = Field(None, description="in Word, on one page if it fits")
    fill: Fill | None = None
    valign: Literal["top", "center", "bottom"] | None = None
    height_cm: Centimetres | None = None

    def settings(self) -> dict[str, object]:
        return self.model_dump(exclude={*self.common}, exclude_none=True)

    @model_validator(mode="after")
    def _has_setting(self) -> Self:
        if not self.settings():
            raise ValueError("give something to set")
        if self.border_color and not self.borders:
            raise ValueError("border_color needs borders")
        return self


def subject(table: Element, cells: str | None = None) -> str:
    """Return what a preview calls a table, or some of its cells."""
    return f"{tr('Table')} {excerpt(map(text_of, table.iter(*PARAGRAPHS)), 1)} {cells or ''}".strip()


def format_table(document: Document, edit: Table) -> None:
    tracker = document.tracker(edit)
    for table in document.by_number("table", edit.table, edit.slide):
        if edit.widths_cm:
            scale = TWIPS_PER_CM if is_word(table) else CENTIMETRE
            if len(edit.widths_cm) != (count := len(area(table, None)[1])):
                raise DocumentError(f"The table has {count} columns. Give a width for each.", "bad_arguments")
            set_widths(table, [round(width * scale) for width in edit.widths_cm], tracker)
        if is_word(table):
            _format_in_word(table, edit, tracker)
        else:
            _format_on_slide(table, edit)
        document.record_look(subject(table, edit.cells), edit.settings(), tracker)


def _format_in_word(table: Element, edit: Table, tracker: Tracker | None) -> None:
    rows = members(table, "tr")
    if edit.borders:
        _draw_in_word(table, rows, edit, tracker)
    with changing(ensure(table, "tblPr"), tracker) as properties:
        if edit.align:
            reset(properties, "jc", val=edit.align)
            drop(properties, "tblInd")
        if edit.width_percent:
            reset(properties, "tblW", w=round(edit.width_percent * 50), type="pct")
            drop(properties, "tblLayout", "tblInd")
    chosen = area(table, edit.cells)[0]
    for number, row in enumerate(rows):
        with changing(ensure(row, "trPr"), tracker) as properties:
            drop(properties, "jc" if edit.align else "", "tblHeader" if edit.header_rows is not None else "")
            if number < (edit.header_rows or 0):
                ensure(properties, "tblHeader")
            if edit.keep_together:
                reset(properties, "cantSplit")
            if edit.height_cm and number in chosen:
                reset(properties, "trHeight", val=round(edit.height_cm * TWIPS_PER_CM), hRule="atLeast")
    for row in rows[:-1] if edit.keep_together is not None else ():
        for paragraph in row.iter(f"{W}p"):
            with changing(ensure(paragraph, "pPr"), tracker) as properties:
                reset(properties, "keepNext", val=edit.keep_together)
    for cell in cells_in(table, edit.cells) if edit.fill or edit.valign else ():
        with changing(ensure(cell, "tcPr"), tracker) as properties:
            if edit.fill:
                shade(properties, edit.fill)
            if edit.valign:
                reset(properties, "vAlign", val=edit.valign)


def _header_rows(rows: list[Element], edit: Table) -> int:
    """Return how many rows head the table: those given or marked, or else as many as its first cells reach over."""
    marked = sum(row.find(f"{W}trPr/{W}tblHeader") is not None for row in rows)
    return edit.header_rows or marked or max(map(rows_covered, members(rows[0], "tc")), default=1)


def _draw_in_word(table: Element, rows: list[Element], edit: Table, tracker: Tracker | None) -> None:
    lines, is_three_line = _LINES[edit.borders or NONE], edit.borders == "three_line"

    def draw(borders: Element, side: str, width: float | None) -> None:
        line = (
            {"val": "single", "sz": round(width * 8), "space": 0, "color": edit.border_color or "auto"} if width else {}
        )
        ensure(borders, side, **(line or {"val": "nil"}))

    with changing(ensure(table, "tblPr"), tracker) as properties:
        borders = reset(properties, "tblBorders")
        for side in _LINES["grid"]:
            draw(borders, side, lines.get(side))
        if is_three_line:
            drop(properties, "shd", "tblStyle")
            for side in ("left", "right") if properties.find(f"{W}tblCellMar") is None else ():  # the style gave these
                ensure(properties, f"tblCellMar/{side}", w=108, type="dxa")
    for color in table.findall(f".//{W}r/{W}rPr/{W}color[@{W}val='FFFFFF']") if is_three_line else ():
        with changing(color.getparent(), tracker):  # white text would not show without its fill
            ensure(color.getparent(), "color", val="auto", themeColor=None)
    heads = _header_rows(rows, edit) if is_three_line and len(rows) > 1 else 0
    for number, row in enumerate(rows, 1):
        for exceptions in row.findall(f"{W}tblPrEx"):
            with changing(exceptions, tracker):
                drop(exceptions, "tblBorders")
        for cell in members(row, "tc"):
            with changing(ensure(cell, "tcPr"), tracker) as properties:
                drop(properties, "tcBorders", "shd" if is_three_line else "")
                if number <= heads and (number + rows_covered(cell) > heads or span_of(cell) > 1):
                    draw(ensure(properties, "tcBorders"), "bottom", _HEADER_RULE)


def _format_on_slide(table: Element, edit: Table) -> None:
    if edit.align or edit.width_percent or edit.keep_together:
        problem = "align, width_percent and keep_together are for Word."
        raise DocumentError(f"{problem} Give widths_cm, or move the table as a shape.", "bad_arguments")
    rows = members(table, "tr")
    if edit.header_rows is not None:
        ensure(table, "tblPr", firstRow=edit.header_rows > 0)
    if edit.borders:
        _draw_on_slide(table, rows, edit)
    for number in area(table, edit.cells)[0] if edit.height_cm else ():
        rows[number].set("h", str(round((edit.height_cm or 0) * CENTIMETRE)))
    for cell in cells_in(table, edit.cells):
        if edit.fill:
            paint(ensure(cell, "tcPr"), edit.fill)
        if edit.valign:
            ensure(cell, "tcPr", anchor={"top": "t", "center": "ctr", "bottom": "b"}[edit.valign])
    refit(table)


def _draw_on_slide(table: Element, rows: list[Element], edit: Table) -> None:
    """Draw each cell's four sides, since a slide's table has no lines of its own."""
    lines, is_three_line = _LINES[edit.borders or NONE], edit.borders == "three_line"
    heads = _header_rows(rows, edit) if is_three_line else 0
    if is_three_line:  # without its fill, a header's white text would not show
        ensure(table, "tblPr/tableStyleId").text = _NO_STYLE
        for look in rows[0].iter(f"{A}rPr"):
            drop(look, "solidFill")
    for down, row in enumerate(rows):
        width = len(columns_of(row))
        for across, cell in enumerate(members(row, "tc")):
            below = down + (1 if continues(cell) else int(cell.get("rowSpan", 1)))
            sides = {
                "lnL": lines.get("insideV" if across else "left"),
                "lnR": lines.get("insideV" if across + span_of(cell) < width else "right"),
                "lnT": _HEADER_RULE if 0 < down == heads else lines.get("insideH" if down else "top"),
                "lnB": _HEADER_RULE if below == heads else lines.get("insideH" if below < len(rows) else "bottom"),
            }
            for side, points in sides.items():
                line = reset(ensure(cell, "tcPr"), side, w=round((points or 0) * POINT))
                if points and not edit.border_color:
                    ensure(line, "solidFill/schemeClr", val="tx1")
                else:
                    paint(line, edit.border_color if points and edit.border_color else NONE)
            if is_three_line:
                paint(ensure(cell, "tcPr"), NONE)
