"""What an edit changed, a sentence or a table's row to a line."""

import re
from collections.abc import Iterator

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.grid import members
from buddy.office.ooxml.text.labels import place_name
from buddy.office.ooxml.text.runs import PARAGRAPHS
from buddy.office.types import Edited
from buddy.text.i18n import tr

Line = tuple[str, str]
"""A place, in the user's language, and its text."""

_SENTENCE_END = re.compile(r"(?<=[。！？；])(?![”’）]|[+-]\])|(?<=[a-z)]{2}[.!?]) (?=[A-Z])")
_TRACKED = {"ins": "[+{}+]", "moveTo": "[+{}+]", "del": "[-{}-]", "moveFrom": "[-{}-]"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": " ↵ ", "cr": " ↵ ", "noBreakHyphen": "-"}
_SHOWN = 10


def outline(document: Document) -> list[Line]:
    stories = [(document.place(story), story.root) for story in document.stories() if story.kind != "diagramDrawing"]
    return [*((place, line) for place, root in stories for line in _lines(root)), *document.remarks()]


def edited(document: Document, before: list[Line], notes: list[str], question: str) -> Edited:
    labels = list(dict.fromkeys(document.relabelled))
    before = [*before, *((place_name(place), " ".join(old.split())) for place, old, _ in labels)]
    after = [*outline(document), *((place_name(place), " ".join(new.split())) for place, _, new in labels)]
    had = set(before)
    if changed := [text for place, text in after if (place, text) not in had]:
        more = [f"(and {len(changed) - _SHOWN} more lines)"] if len(changed) > _SHOWN else []
        notes = [*notes, "It now reads:", *(text[:300] for text in changed[:_SHOWN]), *more]
    old, new = ([f"[{place}] {text}" if place else text for place, text in side] for side in (before, after))
    new += document.looks
    if document.is_signed:
        notes.append("The file's digital signature no longer holds. Tell the user.")
        new.append(tr("The digital signature no longer holds."))
    return Edited(document.save(), "\n".join(filter(None, notes)), "\n".join(old), "\n".join(new), question)


def _lines(parent: Element) -> Iterator[str]:
    for child in parent:
        if child.tag in PARAGRAPHS:
            yield from filter(str.strip, _SENTENCE_END.split(_text(child)))
            yield from _lines(child)  # its text boxes
        elif local_name(child) == "tr":
            yield "| " + " | ".join(" ".join(_lines(cell)) for cell in members(child, "tc")) + " |"
        elif local_name(child) == "pic":
            yield "".join(f"![{names.get('descr') or names.get('name', '')}]" for names in child.iter("{*}cNvPr"))
        elif local_name(child) != "Fallback":
            yield from _lines(child)


def _text(parent: Element) -> str:
    parts = []
    for child in parent:
        name = local_name(child)
        if name in ("t", "delText"):
            parts.append((child.text or "").replace("\n", " "))
        elif name in _TRACKED:
            parts.append((inside := _text(child)) and _TRACKED[name].format(inside))
        elif name not in ("pPr", "rPr", "txbxContent", "Fallback", "fld"):
            parts.append(_CHARACTERS.get(name) or _text(child))
    return "".join(parts)
