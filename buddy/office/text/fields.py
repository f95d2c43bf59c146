"""Word's fields: an instruction that the reader does not see, then mostly a result. They may nest."""

import re
from dataclasses import dataclass

from buddy.office.blocks import (
    Content,
    Marker,
    Node,
    aside,
)
from buddy.office.render import text_of
from buddy.office.text.spans import Look, Span, mark, with_anchor

_SHOW_NOTHING = {"", "XE", "TC", "TA", "RD", "SET", "ASK", "PRIVATE", "ADVANCE", "ADDIN", "FORMTEXT"}
_ARGUMENT = re.compile(r'(?i)(?:(?<=\s)|(?="))(?:\\([lot])\s*)?(?:"([^"]*)"|([^\s\\"]\S+))')


@dataclass
class _Field:
    answer: str
    instruction: str = ""
    result: str | None = None


class Fields:
    """Follows the fields that are open at a place in the text."""

    def __init__(self) -> None:
        self._open: list[_Field] = []

    def begin(self) -> None:
        self._open.append(_Field(""))

    def answer(self, text: str) -> None:
        """Note what a check box or a drop-down shows, which the file keeps apart from the text."""
        if self._open:
            self._open[-1].answer = text

    def separate(self) -> None:
        if self._open:
            self._open[-1].result = ""

    def shown(self, text: str) -> str:
        """Return the text, or nothing while it is part of an instruction."""
        for field in reversed(self._open):
            if field.result is None:
                field.instruction += text
                return ""
        if self._open:
            self._open[-1].result = f"{self._open[-1].result}{text}"[:500]
        return text

    def visible(self, *nodes: Node) -> Content:
        """Return the nodes, or nothing while they are part of an instruction."""
        return nodes if not self._open or self.shown(text_of(nodes)) else ()

    def end(self, look: Look) -> Content:
        """Close the innermost field, and return what it adds to its result."""
        return self.visible(_addition(self._open.pop(), look)) if self._open else ()


def _addition(field: _Field, look: Look) -> Node:
    instruction, result = field.instruction.strip(), field.result or ""
    if field.answer and not result.strip():
        return mark(field.answer, look)
    if symbol := re.match(r'(?i)SYMBOL\s+(\d{1,3})\b.*?\\f\s*"([^"]*)"', instruction):
        return "" if result else Span(chr(int(symbol[1])), look._replace(font=symbol[2]))
    if address := _link_address(instruction):
        return "" if address.removeprefix("mailto:") in result else aside(mark(f" ({address})", look))
    if instruction.upper() in ("FORMCHECKBOX", "FORMDROPDOWN") and not result.strip():
        return aside(Marker("a check box or drop-down whose state is not saved", "", look))
    if field.result is not None or instruction.partition(" ")[0].upper() in _SHOW_NOTHING:
        return ""
    return aside(Marker("field", instruction, look))


def _link_address(instruction: str) -> str:
    """Return where a HYPERLINK field leads outside the document. Word keeps what follows the # in a switch."""
    if not instruction.upper().startswith("HYPERLINK"):
        return ""
    arguments = {switch.lower(): quoted or bare for switch, quoted, bare in _ARGUMENT.findall(instruction, 9)}
    return with_anchor(arguments.get("", ""), arguments.get("l"))
