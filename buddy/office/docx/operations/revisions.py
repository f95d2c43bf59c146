"""Accepting and rejecting tracked changes."""

import itertools
from collections.abc import Iterator
from typing import ClassVar

from pydantic import Field

from buddy.office.docx.document import WordFile
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.index import fold
from buddy.office.ooxml.text.markup import W, contents, enclosing, remove, unwrap
from buddy.office.ooxml.text.operations import (
    Words,
)
from buddy.office.ooxml.text.paragraphs import delete_end, following, is_empty
from buddy.office.ooxml.text.runs import original_text, text_of
from buddy.office.ooxml.text.table_cells import remove_row
from buddy.office.operation import Example, Operation

_ADDED, _REMOVED = ("ins", "moveTo", "cellIns"), ("del", "moveFrom", "cellDel")
_FORMATS = tuple(f"{name}Change" for name in ("rPr", "pPr", "sectPr", "tblPr", "tblPrEx", "trPr", "tcPr", "tblGrid"))
_TAGS = tuple(f"{W}{name}" for name in (*_ADDED, *_REMOVED, *_FORMATS, "numberingChange", "cellMerge"))
_MOVE_RANGES = tuple(f"{W}move{side}Range{end}" for side in ("From", "To") for end in ("Start", "End"))
_KEPT_FIRST = ("ins", "del", "moveFrom", "moveTo", "headerReference", "footerReference")
_KEPT_LAST = ("rPr", "sectPr", "cellIns", "cellDel")


class Review(Operation):
    example: ClassVar[Example] = {}
    author: str | None = Field(None, description="only those by this author")
    on: Words | None = Field(None, description="only those where this text is")


class Accept(Review):
    """Accepts tracked changes."""

    op = "accept"


class Reject(Review):
    """Rejects tracked changes."""

    op = "reject"


def review(document: WordFile, edit: Accept | Reject) -> str | None:
    accepting = isinstance(edit, Accept)
    chosen = [mark for mark in _candidates(document, edit.on) if _is_meant(mark, edit)]
    if not chosen:
        if not (marks := document.everywhere(*_TAGS)):
            return "The document has no tracked changes."
        authors = ", ".join(sorted({mark.get(f"{W}author") for mark in marks} - {None}))
        raise DocumentError(f"No tracked change matches. Those in the document are by: {authors}.", "not_found")
    for scope in dict.fromkeys(map(_scope, chosen)) if edit.on else ():
        document.touch(scope, *itertools.islice(scope.itersiblings(f"{W}tr"), 1))  # a merged cell may move down
    _decide(chosen, accepting)
    document.is_reviewed = True
    return None


def has_changes(document: WordFile) -> bool:
    return bool(document.everywhere(*_TAGS))


def accept_all(document: WordFile) -> None:
    _decide(document.everywhere(*_TAGS), accepting=True)
    remove(*document.everywhere(*_MOVE_RANGES))


def _decide(chosen: list[Element], accepting: bool) -> None:
    controls = {control for mark in chosen if (control := enclosing(mark, "sdt")) is not None}
    # Text comes first, since what becomes of a paragraph depends on whether any is left in it.
    chosen.reverse()
    for mark in sorted(chosen, key=_ends_paragraph):
        if local_name(mark) in (*_ADDED, *_REMOVED):
            _settle(mark, stays=(local_name(mark) in _ADDED) == accepting)
        elif accepting or local_name(mark) not in _FORMATS:
            remove(mark)
        else:
            _restore_format(mark)
    for control in controls:  # a tick box's state is not tracked, but its character is
        for box in control.iterfind(f"{W}sdtPr/{{*}}checkbox"):
            for state in box.iterfind("{*}checked") if text_of(control).strip() else ():
                state.set(state.tag.replace("}checked", "}val"), "0" if text_of(control).strip()[0] in "☐□" else "1")


def finish(document: WordFile) -> str:
    """Return how many tracked changes the reviews have left. This walks the whole file, so it is done once."""
    if not document.is_reviewed:
        return ""
    if left := len(document.everywhere(*_TAGS)):
        return f"{left} tracked changes are left."
    remove(*document.everywhere(*_MOVE_RANGES))
    return "No tracked changes are left."


