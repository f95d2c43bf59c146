"""Characters into phrases, and phrases into lines. Positions are in points, from the page's top left corner."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from buddy.office.blocks import (
    ByLayout,
    Content,
    Node,
    Table,
)
from buddy.office.layout import bidi
from buddy.office.render import text_of
from buddy.office.text.spans import Look, Script, Span

# In multiples of the font's size.
_WORD_GAP, _WIDE_WORD_GAP, _PHRASE_GAP = 0.15, 0.5, 0.9
_WIDE = "\u2e80"
"""Chinese, Japanese and Korean start here."""
_LONGEST_SCRIPT = 12
_BETWEEN_PHRASES = ByLayout(["  "], [" "])
_WORDS = re.compile(r"[^\W\d]{2} [^\W\d]{2}|[^\W\d]{7}|[\u2e80-\u9fff]{2}")


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    struck: bool = False
    font: str = ""
    """The symbol font of a character whose meaning is not known."""
    node: Node | None = None
    """What it stands for, if it is not a character: a picture, a field's answer or a table."""

    @classmethod
    def of(cls, node: Node, left: float, right: float, baseline: float, size: float = 10) -> "Glyph":
        return cls(f" {text_of([node])} ", left, right, baseline, size, node=node)

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.baseline - 0.3 * self.size


@dataclass
class Phrase:
    """Characters that follow each other with no more than a word's gap."""

    glyphs: list[Glyph]
    order: int
    """How many phrases were drawn before it."""

    def __post_init__(self) -> None:
        main = max(self.glyphs, key=lambda glyph: glyph.size)
        self.size, self.baseline = main.size, main.baseline
        self.left = min(glyph.left for glyph in self.glyphs)
        self.right = max(glyph.right for glyph in self.glyphs)

    @property
    def text(self) -> str:
        return "".join(node.text for node in self.content() if isinstance(node, Span))

    def content(self) -> list[Span | Table]:
        """Return its spans in the order of reading, with single spaces, and any table that it stands for."""
        is_mixed = bool(bidi.RIGHT_TO_LEFT.search("".join(glyph.text for glyph in self.glyphs)))
        glyphs = sorted(self.glyphs, key=lambda glyph: glyph.middle[0]) if is_mixed else self.glyphs
        spans: list[Span] = []
        for before, glyph, script in zip([glyphs[0], *glyphs], glyphs, _scripts(glyphs), strict=False):
            is_wide = min(before.text[-1], glyph.text[0]) >= _WIDE and not is_mixed  # Chinese is often spaced out
            if _gap(before, glyph) > (_WIDE_WORD_GAP if is_wide else _WORD_GAP) * _mean_size(before, glyph):
                spans.append(Span(" ", Look(struck=before.struck and glyph.struck)))
            struck = glyph.struck or (not glyph.text.strip() and before.struck)
            spans.append(
                Span("" if isinstance(glyph.node, Table) else glyph.text, Look(script, struck, font=glyph.font))
            )
        if is_mixed:
            spans = [spans[index] for index in bidi.reading_order([span.text for span in spans])]
            spans = [
                Span(text, span.look) for text, span in zip(bidi.tidied([s.text for s in spans]), spans, strict=True)
            ]
        return [*_single_spaced(spans), *(glyph.node for glyph in glyphs if isinstance(glyph.node, Table))]


Line = list[Phrase]


def _single_spaced(spans: list[Span]) -> list[Span]:
    """Join neighbours that look alike, and drop the spaces that follow another or stand at either end."""
    joined: list[Span] = []
    for look, alike in groupby(spans, lambda span: span.look):
        text = re.sub(" +", " ", "".join(span.text for span in alike))
        if text := text if joined and not joined[-1].text.endswith(" ") else text.lstrip(" "):
            joined.append(Span(text, look))
    return [*joined[:-1], *(Span(text.rstrip(" "), look) for text, look in joined[-1:])]


def _scripts(glyphs: list[Glyph]) -> list[Script]:
    """Tell for each glyph whether it is raised or lowered, against the ordinary text that stands next to it."""
    runs = [list(run) for _, run in groupby(glyphs, lambda glyph: (round(glyph.size, 1), round(glyph.baseline)))]
    scripts: list[Script] = []
    base = runs[min(1, len(runs) - 1)][0]  # a note's number may come first
    for run in runs:
        text, rise = "".join(glyph.text for glyph in run).strip(), (base.baseline - run[0].baseline) / base.size
        # Words in a smaller type, such as a unit beside a large figure, are no script even if they stand higher.
        is_short = len(text) <= _LONGEST_SCRIPT and not _WORDS.search(text)
        is_small = 0.45 * base.size < run[0].size <= 0.85 * base.size and is_short
        script: Script = "" if not is_small else "super" if rise > 0.2 else "sub" if rise < -0.07 else ""
        scripts += [script] * len(run)
        if text and not script:
            base = run[-1]
    return scripts


