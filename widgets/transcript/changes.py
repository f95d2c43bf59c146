"""Changes to files: a call's diff, in full or at a glance, and the line that ends a turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from buddy.text import file_changes
from buddy.text.i18n import tr
from buddy.text.plain import printable

from ..diffs import DiffLine, diff_lines, diff_style
from .base import Part, Styling
from .entries import TranscriptEntry
from .lines import StyledLine, clipped, filled, indented
from .parts import PART_LINES, Detail, DiffRows, Headline

_GLANCE_LINES = 6
_COMMAND = "/results"


def whole_diff(diff: str) -> list[Part]:
    rows = list(diff_lines(diff))
    if sum(row.kind == "file" for row in rows) <= 2:  # the headline names the only file
        rows = [row for row in rows if row.kind != "file"]
    rows = [row._replace(text="⋮") if row.kind == "hunk" else row for row in rows]
    if rows and rows[0].kind == "hunk":
        del rows[0]
    digits = len(str(max((row.number for row in rows), default=0)))
    return [DiffRows(tuple(rows[start : start + PART_LINES]), digits) for start in range(0, len(rows), PART_LINES)]


def short_diff(diff: str) -> list[Part]:
    """Return the first changed lines. A long removal does not crowd out what took its place."""
    rows = [row for row in diff_lines(diff) if row.kind in ("added", "removed") and row.text[1:].strip()]
    removed, added = ([index for index, row in enumerate(rows) if row.kind == kind] for kind in ("removed", "added"))
    removed = removed[: max(_GLANCE_LINES // 2, _GLANCE_LINES - len(added))]
    shown = tuple(rows[index] for index in sorted(removed + added[: _GLANCE_LINES - len(removed)]))
    parts: list[Part] = [ChangedLines(shown)] if shown else []
    if left_out := len(rows) - len(shown):
        parts.append(Detail(tr("… and {count} more", count=left_out)))
    return parts


@dataclass(frozen=True, slots=True)
class ChangedLines:
    """Each takes one row, however long it is."""

    rows: tuple[DiffLine, ...]

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        lines = []
        for row in self.rows:
            style, text = diff_style(row.kind, styling.colours), printable(row.text[1:400]).expandtabs(4)
            lines += filled(
                [StyledLine(clipped([(f"{row.text[0]} {text}", style)], width - 4))], style.background_style
            )
        return indented(lines, [("  │ ", styling.colours.faint)])


class TurnChanges(TranscriptEntry):
    """A click on it opens the results."""

    compact = True

    def __init__(self, changes: Mapping[str, file_changes.FileGroup]) -> None:
        super().__init__()
        self._changes = changes

    def build(self) -> Sequence[Part]:
        counts = range(file_changes.NAMES_KEPT, -1, -1)
        return [_ChangesLine(tuple(file_changes.summary(self._changes, count) for count in counts))]


@dataclass(frozen=True, slots=True)
class _ChangesLine:
    wordings: tuple[str, ...]
    """The longest first. Names give way to counts, so that a removal is never cut off the end."""

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        room = width - len(_COMMAND) - 4
        text = next((text for text in self.wordings if cell_len(text) <= room), self.wordings[-1])
        return Headline("◆", "primary", "", text, ((_COMMAND, "primary"),)).lines(styling, width)
