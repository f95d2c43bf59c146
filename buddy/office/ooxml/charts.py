"""A chart that Word or PowerPoint can edit, with the workbook that holds its numbers."""

import io
from dataclasses import replace
from typing import Any

import openpyxl
from lxml import etree
from pptx.chart.chart import Chart as OfficeChart
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.oxml import parse_xml
from pptx.util import Pt

from buddy.office.markdown.charts import COLOURS, Chart

TYPES = {
    "column": XL_CHART_TYPE.COLUMN_CLUSTERED,
    "bar": XL_CHART_TYPE.BAR_CLUSTERED,
    "line": XL_CHART_TYPE.LINE,
    "area": XL_CHART_TYPE.AREA_STACKED,
    "pie": XL_CHART_TYPE.PIE,
    "doughnut": XL_CHART_TYPE.DOUGHNUT,
}
_Color: Any = RGBColor
_Data: Any = CategoryChartData
_Chart: Any = OfficeChart


def figures(chart: Chart) -> Any:
    data = _Data(number_format=_number_format(chart))
    data.categories = chart.categories
    for name, values in chart.series:
        data.add_series(name, values)
    return data


def workbook(chart: Chart) -> bytes:
    """The library's own would turn a label that starts with = into a formula."""
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Sheet1"
    sheet.append([None, *(name for name, _ in chart.series)])
    for row in zip(chart.categories, *(values for _, values in chart.series), strict=True):
        sheet.append(row)
    for cell in (*sheet[1][1:], *sheet["A"][1:]):
        cell.data_type = "s"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def standalone(chart: Chart, workbook_link: str, font_size: int, *, own_colours: bool) -> bytes:
    """The chart's part, for a package that is no deck."""
    space: Any = parse_xml(figures(chart).xml_bytes(TYPES[chart.kind]))
    space.get_or_add_externalData().rId = workbook_link
    style(drawn := _Chart(space, None), chart, font_size, own_colours=own_colours)
    drawn.font.name = "Calibri" if own_colours else None
    return bytes(etree.tostring(space, xml_declaration=True, encoding="UTF-8", standalone=True))


def style(drawn: Any, chart: Chart, font_size: int, *, own_colours: bool) -> None:
    """Without `own_colours`, the document's theme colours it."""
    for axis in drawn.element.iter("{*}axId", "{*}crossAx"):  # the library's ids are negative, which the schema forbids
        axis.set("val", axis.get("val").lstrip("-"))
    drawn.font.size = Pt(font_size)
    drawn.has_title = bool(chart.title)
    if chart.title:
        drawn.chart_title.text_frame.text = chart.title
        font = drawn.chart_title.text_frame.paragraphs[0].runs[0].font
        font.size, font.bold = Pt(font_size + 2), True
    drawn.has_legend = chart.is_round or len(chart.series) > 1
    if drawn.has_legend:
        drawn.legend.position, drawn.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    plot = drawn.plots[0]
    plot.vary_by_categories = chart.is_round
    if chart.is_round or chart.has_room_for_values:
        _label(plot, chart)
    if not chart.is_round:
        _axes(drawn, chart)
    if chart.kind in ("column", "bar"):
        plot.gap_width = 70
    if own_colours:
        _colour(plot.series[0].points if chart.is_round else plot.series, chart)


def _label(plot: Any, chart: Chart) -> None:
    for series in plot.series:
        labels = series.data_labels
        labels.show_percentage, labels.show_value = chart.is_round, not chart.is_round
        labels.number_format = "0%" if chart.is_round else _number_format(chart)
        if chart.is_round:
            labels.font.bold, labels.font.color.rgb = True, _Color(255, 255, 255)
        elif chart.kind == "line":
            labels.position = XL_LABEL_POSITION.ABOVE


def _axes(drawn: Any, chart: Chart) -> None:
    values, categories = drawn.value_axis, drawn.category_axis
    values.major_gridlines.format.line.color.rgb = _Color(0xE3, 0xE6, 0xEA)
    values.tick_labels.number_format = _axis_format(chart)
    values.format.line.fill.background()
    values.major_tick_mark = categories.major_tick_mark = XL_TICK_MARK.NONE
    categories.tick_label_position = XL_TICK_LABEL_POSITION.LOW  # clear of negative bars
    categories.reverse_order = chart.kind == "bar"  # the first row goes on top
    if chart.kind != "line" and all((value or 0) >= 0 for _, column in chart.series for value in column):
        values.minimum_scale = 0  # Office would cut the bars short, and so overstate their differences


def _colour(marks: Any, chart: Chart) -> None:
    for number, mark in enumerate(marks):
        colour = _Color.from_string(COLOURS[number % len(COLOURS)])
        if chart.kind == "line":
            mark.format.line.color.rgb = colour
        else:
            mark.format.fill.solid()
            mark.format.fill.fore_color.rgb = colour


def _axis_format(chart: Chart) -> str:
    """Over a narrow range the ticks fall between the figures, and rounding would mislabel them."""
    values = [value for _, column in chart.series for value in column if value is not None]
    spread = max(values) - min(values) if chart.kind == "line" else max(map(abs, values))
    is_narrow = spread * 10 ** (chart.decimals + 2 * chart.percent) < 10
    return _number_format(replace(chart, decimals=chart.decimals + is_narrow))


def _number_format(chart: Chart) -> str:
    return f"#,##0.{'0' * chart.decimals}".rstrip(".") + "%" * chart.percent
