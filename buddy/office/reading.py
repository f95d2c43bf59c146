"""Hands a document to the reader for its kind, and renders what that returns."""

from collections.abc import Iterable

from buddy.office.blocks import Lines, Node
from buddy.office.encryption import without_built_in_password
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.kinds import kind_of
from buddy.office.readers.members import Members
from buddy.office.render import Renderer, Rows, text_of
from buddy.office.types import PLAIN, Reading, View
from buddy.office.wording import FOR_MODEL, Wording


def read(name: str, data: bytes, view: View, wording: Wording = FOR_MODEL) -> Reading:
    """Return a document's text and gaps. The name only settles what the content leaves open."""
    with explaining_damage():
        nodes = blocks(name, data, view, Members(blocks, view))
        return Renderer(view.plain, wording).document(nodes, opening=view.opening)


def tables(data: bytes) -> list[Rows]:
    """Return the cells of each table in a Word file, a deck or a PDF. Raise an error if rows could be missing."""
    with explaining_damage():
        view = View(plain=kind_of("", data) not in ("pdf", "ofd"), quick=True)  # a page's plain layout has no tables
        found, reading = Renderer(view.plain).tables(blocks("", data, view, Members(blocks, view)))
    if reading.gaps:
        raise DocumentError("It has scanned pages or is too long, so rows could be missing. Use read_file with pages.")
    return found


def embedded_text(name: str, data: bytes) -> str:
    """Return the plain text of a file of any kind that lies inside another, or why it has none."""
    return text_of([Members(blocks, PLAIN).nested().file(name, lambda: data)], plain=True)


def blocks(name: str, data: bytes, view: View, members: Members) -> Iterable[Node]:
    """Return the blocks of a document, which may lie inside another. Only its own reader's libraries are loaded."""
    data = without_built_in_password(data)
    if view.part is not None:
        from buddy.office.ooxml.patching import part_lines

        return [Lines(part_lines(data, view.part))]
    match kind_of(name, data):
        case "xlsx" | "xlsb" | "xls" | "ods":
            from buddy.office.xlsx.read import text as workbook

            return workbook.blocks(data, view)
        case "docx":
            from buddy.office.docx import read as docx

            return docx.blocks(data, view, members)
        case "pptx":
            from buddy.office.pptx import read as pptx

            return pptx.blocks(data, view)
        case "pdf":
            from buddy.office.pdf import read as pdf

            return pdf.blocks(data, view, members.allowance)
        case "ofd":
            from buddy.office.readers import ofd

            return ofd.blocks(data, view.pages)
        case "doc":
            from buddy.office.readers import doc

            return doc.blocks(data)
        case "ppt":
            from buddy.office.readers import ppt

            return ppt.blocks(data, view.pages)
        case "odt" | "odp":
            from buddy.office.readers import open_document

            return open_document.blocks(data, view.pages)
        case "rtf":
            from buddy.office.readers import rtf

            return rtf.blocks(data)
        case "eml":
            from buddy.office.readers import mail

            return mail.blocks(data, members.nested())
        case "msg":
            from buddy.office.readers import msg

            return msg.blocks(data, members.nested())
        case "zip":
            from buddy.office.readers import archive

            return archive.blocks(data, view.pages, members.nested())
        case "image":
            from buddy.office.readers import image

            return image.blocks(data, view, members.allowance)
