"""Taking the styles, numbering, page set-up, headers and footers of another Word file, and none of its text."""

import copy
import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from buddy.office.docx.document import WordFile
from buddy.office.docx.merge_lists import ListMap
from buddy.office.docx.sections import (
    Margins,
    complete,
    has_even_pages,
    is_landscape,
    pages_in_use,
    section_numbers,
)
from buddy.office.docx.stylesheet import Stylesheet, name_of
from buddy.office.ooxml.package import Element, local_name, serialize
from buddy.office.ooxml.text.addresses import code_text, field_codes
from buddy.office.ooxml.text.emphasis import analyse
from buddy.office.ooxml.text.markup import CONTENT_TYPE, REVISIONS, R, W, remove, unwrap, value, word_element
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import drop, ensure, insert, put_in_order
from buddy.office.ooxml.text.tracking import Tracker, changing

_STYLE_USES = tuple(f"{W}{name}" for name in ("pStyle", "rStyle", "tblStyle", "basedOn", "next", "link"))
_SET_UP = ("pgSz", "pgMar", "pgBorders", "cols", "vAlign", "titlePg", "docGrid")
_HARMLESS_FIELD = re.compile(
    r"\s*(PAGE|NUMPAGES|SECTIONPAGES|SECTION|STYLEREF|DATE|TIME|FILENAME|TITLE|=)(?![A-Z])", re.I
)
_MEDIA_TYPES = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".gif": "gif",
    ".bmp": "bmp",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".emf": "x-emf",
    ".wmf": "x-wmf",
    ".svg": "svg+xml",
    ".wdp": "vnd.ms-photo",
}
_NOT_BORROWED = (
    "del",
    "moveFrom",
    "bookmarkStart",
    "bookmarkEnd",
    "permStart",
    "permEnd",
    "dataBinding",
    "placeholder",
)
_SHOWN = {"rPr": ("rFonts", "b", "i", "color", "sz", "szCs"), "pPr": ("spacing", "ind", "jc", "snapToGrid")}


def fold_into(style: Element, paragraphs: Iterable[Element]) -> None:
    """Make a style look as most of these paragraphs' text does. Many files set their look by hand."""
    votes: Counter[tuple[str, str, tuple[tuple[str, str], ...]]] = Counter()
    total = 0
    for paragraph in paragraphs:
        for stretch in analyse(paragraph)[1]:
            total += len(stretch.text)
            for kind, holder in (("rPr", stretch.run), ("pPr", paragraph)):
                for option in (one for one in holder.iterfind(f"{W}{kind}/*") if local_name(one) in _SHOWN[kind]):
                    settings = tuple(sorted(item for item in option.items() if item[0] != f"{W}hint"))
                    votes[kind, local_name(option), settings] += len(stretch.text)
    for (kind, name, settings), count in votes.items():
        if 2 * count > total:
            option = ensure(style, f"{kind}/{name}")
            for key, _ in settings if name == "rFonts" else ():  # a theme's font would win over the named one
                option.attrib.pop(f"{key}Theme", None)
            if name not in ("rFonts", "spacing"):
                option.attrib.clear()
            option.attrib.update(settings)


