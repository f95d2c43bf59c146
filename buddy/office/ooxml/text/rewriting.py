"""Writing paragraphs back by their numbers, with their emphasis, links, fields and pictures."""

import itertools
from typing import ClassVar, NamedTuple

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text import slide_formats, word_formats
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.emphasis import Stretch
from buddy.office.ooxml.text.formats import Formats
from buddy.office.ooxml.text.formatting import clear_look
from buddy.office.ooxml.text.marked import BOLD, MARK, Marked
from buddy.office.ooxml.text.markup import A, W, enclosing, is_word, shell
from buddy.office.ooxml.text.numbers import condense
from buddy.office.ooxml.text.operations import Number, Text, Trackable
from buddy.office.ooxml.text.paragraphs import discard
from buddy.office.ooxml.text.runs import look_of, new_runs, release_control, text_of
from buddy.office.ooxml.text.schema import drop, ensure
from buddy.office.ooxml.text.targets import with_copies
from buddy.office.ooxml.text.tracking import Tracker
from buddy.office.operation import Example

_RANGE_ENDS = (f"{W}bookmarkEnd", f"{W}commentRangeEnd", f"{W}commentReference")


class Rewrite(Trackable):
    """Writes whole paragraphs by number, as for a translation. Keep the marks that `formats` shows: `**bold**` and
    `<1>…</1>` go round the matching words, and each `<2/>` where it belongs, in the same order."""

    op = "rewrite"
    example: ClassVar[Example] = {"paragraphs": {"4": "Pay within **ten days**.<2/> See <1>our terms</1>."}}
    common: ClassVar[tuple[str, ...]] = (*Trackable.common, "slide")
    paragraphs: dict[Number, Text] = Field(min_length=1)
    slide: Number | None = None


class _Piece(NamedTuple):
    text: str
    tag: Stretch | None
    is_bold: bool


def rewrite(document: Document, edit: Rewrite) -> str:
    tracker, known = document.tracker(edit), document.numbered("paragraph", edit.slide)
    present = set(document.by_number("paragraph", ",".join(map(str, edit.paragraphs)), edit.slide))
    plainer = []
    for number, text in sorted(edit.paragraphs.items()):
        if known[number - 1] not in present:
            raise DocumentError(f"An earlier edit removed or joined paragraph {number}. Put this edit before it.")
        for paragraph in with_copies(known[number - 1]):
            old = Marked(paragraph)
            try:
                segments = _parse(old, text)
            except ValueError as error:
                raise DocumentError(f"Paragraph {number}: {error} It reads: {old.text[:600]}\n") from None
            if text != old.text:
                _write(old, segments, tracker)
                document.touch(paragraph)
            if text.strip() and _loses_emphasis(old, segments):
                plainer.append(number)
    note = f"Wrote {len(edit.paragraphs)} paragraphs."
    if plainer:
        note += f" Some emphasis or a link is gone from {condense(sorted(set(plainer)))}, since its mark was left out."
    return note


def _parse(old: Marked, text: str) -> list[list[_Piece]]:
    """Return the text that goes before each object, and after the last. An object that is not named stays."""
    leading = next((number for number, runs in enumerate(old.segments) if runs), 0)
    named = [int(mark[1:-2]) - len(old.tags) for mark in MARK.findall(text) if mark[0] == "<" and mark[-2] == "/"]
    segments: list[list[_Piece]] = [[] for _ in old.segments]
    current, last = min([leading, *(number - 1 for number in named[:1])]), 0
    tags: list[int] = []
    is_bold = False
    for position, part in enumerate(MARK.split(text)):
        if not position % 2 or part.startswith("\\") or part == "<br>":
            words = part if not position % 2 else "\n" if part == "<br>" else part[1:]
            segments[current] += [_Piece(words, old.tags[tags[-1] - 1] if tags else None, is_bold)] * bool(words)
        elif part == "**":
            is_bold = not is_bold
        elif part.endswith("/>"):
            if not last < (current := int(part.strip("</>")) - len(old.tags)) <= len(old.objects):
                raise ValueError(f"{part} is not one of its objects, or is out of their order.")
            last = current
        elif part.startswith("</") and tags[-1:] == [int(part[2:-1])]:
            tags.pop()
        elif not part.startswith("</") and 0 < int(part[1:-1]) <= len(old.tags):
            tags.append(int(part[1:-1]))
        else:
            raise ValueError(f"it has no mark {part} here. To show that as text, put a backslash before it.")
    if tags or is_bold:
        raise ValueError("a mark is not closed. To show ** as text, put a backslash before it.")
    return segments if any(segments) and _has_marks(segments) else [_with_same_words(old, one) for one in segments]


