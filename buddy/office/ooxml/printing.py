"""Keeps a PDF from losing the text that LibreOffice passes over in a Word file or a deck."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.kinds import is_document
from buddy.office.ooxml.package import Package, Relation, relative
from buddy.office.reading import read
from buddy.office.types import HEAD, PLAIN
from buddy.text.decoding import decode

_WORD_FILE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
_ADVICE = "Ask the user to save it as a PDF from Office or WPS."
_NEVER_PRINTED = {"chartEx": "a chart of a newer kind, such as a waterfall", "subDocument": "its subdocuments"}
_RUN = 4


class Printable(NamedTuple):
    data: bytes
    at_risk: list[tuple[str, str]]
    """The name and the text of each thing that LibreOffice prints only sometimes."""
    notes: list[str]


def prepared(data: bytes) -> Printable:
    """Return a copy to print. Raise an error if it holds something that cannot be printed."""
    package, at_risk, notes = Package(data), [], []
    for owner in list(_printed_parts(package)):
        for link in package.links(owner).values():
            if link.kind in _NEVER_PRINTED:
                raise DocumentError(f"The PDF would lack {_NEVER_PRINTED[link.kind]}. {_ADVICE}")
        for relation in package.relations(owner):
            if relation.kind == "diagramData":
                words = package.xml(relation.part).iterfind("{*}ptLst/{*}pt/{*}t//{*}t")
                at_risk.append(("SmartArt", "\n".join(word.text or "" for word in words)))
            elif relation.kind == "aFChunk":
                if not package.read(relation.part).startswith(b"PK"):
                    _embed_as_word_file(package, owner, relation)
                    notes = ["Its embedded web page or text is printed in a plain look, without its pictures."]
                embedded = Package(package.read(package.links(owner)[relation.id].target))
                words = (t for main in embedded.related("", "officeDocument") for t in embedded.xml(main).iter("{*}t"))
                at_risk.append(("embedded web page or document", "\n".join(word.text or "" for word in words)))
    return Printable(package.zipped(compressed=False) if notes else data, at_risk, notes)


def check_printed(at_risk: list[tuple[str, str]], printed: str) -> None:
    """Raise an error if much of one of these texts is missing from the printed text."""
    letters = _letters(printed)
    shown = {letters[at : at + size] for size in range(1, _RUN + 1) for at in range(len(letters))}
    for name, text in at_risk:
        # Short runs of letters are compared, since lines and pages break anywhere, and Hebrew may come out reversed.
        runs = [line[at : at + _RUN] for line in map(_letters, text.split("\n")) for at in range(0, len(line), _RUN)]
        if 5 * sum(run not in shown and run[::-1] not in shown for run in runs) > len(runs):
            raise DocumentError(f"The PDF would lack the text of its {name}, which LibreOffice drops. {_ADVICE}")


def _printed_parts(package: Package) -> Iterator[str]:
    for main in package.related("", "officeDocument"):
        yield main
        yield from package.related(main, "header", "footer", "footnotes", "endnotes")
        yield from (one for one in package.related(main, "slide") if package.xml(one).get("show") not in ("0", "false"))


def _embed_as_word_file(package: Package, owner: str, relation: Relation) -> None:
    """Replace a web page, RTF or text with a Word file of its text, the one kind that LibreOffice takes in."""
    from buddy.office.docx.create import write
    from buddy.office.readers.html import as_markdown as from_html

    name, data = relation.part, package.read(relation.part)
    if is_document(name, data[:HEAD]):
        markdown = read(name, data, PLAIN).text
    elif (text := decode(data)) is None:
        raise DocumentError(f"The PDF would lack its embedded file {name}, which cannot be read. {_ADVICE}")
    else:
        markdown = from_html(text) if re.search(r"(?i)<(?:html|body|div|table|p|h\d)\b", text) else text
    part = package.add("word/embedded{}.docx", write(markdown), _WORD_FILE)
    relation.element.set("Target", relative(owner, part))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()
