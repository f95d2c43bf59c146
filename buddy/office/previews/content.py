"""Any file as something that the viewer shows: an Office file, pictures of pages, or text."""

import base64
import functools
from pathlib import PurePath
from typing import Any

from buddy.office import libreoffice
from buddy.office.converting import convert
from buddy.office.encryption import without_built_in_password
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import SHEETS, SLIDES, TEXTS, is_document, is_image, kind_of
from buddy.office.ooxml.archive import Archive
from buddy.office.pictures import images
from buddy.office.pictures.drawing import printed
from buddy.office.pictures.pages import drawn, pdf_pages
from buddy.office.previews.notes import notes_on
from buddy.office.reading import read
from buddy.office.types import HEAD, View
from buddy.office.viewer.files import library_version
from buddy.office.viewer.prepare import DRAWN, drawable
from buddy.office.wording import FOR_USER
from buddy.text.decoding import decode
from buddy.text.i18n import tr

_PAGES_AT_ONCE = 3
_LONGEST_TEXT = 1_000_000

Content = dict[str, Any]
"""As `viewer/static/displays.js` takes it."""


def viewer_content(name: str, data: bytes, page: int) -> Content:
    if PurePath(name).suffix.lower() == ".svg":  # as an image, it runs no script and loads nothing
        return {"kind": "pages", "pictures": [f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}"]}
    if not is_document(name, data[:HEAD]) and not is_image(data):
        if (text := decode(data)) is None:
            raise DocumentError(tr("This kind of file cannot be shown."))
        return _text(text, [])
    with explaining_damage():
        data = without_built_in_password(data)
        return _document(name, kind_of(name, data), data, page)


def _document(name: str, kind: str, data: bytes, page: int) -> Content:
    if kind == "image":
        return _image(data, page)
    if kind == "pdf":
        return _pages(data, page)
    if kind in DRAWN and library_version():
        return _office(kind, data, notes_on(kind, data))
    if kind in SHEETS and library_version():
        caution = tr("This is a converted copy, which may lack some formats and charts.")
        return _office("xlsx", convert(name, data, ".xlsx").data, [caution])
    if kind in (*TEXTS, *SLIDES) and libreoffice.program():
        return _pages(_printed(kind, data), page)
    lacks_library = tr("The viewer was not installed whole, so only the text is shown. See `buddy doctor`.")
    reason = lacks_library if kind in DRAWN else tr("Only the text of this kind of file is shown.")
    return _text(read(name, data, View(quick=True), FOR_USER).text, [reason, *notes_on(kind, data)])


def _office(kind: str, data: bytes, notes: list[str]) -> Content:
    return {"kind": kind, "data": base64.b64encode(drawable(kind, data)).decode(), "notes": notes}


@functools.lru_cache(1)
def _printed(kind: str, data: bytes) -> bytes:
    if data.startswith(b"PK"):
        Archive(data).check()
    return printed(kind, data)


def _image(data: bytes, page: int) -> Content:
    image = images.opened(data)
    image.seek(page - 1)
    following = page + 1 if page < images.page_count(image) else None
    return {"kind": "pages", "pictures": [images.encoded(strip) for strip in images.strips(image)], "next": following}


def _pages(pdf: bytes, first: int) -> Content:
    with pdf_pages(pdf) as pages:
        numbers = range(first, min(first + _PAGES_AT_ONCE, len(pages) + 1))
        pictures = [images.encoded(drawn(pages[number - 1], images.LONGEST_SIDE)) for number in numbers]
        return {"kind": "pages", "pictures": pictures, "next": numbers.stop if numbers.stop <= len(pages) else None}


def _text(text: str, notes: list[str]) -> Content:
    cut = [tr("This is only the start of the file.")] if len(text) > _LONGEST_TEXT else []
    return {"kind": "text", "text": text[:_LONGEST_TEXT], "notes": notes + cut}
