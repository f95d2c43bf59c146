"""Finds where the lines of writing stand in a picture of a page, without reading them."""

import re
from collections.abc import Iterator

from PIL import Image, ImageChops, ImageStat

Box = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""

_LOWEST_LINE, _MARGIN = 4, 5


def lines(picture: Image.Image) -> Iterator[list[Box]]:
    """Yield the pieces of each line of a grey picture, from the top. A margin covers their faint edges."""
    paper = ImageStat.Stat(picture).median[0]
    ink = _without_rules(picture.point(lambda grey: 255 * (grey < 0.65 * paper)))
    for top, bottom in _stretches(ink.getprojection()[1], gap=1):
        if (height := bottom - top) >= _LOWEST_LINE:
            columns = ink.crop((0, top, ink.width, bottom)).getprojection()[0]
            yield [_with_margin(left, top, right, bottom) for left, right in _stretches(columns, gap=height // 3)]


def _without_rules(ink: Image.Image) -> Image.Image:
    """Remove long straight lines, such as a table's, which would join all of its rows and cells."""
    length = max(min(ink.size) // 20, 1)
    for step in ((1, length), (length, 1)):
        solid = ink.reduce(step).point(lambda share: 255 * (share > 240))
        if not solid.getbbox():
            continue
        # A rule's ends reach into the blocks beside those that it fills.
        for x, y in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            solid = ImageChops.lighter(solid, ImageChops.offset(solid, x, y))
        rules = solid.resize((solid.width * step[0], solid.height * step[1]), Image.Resampling.NEAREST)
        ink = ImageChops.subtract(ink, rules.crop((0, 0, *ink.size)))
    return ink


def _stretches(marks: list[int], gap: int) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each run of ones, going on over at most `gap` zeros."""
    return (found.span() for found in re.finditer(rb"\x01(?:\x00{0,%d}\x01)*" % gap, bytes(marks)))


def _with_margin(left: int, top: int, right: int, bottom: int) -> Box:
    left, top = max(left - _MARGIN, 0), max(top - _MARGIN, 0)
    return left, top, right + _MARGIN - left, bottom + _MARGIN - top
