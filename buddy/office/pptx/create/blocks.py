"""The fenced blocks that become shapes: an entry to a line, with its fields between bars."""

import re
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode

from buddy.office.errors import DocumentError
from buddy.office.markdown.parser import parse
from buddy.office.markdown.spans import spans
from buddy.office.text.spans import Span

Entry = list[list[Span]]
MOST_ENTRIES = {"cards": 8, "steps": 6, "columns": 4, "number": 1, "timeline": 7}
"""By kind of block, how many fit on a slide."""
_FORMS = {
    "cards": "Revenue | 82.4m | up 18%",
    "steps": "Hire | Ten engineers by March",
    "columns": "Strengths | a point | another point",
    "number": "38% | of orders come from the app | up from 21%",
    "timeline": "March | Pilot | Two shops",
}
_BAR = re.compile(r"(?<!\\)[|｜]")
_MARKUP_AT_START = re.compile(r"^(\d+)([.)] )|^(?=[-+*>#]+(?: |$)|>)")


@dataclass(frozen=True)
class Block:
    kind: str
    entries: list[Entry]

    def pages(self) -> list["Block"]:
        """Return the block in even parts, each of which fits on a slide."""
        count = -(-len(self.entries) // MOST_ENTRIES[self.kind])
        size = -(-len(self.entries) // count)
        return [Block(self.kind, self.entries[at : at + size]) for at in range(0, len(self.entries), size)]


def block(fence: SyntaxTreeNode) -> Block:
    """Parse a fence. An entry may also be written as a heading, with a bullet for each further field."""
    kind, entries = fence.info.strip(), list[Entry]()
    lines = [line.strip() for line in fence.content.splitlines() if line.strip(" \t|-:")]
    has_headings = bool(lines) and lines[0].startswith("#")
    for line in lines:
        fields = [_field(text) for text in _BAR.split(re.sub(r"^(#+|[-*]) |^\||\|$", "", line))]
        if has_headings and not line.startswith("#"):
            entries[-1] += fields
        else:
            entries.append(fields)
    if not entries:
        raise DocumentError(f"A {kind} block needs a line for each entry, such as: {_FORMS[kind]}", "bad_arguments")
    return Block(kind, entries)


def _field(text: str) -> list[Span]:
    """Return a field's text with its emphasis. A start such as "1." or ">" stays text."""
    literal = _MARKUP_AT_START.sub(lambda found: f"{found[1] or ''}\\{found[2] or ''}", text.strip())
    return [span for node in parse(literal).children for span in spans(node)]
