"""A change as a unified diff."""

import difflib
import re
from collections.abc import Iterator

_CONTEXT = 3
_MOST_COMPARED = 4000
_MOST_CHARACTERS = 190_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_RANGE_START = re.compile(r"(?<=[-+])\d+")


def unified(name: str, old: str | None, new: str | None) -> str:
    """Return a unified diff. `old` is None for a new file, and `new` for a deleted one. Blocks."""
    before, after = (_LINE.findall(text.replace("\r\n", "\n")) for text in (old or "", new or ""))
    if before == after:
        return ""
    source, target = "/dev/null" if old is None else f"a/{name}", "/dev/null" if new is None else f"b/{name}"
    lines, size = [f"--- {source}\n", f"+++ {target}\n"], 0
    for line in _hunks(before, after):
        size += len(line)
        if size > _MOST_CHARACTERS:
            lines.append("\\ The rest of this change is too long to show\n")
            break
        lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines)


def _hunks(before: list[str], after: list[str]) -> Iterator[str]:
    """Yield the hunks of a diff.

    difflib can take quadratic time, so it gets only the part that differs, and a piece of that at a time."""
    start = max(_shared(before, after) - _CONTEXT, 0)
    end = max(_shared(before[start:][::-1], after[start:][::-1]) - _CONTEXT, 0)
    before, after = before[: len(before) - end], after[: len(after) - end]
    for offset in range(start, max(len(before), len(after)), _MOST_COMPARED):
        piece = slice(offset, offset + _MOST_COMPARED)
        for line in list(difflib.unified_diff(before[piece], after[piece], n=_CONTEXT))[2:]:
            yield _moved(line, min(offset, len(before)), min(offset, len(after))) if line.startswith("@@") else line


def _moved(header: str, *offsets: int) -> str:
    remaining = iter(offsets)
    return _RANGE_START.sub(lambda start: str(int(start[0]) + next(remaining)), header)


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(one), len(other)))
