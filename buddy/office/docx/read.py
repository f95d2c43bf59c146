"""Reads a Word document or template."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from buddy.office.blocks import (
    MERGED,
    WIDEST_TABLE,
    ByLayout,
    Content,
    Joined,
    Lines,
    Marker,
    Node,
    Paragraph,
    Table,
    aside,
    image,
    note,
    remark,
)
from buddy.office.docx.formatting import Lists, Styles
from buddy.office.docx.read_states import choices, comment_states
from buddy.office.ooxml import graphics
from buddy.office.ooxml.equations import office_equation
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.parts import Part, is_on, setting, whole
from buddy.office.ooxml.walk import Nodes, Walker, alternative
from buddy.office.readers.members import Members
from buddy.office.render import text_of
from buddy.office.text.fields import Fields
from buddy.office.text.flow import margins
from buddy.office.text.spans import NORMAL, WORD_CHARACTERS, Look, Span, mark, with_anchor
from buddy.office.text.symbols import checkbox
from buddy.office.types import View
from buddy.text.decoding import decode_text

_NOTE_PREFIXES = {"footnote": "", "endnote": "end", "comment": "comment"}
_RANGES = (
    *("bookmark", "perm", "commentRange", "moveFromRange", "moveToRange", "customXmlInsRange", "customXmlDelRange"),
    *("customXmlMoveFromRange", "customXmlMoveToRange"),
)


def blocks(data: bytes, view: View, members: Members) -> Nodes:
    if view.formats:
        from buddy.office.docx.read_formats import Description

        description = Description(data)
        return iter([Lines(description.paragraphs(view.range) if view.range else description.overview())])
    return _Reader(Part(Package(data)).main("document"), members).everything()


class _Reader(Walker):
    silent = frozenset(
        {
            *("pPr", "rPr", "sectPr", "tblPr", "tblPrEx", "tblGrid", "trPr", "tcPr", "sdtPr", "sdtEndPr", "fldData"),
            *("smartTagPr", "customXmlPr", "proofErr", "lastRenderedPageBreak", "softHyphen", "background"),
            *("footnoteRef", "endnoteRef", "annotationRef", "separator", "continuationSeparator"),
            *(f"{name}{end}" for name in _RANGES for end in ("Start", "End")),
        }
    )
    wrappers = frozenset({"body", "sdtContent", "smartTag", "customXml", "dir", "bdo", "rubyBase"})

    def __init__(self, document: Part, members: Members) -> None:
        self._members = members
        self._document = self._part = document  # links are looked up in the part that is being read
        self._styles = Styles(document)
        self._lists = Lists(document, self._styles)
        self._fields = Fields()
        self._choices: Content = ()
        """Those of the drop-down field that is being read."""

    def everything(self) -> Nodes:
        yield from self.inside(self._document.root, NORMAL)
        for label in ("Header", "Footer"):
            yield from margins((label, self.content(root)) for root in self._parts(label.lower()))
        states = comment_states(self._document)
        for kind, prefix in _NOTE_PREFIXES.items():
            for element in (element for root in self._parts(f"{kind}s") for element in root.iter(kind)):
                if text_of(content := self.content(element)):
                    about = element.get("author", "") + (states.get(element.get("id"), "") if kind == "comment" else "")
                    yield note(f"[^{prefix}{element.get('id')}]", content, about.removeprefix(", "))
        if any(link.kind == "vbaProject" for link in self._document.links.values()):
            yield remark("The file holds macros, which are neither run nor read.")

    def _parts(self, kind: str) -> Iterator[Element]:
        for part in self._document.related(kind):
            self._part, self._fields = part, Fields()
            yield part.root

    # Paragraphs and tables

    def on_p(self, element: Element, look: Look) -> Nodes:
        is_gone = element.find("pPr/rPr/del") is not None or element.find("pPr/rPr/moveFrom") is not None
        is_break = element.find("pPr/sectPr") is not None and element.find(".//t") is None
        label, level = ("", 0) if is_gone or is_break else self._lists.next_label(element)
        content = self.content(element, self._styles.look(look, setting(element, "pPr/pStyle")))
        yield Paragraph(content, label, level, self._styles.heading_depth(element))

    def on_tbl(self, element: Element, look: Look) -> Nodes:
        strays: list[Node] = []
        rows: list[list[Content]] = []
        deleted = set()
        for row in self._children(element, "tr", look, strays):
            if row.find("trPr/del") is not None:
                deleted.add(len(rows))
            deleted_by = setting(row, "trPr/del", "author")
            row_look = look if deleted_by is None else look._replace(deleted_by=deleted_by)
            cells: list[Content] = [""] * min(whole(setting(row, "trPr/gridBefore")), WIDEST_TABLE)
            for cell in self._children(row, "tc", look, strays):
                content = self.content(cell, row_look)
                continues = cell.find("tcPr/vMerge") is not None and setting(cell, "tcPr/vMerge") != "restart"
                cells.append(MERGED if continues and not text_of(content) else content)
                cells += [""] * (min(whole(setting(cell, "tcPr/gridSpan"), 1), WIDEST_TABLE) - 1)
            rows.append(cells)
        yield Table(rows, deleted)
        yield from strays

    def _children(self, parent: Element, tag: str, look: Look, strays: list[Node]) -> Iterator[Element]:
        """Yield a table's rows or a row's cells, whatever wraps them. Anything else in it goes to `strays`."""
        for child in parent:
            if child.tag == tag:
                yield child
            elif child.find(f".//{tag}") is not None:
                inner = alternative(child) if child.tag == "AlternateContent" else child
                yield from self._children(inner, tag, look, strays) if inner is not None else ()
            else:
                strays += self.walk(child, look)

    # Text

    def on_r(self, element: Element, look: Look) -> Nodes:
        look = self._styles.look(look, setting(element, "rPr/rStyle"), element.find("rPr"))
        for child in element:
            if child.tag in WORD_CHARACTERS:
                yield mark(self._fields.shown(WORD_CHARACTERS[child.tag]), look)
            elif (kind := child.tag.removesuffix("Reference")) in _NOTE_PREFIXES:
                yield mark(f"[^{_NOTE_PREFIXES[kind]}{child.get('id')}]", look._replace(hidden=False))
            else:
                yield from self.walk(child, look)

    def on_t(self, element: Element, look: Look) -> Nodes:
        yield Span(self._fields.shown(element.text or ""), look)

    on_delText = on_t

    def on_sym(self, element: Element, look: Look) -> Nodes:
        yield Span(chr(int(element.get("char") or "FFFD", 16)), look._replace(font=element.get("font", "")))

    def on_ins(self, element: Element, look: Look) -> Nodes:
        yield from self.inside(element, look._replace(inserted_by=element.get("author", "")))

    def on_del(self, element: Element, look: Look) -> Nodes:
        yield from self.inside(element, look._replace(deleted_by=element.get("author", "")))

    on_moveTo, on_moveFrom = on_ins, on_del

    def on_hyperlink(self, element: Element, look: Look) -> Nodes:
        address = with_anchor(self._part.target(element.get("r:id")), element.get("anchor"))
        yield from self.inside(element, look._replace(link=address))

    def on_ruby(self, element: Element, look: Look) -> Nodes:
        for base in element.iterfind("rubyBase"):
            yield from self.inside(base, look)
        for reading in element.iterfind("rt"):
            yield Joined(["(", *self.content(reading), ")"], look=look)

    def on_m_oMath(self, element: Element, look: Look) -> Nodes:
        yield mark(f"${office_equation(element)}$", look)

    on_m_oMathPara = on_m_oMath

    # Forms and fields

    def on_sdt(self, element: Element, look: Look) -> Nodes:
        if (box := element.find("sdtPr/checkbox")) is not None and element.find("sdtContent/p") is None:
            yield mark(checkbox(is_on(box.find("checked"))), look)
        elif is_on(element.find("sdtPr/showingPlcHdr")):
            prompt = self.content(element, look)
            yield ByLayout([Marker("not filled in", text_of(prompt), look)], prompt)
        else:
            yield from self.inside(element, look)
        yield from choices(element, look)

    def on_fldChar(self, element: Element, look: Look) -> Nodes:
        match element.get("fldCharType"):
            case "begin":
                self._fields.begin()
                self._fields.answer(_form_answer(element))
                self._choices = choices(element, look)
            case "separate":
                self._fields.separate()
            case _:
                yield from (*self._fields.end(look), *self._choices)
                self._choices = ()

    def on_instrText(self, element: Element, look: Look) -> Nodes:
        self._fields.shown(element.text or "")
        yield from ()

    on_delInstrText = on_instrText

    def on_fldSimple(self, element: Element, look: Look) -> Nodes:
        self._fields.begin()
        self._fields.shown(element.get("instr", ""))
        if len(element):
            self._fields.separate()
        yield from self.inside(element, look)
        yield from self._fields.end(look)

    # Pictures and other objects

    def on_drawing(self, element: Element, look: Look) -> Nodes:
        names = next((found for tag in ("docPr", "shape") if (found := element.find(f".//{tag}")) is not None), None)
        shown = list(self._drawn(element, names, look))
        yield from shown or [aside(Marker("drawing", graphics.description(names), look))]

    on_pict = on_object = on_drawing

    def _drawn(self, parent: Element, names: Element | None, look: Look) -> Nodes:
        """Yield what a drawing shows. Most of its elements are geometry, so the walk looks only for content."""
        for element in parent:
            match element.tag:
                case "pic" | "imagedata":
                    yield image(graphics.description(names), look)
                case "txbxContent":
                    if text_of(content := self.content(element)):
                        yield Marker("Text box", content, look)
                case "textpath" if element.get("string"):
                    yield aside(Marker("WordArt", element.get("string", ""), look))
                case "t" if element.text:
                    yield aside(Marker("text in a drawing", element.text, look))
                case "OLEObject" | "control":
                    program = element.get("ProgID") or element.get("name", "")
                    yield aside(graphics.embedded(program, self._part.target(element.get("r:id")), look))
                case "chart" if look.deleted_by is None:
                    yield aside(*graphics.chart(self._part.follow(element.get("r:id"))))
                case "relIds" if look.deleted_by is None:
                    yield graphics.smart_art(self._part.follow(element.get("r:dm")))
                case "AlternateContent":
                    if (chosen := alternative(element)) is not None:
                        yield from self._drawn(chosen, names, look)
                case _:
                    yield from self._drawn(element, names, look)

    def on_altChunk(self, element: Element, look: Look) -> Nodes:
        """Read another file, which Word merges in when it opens this one. Report generators put whole pages there."""
        if (name := self._part.target(element.get("r:id"))) not in self._part.package:
            yield remark("embedded document, missing from the file")
        elif name.lower().endswith(("htm", "html")):
            from buddy.office.readers import html  # its libraries are slow to load

            yield from html.blocks(decode_text(self._part.package.read(name)))
        else:
            yield self._members.nested().file(name, partial(self._part.package.read, name))


def _form_answer(field: Element) -> str:
    if (box := field.find("ffData/checkBox")) is not None:
        return checkbox(is_on(box.find("default") if box.find("checked") is None else box.find("checked")))
    entries = [entry.get("val", "") for entry in field.iterfind("ffData/ddList/listEntry")]
    chosen = whole(setting(field, "ffData/ddList/result") or setting(field, "ffData/ddList/default"))
    return entries[chosen] if 0 <= chosen < len(entries) else ""
