"""Hands the text of a new document to the writer of its format."""

from collections.abc import Callable, Mapping

from buddy.office.markdown.source import Source
from buddy.office.markdown.unknown import refuse_unknown
from buddy.office.types import Editable, Made

_DECK_KEYS: tuple[str, ...] = ("theme", "accent")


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
    refuse_unknown((source := Source(text, files)).text, kind)
    data, known = compose(source), _DECK_KEYS if kind == "pptx" else ()
    if kind == "docx":
        from buddy.office.docx import front_matter

        data, known = front_matter.apply(data, source), front_matter.KEYS
    if unknown := [key for key in source.settings if key not in known]:
        source.notes.append(f"Left out of the front matter, as a .{kind} has no such setting: {', '.join(unknown)}.")
    return Made(data, list(dict.fromkeys(source.notes)))
