"""Giving text from another file sections of its own, so that it keeps its page set-up, headers and footers."""

import itertools

from buddy.office.docx.document import WordFile
from buddy.office.docx.merge_body import BodyMerger
from buddy.office.docx.merge_styles import canonical
from buddy.office.docx.sections import MARGINS, PAGES, SIDES, Margins, Slot, has_even_pages, pages_in_use, sections_of
from buddy.office.ooxml.package import Element, Package
from buddy.office.ooxml.text.markup import R, W, word_element
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import ensure, insert, measure

_SET_UP = ("pgBorders", "lnNumType", "vAlign", "titlePg")


def appearance(document: WordFile, section: Element) -> object:
    """Return a value that is equal for sections whose pages look the same."""
    parts = Margins(document).parts
    slots = itertools.product(MARGINS, pages_in_use(document, section))
    shown = {slot: held for slot in slots if any(held := _content(document.package, parts[section, *slot]))}
    sizes = [measure(section.find(f"{W}pgSz"), side) for side in "wh"]
    sizes += [measure(section.find(f"{W}pgMar"), side) for side in SIDES]
    numbers, grid = section.find(f"{W}pgNumType"), section.find(f"{W}docGrid")
    others = [canonical(section.find(f"{W}{name}")) for name in _SET_UP]
    others += [canonical(grid) if grid is not None and grid.get(f"{W}type", "default") != "default" else ()]
    style = "decimal" if numbers is None else numbers.get(f"{W}fmt", "decimal")
    columns = max(measure(section.find(f"{W}cols"), "num"), 1)
    return shown, [round(size / 20) for size in sizes], columns, style, others


def _content(package: Package, part: str) -> tuple[object, ...]:
    """Return the words, fields, watermarks and pictures of a header or a footer."""
    if not part:
        return ()
    root = package.xml(part)
    codes = "".join(one.get(f"{W}instr") or one.text or "" for one in root.iter(f"{W}fldSimple", f"{W}instrText"))
    marks = [one.get("string") for one in root.iter("{*}textpath")]
    pictures = [package.read(link.part) for link in package.relations(part)]
    return text_of(root).strip(), "".join(codes.split()), marks, pictures


class JoinedMargins:
    """Made before two files are joined, it gives each section the headers and footers that it had."""

    def __init__(self, document: WordFile, source: WordFile, merger: BodyMerger | None) -> None:
        """Without a merger, the source's sections take those of the section that they are put into."""
        self._document, self._parts = document, Margins(document).parts
        if merger:
            theirs = {slot: part and merger.part(part) for slot, part in Margins(source).parts.items()}
            if has_even_pages(source) != has_even_pages(document):  # the switch holds for a whole document
                plain = self._parts if has_even_pages(source) else theirs
                plain |= {(section, kind, "even"): plain[section, kind, "default"] for section, kind, _ in plain}
                document.switch_on("evenAndOddHeaders")
            self._parts |= theirs

    def store(self, around: Element) -> None:
        """Write the references. `around` is the section that the other file was put into."""
        joined = Margins(self._document)
        joined.parts = {slot: self._parts.get(slot, self._parts[around, *slot[1:]]) for slot in joined.parts}
        joined.store()
        # It may not inherit, since rejecting the insertion would take the sections before it away.
        for kind, pages in itertools.product(MARGINS, PAGES) if around in sections_of(self._document) else ():
            refer(self._document, (around, kind, pages), self._parts[around, kind, pages])


def refer(document: WordFile, slot: Slot, part: str) -> None:
    """Make a section name a header or a footer itself, instead of inheriting one."""
    (section, kind, pages), package = slot, document.package
    if not part:
        return
    key = next((link.id for link in package.relations(document.main) if link.part == part), None)
    if (reference := section.find(f"{W}{kind}Reference[@{W}type='{pages}']")) is None:
        reference = insert(section, word_element(f"{kind}Reference", type=pages))
    reference.set(f"{R}id", key or package.relate(document.main, kind, part))


def end_section(blocks: list[Element], section: Element) -> None:
    """End a section after some blocks: in the last if that is a paragraph, or else in one more."""
    if not blocks or blocks[-1].tag != f"{W}p" or blocks[-1].find(f"{W}pPr/{W}sectPr") is not None:
        blocks.append(word_element("p"))
    insert(ensure(blocks[-1], "pPr"), section)
