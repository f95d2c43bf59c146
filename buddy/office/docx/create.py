"""A Word document from Markdown, with real styles, lists, tables, pictures and charts.

The library's own ways to add a paragraph, a table or a link each search the whole document, so they are not used."""

import io
import itertools
import uuid
from collections.abc import Iterable
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from docx.oxml.table import CT_Tbl
from docx.shared import Emu, Mm, Pt
from docx.text.paragraph import Paragraph
from markdown_it.tree import SyntaxTreeNode

from buddy.office.docx.direction import mark_direction
from buddy.office.docx.drawings import Drawings
from buddy.office.docx.styles import DEEPEST_LIST, LIST_INDENT, Lists, element, shading
from buddy.office.docx.template import Styles, starting_point
from buddy.office.markdown.charts import chart, is_chart
from buddy.office.markdown.grids import Grid, grid
from buddy.office.markdown.parser import parse
from buddy.office.markdown.source import Source
from buddy.office.markdown.spans import plain, spans
from buddy.office.markdown.unknown import is_page_break
from buddy.office.text.direction import is_right_to_left
from buddy.office.text.spans import Span

_ALIGNMENTS = {"center": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}
_CELL_MARGINS = Pt(11)


def write(markdown: str) -> bytes:
    """Return a Word file to insert into another. A picture stands as its name, and a chart as its source."""
    return compose(Source(markdown), charts=False)


def compose(source: Source, *, charts: bool = True) -> bytes:
    document, place = starting_point(source)
    _Writer(document, place, source, charts).blocks(parse(source.text).children)
    if place.getparent().tag == qn("w:body") and not place.xpath("w:pPr/w:sectPr"):
        place.getparent().remove(place)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


