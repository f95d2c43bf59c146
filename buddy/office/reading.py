"""Hands a document to the reader for its kind. This runs in the worker."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from buddy.office.kinds import kind_of
from buddy.toolkit.formats import View
from buddy.toolkit.tool import ToolError

_READERS = {
    "docx": "word.reader",
    **dict.fromkeys(("xlsx", "xlsb", "xls", "ods"), "excel.reader"),
    "image": "pictures.reader",
    "pptx": "slides.reader",
    "pdf": "pdf.reader",
    "doc": "other.doc",
    "ppt": "other.ppt",
    "odt": "other.open_document",
    "odp": "other.open_document",
    "rtf": "other.rtf",
    "ofd": "other.ofd",
    "eml": "other.mail",
    "zip": "other.archive",
}
"""By kind, the module that has `read(data: bytes, view: View) -> str`."""


def read(name: str, data: bytes, view: View) -> str:
    """The text of a document, which may be a member of another. The name only settles what the content leaves open."""
    with explaining_damage():
        if (kind := kind_of(name, data)) not in _READERS:
            raise ToolError(f"This kind of file ({kind}) cannot be read. Ask the user to save it in a usual format.")
        if kind != "pdf":  # a scan inside an archive or a mail cannot be drawn by its page
            view = replace(view, sees_images=False)
        text: str = import_module(f"{__package__}.{_READERS[kind]}").read(data, view)
        return text


@contextlib.contextmanager
def explaining_damage() -> Iterator[None]:
    """The libraries raise whatever the damage happens to cause."""
    try:
        yield
    except ToolError:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"[:160]
        raise ToolError(f"The file is damaged, or is not what its name says ({reason}).") from None
