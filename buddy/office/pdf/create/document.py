"""Markdown set on numbered A4 pages."""

import io
import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any
from xml.sax.saxutils import quoteattr

from markdown_it.tree import SyntaxTreeNode
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import CondPageBreak, HRFlowable, Image, Paragraph, SimpleDocTemplate, Spacer
from reportlab.platypus import paragraph as line_breaking
from reportlab.platypus.doctemplate import LayoutError

from buddy.office.errors import DocumentError
from buddy.office.markdown.charts import ChartBlock, chart, is_chart
from buddy.office.markdown.grids import Grid, grid
from buddy.office.markdown.parser import parse
from buddy.office.markdown.source import Source
from buddy.office.markdown.spans import has_chinese, plain, spans
from buddy.office.pdf.create.charts import drawing
from buddy.office.pdf.create.fonts import Fonts
from buddy.office.pdf.create.lettering import in_complex_script
from buddy.office.pdf.create.long_table import PagedTable
from buddy.office.text.spans import Look, Span

_MARGIN, _FRAME_PADDING, _INDENT, _TALLEST_PICTURE = 62, 6, 20, 480
_WIDTH = A4[0] - 2 * (_MARGIN + _FRAME_PADDING)
_HEADING_SIZES = (20, 15, 13, 12, 11, 11)
_ALIGNMENTS = {"left": 0, "center": 1, "right": 2}
_DEEPEST, _MOST_COLUMNS = 8, 20
_GREY = "#595959"

# The library knows the marks that must not start a line in Japanese, but not those of Chinese.
vars(line_breaking)["ALL_CANNOT_START"] += "，；：！？）》”’"


def compose(source: Source) -> bytes:
    if source.template_name:
        raise DocumentError("A PDF takes no template. Make a docx or a pptx from it instead.", "bad_arguments")
    fonts, blocks = Fonts(chinese=has_chinese(source.text)), parse(source.text).children
    title = next((plain(spans(node)) for node in blocks if node.type == "heading"), "")
    margins: Any = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    pages = SimpleDocTemplate(saved := io.BytesIO(), pagesize=A4, title=title, author="", subject="", **margins)
    try:
        pages.build([Spacer(0, 0), *_Typesetter(source, fonts).blocks(blocks)], onLaterPages=_number)
    except LayoutError:
        raise DocumentError("A table's header or row does not fit on a page. Shorten it.", "bad_arguments") from None
    source.notes += [f"It has {pages.page} page(s).", *fonts.notes()]
    return saved.getvalue()


def _check_scripts(text: str) -> None:
    """Raise an error for text that would be drawn backwards, or with its letters apart or out of order."""
    if scripts := {unicodedata.name(one, "?").split()[0].title() for one in set(text) if in_complex_script(one)}:
        raise DocumentError(
            f"A new PDF cannot lay out {' or '.join(sorted(scripts))}, whose letters run right to left, join or stack. "
            "Write a .docx instead, and for a PDF give edit_document that file and a save_as that ends in .pdf.",
            "bad_arguments",
        )


def _number(canvas: Any, pages: Any) -> None:
    canvas.setFont("Helvetica", 9)
    canvas.drawCentredString(A4[0] / 2, _MARGIN / 2, str(pages.page))


