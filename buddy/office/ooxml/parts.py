"""A view of a package's parts for the prose readers, in which names have no namespace."""

import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from buddy.office.ooxml.package import Package

_PREFIXES = {"math": "m-", "relationships": "r:"}


def tree(package: Package, name: str) -> Element:
    """Return a part's XML. Elements of an equation start with `m-`, and attributes that name a link with `r:`."""
    root = package.read_xml(name)
    for element in root.iter():
        element.tag = _short(element.tag)
        if element.attrib:
            element.attrib = {_short(key).removeprefix("m-"): value for key, value in element.attrib.items()}
    return root


@lru_cache(maxsize=4096)
def _short(name: str) -> str:
    space, _, local = name.rpartition("}")
    return _PREFIXES.get(space.rpartition("/")[2], "") + local if "officeDocument" in space else local


def setting(element: Element | None, path: str, attribute: str = "val") -> str | None:
    """Return the value at a path such as "pPr/pStyle"."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get(attribute)


def is_on(element: Element | None) -> bool:
    """Return whether a switch such as `<w:strike/>` is there, and not turned off."""
    return element is not None and element.get("val") not in ("0", "false", "off")


def whole(text: str | None, default: int = 0) -> int:
    return int(found[0]) if (found := re.match(r"-?\d{1,12}", text or "")) else default


class Part:
    """A part of an Office file, with its links to others. The part "" is the file itself."""

    def __init__(self, package: Package, name: str = "") -> None:
        self.package, self.name = package, name
        self.root = tree(package, name) if name else Element("")
        self.links = package.links(name)

    def target(self, link_id: str | None) -> str:
        return link.target if (link := self.links.get(link_id or "")) else ""

    def follow(self, link_id: str | None) -> "Part | None":
        return Part(self.package, target) if (target := self.target(link_id)) in self.package else None

    def related(self, kind: str) -> list["Part"]:
        """Return the linked parts of a kind. A link that leads nowhere is passed over, as Office does."""
        return [part for key, link in self.links.items() if link.kind == kind and (part := self.follow(key))]

    def main(self, tag: str) -> "Part":
        for part in self.related("officeDocument"):
            if part.root.tag == tag:
                return part
        raise ValueError(f"it holds no {tag}")
