"""A chart, as workbooks, Word files and decks all store it: its description, and its XML in both directions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from lxml.builder import ElementMaker

from buddy.office.limits import storable
from buddy.office.ooxml.package import RELATED, RELATION_ID, Element, local_name, serialize
from buddy.office.ooxml.paint import DRAW, fill
from buddy.office.ooxml.parts import setting, whole

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
SPACES = {"c": f"{DRAWING}/chart", "a": f"{DRAWING}/main", "r": RELATED}

CHART = ElementMaker(namespace=SPACES["c"], nsmap=SPACES)
_LONGEST_SERIES, _MOST_SLICES = 100_000, 100
LINES = ("line", "radar")
SHOWN = ("LegendKey", "Val", "CatName", "SerName", "Percent", "BubbleSize")


@dataclass(frozen=True)
class Cells:
    """Where a series takes something from, and the copy of it that the chart holds."""

    formula: str = ""
    texts: Sequence[str] = ()
    """By position, with "" for a blank."""
    numeric: bool = False
    number_format: str = "General"
    count: int = 0
    """How many cells there are."""


@dataclass(frozen=True)
class Series:
    values: Cells
    name: Cells | None = None
    categories: Cells | None = None
    """Or a scatter chart's x."""
    sizes: Cells | None = None
    """Those of bubbles."""


@dataclass(frozen=True)
class Plot:
    kind: str
    """As the file names it. Any is read; bar, line, area, pie, doughnut, radar and scatter are written."""
    series: Sequence[Series]
    horizontal: bool = False
    stacked: bool = False
    labels: bool = False
    """Each point shows its value, or each slice its share."""

    @property
    def is_round(self) -> bool:
        return self.kind in ("pie", "doughnut")


@dataclass(frozen=True)
class Axis:
    title: str = ""
    number_format: str = "General"
    follows_cells: bool = True
    """Office then takes the number format from the cells. LibreOffice goes by `number_format` either way."""
    minimum: float | None = None
    at_far_end: bool = False
    """It crosses the other axis at that one's maximum."""


@dataclass(frozen=True)
class Chart:
    plots: Sequence[Plot]
    title: str = ""
    axes: Sequence[Axis] = ()
    """That of the categories, then that of the values."""
    legend: bool = False
    loose_data: Sequence[Sequence[Cells]] = ()
    """The tables of waterfalls, funnels and the other newer kinds, which keep them apart from any plot. Only read."""


@dataclass(frozen=True)
class Look:
    """How a chart is drawn. Colours are RRGGBB or the theme's names. Whatever is empty is left to the theme."""

    colours: Sequence[str] = ()
    font: str = ""
    font_size: int = 0
    title_size: int = 14
    slice_labels: str = ""
    background: str = ""
    line_width: int = 0
    gap: int = 70
    hole: int = 50


def read(root: ElementTree.Element) -> Chart:
    """Return the description of the chart in a part, whose names may have any namespace or none."""
    area = root.findall(".//{*}plotArea/*")
    return Chart(
        [read_plot(plot) for plot in area if local_name(plot).endswith("Chart")],
        _read_title(root.find("{*}chart/{*}title")),
        [_read_axis(axis) for axis in area if local_name(axis).endswith(("Ax", "axis"))],
        root.find("{*}chart/{*}legend") is not None,
        tuple(list(map(read_cells, data.iterfind("*/{*}lvl"))) for data in root.iterfind("{*}chartData/{*}data")),
    )


def read_plot(plot: ElementTree.Element) -> Plot:
    def cells(series: ElementTree.Element, *tags: str) -> Cells | None:
        return next((read_cells(source) for tag in tags for source in series.iterfind(f"{{*}}{tag}")), None)

    series = [
        Series(
            cells(one, "val", "yVal") or Cells(), cells(one, "tx"), cells(one, "cat", "xVal"), cells(one, "bubbleSize")
        )
        for one in plot.iterfind("{*}ser")
    ]
    return Plot(
        local_name(plot).removesuffix("Chart"),
        series,
        horizontal=setting(plot, "{*}barDir") == "bar",
        stacked=setting(plot, "{*}grouping") in ("stacked", "percentStacked"),
        labels=any(plot.find(f".//{{*}}show{what}[@val='1']") is not None for what in ("Val", "Percent")),
    )


