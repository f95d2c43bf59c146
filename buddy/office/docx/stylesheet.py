"""The styles of a Word file that is open for editing: finding one by name, and what it makes a paragraph look like."""

import re
from collections.abc import Iterator

from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.formats import Formats
from buddy.office.ooxml.text.markup import OFF, W, value, word_element
from buddy.office.ooxml.text.schema import ensure, insert
from buddy.office.ooxml.text.word_formats import (
    Described,
    read_characters,
    read_paragraph,
    write_characters,
    write_paragraph,
)

_IN_CHINESE = {
    "正文": "normal",
    "标题": "title",
    "副标题": "subtitle",
    "题注": "caption",
    "页眉": "header",
    "页脚": "footer",
    "正文文本": "bodytext",
    "引用": "quote",
    "列表段落": "listparagraph",
    "脚注文本": "footnotetext",
    **{
        f"{word}{level}": f"{name}{level}"
        for word, name in (("标题", "heading"), ("目录", "toc"))
        for level in range(1, 10)
    },
}
_HEADING = {"bold": True, "keep_with_next": True, "indent": "0", "space_before": "12", "space_after": "6"}
_BUILT_IN: dict[str, Described] = {
    "Normal": {},
    "Title": _HEADING | {"size": 22, "align": "center", "space_after": "12"},
    "Subtitle": {"size": 15, "align": "center", "indent": "0", "space_after": "12"},
    **{f"heading {level}": _HEADING | {"size": max(18 - 2 * level, 12)} for level in range(1, 10)},
    **{f"toc {level}": {"indent": "0", "indent_left": f"{2 * level - 2}ch"} for level in range(1, 10)},
    "caption": {"size": 10.5, "align": "center", "indent": "0"},
    **{name: {"size": 9, "indent": "0", "line_spacing": "1", "space_after": "0"} for name in ("header", "footer")},
    "TOC Heading": _HEADING | {"size": 16, "align": "center", "space_after": "12"},
    "table of figures": {"indent": "0"},
    **{
        f"{kind}note text": {"size": 9, "indent": "0", "line_spacing": "1", "space_after": "0"}
        for kind in ("foot", "end")
    },
    "Body Text": {},
    "Quote": {"indent_left": "2ch", "indent_right": "2ch"},
    "Table Text": {"indent": "0", "line_spacing": "1", "space_before": "2", "space_after": "2"},
}
"""The styles that are made when first used, since a file holds only those that it has needed."""


def key_of(name: str) -> str:
    """Return what all the ways to write a style's name share. A Chinese Word shows "heading 1" as 标题 1."""
    key = "".join(name.lower().split())
    return _IN_CHINESE.get(key, key)


def name_of(style: Element | None) -> str:
    return "Normal" if style is None else value(style, "name") or style.get(f"{W}styleId", "")


class Stylesheet:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.by_id: dict[str | None, Element] = {one.get(f"{W}styleId"): one for one in root.iterfind(f"{W}style")}
        defaults = (one for one in self.paragraph_styles() if one.get(f"{W}default", "0") not in OFF)
        self.default: Element | None = next(defaults, None)

    def paragraph_styles(self) -> list[Element]:
        return [style for style in self.by_id.values() if style.get(f"{W}type", "paragraph") == "paragraph"]

    def find(self, name: str) -> Element | None:
        named = [style for style in self.by_id.values() if key_of(name_of(style)) == key_of(name)]
        exact = (style for style in named if name_of(style).lower() == name.lower())
        return next(exact, named[0] if named else self.default if key_of(name) == "normal" else None)

    def obtain(self, name: str) -> Element | None:
        """Return the style of this name, and make it first if it is one of Word's own."""
        if (style := self.find(name)) is not None:
            return style
        if key_of(name) == "hyperlink":
            style = word_element("style", type="character")
            ensure(style, "name", val="Hyperlink")
            write_characters(ensure(style, "rPr"), Formats(color="0563C1", underline=True))
            return self.enter(style)
        if not (known := next((one for one in _BUILT_IN if key_of(one) == key_of(name)), None)):
            return None
        style, formats = self.add(known), Formats(**_BUILT_IN[known])
        write_paragraph(ensure(style, "pPr"), formats)
        write_characters(ensure(style, "rPr"), formats)
        if known.startswith("heading"):
            ensure(style, "pPr/outlineLvl", val=int(known[-1]) - 1)
            ensure(style, "next", val=value(style, "basedOn"))
        return style

    def add(self, name: str) -> Element:
        """Add a paragraph style that looks like the default one."""
        base = None if name == "Normal" else self.obtain("Normal")
        style = word_element("style", type="paragraph")
        ensure(style, "name", val=name)
        ensure(style, "qFormat")
        if base is None:
            style.set(f"{W}default", "1")
            self.default = style
        else:
            ensure(style, "basedOn", val=base.get(f"{W}styleId"))
        if name not in _BUILT_IN or name == "Table Text":
            style.set(f"{W}customStyle", "1")
        return self.enter(style)

    def enter(self, style: Element) -> Element:
        """Add a style under an id that is free."""
        stem = re.sub(r"[^A-Za-z0-9]", "", name_of(style).title()) or "Style"
        ids = (f"{stem}{f'-{number}' * bool(number)}" for number in range(len(self.by_id) + 1))
        style.set(f"{W}styleId", style_id := next(one for one in ids if one not in self.by_id))
        self.by_id[style_id] = style
        return insert(self.root, style)

    def unnumber_lookalikes(self) -> None:
        """Keep a heading's number from the styles that borrow just its look, as the title of the contents does."""
        for style in self.paragraph_styles():
            own, *bases = (value(one, "pPr/numPr/numId") for one in self.chain(style))
            if own is None and any(bases) and value(style, "pPr/outlineLvl") == "9":
                ensure(style, "pPr/numPr/numId", val=0)

    def of(self, paragraph: Element) -> Element | None:
        return self.by_id.get(value(paragraph, "pPr/pStyle"), self.default)

    def chain(self, style: Element | None) -> Iterator[Element]:
        """Yield a style, and then those that it is based on, which may form a circle."""
        seen = set()
        while style is not None and style not in seen:
            yield style
            seen.add(style)
            style = self.by_id.get(value(style, "basedOn"))

    def formats(self, style: Element | None) -> Described:
        """Return all that a style sets or inherits."""
        defaults = self.root.iterfind(f"{W}docDefaults/*")
        found: Described = {}
        for source in (*defaults, *reversed(list(self.chain(style)))):
            found |= read_characters(source.find(f"{W}rPr")) | read_paragraph(source.find(f"{W}pPr"))
        return found

    def layout(self, paragraph: Element) -> Described:
        """Return a paragraph's formats, from its style and its own."""
        return self.formats(self.of(paragraph)) | read_paragraph(paragraph.find(f"{W}pPr"))

    def inherited(self, paragraph: Element, path: str) -> str | None:
        """Return a paragraph's own setting at a path such as "pPr/outlineLvl", or else its style's."""
        settings = (value(source, path) for source in (paragraph, *self.chain(self.of(paragraph))))
        return next((setting for setting in settings if setting is not None), None)

    def heading_level(self, paragraph: Element) -> int:
        """Return a paragraph's level in the outline, from 1, or 0 for body text."""
        if named := re.fullmatch(r"heading([1-9])", key_of(name_of(self.of(paragraph)))):
            return int(named[1])
        level = self.inherited(paragraph, "pPr/outlineLvl") or "9"
        return int(level) + 1 if level in tuple("012345678") else 0
