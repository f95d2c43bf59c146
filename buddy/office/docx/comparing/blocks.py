"""Comparing the paragraphs, tables and rows of two versions."""

import copy
import itertools
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import NamedTuple

from buddy.office.docx.comparing.alignment import equal_pairs, gaps, similar_pairs, steps
from buddy.office.docx.comparing.redline import Redline, Sides
from buddy.office.docx.comparing.tokens import WORD, Tokenizer, field_depth, inside
from buddy.office.docx.comparing.words import Words
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.grid import continues, members, span_of
from buddy.office.ooxml.text.markup import W, remove, value, word_element
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.tracking import end_look

_BLOCKS = tuple(f"{W}{name}" for name in ("p", "tbl", "sdt", "customXml"))
_QUOTED = 300
_NAMES = {"tbl": "table", "tr": "row"}


class _Block(NamedTuple):
    """A paragraph, a table, a row or a control, or all the paragraphs of a field such as a table of contents."""

    elements: list[Element]
    kind: Hashable
    """Blocks can be compared with each other only if this is the same."""
    text: str

    def features(self) -> set[Hashable]:
        words = [word for word in WORD.findall(self.text.lower()) if word.strip()]
        return {(self.kind, *run) for run in (*zip(words, strict=True), *itertools.pairwise(words))} or {self.kind}


_Order = list[tuple[_Block | None, _Block | None]]


class Blocks:
    def __init__(self, redline: Redline) -> None:
        self._redline = redline
        self.sides: Callable[[str, str], Sides] = cache(self._sides)
        self.sections: list[tuple[Element, Element]] = []
        """The section breaks that both versions have."""
        self._paired: list[tuple[Element, Element]] = []
        self._endings: list[list[tuple[Element, bool]]] = []

    def _sides(self, old_part: str, new_part: str) -> Sides:
        return Sides(Tokenizer(self._redline.old, old_part), Tokenizer(self._redline.new, new_part))

    def compare(self, old: Element, new: Element, sides: Sides) -> None:
        """Turn the blocks of a body, a cell, a note or the like into a redline."""
        self._apply(old, _aligned(_blocks(old, sides.old), _blocks(new, sides.new)), sides)

    def _apply(self, parent: Element, order: _Order, sides: Sides) -> None:
        redline, cursor, ending = self._redline, word_element("p"), list[tuple[Element, bool]]()
        if (first := next((old.elements[0] for old, _ in order if old), parent.find(f"{W}sectPr"))) is None:
            parent.append(cursor)
        else:
            first.addprevious(cursor)
        for old, new in order:
            elements = old.elements if old else [redline.add(one, sides) for one in (new.elements if new else ())]
            for element in [] if old else elements:
                cursor.addprevious(element)
            if old:
                elements[-1].addnext(cursor)
            if old and new:
                self._compare_pair(old, new, sides)
                ending = [(elements[-1], False)]
            elif block := old or new:
                self._record(elements, block.text, is_new=not old)
                for element in elements if old else ():
                    redline.delete(element)
                ending += [(element, not old) for element in elements]
        remove(cursor)
        if order and any(old and new for old, new in order):
            self._endings.append(ending)

    def _record(self, elements: list[Element], text: str, is_new: bool) -> None:
        name = "contents or other field" if len(elements) > 1 else _NAMES.get(local_name(elements[0]))
        if name or text.strip():
            text = f"({name}) " * bool(name) + text[:_QUOTED] + "…" * (len(text) > _QUOTED)
            self._redline.changes.append((elements[0], f"[+{text}+]" if is_new else f"[-{text}-]"))

    def _compare_pair(self, old: _Block, new: _Block, sides: Sides) -> None:
        for ours, theirs in zip(old.elements, new.elements, strict=True):
            match local_name(ours):
                case "p":
                    self._compare_paragraphs(ours, theirs, sides)
                case "tbl":
                    self._compare_tables(ours, theirs, sides)
                case "tr":
                    self._reformat(ours, theirs, "trPr")
                    for cells in zip(members(ours, "tc"), members(theirs, "tc"), strict=True):
                        self._reformat(*cells, "tcPr")
                        self.compare(*cells, sides)
                case _:
                    self.compare(inside(ours), inside(theirs), sides)

    def _compare_paragraphs(self, old: Element, new: Element, sides: Sides) -> None:
        self._redline.merger.lists.equate(value(new, "pPr/numPr/numId"), value(old, "pPr/numPr/numId"))
        self._paired.append((old, new))
        if (section := old.find(f"{W}pPr/{W}sectPr")) is not None:
            self.sections.append((section, new.find(f"{W}pPr/{W}sectPr")))
        Words(self._redline, sides, self.compare, self._compare_notes).compare(old, new)

    def _compare_notes(self, old_mark: Element, new_mark: Element, _: Sides) -> None:
        redline, kind = self._redline, local_name(old_mark).replace("Reference", "s")
        if (old := redline.note(old_mark)) is not None and (new := redline.note(new_mark, is_new=True)) is not None:
            parts = (side.package.related(side.main, kind)[0] for side in (redline.old, redline.new))
            self.compare(old, new, self.sides(*parts))

    def _compare_tables(self, old: Element, new: Element, sides: Sides) -> None:
        self._reformat(old, new, "tblPr")
        self._apply(old, _aligned(_rows(old), _rows(new)), sides)

    def _reformat(self, old: Element, new: Element, name: str) -> None:
        self._redline.format_count += self._redline.reformat(old, self._redline.formats(new, name))

    def finish(self) -> None:
        """Track the paragraphs' formats, now that it is known which lists match, and mark all that was added."""
        for old, new in self._paired:
            self._reformat(old, new, "pPr")
        self._redline.finish()
        for ending in self._endings:
            self._shift_last_mark([element for element, _ in ending], {is_new for _, is_new in ending[1:]})

    def _shift_last_mark(self, paragraphs: list[Element], are_new: set[bool]) -> None:
        """Track the break before some added or deleted paragraphs at the end, instead of the last one's own.

        Word can remove no last paragraph mark of a cell or a document, and would leave an empty line."""
        if len(are_new) != 1 or any(
            one.tag != f"{W}p" or one.find(f"{W}pPr/{W}sectPr") is not None for one in paragraphs
        ):
            return
        kept, last, [is_new] = paragraphs[0], paragraphs[-1], are_new
        remove(*end_look(last).iterchildren(f"{W}ins", f"{W}del"))
        self._redline.tracker.paragraph_end(kept, "ins" if is_new else "del")
        # When the two are joined, the last one's properties hold, so in that version they must be the kept one's.
        ours, earlier = kept.find(f"{W}pPr"), kept.find(f"{W}pPr/{W}pPrChange/{W}pPr")
        wanted = copy.deepcopy(earlier if is_new and earlier is not None else ours)
        remove(wanted.find(f"{W}pPrChange"))
        if is_new:
            own = last.find(f"{W}pPr")
            remove(wanted.find(f"{W}rPr"))
            last.replace(own, wanted)
            wanted.extend(own.findall(f"{W}rPr"))
            wanted = own
        self._redline.reformat(last, wanted)


