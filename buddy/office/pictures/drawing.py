"""An image, or a document's pages, slides or cells, as pictures for a model that sees."""

import json

from buddy.office import libreoffice
from buddy.office.converting import convert
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import SHEETS, SLIDES, TEXTS, kind_of
from buddy.office.ooxml.archive import Archive
from buddy.office.page_ranges import page_numbers
from buddy.office.pictures import images
from buddy.office.pictures.pages import drawn, pdf_pages, without_margins
from buddy.office.types import Drawing, View
from buddy.office.viewer.capture import Capture
from buddy.office.viewer.prepare import DRAWN, drawable

_MOST_PAGES = 6
_PAGE_SIDE, _SHEET_SIDE = 1600, 3000
# With hidden slides left out, the pages would not have the slides' numbers.
_ALL_SLIDES = "pdf:impress_pdf_Export:" + json.dumps({"ExportHiddenSlides": {"type": "boolean", "value": "true"}})


def draw(name: str, data: bytes, view: View) -> Drawing:
    with explaining_damage():
        kind = kind_of(name, data)
        if kind == "image":
            return _image(data, view)
        if kind == "pdf":
            return _pages(data, view, "page")
        if kind not in (*SLIDES, *SHEETS, *TEXTS):
            raise DocumentError(f"This kind of file ({kind}) cannot be drawn. Read it without look.", "bad_arguments")
        if data.startswith(b"PK"):
            Archive(data).check()
        if kind in SHEETS:
            return _cells(data if kind == "xlsx" else convert(name, data, ".xlsx").data, view)
        unit = "slide" if kind in SLIDES else "page"
        if kind in DRAWN and not libreoffice.program():
            return _captured(kind, data, view, unit)
        return _pages(printed(kind, data), view, unit)


def printed(kind: str, data: bytes) -> bytes:
    """Return a text document or a deck as LibreOffice prints it."""
    return libreoffice.convert(data, f".{kind}", _ALL_SLIDES if kind in SLIDES else "pdf")


def _image(data: bytes, view: View) -> Drawing:
    image = images.opened(data)
    caption = f"[An image of {image.width} by {image.height} pixels.]"
    if url := images.as_it_is(image, data):
        return Drawing(caption, [url])
    count = images.page_count(image)
    urls: list[str] = []
    numbers = page_numbers(view.pages, count)
    for number in numbers[:_MOST_PAGES]:
        image.seek(number - 1)
        urls += map(images.encoded, images.strips(image))
    return Drawing(_caption(numbers, count, "page") if count > 1 else caption, urls)


def _pages(pdf: bytes, view: View, unit: str) -> Drawing:
    with pdf_pages(pdf) as pages:
        numbers = page_numbers(view.pages, len(pages), unit)
        urls = [images.encoded(drawn(pages[number - 1], _PAGE_SIDE)) for number in numbers[:_MOST_PAGES]]
        return Drawing(_caption(numbers, len(pages), unit), urls)


def _captured(kind: str, data: bytes, view: View, unit: str) -> Drawing:
    with Capture(drawable(kind, data)).opened(kind) as capture:
        numbers = page_numbers(view.pages, capture.count, unit)
        urls = [images.encoded(capture.picture(number - 1, _PAGE_SIDE)) for number in numbers[:_MOST_PAGES]]
    caution = " Word may break the pages elsewhere." if kind == "docx" else ""
    return Drawing(_caption(numbers, capture.count, unit, caution), urls)


def _cells(workbook: bytes, view: View) -> Drawing:
    from buddy.office.pictures.print_area import area_to_draw, on_one_page
    from buddy.office.xlsx.read.xlsx import Xlsx
    from buddy.office.xlsx.results import as_values

    book = Xlsx(workbook, marked=True)
    index, area = area_to_draw(book, view)
    if libreoffice.program():
        copy = on_one_page(as_values(workbook)[0], index, area)
        with pdf_pages(libreoffice.convert(copy, ".xlsx", "pdf")) as pages:
            picture, remark = without_margins(drawn(pages[0], _SHEET_SIDE)), ", as LibreOffice draws it."
    else:
        with Capture(drawable("xlsx", workbook)).opened("xlsx") as capture:
            picture = capture.picture(index, images.LONGEST_SIDE, **area._asdict())
        remark = ". A number that is cut off here shows as ### in Excel."
    caption = f"A picture of {book.names[index]}!{area}{remark} {book.stale_pivots(index)}"
    return Drawing(f"[{caption.rstrip()}]", [images.encoded(picture)])


def _caption(numbers: list[int], count: int, unit: str, caution: str = "") -> str:
    shown, rest = numbers[:_MOST_PAGES], numbers[_MOST_PAGES:]
    more = f' Look on with pages="{",".join(map(str, rest[:_MOST_PAGES]))}".' if rest else ""
    return f"[Pictures of {unit} {', '.join(map(str, shown))}, of {count}.{caution}{more}]"
