"""What the styles, fonts and lists of a Word 97-2003 file say about a paragraph or a run."""

import re
from typing import NamedTuple

from buddy.office.readers.doc_file import (
    STYLE,
    Properties,
    Table,
    WordFile,
    counted_text,
    counted_texts,
    number,
    properties,
)
from buddy.office.text.numbering import STYLES_BY_CODE, Counters, Level
from buddy.office.text.spans import Look

_DELETED, _INSERTED, _DELETED_BY, _INSERTED_BY = 0x0800, 0x0801, 0x4863, 0x4804
_STRUCK, _STRUCK_TWICE, _HIDDEN, _SCRIPT, _FONT, _RUN_STYLE = 0x0837, 0x2A53, 0x083C, 0x2A48, 0x4A4F, 0x4A30
_LIST, _LIST_LEVEL, _OUTLINE_LEVEL = 0x460B, 0x260A, 0x2640
_TITLE_STYLE = 62


class _Style(NamedTuple):
    built_in: int
    based_on: int
    own: Properties


def is_on(found: Properties, code: int) -> bool:
    return found.get(code) in (b"\x01", b"\x81")


class Formatting:
    def __init__(self, file: WordFile) -> None:
        self._styles = _styles(file.table(Table.STYLES))
        self.fonts = _fonts(file.table(Table.FONTS))
        self._authors = dict(enumerate(counted_texts(file.table(Table.CHANGE_AUTHORS)[6:])))
        self._counters = Counters()
        self._lists: dict[int, tuple[int, dict[int, Level], dict[int, int]]] = {}
        """By number: the design, its levels, and where levels restart when they are first used."""
        self._read_lists(file)

    def look(self, run: Properties, paragraph: Properties) -> Look:
        run = self._inherited(paragraph[STYLE]) | self._inherited(run.get(_RUN_STYLE)) | run

        def author(change: int, name: int) -> str | None:
            return self._authors.get(number(run.get(name, b"")), "") if is_on(run, change) else None

        return Look(
            script="super" if run.get(_SCRIPT) == b"\1" else "sub" if run.get(_SCRIPT) == b"\2" else "",
            struck=is_on(run, _STRUCK) or is_on(run, _STRUCK_TWICE),
            hidden=is_on(run, _HIDDEN),
            font=self.fonts.get(number(run[_FONT]), "") if _FONT in run else "",
            inserted_by=author(_INSERTED, _INSERTED_BY),
            deleted_by=author(_DELETED, _DELETED_BY),
        )

    def heading_depth(self, paragraph: Properties) -> int:
        style = self._styles.get(number(paragraph[STYLE]))
        if style and (1 <= style.built_in <= 9 or style.built_in == _TITLE_STYLE):
            return 1 if style.built_in == _TITLE_STYLE else style.built_in
        outline = number((self._inherited(paragraph[STYLE]) | paragraph).get(_OUTLINE_LEVEL, b"\x09"))
        return outline + 1 if outline < 9 else 0

    def next_label(self, paragraph: Properties) -> tuple[str, int]:
        paragraph = self._inherited(paragraph[STYLE]) | paragraph
        if (listed := self._lists.get(number(paragraph.get(_LIST, b"")))) is None:
            return "", 0
        (design, levels, restarts), depth = listed, number(paragraph.get(_LIST_LEVEL, b""))
        return self._counters.next_label(design, levels, depth, restarts.pop(depth, None)), depth

    def _inherited(self, style_number: bytes | None) -> Properties:
        found: Properties = {}
        style = None if style_number is None else self._styles.get(number(style_number))
        for _ in range(10):  # styles may be based on each other in a circle
            if style is None:
                break
            found, style = style.own | found, self._styles.get(style.based_on)
        return found

    def _read_lists(self, file: WordFile) -> None:
        listed, uses = file.table(Table.LISTS), file.table(Table.LIST_USES)
        designs: dict[int, dict[int, Level]] = {}
        at = file.start_of(Table.LISTS) + 2 + 28 * number(listed)  # the levels follow the table
        for start in range(2, 2 + 28 * number(listed), 28):
            levels = designs[number(listed, start, 4)] = {}
            for depth in range(1 if listed[start + 26] & 1 else 9):
                levels[depth], at = self._level(file.tables, at)
        count = min(number(uses, 0, 4), len(uses) // 16)
        at = 4 + 16 * count
        for index in range(count):
            design = number(uses, 4 + 16 * index, 4)
            levels, restarts, at = dict(designs.get(design, {})), {}, at + 4
            for _ in range(uses[16 + 16 * index]):
                start, flags, at = number(uses, at, 4), number(uses, at + 4, 1), at + 8
                if flags & 0x20:
                    levels[flags & 15], at = self._level(uses, at)
                    start = levels[flags & 15].start
                if flags & 0x10:
                    restarts[flags & 15] = start
            self._lists[index + 1] = design, levels, restarts

    def _level(self, data: bytes, at: int) -> tuple[Level, int]:
        flags, run_start = data[at + 5], at + 28 + data[at + 25]
        run = properties(data[run_start : run_start + data[at + 24]])
        text, end = counted_text(data, run_start + data[at + 24])
        level = Level(
            style=STYLES_BY_CODE.get(data[at + 4], "decimal"),
            text=re.sub(r"[\0-\x08]", lambda found: f"%{ord(found[0]) + 1}", text),
            start=number(data, at, 4),
            font=self.fonts.get(number(run[_FONT]), "") if _FONT in run else "",
            all_decimal=bool(flags & 4),
            restart_after=data[at + 26] if flags & 8 else 9,
        )
        return level, end


def _styles(sheet: bytes) -> dict[int, _Style]:
    styles, at = {}, 2 + number(sheet)
    for index in range(number(sheet, 2)):
        style, at = sheet[at + 2 : at + 2 + number(sheet, at)], at + 2 + number(sheet, at)
        kind = number(style, 2) & 15
        own: Properties = {}
        start = counted_text(style, number(sheet, 4))[1] + 2
        for skip in {1: (2, 0), 2: (0,)}.get(kind, ()):  # a paragraph's properties, then those of its characters
            size = number(style, start)
            own |= properties(style[start + 2 + skip : start + 2 + size])
            start += 2 + size + size % 2
        styles[index] = _Style(number(style) & 0xFFF, number(style, 2) >> 4 if style else -1, own)
    return styles


def _fonts(listed: bytes) -> dict[int, str]:
    fonts: dict[int, str] = {}
    at = 4
    while at < len(listed):
        end = at + 1 + listed[at]
        fonts[len(fonts)], at = listed[at + 40 : end].decode("utf-16-le", "replace").partition("\0")[0], end
    return fonts
