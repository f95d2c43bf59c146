"""The operations between workbooks: append brings sheets in, and split and export write other files."""

import csv
import io
import itertools
import re
from pathlib import PurePosixPath
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from buddy.office.converting import convert
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.ooxml.package import discard
from buddy.office.operation import Example
from buddy.office.xlsx import calculation, lists, printing, text_fit
from buddy.office.xlsx.cells import Cell
from buddy.office.xlsx.operations import sheet_list
from buddy.office.xlsx.operations.fields import OnSheet, as_list
from buddy.office.xlsx.read.xlsx_remarks import stale_pivots
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area
from buddy.office.xlsx.report import Report, some, value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.sheet_names import free_sheet_name
from buddy.office.xlsx.transfer.sheets import Transfer, alone
from buddy.office.xlsx.transfer.splitting import Splitter
from buddy.office.xlsx.workbook import Workbook
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr

_MOST_FILES, _LONGEST_NAME, _LOWEST_HEADING, _MOST_CSV_CELLS = 1000, 60, 30, 20_000_000
_NOT_IN_A_NAME = re.compile(r'[\\/:*?"<>|~$%\x00-\x1f\x7f\u200e\u200f\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\s*\.|$)")


class Append(OnSheet):
    """Brings in the sheets of another workbook or a CSV file, with their formats, charts and formulas."""

    op = "append"
    example: ClassVar[Example] = {"path": "north.xlsx"}
    path: str = Field(min_length=1)
    sheets: Annotated[list[str], BeforeValidator(as_list)] = Field(default=[], description="by default all visible")
    name: str | None = Field(None, description="for a single one; a name that is taken gets the file's")

    def reads(self) -> list[str]:
        return [self.path]


def append(book: Workbook, edit: Append, report: Report) -> None:
    path = PurePosixPath(edit.path.replace("\\", "/"))
    source = _opened(path, book.files[edit.path], report)
    visible = (entry.get("name") for entry in source.entries if entry.get("state", "visible") == "visible")
    wanted = edit.sheets or [*filter(None, [edit.sheet])] or [one for one in visible if one in source.worksheet_parts()]
    sheets = list(dict.fromkeys(source.sheet(name).name for name in wanted))
    if edit.name and len(sheets) != 1:
        raise DocumentError(f"`name` is for one sheet. Choose with `sheets` from: {some(sheets, 30)}.", "bad_arguments")
    names: dict[str, str] = {}
    for old in sheets:
        after_file = f"{path.stem} {old}" if sheets[1:] else path.stem
        choices = [after_file] if path.suffix.lower() == ".csv" else [old, after_file]
        names[old] = edit.name or free_sheet_name(choices, [*book.names, *names.values()])
    for old, sheet in zip(names, Transfer(source, book, names).run(report), strict=True):
        report.did(tr("{source}: copied to {target}", source=f"{path.name} ({old})", target=sheet.name))
        report.note(f"Added the sheet {sheet.name} ({sheet.used()}) from {path.name}.")
    if left := [name for name in source.names if name not in names and not edit.sheets]:
        report.note(f"These sheets of {path.name} were not brought: {some(left)}.")


def _opened(path: PurePosixPath, data: bytes, report: Report) -> Workbook:
    if path.suffix.lower() == ".csv":
        from buddy.office.xlsx.create import write

        return Workbook(write(decode_text(data)))
    made = convert(path.name, data, ".xlsm")
    for note in made.notes:
        report.note(f"{path.name}: {note}")
    with explaining_damage():
        return Workbook(made.data)


class Output(OnSheet):
    """An operation that writes other files from the workbook as all the other edits leave it."""

    to: str = Field(min_length=1)


class Split(Output):
    """Writes a file for each value of the column headed `by`, with the titles, formats and totals, and nothing of the
    other rows."""

    op = "split"
    example: ClassVar[Example] = {"by": "Department", "to": "payroll/{value}.xlsx"}
    by: str = Field(min_length=1)
    range: str | None = Field(None, description="from the headings down; by default the whole list")


def split(book: Workbook, edit: Split, report: Report) -> None:
    if "{value}" not in edit.to or not edit.to.lower().endswith(".xlsx"):
        raise DocumentError('`to` must hold {value} and end in .xlsx, as in "out/{value}.xlsx".', "bad_arguments")
    sheet, area = lists.locate(book, edit.sheet, edit.range or _list_with(book, book.sheet(edit.sheet), edit.by))
    column = area.left + lists.find_heading(lists.headings(book, sheet, area), edit.by, area.left)
    splitter = Splitter(alone(book, sheet, report), area, column)
    if len(splitter.groups) > _MOST_FILES:
        raise DocumentError(f"That would be {len(splitter.groups):,} files, and {_MOST_FILES:,} is the most.")
    listed = []
    for value, rows, data in splitter.parts(report):
        names = (edit.to.replace("{value}", _file_name(value, count)) for count in itertools.count(1))
        taken = set(map(str.casefold, report.files))
        report.files[name := next(free for free in names if free.casefold() not in taken)] = data
        report.did(tr("{path}: new file with {count} rows of {value}", path=name, count=rows, value=value or "-"))
        listed.append(f"{name} ({rows} rows)")
    report.note(f"Split {sheet.name} into {len(listed)} files: {some(listed, 60)}.")


def _list_with(book: Workbook, sheet: Sheet, heading: str) -> str:
    """Return the range of the list that has this heading. It ends sideways at a column that is empty at its top."""
    wanted, top = "".join(heading.split()).casefold(), sheet.cells(Area(1, 1, _LOWEST_HEADING, LAST_COLUMN))
    found = next((at for at, cell in top if "".join(value_text(book, cell).split()).casefold() == wanted), None)
    if not found:
        raise DocumentError(
            f"No column of {sheet.name} is headed {heading!r}. Give its heading, or a range.", "not_found"
        )
    first = sheet.cells(Area(found[0], 1, found[0] + 2, LAST_COLUMN))
    filled = {column for (_, column), cell in first if not cell.blank}
    left, right = (next(at for at in itertools.count(found[1], step) if at + step not in filled) for step in (-1, 1))
    return str(Area(found[0], left, LAST_ROW, right))


def _file_name(value: str, count: int) -> str:
    """Return a value as a name that Windows takes, and that leads to no other folder."""
    name = _NOT_IN_A_NAME.sub("_", value)[:_LONGEST_NAME].strip(". ") or "(blank)"
    return "_" * bool(_DEVICE.match(name)) + name + f" ({count})" * (count > 1)


class Export(Output):
    """Saves one sheet as a .pdf, a .csv, or an .xlsx of its own, in which
    formulas that read other sheets become values."""

    op = "export"
    example: ClassVar[Example] = {"sheet": "Report", "to": "report.pdf"}


def export(book: Workbook, edit: Export, report: Report) -> None:
    sheet, suffix = book.sheet(edit.sheet), edit.to.rpartition(".")[2].lower()
    if suffix not in ("pdf", "csv", "xlsx"):
        raise DocumentError("`to` must end in .pdf, .csv or .xlsx.", "bad_arguments")
    if edit.to.casefold() in map(str.casefold, report.files):
        raise DocumentError(f"Another edit writes {edit.to} too. Choose another name.", "bad_arguments")
    report.files[edit.to] = {"pdf": _as_pdf, "csv": _as_csv, "xlsx": _as_workbook}[suffix](book, sheet, report)
    report.did(tr("{path}: new file of the sheet {sheet}", path=edit.to, sheet=sheet.name))
    report.note(f"Saved the sheet {sheet.name} as {edit.to}.")


def _as_workbook(book: Workbook, sheet: Sheet, report: Report) -> bytes:
    return alone(book, sheet, report).save()


def _as_pdf(book: Workbook, sheet: Sheet, report: Report) -> bytes:
    """Return one sheet as a PDF. The others are hidden, and not removed, since its charts may read them."""
    sheet_list.set_hidden(book, sheet, False)
    sheet_list.open_on(book, sheet.name)
    scope = str(book.names.index(sheet.name))
    for entry in book.entries:
        entry.set("state", "visible" if entry.get("name") == sheet.name else "hidden")
    for name in book.defined_names:
        if name.get("name") == printing.PRINT_AREA and name.get("localSheetId") != scope:
            discard(name)
    _flatten_pivots(book, sheet)
    made = convert("sheet.xlsx", book.save(), ".pdf")
    for note in made.notes:
        report.note(note)
    return made.data


def _flatten_pivots(book: Workbook, sheet: Sheet) -> None:
    """Leave only the cells of a sheet's pivot tables, which LibreOffice would lay out afresh without their formats."""
    tables = [relation for relation in book.package.relations(sheet.part) if relation.kind == "pivotTable"]
    if not tables or stale_pivots(book.package, sheet.part):
        return
    if not any(b"GETPIVOTDATA" in book.package.read(part) for part in book.worksheet_parts().values()):
        for relation in tables:
            book.package.unrelate(relation)


def _as_csv(book: Workbook, sheet: Sheet, report: Report) -> bytes:
    """Values are whole, and not rounded as they are displayed. The byte order mark tells Excel that it is UTF-8."""
    calculation.calculate(book, report)
    if (area := sheet.used()).size > _MOST_CSV_CELLS:
        raise DocumentError(f"{sheet.name} reaches to {area}, too far for a CSV file. Clear its stray cells.")

    def text(cell: Cell | None) -> str:
        shown = value_text(book, cell)
        if cell and cell.kind != "n" and re.match(r"[=@]|[+-].*[(|!]", shown):
            report.note("Text that Excel would run as a formula has an apostrophe before it in the CSV file.")
            return f"'{shown}"
        return text_fit.shown(book, cell) if cell and cell.kind == "n" and _is_a_code(book, cell) else shown

    csv.writer(file := io.StringIO()).writerows([text(sheet.get(row, at)) for at in area.columns] for row in area.rows)
    for place in stale_pivots(book.package, sheet.part):
        report.note(f"The figures in {sheet.name}!{place} are a pivot table's, and out of date. Tell the user.")
    return file.getvalue().encode("utf-8-sig")


def _is_a_code(book: Workbook, cell: Cell) -> bool:
    """Return whether a number means nothing without its format, as 007 and a time of day do."""
    is_time = book.styles.is_date(cell.style) and not book.styles.shows_date(cell.style)
    return is_time or bool(re.fullmatch(r"00+|\[h+\].*", book.styles.number_format(cell.style)))
