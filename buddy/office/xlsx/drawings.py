"""Puts pictures and shapes into a sheet's drawing."""

from buddy.office.ooxml.package import RELATED, RELATION_ID, Element, add_child, parse
from buddy.office.ooxml.paint import POINT
from buddy.office.xlsx.references import Place
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook

_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
_SPACES = f'xmlns:xdr="{_DRAWING}/spreadsheetDrawing" xmlns:a="{_DRAWING}/main" xmlns:r="{RELATED}"'
_PLACE = '<a:xfrm><a:off x="0" y="0"/><a:ext/></a:xfrm>'
PICTURE = (
    '<xdr:pic><xdr:nvPicPr><xdr:cNvPr/><xdr:cNvPicPr><a:picLocks noChangeAspect="1"/></xdr:cNvPicPr></xdr:nvPicPr>'
    '<xdr:blipFill><a:blip r:embed="{}"/><a:stretch><a:fillRect/></a:stretch></xdr:blipFill>'
    f'<xdr:spPr>{_PLACE}<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></xdr:spPr></xdr:pic>'
)
SHAPE = (
    f"<xdr:sp><xdr:nvSpPr><xdr:cNvPr/><xdr:cNvSpPr/></xdr:nvSpPr><xdr:spPr>{_PLACE}"
    '<a:prstGeom prst="{kind}"><a:avLst/></a:prstGeom>{fill}<a:ln w="9525">{ink}</a:ln></xdr:spPr><xdr:txBody>'
    '<a:bodyPr lIns="0" tIns="0" rIns="0" bIns="0" anchor="ctr"/>{lines}</xdr:txBody></xdr:sp>'
)


def part_of(book: Workbook, sheet: Sheet) -> str:
    """Return the name of the sheet's drawing, which is added if there is none."""
    package = book.package
    if not package.related(sheet.part, "drawing"):
        empty = f"<xdr:wsDr {_SPACES}/>".encode()
        part = package.add("xl/drawings/drawing{}.xml", empty, CONTENT_TYPE.format("drawing"))
        add_child(sheet.root, "drawing", ORDER).set(RELATION_ID, package.relate(sheet.part, "drawing", part))
    return package.related(sheet.part, "drawing")[0]


def add(
    book: Workbook,
    sheet: Sheet,
    at: Place,
    size: tuple[float, float],
    xml: str,
    kind: str,
    offset: tuple[float, float] = (0, 0),
) -> Element:
    """Anchor a drawing's XML at a cell, and return the anchor. Lengths are in points, across and then down."""
    root = book.package.xml(part_of(book, sheet))
    across, down, width, height = (round(length * POINT) for length in (*offset, *size))
    anchor = parse(
        f"<xdr:oneCellAnchor {_SPACES}><xdr:from><xdr:col>{at[1] - 1}</xdr:col><xdr:colOff>{across}</xdr:colOff>"
        f"<xdr:row>{at[0] - 1}</xdr:row><xdr:rowOff>{down}</xdr:rowOff></xdr:from><xdr:ext/>{xml}<xdr:clientData/>"
        "</xdr:oneCellAnchor>"
    )
    for extent in anchor.iter("{*}ext"):
        extent.attrib.update({"cx": str(width), "cy": str(height)})
    number = max((int(shape.get("id")) for shape in root.iter("{*}cNvPr")), default=1) + 1
    anchor.find(".//{*}cNvPr").attrib.update({"id": str(number), "name": f"{kind} {number}"})
    root.append(anchor)
    return anchor
