"""What is drawn on a PDF's page, and where, as PDFium sees it."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from buddy.office.blocks import (
    Joined,
    Marker,
    Node,
    aside,
)
from buddy.office.layout.bidi import RIGHT_TO_LEFT
from buddy.office.layout.layout import Page
from buddy.office.layout.lines import Glyph, Phrase, line_content, lines_of
from buddy.office.layout.shapes import Box, Paint, Point, Shape
from buddy.office.render import text_of
from buddy.office.text.symbols import decode_symbols

UNREADABLE = "\ufffd"
_LONGEST_LABEL = 40
_SMALLEST_PICTURE = 24  # points; anything smaller is a bullet or a border

# Fonts often map a glyph to a look-alike (a radical, a ligature) that no search would find.
_LOOK_ALIKES = re.compile(r"[\u2f00-\u2fdf\uf900-\ufaff\ufb00-\ufb06]")
# Those that normalising leaves as they are, or takes for a traditional character.
_CHINESE_LOOK_ALIKES = str.maketrans(
    "⺎⺒⺟⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻲⻳⼾㬵",
    "兀巳母民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙亀龟户胶",
)


class _Style(NamedTuple):
    size: float
    angle: int
    symbol_font: str


class Character(NamedTuple):
    text: str
    style: _Style
    origin: tuple[float, float]
    box: tuple[float, float, float, float]
    unknown_font: str = ""


def searchable(text: str) -> str:
    return _LOOK_ALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text.translate(_CHINESE_LOOK_ALIKES))


class PageContent:
    """The text and shapes of one page, turned so that most of its text is upright."""

    def __init__(self, source: Any) -> None:
        self.page = Page()
        self.slanted: list[str] = []
        """Watermarks and stamps, which would fall apart among the lines that they cross."""
        self.pictured = 0.0
        """The share of the page that pictures cover."""
        self.is_blank = not pdfium.FPDFPage_CountObjects(source)
        characters = _with_ligatures(characters_of(source.get_textpage()))
        self.length = sum(len(character.text.strip()) for character in characters)
        self.unreadable = sum(character.text == UNREADABLE for character in characters)
        angles = Counter(character.style.angle for character in characters if character.style.angle % 90 == 0)
        self._angle = max(angles, key=angles.__getitem__, default=0)
        self._pages = {self._angle: self.page}
        """By angle. A table or a paragraph that lies on its side is read as a page of its own."""
        for angle in sorted(angles, key=lambda angle: angle != self._angle):
            self._write([character for character in characters if character.style.angle == angle], angle)
        for angle, run in groupby(characters, lambda character: character.style.angle):
            if angle % 90:
                self.slanted += (text_of(line_content(line)) for line in lines_of(_glyphs(run, angle)))
        self._draw(source)

    def blocks(self) -> Iterator[Node]:
        return (page.blocks() for page in self._pages.values())

    def place(self, node: Node, box: tuple[float, float, float, float]) -> None:
        """Put words of ours where something stands on the page."""
        left, top, right, bottom = _turned_box(box, self._angle)
        baseline = min(top + 12, (top + bottom) / 2 + 3)
        self.page.glyphs.append(Glyph.of(node, left, left + min(right - left, 10), baseline))

    def _write(self, characters: list[Character], angle: int) -> None:
        glyphs = _glyphs(characters, angle)
        if angle == self._angle:
            self.page.glyphs += glyphs
            return
        lines = lines_of(glyphs)
        if sum(len(line) > 1 or len(line[0].glyphs) > _LONGEST_LABEL for line in lines) > 2:
            self._pages[angle] = Page(glyphs)
            return
        left = min(glyph.left for glyph in self.page.glyphs)
        for phrase in (phrase for line in lines for phrase in line):
            if (label := self._as_label(phrase, angle)).right > left:
                self.page.glyphs.append(label)
            else:  # a stamp in the margin belongs to no line
                self._pages.setdefault(angle, Page()).glyphs += phrase.glyphs

    def _as_label(self, phrase: Phrase, angle: int) -> Glyph:
        """Return text that lies on its side, such as the heading of a narrow column, as one upright glyph."""
        middle = _turned(((phrase.left + phrase.right) / 2, phrase.baseline - 0.3 * phrase.size), angle)
        (x, y), size = _turned(middle, self._angle), phrase.size
        return Glyph.of(Joined(phrase.content()), x - size / 2, x + size / 2, y, size)

    def _draw(self, source: Any) -> None:
        for shape in source.get_objects(filter=(pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_IMAGE)):
            matrix = placement(shape)
            if shape.type == pdfium.FPDF_PAGEOBJ_PATH:
                paint, figures = _paint(shape, math.hypot(matrix.c, matrix.d)), _figures(shape)
                for angle, page in self._pages.items():
                    for pieces in figures:
                        turned = [[_turned(matrix.on_point(*point), angle) for point in piece] for piece in pieces]
                        page.shapes.append(Shape(turned, paint))
                continue
            left, bottom, right, top = box = matrix.on_rect(0, 0, 1, 1)
            self.pictured += (right - left) * (top - bottom) / max(math.prod(source.get_size()), 1)
            if min(right - left, top - bottom) >= _SMALLEST_PICTURE:
                self.place(aside(Marker("image")), box)


def placement(shape: Any) -> Any:
    """Return the matrix that puts a picture or a path on its page, through all the groups that hold it."""
    matrix, outer = shape.get_matrix(), shape.container
    while outer is not None:
        matrix, outer = matrix.multiply(outer.get_matrix()), outer.container
    return matrix


def _turned(point: Point, angle: int) -> Point:
    """Return a point as seen by the reader of text at this angle, with y running down. Twice gives the point back."""
    if not angle:
        return point[0], -point[1]
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return point[0] * cos + point[1] * sin, point[0] * sin - point[1] * cos


def _turned_box(box: tuple[float, float, float, float], angle: int) -> Box:
    (x0, y0), (x1, y1) = _turned(box[:2], angle), _turned(box[2:], angle)
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _glyphs(characters: Iterable[Character], angle: int) -> list[Glyph]:
    glyphs = []
    for text, style, origin, box, unknown_font in characters:
        x, baseline = _turned(origin, angle)
        # A slanted letter's box is upright, and so says little of its width.
        left, _, right, _ = (x, 0, x + style.size, 0) if angle % 90 else _turned_box(box, angle)
        glyphs.append(Glyph(text, left, right, baseline, style.size, font=unknown_font))
    return glyphs


def characters_of(text_page: Any) -> Iterator[Character]:
    styles: dict[int | None, _Style] = {}
    x, y, box, handle = ctypes.c_double(), ctypes.c_double(), pdfium.FS_RECTF(), text_page.raw
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        if code <= 32 and pdfium.FPDFText_IsGenerated(handle, index):
            continue
        drawn_by = pdfium.FPDFText_GetTextObject(handle, index)
        if (key := ctypes.cast(drawn_by, ctypes.c_void_p).value) not in styles:
            styles[key] = _style(handle, index)
        style, unknown_font = styles[key], ""
        if style.symbol_font and (code >= 0xF000 or style.symbol_font != "Symbol"):
            text = decode_symbols(chr(code), style.symbol_font)
            unknown_font = style.symbol_font if text == chr(code) else ""
        elif code < 32 and pdfium.FPDFText_IsHyphen(handle, index):
            text = "-"
        elif code in (9, 10, 13, 32, 0xA0):
            text = " "
        elif not 32 < code < 0x110000 or pdfium.FPDFText_HasUnicodeMapError(handle, index):
            text = UNREADABLE
        else:
            text = UNREADABLE if 0xE000 <= code <= 0xF8FF else chr(code) if code < 0x2E80 else searchable(chr(code))
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        yield Character(text, style, (x.value, y.value), (box.left, box.bottom, box.right, box.top), unknown_font)


def _with_ligatures(characters: Iterator[Character]) -> list[Character]:
    """Join a ligature's letters: PDFium gives them one place, where the second f of "ff" passes for overprinting."""
    joined: list[Character] = []
    for character in characters:
        last = joined[-1] if joined else None
        # Each object that draws text has a style of its own, and overprinting takes several objects.
        is_same_glyph = last and last.style is character.style and last.origin == character.origin
        if last and is_same_glyph and (last.text + character.text).isalpha():
            # It has reversed the letters of an Arabic ligature, along with the rest of their word.
            parts = (character.text, last.text) if RIGHT_TO_LEFT.match(last.text) else (last.text, character.text)
            joined[-1] = last._replace(text="".join(parts))
        else:
            joined.append(character)
    return joined


