"""A new chart for a deck or a Word file."""

from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts
from buddy.office.ooxml.charting.changes import change
from buddy.office.ooxml.charting.markup import ROUND
from buddy.office.ooxml.charting.options import AxisOptions, ChartOptions
from buddy.office.ooxml.charting.table import Column, DataTable
from buddy.office.ooxml.charts import Axis, Chart, Look, Plot
from buddy.office.ooxml.package import Element, parse

ACCENTS = tuple(f"accent{number}" for number in range(1, 7))
_MOST_LABELS = 16


def look_in_prose(font_size: int) -> Look:
    return Look(ACCENTS, font_size=font_size, title_size=font_size + 2, slice_labels="background", line_width=28575)


def new_chart(table: DataTable, options: ChartOptions, look: Look, workbook_link: str = "") -> Element:
    """Return a chart's XML. Where there is room, its points show their figures."""
    kind, count = options.kind or "column", len(table.columns)
    figures = _figures([one for one in table.columns if not (own := options.series.get(one.name)) or not own.axis])
    if kind in ROUND and (min(figures, default=0) < 0 or not any(figures)):
        raise DocumentError("A pie or a doughnut takes positive numbers.", "bad_arguments")
    if kind == "scatter" and isinstance(table.categories[0], str):
        raise DocumentError("The first column of a scatter chart must hold numbers.", "bad_arguments")
    has_bars = kind in ("column", "bar")
    is_roomy = len(table.categories) * count <= _MOST_LABELS * (2 if options.stacked else 1)
    is_roomy &= not any(own.kind or own.axis for own in options.series.values())  # or the labels would collide
    labelled = kind in ROUND or (is_roomy and (has_bars or (kind == "line" and count == 1)))
    plot = Plot(kind.replace("column", "bar"), table.series(), horizontal=kind == "bar", labels=kind in ROUND)
    axes = [] if kind in ROUND else [Axis(), _value_axis(kind, table.columns[0], figures or [0])]
    root = parse(
        charts.write(Chart([plot], options.title or "", axes, kind in ROUND or count > 1), look, workbook_link)
    )
    usual: dict[str, object] = {"labels": labelled} if labelled and options.labels is None else {}
    if usual and has_bars and not (options.y_axis or options.series):
        usual["y_axis"] = AxisOptions(hidden=True, gridlines=False)  # each bar says its own figure
    second = [one for one in table.columns if (own := options.series.get(one.name)) and own.axis == "secondary"]
    if second and second[0].number_format != "General" and not options.y2_axis and _figures(second):
        usual["y2_axis"] = AxisOptions(number_format=_value_axis("line", second[0], _figures(second)).number_format)
    usual |= _line_above_columns(table, options)
    change(root, options.model_copy(update=usual))
    return root


def _line_above_columns(table: DataTable, options: ChartOptions) -> dict[str, object]:
    """Return the options that lift a second axis's line clear of a few columns, so that both can show their figures."""
    *columns, last = table.columns
    own, heights, line = options.series.get(last.name), _figures(columns), _figures([last])
    is_combined = options.kind == "column" and own and (own.kind, own.axis) == ("line", "secondary")
    is_open = options.labels is None and not (options.y_axis or options.y2_axis or options.stacked)
    is_roomy = len(options.series) == 1 and 0 < len(heights) <= _MOST_LABELS and min(heights) >= 0 < max(heights)
    if not (is_combined and is_open and is_roomy and line):
        return {}
    # The columns take the lower three fifths, and the line a band above them, in which a small change stays small.
    band = max(max(line) - min(line), max(map(abs, line)) / 4) or 1
    return {
        "labels": True,
        "y_axis": AxisOptions(min=0, max=max(heights) / 0.6, hidden=True, gridlines=False),
        "y2_axis": AxisOptions(min=max(line) - 5.3 * band, max=max(line) + 0.6 * band, hidden=True),
    }


def _figures(columns: list[Column]) -> list[float]:
    return [figure for column in columns for figure in column.figures if figure is not None]


def _value_axis(kind: str, first: Column, figures: list[float]) -> Axis:
    code, is_line = first.number_format, kind in ("line", "scatter")
    spread = max(figures) - min(figures) if is_line else max(map(abs, figures))
    decimals = code.partition(".")[2].count("0")
    # Over a narrow range the ticks fall between the figures, and rounding would mislabel them.
    if kind != "radar" and code != "General" and spread * 10 ** (decimals + 2 * ("%" in code)) < 10:
        code = f"#,##0.{'0' * (decimals + 1)}" + "%" * ("%" in code)
    from_zero = not is_line and min(figures) >= 0  # Office would cut bars short, and overstate differences
    return Axis("", code, follows_cells=False, minimum=0 if from_zero else None, at_far_end=kind == "bar")
