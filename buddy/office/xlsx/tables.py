"""Excel's tables. Each keeps its own list of column names, which must always match its header cells."""

import itertools
import re
from dataclasses import dataclass

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import RELATION_ID, Element, Relation, add_child, discard, ensure_child
from buddy.office.xlsx import reference_sites
from buddy.office.xlsx.cells import Cell, Error, Formula, decoded, encoded, number_text
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.references import Area, address
from buddy.office.xlsx.report import value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_COLUMN_ORDER = "calculatedColumnFormula totalsRowFormula xmlColumnPr extLst"
_LONGEST_NAME = 255
_TOTALS = {
    101: "average",
    102: "countNums",
    103: "count",
    104: "max",
    105: "min",
    107: "stdDev",
    109: "sum",
    110: "var",
}
_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*)\]", re.DOTALL)


@dataclass
class Table:
    sheet_name: str
    relation: Relation
    root: Element

    @property
    def name(self) -> str:
        return str(self.root.get("displayName") or self.root.get("name"))

    @property
    def area(self) -> Area:
        return Area.parse(self.root.get("ref"))

    @property
    def has_header(self) -> bool:
        return bool(self.root.get("headerRowCount", "1") != "0")

    @property
    def has_totals(self) -> bool:
        return bool(self.root.get("totalsRowCount", "0") != "0")

    @property
    def body(self) -> Area:
        area = self.area
        return area._replace(top=area.top + self.has_header, bottom=area.bottom - self.has_totals)

    @property
    def columns(self) -> list[Element]:
        return list(self.root.iterfind("{*}tableColumns/{*}tableColumn"))

    @property
    def column_names(self) -> list[str]:
        return [decoded(column.get("name")) for column in self.columns]

    def resize(self, area: Area) -> None:
        self.root.set("ref", str(area))
        if (filtered := self.root.find("{*}autoFilter")) is not None:
            filtered.set("ref", str(area._replace(bottom=area.bottom - self.has_totals)))

    def resolve(self, token: Token, row: int | None) -> Area | None:
        """Return the cells that a reference such as Sales[[#This Row],[Price]] means, for a formula in that row."""
        items, area, body = items_of(token), self.area, self.body
        names = [name.lower() for name in self.column_names]
        wanted = [name.lower() for name in columns_of(token)]
        if not set(wanted) <= set(names):
            return None
        columns = [area.left + names.index(name) for name in wanted] or [area.left, area.right]
        bands = {
            "#all": [area.top, area.bottom],
            "#headers": [area.top],
            "#totals": [area.bottom],
            "#this row": [row] if row else [body.top, body.bottom],
        }
        special = [item.lower() for item in items if item.startswith("#")] or ["#data"]
        rows = [number for item in special for number in bands.get(item, [body.top, body.bottom])]
        return Area(min(rows), min(columns), max(rows), max(columns))


def table_name(token: Token) -> str:
    """Return the table's name in lower case. It is empty for a reference inside the table itself."""
    return token.text.partition("[")[0].lower()


def items_of(token: Token) -> list[str]:
    return [item for item in _ITEM.findall(token.text) if item]


def columns_of(token: Token) -> list[str]:
    return [re.sub("'(.)", r"\1", item) for item in items_of(token) if not item.startswith("#")]


def tables_on(book: Workbook, name: str, part: str) -> list[Table]:
    relations = [relation for relation in book.package.relations(part) if relation.kind == "table"]
    return [Table(name, relation, book.package.xml(relation.part)) for relation in relations]


def tables_of(book: Workbook, sheet: Sheet) -> list[Table]:
    return tables_on(book, sheet.name, sheet.part)


def all_tables(book: Workbook) -> dict[str, Table]:
    """Return the workbook's tables by name, in lower case."""
    parts = book.worksheet_parts().items()
    return {table.name.lower(): table for name, part in parts for table in tables_on(book, name, part)}


def remove(book: Workbook, sheet: Sheet, table: Table) -> None:
    """Remove a table's definition. Its cells stay."""
    discard(sheet.root.find(f"{{*}}tableParts/*[@{RELATION_ID}='{table.relation.id}']"))
    book.package.unrelate(table.relation)


def match_definitions(book: Workbook, sheet: Sheet) -> None:
    """Make each table's definition say what its header and totals cells do. Excel takes a difference for damage."""
    for table in tables_of(book, sheet):
        _match_headers(book, sheet, table)
        for column, element in zip(table.area.columns, table.columns, strict=True):
            if table.has_totals and (table.area.bottom, column) in sheet.changed:
                _match_total(book, table, element, sheet.row(table.area.bottom).cells.setdefault(column, Cell()))


