"""What the fields that show a number should say: captions, and references to captions, clauses and notes."""

import re
from collections.abc import Iterator

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, Field, bookmarked, is_deleted
from buddy.office.docx.outline import Outline
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import MC, W, enclosing
from buddy.office.ooxml.text.runs import text_of
from buddy.office.text.numbering import numeral

_STYLES = {
    "ROMAN": "upperRoman",
    "Roman": "upperRoman",
    "roman": "lowerRoman",
    "ALPHABETIC": "upperLetter",
    "alphabetic": "lowerLetter",
    "CHINESENUM1": "ideographDigital",
    "CHINESENUM2": "chineseLegalSimplified",
    "CHINESENUM3": "chineseCounting",
    "GB3": "decimalEnclosedCircle",
}


def caption_numbers(document: WordFile, fields: list[Field], outline: Outline) -> dict[Element, str]:
    """Return the result of each SEQ field, and of each chapter number before one, by the field's start."""
    counted = {one.start: one for one in fields if one.kind == "SEQ" or _chapter_level(one)}
    by_chapter = any(one.switch("s") is not None for one in counted.values())
    headings = outline.headings if by_chapter else {}
    chapters: dict[int, Element] = {}
    counts: dict[str, tuple[int, Element | None]] = {}
    shown: dict[Element, str] = {}
    for element in document.root.iter(f"{W}p", f"{W}r", f"{W}fldSimple") if counted else ():
        if level := headings.get(element):
            chapters |= dict.fromkeys(range(level, 10), element)
        if (field := counted.get(element)) is None or enclosing(element, "Fallback") is not None:
            continue
        if field.kind != "SEQ":
            heading = chapters.get(_chapter_level(field))
            if digits := re.search(r"\d+(?:\.\d+)*", outline.labels.get(heading, "")):
                shown[element] = digits[0]
            continue
        chapter = chapters.get(_whole(field.switch("s")))
        count, counted_in = counts.get(field.target.lower(), (0, chapter))
        count = (count if chapter in (None, counted_in) else 0) + (field.switch("c") is None)
        count = count if field.switch("r") is None else _whole(field.switch("r"))
        counts[field.target.lower()] = count, counted_in if chapter is None else chapter
        if field.switch("h") is None and field.switch("#") is None:
            shown[element] = numeral(count, next((_STYLES[one] for one in field.words[2:] if one in _STYLES), ""))
    return shown | dict(_copies(counted, shown))


def _copies(counted: dict[Element, Field], shown: dict[Element, str]) -> Iterator[tuple[Element, str]]:
    """Yield the same numbers for the second copy that Word keeps of a text box."""
    for box in {box for start in shown for box in start.iterancestors(f"{MC}AlternateContent")}:
        sides = ([one for one in side.iter() if one in counted] for side in box.iterchildren(f"{MC}*"))
        yield from ((copy, shown[first]) for first, *copies in zip(*sides) if first in shown for copy in copies)  # noqa: B905


def _chapter_level(field: Field) -> int:
    return _whole(field.target) if field.kind == "STYLEREF" and field.switch("s") is not None else 0


def _whole(text: str | None) -> int:
    return int(text) if text and text.isdecimal() else 0


def reference_texts(document: WordFile, fields: list[Field], outline: Outline) -> dict[Element, str]:
    """Return the result of each cross-reference that we can work out, by the field's start."""
    references = [one for one in fields if one.kind in ("REF", "NOTEREF") and one.switch("p") is None]
    if not references:
        return {}
    starts, spans = Bookmarks(document).starts, bookmarked(document, {one.target for one in references})
    notes, shown = _note_numbers(document), {}
    for field in (one for one in references if one.target in spans):
        runs = [run for run in spans[field.target] if not is_deleted(run)]
        if field.kind == "NOTEREF":
            text = next((notes[mark] for run in runs for mark in run if mark in notes), "")
        elif any(field.switch(letter) is not None for letter in "rnw"):
            text = outline.labels.get(enclosing(starts[field.target], "p"), "").rstrip(".")
        elif set(field.words[2:]) <= {"\\h", "\\*", "MERGEFORMAT"} and len({enclosing(run, "p") for run in runs}) == 1:
            text = "".join(map(text_of, runs))
        else:
            continue
        shown[field.start] = text
    return {start: text for start, text in shown.items() if text}


def _note_numbers(document: WordFile) -> dict[Element, str]:
    """Return each footnote mark's number, if the notes count plainly from 1 through the whole document."""
    if any(document.root.find(f".//{W}footnotePr/{W}{name}") is not None for name in ("numRestart", "numStart")):
        return {}
    style = document.root.find(f".//{W}footnotePr/{W}numFmt")
    marks = (one for one in document.root.iter(f"{W}footnoteReference") if not one.get(f"{W}customMarkFollows"))
    counted = enumerate((mark for mark in marks if not is_deleted(mark)), 1)
    return {mark: numeral(number, "" if style is None else style.get(f"{W}val")) for number, mark in counted}
