"""The walk over a document's XML. It holds the rule for every reader: what is not understood leaves a marker in its
place, with any words that it has, and never vanishes or joins its neighbours."""

from collections.abc import Callable, Iterator
from typing import ClassVar
from xml.etree.ElementTree import Element

from buddy.office.blocks import Block, ByLayout, Content, Marker, Node, aside
from buddy.office.render import text_of
from buddy.office.text.spans import NORMAL, Look, Span

Nodes = Iterator[Node]

# What a program must know to use the first form of `mc:AlternateContent`, as far as we know it too.
_KNOWN_EXTENSIONS = ("wps", "wpg", "wpc", "w14", "a14", "cx")


class Walker:
    """A reader handles the element `x-y` in a method `on_x_y`, or lists it as silent or as a wrapper."""

    silent: ClassVar[frozenset[str]] = frozenset()
    """Elements that show nothing."""
    wrappers: ClassVar[frozenset[str]] = frozenset()
    """Elements that show just what is in them."""

    def walk(self, element: Element, look: Look) -> Nodes:
        handler: Callable[[Element, Look], Nodes] | None
        if handler := getattr(self, f"on_{element.tag.replace('-', '_')}", None):
            yield from handler(element, look)
        elif element.tag in self.wrappers:
            yield from self.inside(element, look)
        elif element.tag not in self.silent:
            yield from self.unknown(element, look)

    def inside(self, element: Element, look: Look) -> Nodes:
        if element.text and element.text.strip():
            yield Span(element.text, look)
        for child in element:
            yield from self.walk(child, look)

    def content(self, element: Element, look: Look = NORMAL) -> Content:
        return list(self.inside(element, look))

    def unknown(self, element: Element, look: Look) -> Nodes:
        name, content = f"unknown element <{element.tag}>", self.content(element, look)
        if any(isinstance(node, Block) for node in content):
            yield from (aside(Marker(name, "", look)), *content)
        else:
            apart = [Span(" ", look), *content, Span(" ", look)] if content else [Span(" ", look)]
            yield ByLayout([Marker(name, content if text_of(content) else "", look)], apart)

    def on_AlternateContent(self, element: Element, look: Look) -> Nodes:
        if (chosen := alternative(element)) is not None:
            yield from self.inside(chosen, look)


def alternative(element: Element) -> Element | None:
    """Return the one form to read of something that is saved in several."""
    choices, fallback = element.findall("Choice"), element.find("Fallback")
    for choice in choices:
        if choice.get("Requires", "").startswith(_KNOWN_EXTENSIONS):
            return choice
    return fallback if fallback is not None and len(fallback) else next(iter(choices), None)
