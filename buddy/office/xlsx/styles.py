"""Cell styles. A change adds a style that is derived from the cell's own, and alters none that exists."""

import copy
import functools
from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

from lxml import etree
from pydantic import BaseModel, ConfigDict, Field

from buddy.office.ooxml.package import Element, add_child, ensure_child
from buddy.office.xlsx.display import DISPLAYED_BUILT_IN
from buddy.office.xlsx.number_formats import BUILT_IN, STANDARD, number_format
from buddy.office.xlsx.operations.fields import Color

_ORDER = "numFmts fonts fills borders cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst"
FONT_ORDER = "b i strike condense extend outline shadow u vertAlign sz color name family charset scheme"
_BORDER_ORDER = "start left end right top bottom diagonal vertical horizontal"
_FIRST_CUSTOM_FORMAT = 164

BLANK = """<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><fonts count="1"><font>\
<sz val="11"/><name val="Calibri"/></font></fonts><fills count="2"><fill><patternFill patternType="none"/></fill><fill>\
<patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders><cellStyleXfs count="1">\
<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="1">\
<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs><cellStyles count="1">\
<cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""


NumberFormatCode = Annotated[str, Field(max_length=255, pattern=r'^(?:[^"\[\\]|\\.|"[^"]*"|\[[^\]]*\])*$')]


class CellFormat(BaseModel):
    """A change to a style. What is None stays as it is."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    bold: bool | None = None
    italic: bool | None = None
    underline: bool | None = None
    strike: bool | None = None
    font: str | None = Field(default=None, max_length=31)
    size: float | None = Field(default=None, ge=1, le=409)
    color: Color | None = None
    fill: Color | Literal["none"] | None = Field(default=None, description="or a colour")
    border: Literal["thin", "medium", "thick", "none"] | None = None
    number_format: NumberFormatCode | None = None
    align: Literal["left", "center", "right", "general"] | None = None
    valign: Literal["top", "center", "bottom"] | None = None
    wrap: bool | None = None


class TextLook(NamedTuple):
    """What decides the room that a cell's text takes."""

    code: str
    size: float
    bold: bool
    align: str
    indent: int
    wrap: bool
    fits_itself: bool
    """It is shrunk to fit, or turned."""


