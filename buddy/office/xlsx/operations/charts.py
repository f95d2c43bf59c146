"""Adding a chart."""

import html
from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import RELATED, RELATION_ID, add_child, parse
from buddy.office.operation import Example
from buddy.office.xlsx.cells import escape
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.operations.contents import bounded
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook
from buddy.text.i18n import tr

_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
_SPACES = f'xmlns:c="{_DRAWING}/chart" xmlns:a="{_DRAWING}/main" xmlns:r="{RELATED}"'
_COLORS = ("4472C4", "ED7D31", "70AD47", "FFC000", "5B9BD5", "A5A5A5", "264478", "9E480E", "43682B", "997300")
_SIZE = 5_760_000, 3_240_000  # 16 by 9 centimetres
_MOST_SERIES = 255
_GREY_LINE = '<c:spPr><a:ln w="9525"><a:solidFill><a:srgbClr val="D9D9D9"/></a:solidFill></a:ln></c:spPr>'
_LABELS = {"LegendKey": 0, "Val": 0, "CatName": 0, "SerName": 0, "Percent": 1, "BubbleSize": 0}


class Chart(OnSheet):
    """It covers 16 by 9 cm from `at`: 10 columns of standard width, and 18 rows."""

    op = "chart"
    example: ClassVar[Example] = {"kind": "column", "data": "A1:C9", "at": "E2"}
    kind: Literal["column", "bar", "line", "area", "pie", "doughnut", "scatter"] = Field(
        description="bar lies on its side"
    )
    data: str = Field(description='a column of labels, then columns of numbers, with their headings; or "A1:A9,D1:D9"')
    at: str
    title: str | None = Field(default=None, max_length=255)


def add_chart(book: Workbook, edit: Chart, report: Report) -> None:
    sheet, at = book.locate(edit.sheet, edit.at)
    columns: list[tuple[Sheet, Area]] = []
    for part in edit.data.split(","):
        source, area = book.locate(columns[-1][0].name if columns else edit.sheet, part)
        area = bounded(source, area)
        columns += [(source, area._replace(left=column, right=column)) for column in area.columns]
    if len(columns) > _MOST_SERIES or len({area.height for _, area in columns}) > 1:
        raise DocumentError(f"Give up to {_MOST_SERIES} columns of data, all of one height.", "bad_arguments")
    labels, series = (columns[0], columns[1:]) if columns[1:] else (None, columns)
    has_header = series[0][1].height > 1 and any(_is_heading(book, *column) for column in series)
    for source, area in series:
        if not any(cell.formula or isinstance(book.value(cell), float) for _, cell in source.cells(area)):
            advice = 'Give a column of labels and then columns of numbers, skipping others as in "A1:A9,C1:C9".'
            raise DocumentError(f"{label(source, area)} has no numbers to draw. {advice}", "bad_arguments")
    entries = "".join(_series(book, edit, index, labels, column, has_header) for index, column in enumerate(series))
    source, area = series[0]
    code = book.styles.number_format(source.style_at(area.top + has_header, area.left))
    xml = _chart(edit, entries, len(series), code).encode()
    part = book.package.add("xl/charts/chart{}.xml", xml, CONTENT_TYPE.format("drawingml.chart"))
    book.new_charts.add(part)
    _place(book, sheet, at, part, storable(edit.title or ""))
    report.did(tr("{cell}: new chart of {data}", cell=label(sheet, at), data=edit.data))
    report.note(f"Added a {edit.kind} chart with {len(series)} series at {label(sheet, at)}.")


def _is_heading(book: Workbook, sheet: Sheet, area: Area) -> bool:
    return isinstance(book.value(sheet.get(*area.corner)), str)


def _values(**values: object) -> str:
    return "".join(f'<c:{name} val="{value}"/>' for name, value in values.items())


def _paint(index: int, line: bool = False) -> str:
    fill = f'<a:solidFill><a:srgbClr val="{_COLORS[index % len(_COLORS)]}"/></a:solidFill>'
    return f'<c:spPr><a:ln w="28575">{fill}</a:ln></c:spPr>' if line else f"<c:spPr>{fill}</c:spPr>"


def _cells(tag: str, kind: str, sheet: Sheet, area: Area) -> str:
    return f"<c:{tag}><c:{kind}Ref><c:f>{escape(tokenizer.absolute(sheet.name, area))}</c:f></c:{kind}Ref></c:{tag}>"


def _series(
    book: Workbook, edit: Chart, index: int, labels: tuple[Sheet, Area] | None, column: tuple[Sheet, Area], named: bool
) -> str:
    sheet, area = column
    xml = _values(idx=index, order=index) + (_cells("tx", "str", sheet, Area.of(*area.corner)) if named else "")
    match edit.kind:
        case "pie" | "doughnut":
            xml += "".join(f"<c:dPt>{_values(idx=n)}{_paint(n)}</c:dPt>" for n in range(min(area.height - named, 100)))
            xml += f"<c:dLbls>{_values(**{f'show{name}': shown for name, shown in _LABELS.items()})}</c:dLbls>"
        case "line":
            xml += f"{_paint(index, line=True)}<c:marker>{_values(symbol='none')}</c:marker>"
        case "scatter":
            xml += "<c:spPr><a:ln><a:noFill/></a:ln></c:spPr>"
            xml += f"<c:marker>{_values(symbol='circle', size=7)}{_paint(index)}</c:marker>"
        case _:
            xml += _paint(index) + _values(invertIfNegative=0) * (edit.kind != "area")
    x, y = ("xVal", "yVal") if edit.kind == "scatter" else ("cat", "val")
    if labels:
        cells = labels[1]._replace(top=labels[1].top + named)
        numeric = isinstance(book.value(labels[0].get(*cells.corner)), float)
        xml += _cells(x, "num" if numeric else "str", labels[0], cells)
    xml += _cells(y, "num", sheet, area._replace(top=area.top + named))
    return f"<c:ser>{xml}{_values(smooth=0) * (edit.kind in ('line', 'scatter'))}</c:ser>"


