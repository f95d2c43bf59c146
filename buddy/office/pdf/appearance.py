"""Drawing the answers of a form. Its own font seldom has more than Western letters, so others are embedded."""

import io
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pypdf import PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject
from reportlab.pdfgen.canvas import Canvas

from buddy.office.pdf.create.lettering import Lettering
from buddy.office.pdf.objects import add_form, entry, listed

_PADDING, _USUAL_SIZE, _SMALLEST_SIZE, _LINE_HEIGHT = 2, 11, 4, 1.15
_COLOR = re.compile(r"[\d.]+ g\b|(?:[\d.]+ ){3}rg\b|(?:[\d.]+ ){4}k\b")
_SET_COLOR = {1: "g", 3: "rg", 4: "k"}


class Answer(NamedTuple):
    widget: Any
    text: str
    lettering: Lettering
    default: str
    """The field's own drawing commands, for their size and colour."""
    alignment: int
    """0 for left, 1 for centre and 2 for right."""
    wraps: bool
    cells: int
    """How many boxes it has, if each takes one character."""
    state: str = ""
    """For a tick box, the state in which it looks like this."""


def draw(writer: PdfWriter, answers: Sequence[Answer]) -> None:
    """Give each widget its appearance. They are drawn as the pages of one PDF, so that they share their fonts."""
    if not answers:
        return
    canvas = Canvas(file := io.BytesIO())
    for answer in answers:
        _draw_box(canvas, answer.widget)
        _draw_text(canvas, answer)
        canvas.showPage()
    canvas.save()
    drawn = PdfReader(file)
    for answer, page in zip(answers, drawn.pages, strict=True):
        turn = {90: (0, 1), 180: (-1, 0), 270: (0, -1)}.get(_turn(answer.widget), (1, 0))
        normal = add_form(writer, page, _size(answer.widget), turn)
        if answer.state:
            normal = DictionaryObject({NameObject(answer.state): normal})
        answer.widget[NameObject("/AP")] = DictionaryObject({NameObject("/N"): normal})
    writer.reset_translation(drawn)  # pypdf knows a reader by its id(), which the next one may get too


def _turn(widget: Any) -> int:
    return int(entry(entry(widget, "/MK"), "/R") or 0) % 360


def _size(widget: Any) -> tuple[float, ...]:
    left, bottom, right, top = (float(side.get_object()) for side in widget["/Rect"])
    return (abs(right - left), abs(top - bottom))[:: -1 if _turn(widget) in (90, 270) else 1]


def _draw_box(canvas: Canvas, widget: Any) -> None:
    """Draw the field's background and border, which were part of the appearance that is replaced."""
    (width, height), style = _size(widget), entry(widget, "/BS") or {}
    fill, line = (
        [f"{float(part.get_object()):.4f}" for part in listed(entry(widget, "/MK"), key)] for key in ("/BG", "/BC")
    )
    if len(fill) in _SET_COLOR:
        canvas.addLiteral(f"q {' '.join(fill)} {_SET_COLOR[len(fill)]} 0 0 {width:.2f} {height:.2f} re f Q")
    if len(line) in _SET_COLOR and (thick := float(entry(style, "/W") or 0) if "/W" in style else 1):
        canvas.addLiteral(f"q {' '.join(line)} {_SET_COLOR[len(line)].upper()} {thick:.2f} w")
        if entry(style, "/S") == "/U":
            canvas.line(0, thick / 2, width, thick / 2)
        else:
            canvas.rect(thick / 2, thick / 2, width - thick, height - thick)
        canvas.addLiteral("Q")


def _draw_text(canvas: Canvas, answer: Answer) -> None:
    (width, height), lettering = _size(answer.widget), answer.lettering
    size, lines = _fitted(answer, width - 2 * _PADDING, height)
    baseline = height - _PADDING - size * 0.9 if answer.wraps else height / 2 - size * 0.33
    canvas.addLiteral(" ".join(["/Tx BMC q", *_COLOR.findall(answer.default)[:1]]))
    for number, line in enumerate(lines):
        y = baseline - number * size * _LINE_HEIGHT
        if answer.cells:
            for cell, character in enumerate(line):
                x = (cell + 0.5) * width / answer.cells - lettering.width(character) * size / 2
                lettering.draw(canvas, character, x, y, size)
        else:
            spare = width - 2 * _PADDING - lettering.width(line) * size
            lettering.draw(canvas, line, _PADDING + spare * answer.alignment / 2, y, size)
    canvas.addLiteral("Q EMC")


def _fitted(answer: Answer, width: float, height: float) -> tuple[float, list[str]]:
    """Return the field's size of type, or a smaller one if the text needs it, and the lines."""
    stated = re.search(r"(\d+\.?\d*)\s+Tf", answer.default)
    size = min((stated and float(stated[1])) or _USUAL_SIZE, max(height - 1, _SMALLEST_SIZE))
    while True:
        lines = _wrapped(answer, width / size) if answer.wraps else [answer.text.replace("\n", " ")]
        is_low_enough = not answer.wraps or len(lines) * size * _LINE_HEIGHT <= height
        if size <= _SMALLEST_SIZE or (is_low_enough and max(map(answer.lettering.width, lines)) * size <= width):
            return size, lines
        size -= 0.5


def _wrapped(answer: Answer, width: float) -> list[str]:
    lines = []
    for paragraph in answer.text.split("\n"):
        lines.append("")
        for word in re.findall(r"[^\s\u2e80-\ud7ff\uff00-\uffef]+ *|.", paragraph):
            if lines[-1] and answer.lettering.width(lines[-1] + word) > width:
                lines.append("")
            lines[-1] += word
    return lines
