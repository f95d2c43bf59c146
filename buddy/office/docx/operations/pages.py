"""The set-up of a Word file's pages, and the breaks between its pages and sections."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from buddy.office.docx.document import WordFile
from buddy.office.docx.page_breaks import remove_page_breaks
from buddy.office.docx.sections import (
    NUMBERS,
    PAPERS,
    SIDES,
    Margins,
    complete,
    copy_of,
    is_landscape,
    sections_of,
    text_width,
)
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.arranging import take_out
from buddy.office.ooxml.text.grid import set_widths, widths_of
from buddy.office.ooxml.text.markup import W, enclosing, remove, value, word_element
from buddy.office.ooxml.text.numbers import Numbers
from buddy.office.ooxml.text.operations import Searching, Trackable, Where, as_text
from buddy.office.ooxml.text.paragraphs import is_empty
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import TWIPS_PER_CM, drop, ensure, insert, measure, reset
from buddy.office.ooxml.text.targets import paragraph_at
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.ooxml.text.wording import excerpt
from buddy.office.operation import Example
from buddy.text.i18n import tr

_Margin = Annotated[float, Field(ge=0, le=25)]
_STARTS = {"section": "nextPage", "continuous": "continuous", "odd_page": "oddPage"}
_LEAST_ROOM = 2 * TWIPS_PER_CM


def _paper(name: object) -> object:
    return next((paper for paper in PAPERS if paper.lower() == str(name).lower().replace("开", "k")), name)


class OnSections(Trackable):
    common: ClassVar[tuple[str, ...]] = (*Trackable.common, "section")
    section: Numbers | None = None

    @property
    def subject(self) -> str:
        """What a preview calls its sections."""
        return tr("Section {number}", number=self.section) if self.section else tr("All sections")


class Page(OnSections):
    """Sets up the pages."""

    op = "page"
    example: ClassVar[Example] = {"section": 2, "numbers": "I", "start_at": 1}
    size: Annotated[Literal["A3", "A4", "A5", "B4", "B5", "16K", "Letter", "Legal"], BeforeValidator(_paper)] | None = (
        None
    )
    orientation: Literal["portrait", "landscape"] | None = None
    margins_cm: list[_Margin] | None = Field(
        default=None, min_length=4, max_length=4, description="top, right, bottom, left"
    )
    numbers: Annotated[Literal["1", "i", "I", "a", "A", "一", "- 1 -"], BeforeValidator(as_text)] | None = None
    start_at: Annotated[int, Field(ge=0, le=32767)] | Literal["continue"] | None = Field(
        default=None, description="or a number"
    )
    different_first: bool | None = Field(
        default=None, description="the first page has its own header and footer, at first none"
    )
    header_cm: _Margin | None = None
    footer_cm: _Margin | None = None
    gutter_cm: _Margin | None = None
    columns: int | None = Field(default=None, ge=1, le=10)
    valign: Literal["top", "center", "bottom"] | None = None

    def settings(self) -> dict[str, object]:
        return self.model_dump(exclude=set(self.common), exclude_none=True)

    @model_validator(mode="after")
    def _has_setting(self) -> Self:
        if not self.settings():
            raise ValueError("give something to set")
        return self


class Break(Searching, Trackable):
    """Starts a page or a section at a paragraph. A new section is like the one it was part of, until you set it."""

    op = "break"
    example: ClassVar[Example] = {"before": "Chapter 1", "kind": "section"}
    before: Where
    kind: Literal["page", "section", "continuous", "odd_page", "none"] = Field(
        "page", description="none removes the break that is there"
    )


def set_page(document: WordFile, edit: Page) -> None:
    tracker = document.tracker(edit)
    before = {section: text_width(section) for section in sections_of(document)}
    for section in sections_of(document, edit.section):
        with changing(section, tracker):
            _set_sheet(section, edit)
            _set_flow(section, edit)
    fit_tables(document, before, tracker)
    document.record_look(edit.subject, edit.settings(), tracker)


def _set_sheet(section: Element, edit: Page) -> None:
    complete(section)
    size = section.find(f"{W}pgSz")
    if edit.size or edit.orientation:
        is_wide = edit.orientation == "landscape" if edit.orientation else is_landscape(section)
        lengths = PAPERS[edit.size] if edit.size else (measure(size, "w"), measure(size, "h"))
        width, height = sorted(lengths, reverse=is_wide)
        size = reset(section, "pgSz", w=width, h=height, orient="landscape" if is_wide else None)
    given = dict(zip(SIDES, edit.margins_cm or (), strict=False))
    given |= {name: cm for name in ("header", "footer", "gutter") if (cm := getattr(edit, f"{name}_cm")) is not None}
    margins = ensure(section, "pgMar", **{name: round(cm * TWIPS_PER_CM) for name, cm in given.items()})
    if (
        min(text_width(section), measure(size, "h") - measure(margins, "top") - measure(margins, "bottom"))
        < _LEAST_ROOM
    ):
        raise DocumentError("These margins leave no room for text. They are in centimetres.", "bad_arguments")


def _set_flow(section: Element, edit: Page) -> None:
    if edit.numbers:
        ensure(section, "pgNumType", fmt=NUMBERS[edit.numbers])
    if edit.start_at is not None:
        ensure(section, "pgNumType", start=None if edit.start_at == "continue" else edit.start_at)
    if edit.different_first:
        reset(section, "titlePg")
    elif edit.different_first is not None:
        drop(section, "titlePg")
    if edit.columns:
        reset(section, "cols", num=edit.columns, space=425)
    if edit.valign:
        reset(section, "vAlign", val=edit.valign)


def fit_tables(document: WordFile, before: dict[Element, int], tracker: Tracker | None) -> None:
    """Narrow the tables that fitted between the old margins and do not fit now. `before` has each section's width."""
    sections = iter(sections_of(document))
    section = next(sections)
    for block in list(document.root.iter(f"{W}tbl", f"{W}sectPr")):
        if block is section:
            section = next(sections, section)
        elif block.tag == f"{W}tbl" and enclosing(block, "tc", "p") is None and block.find(f".//{W}tc") is not None:
            total, room = sum(widths := widths_of(block)), text_width(section)
            is_relative = block.find(f"{W}tblPr/{W}tblW[@{W}type='pct']") is not None
            if room < min(total, before[section]) and not is_relative:
                set_widths(block, [width * room // min(total, before[section]) for width in widths], tracker)


def set_break(document: WordFile, edit: Break) -> str:
    paragraph, tracker = paragraph_at(document, edit.before, edit), document.tracker(edit)
    body = document.root.find(f"{W}body")
    if not (block := [one for one in (paragraph, *paragraph.iterancestors()) if one.getparent() is body]):
        raise DocumentError("A break must be in the document's body.", "bad_arguments")
    previous = next(block[0].itersiblings(f"{W}p", f"{W}tbl", f"{W}sdt", preceding=True), None)
    if previous is None:
        raise DocumentError("Nothing comes before that paragraph. Insert what does first.", "bad_arguments")
    document.record_look(excerpt([text_of(paragraph)], 1), {"break": edit.kind}, tracker)
    document.touch(previous, block[0])
    ending = previous.find(f"{W}pPr/{W}sectPr")
    if edit.kind == "none" and ending is not None:
        _join_sections(document, ending, tracker)
    elif edit.kind in _STARTS:
        ending = _split_section(document, block[0], previous, tracker) if ending is None else ending
        sections = sections_of(document)
        with changing(sections[(number := sections.index(ending) + 1)], tracker) as section:
            reset(section, "type", val=_STARTS[edit.kind])
    remove_page_breaks(paragraph, tracker)
    if edit.kind == "page" or document.stylesheet().layout(paragraph).get("page_break_before"):
        with changing(ensure(paragraph, "pPr"), tracker) as properties:
            reset(properties, "pageBreakBefore", val=None if edit.kind == "page" else 0)
    return f"It starts section {number + 1} of {len(sections)}." if edit.kind in _STARTS else ""


def _split_section(document: WordFile, block: Element, previous: Element, tracker: Tracker | None) -> Element:
    """End a section before a block, and return its properties. The rest keeps the old ones, and counts on."""
    sections = set(sections_of(document))
    later = next(
        one for sibling in (block, *block.itersiblings()) for one in sibling.iter(f"{W}sectPr") if one in sections
    )
    ending = copy_of(later)
    with changing(later, tracker):
        drop(later, "titlePg", *(() if tracker else ("headerReference", "footerReference")))
        for numbering in later.iterfind(f"{W}pgNumType"):
            numbering.attrib.pop(f"{W}start", None)
    if tracker or previous.tag != f"{W}p" or previous.find(f".//{W}fldChar") is not None:
        block.addprevious(previous := word_element("p"))
        ensure(previous, "pPr/spacing", before=0, after=0, line=20, lineRule="exact")  # so that it starts no page
        if tracker:
            tracker.paragraph_end(previous, "ins")
    return insert(ensure(previous, "pPr"), ending)


def _join_sections(document: WordFile, ending: Element, tracker: Tracker | None) -> None:
    """Remove a section's end. As in Word, its text takes the set-up and the headers of the section that follows."""
    paragraph = enclosing(ending, "p")
    if tracker:
        raise DocumentError("Removing a section break cannot be tracked here. Set track to false.")
    margins = Margins(document)
    margins.sections.remove(ending)
    margins.parts = {slot: part for slot, part in margins.parts.items() if slot[0] is not ending}
    remove(ending)
    margins.store()
    if is_empty(paragraph) and value(paragraph, "pPr/numPr/numId") is None:
        take_out(paragraph)
