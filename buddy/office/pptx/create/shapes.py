"""Putting text, tables, pictures and charts on a slide."""

import io
import re
from typing import Any

from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.oxml.xmlchemy import OxmlElement
from pptx.parts.chart import ChartPart
from pptx.util import Pt

from buddy.office.markdown import office_charts
from buddy.office.markdown.charts import ChartBlock
from buddy.office.markdown.spans import plain
from buddy.office.ooxml import paint
from buddy.office.ooxml.paint import DRAW
from buddy.office.pptx.box import Box
from buddy.office.pptx.create.arrangement import Table, Text
from buddy.office.pptx.create.canvas import PADDING, TINT, Palette
from buddy.office.pptx.create.fitting import (
    INDENT,
    INSET_X,
    INSET_Y,
    gap_before,
    height,
    indent_of,
    size_of,
    table_insets,
)
from buddy.office.pptx.create.outline import Line, Picture
from buddy.office.pptx.create.runs import add_runs
from buddy.office.text.direction import is_right_to_left
from buddy.office.text.spans import Span

_ALIGNMENTS = {"left": PP_ALIGN.LEFT, "center": PP_ALIGN.CENTER, "right": PP_ALIGN.RIGHT}
_CAPTION_SIZE = 14
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
_TOTAL = re.compile(r"(?i)(?:grand )?total|[合总]计")


def add_text(slide: Any, text: Text, placeholder: Any, body: Box, palette: Palette) -> None:
    """Put text in a placeholder, or without one in a box of its own."""
    shape = placeholder or slide.shapes.add_textbox(*_lengths(text.box))
    if text.box != body:
        shape.left, shape.top, shape.width, shape.height = _lengths(text.box)
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE
    if text.on_panel:
        paint.put(shape.element.spPr, paint.fill("text", TINT), paint.SHAPE_ORDER)
        shape.left, shape.top, shape.width, shape.height = _lengths(text.box.inset(INSET_X - PADDING, 0))
        frame.margin_left = frame.margin_right = Pt(PADDING)
        frame.vertical_anchor = MSO_ANCHOR.MIDDLE
    has_bullets = placeholder is not None and palette.has_bullets
    counts: dict[int, tuple[int, int]] = {}
    for position, line in enumerate(text.lines):
        paragraph = frame.add_paragraph() if position else frame.paragraphs[0]
        paragraph.level, paragraph.line_spacing = line.level, 1.0
        gap = gap_before(line, text.size)
        spread = text.spread if position and gap and not line.level else 0
        paragraph.space_before, paragraph.space_after = Pt(gap + spread), Pt(0)
        _mark(paragraph._p.get_or_add_pPr(), line, _list_start(line, counts), inherits=has_bullets)
        add_runs(paragraph, line.pieces, size_of(line, text.size))
        if line.pieces and line.pieces[0].look.bold and (line.is_heading or not line.pieces[-1].look.bold):
            for lead in paragraph._p.xpath("a:r[1]/a:rPr"):
                paint.put(lead, paint.fill(palette.accent), paint.RUN_ORDER)


def _list_start(line: Line, counts: dict[int, tuple[int, int]]) -> int | None:
    """Return the number at which a line's list starts, since PowerPoint counts on through neighbours that share it.

    `counts` holds each level's first and last number so far."""
    start, last = counts.get(line.level, (0, -2))
    for level in [level for level in counts if level >= line.level]:
        del counts[level]
    if line.number is None or not line.bullet:
        return None
    counts[line.level] = (start if line.number == last + 1 else line.number, line.number)
    return min(max(counts[line.level][0], 1), 32767)


def _mark(properties: Any, line: Line, start: int | None, *, inherits: bool) -> None:
    hanging = (INDENT + 9 * (start is not None)) * line.bullet
    properties.set("marL", str(Pt(indent_of(line) + max(hanging - INDENT, 0))))
    properties.set("indent", str(-Pt(hanging)))
    if start is not None:
        properties.append(_element("a:buFont", typeface="+mj-lt"))
        properties.append(_element("a:buAutoNum", type="arabicPeriod", startAt=str(start)))
    elif not line.bullet:
        properties.append(_element("a:buNone"))
    elif not inherits:
        properties.append(_element("a:buChar", char="•"))


def _element(tag: str, **attributes: str) -> Any:
    made = OxmlElement(tag)
    made.attrib.update(attributes)
    return made


