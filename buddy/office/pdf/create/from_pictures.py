"""Makes a PDF from a picture, or from each page of a scanner's TIFF."""

import io

from PIL import Image, ImageSequence
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from buddy.office.pictures import images


def as_pdf(data: bytes) -> bytes:
    """Return A4 pages that the picture fills as far as its shape allows. The camera's data is left out."""
    picture = images.opened(data)
    canvas = Canvas(file := io.BytesIO())
    canvas.setTitle("")
    for frame in ImageSequence.Iterator(picture) if images.page_count(picture) > 1 else [picture]:
        upright = images.on_white(frame)
        size = landscape(A4) if upright.width > upright.height else A4
        canvas.setPageSize(size)
        canvas.drawImage(_for_embedding(frame, upright), 0, 0, *size, preserveAspectRatio=True)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def _for_embedding(original: Image.Image, upright: Image.Image) -> ImageReader:
    """Keep a photograph a JPEG, which would otherwise grow tenfold."""
    if original.format not in ("JPEG", "MPO", "WEBP"):
        return ImageReader(upright)
    upright.save(jpeg := io.BytesIO(), "JPEG", quality=90, comment=b"")
    return ImageReader(io.BytesIO(jpeg.getvalue()))
