"""Removes words from all that a PDF holds besides its pages' content."""

import html
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from pypdf import PdfReader, PdfWriter
from pypdf.generic import ByteStringObject, StreamObject, TextStringObject

from buddy.office.kinds import is_document
from buddy.office.pdf.objects import entry, reachable, set_tree, tree_items
from buddy.office.pdf.searching import Query
from buddy.office.types import HEAD
from buddy.text.decoding import decode

_NOT_PROSE = {"/DA", "/DS", "/Lang", "/Registry", "/Ordering", "/CharSet", "/FontFamily", "/CheckSum", "/Panose"}
_DATES = {"/CreationDate", "/ModDate", "/M", "/LastModified"}
_PRIVATE = ("/Metadata", "/PieceInfo", "/XFA")
"""Second copies of the properties, of the artwork and of a form, which no reader needs."""
_TEXT_STREAMS = ("/RC", "/RV", "/V", "/JS")


def scrub(writer: PdfWriter, query: Query) -> list[str]:
    """Black the words out, and return what the model should know of that."""
    notes, count = [f"Removed the attachment {name}, which may hold it." for name in _detach(writer, query)], 0
    for holder in reachable(writer.root_object, writer._info):
        for key in _PRIVATE if isinstance(holder, dict) else ():
            holder.pop(key, None)
        for key, text in list(_strings(holder)):
            if query.is_in(text := _unescaped(text)):
                holder[key], count = TextStringObject(query.blacked_out(text)), count + 1
                if key == "/Contents":
                    holder.pop("/RC", None)
                if isinstance(holder, dict) and "/Rect" in holder and key in ("/Contents", "/V"):
                    holder.pop("/AP", None)
    return notes + [f"Removed it from {count} comment(s), link(s), bookmark(s) or properties."] * bool(count)


def hidden_texts(reader: PdfReader) -> Iterator[str]:
    for holder in reachable(reader.root_object, entry(reader.trailer, "/Info")):
        yield from (_unescaped(text) for _, text in _strings(holder))


def _strings(holder: Any) -> Iterator[tuple[Any, str]]:
    """Yield the texts in a dictionary or an array, each with its key. A colour table is stored as a string too."""
    if isinstance(holder, list) and holder and holder[0] == "/Indexed":
        return
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        value = value.get_object() if value is not None else None
        if key in _NOT_PROSE or key in _DATES:
            continue
        if isinstance(value, TextStringObject):
            yield key, str(value)
        elif isinstance(value, ByteStringObject):
            yield key, value.decode(errors="replace")
        elif isinstance(value, StreamObject) and key in _TEXT_STREAMS:
            yield key, value.get_data().decode("utf-16" if value.get_data()[:2] == b"\xfe\xff" else "utf-8", "replace")


def _unescaped(text: str) -> str:
    """Return the words in a link's address, or in a comment's rich text."""
    return html.unescape(re.sub(r"<[^<>]*>", "", text)) if text.startswith(("<?xml", "<body")) else unquote(text)


def _detach(writer: PdfWriter, query: Query) -> list[str]:
    """Remove the attached files that hold the words or are not plain text, and return their names."""
    names = []
    for file in [one for one in reachable(writer.root_object) if entry(one, "/EF")]:
        name = str(entry(file, "/UF") or entry(file, "/F") or "")
        contents = [stream.get_object().get_data() for stream in file["/EF"].values()]
        texts = [None if is_document(name, data[:HEAD]) else decode(data) for data in contents]
        if any(text is None or query.is_in(html.unescape(text)) for text in texts):
            names.append(query.blacked_out(name))
            del file["/EF"]
    if names and (tree := entry(entry(writer.root_object, "/Names"), "/EmbeddedFiles")):
        set_tree(tree, "/Names", [one for one in tree_items(tree, "/Names") if entry(one[1].get_object(), "/EF")])
    return names
