"""Moving, copying and deleting slides. A slide joins the section of its new neighbour."""

from typing import Annotated, ClassVar

from lxml import etree
from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.copying import copy_part
from buddy.office.ooxml.package import Element, Package
from buddy.office.ooxml.text.markup import remove
from buddy.office.ooxml.text.operations import (
    Number,
    Words,
)
from buddy.office.operation import Example, Operation
from buddy.office.page_ranges import page_numbers
from buddy.office.pptx.deck import Deck

_SHARED = ("slideLayout", "notesMaster", "slide", "image", "media", "video", "audio", "hdphoto", "comments")


Position = Annotated[int | None, Field(ge=0, description="the slide that it follows, or 0 for the start")]


class CopySlide(Operation):
    """Copies a slide. Where slides are designed by hand, this and `replace` match them best."""

    op = "copy_slide"
    example: ClassVar[Example] = {"slide": 2}
    slide: Number
    after: Position = None


class MoveSlide(Operation):
    """Moves a slide."""

    op = "move_slide"
    example: ClassVar[Example] = {"slide": 5, "to": 2}
    slide: Number
    to: Number


class DeleteSlides(Operation):
    """Deletes slides."""

    op = "delete_slides"
    example: ClassVar[Example] = {"slides": "3,5-6"}
    slides: Words


def move(deck: Deck, edit: MoveSlide) -> None:
    deck.entry(edit.to)
    put(deck, deck.entry(edit.slide), edit.to - 1)


def put(deck: Deck, entry: Element, after: int) -> None:
    """Place a slide after so many others, in the section of its neighbour."""
    others = [other for other in deck.entries if other is not entry]
    if after > len(others):
        raise DocumentError(f"There is no slide {after}: the last is {len(others)}.", "bad_arguments")
    if after:
        others[after - 1].addnext(entry)
    else:
        entry.getparent().insert(0, entry)
    deck.forget_stories()
    if not others:
        return
    remove(*_in_sections(deck, entry))
    for neighbour in _in_sections(deck, others[max(after - 1, 0)]):
        (neighbour.addnext if after else neighbour.addprevious)(etree.Element(neighbour.tag, id=entry.get("id")))


def _in_sections(deck: Deck, entry: Element) -> list[Element]:
    return [one for one in deck.root.iterfind(".//{*}section/{*}sldIdLst/{*}sldId") if one.get("id") == entry.get("id")]


def delete(deck: Deck, edit: DeleteSlides) -> str:
    entries = deck.entries
    numbers = page_numbers(edit.slides, len(entries), "slide")
    if len(numbers) == len(entries):
        raise DocumentError("That would delete every slide. Add the new ones first.", "bad_arguments")
    remove(*(entries[number - 1] for number in numbers))  # all else that was theirs goes in the sweep
    deck.forget_stories()
    return f"The deck now has {len(deck.entries)} slides."


def copy(deck: Deck, edit: CopySlide) -> str:
    """Copy a slide with its own charts, diagrams and notes, but without its comments."""
    deck.store_chart_data()
    package, part = deck.package, deck.slide(edit.slide)
    twin = copy_part(package, package, part, lambda link: link.part if link.kind in _SHARED else None, {})
    drop_comments(package, twin)
    deck.origins[twin] = deck.origins.get(part, part)
    put(deck, deck.enter(twin), after := edit.slide if edit.after is None else edit.after)
    return f"The copy is slide {after + 1}."


def drop_comments(package: Package, slide: str) -> None:
    remove(*(link.element for link in package.relations(slide) if link.kind == "comments"))
    remove(*(mark.getparent() for mark in package.xml(slide).findall(".//{*}commentRel")))
