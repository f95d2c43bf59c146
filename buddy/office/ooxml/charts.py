"""A chart, as workbooks, Word files and decks all store it: its description, and its XML in both directions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from lxml.builder import ElementMaker

from buddy.office.limits import storable
from buddy.office.ooxml.package import RELATED, RELATION_ID, Element, local_name, serialize
from buddy.office.ooxml.parts import setting, whole

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
SPACES = {"c": f"{DRAWING}/chart", "a": f"{DRAWING}/main", "r": RELATED}

_C, _A = (ElementMaker(namespace=SPACES[prefix], nsmap=SPACES) for prefix in "ca")
_LONGEST_SERIES, _MOST_SLICES = 100_000, 100
_SHOWN = ("LegendKey", "Val", "CatName", "SerName", "Percent", "BubbleSize")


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
    """As the file names it. Any is read; bar, line, area, pie, doughnut and scatter are written."""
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
    """How a chart is drawn. Colours are RRGGBB, and whatever is empty is left to the document's theme."""

    colours: Sequence[str] = ()
    font: str = ""
    font_size: int = 0
    title_size: int = 14
    grid: str = "D9D9D9"
    axis_lines: str = ""
    """Without a colour, the axis of values has no line."""
    slice_labels: str = ""
    background: str = ""
    line_width: int = 0
    gap: int = 70
    hole: int = 50


def read(root: ElementTree.Element) -> Chart:
    """Return the description of the chart in a part, whose names may have any namespace or none."""
    area = root.findall(".//{*}plotArea/*")
    return Chart(
        [_read_plot(plot) for plot in area if local_name(plot).endswith("Chart")],
        _read_title(root.find("{*}chart/{*}title")),
        [_read_axis(axis) for axis in area if local_name(axis).endswith(("Ax", "axis"))],
        root.find("{*}chart/{*}legend") is not None,
        tuple(list(map(_read_cells, data.iterfind("*/{*}lvl"))) for data in root.iterfind("{*}chartData/{*}data")),
    )


def _read_plot(plot: ElementTree.Element) -> Plot:
    def cells(series: ElementTree.Element, *tags: str) -> Cells | None:
        return next((_read_cells(source) for tag in tags for source in series.iterfind(f"{{*}}{tag}")), None)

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


def _read_cells(source: ElementTree.Element) -> Cells:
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
    area, first = _C.plotArea(_C.layout()), 0
    for plot in chart.plots:
        area.append(_plot(plot, first, look))
        first += len(plot.series)
    area.extend(_axis(axis, number, chart.plots[0], look) for number, axis in enumerate(chart.axes, 1))
    body = _C.chart(*_title(chart.title, look.title_size), *_values(autoTitleDeleted=not chart.title), area)
    if chart.legend:
        body.append(_C.legend(*_values(legendPos="b", overlay=0)))
    body.extend(_values(plotVisOnly=1, dispBlanksAs="zero" if chart.plots[0].stacked else "gap"))
    root = _C.chartSpace(*_values(roundedCorners=0), body)
    if look.background:
        root.append(_C.spPr(_fill(look.background)))
    if look.font_size:
        root.append(_text_look(*([_A.latin(typeface=look.font)] if look.font else []), sz=f"{look.font_size}00"))
    if workbook:
        root.append(_C.externalData(*_values(autoUpdate=0), {RELATION_ID: workbook}))
    return serialize(root)


def _plot(plot: Plot, first: int, look: Look) -> Element:
    grouping = "stacked" if plot.stacked else "clustered" if plot.kind == "bar" else "standard"
    before, after = _values(grouping=grouping), []
    if plot.kind == "bar":
        before = [*_values(barDir="bar" if plot.horizontal else "col"), *before]
        after = _values(gapWidth=look.gap, overlap=100 if plot.stacked else None)
    elif plot.kind == "scatter":
        before = _values(scatterStyle="lineMarker")
    elif plot.is_round:
        before, after = [], _values(firstSliceAng=0, holeSize=look.hole if plot.kind == "doughnut" else None)
    series = (_C.ser(*_series(one, index, plot, look)) for index, one in enumerate(plot.series, first))
    axes = [] if plot.is_round else [*_values(axId=1), *_values(axId=2)]
    return _C(f"{plot.kind}Chart", *before, *_values(varyColors=plot.is_round), *series, *after, *axes)


