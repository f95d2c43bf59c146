"""A PDF's text, page by page. PDFium reads what is drawn, and pypdf the forms and annotations."""

import io
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import pypdfium2
from pypdf import PdfReader
from pypdf.errors import LimitReachedError

from buddy.office.errors import DocumentError
from buddy.office.limits import joined
from buddy.office.page_ranges import page_numbers
from buddy.office.pdf.annotations import Annotation, annotations
from buddy.office.pdf.content import UNREADABLE, Content, searchable
from buddy.office.pictures.scans import scanned_page
from buddy.office.text.spans import marker
from buddy.office.types import FULL, View

_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_XFA = (pypdfium2.raw.FORMTYPE_XFA_FULL, pypdfium2.raw.FORMTYPE_XFA_FOREGROUND)
_LONGEST_STAMP = 80  # characters that a scanner's app or a page number may add to a scan


def read(data: bytes, view: View = FULL) -> str:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise DocumentError("The file is encrypted. Ask the user for a copy without a password.") from None
        raise
    with closing(document):
        return joined(_Reader(document, data, view).everything(), opening=view.opening)


class _Reader:
    def __init__(self, document: Any, data: bytes, view: View) -> None:
        self._document, self._data, self._view = document, data, view

    def everything(self) -> Iterator[str]:
        has_text = False
        for number in page_numbers(self._view.pages, len(self._document)):
            text = searchable("\n\n".join(filter(None, self._page(number))))
            has_text |= not text.startswith("[No text")
            yield f"## Page {number}\n\n{text}"
        if self._view.plain:
            if not has_text:  # a program must not take our note for the document
                raise DocumentError("The PDF has no text: it is scanned or blank. Reading a scan needs the ocr extra.")
            return
        if self._document.get_formtype() in _XFA:
            yield "[This is an XFA form. Answers that are stored only in that form are not read.]"
        for index in range(self._document.count_attachments()):
            yield marker("attached file, not read", self._document.get_attachment(index).get_name())

    def _page(self, number: int) -> Iterator[str]:
        self._check_size(number)
        try:
            source = self._document[number - 1]
        except pypdfium2.PdfiumError:
            yield "[No text: this page is damaged.]"
            return
        with closing(source):
            content = Content(source, self._view.plain)
            added = self._annotations(number, source)
        is_garbled = content.unreadable > content.length / 2
        is_scan = content.pictured > 0.5 and content.length < _LONGEST_STAMP and not self._view.plain
        if content.is_blank and not added:
            yield "[No text: this page is scanned or blank.]" if self._view.plain else "[No text: this page is blank.]"
        elif not content.is_blank and (is_garbled or is_scan or not content.length):
            yield scanned_page(self._data, number, self._view)
        if is_garbled or not content.length:
            content.page.glyphs.clear()
        for note in added:
            if note.box:
                content.place(note.text, note.box)
        yield content.text()
        slanted = " ".join(dict.fromkeys(content.slanted))
        yield slanted if self._view.plain or not slanted else marker("slanted text", slanted)
        if content.unreadable and not self._view.plain:
            shown = "are left out" if is_garbled else f"stand as {UNREADABLE}"
            yield f"[{content.unreadable} characters {shown}: their font does not say what they are.]"
        yield "\n".join(dict.fromkeys(note.text for note in added if not note.box))

    @cached_property
    def _structure(self) -> PdfReader:
        return PdfReader(io.BytesIO(self._data))

    def _check_size(self, number: int) -> None:
        """PDFium would unpack a page of any size."""
        try:
            if contents := self._structure.pages[number - 1].get_contents():
                contents.get_data()
        except LimitReachedError:
            raise DocumentError("The file is too big: a part of it unpacks to more than is safe to read.") from None
        except Exception:  # PDFium mends damage that pypdf cannot
            return

    def _annotations(self, number: int, source: Any) -> list[Annotation]:
        found: list[Annotation] = []
        try:
            if pypdfium2.raw.FPDFPage_GetAnnotCount(source):
                found.extend(annotations(self._structure.pages[number - 1], source.get_textpage(), self._view.plain))
        except Exception:  # pypdf raises whatever the damage happens to cause
            if not self._view.plain:
                found.append(Annotation("[Some form fields or annotations on this page cannot be read.]"))
        return found
