"""Finding or making, in one Word file, the styles that text from another one uses."""

import copy
import itertools
import re
from functools import cached_property

from buddy.office.docx.document import WordFile
from buddy.office.docx.stylesheet import Stylesheet
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import OFF, A, W, remove, value, word_element
from buddy.office.ooxml.text.schema import drop, ensure, insert

_WORDS_DEFAULTS: dict[str, dict[str, dict[str, object]]] = {
    "pPr": {"spacing": {"before": 0, "after": 0, "line": 240, "lineRule": "auto"}, "jc": {"val": "left"}},
    "rPr": {"sz": {"val": 20}, "color": {"val": "auto"}},
}
"""What Word assumes where a file's defaults say nothing."""
_BY_ATTRIBUTE = ("spacing", "ind", "rFonts")
"""A style inherits each attribute of these separately."""
_THEME_FONTS = {"asciiTheme": "ascii", "hAnsiTheme": "hAnsi", "eastAsiaTheme": "eastAsia", "cstheme": "cs"}
_FORMATS = ("pPr", "rPr", "tblPr", "trPr", "tcPr", "tblStylePr")
_UNSEEN = re.compile(r"\}(?:rsid\w*|hint|lang|noProof)$")


def canonical(element: Element | None) -> tuple[object, ...]:
    """Return a value that is equal for formats that look the same, whichever program saved them."""
    if element is None or _UNSEEN.search(element.tag):
        return ()
    settings = sorted((key, "0" if text in OFF else text) for key, text in element.items() if not _UNSEEN.search(key))
    if element.tag == f"{W}rFonts" and not settings:
        return ()
    said = tuple(pair for pair in settings if pair not in ((f"{W}val", "true"), (f"{W}val", "1"), (f"{W}val", "on")))
    return element.tag, said, *filter(None, map(canonical, element.iterchildren("{*}*")))


class _Looks(Stylesheet):
    """A file's styles, and the look that each one comes to with the file's defaults and theme."""

    def __init__(self, document: WordFile) -> None:
        super().__init__(document.stylesheet().root)
        self._document = document
        self.default_id: str | None = None if self.default is None else self.default.get(f"{W}styleId")

    def add_copy(self, style: Element, name: str) -> str:
        """Add a style under a name, and return its id."""
        self.root = self._document.ensure("styles")
        ensure(style, "name", val=name)
        if style.get(f"{W}styleId") in self.by_id:
            return str(self.enter(style).get(f"{W}styleId"))
        self.by_id[style.get(f"{W}styleId")] = insert(self.root, style)
        return str(style.get(f"{W}styleId"))

    def lineage(self, key: str | None) -> list[Element]:
        return list(self.chain(self.by_id.get(key)))

    def setting(self, key: str | None, path: str) -> str | None:
        return next((found for style in self.lineage(key) if (found := value(style, path)) is not None), None)

    def resolved(self, key: str | None, kind: str) -> dict[str, Element]:
        """Return the "pPr" or "rPr" that a paragraph style comes to, by name. With no style, they are the defaults."""
        found = {name: word_element(name, **values) for name, values in _WORDS_DEFAULTS[kind].items()}
        path = f"{W}docDefaults/{W}{kind}Default/{W}{kind}/{W}*"
        defaults = self.root.iterfind(path)
        own = (one for style in reversed(self.lineage(key)) for one in style.iterfind(f"{W}{kind}/{W}*"))
        for one in map(copy.deepcopy, itertools.chain(defaults, own)):
            self.spell_out_fonts(one)
            if (name := local_name(one)) in _BY_ATTRIBUTE and name in found:
                one.attrib.update({**found[name].attrib, **one.attrib})
            found[name] = one
        return found

    def look(self, key: str) -> object:
        """Return a value that is equal for styles that look the same."""
        if self.by_id[key].get(f"{W}type") != "paragraph":
            return [canonical(one) for style in self.lineage(key) for one in style if local_name(one) in _FORMATS]
        settings = (one for kind in _WORDS_DEFAULTS for one in self.resolved(key, kind).values())
        is_numbered = self.setting(key, "pPr/numPr/numId") not in (None, "0")
        return is_numbered, {canonical(one) for one in settings if local_name(one) not in ("numPr", "lang")}

    @cached_property
    def theme_fonts(self) -> dict[str, str]:
        """The font that each name such as "minorHAnsi" stands for."""
        fonts = {}
        paths = {"Ascii": "latin", "HAnsi": "latin", "EastAsia": "ea", "Bidi": "cs"}
        for root, size, script in itertools.product(self._document.existing("theme"), ("major", "minor"), paths):
            choices = root.findall(f".//{A}{size}Font/{A}{paths[script]}")
            choices += root.findall(f".//{A}{size}Font/{A}font[@script='Hans']") if script == "EastAsia" else []
            fonts[size + script] = next((one.get("typeface") for one in choices if one.get("typeface")), "")
        return fonts

    def spell_out_fonts(self, element: Element) -> None:
        """Replace the theme's fonts by their names, which mean the same in any file."""
        for fonts in element.iter(f"{W}rFonts"):
            for themed, plain in _THEME_FONTS.items():
                if name := self.theme_fonts.get(fonts.attrib.pop(f"{W}{themed}", "")):
                    fonts.set(f"{W}{plain}", name)