def _style(handle: Any, index: int) -> _Style:
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetMatrix(handle, index, matrix)
    pdfium.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    size = pdfium.FPDFText_GetFontSize(handle, index)
    angle = (math.degrees(math.atan2(matrix.b, matrix.a)) + 180 * (size < 0)) % 360
    square = round(angle / 90) * 90
    font = re.search(r"(Symbol(?=MT|$)|W(?:ing|eb)dings)[ -]?([23]?)", name.value.decode("latin-1"))
    return _Style(
        max(abs(size) * math.hypot(matrix.c, matrix.d), 1),
        square % 360 if abs(angle - square) < 8 else round(angle),
        f"{font[1]} {font[2]}".strip() if font else "",
    )


def _figures(path: Any) -> list[list[list[Point]]]:
    """Return a path's connected pieces, each as the runs of straight lines that its curves join."""
    x, y = ctypes.c_float(), ctypes.c_float()
    figures: list[list[list[Point]]] = []
    control_points = 0
    for index in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if not figures or kind == pdfium.FPDF_SEGMENT_MOVETO:
            figures.append([[]])
        elif kind == pdfium.FPDF_SEGMENT_BEZIERTO:
            if control_points := (control_points + 1) % 3:
                continue
            figures[-1].append([])
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        figures[-1][-1].append((x.value, y.value))
    return figures


def _paint(path: Any, scale: float) -> Paint:
    fill, stroke, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    pdfium.FPDFPageObj_GetStrokeWidth(path, width)
    return Paint(
        _lightness(path, pdfium.FPDFPageObj_GetStrokeColor) if stroke.value else None,
        _lightness(path, pdfium.FPDFPageObj_GetFillColor) if fill.value else None,
        width.value * scale,
    )


def _lightness(path: Any, get_colour: Any) -> float | None:
    """Return None for paint that is mostly transparent, as a highlighter's is."""
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    get_colour(path, red, green, blue, alpha)
    return (red.value + green.value + blue.value) / 765 if alpha.value > 127 else None
