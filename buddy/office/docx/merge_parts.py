"""Copying a part, such as a picture or a chart, from one file into another, with all that it leads to."""

import posixpath

from lxml import etree

from buddy.office.ooxml.package import CONTENT_TYPES, Element, Package, relations_part
from buddy.office.ooxml.text.markup import MC, R

_VML_LINK = "{urn:schemas-microsoft-com:office:office}relid"


def link_names(element: Element) -> list[str]:
    """Return the element's attributes that hold a relationship's id."""
    return [name for name, text in element.items() if text and (name.startswith(R) or name == _VML_LINK)]


class PartCopier:
    def __init__(self, source: Package, target: Package) -> None:
        self._source, self._target = source, target
        self._copies: dict[str, str] = {}
        self._links: dict[str, dict[str, tuple[Element, str]]] = {}

    def part(self, name: str) -> str:
        """Return the name of a part's copy."""
        if name not in self._copies:
            self._copies[name] = made = self._target.add_like(name, self._source.read(name), self._content_type(name))
            for key in self._links_of(name):
                self.link(name, key, made, key)
        return self._copies[name]

    def link(self, owner: str, key: str, new_owner: str, new_key: str = "") -> str:
        """Copy a relationship, and return its new id. That of one which leads nowhere is empty."""
        if key not in self._links_of(owner):
            return ""
        (original, part), target = self._links_of(owner)[key], self._target
        if part:
            new_key = target.relate(new_owner, "image", self.part(part), new_key)
        else:
            new_key = target.link(new_owner, original.get("Target", ""), new_key)
        target.xml(relations_part(new_owner))[-1].set("Type", original.get("Type"))
        return new_key

    def _links_of(self, owner: str) -> dict[str, tuple[Element, str]]:
        if owner not in self._links:
            outside = {key: (element, "") for key, element in self._source.addresses(owner).items()}
            self._links[owner] = outside | {one.id: (one.element, one.part) for one in self._source.relations(owner)}
        return self._links[owner]

    def _content_type(self, name: str) -> str:
        suffix = posixpath.splitext(name)[1][1:].lower()
        defaults = (one for one in self._source.xml(CONTENT_TYPES) if one.get("Extension", "").lower() == suffix)
        by_suffix = next((str(one.get("ContentType")) for one in defaults), "application/octet-stream")
        return self._source.content_type(name) or by_suffix


def declare_namespaces(source: Element, target: Element) -> None:
    """Declare one root's prefixes in another. `mc:Choice` and `mc:Ignorable` name them in text, which lxml ignores."""
    missing = {prefix: uri for prefix, uri in source.nsmap.items() if prefix and prefix not in target.nsmap}
    if missing := {prefix: uri for prefix, uri in missing.items() if uri not in target.nsmap.values()}:
        inner = (prefix for choice in target.iter(f"{MC}Choice") for prefix in choice.get("Requires", "").split())
        etree.cleanup_namespaces(target, missing, {*filter(None, target.nsmap), *missing, *inner})
    names = (name for root in (target, source) for name in root.get(f"{MC}Ignorable", "").split())
    if ignorable := [name for name in dict.fromkeys(names) if name in target.nsmap]:
        target.set(f"{MC}Ignorable", " ".join(ignorable))
