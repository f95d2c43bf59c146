"""What the model knows of one file, as a `FilesSeen` event stores it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

Span = tuple[int, int]
"""A first and a last line, counted from 1."""


@dataclass(frozen=True)
class Seen:
    version: str
    encoding: str = ""
    """The one that it was read or written in, which then holds for edits."""
    spans: tuple[Span, ...] | None = None
    """The lines that were shown as they are. None if that is all of the file."""
    total: int | None = None
    """How many lines there are, if `spans` is set and they were counted."""

    @classmethod
    def parse(cls, text: str) -> "Seen":
        known, _, part = text.partition("\n")
        version, _, encoding = known.partition(" ")
        if not part:
            return cls(version, encoding)
        spans, total = json.loads(part)
        return cls(version, encoding, tuple((first, last) for first, last in spans), total)

    def __str__(self) -> str:
        known = f"{self.version} {self.encoding}".strip()
        return known if self.spans is None else f"{known}\n{json.dumps([self.spans, self.total])}"

    @property
    def lines_shown(self) -> int:
        return sum(last - first + 1 for first, last in self.spans or ())

    def with_lines(self, lines: Iterable[int], total: int | None) -> "Seen":
        """Return what is known after these lines were shown too."""
        if self.spans is None:
            return self
        spans: list[Span] = []
        for first, last in sorted([*self.spans, *((line, line) for line in lines)]):
            if spans and first <= spans[-1][1] + 1:
                spans[-1] = spans[-1][0], max(spans[-1][1], last)
            else:
                spans.append((first, last))
        seen = replace(self, spans=tuple(spans), total=self.total if total is None else total)
        return replace(seen, spans=None, total=None) if seen.lines_shown == seen.total else seen

    def edited(self, places: Sequence[int], growth: int) -> "Seen":
        """Return what is known after an edit that added `growth` lines at each of these lines, which moves those
        below."""
        if self.spans is None:
            return self
        moved = (
            (first + growth * sum(at < first for at in places), last + growth * sum(at <= last for at in places))
            for first, last in self.spans
        )
        spans = tuple((max(first, 1), last) for first, last in moved if max(first, 1) <= last)
        return replace(self, spans=spans, total=self.total and self.total + growth * len(places))
