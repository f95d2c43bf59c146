"""A workbook keeps copies of its cells in many places. These modules clear them of what the edits have deleted.

They run once, before saving, and go by the workbook's state, so that no operation has to clean up after itself."""

from buddy.office.xlsx.report import Report
from buddy.office.xlsx.sweep import cell_pictures, drawings, external_links, filters, remarks
from buddy.office.xlsx.workbook import Workbook

_SEALED = {"powerPivotData": "data model", "revisionHeaders": "history of shared changes"}


def sweep(book: Workbook, report: Report) -> None:
    """Clear the copies, once formulas have their results. Shared strings and unused parts go as the file is saved."""
    if book.deleted or any(sheet.modified for sheet in book.loaded.values()):
        remarks.sweep_authors(book)
    changed = [sheet for sheet in book.loaded.values() if sheet.edited or sheet.rearranged]
    if not (changed or book.deleted):
        return
    for sheet in changed:
        filters.sweep(book, sheet)
        remarks.sweep_links(book, sheet)
    drawings.sweep(book, changed)
    cell_pictures.sweep(book)
    external_links.sweep(book)
    for kind, name in _SEALED.items():
        if book.package.related(book.part, kind) and (book.deleted or any(sheet.erased for sheet in changed)):
            report.note(f"The workbook's {name} may still hold what was deleted, and only Excel can clear it. Say so.")
