"""Opening a PDF for editing, and choosing and ordering its pages."""

import io
from typing import Any

from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, NameObject, NumberObject

from buddy.office.errors import DocumentError
from buddy.office.pdf.objects import saved
from buddy.office.pdf.sweep import sweep


def opened(data: bytes) -> PdfReader:
    if b"%PDF-" not in data[:1024]:
        raise DocumentError("The file is not a PDF.")
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise DocumentError("The PDF needs a password. Ask the user for a copy without one.")
    return reader


def compacted(writer: PdfWriter) -> PdfWriter:
    """Return a copy that holds only what can be reached. A writer itself saves every object that it ever had."""
    return PdfWriter(clone_from=opened(saved(writer)))


def keep(writer: PdfWriter, numbers: list[int]) -> PdfWriter:
    """Return a copy with these pages, in this order. The others leave the file, with all that was theirs."""
    pages: list[Any] = list(writer.pages)
    labels = [writer.page_labels] if "/PageLabels" in writer.root_object else []
    kept, staying = [pages[number - 1] for number in numbers], set(numbers)
    root: Any = writer.root_object
    tree = root["/Pages"]
    tree[NameObject("/Kids")] = ArrayObject(page.indirect_reference for page in kept)
    tree[NameObject("/Count")] = NumberObject(len(kept))
    for page in kept:
        page[NameObject("/Parent")] = tree.indirect_reference
    root.pop("/PageLabels", None)
    if dropped := [page for number, page in enumerate(pages, 1) if number not in staying]:
        sweep(writer, kept, dropped)
    result = compacted(writer)
    for old in labels:
        for index, number in enumerate(numbers):
            result.set_page_label(index, index, prefix=old[number - 1] or " ")
    return result
