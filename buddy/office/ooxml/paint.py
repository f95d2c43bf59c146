"""The colours, fills and outlines of DrawingML, which shapes and charts share."""

import re
from typing import Annotated

from lxml.builder import ElementMaker
from pydantic import AfterValidator

from buddy.office.ooxml.package import Element, local_name

DRAWING_MAIN = "http://schemas.openxmlformats.org/drawingml/2006/main"
DRAW = ElementMaker(namespace=DRAWING_MAIN, nsmap={"a": DRAWING_MAIN})
POINT, CENTIMETRE = 12_700, 360_000
"""In EMU, the unit of DrawingML."""
THEME_COLOURS = {
    "text": "tx1",
    "background": "bg1",
    "text2": "tx2",
    "background2": "bg2",
    **{f"accent{number}": f"accent{number}" for number in range(1, 7)},
}
"""By the model's name for it, a colour's name in the file."""
FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
SHAPE_ORDER = f"xfrm custGeom prstGeom {' '.join(FILLS)} ln effectLst effectDag scene3d sp3d extLst"
LINE_ORDER = f"{' '.join(FILLS)} prstDash custDash round bevel miter headEnd tailEnd extLst"
RUN_ORDER = (
    f"ln {' '.join(FILLS)} effectLst effectDag highlight uLnTx uLn uFillTx uFill latin ea cs sym hlinkClick "
    "hlinkMouseOver rtl extLst"
)


def _checked(name: str) -> str:
    if re.fullmatch("#?[0-9A-Fa-f]{6}", name):
        return name.removeprefix("#").upper()
    if name not in (*THEME_COLOURS, "none"):
        raise ValueError(f"a colour is #RRGGBB, none, or one of the theme's: {', '.join(THEME_COLOURS)}")
    return name


Paint = Annotated[str, AfterValidator(_checked)]


def colour(name: str, opacity: float = 1) -> Element:
    made = DRAW.schemeClr(val=THEME_COLOURS[name]) if name in THEME_COLOURS else DRAW.srgbClr(val=name)
    made.extend([DRAW.alpha(val=str(round(opacity * 100_000)))] if opacity < 1 else [])
    return made


def fill(name: str, opacity: float = 1) -> Element:
    return DRAW.noFill() if name == "none" else DRAW.solidFill(colour(name, opacity))


def gradient(names: list[str]) -> Element:
    """Return a fill that runs through the colours from top to bottom."""
    stops = (DRAW.gs(colour(name), pos=str(100_000 * at // (len(names) - 1))) for at, name in enumerate(names))
    return DRAW.gradFill(DRAW.gsLst(*stops), DRAW.lin(ang="5400000", scaled="0"))


def put(parent: Element, child: Element, order: str) -> Element:
    """Put a child at its place in the schema's `order`, instead of any of its name, and return it."""
    names = order.split()
    drop(parent, *(FILLS if local_name(child) in FILLS else [local_name(child)]))
    later = names[names.index(local_name(child)) + 1 :]
    parent.insert(next((at for at, other in enumerate(parent) if local_name(other) in later), len(parent)), child)
    return child


def drop(parent: Element, *names: str) -> None:
    for child in list(parent.iterchildren(*(f"{{*}}{name}" for name in names))):
        parent.remove(child)


def outline(properties: Element) -> Element:
    """Return the outline in a shape's properties, adding an empty one if it has none."""
    found = properties.find("{*}ln")
    return put(properties, DRAW.ln(), SHAPE_ORDER) if found is None else found


def fill_name(properties: Element | None) -> str:
    """Return the fill among an element's children as the model would name it, or "" if there is none."""
    found = None if properties is None else next(properties.iterchildren(*(f"{{*}}{one}" for one in FILLS)), None)
    if found is None or local_name(found) != "solidFill" or not len(found):
        kinds = {"noFill": "none", "gradFill": "gradient", "blipFill": "picture", "pattFill": "pattern"}
        return "" if found is None else kinds.get(local_name(found), "")
    value = found[0].get("lastClr") or found[0].get("val", "")
    named = next((name for name, stored in THEME_COLOURS.items() if stored == value), value)
    return f"#{named}" if re.fullmatch("[0-9A-Fa-f]{6}", named) else named


def contrast(one: str, other: str) -> float:
    """Return the contrast ratio of two RRGGBB colours as WCAG defines it, from 1 to 21."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(rgb: str) -> float:
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(rgb))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
