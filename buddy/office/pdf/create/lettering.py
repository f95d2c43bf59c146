"""Drawing a line of text in any alphabet: in fonts that have it, with its letters joined, and in its own direction."""

import itertools
import unicodedata
from collections.abc import Iterator
from typing import Any

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import shapeStr
from reportlab.pdfgen.canvas import Canvas

from buddy.office.pdf.create.fonts import WESTERN, font_for, is_western
from buddy.office.text.direction import is_right_to_left, levels

_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


class Lettering:
    """The fonts for one text: a single one if any has all of it, so that a word does not change its look halfway."""

    def __init__(self, text: str) -> None:
        characters = "".join(sorted(set(_plain(text))))
        whole = WESTERN if is_western(characters) else font_for(characters)
        self.fonts = {one: whole or (WESTERN if is_western(one) else font_for(one)) for one in characters}
        """By character. None where no font has it."""

    def width(self, line: str) -> float:
        """Return the width in ems."""
        return sum(width for _, _, width in self._runs(line))

    def draw(self, canvas: Canvas, line: str, x: float, y: float, size: float) -> None:
        for text, font, width in self._runs(line):
            run = canvas.beginText(x, y)
            run.setFont(font, size)
            run.textOut(text)
            canvas.drawText(run)
            x += width * size

    def _runs(self, line: str) -> Iterator[tuple[Any, str, float]]:
        """Yield the line's runs from left to right, each with its font and its width."""
        line = _plain(line)
        fonts = (self.fonts.get(one) or WESTERN for one in line)
        groups = itertools.groupby(
            zip(line, levels(line, is_right_to_left(line)), fonts, strict=True), lambda one: one[1:]
        )
        runs = [(level, font, "".join(one[0] for one in group)) for (level, font), group in groups]
        for deep in (2, 1):  # Unicode's rule: reverse each stretch at this level or a higher one
            stretches = itertools.groupby([(run[0] >= deep, run) for run in runs], lambda pair: pair[0])
            runs = [run for is_deep, stretch in stretches for _, run in list(stretch)[:: -1 if is_deep else 1]]
        for level, font, text in runs:
            if level == 1 and not any(map(_is_right_to_left, text)):
                text = text[::-1].translate(_MIRRORED)
            if _needs_shaping(text) and getattr(pdfmetrics.getFont(font), "shapable", False):
                shaped = shapeStr(text, font, 1, force=True)
                glyphs = getattr(shaped, "__shapeData__", None)
                yield shaped, font, sum(one.x_advance for one in glyphs) / 1000 if glyphs else _width(shaped, font)
            else:
                yield text, font, _width(text, font)


def _width(text: str, font: str) -> float:
    return float(pdfmetrics.stringWidth(text, font, 1))


def _plain(text: str) -> str:
    """Return the text with accents composed, and without the controls that no font draws."""
    spaced = unicodedata.normalize("NFC", text).replace("\t", " ").replace("\n", " ")
    return "".join(one for one in spaced if one in "\u200c\u200d" or unicodedata.category(one) not in ("Cc", "Cf"))


def _is_right_to_left(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL")


def _needs_shaping(text: str) -> bool:
    """Return whether it has letters that join, stack or change places, as in Arabic, Hindi and Thai."""
    return any(in_complex_script(one) or unicodedata.category(one)[0] == "M" for one in text)


def in_complex_script(character: str) -> bool:
    """Return whether it is of a script that runs from the right, or whose letters join or change places."""
    name = unicodedata.name(character, "")
    is_simple = name.startswith(("GEORGIAN", "ETHIOPIC", "CHEROKEE", "CANADIAN", "RUNIC", "OGHAM"))
    is_complex = _is_right_to_left(character) or ("\u0590" <= character < "\u1d00" and not is_simple)
    return is_complex and character.isalpha()
