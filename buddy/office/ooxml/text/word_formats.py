"""Writing formats into the properties of a Word run, paragraph or style, and reading them from there."""

from collections.abc import Iterable
from typing import Any

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.formats import HIGHLIGHTS, NONE, Formats, length
from buddy.office.ooxml.text.markup import OFF, W, value
from buddy.office.ooxml.text.schema import TWIPS_PER_CM, drop, ensure, measure, reset
from buddy.office.text.symbols import is_symbol_font

Described = dict[str, Any]
"""Formats by their names in `Formats`, with values that it takes."""

HOLDERS = {
    "bold": ("b", "bCs"),
    "italic": ("i", "iCs"),
    "underline": ("u",),
    "strike": ("strike", "dstrike"),
    "script": ("vertAlign",),
    "color": ("color",),
    "highlight": ("highlight", "shd"),
    "size": ("sz", "szCs"),
    "font": ("rFonts",),
    "east_asian_font": ("rFonts",),
}
"""The elements that hold each character format."""
LAYOUT = ("spacing", "ind", "jc", "contextualSpacing", "snapToGrid", "textAlignment", "adjustRightInd", "outlineLvl")
"""The properties of a paragraph that hide its style's."""
_SWITCHES = {"keep_with_next": "keepNext", "page_break_before": "pageBreakBefore"}
_TOGGLES = {"b": "bold", "i": "italic", "strike": "strike", "vanish": "hidden", "caps": "capitals"}
_SCRIPTS = {"super": "superscript", "sub": "subscript", NONE: "baseline"}
_HIGHLIGHT_NAMES = {color: name for name, color in HIGHLIGHTS.items()}
_USUAL_SIZE = 12


def write_characters(look: Element, formats: Formats) -> None:
    """Set the character formats in a `w:rPr`."""
    for name in ("bold", "italic"):
        for holder in HOLDERS[name] if (is_on := getattr(formats, name)) is not None else ():
            reset(look, holder, val=None if is_on else 0)
    if formats.strike is not None:
        drop(look, "dstrike")
        reset(look, "strike", val=None if formats.strike else 0)
    if formats.underline is not None:
        reset(look, "u", val="single" if formats.underline else NONE)
    if formats.script:
        reset(look, "vertAlign", val=_SCRIPTS[formats.script])
    if formats.color:
        drop(look, "textFill")
        reset(look, "color", val=formats.color)
    if formats.highlight:
        drop(look, "highlight", "shd")
        # The highlighter has only a few colours, and a style cannot use it.
        if formats.highlight in _HIGHLIGHT_NAMES and local_name(look.getparent()) != "style":
            reset(look, "highlight", val=_HIGHLIGHT_NAMES[formats.highlight])
        elif formats.highlight != NONE:
            shade(look, formats.highlight)
    for holder in HOLDERS["size"] if formats.size else ():
        reset(look, holder, val=round((formats.size or 0) * 2))
    # A theme's font would win over the named one. A symbol would turn into a letter in another font.
    if formats.font and not has_symbol_font(look):
        ensure(look, "rFonts", ascii=formats.font, hAnsi=formats.font, asciiTheme=None, hAnsiTheme=None)
    if font := formats.chinese_font:
        ensure(look, "rFonts", eastAsia=font, eastAsiaTheme=None)


def has_symbol_font(look: Element) -> bool:
    return any(is_symbol_font(fonts.get(f"{W}ascii", "")) for fonts in look.iterfind(f"{W}rFonts"))


def shade(properties: Element, fill: str) -> None:
    reset(properties, "shd", val="clear", color="auto", fill="auto" if fill == NONE else fill)


def write_paragraph(properties: Element, formats: Formats, size: float | None = None) -> None:
    """Set the paragraph formats in a `w:pPr`. `size` is that of its text."""
    size = formats.size or size or _USUAL_SIZE
    if formats.align:
        sides = {"justify": "both"}
        if properties.find(f"{W}bidi") is not None and value(properties, "bidi") not in OFF:
            sides |= {"left": "right", "right": "left"}  # Word swaps them in such a paragraph
        reset(properties, "jc", val=sides.get(formats.align, formats.align))
    _write_indents(properties, formats, size)
    if formats.line_spacing:
        amount, unit = length(formats.line_spacing, "line")
        line, rule = (amount * 240, "auto") if unit == "line" else (amount * 20, "exact")
        ensure(properties, "spacing", line=round(line), lineRule=rule)
    for side, gap in (("before", formats.space_before), ("after", formats.space_after)):
        if gap is not None:
            space = length(gap)
            lines = round(space.amount * 100) if space.unit == "line" else 0
            settings = {side: round(space.points(size) * 20), f"{side}Lines": lines, f"{side}Autospacing": 0}
            ensure(properties, "spacing", **settings)
    for name, holder in _SWITCHES.items():
        if (is_on := getattr(formats, name)) is not None:
            reset(properties, holder, val=None if is_on else 0)
    if formats.fill:
        shade(properties, formats.fill)
    if formats.line_below == NONE:
        reset(ensure(properties, "pBdr"), "bottom", val="nil")
    elif formats.line_below:
        reset(ensure(properties, "pBdr"), "bottom", val="single", sz=8, space=1, color=formats.line_below)


