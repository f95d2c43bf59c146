"""Reads a PDF page by page. PDFium reads what is drawn, and pypdf the forms and annotations."""

import io
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import pypdfium2
from pypdf import PdfReader
from pypdf.errors import LimitReachedError

from buddy.office.blocks import (
    ByLayout,
    Joined,
    Lines,
    Marker,
    Node,
    Paragraph,
    aside,
    remark,
)
from buddy.office.errors import DocumentError, EncryptedFile
from buddy.office.page_ranges import page_numbers
from buddy.office.pdf.annotations import Annotation, annotations
from buddy.office.pdf.content import UNREADABLE, PageContent
from buddy.office.pictures.scans import scanned_page, unread_scan
from buddy.office.readers.members import Allowance
from buddy.office.render import text_of
from buddy.office.types import View

_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_XFA = (pypdfium2.raw.FORMTYPE_XFA_FULL, pypdfium2.raw.FORMTYPE_XFA_FOREGROUND)
_LONGEST_STAMP = 80  # characters that a scanner's app or a page number may add to a scan


def blocks(data: bytes, view: View, allowance: Allowance) -> Iterator[Node]:
    if view.formats:
        from buddy.office.pdf import formats

        yield Lines(formats.lines(data, view.pages))
        return
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise EncryptedFile from None
        raise
    with closing(document):
        yield from _Reader(document, data, view, allowance).everything()


class _Reader:
    def __init__(self, document: Any, data: bytes, view: View, allowance: Allowance) -> None:
        self._document, self._data, self._view, self._allowance = document, data, view, allowance
        self._has_text = False

    def everything(self) -> Iterator[Node]:
        for number in page_numbers(self._view.pages, len(self._document)):
            yield Paragraph(f"Page {number}", heading=2)
            yield from self._page(number)
        if self._view.plain and not self._has_text:  # a program must not take our note for the document
            raise DocumentError("The PDF has no text: it is scanned or blank. Reading a scan needs the ocr extra.")
        if self._document.get_formtype() in _XFA:
            yield remark("This is an XFA form. Answers that are stored only in that form are not read.")
        for index in range(self._document.count_attachments()):
            yield remark("attached file, not read", self._document.get_attachment(index).get_name())

    def _page(self, number: int) -> Iterator[Node]:
        self._check_size(number)
        try:
            source = self._document[number - 1]
        except pypdfium2.PdfiumError:
            yield Paragraph([Marker("No text", "this page is damaged.")])
            return
        with closing(source):
            content = PageContent(source)
            added = self._annotations(number, source)
        is_garbled = content.unreadable > content.length / 2
        is_unreadable = is_garbled or not content.length
        self._has_text |= not is_unreadable or any(text_of([one.node], plain=True) for one in added)
        if content.is_blank and not added:
            yield Paragraph([Marker("No text", "this page is blank.")])
        elif not content.is_blank and (is_unreadable or (content.pictured > 0.5 and content.length < _LONGEST_STAMP)):
            scan = scanned_page(self._data, number, self._view, self._allowance)
            yield ByLayout(scan, [unread_scan(number)] if is_unreadable else ())
        if is_unreadable:
            content.page.glyphs.clear()
        for one in added:
            if one.box:
                content.place(one.node, one.box)
        yield from content.blocks()
        if slanted := " ".join(dict.fromkeys(content.slanted)):
            yield Paragraph([ByLayout([Marker("slanted text", slanted)], [slanted])])
        if content.unreadable:
            shown = "are left out" if is_garbled else f"stand as {UNREADABLE}"
            yield remark(f"{content.unreadable} characters {shown}", "their font does not say what they are.")
        following = dict.fromkeys(one.node for one in added if not one.box)
        yield Paragraph([Joined([Paragraph([node]) for node in following], "\n")])

    @cached_property
    def _structure(self) -> PdfReader:
        return PdfReader(io.BytesIO(self._data))

    def _check_size(self, number: int) -> None:
        """Refuse a page that unpacks to too much, since PDFium would unpack any size."""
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
                found.extend(annotations(self._structure.pages[number - 1], source.get_textpage()))
        except Exception:  # pypdf raises whatever the damage happens to cause
            found.append(Annotation(aside(Marker("Some form fields or annotations on this page cannot be read."))))
        return found
