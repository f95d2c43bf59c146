"""Refusing an edit that deletes what a cross-reference points at, and leaves the reference in the text."""

from collections.abc import Iterator

from buddy.office.docx.cross_references import FollowedParagraph
from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, Field, bookmarked, is_deleted, live_fields
from buddy.office.docx.notes import notes_by_id
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import W, enclosing, remove, unwrap
from buddy.office.ooxml.text.runs import NOTE_MARKS, text_of
from buddy.office.ooxml.text.tracking import Tracker

_SHOWN = (*NOTE_MARKS, *(f"{W}{name}" for name in ("t", "delText", "drawing", "pict", "object")))
_MOST_NAMED, _CONTEXT = 20, 40


class ReferenceCheck:
    """Made before the edits, it notes which references have a target."""

    def __init__(self, document: WordFile) -> None:
        self._document, fields = document, _references(document)
        self._texts = {field.start: field.text for field in fields}
        names = {field.target for field in fields}
        # LibreOffice's bookmark for a heading is empty, and stands for its paragraph.
        empty = [name for name, runs in bookmarked(document, names).items() if not _presence(runs)]
        starts = Bookmarks(document).starts if empty else {}
        holders = ((name, enclosing(starts[name], "p")) for name in empty)
        self._paragraphs = {name: FollowedParagraph(holder) for name, holder in holders if holder is not None}
        self._before = self._targets(names)

    def enforce(self) -> None:
        """Raise an error that quotes each reference without a target. One that was reworded becomes plain text."""
        now = self._targets(set(self._before))
        lost = {name for name, before in self._before.items() if now.get(name, 0) < before}
        broken = []
        for field in (one for one in _references(self._document) if one.target in lost) if lost else ():
            if field.text != self._texts.get(field.start, field.text):
                _unlink(field, self._document.last_tracker)
            elif field.text:
                broken.append(_in_context(field))
        if broken := list(dict.fromkeys(broken)):
            more = f" and {len(broken) - _MOST_NAMED} more" * (len(broken) > _MOST_NAMED)
            raise DocumentError(
                f"This deletes the target of these cross-references: {', '.join(broken[:_MOST_NAMED])}{more}. "
                "In the same call, reword or delete each, or point it elsewhere with cross_reference, and tell the "
                "user. To move a target, set track to false."
            )

    def _targets(self, names: set[str]) -> dict[str, int]:
        spans = bookmarked(self._document, names)
        for name, paragraph in self._paragraphs.items():
            spans[name] = [] if paragraph.element is None else [paragraph.element]
        return {name: _presence(elements) for name, elements in spans.items()}


def _presence(elements: list[Element]) -> int:
    """Return 2 if these show something, 1 if all of that is in tracked deletions, and otherwise 0."""
    shown = (one for element in elements for one in element.iter(*_SHOWN) if one.text or one.tag != f"{W}t")
    return max((1 if is_deleted(one) else 2 for one in shown), default=0)


def _references(document: WordFile) -> list[Field]:
    """Return the cross-references, but for those in tables of contents, comments and deleted notes."""
    fields = live_fields(document)
    if not (found := [one for one in fields if one.kind in ("REF", "PAGEREF", "NOTEREF")]):
        return []
    apart = {enclosing(run, "p") for table in fields if table.kind == "TOC" for run in table.runs}
    apart.update(_unmarked_notes(document), document.existing("comments"))
    return [one for one in found if apart.isdisjoint(one.start.iterancestors())]


def _unmarked_notes(document: WordFile) -> Iterator[Element]:
    marks = (one for one in document.everywhere(*NOTE_MARKS) if not is_deleted(one))
    marked = {(local_name(mark).removesuffix("Reference"), mark.get(f"{W}id")) for mark in marks}
    return (note for key, note in notes_by_id(document).items() if key not in marked)


def _in_context(field: Field) -> str:
    paragraph = next(field.start.iterancestors(f"{W}p"), field.start)
    runs = [run for run in paragraph.iter(f"{W}r") if not is_deleted(run)]
    own = [index for index, run in enumerate(runs) if run in field.runs] or [len(runs)]
    before, after = ("".join(map(text_of, side)) for side in (runs[: own[0]], runs[own[-1] + 1 :]))
    return f'"{field.text}" in "{before[-_CONTEXT:]}{field.text}{after[:_CONTEXT]}"'


def _unlink(field: Field, tracker: Tracker | None) -> None:
    """Take a field away from around its result."""
    if field.start.tag == f"{W}fldSimple":
        unwrap(field.start)
        return
    runs = dict.fromkeys((field.start, *(piece.getparent() for piece in field.pieces), field.separator, field.end))
    for run in (one for one in runs if one is not None):
        if text_of(run):  # some programs put a whole field in one run
            remove(*run.iterchildren(f"{W}fldChar", f"{W}instrText"))
        elif tracker:
            tracker.run(run, "del")
        else:
            remove(run)
