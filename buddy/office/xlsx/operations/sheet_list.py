"""Adding, renaming, moving, hiding, copying and deleting sheets."""

import copy
import itertools
import re
from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.copying import copy_relations
from buddy.office.ooxml.package import (
    MAIN,
    RELATION_ID,
    Relation,
    add_child,
    discard,
    ensure_child,
)
from buddy.office.operation import Example
from buddy.office.xlsx import layout, reference_sites, tables
from buddy.office.xlsx.calculation import dependencies
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.pivots.definitions import drop_unused_caches
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import EVERYWHERE
from buddy.office.xlsx.report import Report
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.sheet_names import check_sheet_name
from buddy.office.xlsx.workbook import CONTENT_TYPE, ORDER, Workbook
from buddy.text.i18n import tr

_UNNAMED_SHEETS = re.compile(r"(?:INDIRECT|CELL)\(|:[^,()]*!", re.IGNORECASE)
_EMPTY = f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData/></worksheet>'.encode()
_SHARED = ("image", "pivotCacheDefinition")
_NOT_COPIED = ("slicer", "timeline", "threadedComment", "queryTable", "control", "tableSingleCells")


class AddSheet(OnSheet):
    """Adds a sheet at the end."""

    op = "add_sheet"
    example: ClassVar[Example] = {"name": "Summary"}
    name: str


def add_sheet(book: Workbook, edit: AddSheet, report: Report) -> None:
    book.blank_sheets.append(add(book, edit.name))
    report.did(tr("{sheet}: new sheet", sheet=edit.name))
    report.note(f"Added the sheet {edit.name}.")


def add(book: Workbook, name: str, xml: bytes = _EMPTY) -> Sheet:
    check_sheet_name(name, book.names)
    part = book.package.add("xl/worksheets/sheet{}.xml", xml, CONTENT_TYPE.format("spreadsheetml.worksheet"))
    number = max((int(entry.get("sheetId")) for entry in book.entries), default=0) + 1
    entry = add_child(book.root.find("{*}sheets"), "sheet", name=name, sheetId=number)
    entry.set(RELATION_ID, book.package.relate(book.part, "worksheet", part))
    book.relist(None, name, part)
    return book.sheet(name)


def _renamed(token: Token, new_names: dict[str, str]) -> Token:
    """Return the reference with the new names of its sheets, which are listed by their old ones in lower case."""
    names = [new_names.get(name.lower(), name) for name in token.sheets]
    return token if names == token.sheets else token._replace(prefix=tokenizer.sheet_prefix(*names))


def _mark_stale(book: Workbook, reads: str = "") -> None:
    """INDIRECT may name a sheet in its text, and a sum across sheets may lose one."""
    texts = [name.text or "" for name in book.defined_names]
    texts += [formula.text for sheet in book.sheets_with_formulas() for _, _, formula in sheet.formulas()]
    if any(map(_UNNAMED_SHEETS.search, texts)):
        graph = dependencies.Graph(book)
        affected = (
            node for node in graph.nodes if node.opaque or any(name == reads.lower() for name, _ in node.inputs)
        )
        dependencies.mark_stale(book, graph, affected)


def _rename_in_pivot_charts(book: Workbook, old: str, new: str) -> None:
    """Such a chart names its pivot table as [File.xlsx]Sheet!Table."""
    for owner in [*book.worksheet_parts().values(), *book.chart_sheets] if book.pivot_caches else ():
        for part in reference_sites.chart_parts(book, owner):
            for name in book.package.xml(part).iterfind("{*}pivotSource/{*}name"):
                name.text = name.text.replace(f"]{old}!", f"]{new}!")


class RenameSheet(OnSheet):
    """Renames a sheet."""

    op = "rename_sheet"
    example: ClassVar[Example] = {"sheet": "Sheet1", "name": "Sales"}
    name: str


