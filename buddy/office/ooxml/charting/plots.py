"""Moving series between plots, which is how a chart changes its kind, stacks its series or gains a second axis."""

import copy
from typing import NamedTuple

from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts, paint
from buddy.office.ooxml.charting import colouring, markup
from buddy.office.ooxml.charting.markup import ROUND, assign, axes, axes_of, axis_ids, kind_of, place, plots
from buddy.office.ooxml.charts import CHART, Axis, Look, Plot, settings
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.parts import setting
from buddy.office.ooxml.text.markup import remove

_COMBINING = ("area", "column", "line")
"""The kinds that can share a chart, from back to front."""
_STACKING = (*_COMBINING, "bar")
_KEPT = ("idx", "order", "tx", "dLbls", "cat", "val", "xVal", "yVal")
_GROUPINGS: dict[bool | str, str] = {False: "", True: "stacked", "percent": "percentStacked"}


class Place(NamedTuple):
    """What decides the plot that a series belongs in."""

    kind: str
    secondary: bool
    stacked: bool | str


def place_of(root: Element, plot: Element) -> Place:
    stacked = next((key for key, name in _GROUPINGS.items() if name == setting(plot, "{*}grouping")), False)
    return Place(kind_of(plot), markup.is_secondary(root, plot), stacked)


def regroup(root: Element, wanted: dict[Element, Place]) -> None:
    """Put each series in its place. Those that are there already stay as they are."""
    had = {plot: place_of(root, plot) for plot in plots(root)}
    if all(had[series.getparent()] == goal for series, goal in wanted.items()):
        return
    _check(set(wanted.values()))
    area, pairs = root.find("{*}chart/{*}plotArea"), {had[plot].secondary: axes_of(root, plot) for plot in had}
    homes = {goal: plot for plot, goal in had.items()}
    for series, goal in wanted.items():
        old = series.getparent()
        if had[old] != goal:
            if goal not in homes:
                homes[goal] = _new_plot(goal, old)
                homes[goal].extend(settings(axId=key)[0] for key in _axis_pair(root, pairs, goal, had[old]))
                plots(root)[-1].addnext(homes[goal])
            _move(series, homes[goal])
    remove(*(plot for plot in had if plot.find("{*}ser") is None))
    used = {key for plot in plots(root) for key in axis_ids(plot)}
    remove(*(axis for axis in axes(root) if setting(axis, "{*}axId") not in used))
    paint.drop(area.getparent(), "view3D", "floor", "sideWall", "backWall")
    if not used:
        paint.drop(area, "dTable")
    _sort(root)


def _check(goals: set[Place]) -> None:
    kinds = {goal.kind for goal in goals}
    if len(kinds) > 1 and not kinds <= set(_COMBINING):
        problem = f"One chart cannot mix {' and '.join(sorted(kinds))}: only column, line and area combine."
    elif not kinds <= {*_STACKING, *ROUND, "scatter", "radar"}:
        problem = f"Give a kind too, since a {kinds.pop()} chart cannot be rearranged as it is."
    elif all(goal.secondary for goal in goals):
        problem = "Leave at least one series on the primary axis."
    elif kinds & {*ROUND, "radar"} and any(goal.secondary for goal in goals):
        problem = f"A {kinds.pop()} chart has no secondary axis."
    elif any(goal.stacked and goal.kind not in _STACKING for goal in goals):
        problem = f"A {kinds.pop()} chart cannot be stacked."
    else:
        return
    raise DocumentError(problem, "bad_arguments")


def _described(goal: Place) -> Plot:
    return Plot(goal.kind.replace("column", "bar"), (), goal.kind == "bar", bool(goal.stacked))


def _new_plot(goal: Place, like: Element) -> Element:
    plot = charts.plot_element(_described(goal), 0, Look(gap=int(setting(like, "{*}gapWidth") or Look.gap)))
    paint.drop(plot, "axId")
    assign(plot, grouping=_GROUPINGS[goal.stacked] or None, marker=True if goal.kind == "line" else None)
    if (labels := like.find("{*}dLbls")) is not None:  # they stand for each series that has none of its own
        for series in like.iterfind("{*}ser"):
            if series.find("{*}dLbls") is None:
                place(series, copy.deepcopy(labels))
    return plot