class Borrower:
    def __init__(self, source: WordFile, target: WordFile) -> None:
        self._source, self._target = source, target
        self._ids: dict[str | None, str] = {}
        self._lists = ListMap(source, target)
        self.left_out = 0
        """How many paragraphs of headers and footers were not taken, since they could run or fetch something."""

    def take_styles(self) -> None:
        theirs, ours = self._source.stylesheet(), Stylesheet(self._target.ensure("styles"))
        pairs = {}
        for key, style in theirs.by_id.items():
            own = ours.default if style is theirs.default else ours.find(name_of(style))
            if style.get(f"{W}type") == "numbering" or (
                own is not None and own.get(f"{W}type") != style.get(f"{W}type")
            ):
                continue
            if own is None:
                own = ours.enter(copy.deepcopy(style))
                own.attrib.pop(f"{W}default", None)
                own[:] = []
            self._ids[key], pairs[own] = own.get(f"{W}styleId"), style
        for own in set(ours.paragraph_styles()) - pairs.keys():  # one that the other file lacks takes its body's font
            drop(own.find(f"{W}rPr"), *(() if name_of(own) == "Code" else ("rFonts", "color")))
        for own, style in pairs.items():
            numbering = own.find(f"{W}pPr/{W}numPr")
            own[:] = self._adopted(style)
            if numbering is not None and own.find(f"{W}pPr/{W}numPr") is None:  # the numbers are part of the text
                insert(ensure(own, "pPr"), numbering)
        drop(ours.root, "docDefaults")
        for defaults in theirs.root.iterfind(f"{W}docDefaults"):
            insert(ours.root, copy.deepcopy(defaults))
        self._tie_lists(pairs)
        ours.unnumber_lookalikes()
        self._take_theme()

    def _adopted(self, original: Element) -> Element:
        """Return a copy that names the target's styles and lists."""
        element = copy.deepcopy(original)
        for mark in list(element.iter(*REVISIONS, *(f"{W}{name}" for name in _NOT_BORROWED))):
            unwrap(mark) if local_name(mark) in ("ins", "moveTo") else remove(mark)
        for use in list(element.iter(*_STYLE_USES)):
            use.set(f"{W}val", own) if (own := self._ids.get(use.get(f"{W}val"))) else remove(use)
        for use in element.iter(f"{W}numId"):
            use.set(f"{W}val", self._lists[use.get(f"{W}val", "")])
        put_in_order(element)
        return element

    def _tie_lists(self, pairs: dict[Element, Element]) -> None:
        """Tie each numbered style to its level of the list, which is how Word tells its level."""
        for own, style in pairs.items():
            theirs = value(style, "pPr/numPr/numId") or "0"
            if (depth := self._lists.level_of(theirs, style.get(f"{W}styleId"))) is not None:
                numbering, key = self._target.ensure("numbering"), own.get(f"{W}styleId")
                remove(*(tie for tie in numbering.iter(f"{W}pStyle") if tie.get(f"{W}val") == key))
                design = value(numbering.find(f"{W}num[@{W}numId='{self._lists[theirs]}']"), "abstractNumId")
                for level in numbering.iterfind(f"{W}abstractNum[@{W}abstractNumId='{design}']/{W}lvl"):
                    put_in_order(level)
                    if level.get(f"{W}ilvl") == depth:
                        ensure(level, "pStyle", val=key)

    def _take_theme(self) -> None:
        """Take the fonts and colours that styles name by their role."""
        package, main = self._target.package, self._target.main
        for part in self._source.package.related(self._source.main, "theme"):
            theme = self._source.package.xml(part)
            if own := package.related(main, "theme"):
                for name in ("clrScheme", "fontScheme"):
                    for old, new in zip(
                        package.xml(own[0]).iterfind(f"*/{{*}}{name}"), theme.iterfind(f"*/{{*}}{name}"), strict=False
                    ):
                        old.getparent().replace(old, copy.deepcopy(new))
            elif not self._source.package.links(part):
                name = posixpath.join(posixpath.dirname(main), "theme/theme{}.xml")
                package.relate(main, "theme", package.add(name, serialize(theme), CONTENT_TYPE.format("theme")))

    def take_pages(self, tracker: Tracker | None) -> str:
        """Take the sections' set-up one for one, or else that of the longest for all. Return a note on that."""
        theirs, ours = Margins(self._source), Margins(self._target)
        paragraphs = list(self._source.root.iter(f"{W}p"))
        lengths: Counter[int] = Counter({0: 0})
        for number, paragraph in zip(section_numbers(paragraphs), paragraphs, strict=True):
            lengths[number] += len(text_of(paragraph))
        longest, is_paired = lengths.most_common(1)[0][0], len(theirs.sections) == len(ours.sections)
        parts = {"": ""}
        for number, section in enumerate(ours.sections):
            model = theirs.sections[number if is_paired else longest]
            with changing(section, tracker):
                _take_set_up(section, model, is_paired=is_paired)
            for slot in (slot for slot in ours.parts if slot[0] is section):
                part = theirs.parts[model, slot[1], slot[2]] if slot[2] in pages_in_use(self._source, model) else ""
                if part not in parts:
                    parts[part] = self._take_margin(part, ours.add(slot[1]))
                ours.parts[slot] = parts[part]
        ours.store()
        for settings in self._target.existing("settings"):
            drop(settings, "evenAndOddHeaders")
        if has_even_pages(self._source):
            self._target.switch_on("evenAndOddHeaders")
        counts = f"That file has {len(theirs.sections)} sections and this one {len(ours.sections)}"
        return "" if is_paired else f"{counts}, so all took the set-up of its section {longest + 1}."

    def _take_margin(self, part: str, own: str) -> str:
        source, target = self._source.package, self._target.package
        root = self._adopted(source.xml(part))
        pictures = {link.id: link for link in source.relations(part) if link.part.lower().endswith(tuple(_MEDIA_TYPES))}
        for link in root.findall(f".//{W}hyperlink"):
            unwrap(link)
        remove(*root.iter("{*}hlinkClick", "{*}hlinkHover"))
        active = [code[0] for code in field_codes(root) if not _HARMLESS_FIELD.match(code_text(code))]
        active += root.iter(f"{W}object", f"{W}altChunk", f"{W}control", f"{W}subDoc")
        links = ((one, link) for one in root.iter("{*}*") for key, link in one.items() if _is_link(key))
        active += (one for one, link in links if link not in pictures)
        for paragraph in {[one, *one.iterancestors(f"{W}p")][-1] for one in active}:
            paragraph.getparent().replace(paragraph, word_element("p"))
            self.left_out += 1
        for user, key in [(one, key) for one in root.iter("{*}*") for key in one.attrib if _is_link(key)]:
            link = pictures[user.get(key)]
            suffix = posixpath.splitext(link.part)[1].lower()
            name = posixpath.join(posixpath.dirname(own), f"media/image{{}}{suffix}")
            media = target.add(name, source.read(link.part), f"image/{_MEDIA_TYPES[suffix]}")
            user.set(key, target.relate(own, link.kind, media))
        target.parts[own] = serialize(root)
        return own


def _is_link(attribute: str) -> bool:
    return attribute.startswith(R) or attribute.endswith("}relid")


def _take_set_up(section: Element, model: Element, *, is_paired: bool) -> None:
    """Copy a section's set-up. Among sections that do not pair off, each keeps its orientation and its numbers."""
    complete(model)
    is_turned = not is_paired and is_landscape(section) and not is_landscape(model)
    names = [name for name in (*_SET_UP, "pgNumType") if is_paired or name not in ("pgNumType", "titlePg", "vAlign")]
    drop(section, *names)
    for option in (copy.deepcopy(one) for one in model if local_name(one) in names):
        if not any(_is_link(key) for one in option.iter() for key in one.attrib):
            insert(section, option)
    if is_turned:
        size = section.find(f"{W}pgSz")
        ensure(section, "pgSz", w=size.get(f"{W}h"), h=size.get(f"{W}w"), orient="landscape")
