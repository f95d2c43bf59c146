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
from buddy.office.ooxml.parts import Part, whole
from buddy.office.text.spans import NORMAL, Look

_LONGEST_SERIES = 100_000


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
        yield Paragraph([Marker("chart", _title(part.root.find("chart/title")))])
        if axes := [text for axis in part.root.iterfind(".//plotArea/*/title") if (text := _title(axis))]:
            yield remark("axes", "; ".join(axes))
        tables += (list(_plot(plot)) for plot in part.root.iterfind(".//plotArea/*[ser]"))
        # Waterfalls, funnels and the other newer kinds keep their figures apart from the plot.
        tables += (list(map(_points, data.iterfind("*/lvl"))) for data in part.root.iterfind("chartData/data"))
    filled: list[Node] = [Table(rows) for rows in tables if any(map(any, rows))]
    yield from filled or [Paragraph([Marker("The data of this chart cannot be read.")])]


def _title(title: Element | None) -> str:
    if title is None:
        return ""
    lines = ["".join(text.text or "" for text in line.iter("t")) for line in title.iterfind("tx//p")]
    return "\n".join(lines) or title.findtext("tx//v", "")


def _plot(plot: Element) -> Iterator[list[str]]:
    headings = None
    for series in plot.iterfind("ser"):
        name = series.findtext("tx//v", "")
        categories = _points(series.find("cat")) or _points(series.find("xVal"))
        if headings is None or (categories and categories != headings):
            yield ["", *(headings := categories)]
        yield [name, *map(_figure, _points(series.find("val")) or _points(series.find("yVal")))]
        if sizes := _points(series.find("bubbleSize")):
            yield [f"{name} (size)", *map(_figure, sizes)]


def _points(source: Element | None) -> list[str]:
    """Return the points by position, since a blank has none. Categories on several levels are joined, outer first."""
    found: dict[int, str] = {}
    for point in source.iter("pt") if source is not None else ():
        if 0 <= (index := whole(point.get("idx"))) < _LONGEST_SERIES:
            found[index] = f"{point.findtext('v') or point.text or ''} {found.get(index, '')}".strip()
    return [found.get(index, "") for index in range(max(found, default=-1) + 1)]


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
