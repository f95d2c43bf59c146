"""Reads Rich Text Format."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element, SubElement

from buddy.office.blocks import (
    ByLayout,
    Content,
    Marker,
    Node,
    Paragraph,
    aside,
    image,
    note,
)
from buddy.office.ooxml import graphics
from buddy.office.ooxml.equations import office_equation
from buddy.office.readers.rtf_syntax import Group, Word, parse
from buddy.office.render import text_of
from buddy.office.text.fields import Fields
from buddy.office.text.flow import Flow, margins
from buddy.office.text.numbering import bullet
from buddy.office.text.spans import NORMAL, Look, Span, mark
from buddy.office.text.symbols import checkbox, is_symbol_font

_CODE_PAGES = {
    128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 186: 1257,
    204: 1251, 222: 874, 238: 1250,
}  # fmt: skip
_SYMBOL_CHARSET = 2
_CHARACTERS = {
    "tab": "\t", "line": "\n", "page": "\n", "column": "\n", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘",
    "rquote": "’", "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " ", "qmspace": " ", "~": "\xa0",
    "_": "-", "nestcell": " | ", "nestrow": "\n",
}  # fmt: skip
_SILENT = {
    *("fonttbl", "colortbl", "stylesheet", "info", "nonshppict", "nonesttables", "shprslt", "sp", "xe", "tc"),
    *("listtable", "listoverridetable", "revtbl", "pn", "mmathPr"),
}
_OPTIONAL_WRAPPERS = {"shppict", "fldinst", "shpinst", "nesttableprops", "ud", "do"}


@dataclass
class _State:
    """What a group inherits, and may change until it ends."""

    look: Look = NORMAL
    encoding: str = "cp1252"
    in_table: bool = False
    level: int = 0
    heading: int = 0
    authors: tuple[str, str] = ("", "")
    """Of an insertion, and of a deletion."""

    def look_with_authors(self) -> Look:
        return self.look._replace(
            inserted_by=None if self.look.inserted_by is None else self.authors[0],
            deleted_by=None if self.look.deleted_by is None else self.authors[1],
        )


@dataclass
class _Row:
    edges: list[int] = field(default_factory=lambda: [0])
    merged_upwards: set[int] = field(default_factory=set)


def blocks(data: bytes) -> list[Node]:
    return _Reader(parse(data)).everything()


def wrapped_html(data: bytes) -> str:
    """Return the HTML that Outlook has wrapped in a mail's RTF, as [MS-OXRTFEX] describes it."""
    return _Reader(parse(data)).html()


def _encoding(code_page: int) -> str:
    try:
        return codecs.lookup(f"cp{code_page}").name
    except LookupError:
        return "cp1252"


