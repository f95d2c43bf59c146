"""The operations that finish a list: filter and table."""

import itertools
import re
from collections.abc import Callable
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import MAIN, RELATION_ID, Element, add_child, ensure_child
from buddy.office.operation import Example
from buddy.office.xlsx import calculation, layout, lists, tables, text_fit
from buddy.office.xlsx.cells import Cell, number_text
from buddy.office.xlsx.criteria import OPERATORS, compares, operand
from buddy.office.xlsx.operations.contents import check_writable, write
from buddy.office.xlsx.operations.fields import Choice, OnSheet, as_list
from buddy.office.xlsx.operations.names import check_name, define
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label, value_text
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook
from buddy.text.i18n import tr

FILTER_NAME = "_xlnm._FilterDatabase"
_COMPARISON = re.compile(r"(<=|>=|<>|<|>)\s*(.+)")
_TABLE_ORDER = "autoFilter sortState tableColumns tableStyleInfo extLst"
_BUTTON_WIDTH = 2.5

Test = Callable[[Cell | None], bool]


class Filter(OnSheet):
    """Puts filter buttons on the headings, which are the range's first row."""

    op = "filter"
    example: ClassVar[Example] = {"range": "A1:D9"}
    range: str
    show: dict[str, Annotated[list[Choice], BeforeValidator(as_list), Field(min_length=1)]] = Field(
        default={}, description='hides the other rows: {"Team": ["IT", "HR"], "Cost": [">=100", "<500"]}'
    )
    remove: bool = False


def set_filter(book: Workbook, edit: Filter, report: Report) -> None:
    sheet, area = lists.locate(book, edit.sheet, edit.range)
    table = next((table for table in tables.tables_of(book, sheet) if table.area.overlap(area)), None)
    owner, order = (table.root, _TABLE_ORDER) if table else (sheet.root, ORDER)
    _remove_filter(book, sheet, owner)
    if edit.remove:
        report.did(tr("{range}: filter removed", range=label(sheet, area)))
        return
    if table:
        area = table.body._replace(top=table.area.top)
    else:
        if area.height == 1:
            area = area._replace(bottom=max(sheet.last_row(), area.top))
        if area.height > 2 and lists.is_total(book, sheet, area, area.bottom):
            area = area._replace(bottom=area.bottom - 1)
        define(book, FILTER_NAME, sheet, [area]).set("hidden", "1")
    element = add_child(owner, "autoFilter", order, ref=area)
    report.did(tr("{range}: filter buttons", range=label(sheet, area)))
    shown = _apply(book, sheet, area, element, edit, report) if edit.show else area.height - 1
    _make_room_for_buttons(book, sheet, area)
    report.note(f"The filter on {label(sheet, area)} shows {shown} of {area.height - 1} rows.")


def _remove_filter(book: Workbook, sheet: Sheet, owner: Element) -> None:
    for old in owner.findall("{*}autoFilter"):
        owner.remove(old)
        rows = Area.parse(old.get("ref")).rows if old.find("{*}filterColumn/*") is not None else ()
        for number in [number for number, row in sheet.rows.items() if number in rows and "hidden" in row.attributes]:
            del sheet.row(number).attributes["hidden"]
    if owner is sheet.root:
        define(book, FILTER_NAME, sheet, [])


def _apply(book: Workbook, sheet: Sheet, area: Area, element: Element, edit: Filter, report: Report) -> int:
    """Add the criteria, hide the rows that fail them, and return how many are left."""
    names, hidden = lists.headings(book, sheet, area), set[int]()
    wanted = {lists.find_heading(names, name, area.left): choices for name, choices in edit.show.items()}
    for index, choices in sorted(wanted.items()):
        column = Area(area.top + 1, area.left + index, area.bottom, area.left + index)
        calculation.current_values(book, sheet, column, report)
        criteria = add_child(element, "filterColumn", colId=index)
        texts = [number_text(float(one)) if isinstance(one, int | float) else one or "" for one in choices]
        if all(map(_COMPARISON.fullmatch, texts)):
            test = _comparing(book, criteria, texts)
        else:
            test = _listing(book, criteria, texts, [cell for _, cell in sheet.cells(column)])
        hidden.update(row for row in column.rows if not test(sheet.get(row, column.left)))
        report.did(tr("Shown: {column} {values}", column=names[index], values=", ".join(texts)))
    for row in hidden:
        sheet.row(row).attributes["hidden"] = "1"
    return area.height - 1 - len(hidden)


def _comparing(book: Workbook, criteria: Element, texts: list[str]) -> Test:
    if len(texts) > 2:
        raise DocumentError("Excel takes two comparisons for a column at most.", "bad_arguments")
    listing = add_child(criteria, "customFilters", "", **{"and": 1} if texts[1:] else {})
    limits = [(found[1], operand(book, found[2])) for found in map(_COMPARISON.fullmatch, texts) if found]
    for sign, limit in limits:
        text = number_text(limit) if isinstance(limit, float) else storable(str(limit))
        add_child(listing, "customFilter", operator=OPERATORS[sign], val=text)
    return lambda cell: all(compares(book.value(cell), sign, limit) for sign, limit in limits)


