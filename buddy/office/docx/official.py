"""The look of GB/T 9704-2012, China's standard for the documents of Party and government organs, as operations."""

import re
from typing import Any

from buddy.office.docx.operations.margins import Footer
from buddy.office.docx.operations.pages import Page
from buddy.office.docx.operations.styling import Style

LEVELS = (
    re.compile(r"\s*[一二三四五六七八九十]+、"),
    re.compile(r"\s*[（(][一二三四五六七八九十]+[）)]"),
    re.compile(r"\s*\d+[.．](?!\d)"),
    re.compile(r"\s*[（(]\d+[）)]"),
)
"""How each level of heading is numbered."""
TITLE_FONT = "方正小标宋简体"
# 22 lines of 28 characters fill the type area of 156 mm by 225 mm. A character of 三号 is a little wider than that.
LINE, CHARACTER_SPACING = "28.95pt", -5

_TEXT: dict[str, Any] = {
    "font": "Times New Roman",
    "east_asian_font": "仿宋",
    "size": "三号",
    "color": "000000",
    "bold": False,
    "italic": False,
    "align": "justify",
    "indent": "2ch",
    "indent_left": "0",
    "line_spacing": LINE,
    "space_before": "0",
    "space_after": "0",
}
_FLUSH = _TEXT | {"indent": "0"}
_SMALL = _FLUSH | {"size": "小四", "align": "left", "line_spacing": "1"}
_STYLES = {
    "Normal": _TEXT,
    "Title": _FLUSH
    | {"east_asian_font": TITLE_FONT, "size": "二号", "align": "center", "line_spacing": "35pt", "space_after": LINE},
    "Subtitle": _FLUSH | {"east_asian_font": "楷体", "align": "center", "space_after": LINE},
    **{
        f"heading {level}": _TEXT | {"east_asian_font": font, "keep_with_next": True, "level": level}
        for level, font in enumerate(("黑体", "楷体", "仿宋", "仿宋"), 1)
    },
    "TOC Heading": _FLUSH | {"east_asian_font": "黑体", "align": "center"},
    "caption": _FLUSH | {"east_asian_font": "黑体", "size": "四号", "align": "center"},
    "Table Text": _SMALL | {"space_before": "3", "space_after": "3"},
    **{name: _SMALL | {"size": "五号"} for name in ("header", "footer")},
}
STYLES = [Style(name=name, **formats) for name, formats in _STYLES.items()]
PAGE = Page(size="A4", margins_cm=[3.7, 2.6, 3.5, 2.8], footer_cm=2.3, gutter_cm=0)
_NUMBER: dict[str, Any] = {"text": "— {page} —", "font": "宋体", "size": "四号"}
FOOTERS = [
    Footer(pages="odd", align="right", indent_right="1ch", **_NUMBER),
    Footer(pages="even", align="left", indent_left="1ch", **_NUMBER),
]
