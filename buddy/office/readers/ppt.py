"""Reads a PowerPoint 97-2003 presentation, or WPS's .dps, slide by slide."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from buddy.office.blocks import (
    ByLayout,
    Content,
    Joined,
    Label,
    Marker,
    Node,
    Paragraph,
    SlideHeading,
    Table,
    aside,
    image,
    remark,
)
from buddy.office.page_ranges import page_numbers
from buddy.office.readers.doc_file import number
from buddy.office.readers.ppt_file import Kind, Record, SlidesFile
from buddy.office.render import text_of
from buddy.office.text.spans import NORMAL, Look, Span, with_anchor

_TITLES, _NOTES = (0, 6), 2
_SLIDE_LIST, _NOTES_LIST, _SLIDE_FOOTERS = 0, 2, 3
_HAS_FOOTER, _FILL_PICTURE = 0x20, 0x186
_WORD_ART, _PICTURE, _PICTURE_NAME, _DESCRIPTION, _IS_TABLE = 0xC0, 0x104, 0x105, 0x381, 0x39F
# A run's mask says which of these follow it, and each has a size.
_PARAGRAPH_FIELDS = (
    *((mask, 2) for mask in (0xF, 0x80, 0x10, 0x40)),
    (0x20, 4),
    *((mask, 2) for mask in (0x800, 0x1000, 0x2000, 0x4000, 0x100, 0x400, 0x8000)),
    *((mask, 2) for mask in (0x100000, 0x10000, 0xE0000, 0x200000)),
)
_TABS, _FONT, _SYMBOL_FONT, _RAISED = 0x100000, 0x10000, 0x800000, 0x80000
_CHARACTER_FIELDS = (
    *((mask, 2) for mask in (0xFFFF, _FONT, 0x200000, 0x400000, _SYMBOL_FONT, 0x20000)),
    (0x40000, 4),
    (_RAISED, 2),
)


class _Text(NamedTuple):
    content: Content
    role: int | None = None


class _Slide(NamedTuple):
    record: Record
    outline: list[list[Record]]
    """The texts of its placeholders, where they are kept apart from it."""


def blocks(data: bytes, pages: str | None) -> Iterator[Node]:
    return _Reader(SlidesFile(data)).everything(pages)


class _Reader:
    def __init__(self, file: SlidesFile) -> None:
        self._file = file
        self._fonts = {font.instance: _string(font.data[:64]) for font in file.document.find(Kind.FONT)}
        self._links = {number(link.first(Kind.LINK_ID), 0, 4): _strings(link) for link in file.document.find(Kind.LINK)}
        self._media = {media.data[:4] for media in file.document.find(Kind.MEDIA)}
        self._footers = [one for one in file.document.find(Kind.FOOTERS) if one.instance == _SLIDE_FOOTERS]

    def everything(self, pages: str | None) -> Iterator[Node]:
        slides, notes = list(self._listed(_SLIDE_LIST).values()), self._listed(_NOTES_LIST)
        for count in page_numbers(pages, len(slides), "slide"):
            slide = slides[count - 1]
            texts = self._texts(slide)
            title = next((text for text in texts if text.role in _TITLES), _Text(""))
            yield SlideHeading(count, title.content, bool(number(slide.record.first(Kind.SHOW_SETTINGS), 10) & 4))
            yield from (Paragraph(text.content) for text in texts if text is not title)
            if (footer := self._footer(slide)) and all(footer != text_of(text.content) for text in texts):
                yield remark("Footer", footer)
            if spoken := notes.get(number(slide.record.first(Kind.SLIDE_FACTS), 16, 4)):
                yield from (
                    Paragraph([Label("Notes"), *text.content]) for text in self._texts(spoken) if text.role == _NOTES
                )
            for strings in map(_strings, slide.record.find(Kind.COMMENT)):
                yield remark(f"comment by {strings.get(0, 'someone')}", strings.get(1, ""))
        if number(self._file.document.first(Kind.MACROS), 0, 4):
            yield remark("The file holds macros, which are neither run nor read.")

    def _footer(self, slide: _Slide) -> str:
        """Return the slide's own footer, or else that of all slides, if it is shown."""
        for footers in [*slide.record.find(Kind.FOOTERS), *self._footers][:1]:
            if number(footers.first(Kind.FOOTER_SETTINGS), 2) & _HAS_FOOTER:
                return _strings(footers).get(2, "").strip()
        return ""

    def _link(self, action: Record) -> Content:
        """Return the address that a click on a shape or on some words leads to, unless that is another slide."""
        strings = self._links.get(number(action.first(Kind.ACTION_FACTS), 4, 4), {})
        address = with_anchor(strings.get(1, ""), strings.get(3))
        return [aside(f" ({address})")] if ":" in address else []

    def _listed(self, which: int) -> dict[int, _Slide]:
        slides: dict[int, _Slide] = {}
        outline: list[list[Record]] = []
        lists = (listed for listed in self._file.document.find(Kind.SLIDE_LIST) if listed.instance == which)
        for record in (record for listed in lists for record in listed.children()):
            if record.kind == Kind.SLIDE_ENTRY:
                outline = []
                slides[number(record.data, 12, 4)] = _Slide(self._file.record(number(record.data, 0, 4)), outline)
            elif record.kind == Kind.TEXT_HEADER:
                outline.append([record])
            elif outline:
                outline[-1].append(record)
        return slides

    def _texts(self, slide: _Slide) -> list[_Text]:
        texts = (text for group in slide.record.find(Kind.GROUP) for text in self._group(group, slide))
        return [
            text for text in texts if text_of(text.content) not in ("", "*")
        ]  # a star stands for the slide's number

    def _group(self, group: Record, slide: _Slide) -> Iterator[_Text]:
        itself, *members = group.children()
        if _options(itself).get(_IS_TABLE):
            cells = {_place(cell): cell for cell in members if cell.first(Kind.TEXT_BOX)}
            texts = {
                place: [Paragraph(text.content) for text in self._shape(cell, slide)] for place, cell in cells.items()
            }
            tops, lefts = (sorted({place[axis] for place in texts}) for axis in (0, 1))
            yield _Text([Table([[texts.get((top, left), "") for left in lefts] for top in tops])])
            return
        for member in sorted(members, key=_place):
            yield from self._group(member, slide) if member.kind == Kind.GROUP else self._shape(member, slide)

    def _shape(self, shape: Record, slide: _Slide) -> Iterator[_Text]:
        options, held = _options(shape), shape.first(Kind.OBJECT)
        described = _string(options.get(_DESCRIPTION) or options.get(_PICTURE_NAME, b""))
        picture = [image(described)] if _PICTURE in options else []
        if held:
            name = "video or audio" if held in self._media else "embedded chart, equation or other object, not read"
            yield _Text([ByLayout([Marker(name)], picture)])
        else:
            yield _Text([aside(Marker("image", described))] if _FILL_PICTURE in options and not picture else picture)
        yield _Text(_string(options.get(_WORD_ART, b"")))
        for box in shape.find(Kind.TEXT_BOX):
            reference = box.first(Kind.TEXT_REFERENCE)
            yield self._text(slide.outline[number(reference)] if reference else box.children())
        for action in (action for data in shape.find(Kind.CLIENT_DATA) for action in data.find(Kind.ACTION)):
            if link := self._link(action):
                yield _Text([aside(Marker("link"), *link)])

    def _text(self, source: Iterable[Record]) -> _Text:
        records = list(source)
        parts = {record.kind: record.data for record in records}
        wide = parts.get(Kind.WIDE_TEXT) or parts.get(Kind.NARROW_TEXT, b"").decode("latin-1").encode("utf-16-le")
        links = {
            number(place.data, 4, 4): self._link(action)
            for action, place in pairwise(records)
            if (action.kind, place.kind) == (Kind.ACTION, Kind.ACTION_RANGE)
        }
        lines: list[list[Node]] = [[]]
        runs = self._looks(parts.get(Kind.TEXT_STYLES, b""), len(wide) // 2)
        looks = ((look, font) for length, look, font in runs for _ in range(length))
        for end, (look, symbol_font) in zip(range(1, len(wide) // 2 + 1), looks, strict=False):
            character = chr(number(wide, 2 * end - 2))
            if character not in "\r\v":
                is_symbol = symbol_font and "\uf020" <= character <= "\uf0ff"
                lines[-1].append(Span(character, look._replace(font=symbol_font) if is_symbol else look))
            lines[-1] += links.pop(end, ())
            lines += [[]] if character in "\r\v" else []
        lines[-1] += (node for link in links.values() for node in link)
        return _Text([Joined(list(map(Paragraph, lines)), "\n")], number(parts.get(Kind.TEXT_HEADER, b"\4")))

    def _looks(self, styles: bytes, length: int) -> Iterator[tuple[int, Look, str]]:
        """Yield the length of each run, its look, and the font of any symbols in it."""
        at = covered = 0
        while covered <= length and at < len(styles):  # the paragraphs come first
            covered, mask, at = covered + number(styles, at, 4), number(styles, at + 6, 4), at + 10
            for bit, size in _PARAGRAPH_FIELDS:
                if mask & bit:
                    at += size + (4 * number(styles, at) if bit == _TABS else 0)
        while at < len(styles):
            count, mask, at = number(styles, at, 4), number(styles, at + 4, 4), at + 8
            values = {}
            for bit, size in _CHARACTER_FIELDS:
                if mask & bit:
                    values[bit], at = number(styles, at, size, signed=True), at + size
            shift = values.get(_RAISED, 0)
            font, symbol_font = (self._fonts.get(values.get(bit, -1), "") for bit in (_FONT, _SYMBOL_FONT))
            yield count, Look("super" if shift > 0 else "sub" if shift < 0 else "", font=font), symbol_font
        yield length, NORMAL, ""


def _string(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").partition("\0")[0]


def _strings(record: Record) -> dict[int, str]:
    return {string.instance: _string(string.data) for string in record.find(Kind.STRING)}


def _place(shape: Record) -> tuple[int, int]:
    """Return a shape's top, then its left."""
    if shape.kind == Kind.GROUP:
        shape = next(shape.children())
    if place := shape.first(Kind.PLACE_IN_GROUP):
        return number(place, 4, 4, signed=True), number(place, 0, 4, signed=True)
    size = len(place := shape.first(Kind.PLACE)) // 4
    return number(place, 0, size, signed=True), number(place, size, size, signed=True)


def _options(shape: Record) -> dict[int, bytes]:
    options = {}
    for listed in (child for child in shape.children() if child.kind in (Kind.OPTIONS, Kind.MORE_OPTIONS)):
        more = 6 * listed.instance  # long values follow the list
        for at in range(0, 6 * listed.instance, 6):
            key, value = number(listed.data, at), listed.data[at + 2 : at + 6]
            if key & 0x8000:
                size = number(value, 0, 4)
                value, more = listed.data[more : more + size], more + size
            if any(value):
                options[key & 0x3FFF] = value
    return options
