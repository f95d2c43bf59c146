"""Writing formats into the properties of a slide's run or paragraph, and reading a run's from there."""

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import POINT
from buddy.office.ooxml.text.formats import NONE, Formats, length
from buddy.office.ooxml.text.markup import OFF, A
from buddy.office.ooxml.text.schema import FILLS, drop, ensure, reset
from buddy.office.ooxml.text.word_formats import Described

_ALIGNMENTS = {"left": "l", "center": "ctr", "right": "r", "justify": "just", "distribute": "dist"}
_BASELINES = {"super": 30000, "sub": -25000, NONE: 0}
_ONLY_IN_WORD = ("keep_with_next", "page_break_before", "fill", "line_below")
_USUAL_SIZE = 18


def write_characters(look: Element, formats: Formats) -> None:
    """Set the character formats in an `a:rPr`."""
    switches = {
        "b": (formats.bold, "1", "0"),
        "i": (formats.italic, "1", "0"),
        "u": (formats.underline, "sng", NONE),
        "strike": (formats.strike, "sngStrike", "noStrike"),
    }
    look.attrib.update({key: on if is_on else off for key, (is_on, on, off) in switches.items() if is_on is not None})
    if formats.script:
        look.set("baseline", str(_BASELINES[formats.script]))
    if formats.size:
        look.set("sz", str(round(formats.size * 100)))
    if formats.color:
        paint(look, formats.color)
    if formats.highlight:
        drop(look, "highlight")
        if formats.highlight != NONE:
            ensure(look, "highlight/srgbClr", val=formats.highlight)
    for holder, font in (("latin", formats.font), ("ea", formats.chinese_font)):
        if font:
            reset(look, holder, typeface=font)


def paint(properties: Element, color: str) -> None:
    """Give text, a line or a cell a plain colour, or none."""
    drop(properties, *FILLS)
    if color == NONE:
        ensure(properties, "noFill")
    else:
        ensure(properties, "solidFill/srgbClr", val=color)


def write_paragraph(properties: Element, formats: Formats, size: float | None = None) -> None:
    """Set the paragraph formats in an `a:pPr`. `size` is that of its text."""
    if wrong := [name for name in _ONLY_IN_WORD if name in formats.given()]:
        advice = "To fill a shape or a cell, use the op for shapes or tables."
        raise DocumentError(f"A slide's paragraph has no {' or '.join(wrong)}. {advice}", "bad_arguments")
    size = formats.size or size or _USUAL_SIZE
    if formats.align:
        properties.set("algn", _ALIGNMENTS[formats.align])
    for key, given in (("marL", formats.indent_left), ("marR", formats.indent_right), ("indent", formats.indent)):
        if given is not None:
            width = round(length(given).points(size) * POINT)
            properties.set(key, str(width if key == "indent" else max(width, 0)))
            if key == "indent" and width < 0:
                properties.set("marL", str(max(int(properties.get("marL", 0)), -width)))
    gaps = (("lnSpc", formats.line_spacing), ("spcBef", formats.space_before), ("spcAft", formats.space_after))
    for holder, gap in gaps:
        if gap is not None:
            amount, unit = length(gap, "line" if holder == "lnSpc" else "pt")
            kind, scale = ("spcPct", 100_000) if unit == "line" else ("spcPts", 100)
            ensure(reset(properties, holder), kind, val=round(amount * scale))


def read_characters(look: Element | None) -> Described:
    """Return the formats that an `a:rPr` sets."""
    if look is None:
        return {}
    switches = {"bold": "b", "italic": "i", "underline": "u", "strike": "strike"}
    off = (*OFF, NONE, "noStrike")
    found: Described = {name: look.get(key) not in off for name, key in switches.items() if look.get(key)}
    if look.get("baseline", "0") != "0":
        found["script"] = "sub" if look.get("baseline").startswith("-") else "super"
    if look.get("sz", "").isdecimal():
        found["size"] = int(look.get("sz")) / 100
    for name, holder in (("color", "solidFill"), ("highlight", "highlight")):
        for color in look.iterfind(f"{A}{holder}/*"):
            found[name] = "#" * (color.tag == f"{A}srgbClr") + color.get("val", "")
    for name, holder in (("font", "latin"), ("east_asian_font", "ea")):
        if (font := look.find(f"{A}{holder}")) is not None:
            found[name] = font.get("typeface")
    return found
