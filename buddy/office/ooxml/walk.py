"""The walk over a document's XML. It holds the rule for every reader: what is not understood leaves a marker in its
place, with any words that it has, and never vanishes or joins its neighbours."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import ClassVar, NamedTuple
from xml.etree.ElementTree import Element

from buddy.office.text.spans import NORMAL, Look, Span, mark, marker, paragraph, render


class Block(NamedTuple):
    """A finished paragraph or table."""

    text: str


Pieces = Iterator[Span | Block]

# What a program must know to use the first form of `mc:AlternateContent`, as far as we know it too.
_KNOWN_EXTENSIONS = ("wps", "wpg", "wpc", "w14", "a14", "cx")


class Walker:
    """A reader handles the element `x-y` in a method `on_x_y`, or lists it as silent or as a wrapper."""

    silent: ClassVar[frozenset[str]] = frozenset()
    """Elements that show nothing."""
    wrappers: ClassVar[frozenset[str]] = frozenset()
    """Elements that show just what is in them."""

    def __init__(self, plain: bool) -> None:
        self.plain = plain

    def walk(self, element: Element, look: Look) -> Pieces:
        handler: Callable[[Element, Look], Pieces] | None
        if handler := getattr(self, f"on_{element.tag.replace('-', '_')}", None):
            yield from handler(element, look)
        elif element.tag in self.wrappers:
            yield from self.inside(element, look)
        elif element.tag not in self.silent:
            yield from self.unknown(element, look)

    def inside(self, element: Element, look: Look) -> Pieces:
        if element.text and element.text.strip():
            yield Span(element.text, look)
        for child in element:
            yield from self.walk(child, look)

    def unknown(self, element: Element, look: Look) -> Pieces:
        pieces = list(self.inside(element, look))
        if any(isinstance(piece, Block) for piece in pieces):
            yield from self.note(f"unknown element <{element.tag}>", "", look)
            yield from pieces
        elif self.plain:
            yield from (Span(" ", look), *pieces, Span(" ", look)) if pieces else [Span(" ", look)]
        else:
            yield from self.note(f"unknown element <{element.tag}>", " ".join(self.blocks(pieces)), look)

    def note(self, name: str, detail: str, look: Look) -> Pieces:
        """A marker, which the plain layout does without."""
        if not self.plain:
            yield mark(marker(name, detail), look)

    def on_AlternateContent(self, element: Element, look: Look) -> Pieces:
        if (chosen := alternative(element)) is not None:
            yield from self.inside(chosen, look)

    def blocks(self, pieces: Iterable[Span | Block]) -> Iterator[str]:
        """Text that stands outside any paragraph makes one of its own."""
        for is_block, alike in groupby(pieces, lambda piece: isinstance(piece, Block)):
            if is_block:
                yield from (block.text for block in alike if block.text)
            elif text := render((span for span in alike if isinstance(span, Span)), self.plain).strip():
                yield text

    def flat(self, element: Element, separator: str = " ", look: Look = NORMAL) -> str:
        return separator.join(self.blocks(self.inside(element, look)))

    def paragraph(self, pieces: Iterable[Span | Block], label: str = "", level: int = 0, heading: int = 0) -> Pieces:
        """A paragraph, then the charts and tables that are anchored in it."""
        pieces = list(pieces)
        text = render((piece for piece in pieces if isinstance(piece, Span)), self.plain)
        yield Block(paragraph(text, label, level, heading))
        yield from (piece for piece in pieces if isinstance(piece, Block))


def alternative(element: Element) -> Element | None:
    """The one form to read of something that is saved in several."""
    choices, fallback = element.findall("Choice"), element.find("Fallback")
    for choice in choices:
        if choice.get("Requires", "").startswith(_KNOWN_EXTENSIONS):
            return choice
    return fallback if fallback is not None and len(fallback) else next(iter(choices), None)
