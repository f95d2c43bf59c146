"""Pages that are only a picture of text."""

import re

from buddy.office.page_ranges import page_numbers
from buddy.office.types import View

MOST_SCANS = 12
"""OCR takes seconds for each page, and a call has a time limit."""
UNREAD = "[No text: this page is scanned or blank."
_FOR_THE_MODEL = re.compile(r"^\[Page (\d+) is a scan, so it is given as a picture\.\]$", re.MULTILINE)
_SIDE = 2000


def scanned_page(pdf: bytes, number: int, view: View) -> str:
    """What stands for a PDF's page, counted from 1, that has something on it but no text that can be read."""
    from buddy.office.pictures import ocr
    from buddy.office.pictures.pages import drawn, pdf_pages

    if view.plain or view.quick:
        return f"{UNREAD}]"
    if view.sees_images:
        return f"[Page {number} is a scan, so it is given as a picture.]"
    if not ocr.installed():
        return f"{UNREAD} {ocr.ADVICE}]"
    with pdf_pages(pdf) as pages:
        if number not in page_numbers(view.pages, len(pages))[:MOST_SCANS]:
            return f'{UNREAD} To have it read by OCR, use pages="{number}-".]'
        text = ocr.text_in(drawn(pages[number - 1], _SIDE))
    return f"{ocr.CAUTION}\n{text}" if text else f"{UNREAD} OCR found nothing on it.]"


def pages_to_draw(text: str) -> str:
    return ",".join(_FOR_THE_MODEL.findall(text))