class StyleMap:
    """Maps a source's style ids to a target's. Styles match by name: in Chinese, Heading 1's id is "1"."""

    def __init__(self, source: WordFile, target: WordFile, own_look: bool) -> None:
        self.source, self.target, self._own_look = _Looks(source), _Looks(target), own_look
        self._ids: dict[str, str | None] = {}
        self.renamed: list[str] = []
        """The new names of the styles that look different in the two files."""

    def __getitem__(self, key: str) -> str | None:
        if key not in self._ids:
            self._ids[key] = None
            if key in self.source.by_id:
                self._ids[key] = self._find(key)
        return self._ids[key]

    def _find(self, key: str) -> str:
        name = value(self.source.by_id[key], "name") or key
        for tried in itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2))):
            if (style := self.target.find(tried)) is None:
                break
            if not self._own_look or self.target.look(style.get(f"{W}styleId")) == self.source.look(key):
                return str(style.get(f"{W}styleId"))
        self.renamed += [tried] if tried != name else []
        return self.target.add_copy(self._copy(key, is_renamed=tried != name), tried)

    def _copy(self, key: str, is_renamed: bool) -> Element:
        style = copy.deepcopy(self.source.by_id[key])
        style.attrib.pop(f"{W}default", None)
        remove(*style.iter(f"{W}link", f"{W}next", f"{W}aliases"))
        remove(*(one for one in style.iter(f"{W}numPr") if value(one, "numId") != "0"))  # its paragraphs get the list
        if is_renamed:
            style.set(f"{W}customStyle", "1")
        if base := self[value(style, "basedOn") or ""]:
            style.find(f"{W}basedOn").set(f"{W}val", base)
        else:
            remove(style.find(f"{W}basedOn"))
        if self._own_look:
            self.source.spell_out_fonts(style)
            if not base and style.get(f"{W}type") == "paragraph":
                self._take_in_defaults(style, key)
        elif style.find(f"{W}pPr/{W}outlineLvl") is not None:  # a heading takes the document's font and colour
            remove(*style.iter(f"{W}rFonts", f"{W}color"))
        return style

    def _take_in_defaults(self, style: Element, key: str) -> None:
        """Write into a style what it inherited from its own file's defaults, where the target's differ."""
        for kind in _WORDS_DEFAULTS:
            properties, theirs = ensure(style, kind), self.target.resolved(None, kind)
            for name, one in self.source.resolved(key, kind).items():
                if name != "numPr" and canonical(one) != canonical(theirs.get(name)):
                    drop(properties, name)
                    insert(properties, one)
