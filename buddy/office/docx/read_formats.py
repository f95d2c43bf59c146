"""Describes how a Word file looks, with the numbers by which edits name its parts."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from buddy.office.docx.document import WordFile
from buddy.office.docx.headings import is_faked, is_one_line
from buddy.office.docx.sections import (
    MARGINS,
    NUMBERS,
    PAPERS,
    SIDES,
    Margins,
    is_landscape,
    is_on,
    pages_in_use,
    section_numbers,
)
from buddy.office.docx.stylesheet import name_of
from buddy.office.ooxml.charting.describing import summary
from buddy.office.ooxml.charts import references
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.paint import CENTIMETRE
from buddy.office.ooxml.text.emphasis import listed
from buddy.office.ooxml.text.grid import area, columns_of, continues, members, span_of, widths_of
from buddy.office.ooxml.text.lists import TYPED
from buddy.office.ooxml.text.marked import Marked
from buddy.office.ooxml.text.markup import R, W, enclosing, value
from buddy.office.ooxml.text.numbers import condense, expand, numbered_in
from buddy.office.ooxml.text.picture_edits import size_of
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import TWIPS_PER_CM, measure
from buddy.office.ooxml.text.word_formats import Described, read_paragraph

_FEWEST_GROUPED, _START = 4, 70
_HEADING = "Paragraphs, as number [style; own formats] text."
_USUAL = (False, "0", "left", "none", "#000000")
_THEME_FONT = re.compile("(major|minor)(HAnsi|Ascii|EastAsia|Bidi)")


class _Entry(NamedTuple):
    number: int
    place: str
    """Its table, or its kind of story, or nothing in the body."""
    cell: str
    look: str
    shape: object
    """What else must be equal for neighbours to share a line. It tells a typed heading from the text around it."""
    content: Marked


class Description:
    def __init__(self, data: bytes) -> None:
        self._document = document = WordFile(data)
        self._styles = document.stylesheet()
        self._numbers = {one: number for number, one in enumerate(document.numbered("paragraph"), 1)}
        self._tables = {one: number for number, one in enumerate(document.numbered("table"), 1)}
        self._generated = document.generated()
        self._cells = {
            cell: f"{chr(ord('A') + column) if column < 26 else '?'}{down}"
            for table in self._tables
            for down, row in enumerate(members(table, "tr"), 1)
            for column, cell in enumerate(columns_of(row))
        }
        self._marks = self._list_marks()

    def overview(self) -> Iterator[str]:
        yield from self._sections()
        yield "Styles in use:"
        for style, count in Counter(map(self._styles.of, self._numbers)).items():
            formats = {name: one for name, one in self._styles.formats(style).items() if one not in _USUAL}
            yield f"- {name_of(style)} ({count}): {listed(self._with_font_names(formats))}"
        yield from map(self._table, self._tables)
        yield from self._drawings()
        body = numbered_in(self._document.root, "paragraph")
        if faked := condense((self._numbers[one] for one in body if is_faked(self._styles, one)), 200):
            yield f"Look like headings, but have no heading style: {faked}"
        yield f'{_HEADING} For the whole text of each, add range, such as "5-40" or "all":'
        for _, group in itertools.groupby(
            map(self._entry, self._numbers), lambda one: (one.place, one.look, one.shape)
        ):
            entries = list(group)
            if len(entries) < (_FEWEST_GROUPED if entries[0].content.text else 2):
                yield from (_line(entry, whole=False) for entry in entries)
            else:
                yield _group(entries)

    def paragraphs(self, numbers: str) -> Iterator[str]:
        """Yield a line for each of these paragraphs that has content, with all of its text."""
        paragraphs, earlier = list(self._numbers), None
        numbers = re.sub(
            r"-(\d+)$", lambda end: "-" if int(end[1]) > len(paragraphs) else end[0], numbers.replace(":", "-")
        )
        yield f"{_HEADING} One without brackets looks like the one before:"
        for entry in (self._entry(paragraphs[number - 1]) for number in expand(numbers, len(paragraphs), "paragraph")):
            if entry.content.text:
                yield _line(entry._replace(look="") if entry.look == earlier else entry, whole=True)
                earlier = entry.look

    def _entry(self, paragraph: Element) -> _Entry:
        content, text = Marked(paragraph), text_of(paragraph)
        holder = enclosing(paragraph, "tc", "txbxContent", "hdr", "ftr", "footnote", "endnote")
        place = "" if holder is None else local_name(holder)
        place = {"txbxContent": "text box", "hdr": "header", "ftr": "footer"}.get(place, place)
        if place == "tc":
            place = f"table {self._tables[enclosing(paragraph, 'tbl')]}"
        own = content.whole | read_paragraph(paragraph.find(f"{W}pPr"))
        if list_id := self._styles.inherited(paragraph, "pPr/numPr/numId"):
            level = self._styles.inherited(paragraph, "pPr/numPr/ilvl") or "0"
            own |= {"list": mark} if (mark := self._marks.get((list_id, level))) else {}
        own |= {"ends its section": True} if paragraph.find(f"{W}pPr/{W}sectPr") is not None else {}
        look = "; ".join(filter(None, [name_of(self._styles.of(paragraph)), listed(self._with_font_names(own))]))
        typed = re.sub(r"[\d一二三四五六七八九十]+", "1", found[0].strip()) if (found := TYPED.match(text)) else ""
        shape: object = (is_one_line(paragraph), typed, bool(content.text), content.legend, "**" in content.text)
        if paragraph in self._generated:
            look, shape = "contents, which follow the headings", None
        elif self._styles.heading_level(paragraph):
            shape = paragraph
        elif place.startswith("table"):
            shape = bool(content.text)
        return _Entry(
            self._numbers[paragraph], place, "" if holder is None else self._cells.get(holder, ""), look, shape, content
        )

    def _list_marks(self) -> dict[tuple[str, str], str]:
        """Return how each level of each list is marked, by their ids."""
        marks = {}
        for numbering in self._document.existing("numbering"):
            designs = {one.get(f"{W}abstractNumId"): one for one in numbering.iterfind(f"{W}abstractNum")}
            for instance in numbering.iterfind(f"{W}num"):
                for level in designs.get(value(instance, "abstractNumId"), instance).iterfind(f"{W}lvl"):
                    kind = value(level, "numFmt") or "decimal"
                    mark = kind if kind == "bullet" else f"{kind} {value(level, 'lvlText')}"
                    marks[instance.get(f"{W}numId"), level.get(f"{W}ilvl")] = mark
        return marks

    def _with_font_names(self, formats: Described) -> Described:
        """Return formats with a theme's fonts by their names."""
        named = dict(formats)
        for name, role in (
            (name, _THEME_FONT.fullmatch(formats.get(name, ""))) for name in ("font", "east_asian_font")
        ):
            for theme in self._document.existing("theme") if role else ():
                paths = ("{*}ea", "{*}font[@script='Hans']") if role and role[2] == "EastAsia" else ("{*}latin",)
                fonts = (font for path in paths for font in theme.iterfind(f".//{{*}}{role and role[1]}Font/{path}"))
                named[name] = next(filter(None, (font.get("typeface") for font in fonts)), named[name])
        return named

    def _sections(self) -> Iterator[str]:
        document, margins = self._document, Margins(self._document)
        body = numbered_in(document.root, "paragraph")
        inside: dict[int, list[int]] = {}
        for number, section in enumerate(section_numbers(body), 1):
            inside.setdefault(section, []).append(number)
        for index, section in enumerate(margins.sections):
            facts = list(_set_up(section))
            for kind, pages in itertools.product(MARGINS, pages_in_use(document, section)):
                part = margins.parts[section, kind, pages]
                held = numbered_in(document.package.xml(part), "paragraph") if part else []
                shown = condense(self._numbers[one] for one in held if one in self._numbers)
                facts.append(
                    f"{pages.replace('default', '')} {kind} {f'in paragraph {shown}' if shown else 'none'}".strip()
                )
            yield f"Section {index + 1} (paragraphs {condense(inside.get(index, []))}): {', '.join(facts)}"

    def _table(self, table: Element) -> str:
        rows, columns = area(table, None)
        inside = condense(self._numbers[one] for one in table.iter(f"{W}p") if one in self._numbers)
        style = self._styles.by_id.get(value(table, "tblPr/tblStyle"))
        lines = [
            local_name(one)
            for one in table.iterfind(f"{W}tblPr/{W}tblBorders/*")
            if one.get(f"{W}val") not in ("nil", "none")
        ]
        cells = [cell for row in members(table, "tr") for cell in members(row, "tc")]
        fills = {f"#{one.get(f'{W}fill')}" for cell in cells for one in cell.iterfind(f"{W}tcPr/{W}shd[@{W}fill]")}
        facts = {
            "style": "" if style is None else name_of(style),
            "widths_cm": " ".join(_cm(width) for width in widths_of(table)) if columns else "",
            "own borders": " ".join(lines),
            "header_rows": len(table.findall(f"{W}tr/{W}trPr/{W}tblHeader")),
            "fills": " ".join(sorted(fills - {"#auto"})),
            "merged at": " ".join([self._cells[one] for one in cells if span_of(one) > 1 or continues(one)][:20]),
        }
        size = f"{len(rows)} rows, {len(columns)} columns"
        known = listed({name: fact for name, fact in facts.items() if fact})
        return f"Table {self._tables[table]} (paragraphs {inside}): {size}, {known}"

    def _drawings(self) -> Iterator[str]:
        def place(element: Element) -> str:
            return f"(paragraph {self._numbers.get(enclosing(element, 'p'), '?')})"

        for number, picture in enumerate(self._document.numbered("picture"), 1):
            size = " x ".join(f"{length / CENTIMETRE:.1f}" for length in size_of(picture))
            frame = enclosing(picture, "inline", "anchor")
            names = "" if frame is None else "".join(one.get("descr", "")[:60] for one in frame.iterfind("{*}docPr"))
            yield f"Picture {number} {place(picture)}: {size} cm {' '.join(names.split())}".strip()
        package = self._document.package
        parts = {link.id: link.part for link in package.relations(self._document.main)}
        for number, chart in enumerate(references(self._document.root), 1):
            part = parts.get(chart.get(f"{R}id"))
            yield f"Chart {number} {place(chart)}: {summary(package.xml(part)) if part else 'missing from the file'}"


