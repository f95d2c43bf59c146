"""A part of a Word file or a deck that holds text."""

from typing import NamedTuple

from buddy.office.ooxml.package import Element


class Story(NamedTuple):
    """A part that holds text, or some of one."""

    part: str
    root: Element
    kind: str
    """The kind of link that leads to it, such as "header"."""
    owner: str
    slide: int | None = None
