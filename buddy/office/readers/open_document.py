"""Reads OpenDocument text and presentations (odt, odp)."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.blocks import (
    MERGED,
    WIDEST_TABLE,
    ByLayout,
    Content,
    Joined,
    Label,
    Marker,
    Paragraph,
    SlideHeading,
    Table,
    aside,
    image,
    note,
)
from buddy.office.errors import EncryptedFile
from buddy.office.ooxml import graphics
from buddy.office.ooxml.equations import mathml_equation
from buddy.office.ooxml.package import Package, resolve
from buddy.office.ooxml.parts import tree, whole
from buddy.office.ooxml.walk import Nodes, Walker
from buddy.office.page_ranges import page_numbers
from buddy.office.readers.open_document_styles import Styles
from buddy.office.render import text_of
from buddy.office.text.flow import margins
from buddy.office.text.numbering import Counters
from buddy.office.text.spans import NORMAL, Look, Span, mark
from buddy.office.text.symbols import checkbox

_MOST_REPEATS = 100
_SHAPES = ("custom-shape", "rect", "ellipse", "circle", "line", "connector", "polygon", "polyline", "path", "caption")
_INDEXES = ("table-of-content", "alphabetical-index", "illustration-index", "table-index", "user-index", "bibliography")
_MARKS = ("bookmark", "reference-mark", "toc-mark", "alphabetical-index-mark", "user-index-mark")


def blocks(data: bytes, pages: str | None) -> Nodes:
    package = Package(data)
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise EncryptedFile
    return _Reader(package).everything(pages)


class _Reader(Walker):
    silent = frozenset(
        {
            *("tracked-changes", "forms", "soft-page-break", "sequence-decls", "variable-decls", "user-field-decls"),
            *("annotation-end", "fieldmark-end", "fieldmark-separator", "param", "enhanced-geometry", "glue-point"),
            *("title", "desc", "creator", "date-string", "creator-initials", "number", "event-listeners"),
            *("contour-polygon", "contour-path", "page-thumbnail", "par", "seq", "section-source"),
            *(f"{index}-source" for index in _INDEXES),
            *(f"{name}{end}" for name in _MARKS for end in ("", "-start", "-end")),
        }
    )
    wrappers = frozenset(
        {
            *("section", "index-body", "index-title", "g", "meta", "ruby", "ruby-base", "content-control", *_INDEXES),
            *("page-number", "page-count", "date", "time", "sequence", "sequence-ref", "bookmark-ref", "note-ref"),
            *("reference-ref", "chapter", "file-name", "author-name", "variable-get", "variable-set", "text-input"),
            *("user-field-get", "user-defined", "drop-down", "placeholder", "date-time", "header", "footer"),
        }
    )

    def __init__(self, package: Package) -> None:
        self._package = package
        self._shared = tree(package, "styles.xml") if "styles.xml" in package else Element("")
        is_only_styles = "content.xml" not in package and len(self._shared)  # as some templates are
        self._content = Element("") if is_only_styles else tree(package, "content.xml")
        self._styles = Styles(self._shared, self._content)
        self._changes = {region.get("id"): region for region in self._content.iter("changed-region")}
        self._controls = {control.get("id"): control for control in self._content.iterfind(".//forms//*[@id]")}
        self._inserted_by: str | None = None
        self._counters = Counters()
        self._list: tuple[object, str | None, int] = (None, None, -1)
        """The key of the list that is being read, its style and its depth."""
        self._list_keys: dict[str | None, object] = {}
        self._label = ""
        self._notes: list[Paragraph] = []
        self._in_slides = self._content.find("body/presentation") is not None

    def everything(self, pages: str | None) -> Nodes:
        if self._in_slides:
            slides = self._content.findall("body/presentation/page")
            for number in page_numbers(pages, len(slides), "slide"):
                yield from self._slide(number, slides[number - 1])
        for text in self._content.iterfind("body/text"):
            yield from self.inside(text, NORMAL)
            self._styles = Styles(self._shared)
            for label in ("Header", "Footer"):
                parts = (part for part in self._shared.iterfind(".//master-page/*") if label.lower() in part.tag)
                yield from margins((label, self.content(part)) for part in parts)
        yield from self._notes

    def _slide(self, number: int, page: Element) -> Nodes:
        title = page.find("frame[@class='title']")
        hidden = self._styles.is_hidden_slide(page.get("style-name"))
        yield SlideHeading(number, "" if title is None else self.content(title), hidden)
        shapes = (shape for shape in page if shape is not title and shape.tag != "notes")
        for shape in sorted(shapes, key=lambda shape: (_length(shape.get("y")), _length(shape.get("x")))):
            yield Paragraph(list(self.walk(shape, NORMAL)))
        spoken = (self.content(frame) for frame in page.iterfind("notes/frame[@class='notes']"))
        yield from (Paragraph([Label("Notes"), Joined(text, "\n")]) for text in spoken if text_of(text))

    def inside(self, element: Element, look: Look) -> Nodes:
        """Yield the children and the text, which in this format also stands between them."""
        yield from self._words(element.text, look)
        for child in element:
            yield from self.walk(child, look)
            yield from self._words(child.tail, look)

    def _words(self, text: str | None, look: Look) -> Nodes:
        if text:
            yield Span(re.sub(r"[ \t\r\n]+", " ", text), look._replace(inserted_by=self._inserted_by))

    # Paragraphs, lists and tables

    def on_p(self, element: Element, look: Look) -> Nodes:
        label, self._label, level = self._label, "", max(self._list[2], 0)
        heading = whole(element.get("outline-level"), 1) if element.tag == "h" else 0
        is_title = self._styles.is_title(element.get("style-name"))
        if heading and not label and element.get("is-list-header") != "true":
            label = self._counters.next_label("outline", self._styles.outline, heading - 1)
        content = self.content(element, self._styles.look(look, "paragraph", element.get("style-name")))
        yield Paragraph(content, label, level, heading or int(is_title))

    on_h = on_p

    def on_list(self, element: Element, look: Look) -> Nodes:
        key, style, depth = outer = self._list
        style = element.get("style-name", style)
        if depth < 0:
            earlier = element.get("continue-list") or (style if element.get("continue-numbering") == "true" else "")
            key = self._list_keys[style] = self._list_keys[element.get("id")] = self._list_keys.get(earlier, element)
        self._list = key, style, depth + 1
        for item in element:
            if item.tag == "list-item" and len(item) and item[0].tag != "list":
                restart_at = whole(item.get("start-value")) if item.get("start-value") else None
                self._label = self._counters.next_label(key, self._styles.levels(style), depth + 1, restart_at)
            yield from self.inside(item, look)
        self._list = outer

    def on_table(self, element: Element, look: Look) -> Nodes:
        rows: list[list[Content]] = []
        merged: set[tuple[int, int]] = set()
        for row in (*element.iterfind("table-header-rows/table-row"), *_body_rows(element)):
            cells: list[Content] = []
            for cell in row:
                spanned = range(1, min(whole(cell.get("number-rows-spanned"), 1), 10_000))
                merged.update((len(rows) + step, len(cells)) for step in spanned)
                content = self.content(cell, look)
                if (len(rows), len(cells)) in merged:
                    content = [ByLayout(MERGED, content)]
                cells += [content] * min(whole(cell.get("number-columns-repeated"), 1), WIDEST_TABLE - len(cells))
            repeats = min(whole(row.get("number-rows-repeated"), 1), _MOST_REPEATS)
            rows += [cells] * (repeats if repeats < 2 or any(map(text_of, cells)) else 1)
        yield Table(rows)

    # Text

    def on_span(self, element: Element, look: Look) -> Nodes:
        yield from self.inside(element, self._styles.look(look, "text", element.get("style-name")))

    def on_s(self, element: Element, look: Look) -> Nodes:
        yield Span(" " * min(whole(element.get("c"), 1), _MOST_REPEATS), look._replace(inserted_by=self._inserted_by))

    def on_tab(self, element: Element, look: Look) -> Nodes:
        yield Span("\t" if element.tag == "tab" else "\n", look._replace(inserted_by=self._inserted_by))

    on_line_break = on_tab

    def on_a(self, element: Element, look: Look) -> Nodes:
        address = element.get("href", "#")
        yield from self.inside(element, look._replace(link="" if address.startswith("#") else address))

    def on_note(self, element: Element, look: Look) -> Nodes:
        label = f"[^{'end' * (element.get('note-class') == 'endnote')}{element.findtext('note-citation', '')}]"
        self._notes += (note(label, self.content(body)) for body in element.iterfind("note-body"))
        yield mark(label, look)

    def on_annotation(self, element: Element, look: Look) -> Nodes:
        words = [Paragraph(self.content(paragraph)) for paragraph in element.iter("p")]
        yield aside(Marker(f"comment by {element.findtext('creator') or 'someone'}", words, look))

    def on_change_start(self, element: Element, look: Look) -> Nodes:
        region = self._changes.get(element.get("change-id"), Element(""))
        if region.find("insertion") is not None:
            self._inserted_by = region.findtext(".//creator", "") if element.tag == "change-start" else None
        yield from ()

    on_change_end = on_change_start

    def on_change(self, element: Element, look: Look) -> Nodes:
        region = self._changes.pop(element.get("change-id"), Element(""))
        words = [Paragraph(self.content(paragraph)) for paragraph in region.iter() if paragraph.tag in ("p", "h")]
        yield Joined(words, look=look._replace(deleted_by=region.findtext(".//creator", "")))

    def on_fieldmark(self, element: Element, look: Look) -> Nodes:
        options = [(option.get("name"), option.get("value", "")) for option in element]
        entries = [value for name, value in options if name == "Dropdown_ListEntry"]
        if element.get("type", "").endswith("CHECKBOX"):
            yield mark(checkbox(("Checkbox_Checked", "true") in options), look)
        elif 0 <= (chosen := whole(dict(options).get("Dropdown_Selected"))) < len(entries):
            yield mark(entries[chosen], look)

    on_fieldmark_start = on_fieldmark

    def on_control(self, element: Element, look: Look) -> Nodes:
        control = self._controls.get(element.get("control"), Element("control"))
        if control.tag in ("checkbox", "radio"):
            is_ticked = control.get("current-state") == "checked" or control.get("current-selected") == "true"
            yield mark(f"{checkbox(is_ticked)} {control.get('label', '')}".strip(), look)
        else:
            yield aside(Marker(f"field {control.get('name', '')}", control.get("current-value", ""), look))

    def on_label(self, element: Element, look: Look) -> Nodes:
        yield from ()  # a choice that a drop-down offers; the chosen one is its text

    # Pictures and other objects

    def on_frame(self, element: Element, look: Look) -> Nodes:
        """Read the frame's first child: they are all forms of one thing, the best first."""
        content = next((child for child in element if child.tag not in self.silent), None)
        if content is not None and content.tag == "image":
            described = element.findtext("desc") or element.findtext("title") or element.get("name", "")
            yield image(" ".join(described.split()), look)
        elif content is not None:
            yield from self.walk(content, look)

    def on_text_box(self, element: Element, look: Look) -> Nodes:
        if self._in_slides:
            yield Paragraph([Joined(self.content(element), "\n")])
        elif text_of(content := self.content(element)):
            yield Marker("Text box", content, look)
        else:
            yield aside(Marker("drawing", element.get("name", ""), look))

    def unknown(self, element: Element, look: Look) -> Nodes:
        if element.tag in _SHAPES:
            yield from self.on_text_box(element, look)
        elif element.tag.startswith("sender-"):  # the fields of a letter's head
            yield from self.inside(element, look)
        else:
            yield from super().unknown(element, look)

    def on_object(self, element: Element, look: Look) -> Nodes:
        name = resolve("", f"{element.get('href', '')}/content.xml")
        root = tree(self._package, name) if element.get("href") and name in self._package else element
        if (math := next(root.iter("math"), None)) is not None:
            yield mark(f"${mathml_equation(math)}$", look)
        elif (chart := root.find("body/chart/chart")) is not None:
            yield Paragraph([Marker("chart", " ".join("".join(p.itertext()) for p in chart.iterfind("title/p")))])
            yield Table([[cell.findtext("p", "") for cell in row] for row in chart.iter("table-row")])
        else:
            yield aside(graphics.embedded("", element.get("href", ""), look))

    on_object_ole = on_plugin = on_object


def _body_rows(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == "table-row":
            yield child
        elif child.tag != "table-header-rows":
            yield from _body_rows(child)


def _length(text: str | None) -> float:
    """Return a length in the file's own unit, which is the same throughout."""
    return float(found[0]) if (found := re.match(r"-?\d+(\.\d+)?", text or "")) else 0
