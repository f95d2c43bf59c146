"""Adding another Word file to this one."""

from typing import ClassVar

from pydantic import Field

from buddy.office.docx import merge_sections as sections
from buddy.office.docx import other_file
from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, fields_in
from buddy.office.docx.merge_body import Graft
from buddy.office.docx.operations.inserting import Placed, place_of
from buddy.office.docx.placing import start_page
from buddy.office.docx.threads import bring_comments
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, word_element
from buddy.office.ooxml.text.schema import drop, ensure, measure
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.operation import Example

_BLOCKS = (f"{W}p", f"{W}tbl", f"{W}sdt", f"{W}customXml")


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
    gap, tracker = _gap(document, edit), document.tracker(edit)
    around = next(one for block in (gap, *gap.itersiblings()) for one in block.iter(f"{W}sectPr"))
    theirs = sections.sections_of(source)
    is_apart = _prepare_sections(source, document, around, edit)
    graft = Graft(source, document, document.main, own_look=edit.own_look)
    bring_comments(source, document, graft)
    blocks = [block for block in source.root.find(f"{W}body").iterchildren("{*}*") if block is not theirs[-1]]
    if not (first := [block for block in blocks if block.tag in _BLOCKS][:1]):
        raise DocumentError(f"{edit.path} is empty.", "bad_arguments")
    for element in (*blocks, *theirs[-1:] * is_apart):
        graft.adopt(element)
    if is_apart:
        blocks = _insert_as_sections(document, gap, blocks, (around, theirs[0], theirs[-1]), edit)
    else:
        blocks = _insert(gap, blocks)
        start_page(first[0] if edit.new_page else None, None)
    _confine_contents(document, blocks)
    if tracker:
        for block in (*blocks, *graft.notes):
            tracker.block(block, "ins")
    document.forget_stories()
    document.touch(*(story.root for story in document.stories()))
    notes = [f"Added {edit.path}{' in sections of its own, with its page set-up and headers' * is_apart}."]
    if renamed := graft.styles.renamed:
        notes.append(f"Styles that look different here came along as: {', '.join(renamed[:12])}.")
    return " ".join([*notes, left_out]).strip()


def _gap(document: WordFile, edit: Append) -> Element:
    """Return the child of the body before which the file goes."""
    last = sections.sections_of(document)[-1]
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


def _prepare_sections(source: WordFile, document: WordFile, around: Element, edit: Append) -> bool:
    """Tell whether the source needs sections of its own, and make them fit to follow the document's."""
    theirs = sections.sections_of(source)
    if edit.own_look:
        differs = sections.appearance(source, theirs[0]) != sections.appearance(document, around)
    else:
        differs = sections.is_landscape(theirs[0]) != sections.is_landscape(around)
        for section in theirs:
            drop(section, "headerReference", "footerReference", "titlePg", "pgNumType")
    if not differs and len(theirs) == 1:
        return False
    if edit.own_look:
        sections.agree_on_even_pages(source, document)
    if len(theirs) == 1 and measure(theirs[0].find(f"{W}pgNumType"), "start") == 1:
        ensure(theirs[0], "pgNumType", start=None)  # its pages count on
    ensure(theirs[0], "type", val="nextPage" if edit.new_page else "continuous")
    return True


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
    document: WordFile,
    gap: Element,
    blocks: list[Element],
    properties: tuple[Element, Element, Element],
    edit: Append,
) -> list[Element]:
    """Insert blocks between section breaks, and return all that was added.

    `properties` are those of the section around the gap, and of the first and the last that the blocks have."""
    (around, first, last), tracker = properties, document.tracker(edit)
    margins, opening = sections.margins_of(document)[around], list[Element]()
    previous = next(gap.itersiblings(*_BLOCKS, preceding=True), None)
    is_split = previous is not None and previous.find(f"{W}pPr/{W}sectPr") is None
    if is_split:
        opening = [] if tracker else [previous]  # a paragraph more could make an empty page
        sections.end_section(opening, sections.first_half(around))
    blocks = [*(one for one in opening if one is not previous), *blocks]
    if gap is around and not tracker:
        blocks = _insert(gap, blocks)
        around.getparent().replace(around, last)
    else:
        sections.end_section(blocks, last)
        # Word cannot track a change of headers, so at the end the document's own last section stays.
        blocks = _insert(gap, [*blocks, word_element("p")] if gap is around else blocks)
        if is_split:
            _continue(around, tracker, is_empty=gap is around)
    if edit.own_look:
        sections.stop_inheriting(document, first, sections.own_margins(first))
    if around.getparent() is not None:
        sections.stop_inheriting(document, around, margins)
    return blocks


def _continue(section: Element, tracker: Tracker | None, is_empty: bool) -> None:
    """Make what is left of a section after an insertion go on, without a title page or new page numbers."""
    with changing(section, tracker):
        drop(section, "titlePg")
        ensure(section, "type", val="continuous" if is_empty else "nextPage")
        if section.find(f"{W}pgNumType") is not None:
            ensure(section, "pgNumType", start=None)


def _confine_contents(document: WordFile, blocks: list[Element]) -> None:
    """Make the added file's own table of contents go on listing only that file."""
    if tables := [one for one in fields_in(blocks) if one.kind == "TOC" and one.switch("b") is None]:
        name = Bookmarks(document).add("_File", blocks[0], blocks[-1])
        for table in tables:
            table.recode(f"{table.code.rstrip()} \\b {name} ")
