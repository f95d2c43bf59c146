"""Draws on top of a PDF's pages, in the coordinates in which a person sees them."""

import io
from collections.abc import Callable, Hashable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import Field
from pypdf import PdfReader, PdfWriter, Transformation
from pypdf.generic import ArrayObject, DictionaryObject, NameObject
from reportlab.lib.units import cm
from reportlab.pdfgen.canvas import Canvas

from buddy.office.errors import DocumentError
from buddy.office.pdf.objects import add_form, add_stream, entry, listed

Size = tuple[float, float]
Rectangle = tuple[float, float, float, float]
"""Left, bottom, right and top, in points."""
Box = Annotated[list[Annotated[float, Field(ge=0, le=1000)]], Field(min_length=4, max_length=4)]
"""Left, top, width and height in centimetres, from the top left corner of the page as it is shown."""
Subject = TypeVar("Subject", bound=Hashable)


def visible_area(page: Any) -> Rectangle:
    """Return the part of a page that is shown, in the page's own coordinates."""
    boxes = [[float(side) for side in box] for box in (page.mediabox, page.cropbox)]
    lows, highs = ([[pick(box[axis::2]) for box in boxes] for axis in (0, 1)] for pick in (min, max))
    return max(lows[0]), max(lows[1]), min(highs[0]), min(highs[1])


def shown_size(page: Any) -> Size:
    left, bottom, right, top = visible_area(page)
    return (top - bottom, right - left) if page.rotation % 180 else (right - left, top - bottom)


def to_page(page: Any) -> Transformation:
    """Return the transformation from the page as it is shown, turned and cropped, to its own coordinates."""
    left, bottom, right, top = visible_area(page)
    corner = {90: (right, bottom), 180: (right, top), 270: (left, top)}.get(page.rotation % 360, (left, bottom))
    return Transformation().rotate(page.rotation).translate(*corner)


def shown_rectangle(box: Box, size: Size) -> Rectangle:
    left, top, width, height = (length * cm for length in box)
    if not (width and height and left < size[0] and top < size[1]):
        page = f"{size[0] / cm:.1f} × {size[1] / cm:.1f} cm"
        raise DocumentError(f"The box is empty, or lies outside the page, which is {page}.", "bad_arguments")
    return left, size[1] - top - height, left + width, size[1] - top


def transformed(rectangle: Rectangle, transformation: Transformation) -> Rectangle:
    (x0, y0), (x1, y1) = transformation.apply_on(rectangle[:2]), transformation.apply_on(rectangle[2:])
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def draw_over(
    writer: PdfWriter, subjects: Mapping[int, Subject], draw: Callable[[Canvas, Size, Subject], None]
) -> None:
    """Draw each page's subject over it. Pages of one size with the same subject share one drawing."""
    jobs = {number: (shown_size(writer.pages[number - 1]), subject) for number, subject in subjects.items()}
    distinct = list(dict.fromkeys(jobs.values()))
    canvas = Canvas(file := io.BytesIO())
    for size, subject in distinct:
        draw(canvas, size, subject)
        canvas.showPage()
    canvas.save()
    drawn = PdfReader(file)
    forms = {job: add_form(writer, page, job[0]) for job, page in zip(distinct, drawn.pages, strict=True)}
    writer.reset_translation(drawn)  # pypdf knows a reader by its id(), which the next one may get too
    for number, job in jobs.items():
        _place(writer, writer.pages[number - 1], forms[job])


def _place(writer: PdfWriter, page: Any, form: Any) -> None:
    # Pages often share their resources, so this one gets a list of its own.
    resources = DictionaryObject(entry(page, "/Resources") or {})
    resources[NameObject("/XObject")] = forms = DictionaryObject(entry(resources, "/XObject") or {})
    name = f"/Overlay{form.idnum}"
    while name in forms:
        name += "x"
    forms[NameObject(name)], page[NameObject("/Resources")] = form, resources
    matrix = " ".join(f"{number:.4f}" for number in to_page(page).ctm)
    # The page's own commands may end with any state set, so they go between a save and a restore.
    around = (add_stream(writer, part.encode()) for part in ("q\n", f"\nQ q {matrix} cm {name} Do Q\n"))
    page[NameObject("/Contents")] = ArrayObject([next(around), *listed(page, "/Contents"), next(around)])
