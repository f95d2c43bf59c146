"""The parts of an xlsx file, and how they refer to each other. Namespaces are passed over, so Strict files read too."""

import posixpath
import re
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from buddy.office.limits import checked_package

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class Relation(NamedTuple):
    kind: str
    target: str
    """A part's name, or an address outside the file."""


class Parts:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(checked_package(data))
        self._names = {name.replace("\\", "/").lstrip("/").lower(): name for name in self._zip.namelist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._names

    def read(self, name: str) -> bytes:
        return self._zip.read(self._names[name.lower()])

    def xml(self, name: str) -> Element:
        return fromstring(self.read(name).lstrip())

    def relations(self, name: str) -> dict[str, Relation]:
        """By id. The package's own are those of the part ""."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for relation in self.xml(listing) if listing in self else ():
            target = relation.get("Target", "")
            if relation.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target).replace("\\", "/"))).lstrip("/")
            found[relation.get("Id", "")] = Relation(relation.get("Type", "").rpartition("/")[2], target)
        return found

    def related(self, name: str, kind: str) -> list[str]:
        return [target for found, target in self.relations(name).values() if found == kind and target in self]


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def relation_id(element: Element) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def is_on(flag: str | None) -> bool:
    return flag in ("1", "true")


def string_of(item: Element, *, marked: bool = False) -> str:
    """A cell's or a note's text, without its phonetic guide. If `marked`, raised and struck-out runs say so."""
    text = ""
    for child in item:
        if child.tag.endswith("}t"):
            text += child.text or ""
        elif child.tag.endswith("}r"):
            words = child.findtext("{*}t", "")
            if marked and words.strip() and child.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None:
                words = f"^{words}" if len(words) == 1 else f"^({words})"
            text += f"~~{words}~~" if marked and words.strip() and is_struck(child.find("{*}rPr")) else words
    return unescaped(text)


def is_struck(font: Element | None) -> bool:
    strike = None if font is None else font.find("{*}strike")
    return strike is not None and is_on(strike.get("val", "1"))


def unescaped(text: str) -> str:
    """Characters that XML cannot hold are stored as `_x000A_`. A carriage return only ever comes with a line feed."""
    if "_x" not in text:
        return text
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
