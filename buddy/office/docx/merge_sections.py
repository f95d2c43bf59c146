"""Giving text from another file sections of its own, so that it keeps its page set-up, headers and footers."""

import copy
import posixpath

from buddy.office.docx.document import WordFile
from buddy.office.docx.merge_parts import link_names
from buddy.office.docx.merge_styles import canonical
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import CONTENT_TYPE, R, W, enclosing, word_element
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import drop, ensure, insert, measure

Slot = tuple[str, str]
"""A "header" or a "footer", and the pages that it is for: "default", "first" or "even"."""

REFERENCES = (f"{W}headerReference", f"{W}footerReference")
_SET_UP = ("pgBorders", "lnNumType", "vAlign", "titlePg", "textDirection", "bidi")


def sections_of(document: WordFile) -> list[Element]:
    """Return the sections' properties in order. A file that has none gets empty ones."""
    body = document.root.find(f"{W}body")
    if body.find(f"{W}sectPr") is None:
        body.append(word_element("sectPr"))
    return [one for one in body.iter(f"{W}sectPr") if enclosing(one, "sectPrChange", "tbl", "txbxContent") is None]


def margins_of(document: WordFile) -> dict[Element, dict[Slot, str]]:
    """Return the relationship of each section's headers and footers, with those that it inherits."""
    found, current = {}, dict[Slot, str]()
    for section in sections_of(document):
        found[section] = current = current | {
            _slot(one): one.get(f"{R}id") for one in section.iterchildren(*REFERENCES)
        }
    return found


def _slot(reference: Element) -> Slot:
    return local_name(reference).removesuffix("Reference"), reference.get(f"{W}type", "default")


def refer(section: Element, slot: Slot, key: str) -> None:
    """Give a section a header or a footer of its own."""
    reference = next((one for one in section.iterchildren(*REFERENCES) if _slot(one) == slot), None)
    if reference is None:
        reference = insert(section, word_element(f"{slot[0]}Reference", type=slot[1]))
    reference.set(f"{R}id", key)


def blank_margin(document: WordFile, kind: str) -> str:
    """Add an empty header or footer, and return its relationship."""
    tag, name = {"header": "hdr", "footer": "ftr"}[kind], posixpath.join(posixpath.dirname(document.main), kind)
    empty = f'<w:{tag} xmlns:w="{W[1:-1]}"><w:p/></w:{tag}>'.encode()
    part = document.package.add(name + "{}.xml", empty, CONTENT_TYPE.format(f"wordprocessingml.{kind}"))
    document.forget_stories()
    return document.package.relate(document.main, kind, part)


def appearance(document: WordFile, section: Element) -> object:
    """Return a value that is equal for sections whose pages look the same."""
    package, links, shown = document.package, document.package.links(document.main), dict[Slot, object]()
    for slot, key in margins_of(document)[section].items():
        is_used = {"first": section.find(f"{W}titlePg") is not None, "even": document.is_on("evenAndOddHeaders")}
        if is_used.get(slot[1], True) and key in links and (part := links[key].target) in package:
            root = package.xml(part)
            codes = [one.get(f"{W}instr") or one.text or "" for one in root.iter(f"{W}fldSimple", f"{W}instrText")]
            marks = [one.get("string") for one in root.iter("{*}textpath")]
            held = (
                text_of(root).strip(),
                "".join("".join(codes).split()),
                marks,
                [package.read(one.part) for one in package.relations(part)],
            )
            shown |= {slot: held} if any(held) else {}
    sizes = [measure(section.find(f"{W}pgSz"), side) // 20 for side in "wh"]
    sizes += [round(measure(section.find(f"{W}pgMar"), side) / 20) for side in ("top", "right", "bottom", "left")]
    numbers, grid = section.find(f"{W}pgNumType"), section.find(f"{W}docGrid")
    others = [canonical(section.find(f"{W}{name}")) for name in _SET_UP]
    others += [canonical(grid) if grid is not None and grid.get(f"{W}type", "default") != "default" else ()]
    style = "decimal" if numbers is None else numbers.get(f"{W}fmt", "decimal")
    return shown, sizes, max(measure(section.find(f"{W}cols"), "num"), 1), style, others


def is_landscape(section: Element) -> bool:
    return measure(section.find(f"{W}pgSz"), "w") > measure(section.find(f"{W}pgSz"), "h")


def agree_on_even_pages(source: WordFile, target: WordFile) -> None:
    """Let both files have headers for even pages if one has. The switch holds for a whole document."""
    if source.is_on("evenAndOddHeaders") == target.is_on("evenAndOddHeaders"):
        return
    plain = target if source.is_on("evenAndOddHeaders") else source
    for section, margins in margins_of(plain).items():
        for kind in (kind for kind, _ in margins):
            refer(section, (kind, "even"), margins.get((kind, "default")) or blank_margin(plain, kind))
    target.switch_on("evenAndOddHeaders")


def stop_inheriting(document: WordFile, section: Element, wanted: dict[Slot, str]) -> None:
    """Give a section just these headers and footers, whatever the section before it has."""
    for slot, key in wanted.items():
        refer(section, slot, key)
    for slot in sorted(margins_of(document)[section].keys() - wanted.keys()):
        refer(section, slot, blank_margin(document, slot[0]))


def own_margins(section: Element) -> dict[Slot, str]:
    return {_slot(one): one.get(f"{R}id") for one in section.iterchildren(*REFERENCES) if link_names(one)}


def end_section(blocks: list[Element], section: Element) -> None:
    """End a section after some blocks: in the last if that is a paragraph, or else in one more."""
    if not blocks or blocks[-1].tag != f"{W}p" or blocks[-1].find(f"{W}pPr/{W}sectPr") is not None:
        blocks.append(word_element("p"))
    insert(ensure(blocks[-1], "pPr"), section)


def first_half(section: Element) -> Element:
    """Return properties for the part of a section before an insertion."""
    twin = copy.deepcopy(section)
    drop(twin, "sectPrChange")
    return twin
