"""Converts Strict Open XML to the Transitional kind, which Office saves by default and the editors know."""

import datetime
import re

from buddy.office.ooxml.archive import XML_SUFFIXES, zipped
from buddy.office.ooxml.package import Element, Package, local_name, parse, serialize

_SCHEMAS = "http://schemas.openxmlformats.org"
_W, _DRAWING = f"{{{_SCHEMAS}/wordprocessingml/2006/main}}", f"{{{_SCHEMAS}/drawingml/2006/"
_WORD_2010 = "http://schemas.microsoft.com/office/word/2010/wordprocessing"
_NAMESPACE = re.compile(rb"""(?<=["'])http://purl\.oclc\.org/ooxml/(\w+)/([\w/]+)""")
_RENAMED = {b"extendedProperties": b"extended-properties", b"customProperties": b"custom-properties"}
_PERCENT = re.compile(r"-?\d+(?:\.\d+)?%")
_LENGTH = re.compile(r"(-?\d+(?:\.\d+)?)(pt|in|cm|mm|pc|pi)")
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12, "pi": 12}
_WORD_LENGTHS = {
    *("w", "h", "x", "y", "top", "bottom", "left", "right", "start", "end", "header", "footer", "gutter", "space"),
    *("before", "after", "line", "hanging", "firstLine", "pos", "hSpace", "vSpace", "distance", "tblpX", "tblpY"),
    *("leftFromText", "rightFromText", "topFromText", "bottomFromText", "legacySpace", "legacyIndent"),
    *("dxaOrig", "dyaOrig"),
}
_IN_HALF_POINTS = {"sz", "szCs", "kern", "position", "hps", "hpsRaise", "hpsBaseText", "size"}
_IN_TWIPS = re.compile(r"spacing|trHeight|fitText|\w+(?:TabStop|Zone|Spacing|Origin|Margin|Indent|Sp)|mar[A-Z]\w+")
_FREE_TEXT = {"name", "descr", "title", "tooltip", "text", "formatCode", "typeface"}
_CONDITIONS = """
    firstRow lastRow firstColumn lastColumn oddVBand evenVBand oddHBand evenHBand
    firstRowLastColumn firstRowFirstColumn lastRowLastColumn lastRowFirstColumn
"""
_SHAPE_SPACES = {
    **dict.fromkeys(("wsp", "cNvSpPr", "cNvCnPr", "spPr", "style", "txbx", "linkedTxbx", "bodyPr"), "Shape"),
    **dict.fromkeys(("wgp", "grpSp", "cNvGrpSpPr", "grpSpPr", "graphicFrame", "cNvFrPr", "xfrm"), "Group"),
    **dict.fromkeys(("wpc", "bg", "whole"), "Canvas"),
}


def transitional(data: bytes) -> bytes:
    """Return an Office file as Transitional Open XML. One that is not Strict comes back as it is."""
    package = Package(data)
    if not _NAMESPACE.search(package.parts.get("_rels/.rels", b"")):
        return data
    mains = package.related("", "officeDocument")
    in_1904 = any(package.xml(main).xpath("*[@date1904='1' or @date1904='true']") for main in mains)
    parts = dict(package.parts)
    for name, xml in parts.items():
        if name.lower().endswith(XML_SUFFIXES) and _NAMESPACE.search(xml):
            root = parse(_NAMESPACE.sub(_namespace, xml))
            root.attrib.pop("conformance", None)
            root.attrib.pop(f"{_W}conformance", None)
            for element in root.iter("{*}*"):
                _convert(element, in_1904)
            parts[name] = serialize(root)
    return zipped(parts, compressed=False)


def _namespace(found: re.Match[bytes]) -> bytes:
    path = b"/".join(_RENAMED.get(word, word) for word in found[2].split(b"/"))
    if path == b"relationships/metadata/thumbnail":
        return b"%s/package/2006/%s" % (_SCHEMAS.encode(), path)
    return b"%s/%s/2006/%s" % (_SCHEMAS.encode(), found[1], path)


