"""Redaction that removes what it covers, and then searches its own result to prove that."""

import io
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import unquote

import pypdfium2.raw as pdfium
from pydantic import Field
from pypdf import PdfReader, PdfWriter
from pypdf.generic import NameObject
from reportlab.pdfgen.canvas import Canvas

from buddy.office.errors import DocumentError
from buddy.office.ooxml.text.operations import Words
from buddy.office.operation import Example, Operation
from buddy.office.page_ranges import page_numbers
from buddy.office.pdf import overlay, scrubbing, sweep
from buddy.office.pdf.content import UNREADABLE, Character, PageContent, placement
from buddy.office.pdf.document import Pdf, compacted
from buddy.office.pdf.objects import entry, listed, saved
from buddy.office.pdf.overlay import Box, Rectangle
from buddy.office.pdf.redrawing import redraw
from buddy.office.pdf.searching import Query, flattened, page_text
from buddy.office.pictures.pages import pdf_pages
from buddy.office.render import text_of
from buddy.text.i18n import tr

_ICONS = ("/Link", "/Text", "/FileAttachment")
_MARKS = ("/Highlight", "/Underline", "/StrikeOut", "/Squiggly")


class Redact(Operation):
    """Blacks out words everywhere, in any case or spacing, and removes them from comments, answers, bookmarks and
    properties too. For a picture, a signature or a scan, give `box` and `pages` instead."""

    op = "redact"
    example: ClassVar[Example] = {"text": ["Ann Marlowe", "Marlowe"]}
    text: Words | list[Words] = Field(default_factory=list)
    pattern: Words | list[Words] = Field(
        default_factory=list, description=r"regular expressions, such as `\d{17}[\dX]`"
    )
    box: Box | None = None
    pages: Words | None = None


@dataclass
class _Findings:
    hits: Counter[str] = field(default_factory=Counter)
    redrawn: dict[int, list[Rectangle]] = field(default_factory=dict)
    """The black boxes, by the page's number."""
    removed: dict[int, list[str]] = field(default_factory=dict)
    pictured: list[int] = field(default_factory=list)


def redact(pdf: Pdf, edit: Redact) -> None:
    """Mark what is to go. `remove_marked` removes it."""
    texts, patterns = ([one] if isinstance(one, str) else one for one in (edit.text, edit.pattern))
    if bool(texts or patterns) == bool(edit.box) or bool(edit.box) != bool(edit.pages):
        raise DocumentError("Give text or pattern, for the whole file; or else box and pages.", "bad_arguments")
    pdf.marked_words.add(texts, patterns)
    if edit.box:
        for number in page_numbers(edit.pages, len(pdf.pages)):
            pdf.marked_areas.setdefault(number, []).append(_area_of(pdf, number, edit.box))
            pdf.pages[number - 1] = pdf.pages[number - 1]._replace(is_boxed=True)


def remove_marked(pdf: Pdf) -> str:
    """Carry out the marked redactions together. In turn, one could cut up what the next looks for, and leave a part."""
    query, areas = pdf.marked_words, pdf.marked_areas
    pdf.marked_words, pdf.marked_areas = Query(), {}
    drawn, found = _redraw_pages(pdf, query, areas)
    _replace_pages(pdf.writer, drawn, found.redrawn, query)
    pdf.writer = compacted(pdf.writer)
    notes = scrubbing.scrub(pdf.writer, query) if query.patterns else []
    if query.patterns and not (found.hits or notes):
        advice = "Copy the words from read_file. For words in a picture or a scan, look, and give box and pages."
        raise DocumentError(f"The PDF's text does not hold that. {advice}", "not_found")
    pdf.writer = compacted(pdf.writer)
    longer = _prove(pdf.writer, query, found.redrawn)
    removed = {number: ", ".join(dict.fromkeys(words)) or "▇" for number, words in found.removed.items()}
    pdf.describe({number: tr("blacked out: {text}", text=words[:200]) for number, words in removed.items()})
    return " ".join([*_report(query, areas, found, longer), *notes])


def _area_of(pdf: Pdf, number: int, box: Box) -> Rectangle:
    page = pdf.writer.pages[number - 1]
    return overlay.transformed(overlay.shown_rectangle(box, overlay.shown_size(page)), overlay.to_page(page))


def _redraw_pages(pdf: Pdf, query: Query, areas: dict[int, list[Rectangle]]) -> tuple[bytes, _Findings]:
    """Return a PDF of the pages that have something to hide, drawn without it."""
    canvas, found = Canvas(file := io.BytesIO()), _Findings()
    with pdf_pages(saved(pdf.writer)) as document:
        for number in range(1, len(document) + 1) if query.patterns else sorted(areas):
            with closing(flattened(document, number - 1)) as page:
                characters, pieces = page_text(page)
                hits = list(query.find(pieces))
                found.hits.update(name for name, _ in hits)
                boxes = [box for _, indexes in hits for box in _boxes(characters[indexes.start : indexes.stop])]
                boxes += areas.get(number, [])
                if query.patterns:
                    _note_unsearchable(pdf, found, number, page, characters)
                if not boxes:
                    continue
                is_covered = [any(_covers(box, one) for box in boxes) for one in characters]
                runs = itertools.groupby(zip(is_covered, pieces, strict=True), lambda pair: pair[0])
                found.removed[number] = ["".join(text for _, text in run).strip() for covered, run in runs if covered]
                found.redrawn[number] = boxes
                kept = [one for one, covered in zip(characters, is_covered, strict=True) if not covered]
                redraw(canvas, page, overlay.visible_area(pdf.writer.pages[number - 1]), boxes, kept)
    canvas.save()
    return file.getvalue(), found