def _listing(book: Workbook, criteria: Element, texts: list[str], cells: list[Cell]) -> Test:
    """Write a filter's list and return its test. It lists values as displayed, and dates by their parts."""
    wanted, listing = {text.strip().casefold() for text in texts}, add_child(criteria, "filters")

    def test(cell: Cell | None) -> bool:
        return value_text(book, cell).strip().casefold() in wanted

    matches = {value_text(book, cell): cell for cell in cells if not cell.blank and test(cell)}
    if missing := wanted - {text.strip().casefold() for text in matches} - {""}:
        raise DocumentError(f"The column has no value {min(missing)!r}. Read it, to see its values.", "bad_arguments")
    if "" in wanted:
        listing.set("blank", "1")
    for text, cell in matches.items():
        if cell.kind == "n" and book.styles.shows_date(cell.style):
            year, month, day = map(int, text[:10].split("-"))
            add_child(listing, "dateGroupItem", year=year, month=month, day=day, dateTimeGrouping="day")
        else:
            add_child(listing, "filter", "filter dateGroupItem", val=storable(text_fit.shown(book, cell)))
    return test


def _make_room_for_buttons(book: Workbook, sheet: Sheet, area: Area) -> None:
    """Widen the columns in which a filter's button would hide the end of the heading."""
    for (_, column), cell in sheet.cells(area._replace(bottom=area.top)):
        if not (cell.blank or book.styles.look(cell.style).wrap or column in sheet.resized):
            layout.widen(sheet, column, round(text_fit.needed_width(book, cell) + _BUTTON_WIDTH))


class Table(OnSheet):
    """Makes a list, headings first, an Excel table with bands and filters; or restyles the table that is there."""

    op = "table"
    example: ClassVar[Example] = {"range": "A1:D9", "name": "Sales"}
    range: str
    name: str | None = None
    style: str = Field(
        "Medium2",
        pattern=r"^(TableStyle)?(Light([1-9]|1[0-9]|2[01])|Medium([1-9]|1[0-9]|2[0-8])|Dark([1-9]|1[01]))$",
        description="Light1 to 21, Medium1 to 28 or Dark1 to 11",
    )


def add_table(book: Workbook, edit: Table, report: Report) -> None:
    sheet, area = lists.locate(book, edit.sheet, edit.range)
    table = next((table for table in tables.tables_of(book, sheet) if table.area.overlap(area)), None)
    if table and not (table.area.covers(area) and edit.name in (None, table.name)):
        advice = "To restyle it, give its own range and name. Rows that are set right under it join it."
        raise DocumentError(f"{table.area} is the table {table.name} already. {advice}")
    root = table.root if table else _new_table(book, sheet, area, edit.name, report)
    style = ensure_child(root, "tableStyleInfo", _TABLE_ORDER)
    style.attrib.update({"name": "TableStyle" + edit.style.removeprefix("TableStyle"), "showRowStripes": "1"})
    where, name = label(sheet, root.get("ref")), root.get("displayName")
    report.did(tr("{range}: table {name}, in the style {style}", range=where, name=name, style=edit.style))
    report.note(f"{where} is the table {name}.")


def _new_table(book: Workbook, sheet: Sheet, area: Area, name: str | None, report: Report) -> Element:
    check_writable(book, sheet, area)
    if blocks := [*sheet.merged(area), *filter(area.overlap, sheet.arrays())]:
        raise DocumentError(f"A table cannot hold merged cells or an array formula, as {blocks[0]} does.")
    if area.height > 2 and lists.is_total(book, sheet, area, area.bottom):
        area = area._replace(bottom=area.bottom - 1)
    area = area._replace(bottom=max(area.bottom, area.top + 1))
    others = tables.all_tables(book)
    taken = {*others, *(one.get("name").lower() for one in book.defined_names)}
    name = name or next(free for number in itertools.count(1) if (free := f"Table{number}").lower() not in taken)
    check_name(name, taken)
    if any(Area.parse(old.get("ref")).overlap(area) for old in sheet.root.iterfind("{*}autoFilter")):
        _remove_filter(book, sheet, sheet.root)
    package = book.package
    kind = CONTENT_TYPE.format("spreadsheetml.table")
    root = package.xml(part := package.add("xl/tables/table{}.xml", f'<table xmlns="{MAIN}"/>'.encode(), kind))
    number = max((int(table.root.get("id")) for table in others.values()), default=0) + 1
    root.attrib.update({"id": str(number), "name": name, "displayName": name, "ref": str(area), "totalsRowShown": "0"})
    add_child(root, "autoFilter", ref=area)
    columns = add_child(root, "tableColumns", count=area.width)
    for index, heading in enumerate(_text_headings(book, sheet, area, report), 1):
        add_child(columns, "tableColumn", id=index, name=tables.stored_name(heading))
    listing = ensure_child(sheet.root, "tableParts", ORDER)
    add_child(listing, "tablePart").set(RELATION_ID, package.relate(sheet.part, "table", part))
    listing.set("count", str(len(listing)))
    _make_room_for_buttons(book, sheet, area)
    return root


def _text_headings(book: Workbook, sheet: Sheet, area: Area, report: Report) -> list[str]:
    """Make the headings texts that all differ, as Excel does, and return them."""
    calculation.current_values(book, sheet, area._replace(bottom=area.top), report)
    cells = [sheet.get(area.top, column) for column in area.columns]
    names = tables.distinct_names([text_fit.shown(book, cell) for cell in cells])
    for column, old, name in zip(area.columns, cells, names, strict=True):
        if not old or old.formula or book.value(old) != name:
            (cell := Cell(sheet.style_at(area.top, column))).store(name)
            write(report, sheet, (area.top, column), cell)
    return names
