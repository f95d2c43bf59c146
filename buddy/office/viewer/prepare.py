"""Makes an Office file ready for the drawing library, which is stricter than our readers and calculates nothing."""

import contextlib
import re

from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.ooxml.archive import Archive, zipped
from buddy.office.ooxml.charting import markup
from buddy.office.ooxml.charts import read_plot
from buddy.office.ooxml.package import Element, parse, serialize
from buddy.office.ooxml.strict import transitional

DRAWN = ("docx", "pptx", "xlsx")
"""The kinds that the library draws."""
_CHART_PART = re.compile(r"/charts/chart[^/]*\.xml$")
_ROOM_FOR_LABELS = 0.15
"""As a share of the range of a chart's figures."""


def drawable(kind: str, data: bytes) -> bytes:
    Archive(data).check()
    if kind == "xlsx":
        from buddy.office.xlsx.results import with_results

        data = with_results(data)
        with contextlib.suppress(DocumentError), explaining_damage():  # a file that no editor takes can still be shown
            data = _with_hashes(data)
    parts = Archive(transitional(data))
    for name in list(filter(_CHART_PART.search, parts)):
        with contextlib.suppress(DocumentError), explaining_damage():
            _make_room_for_labels(chart := parse(parts[name]))
            parts[name] = serialize(chart)
    return zipped(parts)


def _with_hashes(data: bytes) -> bytes:
    """Show ### for each number that is too wide, as Excel does. The library would show some of its digits."""
    from buddy.office.xlsx.chart_values import refresh
    from buddy.office.xlsx.display import TOO_NARROW
    from buddy.office.xlsx.layout_check import numbers_too_wide
    from buddy.office.xlsx.workbook import Workbook

    book = Workbook(data)
    if not (found := [(sheet, cell) for sheet in book.sheets() for cell in numbers_too_wide(book, sheet)]):
        return data
    refresh(book, also_missing=True)  # or a chart would be drawn from the ###
    for sheet, cell in found:
        cell.kind, cell.content, sheet.modified = "str", f"<v>{TOO_NARROW}</v>", True
    return book.save()


def _make_room_for_labels(chart: Element) -> None:
    """Extend each automatic axis beyond its figures, since the library cuts off a label at the axis's end."""
    for axis in markup.axes(chart):
        plots = [plot for plot in markup.plots(chart) if markup.axes_of(chart, plot)[1:] == [axis]]
        described = list(map(read_plot, plots))
        figures = [markup.figures(series) for plot in plots for series in plot.iterfind("{*}ser")]
        is_plain = all(plot.kind in ("bar", "line") and not plot.stacked for plot in described)
        if not (is_plain and any(plot.labels for plot in described) and figures and all(figures)):
            continue
        low, high = min(map(min, figures)), max(map(max, figures))
        # Office starts an axis near the figures if they are within a sixth of each other, and otherwise at 0.
        from_zero = low < high * 5 / 6 or low == high or axis.find("{*}scaling/{*}min") is not None
        room = _ROOM_FOR_LABELS * (high - min(low, 0) if from_zero else high - low)
        if high > 0 and axis.find("{*}scaling/{*}max") is None and axis.find("{*}scaling/{*}logBase") is None:
            markup.assign(markup.ensure(axis, "scaling"), max=high + room)
