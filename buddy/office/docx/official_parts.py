"""Finds and places the parts of an official document that have rules of their own in GB/T 9704."""

import re
from unicodedata import east_asian_width

from buddy.office.docx.document import WordFile
from buddy.office.docx.headings import is_one_line
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.emphasis import analyse
from buddy.office.ooxml.text.formats import Formats
from buddy.office.ooxml.text.lists import TYPED
from buddy.office.ooxml.text.markup import enclosing
from buddy.office.ooxml.text.paragraphs import overwrite
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import ensure
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.ooxml.text.word_formats import write_paragraph

_RED = re.compile("#[C-F].[0-3].[0-3].", re.IGNORECASE)
_DATE = re.compile(r"[\d〇○零一二三四五六七八九×X ]{4,6}年[^年月]{1,4}月[^年月]{1,4}日")
_NO_NAME = re.compile(r"特此|此致|敬礼|以上|.*[：:，。]")
_PUSHED = re.compile(r"\s{5}|\s*\t")
_LINE_LENGTH, _AFTER_DATE = 28, 4
"""In characters."""


def is_red_head(paragraph: Element) -> bool:
    whole = analyse(paragraph)[0]
    return bool(_RED.fullmatch(whole.get("color", ""))) and whole.get("size", 0) > 22


def set_addressee(document: WordFile, paragraphs: list[Element], tracker: Tracker | None) -> None:
    """Set the line under the title that names the recipients flush left."""
    lines = [one for one in paragraphs if text_of(one).strip()]
    for title in document.in_style(lines[:-1], "Title")[-1:]:
        after = lines[lines.index(title) + 1]
        if (text := text_of(after).strip()).endswith(("：", ":")) and "。" not in text and "如下" not in text:
            with changing(ensure(after, "pPr"), tracker) as properties:
                write_paragraph(properties, Formats(indent="0"))


def find_signature(document: WordFile, paragraphs: list[Element]) -> list[Element]:
    """Return the lines that name the issuers, and then the line of the date. There may be none."""
    styles = document.stylesheet()
    lines = [one for one in paragraphs if text_of(one).strip() and enclosing(one, "tc") is None]
    # A date before the first sentence belongs to a cover or a title.
    first = next((number for number, one in enumerate(lines) if "。" in text_of(one)), len(lines))
    dates = [number for number in range(first, len(lines)) if _DATE.fullmatch(text_of(lines[number]).strip())]

    def is_pushed(line: Element) -> bool:
        layout = styles.layout(line)
        return bool(_PUSHED.match(text_of(line))) or layout.get("align") == "right" or "indent_right" in layout

    def is_name(line: Element) -> bool:
        text = text_of(line).strip()
        is_other = styles.heading_level(line) or TYPED.match(text) or _NO_NAME.match(text)
        return is_one_line(line) and _width(line) <= _LINE_LENGTH and not is_other

    end = next((number for number in dates if is_pushed(lines[number]) or number == len(lines) - 1), None)
    if end is None:
        return []
    start = end - is_name(lines[end - 1])
    while start < end and is_name(lines[start - 1]) and is_pushed(lines[start - 1]):
        start -= 1
    return lines[start : end + 1]


def set_signature(lines: list[Element], tracker: Tracker | None) -> None:
    """Set the date four characters from the right, and centre the names over it, as for a document with a seal."""
    for line in lines:
        text = text_of(line)
        for start, end in ((len(text.rstrip()), len(text)), (0, len(text) - len(text.lstrip()))):
            if start < end:
                overwrite(line, start, end, "", tracker)
        after = max(_AFTER_DATE + (_width(lines[-1]) - _width(line)) / 2, 0)
        formats = Formats(align="right", indent="0", indent_right=f"{after:g}ch", keep_with_next=line is not lines[-1])
        with changing(ensure(line, "pPr"), tracker) as properties:
            write_paragraph(properties, formats)


def _width(line: Element) -> float:
    """Return the width of a line's text in Chinese characters."""
    return sum(0.5 if east_asian_width(one) == "Na" else 1 for one in text_of(line).strip())
