"""A formula as tokens, so that its references can be rewritten and every other character left alone."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, column_number, letters

BROKEN = "#REF!"

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[0-9]{1,7}"
_LETTER = r"[^\x00-\x2d/:->@\[\]^`{-\x7f]"
"""A letter, a digit, one of . _ ? or a backslash, or anything beyond ASCII. Spelled this way, it compiles at once."""
_BRACKETS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*\])*\]"
_TOKEN = re.compile(
    rf"""(?P<string>"(?:[^"]|"")*")
    | (?P<prefix>(?:'(?:[^']|'')+' | (?:\[[^\[\]]+\])?{_LETTER}+(?::{_LETTER}+(?=!))? | \[[0-9]+\])!)?
      (?: (?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW})(?!{_LETTER}|[(\[!])
        | (?P<error>\#(?:N/A|[A-Z][A-Z/0_]+[!?]))
        | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][-+]?[0-9]+)?)
        | (?P<function>{_LETTER}+)(?=\()
        | (?P<table>{_LETTER}*{_BRACKETS})
        | (?P<name>{_LETTER}+) )
    | (?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]+))?(?:(\$?)([0-9]+))?")
_CELL_BEFORE_COLON = re.compile(rf"{_COLUMN}{_ROW}(?=:)")
_PLAIN_SHEET_NAME = re.compile(r"(?![A-Za-z]{1,3}[0-9]+$|[RrCc][0-9]*$|[Rr][0-9]*[Cc])[^\W\d]\w*")
_SHAPES = {"cell": "{1}{0}", "range": "{1}{0}:{3}{2}", "columns": "{1}:{3}", "rows": "{0}:{2}"}
"""How each shape of reference spells its top, left, bottom and right."""
_FUNCTION_PREFIX = re.compile(r"^(?:_XL[A-Z]+\.)+")


class Reference(NamedTuple):
    area: Area
    fixed: tuple[bool, ...]
    """For each of the area's four sides, whether it stays when the formula is copied."""
    shape: str
    """cell, range, columns or rows."""

    def __str__(self) -> str:
        (top, left, bottom, right), marks = self.area, ["$" if fixed else "" for fixed in self.fixed]
        sides = f"{marks[0]}{top}", marks[1] + letters(left), f"{marks[2]}{bottom}", marks[3] + letters(right)
        return _SHAPES[self.shape].format(*sides)

    def copied(self, down: int, across: int) -> "Reference | None":
        """Return the reference as it reads when copied that far, or None if it falls off the sheet."""
        steps = zip(self.area, self.fixed, (down, across) * 2, strict=True)
        top, left, bottom, right = (side if fixed else side + step for side, fixed, step in steps)
        copy = _ordered((top, self.fixed[0]), (left, self.fixed[1]), (bottom, self.fixed[2]), (right, self.fixed[3]))
        return Reference(*copy, self.shape) if copy[0].on_sheet else None


class Token(NamedTuple):
    kind: str
    """A group's name in _TOKEN."""
    text: str
    prefix: str = ""
    """The sheet as it is written, with its exclamation mark."""
    reference: Reference | None = None

    @property
    def sheets(self) -> list[str]:
        """None, one, or the first and last of a run."""
        name = self.prefix.removesuffix("!")
        return (name[1:-1].replace("''", "'") if name.startswith("'") else name).split(":") if name else []

    @property
    def external(self) -> bool:
        return "[" in self.prefix

    @property
    def function(self) -> str:
        """The function's name as a user types it, or nothing."""
        return _FUNCTION_PREFIX.sub("", self.text.upper()) if self.kind == "function" else ""

    def pointing_at(self, reference: Reference | None) -> "Token":
        if reference == self.reference:
            return self
        return (
            Token("area", str(reference), self.prefix, reference) if reference else Token("error", BROKEN, self.prefix)
        )


@functools.lru_cache(4096)
def tokens(formula: str) -> tuple[Token, ...]:
    return tuple(_scan(formula))