def _note_unsearchable(pdf: Pdf, found: _Findings, number: int, page: Any, characters: list[Character]) -> None:
    """Record a page that may show the words without having them as text."""
    readable = sum(one.text != UNREADABLE for one in characters)
    pictures = [placement(one).on_rect(0, 0, 1, 1) for one in page.get_objects(filter=(pdfium.FPDF_PAGEOBJ_IMAGE,))]
    share = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in pictures) / max(page.get_width() * page.get_height(), 1)
    is_scan = share > 0.5 and readable < 80
    if is_scan or readable < 0.9 * len(characters) or (not readable and pdfium.FPDFPage_CountObjects(page)):
        pdf.pages[number - 1] = pdf.pages[number - 1]._replace(is_unsearched=True)
    elif share > 0.01 and not pdf.pages[number - 1].is_boxed:
        found.pictured.append(number)


def _boxes(characters: Sequence[Character]) -> Iterator[Rectangle]:
    """Yield a box for each line of a hit. Slanted text gets one for each character, or it would hide half the page."""
    for _, run in itertools.groupby(characters, _line_of):
        lefts, bottoms, rights, tops = zip(*map(_extent, run), strict=True)
        yield min(lefts), min(bottoms), max(rights), max(tops)


def _line_of(character: Character) -> object:
    angle = character.style.angle
    return character.origin if angle % 90 else round(character.origin[angle % 180 == 0])


def _extent(character: Character) -> Rectangle:
    """Return the room that a character may take. Some fonts state far more height than that, and some too little."""
    (left, bottom, right, top), size, baseline = character.box, character.style.size, character.origin[1]
    if not character.style.angle:
        bottom, top = baseline - 0.25 * size, baseline + 0.9 * size
    return left, bottom, right, top


def _covers(box: Rectangle, character: Character) -> bool:
    left, bottom, right, top = _extent(character)
    return box[0] <= (left + right) / 2 <= box[2] and box[1] <= (bottom + top) / 2 <= box[3]


def _replace_pages(writer: PdfWriter, drawn: bytes, boxes: dict[int, list[Rectangle]], query: Query) -> None:
    """Give the pages their new content. They stay the same objects, so that bookmarks and links still lead to them."""
    if not boxes:
        return
    pages: list[Any] = [writer.pages[number - 1] for number in boxes]
    notes = [
        note
        for page, hidden in zip(pages, boxes.values(), strict=True)
        for note in (one.get_object() for one in listed(page, "/Annots"))
        if not _stays(note, hidden, query)
    ]
    reader = PdfReader(io.BytesIO(drawn))
    for page, new in zip(pages, reader.pages, strict=True):
        for key in ("/Contents", "/Resources"):
            page[NameObject(key)] = new.raw_get(key).clone(writer)
    sweep.sweep_redrawn(writer, pages, notes)


def _stays(note: Any, boxes: list[Rectangle], query: Query) -> bool:
    """Return whether an annotation is a link or a comment away from the boxes. The others are now in the picture."""
    kind, sides = entry(note, "/Subtype"), [float(side.get_object()) for side in listed(note, "/Rect")]
    if len(sides) != 4 or not (kind in _ICONS or (kind in _MARKS and entry(note, "/Contents"))):
        return False
    if query.is_in(unquote(str(entry(entry(note, "/A"), "/URI") or ""))):
        return False
    x0, y0, x1, y1 = sides
    (x0, x1), (y0, y1) = sorted((x0, x1)), sorted((y0, y1))
    return not any(x0 < right and left < x1 and y0 < top and bottom < y1 for left, bottom, right, top in boxes)


def _prove(writer: PdfWriter, query: Query, boxes: dict[int, list[Rectangle]]) -> set[str]:
    """Raise an error unless the saved file is rid of it all. Return the longer words that hold one of the texts."""
    longer: set[str] = set()
    with pdf_pages(data := saved(writer)) as document:
        for number in range(1, len(document) + 1) if query.patterns else boxes:
            with closing(flattened(document, number - 1)) as page:
                characters, pieces = page_text(page)
                # The order of drawing may differ from the order of reading, in which the words may come together.
                texts = ["".join(pieces), text_of(list(PageContent(page).blocks()), plain=True)]
            is_under_box = any(_covers(box, one) for box in boxes.get(number, ()) for one in characters)
            if is_under_box or any(map(query.is_in, texts)):
                advice = "Redact each of its words by itself, or that place with box and pages first."
                raise DocumentError(f"Page {number} would still hold it, drawn in another order. {advice}")
            longer |= query.longer_words(texts[0])
    if any(map(query.is_in, scrubbing.hidden_texts(PdfReader(io.BytesIO(data))))):
        raise DocumentError("The file would still hold it outside its pages, so it cannot be redacted here.")
    return longer


def _report(query: Query, areas: dict[int, list[Rectangle]], found: _Findings, longer: set[str]) -> Iterator[str]:
    if query.patterns:
        yield f"Blacked out {', '.join(f'`{name}` ×{found.hits[name]}' for name in query.patterns)}."
        yield "A search of the saved file's text proved that it has gone."
    if missing := [f"`{name}`" for name in query.patterns if not found.hits[name]]:
        yield f"No page's text held {', '.join(missing)}: check the spelling."
    if areas:
        yield f"What was under the boxes has gone. Look at page(s) {', '.join(map(str, areas))}: do they cover it all?"
    if found.redrawn:
        pages = ", ".join(map(str, found.redrawn))
        yield f"Page(s) {pages} are now pictures, forms included, whose other text can still be searched."
    if longer:
        yield f"These longer words hold it, and stay unless you redact them too: {', '.join(sorted(longer)[:30])}."
    if found.pictured:
        yield f"Pictures are not searched, so look at page(s) {', '.join(map(str, found.pictured[:30]))}."
