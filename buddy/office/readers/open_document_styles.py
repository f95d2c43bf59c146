"""What an OpenDocument file's styles say about text and lists."""

import re
from xml.etree.ElementTree import Element

from buddy.office.ooxml.parts import setting, whole
from buddy.office.text.numbering import Level
from buddy.office.text.spans import Look

_NUMBER_STYLES = {
    "": "none", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "一": "chineseCounting",
    "壹": "chineseLegalSimplified", "甲": "ideographTraditional", "①": "decimalEnclosedCircle", "0": "decimalZero",
}  # fmt: skip


class Styles:
    def __init__(self, *roots: Element) -> None:
        def every(tag: str) -> list[Element]:
            return [element for root in roots for element in root.iter(tag)]

        self._styles = {(style.get("family"), style.get("name")): style for style in every("style")}
        self._lists = {style.get("name"): _levels(style) for style in every("list-style")}
        self._fonts = {font.get("name"): font.get("font-family", "").strip("'") for font in every("font-face")}
        self.outline = {depth: level for style in every("outline-style") for depth, level in _levels(style).items()}

    def levels(self, list_style: str | None) -> dict[int, Level]:
        return self._lists.get(list_style) or dict.fromkeys(range(10), Level("bullet"))

    def is_title(self, name: str | None) -> bool:
        return "Title" in (name, setting(self._styles.get(("paragraph", name)), ".", "parent-style-name"))

    def is_hidden_slide(self, name: str | None) -> bool:
        return setting(self._styles.get(("drawing-page", name)), "drawing-page-properties", "visibility") == "hidden"

    def look(self, look: Look, family: str, name: str | None) -> Look:
        options: dict[str, str] = {}
        for _ in range(10):  # styles may be based on each other in a circle
            if (style := self._styles.get((family, name))) is None:
                break
            for properties in style.iterfind("text-properties"):
                options = properties.attrib | options
            name = style.get("parent-style-name")
        if position := options.get("text-position"):
            shift = {"sup": 1, "sub": -1}.get(position[:3], whole(position))
            look = look._replace(script="super" if shift > 0 else "sub" if shift < 0 else "")
        if line := options.get("text-line-through-style"):
            look = look._replace(struck=line != "none")
        if display := options.get("display"):
            look = look._replace(hidden=display == "none")
        return look._replace(font=self._fonts.get(options.get("font-name"), look.font))


def _levels(style: Element) -> dict[int, Level]:
    levels = {}
    for level in style:
        depth = min(whole(level.get("level"), 1), 9)
        if level.tag.endswith(("bullet", "image")):
            font = setting(level, "text-properties", "font-name") or ""
            levels[depth - 1] = Level("bullet", level.get("bullet-char", ""), font=font)
        elif level.get("num-format"):
            first = max(depth - whole(level.get("display-levels"), 1) + 1, 1)
            numbers = ".".join(f"%{shown}" for shown in range(first, depth + 1))
            text = level.get("num-prefix", "") + numbers + level.get("num-suffix", "")
            if exact := level.get("num-list-format"):
                text = re.sub(r"(%\d)%", r"\1", exact)
            number_style = _NUMBER_STYLES.get(level.get("num-format", "")[:1], "decimal")
            levels[depth - 1] = Level(number_style, text, whole(level.get("start-value"), 1))
    return levels
