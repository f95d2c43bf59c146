"""What a tool told the model, in the user's language.

Tools write English, and the log keeps it. `locales/LANGUAGE.tools.json` gives their sentences with `{}` for each value,
and a line that fits one is translated as it is shown. Any other line, such as a plugin's, stays as it is."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from buddy.text.i18n import language

_LONGEST_LINE = 600
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z])")


class _Template(NamedTuple):
    words: list[str]
    """What stands around the values."""
    translation: str

    def values_in(self, line: str) -> list[str] | None:
        first, *middle, last = self.words
        if not (line.startswith(first) and line.endswith(last) and len(line) >= len(first) + len(last)):
            return None
        values, rest = [], line[len(first) : len(line) - len(last)]
        for words in middle:
            if words not in rest:
                return None
            value, rest = rest.split(words, 1) if words else ("", rest)
            values.append(value)
        return [*values, rest]


def translated(text: str) -> str:
    if language() == "en":
        return text
    return "\n".join(_line(line) if len(line) <= _LONGEST_LINE else line for line in text.split("\n"))


def _line(line: str) -> str:
    """Translate one line of a report. A value is often a sentence of its own, such as a cause or some advice."""
    exact, templates = _catalog(language())
    if (text := line.strip()) in exact:
        return exact[text]
    for template in templates:
        if (values := template.values_in(text) or template.values_in(text + " ")) is not None:
            return template.translation.format(*(_line(value) if " " in value else value for value in values))
    first, *rest = _SENTENCE_END.split(text, 1)
    if rest and (pair := [_line(first), _line(rest[0])]) != [first, rest[0]]:
        return " ".join(pair)
    return line


@cache
def _catalog(code: str) -> tuple[dict[str, str], list[_Template]]:
    """Load a language's translations.

    The templates with the most words come first, since a short one may fit their lines too."""
    entries: dict[str, str] = json.loads((Path(__file__).parents[1] / "locales" / f"{code}.tools.json").read_bytes())
    ordered = sorted((english for english in entries if "{}" in english), key=len, reverse=True)
    return entries, [_Template(english.split("{}"), entries[english]) for english in ordered]