def _has_marks(segments: list[list[_Piece]]) -> bool:
    return any(piece.tag or piece.is_bold for pieces in segments for piece in pieces)


def _with_same_words(old: Marked, pieces: list[_Piece]) -> list[_Piece]:
    """Keep the emphasis of the words that a text without marks repeats."""
    rest, found = "".join(piece.text for piece in pieces), []
    for stretch in old.stretches:
        if stretch.emphasis and len(words := stretch.text.strip()) > 1 and rest.count(words) == 1:
            before, _, rest = rest.partition(words)
            found += [_Piece(before, None, False), _Piece(words, stretch, False)]
    return [piece for piece in (*found, _Piece(rest, None, False)) if piece.text]


def _loses_emphasis(old: Marked, segments: list[list[_Piece]]) -> bool:
    pieces = list(itertools.chain(*segments))
    kept = [{}, *(piece.tag.emphasis for piece in pieces if piece.tag), *(BOLD for piece in pieces if piece.is_bold)]
    return any(stretch.emphasis not in kept and stretch.text.strip() for stretch in old.stretches)


def _write(old: Marked, segments: list[list[_Piece]], tracker: Tracker | None) -> None:
    paragraph, plain = old.paragraph, _plain_look(old)
    written = [[node for piece in pieces for node in _nodes(paragraph, piece, plain)] for pieces in segments]
    for number, (runs, nodes) in enumerate(zip(old.segments, written, strict=True)):
        if runs:
            release_control(runs[0], "".join(map(text_of, nodes)))
            first, last = (_outermost(paragraph, run) for run in (runs[0], runs[-1]))
            between = paragraph[paragraph.index(first) : paragraph.index(last)]
            # A bookmark or a comment on some of the old words would be lost with them, so it takes in the new ones.
            ends = [one for one in between if not text_of(one) and next(one.iter(*_RANGE_ENDS), None) is not None]
            for node in reversed([*nodes, *ends]):
                last.addnext(node)
        else:
            end = old.objects[number][0] if number < len(old.objects) else paragraph.find(f"{A}endParaRPr")
            for node in nodes:
                (paragraph.append if end is None else end.addprevious)(node)
        for run in runs:
            if tracker:
                tracker.run(run, "del")
            else:
                discard(run)
        if tracker:
            for run in [run for node in nodes for run in node.iter(f"{W}r")]:
                tracker.run(run, "ins")


def _outermost(paragraph: Element, run: Element) -> Element:
    return next(one for one in (run, *run.iterancestors()) if one.getparent() is paragraph)


def _plain_look(old: Marked) -> Element | None:
    """Return the properties of the text that has no emphasis."""
    plainest = min(old.stretches, key=lambda stretch: (len(stretch.emphasis), -len(stretch.text)), default=None)
    look = look_of(old.paragraph, plainest.run if plainest else None)
    if look is not None and plainest and plainest.emphasis:  # all of the text has some
        if is_word(look):
            drop(look, "rStyle", *(one for name in plainest.emphasis for one in word_formats.HOLDERS.get(name, ())))
        else:
            clear_look(look)
            drop(look, "hlinkClick")
    return look


def _nodes(paragraph: Element, piece: _Piece, plain: Element | None) -> list[Element]:
    runs = new_runs(paragraph, piece.text, look_of(paragraph, piece.tag.run) if piece.tag else plain)
    for run in runs if piece.is_bold else ():
        (word_formats if is_word(run) else slide_formats).write_characters(ensure(run, "rPr"), Formats(bold=True))
    if not piece.tag or (link := enclosing(piece.tag.run, "hyperlink")) is None:
        return runs
    (link := shell(link)).extend(runs)
    return [link]
