"""Which slots of a form a label stands for."""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from buddy.office.docx.document import WordFile
from buddy.office.docx.forms.slots import EMPTY_BOXES, TICKED_BOXES, Slot, slots_in
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.grid import columns_of, continues, members
from buddy.office.ooxml.text.index import fold
from buddy.office.ooxml.text.markup import W, enclosing
from buddy.office.ooxml.text.paragraphs import following, holds_objects, preceding
from buddy.office.ooxml.text.runs import text_of

_TRIMMED = " \t\n:：*＊?？.。,，;；、/" + EMPTY_BOXES + TICKED_BOXES
_HINT = r"(?:\s*[(（][^()（）]*[)）]|[\s:：*＊?？.$¥￥£€])*"
"""What may stand between a label and its blank."""
_UNIT = re.compile(r"[\s年月日时分至到元/\-–—:：.]*")
"""What may stand between the blanks of one answer."""
_ROOM = re.compile(r"(?<=[:：])(?=\s*$|(?: {2}|\t)[^:：]*[:：])")
"""The room after a colon that ends its line, or that a gap and the next label follow."""


class Segment(NamedTuple):
    """Some text of a paragraph, up to the slots on either side."""

    paragraph: Element
    start: int
    text: str
    before: Slot | None
    after: Slot | None


def label_pattern(label: str) -> str:
    """Return a pattern for a label, however it is spaced: forms write 姓名 as 姓  名."""
    letters = (character for character in fold(label).strip(_TRIMMED) or label if not character.isspace())
    spelled = r"\s*".join(
        {"(": "[(（]", "（": "[(（]", ")": "[)）]", "）": "[)）]"}.get(one, re.escape(one)) for one in letters
    )
    return rf"(?i:(?<![a-z]){spelled}(?![a-z]))"


