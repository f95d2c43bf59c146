"""Putting text, tables, pictures and charts on a slide."""

import io
from typing import Any

from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.oxml.xmlchemy import OxmlElement
from pptx.parts.chart import ChartPart
from pptx.util import Pt

from buddy.office.layout.bidi import RIGHT_TO_LEFT
from buddy.office.markdown import office_charts
from buddy.office.markdown.charts import ChartBlock
from buddy.office.markdown.spans import has_chinese, plain
from buddy.office.pptx.create.arrangement import Box, Table, Text
from buddy.office.pptx.create.fitting import INDENT, INSET_X, INSET_Y, gap_before, height, indent_of, size_of
from buddy.office.pptx.create.outline import Line, Picture
from buddy.office.text.direction import is_right_to_left, language_of
from buddy.office.text.spans import Span

_ALIGNMENTS = {"left": PP_ALIGN.LEFT, "center": PP_ALIGN.CENTER, "right": PP_ALIGN.RIGHT}
_CAPTION_SIZE = 14


def add_text(slide: Any, text: Text, placeholder: Any, body: Box) -> None:
    """Put text in a placeholder, or without one in a box of its own."""
    shape = placeholder or slide.shapes.add_textbox(*_lengths(text.box))
    if text.box != body:
        shape.left, shape.top, shape.width, shape.height = _lengths(text.box)
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE
    counts: dict[int, tuple[int, int]] = {}
    for position, line in enumerate(text.lines):
        paragraph = frame.add_paragraph() if position else frame.paragraphs[0]
        paragraph.level, paragraph.line_spacing = line.level, 1.0
        gap = gap_before(line, text.size)
        spread = text.spread if position and gap and not line.level else 0
        paragraph.space_before, paragraph.space_after = Pt(gap + spread), Pt(0)
        _mark(paragraph._p.get_or_add_pPr(), line, _list_start(line, counts), inherits=placeholder is not None)
        add_runs(paragraph, line.pieces, size_of(line, text.size))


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


def add_runs(paragraph: Any, pieces: list[Span], size: int | None) -> None:
    if is_right_to_left(plain(pieces)):
        paragraph._p.get_or_add_pPr().set("rtl", "1")
        if _alignment(paragraph) == "l":  # PowerPoint does not swap the sides
            paragraph.alignment = PP_ALIGN.RIGHT
    for piece in pieces:
        if piece.text == "\n":
            paragraph.add_line_break()
            continue
        run = paragraph.add_run()
        run.text = piece.text
        font = run.font
        font.size, font.bold, font.italic = size and Pt(size), piece.look.bold or None, piece.look.italic or None
        if has_chinese(piece.text):
            font._element.set("lang", "zh-CN")  # so that no line starts with a comma
        elif RIGHT_TO_LEFT.search(piece.text):
            font._element.set("lang", language_of(piece.text))
        if piece.look.struck:
            font._element.set("strike", "sngStrike")
        if piece.look.code:
            font.name = "Consolas"
        if piece.look.link:
            run.hyperlink.address = piece.look.link


def _alignment(paragraph: Any) -> str:
    """Return a paragraph's own alignment, or else that which its layout or its master gives it."""
    found, shape = paragraph._p.xpath("a:pPr/@algn"), paragraph._parent._parent
    if getattr(shape, "is_placeholder", False):
        style = "titleStyle" if shape.element.ph.get("type") in ("title", "ctrTitle") else "bodyStyle"
        while (shape := getattr(shape, "_base_placeholder", None)) is not None:
            found += shape.element.xpath(".//a:lstStyle/a:lvl1pPr/@algn")
        found += paragraph.part.slide_layout.slide_master.element.xpath(f"p:txStyles/p:{style}/a:lvl1pPr/@algn")
    return str(found[0]) if found else "l"


def add_table(slide: Any, table: Table) -> None:
    drawn = slide.shapes.add_table(len(table.heights), len(table.widths), *_lengths(table.box)).table
    if is_right_to_left(plain(piece for row in table.grid.rows for cell in row for piece in cell)):
        drawn._tbl.tblPr.set("rtl", "1")
    for column, width in zip(drawn.columns, table.widths, strict=True):
        column.width = Pt(width)
    for row, cells, tall in zip(drawn.rows, table.grid.rows, table.heights, strict=True):
        row._tr.h = Pt(tall)  # `row.height` would add up all the rows each time
        for cell, pieces, side in zip(row.cells, cells, table.grid.alignments, strict=True):
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            [paragraph] = cell.text_frame.paragraphs
            paragraph.alignment = _ALIGNMENTS[side]
            add_runs(paragraph, pieces, table.size)
            paragraph._p.get_or_add_endParaRPr().sz = table.size * 100  # an empty cell is as tall as its font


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
    package, xml = slide.part.package, office_charts.chart_part(chart, 14, own_colours=False)
    part: Any = ChartPart.load(package.next_partname(ChartPart.partname_template), CONTENT_TYPE.DML_CHART, package, xml)
    part.chart_workbook.update_from_xlsx_blob(office_charts.workbook(chart))
    slide.shapes._add_chart_graphicFrame(slide.part.relate_to(part, RELATIONSHIP_TYPE.CHART), *_lengths(box))


def _lengths(box: Box) -> list[int]:
    return [Pt(side) for side in box]