def _match_total(book: Workbook, table: Table, column: Element, cell: Cell) -> None:
    for name in ("totalsRowLabel", "totalsRowFunction"):
        column.attrib.pop(name, None)
    for old in column.findall("{*}totalsRowFormula"):
        column.remove(old)
    value = book.value(cell)
    if not cell.formula and isinstance(value, str) and not isinstance(value, Error):
        column.set("totalsRowLabel", stored_name(value))
    elif not cell.blank:
        cell.formula = cell.formula or Formula(number_text(value) if isinstance(value, float) else str(value).upper())
        own = f"{table.name}[{decoded(column.get('name'))}]"
        function = {f"SUBTOTAL({n},{own})": name for n, name in _TOTALS.items()}.get(cell.formula.text, "custom")
        column.set("totalsRowFunction", function)
        if function == "custom":
            array = {"array": 1} if cell.formula.array else {}
            add_child(column, "totalsRowFormula", _COLUMN_ORDER, **array).text = cell.formula.text


def stored_name(text: str) -> str:
    if len(text.encode("utf-16-le")) > 2 * _LONGEST_NAME:
        raise DocumentError(f"A table's heading or label can have {_LONGEST_NAME} characters at most. Shorten it.")
    return encoded(text).replace("\n", "_x000a_").replace("\t", "_x0009_")


def _match_headers(book: Workbook, sheet: Sheet, table: Table) -> None:
    """Rename each column, in formulas too, after a header cell that has changed."""
    area, old = table.area, table.column_names
    new = list(old)
    for index, column in enumerate(area.columns if table.has_header else ()):
        if (area.top, column) in sheet.changed:
            new[index] = _header_text(book, sheet, table, column, new)
    if new == old:
        return
    if len({name.lower() for name in new}) < len(new):
        raise DocumentError(f"Two columns of the table {table.name} would have the same heading. Make them differ.")
    for element, was, name in zip(table.columns, old, new, strict=True):
        if name != was:
            element.set("name", stored_name(name))
    _rename_columns(book, table, {was.lower(): name for was, name in zip(old, new, strict=True) if was != name})


def _header_text(book: Workbook, sheet: Sheet, table: Table, column: int, taken: list[str]) -> str:
    cell = sheet.row(table.area.top).cells.setdefault(column, Cell())
    if cell.formula:
        raise DocumentError(
            f"{address(table.area.top, column)} is a heading of the table {table.name}, so it must be text."
        )
    cell.store(name := value_text(book, cell) or free_column_name(taken))
    return name


def free_column_name(taken: list[str]) -> str:
    lower = {name.lower() for name in taken}
    return next(name for number in itertools.count(1) if (name := f"Column{number}").lower() not in lower)


def distinct_names(headings: list[str]) -> list[str]:
    """Return the headings, with a name for each empty one and a number after each repeat."""
    names: list[str] = []
    for heading in headings:
        name, taken = heading or free_column_name([*names, *headings]), {name.lower() for name in names}
        numbered = (f"{name}{number if number > 1 else ''}" for number in itertools.count(1))
        names.append(next(free for free in numbered if free.lower() not in taken))
    return names


def _rename_columns(book: Workbook, table: Table, names: dict[str, str]) -> None:
    def renamed(item: re.Match[str]) -> str:
        new = None if item[1].startswith("#") else names.get(re.sub("'(.)", r"\1", item[1]).lower())
        return item[0] if new is None else "[" + re.sub(r"['#@\[\]]", r"'\g<0>", new) + "]"

    def change(site: reference_sites.Site, token: Token) -> Token:
        is_ours = token.kind == "table" and table_name(token) == table.name.lower()
        return token._replace(text=_ITEM.sub(renamed, token.text)) if is_ours else token

    reference_sites.rewrite_all(book, change, mentioning="[")


def fill_calculated_columns(sheet: Sheet, table: Table, row: int, like: int) -> None:
    """Give a new row the formulas that the table keeps for whole columns, as the row `like` has them."""
    for column, element in zip(table.area.columns, table.columns, strict=True):
        model = sheet.get(like, column)
        if element.find("{*}calculatedColumnFormula") is not None and model and model.formula:
            array = model.formula.array and Area.of(row, column)
            formula = Formula(tokenizer.copied(model.formula.text, row - like, 0), array, stale=True)
            formula.spills = model.formula.spills
            dynamic = {name: value for name, value in model.attributes.items() if name == "cm"}
            sheet.put(row, column, Cell(model.style, formula=formula, attributes=dynamic))


def adopt_formulas(book: Workbook, sheet: Sheet, area: Area) -> None:
    """Make a formula that fills a table's whole column the one that its new rows get."""
    for table in tables_of(book, sheet):
        for column, element in zip(table.area.columns, table.columns, strict=True):
            first = sheet.get(table.body.top, column)
            if first and first.formula and area.covers(table.body._replace(left=column, right=column)):
                kept = ensure_child(element, "calculatedColumnFormula", _COLUMN_ORDER)
                kept.clear()
                kept.text = first.formula.text
                if first.formula.array:
                    kept.set("array", "1")
