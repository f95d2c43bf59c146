"""Finding the words of a new text that an emphasis in the old one belongs to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buddy.office.ooxml.text.emphasis import Stretch, analyse
from buddy.office.ooxml.text.finding import Match
from buddy.office.ooxml.text.index import fold

BOLD_MARKS = re.compile(r"\*\*(.+?)\*\*")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_PERIOD = r" ?(?:working |business )?(?:day|week|month|year|hour|minute)s?\b"
_UNIT = rf"(?:%|{_PERIOD}| ?个?(?:工作)?(?:小时|分钟|万?元|[年月日天周]))"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_DATE = rf"(?:\d{{4}}年)?\d+月\d+日|\d+ {_MONTH}(?: \d{{4}})?|{_MONTH} \d+(?:, \d{{4}})?"
_NUMBER = (
    r"[一二两三四五六七八九十百]+|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-\w+)?)"
)
_AMOUNT = re.compile(rf"{_DATE}|[$€£¥￥]?{_FIGURE.pattern}{_UNIT}?|(?:{_NUMBER}){_UNIT}")
"""A date, a period or a sum, which is what people most often stress."""
_LABEL = re.compile(r"[^:：\n]{1,40}[:：]")


class Pin(NamedTuple):
    """An emphasised stretch of the old text, and where its counterpart lies in the new."""

    stretch: Stretch
    start: int
    end: int


def stretches_in(match: Match) -> list[Stretch]:
    """Return the stretches of a match, cut to it, with their positions in its passage."""
    found, position = [], match.start
    for paragraph, start, end in match.spans:
        for stretch in analyse(paragraph)[1]:
            first, last = max(stretch.start, start), min(stretch.end, end)
            if first < last:
                text = stretch.text[first - stretch.start : last - stretch.start]
                found.append(stretch._replace(start=position + first - start, text=text))
        position += end - start + 1
    return found


def pins(match: Match, stretches: Sequence[Stretch], new: str, marked: Sequence[tuple[int, int]]) -> Iterator[Pin]:
    """Yield the counterparts that can be told, in order. `marked` are those that the model has pointed out."""
    reached, given = 0, iter(marked)
    for stretch in (one for one in stretches if one.emphasis and one.text.strip()):
        span = next(given, None) if stretch.emphasis.get("bold") else None
        if not (span := span or _counterpart(match, stretch, new)) or span[0] < reached:
            continue
        if _is_whole(match.passage.text, stretch.start, stretch.end) and _is_whole(new, *span):
            yield Pin(stretch, *span)
            reached = span[1]


def _is_whole(text: str, *ends: int) -> bool:
    """Tell whether none of these positions lies inside a word or a number."""
    return not any(end and re.fullmatch("[A-Za-z0-9]{2}", text[end - 1 : end + 1]) for end in ends)


def _counterpart(match: Match, stretch: Stretch, new: str) -> tuple[int, int] | None:
    """Return the same words, or else the same kind of thing: the opening label, or the amount in the same place."""
    old, offset = match.text, stretch.start - match.start
    if fold(new).count(words := fold(stretch.text)) == fold(old).count(words):
        position = -1
        for _ in range(fold(old).count(words, 0, offset) + 1):
            position = fold(new).find(words, position + 1)
        return (position, position + len(words)) if position >= 0 else None
    if not offset and _LABEL.fullmatch(stretch.text.strip()) and (label := _LABEL.match(new)):
        return label.span()
    if not _AMOUNT.fullmatch(stretch.text.strip()):
        return None
    before, after = list(_AMOUNT.finditer(old)), list(_AMOUNT.finditer(new))
    alike = [one for one in after if _FIGURE.findall(one[0]) == _FIGURE.findall(stretch.text) != []]
    if len(alike) == 1:
        return alike[0].span()
    place = sum(one.end() <= offset for one in before)
    return after[place].span() if place < len(before) == len(after) else None


def spread(old: Sequence[Stretch], count: int, start: int, end: int) -> list[Stretch]:
    """Return the stretch whose look each of `count` new words takes. `old` has that of each word that they replace,
    from `start` to `end`. An emphasis that goes on beyond either end keeps as many words there as it had."""
    if len(old) == count:
        return list(old)
    looks = [min(old, key=lambda stretch: len(stretch.emphasis))] * count
    if old[0].start < start:
        kept = min(old.count(old[0]), count)
        looks[:kept] = [old[0]] * kept
    if old[-1].end > end:
        kept = min(old.count(old[-1]), count)
        looks[count - kept :] = [old[-1]] * kept
    return looks
