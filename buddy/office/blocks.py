"""What a reader returns: a document's paragraphs, tables and gaps, in reading order. `render` makes the text of them.

A reader is a generator, which the renderer stops once it has enough, so a long file opens quickly."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from buddy.office.text.spans import NORMAL, Look, Span
from buddy.office.types import Gap

WIDEST_TABLE = 256


@dataclass(frozen=True)
class Marker:
    """Names something that is not running text, in square brackets: `[image: logo]`.

    With a string as its content it always shows. With nodes, it shows only if they do."""

    name: str
    content: Content = ""
    look: Look = NORMAL


@dataclass(frozen=True)
class Label:
    """Names the text that follows it: `Notes: `."""

    name: str


@dataclass(frozen=True)
class Joined:
    """Blocks that stand within a line, such as the paragraphs of a footnote."""

    content: Content
    separator: str = " "
    look: Look = NORMAL


@dataclass(frozen=True)
class Paragraph:
    content: Content
    """Any blocks in it, such as a chart that is anchored there, follow its text."""
    label: str = ""
    """Its bullet or number."""
    level: int = 0
    """How deep in its list it is."""
    heading: int = 0


@dataclass(frozen=True)
class SlideHeading:
    number: int
    title: Content = ""
    hidden: bool = False


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[Content]]
    deleted_rows: Collection[int] = ()
    """The indexes of the rows that a tracked change deletes."""


@dataclass(frozen=True)
class Lines:
    """Finished lines, such as a sheet's CSV, which is too large to hold as nodes. Reading may stop after any line."""

    lines: Iterable[str]


@dataclass(frozen=True)
class Member:
    """A file inside another. If it cannot be read, the reason stands in its place and the rest goes on."""

    read: Callable[[], Iterable[Node]]


@dataclass(frozen=True)
class ByLayout:
    """What differs between the full and the plain layout. A generator runs only if its layout is the one wanted."""

    full: Iterable[Node]
    plain: Iterable[Node] = ()


Inline = str | Span | Marker | Label | Joined
"""A string is shown as it is. Inline nodes that stand between blocks make a paragraph of their own."""
Block = Paragraph | SlideHeading | Table | Lines | Member | Gap
Node = Inline | Block | ByLayout
Content = Sequence[Node]


def aside(*nodes: Node) -> ByLayout:
    """Return nodes that the plain layout leaves out."""
    return ByLayout(nodes)


def remark(name: str, content: Content = "") -> Paragraph:
    """Return a marker on a line of its own, which the plain layout leaves out."""
    return Paragraph([aside(Marker(name, content))])


def image(description: str = "", look: Look = NORMAL) -> ByLayout:
    return ByLayout([Marker("image", description, look)], [Marker("image", "", look)])


def note(label: str, content: Content, author: str | None = None) -> Paragraph:
    """Return the text of a footnote or a comment. `label` is the mark that stands for it in the body."""
    return Paragraph([f"{label}: ", aside(f"({author}) " if author else ""), Joined(content)])


def not_read(reason: object) -> Paragraph:
    return Paragraph([Marker("Not read", str(reason))])


MERGED: Content = (aside(Marker("same as above")),)
"""The content of a cell that is merged with the one above it."""
