"""One worksheet: its rows, and a tree of everything around them."""

import bisect
import copy
import functools
import re
from collections.abc import Callable, Iterator

from lxml import etree

from buddy.office.ooxml.package import Element, add_child, ensure_child, parse, serialize
from buddy.office.xlsx.cells import Cell, Formula, Row, attributes_of
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.merges import Merges
from buddy.office.xlsx.moves import Shift
from buddy.office.xlsx.references import EVERYWHERE, LAST_COLUMN, Area, Place

ORDER = """
    sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges scenarios
    autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations
    hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties cellWatches
    ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture oleObjects controls webPublishItems
    tableParts extLst
"""

_DATA = re.compile(r"<sheetData\s*/>|<sheetData\s*>")
_ROW = re.compile(r"""<row\b(?: r="([0-9]+)")?([^>]*)>""")
_ROOT_PREFIX = re.compile(r"\s*<([\w.-]+):")
_OTHER_ENCODING = re.compile(rb"[^>]*encoding=.(?!utf-8)", re.IGNORECASE)
_PROTECTION = etree.XPath("*[local-name()='sheetProtection'][@sheet='1' or @sheet='true']")
_DECLARATION = re.compile(r"^\ufeff?<\?xml[^>]*>")


class Sheet:
    def __init__(self, name: str, part: str, xml: bytes, most_rows: int = 0) -> None:
        """Parse a sheet. With `most_rows` the rest are left out, for a quick look at a long one."""
        self.name, self.part = name, part
        around, rows = _split(plain_xml(xml))
        self.root = parse(around)
        self.rows = _rows(rows, most_rows)
        self._original = serialize(self.root)
        self.modified = False
        """Whether a row or a cell has changed. Whoever changes one in place sets it."""
        self.changed: set[Place] = set()
        """Cells with new contents, whose dependents are not yet marked stale."""
        self.edited: set[Place] = set()
        """All the cells whose values have changed."""
        self.rearranged = False
        self.erased: list[Cell | Row] = []
        """What has been overwritten or deleted."""
        self.added: set[Place] = set()
        """The cells that were empty until they were written."""
        self.written: set[Cell] = set()
        self.restyled: dict[Place, int] = {}
        """The style that each formatted cell had at first."""
        self.resized: dict[int, float] = {}
        """The width that a column had at first, if an edit has stated another."""
        self.is_set_up = False
        """Whether an edit has said how it prints."""
        self.protection: Element = next(iter(_PROTECTION(self.root)), None)
        self.overwritten_styles: dict[Place, int] = {}
        """On a protected sheet, the styles that cells had before they were written. A style says what is locked."""
        # These spare each edit a walk through the whole sheet. The first two may list more than there is.
        self._formula_rows = {n for n, row in self.rows.items() if row.may_hold("<f")} if "<f" in rows else set()
        self._arrays: list[Formula] = []
        self._last_column: int | None = None
        self._runs: dict[int, Element] = {}
        self._deferred: set[Row] = set()
        """The rows that `formulas` passes over."""
        self._renumbered: dict[int, int] = {}
        """Each row's present number, by the one that deferred formulas know it by."""
        self._unshare()

    def _unshare(self) -> None:
        """Give each cell of a filled range its own formula, so that any one of them can change."""
        first: dict[str, tuple[Place, str]] = {}
        for place, cell, formula in self.formulas():
            self._note_array(cell)
            if formula.attributes.get("t") == "shared":
                group = formula.attributes.get("si", "")
                if formula.text:
                    first.setdefault(group, (place, formula.text))
                else:
                    (row, column), text = first[group]
                    formula.text = tokenizer.copied(text, place[0] - row, place[1] - column)
                formula.attributes = {}

    def defer(self, numbers: list[int]) -> None:
        """Put off rewriting these rows' formulas for inserted rows until they are asked for."""
        self._deferred = {self.rows[number] for number in numbers}
        self._renumbered = {number: number for number in self.rows}
        self._formula_rows.difference_update(numbers)

    def catch_up(self, only: int | None = None) -> None:
        """Rewrite the deferred formulas for where their cells now are, in every row or in only one."""
        for number in () if not self._deferred else [only] if only else self.rows:
            if number in self.rows and self.rows[number] in self._deferred:
                self._deferred.remove(self.rows[number])
                self._formula_rows.add(number)
                for cell in self.rows[number].cells.values():
                    if cell.formula:
                        cell.formula.text = tokenizer.rewritten(cell.formula.text, self._caught_up)

    def _caught_up(self, token: tokenizer.Token) -> tokenizer.Token:
        if token.prefix or not (reference := token.reference):
            return token
        row = self._renumbered[reference.area.top]
        return token.pointing_at(reference._replace(area=reference.area._replace(top=row, bottom=row)))

    def get(self, row: int, column: int) -> Cell | None:
        if self._deferred and row > 0:
            self.catch_up(row)
        return self.rows[row].cells.get(column) if row in self.rows else None

    def row(self, number: int) -> Row:
        """Return a row that is about to be changed, and create it if it is missing."""
        self.catch_up(number)
        self.modified = True
        self._formula_rows.add(number)
        if number not in self.rows:
            self.rows[number] = Row(number)
        return self.rows[number]

    def put(self, row: int, column: int, cell: Cell) -> None:
        """Write a cell, as an edit does and a calculation does not."""
        if self.protection is not None:
            self.overwritten_styles.setdefault((row, column), self.style_at(row, column))
        cells = self.row(row).cells
        if (old := cells.get(column)) and not old.blank:
            self.erased.append(old)
        else:
            self.added.add((row, column))
        cells[column] = cell
        self.written.add(cell)
        self.changed.add((row, column))
        self._note_array(cell)
        if self._last_column and not cell.blank:
            self._last_column = max(self._last_column, column)

    def _note_array(self, cell: Cell) -> None:
        if (formula := cell.formula) and ((formula.array and formula.array.size > 1) or formula.spills):
            self._arrays.append(formula)

    def shift(self, shift: Shift) -> None:
        """Move the cells for rows or columns that come or go. Formulas keep their text."""
        if shift.rows:
            self._shift_rows(shift)
        else:
            line = functools.cache(shift.line)
            for row in self.rows.values():
                moving = {column: row.cells.pop(column) for column in list(row.cells) if column >= shift.at}
                row.cells.update({new: cell for column, cell in moving.items() if (new := line(column))})
                self.erased += [cell for column, cell in moving.items() if not line(column)]
        for _, _, formula in self.formulas():
            formula.array = formula.array and shift.area(formula.array)
        self.changed, self.edited, self.added = (
            set(filter(None, map(shift.place, places))) for places in (self.changed, self.edited, self.added)
        )
        self.restyled = {to: style for place, style in self.restyled.items() if (to := shift.place(place))}
        if not shift.rows:
            self.resized = {moved: width for at, width in self.resized.items() if (moved := shift.line(at))}
        self.modified = self.rearranged = True
        self._last_column = None

    def _shift_rows(self, shift: Shift) -> None:
        numbers = sorted(self.rows)
        moving = numbers[bisect.bisect_left(numbers, shift.at) :]
        rows, taken = list(map(self.rows.pop, moving)), 0
        for first, last, step in shift.runs():
            start, end = bisect.bisect_left(moving, first), bisect.bisect_right(moving, last)
            self.erased += rows[taken:start]
            self.rows.update(zip(map(step.__add__, moving[start:end]), rows[start:end], strict=True))
            taken = max(start, end)
            if self._deferred:  # then it is an insertion, which has one run
                self._renumbered = {old: now + step * (now >= first) for old, now in self._renumbered.items()}
        self.erased += rows[taken:]
        self._formula_rows = set(filter(None, map(shift.line, self._formula_rows)))

    def erased_cells(self) -> Iterator[Cell]:
        for gone in self.erased:
            yield from gone.cells.values() if isinstance(gone, Row) else [gone]

    def reindex(self) -> None:
        """Look for merged cells and columns' settings afresh, once their elements have been moved."""
        self.__dict__.pop("merges", None)
        self._runs.clear()

    def cells(self, area: Area) -> Iterator[tuple[Place, Cell]]:
        """Yield the cells that exist in the area, in reading order."""
        numbers = area.rows if area.height < len(self.rows) else sorted(filter(area.rows.__contains__, self.rows))
        for number in numbers:
            cells = self.rows[number].cells if number in self.rows else {}
            for column in area.columns if area.width < len(cells) else sorted(cells):
                if column in cells and area.left <= column <= area.right:
                    yield (number, column), cells[column]

    def formulas(self, area: Area = EVERYWHERE) -> Iterator[tuple[Place, Cell, Formula]]:
        listed = self._formula_rows
        for number in list(filter(listed.__contains__, area.rows)) if area.height < len(listed) else sorted(listed):
            if area.top <= number <= area.bottom:
                row = self.rows[number]
                cells = row.cells.items() if row.may_hold("<f") else ()
                if found := [((number, at), cell, cell.formula) for at, cell in cells if cell.formula]:
                    yield from (one for one in found if area.left <= one[0][1] <= area.right)
                else:
                    listed.discard(number)

    def array_formulas(self) -> list[Formula]:
        """Return the formulas that fill several cells."""
        return [
            formula
            for formula in dict.fromkeys(self._arrays)
            if formula.array and formula.array.size > 1
            if (cell := self.get(*formula.array.corner)) and cell.formula is formula
        ]

    def arrays(self) -> list[Area]:
        return [formula.array for formula in self.array_formulas() if formula.array]

    @functools.cached_property
    def merges(self) -> Merges:
        return Merges(self.root, ORDER)

    def merged(self, area: Area = EVERYWHERE) -> list[Area]:
        return self.merges.overlapping(area)

    def last_row(self) -> int:
        """Return the last row with a value or a formula. Formats often reach much further."""
        return next((number for number in sorted(self.rows, reverse=True) if _filled(self.rows[number])), 1)

    def last_column(self) -> int:
        if self._last_column is None:
            self._last_column = max((max(_filled(row), default=1) for row in self.rows.values()), default=1)
        return self._last_column

    def used(self) -> Area:
        """Return the cells from A1 to the last row and column that hold something."""
        return Area(1, 1, self.last_row(), self.last_column())

    def style_at(self, row: int, column: int) -> int:
        """Return a cell's style. An empty cell shows its row's or its column's."""
        if cell := self.get(row, column):
            return cell.style
        if row in self.rows and self.rows[row].attributes.get("customFormat") in ("1", "true"):
            return int(self.rows[row].attributes.get("s", 0))
        return int(self.column_settings(column).get("style", 0))

    def column_settings(self, column: int) -> dict[str, str]:
        if column not in self._runs:
            runs = self.root.iterfind("{*}cols/{*}col")
            self._runs[column] = next(
                (run for run in runs if int(run.get("min")) <= column <= int(run.get("max"))), None
            )
        return {} if self._runs[column] is None else dict(self._runs[column].attrib)

    def column(self, column: int) -> Element:
        """Return a column's own settings, to change. It is cut out of any run of columns that share theirs."""
        runs = ensure_child(self.root, "cols", ORDER)
        run = next((run for run in runs if int(run.get("min")) <= column <= int(run.get("max"))), None)
        if run is None:
            run = add_child(runs, "col", min=column, max=column, width=self.default_width)
        for low, high in ((int(run.get("min")), column - 1), (column + 1, min(int(run.get("max")), LAST_COLUMN))):
            if low <= high:
                runs.append(rest := copy.copy(run))
                rest.attrib.update({"min": str(low), "max": str(high)})
        run.attrib.update({"min": str(column), "max": str(column)})
        self._runs.clear()
        runs[:] = sorted(runs, key=lambda run: int(run.get("min")))
        return run

    @property
    def default_width(self) -> float:
        settings = self.root.find("{*}sheetFormatPr")
        return float(9.14 if settings is None else settings.get("defaultColWidth", 9.14))

    @functools.cached_property
    def default_height(self) -> float:
        settings = self.root.find("{*}sheetFormatPr")
        return float(15 if settings is None else settings.get("defaultRowHeight", 15)) or 15

    @property
    def needs_saving(self) -> bool:
        return self.modified or serialize(self.root) != self._original

    def xml(self, adapt: Callable[[Row], Row] = lambda row: row) -> bytes:
        if self.modified and (dimension := self.root.find("{*}dimension")) is not None:
            dimension.set("ref", str(self._extent(dimension.get("ref", "A1"))))
        rows = "".join([adapt(self.rows[number]).xml(number) for number in sorted(self.rows)])
        return serialize(self.root).replace(b"<sheetData/>", f"<sheetData>{rows}</sheetData>".encode(), 1)

    def _extent(self, stated: str) -> Area:
        """Some readers stop where this ends, so it may be too large but never too small."""
        try:
            right = Area.parse(stated).right
        except ValueError:
            right = 1
        parsed = (max(row.cells, default=1) for row in self.rows.values() if row.parsed)
        return Area(1, 1, max(self.rows, default=1), max(right, max(parsed, default=1)))


