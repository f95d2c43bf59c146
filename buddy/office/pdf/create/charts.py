"""A chart, drawn on a PDF's page."""

import functools
import itertools
from typing import Any

from reportlab.graphics.charts.barcharts import HorizontalBarChart, VerticalBarChart
from reportlab.graphics.charts.legends import Legend
from reportlab.graphics.charts.linecharts import HorizontalLineChart
from reportlab.graphics.charts.piecharts import Pie
from reportlab.graphics.charts.spider import SpiderChart
from reportlab.graphics.shapes import Drawing
from reportlab.lib.colors import HexColor, white

from buddy.office.markdown.charts import COLOURS, ChartBlock
from buddy.office.markdown.spans import ems
from buddy.office.ooxml.charting.table import Column

_HEIGHT, _SIZE, _SECOND_AXIS = 210, 8, 30
_GRID = HexColor("#E3E6EA")
_KINDS: dict[str, Any] = {"column": VerticalBarChart, "bar": HorizontalBarChart}


def drawing(chart: ChartBlock, width: float, font: str) -> Drawing:
    names = chart.categories if chart.is_round else [column.name for column in chart.table.columns]
    colours = [HexColor(f"#{colour}") for colour, _ in zip(itertools.cycle(COLOURS), names, strict=False)]
    canvas, room = Drawing(width, _HEIGHT), width
    if names[1:]:
        legend: Any = Legend()
        room -= (max(map(ems, names)) * _SIZE + 30) * (1 + (len(names) - 1) // 12)
        legend.x, legend.y, legend.boxAnchor, legend.alignment = room, _HEIGHT / 2, "w", "right"
        legend.colorNamePairs, legend.columnMaximum = list(zip(colours, names, strict=True)), 12
        legend.fontName, legend.fontSize, legend.strokeColor, legend.deltay = font, _SIZE, None, 14
        canvas.add(legend)
    room = max(room, width / 2)
    if chart.is_round:
        canvas.add(_pie(chart, room, colours))
    elif chart.kind == "radar":
        canvas.add(_radar(chart, room, colours, font))
    else:
        canvas.add(plot := _plot(chart, room - _SECOND_AXIS * chart.has_line, colours, font))
        if chart.has_line:
            canvas.add(_line_over(plot, chart.table.columns[-1], colours[-1]))
    return canvas


def _pie(chart: ChartBlock, room: float, colours: list[Any]) -> Any:
    pie: Any = Pie()
    pie.data = [value or 0 for value in chart.table.columns[0].figures]
    pie.labels = [f"{value / sum(pie.data):.0%}" for value in pie.data]
    pie.width = pie.height = _HEIGHT - 50
    pie.x, pie.y = (room - pie.width) / 2, 25
    pie.innerRadiusFraction = 0.5 if chart.kind == "doughnut" else None
    pie.slices.strokeColor, pie.slices.fontName, pie.slices.fontSize = white, "Helvetica", _SIZE + 1
    for number, colour in enumerate(colours):
        pie.slices[number].fillColor = colour
    return pie


def _plot(chart: ChartBlock, room: float, colours: list[Any], font: str) -> Any:
    plot, has_bars = _KINDS.get(chart.kind, HorizontalLineChart)(), chart.kind in _KINDS
    columns = chart.table.columns[: len(chart.table.columns) - chart.has_line]
    values = [value for column in columns for value in column.figures if value is not None] or [0]
    shown = functools.partial(_shown, max(column.number_format for column in columns))
    longest = max(map(ems, chart.categories)) * _SIZE
    beside = longest if chart.kind == "bar" else max(ems(shown(value)) for value in values) * _SIZE + 6
    plot.x, plot.y = min(beside, room / 2) + 10, 25
    plot.width = room - plot.x - 20
    plot.data = [column.figures for column in columns]
    labels, scale = plot.categoryAxis, plot.valueAxis
    if has_bars and chart.stacked:
        labels.style = "stacked"
    step = 1 + len(chart.categories) // 25
    labels.categoryNames = ["" if number % step else name for number, name in enumerate(chart.categories)]
    labels.labels.fontName, labels.labels.fontSize, labels.labelAxisMode = font, _SIZE, "low"
    labels.visibleTicks, labels.reverseDirection = False, chart.kind == "bar"
    if chart.kind != "bar" and longest > plot.width * step / len(chart.categories):
        labels.labels.angle, labels.labels.boxAnchor, plot.y = 30, "ne", min(longest / 2 + 20, 90)
    plot.height = _HEIGHT - plot.y - 15
    _label_scale(scale, columns[0])
    scale.visibleGrid, scale.gridStrokeColor, scale.forceZero = True, _GRID, chart.kind != "line"
    for number, colour in enumerate(colours):
        if has_bars:
            plot.bars[number].fillColor, plot.bars[number].strokeColor = colour, None
        else:
            plot.lines[number].strokeColor, plot.lines[number].strokeWidth = colour, 2
    if has_bars and chart.has_room_for_values:
        plot.barLabelFormat, plot.barLabels.fontName, plot.barLabels.fontSize = shown, "Helvetica", _SIZE
        plot.barLabels.nudge = 14 if chart.kind == "bar" else 7
    return plot


def _line_over(bars: Any, column: Column, colour: Any) -> Any:
    """Return a line that lies over the bars, with its axis on the right."""
    line: Any = HorizontalLineChart()
    line.x, line.y, line.width, line.height, line.data = bars.x, bars.y, bars.width, bars.height, [column.figures]
    line.categoryAxis.visible, line.lines[0].strokeColor, line.lines[0].strokeWidth = False, colour, 2
    _label_scale(scale := line.valueAxis, column)
    scale.joinAxis, scale.joinAxisMode, scale.forceZero = line.categoryAxis, "right", True
    scale.labels.boxAnchor, scale.labels.dx = "w", 6
    return line


def _radar(chart: ChartBlock, room: float, colours: list[Any], font: str) -> Any:
    radar: Any = SpiderChart()
    radar.data = [[max(value or 0, 0) for value in column.figures] for column in chart.table.columns]
    radar.width = radar.height = _HEIGHT - 40
    radar.x, radar.y, radar.labels = (room - radar.width) / 2, 20, chart.categories
    radar.spokes.strokeColor, radar.spokeLabels.fontName, radar.spokeLabels.fontSize = _GRID, font, _SIZE
    for number, colour in enumerate(colours):
        strand = radar.strands[number]
        strand.strokeColor, strand.fillColor, strand.strokeWidth = colour, None, 2
    return radar


def _label_scale(scale: Any, column: Column) -> None:
    scale.labels.fontName, scale.labels.fontSize = "Helvetica", _SIZE
    scale.labelTextFormat = lambda value: f"{value * 100:g}%" if "%" in column.number_format else f"{value:,.12g}"
    scale.visibleAxis, scale.visibleTicks, scale.rangeRound = False, False, "both"


def _shown(number_format: str, value: float | None) -> str:
    decimals = number_format.partition(".")[2].count("0")
    return "" if value is None else f"{value:,.{decimals}{'%' if '%' in number_format else 'f'}}"
