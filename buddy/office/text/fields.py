"""Word's fields: an instruction that the reader does not see, then mostly a result. They may nest."""

import re
from dataclasses import dataclass

from buddy.office.text.spans import marker
from buddy.office.text.symbols import decode_symbols

_SHOW_NOTHING = {"", "XE", "TC", "TA", "RD", "SET", "ASK", "PRIVATE", "ADVANCE", "ADDIN", "FORMTEXT"}


@dataclass
class _Field:
    answer: str
    instruction: str = ""
    result: str | None = None


class Fields:
    def __init__(self, plain: bool) -> None:
        self._plain = plain
        self._open: list[_Field] = []

    def begin(self) -> None:
        self._open.append(_Field(""))

    def answer(self, text: str) -> None:
        """What a check box or a drop-down shows, which is kept apart from the text."""
        if self._open:
            self._open[-1].answer = text

    def separate(self) -> None:
        if self._open:
            self._open[-1].result = ""

    def shown(self, text: str) -> str:
        """The text, or nothing while it is part of an instruction."""
        for field in reversed(self._open):
            if field.result is None:
                field.instruction += text
                return ""
        if self._open:
            self._open[-1].result = f"{self._open[-1].result}{text}"[:500]
        return text

    def end(self) -> str:
        """What the field adds to its result."""
        return self.shown(self._addition(self._open.pop())) if self._open else ""

    def _addition(self, field: _Field) -> str:
        instruction, result = field.instruction.strip(), field.result or ""
        if field.answer and not result.strip():
            return field.answer
        if symbol := re.match(r'(?i)SYMBOL\s+(\d{1,3})\b.*?\\f\s*"([^"]*)"', instruction):
            return "" if result else decode_symbols(chr(int(symbol[1])), symbol[2], self._plain)
        if self._plain:
            return ""
        if link := re.match(r'(?i)HYPERLINK\s+"([^"]+)"', instruction):
            return "" if link[1].removeprefix("mailto:") in result else f" ({link[1]})"
        if instruction.upper() in ("FORMCHECKBOX", "FORMDROPDOWN") and not result.strip():
            return "[a check box or drop-down whose state is not saved]"
        if field.result is not None or instruction.partition(" ")[0].upper() in _SHOW_NOTHING:
            return ""
        return marker("field", instruction)
