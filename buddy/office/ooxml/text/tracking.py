"""Marking a change in a Word file as tracked."""

import copy
import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import W, first_child, is_word, remove, word_element

_NO_FORMATS = (
    *("ins", "del", "moveFrom", "moveTo", "cellIns", "cellDel", "rPr", "sectPr", "headerReference", "footerReference"),
)
"""Children of properties that a record of their earlier state leaves out."""


def now() -> str:
    """Return the local time as a timestamp. Office takes it for local time, whatever the Z says."""
    return datetime.datetime.now().strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Tracker:
    """Its marks all have the id 0. The document numbers them when it is saved."""

    author: str

    def mark(self, kind: str) -> Element:
        return word_element(kind, id=0, author=self.author, date=now())

    def run(self, run: Element, kind: str) -> Element:
        """Wrap a run as "ins" or "del", with the one before it if that is part of the same change."""
        wrapper = run.getprevious()
        if wrapper is None or wrapper.tag != f"{W}{kind}" or wrapper.get(f"{W}author") != self.author:
            run.addprevious(wrapper := self.mark(kind))
        wrapper.append(run)
        if kind == "del":
            for text in run.iterchildren(f"{W}t", f"{W}instrText"):
                text.tag = f"{W}delText" if local_name(text) == "t" else f"{W}delInstrText"
        return wrapper

    def paragraph_end(self, paragraph: Element, kind: str) -> None:
        look = end_look(paragraph)
        if look.find(f"{W}{kind}") is None:
            look.insert(len(look.findall(f"{W}ins")), self.mark(kind))

    def block(self, block: Element, kind: str) -> None:
        """Mark a whole paragraph, row or table as inserted or deleted."""
        for row in list(block.iter(f"{W}tr")):
            if (properties := first_child(row, "trPr")).find(f"{W}{kind}") is None:
                properties.insert(len(properties) - len(properties.findall(f"{W}trPrChange")), self.mark(kind))
        for run in list(block.iter(f"{W}r")):
            if run.getparent().tag != f"{W}del":
                self.run(run, kind)
        for paragraph in list(block.iter(f"{W}p")):
            self.paragraph_end(paragraph, kind)


@contextmanager
def changing(properties: Element, tracker: Tracker | None) -> Iterator[Element]:
    """Track what the block does to properties such as a `w:rPr`. One that is tracked already keeps its first state."""
    name = local_name(properties)
    is_tracked = tracker and is_word(properties) and properties.find(f"{W}{name}Change") is None
    earlier = copy.deepcopy(_formats(properties)) if is_tracked else []
    yield properties
    if tracker and is_tracked and _state(earlier) != _state(_formats(properties)):
        properties.append(change := tracker.mark(f"{name}Change"))
        change.append(word_element(name))
        change[0].extend(earlier)
    if name in ("rPr", "trPr") and not len(properties) and not properties.attrib:
        remove(properties)


def _formats(properties: Element) -> list[Element]:
    return [child for child in properties if local_name(child) not in _NO_FORMATS]


def _state(formats: list[Element]) -> list[object]:
    return [(one.tag, dict(one.attrib)) for option in formats for one in option.iter()]


def end_look(paragraph: Element) -> Element:
    """Return the properties of a paragraph's end mark, where Word tracks the paragraph itself."""
    properties = first_child(paragraph, "pPr")
    if (look := properties.find(f"{W}rPr")) is None:
        later = list(properties.iterchildren(f"{W}sectPr", f"{W}pPrChange"))
        properties.insert(len(properties) - len(later), look := word_element("rPr"))
    return look
