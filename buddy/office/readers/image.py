"""Reads an image's text, for a model that does not see."""

from collections.abc import Iterator

from buddy.office.blocks import Marker, Node, Paragraph
from buddy.office.errors import DocumentError
from buddy.office.page_ranges import page_numbers
from buddy.office.pictures import images, ocr
from buddy.office.readers.members import MOST_SCANS, Allowance
from buddy.office.types import View

_NO_TEXT = (Marker("No text was found. What else it shows needs a model that sees images."),)


def blocks(data: bytes, view: View, allowance: Allowance) -> Iterator[Node]:
    image = images.opened(data)
    about = f"This is an image of {image.width} by {image.height} pixels."
    if view.quick:
        yield Paragraph([Marker(about)])
        return
    if not ocr.installed():
        raise DocumentError(f"{about} {ocr.ADVICE}")
    count = images.page_count(image)
    numbers = page_numbers(view.pages, count)
    yield Paragraph([Marker(about), " ", ocr.CAUTION])
    for number in numbers[:MOST_SCANS]:
        image.seek(number - 1)
        allowance.scans -= 1
        if count > 1:
            yield Paragraph(f"Page {number}", heading=2)
        yield Paragraph(ocr.text_in(image) or _NO_TEXT)
    if rest := numbers[MOST_SCANS:]:
        yield Paragraph([Marker(f'Read on with pages="{rest[0]}-".')])
