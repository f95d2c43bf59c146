"""A Word document or template as Markdown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.docx.formatting import Lists, Styles
from buddy.office.limits import joined
from buddy.office.ooxml import graphics
from buddy.office.ooxml.equations import office_equation
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.parts import Part, is_on, setting, whole
from buddy.office.ooxml.walk import Block, Pieces, Walker, alternative
from buddy.office.readers.members import member_text, unpacking
from buddy.office.text.fields import Fields
from buddy.office.text.spans import MERGED, NORMAL, WIDEST_TABLE, Look, Span, mark, marker, table
from buddy.office.text.symbols import checkbox
from buddy.office.types import FULL, View

_NOTE_PREFIXES = {"footnote": "", "endnote": "end", "comment": "comment"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_RANGES = (
    *("bookmark", "perm", "commentRange", "moveFromRange", "moveToRange", "customXmlInsRange", "customXmlDelRange"),
    *("customXmlMoveFromRange", "customXmlMoveToRange"),
)


def read(data: bytes, view: View = FULL) -> str:
    return joined(_Reader(Part(Package(data)).main("document"), view.plain).everything())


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

    def __init__(self, document: Part, plain: bool) -> None:
        super().__init__(plain)
        self._document = self._part = document  # links are looked up in the part that is being read
        self._styles = Styles(document)
        self._lists = Lists(document, self._styles)
        self._fields = Fields(plain)

    def everything(self) -> Iterator[str]:
        yield from self.blocks(self.inside(self._document.root, NORMAL))
        for label in ("Header", "Footer"):
            texts = dict.fromkeys(self.flat(root) for root in self._parts(label.lower()))
            yield from (marker(label, text) for text in texts if text)
        for kind, prefix in _NOTE_PREFIXES.items():
            for note in (note for root in self._parts(f"{kind}s") for note in root.iter(kind)):
                if text := self.flat(note):
                    author = f"({note.get('author')}) " if note.get("author") and not self.plain else ""
                    yield f"[^{prefix}{note.get('id')}]: {author}{text}"
        if not self.plain and any(link.kind == "vbaProject" for link in self._document.links.values()):
            yield "[The file holds macros, which are neither run nor read.]"

    def _parts(self, kind: str) -> Iterator[Element]:
        for part in self._document.related(kind):
            self._part, self._fields = part, Fields(self.plain)
            yield part.root

    # Paragraphs and tables

    def on_p(self, element: Element, look: Look) -> Pieces:
        is_gone = element.find("pPr/rPr/del") is not None or element.find("pPr/rPr/moveFrom") is not None
        is_break = element.find("pPr/sectPr") is not None and element.find(".//t") is None
        label, level = ("", 0) if is_gone or is_break else self._lists.next_label(element)
        pieces = self.inside(element, self._styles.look(look, setting(element, "pPr/pStyle")))
        yield from self.paragraph(pieces, label, level, self._styles.heading_depth(element))

    def on_tbl(self, element: Element, look: Look) -> Pieces:
        strays: list[Span | Block] = []
        rows = []
        for row in self._members(element, "tr", look, strays):
            deleted_by = setting(row, "trPr/del", "author")
            if self.plain and row.find("trPr/del") is not None:
                continue
            row_look = look if deleted_by is None else look._replace(deleted_by=deleted_by)
            cells = [""] * min(whole(setting(row, "trPr/gridBefore")), WIDEST_TABLE)
            for cell in self._members(row, "tc", look, strays):
                text = self.flat(cell, "\n", row_look)
                continues = cell.find("tcPr/vMerge") is not None and setting(cell, "tcPr/vMerge") != "restart"
                cells.append(text or (MERGED if continues and not self.plain else ""))
                cells += [""] * (min(whole(setting(cell, "tcPr/gridSpan"), 1), WIDEST_TABLE) - 1)
            rows.append(cells)
        yield Block(table(rows))
        yield from strays

    def _members(self, parent: Element, tag: str, look: Look, strays: list[Span | Block]) -> Iterator[Element]:
        """A table's rows or a row's cells, whatever wraps them. Anything else in it goes to `strays`."""
        for child in parent:
            if child.tag == tag:
                yield child
            elif child.find(f".//{tag}") is not None:
                inner = alternative(child) if child.tag == "AlternateContent" else child
                yield from self._members(inner, tag, look, strays) if inner is not None else ()
            else:
                strays += self.walk(child, look)

    # Text

    def on_r(self, element: Element, look: Look) -> Pieces:
        look = self._styles.look(look, setting(element, "rPr/rStyle"), element.find("rPr"))
        for child in element:
            if child.tag in _CHARACTERS:
                yield mark(self._fields.shown(_CHARACTERS[child.tag]), look)
            elif (kind := child.tag.removesuffix("Reference")) in _NOTE_PREFIXES:
                yield mark(f"[^{_NOTE_PREFIXES[kind]}{child.get('id')}]", look._replace(hidden=False))
            else:
                yield from self.walk(child, look)

    def on_t(self, element: Element, look: Look) -> Pieces:
        yield Span(self._fields.shown(element.text or ""), look)

    on_delText = on_t

    def on_sym(self, element: Element, look: Look) -> Pieces:
        yield Span(chr(int(element.get("char") or "FFFD", 16)), look._replace(font=element.get("font", "")))

    def on_ins(self, element: Element, look: Look) -> Pieces:
        yield from self.inside(element, look._replace(inserted_by=element.get("author", "")))

    def on_del(self, element: Element, look: Look) -> Pieces:
        yield from self.inside(element, look._replace(deleted_by=element.get("author", "")))

    on_moveTo, on_moveFrom = on_ins, on_del

    def on_hyperlink(self, element: Element, look: Look) -> Pieces:
        pieces = list(self.inside(element, look))
        address, text = self._part.target(element.get("r:id")), "".join(self.blocks(pieces))
        is_link = address and text and address != text
        yield from (mark("[", look), *pieces, mark(f"]({address})", look)) if is_link else pieces

    def on_ruby(self, element: Element, look: Look) -> Pieces:
        for base in element.iterfind("rubyBase"):
            yield from self.inside(base, look)
        for reading in element.iterfind("rt"):
            yield mark(f"({self.flat(reading)})", look)

    def on_m_oMath(self, element: Element, look: Look) -> Pieces:
        yield mark(f"${office_equation(element)}$", look)

    on_m_oMathPara = on_m_oMath

    # Forms and fields

    def on_sdt(self, element: Element, look: Look) -> Pieces:
        if (box := element.find("sdtPr/checkbox")) is not None and element.find("sdtContent/p") is None:
            yield mark(checkbox(is_on(box.find("checked"))), look)
        elif is_on(element.find("sdtPr/showingPlcHdr")) and not self.plain:
            yield from self.note("not filled in", self.flat(element), look)
        else:
            yield from self.inside(element, look)

    def on_fldChar(self, element: Element, look: Look) -> Pieces:
        match element.get("fldCharType"):
            case "begin":
                self._fields.begin()
                self._fields.answer(_form_answer(element))
            case "separate":
                self._fields.separate()
            case _:
                yield mark(self._fields.end(), look)

    def on_instrText(self, element: Element, look: Look) -> Pieces:
        self._fields.shown(element.text or "")
        yield from ()

    on_delInstrText = on_instrText

    def on_fldSimple(self, element: Element, look: Look) -> Pieces:
        self._fields.begin()
        self._fields.shown(element.get("instr", ""))
        if len(element):
            self._fields.separate()
        yield from self.inside(element, look)
        yield mark(self._fields.end(), look)

    # Pictures and other objects

    def on_drawing(self, element: Element, look: Look) -> Pieces:
        names = next((found for tag in ("docPr", "shape") if (found := element.find(f".//{tag}")) is not None), None)
        pieces = list(self._drawn(element, names, look))
        yield from pieces or self.note("drawing", graphics.description(names), look)

    on_pict = on_object = on_drawing

    def _drawn(self, parent: Element, names: Element | None, look: Look) -> Pieces:
        """What a drawing shows. Most of its elements are geometry, so the walk looks only for content."""
        for element in parent:
            match element.tag:
                case "pic" | "imagedata":
                    yield mark(graphics.picture(names, self.plain), look)
                case "txbxContent":
                    if text := self.flat(element):
                        yield mark(f"[Text box: {text}]", look)
                case "textpath" if element.get("string"):
                    yield from self.note("WordArt", element.get("string", ""), look)
                case "t" if element.text:
                    yield from self.note("text in a drawing", element.text, look)
                case "OLEObject" | "control" if not self.plain:
                    program = element.get("ProgID") or element.get("name", "")
                    yield mark(graphics.embedded(program, self._part.target(element.get("r:id"))), look)
                case "chart" if not self.plain and look.deleted_by is None:
                    yield from map(Block, graphics.chart(self._part.follow(element.get("r:id")), self.plain))
                case "relIds" if look.deleted_by is None:
                    yield Block(graphics.smart_art(self._part.follow(element.get("r:dm")), self.plain))
                case "AlternateContent":
                    if (chosen := alternative(element)) is not None:
                        yield from self._drawn(chosen, names, look)
                case _:
                    yield from self._drawn(element, names, look)

    def on_altChunk(self, element: Element, look: Look) -> Pieces:
        """Another file, which Word works in when it opens this one. Report generators put whole pages there."""
        if (name := self._part.target(element.get("r:id"))) not in self._part.package:
            yield from self.note("embedded document, missing from the file", "", look)
            return
        with unpacking():
            text = member_text(name, self._part.package.read(name), View(plain=self.plain))
        if name.lower().endswith(("htm", "html")):
            from buddy.office.text.html import from_html  # its libraries are slow to load

            text = from_html(text)
        yield Block(text)


def _form_answer(field: Element) -> str:
    if (box := field.find("ffData/checkBox")) is not None:
        return checkbox(is_on(box.find("default") if box.find("checked") is None else box.find("checked")))
    entries = [entry.get("val", "") for entry in field.iterfind("ffData/ddList/listEntry")]
    chosen = whole(setting(field, "ffData/ddList/result") or setting(field, "ffData/ddList/default"))
    return entries[chosen] if 0 <= chosen < len(entries) else ""