def rename_sheet(book: Workbook, edit: RenameSheet, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    old = sheet.name
    check_sheet_name(edit.name, set(book.names) - {old})
    if not book.renamed:
        _mark_stale(book)
    book.renamed.setdefault(sheet, old)
    _rename_in_pivot_charts(book, old, edit.name)
    for source in reference_sites.pivot_sources(book):
        if source.get("sheet") == old and not source.get("ref"):  # with a range, it is a reference like any other
            source.set("sheet", edit.name)
    book.entries[book.names.index(old)].set("name", edit.name)
    book.relist(old, edit.name, sheet.part)
    sheet.name = edit.name
    report.did(tr("{sheet}: renamed to {name}", sheet=old, name=edit.name))
    report.note(f"Renamed {old} to {edit.name}.")


def follow_renames(book: Workbook) -> None:
    """Give references the sheets' new names. This reads every formula, so it is done once for a series of renames."""
    if new_names := {old.lower(): sheet.name for sheet, old in book.renamed.items()}:
        mentioning = "!" if len(new_names) > 1 else next(iter(new_names)).partition("'")[0]
        reference_sites.rewrite_all(book, lambda site, token: _renamed(token, new_names), mentioning=mentioning)
        book.renamed.clear()


class MoveSheet(OnSheet):
    """Moves a sheet's tab. The workbook opens on a sheet that is moved to 1."""

    op = "move_sheet"
    example: ClassVar[Example] = {"sheet": "Summary", "to": 1}
    sheet: str
    to: int = Field(ge=1)


def move_sheet(book: Workbook, edit: MoveSheet, report: Report) -> None:
    sheet, old, listing = book.sheet(edit.sheet), book.names, book.root.find("{*}sheets")
    runs = set[tuple[str, ...]]()

    def collect(site: Site, token: Token) -> Token:
        runs.update([tuple(token.sheets)] * (len(token.sheets) > 1))
        return token

    reference_sites.rewrite_all(book, collect, mentioning="!")
    covered = {run: set(book.sheets_between(*run)) for run in runs}
    listing.remove(entry := book.entries[old.index(sheet.name)])
    listing.insert(edit.to - 1, entry)
    if changed := [run for run in runs if set(book.sheets_between(*run)) != covered[run]]:
        raise DocumentError(f"That would change which sheets the formulas over {':'.join(changed[0])} add up.")
    places = {str(index): str(book.names.index(name)) for index, name in enumerate(old)}
    for name in book.root.iterfind("{*}definedNames/*[@localSheetId]"):
        name.set("localSheetId", places[name.get("localSheetId")])
    for view in book.root.iterfind("{*}bookViews/*"):
        view.set("activeTab", places.get(view.get("activeTab", "0"), "0"))
    if edit.to == 1 and entry.get("state", "visible") == "visible":
        open_on(book, sheet.name)
    report.did(tr("{sheet}: moved to place {place}", sheet=sheet.name, place=book.names.index(sheet.name) + 1))


def set_hidden(book: Workbook, sheet: Sheet, hidden: bool) -> None:
    index = book.names.index(sheet.name)
    book.entries[index].set("state", "hidden" if hidden else "visible")
    if not (visible := [one.get("name") for one in book.entries if one.get("state", "visible") == "visible"]):
        raise DocumentError("A workbook needs one visible sheet. Add another first.")
    active = next((int(view.get("activeTab", 0)) for view in book.root.iterfind("{*}bookViews/*")), 0)
    if hidden and active == index:
        open_on(book, visible[0])


def open_on(book: Workbook, name: str) -> None:
    """Make a sheet the only selected one. Excel would type into all that are selected at once."""
    window = ensure_child(ensure_child(book.root, "bookViews", ORDER), "workbookView")
    window.set("activeTab", str(book.names.index(name)))
    window.attrib.pop("firstSheet", None)
    for sheet in book.sheets():
        for view in sheet.root.iterfind("{*}sheetViews/*"):
            view.attrib.pop("tabSelected", None)
        if sheet.name == name:
            layout.view(sheet).set("tabSelected", "1")


class CopySheet(OnSheet):
    """Copies a sheet."""

    op = "copy_sheet"
    example: ClassVar[Example] = {"sheet": "March", "name": "April"}
    name: str


def copy_sheet(book: Workbook, edit: CopySheet, report: Report) -> None:
    source = book.sheet(edit.sheet)
    taken = tables.all_tables(book) if tables.tables_of(book, source) else {}
    sheet = add(book, edit.name, source.xml())
    copy_relations(book.package, book.package, source.part, _shared, {source.part: sheet.part})
    for element, name in (("{*}sheetViews/*", "tabSelected"), ("{*}sheetPr", "codeName")):
        for found in sheet.root.iterfind(element):
            found.attrib.pop(name, None)
    for (row, column), _, formula in sheet.formulas():
        original = source.get(row, column)
        formula.stale = bool(original and original.formula and original.formula.stale)
    sheet.changed, sheet.edited, sheet.erased = set(source.changed), set(source.edited), list(source.erased)
    sheet.rearranged, scope = source.rearranged, str(book.names.index(source.name))
    for name in book.defined_names:
        if name.get("localSheetId") == scope:
            name.addnext(own := copy.deepcopy(name))
            own.set("localSheetId", str(len(book.names) - 1))
    new_names = _rename_tables(book, sheet, taken)

    def change(site: Site, token: Token) -> Token:
        if token.kind in ("table", "name") and (name := new_names.get(tables.table_name(token))):
            return token._replace(text=name + token.text[len(tables.table_name(token)) :])
        return _renamed(token, {source.name.lower(): sheet.name}) if len(token.sheets) == 1 else token

    reference_sites.rewrite_all(book, change, only=sheet)
    report.did(tr("{source}: copied to {target}", source=source.name, target=sheet.name))
    report.note(f"Copied the sheet {source.name} to {sheet.name}.")


def _shared(relation: Relation) -> str | None:
    """Return the part that a sheet and its copy both use, or None for one that is copied."""
    if relation.kind in _NOT_COPIED:
        raise DocumentError(f"The sheet has a {relation.kind}, which only Excel can copy. Copy its cells instead.")
    return relation.part if relation.kind in _SHARED else None


def _rename_tables(book: Workbook, sheet: Sheet, others: dict[str, tables.Table]) -> dict[str, str]:
    taken = {*others, *(name.get("name").lower() for name in book.defined_names)}
    first_id = max((int(table.root.get("id")) for table in others.values()), default=0) + 1
    names = {}
    for number, table in enumerate(tables.tables_of(book, sheet), first_id):
        name = next(name for count in itertools.count(2) if (name := f"{table.name}_{count}").lower() not in taken)
        names[table.name.lower()] = name
        taken.add(name.lower())
        table.root.attrib.update({"id": str(number), "name": name, "displayName": name})
    return names


class DeleteSheet(OnSheet):
    """Deletes a sheet."""

    op = "delete_sheet"
    example: ClassVar[Example] = {"sheet": "Draft"}
    sheet: str


def delete_sheet(book: Workbook, edit: DeleteSheet, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    index = book.names.index(sheet.name)
    entry = book.entries[index]
    visible = [other for other in book.entries if other is not entry and other.get("state", "visible") == "visible"]
    if not visible:
        raise DocumentError("A workbook needs one visible sheet. Add another first.")
    if book.package.related(sheet.part, "slicer", "timeline") or (
        book.package.related(sheet.part, "pivotTable")
        and book.package.related(book.part, "slicerCache", "timelineCache")
    ):
        raise DocumentError(
            "The sheet has slicers or a pivot table that they may control, so only Excel can delete it."
        )
    _mark_stale(book, sheet.name)
    for row in sorted(sheet.rows):
        report.removed(
            f"{tokenizer.sheet_prefix(sheet.name)}{row}:{row}", sheet, EVERYWHERE._replace(top=row, bottom=row)
        )
    gone = {table.name.lower() for table in tables.tables_of(book, sheet)}
    book.package.unrelate(next(r for r in book.package.relations(book.part) if r.id == entry.get(RELATION_ID)))
    entry.getparent().remove(entry)
    book.relist(sheet.name, None, sheet.part)
    book.deleted.append(book.loaded.pop(sheet.part))
    del book.touched[sheet.part]
    if book.package.related(sheet.part, "pivotTable"):
        drop_unused_caches(book)
    _renumber(book, index, entry.get("sheetId"), book.entries.index(visible[0]))
    broken: list[Site] = []

    def change(site: Site, token: Token) -> Token:
        is_table = token.kind in ("table", "name") and tables.table_name(token) in gone
        if not is_table and sheet.name.lower() not in map(str.lower, token.sheets):
            return token
        broken.append(site)
        return Token("error", tokenizer.BROKEN, token.prefix if site.kind == "pivot table" else "")

    reference_sites.rewrite_all(book, change)
    reference_sites.refuse_broken(book, broken, f"the sheet {sheet.name}", report)
    report.did(tr("{sheet}: sheet deleted", sheet=sheet.name))
    report.note(f"Deleted the sheet {sheet.name}.")


def _renumber(book: Workbook, index: int, sheet_id: str, first_visible: int) -> None:
    """Update the workbook's references to sheets by position, once the one at `index` is deleted."""
    for name in book.defined_names:
        if (scope := int(name.get("localSheetId", -1))) == index:
            discard(name)
        elif scope > index:
            name.set("localSheetId", str(scope - 1))
    for view in book.root.iterfind("{*}bookViews/*"):
        active = int(view.get("activeTab", 0))
        view.set("activeTab", str(first_visible if active == index else active - (active > index)))
        view.attrib.pop("firstSheet", None)
    for view in book.root.iterfind(f"{{*}}customWorkbookViews/*[@activeSheetId='{sheet_id}']"):
        view.set("activeSheetId", book.entries[first_visible].get("sheetId"))
