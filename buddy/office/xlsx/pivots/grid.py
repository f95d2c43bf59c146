"""Writes a pivot table's items and figures into its cells. Its fixed captions and its formats stay as they are."""

import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.xlsx import layout, resizing, tables, text_fit
from buddy.office.xlsx.cells import Cell, Value, decoded
from buddy.office.xlsx.display import DISPLAYED_BUILT_IN, displayed
from buddy.office.xlsx.moves import Axis as Direction
from buddy.office.xlsx.pivots import captions
from buddy.office.xlsx.pivots.axes import Axis, Line, repeats
from buddy.office.xlsx.pivots.cache import Cache
from buddy.office.xlsx.pivots.definitions import VALUES, Pivot, Unworkable, all_pivots, flag, slicers_of
from buddy.office.xlsx.pivots.figures import Figures
from buddy.office.xlsx.pivots.source import Day
from buddy.office.xlsx.references import Area, Place, address
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.styles import CellFormat
from buddy.office.xlsx.workbook import Workbook

BAND = CellFormat(bold=True, fill="#DDEBF7")
"""How the style that we give a new pivot table shows its headings and grand total."""
_MOST_CELLS = 1_000_000
_WIDEST = 60


class Grid:
    def __init__(self, book: Workbook, pivot: Pivot, cache: Cache, *, is_new: bool = False) -> None:
        """Take note of the table as it is, before the cache changes."""
        self._book, self.pivot, self._cache, self._is_new = book, pivot, cache, is_new
        self._sheet, self._area = book.sheet(pivot.sheet_name), pivot.area
        self._axes = Axis(pivot, 0), Axis(pivot, 1)
        self._heads = [int(pivot.location.get(name, 0)) for name in ("firstDataRow", "firstDataCol")]
        """How many rows and columns come before the figures."""
        self._old = [axis.stored() for axis in self._axes]
        self._label_columns = self._axes[0].label_columns()
        self._labels: dict[Element, Value] = {}
        self._words = captions.for_texts([pivot.root.get("dataCaption", "")])
        with contextlib.suppress(IndexError):  # some programs list items that the cache lacks
            self._learn_words()

    def write(self, report: Report) -> None:
        """Work the table out and write it. Raises Unworkable before any change."""
        self._check()
        self._read_labels()
        sliced = {slicer.get("sourceName") for slicer in slicers_of(self._book, [self.pivot])}
        figures = Figures(self.pivot, self._cache, sliced)
        rows, columns = lines = [axis.lines(figures) for axis in self._axes]
        old = self._area
        area = old._replace(
            bottom=old.top + self._heads[0] + len(rows) - 1, right=old.left + self._heads[1] + len(columns) - 1
        )
        self._check_room(area)
        cells = dict(itertools.chain(self._fixed(), self._headings(rows, columns), self._body(figures, rows, columns)))
        style_of = self._styles(rows, columns)
        for place in area.places():
            own = place[0] - area.top, place[1] - area.left
            self._put(place, cells.get(own), style_of(*own), report)
        for place in (place for part in old.without(area) for place in part.places()):
            self._put(place, None, 0, report)
        for place, page in zip(self.pivot.choice_cells(), self.pivot.pages, strict=False):
            self._write_choice(place, page, report)
        for axis, own_lines in zip(self._axes, lines, strict=True):
            axis.store(own_lines)
        self.pivot.location.set("ref", str(area))
        if not self._is_new and area.bottom != old.bottom:
            self._follow(old, area, sum(line.kind == "grand" for line in rows), report)

    def drop_outdated_layout(self) -> None:
        """Remove the lists of rows and columns if they cite items that have moved, where Excel is to make them anew."""
        if self._old != [axis.stored() for axis in self._axes]:
            for listing in self.pivot.root.findall("{*}rowItems") + self.pivot.root.findall("{*}colItems"):
                self.pivot.root.remove(listing)

    def _check(self) -> None:
        pivot, (rows, columns) = self.pivot, self._axes
        used = {*rows.fields, *columns.fields, *(int(one.get("fld")) for one in (*pivot.values, *pivot.pages))}
        if used & self._cache.lost:
            raise Unworkable("a field whose column was deleted")
        if flag(pivot.root, "mergeItem") or self._sheet.merged(self._area):
            raise Unworkable("merged labels")
        on_axes = {*rows.fields, *columns.fields, *(int(page.get("fld")) for page in pivot.pages)} - {VALUES}
        has_items = all(pivot.items(field) and field in self._cache.number_of for field in on_axes)
        has_room = self._heads[0] >= len(columns.fields) and self._heads[1] > max(rows.label_columns(), default=-1)
        if not (has_items and has_room and (self._is_new or self._old[0]) and (pivot.values or not columns.fields)):
            raise Unworkable("a layout that Excel has yet to make")

    def _check_room(self, area: Area) -> None:
        sheet = self._sheet
        if not area.on_sheet or area.size > _MOST_CELLS:
            problem = f"The pivot table would have {area.height:,} rows and {area.width:,} columns."
            raise DocumentError(f"{problem} Use fields with fewer values, or group the dates.", "bad_arguments")
        others = [
            one.area
            for one in all_pivots(self._book)
            if one.sheet_name == sheet.name and one.root is not self.pivot.root
        ]
        blocks = [*others, *sheet.merged(area), *(table.area for table in tables.tables_of(self._book, sheet))]
        filled = (
            address(*place) for part in area.without(self._area) for place, cell in sheet.cells(part) if not cell.blank
        )
        if obstacle := next((str(one) for one in blocks if one.overlap(area)), "") or next(filled, ""):
            problem = f"The pivot table {self.pivot.name} needs {label(sheet, area)}, and would overwrite {obstacle}."
            raise DocumentError(f"{problem} Make room in the same call, with insert_rows or insert_columns.")

    def _read_labels(self) -> None:
        pivot = self.pivot
        for field in {*pivot.axes[0], *pivot.axes[1], *(int(page.get("fld")) for page in pivot.pages)} - {VALUES}:
            values = self._cache.item_values(field)
            for item in pivot.items(field):
                if "x" in item.attrib:
                    self._labels[item] = decoded(item.get("n")) if "n" in item.attrib else values[int(item.get("x"))]

    def _learn_words(self) -> None:
        """Take over the words for totals and blanks that the cells show, since Excel wrote them in its own language."""
        self._read_labels()
        learnt: dict[str, str] = {}
        for number, lines in enumerate(self._old):
            for index, line in enumerate(lines):
                row, column = self._label_place(number, index, max(len(line.path) - 1, 0))
                text = self._book.value(self._sheet.get(self._area.top + row, self._area.left + column))
                if not isinstance(text, str):
                    continue
                has_values = VALUES in self._axes[number].fields[len(line.path) :]
                if line.kind == "grand" and not has_values:
                    learnt["grand_total"] = text
                elif line.kind == "grand" and (name := self._value_name(line.value)) in text:
                    learnt["total_of"] = text.replace(name, "{}", 1)
                elif line.kind == "default" and not has_values and (name := self._text(line.path[-1])) in text:
                    learnt["subtotal"] = text.replace(name, "{}", 1)
                elif line.kind == "data" and line.path and self._labels.get(line.path[-1], "") is None:
                    learnt["blank"] = text
        self._words = self._words._replace(**learnt)  # type: ignore[arg-type]

    def _label_place(self, axis: int, index: int, depth: int) -> Place:
        """Return where a line shows one of its items, counting from the table's corner."""
        if axis:
            return self._heads[0] - max(len(self._axes[1].fields), 1) + depth, self._heads[1] + index
        return self._heads[0] + index, (self._label_columns or [0])[depth]

    def _value_name(self, number: int) -> str:
        settings = self.pivot.values[number]
        return decoded(settings.get("name", "")) or self._cache.name(int(settings.get("fld")))

    def _label(self, step: Element | int) -> Value:
        value = self._value_name(step) if isinstance(step, int) else self._labels[step]
        return self._words.blank if value is None else value

    def _text(self, step: Element | int) -> str:
        value = self._label(step)
        code = DISPLAYED_BUILT_IN[14] if isinstance(value, Day) else "General"
        return displayed(value, code, from_1904=self._book.epoch.year == 1904)

    def _fixed(self) -> Iterator[tuple[Place, Value]]:
        """Yield the captions that do not depend on the items."""
        area, first_label_row = self._area, self._heads[0] - len(self._axes[1].fields)
        for (row, column), cell in self._sheet.cells(area):
            own, value = (row - area.top, column - area.left), self._book.value(cell)
            is_above = own[0] < (first_label_row if own[1] >= self._heads[1] else self._heads[0])
            if value is not None and (is_above or (own[1] < self._heads[1] and not self._axes[0].fields)):
                yield own, self._cache.renamed.get(str(value), value)

    def _headings(self, *lines: list[Line]) -> Iterator[tuple[Place, Value]]:
        for number, axis in enumerate(self._axes):
            filled_down = [not number and self._repeats_labels(field) for field in axis.fields]
            for index, (line, repeated) in enumerate(zip(lines[number], repeats(lines[number]), strict=True)):
                last = len(line.path) - 1
                for depth, step in enumerate(line.path if line.kind != "blank" else ()):
                    if depth >= repeated or filled_down[depth]:
                        yield self._label_place(number, index, depth), self._label(step)
                if line.kind in ("default", "grand"):
                    yield self._label_place(number, index, max(last, 0)), self._total_label(axis, line)

    def _repeats_labels(self, field: int) -> bool:
        found = () if field == VALUES else self.pivot.fields[field].iterfind(".//*[@fillDownLabels]")
        return any(flag(settings, "fillDownLabels") for settings in found)

    def _total_label(self, axis: Axis, line: Line) -> str:
        name = self._value_name(line.value) if VALUES in axis.fields[len(line.path) :] else ""
        if line.kind == "default":
            item = self._text(line.path[-1])
            return f"{item} {name}" if name else self._words.subtotal.replace("{}", item)
        return (
            self._words.total_of.replace("{}", name)
            if name
            else self.pivot.root.get("grandTotalCaption", self._words.grand_total)
        )

    def _body(self, figures: Figures, rows: list[Line], columns: list[Line]) -> Iterator[tuple[Place, Value]]:
        across = [(at, line.items, line.value) for at, line in enumerate(columns, self._heads[1])]
        for row, line in enumerate(rows if self.pivot.values else (), self._heads[0]):
            items = line.items
            for column, others, value in across if self._axes[0].shows_figures(line) else ():
                yield (row, column), figures.figure(items, others, line.value or value)

    def _styles(self, rows: list[Line], columns: list[Line]) -> Callable[[int, int], int]:
        """Return what gives each cell the style that it had, or else the usual one of the cells with its role."""

        def keys(lines: list[Line], heads: int) -> list[tuple[Hashable, Hashable]]:
            return [*((index, index) for index in range(heads)), *((line, line.role) for line in lines)]

        own: dict[Hashable, int] = {}
        alike: dict[Hashable, Counter[int]] = defaultdict(Counter)
        for row, (line, role) in enumerate(keys(self._old[0], self._heads[0]), self._area.top):
            for column, (other, other_role) in enumerate(keys(self._old[1], self._heads[1]), self._area.left):
                own[line, other] = style = self._sheet.style_at(row, column)
                alike[role, other_role][style] += 1
        usual = {} if self._is_new else {roles: counts.most_common(1)[0][0] for roles, counts in alike.items()}
        down, across = keys(rows, self._heads[0]), keys(columns, self._heads[1])

        def style_of(row: int, column: int) -> int:
            (line, role), (other, other_role) = down[row], across[column]
            if (role, other_role) not in usual:
                usual[role, other_role] = self._fresh_style(line, other)
            return usual[role, other_role] if self._is_new else own.get((line, other), usual[role, other_role])

        return style_of

    def _fresh_style(self, row: Hashable, column: Hashable) -> int:
        """Return a new cell's style. `row` and `column` are lines, or numbers of those before the figures."""
        styles, style = self._book.styles, 0
        if self._is_new:
            kind = row.kind if isinstance(row, Line) else "grand"
            style = styles.formatted(0, BAND if kind == "grand" else CellFormat(bold=True)) if kind != "data" else 0
            side = "left" if isinstance(column, int) else "right" if isinstance(row, int) else None
            style = styles.formatted(style, CellFormat.model_validate({"align": side}))
        if isinstance(row, Line) and isinstance(column, Line) and self.pivot.values:
            return styles.with_format_id(style, int(self.pivot.values[row.value or column.value].get("numFmtId", 0)))
        return style

    def _put(self, place: Place, value: Value, style: int, report: Report) -> None:
        book, sheet, old = self._book, self._sheet, self._sheet.get(*place)
        if isinstance(value, Day) and not book.styles.is_date(style):
            style = book.styles.with_number_format(style, "yyyy-mm-dd" if value.is_integer() else "yyyy-mm-dd hh:mm")
        (cell := Cell(style)).store(float(value) if isinstance(value, Day) else value)
        was, now = book.value(old), book.value(cell)
        if (type(was), was) != (type(now), now):
            report.changed(sheet, place, old, cell)
            sheet.put(*place, cell)
            if isinstance(value, str):
                layout.widen(sheet, place[1], min(round(text_fit.needed_width(book, cell) + 2), _WIDEST))
        elif old and old.style != style:
            old.style, sheet.modified = style, True
        elif style and not old:
            sheet.row(place[0]).cells[place[1]] = cell

    def _write_choice(self, place: Place, page: Element, report: Report) -> None:
        listed, words = self.pivot.items(int(page.get("fld"))), self._words
        items = [item for item in listed if "x" in item.attrib]
        shown = (
            [listed[int(page.get("item"))]] if "item" in page.attrib else [one for one in items if not flag(one, "h")]
        )
        choice: Value = words.everything if len(shown) == len(items) else words.several
        old, name = (self._book.value(self._sheet.get(place[0], place[1] - step)) for step in (0, 1))
        if len(shown) == 1 and ("item" in page.attrib or items[1:]):
            choice = self._label(shown[0])
        elif str(old).startswith("(") and old not in (words.everything, words.several, words.blank):
            choice = old  # it is in a language that we lack
        self._put(place, choice, self._sheet.style_at(*place), report)
        left = place[0], place[1] - 1
        self._put(left, self._cache.renamed.get(str(name), name), self._sheet.style_at(*left), report)

    def _follow(self, old: Area, new: Area, totals: int, report: Report) -> None:
        """Make the charts and formulas that read all of its rows, with or without the total, still do so."""
        first = old.top + self._heads[0]
        for left_out in sorted({0, totals}, reverse=new.bottom < old.bottom):
            was, now = (area._replace(top=first, bottom=area.bottom - left_out) for area in (old, new))
            if was.height > 0 and now.height > 0:
                resizing.follow(self._book, self._sheet, resizing.Resize(Direction(rows=True), was, now), report)