class Styles:
    def __init__(self, root: Element) -> None:
        self.root = root
        self._known: dict[str, dict[bytes, int]] = {}
        self.number_format = functools.cache(self._number_format)
        self.formatted = functools.cache(self._formatted)
        self.locked = functools.cache(self._locked)
        self.look = functools.cache(self._look)
        self.is_date = functools.cache(lambda style: number_format(self.number_format(style)).is_date)
        self.quoted = functools.cache(self._quoted)

    def _number_format(self, style: int) -> str:
        number = self.format_of(style)
        custom = self.root.find(f"{{*}}numFmts/{{*}}numFmt[@numFmtId='{number}']")
        return BUILT_IN.get(number, "#,##0.00") if custom is None else str(custom.get("formatCode"))

    def _look(self, style: int) -> TextLook:
        entry = self.entry("cellXfs", style)
        font, number = self.entry("fonts", int(entry.get("fontId", 0))), int(entry.get("numFmtId", 0))
        is_custom = self.root.find(f"{{*}}numFmts/{{*}}numFmt[@numFmtId='{number}']") is not None
        alignment = {name: value for one in entry.iterfind("{*}alignment") for name, value in one.items()}
        return TextLook(
            self.number_format(style) if is_custom else DISPLAYED_BUILT_IN.get(number, "General"),
            next((float(size.get("val", 0)) for size in font.iterfind("{*}sz")), 0) or 11,
            any(bold.get("val", "1") in ("1", "true") for bold in font.iterfind("{*}b")),
            alignment.get("horizontal", ""),
            int(alignment.get("indent", 0)),
            alignment.get("wrapText") in ("1", "true"),
            alignment.get("shrinkToFit") in ("1", "true") or alignment.get("textRotation", "0") != "0",
        )

    def _locked(self, style: int) -> bool:
        protection = self.entry("cellXfs", style).find("{*}protection")
        return protection is None or protection.get("locked", "1") in ("1", "true")

    def shows_date(self, style: int) -> bool:
        return number_format(self.number_format(style)).shows_day

    def with_number_format(self, style: int, code: str) -> int:
        return self.formatted(style, _only_number_format(code))

    def format_of(self, style: int) -> int:
        return int(self.entry("cellXfs", style).get("numFmtId", 0))

    def with_format_id(self, style: int, number: int) -> int:
        entry = copy.deepcopy(self.entry("cellXfs", style))
        entry.attrib.update({"numFmtId": str(number), "applyNumberFormat": "1"})
        return self.index("cellXfs", entry) if number else style

    def _quoted(self, style: int, quoted: bool) -> int:
        """Return the style with or without the quote that keeps text such as "=A1" text when someone edits it."""
        entry = copy.deepcopy(self.entry("cellXfs", style))
        if (entry.attrib.pop("quotePrefix", "0") in ("1", "true")) == quoted:
            return style
        if quoted:
            entry.set("quotePrefix", "1")
        return self.index("cellXfs", entry)

    def _formatted(self, style: int, wanted: CellFormat) -> int:
        entry = copy.deepcopy(self.entry("cellXfs", style))

        def derive(kind: str, change: Callable[[Element, CellFormat], None]) -> None:
            part = copy.deepcopy(self.entry(f"{kind}s", int(entry.get(f"{kind}Id", 0))))
            change(part, wanted)
            entry.attrib.update({f"{kind}Id": str(self.index(f"{kind}s", part)), f"apply{kind.title()}": "1"})

        if wanted.model_fields_set & {"bold", "italic", "underline", "strike", "size", "color", "font"}:
            derive("font", _change_font)
        if wanted.fill:
            derive("fill", _change_fill)
        if wanted.border:
            derive("border", _change_border)
        if wanted.number_format:
            entry.attrib.update({"numFmtId": str(self.format_id(wanted.number_format)), "applyNumberFormat": "1"})
        wrap = None if wanted.wrap is None else f"{wanted.wrap:d}"
        for name, value in {"horizontal": wanted.align, "vertical": wanted.valign, "wrapText": wrap}.items():
            if value:
                ensure_child(entry, "alignment", "alignment protection extLst").set(name, value)
                entry.set("applyAlignment", "1")
        return self.index("cellXfs", entry)

    def highlight(self, bold: bool | None, color: str | None, fill: str | None) -> Element:
        """Return the partial style that a conditional format lays over a cell's own."""
        entry = etree.Element(etree.QName(etree.QName(self.root).namespace, "dxf"))
        if bold:
            add_child(ensure_child(entry, "font"), "b")
        if color:
            add_child(ensure_child(entry, "font"), "color", rgb=rgb(color))
        if fill:
            add_child(add_child(add_child(entry, "fill"), "patternFill"), "bgColor", rgb=rgb(fill))
        return entry

    def format_id(self, code: str) -> int:
        if code in STANDARD:
            return STANDARD[code]
        codes = ensure_child(self.root, "numFmts", _ORDER)
        known = {entry.get("formatCode"): int(entry.get("numFmtId")) for entry in codes}
        if code not in known:
            taken = (int(entry.get("numFmtId")) + 1 for entry in self.root.iter("{*}numFmt"))
            known[code] = max([_FIRST_CUSTOM_FORMAT, *taken])
            add_child(codes, "numFmt", numFmtId=known[code], formatCode=code)
            codes.set("count", str(len(codes)))
        return known[code]

    def entry(self, kind: str, index: int) -> Element:
        entries = self.root.find(f"{{*}}{kind}")
        return entries[index if index < len(entries) else 0]

    def index(self, kind: str, entry: Element) -> int:
        """Return the index of an entry like this one, which is added if there is none."""
        entries = ensure_child(self.root, kind, _ORDER)
        if kind not in self._known:
            self._known[kind] = {_fingerprint(other): index for index, other in enumerate(entries)}
        index = self._known[kind].setdefault(_fingerprint(entry), len(entries))
        if index == len(entries):
            entries.append(entry)
            entries.set("count", str(len(entries)))
        return index


@functools.cache
def _only_number_format(code: str) -> CellFormat:
    return CellFormat(number_format=code)


def _fingerprint(entry: Element) -> bytes:
    return bytes(etree.tostring(entry, method="c14n", exclusive=True))


def rgb(color: str) -> str:
    return "FF" + color.removeprefix("#").upper()


def _replace(parent: Element, name: str, order: str, attributes: dict[str, object] | None) -> Element:
    """Replace a child with one that has these attributes, or remove it if they are None."""
    for old in parent.findall(f"{{*}}{name}"):
        parent.remove(old)
    return None if attributes is None else add_child(parent, name, order, **attributes)


def _change_font(font: Element, wanted: CellFormat) -> None:
    for name, on in {"b": wanted.bold, "i": wanted.italic, "u": wanted.underline, "strike": wanted.strike}.items():
        if on is not None:
            _replace(font, name, FONT_ORDER, {} if on else None)
    if wanted.size:
        _replace(font, "sz", FONT_ORDER, {"val": f"{wanted.size:g}"})
    if wanted.color:
        _replace(font, "color", FONT_ORDER, {"rgb": rgb(wanted.color)})
    if wanted.font:
        _replace(font, "name", FONT_ORDER, {"val": wanted.font})
        _replace(font, "scheme", FONT_ORDER, None)  # the theme's font would win


def _change_fill(fill: Element, wanted: CellFormat) -> None:
    fill.clear()
    pattern = add_child(fill, "patternFill", patternType="none" if wanted.fill == "none" else "solid")
    if wanted.fill and wanted.fill != "none":
        add_child(pattern, "fgColor", rgb=rgb(wanted.fill))


def _change_border(border: Element, wanted: CellFormat) -> None:
    for side in ("left", "right", "top", "bottom"):
        line = _replace(border, side, _BORDER_ORDER, {} if wanted.border == "none" else {"style": wanted.border})
        if wanted.border != "none":
            add_child(line, "color", auto=1)
