"""Bringing the body of a document that Buddy wrote into the user's, with the styles, lists and links that it needs."""

import copy
import posixpath

from buddy.office.docx.document import WordFile, next_id
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import R, W, remove, value

_STYLE_USES = tuple(f"{W}{name}" for name in ("pStyle", "rStyle", "tblStyle", "basedOn"))


class Graft:
    def __init__(self, source: WordFile, target: WordFile, part: str) -> None:
        """`part` is the one that takes the blocks."""
        self._source, self._target, self._part = source, target, part
        self._lists: dict[str, str] = {}

    def adopt(self, element: Element) -> None:
        for use in list(element.iter(*_STYLE_USES)):
            use.set(f"{W}val", self._style(use.get(f"{W}val")))
        for use in element.iter(f"{W}numId"):
            if (old := use.get(f"{W}val")) not in self._lists:
                self._lists[old] = self._list(old)
            use.set(f"{W}val", self._lists[old])
        for user in element.iter():
            for key in (key for key in user.attrib if key.startswith(R)):
                user.set(key, self._link(user.get(key)))

    def _style(self, style_id: str) -> str:
        """Return a style's id in the target, whose own style of that name wins. In Chinese, Heading 1's id is "1"."""
        ours = _with(self._source.ensure("styles"), "style", "styleId", style_id)
        styles = self._target.ensure("styles")
        for style in styles.iterfind(f"{W}style"):
            if (value(style, "name") or "").lower() == (value(ours, "name") or "").lower():
                return str(style.get(f"{W}styleId"))
        while any(style.get(f"{W}styleId") == style_id for style in styles):
            style_id += "0"
        styles.append(style := copy.deepcopy(ours))
        style.set(f"{W}styleId", style_id)
        style.attrib.pop(f"{W}default", None)
        remove(*style.iter(f"{W}link", f"{W}next", f"{W}numPr"))
        if style.find(f"{W}pPr/{W}outlineLvl") is not None:  # a heading takes the document's font and colour
            remove(*style.iter(f"{W}rFonts", f"{W}color"))
        self.adopt(style)
        return style_id

    def _list(self, list_id: str) -> str:
        ours, numbering = self._source.ensure("numbering"), self._target.ensure("numbering")
        instance = copy.deepcopy(_with(ours, "num", "numId", list_id))
        design = copy.deepcopy(_with(ours, "abstractNum", "abstractNumId", value(instance, "abstractNumId")))
        design.set(f"{W}abstractNumId", str(next_id(numbering, f"{W}abstractNumId")))
        instance.set(f"{W}numId", str(next_id(numbering, f"{W}numId")))
        instance.find(f"{W}abstractNumId").set(f"{W}val", design.get(f"{W}abstractNumId"))
        earlier = [f"{W}numPicBullet"]
        for element in (design, instance):
            earlier.append(element.tag)
            numbering.insert(len(list(numbering.iterchildren(*earlier))), element)
        return str(instance.get(f"{W}numId"))

    def _link(self, link_id: str) -> str:
        source, target = self._source.package, self._target.package
        for link in source.relations(self._source.main):
            if link.id == link_id:
                suffix = posixpath.splitext(link.part)[1]
                kind = "image/png" if suffix == ".png" else "image/jpeg"
                part = target.add(f"word/media/image{{}}{suffix}", source.read(link.part), kind)
                return target.relate(self._part, link.kind, part)
        return target.link(self._part, source.addresses(self._source.main)[link_id].get("Target"))


def _with(parent: Element, name: str, attribute: str, wanted: str | None) -> Element:
    return next(child for child in parent.iterfind(f"{W}{name}") if child.get(f"{W}{attribute}") == wanted)
