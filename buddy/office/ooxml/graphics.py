"""Charts, SmartArt and pictures, which Word files and slides store in the same way."""

import posixpath
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.blocks import (
    Marker,
    Node,
    Paragraph,
    Table,
    aside,
    remark,
)
from buddy.office.ooxml import charts
from buddy.office.ooxml.parts import Part, whole
from buddy.office.text.spans import NORMAL, Look


def description(names: Element | None) -> str:
    """Return what a drawing is said to show, or else its name, from the element that holds both."""
    given = (names.get(key, "") for key in ("descr", "alt", "title", "name")) if names is not None else ()
    return " ".join(next(filter(None, given), "").split())


def embedded(program: str, target: str, look: Look = NORMAL) -> Marker:
    return Marker("embedded object, not read", " ".join(filter(None, [program, posixpath.basename(target)])), look)


def chart(part: Part | None) -> Iterator[Node]:
    """Yield a chart's title, then the figures that were saved with it."""
    tables: list[list[list[str]]] = []
    if part is not None:
        found = charts.read(part.root)
        yield Paragraph([Marker("chart", found.title)])
        if axes := [axis.title for axis in found.axes if axis.title]:
            yield remark("axes", "; ".join(axes))
        tables += (list(_rows(plot)) for plot in found.plots)
        # Waterfalls, funnels and the other newer kinds keep their figures apart from the plot.
        tables += ([list(cells.texts) for cells in data] for data in found.loose_data)
    filled: list[Node] = [Table(rows) for rows in tables if any(map(any, rows))]
    yield from filled or [Paragraph([Marker("The data of this chart cannot be read.")])]


def _rows(plot: charts.Plot) -> Iterator[list[str]]:
    headings = None
    for series in plot.series:
        name = series.name.texts[0] if series.name and series.name.texts else ""
        categories = list(series.categories.texts) if series.categories else []
        if headings is None or (categories and categories != headings):
            yield ["", *(headings := categories)]
        yield [name, *map(_figure, series.values.texts)]
        if series.sizes and series.sizes.texts:
            yield [f"{name} (size)", *map(_figure, series.sizes.texts)]


def _figure(text: str) -> str:
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text


def smart_art(part: Part | None) -> Paragraph:
    """Return a diagram's words as an outline."""
    if part is None:
        return remark("SmartArt", "its words are missing from the file")
    words = {
        point.get("modelId", ""): " ".join("".join(t.text or "" for t in p.iter("t")) for p in point.iterfind("t/p"))
        for point in part.root.iterfind("ptLst/pt")
    }
    children: dict[str, list[str]] = {}
    for link in sorted(part.root.iterfind("cxnLst/cxn"), key=lambda link: whole(link.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            children.setdefault(link.get("srcId", ""), []).append(link.get("destId", ""))

    def outline(point: str, depth: int) -> Iterator[str]:
        if (text := words.pop(point, None)) is not None:
            if text := text.strip():
                yield f"{'  ' * depth}- {text}"
            for child in children.get(point, ()):
                yield from outline(child, depth + bool(text))

    nested = {child for below in children.values() for child in below}
    tops_first = sorted(words, key=lambda point: point in nested)
    lines = [line for point in tops_first for line in outline(point, 0)]
    return Paragraph([aside(Marker("SmartArt"), "\n"), "\n".join(lines)])
