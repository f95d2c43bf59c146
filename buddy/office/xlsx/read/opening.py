"""Opens a workbook with the parser that gets the most out of its format."""

import contextlib

from buddy.office import libreoffice
from buddy.office.errors import DocumentError
from buddy.office.kinds import kind_of
from buddy.office.ooxml.archive import Archive
from buddy.office.types import View
from buddy.office.xlsx.read.book import Book, Remark
from buddy.office.xlsx.read.xlsx import Xlsx
from buddy.office.xlsx.results import with_results


def open_book(data: bytes, view: View) -> Book:
    if (kind := kind_of("", data)) == "xlsx":
        return Xlsx(data if view.quick else with_results(data), marked=not view.plain).book()
    from buddy.office.xlsx.read.values import values_book

    if kind != "xls":
        Archive(data).check()
    if not view.quick and libreoffice.program():
        with contextlib.suppress(DocumentError):
            book = Xlsx(libreoffice.convert(data, f".{kind}", "xlsx"), marked=not view.plain).book()
            if "_VBA_PROJECT".encode("utf-16-le") in data or b"vbaProject.bin" in data:
                book.remarks.append(Remark("Also holds", "macros"))
            return book
    if kind == "xls":
        from buddy.office.xlsx.read.xls import xls_book

        with contextlib.suppress(Exception):  # calamine is more forgiving, and says better what is wrong
            return xls_book(data)
    return values_book(data)
