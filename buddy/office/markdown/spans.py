"""Turns a paragraph of Markdown into spans, and measures text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from markdown_it.tree import SyntaxTreeNode

from buddy.office.limits import storable
from buddy.office.markdown.source import picture_of
from buddy.office.text.spans import NORMAL, Look, Span

_LINK = re.compile("https?://|mailto:")
_TASK = re.compile(r"^\[([ xX])\] ")
_CHINESE = re.compile(r"[\u3400-\u9fff]")


def spans(block: SyntaxTreeNode) -> list[Span]:
    """Return a block's text. A line break is a span of its own."""
    found = list(_spans(block, NORMAL))
    if found and block.parent is not None and block.parent.type == "list_item":
        found[0] = found[0]._replace(text=_TASK.sub(lambda box: "☐ " if box[1] == " " else "☑ ", found[0].text))
    return found


def _spans(node: SyntaxTreeNode, look: Look) -> Iterator[Span]:
    match node.type:
        case "strong" | "th":
            look = look._replace(bold=True)
        case "em":
            look = look._replace(italic=True)
        case "s":
            look = look._replace(struck=True)
        case "link" if _LINK.match(address := str(node.attrs["href"])):
            look = look._replace(link=address)
        case "softbreak" | "hardbreak":  # a model that breaks a line means it
            yield Span("\n")
        case "text" | "code_inline" if text := storable(node.content):
            yield Span(text, look._replace(code=node.type == "code_inline"))
        case "image":
            picture = picture_of(node)
            stand_in = storable(f"[{picture.description or 'image'}: {picture.path[:200]}]")
            yield Span(stand_in, look._replace(picture=picture))
            return
    for child in node.children:
        yield from _spans(child, look)


def plain(pieces: Iterable[Span]) -> str:
    return "".join(piece.text for piece in pieces)


def has_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None


def ems(text: str) -> float:
    """Return about how wide the text is, as a multiple of its font size. It errs on the wide side."""
    return sum(map(_em, text))


def _em(character: str) -> float:
    if not character.isascii():
        return 1.0 if unicodedata.east_asian_width(character) in "WFA" else 0.62
    if character in " .,:;'!|iljtfrI()-":
        return 0.34
    return 0.92 if character in "mwMW%@" else 0.7 if character.isupper() else 0.59
