"""Finds the edits that Excel would refuse on a protected sheet or workbook, so that the user is asked about them."""

from collections.abc import Iterable

from buddy.office.operation import Operation
from buddy.office.xlsx import lists
from buddy.office.xlsx.calculation.recalculation import Calculate
from buddy.office.xlsx.moves import spans
from buddy.office.xlsx.operations.annotating import Note, Picture, Shape
from buddy.office.xlsx.operations.charts import Chart, DeleteChart, EditChart, on_worksheet
from buddy.office.xlsx.operations.contents import Clear, Fill, Set, bounded
from buddy.office.xlsx.operations.copying import Copy
from buddy.office.xlsx.operations.exchanging import Append
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.operations.filtering import Filter, Table
from buddy.office.xlsx.operations.formatting import Format, Freeze, Heights, Hide, Widths
from buddy.office.xlsx.operations.highlighting import Highlight
from buddy.office.xlsx.operations.pivoting import AddPivot
from buddy.office.xlsx.operations.sheet_list import AddSheet, CopySheet, DeleteSheet, MoveSheet, RenameSheet
from buddy.office.xlsx.operations.shifting import DeleteColumns, DeleteRows, InsertColumns, InsertRows
from buddy.office.xlsx.operations.sorting import Sort
from buddy.office.xlsx.operations.validating import Validation
from buddy.office.xlsx.references import EVERYWHERE, LAST_COLUMN, LAST_ROW, Area, Place, area_list
from buddy.office.xlsx.report import Report, some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_ON = ("1", "true")
_STRUCTURAL = (AddSheet, Append, RenameSheet, MoveSheet, CopySheet, DeleteSheet)
_WRITING = (Set, Fill, Clear, Copy)


class Protection:
    def __init__(self, book: Workbook) -> None:
        self._book = book
        self._sheets: dict[str, None] = {}
        """The names of the sheets whose protection an edit has overridden."""
        self._structure = False

    def before(self, edit: Operation) -> None:
        """Judge what the edit is about to do, other than writing to cells."""
        if isinstance(edit, _STRUCTURAL) or (isinstance(edit, Hide) and not (edit.rows or edit.columns)):
            self._structure |= self._book.setting("workbookProtection", "lockStructure")
        for sheet, area in self._targets(edit):
            if sheet.protection is not None and self._forbids(sheet, area, edit):
                self._sheets[sheet.name] = None

    def after(self, edit: Operation, sheet: Sheet) -> None:
        """Judge the cells that the edit has written. Those that come with new rows or columns are part of them."""
        if isinstance(edit, _WRITING) and self._any_locked(sheet, sheet.overwritten_styles.items()):
            self._sheets[sheet.name] = None
        sheet.overwritten_styles.clear()

    def question(self, report: Report) -> str:
        """Return what the user must agree to, if anything, and tell the model of it."""
        reasons = []
        if self._sheets:
            names = some(list(self._sheets))
            reasons.append(tr("This changes what is locked on a protected sheet: {sheets}.", sheets=names))
            report.note(f"This changed what is locked on {names}. The protection stays on.")
        if self._structure:
            reasons.append(tr("This changes the list of sheets, which is protected."))
        if self._book.package.related("", "origin"):
            reasons.append(tr("The workbook is signed, and this change voids the signature."))
            report.note("The workbook's signature is no longer valid.")
        return " ".join(reasons)

    def _targets(self, edit: Operation) -> list[tuple[Sheet, Area]]:
        book = self._book
        match edit:
            case (
                Set()
                | Fill()
                | Freeze()
                | Calculate()
                | AddSheet()
                | Append()
                | RenameSheet()
                | CopySheet()
                | MoveSheet()
            ):
                return []
            case Hide(rows=None, columns=None):
                return []
            case Format():
                return [book.locate(edit.sheet, part) for part in edit.ranges]
            case Clear() | Highlight() | Sort() | Validation():
                return [book.locate(edit.sheet, edit.range)]
            case Filter() | Table():
                return [lists.locate(book, edit.sheet, edit.range)]
            case Copy():
                source, area = book.locate(edit.sheet, edit.range)
                target, to = book.locate(edit.sheet or source.name, edit.to)
                pasted = area.moved(to.top - area.top, to.left - area.left)
                return [(target, to), (target, pasted.overlap(EVERYWHERE) or to)]
            case Chart() | Note() | Picture() | Shape() | AddPivot():
                return [book.locate(edit.sheet, edit.at)]
            case EditChart() | DeleteChart():
                return [(sheet, EVERYWHERE) for sheet in on_worksheet(book, edit.sheet)]
            case DeleteRows():
                return [(book.sheet(edit.sheet), Area(a, 1, b, LAST_COLUMN)) for a, b in spans(edit.rows, rows=True)]
            case DeleteColumns():
                return [(book.sheet(edit.sheet), Area(1, a, LAST_ROW, b)) for a, b in spans(edit.columns, rows=False)]
        return [(book.sheet(edit.sheet), EVERYWHERE)] if isinstance(edit, OnSheet) else []

    def _forbids(self, sheet: Sheet, area: Area, edit: Operation) -> bool:
        def denies(action: str, default: str = "1") -> bool:
            return sheet.protection.get(action, default) in _ON

        def locks_cells() -> bool:
            places = bounded(sheet, area).places()
            return self._any_locked(sheet, ((place, sheet.style_at(*place)) for place in places))

        def locks_contents() -> bool:
            return self._any_locked(sheet, ((place, cell.style) for place, cell in sheet.cells(area) if not cell.blank))

        match edit:
            case Clear(what="contents") | Copy(what="values"):
                return False
            case Format(merge=True | False):
                return locks_cells()
            case Format() | Highlight() | Clear() | Copy():
                return denies("formatCells") and locks_cells()
            case Sort():
                return locks_contents()
            case Widths():
                return denies("formatColumns")
            case Heights():
                return denies("formatRows")
            case Hide():
                return bool(edit.rows and denies("formatRows")) or bool(edit.columns and denies("formatColumns"))
            case InsertRows():
                return denies("insertRows")
            case InsertColumns():
                return denies("insertColumns")
            case DeleteRows():
                return denies("deleteRows") or locks_contents()
            case DeleteColumns():
                return denies("deleteColumns") or locks_contents()
            case Chart() | EditChart() | DeleteChart() | Note() | Picture() | Shape():
                return denies("objects", "0")
        return True

    def _any_locked(self, sheet: Sheet, styles: Iterable[tuple[Place, int]]) -> bool:
        guards = {"password", "hashValue", "securityDescriptor"}
        ranges = sheet.root.iterfind("{*}protectedRanges/*") if sheet.protection is not None else ()
        free = [area for one in ranges if guards.isdisjoint(one.attrib) for area in area_list(one.get("sqref"))]
        return any(
            self._book.styles.locked(style) and not any(area.holds(*place) for area in free) for place, style in styles
        )