def _cm(twips: int) -> str:
    return f"{round(twips / TWIPS_PER_CM, 2):g}"


def _set_up(section: Element) -> Iterator[str]:
    size, margins, numbers = (section.find(f"{W}{name}") for name in ("pgSz", "pgMar", "pgNumType"))
    short, long = sorted((measure(size, "w"), measure(size, "h")))
    papers = (name for name, (width, height) in PAPERS.items() if abs(width - short) + abs(height - long) < 60)
    yield f"{next(papers, f'{_cm(short)} x {_cm(long)} cm')} {'landscape' if is_landscape(section) else 'portrait'}"
    yield f"margins_cm {' '.join(_cm(measure(margins, side)) for side in SIDES)}"
    if (start := value(section, "type")) not in (None, "nextPage"):
        yield f"starts {start}"
    if (columns := measure(section.find(f"{W}cols"), "num")) > 1:
        yield f"columns {columns}"
    if numbers is not None and (kind := numbers.get(f"{W}fmt")):
        yield f"numbers {next((first for first, name in NUMBERS.items() if name == kind), kind)}"
    if numbers is not None and numbers.get(f"{W}start"):
        yield f"start_at {measure(numbers, 'start')}"
    if is_on(section, "titlePg"):
        yield "different_first"


def _start(text: str, length: int) -> str:
    text = re.sub(r"[ \u3000\xa0]{8,}", lambda spaces: f"({len(spaces[0])} spaces)", text)
    return text if len(text) <= length else f"{text[:length]}…"


def _line(entry: _Entry, *, whole: bool) -> str:
    text, legend = entry.content.text, entry.content.legend
    text = text if whole or legend or "**" in text else _start(text, _START)
    place = f"({entry.place} {entry.cell})".replace(" )", ")") if entry.place else ""
    parts = [str(entry.number), place, entry.look and f"[{entry.look}]", text or "(empty)", legend and f" {{{legend}}}"]
    return " ".join(filter(None, parts))


def _group(entries: list[_Entry]) -> str:
    first, last = entries[0], entries[-1]
    place = f"({first.place}{f' {first.cell} to {last.cell}' * bool(first.cell)}) " if first.place else ""
    texts = " … ".join(_start(entry.content.text, _START // 2) for entry in (first, last))
    return f"{first.number}-{last.number} {place}[{first.look}] {texts if first.content.text else '(empty)'}"
