"""Adding, changing and deleting the charts of a workbook."""

from collections.abc import Callable
from typing import Any, ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts
from buddy.office.ooxml.charting import changes, data, describing, markup
from buddy.office.ooxml.charting.options import COMMON, Centimetres, ChartOptions, Kind, chosen
from buddy.office.ooxml.charts import DRAWING, Axis, Look, Plot
from buddy.office.ooxml.package import RELATION_ID, Element, add_child, local_name, parse
from buddy.office.ooxml.paint import CENTIMETRE, POINT, drop
from buddy.office.ooxml.parts import setting
from buddy.office.ooxml.text.markup import enclosing, remove
from buddy.office.ooxml.text.wording import in_words
from buddy.office.operation import Example
from buddy.office.xlsx import chart_values
from buddy.office.xlsx.chart_sources import series_of
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook
from buddy.text.i18n import tr

_SPACES = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in charts.SPACES.items())
_COLORS = ("4472C4", "ED7D31", "70AD47", "FFC000", "5B9BD5", "A5A5A5", "264478", "9E480E", "43682B", "997300")
_WIDTH, _HEIGHT = 16, 9
_CHARACTER = 66_675
"""The unit of a column's width, seven pixels, in EMU."""
_LOOK = Look(_COLORS, background="FFFFFF", line_width=28575, gap=80, hole=55)
_ANCHORS = ("oneCellAnchor", "twoCellAnchor", "absoluteAnchor")


class _Drawn(ChartOptions, OnSheet):
    common: ClassVar[tuple[str, ...]] = (*COMMON, "by_rows", "header")
    by_rows: bool = False
    header: bool | None = None


class Chart(_Drawn):
    """Unless sized, it covers 16 by 9 cm from `at`: 10 columns of standard width, and 18 rows."""

    op = "chart"
    example: ClassVar[Example] = {"kind": "column", "data": "A1:C9", "at": "E2"}
    kind: Kind
    data: str = Field(description='a column of labels, then columns of numbers, with their headings; or "A1:A9,D1:D9"')
    at: str
    width_cm: Centimetres = _WIDTH
    height_cm: Centimetres = _HEIGHT


class EditChart(_Drawn):
    """Changes only what you name. `chart` is its number on the sheet."""

    op = "edit_chart"
    example: ClassVar[Example] = {"chart": 1, "title": "Costs by month"}
    chart: int | None = Field(default=None, ge=1)
    data: str | None = None
    at: str | None = None
    width_cm: Centimetres | None = None
    height_cm: Centimetres | None = None


class DeleteChart(OnSheet):
    """Deletes a chart. Those after it move up a number."""

    op = "delete_chart"
    example: ClassVar[Example] = {"chart": 1}
    chart: int | None = Field(default=None, ge=1)


def add_chart(book: Workbook, edit: Chart, report: Report) -> None:
    sheet, at = book.locate(edit.sheet, edit.at)
    series = series_of(book, edit.sheet, edit.data, by_rows=edit.by_rows, header=edit.header)
    is_round, lying = edit.kind in markup.ROUND, edit.kind == "bar"
    plot = Plot(edit.kind.replace("column", "bar"), series, horizontal=lying, labels=is_round)
    across = Axis(number_format=labels.number_format) if (labels := series[0].categories) and labels.numeric else Axis()
    axes = [] if is_round else [across, Axis(number_format=series[0].values.number_format, at_far_end=lying)]
    described = charts.Chart([plot], edit.title or "", axes, legend=len(series) > 1 or is_round or not edit.title)
    xml = charts.write(described, _LOOK)
    part = book.package.add("xl/charts/chart{}.xml", xml, CONTENT_TYPE.format("drawingml.chart"))
    changes.change(root := book.package.xml(part), edit)
    book.new_charts.add(part)
    _place(book, sheet, at, part, edit)
    report.did(
        tr("{cell}: new chart of {data}", cell=label(sheet, at), data=edit.data) + f" ({in_words(edit.named())})"
    )
    number = len(_references(book, sheet.part))
    report.note(f"Added chart {number} at {label(sheet, at)}: {describing.summary(root)}.")


def edit_chart(book: Workbook, edit: EditChart, report: Report) -> None:
    if not (settings := in_words(edit.named() | edit.model_dump(include={"data", "at", "width_cm", "height_cm"}))):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    name, owner = _owner(book, edit.sheet)
    drawing, reference = chosen(found := _references(book, owner), edit.chart, f"The sheet {name}")
    part = book.package.links(drawing)[reference.get(RELATION_ID)].target
    root = book.package.xml(part)
    if edit.data or edit.named():
        changes.check_editable(root)
        chart_values.store_names(book, root)
        if edit.data:
            own = name if name in book.worksheet_parts() else None
            data.set_series(root, series_of(book, own, edit.data, by_rows=edit.by_rows, header=edit.header))
            book.new_charts.add(part)
        changes.change(root, edit)
    if edit.at or edit.width_cm or edit.height_cm:
        _move(book, name, reference, edit)
    number = found.index((drawing, reference)) + 1
    report.did(tr("{sheet}: chart {number} changed ({settings})", sheet=name, number=number, settings=settings))
    report.note(f"Chart {number} of {name} shows {describing.summary(root)}.")


def delete_chart(book: Workbook, edit: DeleteChart, report: Report) -> None:
    name, owner = _owner(book, edit.sheet)
    if owner in book.chart_sheets:
        raise DocumentError(f"The sheet {name} is nothing but this chart. Use delete_sheet.", "bad_arguments")
    _, reference = chosen(_references(book, owner), edit.chart, f"The sheet {name}")
    holders = [one for one in reference.iterancestors() if local_name(one) != "wsDr"]
    group = enclosing(reference, "grpSp")
    remove(holders[-1] if group is None else holders[holders.index(group) - 1])
    report.did(tr("{sheet}: chart {number} deleted", sheet=name, number=edit.chart or 1))
    report.note(f"{name} now has {len(_references(book, owner))} chart(s).")