class _Reader:
    def __init__(self, root: Group) -> None:
        self._root = root
        self._flow, self._fields, self._row, self._label = Flow(), Fields(), _Row(), ""
        self._margins: list[tuple[str, Content]] = []
        self._notes: list[Paragraph] = []
        self._commenter = ""
        options = {item.name: item.number or 0 for item in root.items if isinstance(item, Word)}
        self._start = _State(encoding=_encoding(options.get("ansicpg", 1252)))
        self._fonts: dict[int | None, tuple[str, str]] = {}
        for font in (font for fonts in root.find("fonttbl") for font in fonts.groups() or [fonts]):
            charset = (numbers := font.numbers()).get("fcharset", 0)
            encoding = _encoding(_CODE_PAGES[charset]) if charset in _CODE_PAGES else self._start.encoding
            name = self._words(font, encoding).rstrip("; ")
            self._fonts[numbers.get("f")] = name, "latin-1" if charset == _SYMBOL_CHARSET else encoding
        self._start.encoding = self._fonts.get(options.get("deff"), ("", self._start.encoding))[1]
        names = (name for listed in root.find("revtbl") for name in listed.groups())
        self._authors = dict(enumerate(self._words(name, self._start.encoding).rstrip(";") for name in names))
        self._headings = {
            style.numbers().get("s"): int(named[1] or 1)
            for sheet in root.find("stylesheet")
            for style in sheet.groups()
            if (named := re.match(r"(?i)\s*(?:heading (\d)|title);", self._words(style, "latin-1")))
        }

    def everything(self) -> list[Node]:
        self._inside(self._root, self._start)
        return [*self._flow.finish(), *margins(self._margins), *self._notes]

    def html(self) -> str:
        text = "".join(self._html(self._root, self._start.encoding, is_only_rtf=False))
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _html(self, group: Group, encoding: str, is_only_rtf: bool) -> Iterator[str]:
        for item in group.items:
            if isinstance(item, bytes):
                yield "" if is_only_rtf else item.decode(encoding, "replace")
            elif isinstance(item, Group):
                if item.name == "htmltag":
                    yield from self._html(item, self._start.encoding, is_only_rtf=False)
                elif not (item.is_optional or item.name in (*_SILENT, "pntext", "listtext")):
                    yield from self._html(item, encoding, is_only_rtf)
            elif item.name == "htmlrtf":
                is_only_rtf = item.number != 0
            elif item.name == "f" and item.number in self._fonts:
                encoding = self._fonts[item.number][1]
            elif not is_only_rtf:
                yield (
                    chr((item.number or 0) % 65536)
                    if item.name == "u"
                    else {**_CHARACTERS, "par": "\n"}.get(item.name, "")
                )

    def _words(self, group: Group, encoding: str) -> str:
        """Return the text that stands directly in a group."""
        return "".join(
            item.decode(encoding, "replace") if isinstance(item, bytes) else chr((item.number or 0) % 65536)
            for item in group.items
            if isinstance(item, bytes) or (isinstance(item, Word) and item.name == "u")
        )

    def _inside(self, group: Group, outer: _State) -> None:
        state = replace(outer)
        for item in group.items:
            if isinstance(item, bytes):
                self._write(item.decode(state.encoding, "replace"), state)
            elif isinstance(item, Group):
                self._group(item, state)
            elif item.name in _CHARACTERS:
                self._write(_CHARACTERS[item.name], state)
            elif item.name == "u":
                self._write(chr((item.number or 0) % 65536), state)
            else:
                self._format(item, state)
                self._structure(item, state)

    def _write(self, text: str, state: _State) -> None:
        self._flow.add(Span(self._fields.shown(text), state.look_with_authors()))

    def _apart(self, group: Group) -> Content:
        """Return a note, a header or a text box, without disturbing the paragraph that it stands in."""
        outer = self._flow, self._fields, self._row, self._label
        self._flow, self._fields, self._row, self._label = Flow(), Fields(), _Row(), ""
        self._inside(group, self._start)
        content = self._flow.finish()
        self._flow, self._fields, self._row, self._label = outer
        return content

    def _group(self, group: Group, state: _State) -> None:
        if (node := self._object(group, state)) is not None:
            self._flow.add(*self._fields.visible(node))
        elif group.name in ("listtext", "pntext"):
            label, (font, _) = (
                text_of(self._apart(group), plain=True),
                self._fonts.get(group.numbers().get("f"), ("", "")),
            )
            is_bullet = re.fullmatch(r"[!-ÿ]|\W" if is_symbol_font(font) else r"o|\W", label)
            self._label = bullet(label, "") if is_bullet else label
        elif re.fullmatch("(header|footer)[lrf]?", group.name):
            self._margins.append((group.name[:6].title(), self._apart(group)))
        elif group.name == "atnauthor":
            self._commenter = self._words(group, state.encoding)
        elif group.name == "field":
            self._fields.begin()
            self._inside(group, state)
            self._flow.add(*self._fields.end(NORMAL))
        elif group.name == "fldrslt":
            self._fields.separate()
            self._inside(group, state)
        elif group.name == "formfield":
            self._fields.answer(self._form_answer(group, state))
        elif group.name in _OPTIONAL_WRAPPERS or not (group.is_optional or group.name in _SILENT):
            self._inside(group, state)

    def _object(self, group: Group, state: _State) -> Node | None:
        """Return what stands for a picture, a note or the like, or None for any other group."""
        look = state.look_with_authors()
        match group.name:
            case "pict":
                return image("", look)
            case "object":
                program = "".join(self._words(name, "latin-1") for name in group.find("objclass"))
                return ByLayout([graphics.embedded(program.strip(), "", look)], [image("", look)])
            case "shp" | "shpgrp" | "do":
                boxes = (box for name in ("shptxt", "dptxbxtext") for box in group.find(name))
                if text_of(content := [block for box in boxes for block in self._apart(box)]):
                    return Marker("Text box", content, look)
                return image("", look) if "pict" in group.numbers() else aside(Marker("drawing", "", look))
            case "footnote" | "annotation":
                is_comment = group.name == "annotation"
                label = f"[^{'comment' * is_comment}{len(self._notes) + 1}]"
                self._notes.append(note(label, self._apart(group), self._commenter if is_comment else None))
                return mark(label, look)
            case "mmath":
                equations = (self._equation(math, state) for math in group.find("moMath"))
                return mark(" ".join(f"${office_equation(equation)}$" for equation in equations), look)
        return None

    def _equation(self, group: Group, state: _State) -> Element:
        """Return Office's equation markup, which RTF spells with a group for each element."""
        is_run = group.name == "mr" or not group.name.startswith("m")
        words = self._words(group, state.encoding)
        element = Element("m-r" if is_run else f"m-{group.name[1:]}", val=words.strip())
        if is_run:
            SubElement(element, "m-t").text = words
        element.extend(self._equation(inner, state) for inner in group.groups())
        return element

    def _form_answer(self, group: Group, state: _State) -> str:
        numbers = group.numbers()
        chosen = numbers.get("ffdefres", 0) if numbers.get("ffres", 25) == 25 else numbers["ffres"]
        entries = dict(enumerate(self._words(entry, state.encoding) for entry in group.find("ffl")))
        return checkbox(bool(chosen)) if numbers.get("fftype") == 1 else entries.get(chosen, "")

    def _format(self, word: Word, state: _State) -> None:
        is_on, look = word.number != 0, state.look
        match word.name:
            case "plain":
                state.look, state.encoding = NORMAL, self._start.encoding
            case "f" if word.number in self._fonts:
                font, state.encoding = self._fonts[word.number]
                state.look = look._replace(font=font)
            case "super" | "sub" | "nosupersub":
                script = word.name if is_on else ""
                state.look = look._replace(script="super" if script == "super" else "sub" if script == "sub" else "")
            case "strike" | "striked":
                state.look = look._replace(struck=is_on)
            case "v":
                state.look = look._replace(hidden=is_on)
            case "revised":
                state.look = look._replace(inserted_by="" if is_on else None)
            case "deleted":
                state.look = look._replace(deleted_by="" if is_on else None)
            case "revauth":
                state.authors = self._authors.get(word.number or 0, ""), state.authors[1]
            case "revauthdel":
                state.authors = state.authors[0], self._authors.get(word.number or 0, "")

    def _structure(self, word: Word, state: _State) -> None:
        number = word.number or 0
        match word.name:
            case "par" | "\n" | "\r" | "sect" | "cell":
                self._flow.end_paragraph(state.in_table or word.name == "cell", self._label, state.level, state.heading)
                self._label = ""
                if word.name == "cell":
                    self._flow.end_cell()
            case "row":
                self._flow.end_row(self._row.edges, self._row.merged_upwards)
            case "pard":
                state.in_table, state.level, state.heading = False, 0, 0
            case "intbl":
                state.in_table = True
            case "ilvl":
                state.level = number
            case "s":
                state.heading = self._headings.get(number, 0)
            case "outlinelevel":
                state.heading = number + 1 if number < 9 else state.heading
            case "trowd":
                self._row = _Row()
            case "trleft":
                self._row.edges[0] = number
            case "cellx":
                self._row.edges.append(number)
            case "clvmrg":
                self._row.merged_upwards.add(len(self._row.edges) - 1)
