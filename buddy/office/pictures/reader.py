"""An image's text, for a model that does not see."""

from buddy.office.errors import DocumentError
from buddy.office.page_ranges import page_numbers
from buddy.office.pictures import images, ocr
from buddy.office.pictures.scans import MOST_SCANS
from buddy.office.types import FULL, View


def read(data: bytes, view: View = FULL) -> str:
    image = images.opened(data)
    about = f"an image of {image.width} by {image.height} pixels"
    if view.quick:
        return f"[This is {about}.]"
    if not ocr.installed():
        raise DocumentError(f"This is {about}. {ocr.ADVICE}")
    count = images.page_count(image)
    numbers, pieces = page_numbers(view.pages, count), [f"[This is {about}.] {ocr.CAUTION}"]
    for number in numbers[:MOST_SCANS]:
        image.seek(number - 1)
        pieces += [f"## Page {number}"] * (count > 1)
        pieces.append(ocr.text_in(image) or "[No text was found. What else it shows needs a model that sees images.]")
    if rest := numbers[MOST_SCANS:]:
        pieces.append(f'[Read on with pages="{rest[0]}-".]')
    return "\n\n".join(pieces)
