"""Describes where things stand on a PDF's pages, so that the model can place a box."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium
from reportlab.lib.units import cm

from buddy.office.page_ranges import page_numbers
from buddy.office.pdf import ink
from buddy.office.pdf.content import placement
from buddy.office.pictures.pages import pdf_pages

_GRID = 100_000
"""PDFium converts to whole pixels, so it is asked for those of a very large picture of the page."""
_PIXELS_PER_CM, _LONGEST_SIDE, _MOST_LINES = 40, 2000, 80


def lines(data: bytes, pages: str | None) -> Iterator[str]:
    yield "[A box is left, top, width and height, in cm. Name pages to get the boxes of their text and pictures.]"
    with pdf_pages(data) as document:
        numbers = page_numbers(pages, len(document))
        sizes = {number: _in_cm(document.get_page_size(number - 1)) for number in numbers}
        for _, run in itertools.groupby(numbers, sizes.get if pages is None else None):
            first, *rest = run
            yield f"Page {first}{f'-{rest[-1]}' if rest else ''}: {sizes[first]}"
            if pages is not None or len(numbers) == 1:
                with closing(document[first - 1]) as page:
                    yield from _contents(page)


def _in_cm(size: tuple[float, float]) -> str:
    return f"{size[0] / cm:.1f} × {size[1] / cm:.1f} cm"


def _contents(page: Any) -> Iterator[str]:
    text = page.get_textpage()
    for rectangle in map(text.get_rect, range(text.count_rects())):
        if words := " ".join(text.get_text_bounded(*rectangle).split()):
            yield f"{_box(page, rectangle)} {words[:60]}"
    for picture in page.get_objects(filter=(pdfium.FPDF_PAGEOBJ_IMAGE,)):
        yield f"{_box(page, placement(picture).on_rect(0, 0, 1, 1))} [image]"
    if not text.count_chars():
        yield from _ink(page)


def _ink(page: Any) -> Iterator[str]:
    """Yield the boxes of a scan's lines. A model can read them in a picture, but judges their places poorly."""
    scale = min(_PIXELS_PER_CM / cm, _LONGEST_SIDE / max(page.get_size()))
    picture = page.render(scale=scale, grayscale=True).to_pil().convert("L")
    for number, pieces in enumerate(itertools.islice(ink.lines(picture), _MOST_LINES), 1):
        boxes = ([round(length / scale / cm, 1) for length in piece] for piece in pieces)
        yield f"Line {number} of dark marks, parted at its gaps: {' '.join(map(str, boxes))}"


def _box(page: Any, rectangle: tuple[float, ...]) -> list[float]:
    to_shown = pypdfium2.PdfPosConv(page, (0, 0, _GRID, _GRID, 0)).to_bitmap
    (left, right), (top, bottom) = map(sorted, zip(to_shown(*rectangle[:2]), to_shown(*rectangle[2:]), strict=True))
    across, down = (side / cm / _GRID for side in page.get_size())
    box = (left * across, top * down, (right - left) * across, (bottom - top) * down)
    return [round(length, 1) or 0.0 for length in box]  # never -0.0
