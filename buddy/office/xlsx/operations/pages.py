"""Setting a sheet up for printing."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import RELATION_ID, add_child, ensure_child
from buddy.office.operation import Example
from buddy.office.xlsx import layout, layout_check, printing
from buddy.office.xlsx.moves import spans
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.operations.names import define
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area
from buddy.office.xlsx.report import Report
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_MARGIN_ORDER = "oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter"
_CODES = {"&": "&&", "{page}": "&P", "{pages}": "&N", "{sheet}": "&A", "{date}": "&D"}
_LONGEST_MARGIN = 255
_Margins = Annotated[
    list[Annotated[float, Field(ge=0, le=10)]],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given] * 4),
    Field(min_length=4, max_length=4),
]


class Page(OnSheet):
    """Sets how a sheet prints. What is not given stays, and "" removes."""

    op = "page"
    example: ClassVar[Example] = {"size": "A4", "orientation": "landscape", "fit_width": 1}
    size: Literal["A3", "A4", "A5", "B4", "B5", "Letter", "Legal"] | None = None
    orientation: Literal["portrait", "landscape"] | None = None
    fit_width: int | None = Field(None, ge=0, le=32_767, description="pages across; 0 for any number")
    fit_height: int | None = Field(None, ge=0, le=32_767, description="pages down; both 1 for a single page")
    margins_cm: _Margins | None = Field(None, description="top, right, bottom, left")
    print_area: str | None = None
    title_rows: str | int | None = Field(None, description='repeated on each page, as "1:2"')
    title_columns: str | None = None
    header: str | None = None
    footer: str | None = Field(None, description="with {page}, {pages}, {sheet} and {date}; left|centre|right")
    breaks: list[Annotated[int, Field(ge=2, le=LAST_ROW)]] | None = Field(
        None, max_length=1023, description="the rows that start a page"
    )
    center: bool | None = None
    gridlines: bool | None = Field(None, description="on the screen")


def set_up_page(book: Workbook, edit: Page, report: Report) -> None:
    if not (wanted := edit.model_dump(exclude={"sheet"}, exclude_none=True)):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    sheet = book.sheet(edit.sheet)
    _set_paper(sheet, edit)
    _set_areas(book, sheet, edit)
    for name, text in (("oddHeader", edit.header), ("oddFooter", edit.footer)):
        if text is not None:
            ensure_child(ensure_child(sheet.root, "headerFooter", ORDER), name, _MARGIN_ORDER).text = _coded(text)
    if edit.breaks is not None:
        _set_breaks(sheet, sorted(set(edit.breaks)))
    if edit.center is not None:
        ensure_child(sheet.root, "printOptions", ORDER).set("horizontalCentered", f"{edit.center:d}")
    if edit.gridlines is not None:
        layout.view(sheet).set("showGridLines", f"{edit.gridlines:d}")
    sheet.is_set_up = True
    settings = ", ".join(f"{name} = {value}" for name, value in wanted.items())
    report.did(tr("{sheet}: page set up ({settings})", sheet=sheet.name, settings=settings))


def tell_of_pages(book: Workbook, report: Report) -> None:
    """Say how many pages each sheet that was set up prints on, once all the edits are made."""
    for sheet in book.loaded.values():
        if sheet.is_set_up:
            filled = printing.content(sheet, layout_check.drawings_on(book, sheet))
            report.note(f"{sheet.name} prints on {printing.pages(book, sheet, filled)}.")


def _set_paper(sheet: Sheet, edit: Page) -> None:
    if edit.size or edit.orientation:
        settings = ensure_child(sheet.root, "pageSetup", ORDER)
        for name in (RELATION_ID, "paperWidth", "paperHeight"):  # a printer's saved settings would win
            settings.attrib.pop(name, None)
        if edit.size or "paperSize" not in settings.attrib:
            settings.set("paperSize", str(printing.PAPERS[edit.size or "A4"][0]))
        if edit.orientation:
            settings.set("orientation", edit.orientation)
    if (edit.fit_width, edit.fit_height) != (None, None):
        was_fitted, old = printing.fits_to_pages(sheet), printing.setup(sheet)
        across = int(old.get("fitToWidth", 1)) * was_fitted if edit.fit_width is None else edit.fit_width
        printing.fit(sheet, across, edit.fit_height or 0)
    if edit.margins_cm:
        given = zip(("top", "right", "bottom", "left"), edit.margins_cm, strict=True)
        inches = printing.margins(sheet) | {side: length / 2.54 for side, length in given}
        inches |= {
            band: min(inches[band], inches[side] / 2) for band, side in (("header", "top"), ("footer", "bottom"))
        }
        ensure_child(sheet.root, "pageMargins", ORDER).attrib.update({k: f"{v:.4g}" for k, v in inches.items()})


def _set_areas(book: Workbook, sheet: Sheet, edit: Page) -> None:
    if edit.print_area is not None:
        located = [book.locate(sheet.name, part) for part in edit.print_area.split(",") if part.strip()]
        if any(other is not sheet for other, _ in located):
            raise DocumentError(f"The print area is not on {sheet.name}. Give its sheet as `sheet`.", "bad_arguments")
        define(book, printing.PRINT_AREA, sheet, [area for _, area in located])
    if (edit.title_rows, edit.title_columns) != (None, None):
        old = printing.named_areas(book, sheet, printing.PRINT_TITLES)
        columns, rows = [one for one in old if one.height == LAST_ROW], [one for one in old if one.height < LAST_ROW]
        if edit.title_rows is not None:
            rows = [Area(a, 1, b, LAST_COLUMN) for a, b in spans([edit.title_rows] * bool(edit.title_rows), rows=True)]
        if edit.title_columns is not None:
            lines = spans([edit.title_columns] * bool(edit.title_columns), rows=False)
            columns = [Area(1, a, LAST_ROW, b) for a, b in lines]
        define(book, printing.PRINT_TITLES, sheet, columns + rows)


def _coded(text: str) -> str:
    for plain, code in _CODES.items():
        text = text.replace(plain, code)
    pieces = storable(text).split("|", 2)
    sides = {1: "C", 2: "LR", 3: "LCR"}[len(pieces)]
    coded = "".join(f"&{side}{piece.strip()}" for side, piece in zip(sides, pieces, strict=True) if piece.strip())
    if len(coded) > _LONGEST_MARGIN:
        raise DocumentError(f"A header or footer has {_LONGEST_MARGIN} characters at most.", "bad_arguments")
    return coded


def _set_breaks(sheet: Sheet, rows: list[int]) -> None:
    for old in sheet.root.findall("{*}rowBreaks"):
        sheet.root.remove(old)
    if rows:
        listing = add_child(sheet.root, "rowBreaks", ORDER, count=len(rows), manualBreakCount=len(rows))
        for row in rows:
            add_child(listing, "brk", id=row - 1, max=LAST_COLUMN - 1, man=1)
