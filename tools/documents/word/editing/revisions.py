"""Accepting and rejecting tracked changes."""

from buddy.toolkit.tool import ToolError

from ...ooxml_package import Element, local_name
from ...text_editing.index import fold
from ...text_editing.markup import W, contents, enclosing, remove, unwrap
from ...text_editing.paragraphs import delete_end, following, is_empty
from ...text_editing.runs import text_of
from ...text_editing.tables import remove_row
from .document import WordFile
from .operations import Accept, Review

_ADDED, _REMOVED = ("ins", "moveTo", "cellIns"), ("del", "moveFrom", "cellDel")
_FORMATS = tuple(f"{name}Change" for name in ("rPr", "pPr", "sectPr", "tblPr", "tblPrEx", "trPr", "tcPr", "tblGrid"))
_TAGS = tuple(f"{W}{name}" for name in (*_ADDED, *_REMOVED, *_FORMATS, "numberingChange", "cellMerge"))
_MOVE_RANGES = tuple(f"{W}move{side}Range{end}" for side in ("From", "To") for end in ("Start", "End"))
_KEPT_FIRST = ("ins", "del", "moveFrom", "moveTo", "headerReference", "footerReference")
_KEPT_LAST = ("rPr", "sectPr", "cellIns", "cellDel")


def review(document: WordFile, edit: Review) -> str:
    accepting, roots = isinstance(edit, Accept), [story.root for story in document.stories()]
    marks = [mark for root in roots for mark in root.iter(*_TAGS)]
    chosen = [mark for mark in marks if _is_meant(mark, edit)]
    if not marks:
        return "The document has no tracked changes."
    if not chosen:
        authors = ", ".join(sorted({mark.get(f"{W}author") for mark in marks} - {None}))
        raise ToolError(f"No tracked change matches. Those in the document are by: {authors}.", "not_found")
    if len(chosen) == len(marks):
        remove(*(mark for root in roots for mark in root.iter(*_MOVE_RANGES)))
    # Text comes first, since what becomes of a paragraph depends on whether any is left in it.
    chosen.reverse()
    for mark in sorted(chosen, key=_ends_paragraph):
        if local_name(mark) in (*_ADDED, *_REMOVED):
            _settle(mark, stays=(local_name(mark) in _ADDED) == accepting)
        elif accepting or local_name(mark) not in _FORMATS:
            remove(mark)
        else:
            _restore_format(mark)
    left = sum(1 for root in roots for _ in root.iter(*_TAGS))
    return f"{left} tracked changes are left." if left else "No tracked changes are left."


def _is_meant(mark: Element, edit: Review) -> bool:
    if edit.author and mark.get(f"{W}author") != edit.author:
        return False
    if not edit.on:
        return True
    if (scope := enclosing(mark, "p", "tr")) is None:
        return False
    if (row := enclosing(mark, "tr")) is not None and any(row.find(f"{W}trPr/{tag}") is not None for tag in _TAGS):
        scope = row
    original = (text for text in scope.iter(f"{W}t", f"{W}delText") if text.getparent().getparent().tag != f"{W}ins")
    return any(fold(edit.on) in fold(text) for text in (text_of(scope), "".join(one.text or "" for one in original)))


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
        remove_row(parent.getparent())
    elif local_name(parent) in ("tcPr", "numPr"):
        remove(parent.getparent() if local_name(parent) == "tcPr" else parent)
    elif _ends_paragraph(mark):
        remove(mark)
        _remove_end(parent.getparent().getparent())
    else:
        remove(mark)
        if local_name(parent) in ("hyperlink", "fldSimple") and not contents(parent):
            remove(parent)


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
    if is_empty(paragraph) and (neighbours & {"p", "sdt"} or (before is None and after is not None)):
        remove(paragraph)


def _restore_format(mark: Element) -> None:
    """The mark holds the properties as they were."""
    properties = mark.getparent()
    first, last = ([child for child in properties if local_name(child) in kept] for kept in (_KEPT_FIRST, _KEPT_LAST))
    earlier = [child for old in mark for child in old if local_name(child) not in (*_KEPT_FIRST, *_KEPT_LAST)]
    properties[:] = [*earlier, *first] if local_name(properties) == "trPr" else [*first, *earlier, *last]
