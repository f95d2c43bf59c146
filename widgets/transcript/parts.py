"""The parts of a transcript that are not Markdown."""

from dataclasses import dataclass
from typing import Literal

from rich.style import Style

from buddy.text.plain import printable

from ..diffs import DiffLine, diff_style
from .base import Styling
from .lines import BOLD, PLAIN, Span, StyledLine, clipped, filled, indented, width_of, wrap

Tone = Literal["plain", "muted", "primary", "success", "warning", "error"]

PART_LINES, _PART_SIZE = 40, 4000


def split_into_parts(text: str) -> list[str]:
    """Return outside text made safe and cut, between lines where possible, into pieces that each fit a part."""
    text = printable(text).expandtabs(4).strip("\n")
    found, start = [], 0
    while len(text) - start > _PART_SIZE:
        end = text.rfind("\n", start, start + _PART_SIZE)
        found.append(text[start : end if end >= 0 else start + _PART_SIZE])
        start = end + 1 if end >= 0 else start + _PART_SIZE
    return [*found, text[start:]] if text else []


def _style(tone: Tone, styling: Styling) -> Style:
    return PLAIN if tone == "plain" else getattr(styling.colours, tone)


@dataclass(frozen=True, slots=True)
class UserText:
    """Words of the user's, set off by a bar and a tint."""

    text: str
    tone: Tone = "plain"

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        lines = wrap([(self.text, _style(self.tone, styling))], width - 3)
        return filled(indented(lines, [("▌ ", styling.colours.primary)]), styling.colours.user)


@dataclass(frozen=True, slots=True)
class MarkedText:
    """Text that hangs from a sign."""

    sign: str
    text: str
    tone: Tone = "muted"

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        style = _style(self.tone, styling)
        return indented(wrap([(self.text, style)], width - 2), [(f"{self.sign} ", style)], [("  ", PLAIN)])


@dataclass(frozen=True, slots=True)
class Headline:
    """One row: a sign, a name and a target, with facts at the right edge."""

    sign: str
    tone: Tone
    name: str
    target: str = ""
    facts: tuple[tuple[str, Tone], ...] = ()
    quiet: bool = False

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        muted = styling.colours.muted
        right: list[Span] = clipped([(f" {text}", _style(tone, styling)) for text, tone in self.facts], width * 2 // 3)
        name, target = (muted, muted + Style(italic=True)) if self.quiet else (BOLD, PLAIN)
        room, gap = width - width_of(right), " " * bool(self.name)
        left = [(f"{self.sign} ", _style(self.tone, styling)), (self.name, name), (f"{gap}{self.target}", target)]
        left = clipped(left, room - 1)
        return [StyledLine([*left, (" " * (room - width_of(left)), PLAIN), *right], margin=2)]


@dataclass(frozen=True, slots=True)
class Detail:
    """Text under a headline."""

    text: str
    tone: Tone = "muted"
    label: str = ""
    wraps: bool = True

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        style = _style(self.tone, styling)
        if self.wraps:
            lines = wrap([(self.label, styling.colours.secondary), (self.text, style)], width - 4)
        else:
            lines = [StyledLine(clipped([(row, style)], width - 4)) for row in self.text.split("\n")]
        return indented(lines, [("  │ ", styling.colours.faint)])


@dataclass(frozen=True, slots=True)
class DiffRows:
    """Some lines of a diff, numbered."""

    rows: tuple[DiffLine, ...]
    digits: int

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        colours, lines = styling.colours, []
        for row in self.rows:
            style = diff_style(row.kind, colours)
            number = [(f"{row.number or '':>{self.digits}} ", colours.muted)]
            body = wrap([(printable(row.text).expandtabs(4), style)], width - 5 - self.digits)
            lines += filled(indented(body, number, [(" " * (self.digits + 1), PLAIN)]), style.background_style)
        return indented(lines, [("  │ ", colours.faint)])


@dataclass(frozen=True, slots=True)
class Divider:
    text: str

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        colours = styling.colours
        *lines, last = indented(
            wrap([(self.text, colours.muted)], width - 4), [("── ", colours.faint)], [("   ", PLAIN)]
        )
        rule = " " + "─" * (width - width_of(last.spans) - 1)
        return [*lines, last._replace(spans=[*last.spans, (rule, colours.faint)])]
