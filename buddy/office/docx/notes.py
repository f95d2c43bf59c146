"""The parts of a Word file that hold its footnotes and endnotes."""

import itertools
from collections.abc import Iterator

from buddy.office.docx.document import WordFile, next_id
from buddy.office.docx.fields import run_with
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import W, word_element


def notes_by_id(document: WordFile) -> dict[tuple[str, str], Element]:
    """Return the notes by their kind, "footnote" or "endnote", and their id."""
    roots = (*document.existing("footnotes"), *document.existing("endnotes"))
    return {(local_name(note), note.get(f"{W}id")): note for root in roots for note in root.iterchildren(f"{W}*")}


class Notes:
    """Adds notes to a document."""

    def __init__(self, document: WordFile) -> None:
        self._document = document
        self._parts: dict[str, tuple[Element, Iterator[int]]] = {}

    def add(self, kind: str, blocks: list[Element]) -> Element:
        """Add a "footnote" or an "endnote", and return it. The caller marks its place in the text."""
        if kind not in self._parts:
            if not len(root := self._document.ensure(f"{kind}s")):
                self._add_separators(root, kind)
            self._parts[kind] = root, itertools.count(next_id(root, f"{W}id"))
        root, numbers = self._parts[kind]
        root.append(note := word_element(kind, id=next(numbers)))
        note.extend(blocks)
        return note

    def _add_separators(self, root: Element, kind: str) -> None:
        """Add the lines between the text and its notes, which Word stores as notes."""
        for number, name in enumerate(("separator", "continuationSeparator"), -1):
            root.append(note := word_element(kind, type=name, id=number))
            note.append(paragraph := word_element("p"))
            paragraph.append(run_with(word_element(name)))
            self._document.setting(f"{kind}Pr").append(word_element(kind, id=number))