def _scan(formula: str) -> Iterator[Token]:
    position = 0
    while match := _TOKEN.match(formula, position):
        kind, prefix = match.lastgroup or "sign", match["prefix"] or ""
        if cell := _CELL_BEFORE_COLON.match(prefix):  # A1:Sheet1!B2 is no run of sheets
            yield Token("area", cell[0], "", _reference(cell[0]))
            position += cell.end()
            continue
        reference = _reference(match[kind]) if kind == "area" else None
        yield Token("name" if kind == "area" and not reference else kind, match[kind], prefix, reference)
        position = match.end()


@functools.lru_cache(4096)
def _reference(text: str) -> Reference | None:
    """Parse a reference. Return None for what only looks like one, such as the name ZZZ1."""
    corners = [match.groups("") for part in text.split(":") if (match := _CORNER.fullmatch(part))]
    sides = []
    for corner, edges in ((corners[0], (1, 1)), (corners[-1], (LAST_ROW, LAST_COLUMN))):
        column_mark, column, row_mark, row = corner
        sides.append((int(row), bool(row_mark)) if row else (edges[0], True))
        sides.append((column_number(column), bool(column_mark)) if column else (edges[1], True))
    shape = "cell" if len(corners) == 1 else "columns" if not row else "range" if column else "rows"
    area, fixed = _ordered(*sides)
    return Reference(area, fixed, shape) if area.on_sheet else None


def _ordered(*sides: tuple[int, bool]) -> tuple[Area, tuple[bool, ...]]:
    top, left, bottom, right = sides
    if top[0] > bottom[0]:
        top, bottom = bottom, top
    if left[0] > right[0]:
        left, right = right, left
    return Area(top[0], left[0], bottom[0], right[0]), (top[1], left[1], bottom[1], right[1])


def rewritten(formula: str, change: Callable[[Token], Token]) -> str:
    return "".join(token.prefix + token.text for token in map(change, tokens(formula)))


def copied(formula: str, down: int, across: int) -> str:
    """Return the formula as it reads when it is copied or filled that far."""
    if not (down or across):
        return formula
    pattern, rows, columns, reach = _template(formula)
    if reach.holds(down, across):
        return pattern.format([row + down for row in rows], [letters(column + across) for column in columns])
    return rewritten(formula, lambda t: t.pointing_at(t.reference.copied(down, across)) if t.reference else t)


@functools.lru_cache(4096)
def _template(formula: str) -> tuple[str, list[int], list[int], Area]:
    """Prepare a formula for filling many cells.

    Returns a format string, the relative rows and columns that go into it, and how far it can be copied before a
    reference leaves the sheet or turns round."""
    pattern, low, high = "", [-LAST_ROW, -LAST_COLUMN], [LAST_ROW, LAST_COLUMN]
    relative: tuple[list[int], list[int]] = [], []
    for token in tokens(formula):
        pattern += (token.prefix + ("" if token.reference else token.text)).replace("{", "{{").replace("}", "}}")
        if not (reference := token.reference):
            continue
        sides = []
        for side, (line, fixed) in enumerate(zip(reference.area, reference.fixed, strict=True)):
            axis, opposite = side % 2, (side + 2) % 4
            if fixed:
                sides.append(f"${letters(line) if axis else line}")
                continue
            least, most = 1, (LAST_ROW, LAST_COLUMN)[axis]
            if reference.fixed[opposite]:
                least, most = (least, reference.area[opposite]) if side < 2 else (reference.area[opposite], most)
            low[axis], high[axis] = max(low[axis], least - line), min(high[axis], most - line)
            sides.append(f"{{{axis}[{len(relative[axis])}]}}")
            relative[axis].append(line)
        pattern += _SHAPES[reference.shape].format(*sides)
    return pattern, *relative, Area(*low, *high)


def functions(formula: str) -> set[str]:
    return {token.function for token in tokens(formula) if token.kind == "function"}


def sheet_prefix(*names: str) -> str:
    joined = ":".join(names)
    return f"{joined}!" if all(map(_PLAIN_SHEET_NAME.fullmatch, names)) else "'" + joined.replace("'", "''") + "'!"


def absolute(sheet: str, area: Area) -> str:
    return sheet_prefix(sheet) + str(Reference(area, (True,) * 4, "cell" if area.size == 1 else "range"))
