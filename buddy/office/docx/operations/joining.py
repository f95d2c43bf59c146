"""Adding another Word file to this one."""

import copy
from typing import ClassVar

from pydantic import Field

from buddy.office.docx import other_file
from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, fields_in
from buddy.office.docx.merge_body import BodyMerger
from buddy.office.docx.merge_sections import JoinedMargins, appearance, end_section
from buddy.office.docx.operations.inserting import Placed, place_of
from buddy.office.docx.placing import start_page, track_all
from buddy.office.docx.sections import copy_of, is_landscape, sections_of
from buddy.office.docx.threads import bring_comments
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, word_element
from buddy.office.ooxml.text.schema import drop, ensure, insert, measure
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.operation import Example

_BLOCKS = (f"{W}p", f"{W}tbl", f"{W}sdt", f"{W}customXml")
_PAPER = ("pgSz", "pgMar")


class Append(Placed):
    """Adds another .docx, at the end unless you give a place, with its pictures, numbering, notes and comments."""

    op = "append"
    example: ClassVar[Example] = {"path": "annex.docx"}
    common: ClassVar[tuple[str, ...]] = (*Placed.common, "in_cell", "instead_of")
    path: str
    own_look: bool = Field(
        True,
        description="it keeps its styles, page set-up and headers where they differ. With false it takes this file's, "
        "as chapters of one report should",
    )
    new_page: bool = Field(True, description="false runs on, if the page set-up allows")
    objects: bool = Field(
        False, description="keeps embedded objects, such as MathType, which otherwise become pictures"
    )

    def reads(self) -> list[str]:
        return [self.path]


def append(document: WordFile, edit: Append) -> str:
    source, left_out = other_file.opened(document, edit.path, objects=edit.objects)
    other_file.renumber_bookmarks(source, document)
    other_file.rename_bookmarks(source, document)
    gap, tracker, last = _gap(document, edit), document.tracker(edit), sections_of(source)[-1]
    around = next(one for block in (gap, *gap.itersiblings()) for one in block.iter(f"{W}sectPr"))
    merger = BodyMerger(source, document, document.main, own_look=edit.own_look)
    bring_comments(source, document, merger)
    blocks = [block for block in last.getparent().iterchildren("{*}*") if block is not last]
    if not (first := [block for block in blocks if block.tag in _BLOCKS][:1]):
        raise DocumentError(f"{edit.path} is empty.", "bad_arguments")
    if is_apart := _needs_sections(source, document, around, edit):
        margins = JoinedMargins(document, source, merger if edit.own_look else None)
        _prepare_sections(source, edit)
    for block in blocks:
        merger.adopt(block)
    if is_apart:
        blocks = _insert_as_sections(gap, blocks, around, last, tracker)
        margins.store(around)
    else:
        blocks = _insert(gap, blocks)
        start_page(first[0] if edit.new_page else None, None)
    _confine_contents(document, blocks)
    if tracker:
        for block in (*blocks, *merger.notes):
            track_all(block, tracker, "ins")
    document.forget_stories()
    document.touch(*(story.root for story in (*document.stories(), *document.side_stories())))
    notes = [f"Added {edit.path}{' with its own page set-up' * is_apart}{' and headers' * is_apart * edit.own_look}."]
    if renamed := merger.styles.renamed:
        notes.append(f"Styles that look different here came along as: {', '.join(renamed[:12])}.")
    return " ".join([*notes, left_out]).strip()


def _gap(document: WordFile, edit: Append) -> Element:
    """Return the child of the body before which the file goes."""
    last = sections_of(document)[-1]
    if edit.instead_of or edit.in_cell:
        raise DocumentError("A file goes before or after a paragraph. Delete that one afterwards.", "bad_arguments")
    if not (edit.before or edit.after):
        return last
    block = place_of(document, edit).block
    if (
        outer := next((one for one in (block, *block.iterancestors()) if one.getparent() is last.getparent()), None)
    ) is None:
        raise DocumentError("A file can be added only to the body. Choose text there.", "bad_arguments")
    return outer if edit.before else outer.getnext()


def _needs_sections(source: WordFile, document: WordFile, around: Element, edit: Append) -> bool:
    first, *others = sections_of(source)
    if edit.own_look:
        return bool(others) or appearance(source, first) != appearance(document, around)
    return bool(others) or is_landscape(first) != is_landscape(around)


def _prepare_sections(source: WordFile, edit: Append) -> None:
    """Make the source's sections fit to follow the document's."""
    first, *others = sections_of(source)
    for section in (first, *others):
        drop(section, "headerReference", "footerReference", "printerSettings")
        drop(section, *() if edit.own_look else ("titlePg", "pgNumType"))
    if not others and measure(first.find(f"{W}pgNumType"), "start") == 1:
        ensure(first, "pgNumType", start=None)  # its pages count on
    ensure(first, "type", val="nextPage" if edit.new_page else "continuous")


def _insert(gap: Element, blocks: list[Element]) -> list[Element]:
    previous = next(gap.itersiblings(*_BLOCKS, preceding=True), None)
    if previous is not None and previous.tag == blocks[0].tag == f"{W}tbl":
        blocks = [word_element("p"), *blocks]  # Word joins tables that touch
    if blocks[-1].tag == f"{W}tbl":
        blocks = [*blocks, word_element("p")]
    for block in blocks:
        gap.addprevious(block)
    return blocks


def _insert_as_sections(
    gap: Element, blocks: list[Element], around: Element, last: Element, tracker: Tracker | None
) -> list[Element]:
    """Insert blocks whose own section is `last` into the section `around`, and return all that was added."""
    previous = next(gap.itersiblings(*_BLOCKS, preceding=True), None)
    if is_split := previous is not None and previous.find(f"{W}pPr/{W}sectPr") is None:
        opening = [] if tracker else [previous]  # a paragraph more could make an empty page
        end_section(opening, copy_of(around))
        blocks = [*(one for one in opening if one is not previous), *blocks]
    if gap is around and not tracker:
        blocks = _insert(gap, blocks)
        around.getparent().replace(around, last)
        return blocks
    end_section(blocks, last)
    if is_split:
        _continue(around, tracker, last if gap is around else None)
    # Word cannot track a change of headers, so at the end the document's own last section stays.
    if gap is around:
        blocks.append(end := word_element("p"))
        ensure(end, "pPr/spacing", before=0, after=0, line=20, lineRule="exact")  # so that it starts no page
    return _insert(gap, blocks)


def _continue(section: Element, tracker: Tracker | None, ends_with: Element | None) -> None:
    """Make what is left of a section after an insertion go on, without a title page or new page numbers.

    If nothing is left, it shares the last page of the section `ends_with`, for which it must have the same paper."""
    with changing(section, tracker):
        drop(section, "titlePg")
        ensure(section, "type", val="nextPage" if ends_with is None else "continuous")
        if ends_with is not None:
            drop(section, *_PAPER)
            for setting in ends_with.iterchildren(*(f"{W}{name}" for name in _PAPER)):
                insert(section, copy.deepcopy(setting))
        if section.find(f"{W}pgNumType") is not None:
            ensure(section, "pgNumType", start=None)


def _confine_contents(document: WordFile, blocks: list[Element]) -> None:
    """Make the added file's own table of contents go on listing only that file."""
    if tables := [one for one in fields_in(blocks) if one.kind == "TOC" and one.switch("b") is None]:
        name = Bookmarks(document).add("_File", blocks[0], blocks[-1])
        for table in tables:
            table.recode(f"{table.code.rstrip()} \\b {name} ")
