"""Translates a finished sentence, by finding the template that it was made from."""

import re
from collections.abc import Mapping
from string import Formatter
from typing import NamedTuple

_LONGEST_LINE = 600
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z])|(?<=[。？]) ")


class _Template(NamedTuple):
    words: list[str]
    """What stands around the values."""
    names: list[str]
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


class Templates:
    """Sentences with a `{}` or a `{name}` for each value, and their translations."""

    def __init__(self, translations: Mapping[str, str]) -> None:
        self._exact, self._templates = translations, []
        # The longest come first, since a short one may fit their lines too.
        for source in sorted((one for one in translations if "{" in one), key=len, reverse=True):
            words, names = [""], []
            for literal, name, _, _ in Formatter().parse(source):
                words[-1] += literal
                if name is not None:
                    words.append("")
                    names.append(name)
            if names:  # the values are text by now, so a format such as {share:.0%} no longer applies
                target = re.sub(r"(\{\w+)[:!][^{}]*\}", r"\1}", translations[source])
                self._templates.append(_Template(words, names, target))

    def translate(self, text: str) -> str:
        """Translate the lines that fit a template. Any other stays as it is."""
        return "\n".join(self._line(line) if len(line) <= _LONGEST_LINE else line for line in text.split("\n"))

    def _line(self, line: str) -> str:
        """Translate one line. A value is often a sentence of its own, such as a cause or some advice."""
        if (text := line.strip()) in self._exact:
            return self._exact[text]
        for template in self._templates:
            if (found := template.values_in(text) or template.values_in(text + " ")) is not None:
                values = [self._line(value) if " " in value or "。" in value else value for value in found]
                return template.translation.format(*values, **dict(zip(template.names, values, strict=True)))
        first, *rest = _SENTENCE_END.split(text, 1)
        if rest and (pair := [self._line(first), self._line(rest[0])]) != [first, rest[0]]:
            return " ".join(pair)
        return line
