"""Inserting Markdown and pictures into a Word file, so that they look as if they had been typed there."""

import copy
import io
import itertools
from pathlib import PureWindowsPath
from typing import Any, ClassVar, NamedTuple, Self

import docx
from docx.shared import Cm, Twips
from pydantic import Field, model_validator

from buddy.office.docx import create
from buddy.office.docx.document import WordFile
from buddy.office.docx.merge_body import BodyMerger
from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.markdown.source import Source
from buddy.office.markdown.unknown import refuse_unknown
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.pictures import usable
from buddy.office.ooxml.text import schema
from buddy.office.ooxml.text.finding import Match, match_at
from buddy.office.ooxml.text.markup import W, enclosing, first_child, is_word, remove, value, word_element
from buddy.office.ooxml.text.operations import Markdown, Searching, Trackable, Where
from buddy.office.ooxml.text.paragraphs import blank_like, delete_end, holds_objects, overwrite
from buddy.office.ooxml.text.replacing import Change, carry_out
from buddy.office.ooxml.text.runs import look_of, runs_between, text_of
from buddy.office.ooxml.text.schema import measure
from buddy.office.ooxml.text.targets import paragraph_at
from buddy.office.ooxml.text.tracking import end_look
from buddy.office.operation import Example

_TYPEFACE = ("rFonts", "sz", "szCs", "lang")
_A4_TEXT_WIDTH, _CELL_MARGINS, _TALLEST = 9000, 216, Cm(20)


class Placed(Searching, Trackable):
    """An operation that adds something before, after or instead of a paragraph, or else at the end."""

    after: Where | None = None
    before: Where | None = None
    instead_of: Where | None = None
    in_cell: bool = False

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.after, self.before, self.instead_of))) > 1:
            raise ValueError("give only one of after, before and instead_of")
        return self


class Insert(Placed):
    """Adds Markdown, at the end unless you give a place. Text in a table means the whole table, unless `in_cell`."""

    op = "insert"
    example: ClassVar[Example] = {"after": "end of a paragraph.", "markdown": "## Delivery\n\nWithin **ten** days."}
    markdown: Markdown
    like: Where | None = Field(None, description="a paragraph whose look it takes, instead of the nearest body text's")


class Picture(Placed):
    """Adds a picture from a file, placed as `insert` is."""

    op = "picture"
    example: ClassVar[Example] = {"path": "chart.png", "after": "end of a paragraph."}
    path: str
    width_cm: float | None = Field(None, gt=0, le=100)

    def reads(self) -> list[str]:
        return [self.path]


class Place(NamedTuple):
    part: str
    block: Element
    """The paragraph or table that the new blocks go beside."""
    match: Match | None = None


def insert(document: WordFile, edit: Insert) -> None:
    refuse_unknown(edit.markdown, "docx")
    if Source(edit.markdown).settings:
        raise DocumentError("Only a new file takes front matter. Use the ops page, style and header.", "bad_arguments")
    place, source = place_of(document, edit), WordFile(create.write(edit.markdown))
    blocks = [block for block in source.root.find(f"{W}body") if local_name(block) != "sectPr"]
    if not blocks:
        raise DocumentError("The Markdown holds nothing to insert.", "bad_arguments")
    like = paragraph_at(document, edit.like, Searching()) if edit.like else _body_text_near(document, place.block)
    model, merger = blank_like(like if is_word(like) else word_element("p")), BodyMerger(source, document, place.part)
    headings = _heading_styles(source)
    for block in blocks:
        style = value(block, "pPr/pStyle") or "Normal"
        starts_page = block.find(f"{W}pPr/{W}pageBreakBefore") is not None
        is_plain = local_name(block) == "p" and style == "Normal" and block.find(f"{W}pPr/{W}pBdr") is None
        if is_plain:
            remove(block.find(f"{W}pPr"))
        merger.adopt(block)
        if is_plain:
            block.insert(0, copy.deepcopy(model.find(f"{W}pPr")))
        if starts_page:
            schema.ensure(block, "pPr/pageBreakBefore")
        if style not in headings and style != "Code":
            _blend(block, [one for one in end_look(model) if is_plain or local_name(one) in _TYPEFACE])
        if local_name(block) == "tbl":
            _fit_table(block, width_at(document, place))
    put(document, place, blocks, edit)


def picture(document: WordFile, edit: Picture) -> None:
    place = place_of(document, edit)
    holder: Any = docx.Document()
    shape = holder.add_picture(usable(document.files[edit.path]))
    fitting = min(1, Twips(width_at(document, place)) / shape.width, _TALLEST / shape.height)
    scale = Cm(edit.width_cm) / shape.width if edit.width_cm else fitting
    shape.width, shape.height = round(shape.width * scale), round(shape.height * scale)
    holder.save(saved := io.BytesIO())
    source = WordFile(saved.getvalue())
    paragraph = source.root.find(f"{W}body/{W}p")
    for names in paragraph.iter("{*}docPr", "{*}cNvPr"):
        names.set("descr", storable(PureWindowsPath(edit.path).name))
    BodyMerger(source, document, place.part).adopt(paragraph)
    if edit.instead_of and place.match:
        run = paragraph.find(f"{W}r")
        runs_between(*place.match.spans[0])[0].addprevious(run)
        if tracker := document.tracker(edit):
            tracker.run(run, "ins")
        carry_out(document, place.match, Change(place.match.start, place.match.end, ""), tracker)
        return
    # An exact line height, which Chinese documents often have, would cut the picture off.
    single = word_element("spacing", line=240, lineRule="auto")
    no_indent = word_element("ind", firstLine=0, firstLineChars=0)
    first_child(paragraph, "pPr").extend([single, no_indent, word_element("jc", val="center")])
    put(document, place, [paragraph], edit)


