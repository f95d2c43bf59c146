"""Choosing the paragraphs, or the words in them, that an operation works on."""

import re
from typing import Annotated, ClassVar, NamedTuple, Self

from pydantic import AfterValidator, model_validator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.emphasis import analyse
from buddy.office.ooxml.text.finding import match_at, not_found, occurrences, one_of
from buddy.office.ooxml.text.grid import Cells, cells_in
from buddy.office.ooxml.text.markup import MC, W, enclosing, value
from buddy.office.ooxml.text.numbers import Numbers, numbered_in
from buddy.office.ooxml.text.operations import Number, Searching, Trackable, Words
from buddy.office.ooxml.text.paragraphs import holds_objects
from buddy.office.ooxml.text.runs import PARAGRAPHS, text_of
from buddy.office.ooxml.text.word_formats import read_paragraph


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"it is no regular expression: {error}") from None
    return text


class Targeted(Searching, Trackable):
    """An operation on the paragraphs that meet all of its conditions, or on the quoted words in them."""

    common: ClassVar[tuple[str, ...]] = (
        *Searching.common,
        *("on", "all", "paragraphs", "in_style", "matching", "looks_like", "table", "cells"),
    )
    on: Words | None = None
    all: bool = False
    paragraphs: Numbers | None = None
    in_style: Words | None = None
    matching: Annotated[str, AfterValidator(_pattern)] | None = None
    looks_like: Number | None = None
    table: Numbers | None = None
    cells: Cells | None = None

    @property
    def has_conditions(self) -> bool:
        return any((self.paragraphs, self.in_style, self.matching, self.looks_like, self.table))

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if self.cells and not self.table:
            raise ValueError("cells needs table, the table's number")
        if not (self.on or self.has_conditions or self.needs_no_target()):
            raise ValueError("give a target: on, paragraphs, in_style, matching, looks_like or table")
        return self

    def needs_no_target(self) -> bool:
        return False


class Selection(NamedTuple):
    paragraph: Element
    words: tuple[int, int] | None = None
    """Where the chosen words start and end, or None for the whole paragraph."""


def select(document: Document, edit: Targeted) -> list[Selection]:
    """Return what an edit is aimed at, in order, with the copies that Office keeps for older programs."""
    allowed = _meeting_conditions(document, edit) if edit.has_conditions else None
    if allowed == []:
        raise DocumentError("No paragraph meets the target. read_file with formats shows them.", "not_found")
    if not edit.on:
        return [Selection(one) for paragraph in allowed or () for one in with_copies(paragraph)]
    matches = occurrences(document, document.stories(edit.slide), edit.on)
    if allowed:
        within = {one for paragraph in allowed for one in with_copies(paragraph)}
        matches = [match for match in matches if match.paragraph in within]
    if not matches:
        raise not_found(document, edit.on, edit)
    if edit.occurrence or not edit.all:
        whole = [match for match in matches if not "".join(match.around).strip()]
        is_one_whole = sum(not match.passage.is_copy for match in whole) == 1 and not edit.occurrence
        matches = one_of(whole if is_one_whole else matches, edit.on, edit)
    spans = (span for match in matches for span in match.spans)
    return [Selection(one, None if end - start == len(text_of(one)) else (start, end)) for one, start, end in spans]


def select_paragraphs(document: Document, edit: Targeted) -> list[Element]:
    return list(dict.fromkeys(selection.paragraph for selection in select(document, edit)))


def paragraph_at(document: Document, place: int | str, edit: Searching) -> Element:
    """Return the paragraph that has this number, or this text."""
    return match_at(document, place, edit).paragraph


def with_copies(element: Element) -> list[Element]:
    """Return a paragraph or a table, and its twin in the second copy that Office keeps of a text box."""
    if (choice := enclosing(element, "Choice")) is None or (copy := choice.getparent().find(f"{MC}Fallback")) is None:
        return [element]
    ours, theirs = list(choice.iter(element.tag)), list(copy.iter(element.tag))
    return [element, theirs[ours.index(element)]] if len(ours) == len(theirs) else [element]


def _meeting_conditions(document: Document, edit: Targeted) -> list[Element]:
    # Cells and headers often have the body text's style, and "1." in a cell or in the contents starts no heading.
    is_for_prose = (edit.in_style or "normal").lower() in ("normal", "正文")
    if edit.paragraphs:
        found = document.by_number("paragraph", edit.paragraphs, edit.slide)
    else:
        stories = (one for one in document.stories(edit.slide) if not is_for_prose or one.kind in ("body", "slide"))
        found = [paragraph for story in stories for paragraph in numbered_in(story.root, "paragraph")]
    if edit.table:
        tables = document.by_number("table", edit.table, edit.slide)
        inside = {one for table in tables for cell in cells_in(table, edit.cells) for one in cell.iter(*PARAGRAPHS)}
        found = [paragraph for paragraph in found if paragraph in inside]
    elif is_for_prose and not (edit.paragraphs or edit.looks_like):
        generated = document.generated()
        found = [one for one in found if enclosing(one, "tc") is None and one not in generated]
    if edit.in_style:
        found = document.in_style(found, edit.in_style)
    if edit.matching:
        pattern = re.compile(edit.matching)
        texts = ((paragraph, text_of(paragraph).strip()) for paragraph in found)
        found = [one for one, text in texts if pattern.search(text) and (text or not holds_objects(one))]
    if edit.looks_like:
        wanted = _appearance(paragraph_at(document, edit.looks_like, edit))
        found = [paragraph for paragraph in found if text_of(paragraph).strip() and _appearance(paragraph) == wanted]
    return found


def _appearance(paragraph: Element) -> object:
    whole = analyse(paragraph)[0]
    whole.pop("font" if "east_asian_font" in whole else "", None)  # only some Chinese headings have a figure in them
    in_cell = enclosing(paragraph, "tc") is not None
    return value(paragraph, "pPr/pStyle"), read_paragraph(paragraph.find(f"{W}pPr")), whole, in_cell
