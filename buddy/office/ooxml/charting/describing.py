"""A chart in words, for a preview and for the model."""

from buddy.office.ooxml.charting import markup
from buddy.office.ooxml.charting.plots import place_of
from buddy.office.ooxml.package import Element


def summary(root: Element) -> str:
    """Return the series with their kinds and axes, in the words that the operations take."""
    described = []
    for plot in markup.plots(root):
        kind, secondary, stacked = place_of(root, plot)
        names = ", ".join(repr(markup.name_of(series)) for series in plot.iterfind("{*}ser"))
        described.append(f"{'stacked ' * bool(stacked)}{kind} of {names}{' on the secondary axis' * secondary}")
    return "; ".join(described) or "a newer kind"


def figures(root: Element) -> list[str]:
    """Return a line for each series, with each of its figures after its category."""
    lines = []
    for series in markup.all_series(root):
        values, names = markup.cells(series, "val", "yVal").texts, markup.cells(series, "cat", "xVal").texts
        shown = ("" if (figure := markup.figure(text)) is None else f"{figure:.15g}" for text in values)
        points = (f"{names[at] if at < len(names) else at + 1} = {text}" for at, text in enumerate(shown))
        lines.append(f"{markup.name_of(series)}: {', '.join(points)}")
    return lines
