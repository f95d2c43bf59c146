"""A company's Word template, made ready to take new text."""

import copy
import io
import re
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from buddy.office.docx.document import WordFile
from buddy.office.docx.styles import blank_document, element
from buddy.office.docx.sweep import Sweep
from buddy.office.markdown.source import Source
from buddy.office.ooxml import templates
from buddy.office.ooxml.package import ensure_child
from buddy.office.ooxml.text.markup import W, remove

_MARKER = re.compile(r"\s*\{\{\s*(?:content|正文)\s*\}\}\s*")


def starting_point(source: Source) -> tuple[Any, Any]:
    """Return a document, and an empty paragraph that stands where the text goes."""
    document = templates.opened(source, docx.Document, ".docx") or blank_document()
    if source.template_name:
        for paragraph in document.element.body.iter(qn("w:p")):
            if _MARKER.fullmatch(paragraph.text):
                _ensure_numbering(document)
                paragraph.clear_content()
                return document, paragraph
        document = templates.opened(source, lambda file: docx.Document(_emptied(file)), ".docx")
        _ensure_numbering(document)
    document.element.body.get_or_add_sectPr().addprevious(place := element("p"))
    return document, place


class Styles:
    """The ids of styles by their names. They differ: in a Chinese Word, that of Heading 1 is "1"."""

    def __init__(self, document: Any) -> None:
        self._styles = document.styles
        self._ids = {(style.name or "").lower(): style.style_id for style in self._styles}
        self._ours: Any = None

    def __getitem__(self, name: str) -> str:
        if name.lower() not in self._ids:
            self._borrow(name)
        return str(self._ids[name.lower()])

    def _borrow(self, name: str) -> None:
        """Add a style that the template lacks. A heading takes the template's font and colour."""
        self._ours = self._ours or blank_document().styles
        ours = self._ours[name]
        style = copy.deepcopy(ours.element)
        while style.styleId in self._ids.values():
            style.styleId += "0"
        unwanted = "w:link | w:next | .//w:numPr" + " | .//w:rFonts | .//w:color" * name.startswith("Heading")
        for part in style.xpath(unwanted):
            part.getparent().remove(part)
        style.basedOn_val = self[ours.base_style.name] if ours.base_style else None
        self._styles.element.append(style)
        self._ids[name.lower()] = style.styleId


def _ensure_numbering(document: Any) -> None:
    if not any(link.reltype == RELATIONSHIP_TYPE.NUMBERING for link in document.part.rels.values()):
        numbering = docx.Document().part.numbering_part
        numbering.element.clear()
        document.part.relate_to(numbering, RELATIONSHIP_TYPE.NUMBERING)


def _emptied(file: io.BytesIO) -> io.BytesIO:
    """Keep the page, its header and its footer. Nothing of the old text may travel on inside the new file."""
    document = WordFile(file.getvalue())
    sweep, body = Sweep(document), document.root.find(f"{W}body")
    last = ensure_child(body, "sectPr")
    references = body.iter(f"{W}headerReference", f"{W}footerReference")
    for reference in {(one.tag, one.get(f"{W}type")): one for one in references}.values():
        last.insert(0, reference)
    body[:] = [last]
    for notes in (*document.existing("footnotes"), *document.existing("endnotes"), *document.existing("comments")):
        notes[:] = [note for note in notes if note.get(f"{W}type", "normal") != "normal"]  # the separators
    sweep.run()
    for about in document.linked("", "core-properties"):
        remove(*about.root.iterchildren("{*}title", "{*}subject"))
    document.sweep()
    return io.BytesIO(document.save())
