"""Adding numbered captions, and turning typed ones into such."""

import re
from typing import ClassVar, Self

from pydantic import Field, model_validator

from buddy.office.docx import fields
from buddy.office.docx.document import WordFile
from buddy.office.docx.operations.inserting import Place, Placed, place_of, put
from buddy.office.docx.outline import Outline
from buddy.office.docx.placing import overwrite_with
from buddy.office.docx.sequences import caption_numbers
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, contents, enclosing, split_after, word_element
from buddy.office.ooxml.text.operations import Number, Trackable, Words
from buddy.office.ooxml.text.paragraphs import holds_objects
from buddy.office.ooxml.text.runs import new_runs, text_of
from buddy.office.ooxml.text.schema import ensure
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.operation import Example

_TYPED = r"(?<![A-Za-z]){}\s*((?:\d+[-.－])?)(\d+)(?![-.－]?\d)"


class Caption(Placed):
    """Adds a numbered caption above the `table` or below the `picture` with this number, or else placed as `insert`
    is. Give the text without its label and number."""

    op = "caption"
    example: ClassVar[Example] = {"table": 1, "text": "Costs by team"}
    text: Words
    table: Number | None = None
    picture: Number | None = None
    label: Words | None = Field(None, description="by default Table or Figure, or 表 or 图 for a Chinese text")

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if sum(map(bool, (self.table, self.picture, self.after or self.before or self.instead_of))) != 1:
            raise ValueError("give one of table, picture, after and before")
        return self


class NumberCaptions(Trackable):
    """Makes live, and renumbers, all typed captions such as "Figure 3" or "图2-1" and their mentions in the text."""

    op = "number_captions"
    example: ClassVar[Example] = {"label": "Figure"}
    label: Words


def is_chinese(text: str) -> bool:
    return re.search(r"[\u4e00-\u9fff]", text) is not None


def sequence_named(live: list[fields.Field], label: str) -> str:
    """Return the name of the sequence that captions with this label count in, which may differ from the label."""
    for field in (one for one in live if one.kind == "SEQ"):
        if re.match(rf"\s*{re.escape(label)}(?![^\W\d])", text_of(enclosing(field.start, "p")), re.IGNORECASE):
            return field.target
    return re.sub(r"\W+", "_", label).strip("_") or "Figure"


def label_runs(paragraph: Element, live: list[fields.Field]) -> list[Element]:
    """Return the children of a caption that hold its label and number, or nothing for another paragraph."""
    ends = [one.end for one in live if one.kind == "SEQ" and one.end is not None and not fields.is_deleted(one.end)]
    if ends and ends[0].getparent().tag == f"{W}ins" and ends[0].getnext() is not None:
        split_after(ends[0])
    children = contents(paragraph)
    count = next((number for number, child in enumerate(children, 1) if ends and ends[0] in child.iter()), 0)
    return children[:count]


def caption(document: WordFile, edit: Caption) -> None:
    if edit.table or edit.picture:
        [block] = document.by_number("table" if edit.table else "picture", str(edit.table or edit.picture))
        while edit.picture and (outer := enclosing(block, "p")) is not None:
            block = outer
        place, edit = Place(document.main, block), edit.model_copy(update={"before" if edit.table else "after": 1})
    else:
        place = place_of(document, edit)
    if document.root not in place.block.iterancestors():
        raise DocumentError("A caption belongs in the body. Choose something there.", "bad_arguments")
    labels = ("图", "表") if is_chinese(edit.text) else ("Figure", "Table")
    label, live = edit.label or labels[place.block.tag == f"{W}tbl"], fields.live_fields(document)
    ensure(paragraph := word_element("p"), "pPr/pStyle", val=document.style("caption").get(f"{W}styleId"))
    paragraph.extend(_numbering(paragraph, label, live))
    paragraph.extend(new_runs(paragraph, f" {edit.text}" if is_chinese(label) else f". {edit.text}", None))
    if edit.before:
        ensure(paragraph, "pPr/keepNext")
    elif edit.picture:
        with changing(ensure(place.block, "pPr"), document.tracker(edit)) as properties:
            ensure(properties, "keepNext", val=None)
    put(document, place, [paragraph], edit)
    _count(document, paragraph)


