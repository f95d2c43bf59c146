"""A PDF's pages as images."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pypdfium2
from PIL import Image, ImageChops

from buddy.office.errors import EncryptedFile


@contextmanager
def pdf_pages(data: bytes) -> Iterator[Any]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise EncryptedFile from None
        raise
    try:
        document.init_forms()  # or what was filled in is not drawn
        yield document
    finally:
        document.close()


def drawn(page: Any, longest_side: int) -> Image.Image:
    image: Image.Image = page.render(scale=longest_side / max(page.get_size())).to_pil().convert("RGB")
    return image


def without_margins(image: Image.Image) -> Image.Image:
    return image.crop(ImageChops.invert(image).getbbox())
