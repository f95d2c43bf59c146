"""Giving a chart other series, each in the look of the one that it replaces."""

import copy
from collections.abc import Sequence
from dataclasses import replace

from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts, paint
from buddy.office.ooxml.charting import colouring, markup
from buddy.office.ooxml.charting.markup import ROUND, all_series, assign, axes, axes_of, kind_of, name_of, plots
from buddy.office.ooxml.charting.table import DataTable
from buddy.office.ooxml.charts import CHART, Series
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.parts import setting, whole
from buddy.office.ooxml.text.markup import remove

_DATE_SETTINGS = ("baseTimeUnit", "majorUnit", "majorTimeUnit", "minorUnit", "minorTimeUnit")


def set_series(root: Element, new: Sequence[Series]) -> None:
    """Replace the series. Each takes the look of the old one of its name, or else of the next that is left over."""
    old = all_series(root)
    if root.find("{*}pivotSource") is not None:
        raise DocumentError("That is a pivot chart, which shows what its pivot table does. Change the table.")
    if kind_of(old[0].getparent()) in ("bubble", "stock"):
        raise DocumentError("The numbers of a bubble or stock chart cannot be replaced. Make a new chart.")
    matched = _matches(old, [" ".join(series.name.texts) if series.name else "" for series in new])
    targets = [_another(root) if one is None else one for one in matched]
    remove(*(one for one in old if one not in targets))
    if new[1:] and not old[1:] and root.find("{*}chart/{*}title/{*}tx") is None:
        # An automatic title names an only series. With several, Office would print "Chart Title".
        paint.drop(root.find("{*}chart"), "title")
        assign(root.find("{*}chart"), autoTitleDeleted=True)
    for position, (target, series) in enumerate(zip(targets, new, strict=True)):
        assign(target, order=position)
        _fill(target, series)
    _tidy(root)


def in_old_formats(root: Element, table: DataTable) -> DataTable:
    """Return the table with the number formats of the series that it replaces, where it has none of its own."""
    matched = _matches(all_series(root), [column.name for column in table.columns])
    columns = [
        replace(column, number_format=markup.cells(old, "val", "yVal").number_format)
        if old is not None and column.number_format == "General"
        else column
        for column, old in zip(table.columns, matched, strict=True)
    ]
    return replace(table, columns=columns)


def _matches(old: list[Element], names: list[str]) -> list[Element | None]:
    """Return for each name the series that has it, or else the next that is left over."""
    by_name = {name_of(one): one for one in reversed(old)}
    same = [by_name.pop(name, None) for name in names]
    spare = (one for one in old if one not in same)
    return [next(spare, None) if one is None else one for one in same]


def _another(root: Element) -> Element:
    """Add a series like the last on the primary axes, in a colour that no other has."""
    series = all_series(root)
    model = [one for one in series if not markup.is_secondary(root, one.getparent())][-1]
    twin = markup.append(model.getparent(), copy.deepcopy(model))
    index = 1 + max(whole(setting(one, "{*}idx")) for one in series)
    assign(twin, idx=index, order=index)
    paint.drop(twin, "trendline", "errBars", "extLst")
    remove(*twin.findall("{*}dLbls/{*}dLbl"))
    if kind_of(model.getparent()) not in ROUND:
        taken = {colouring.fill_of(one)[0].get("val") for one in series}
        fills = [colouring.accent(index + step) for step in range(6)]
        colouring.colour_series(twin, next((fill for fill in fills if fill[0].get("val") not in taken), fills[0]))
    return twin


def _fill(element: Element, series: Series) -> None:
    old, values = markup.cells(element, "val", "yVal"), series.values
    tags = ("tx", "xVal", "yVal") if kind_of(element.getparent()) == "scatter" else ("tx", "cat", "val")
    paint.drop(element, *tags)
    for tag, cells in zip(tags, (series.name, series.categories, values), strict=True):
        for source in charts.cells_element(tag, cells):
            markup.place(element, source)
    for point in [*element.iterfind("{*}dPt"), *element.iterfind("{*}dLbls/{*}dLbl")]:
        index = whole(setting(point, "{*}idx"))
        if index >= values.count:
            remove(point)
        elif _figure_at(old, index) != _figure_at(values, index) and point.find("{*}tx") is not None:
            paint.drop(point, "tx", "extLst")  # its typed text spoke of the old figure
    for extension in element.findall("{*}extLst/{*}ext"):  # these hold more copies of the old cells
        if extension.find(".//{*}f") is not None:
            remove(extension)
    for switch in element.iter("{*}showDataLabelsRange"):
        if switch.get("val") == "1":
            switch.set("val", "0")
            assign(next(switch.iterancestors("{*}dLbl", "{*}dLbls")), showVal=True)


def _figure_at(cells: charts.Cells, index: int) -> float | None:
    return markup.figure(cells.texts[index]) if index < len(cells.texts) else None


def _tidy(root: Element) -> None:
    remove(*(plot for plot in plots(root) if plot.find("{*}ser") is None))
    used = {key for plot in plots(root) for key in markup.axis_ids(plot)}
    remove(*(axis for axis in axes(root) if setting(axis, "{*}axId") not in used))
    for plot in plots(root):
        remove(*(one for one in plot.findall("{*}extLst/{*}ext") if one.find(".//{*}ser") is not None))  # filtered out
        for axis in axes_of(root, plot)[:1]:
            if local_name(axis) == "dateAx" and not markup.cells(plot.find("{*}ser"), "cat").numeric:
                axis.tag = CHART.catAx().tag
                paint.drop(axis, *_DATE_SETTINGS)
                paint.drop(axis.find("{*}scaling"), "min", "max")


def free_limits(root: Element) -> bool:
    """Remove the fixed ends of axes that would cut the figures off, and tell whether there were any."""
    passed: list[Element] = []
    for plot in plots(root):
        columns = [markup.figures(series) for series in plot.iterfind("{*}ser")]
        grouping = setting(plot, "{*}grouping")
        totals = [sum(row) for row in zip(*columns, strict=False)]
        figures = totals if grouping == "stacked" else [figure for column in columns for figure in column]
        for axis in axes_of(root, plot)[1:] if figures and grouping != "percentStacked" else ():
            passed += (end for end in axis.iterfind("{*}scaling/{*}max") if float(end.get("val")) < max(figures))
            passed += (end for end in axis.iterfind("{*}scaling/{*}min") if float(end.get("val")) > min(figures))
    for end in dict.fromkeys(passed):
        paint.drop(end.getparent().getparent(), "majorUnit")
        remove(end)
    return bool(passed)
