"""Applying an edit's options to a chart."""

import copy

from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts, paint
from buddy.office.ooxml.charting import colouring, markup
from buddy.office.ooxml.charting.markup import ROUND, all_series, assign, axes_of, ensure, kind_of, name_of, place
from buddy.office.ooxml.charting.options import AxisOptions, ChartOptions, Labels, SeriesOptions
from buddy.office.ooxml.charting.plots import Place, place_of, regroup
from buddy.office.ooxml.charts import CHART, settings
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.parts import setting
from buddy.office.ooxml.text.markup import remove


def check_editable(root: Element) -> None:
    if root.tag != CHART.chartSpace().tag:
        advice = "It can only be moved, sized or deleted here."
        raise DocumentError(f"That is one of Office's newer kinds of chart, such as a waterfall. {advice}")
    if not all_series(root):
        raise DocumentError("That chart has no series. Delete it, and make a new one.")


def change(root: Element, options: ChartOptions) -> None:
    """Change what the options name, and nothing else."""
    own = {_find(root, name): given for name, given in options.series.items()}
    series, had_second = all_series(root), len(markup.axes(root)) > 3
    regroup(root, {one: _goal(root, one, options, own.get(one, SeriesOptions())) for one in series})
    if kind_of(series[0].getparent()) == "pie" and series[1:] and options.kind:
        raise DocumentError("A pie shows one series. Give one column of numbers, or another kind.", "bad_arguments")
    chart = root.find("{*}chart")
    if options.title is not None:
        _set_title(chart, options.title, _font_size(root) + 4)
        assign(chart, autoTitleDeleted=not options.title)
    if options.legend == "none":
        paint.drop(chart, "legend")
    elif options.legend or (options.kind in ROUND and chart.find("{*}legend") is None and options.labels != "named"):
        assign(legend := ensure(chart, "legend"), legendPos=(options.legend or "b")[0], overlay=False)
        paint.drop(legend, "layout")
    if options.colors:
        _set_colours(series, options.colors)
    for one in series:
        _change_series(root, one, options, own.get(one, SeriesOptions()))
    _change_axes(root, options, is_second_new=not had_second)
    if options.size:
        _set_font_size(root, options.size)


def _find(root: Element, name: str) -> Element:
    named = {name_of(series): series for series in reversed(all_series(root))}
    loosely = (series for known, series in named.items() if known.casefold().split() == name.casefold().split())
    if (found := named.get(name, next(loosely, None))) is None:
        known = ", ".join(map(repr, reversed(named)))
        raise DocumentError(f"The chart has no series {name!r}. It has {known}.", "bad_arguments")
    return found


def _goal(root: Element, series: Element, options: ChartOptions, own: SeriesOptions) -> Place:
    now = place_of(root, series.getparent())
    kind = own.kind or options.kind or now.kind
    secondary = own.axis == "secondary" if own.axis else now.secondary and kind not in (*ROUND, "radar")
    stays = now.stacked if kind == now.kind or {kind, now.kind} <= {"column", "bar", "area"} else False
    # A line over stacked bars shows its own figures, not a running total.
    main = options.kind or kind_of(markup.plots(root)[0])
    if options.stacked is None or (kind == "line" and main != "line"):
        return Place(kind, secondary, stays)
    return Place(kind, secondary, options.stacked)


def _font_size(root: Element) -> int:
    return int(setting(root, "{*}txPr//{*}defRPr", "sz") or 1000) // 100


def _set_title(owner: Element, text: str, size: int) -> None:
    """Set the title of a chart or an axis. One that is there keeps its place and its font."""
    old = owner.find("{*}title")
    if not text:
        remove(old)
    elif old is None:
        place(owner, *charts.title_element(text, size))
    else:
        rich = old.find("{*}tx/{*}rich")
        if rich is None:  # it is automatic, or comes from a cell
            look = old.find("{*}txPr")
            rich = CHART.rich(*([paint.DRAW.bodyPr()] if look is None else look))
            remove(look)
            place(old, CHART.tx(rich))
        looks = [rich.find(path) for path in ("{*}p/{*}pPr", "{*}p/{*}r/{*}rPr")]
        paint.drop(rich, "p")
        for line in text.split("\n"):
            paragraph, run = ([] if one is None else [copy.deepcopy(one)] for one in looks)
            rich.append(paint.DRAW.p(*paragraph, paint.DRAW.r(*run, paint.DRAW.t(line))))


def _set_colours(series: list[Element], colours: list[str]) -> None:
    for index, one in enumerate(series):
        kind = kind_of(one.getparent()).removesuffix("3D")
        if kind in ROUND or (kind in ("column", "bar") and colours[1:] and not series[1:]):
            colouring.colour_points(one, colours)
        elif index < len(colours):
            colouring.colour_series(one, paint.fill(colours[index]))


def _change_series(root: Element, series: Element, options: ChartOptions, own: SeriesOptions) -> None:
    kind = kind_of(series.getparent())
    if own.color:
        colouring.colour_series(series, paint.fill(own.color))
    if (labels := options.labels if own.labels is None else own.labels) is not None:
        _set_labels(series, labels)
    code = own.number_format or (None if markup.is_secondary(root, series.getparent()) else options.number_format)
    for shown in series.findall("{*}dLbls") or series.getparent().findall("{*}dLbls"):
        if code and shown.find("{*}delete") is None:
            place(shown, markup.number_format(code))
    if (own.markers is not None or own.smooth is not None) and kind not in ("line", "scatter"):
        raise DocumentError(
            f"Only a line has markers or is smooth, and {name_of(series)!r} is {kind}.", "bad_arguments"
        )
    assign(series, smooth=own.smooth)
    if own.markers is not None:
        assign(ensure(series, "marker"), symbol="circle" if own.markers else "none", size=6)
        colouring.colour_markers(series, colouring.fill_of(series))
    if own.trendline is not None:
        paint.drop(series, "trendline")
    if own.trendline:
        if kind not in ("column", "bar", "line", "area", "scatter"):
            raise DocumentError(f"A {kind} chart takes no trendline.", "bad_arguments")
        line = paint.DRAW.ln(colouring.fill_of(series), paint.DRAW.prstDash(val="dash"), w="19050")
        place(series, CHART.trendline(CHART.spPr(line), *settings(trendlineType="linear", dispRSqr=0, dispEq=0)))