def read_cells(source: ElementTree.Element) -> Cells:
    """Return the cells behind an element. Categories on several levels are joined, the outer one first."""
    found = {0: literal} if (literal := source.findtext("{*}v")) else {}
    for point in source.iterfind(".//{*}pt"):
        if 0 <= (index := whole(point.get("idx"))) < _LONGEST_SERIES:
            found[index] = f"{point.findtext('{*}v') or point.text or ''} {found.get(index, '')}".strip()
    texts = [found.get(index, "") for index in range(max(found, default=-1) + 1)]
    numeric = any(local_name(child).startswith("num") for child in source)
    count = whole(setting(source, ".//{*}ptCount"), len(texts))
    return Cells(source.findtext(".//{*}f", ""), texts, numeric, source.findtext(".//{*}formatCode", "General"), count)


def _read_axis(axis: ElementTree.Element) -> Axis:
    minimum = setting(axis, "{*}scaling/{*}min")
    return Axis(
        _read_title(axis.find("{*}title")),
        setting(axis, "{*}numFmt", "formatCode") or "General",
        setting(axis, "{*}numFmt", "sourceLinked") != "0",
        float(minimum) if minimum else None,
        setting(axis, "{*}crosses") == "max",
    )


def _read_title(title: ElementTree.Element | None) -> str:
    if title is None:
        return ""
    lines = ("".join(text.text or "" for text in line.iterfind(".//{*}t")) for line in title.iterfind("{*}tx//{*}p"))
    return "\n".join(lines) or title.findtext("{*}tx//{*}v", "")


def write(chart: Chart, look: Look, workbook: str = "") -> bytes:
    """Return a chart's part. `workbook` is the id of its link to the embedded workbook that holds its cells."""
    area, first = CHART.plotArea(CHART.layout()), 0
    for plot in chart.plots:
        area.append(plot_element(plot, first, look))
        first += len(plot.series)
    area.extend(axis_element(axis, number, chart.plots[0], look) for number, axis in enumerate(chart.axes, 1))
    body = CHART.chart(*title_element(chart.title, look.title_size), *settings(autoTitleDeleted=not chart.title), area)
    if chart.legend:
        body.append(CHART.legend(*settings(legendPos="b", overlay=0)))
    body.extend(settings(plotVisOnly=1, dispBlanksAs="zero" if chart.plots[0].stacked else "gap"))
    root = CHART.chartSpace(*settings(roundedCorners=0), body)
    if look.background:
        root.append(CHART.spPr(fill(look.background)))
    if look.font_size:
        root.append(text_look(*([DRAW.latin(typeface=look.font)] if look.font else []), sz=f"{look.font_size}00"))
    if workbook:
        root.append(CHART.externalData(*settings(autoUpdate=0), {RELATION_ID: workbook}))
    return serialize(root)


def plot_element(plot: Plot, first: int, look: Look) -> Element:
    grouping = "stacked" if plot.stacked else "clustered" if plot.kind == "bar" else "standard"
    before, after = settings(grouping=grouping), []
    if plot.kind == "bar":
        before = [*settings(barDir="bar" if plot.horizontal else "col"), *before]
        after = settings(gapWidth=look.gap, overlap=100 if plot.stacked else None)
    elif plot.kind == "scatter":
        before = settings(scatterStyle="lineMarker")
    elif plot.kind == "radar":
        before = settings(radarStyle="marker")
    elif plot.is_round:
        before, after = [], settings(firstSliceAng=0, holeSize=look.hole if plot.kind == "doughnut" else None)
    series = (CHART.ser(*_series(one, index, plot, look)) for index, one in enumerate(plot.series, first))
    axes = [] if plot.is_round else [*settings(axId=1), *settings(axId=2)]
    return CHART(f"{plot.kind}Chart", *before, *settings(varyColors=plot.is_round), *series, *after, *axes)


def _series(series: Series, index: int, plot: Plot, look: Look) -> Iterator[Element]:
    def paint(number: int) -> list[Element]:
        if not look.colours:
            return []
        colour = look.colours[number % len(look.colours)]
        return [_line(colour, look.line_width) if plot.kind in LINES else CHART.spPr(fill(colour))]

    yield from settings(idx=index, order=index)
    yield from cells_element("tx", series.name)
    if plot.is_round:
        slices = range(min(series.values.count, _MOST_SLICES) if look.colours else 0)
        yield from (CHART.dPt(*settings(idx=number), *paint(number)) for number in slices)
    elif plot.kind == "scatter":
        yield from (_line(""), CHART.marker(*settings(symbol="circle", size=7), *paint(index)))
    else:
        yield from paint(index)
        yield from settings(invertIfNegative=0 if plot.kind == "bar" else None)
        if plot.kind in LINES:
            yield CHART.marker(*settings(symbol="none"))
    if plot.labels:
        yield _labels(plot, "0%" if plot.is_round else series.values.number_format, look)
    yield from cells_element("xVal" if plot.kind == "scatter" else "cat", series.categories)
    yield from cells_element("yVal" if plot.kind == "scatter" else "val", series.values)
    yield from settings(smooth=0 if plot.kind in ("line", "scatter") else None)


