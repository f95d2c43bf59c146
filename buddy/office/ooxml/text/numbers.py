"""The numbers by which a reading with `formats` and an edit both name paragraphs, tables and pictures."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import A, W
from buddy.office.ooxml.text.runs import PARAGRAPHS

TAGS = {
    "paragraph": PARAGRAPHS,
    "table": (f"{W}tbl", f"{A}tbl"),
    "picture": ("{*}pic", "{urn:schemas-microsoft-com:vml}imagedata"),
}
_RANGE = re.compile(r"(\d{1,9})(?:(-)(\d{1,9})?)?")


def numbered_in(root: Element, kind: str) -> list[Element]:
    """Return a story's paragraphs, tables or pictures in order, without the copies for older programs."""
    rules = (
        note for note in root.iterchildren("{*}footnote", "{*}endnote") if note.get(f"{W}type", "normal") != "normal"
    )
    hidden = {one for holder in (*rules, *root.iter("{*}Fallback")) for one in holder.iter(*TAGS[kind])}
    return [element for element in root.iter(*TAGS[kind]) if element not in hidden]


def _joined(given: object) -> object:
    text = ",".join(map(str, given)) if isinstance(given, list) else str(given)
    return "1-" if text == "all" else re.sub(r"\s", "", text).replace("，", ",").replace("–", "-")


def _checked(text: str) -> str:
    for found in map(_RANGE.fullmatch, text.split(",")):
        if not found or not 0 < int(found[1]) <= int(found[3] or found[1]):
            raise ValueError('give numbers from 1, such as 3, [3, 7], "3,7-12", "20-" or "all"')
    return text


Numbers = Annotated[str, BeforeValidator(_joined), AfterValidator(_checked)]


def expand(numbers: str, count: int, kind: str) -> list[int]:
    """Return the numbers that a text such as "3,7-12" names, in order, of `count` things of a kind."""
    try:
        ranges = _RANGE.findall(_checked(str(_joined(numbers))))
    except ValueError as error:
        raise DocumentError(f"For {kind}s, {error}.", "bad_arguments") from None
    chosen: set[int] = set()
    for first, dash, last in ranges:
        if (highest := int(last or first)) > count:
            advice = "read_file with formats gives the numbers."
            raise DocumentError(f"There is no {kind} {highest}: there are {count}. {advice}", "bad_arguments")
        chosen.update(range(int(first), (count if dash and not last else highest) + 1))
    return sorted(chosen)


def condense(numbers: Iterable[int], limit: int = 30) -> str:
    """Return rising numbers as a text such as "3,7-12", with at most `limit` ranges."""
    ranges: list[Sequence[int]] = []
    for number in numbers:
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1] = (ranges[-1][0], number)
        else:
            ranges.append((number, number))
    shown = (str(first) if first == last else f"{first}-{last}" for first, last in ranges[:limit])
    return ",".join(shown) + "…" * (len(ranges) > limit)
