"""Buddy's own themes, and changing a theme's colours and fonts."""

import colorsys
import math
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from buddy.office.ooxml import paint
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import DRAW
from buddy.office.ooxml.text.markup import A, enclosing, remove

ThemeName = Literal["navy", "teal", "red", "graphite", "dark"]

_KEPT_FONTS = re.compile(r"(?i)^\+|dings|symbol|math|mono|consolas|courier|icon|awesome")


class Theme(NamedTuple):
    deep: str
    """The colour of titles, and of the cover."""
    accents: tuple[str, ...]
    is_dark: bool = False

    def with_accent(self, accent: str, *, keep_deep: bool) -> "Theme":
        """Return the theme with another first accent, and a deep colour of its hue. Like accents go last."""
        hue, _, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(accent)))
        deep = bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, 0.16, min(saturation, 0.6))).hex().upper()
        others = sorted(self.accents[1:], key=lambda one: math.dist(bytes.fromhex(one), bytes.fromhex(accent)) < 90)
        return self._replace(deep=self.deep if keep_deep else deep, accents=(accent, *others))

    def colours(self) -> dict[str, str]:
        """Return the colours by their slots in a theme."""
        accents = {f"accent{number}": colour for number, colour in enumerate(self.accents, 1)}
        darkest = "0E1726" if self.is_dark else "22272E"
        return {"dk1": darkest, "lt1": "FFFFFF", "dk2": self.deep, "lt2": "EEF1F5", **accents, "hlink": self.accents[0]}


THEMES: dict[str, Theme] = {
    "navy": Theme("0B2545", ("1B5FAA", "3FA3C4", "E0882E", "7F8C99", "2A9188", "B5484D")),
    "teal": Theme("0B3C3A", ("0F7F78", "5FAE8B", "D08C1E", "7F8C89", "3B6EA5", "B5533C")),
    "red": Theme("5E1015", ("B71C24", "46566B", "C4903A", "8C8C8C", "D9695F", "2F7A72")),
    "graphite": Theme("1F2329", ("D9561F", "4A5563", "2F7F9E", "8A929C", "B8902E", "6B5B95")),
    "dark": Theme("1A2B47", ("4DA3FF", "4FD1B5", "F5B04C", "9AA7B8", "B79CFF", "FF8585"), is_dark=True),
}


def set_colours(theme: Element, colours: Mapping[str, str]) -> None:
    """Set colours, which are RRGGBB by their slots."""
    for slot, colour in colours.items():
        for holder in theme.iterfind(f"{A}themeElements/{A}clrScheme/{A}{slot}"):
            holder[:] = [paint.colour(colour)]


def set_fonts(theme: Element, kind: Literal["major", "minor"], latin: str | None, east_asian: str | None) -> None:
    """Set the fonts of headings, which are the major ones, or of other text."""
    for fonts in theme.iterfind(f"{A}themeElements/{A}fontScheme/{A}{kind}Font"):
        for name, font in (("latin", latin), ("ea", east_asian)):
            if font:
                paint.put(fonts, DRAW(name, typeface=font), "latin ea cs font extLst")
        for script in fonts.iterfind(f"{A}font") if east_asian else ():
            if script.get("script") in ("Hans", "Hant"):
                script.set("typeface", east_asian)


def follow_fonts(root: Element, *, latin: bool = True, east_asian: bool = True) -> None:
    """Make text take the theme's fonts instead of its own. Symbols and code keep theirs."""
    for font in list(root.iter(f"{A}latin", f"{A}ea")):
        name, is_latin = font.get("typeface", ""), font.tag == f"{A}latin"
        if (latin if is_latin else east_asian) and not _KEPT_FONTS.search(name):
            is_heading = enclosing(font, "titleStyle") is not None
            if font.getparent().tag == f"{A}defRPr":
                font.attrib.clear()
                font.set("typeface", f"+{'mj' if is_heading else 'mn'}-{'lt' if is_latin else 'ea'}")
            else:
                remove(font)