class Form:
    def __init__(self, document: WordFile) -> None:
        self.slots = cache(slots_in)
        self._grid = cache(_grid)
        self._paragraphs = [one for one in document.everywhere(f"{W}p") if enclosing(one, "Fallback") is None]
        self._segments = [segment for paragraph in self._paragraphs for segment in self._segments_of(paragraph)]

    def _segments_of(self, paragraph: Element) -> Iterator[Segment]:
        text, slots = fold(text_of(paragraph)), self.slots(paragraph)
        for before, after in itertools.pairwise([None, *slots, None]):
            start = before.end if before else 0
            yield Segment(paragraph, start, text[start : after.start if after else None], before, after)

    def answers(self, label: str) -> list[list[Slot]]:
        """Return, for each place that has a label, the slots that follow it. The closest kind of match wins."""
        pattern, ranked = label_pattern(label), dict[int, list[list[Slot]]]()
        finder, closing = re.compile(pattern), re.compile(pattern + _HINT)
        for segment in (one for one in self._segments if finder.search(one.text)):
            for found in closing.finditer(segment.text):
                is_whole = not re.sub(
                    r"^\W*(?:\d+|[一二三四五六七八九十]+)[.、)）]", "", segment.text[: found.start()]
                ).strip(_TRIMMED)
                for rank, slots in itertools.islice(self._candidates(segment, found), 1):
                    ranked.setdefault(rank + 2 * (not is_whole), []).append(slots)
        for slot in (slot for paragraph in self._paragraphs for slot in self.slots(paragraph)):
            if any(re.fullmatch(rf"\W*{pattern}\W*", fold(name)) for name in slot.names):
                ranked.setdefault(1, []).append([slot])
        return ranked[min(ranked)] if ranked else []

    def _candidates(self, segment: Segment, found: re.Match[str]) -> Iterator[tuple[int, list[Slot]]]:
        """Yield the slots that a label may mean, the likeliest first, each with a rank from 0."""
        paragraph, is_last = segment.paragraph, found.end() == len(segment.text)
        asks = segment.after and segment.after.is_box and re.search("[:：?？]", found[0])  # as in "Married? Yes ☐"
        if segment.after and (is_last or (asks and not re.search("[:：?？]", segment.text[found.end() :]))):
            yield 0, self._group(segment.after)
        elif is_last and (slots := self._beside(paragraph)):
            yield 0, slots
        if (room := _ROOM.search(segment.text, found.start())) and room.start() <= found.end():
            at = segment.start + room.start()
            yield 0, [Slot("space", paragraph, at, at)]
        if segment.before and not segment.before.is_box and not segment.text[: found.start()].strip(" (（"):
            yield 3, [segment.before]  # as in "____ (signature)"

    def _group(self, first: Slot) -> list[Slot]:
        """Return a slot and those that go with it: the other boxes of a choice, or the other parts of a date."""
        slots, text = self.slots(first.paragraph), text_of(first.paragraph)
        group = [first]
        for previous, slot in itertools.pairwise(slots[slots.index(first) :]):
            between = text[previous.end : slot.start]
            if first.is_box and not re.search("[:：?？]", between):
                group += [slot] * slot.is_box
            elif not (first.is_box or slot.is_box) and _UNIT.fullmatch(between):
                group.append(slot)
            else:
                return group
        line = first.paragraph
        while self._is_option(line) and (line := following(line)) is not None and self._is_option(line):
            group += [slot for slot in self.slots(line) if slot.is_box]
        return group

    def _is_option(self, paragraph: Element) -> bool:
        """Tell whether a paragraph starts with a box, as each line of a list of choices does."""
        return any(one.is_box and not text_of(paragraph)[: one.start].strip() for one in self.slots(paragraph)[:1])

    def _leading(self, paragraph: Element) -> list[Slot]:
        """Return the slots that a paragraph starts with, which belong to a label before it."""
        slots = self.slots(paragraph)
        if not slots:
            return []
        lead = text_of(paragraph)[: slots[0].start]
        is_option = slots[0].is_box and len(slots) > 1 and not re.search("[:：?？]", lead)
        return self._group(slots[0]) if is_option or re.fullmatch(_HINT, lead) else []

    def _beside(self, paragraph: Element) -> list[Slot]:
        """Return the slots of a label that ends its paragraph: on the next line, or in the cell beside or under it."""
        if (after := following(paragraph)) is not None and (slots := self._leading(after)):
            return slots
        if (cell := enclosing(paragraph, "tc")) is None:
            return []
        right, below = self._neighbours(cell)
        if right is not None and (slots := self._in_cell(right)):
            return slots
        # Under "Name: " in a column of labels comes the next label, and under a heading come its answers.
        column = list(itertools.takewhile(bool, map(self._in_cell, below)))
        return column[0] if column and len(column[0]) > 1 else [slots[0] for slots in column]

    def _neighbours(self, cell: Element) -> tuple[Element | None, list[Element]]:
        """Return the cell to the right of one, and those below it."""
        rows, places = self._grid(enclosing(cell, "tbl"))
        row, column = places.get(cell, (len(rows) - 1, len(rows[-1])))
        right = next((one for one in rows[row][column + 1 :] if one is not None), None)
        under = (line[column] if column < len(line) else None for line in rows[row + 1 :])
        below = [one for one in itertools.takewhile(lambda one: one is not None, under) if not continues(one)]
        return None if continues(right) else right, below

    def _in_cell(self, cell: Element) -> list[Slot]:
        paragraphs = members(cell, "p")
        for paragraph in paragraphs:
            if self.slots(paragraph) or holds_objects(paragraph):
                return self._leading(paragraph)
            if text := text_of(paragraph).strip():
                return [Slot("space", paragraph, 0, 0)] if text in ("元", "万元", "%", "人") else []
        return [Slot("space", one, 0, len(text_of(one))) for one in paragraphs[:1]]

    def boxes(self, label: str) -> list[Slot]:
        """Return the tick boxes that have this label, or else those whose label holds it."""
        finder, whole, partial = re.compile(label_pattern(label)), [], []
        for slot in (slot for paragraph in self._paragraphs for slot in self.slots(paragraph) if slot.is_box):
            texts = [self.caption(slot), *map(fold, slot.names)]
            whole += [slot] * any(finder.fullmatch(text.strip(_TRIMMED)) for text in texts)
            partial += [slot] * bool(finder.search(texts[0]))
        return whole or partial or [slots[0] for slots in self.answers(label) if slots[0].is_box and len(slots) == 1]

    def caption(self, box: Slot) -> str:
        """Return a box's own label, which stands on the same side for all the boxes of a line."""
        segments = list(self._segments_of(box.paragraph))
        boxes = [one for one in self.slots(box.paragraph) if one.is_box]
        opening = next(one.text for one in segments if one.after == boxes[0])
        if _boxes_lead(opening, next(one.text for one in segments if one.before == boxes[-1]), len(boxes)):
            return next(one.text for one in segments if one.before == box)
        if (text := next(one.text for one in segments if one.after == box)).strip(_TRIMMED):
            return re.split(r"[:：?？](?=.*\w)", text)[-1]
        return self._caption_outside(box.paragraph) if box == boxes[0] else ""

    def _caption_outside(self, paragraph: Element) -> str:
        """Return the label of a box that stands alone: in the cell before or after it, or on the line above."""
        if (cell := enclosing(paragraph, "tc")) is None:
            return "" if (above := preceding(paragraph)) is None else fold(text_of(above))
        cells = members(enclosing(cell, "tr"), "tc")
        at, texts = cells.index(cell), [fold(text_of(one)).strip(_TRIMMED) for one in cells]
        order = [at - 1, at + 1] if not texts[-1] and at else [at + 1, at - 1]
        return next((texts[number] for number in order if 0 <= number < len(texts) and texts[number]), "")

    def open_labels(self) -> list[str]:
        """Return the label of each blank, control and empty cell that still waits for a text."""
        labels: dict[Slot, str] = {}  # the label to the left of a cell comes after the one above it, and wins
        for segment in self._segments:
            label = " ".join(segment.text.split()).strip(_TRIMMED)[-30:]
            if segment.after and segment.after.is_open and not (segment.before and _UNIT.fullmatch(label)):
                labels[segment.after] = label or labels.get(segment.after) or next(iter(segment.after.names), "")
            elif label and not segment.after and not segment.before:
                labels |= {one: label for one in self._beside(segment.paragraph)[:1] if one.is_open}
        return list(filter(None, labels.values()))


def _boxes_lead(opening: str, closing: str, count: int) -> bool:
    """Tell "Sex ☐ M ☐ F" from "Married? Yes ☐ No ☐ (tick one)", by the text before and after all the boxes."""
    if not re.sub(_HINT, "", closing).strip(_TRIMMED):
        return False
    has_option_first = count > 1 and re.search(r"[:：?？]\s*\w+\s*$", opening)
    return not opening.strip() or not (has_option_first or (re.match(r"\s{3}|\t", closing) and ":" in closing))


def _grid(table: Element) -> tuple[list[list[Element | None]], dict[Element, tuple[int, int]]]:
    rows = [columns_of(row) for row in members(table, "tr")]
    return rows, {cell: (down, across) for down, row in enumerate(rows) for across, cell in enumerate(row)}