def _numbering(paragraph: Element, label: str, live: list[fields.Field]) -> list[Element]:
    """Return the runs of a label and a number, in the form of the document's other captions with that label."""
    name = sequence_named(live, label)
    model = next((one for one in live if one.kind == "SEQ" and one.target == name), None)
    if model is None:
        return [*new_runs(paragraph, f"{label} ", None), *fields.field_runs(f"SEQ {name} \\* ARABIC", "")]
    lead = re.match(rf"\s*{re.escape(label)}(\s*)(?:\d+([-.－])\d)?", text_of(enclosing(model.start, "p")))
    runs = new_runs(paragraph, label + (lead[1] if lead else " "), None)
    if lead and lead[2] and (level := model.switch("s")):
        runs += [*fields.field_runs(f"STYLEREF {level} \\s", ""), *new_runs(paragraph, lead[2], None)]
    return [*runs, *fields.field_runs(re.sub(r"\\r\s*\d+", "", model.code), "")]


def _count(document: WordFile, paragraph: Element) -> None:
    """Show a new caption's number at once, so that the next edit can quote it. The others follow after the last."""
    live = fields.live_fields(document)
    numbers = caption_numbers(document, live, Outline(document))
    for field in (one for one in live if enclosing(one.start, "p") is paragraph):
        field.show(numbers.get(field.start, ""), None)


def number_captions(document: WordFile, edit: NumberCaptions) -> str:
    live, tracker = fields.live_fields(document), document.tracker(edit)
    name, typed = sequence_named(live, edit.label), re.compile(_TYPED.format(re.escape(edit.label)))
    automatic = {one for field in live if field.kind in ("SEQ", "TOC") for one in fields.paragraphs_of(field)}
    paragraphs = [one for one in Outline(document).paragraphs if one not in automatic]
    captions = {one: found for one in paragraphs if (found := _as_caption(one, typed))}
    if not captions:
        problem = f"No paragraph beside a table or picture starts with a typed {edit.label!r} and a number."
        raise DocumentError(f"{problem} Add captions with caption.", "not_found")
    bookmarks, chapter = fields.Bookmarks(document), ""
    style = document.style("caption").get(f"{W}styleId")
    marks: dict[tuple[str, ...], list[str]] = {}
    for paragraph, found in captions.items():
        code, chapter = f"SEQ {name} \\* ARABIC" + " \\r 1" * (found[1] != chapter), found[1]
        _make_field(paragraph, found.span(2), code, found[2], tracker)
        with changing(ensure(paragraph, "pPr"), tracker) as properties:
            ensure(properties, "pStyle", val=style)
        label = label_runs(paragraph, fields.fields_in([paragraph]))
        marks.setdefault(found.groups(), []).append(bookmarks.add("_Ref", label[0], label[-1]))
    linked, unclear = 0, []
    for paragraph in (one for one in paragraphs if one not in captions):
        in_fields = [one.text for one in fields.fields_in([paragraph])]
        for found in reversed([one for one in typed.finditer(text_of(paragraph)) if one[0] not in in_fields]):
            if len(names := marks.get(found.groups(), [])) == 1:
                _make_field(paragraph, found.span(), f"REF {names[0]} \\h", found[0], tracker)
                linked += 1
            else:
                unclear.append(found[0])
    left = f" These mentions fit no one caption, so check them: {', '.join(dict.fromkeys(unclear))}." * bool(unclear)
    return f"{len(captions)} captions and {linked} mentions are now fields.{left}"


def _as_caption(paragraph: Element, typed: re.Pattern[str]) -> re.Match[str] | None:
    """Return the label and number of a typed caption. "Table 1 shows" and "图1显示了……。" are sentences."""
    text = text_of(paragraph)
    found = typed.match(text, len(text) - len(text.lstrip()))
    if not found or re.match(r"\s*[a-z,，]|\w.*[。：]\s*$", text[found.end() :]):
        return None
    sides = (paragraph.itersiblings(f"{W}p", f"{W}tbl", preceding=back) for back in (True, False))
    near = (next((one for one in side if text_of(one).strip() or holds_objects(one)), paragraph) for side in sides)
    return found if any(one.tag == f"{W}tbl" or holds_objects(one) for one in near) else None


def _make_field(paragraph: Element, span: tuple[int, int], code: str, shown: str, tracker: Tracker | None) -> None:
    overwrite_with(paragraph, *span, lambda look: fields.field_runs(code, shown, look), tracker)
