"""The sections of a Word file, and the headers and footers that each has or takes over from the one before."""

import copy
import posixpath
from collections.abc import Iterable, Sequence

from buddy.office.docx.document import WordFile
from buddy.office.ooxml.package import Element, relations_part
from buddy.office.ooxml.text.markup import CONTENT_TYPE, OFF, R, W, remove, value, word_element
from buddy.office.ooxml.text.numbers import expand
from buddy.office.ooxml.text.schema import ensure, insert, measure

MARGINS = ("header", "footer")
PAGES = ("default", "first", "even")
SIDES = ("top", "right", "bottom", "left")
PAPERS = {
    "A3": (16838, 23811),
    "A4": (11906, 16838),
    "A5": (8391, 11906),
    "B4": (14570, 20636),
    "B5": (10318, 14570),
    "16K": (10433, 14742),
    "Letter": (12240, 15840),
    "Legal": (12240, 20160),
}
NUMBERS = {
    "1": "decimal",
    "i": "lowerRoman",
    "I": "upperRoman",
    "a": "lowerLetter",
    "A": "upperLetter",
    "一": "chineseCounting",
    "- 1 -": "numberInDash",
}
_USUAL_MARGINS = {**dict.fromkeys(SIDES, 1440), "header": 720, "footer": 720, "gutter": 0}


def sections_of(document: WordFile, numbers: str | None = None) -> list[Element]:
    """Return the `w:sectPr` of each section, or of those with these numbers."""
    body = document.root.find(f"{W}body")
    if body.find(f"{W}sectPr") is None:
        body.append(word_element("sectPr"))
    found = [*body.iterfind(f".//{W}pPr/{W}sectPr"), body.find(f"{W}sectPr")]
    return [found[number - 1] for number in expand(numbers, len(found), "section")] if numbers else found


def section_numbers(paragraphs: Iterable[Element]) -> list[int]:
    """Return the section, from 0, of each of the body's paragraphs, which must be all of them, in order."""
    numbers, current = [], 0
    for paragraph in paragraphs:
        numbers.append(current)
        current += paragraph.find(f"{W}pPr/{W}sectPr") is not None
    return numbers


def complete(section: Element) -> None:
    """Write out the size and the margins that a section leaves unsaid."""
    if not (measure(size := ensure(section, "pgSz"), "w") and measure(size, "h")):
        ensure(section, "pgSz", w=PAPERS["A4"][0], h=PAPERS["A4"][1])
    margins = ensure(section, "pgMar")
    ensure(section, "pgMar", **{name: usual for name, usual in _USUAL_MARGINS.items() if not margins.get(f"{W}{name}")})


def text_width(section: Element) -> int:
    margins = sum(measure(section.find(f"{W}pgMar"), side) for side in ("left", "right", "gutter"))
    return (measure(section.find(f"{W}pgSz"), "w") or PAPERS["A4"][0]) - (margins or 2 * _USUAL_MARGINS["left"])


def is_landscape(section: Element) -> bool:
    return measure(size := section.find(f"{W}pgSz"), "w") > measure(size, "h")


def is_on(parent: Element, switch: str) -> bool:
    return parent.find(f"{W}{switch}") is not None and value(parent, switch) not in OFF


def has_even_pages(document: WordFile) -> bool:
    """Tell whether even pages have headers and footers of their own."""
    return any(is_on(settings, "evenAndOddHeaders") for settings in document.existing("settings"))


def pages_in_use(document: WordFile, section: Element) -> list[str]:
    return ["default", *["first"] * is_on(section, "titlePg"), *["even"] * has_even_pages(document)]


Slot = tuple[Element, str, str]
"""A section, one of `MARGINS` and one of `PAGES`."""


class Margins:
    """The part that each section shows in each header and footer. Changes are written by `store`."""

    def __init__(self, document: WordFile) -> None:
        self._document, self._package = document, document.package
        self.sections = sections_of(document)
        parts = {link.id: link.part for link in self._package.relations(document.main)}
        self.parts: dict[Slot, str] = {}
        """An empty name stands for none."""
        shown = {(kind, pages): "" for kind in MARGINS for pages in PAGES}
        for section in self.sections:
            for kind in MARGINS:
                for own in section.iterfind(f"{W}{kind}Reference"):
                    shown[kind, own.get(f"{W}type", "default")] = parts.get(own.get(f"{R}id"), "")
            self.parts |= {(section, kind, pages): part for (kind, pages), part in shown.items()}

    def add(self, kind: str, like: str = "") -> str:
        """Add a header or a footer: an empty one, or a copy of the part `like`."""
        tag, package = "hdr" if kind == "header" else "ftr", self._package
        xml = package.read(like) if like else f'<w:{tag} xmlns:w="{W[1:-1]}"><w:p/></w:{tag}>'.encode()
        name = posixpath.join(posixpath.dirname(like or self._document.main), f"{kind}{{}}.xml")
        part = package.add(name, xml, CONTENT_TYPE.format(f"wordprocessingml.{kind}"))
        if like and relations_part(like) in package:
            package.parts[relations_part(part)] = package.read(relations_part(like))
        remove(*package.xml(part).iter(f"{W}bookmarkStart", f"{W}bookmarkEnd") if like else ())
        return part

    def separate(self, slots: Sequence[Slot]) -> list[str]:
        """Return parts that show in these slots and in no others, copying those that are shared."""
        elsewhere = {part for slot, part in self.parts.items() if slot not in slots}
        own: dict[tuple[str, str, int], str] = {}
        for slot in slots:
            section, kind, pages = slot
            # Tab stops suit only one width of page.
            if (key := (part := self.parts[slot], pages, text_width(section))) not in own:
                own[key] = part if part and part not in elsewhere else self.add(kind, part)
                elsewhere.add(part)
            self.parts[slot] = own[key]
        return list(own.values())

    def store(self) -> None:
        """Write a reference wherever a section differs from the one before, and drop the parts that none shows."""
        package, main = self._package, self._document.main
        links = {link.part: link for link in package.relations(main) if link.kind in MARGINS}
        ids = {part: link.id for part, link in links.items()}
        earlier: dict[tuple[str, str], str] = {}
        for section in self.sections:
            remove(*section.iterchildren(*(f"{W}{kind}Reference" for kind in MARGINS)))
            for kind, pages in ((kind, pages) for kind in MARGINS for pages in PAGES):
                if (part := self.parts[section, kind, pages]) != earlier.get((kind, pages), ""):
                    earlier[kind, pages] = part
                    part = part or self.add(kind)
                    ids[part] = ids.get(part) or package.relate(main, kind, part)
                    insert(section, word_element(f"{kind}Reference", type=pages)).set(f"{R}id", ids[part])
        for part in links.keys() - set(self.parts.values()):
            package.unrelate(links[part])
        self._document.forget_stories()
        self._document.touch(*(package.xml(part) for part in set(self.parts.values()) if part))


def copy_of(section: Element) -> Element:
    twin = copy.deepcopy(section)
    remove(twin.find(f"{W}sectPrChange"))
    return twin