def _filled(row: Row) -> list[int]:
    """Return the columns in which the row holds something."""
    may_be_filled = any(map(row.may_hold, ("<v", "<f", "<is")))
    return [column for column, cell in row.cells.items() if not cell.blank] if may_be_filled else []


def plain_xml(xml: bytes) -> str:
    """Return the part as Excel writes it: in UTF-8, with no comments, CDATA or prefix on its own elements."""
    if b"<!" in xml or b"\0" in xml[:4] or _OTHER_ENCODING.match(xml):
        root = parse(xml)
        etree.strip_tags(root, etree.Comment)
        xml = serialize(root)
    text = _DECLARATION.sub("", xml.decode()).lstrip("\ufeff")
    if prefixed := _ROOT_PREFIX.match(text):
        prefix = prefixed[1]
        text = text.replace(f"<{prefix}:", "<").replace(f"</{prefix}:", "</")
        text = re.sub(r"""\sxmlns=["'][^"']*/spreadsheetml/2006/main["']""", "", text)
        text = re.sub(rf"""xmlns:{prefix}=(["'][^"']*["'])""", r"\g<0> xmlns=\1", text)
    return text


def _split(text: str) -> tuple[str, str]:
    start = _DATA.search(text)
    if not start:
        raise ValueError("a worksheet has no sheetData")
    end = start.end() if start[0].endswith("/>") else text.rindex("</sheetData>")
    after = text[end:].removeprefix("</sheetData>")
    return f"{text[: start.start()]}<sheetData/>{after}", text[start.end() : end]


def _rows(xml: str, most: int) -> dict[int, Row]:
    rows, number, pieces = {}, 0, _ROW.split(xml, most and most + 1)
    if most:
        del pieces[3 * most + 1 :]
    for stated, tag, inside in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        attributes = _row_attributes(tag).copy()
        number = int(stated or attributes.pop("r", number + 1))
        if number in rows:
            raise ValueError(f"row {number} is there twice")
        rows[number] = Row(number, attributes, "" if tag.endswith("/") else inside[: inside.rindex("</row")])
    return rows


@functools.lru_cache(256)
def _row_attributes(tag: str) -> dict[str, str]:
    """Leaves out `spans`, a hint of which columns are used that an edit would make wrong."""
    return {name: value for name, value in attributes_of(tag).items() if name != "spans"}
