"""Pages that are only a picture of text."""

from collections.abc import Iterator

from buddy.office.blocks import Node, Paragraph
from buddy.office.page_ranges import page_numbers
from buddy.office.readers.members import MOST_SCANS, Allowance
from buddy.office.types import Gap, View

_SIDE = 2000


def unread_scan(number: int, advice: str = "") -> Gap:
    return Gap("scan", f"No text: this page is scanned or blank. {advice}".strip(), number)


def scanned_page(pdf: bytes, number: int, view: View, allowance: Allowance) -> Iterator[Node]:
    """Yield what stands for a PDF's page, counted from 1, that has something on it but no text that can be read."""
    from buddy.office.pictures import ocr
    from buddy.office.pictures.pages import drawn, pdf_pages

    if view.quick:
        yield unread_scan(number)
    elif view.sees_images:
        yield Gap("to_draw", f"Page {number} is a scan, so it is given as a picture.", number)
    elif not ocr.installed():
        yield unread_scan(number, ocr.ADVICE)
    else:
        with pdf_pages(pdf) as pages:
            if number not in page_numbers(view.pages, len(pages))[:MOST_SCANS]:
                yield unread_scan(number, f'To have it read by OCR, use pages="{number}-".')
                return
            text = ocr.text_in(drawn(pages[number - 1], _SIDE))
        allowance.scans -= 1
        yield Paragraph(f"{ocr.CAUTION}\n{text}") if text else unread_scan(number, "OCR found nothing on it.")
