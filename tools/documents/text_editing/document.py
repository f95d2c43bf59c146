"""A Word file or a deck that is open for editing."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from buddy.toolkit.tool import ToolError

from ..ooxml_package import Element, Package, local_name, zipped
from .markup import SCHEMAS
from .operations import Trackable
from .tracking import Tracker

_FAMILIES = rb"(officeDocument|wordprocessingml|presentationml|drawingml)"
_STRICT = re.compile(rb"(?<=[\"'])http://purl\.oclc\.org/ooxml/" + _FAMILIES + b"/")
_USUAL = re.compile(rb"(?<=[\"'])" + re.escape(SCHEMAS.encode()) + b"/" + _FAMILIES + b"/2006/")


class Story(NamedTuple):
    """A part that holds text, or some of one."""

    part: str
    root: Element
    kind: str
    """The kind of link that leads to it, such as "header"."""
    owner: str
    slide: int | None = None


class Document(ABC):
    def __init__(self, data: bytes, root_name: str) -> None:
        self.package = Package(data)
        self._strict = bool(_STRICT.search(self.package.parts.get("_rels/.rels", b"")))
        if self._strict:  # Strict Open XML is edited under the usual names, and saved under its own
            for name in filter(_is_xml, self.package.parts):
                self.package.parts[name] = _STRICT.sub(SCHEMAS.encode() + rb"/\1/2006/", self.package.parts[name])
        if not self.package.related("", "officeDocument") or local_name(self.root) != root_name:
            raise ToolError("The file is not what its name says. Ask the user to save it again in this format.")

    @property
    def main(self) -> str:
        return self.package.related("", "officeDocument")[0]

    @property
    def root(self) -> Element:
        return self.package.xml(self.main)

    @property
    def is_signed(self) -> bool:
        return bool(self.package.related("", "origin"))

    @abstractmethod
    def stories(self, slide: int | None = None) -> list[Story]:
        """In reading order."""

    @abstractmethod
    def tracker(self, edit: Trackable) -> Tracker | None: ...

    @abstractmethod
    def place(self, story: Story) -> str:
        """What a preview calls the story, or "" for the main text."""

    def remarks(self) -> Iterator[tuple[str, str]]:
        """Lines of a preview that no story holds, each with its place."""
        yield from ()

    def tidy(self) -> None:  # noqa: B027 - a deck has nothing to do
        """After the last edit."""

    def with_graphics(self, story: Story) -> Iterator[Story]:
        """The story, and the SmartArt and charts that it shows."""
        yield story
        for link in self.package.relations(story.part):
            if link.kind in ("diagramData", "diagramDrawing", "chart"):
                yield Story(link.part, self.package.xml(link.part), link.kind, story.part, story.slide)

    def save(self) -> bytes:
        self.package.sweep({})
        parts = {name: self.package.read(name) for name in self.package.parts}
        for name in filter(_is_xml, parts) if self._strict else ():
            parts[name] = _USUAL.sub(rb"http://purl.oclc.org/ooxml/\1/", parts[name])
        return zipped(parts)


def _is_xml(name: str) -> bool:
    return name.endswith((".xml", ".rels"))
