"""The copies of a heading or a bookmark's text that tables of contents and cross-references hold."""

import itertools
import re
from collections.abc import Callable, Iterator

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import SPACE, Field, bookmarked, fields_in
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, enclosing, remove
from buddy.office.ooxml.text.paragraphs import delete_end, is_empty, overwrite, preceding
from buddy.office.ooxml.text.runs import original_text, pieces, text_of

_REF = re.compile(r'\s*REF\s+"?([^\s"\\]+)', re.IGNORECASE)
_LEADS_TO = re.compile(r'\s*(?:PAGEREF|HYPERLINK\s+\\l)\s+"?([^\s"\\]+)', re.IGNORECASE)
_SHOWS_A_NUMBER = re.compile(r"\\[fnprsw]\b", re.IGNORECASE)


class FollowedParagraph:
    """A paragraph that is known by its properties, since those stay with it when an edit joins two."""

    def __init__(self, element: Element) -> None:
        self._root, properties = element.getroottree().getroot(), element.find(f"{W}pPr")
        self._handle = element if properties is None else properties
        self.texts = _readings([element])
        """What it said before the edits."""

    @property
    def element(self) -> Element | None:
        if self._root not in self._handle.iterancestors():
            return None
        return self._handle if self._handle.tag == f"{W}p" else self._handle.getparent()

    def new_text(self) -> str | None:
        """Return its text if some of the old one has left the file. A deleted paragraph's is empty."""
        return _changed(self.texts, _readings([] if self.element is None else [self.element]))


class References:
    """Made before the edits, it notes what each copy repeats. Word renews them only when someone asks it to."""

    def __init__(self, document: WordFile) -> None:
        self._document, fields = document, _fields(document)
        self._cited = {found[1] for field in fields if (found := _REF.match(field.code))}
        self._bookmarks = {name: _readings(runs) for name, runs in bookmarked(self._document, self._cited).items()}
        tables = [field for field in fields if field.kind == "TOC"]
        entries = dict.fromkeys(enclosing(run, "p") for table in tables for run in table.runs if text_of(run))
        has_copies = tables or self._cited or any(field.kind == "STYLEREF" for field in fields)
        styled = (enclosing(style, "p") for style in (document.everywhere(f"{W}pStyle") if has_copies else ()))
        self._headings: dict[str, list[FollowedParagraph]] = {}
        for heading in (FollowedParagraph(one) for one in dict.fromkeys(styled) if one not in entries):
            for text in set(heading.texts) - {""}:
                self._headings.setdefault(text, []).append(heading)
        self._entries = list(self._with_headings(list(entries), fields))

    def follow(self) -> None:
        """Give each copy its source's new text, and remove the entries of deleted headings."""
        for entry, heading, shown in reversed(self._entries):
            if (text := heading.new_text()) is not None and entry.element is not None:
                _update_entry(entry.element, shown, heading.texts, text)
        bookmarks = bookmarked(self._document, self._cited)
        for field in _fields(self._document) if self._bookmarks or self._headings else ():
            if _SHOWS_A_NUMBER.search(field.code):
                continue
            if (found := _REF.match(field.code)) and any(before := self._bookmarks.get(found[1], ("", ""))):
                _show(field, _changed(before, _readings(bookmarks.get(found[1], []))))
            elif (found or field.kind == "STYLEREF") and (sources := self._headings.get(_readings(field.runs)[0])):
                _show(field, sources[0].new_text())  # LibreOffice's bookmark for a heading is empty

    def _with_headings(
        self, entries: list[Element], fields: list[Field]
    ) -> Iterator[tuple[FollowedParagraph, FollowedParagraph, str]]:
        """Yield each entry with its heading, which it leads to or else repeats, and with its present text."""
        starts = self._document.everywhere(f"{W}bookmarkStart") if entries else []
        places = {start.get(f"{W}name"): enclosing(start, "p") for start in starts}
        links = ((_LEADS_TO.match(field.code), field.runs[0]) for field in fields if field.runs)
        cited = {enclosing(run, "p"): found[1] for found, run in links if found}
        unused = {text: iter(headings) for text, headings in self._headings.items()}
        for entry in entries:
            names = [*(link.get(f"{W}anchor") for link in entry.iter(f"{W}hyperlink")), cited.get(entry)]
            linked = (FollowedParagraph(place) for name in names if (place := places.get(name)) is not None)
            texts = map(str.strip, text_of(entry).rsplit("\t", 1)[0].split("\t"))
            repeated = (next(unused[text], None) for text in texts if text in unused)
            if heading := next(filter(None, itertools.chain(linked, repeated)), None):
                yield FollowedParagraph(entry), heading, text_of(entry)


def _fields(document: WordFile) -> list[Field]:
    return [field for field in fields_in(story.root for story in document.stories()) if field.runs]


def _lines(elements: list[Element]) -> list[list[Element]]:
    """Group runs by their paragraphs."""
    return [list(line) for _, line in itertools.groupby(elements, lambda one: enclosing(one, "p"))]


def _readings(elements: list[Element]) -> tuple[str, str]:
    """Return the text of runs or a paragraph with its tracked changes accepted, and with them rejected."""

    def read(text: Callable[[Element], str], *hidden: str) -> str:
        lines = ("".join(text(one) for one in line if enclosing(one, *hidden) is None) for line in _lines(elements))
        return "\n".join(filter(None, map(_spaced, lines))).strip()

    return read(text_of, "del", "moveFrom"), read(original_text, "ins", "moveTo")


def _spaced(text: str) -> str:
    return re.sub(r"[\t\n]", " ", text)


def _changed(before: tuple[str, str], now: tuple[str, str]) -> str | None:
    """Return the new text, unless the old is still there, as it is while a tracked change waits."""
    return now[0] if set(before) - set(now) - {""} else None


def _update_entry(entry: Element, shown: str, old: tuple[str, str], new: str) -> None:
    """Put the new heading between the entry's number and its page. `shown` is the entry as it was."""
    text = text_of(entry)
    if not new:
        overwrite(entry, 0, len(text), "", None)
        for page in (field for field in fields_in([entry]) if field.kind == "PAGEREF"):  # one that was still blank
            remove(page.start, *(piece.getparent() for piece in page.pieces), page.separator, *page.runs, page.end)
        remove(*(link for link in entry.findall(f"{W}hyperlink") if not len(link)))
        # The first and the last entry also hold the ends of the table's own field, which must stay.
        opens_table = entry.find(f".//{W}fldChar[@{W}fldCharType='begin']") is not None
        if is_empty(entry) and len(entry.getparent().findall(f"{W}p")) > 1 and entry.find(f".//{W}sectPr") is None:
            remove(entry)
        else:
            delete_end(entry if opens_table or preceding(entry) is None else preceding(entry), None)
    elif heading := next((one for one in old if one and one in _spaced(shown)), None):
        start = _spaced(shown).index(heading)
        before, after = shown[:start], shown[start + len(heading) :]
        if text.startswith(before) and text.endswith(after) and _spaced(text) != _spaced(before + new + after):
            overwrite(entry, start, len(text) - len(after), new, None)


def _show(field: Field, text: str | None) -> None:
    """Make a text the field's result, a line to each of its paragraphs. None leaves it as it is."""
    if text is None or text == _readings(field.runs)[0]:
        return
    lines = ([piece for run in line for piece, _ in pieces(run) if piece.tag == f"{W}t"] for line in _lines(field.runs))
    written = list(filter(None, lines))
    texts = iter(text.split("\n", len(written) - 1))
    for line in written:
        line[0].text = _spaced(next(texts, ""))
        line[0].set(SPACE, "preserve")
        remove(*line[1:])