def _mean_size(one: Glyph, other: Glyph) -> float:
    return (one.size + other.size) / 2


def _gap(before: Glyph, after: Glyph) -> float:
    return max(after.left - before.right, before.left - after.right)


def without_overprinting(glyphs: Iterable[Glyph]) -> list[Glyph]:
    """Drop repeats: some programs make bold by drawing a character several times, a little to the side."""
    drawn: dict[tuple[str, int, int], list[Glyph]] = {}
    kept = []
    for glyph in glyphs:
        x, y = int(glyph.left // 4), int(glyph.baseline // 4)
        near = (g for dx in (-1, 0, 1) for dy in (-1, 0, 1) for g in drawn.get((glyph.text, x + dx, y + dy), ()))
        reach = min(0.1 * glyph.size, 0.4 * (glyph.right - glyph.left))
        if not any(abs(g.left - glyph.left) < reach and abs(g.baseline - glyph.baseline) < reach for g in near):
            drawn.setdefault((glyph.text, x, y), []).append(glyph)
            kept.append(glyph)
    return kept


def lines_of(glyphs: Iterable[Glyph]) -> list[Line]:
    """Return the lines from top to bottom, each from left to right, in whatever order they were drawn."""
    return in_lines(_as_drawn(glyphs))


def in_lines(phrases: Iterable[Phrase]) -> list[Line]:
    lines: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if lines and _share_a_line(max(lines[-1], key=lambda other: other.size), phrase):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [_joined(sorted(line, key=lambda phrase: phrase.left)) for line in lines]


def _share_a_line(one: Phrase | Glyph, other: Phrase | Glyph) -> bool:
    small, large = sorted((one.size, other.size))
    return abs(one.baseline - other.baseline) < min(0.5 * large, 0.85 * small)


def _as_drawn(glyphs: Iterable[Glyph]) -> list[Phrase]:
    runs: list[list[Glyph]] = []
    for glyph in glyphs:
        if runs and _follows(runs[-1][-1], glyph):
            runs[-1].append(glyph)
        elif glyph.text.strip():
            runs.append([glyph])
    for run in runs:
        while not run[-1].text.strip():
            run.pop()
    return [Phrase(run, order) for order, run in enumerate(runs)]


def _follows(before: Glyph, glyph: Glyph) -> bool:
    size = max(before.size, glyph.size)
    goes_on = glyph.left > before.left - 0.3 * size or bool(bidi.RIGHT_TO_LEFT.search(before.text + glyph.text))
    is_padding = before.text == glyph.text == " "  # columns that are lined up with spaces
    return goes_on and not is_padding and _gap(before, glyph) < _PHRASE_GAP * size and _share_a_line(before, glyph)


def _joined(line: Line) -> Line:
    """Join the phrases that touch. Those that overlap stay apart, so that their figures do not mix."""
    joined = line[:1]
    for phrase in line[1:]:
        last = joined[-1]
        if -0.3 < (phrase.left - last.right) / max(last.size, phrase.size) < _WIDE_WORD_GAP + 0.1:
            joined[-1] = Phrase(last.glyphs + phrase.glyphs, last.order)
        else:
            joined.append(phrase)
    return joined


def line_content(line: Line) -> list[Node]:
    """Return a line's phrases in the order of reading, set apart by spaces."""
    phrases: list[Content] = [phrase.content() for phrase in line]
    if bidi.runs_from_the_right("".join(glyph.text for phrase in line for glyph in phrase.glyphs)):
        phrases.reverse()
    nodes: list[Node] = [node for phrase in phrases for node in (*phrase, _BETWEEN_PHRASES)]
    return nodes[:-1]


def union(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the stretches of the page's width that the spans cover, from left to right."""
    covered: list[tuple[float, float]] = []
    for left, right in sorted(spans):
        if covered and left <= covered[-1][1]:
            covered[-1] = covered[-1][0], max(covered[-1][1], right)
        else:
            covered.append((left, right))
    return covered


def vertical_lines(glyphs: list[Glyph]) -> list[str]:
    """Return the lines of a page that is written downwards, from right to left. Any other page gives none."""
    lines = [glyphs[:1]]
    for above, glyph in pairwise(glyphs):
        if abs(glyph.left - above.left) < 0.6 * glyph.size and 0 < glyph.baseline - above.baseline < 2 * glyph.size:
            lines[-1].append(glyph)
        else:
            lines.append([glyph])
    if 2 * sum(glyph.text >= _WIDE for line in lines if len(line) > 4 for glyph in line) <= len(glyphs):
        return []
    lines.sort(key=lambda line: (-round(line[0].left / line[0].size), line[0].baseline))
    return ["".join(glyph.text for glyph in line) for line in lines]
