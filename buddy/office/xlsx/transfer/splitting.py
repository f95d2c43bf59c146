"""Makes a workbook for each value of a list's column. Each has its own rows, and nothing that tells of the others.

The sheet is first copied alone, and cleared of all that could. Each part is that copy, less the others' rows."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, discard, zipped
from buddy.office.xlsx import attachments, calculation, geometry, layout, lists, tables
from buddy.office.xlsx.cells import Cell, Formula
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.operations import shifting
from buddy.office.xlsx.references import EVERYWHERE, Area, Place, address, stacked
from buddy.office.xlsx.report import Report, some, value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.sweep import sweep
from buddy.office.xlsx.workbook import Workbook

_FOOTER_ROWS = 30
_DATE = re.compile(r"(?<![0-9,.])(?:19|20)[0-9]{2}(?:[-/.]?[0-9]{1,2}){0,2}(?![0-9,])")
_AMOUNT = re.compile(r"[0-9][0-9,.]+[0-9]|[0-9] *[万亿元kKM]|[壹贰叁肆伍陆柒捌玖]")
_SEARCHING = {"OFFSET", "INDIRECT", "ANCHORARRAY"}


class Part(NamedTuple):
    value: str
    rows: int
    data: bytes


class Splitter:
    def __init__(self, book: Workbook, area: Area, column: int) -> None:
        """`book` is a copy that has only the list's sheet, and is changed. `area` starts at the headings."""
        self._book, self._sheet, self._area = book, book.sheet(None), area
        self._top = max([area.top, *(one.bottom for one in self._sheet.merged(area._replace(bottom=area.top)))]) + 1
        self.groups = self._grouped(column)
        """The rows of each value."""
        if not self.groups:
            raise DocumentError(f"{area} has no rows under its headings.", "bad_arguments")
        self._rows = {row: value for value, rows in self.groups.items() for row in rows}
        self._body = area._replace(top=self._top, bottom=max(self._rows))
        self._owners: dict[str, set[str]] = defaultdict(set)
        self._dropped: set[Place] = set()
        self._frozen = 0

    def _grouped(self, column: int) -> dict[str, list[int]]:
        book, sheet, area = self._book, self._sheet, self._area
        keys: dict[int, str] = {}
        end, is_unbroken, heading = 0, True, value_text(book, sheet.get(area.top, column)).strip()
        for row in range(self._top, min(area.bottom, sheet.last_row()) + 1):
            filled = self._filled(row)
            merged = next(iter(sheet.merged(Area.of(row, column))), Area.of(row, column))
            key = value_text(book, sheet.get(*merged.corner)).strip() if merged.left == column else ""
            if not filled or lists.is_total(book, sheet, area, row) or (key and key == heading):
                is_unbroken = not keys
                continue
            keys[row] = key
            # After a gap or a total come either more rows, or remarks such as who signed the list.
            has_figures = any(cell.kind == "n" and not book.styles.is_date(cell.style) for cell in filled)
            if is_unbroken or (key and has_figures) or 2 * len(filled) > area.width + 1:
                end, is_unbroken = row, True
        known = {key.casefold(): key for row, key in reversed(keys.items()) if row <= end}
        groups: dict[str, list[int]] = defaultdict(list)
        for row, key in keys.items():
            if row <= end or (key and key.casefold() in known):
                groups[known[key.casefold()]].append(row)
        return groups

    def _filled(self, row: int) -> list[Cell]:
        cells = self._sheet.cells(self._area._replace(top=row, bottom=row))
        return [cell for _, cell in cells if value_text(self._book, cell)]

    def parts(self, report: Report) -> list[Part]:
        self._note_owners()
        read = self._prepare_rows()
        self._prepare_surroundings(read)
        self._prepare_attachments(report)
        texts = {place: self._readers(self._text(cell)) for place, cell in self._surroundings() if not cell.blank}
        parts = [Part(value, len(rows), self._part(value, texts)) for value, rows in self.groups.items()]
        if skipped := [str(row) for row in self._body.rows if row not in self._rows and self._filled(row)]:
            report.note(f"These rows are subtotals or headings, and are in no file: {some(skipped, 12)}.")
        if self._frozen:
            report.note(f"{self._frozen} formula(s) that read other rows became values in the new files.")
        if self._dropped:
            cells = some([str(area) for area in stacked([Area.of(*place) for place in self._dropped])], 8)
            report.note(f"Left out, since they lie outside the list and may tell of others: {cells}.")
        if any(not geometry.column_width(self._sheet, column) for column in self._area.columns):
            report.note("The list has hidden columns, and each file has its own rows of them. Tell the user.")
        return parts

    def _note_owners(self) -> None:
        for (row, _), cell in self._sheet.cells(self._body):
            if row in self._rows and cell.kind != "n" and len(text := value_text(self._book, cell).strip()) > 1:
                self._owners[text].add(self._rows[row])
        self._owners = {text: owners for text, owners in self._owners.items() if len(owners) == 1}
        self._owners |= {value: {value} for value in self.groups if value}

    def _readers(self, text: str) -> set[str]:
        """Return the values whose files may have a text: all, unless it names what only one of them has."""
        found = (name for name in self._owners if name in text)
        named = (name for name in found if re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", text))
        return set(self.groups).intersection(*map(self._owners.__getitem__, named))

    def _text(self, cell: Cell) -> str:
        if cell.formula:
            return " ".join(token.text for token in tokenizer.tokens(cell.formula.text) if token.kind == "string")
        return value_text(self._book, cell) if cell.kind != "n" else ""

    def _prepare_rows(self) -> set[Area]:
        """Turn formulas that read other rows into values, and return the cells above the list that the rest read."""
        sheet, read = self._sheet, set[Area]()
        for area in sheet.merged(self._body):
            first = sheet.get(*area.corner)
            if first and len({self._rows.get(row) for row in area.rows}) > 1:  # each part needs the value
                sheet.merges.remove(area)
                for row in area.rows:
                    sheet.row(row).cells[area.left] = self._as_value(first)
        for (row, column), cell, formula in list(sheet.formulas(self._body._replace(top=1))):
            found = tokenizer.tokens(formula.text)
            if formula.array and formula.array.size > 1:
                for (down, across), part in list(sheet.cells(formula.array)):
                    sheet.row(down).cells[across] = self._as_value(part)
            elif row >= self._top and all(self._stays_in_its_row(token, row) for token in found):
                read.update(one.reference.area for one in found if one.reference and one.reference.area.top != row)
            elif row >= self._area.top:
                if not cell.content:
                    advice = "Ask the user to open and save the file in Excel first."
                    raise DocumentError(f"The formula in {address(row, column)} has no result. {advice}")
                sheet.row(row).cells[column] = self._as_value(cell)
                self._frozen += row in self._rows
        for row in self._rows:
            sheet.rows[row].attributes.pop("hidden", None)
        return read

    def _as_value(self, cell: Cell) -> Cell:
        if not cell.formula and cell.kind != "str":
            return cell.copy()
        (copied := Cell(cell.style)).store(self._book.value(cell))
        return copied

    def _stays_in_its_row(self, token: Token, row: int) -> bool:
        if token.reference:
            area = token.reference.area
            is_a_setting = area.bottom < self._area.top and not any(self._sheet.formulas(area))
            return self._body._replace(top=row, bottom=row).covers(area) or is_a_setting
        if token.kind == "string":
            return self._owners.get(token.text[1:-1], {self._rows.get(row)}) == {self._rows.get(row)}
        return "#this row" in token.text.lower() if token.kind == "table" else not _is_indirect(token)

    def _surroundings(self) -> Iterator[tuple[Place, Cell]]:
        """Yield the cells above the headings, beside the list and under it."""
        for area in EVERYWHERE.without(self._body._replace(top=self._area.top)):
            yield from self._sheet.cells(area)

    def _prepare_surroundings(self, read: set[Area]) -> None:
        """Keep titles, remarks and the totals that can be worked out afresh. Any other figure may be of the others."""
        book, sheet, body = self._book, self._sheet, self._body
        for (row, column), cell in list(self._surroundings()):
            value, own = book.value(cell), body._replace(left=column, right=column)
            is_beside = self._area.top <= row <= body.bottom or (row > body.bottom and column not in body.columns)
            if cell.blank:
                continue
            if is_beside or row > body.bottom + _FOOTER_ROWS:
                self._drop(sheet, (row, column))
            elif (
                cell.formula
                and not cell.formula.array
                and all(map(self._reads_all_rows, tokenizer.tokens(cell.formula.text)))
            ):
                cell.store(None)
            elif row > body.bottom and isinstance(value, float) and value and math.isclose(value, self._sum(own)):
                sheet.row(row).cells[column] = Cell(cell.style, formula=Formula(f"SUM({own})"))
            elif cell.formula or not (any(area.holds(row, column) for area in read) or self._is_harmless(cell)):
                self._drop(sheet, (row, column))

    def _reads_all_rows(self, token: Token) -> bool:
        if not token.reference:
            return not _is_indirect(token)
        area, body = token.reference.area, self._body
        return not area.overlap(body) or (area.top <= min(self._rows) and area.bottom >= body.bottom)

    def _sum(self, column: Area) -> float:
        values = (self._book.value(cell) for (row, _), cell in self._sheet.cells(column) if row in self._rows)
        return math.fsum(value for value in values if isinstance(value, float))

    def _is_harmless(self, cell: Cell) -> bool:
        value = self._book.value(cell)
        return (
            not _AMOUNT.search(_DATE.sub("", value))
            if isinstance(value, str)
            else self._book.styles.is_date(cell.style)
        )

    def _drop(self, sheet: Sheet, place: Place) -> None:
        if (cell := sheet.get(*place)) and not cell.blank:
            self._dropped.add(place)
            sheet.put(*place, Cell(cell.style))

    def _prepare_attachments(self, report: Report) -> None:
        book, sheet, body = self._book, self._sheet, self._body
        for area in EVERYWHERE.without(body):
            attachments.clear_remarks(book, sheet, area)
        for name in [name for name in book.defined_names if not name.get("name").startswith("_xlnm.")]:
            discard(name)
        for table in tables.tables_of(book, sheet):
            if not (table.area.overlap(body) and self._area.covers(table.body)):
                tables.remove(book, sheet, table)
            for formula in list(table.root.iter("{*}calculatedColumnFormula", "{*}filterColumn")):
                found = tokenizer.tokens(formula.text or "")
                if not found or not all(
                    self._stays_in_its_row(token, body.top) and token.kind != "string" for token in found
                ):
                    formula.getparent().remove(formula)
        for criteria in sheet.root.findall("{*}autoFilter/*"):
            criteria.getparent().remove(criteria)
        for rule in attachments.rules_of(sheet):
            found = tuple(token for text in rule.itertext() for token in tokenizer.tokens(text))
            if any(map(_is_indirect, found)) or (rule.get("type") == "list" and any(one.reference for one in found)):
                discard(rule)
        for anchor in _anchors(book, sheet):
            is_picture = anchor.find("{*}pic") is not None and anchor.find("{*}from") is not None
            if not is_picture or geometry.cells_under(sheet, anchor).left > body.right + 1:
                anchor.getparent().remove(anchor)
                report.note("Charts, shapes and what lies beside the list were left out.")

    def _part(self, value: str, readers: dict[Place, set[str]]) -> bytes:
        body, own = self._body, set(self.groups[value])
        book = self._copy(own)
        sheet, scratch = book.sheet(None), Report(book)
        for place, allowed in readers.items():
            if value not in allowed:
                self._drop(sheet, place)
        for element in [*attachments.rules_of(sheet), *sheet.root.findall("{*}headerFooter/*")]:
            words = " ".join([*element.itertext(), *(element.get(name, "") for name in ("prompt", "error"))])
            if value not in self._readers(re.sub("&[LCR]", " ", words)):
                discard(element)
        for anchor in _anchors(book, sheet):
            if (top := int(anchor.findtext("{*}from/{*}row")) + 1) in body.rows and top not in own:
                anchor.getparent().remove(anchor)
        edges = sorted([body.top - 1, *own, body.bottom + 1])
        if others := [f"{above + 1}-{below - 1}" for above, below in itertools.pairwise(edges) if below > above + 1]:
            shifting.delete_rows(book, shifting.DeleteRows(rows=[*others]), scratch)
        for _, cell, formula in sheet.formulas():
            formula.stale |= not cell.content
        sheet.changed.update(
            (table.area.bottom, at)
            for table in tables.tables_of(book, sheet)
            for at in table.area.columns
            if table.has_totals
        )
        tables.match_definitions(book, sheet)
        calculation.calculate(book, scratch)
        sheet.modified = True
        sweep(book, scratch)
        layout.freeze(sheet, *layout.frozen(sheet))  # which also scrolls to the top
        return book.save()

    def _copy(self, own: set[int]) -> Workbook:
        """Return the prepared workbook with the others' rows empty, so that a part costs only what it holds."""
        sheet, package = self._sheet, self._book.package
        rows = sheet.rows
        sheet.rows = {number: rows[number] for number in (*own, *(one for one in rows if one not in self._body.rows))}
        members = {part: package.read(part) for part in package.parts} | {sheet.part: sheet.xml()}
        sheet.rows = rows
        return Workbook(zipped(members, compressed=False))


def _is_indirect(token: Token) -> bool:
    """Return whether a token may read cells that it does not name."""
    return token.function in _SEARCHING or (token.kind == "name" and token.text.upper() not in ("TRUE", "FALSE"))


def _anchors(book: Workbook, sheet: Sheet) -> list[Element]:
    return [anchor for part in book.package.related(sheet.part, "drawing") for anchor in book.package.xml(part)]