class _Typesetter:
    def __init__(self, source: Source, fonts: Fonts) -> None:
        self._source, self._fonts = source, fonts

    def blocks(self, nodes: Sequence[SyntaxTreeNode], depth: int = 0, colour: str = "#000000") -> Iterator[Any]:
        indent = _INDENT * min(depth, _DEEPEST)
        for node, following in itertools.zip_longest(nodes, nodes[1:]):
            match node.type:
                case "heading":
                    size = _HEADING_SIZES[int(node.tag[1]) - 1]
                    yield CondPageBreak(size * 3 + self._opening_height(following))  # a heading stays with its text
                    yield self._text(spans(node), size, bold=True, textColor="#1F4E79", spaceBefore=size * 0.7)
                case "paragraph":
                    yield from self._prose(spans(node), leftIndent=indent, textColor=colour)
                case "blockquote":
                    yield from self.blocks(node.children, depth + 1, _GREY)
                case "bullet_list" | "ordered_list":
                    yield from self._list(node, depth, colour)
                case "fence" if is_chart(node):
                    yield from self._chart(chart(node))
                case "fence" | "code_block":
                    for line in node.content.expandtabs(4).splitlines():
                        code = [Span(line.replace(" ", "\xa0") or "\xa0", Look(code=True))]
                        yield self._text(code, 9, leftIndent=indent, backColor="#F2F2F2", spaceAfter=0)
                    yield Spacer(0, 8)
                case "table":
                    yield self._table(grid(node))
                case "hr":
                    yield HRFlowable(width="100%", color="#BFBFBF", spaceBefore=6, spaceAfter=10)

    def _opening_height(self, node: SyntaxTreeNode | None) -> float:
        """Return how much of a block must be on one page: a few lines, or all of a figure."""
        if node and (
            is_chart(node) or (node.type == "paragraph" and any(piece.look.picture for piece in spans(node)[:1]))
        ):
            return float(getattr(next(self.blocks([node])), "height", 60))
        return 60

    def _list(self, node: SyntaxTreeNode, depth: int, colour: str) -> Iterator[Any]:
        indent = _INDENT * min(depth, _DEEPEST)
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            leads = bool(item.children) and item.children[0].type == "paragraph"
            mark = f"{number}." if node.type == "ordered_list" else "•–"[depth % 2]
            look = {"leftIndent": indent + _INDENT, "bulletIndent": indent + 4, "textColor": colour, "spaceAfter": 3}
            yield from self._prose(spans(item.children[0]) if leads else [Span("\xa0")], mark, **look)
            yield from self.blocks(item.children[leads:], depth + 1, colour)
        yield Spacer(0, 0 if depth else 4)

    def _prose(self, pieces: list[Span], mark: str | None = None, **look: Any) -> Iterator[Any]:
        """Set each line by itself, since the library sets a long paragraph afresh for each page."""
        lines: list[list[Span]] = [[]]
        pictures: list[Any] = []
        for piece in pieces:
            if piece.look.picture and (data := self._source.picture(piece.look.picture)):
                pictures += self._picture(data, piece.look.picture.caption)
            elif piece.text == "\n":
                lines.append([])
            else:
                lines[-1].append(piece)
        for line in filter(None, lines):
            yield self._text(line, mark=mark, **(look if line is lines[-1] else {**look, "spaceAfter": 0}))
            mark = None
        yield from pictures

    def _picture(self, data: bytes, title: str) -> Iterator[Any]:
        picture: Any = Image(io.BytesIO(data))
        scale = min(0.75, _WIDTH / picture.imageWidth, _TALLEST_PICTURE / picture.imageHeight)
        picture.drawWidth, picture.drawHeight = picture.imageWidth * scale, picture.imageHeight * scale
        yield from (CondPageBreak(picture.drawHeight + 25), picture, Spacer(0, 6))
        if title:
            yield self._text([Span(title)], 9, alignment=1, textColor=_GREY)

    def _chart(self, content: ChartBlock) -> Iterator[Any]:
        labels = "".join(itertools.chain(content.categories, (name for name, _ in content.series)))
        _check_scripts(labels)
        drawn = drawing(content, _WIDTH, self._fonts.for_all_of(labels))
        yield CondPageBreak(drawn.height + 30)
        yield from (self._text([Span(content.title)], bold=True, alignment=1, spaceAfter=0), drawn)

    def _table(self, content: Grid) -> PagedTable:
        if (count := len(content.alignments)) > _MOST_COLUMNS:
            raise DocumentError(f"A page holds {_MOST_COLUMNS} columns at most. Split the table.", "bad_arguments")
        size, sides = 9.5 if count < 8 else 7.5, [_ALIGNMENTS[side] for side in content.alignments]
        rows = [
            [self._text(cell, size, alignment=side) for cell, side in zip(row, sides, strict=True)]
            for row in content.rows
        ]
        return PagedTable(rows, [max(width, 13 + size) for width in content.widths(_WIDTH, size)])

    def _text(
        self, pieces: list[Span], size: float = 10.5, *, bold: bool = False, mark: str | None = None, **look: Any
    ) -> Paragraph:
        _check_scripts(plain(pieces))
        wrap: Any = "CJK" if has_chinese(plain(pieces)) and "\n" not in plain(pieces) else None
        look = {"spaceAfter": 7, "bulletFontSize": size, **look}
        style = ParagraphStyle("text", fontSize=size, leading=size * 1.55, wordWrap=wrap, **look)
        return Paragraph("".join(self._markup(piece, bold) for piece in pieces), style, mark)

    def _markup(self, piece: Span, bold: bool) -> str:
        if piece.text == "\n":
            return "<br/>"
        text = self._fonts.markup(
            piece.text, bold=bold or piece.look.bold, italic=piece.look.italic, code=piece.look.code
        )
        text = f"<strike>{text}</strike>" if piece.look.struck else text
        return f'<a href={quoteattr(piece.look.link)} color="#0563C1">{text}</a>' if piece.look.link else text
