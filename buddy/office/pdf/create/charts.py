"""A chart, drawn on a PDF's page."""

import itertools
from typing import Any

from reportlab.graphics.charts.barcharts import HorizontalBarChart, VerticalBarChart
from reportlab.graphics.charts.legends import Legend
from reportlab.graphics.charts.linecharts import HorizontalLineChart
from reportlab.graphics.charts.piecharts import Pie
from reportlab.graphics.shapes import Drawing
from reportlab.lib.colors import HexColor, white

from buddy.office.markdown.charts import COLOURS, ChartBlock
from buddy.office.markdown.spans import ems

_HEIGHT, _SIZE = 210, 8
_KINDS: dict[str, Any] = {"column": VerticalBarChart, "bar": HorizontalBarChart}


def drawing(chart: ChartBlock, width: float, font: str) -> Drawing:
    names = chart.categories if chart.is_round else [name for name, _ in chart.series]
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
    canvas.add(_pie(chart, room, colours) if chart.is_round else _plot(chart, room, colours, font))
    return canvas


def _pie(chart: ChartBlock, room: float, colours: list[Any]) -> Any:
    pie: Any = Pie()
    pie.data = [value or 0 for value in chart.series[0][1]]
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
    values = [value for _, column in chart.series for value in column if value is not None]
    longest = max(map(ems, chart.categories)) * _SIZE
    beside = longest if chart.kind == "bar" else max(ems(chart.shown(value)) for value in values) * _SIZE + 6
    plot.x, plot.y = min(beside, room / 2) + 10, 25
    plot.width = room - plot.x - 20
    plot.data = [column for _, column in chart.series]
    labels, scale = plot.categoryAxis, plot.valueAxis
    step = 1 + len(chart.categories) // 25
    labels.categoryNames = ["" if number % step else name for number, name in enumerate(chart.categories)]
    labels.labels.fontName, labels.labels.fontSize, labels.labelAxisMode = font, _SIZE, "low"
    labels.visibleTicks, labels.reverseDirection = False, chart.kind == "bar"
    if chart.kind != "bar" and longest > plot.width * step / len(chart.categories):
        labels.labels.angle, labels.labels.boxAnchor, plot.y = 30, "ne", min(longest / 2 + 20, 90)
    plot.height = _HEIGHT - plot.y - 15
    scale.labels.fontName, scale.labels.fontSize = "Helvetica", _SIZE
    scale.labelTextFormat = lambda value: f"{value * 100:g}%" if chart.percent else f"{value:,.12g}"
    scale.visibleGrid, scale.gridStrokeColor, scale.visibleAxis = True, HexColor("#E3E6EA"), False
    scale.visibleTicks, scale.forceZero, scale.rangeRound = False, chart.kind != "line", "both"
    for number, colour in enumerate(colours):
        if has_bars:
            plot.bars[number].fillColor, plot.bars[number].strokeColor = colour, None
        else:
            plot.lines[number].strokeColor, plot.lines[number].strokeWidth = colour, 2
    if has_bars and chart.has_room_for_values:
        plot.barLabelFormat, plot.barLabels.fontName, plot.barLabels.fontSize = chart.shown, "Helvetica", _SIZE
        plot.barLabels.nudge = 14 if chart.kind == "bar" else 7
    return plot