def _labels(plot: Plot, number_format: str, look: Look) -> Element:
    labels = CHART.dLbls(CHART.numFmt(formatCode=number_format, sourceLinked="0"))
    if plot.is_round and look.slice_labels:
        labels.append(text_look(fill(look.slice_labels), b="1"))
    shown = {f"show{name}": name == ("Percent" if plot.is_round else "Val") for name in SHOWN}
    labels.extend(settings(dLblPos="t" if plot.kind == "line" else None, **shown))
    return labels


def cells_element(tag: str, cells: Cells | None) -> list[Element]:
    if cells is None:
        return []
    kind = "num" if cells.numeric else "str"
    source = CHART(f"{kind}Ref", CHART.f(cells.formula))
    if cells.texts:
        points = (CHART.pt(CHART.v(storable(text)), idx=str(index)) for index, text in enumerate(cells.texts) if text)
        code = [CHART.formatCode(cells.number_format)] if cells.numeric else []
        source.append(CHART(f"{kind}Cache", *code, *settings(ptCount=cells.count), *points))
    return [CHART(tag, source)]


def axis_element(axis: Axis, number: int, plot: Plot, look: Look) -> Element:
    """Return the axis of categories, which is number 1, or that of values."""
    of_values = number == 2
    is_numeric = of_values or plot.kind == "scatter"
    is_beside = of_values or plot.kind == "radar"
    between = "midCat" if plot.kind == "area" and plot.stacked else "between"
    order = "maxMin" if plot.horizontal and not of_values else "minMax"  # the first row goes on top
    return CHART(
        "valAx" if is_numeric else "catAx",
        *settings(axId=number),
        CHART.scaling(*settings(orientation=order, min=axis.minimum)),
        *settings(delete=0, axPos="b" if of_values == plot.horizontal else "l"),
        *([CHART.majorGridlines(faint_line())] if is_beside else []),
        *title_element(axis.title, look.font_size or 10),
        CHART.numFmt(formatCode=axis.number_format, sourceLinked=str(int(axis.follows_cells))),
        # Low labels stay clear of negative bars.
        *settings(majorTickMark="none", minorTickMark="none", tickLblPos="nextTo" if is_beside else "low"),
        _line("") if of_values else faint_line(0.4),
        *settings(crossAx=3 - number, crosses="max" if axis.at_far_end else "autoZero"),
        *settings(crossBetween=between if is_numeric else None),
    )


def title_element(text: str, size: int) -> list[Element]:
    lines = (DRAW.p(DRAW.r(DRAW.rPr(sz=f"{size}00", b="1"), DRAW.t(line))) for line in storable(text).split("\n"))
    return [CHART.title(CHART.tx(CHART.rich(DRAW.bodyPr(), *lines)), *settings(overlay=0))] if text else []


def text_look(*children: Element, **attributes: str) -> Element:
    return CHART.txPr(DRAW.bodyPr(), DRAW.p(DRAW.pPr(DRAW.defRPr(*children, **attributes))))


def faint_line(opacity: float = 0.13) -> Element:
    """Return the look of a gridline. As a tint of the text's colour, it suits a dark slide as well as a white page."""
    return CHART.spPr(DRAW.ln(fill("text", opacity), w="9525"))


def _line(colour: str, width: int = 0) -> Element:
    return CHART.spPr(DRAW.ln(fill(colour) if colour else DRAW.noFill(), {"w": str(width)} if width else {}))


def settings(**values: str | float | None) -> list[Element]:
    """Return an element such as `<c:delete val="0"/>` for each value that is not None."""
    given = ((name, int(value) if isinstance(value, bool) else value) for name, value in values.items())
    return [CHART(name, val=str(value)) for name, value in given if value is not None]


def references(root: Element) -> list[Element]:
    """Return the elements by which a drawing, a slide or a Word file shows its charts. This order numbers them."""
    unseen = ("{*}Fallback", "{*}del", "{*}moveFrom")
    return [one for one in root.iter("{*}chart") if next(one.iterancestors(*unseen), None) is None]
