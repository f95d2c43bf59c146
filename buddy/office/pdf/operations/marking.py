"""Putting a watermark, a stamp, a header or a footer on a PDF's pages."""

import math
from typing import ClassVar, Literal

from pydantic import Field
from reportlab.lib.units import cm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from buddy.office.errors import DocumentError
from buddy.office.ooxml.text.operations import Words
from buddy.office.operation import Example, Operation
from buddy.office.page_ranges import page_numbers
from buddy.office.pdf import overlay
from buddy.office.pdf.create.fonts import NO_CHINESE_FONT, STANDARD_CHINESE
from buddy.office.pdf.create.lettering import Lettering
from buddy.office.pdf.document import Pdf
from buddy.office.pdf.overlay import Box, Rectangle, Size
from buddy.office.pictures import images
from buddy.text.i18n import tr

_LARGEST_WATERMARK, _LINE_HEIGHT = 96, 1.25
_SIDE_MARGIN, _EDGE_MARGIN = 2 * cm, 1 * cm


class Watermark(Operation):
    """Writes pale, slanted text across all pages, or across `pages`."""

    op = "watermark"
    example: ClassVar[Example] = {"text": "DRAFT"}
    text: Words
    pages: Words | None = None
    color: str = Field("#808080", pattern=r"^#?[0-9A-Fa-f]{6}$")
    opacity: float = Field(0.25, gt=0, le=1)


class Stamp(Operation):
    """Fits a picture, such as a seal or a signature, into a box. Its white parts hide nothing. With `text` instead of
    `path`, it writes a line there, as high as the box."""

    op = "stamp"
    example: ClassVar[Example] = {"path": "seal.png", "pages": "3", "box": [13, 22, 4.2, 4.2]}
    pages: Words
    box: Box
    path: str | None = None
    text: Words | None = None

    def reads(self) -> list[str]:
        return [self.path] if self.path else []


class Footer(Operation):
    """Writes a line at the foot of all pages, or of `pages`, which are then the ones that are counted."""

    op = "footer"
    example: ClassVar[Example] = {"text": "{page} / {pages}"}
    text: Words
    pages: Words | None = None
    start: int = Field(1, ge=0, description="the first page's number")
    align: Literal["left", "center", "right"] = "center"
    size: float = Field(10, ge=4, le=36)


class Header(Footer):
    """Does the same at the top."""

    op = "header"
    example: ClassVar[Example] = {"text": "Annex 2", "align": "right"}
    common: ClassVar[tuple[str, ...]] = ("pages", "size")


def watermark(pdf: Pdf, edit: Watermark) -> str | None:
    lettering, lines = _lettering(edit.text), edit.text.split("\n")

    def draw(canvas: Canvas, page: Size, _: None) -> None:
        room = 0.7 * math.hypot(*page) / (max(map(lettering.width, lines)) + len(lines) * _LINE_HEIGHT)
        size = min(room, _LARGEST_WATERMARK * min(page) / (21 * cm))
        canvas.translate(page[0] / 2, page[1] / 2)
        canvas.rotate(math.degrees(math.atan2(page[1], page[0])))
        canvas.setFillColor(f"#{edit.color.lstrip('#')}", alpha=edit.opacity)
        for index, line in enumerate(lines):
            baseline = ((len(lines) - 1) / 2 - index) * _LINE_HEIGHT - 0.35
            lettering.draw(canvas, line, -lettering.width(line) * size / 2, baseline * size, size)

    numbers = page_numbers(edit.pages, len(pdf.pages))
    overlay.draw_over(pdf.writer, dict.fromkeys(numbers), draw)
    pdf.describe(dict.fromkeys(numbers, tr("watermark “{text}”", text=" ".join(lines))))
    return _font_note(lettering)


def stamp(pdf: Pdf, edit: Stamp) -> str | None:
    if (edit.path is None) == (edit.text is None):
        raise DocumentError("Give either path or text.", "bad_arguments")
    lettering = _lettering(edit.text or "")

    def draw(canvas: Canvas, page: Size, _: None) -> None:
        left, bottom, right, top = area = overlay.shown_rectangle(edit.box, page)
        if right > page[0] + 1 or bottom < -1:
            raise DocumentError("The box runs off the page. Read the PDF with formats for its size.", "bad_arguments")
        if edit.path:
            _draw_picture(canvas, pdf.files[edit.path], area)
        elif edit.text:
            size = min((top - bottom) * 0.8, (right - left) / lettering.width(edit.text))
            lettering.draw(canvas, edit.text, left, (top + bottom) / 2 - size * 0.35, size)

    numbers = page_numbers(edit.pages, len(pdf.pages))
    overlay.draw_over(pdf.writer, dict.fromkeys(numbers), draw)
    pdf.describe(dict.fromkeys(numbers, tr("stamp “{text}”", text=edit.path or edit.text)))
    return _font_note(lettering)


def _draw_picture(canvas: Canvas, data: bytes, area: Rectangle) -> None:
    left, bottom, right, top = area
    canvas.setBlendMode("Multiply")
    picture = ImageReader(images.on_white(images.opened(data)))
    canvas.drawImage(picture, left, bottom, right - left, top - bottom, preserveAspectRatio=True)


def running_line(pdf: Pdf, edit: Footer | Header) -> str | None:
    lettering, numbers = _lettering(f"{edit.text}0123456789"), page_numbers(edit.pages, len(pdf.pages))
    text = edit.text.replace("{pages}", str(edit.start + len(numbers) - 1))
    lines = {number: text.replace("{page}", str(shown)) for shown, number in enumerate(numbers, edit.start)}

    def draw(canvas: Canvas, page: Size, line: str) -> None:
        room = page[0] - 2 * _SIDE_MARGIN
        size = min(edit.size, room / lettering.width(line))
        spare = (room - lettering.width(line) * size) * ("left", "center", "right").index(edit.align) / 2
        baseline = page[1] - _EDGE_MARGIN - size * 0.7 if isinstance(edit, Header) else _EDGE_MARGIN
        lettering.draw(canvas, line, _SIDE_MARGIN + spare, baseline, size)

    overlay.draw_over(pdf.writer, lines, draw)
    place = tr("Header") if isinstance(edit, Header) else tr("Footer")
    pdf.describe({number: f"{place} “{line}”" for number, line in lines.items()})
    return _font_note(lettering)


def _lettering(text: str) -> Lettering:
    lettering = Lettering(text)
    if missing := [character for character, font in lettering.fonts.items() if font is None]:
        raise DocumentError(f"No font here has {' '.join(missing[:20])}. Leave that out.", "bad_arguments")
    if text and not lettering.width(text):
        raise DocumentError("The text has nothing that can be seen.", "bad_arguments")
    return lettering


def _font_note(lettering: Lettering) -> str | None:
    return NO_CHINESE_FONT if STANDARD_CHINESE in lettering.fonts.values() else None
