"""Draws a page afresh as a picture with black boxes, under invisible text that keeps the rest of it searchable.

Nothing of the old page is reused, so nothing can lie hidden under a box: no letter, picture, drawing or layer."""

import io
import math
from collections.abc import Sequence
from typing import Any, Final

from PIL import Image, ImageChops, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from buddy.office.pdf.content import UNREADABLE, Character
from buddy.office.pdf.create.lettering import Lettering
from buddy.office.pdf.overlay import Rectangle

_RESOLUTION, _LONGEST_SIDE = 300, 6000
_INVISIBLE: Final = 3


def redraw(canvas: Canvas, page: Any, area: Rectangle, boxes: Sequence[Rectangle], kept: Sequence[Character]) -> None:
    """Add a page to the canvas. `area` is the part that is shown, and all is in the old page's own coordinates."""
    left, bottom, right, top = area
    scale = min(_RESOLUTION / 72, _LONGEST_SIDE / max(right - left, top - bottom))
    page.set_rotation(0)
    # At this resolution smoothed edges look no better, and take three times the room.
    crisp = {"no_smoothtext": True, "no_smoothpath": True}
    picture = page.render(scale=scale, draw_annots=False, may_draw_forms=False, **crisp).to_pil().convert("RGB")
    across, down = picture.width / (right - left), picture.height / (top - bottom)
    for x0, y0, x1, y1 in boxes:
        corners = ((x0 - left) * across - 2, (top - y1) * down - 2, (x1 - left) * across + 2, (top - y0) * down + 2)
        ImageDraw.Draw(picture).rectangle(corners, fill="black")
    canvas.drawImage(_for_embedding(picture), left, bottom, right - left, top - bottom)
    _write_invisibly(canvas, kept)
    canvas.showPage()


def _for_embedding(picture: Image.Image) -> ImageReader:
    """Keep text sharp, but store a scan or a photograph as a JPEG, which is far smaller."""
    red, green, blue = picture.split()
    if not (ImageChops.difference(red, green).getbbox() or ImageChops.difference(red, blue).getbbox()):
        picture = red
    if max(picture.convert("L").histogram()) > 0.6 * picture.width * picture.height:
        return ImageReader(picture)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return ImageReader(io.BytesIO(jpeg.getvalue()))


def _write_invisibly(canvas: Canvas, characters: Sequence[Character]) -> None:
    fonts = Lettering("".join(one.text for one in characters if one.text != UNREADABLE)).fonts
    text, current = canvas.beginText(), None
    text.setTextRenderMode(_INVISIBLE)
    for one in characters:
        if not (font := fonts.get(one.text)):
            continue
        if font != current:
            text.setFont(current := font, 1)
        size, angle = one.style.size, math.radians(one.style.angle)
        cos, sin = math.cos(angle), math.sin(angle)
        width = one.box[2] - one.box[0] if abs(cos) > 0.5 else one.box[3] - one.box[1]
        stretch = size if one.style.angle % 90 else max(width, 0.1) / (stringWidth(one.text, font, 1) or 1)
        text.setTextTransform(stretch * cos, stretch * sin, -size * sin, size * cos, *one.origin)
        text.textOut(one.text)
    canvas.drawText(text)
