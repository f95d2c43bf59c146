"""What reading needs of an xlsx file's styles: number formats, fills, what is struck out, and if asked the rest."""

import colorsys
from xml.etree.ElementTree import Element

from buddy.office.ooxml.package import local_name
from buddy.office.xlsx.number_formats import BUILT_IN, number_format
from buddy.office.xlsx.read.book import Border, Look, Style
from buddy.office.xlsx.read.xlsx_strings import is_on, is_struck

_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink")
_KINDS = ("fonts", "borders")
_HUES = {15: "red", 42: "orange", 70: "yellow", 165: "green", 195: "cyan", 255: "blue", 320: "purple", 345: "pink"}


def styles_of(sheet: Element, theme: Element | None, *, looks: bool = False) -> dict[str, Style]:
    """Return the styles by the number that cells refer to. Whatever is missing or odd counts as no style."""
    codes = {str(number): code for number, code in BUILT_IN.items()}
    codes |= {one.get("numFmtId", ""): one.get("formatCode", "") for one in sheet.iterfind("{*}numFmts/*")}
    fills = {str(number): _fill(fill, sheet, theme) for number, fill in enumerate(sheet.iterfind("{*}fills/*"))}
    struck = {str(number) for number, font in enumerate(sheet.iterfind("{*}fonts/*")) if is_struck(font)}
    fonts, borders = ({str(n): one for n, one in enumerate(sheet.iterfind(f"{{*}}{kind}/*"))} for kind in _KINDS)
    return {
        str(number): Style(
            number_format(codes.get(style.get("numFmtId", ""), "")),
            fills.get(style.get("fillId", ""), ""),
            style.get("fontId") in struck,
            _look(style, fonts, borders, sheet, theme) if looks else None,
        )
        for number, style in enumerate(sheet.iterfind("{*}cellXfs/*"))
    }


def _look(
    style: Element, fonts: dict[str, Element], borders: dict[str, Element], sheet: Element, theme: Element | None
) -> Look:
    settings = {local_name(one): one for one in fonts.get(style.get("fontId", "0"), ())}
    font = {name: one.get("val", "1") for name, one in settings.items()}
    alignment = {name: value for one in style.iterfind("{*}alignment") for name, value in one.items()}
    lines = [one for one in borders.get(style.get("borderId", "0"), ()) if one.get("style", "none") != "none"]
    number = style.get("numFmtId", "0")
    return Look(
        font.get("name"),
        float(font.get("sz", 0)) or None,
        is_on(font.get("b")),
        is_on(font.get("i")),
        font.get("u", "none") != "none",
        _named(settings["color"], sheet, theme).rpartition("#")[2] if "color" in settings else None,
        horizontal=alignment.get("horizontal"),
        vertical=alignment.get("vertical"),
        wrap=is_on(alignment.get("wrapText")),
        shrink=is_on(alignment.get("shrinkToFit")),
        indent=int(alignment.get("indent", 0)),
        rotation=int(alignment.get("textRotation", 0)),
        borders=tuple(Border(local_name(line), line.get("style", "")) for line in lines),
        built_in_format=int(number) if sheet.find(f"{{*}}numFmts/*[@numFmtId='{number}']") is None else 0,
    )


def colour_name(red: int, green: int, blue: int, tint: float = 0) -> str:
    """Such as "yellow #FFFF00", since people name a colour and an edit needs its code."""
    hue, light, saturation = colorsys.rgb_to_hls(red / 255, green / 255, blue / 255)
    light = light * (1 + tint) if tint < 0 else light + (1 - light) * tint
    code = bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, light, saturation)).hex().upper()
    if saturation < 0.12 or not 0.05 < light < 0.985:
        return f"{'white' if light > 0.97 else 'black' if light < 0.1 else 'grey'} #{code}"
    name = next((name for degrees, name in _HUES.items() if hue * 360 < degrees), "red")
    return f"{'light ' * (light > 0.75)}{name} #{code}"


def _fill(fill: Element, sheet: Element, theme: Element | None) -> str:
    pattern = fill.find("{*}patternFill")
    if pattern is None or pattern.get("patternType", "none") == "none":
        return "gradient" if fill.find("{*}gradientFill") is not None else ""
    colour = pattern.find("{*}fgColor")
    return "pattern" if colour is None else _named(colour, sheet, theme)


def _named(colour: Element, sheet: Element, theme: Element | None) -> str:
    try:
        red, green, blue = bytes.fromhex(color_code(colour, sheet, theme)[-6:])
        return colour_name(red, green, blue, float(colour.get("tint", 0)))
    except (ValueError, IndexError):
        return "unknown colour"


def color_code(colour: Element, sheet: Element, theme: Element | None) -> str:
    if (number := colour.get("theme")) and theme is not None:
        [entry] = theme.findall(f".//{{*}}clrScheme/{{*}}{_THEME_ORDER[int(number)]}/*")
        return entry.get("lastClr") or entry.get("val", "")
    if number := colour.get("indexed"):
        if palette := sheet.findall("{*}colors/{*}indexedColors/*"):
            return palette[int(number)].get("rgb", "")
        from openpyxl.styles.colors import COLOR_INDEX

        return COLOR_INDEX[int(number)]
    return colour.get("rgb", "")
