"""What the edits did: cells before and after for the user, and results and warnings for the model."""

import itertools
from dataclasses import dataclass, field

from buddy.office.xlsx.cells import Cell, Error
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.number_formats import number_format
from buddy.office.xlsx.references import Area, Place, address
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr
from buddy.text.plain import one_line

MOST_LINES = 300
_MOST_RESULTS = 16


def label(sheet: Sheet, where: object) -> str:
    return f"{tokenizer.sheet_prefix(sheet.name)}{where}"


def some(items: list[str], most: int = 5) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def value_text(book: Workbook, cell: Cell | None) -> str:
    match value := book.value(cell):
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float() if cell and cell.style and value >= 1 and book.styles.shows_date(cell.style):
            shown = number_format(book.styles.number_format(cell.style))
            return shown.text(shown.typed(value, book.epoch.year == 1904), with_units=False)
        case float():
            return f"{value:.15g}"
    return str(value)


@dataclass
class Report:
    book: Workbook
    files: dict[str, bytes] = field(default_factory=dict)
    """The other files that are to be written, by their names."""
    _notes: dict[str, None] = field(default_factory=dict)
    """For the model, each once."""
    _before: list[str] = field(default_factory=list)
    _after: list[str | tuple[str, Cell]] = field(default_factory=list)
    """A cell is shown at the end, when it has its result."""
    _left_out: int = 0
    _results: dict[str, list[tuple[Place, Cell]]] = field(default_factory=dict)
    _shown: set[Cell] = field(default_factory=set)

    def note(self, text: str) -> None:
        self._notes[text] = None

    def did(self, text: str) -> None:
        """Record a change that is not one cell's, in the user's language."""
        self._after.append(text)

    def was(self, text: str) -> None:
        """Record what has gone, other than cells, in the user's language."""
        self._before.append(text)

    def removed(self, where: str, sheet: Sheet, area: Area) -> None:
        filled = (cell for _, cell in sheet.cells(area) if not cell.blank)
        if self._has_room() and (cells := list(itertools.islice(filled, 30))):
            self._before.append(one_line(f"{where}: {' | '.join(map(self._describe, cells))}", 300))

    def changed(self, sheet: Sheet, place: Place, old: Cell | None, new: Cell) -> None:
        if new not in self._shown and self._has_room():
            where = label(sheet, address(*place))
            if old and not old.blank:
                self._before.append(f"{where}: {self._describe(old)}")
            self._after.append((where, new))
            self._shown.add(new)

    def show_results(self, sheet: Sheet, area: Area) -> None:
        """Tell the model what the new formulas in these cells come to."""
        self._results[label(sheet, area)] = list(sheet.cells(area))

    def _has_room(self) -> bool:
        room = max(len(self._before), len(self._after)) < MOST_LINES
        self._left_out += not room
        return room

    def _describe(self, cell: Cell) -> str:
        text = one_line(self._quoted(cell), 200)
        return f"={one_line(cell.formula.text, 200)} → {text or '?'}" if cell.formula else text

    def _quoted(self, cell: Cell) -> str:
        """Text is in quotes where it might be taken for something else."""
        text, value = value_text(self.book, cell), self.book.value(cell)
        is_text = isinstance(value, str) and not isinstance(value, Error)
        return f'"{text}"' if is_text and not text[:1].isalpha() else text

    def before(self) -> str:
        return "\n".join(self._before)

    def after(self) -> str:
        lines = [
            line if isinstance(line, str) else f"{line[0]}: {self._describe(line[1])}"
            for line in self._after
            if isinstance(line, str) or not line[1].blank
        ]
        return "\n".join([*lines, tr("… and {count} more", count=self._left_out)] if self._left_out else lines)

    def summary(self) -> str:
        shown = itertools.islice(self._results.items(), 30)
        return "\n".join([*(f"{title} gives {self._list_results(cells)}" for title, cells in shown), *self._notes])

    def _list_results(self, cells: list[tuple[Place, Cell]]) -> str:
        """List the cells' results. A long range gives each once, so that the few which differ stand out."""
        if len(cells) <= _MOST_RESULTS:
            return ", ".join(self._result(*one) for one in cells)
        alike: dict[object, list[tuple[Place, Cell]]] = {}
        for place, cell in cells:
            value = self.book.value(cell)
            alike.setdefault((type(value), value), []).append((place, cell))
        texts = [
            self._result(*same[0]) + f" (in {len(same)} cells)" * (len(same) > 1)
            for same in itertools.islice(alike.values(), _MOST_RESULTS)
        ]
        if len(alike) > _MOST_RESULTS:
            texts[_MOST_RESULTS // 2 :] = ["…", self._result(*cells[-1])]
        return ", ".join(texts)

    def _result(self, place: Place, cell: Cell) -> str:
        return f"{address(*place)}: {one_line(self._quoted(cell), 200) or '(no result)'}"
