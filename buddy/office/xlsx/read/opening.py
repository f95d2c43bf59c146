"""Opens a workbook with the parser that gets the most out of its format. Each is imported when it is needed."""

import contextlib
import re

from buddy.office import libreoffice
from buddy.office.errors import DocumentError
from buddy.office.kinds import is_export, kind_of
from buddy.office.ooxml.archive import Archive
from buddy.office.types import HEAD, View
from buddy.office.xlsx.read.book import Book, Remark
from buddy.office.xlsx.read.xlsx import Xlsx
from buddy.office.xlsx.results import with_results
from buddy.text.decoding import as_utf8, decode_text

_CHARSET = re.compile(rb"""(?i)(?:charset|encoding)\s*=\s*["']?([\w-]+)""")


def open_book(data: bytes, view: View) -> Book:
    if is_export(data[:HEAD]):
        return exported_book(data)
    if (kind := kind_of("", data)) == "xlsx":
        return Xlsx(data if view.quick else with_results(data), marked=not view.plain, looks=view.formats).book()
    from buddy.office.xlsx.read.values import values_book

    if kind != "xls":
        Archive(data).check()
    if not view.quick and libreoffice.program():
        with contextlib.suppress(DocumentError):
            book = Xlsx(libreoffice.convert(data, f".{kind}", "xlsx"), marked=not view.plain, looks=view.formats).book()
            if "_VBA_PROJECT".encode("utf-16-le") in data or b"vbaProject.bin" in data:
                book.remarks.append(Remark("Also holds", "macros"))
            return book
    if kind == "xls":
        from buddy.office.xlsx.read.xls import xls_book

        with contextlib.suppress(Exception):  # calamine is more forgiving, and says better what is wrong
            return xls_book(data)
    return values_book(data)


def exported_book(data: bytes, decimal: str | None = None, *, strict: bool = False) -> Book:
    """Return the workbook in a web page or an XML Spreadsheet. `web_book` explains the other arguments."""
    from buddy.office.xlsx.read.web_page import web_book
    from buddy.office.xlsx.read.xml_2003 import NAMESPACE, xml_book

    if data.lstrip().lower().startswith(b"mime-version"):
        pages = (page for page in _archived_pages(data) if "<frameset" not in page)
        return web_book("".join(pages) or "<html>", decimal, strict=strict)
    markup = _decoded(data)
    if NAMESPACE in markup and re.search(r"<(?:\w+:)?Workbook\s", markup):
        return xml_book(markup)
    return web_book(markup, decimal, strict=strict)


def _archived_pages(data: bytes) -> list[str]:
    """Return the pages of a web page that was saved as a single file."""
    import email

    parts = (part for part in email.message_from_bytes(data.lstrip()).walk() if part.get_content_type() == "text/html")
    return [_decoded(page) for part in parts if isinstance(page := part.get_payload(decode=True), bytes)]


def _decoded(data: bytes) -> str:
    """Decode markup. Valid UTF-8 outweighs what it declares, and GB2312 means its successors too."""
    if not as_utf8(data) and (declared := _CHARSET.search(data, 0, 4 * HEAD)):
        name = declared[1].decode().lower()
        with contextlib.suppress(LookupError, UnicodeError):
            return data.decode("gb18030" if name.startswith("gb") else "cp1252" if name == "iso-8859-1" else name)
    return decode_text(data)
