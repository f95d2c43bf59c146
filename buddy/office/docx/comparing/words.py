"""Comparing two paragraphs word by word."""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from buddy.office.docx.comparing.alignment import Pair, equal_pairs, steps
from buddy.office.docx.comparing.redline import Redline, Sides
from buddy.office.docx.comparing.tokens import WRAPPERS, Atom, Token, inside
from buddy.office.docx.fields import SPACE
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import W, contents, enclosing, remove, shell, word_element
from buddy.office.ooxml.text.runs import NOTE_MARKS

CompareBlocks = Callable[[Element, Element, Sides], None]
_CONTEXT = 24
_MOSTLY_NEW = 0.2


class _Piece(NamedTuple):
    """What becomes one child of the paragraph. It is deleted if `new` is None, and inserted if `old` is."""

    old: Element | None
    new: Element | None
    text: str


class Words:
    def __init__(self, redline: Redline, sides: Sides, blocks: CompareBlocks, notes: CompareBlocks) -> None:
        """`blocks` compares the text boxes that both versions have, and `notes` the notes behind two marks."""
        self._redline, self._sides, self._blocks, self._notes = redline, sides, blocks, notes

    def compare(self, old: Element, new: Element) -> None:
        """Turn the children of a paragraph, a link or a control into a redline."""
        (before, old_marks), (after, new_marks) = self._sides.old.tokens(old), self._sides.new.tokens(new)
        pairs = _readable(equal_pairs([one.key for one in before], [one.key for one in after]), before, after)
        order = [
            (None if i is None else before[i], None if j is None else after[j])
            for i, j in steps(pairs, len(before), len(after))
        ]
        if not len(pairs) == len(before) == len(after):
            self._redline.changes.append((old if old.tag == f"{W}p" else enclosing(old, "p"), _described(order)))
        remove(*(child for child in contents(old) if local_name(child) not in ("sdtPr", "sdtEndPr")))
        for marks, piece in _pieces(order):
            old.extend(marks)
            self._write(old, piece)
        old.extend([*old_marks, *carried(new_marks)])

    def _write(self, parent: Element, piece: _Piece) -> None:
        redline = self._redline
        element: Element = piece.new if piece.old is None else piece.old
        if piece.text:
            element = shell(element)
            element.append(text := word_element("t"))
            text.text = piece.text
            text.set(SPACE, "preserve")
        parent.append(redline.add(element, self._sides) if piece.old is None else element)
        if piece.new is None:
            redline.delete(element)
        elif piece.old is not None:
            if element.tag == f"{W}r" and all(element.find(f"{W}{name}") is None for name in ("fldChar", "instrText")):
                redline.format_count += redline.reformat(element, redline.formats(piece.new, "rPr"))
            self._descend(element, piece.new)

    def _descend(self, old: Element, new: Element) -> None:
        """Compare the text inside two things that count as the same."""
        if local_name(old) in WRAPPERS:
            self.compare(inside(old), inside(new))
            return
        for ours, theirs in zip(old.iterchildren(*NOTE_MARKS), new.iterchildren(*NOTE_MARKS), strict=False):
            self._notes(ours, theirs, self._sides)
        for ours, theirs in zip(_text_boxes(old), _text_boxes(new), strict=False):
            self._blocks(ours, theirs, self._sides)


def _text_boxes(run: Element) -> list[Element]:
    return [
        box for box in run.iter(f"{W}txbxContent") if enclosing(box, "txbxContent") is enclosing(run, "txbxContent")
    ]


def carried(marks: tuple[Element, ...]) -> list[Element]:
    """Return copies of the new version's marks. Those that the old version has too were removed beforehand."""
    twins = [
        copy.deepcopy(mark) for mark in marks if mark.tag != f"{W}r" or mark.find(f"{W}commentReference") is not None
    ]
    remove(*(look for twin in twins for look in twin.findall(f"{W}rPr")))
    return twins


def _pieces(order: list[tuple[Token | None, Token | None]]) -> Iterator[tuple[list[Element], _Piece]]:
    """Yield the children of the redline, each after its marks. Characters from the same runs stay together."""
    marks: list[Element] = []
    held: _Piece | None = None
    characters: list[str] = []
    for old, new in (pair for tokens in order for pair in _atom_pairs(*tokens)):
        piece = _Piece(old.element if old else None, new.element if new else None, "")
        before = [*(old.marks if old else ()), *(carried(new.marks) if new and new.marks else ())]
        if held and (before or piece != held):
            yield marks, held._replace(text="".join(characters))
            held = None
        if not held:
            marks, held, characters = before, piece, []
        characters += [atom.character for atom in (old, new) if atom][:1]
    if held:
        yield marks, held._replace(text="".join(characters))


def _atom_pairs(old: Token | None, new: Token | None) -> Iterator[tuple[Atom | None, Atom | None]]:
    if not (old and new):
        yield from itertools.zip_longest(old.atoms if old else (), new.atoms if new else ())
        return
    # The same field's code may be cut into other runs, so the old code is paired with itself.
    theirs, marks = iter(new.atoms), tuple[Element, ...]()
    for atom in old.atoms:
        if _is_code(atom):
            yield atom, atom._replace(marks=())
            continue
        while _is_code(other := next(theirs)):
            marks += other.marks
        yield atom, other._replace(marks=marks + other.marks) if marks else other
        marks = ()


def _is_code(atom: Atom) -> bool:
    return not atom.character and atom.element.find(f"{W}instrText") is not None


def _readable(pairs: list[Pair], old: list[Token], new: list[Token]) -> list[Pair]:
    """Drop the matches that are chance: a lone space or character between changes, or scraps of a rewritten text."""
    ends = {*pairs, (-1, -1), (len(old), len(new))}

    def is_slight(i: int) -> bool:
        return isinstance(old[i].key, str) and len(old[i].atoms) == 1

    kept = [(i, j) for i, j in pairs if not is_slight(i) or (i - 1, j - 1) in ends or (i + 1, j + 1) in ends]
    shared = sum(len(old[i].atoms) for i, _ in kept)
    if shared < _MOSTLY_NEW * min(sum(len(one.atoms) for one in side) for side in (old, new)):
        return [(i, j) for i, j in kept if not isinstance(old[i].key, str)]
    return kept


def _described(order: list[tuple[Token | None, Token | None]]) -> str:
    """Return a paragraph's changes as [-old-][+new+], with a little of the text around them."""
    groups = itertools.groupby(order, lambda pair: (not pair[0], not pair[1]))
    texts = [(kind, "".join(token.text for old, new in group if (token := old or new))) for kind, group in groups]
    parts = []
    for number, ((is_new, is_gone), text) in enumerate(texts):
        head, tail = text[: _CONTEXT * (number > 0)], text[-_CONTEXT:] * (number < len(texts) - 1)
        if is_new or is_gone:
            parts.append(f"[+{text}+]" if is_new else f"[-{text}-]")
        else:
            parts.append(f"{head}…{tail}" if len(text) > len(head) + len(tail) + 5 else text)
    return "".join(parts)