def _series(series: Series, index: int, plot: Plot, look: Look) -> Iterator[Element]:
    def paint(number: int) -> list[Element]:
        if not look.colours:
            return []
        colour = look.colours[number % len(look.colours)]
        return [_line(colour, look.line_width) if plot.kind == "line" else _C.spPr(_fill(colour))]

    yield from _values(idx=index, order=index)
    yield from _cells("tx", series.name)
    if plot.is_round:
        slices = range(min(series.values.count, _MOST_SLICES) if look.colours else 0)
        yield from (_C.dPt(*_values(idx=number), *paint(number)) for number in slices)
    elif plot.kind == "scatter":
        yield from (_line(""), _C.marker(*_values(symbol="circle", size=7), *paint(index)))
    else:
        yield from paint(index)
        yield from _values(invertIfNegative=0 if plot.kind == "bar" else None)
        if plot.kind == "line":
            yield _C.marker(*_values(symbol="none"))
    if plot.labels:
        yield _labels(plot, "0%" if plot.is_round else series.values.number_format, look)
    yield from _cells("xVal" if plot.kind == "scatter" else "cat", series.categories)
    yield from _cells("yVal" if plot.kind == "scatter" else "val", series.values)
    yield from _values(smooth=0 if plot.kind in ("line", "scatter") else None)


def _labels(plot: Plot, number_format: str, look: Look) -> Element:
    labels = _C.dLbls(_C.numFmt(formatCode=number_format, sourceLinked="0"))
    if plot.is_round and look.slice_labels:
        labels.append(_text_look(_fill(look.slice_labels), b="1"))
    shown = {f"show{name}": name == ("Percent" if plot.is_round else "Val") for name in _SHOWN}
    labels.extend(_values(dLblPos="t" if plot.kind == "line" else None, **shown))
    return labels


def _cells(tag: str, cells: Cells | None) -> list[Element]:
    if cells is None:
        return []
    kind = "num" if cells.numeric else "str"
    source = _C(f"{kind}Ref", _C.f(cells.formula))
    if cells.texts:
        points = (_C.pt(_C.v(storable(text)), idx=str(index)) for index, text in enumerate(cells.texts) if text)
        code = [_C.formatCode(cells.number_format)] if cells.numeric else []
        source.append(_C(f"{kind}Cache", *code, *_values(ptCount=cells.count), *points))
    return [_C(tag, source)]


def _axis(axis: Axis, number: int, plot: Plot, look: Look) -> Element:
    """Return the axis of categories, which is number 1, or that of values."""
    of_values = number == 2
    is_numeric = of_values or plot.kind == "scatter"
    between = "midCat" if plot.kind == "area" and plot.stacked else "between"
    order = "maxMin" if plot.horizontal and not of_values else "minMax"  # the first row goes on top
    return _C(
        "valAx" if is_numeric else "catAx",
        *_values(axId=number),
        _C.scaling(*_values(orientation=order, min=axis.minimum)),
        *_values(delete=0, axPos="b" if of_values == plot.horizontal else "l"),
        *([_C.majorGridlines(_line(look.grid, 9525))] if of_values else []),
        *_title(axis.title, look.font_size or 10),
        _C.numFmt(formatCode=axis.number_format, sourceLinked=str(int(axis.follows_cells))),
        # Low labels stay clear of negative bars.
        *_values(majorTickMark="none", minorTickMark="none", tickLblPos="nextTo" if of_values else "low"),
        *([_line(look.axis_lines, 9525)] if of_values or look.axis_lines else []),
        *_values(crossAx=3 - number, crosses="max" if axis.at_far_end else "autoZero"),
        *_values(crossBetween=between if is_numeric else None),
    )


def _title(text: str, size: int) -> list[Element]:
    lines = (_A.p(_A.r(_A.rPr(sz=f"{size}00", b="1"), _A.t(line))) for line in storable(text).split("\n"))
    return [_C.title(_C.tx(_C.rich(_A.bodyPr(), *lines)), *_values(overlay=0))] if text else []


def _text_look(*children: Element, **attributes: str) -> Element:
    return _C.txPr(_A.bodyPr(), _A.p(_A.pPr(_A.defRPr(*children, **attributes))))


def _line(colour: str, width: int = 0) -> Element:
    return _C.spPr(_A.ln(_fill(colour) if colour else _A.noFill(), {"w": str(width)} if width else {}))


def _fill(colour: str) -> Element:
    return _A.solidFill(_A.srgbClr(val=colour))


def _values(**values: str | float | None) -> list[Element]:
    """Return an element such as `<c:delete val="0"/>` for each value that is not None."""
    given = ((name, int(value) if isinstance(value, bool) else value) for name, value in values.items())
    return [_C(name, val=str(value)) for name, value in given if value is not None]
