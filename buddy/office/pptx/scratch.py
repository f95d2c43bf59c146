"""A small copy of a deck in python-pptx, which knows layouts and notes pages.

It has the masters and at most one slide, so that an edit takes no longer in a large deck."""

import copy
import io
from typing import Any

import pptx

from buddy.office.ooxml.package import CONTENT_TYPES, relations_part, serialize, zipped
from buddy.office.ooxml.text.markup import P, R, remove
from buddy.office.pptx.deck import Deck

_NEEDED = ("officeDocument", "slideMaster", "slideLayout", "notesMaster", "theme", "notesSlide")


class Scratch:
    def __init__(self, deck: Deck, number: int | None = None) -> None:
        self._deck, self._package = deck, deck.package
        self.presentation: Any = pptx.Presentation(io.BytesIO(zipped(self._parts(number))))
        # Taken now, since the library renames the slides when they are first listed.
        self._names = {part: str(part.partname)[1:] for part in self.presentation.part.package.iter_parts()}

    def _parts(self, number: int | None) -> dict[str, bytes]:
        """Return the parts that the copy needs. python-pptx passes over a relationship whose part is missing."""
        deck, package = self._deck, self._package
        names, waiting = {CONTENT_TYPES}, ["", *([deck.slide(number)] if number else [])]
        while waiting:
            if (part := waiting.pop()) not in names:
                names |= {part, relations_part(part)}
                waiting += package.related(part, *_NEEDED)
        root, kept = copy.deepcopy(deck.root), deck.entry(number).get(f"{R}id") if number else None
        remove(*(entry for entry in root.iterfind(f"{P}sldIdLst/{P}sldId") if entry.get(f"{R}id") != kept))
        return {name: package.read(name) for name in names if name in package.parts} | {deck.main: serialize(root)}

    def adopt(self, part: Any) -> str:
        """Return the name that one of the library's parts has in the deck. A new part is added, with all it needs."""
        package = self._package
        if part in self._names:
            return self._names[part]
        if part.content_type.startswith("image/"):
            same = (name for name, data in package.parts.items() if "/media/" in name and data == part.blob)
            if name := next(same, None):
                return name
        name = self._names[part] = package.add_like(str(part.partname)[1:], part.blob, part.content_type)
        for key, link in part.rels.items():
            if link.is_external:
                package.link(name, link.target_ref, key)
            else:
                package.relate(name, link.reltype.rpartition("/")[2], self.adopt(link.target_part), key)
        if part.content_type.endswith("notesMaster+xml"):
            package.relate(self._deck.main, "notesMaster", name)
        return name
