"""A series' colour, which a bar keeps in its fill, a line in its outline, and a scatter chart in its markers."""

import copy

from buddy.office.ooxml import paint
from buddy.office.ooxml.charting.markup import append, assign, cells, ensure, kind_of
from buddy.office.ooxml.charts import CHART, settings
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.parts import setting

STROKED = ("line", "radar", "scatter", "stock")
_MOST_POINTS = 255


def fill_of(series: Element) -> Element:
    """Return a copy of the fill that shows the series. Without one of its own, it has an accent of the theme."""
    paths = ["{*}spPr/{*}solidFill", "{*}spPr/{*}ln/{*}solidFill", "{*}marker/{*}spPr/{*}solidFill"]
    own = (one for path in paths[_is_stroked(series) :] for one in series.iterfind(path))
    return copy.deepcopy(next(own, accent(int(setting(series, "{*}idx") or 0))))


def accent(index: int) -> Element:
    return paint.fill(f"accent{index % 6 + 1}")


def colour_series(series: Element, fill: Element) -> None:
    paint.drop(series, "dPt")
    assign(series.getparent(), varyColors=False)
    properties = ensure(series, "spPr")
    if not _is_stroked(series):
        paint.put(properties, fill, paint.SHAPE_ORDER)
        return
    if kind_of(series.getparent()) != "scatter" or properties.find("{*}ln/{*}noFill") is None:
        paint.put(paint.outline(properties), copy.deepcopy(fill), paint.LINE_ORDER)
    colour_markers(series, fill)


def colour_markers(series: Element, fill: Element) -> None:
    if setting(series, "{*}marker/{*}symbol") != "none":
        properties = ensure(ensure(series, "marker"), "spPr")
        paint.put(properties, copy.deepcopy(fill), paint.SHAPE_ORDER)
        paint.put(paint.outline(properties), copy.deepcopy(fill), paint.LINE_ORDER)


def colour_points(series: Element, colours: list[str]) -> None:
    """Give each slice or bar the next colour, and start again when they run out."""
    points = {setting(point, "{*}idx"): point for point in series.iterfind("{*}dPt")}
    for index in range(min(cells(series, "val", "yVal").count or len(colours), _MOST_POINTS)):
        if (point := points.get(str(index))) is None:
            point = append(series, CHART.dPt(*settings(idx=index, invertIfNegative=0)))
        paint.put(ensure(point, "spPr"), paint.fill(colours[index % len(colours)]), paint.SHAPE_ORDER)


def _is_stroked(series: Element) -> bool:
    plot = series.getparent()
    return kind_of(plot) in STROKED and setting(plot, "{*}radarStyle") != "filled"
