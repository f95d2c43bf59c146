"""Hands a document to the reader for its kind. This runs in the worker."""

from dataclasses import replace
from importlib import import_module

from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import kind_of
from buddy.office.types import View

_READERS = {
    "docx": "docx.read",
    **dict.fromkeys(("xlsx", "xlsb", "xls", "ods"), "xlsx.read.text"),
    "image": "pictures.reader",
    "pptx": "pptx.read",
    "pdf": "pdf.read",
    "doc": "readers.doc",
    "ppt": "readers.ppt",
    "odt": "readers.open_document",
    "odp": "readers.open_document",
    "rtf": "readers.rtf",
    "ofd": "readers.ofd",
    "eml": "readers.mail",
    "zip": "readers.archive",
}
"""By kind, the module that has `read(data: bytes, view: View) -> str`."""


def read(name: str, data: bytes, view: View) -> str:
    """The text of a document, which may be a member of another. The name only settles what the content leaves open."""
    with explaining_damage():
        if (kind := kind_of(name, data)) not in _READERS:
            raise DocumentError(
                f"This kind of file ({kind}) cannot be read. Ask the user to save it in a usual format."
            )
        if kind != "pdf":  # a scan inside an archive or a mail cannot be drawn by its page
            view = replace(view, sees_images=False)
        text: str = import_module(f"{__package__}.{_READERS[kind]}").read(data, view)
        return text


def tables(data: bytes) -> list[list[list[str]]]:
    """Return the cells of each table in a Word file, a deck or a PDF. Raise an error if rows could be missing."""
    from buddy.office.limits import LEFT_OUT
    from buddy.office.markdown.pipe_tables import tables_in
    from buddy.office.pictures.scans import UNREAD

    is_pdf = kind_of("", data) == "pdf"
    text = read("", data, View(plain=not is_pdf, quick=is_pdf))  # a PDF's plain layout has no tables
    if UNREAD in text or LEFT_OUT in text:
        raise DocumentError("It has scanned pages or is too long, so rows could be missing. Use read_file with pages.")
    return list(tables_in(text))


def embedded_text(name: str, data: bytes) -> str:
    """Return the plain text of a file of any kind that lies inside another, or why it has none."""
    from buddy.office.readers.members import member_text, unpacking

    with unpacking():
        return member_text(name, data, View(plain=True))
