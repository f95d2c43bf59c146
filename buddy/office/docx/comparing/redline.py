"""Marking single differences as tracked changes, and keeping the list of them."""

import copy
from typing import NamedTuple

from buddy.office.docx.comparing.tokens import Tokenizer
from buddy.office.docx.document import WordFile
from buddy.office.docx.merge_body import BodyMerger
from buddy.office.docx.merge_styles import canonical
from buddy.office.docx.notes import notes_by_id
from buddy.office.docx.placing import track_all
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import W, remove, word_element
from buddy.office.ooxml.text.runs import NOTE_MARKS
from buddy.office.ooxml.text.schema import ensure, insert
from buddy.office.ooxml.text.tracking import Tracker

_NO_FORMATS = ("ins", "del", "rPr", "sectPr", "headerReference", "footerReference", "printerSettings", "cnfStyle")


class Sides(NamedTuple):
    """The two versions of one part, such as the body or a header."""

    old: Tokenizer
    new: Tokenizer


class Redline:
    def __init__(self, old: WordFile, new: WordFile, tracker: Tracker) -> None:
        self.old, self.new, self.tracker = old, new, tracker
        self.merger = BodyMerger(new, old, old.main)
        self.changes: list[tuple[Element, str]] = []
        """Each change of wording, with the paragraph of the old version that it is in."""
        self.format_count = 0
        self._notes = notes_by_id(old), notes_by_id(new)
        self._added: list[tuple[Element, Sides]] = []

    def note(self, mark: Element, is_new: bool = False) -> Element | None:
        return self._notes[is_new].get((local_name(mark).removesuffix("Reference"), mark.get(f"{W}id")))

    def add(self, element: Element, sides: Sides) -> Element:
        """Return a copy of something from the new version. `finish` adopts it, when the lists are matched."""
        self._added.append((twin := copy.deepcopy(element), sides))
        return twin

    def finish(self) -> None:
        for element, sides in self._added:
            self.merger.adopt(element, sides.new.part, sides.old.part)
            track_all(element, self.tracker, "ins")
        for note in self.merger.notes:
            track_all(note, self.tracker, "ins")

    def delete(self, element: Element) -> None:
        for mark in element.iter(*NOTE_MARKS):
            if (note := self.note(mark)) is not None:
                track_all(note, self.tracker, "del")
        track_all(element, self.tracker, "del")

    def formats(self, owner: Element, name: str) -> Element:
        """Return a copy of some properties from the new version, with the old version's ids of styles and lists."""
        holder = word_element(local_name(owner))
        holder.extend(copy.deepcopy(owner.findall(f"{W}{name}")))
        remove(*holder.iterfind(f"{W}pPr/{W}sectPr"))
        self.merger.restyle(holder)
        return holder[0] if len(holder) else word_element(name)

    def reformat(self, owner: Element, wanted: Element) -> bool:
        """Give a run, paragraph, cell or the like these properties as a tracked change. Tell whether they differed."""
        name = local_name(wanted)
        own = owner if owner.tag == wanted.tag else owner.find(wanted.tag)
        earlier, later = (_formats(one) for one in (own, wanted))
        if set(filter(None, map(canonical, earlier))) == set(filter(None, map(canonical, later))):
            return False
        own = ensure(owner, name) if own is None else own
        change = self.tracker.mark(f"{name}Change")
        change.append(word_element(name))
        change[0].extend(earlier)
        for one in later:
            insert(own, copy.deepcopy(one))
        own.append(change)
        return True


def _formats(properties: Element | None) -> list[Element]:
    children = () if properties is None else properties.iterchildren("{*}*")
    return [child for child in children if local_name(child) not in _NO_FORMATS]
