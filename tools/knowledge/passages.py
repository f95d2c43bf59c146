"""Cutting a document into passages that are short enough to show whole."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from buddy.text.plain import one_line

LONGEST = 600

_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_SENTENCE = re.compile(rf".{{1,{LONGEST}}}$|.{{{LONGEST // 2},{LONGEST - 1}}}(?:[。！？；]|(?<=[.!?;]) )")
_WORDS = re.compile(rf".{{{LONGEST // 2},{LONGEST - 1}}}[ ,，]|.{{{LONGEST}}}")
_TITLE_KEYS = ("title", "question", "name", "标题", "问题", "名称")


@dataclass(frozen=True)
class Passage:
    title: str
    """The headings above it."""
    text: str


def passages(text: str, name: str) -> list[Passage]:
    """Cut a document into passages. `name` is the title of whatever stands under no top-level heading."""
    found = (Passage(title, piece) for title, lines in _sections(text, name) for piece in _pieces(title, lines))
    return list(dict.fromkeys(found))


def _sections(text: str, name: str) -> Iterator[tuple[str, list[str]]]:
    headings, fenced = {1: name}, False
    lines: list[str] = []

    def title() -> str:
        return one_line(" > ".join(headings.values()), 160)

    for line in text.splitlines():
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (heading := _HEADING.match(line)):
            level = len(heading[1])
            if lines or (level <= max(headings) and headings != {1: name}):
                yield title(), lines or [headings[max(headings)][:LONGEST]]
            headings = {above: words for above, words in headings.items() if above < level} | {level: heading[2]}
            lines = []
        elif line.strip():
            lines.append(line.rstrip())
    if lines or headings != {1: name}:
        yield title(), lines or [headings[max(headings)][:LONGEST]]


def _pieces(title: str, lines: list[str]) -> Iterator[str]:
    # A row of a sheet means little without the names of its columns.
    header = lines[0][:200] + "\n" if " > Sheet: " in title else ""
    piece = ""
    for part in (part for line in lines for part in _cut(line)):
        if piece and len(piece) + len(part) > LONGEST:
            yield piece.rstrip()
            piece = header
        piece += part + "\n"
    yield piece.rstrip()


def _cut(line: str) -> Iterator[str]:
    """Cut a long line into parts, which end with a sentence or a word where they can."""
    start = 0
    while found := _SENTENCE.match(line, start) or _WORDS.match(line, start):
        yield found[0]
        start = found.end()


def json_as_text(source: str) -> str:
    """Rewrite JSON, or JSON Lines, with each record as a section. What is not JSON after all stays as it is."""
    for parse in (json.loads, lambda text: [json.loads(line) for line in text.split("\n") if line.strip()]):
        try:
            return "\n".join(_json_lines(parse(source), "", 1))
        except (ValueError, RecursionError):
            continue
    return source


def _json_lines(value: Any, label: str, depth: int) -> Iterator[str]:
    if isinstance(value, dict):
        if depth > 1:
            title = next((value[key] for key in _TITLE_KEYS if isinstance(value.get(key), str)), label)
            yield f"{'#' * min(depth, 6)} {one_line(title) or 'record'}"
        for key, inner in sorted(value.items(), key=lambda item: _has_records(item[1])):
            yield from _json_lines(inner, key, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _json_lines(inner, label, max(depth, 2))
    elif value is not None:
        yield f"{label}: {value}".removeprefix(": ")


def _has_records(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_has_records, value)))
