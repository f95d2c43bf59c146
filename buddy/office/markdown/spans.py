"""A paragraph's text in pieces, each with one look."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from markdown_it.tree import SyntaxTreeNode

from buddy.office.limits import storable
from buddy.office.markdown.source import stand_in

_LINK = re.compile("https?://|mailto:")
_TASK = re.compile(r"^\[([ xX])\] ")
_CHINESE = re.compile(r"[\u3400-\u9fff]")


@dataclass(frozen=True)
class Span:
    text: str = ""
    """A line break is a span of its own. For a picture, this is what stands in for it."""
    bold: bool = False
    italic: bool = False
    strike: bool = False
    code: bool = False
    link: str = ""
    image: SyntaxTreeNode | None = None


def spans(block: SyntaxTreeNode) -> list[Span]:
    found = list(_spans(block, Span()))
    if found and block.parent is not None and block.parent.type == "list_item":
        found[0] = replace(found[0], text=_TASK.sub(lambda box: "☐ " if box[1] == " " else "☑ ", found[0].text))
    return found


def _spans(node: SyntaxTreeNode, look: Span) -> Iterator[Span]:
    match node.type:
        case "strong" | "th":
            look = replace(look, bold=True)
        case "em":
            look = replace(look, italic=True)
        case "s":
            look = replace(look, strike=True)
        case "link" if _LINK.match(address := str(node.attrs["href"])):
            look = replace(look, link=address)
        case "softbreak" | "hardbreak":  # a model that breaks a line means it
            yield Span("\n")
        case "text" | "code_inline" if text := storable(node.content):
            yield replace(look, text=text, code=node.type == "code_inline")
        case "image":
            yield replace(look, text=stand_in(node), image=node)
            return
    for child in node.children:
        yield from _spans(child, look)


def plain(pieces: Iterable[Span]) -> str:
    return "".join(piece.text for piece in pieces)


def has_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None


def ems(text: str) -> float:
    """About how wide the text is, as a multiple of its font size. It errs on the wide side."""
    return sum(map(_em, text))


def _em(character: str) -> float:
    if not character.isascii():
        return 1.0 if unicodedata.east_asian_width(character) in "WFA" else 0.62
    if character in " .,:;'!|iljtfrI()-":
        return 0.34
    return 0.92 if character in "mwMW%@" else 0.7 if character.isupper() else 0.59