def _axis_pair(root: Element, pairs: dict[bool, list[Element]], goal: Place, old: Place) -> list[str]:
    """Return the ids of the axes for a new plot, which are made or turned if need be."""
    if goal.kind in ROUND:
        return []
    pair = pairs.get(goal.secondary) or []
    if len(pair) < 2 or _family(goal.kind) != _family(old.kind):
        pair = pairs[goal.secondary] = _new_axes(root, goal, pair)
    if (goal.stacked == "percent") != (old.stacked == "percent"):
        paint.drop(markup.ensure(pair[1], "scaling"), "min", "max")
        paint.drop(pair[1], "majorUnit")
        place(pair[1], markup.number_format("0%" if goal.stacked == "percent" else "General"))
    if goal.kind == "column":
        assign(pair[1], crossBetween="between")  # or the outer bars would be cut in half
    return [setting(axis, "{*}axId") or "" for axis in pair]


def _family(kind: str) -> str:
    """Return a name that is the same for the kinds whose axes are alike."""
    flat = kind.removesuffix("3D")
    return "column" if flat in _COMBINING else flat


def _new_axes(root: Element, goal: Place, old: list[Element]) -> list[Element]:
    first = 1 + max((int(key) % 2**30 for axis in axes(root) for key in axis_ids(axis)), default=0)
    pair = [charts.axis_element(Axis(), number, _described(goal), Look()) for number in (1, 2)]
    for number, axis in enumerate(pair):
        assign(axis, axId=first + number, crossAx=first + 1 - number)
    if goal.secondary:
        assign(pair[0], delete=True)
        assign(pair[1], axPos="t" if goal.kind == "bar" else "r")
        paint.drop(pair[1], "majorGridlines")
    assign(pair[1], crosses="max" if goal.secondary != (goal.kind == "bar") else None)
    for axis, before in zip(pair, old, strict=False):
        for kept in list(before.iterchildren("{*}delete", "{*}title", "{*}numFmt", "{*}txPr")):
            place(axis, kept)
        for body in axis.iterfind("{*}title//{*}bodyPr"):
            body.attrib.pop("rot", None)
    for limit in list(old[1].iterfind("{*}scaling/*")) if old[1:] else ():
        place(pair[1].find("{*}scaling"), limit)
    last = [*plots(root), *(axes(root) if goal.secondary else ())][-1]
    last.addnext(pair[1])
    last.addnext(pair[0])
    return pair


def _move(series: Element, plot: Element) -> None:
    """Move a series to another plot, with its colour, and without what the schema does not allow there."""
    old, kind, fill = kind_of(series.getparent()), kind_of(plot), colouring.fill_of(series)
    markup.append(plot, series)
    remove(*series.findall("{*}dLbls//{*}dLblPos"))  # PowerPoint refuses a position that the plot does not have
    if kind == "line" and series.find("{*}dLbls/{*}showVal") is not None:
        assign(series.find("{*}dLbls"), dLblPos="t")
    if old == kind or {old, kind} in ({"column", "bar"}, set(ROUND)):
        return
    kept = (*_KEPT, *(() if kind in (*ROUND, "radar") else ("trendline",)))
    remove(*(child for child in series if local_name(child) not in kept))
    for names in (("cat", "xVal"), ("val", "yVal")):
        for source in series.iterchildren(*(f"{{*}}{name}" for name in names)):
            source.tag = CHART(names[kind == "scatter"]).tag
    if kind in ROUND:
        return
    for labels in series.iterfind("{*}dLbls") if old.removesuffix("3D") in ROUND else ():
        paint.drop(labels, "dLbl", "numFmt", "txPr", "showLeaderLines", "leaderLines", "extLst")
        if setting(labels, "{*}showPercent") == "1":
            assign(labels, showPercent=False, showVal=True)
    if kind in colouring.STROKED:
        place(series, CHART.spPr(paint.DRAW.ln(paint.fill("none"), w="28575")))
        place(series, CHART.marker(*settings(symbol="none" if kind == "radar" else "circle", size=6)))
    assign(series, invertIfNegative=0 if "bar" in plot.tag else None, smooth=0 if kind in ("line", "scatter") else None)
    colouring.colour_series(series, fill)


def _sort(root: Element) -> None:
    """Put the primary plots first, and lines over bars, as Office stores them."""

    def depth(plot: Element) -> tuple[bool, int]:
        kind = kind_of(plot)
        return markup.is_secondary(root, plot), _COMBINING.index(kind) if kind in _COMBINING else 0

    area = plots(root)[0].getparent()
    ordered = sorted(plots(root), key=depth)
    for position, plot in enumerate(ordered, len(area.findall("{*}layout"))):
        area.insert(position, plot)