def _set_labels(series: Element, wanted: Labels) -> None:
    plot, labels = series.getparent(), ensure(series, "dLbls")
    if not wanted:
        labels[:] = settings(delete=True)
        return
    as_share = kind_of(plot).removesuffix("3D") in ROUND and wanted != "value"
    if as_share != (setting(labels, "{*}showPercent") == "1"):
        paint.drop(labels, "numFmt")
    paint.drop(labels, "delete", "dLbl")
    if labels.find("{*}numFmt") is None:
        code = "0%" if as_share else markup.cells(series, "val", "yVal").number_format
        place(labels, CHART.numFmt(formatCode=code, sourceLinked=str(int(code == "General"))))
    shown = ("Percent" if as_share else "Val", "CatName" if wanted == "named" else "")
    assign(labels, **{f"show{name}": name in shown for name in charts.SHOWN})
    if labels.find("{*}dLblPos") is None:
        assign(labels, dLblPos={"line": "t", "pie": "outEnd" if wanted == "named" else None}.get(kind_of(plot)))
    lies_over_bars = kind_of(plot) == "line" and plot.getparent().find("{*}barChart") is not None
    if lies_over_bars and labels.find("{*}spPr") is None:
        place(labels, CHART.spPr(paint.fill("background")))
    is_inside = (setting(plot, "{*}grouping") or "").lower().endswith("stacked") and plot.tag.endswith("barChart")
    if is_inside and labels.find("{*}txPr") is None:
        place(labels, charts.text_look(paint.fill("background")))


def _change_axes(root: Element, options: ChartOptions, *, is_second_new: bool) -> None:
    groups = {markup.is_secondary(root, plot): plot for plot in reversed(markup.plots(root))}
    first, second = (axes_of(root, groups[key]) if key in groups else [] for key in (False, True))
    if first[1:] and options.number_format and setting(groups[False], "{*}grouping") != "percentStacked":
        place(first[1], markup.number_format(options.number_format))
    if second[1:] and is_second_new:
        series = groups[True].find("{*}ser")
        codes = (one.number_format for name, one in options.series.items() if _find(root, name) is series)
        code = next(codes, None) or markup.cells(series, "val", "yVal").number_format
        place(second[1], CHART.numFmt(formatCode=code, sourceLinked=str(int(code == "General"))))
    for name, found in (("x_axis", first[:1]), ("y_axis", first[1:]), ("y2_axis", second[1:])):
        if (given := getattr(options, name)) is not None:
            if not found:
                advice = ' Put a series on it with "axis": "secondary".' * (name == "y2_axis")
                raise DocumentError(f"The chart has no {name}.{advice}", "bad_arguments")
            _change_axis(found[0], given, _font_size(root))
            if given.hidden is not None:
                _hide_axis(found[0], given.hidden, keeps_scale=bool(second) and name != "x_axis")


def _change_axis(axis: Element, options: AxisOptions, size: int) -> None:
    if options.title is not None:
        _set_title(axis, options.title, size)
    scaling = ensure(axis, "scaling")
    limits = ((scaling, "min", options.min), (scaling, "max", options.max), (axis, "majorUnit", options.step))
    for parent, name, value in limits:
        if value is not None and axis.tag.endswith("catAx"):
            raise DocumentError("The axis of categories has no min, max or step. That is y_axis.", "bad_arguments")
        if value == "auto":
            paint.drop(parent, name)
        elif value is not None:
            assign(parent, **{name: f"{value:.15g}"})
    if float(setting(scaling, "{*}min") or "-inf") >= float(setting(scaling, "{*}max") or "inf"):
        raise DocumentError("An axis's min must be less than its max.", "bad_arguments")
    if options.number_format:
        place(axis, markup.number_format(options.number_format))
    if options.gridlines is False:
        paint.drop(axis, "majorGridlines", "minorGridlines")
    elif options.gridlines and axis.find("{*}majorGridlines") is None:
        place(axis, CHART.majorGridlines(charts.faint_line()))


def _hide_axis(axis: Element, hidden: bool, *, keeps_scale: bool) -> None:
    """Hide or show an axis. If one of two axes of values were deleted, its series would take the other's scale."""
    assign(axis, delete=hidden and not keeps_scale)
    if hidden and keeps_scale:
        assign(axis, majorTickMark="none", minorTickMark="none", tickLblPos="none")
        place(axis, CHART.spPr(paint.DRAW.ln(paint.fill("none"))))
    elif not hidden and setting(axis, "{*}tickLblPos") == "none":
        assign(axis, tickLblPos="nextTo")


def _set_font_size(root: Element, size: float) -> None:
    if root.find("{*}txPr//{*}defRPr") is None:
        place(root, charts.text_look())
    in_title = set(root.iterfind("{*}chart/{*}title//*"))
    for look in root.iter("{*}defRPr", "{*}rPr"):
        look.set("sz", str(round(100 * size * (1.2 if look in in_title else 1))))
