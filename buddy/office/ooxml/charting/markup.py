"""The order of a chart's elements, and small steps on them."""

from buddy.office.ooxml import charts
from buddy.office.ooxml.charts import CHART
from buddy.office.ooxml.package import Element, ensure_child, local_name
from buddy.office.ooxml.paint import put
from buddy.office.ooxml.parts import setting

_AXIS = """axId scaling delete axPos majorGridlines minorGridlines title numFmt majorTickMark minorTickMark tickLblPos
spPr txPr crossAx crosses crossesAt crossBetween auto lblAlgn lblOffset baseTimeUnit majorUnit majorTimeUnit minorUnit
minorTimeUnit dispUnits tickLblSkip tickMarkSkip noMultiLvlLbl extLst"""
_LABEL = """dLbl idx delete layout tx numFmt spPr txPr dLblPos showLegendKey showVal showCatName showSerName showPercent
showBubbleSize separator showLeaderLines leaderLines extLst"""
_PLOT = """barDir scatterStyle radarStyle grouping varyColors ser dLbls dropLines hiLowLines upDownBars gapWidth
gapDepth overlap serLines marker smooth shape firstSliceAng holeSize axId extLst"""
_ORDERS = {
    "chartSpace": """date1904 lang roundedCorners AlternateContent style clrMapOvr pivotSource protection chart spPr
        txPr externalData printSettings userShapes extLst""",
    "chart": """title autoTitleDeleted pivotFmts view3D floor sideWall backWall plotArea legend plotVisOnly dispBlanksAs
        showDLblsOverMax extLst""",
    "ser": """idx order tx spPr invertIfNegative pictureOptions marker explosion dPt dLbls trendline errBars cat xVal
        val yVal smooth shape bubbleSize bubble3D extLst""",
    "dPt": "idx invertIfNegative marker bubble3D explosion spPr pictureOptions extLst",
    "marker": "symbol size spPr extLst",
    "title": "tx layout overlay spPr txPr extLst",
    "legend": "legendPos legendEntry layout overlay spPr txPr extLst",
    "scaling": "logBase orientation max min extLst",
    **dict.fromkeys(("dLbls", "dLbl"), _LABEL),
    **dict.fromkeys(("catAx", "valAx", "dateAx", "serAx"), _AXIS),
}
ROUND = ("pie", "doughnut")


def place(parent: Element, child: Element) -> Element:
    """Put a child where the schema wants it, instead of any of its name, and return it."""
    return put(parent, child, _order(parent))


def ensure(parent: Element, name: str) -> Element:
    return ensure_child(parent, name, _order(parent))


def append(parent: Element, child: Element) -> Element:
    """Add a child after the others of its name."""
    if others := parent.findall(child.tag):
        others[-1].addnext(child)
        return child
    return place(parent, child)


def assign(parent: Element, **values: str | float | None) -> None:
    """Set children such as `<c:delete val="0"/>`. None stands for no change."""
    for child in charts.settings(**values):
        place(parent, child)


def _order(parent: Element) -> str:
    return _ORDERS.get(local_name(parent), _PLOT)


def plots(root: Element) -> list[Element]:
    return [one for one in root.iterfind("{*}chart/{*}plotArea/*") if local_name(one).endswith("Chart")]


def axes(root: Element) -> list[Element]:
    return [one for one in root.iterfind("{*}chart/{*}plotArea/*") if local_name(one).endswith("Ax")]


def axis_ids(element: Element) -> list[str]:
    return [one.get("val") for one in element.iterfind("{*}axId")]


def axes_of(root: Element, plot: Element) -> list[Element]:
    """Return a plot's axis of categories, then that of its values. A pie has none."""
    by_id = {setting(axis, "{*}axId"): axis for axis in axes(root)}
    return [by_id[key] for key in axis_ids(plot)[:2] if key in by_id]


def is_secondary(root: Element, plot: Element) -> bool:
    """Tell whether a plot is on the second axes. The first are those that the file lists first."""
    return bool(axis_ids(plot) and axes(root)) and setting(axes(root)[0], "{*}axId") not in axis_ids(plot)


def kind_of(plot: Element) -> str:
    """Return a plot's kind as the model names it. One in three dimensions ends with 3D."""
    kind = local_name(plot).removesuffix("Chart")
    return kind.replace("bar", "column") if setting(plot, "{*}barDir") != "bar" else kind


def all_series(root: Element) -> list[Element]:
    """Return the series in the order of their data, whichever plots they are in."""
    found = [series for plot in plots(root) for series in plot.iterfind("{*}ser")]
    return sorted(found, key=lambda series: int(setting(series, "{*}order") or 0))


def cells(series: Element, *tags: str) -> charts.Cells:
    found = next(series.iterchildren(*(f"{{*}}{tag}" for tag in tags)), None)
    return charts.Cells() if found is None else charts.read_cells(found)


def name_of(series: Element) -> str:
    return " ".join(cells(series, "tx").texts) or f"Series {int(setting(series, '{*}order') or 0) + 1}"


def figures(series: Element) -> list[float]:
    return [number for text in cells(series, "val", "yVal").texts if (number := figure(text)) is not None]


def figure(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def number_format(code: str) -> Element:
    return CHART.numFmt(formatCode=code, sourceLinked="0")
