"""The XML parts of a zipped document. Names lose their namespace, so Strict Open XML reads like the usual kind."""

import posixpath
import re
import zipfile
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from buddy.office.limits import checked_package

_CHINESE_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding=["']gb""", re.IGNORECASE)
_PREFIXES = {"math": "m-", "relationships": "r:"}


class Link(NamedTuple):
    kind: str
    target: str
    """A part's name, or an address outside the file."""


def parse(data: bytes) -> Element:
    """Elements of an equation start with `m-`, and attributes that name a link with `r:`."""
    root = fromstring(data.decode("gb18030") if _CHINESE_DECLARATION.match(data) else data)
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
    """The value at a path such as "pPr/pStyle"."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get(attribute)


def is_on(element: Element | None) -> bool:
    """Whether a switch such as `<w:strike/>` is there, and not turned off."""
    return element is not None and element.get("val") not in ("0", "false", "off")


def whole(text: str | None, default: int = 0) -> int:
    return int(found[0]) if (found := re.match(r"-?\d{1,12}", text or "")) else default


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(checked_package(data))
        self._names = {name.replace("\\", "/").lstrip("/").lower(): name for name in self._archive.namelist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._names

    def read(self, name: str) -> bytes:
        return self._archive.read(self._names[name.lower()])

    def xml(self, name: str) -> Element:
        return parse(self.read(name))


def resolve(source: str, target: str) -> str:
    """The name of the part that `target` means when it stands in the part `source`."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source), target.replace("\\", "/"))).lstrip("/")


class Part:
    """A part of an Office file, with its links to others. The part "" is the file itself."""

    def __init__(self, package: Package, name: str = "") -> None:
        self.package, self.name = package, name
        self.root = package.xml(name) if name else Element("")
        self.links: dict[str, Link] = {}
        folder, file = posixpath.split(name)
        if (listing := posixpath.join(folder, "_rels", f"{file}.rels")) in package:
            for link in package.xml(listing):
                target = link.get("Target", "")
                if link.get("TargetMode") != "External":
                    target = resolve(name, target if resolve(name, target) in package else unquote(target))
                self.links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target)

    def target(self, link_id: str | None) -> str:
        return link.target if (link := self.links.get(link_id or "")) else ""

    def follow(self, link_id: str | None) -> "Part | None":
        return Part(self.package, target) if (target := self.target(link_id)) in self.package else None

    def related(self, kind: str) -> list["Part"]:
        """A link that leads nowhere is passed over, as Office does."""
        return [part for key, link in self.links.items() if link.kind == kind and (part := self.follow(key))]

    def main(self, tag: str) -> "Part":
        for part in self.related("officeDocument"):
            if part.root.tag == tag:
                return part
        raise ValueError(f"it holds no {tag}")