def place_of(document: WordFile, edit: Placed) -> Place:
    if not (text := edit.after or edit.before or edit.instead_of):
        body = document.root.find(f"{W}body")
        if (last := next(body.iterchildren(f"{W}p", f"{W}tbl", f"{W}sdt", reversed=True), None)) is None:
            body.insert(0, last := word_element("p"))
        return Place(document.main, last)
    match = match_at(document, text, edit)
    block = match.spans[-1 if edit.after else 0][0]
    if not is_word(block):
        raise DocumentError("That text is in a chart or SmartArt. Choose text beside it.")
    if not edit.instead_of:
        while (outer := enclosing(block, *(("p",) if edit.in_cell else ("p", "tbl")))) is not None:
            block = outer
    return Place(match.passage.story.part, block, match)


def put(document: WordFile, place: Place, blocks: list[Element], edit: Placed) -> None:
    tracker, beside = document.tracker(edit), place.block
    goes_before = bool(edit.before or edit.instead_of)
    previous = beside.getprevious() if goes_before else beside
    if previous is not None and previous.tag == blocks[0].tag == f"{W}tbl":
        blocks.insert(0, word_element("p"))  # Word joins tables that touch
    if blocks[-1].tag == f"{W}tbl":
        blocks.append(word_element("p"))
    for block in blocks if goes_before else reversed(blocks):
        (beside.addprevious if goes_before else beside.addnext)(block)
        if tracker:
            tracker.block(block, "ins")
    document.touch(*blocks, *([beside] if edit.instead_of else []))
    if edit.instead_of and (match := place.match):
        if "".join(match.around).strip() or len(match.spans) > 1 or holds_objects(beside):
            raise DocumentError("instead_of must be all of one paragraph's text. Use after, or replace.")
        overwrite(beside, 0, len(text_of(beside)), "", tracker)
        delete_end(beside if tracker else blocks[-1], tracker)
    elif not goes_before and not tracker and (section := beside.find(f"{W}pPr/{W}sectPr")) is not None:
        first_child(blocks[-1], "pPr").append(section)  # the new text belongs to the same section


def _heading_styles(document: WordFile) -> set[str]:
    styles = (style for root in document.existing("styles") for style in root.iterfind(f"{W}style"))
    names = ("heading", "title", "subtitle", "caption", "toc")
    return {style.get(f"{W}styleId") for style in styles if (value(style, "name") or "").lower().startswith(names)}


def _body_text_near(document: WordFile, block: Element) -> Element:
    """Return the nearest paragraph that is no heading. Bold or centred text counts as a heading too."""
    headings = _heading_styles(document)
    sides = itertools.zip_longest(block.itersiblings(f"{W}p"), block.itersiblings(f"{W}p", preceding=True))
    for paragraph in itertools.chain([block], itertools.chain.from_iterable(sides)):
        if paragraph is None or local_name(paragraph) != "p" or not text_of(paragraph).strip():
            continue
        look = look_of(blank_like(paragraph))
        is_bold = look is not None and look.find(f"{W}b") is not None and value(look, "b") not in ("0", "false")
        is_heading = value(paragraph, "pPr/pStyle") in headings or value(paragraph, "pPr/outlineLvl") not in (None, "9")
        if not (is_bold or is_heading or value(paragraph, "pPr/jc") in ("center", "right")):
            return paragraph
    return word_element("p")


def _blend(block: Element, look: list[Element]) -> None:
    """Give each run the properties that Markdown did not set."""
    for run in block.iter(f"{W}r") if look else ():
        own = first_child(run, "rPr")
        for option in (one for one in look if own.find(one.tag) is None):
            schema.insert(own, copy.deepcopy(option))


def width_at(document: WordFile, place: Place) -> int:
    """Return the width of the cell, or of the page between its margins, in twentieths of a point."""
    cell = enclosing(place.block, "tc")
    if cell is not None and (width := cell.find(f"{W}tcPr/{W}tcW[@{W}type='dxa']")) is not None:
        return max(measure(width, "w") - _CELL_MARGINS, _CELL_MARGINS)
    later = place.block.xpath("(descendant::w:sectPr | following::w:sectPr)[1]", namespaces={"w": W[1:-1]})
    for section in later or document.root.findall(f"{W}body/{W}sectPr"):
        margins = sum(measure(section.find(f"{W}pgMar"), side) for side in ("left", "right"))
        if (width := measure(section.find(f"{W}pgSz"), "w") - margins) > 0:
            return width // max(measure(section.find(f"{W}cols"), "num"), 1)
    return _A4_TEXT_WIDTH


def _fit_table(table: Element, width: int) -> None:
    total = sum(measure(column, "w") for column in table.iter(f"{W}gridCol"))
    for size in table.iter(f"{W}gridCol", f"{W}tcW", f"{W}tblW") if total else ():
        if size.get(f"{W}type", "dxa") == "dxa":
            size.set(f"{W}w", str(measure(size, "w") * width // total))
