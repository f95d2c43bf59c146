"""What a Word file's styles and lists say about a paragraph or a run."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.ooxml.parts import Part, is_on, setting, whole
from buddy.office.text.numbering import Counters, Level
from buddy.office.text.spans import Look, Script

_SCRIPTS: dict[str | None, Script] = {"superscript": "super", "subscript": "sub"}


def _indexed(parents: list[Element], tag: str, key: str) -> dict[str | None, Element]:
    return {child.get(key, ""): child for parent in parents for child in parent.findall(tag)}


class Styles:
    def __init__(self, document: Part) -> None:
        self._styles = _indexed([part.root for part in document.related("styles")], "style", "styleId")

    def chain(self, style_id: str | None) -> Iterator[Element]:
        """Yield a style, then those that it is based on."""
        for _ in range(10):  # styles may be based on each other in a circle
            if (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = setting(style, "basedOn")

    def inherited(self, paragraph: Element, path: str) -> str | None:
        """Return a paragraph's own setting, or else its style's."""
        values = (setting(source, path) for source in (paragraph, *self.chain(setting(paragraph, "pPr/pStyle"))))
        return next((value for value in values if value is not None), None)

    def heading_depth(self, paragraph: Element) -> int:
        if named := re.fullmatch(r"title|heading ([1-9])", (self.inherited(paragraph, "name") or "").lower()):
            return int(named[1] or 1)
        outline = whole(self.inherited(paragraph, "pPr/outlineLvl"), 9)
        return outline + 1 if outline < 9 else 0

    def look(self, look: Look, style_id: str | None, own: Element | None = None) -> Look:
        """Return `look` as a style changes it, and then a run's own properties."""
        for properties in (*reversed([style.find("rPr") for style in self.chain(style_id)]), own):
            for option in properties if properties is not None else ():
                if option.tag == "vertAlign":
                    look = look._replace(script=_SCRIPTS.get(option.get("val"), ""))
                elif option.tag == "strike" or (option.tag == "dstrike" and is_on(option)):
                    look = look._replace(struck=is_on(option))
                elif option.tag == "vanish":
                    look = look._replace(hidden=is_on(option))
                elif option.tag == "rFonts":
                    look = look._replace(font=option.get("ascii") or option.get("hAnsi") or look.font)
        return look


class Lists:
    def __init__(self, document: Part, styles: Styles) -> None:
        roots = [part.root for part in document.related("numbering")]
        self._lists = _indexed(roots, "num", "numId")
        self._designs = _indexed(roots, "abstractNum", "abstractNumId")
        self._styles = styles
        self._counters = Counters()
        self._begun: set[tuple[str | None, int]] = set()

    def next_label(self, paragraph: Element) -> tuple[str, int]:
        """Return the number or bullet that stands before the paragraph, and its level."""
        list_id = self._styles.inherited(paragraph, "pPr/numPr/numId")
        if (listed := self._lists.get(list_id)) is None:
            return "", 0
        design = self._design(listed)
        levels = {whole(lvl.get("ilvl")): lvl for lvl in (*design.iterfind("lvl"), *listed.iterfind("lvlOverride/lvl"))}
        style = setting(paragraph, "pPr/pStyle")
        by_style = next((depth for depth, lvl in levels.items() if style and setting(lvl, "pStyle") == style), 0)
        depth = whole(self._styles.inherited(paragraph, "pPr/numPr/ilvl"), by_style)
        # Lists of one design count on from each other, unless one says to restart.
        restart = setting(listed, f"lvlOverride[@ilvl='{depth}']/startOverride")
        restart_at = None if restart is None or (list_id, depth) in self._begun else whole(restart)
        self._begun.add((list_id, depth))
        described = {depth: _level(lvl) for depth, lvl in levels.items()}
        return self._counters.next_label(design, described, depth, restart_at), depth

    def _design(self, listed: Element) -> Element:
        design = self._designs.get(setting(listed, "abstractNumId"), listed)
        if name := setting(design, "numStyleLink"):
            return next((other for other in self._designs.values() if setting(other, "styleLink") == name), design)
        return design


def _level(lvl: Element) -> Level:
    return Level(
        style=setting(lvl, "numFmt") or setting(lvl, "AlternateContent/Fallback/numFmt") or "decimal",
        text=setting(lvl, "lvlText") or "",
        start=whole(setting(lvl, "start"), 1),
        font=setting(lvl, "rPr/rFonts", "ascii") or "",
        all_decimal=is_on(lvl.find("isLgl")),
        restart_after=whole(setting(lvl, "lvlRestart"), 9),
    )