def _candidates(document: WordFile, text: str | None) -> Iterator[Element]:
    """Yield the marks that a review of this text could mean, in order."""
    for story in document.stories():
        found = document.index.paragraphs_with(story.root, fold(text)) if text else []
        if not text or len(found) > 1:
            yield from story.root.iter(*_TAGS)
        elif found:
            yield from [*found, *found[0].iterancestors(f"{W}tr")][-1].iter(*_TAGS)


def _scope(mark: Element) -> Element:
    """Return the mark's paragraph, or its row if that is tracked as a whole. A section's has none."""
    if (row := enclosing(mark, "tr")) is not None and any(row.find(f"{W}trPr/{tag}") is not None for tag in _TAGS):
        return row
    return enclosing(mark, "p", "tr")


def _is_meant(mark: Element, edit: Review) -> bool:
    if edit.author and mark.get(f"{W}author") != edit.author:
        return False
    if not edit.on:
        return True
    if (scope := _scope(mark)) is None:
        return False
    return any(fold(edit.on) in fold(read(scope)) for read in (text_of, original_text))


def _ends_paragraph(mark: Element) -> bool:
    return local_name(mark.getparent()) == "rPr" and local_name(mark.getparent().getparent()) == "pPr"


def _settle(mark: Element, stays: bool) -> None:
    if (parent := mark.getparent()) is None:  # it went when its paragraph was joined to the next
        return
    if stays:
        for text in mark.iter(f"{W}delText", f"{W}delInstrText") if local_name(mark) in _REMOVED else ():
            text.tag = f"{W}t" if local_name(text) == "delText" else f"{W}instrText"
        unwrap(mark)
    elif local_name(parent) == "trPr":
        row = parent.getparent()
        # The row that this one replaces still starts their merged cells, so none of those moves down.
        is_replacement = local_name(mark) == "ins" and _is_deleted(
            next(row.itersiblings(f"{W}tr", preceding=True), None)
        )
        remove(row) if is_replacement else remove_row(row)
    elif local_name(parent) in ("tcPr", "numPr"):
        remove(parent.getparent() if local_name(parent) == "tcPr" else parent)
    elif _ends_paragraph(mark):
        remove(mark)
        _remove_end(parent.getparent().getparent())
    else:
        remove(mark)
        if local_name(parent) in ("hyperlink", "fldSimple") and not contents(parent):
            remove(parent)


def _is_deleted(row: Element | None) -> bool:
    return row is not None and row.find(f"{W}trPr/{W}del") is not None


def _remove_end(paragraph: Element) -> None:
    remove(paragraph.find(f"{W}pPr/{W}sectPr"))
    if following(paragraph) is not None:
        delete_end(paragraph, None)
        return
    # A cell, a header or the body must end with a paragraph, and two tables need one between them.
    before, after = (
        next(paragraph.itersiblings(f"{W}p", f"{W}tbl", f"{W}sdt", preceding=back), None) for back in (True, False)
    )
    neighbours = {None if side is None else local_name(side) for side in (before, after)}
    if is_empty(paragraph) and neighbours == {None} and _is_spare(control := paragraph.getparent().getparent()):
        remove(control)
    elif is_empty(paragraph) and (neighbours & {"p", "sdt"} or (before is None and after is not None)):
        remove(paragraph)


def _is_spare(control: Element | None) -> bool:
    """Tell whether an element is a content control that has other blocks beside it."""
    return control is not None and control.tag == f"{W}sdt" and bool(control.xpath("../*[local-name()='p']"))


def _restore_format(mark: Element) -> None:
    """Put back the earlier properties, which the tracked change holds."""
    properties = mark.getparent()
    first, last = ([child for child in properties if local_name(child) in kept] for kept in (_KEPT_FIRST, _KEPT_LAST))
    earlier = [child for old in mark for child in old if local_name(child) not in (*_KEPT_FIRST, *_KEPT_LAST)]
    properties[:] = [*earlier, *first] if local_name(properties) == "trPr" else [*first, *earlier, *last]