def _write_indents(properties: Element, formats: Formats, size: float) -> None:
    """Write each indent in both units: one in characters, even a style's, wins over one in points unless it is 0."""
    for side, given in (("left", formats.indent_left), ("right", formats.indent_right), ("", formats.indent)):
        if given is None:
            continue
        indent = length(given)
        twips, hundredths = round(indent.points(size) * 20), round(indent.amount * 100) * (indent.unit == "ch")
        if side:
            other = "start" if side == "left" else "end"
            ensure(properties, "ind", **{side: twips, f"{side}Chars": hundredths, other: None, f"{other}Chars": None})
        elif twips >= 0:
            ensure(properties, "ind", firstLine=twips, firstLineChars=hundredths, hanging=None, hangingChars=None)
        else:
            hanging = ensure(properties, "ind", hanging=-twips, hangingChars=-hundredths)
            ensure(properties, "ind", firstLine=None, firstLineChars=0, left=max(measure(hanging, "left"), -twips))


def read_characters(look: Element | None) -> Described:
    """Return the formats that a `w:rPr` sets."""
    found: Described = {}
    for option in () if look is None else look.iterchildren(f"{W}*"):
        setting = option.get(f"{W}val")
        match local_name(option):
            case switch if switch in _TOGGLES:
                found[_TOGGLES[switch]] = setting not in OFF
            case "u":
                found["underline"] = setting not in (NONE, None)
            case "vertAlign":
                found["script"] = next((name for name, word in _SCRIPTS.items() if word == setting), NONE)
            case "color":
                found["color"] = "#000000" if setting in ("auto", None) else f"#{setting}"
            case "highlight":
                found["highlight"] = setting
            case "shd" if option.get(f"{W}fill", "auto") not in ("auto", "FFFFFF"):
                found["highlight"] = f"#{option.get(f'{W}fill')}"
            case "sz":
                found["size"] = measure(option, "val") / 2
            case "rFonts":
                for name, key in (("font", "ascii"), ("east_asian_font", "eastAsia")):
                    if font := option.get(f"{W}{key}Theme") or option.get(f"{W}{key}"):
                        found[name] = font
            case "rStyle":
                found["style"] = setting
    return found


def read_paragraph(properties: Element | None) -> Described:
    """Return the formats that a `w:pPr` sets."""
    if properties is None:
        return {}
    found: Described = {}
    if side := value(properties, "jc"):
        found["align"] = {"both": "justify", "start": "left", "end": "right"}.get(side, side)
    indents, spacing = properties.find(f"{W}ind"), properties.find(f"{W}spacing")
    for name, keys in (("indent", ("hanging", "firstLine")), ("indent_left", ("left", "start"))):
        found |= _read_indent(indents, name, keys)
    found |= _read_indent(indents, "indent_right", ("right", "end"))
    if line := measure(spacing, "line"):
        rule = spacing.get(f"{W}lineRule", "auto")
        exact = f"{'at least ' * (rule == 'atLeast')}{line / 20:g}pt"
        found["line_spacing"] = f"{round(line / 240, 2):g}" if rule == "auto" else exact
    for side in ("before", "after"):
        if lines := measure(spacing, f"{side}Lines"):
            found[f"space_{side}"] = f"{lines / 100:g}line"
        elif spacing is not None and spacing.get(f"{W}{side}"):
            found[f"space_{side}"] = f"{measure(spacing, side) / 20:g}"
    for name, holder in _SWITCHES.items():
        if properties.find(f"{W}{holder}") is not None:
            found[name] = value(properties, holder) not in OFF
    for shading in properties.iterfind(f"{W}shd[@{W}fill]"):
        if shading.get(f"{W}fill") not in ("auto", "FFFFFF"):
            found["fill"] = f"#{shading.get(f'{W}fill')}"
    for border in properties.iterfind(f"{W}pBdr/{W}bottom"):
        if border.get(f"{W}val") not in ("nil", NONE):
            found["line_below"] = f"#{border.get(f'{W}color', 'auto').replace('auto', '000000')}"
    return found


def _read_indent(indents: Element | None, name: str, keys: Iterable[str]) -> Described:
    for key in keys:
        sign = -1 if key == "hanging" else 1
        if characters := measure(indents, f"{key}Chars"):
            return {name: f"{sign * characters / 100:g}ch"}
        if twips := measure(indents, key):
            return {name: f"{round(sign * twips / TWIPS_PER_CM, 2):g}cm"}
    return {name: "0"} if indents is not None and any(indents.get(f"{W}{key}") for key in keys) else {}