class _Writer:
    def __init__(self, document: Any, place: Any, source: Source, charts: bool) -> None:
        self._document, self._place, self._source, self._charts = document, place, source, charts
        self._styles, self._lists = Styles(document), Lists(document)
        self._drawings = Drawings(document, own_colours=not source.template_name)
        self._starts_page = False
        page = document.sections[-1]
        self._width = (page.page_width or Mm(210)) - (page.left_margin or 0) - (page.right_margin or 0)

    def blocks(self, nodes: Iterable[SyntaxTreeNode], style: str = "Normal", depth: int = 0) -> None:
        for node in nodes:
            match node.type:
                case "heading":
                    self._fill(self._paragraph(f"Heading {node.tag[1]}"), spans(node), self._width)
                case "paragraph" if is_page_break(node.children[0]):
                    self._starts_page = True
                case "paragraph":
                    self._prose(spans(node), style, depth)
                case "blockquote":
                    self.blocks(node.children, "Quote", depth)
                case "bullet_list" | "ordered_list":
                    self._list(node, style, depth)
                case "fence" if self._charts and is_chart(node):
                    drawing = self._drawings.chart(chart(node), self._width)
                    _as_figure(self._paragraph("Normal")).add_run()._r.add_drawing(drawing)
                case "fence" | "code_block":
                    self._paragraph("Code", depth).add_run(node.content.rstrip("\n"))
                case "table":
                    self._table(grid(node))
                case "hr":
                    line = '<w:bottom w:val="single" w:sz="6" w:color="BFBFBF"/>'
                    self._paragraph("Normal")._p.pPr.append(element("pBdr", line))

    def _paragraph(self, style: str, depth: int = 0) -> Any:
        added: Any = OxmlElement("w:p")
        self._place.addprevious(added)
        added.style = self._styles[style]
        paragraph = Paragraph(added, self._document)
        if self._starts_page:
            paragraph.paragraph_format.page_break_before, self._starts_page = True, False
        if depth:
            paragraph.paragraph_format.left_indent = Emu(LIST_INDENT * depth)
        return paragraph

    def _prose(self, pieces: list[Span], style: str, depth: int) -> None:
        paragraph = self._paragraph(style, depth)
        self._fill(paragraph, pieces, self._width - LIST_INDENT * min(depth, DEEPEST_LIST))
        if len(pieces) == 1 and (image := pieces[0].look.picture) and not paragraph.text:
            _as_figure(paragraph)
            if title := image.caption:
                paragraph.paragraph_format.keep_with_next = True
                self._fill(self._paragraph("Caption"), [Span(title)], self._width)

    def _list(self, node: SyntaxTreeNode, style: str, depth: int) -> None:
        ordered = node.type == "ordered_list"
        list_id = self._lists.new(int(node.attrs.get("start", 1)) if ordered else None)
        level = min(depth, DEEPEST_LIST)
        for item in node.children:
            paragraph, rest = self._paragraph("List Number" if ordered else "List Bullet"), item.children
            numbering = paragraph._p.pPr.get_or_add_numPr()
            numbering.get_or_add_ilvl().val = level
            numbering.get_or_add_numId().val = list_id
            if rest and rest[0].type == "paragraph":
                self._fill(paragraph, spans(rest[0]), self._width - LIST_INDENT * (level + 1))
                rest = rest[1:]
            self.blocks(rest, style, depth + 1)

    def _table(self, content: Grid) -> None:
        widths = [Emu(round(width)) for width in content.widths(self._width, Pt(10))]
        if self._starts_page:
            self._paragraph("Table Text")
        table: Any = CT_Tbl.new_tbl(0, len(widths), Emu(self._width))
        self._place.addprevious(table)
        table.tblStyle_val = self._styles["Table Grid"]
        if mirrored := is_right_to_left(plain(piece for row in content.rows for cell in row for piece in cell)):
            table.tblPr.get_or_add_bidiVisual()
        for column, width in zip(table.tblGrid.gridCol_lst, widths, strict=True):
            column.w = width
        for number, cells in enumerate(content.rows):
            table.append(row := element("tr", f"<w:trPr><w:cantSplit/>{'' if number else '<w:tblHeader/>'}</w:trPr>"))
            if len(plain(itertools.chain(*cells))) > 500:  # it may be taller than a page
                row.trPr.remove(row.trPr[0])
            for pieces, width, side in zip(cells, widths, content.alignments, strict=True):
                cell = row.add_tc()
                cell.width = width
                paragraph = Paragraph(cell.p_lst[0], self._document)
                paragraph._p.style = self._styles["Table Text"]
                if mirrored and side == "left":
                    side = "right"
                if not (side == "right" and is_right_to_left(plain(pieces))):  # it starts there, and Word swaps sides
                    paragraph.alignment = _ALIGNMENTS.get(side)  # type: ignore[assignment]
                self._fill(paragraph, pieces, max(width - _CELL_MARGINS, _CELL_MARGINS))
                if not number:
                    paragraph.paragraph_format.keep_with_next = True
                    cell.tcPr.append(shading())
        self._paragraph("Table Text")  # Word joins tables that touch

    def _fill(self, paragraph: Any, pieces: list[Span], room: int) -> None:
        for address, group in itertools.groupby(pieces, lambda piece: piece.look.link):
            runs = [self._run(paragraph, piece, room) for piece in group]
            if address:
                link, key = element("hyperlink"), f"rId{uuid.uuid4().hex}"
                paragraph.part.rels.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, address, key, is_external=True)
                link.set(qn("r:id"), key)
                link.extend(runs)
                paragraph._p.append(link)
        mark_direction(paragraph._p, plain(pieces))

    def _run(self, paragraph: Any, piece: Span, room: int) -> Any:
        if piece.look.picture and (picture := self._source.picture(piece.look.picture)):
            run = paragraph.add_run()
            run._r.add_drawing(self._drawings.picture(picture, piece.look.picture.description, room))
            paragraph.paragraph_format.line_spacing = 1  # a template's exact line height would cut it off
            return run._r
        run = paragraph.add_run(piece.text)
        if piece.look.code or piece.look.link:
            run._r.style = self._styles["Hyperlink" if piece.look.link else "Inline Code"]
        for effect, is_on in (("bold", piece.look.bold), ("italic", piece.look.italic), ("strike", piece.look.struck)):
            if is_on:
                setattr(run.font, effect, True)
        return run._r


def _as_figure(paragraph: Any) -> Any:
    paragraph.alignment, paragraph.paragraph_format.line_spacing = WD_ALIGN_PARAGRAPH.CENTER, 1
    paragraph._p.pPr.get_or_add_ind().attrib.update({qn("w:firstLine"): "0", qn("w:firstLineChars"): "0"})
    return paragraph