def _convert(element: Element, in_1904: bool) -> None:
    """Turn the values that Strict writes with a unit into the plain numbers of Transitional."""
    tag, name = element.tag, local_name(element)
    if "/spreadsheetml/" in tag:
        element.attrib.pop("dateCompatibility", None)
        for key in ("copies", "horizontalDpi", "verticalDpi") if name == "pageSetup" else ():
            if element.get(key) == "0":  # Excel writes this in Strict files, though neither schema allows it
                del element.attrib[key]
        if name == "c" and element.get("t") == "d":
            del element.attrib["t"]
            for value in element.iterfind("{*}v"):
                value.text = value.text and f"{_serial(value.text, in_1904):.15g}"
    elif tag.startswith(_W) or "/2006/math}" in tag:
        _convert_word(element, name)
    elif "/drawing" in tag or "/presentationml/" in tag or "/word/2010/wordml}" in tag:
        scale = 1 if tag.startswith(f"{_DRAWING}chart}}") else 1000
        for key, value in element.items():
            if key not in _FREE_TEXT and _PERCENT.fullmatch(value) and name not in ("strVal", "tag"):
                element.set(key, str(round(float(value[:-1]) * scale)))
        if name == "graphicData" and element.get("uri", "").startswith(_WORD_2010):
            _convert_shapes(element)
    elif tag.startswith(f"{{{_WORD_2010}Drawing}}") and _PERCENT.fullmatch(element.text or ""):
        element.text = str(round(float(element.text[:-1]) * 1000))


def _convert_word(element: Element, name: str) -> None:
    for key, value in element.items():
        attribute = key.rpartition("}")[2]
        is_length = attribute == "val" and (name in _IN_HALF_POINTS or _IN_TWIPS.fullmatch(name))
        if (is_length or attribute in _WORD_LENGTHS) and (length := _LENGTH.fullmatch(value)):
            per_point = 2 if name in _IN_HALF_POINTS else 20
            element.set(key, str(round(float(length[1]) * _POINTS[length[2]] * per_point)))
        elif (attribute in ("w", "percent") or name == "w") and _PERCENT.fullmatch(value):
            element.set(key, str(round(float(value[:-1]) * (50 if attribute == "w" else 1))))
    if name == "cnfStyle" and f"{_W}val" not in element.attrib:
        flags = (element.get(_W + condition) in ("1", "true") for condition in _CONDITIONS.split())
        element.set(f"{_W}val", "".join(str(int(flag)) for flag in flags))


def _convert_shapes(graphic: Element) -> None:
    """Move Word's shapes to the namespaces of Word 2010. Strict has them beside the anchor that holds them."""
    for element in graphic.iter(f"{_DRAWING}wordprocessingDrawing}}*", "{*}txbxContent"):
        name, parent = local_name(element), element.getparent().tag
        if name == "txbxContent":
            element.tag = _W + name
        elif name in _SHAPE_SPACES and (name != "graphicFrame" or "Canvas" not in parent):
            element.tag = f"{{{_WORD_2010}{_SHAPE_SPACES[name]}}}{name}"
        elif parent.startswith(f"{{{_WORD_2010}"):
            element.tag = parent.partition("}")[0] + "}" + name


def _serial(text: str, in_1904: bool) -> float:
    """Return Excel's number for a date or a time of day in ISO 8601."""
    epoch = datetime.datetime(1904, 1, 1) if in_1904 else datetime.datetime(1899, 12, 30)
    if not re.match(r"\d{4}-", text):
        text = f"{epoch.date()}T{text.removeprefix('T')}"
    days = (datetime.datetime.fromisoformat(text).replace(tzinfo=None) - epoch) / datetime.timedelta(days=1)
    return days - 1 if not in_1904 and 2 <= days < 61 else days  # Excel believes in 29 February 1900
