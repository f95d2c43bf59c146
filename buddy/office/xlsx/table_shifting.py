"""Keeps tables and filters whole when rows or columns are inserted or deleted."""

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, add_child
from buddy.office.xlsx import reference_sites, tables
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.moves import Insertion, Shift
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.tables import Table
from buddy.office.xlsx.workbook import Workbook


def shift_tables(book: Workbook, sheet: Sheet, shift: Shift) -> None:
    """Once the cells have moved."""
    for table in tables.tables_of(book, sheet):
        old, new = table.area, shift.area(table.area)
        if not new:
            _refuse_if_used(book, table, None)
            tables.remove(book, sheet, table)
            continue
        if shift.rows:
            _check_rows(table, shift)
        elif shift.cuts(old):
            _change_columns(book, sheet, table, shift)
        shift_filters(table.root, shift)
        table.resize(new)


def _check_rows(table: Table, shift: Shift) -> None:
    if table.has_header and not shift.line(table.area.top):
        raise DocumentError(
            f"Row {table.area.top} is the header of the table {table.name}, which cannot do without it."
        )
    if not shift.area(table.body):
        raise DocumentError(f"The table {table.name} must keep one row under its header. Clear that row instead.")
    if table.has_totals and not shift.line(table.area.bottom):
        del table.root.attrib["totalsRowCount"]


def _change_columns(book: Workbook, sheet: Sheet, table: Table, shift: Shift) -> None:
    if table.root.get("tableType", "worksheet") != "worksheet":
        raise DocumentError(f"The table {table.name} is filled by a query, so only Excel can change its columns.")
    area, listing = table.area, table.root.find("{*}tableColumns")
    for column, element, name in zip(area.columns, table.columns, table.column_names, strict=True):
        if not shift.line(column):
            _refuse_if_used(book, table, name)
            listing.remove(element)
    if isinstance(shift, Insertion):
        for column in range(shift.at, shift.at + shift.count):
            name = tables.free_column_name(table.column_names)
            number = max(int(element.get("id")) for element in table.columns) + 1
            listing.insert(column - area.left, add_child(listing, "tableColumn", id=number, name=name))
            if table.has_header:
                sheet.put(area.top, column, heading := Cell())
                heading.store(name)
    listing.set("count", str(len(listing)))


def _refuse_if_used(book: Workbook, table: Table, column: str | None) -> None:
    """Raise an error if a formula uses the column that goes, or with no column, any of the table."""

    def check(site: reference_sites.Site, token: Token) -> Token:
        is_ours = token.kind in ("table", "name") and tables.table_name(token) == table.name.lower()
        goes = is_ours and (column is None or column.lower() in map(str.lower, tables.columns_of(token)))
        if goes and site.kind != "table":
            raise DocumentError(f"{site} uses {token.text}, which would be deleted. Change or clear it first.")
        return token

    reference_sites.rewrite_all(book, check)


def shift_filters(root: Element, shift: Shift) -> None:
    for element in list(root.iter("{*}sortState")):  # it only records the last sort
        if shift.cuts(area := Area.parse(element.get("ref"))) or shift.area(area) != area:
            element.getparent().remove(element)
    for element in list(root.iter("{*}autoFilter")):
        old = Area.parse(element.get("ref"))
        if not (new := shift.area(old)):
            element.getparent().remove(element)
            continue
        element.set("ref", str(new))
        for column in [] if shift.rows else element.findall("{*}filterColumn"):
            if moved := shift.line(old.left + int(column.get("colId"))):
                column.set("colId", str(moved - new.left))
            else:
                element.remove(column)
