"""A PDF that is open for editing."""

import io
from collections.abc import Mapping
from typing import NamedTuple

from pypdf import PdfReader, PdfWriter

from buddy.office.errors import DocumentError, EncryptedFile
from buddy.office.pdf.objects import saved
from buddy.office.pdf.overlay import Rectangle
from buddy.office.pdf.searching import Query
from buddy.text.i18n import tr


class PageOrigin(NamedTuple):
    """Where a page came from, which is how a preview names it."""

    number: int
    source: str = ""
    """The file that it was added from."""
    turned: int = 0
    changes: tuple[str, ...] = ()
    """What else was done to it, in the user's language."""
    is_unsearched: bool = False
    """A redaction looked for words in it, but it is a scan or its text cannot be read."""
    is_boxed: bool = False
    """An area of it was redacted."""

    def __str__(self) -> str:
        name = tr("Page {number}", number=self.number)
        name = f"{self.source}: {name}" if self.source else name
        return " · ".join([f"{name} ↻ {self.turned}°" if self.turned else name, *self.changes])


class Pdf:
    def __init__(self, data: bytes, files: Mapping[str, bytes]) -> None:
        reader = opened(data)
        if reader.is_encrypted:
            raise DocumentError(
                "The PDF is protected, and saving would remove that. Ask the user for an unprotected copy."
            )
        self.writer = PdfWriter(clone_from=reader)
        self.pages = [PageOrigin(number) for number in range(1, len(reader.pages) + 1)]
        self.files = files
        """The other files that the edits read, by name."""
        self.marked_words = Query()
        self.marked_areas: dict[int, list[Rectangle]] = {}
        """What is marked for redaction and not yet removed. The areas are by page number."""

    def describe(self, changes: Mapping[int, str]) -> None:
        """Record for the preview what was done to each of these pages."""
        for number, change in changes.items():
            self.pages[number - 1] = self.pages[number - 1]._replace(changes=(*self.pages[number - 1].changes, change))


def opened(data: bytes) -> PdfReader:
    if b"%PDF-" not in data[:1024]:
        raise DocumentError("The file is not a PDF.")
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise EncryptedFile
    return reader


def compacted(writer: PdfWriter) -> PdfWriter:
    """Return a copy that holds only what can be reached. A writer itself saves every object that it ever had."""
    return PdfWriter(clone_from=opened(saved(writer)))