def _axis(
    tag: str, number: int, side: str, backwards: bool = False, crosses: str = "autoZero", code: str = "General"
) -> str:
    """Excel takes the number format from the cells, but LibreOffice goes by `code`."""
    grid = f"<c:majorGridlines>{_GREY_LINE}</c:majorGridlines>" if number == 2 else ""
    return (
        f"<c:{tag}>{_values(axId=number)}<c:scaling>{_values(orientation='maxMin' if backwards else 'minMax')}"
        f"</c:scaling>{_values(delete=0, axPos=side)}{grid}"
        f'<c:numFmt formatCode="{html.escape(code)}" sourceLinked="1"/>'
        f"{_values(majorTickMark='none', minorTickMark='none', tickLblPos='low' if number == 1 else 'nextTo')}"
        f"{_GREY_LINE}{_values(crossAx=3 - number, crosses=crosses)}"
        f"{_values(crossBetween='between') * (tag == 'valAx')}</c:{tag}>"
    )


def _chart(edit: Chart, series: str, count: int, code: str) -> str:
    ids, lying = _values(axId=1) + _values(axId=2), edit.kind == "bar"
    axes = _axis("valAx" if edit.kind == "scatter" else "catAx", 1, "l" if lying else "b", backwards=lying)
    axes += _axis("valAx", 2, "b" if lying else "l", crosses="max" if lying else "autoZero", code=code)
    match edit.kind:
        case "column" | "bar":
            start = _values(barDir="bar" if lying else "col", grouping="clustered", varyColors=0)
            plot = f"<c:barChart>{start}{series}{_values(gapWidth=80)}{ids}</c:barChart>{axes}"
        case "line" | "area":
            start = _values(grouping="standard", varyColors=0)
            plot = f"<c:{edit.kind}Chart>{start}{series}{ids}</c:{edit.kind}Chart>{axes}"
        case "scatter":
            start = _values(scatterStyle="lineMarker", varyColors=0)
            plot = f"<c:scatterChart>{start}{series}{ids}</c:scatterChart>{axes}"
        case _:
            end = _values(firstSliceAng=0) + _values(holeSize=55) * (edit.kind == "doughnut")
            plot = f"<c:{edit.kind}Chart>{_values(varyColors=1)}{series}{end}</c:{edit.kind}Chart>"
    text = f'<a:p><a:r><a:rPr sz="1400" b="1"/><a:t>{escape(storable(edit.title or ""))}</a:t></a:r></a:p>'
    title = f"<c:title><c:tx><c:rich><a:bodyPr/>{text}</c:rich></c:tx>{_values(overlay=0)}</c:title>"
    needs_legend = count > 1 or edit.kind in ("pie", "doughnut") or not edit.title
    legend = f"<c:legend>{_values(legendPos='b', overlay=0)}</c:legend>" * needs_legend
    return (
        f"<c:chartSpace {_SPACES}>{_values(roundedCorners=0)}<c:chart>{title * bool(edit.title)}"
        f"{_values(autoTitleDeleted=int(not edit.title))}<c:plotArea><c:layout/>{plot}</c:plotArea>{legend}"
        f"{_values(plotVisOnly=1, dispBlanksAs='gap')}</c:chart>"
        '<c:spPr><a:solidFill><a:srgbClr val="FFFFFF"/></a:solidFill></c:spPr></c:chartSpace>'
    )


def _place(book: Workbook, sheet: Sheet, at: Area, chart: str, title: str) -> None:
    package = book.package
    if not package.related(sheet.part, "drawing"):
        empty = f'<xdr:wsDr xmlns:xdr="{_DRAWING}/spreadsheetDrawing"/>'.encode()
        part = package.add("xl/drawings/drawing{}.xml", empty, CONTENT_TYPE.format("drawing"))
        add_child(sheet.root, "drawing", ORDER).set(RELATION_ID, package.relate(sheet.part, "drawing", part))
    part = package.related(sheet.part, "drawing")[0]
    number = max((int(shape.get("id")) for shape in package.xml(part).iter("{*}cNvPr")), default=1) + 1
    anchor = parse(
        f'<xdr:oneCellAnchor xmlns:xdr="{_DRAWING}/spreadsheetDrawing" {_SPACES}><xdr:from><xdr:col>{at.left - 1}'
        f"</xdr:col><xdr:colOff>0</xdr:colOff><xdr:row>{at.top - 1}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:from>"
        f'<xdr:ext cx="{_SIZE[0]}" cy="{_SIZE[1]}"/><xdr:graphicFrame macro=""><xdr:nvGraphicFramePr>'
        f'<xdr:cNvPr id="{number}" name="Chart {number}"/><xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr>'
        f'<xdr:xfrm><a:off x="0" y="0"/><a:ext cx="0" cy="0"/></xdr:xfrm>'
        f'<a:graphic><a:graphicData uri="{_DRAWING}/chart">'
        f'<c:chart r:id="{package.relate(part, "chart", chart)}"/></a:graphicData></a:graphic></xdr:graphicFrame>'
        "<xdr:clientData/></xdr:oneCellAnchor>"
    )
    anchor.find(".//{*}cNvPr").set("descr", title)
    package.xml(part).append(anchor)
