"""A font for each character. Western text needs none; the rest is embedded from the computer's own where it can be."""

import contextlib
import functools
import itertools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFError, TTFont

FOLDERS = (
    Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts"),
    *map(Path, ("/System/Library/Fonts", "/Library/Fonts", "/usr/share/fonts", "/usr/local/share/fonts")),
    *(Path.home() / own for own in ("AppData/Local/Microsoft/Windows/Fonts", "Library/Fonts", ".local/share/fonts")),
    Path.home() / ".fonts",
)
_FAMILIES = (
    ("msyh.ttc", "msyhbd.ttc"),
    ("simsun.ttc", "simhei.ttf"),
    ("arial unicode.ttf", "stheiti medium.ttc"),
    ("stheiti light.ttc", "stheiti medium.ttc"),
    ("notosanscjk-regular.ttc", "notosanscjk-bold.ttc"),
    ("wqy-microhei.ttc", ""),
    ("wqy-zenhei.ttc", ""),
    ("droidsansfallbackfull.ttf", ""),
    ("arial.ttf", "arialbd.ttf"),
    ("seguisym.ttf", ""),
    ("malgun.ttf", "malgunbd.ttf"),
    ("dejavusans.ttf", "dejavusans-bold.ttf"),
)
"""Regular and bold, the best first."""
_FOR_OTHER_SCRIPTS = (
    *("segoeui.ttf", "tahoma.ttf", "nirmala.tt", "leelawui.ttf", "mmrtext.ttf", "ebrima.ttf", "himalaya.ttf"),
    *("monbaiti.ttf", "msyi.ttf", "simsunb.ttf", "notosans", "lohit", "freesans.ttf", "freeserif.ttf"),
)
"""How the names of the fonts start that are tried after those."""
WESTERN = "Helvetica"
STANDARD_CHINESE = "STSong-Light"
"""PDF readers supply this one themselves."""
NO_CHINESE_FONT = (
    "This computer has no Chinese font to embed, so a PDF reader that lacks one will show no Chinese. "
    "On Linux, installing fonts-wqy-microhei makes the file look the same everywhere."
)
_SMALLEST_CHINESE_FONT = 1_000_000
_CHINESE_PUNCTUATION = "“”‘’—…"


class Fonts:
    def __init__(self, *, chinese: bool) -> None:
        self._chinese = chinese
        self._chosen: dict[tuple[str, bool], str | None] = {}

    def markup(self, text: str, *, bold: bool = False, italic: bool = False, code: bool = False) -> str:
        slant = "Bold" * bold + "Oblique" * italic
        western = "-".join(filter(None, ("Courier" if code else "Helvetica", slant)))
        parts = []
        for font, group in itertools.groupby(text, lambda character: self._font(character, bold)):
            run = "".join("?" if font is None else character for character in group)
            lacks_bold = bold and font and font == self._font(run[0], False)
            colour = ' color="#1F4E79"' if lacks_bold else ""
            parts.append(f'<font name="{font or western}"{colour}>{escape(run)}</font>')
        return "".join(parts)

    def for_all_of(self, text: str) -> str:
        """Return the font for a label, which can have only one."""
        return next(filter(None, (self._font(character, False) for character in text)), "Helvetica")

    def notes(self) -> list[str]:
        notes = []
        if STANDARD_CHINESE in self._chosen.values():
            notes.append(NO_CHINESE_FONT)
        if missing := sorted({character for (character, _), font in self._chosen.items() if font is None}):
            notes.append(f"No font here has {' '.join(missing[:20])}, so each stands as a question mark.")
        return notes

    def _font(self, character: str, bold: bool) -> str | None:
        """Return a character's font: "" for a standard Western one, and None if no font has it."""
        if (character, bold) not in self._chosen:
            is_standard = is_western(character) and not (self._chinese and character in _CHINESE_PUNCTUATION)
            self._chosen[character, bold] = "" if is_standard else font_for(character, bold=bold)
        return self._chosen[character, bold]


def is_western(text: str) -> bool:
    """Return whether the standard fonts, which every PDF reader has, can show all of the text."""
    return len(text.encode("cp1252", "ignore")) == len(text)


def font_for(characters: str, *, bold: bool = False) -> str | None:
    """Return the best font that has all of these characters, or None."""
    installed = _installed(FOLDERS)
    usual = (name for regular, heavy in _FAMILIES for name in ((heavy, regular) if bold else (regular,)))
    if font := _first_with(usual, characters):
        return font
    if len(characters) > 1:  # the rest are many, and each is for one script
        return None
    others = (
        name for start in _FOR_OTHER_SCRIPTS for name in installed if name.startswith(start) and _is_upright(name)
    )
    if (font := _first_with(others, characters)) or not characters.encode("gbk", "ignore"):
        return font
    return _first_with(_large_fonts(FOLDERS), characters) or _standard_chinese()


@functools.cache
def _large_fonts(folders: tuple[Path, ...]) -> list[str]:
    """Return the fonts that are large enough to hold Chinese, whatever they are called. Plain weights come first."""
    large = [name for name, path in _installed(folders).items() if path.stat().st_size > _SMALLEST_CHINESE_FONT]
    return sorted(large, key=lambda name: (not _is_upright(name), name))


def _is_upright(name: str) -> bool:
    return "-" not in name or name.startswith("lohit") or "-regular" in name


def _first_with(names: Iterable[str], characters: str) -> str | None:
    for path in filter(None, map(_installed(FOLDERS).get, names)):
        if (font := _loaded(path)) and all(font.face.charToGlyph.get(ord(one)) for one in characters):
            return str(font.fontName)
    return None


@functools.cache
def _installed(folders: tuple[Path, ...]) -> dict[str, Path]:
    files = (path for folder in folders for path in folder.rglob("*.[tToO][tT][fFcC]"))
    return {path.name.lower(): path for path in files if path.is_file()}


@functools.cache
def _loaded(path: Path) -> Any:
    name, font = path.stem.lower().replace(" ", "-"), None
    with contextlib.suppress(OSError):
        try:
            font = TTFont(name, str(path))
        except TTFError:  # its outlines are not TrueType, or its licence rules out embedding
            from buddy.office.pdf.create import cff_fonts

            font = cff_fonts.load(name, path)
    if font:
        pdfmetrics.registerFont(font)
    return font


@functools.cache
def _standard_chinese() -> str:
    pdfmetrics.registerFont(UnicodeCIDFont(STANDARD_CHINESE))
    return STANDARD_CHINESE
