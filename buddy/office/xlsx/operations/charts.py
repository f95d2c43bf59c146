"""Adding a chart."""

from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml import charts
from buddy.office.ooxml.charts import DRAWING, Axis, Cells, Look, Plot, Series
from buddy.office.ooxml.package import RELATION_ID, add_child, parse
from buddy.office.operation import Example
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.operations.contents import bounded
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook
from buddy.text.i18n import tr

_SPACES = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in charts.SPACES.items())
_COLORS = ("4472C4", "ED7D31", "70AD47", "FFC000", "5B9BD5", "A5A5A5", "264478", "9E480E", "43682B", "997300")
_SIZE = 5_760_000, 3_240_000  # 16 by 9 centimetres
_MOST_SERIES = 255
_Column = tuple[Sheet, Area]
_LOOK = Look(_COLORS, axis_lines="D9D9D9", background="FFFFFF", line_width=28575, gap=80, hole=55)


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
    columns: list[_Column] = []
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
    xml = charts.write(_described(book, edit, labels, series, has_header), _LOOK)
    part = book.package.add("xl/charts/chart{}.xml", xml, CONTENT_TYPE.format("drawingml.chart"))
    book.new_charts.add(part)
    _place(book, sheet, at, part, storable(edit.title or ""))
    report.did(tr("{cell}: new chart of {data}", cell=label(sheet, at), data=edit.data))
    report.note(f"Added a {edit.kind} chart with {len(series)} series at {label(sheet, at)}.")


def _is_heading(book: Workbook, sheet: Sheet, area: Area) -> bool:
    return isinstance(book.value(sheet.get(*area.corner)), str)


def _described(
    book: Workbook, edit: Chart, labels: _Column | None, columns: list[_Column], named: bool
) -> charts.Chart:
    """Return the chart of these columns. `chart_values` copies the cells into it once they are calculated."""

    def body(sheet: Sheet, area: Area, numeric: bool = False) -> Cells:
        area = area._replace(top=area.top + named)
        code = book.styles.number_format(sheet.style_at(*area.corner))
        numeric = numeric or isinstance(book.value(sheet.get(*area.corner)), float)
        return Cells(tokenizer.absolute(sheet.name, area), (), numeric, code, area.height)

    series = [
        Series(
            body(sheet, area, numeric=True),
            Cells(tokenizer.absolute(sheet.name, Area.of(*area.corner))) if named else None,
            body(*labels) if labels else None,
        )
        for sheet, area in columns
    ]
    is_round, lying = edit.kind in ("pie", "doughnut"), edit.kind == "bar"
    plot = Plot(edit.kind.replace("column", "bar"), series, horizontal=lying, labels=is_round)
    axes = [] if is_round else [Axis(), Axis(number_format=series[0].values.number_format, at_far_end=lying)]
    return charts.Chart([plot], edit.title or "", axes, legend=len(series) > 1 or is_round or not edit.title)


def _place(book: Workbook, sheet: Sheet, at: Area, chart: str, title: str) -> None:
    package = book.package
    if not package.related(sheet.part, "drawing"):
        empty = f'<xdr:wsDr xmlns:xdr="{DRAWING}/spreadsheetDrawing"/>'.encode()
        part = package.add("xl/drawings/drawing{}.xml", empty, CONTENT_TYPE.format("drawing"))
        add_child(sheet.root, "drawing", ORDER).set(RELATION_ID, package.relate(sheet.part, "drawing", part))
    part = package.related(sheet.part, "drawing")[0]
    number = max((int(shape.get("id")) for shape in package.xml(part).iter("{*}cNvPr")), default=1) + 1
    anchor = parse(
        f'<xdr:oneCellAnchor xmlns:xdr="{DRAWING}/spreadsheetDrawing" {_SPACES}><xdr:from><xdr:col>{at.left - 1}'
        f"</xdr:col><xdr:colOff>0</xdr:colOff><xdr:row>{at.top - 1}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:from>"
        f'<xdr:ext cx="{_SIZE[0]}" cy="{_SIZE[1]}"/><xdr:graphicFrame macro=""><xdr:nvGraphicFramePr>'
        f'<xdr:cNvPr id="{number}" name="Chart {number}"/><xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr>'
        f'<xdr:xfrm><a:off x="0" y="0"/><a:ext cx="0" cy="0"/></xdr:xfrm>'
        f'<a:graphic><a:graphicData uri="{DRAWING}/chart">'
        f'<c:chart r:id="{package.relate(part, "chart", chart)}"/></a:graphicData></a:graphic></xdr:graphicFrame>'
        "<xdr:clientData/></xdr:oneCellAnchor>"
    )
    anchor.find(".//{*}cNvPr").set("descr", title)
    package.xml(part).append(anchor)
