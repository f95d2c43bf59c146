"""Hands the text of a new document to the writer of its format."""

from collections.abc import Callable, Mapping

from buddy.office.markdown.source import Source
from buddy.office.types import Editable, Made


def create(kind: Editable, text: str, files: Mapping[str, bytes]) -> Made:
    if kind == "xlsx":
        from buddy.office.xlsx.create import write

        return Made(write(text))
    compose: Callable[[Source], bytes]
    if kind == "docx":
        from buddy.office.docx import create as word_file

        compose = word_file.compose
    elif kind == "pptx":
        from buddy.office.pptx.create import deck

        compose = deck.compose
    else:
        from buddy.office.pdf.create import document

        compose = document.compose
    data = compose(source := Source(text, files))
    return Made(data, list(dict.fromkeys(source.notes)))
