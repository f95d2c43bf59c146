"""Real bullets and numbers for paragraphs, in place of typed ones."""

import re
from typing import Annotated, ClassVar, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.operations import Words
from buddy.office.ooxml.text.paragraphs import overwrite
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import drop, ensure
from buddy.office.ooxml.text.targets import Targeted, select_paragraphs
from buddy.office.ooxml.text.tracking import Tracker
from buddy.office.ooxml.text.wording import excerpt
from buddy.office.operation import Example

TYPED = re.compile(
    r"\s*(?:第[\d一二三四五六七八九十百零〇]+(?:[章节条篇]|部分)|[一二三四五六七八九十]+、|[（(](?:[一二三四五六七八九十]+|\d{1,3}|[a-z]{1,3})[）)]"
    r"|\d{1,3}(?:\.\d{1,2})+(?:\.?(?=\s+\D)|(?=[\u4e00-\u9fff])(?![万亿元倍米吨个年]))|\d{1,3}(?:[.．](?!\d)|[、)）])|(?:[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})[.)](?=\s)"
    r"|(?:Chapter|Article|Section|Part) \d+[.:]?(?=\s)|[①-⑳]|[•·●○■□◆▪]|[-*–](?=\s))\s*"
)
"""A number or a bullet that someone typed at the start of a paragraph."""
_COUNTER = re.compile(r"01|[1一壹①甲]|(?<![A-Za-z])[aAiI](?![A-Za-z])")
_STYLES = {
    "1": "decimal",
    "01": "decimalZero",
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "一": "chineseCountingThousand",
    "壹": "chineseLegalSimplified",
    "①": "decimalEnclosedCircleChinese",
    "甲": "ideographTraditional",
}
_SCHEMES = {
    **{
        pattern.format(first): f"{name}{ending}"
        for first, name in {"1": "arabic", "a": "alphaLc", "A": "alphaUc", "i": "romanLc", "I": "romanUc"}.items()
        for pattern, ending in {"{}.": "Period", "{})": "ParenR", "({})": "ParenBoth"}.items()
    },
    "1": "arabicPlain",
    "①": "circleNumDbPlain",
    "一、": "ea1JpnChsDbPeriod",
    "一": "ea1ChsPlain",
}
_BULLETS = ("buNone", "buAutoNum", "buChar", "buBlip", "buFont", "buFontTx")
_SLIDE_INDENT = 457_200


class Level(NamedTuple):
    style: str
    """Word's name for its way of counting, or "bullet"."""
    text: str
    """With %1 for the number of the first level, and so on."""


def level_for(mark: str, depth: int) -> Level:
    """Return the level that starts with a mark such as "1.1" or "第一章". `depth` counts from 1."""
    if not (counters := _COUNTER.findall(mark)):
        return Level("bullet", mark)
    if len(counters) > depth:
        raise DocumentError(
            f"{mark!r} shows {len(counters)} levels, but is the mark of level {depth}.", "bad_arguments"
        )
    levels = iter(range(depth - len(counters) + 1, depth + 1))
    return Level(_STYLES[counters[-1]], _COUNTER.sub(lambda _: f"%{next(levels)}", mark))


def _mark(text: str) -> str:
    if len(text) > 1 and not _COUNTER.search(text):
        raise ValueError('give one character for a bullet, or the first number, such as "1." or "（一）"')
    return text


class List(Targeted):
    """Makes the paragraphs one real list, and removes their typed numbers."""

    op = "list"
    example: ClassVar[Example] = {"paragraphs": "4-9", "marks": ["1.", "(a)"], "levels": {"5": 2, "6": 2}}
    marks: list[Annotated[Words, Field(max_length=30), AfterValidator(_mark)]] = Field(
        max_length=9,
        description='how each level starts, such as "•", "1.1", "第一章", "（一）" or "①"; [] ends the list',
    )
    levels: dict[int, Annotated[int, Field(ge=1, le=9)]] = Field({}, description="by paragraph, where it is not 1")
    start_at: int = Field(1, ge=1, le=32767)
    styles: list[Words] = Field(
        [], max_length=9, description="in Word, instead of a target: the style that has each level, to number headings"
    )

    def needs_no_target(self) -> bool:
        return bool(self.styles)

    @model_validator(mode="after")
    def _marks_suffice(self) -> Self:
        if self.styles and (self.on or self.has_conditions):
            raise ValueError("give either styles or a target")
        if self.marks and max([len(self.styles), *self.levels.values()]) > len(self.marks):
            raise ValueError("give a mark for each level")
        return self


def items_of(document: Document, edit: List) -> dict[Element, int]:
    """Return the paragraphs that an edit makes a list of, with the level of each, from 1."""
    known = document.numbered("paragraph", edit.slide) if edit.levels else []
    levels = {paragraph: edit.levels[number] for number, paragraph in enumerate(known, 1) if number in edit.levels}
    paragraphs = select_paragraphs(document, edit)
    return {one: levels.get(one, 1) for one in paragraphs if text_of(one).strip() or not edit.marks}


def finish(document: Document, items: dict[Element, int], edit: List, tracker: Tracker | None) -> str:
    """Remove the typed marks that the real ones replace, and return a note for the model."""
    subject = " / ".join(edit.styles) or excerpt(map(text_of, items), len(items))
    document.record_look(subject, {"marks": edit.marks or "none"}, None if edit.styles else tracker)
    has_outline = any(len(_COUNTER.findall(mark)) > 1 for mark in edit.marks)  # or else 3.5 is a quantity
    starts = ((one, found) for one in items if edit.marks and (found := TYPED.match(text_of(one))))
    typed = [(one, found.end()) for one, found in starts if has_outline or not re.search(r"\d\.\d", found[0])]
    for paragraph, end in typed:
        if end < len(text_of(paragraph)):
            overwrite(paragraph, 0, end, "", tracker)
    document.touch(*items)
    return f"Set the list of {len(items)} paragraphs, and removed {len(typed)} typed marks."


def list_on_slide(document: Document, edit: List) -> str:
    if edit.styles:
        raise DocumentError("A deck has no styles. Give a target.", "bad_arguments")
    items = items_of(document, edit)
    for paragraph, level in items.items():
        _set_bullet(paragraph, level, edit)
    return finish(document, items, edit, document.tracker(edit))


def _set_bullet(paragraph: Element, level: int, edit: List) -> None:
    """Give a slide's paragraph the mark of its level."""
    properties = ensure(paragraph, "pPr", lvl=level - 1, marL=_SLIDE_INDENT * level, indent=-_SLIDE_INDENT)
    drop(properties, *_BULLETS)
    if not edit.marks:
        ensure(ensure(paragraph, "pPr", marL=0, indent=0), "buNone")
    elif not _COUNTER.search(mark := edit.marks[level - 1]):
        ensure(properties, "buFont", typeface="Arial")
        ensure(properties, "buChar", char=mark)
    elif mark in _SCHEMES:
        ensure(properties, "buFont", typeface="+mj-lt")
        ensure(properties, "buAutoNum", type=_SCHEMES[mark], startAt=edit.start_at if level == 1 else None)
    else:
        raise DocumentError(f"PowerPoint cannot number with {mark!r}. It has: {' '.join(_SCHEMES)}", "bad_arguments")
