"""Deleting and moving whole paragraphs, with the tables among them."""

import copy
from typing import ClassVar, Self

from pydantic import model_validator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import W, contents, drop_identity, enclosing, is_word, remove, word_element
from buddy.office.ooxml.text.operations import Searching, Where
from buddy.office.ooxml.text.paragraphs import blank_like
from buddy.office.ooxml.text.runs import NOTE_MARKS
from buddy.office.ooxml.text.schema import ensure, insert
from buddy.office.ooxml.text.targets import Targeted, paragraph_at, select_paragraphs
from buddy.office.operation import Example

_BLOCKS = ("{*}p", f"{W}tbl", f"{W}sdt")
_ONLY_ONCE = ("bookmarkStart", "bookmarkEnd", "commentRangeStart", "commentRangeEnd", "commentReference")


class DeleteParagraphs(Targeted):
    """Deletes paragraphs with their pictures, and a table if all of its paragraphs are meant. Section breaks stay.
    `"matching": "^$"` is the empty ones."""

    op = "delete_paragraphs"
    example: ClassVar[Example] = {"paragraphs": "7-9"}


class MoveParagraphs(Targeted):
    """Moves paragraphs, and the tables among them."""

    op = "move_paragraphs"
    example: ClassVar[Example] = {"paragraphs": "7-9", "after": 20}
    after: Where | None = None
    before: Where | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if bool(self.after) == bool(self.before):
            raise ValueError("give either after or before")
        return self


def delete_paragraphs(document: Document, edit: DeleteParagraphs) -> str:
    paragraphs, tracker = select_paragraphs(document, edit), document.tracker(edit)
    blocks = _blocks(paragraphs)
    _check_fields(blocks)
    document.touch(*blocks)
    if tracker and not all(map(is_word, blocks)):
        raise DocumentError("Word tracks nothing in a chart or SmartArt. Set track to false.")
    for block in blocks:
        if tracker:
            is_needed = _is_needed(block)
            tracker.block(block, "del")
            remove(block.find(f"{W}pPr/{W}rPr/{W}del") if is_needed else None)
        else:
            take_out(block)
    if not any(local_name(one) == "t" for block in blocks for one in block.iter()):
        document.record_look(document.numbers_of(paragraphs, edit.slide), {"blanks": len(blocks)}, tracker)
    return f"Deleted {len(paragraphs)} paragraphs."


def move_paragraphs(document: Document, edit: MoveParagraphs) -> None:
    blocks, tracker = _blocks(select_paragraphs(document, edit)), document.tracker(edit)
    beside = paragraph_at(document, edit.after or edit.before or "", Searching(slide=edit.slide))
    if enclosing(blocks[0], "tc") is None and is_word(beside):
        beside = [beside, *beside.iterancestors(f"{W}tbl")][-1]
    if not set(blocks).isdisjoint((beside, *beside.iterancestors())):
        raise DocumentError("The place is among the paragraphs that move.", "bad_arguments")
    root = beside.getroottree().getroot()
    if any(block.getroottree().getroot() is not root or is_word(block) != is_word(beside) for block in blocks):
        raise DocumentError("Paragraphs move only within the body, one header or one slide.", "bad_arguments")
    _check_fields(blocks)
    moved = [_tracked_copy(block) for block in blocks] if tracker else blocks
    for block in blocks:
        if tracker:
            tracker.block(block, "del")
        else:
            take_out(block)
    for block in moved if edit.before else reversed(moved):
        (beside.addprevious if edit.before else beside.addnext)(block)
    if edit.after and not tracker and (section := beside.find(f"{W}pPr/{W}sectPr")) is not None:
        if moved[-1].tag != f"{W}p":
            moved[-1].addnext(end := word_element("p"))
            moved.append(end)
        insert(ensure(moved[-1], "pPr"), section)
    for block in moved:
        _keep_apart(block)
        if tracker:
            tracker.block(block, "ins")
    document.touch(*blocks, *moved)


def _blocks(paragraphs: list[Element]) -> list[Element]:
    """Return the paragraphs, with a table or a content control in place of all that it holds."""
    chosen = set(paragraphs)
    holders = {one for paragraph in paragraphs for one in paragraph.iterancestors(f"{W}tbl", f"{W}sdt")}
    own = ((holder, (one for one in holder.iter(f"{W}p") if enclosing(one, "p") is None)) for holder in holders)
    whole = chosen | {one for one, inside in own if chosen.issuperset(inside) and _is_block(one)}
    outermost = ([one for one in (paragraph, *paragraph.iterancestors()) if one in whole] for paragraph in paragraphs)
    return list(dict.fromkeys(chain[-1] for chain in outermost))


def _is_block(holder: Element) -> bool:
    return enclosing(holder, "p") is None and local_name(holder.getparent()) not in ("tbl", "tr")


def _check_fields(blocks: list[Element]) -> None:
    kinds = [mark.get(f"{W}fldCharType") for block in blocks for mark in block.iter(f"{W}fldChar")]
    if kinds.count("begin") != kinds.count("end"):
        problem = "That is only one end of a field that spans paragraphs, such as a table of contents."
        raise DocumentError(f"{problem} Take all of its paragraphs, or none.", "bad_arguments")


def _is_needed(block: Element) -> bool:
    """Tell whether a paragraph must stand here: it ends a section, a cell or a story, or parts two tables."""
    before, after = (next(block.itersiblings(*_BLOCKS, preceding=back), None) for back in (True, False))
    if block.find(f"{W}pPr/{W}sectPr") is not None or block.find(f"{W}sdtContent//{W}sectPr") is not None:
        return True
    if before is None:
        return after is None
    return bool(before.tag == f"{W}tbl" and (after is None or after.tag == f"{W}tbl"))


def take_out(block: Element) -> None:
    """Remove a paragraph or a table, and leave an empty paragraph where one must stand."""
    if _is_needed(block):
        block.addprevious(blank := blank_like(block) if local_name(block) == "p" else word_element("p"))
        remove(blank.find(f"{W}pPr/{W}numPr"), blank.find(f"{W}pPr/{W}pStyle"))
        for section in block.findall(f".//{W}pPr/{W}sectPr")[-1:]:
            insert(ensure(blank, "pPr"), section)
    remove(block)


def _keep_apart(block: Element) -> None:
    """Put a paragraph between a table and another, which Word would join, or the end of a cell."""
    if block.tag == f"{W}tbl":
        before, after = (next(block.itersiblings(*_BLOCKS, preceding=back), None) for back in (True, False))
        if before is not None and before.tag == block.tag:
            block.addprevious(word_element("p"))
        if after is None or after.tag == block.tag:
            block.addnext(word_element("p"))


def _tracked_copy(block: Element) -> Element:
    """Return the copy that a tracked move inserts. What may stand only once stays with the original."""
    if next(block.iter(*NOTE_MARKS, f"{W}ins", f"{W}del", f"{W}commentReference"), None) is not None:
        raise DocumentError("A move of notes, comments or tracked changes cannot be tracked. Set track to false.")
    twin = copy.deepcopy(block)
    remove(*twin.iter(f"{W}sectPr", *(f"{W}{name}" for name in _ONLY_ONCE)), *twin.iterfind(f".//{W}sdtPr/{W}id"))
    remove(*(run for run in twin.iter(f"{W}r") if not contents(run)))
    for element in twin.iter(f"{W}tr", f"{W}p"):
        drop_identity(element)
    return twin
