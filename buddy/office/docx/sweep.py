"""Removing, after the last edit, whatever belonged to the text that a Word file has lost."""

import itertools
import re
from collections.abc import Iterable

from lxml import etree

from buddy.office.docx.bindings import bound_values, clear_unbound
from buddy.office.docx.document import WordFile, next_id
from buddy.office.docx.field_update import FieldUpdate
from buddy.office.docx.notes import notes_by_id
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.addresses import code_text, field_codes
from buddy.office.ooxml.text.markup import REVISIONS, W, attribute, contents, remove
from buddy.office.ooxml.text.runs import NOTE_MARKS

Key = tuple[str, str]
"""The kind of a note or a range, such as "footnote", "comment" or "bookmark", and its id."""

_RANGES = {
    f"{W}{name}{end}": name.removesuffix("Range")
    for name in ("bookmark", "commentRange", "perm")
    for end in ("Start", "End")
}
_CONTENT = tuple(f"{W}{name}" for name in ("t", "delText", "sym", "drawing", "pict", "object"))
_COMMENT_DETAILS = ("commentsExtended", "commentsIds", "commentsExtensible")


class Sweep:
    """Made before the edits, it notes what is in use. What was unused even then is left alone."""

    def __init__(self, document: WordFile) -> None:
        self._document, self._package = document, document.package
        self._pictures = set(document.everywhere("{*}docPr"))
        self._revisions = set(document.everywhere(*REVISIONS))
        self._unmarked = self._comments() - self._marked_notes()
        self._unmarked_notes = self._notes_without_marks()
        self._ranges = self._whole_ranges()
        self._bound = set(bound_values(document))
        self._fields = FieldUpdate(document)
        self._authors = self._named_authors()
        self._comment_paragraphs = self._paragraph_ids()

    def run(self) -> str:
        """Sweep, bring the fields up to date, and return what the model should know of them."""
        document = self._document
        self._fields.follow(document.last_tracker)
        remove(*(self._notes_without_marks() - self._unmarked_notes))  # first, since a note may hold other marks
        lost = self._lost_ranges()
        self._drop_comments(lost)
        remove(*(mark for mark in document.everywhere(*_RANGES) if _key(mark) in lost))
        clear_unbound(document, self._bound)
        gone = self._authors - self._named_authors()
        remove(
            *(person for root in document.existing("people") for person in root if attribute(person, "author") in gone)
        )
        _renumber(document.everywhere("{*}docPr"), self._pictures, "id", self._pictures)
        numbered = (element for story in document.stories() for element in story.root.iterfind(f".//*[@{W}id]"))
        _renumber(document.everywhere(*REVISIONS), self._revisions, f"{W}id", numbered)
        return self._fields.paginate(document.last_tracker)

    def _notes_without_marks(self) -> set[Element]:
        marked, notes = self._marked_notes(), notes_by_id(self._document).items()
        return {note for key, note in notes if key not in marked and note.get(f"{W}type", "normal") == "normal"}

    def _marked_notes(self) -> set[Key]:
        return set(map(_key, self._document.everywhere(*NOTE_MARKS, f"{W}commentReference")))

    def _comments(self) -> set[Key]:
        return {_key(comment) for root in self._document.existing("comments") for comment in root.iter(f"{W}comment")}

    def _whole_ranges(self) -> dict[Key, bool]:
        """Return the ranges that have both ends, and whether anything stands between them."""
        starts, ranges, count = {}, {}, 0
        for element in self._document.everywhere(*_RANGES, *_CONTENT):
            if element.tag not in _RANGES:
                count += 1
            elif element.tag.endswith("Start"):
                starts[_key(element)] = count
            elif (key := _key(element)) in starts:
                ranges[key] = count > starts[key]
        return ranges

    def _lost_ranges(self) -> set[Key]:
        """Return the ranges that have lost their text or one end. An emptied range stays if it still has a use."""
        document, now = self._document, self._whole_ranges()
        cited = {link.get(f"{W}anchor") for link in document.everywhere(f"{W}hyperlink")}
        for story in document.stories():
            cited.update(word for code in field_codes(story.root) for word in re.findall(r"\w+", code_text(code)))
        kept = {_key(start) for start in document.everywhere(f"{W}bookmarkStart") if start.get(f"{W}name") in cited}
        before = dict.fromkeys(filter(lambda key: key[0] == "comment", now), True) | self._ranges
        emptied = {key for key, had_text in before.items() if had_text and not now.get(key) and key[0] != "perm"}
        for start in document.everywhere(f"{W}bookmarkStart"):
            if (key := _key(start)) in kept and key in before and key not in now:  # so that references still work
                start.addnext(etree.Element(f"{W}bookmarkEnd", {f"{W}id": key[1]}))
        return (emptied | (before.keys() - now.keys())) - kept

    def _drop_comments(self, lost: set[Key]) -> None:
        """Remove a comment together with its marks, if either has gone or its text has."""
        document, marked, comments = self._document, self._marked_notes(), self._comments()
        emptied = lost & self._whole_ranges().keys()
        gone = {
            key for key in (comments - marked - self._unmarked) | (marked - comments) | emptied if key[0] == "comment"
        }
        for mark in document.everywhere(f"{W}commentRangeStart", f"{W}commentRangeEnd", f"{W}commentReference"):
            if _key(mark) in gone:
                parent = mark.getparent()
                remove(parent if parent.tag == f"{W}r" and len(contents(parent)) == 1 else mark)
        remove(*(comment for root in document.existing("comments") for comment in root if _key(comment) in gone))
        self._drop_comment_details()
        for link in self._package.relations(document.main) if (gone or self._unmarked) and not self._comments() else ():
            if link.kind in ("comments", *_COMMENT_DETAILS):
                self._package.unrelate(link)

    def _paragraph_ids(self) -> set[str]:
        paragraphs = (one for root in self._document.existing("comments") for one in root.iter(f"{W}p"))
        return {attribute(paragraph, "paraId") for paragraph in paragraphs} - {""}

    def _drop_comment_details(self) -> None:
        gone = self._comment_paragraphs - self._paragraph_ids()
        details = [one for kind in _COMMENT_DETAILS for root in self._document.existing(kind) for one in root]
        durable = {attribute(one, "durableId") for one in details if attribute(one, "paraId") in gone} - {""}
        remove(*(one for one in details if attribute(one, "paraId") in gone or attribute(one, "durableId") in durable))
        for reply in details:
            for name in [name for name, value in reply.items() if name.endswith("}paraIdParent") and value in gone]:
                del reply.attrib[name]

    def _named_authors(self) -> set[str]:
        if not self._document.existing("people"):
            return set()
        roots = (*(story.root for story in self._document.stories()), *self._document.existing("comments"))
        return {str(name) for root in roots for name in root.xpath(".//@w:author", namespaces={"w": W[1:-1]})}


def _key(element: Element) -> Key:
    return _RANGES.get(element.tag) or local_name(element).removesuffix("Reference"), element.get(f"{W}id", "")


def _renumber(elements: list[Element], original: set[Element], name: str, others: Iterable[Element]) -> None:
    """Give whatever was made or copied an id of its own."""
    if added := [element for element in elements if element not in original]:
        for element, number in zip(added, itertools.count(next_id(others, name))):
            element.set(name, str(number))
