"""Applies the operation `xml` to a workbook. Cells change as in any other edit, so formulas and the sweep follow."""

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import RELATION_ID, Element, local_name, serialize
from buddy.office.ooxml.patching import Patch, patch_part, update_in_place
from buddy.office.xlsx import shared_strings
from buddy.office.xlsx.cells import Cell, text_of
from buddy.office.xlsx.formulas import entry
from buddy.office.xlsx.operations.contents import write
from buddy.office.xlsx.report import Report
from buddy.office.xlsx.sheet import Sheet, plain_xml
from buddy.office.xlsx.workbook import Workbook


def patch(book: Workbook, edit: Patch, report: Report) -> None:
    part = edit.name_in(book.package)
    if names := [name for name, one in book.worksheet_parts().items() if one == part]:
        _patch_sheet(book, book.sheet(names[0]), edit, report)
    elif part in book.package.related(book.part, "sharedStrings"):
        _patch_strings(book, part, edit)
    else:
        old, new = patch_part(book.package, edit)
        if _sheets(old) != _sheets(new):
            raise DocumentError("Use add_sheet, rename_sheet or delete_sheet, which formulas follow.", "bad_arguments")
        affects_results = local_name(old) in ("table", "externalLink") or _settings(old) != _settings(new)
        update_in_place(old, new)
        for cached in ("styles", "epoch"):
            vars(book).pop(cached, None)
        for sheet in book.sheets_with_formulas() if affects_results else ():
            for _, _, formula in sheet.formulas():
                formula.stale = True


def _sheets(root: Element) -> list[tuple[str, str]]:
    return [(sheet.get("name"), sheet.get(RELATION_ID)) for sheet in root.iterfind("{*}sheets/{*}sheet")]


def _settings(root: Element) -> list[bytes]:
    return [serialize(one) for one in root.iterchildren("{*}definedNames", "{*}workbookPr")]


def _patch_strings(book: Workbook, part: str, edit: Patch) -> None:
    old = book.package.parts[part]
    new = edit.applied_to(old)
    before, after = (list(map(text_of, shared_strings.ENTRY.findall(plain_xml(xml)))) for xml in (old, new))
    if before != after:
        raise DocumentError("Change a cell's text with set. A patch here may only change its look.", "bad_arguments")
    book.package.parts[part] = new


def _patch_sheet(book: Workbook, sheet: Sheet, edit: Patch, report: Report) -> None:
    xml = sheet.xml() if sheet.needs_saving else book.package.parts[sheet.part]
    try:
        patched = Sheet(sheet.name, sheet.part, edit.applied_to(xml))
        numbers = sheet.rows.keys() | patched.rows.keys()
        changed = [number for number in sorted(numbers) if _row_xml(sheet, number) != _row_xml(patched, number)]
        cells = {number: patched.row(number).cells for number in changed}
    except (ValueError, KeyError):
        raise DocumentError("The result is not a worksheet that Excel can read.", "bad_arguments") from None
    update_in_place(sheet.root, patched.root)
    sheet.reindex()
    for number in changed:
        row = sheet.row(number)
        row.attributes = patched.rows[number].attributes
        for column in sorted(row.cells.keys() | cells[number].keys()):
            old, new = row.cells.get(column, Cell()), cells[number].get(column, Cell())
            if old.xml("") == new.xml(""):
                continue
            if new.formula and not new.formula.is_data_table:
                new.formula.text = entry.stored(book, sheet, (number, column), f"={new.formula.text}")
                new.formula.stale, new.formula.origin = True, None
            write(report, sheet, (number, column), new)


def _row_xml(sheet: Sheet, number: int) -> str:
    return sheet.rows[number].xml(number) if number in sheet.rows else ""