def _aligned(old: list[_Block], new: list[_Block]) -> _Order:
    """Line up equal blocks, then similar ones between those, and then what is left if it is of the same kinds."""
    pairs = equal_pairs([(one.kind, one.text) for one in old], [(one.kind, one.text) for one in new])
    for gone, added in list(gaps(pairs, len(old), len(new))):
        if gone and added:
            found = similar_pairs([old[i].features() for i in gone], [new[j].features() for j in added])
            pairs += [(gone[i], added[j]) for i, j in found]
    pairs.sort()
    for gone, added in list(gaps(pairs, len(old), len(new))):
        if [old[i].kind for i in gone] == [new[j].kind for j in added]:
            pairs += zip(gone, added, strict=True)
        elif gone and added and gone[-1] == len(old) - 1 and old[-1].kind == new[-1].kind:
            pairs.append((gone[-1], added[-1]))  # the last paragraph mark can be neither added nor deleted
    order = steps(sorted(pairs), len(old), len(new))
    return [(None if i is None else old[i], None if j is None else new[j]) for i, j in order]


def _blocks(parent: Element, tokenizer: Tokenizer) -> list[_Block]:
    found = []
    for group in _by_field(list(parent.iterchildren(*_BLOCKS))):
        first, text = group[0], "\n".join(_text(one) for one in group)
        kind: Hashable = first.tag
        if len(group) > 1:  # it is the same field or another: half of one cannot be tracked
            kind = tuple(_content(one, tokenizer) for one in group)
        elif first.tag == f"{W}p":
            kind = "p", first.find(f"{W}pPr/{W}sectPr") is not None
            text = "".join(token.text for token in tokenizer.tokens(first)[0])
        elif first.tag == f"{W}tbl":
            kind = "tbl", max((sum(map(span_of, members(row, "tc"))) for row in members(first, "tr")), default=0)
        found.append(_Block(group, kind, text))
    return found


def _content(block: Element, tokenizer: Tokenizer) -> Hashable:
    if block.tag != f"{W}p":
        return block.tag, _text(block)
    return block.find(f"{W}pPr/{W}sectPr") is None, text_of(block), *(one.key for one in tokenizer.tokens(block)[0])


def _by_field(blocks: list[Element]) -> Iterator[list[Element]]:
    """Yield each block alone, or with the others that one field spans."""
    held, depth = [], 0
    for block in blocks:
        held.append(block)
        if (depth := max(depth + field_depth(block), 0)) == 0:
            yield held
            held = []
    yield from ([block] for block in held)


def _rows(table: Element) -> list[_Block]:
    def shape(row: Element) -> Hashable:
        return tuple((span_of(cell), continues(cell)) for cell in members(row, "tc"))

    return [_Block([row], shape(row), _text(row)) for row in members(table, "tr")]


def _text(block: Element) -> str:
    return " | ".join(text_of(paragraph) for paragraph in block.iter(f"{W}p"))
