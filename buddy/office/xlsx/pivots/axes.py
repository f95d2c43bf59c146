"""The rows and the columns of a pivot table: which item, subtotal or total each one stands for."""

from collections.abc import Iterator
from typing import NamedTuple

from buddy.office.ooxml.package import Element, add_child
from buddy.office.xlsx.pivots.definitions import ORDER, VALUES, Pivot, Unworkable, flag
from buddy.office.xlsx.pivots.figures import Figures, Items

_NAMES = ("row", "col")
Path = tuple[Element | int, ...]
"""An item of each of an axis's fields. For the field of values it is the value's number."""


class Line(NamedTuple):
    kind: str
    """As in a file: data, default (a subtotal), grand or blank."""
    path: Path
    value: int = 0
    """Which of the table's values it shows, if they are on this axis."""

    @property
    def items(self) -> Items:
        return tuple(step for step in self.path if not isinstance(step, int))

    @property
    def role(self) -> tuple[str, int, int]:
        return self.kind, len(self.path), self.value


class Axis:
    def __init__(self, pivot: Pivot, number: int) -> None:
        """`number` is 0 for the rows, and 1 for the columns."""
        self._pivot, self._number, self.fields = pivot, number, pivot.axes[number]

    def stored(self) -> list[Line]:
        """Return the lines that the definition lists."""
        listed = [range(len(self._pivot.values)) if one == VALUES else self._pivot.items(one) for one in self.fields]
        lines, path = [], Path()
        for entry in self._pivot.root.iterfind(f"{{*}}{_NAMES[self._number]}Items/*"):
            kind, repeated = entry.get("t", "data"), int(entry.get("r", 0))
            own = zip(listed[repeated:], (int(one.get("v", 0)) for one in entry), strict=False)
            found = (choices[place] for choices, place in own if place < len(choices))
            path = () if kind == "grand" else (*path[:repeated], *found)
            lines.append(Line(kind, path, int(entry.get("i", 0))))
        return lines

    def store(self, lines: list[Line]) -> None:
        root, name = self._pivot.root, f"{_NAMES[self._number]}Items"
        for old in root.findall(f"{{*}}{name}"):
            root.remove(old)
        listing = add_child(root, name, ORDER, count=len(lines))
        real = (field for field in self.fields if field != VALUES)
        places = {item: place for field in real for place, item in enumerate(self._pivot.items(field))}
        for line, repeated in zip(lines, repeats(lines), strict=True):
            stated = {"t": line.kind != "data" and line.kind, "r": repeated, "i": line.value}
            entry = add_child(listing, "i", "", **{key: value for key, value in stated.items() if value})
            for step in (0,) if line.kind == "grand" else line.path[repeated:]:
                add_child(entry, "x", "", **{"v": place} if (place := places.get(step, step)) else {})

    def lines(self, figures: Figures) -> list[Line]:
        lines = list(self._under(figures, ()))
        if set(self.fields) - {VALUES} and flag(self._pivot.root, f"{_NAMES[self._number]}GrandTotals", True):
            lines += [Line("grand", (), value) for value in self._values_below(())]
        return lines or [Line("data", ())]

    def _under(self, figures: Figures, path: Path) -> Iterator[Line]:
        own = Line("data", path, next((step for step in path if isinstance(step, int)), 0))
        depth = len(path)
        if depth == len(self.fields) or (depth and self._is_collapsed(path)):
            yield own
            return
        is_outlined = bool(depth) and self.is_outlined(depth - 1)
        if is_outlined:
            yield own
        field = self.fields[depth]
        for step in range(len(self._pivot.values)) if field == VALUES else figures.items_under(self._number, own.items):
            yield from self._under(figures, (*path, step))
        if depth and self._has_subtotal(depth - 1) and not self.shows_figures(own):
            yield from (Line("default", path, value or own.value) for value in self._values_below(path))
        if depth and not self._number and self._setting(depth - 1, "insertBlankRow", False):
            yield Line("blank", path)

    def shows_figures(self, line: Line) -> bool:
        """Tell whether a line has figures. One that heads others does only if its subtotal is at the top."""
        depth = len(line.path)
        if line.kind != "data" or depth in (0, len(self.fields)) or self._is_collapsed(line.path):
            return line.kind != "blank"
        is_on_top = self.is_outlined(depth - 1) and self._setting(depth - 1, "subtotalTop", True)
        return is_on_top and self._has_subtotal(depth - 1) and VALUES not in self.fields[depth:]

    def is_outlined(self, depth: int) -> bool:
        """Return whether a field's items have rows of their own, above those under them."""
        if self.fields[depth] == VALUES:
            return not self._number and flag(self._pivot.root, "outlineData")
        return not self._number and self._setting(depth, "outline", True)

    def label_columns(self) -> list[int]:
        """Return the column of each row field's labels, from 0. A compact field shares its column with the next."""
        columns = [0]
        for depth, field in enumerate(self.fields):
            is_compact = (
                flag(self._pivot.root, "compactData", True)
                if field == VALUES
                else self._setting(depth, "compact", True)
            )
            columns.append(columns[-1] + (not (is_compact and self.is_outlined(depth))))
        return columns[:-1]

    def _setting(self, depth: int, name: str, default: bool) -> bool:
        return self.fields[depth] != VALUES and flag(self._pivot.fields[self.fields[depth]], name, default)

    def _has_subtotal(self, depth: int) -> bool:
        if self.fields[depth] == VALUES or not set(self.fields[depth + 1 :]) - {VALUES}:
            return False
        settings = self._pivot.fields[self.fields[depth]]
        if any(
            name.endswith("Subtotal") and name != "defaultSubtotal" and flag(settings, name) for name in settings.attrib
        ):
            raise Unworkable("subtotals with functions of their own")
        return flag(settings, "defaultSubtotal", True)

    def _is_collapsed(self, path: Path) -> bool:
        if isinstance(path[-1], int) or flag(path[-1], "sd", True) or self.fields[len(path) :] == [VALUES]:
            return False
        if VALUES in self.fields[len(path) :]:
            raise Unworkable("a collapsed item above several values")
        return True

    def _values_below(self, path: Path) -> range:
        return range(len(self._pivot.values) if VALUES in self.fields[len(path) :] else 1)


def repeats(lines: list[Line]) -> list[int]:
    """Return how many of each line's items are those of the line before, and so are not shown again."""
    counts, previous = [], Path()
    for line in lines:
        same = next(
            (depth for depth, (a, b) in enumerate(zip(previous, line.path, strict=False)) if a != b), len(previous)
        )
        counts.append(max(min(same, len(line.path) - 1), 0))
        previous = line.path
    return counts