STEPS: list[Callable[[Workbook, Any, Report], None]] = [add_chart, edit_chart, delete_chart]


def on_worksheet(book: Workbook, name: str | None) -> list[Sheet]:
    """Return the worksheet of this name, or nothing if that is a sheet with only a chart."""
    return [] if _owner(book, name)[1] in book.chart_sheets else [book.sheet(name)]


def _owner(book: Workbook, name: str | None) -> tuple[str, str]:
    """Return the name and the part of a worksheet, or of a sheet that is one chart."""
    links = book.package.links(book.part)
    for entry in book.entries if name else ():
        link = links.get(entry.get(RELATION_ID))
        if link and link.kind == "chartsheet" and entry.get("name").lower() == str(name).lower():
            return entry.get("name"), link.target
    return (sheet := book.sheet(name)).name, sheet.part


def _references(book: Workbook, owner: str) -> list[tuple[str, Element]]:
    drawings = book.package.related(owner, "drawing")
    return [(part, reference) for part in drawings for reference in charts.references(book.package.xml(part))]


def _move(book: Workbook, name: str, reference: Element, edit: EditChart) -> None:
    anchor = enclosing(reference, *_ANCHORS)
    if anchor is None or anchor.find("{*}from") is None or enclosing(reference, "grpSp") is not None:
        raise DocumentError("That chart is in a group or is not tied to a cell, so it cannot be moved or sized here.")
    sheet = book.sheet(name)
    if edit.at:
        target, at = book.locate(name, edit.at)
        if target is not sheet:
            raise DocumentError("A chart moves only within its sheet. Make a new one there, and delete this.")
    size = _size(sheet, anchor)
    anchor.tag = anchor.tag.replace("twoCell", "oneCell")
    anchor.attrib.pop("editAs", None)
    drop(anchor, "to", "ext")
    width, height = (
        round(cm * CENTIMETRE) if cm else old for cm, old in zip((edit.width_cm, edit.height_cm), size, strict=True)
    )
    anchor.insert(1, add_child(anchor, "ext", cx=width, cy=height))
    for key, value in {"col": at.left - 1, "colOff": 0, "row": at.top - 1, "rowOff": 0}.items() if edit.at else ():
        anchor.find(f"{{*}}from/{{*}}{key}").text = str(value)


def _size(sheet: Sheet, anchor: Element) -> tuple[int, int]:
    """Return an anchor's width and height in EMU."""
    if (width := setting(anchor, "{*}ext", "cx")) is not None:
        return int(width), int(setting(anchor, "{*}ext", "cy") or 0)

    def span(axis: str) -> tuple[range, int]:
        ends = (int(anchor.findtext(f"{{*}}{end}/{{*}}{axis}{off}")) for off in ("", "Off") for end in ("from", "to"))
        first, last, start, stop = ends
        return range(first + 1, last + 1), stop - start

    (columns, across), (rows, down) = span("col"), span("row")
    widths = (float(sheet.column_settings(column).get("width", sheet.default_width)) for column in columns)
    usual = setting(sheet.root, "{*}sheetFormatPr", "defaultRowHeight") or 15
    heights = (float(sheet.rows[row].attributes.get("ht", usual) if row in sheet.rows else usual) for row in rows)
    return round(sum(widths) * _CHARACTER) + across, round(sum(heights) * POINT) + down


def _place(book: Workbook, sheet: Sheet, at: Area, chart: str, edit: Chart) -> None:
    package = book.package
    if not package.related(sheet.part, "drawing"):
        empty = f'<xdr:wsDr xmlns:xdr="{DRAWING}/spreadsheetDrawing"/>'.encode()
        part = package.add("xl/drawings/drawing{}.xml", empty, CONTENT_TYPE.format("drawing"))
        add_child(sheet.root, "drawing", ORDER).set(RELATION_ID, package.relate(sheet.part, "drawing", part))
    part = package.related(sheet.part, "drawing")[0]
    number = max((int(shape.get("id")) for shape in package.xml(part).iter("{*}cNvPr")), default=1) + 1
    width, height = round(edit.width_cm * CENTIMETRE), round(edit.height_cm * CENTIMETRE)
    anchor = parse(
        f'<xdr:oneCellAnchor xmlns:xdr="{DRAWING}/spreadsheetDrawing" {_SPACES}><xdr:from><xdr:col>{at.left - 1}'
        f"</xdr:col><xdr:colOff>0</xdr:colOff><xdr:row>{at.top - 1}</xdr:row><xdr:rowOff>0</xdr:rowOff></xdr:from>"
        f'<xdr:ext cx="{width}" cy="{height}"/><xdr:graphicFrame macro=""><xdr:nvGraphicFramePr>'
        f'<xdr:cNvPr id="{number}" name="Chart {number}"/><xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr>'
        f'<xdr:xfrm><a:off x="0" y="0"/><a:ext cx="0" cy="0"/></xdr:xfrm>'
        f'<a:graphic><a:graphicData uri="{DRAWING}/chart">'
        f'<c:chart r:id="{package.relate(part, "chart", chart)}"/></a:graphicData></a:graphic></xdr:graphicFrame>'
        "<xdr:clientData/></xdr:oneCellAnchor>"
    )
    anchor.find(".//{*}cNvPr").set("descr", edit.title or "")
    package.xml(part).append(anchor)
