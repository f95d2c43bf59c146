"""Adding another PDF's pages, with its form, its attachments and the state of its layers."""

import itertools
from pathlib import PurePosixPath
from typing import Any, ClassVar

from pydantic import Field
from pypdf import PdfReader, PdfWriter
from pypdf.generic import NameObject, TextStringObject

from buddy.office.errors import DocumentError
from buddy.office.kinds import is_image
from buddy.office.ooxml.text.operations import Words
from buddy.office.operation import Example, Operation
from buddy.office.page_ranges import page_numbers
from buddy.office.pdf.create.from_pictures import as_pdf
from buddy.office.pdf.document import PageOrigin, Pdf, opened
from buddy.office.pdf.objects import destinations, ensure, entry, extend, listed, saved, set_tree, tree_items
from buddy.office.pdf.operations.forms import field_names, is_drawn_by_viewer, stop_viewer_drawing
from buddy.office.pdf.operations.pages import with_pages


class Append(Operation):
    """Adds a picture as a page, or all of another PDF, at the end, unless you give `pages` of it, or the page that they
    come `after`."""

    op = "append"
    example: ClassVar[Example] = {"path": "annex.pdf", "pages": "1-2", "after": 4}
    path: str
    pages: Words | None = None
    after: int | None = Field(None, ge=0)

    def reads(self) -> list[str]:
        return [self.path]


def append(pdf: Pdf, edit: Append) -> None:
    count = len(pdf.pages)
    if (after := count if edit.after is None else edit.after) > count:
        raise DocumentError(f"There is no page {after}: the last is {count}.", "bad_arguments")
    data = pdf.files[edit.path]
    other = opened(as_pdf(data) if is_image(data) else data)
    numbers = page_numbers(edit.pages, len(other.pages))
    if numbers != list(range(1, len(other.pages) + 1)):
        other = opened(saved(with_pages(PdfWriter(clone_from=other), numbers)))
    _merge(pdf.writer, other, after)
    pdf.pages[after:after] = [PageOrigin(number, edit.path) for number in numbers]


def _merge(writer: PdfWriter, other: PdfReader, after: int) -> None:
    if any(getattr(entry(one.root_object, "/NeedsRendering"), "value", False) for one in (writer, other)):
        problem = "One of the PDFs is an XFA form, whose pages only Acrobat can draw, so joining would lose them."
        raise DocumentError(f"{problem} Ask the user to print it to a new PDF first.")
    # Fields of one name share one answer, so the second copy of a form needs names of its own.
    if (taken := field_names(writer)) & field_names(other):
        tops = {name.partition(".")[0] for name in taken}
        other.add_form_topname(next(name for n in itertools.count(2) if (name := f"form{n}") not in tops))
    _resolve_destinations(other)
    writer.merge(after, other, excluded_fields=["/Annots"])
    # A clone made now is the same object that the added pages refer to.
    _add_annotations(writer, other, after)
    if form := entry(other.root_object, "/AcroForm"):
        _add_fields(writer, ensure(writer.root_object, "/AcroForm"), form)
    _add_attachments(writer, other.root_object)
    if layers := entry(other.root_object, "/OCProperties"):
        _add_layers(ensure(writer.root_object, "/OCProperties"), layers.clone(writer))
    writer.reset_translation(other)  # pypdf knows a reader by its id(), which the next one may get too


def _resolve_destinations(other: PdfReader) -> None:
    """Make links and bookmarks lead straight to their pages, since the first file may use the same names."""
    root, seen = other.root_object, set()
    places = destinations(root)
    waiting = [
        entry(root, "/Outlines"),
        *(note.get_object() for page in other.pages for note in listed(page, "/Annots")),
    ]
    while waiting:
        if (link := waiting.pop()) and id(link) not in seen:
            seen.add(id(link))
            waiting += (entry(link, "/First"), entry(link, "/Next"))
            for holder, key in ((link, "/Dest"), (entry(link, "/A"), "/D")):
                is_named = isinstance(name := entry(holder, key), str | bytes) and name in places
                if is_named and entry(holder, "/S") != "/GoToR":
                    holder[NameObject(key)] = places[name]


def _add_annotations(writer: PdfWriter, other: PdfReader, after: int) -> None:
    """Copy the appended pages' annotations. pypdf's own way fails on one that is written inside its page."""
    for index, page in enumerate(other.pages, after):
        for note in listed(page, "/Annots"):
            if isinstance(fields := note.get_object(), dict):
                fields.pop("/StructParent", None)  # its number would name one of the first file's tags
        extend(writer.pages[index], "/Annots", (note.clone(writer) for note in listed(page, "/Annots")))


def _add_fields(writer: PdfWriter, ours: Any, theirs: Any) -> None:
    for key in ("/Fields", "/CO"):
        known = {id(field.get_object()) for field in listed(ours, key)}
        added = [field.clone(writer) for field in listed(theirs, key)]
        extend(ours, key, (field for field in added if id(field.get_object()) not in known))
    for name, font in (entry(entry(theirs, "/DR"), "/Font") or {}).items():
        ensure(ensure(ours, "/DR"), "/Font").setdefault(name, font.clone(writer))
    ours.pop("/XFA", None)  # Acrobat would show this copy of one form in place of the joined pages
    if is_drawn_by_viewer(ours) != is_drawn_by_viewer(theirs):
        stop_viewer_drawing(writer)


def _add_attachments(writer: PdfWriter, other: Any) -> None:
    extend(writer.root_object, "/AF", (file.clone(writer) for file in listed(other, "/AF")))
    if not (added := list(tree_items(entry(entry(other, "/Names"), "/EmbeddedFiles"), "/Names"))):
        return
    tree = ensure(ensure(writer.root_object, "/Names"), "/EmbeddedFiles")
    files = dict(tree_items(tree, "/Names"))
    for name, file in added:
        file = file.clone(writer)
        if name in files:  # every electronic invoice names its data alike
            path = PurePosixPath(str(entry(file.get_object(), "/UF") or name))
            names = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
            name = TextStringObject(next(one for one in names if one not in files))
            file.get_object().update({NameObject("/F"): name, NameObject("/UF"): name})
        files[name] = file
    set_tree(tree, "/Names", sorted(files.items(), key=lambda item: _as_stored(item[0])))


def _as_stored(name: Any) -> bytes:
    return bytes(name.get_encoded_bytes() if isinstance(name, TextStringObject) else name)


def _add_layers(ours: Any, theirs: Any) -> None:
    """Add the layers, each in the state in which its own file opens."""
    default, layers = entry(theirs, "/D"), listed(theirs, "/OCGs")
    on, off = ({id(layer.get_object()) for layer in listed(default, key)} for key in ("/ON", "/OFF"))
    if entry(default, "/BaseState") == "/OFF":
        off |= {id(layer.get_object()) for layer in layers} - on
    extend(ours, "/OCGs", layers)
    for view in (ensure(ours, "/D"), *(one.get_object() for one in listed(ours, "/Configs"))):
        extend(view, "/OFF", (layer for layer in layers if id(layer.get_object()) in off))
        if entry(view, "/BaseState") == "/OFF":
            extend(view, "/ON", (layer for layer in layers if id(layer.get_object()) not in off))
        for key in ("/Order", "/AS", "/RBGroups", "/Locked"):
            extend(view, key, listed(default, key))
