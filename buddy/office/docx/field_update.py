"""Bringing a Word file's fields up to date after the edits. A field whose source has not changed is left alone."""

import re
from collections.abc import Callable

from buddy.office import libreoffice
from buddy.office.docx.contents import Entries, can_update, sources
from buddy.office.docx.cross_references import References
from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Field, live_fields
from buddy.office.docx.outline import Outline
from buddy.office.docx.pagination import page_numbers
from buddy.office.docx.sequences import caption_numbers, reference_texts
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, serialize
from buddy.office.ooxml.text.markup import W, enclosing
from buddy.office.ooxml.text.tracking import Tracker

_SHAPING = (
    *(f"{W}{name}" for name in ("p", "tr", "br", "pStyle", "spacing", "ind", "pageBreakBefore", "trHeight", "gridCol")),
    *(f"{W}{name}" for name in ("pgSz", "pgMar", "pgNumType", "cols", "type", "docGrid", "footnoteReference")),
    "{*}extent",
)
_FEW_LINES = 200
"""An edit that changes only words, and the length by fewer characters than this, is taken to move no page."""
_BY_LAYOUT = "Page numbers come from LibreOffice's layout. Word's may differ a little, and F9 there updates them."
_BY_WORD = (
    "Page numbers {}: new ones are blank, and older ones may be out of date. Word is asked to update them on opening. "
    "Tell the user to answer Yes then and save, or in WPS to right-click the contents and update them."
)


class FieldUpdate:
    """Made before the edits, it notes what the fields stand for."""

    def __init__(self, document: WordFile) -> None:
        self._document, self._references = document, References(document)
        fields, outline = live_fields(document), Outline(document)
        self._numbers = caption_numbers(document, fields, outline)
        self._texts = reference_texts(document, fields, outline)
        self._starts = {field.start for field in fields}
        self._listed = {table.code: self._listing(table, outline, fields) for table in _tables(fields)}
        self._shape = self._measure() if any(field.kind in ("TOC", "PAGEREF") for field in fields) else None
        self._had_title = bool(self._listed) and outline.has_one_top()
        self._needs_word = False

    def follow(self, tracker: Tracker | None) -> None:
        """Renumber captions, and update cross-references and tables of contents."""
        if self._document.is_redline:
            return
        self._update(self._renumbered, tracker)
        self._references.follow()
        self._update(self._retargeted, tracker)
        fields, outline = live_fields(self._document), Outline(self._document)
        for table in _tables(fields):
            if self._had_title and list(outline.headings.values()).count(1) > 1 and table.switch("b") is None:
                # It left out the first level only to leave out the title.
                table.recode(re.sub(r'(\\o\s*")2-', r"\g<1>1-", table.code))
            if self._listing(table, outline, fields) == self._listed.get(table.code):
                continue
            if can_update(table, fields):
                Entries(self._document, table, tracker).update(sources(self._document, table, outline, fields))
            else:
                self._needs_word = True

    def _update(self, results: Callable[[list[Field]], dict[Element, str]], tracker: Tracker | None) -> None:
        texts = results(fields := live_fields(self._document))
        for field in (one for one in fields if one.start in texts):
            field.show(texts[field.start], tracker)

    def _renumbered(self, fields: list[Field]) -> dict[Element, str]:
        numbers = caption_numbers(self._document, fields, Outline(self._document))
        return {} if numbers == self._numbers else numbers

    def _retargeted(self, fields: list[Field]) -> dict[Element, str]:
        """Return the references whose number has changed, and the new ones. `References` follows changes of wording."""
        texts = reference_texts(self._document, fields, Outline(self._document))
        for field in (one for one in fields if one.start in texts and one.start in self._starts):
            old, new = self._texts.get(field.start), texts[field.start]
            is_number = field.kind == "NOTEREF" or any(field.switch(letter) is not None for letter in "rnw")
            if old in (None, new) or not (is_number or _without_digits(old or "") == _without_digits(new)):
                del texts[field.start]
            elif is_number and field.text != old:  # such as 3(a), of which we know only the last level
                del texts[field.start]
                self._needs_word = True
        return texts

    def _listing(self, table: Field, outline: Outline, fields: list[Field]) -> list[tuple[object, ...]]:
        return [source[1:] for source in sources(self._document, table, outline, fields)]

    def paginate(self, tracker: Tracker | None) -> str:
        """Fill in page numbers if the edits may have moved them, and return a note on where they come from."""
        document = self._document
        if document.is_redline or not (
            document.pages_are_due or self._needs_word or (not tracker and self._has_moved())
        ):
            return ""
        fields = live_fields(document)
        pages = [field for field in fields if field.kind == "PAGEREF" and field.switch("p") is None]
        if not (pages or _tables(fields) or self._needs_word):
            return ""
        reason = self._fill(pages, tracker) if libreoffice.program() else "are not worked out without LibreOffice"
        paged = {enclosing(field.start, "p") for field in pages}
        tabs = (run for table in _tables(fields) for run in table.runs if run.find(f"{W}tab") is not None)
        if not reason and (self._needs_word or any(enclosing(run, "p") not in paged for run in tabs)):
            reason = "and some other fields could not all be worked out"
        if reason:
            document.switch_on("updateFields")
        return _BY_WORD.format(reason) if reason else _BY_LAYOUT

    def _fill(self, pages: list[Field], tracker: Tracker | None) -> str:
        """Show each field's page. Return what went wrong, if anything did."""
        try:
            found = page_numbers(self._document, {field.target for field in pages}) if pages else {}
        except DocumentError:
            return "are not worked out, since LibreOffice cannot lay this file out"
        for field in (one for one in pages if one.target in found):
            field.show(found[field.target], tracker)
        return "" if all(field.target in found for field in pages) else "could not all be worked out"

    def _has_moved(self) -> bool:
        if self._shape is None:
            return False
        (old, old_length), (new, new_length) = self._shape, self._measure()
        return old != new or abs(old_length - new_length) >= _FEW_LINES

    def _measure(self) -> tuple[object, int]:
        """Return what decides the pages apart from the words, and the length of those."""
        root = self._document.root
        shapes = [(one.tag, one.tag != f"{W}p" and one.items()) for one in root.iter(*_SHAPING)]
        looks = {(one.tag, *one.values()) for one in root.iter(f"{W}sz", f"{W}rFonts")}
        styles = list(map(serialize, self._document.existing("styles")))
        return (shapes, looks, styles), sum(len(one.text or "") for one in root.iter(f"{W}t"))


def _tables(fields: list[Field]) -> list[Field]:
    return [field for field in fields if field.kind == "TOC"]


def _without_digits(text: str) -> str:
    return "".join(character for character in text if not character.isdigit())
