"""Carries styles from one workbook to another."""

import contextlib
import copy
import functools

from buddy.office.ooxml.package import Element
from buddy.office.xlsx.read.xlsx_styles import color_code
from buddy.office.xlsx.workbook import Workbook

_COLORS = ("{*}color", "{*}fgColor", "{*}bgColor", "{*}tabColor")
_SYSTEM_COLORS = 64


class Looks:
    def __init__(self, source: Workbook, target: Workbook) -> None:
        self._from, self._to = source.styles, target.styles
        own, other = (book.package.related(book.part, "theme") for book in (source, target))
        is_same = [source.package.parts[part] for part in own] == [target.package.parts[part] for part in other]
        self._theme = None if is_same or not own else source.package.xml(own[0])
        self.style = functools.cache(self._style)

    def _style(self, style: int) -> int:
        """Return the target's number for one of the source's styles."""
        entry = copy.deepcopy(self._from.entry("cellXfs", style))
        for kind in ("font", "fill", "border"):
            part = self.fixed(copy.deepcopy(self._from.entry(f"{kind}s", int(entry.get(f"{kind}Id", 0)))))
            entry.attrib.update({f"{kind}Id": str(self._to.index(f"{kind}s", part)), f"apply{kind.title()}": "1"})
        number = self._from.format_of(style)
        if self._from.root.find(f"{{*}}numFmts/*[@numFmtId='{number}']") is not None:
            number = self._to.format_id(self._from.number_format(style))
        entry.attrib.update({"numFmtId": str(number), "applyNumberFormat": "1"})
        entry.attrib.pop("pivotButton", None)
        entry.attrib.pop("xfId", None)
        if self._to.root.find("{*}cellStyleXfs/*") is not None:
            entry.set("xfId", "0")
        for extension in entry.findall("{*}extLst"):
            entry.remove(extension)
        return self._to.index("cellXfs", entry)

    def carry_partial_styles(self, root: Element) -> None:
        """Renumber the styles that conditional formats, filters and tables lay over cells."""
        for element in self.fixed(root).iter("{*}*"):
            for name in [name for name in element.attrib if name.lower().endswith("dxfid")]:
                number = int(element.attrib.pop(name))
                if (entry := self._from.root.find(f"{{*}}dxfs/*[{number + 1}]")) is not None:
                    entry = self.fixed(copy.deepcopy(entry))
                    for code in entry.iterfind("{*}numFmt"):
                        code.set("numFmtId", str(self._to.format_id(code.get("formatCode"))))
                    element.set(name, str(self._to.index("dxfs", entry)))

    def fixed(self, root: Element) -> Element:
        """Spell out the colours and fonts that would look different under the target's theme or palette."""
        has_palette = self._from.root.find("{*}colors/{*}indexedColors") is not None
        for color in root.iter(*_COLORS):
            is_indexed = has_palette and int(color.get("indexed", _SYSTEM_COLORS)) < _SYSTEM_COLORS
            if is_indexed or (self._theme is not None and "theme" in color.attrib):
                with contextlib.suppress(ValueError, IndexError):
                    color.set("rgb", "FF" + color_code(color, self._from.root, self._theme)[-6:])
                    color.attrib.pop("indexed" if is_indexed else "theme")
        for scheme in list(root.iter("{*}scheme")) if self._theme is not None else ():
            scheme.getparent().remove(scheme)
        return root