def add_table(slide: Any, table: Table, palette: Palette) -> None:
    drawn = slide.shapes.add_table(len(table.heights), len(table.widths), *_lengths(table.box)).table
    if is_right_to_left(plain(piece for row in table.grid.rows for cell in row for piece in cell)):
        drawn._tbl.tblPr.set("rtl", "1")
    for column, width in zip(drawn.columns, table.widths, strict=True):
        column.width = Pt(width)
    sides, insets = table.grid.alignments, table_insets(table.grid, table.size)
    drawn.horz_banding, drawn._tbl.tblPr.find("{*}tableStyleId").text = False, _NO_STYLE
    for number, (row, cells, tall) in enumerate(zip(drawn.rows, table.grid.rows, table.heights, strict=True)):
        is_total = bool(number) and cells is table.grid.rows[-1] and bool(_TOTAL.fullmatch(plain(cells[0])))
        row._tr.h = Pt(tall)  # `row.height` would add up all the rows each time
        for cell, pieces, side, inset in zip(row.cells, cells, sides, insets, strict=True):
            cell.margin_left = Pt(inset)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            [paragraph] = cell.text_frame.paragraphs
            paragraph.alignment = _ALIGNMENTS[side]
            add_runs(paragraph, pieces, table.size)
            paragraph._p.get_or_add_endParaRPr().sz = table.size * 100  # an empty cell is as tall as its font
            _dress_cell(cell._tc, palette, is_header=not number, is_total=is_total)


def _dress_cell(cell: Any, palette: Palette, *, is_header: bool, is_total: bool) -> None:
    """Give a cell a thin line below it, and no others. The header is dark, and a total is tinted."""
    properties = cell.get_or_add_tcPr()
    properties.extend(DRAW(name, paint.fill("none"), w="0") for name in ("lnL", "lnR"))
    faint = DRAW.schemeClr(DRAW.lumMod(val="60000"), DRAW.lumOff(val="20000"), val="bg1")  # on white and on black
    properties.append(DRAW.lnB(DRAW.solidFill(faint), w="9525"))
    properties.append(paint.fill(palette.deep) if is_header else paint.fill("text" if is_total else "none", TINT))
    for look in cell.iter("{*}rPr", "{*}endParaRPr") if is_header or is_total else ():
        look.set("b", "1")
        paint.put(look, paint.fill(palette.on_deep if is_header else palette.heading), paint.RUN_ORDER)


def add_picture(slide: Any, picture: Picture, box: Box) -> None:
    under = height(picture.caption, _CAPTION_SIZE, box.width - 2 * INSET_X) + 2 * INSET_Y if picture.caption else 0
    left, top, width, room = _lengths(box._replace(height=max(box.height - under, box.height / 2)))
    shape = slide.shapes.add_picture(io.BytesIO(picture.data), left, top)
    scale = min(width / shape.width, room / shape.height, 2)  # a small picture would only blur
    shape.width, shape.height = round(shape.width * scale), round(shape.height * scale)
    shape.left, shape.top = left + (width - shape.width) // 2, top + (room - shape.height) // 2
    shape.element.nvPicPr.cNvPr.set("descr", picture.description)
    if picture.caption:
        frame = slide.shapes.add_textbox(left, shape.top + shape.height, width, Pt(under)).text_frame
        frame.word_wrap, frame.paragraphs[0].alignment = True, PP_ALIGN.CENTER
        add_runs(frame.paragraphs[0], [Span(picture.caption)], _CAPTION_SIZE)


def add_chart(slide: Any, chart: ChartBlock, box: Box) -> None:
    package, xml = slide.part.package, office_charts.chart_part(chart, 14 if box.width > 450 else 12, own_colours=False)
    part: Any = ChartPart.load(package.next_partname(ChartPart.partname_template), CONTENT_TYPE.DML_CHART, package, xml)
    part.chart_workbook.update_from_xlsx_blob(office_charts.workbook(chart))
    slide.shapes._add_chart_graphicFrame(slide.part.relate_to(part, RELATIONSHIP_TYPE.CHART), *_lengths(box))
    slide.shapes[-1].element.find("*/{*}cNvPr").set("descr", chart.title)


def _lengths(box: Box) -> list[int]:
    return [Pt(side) for side in box]
