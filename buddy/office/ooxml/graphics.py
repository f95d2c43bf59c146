"""Charts, SmartArt and pictures, which Word files and slides store in the same way."""

import posixpath
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.ooxml.parts import Part, whole
from buddy.office.text.spans import marker, table

_LONGEST_SERIES = 100_000


def picture(names: Element | None, plain: bool) -> str:
    """`names` is the element that holds its description and its name."""
    return "[image]" if plain else marker("image", description(names))


def description(names: Element | None) -> str:
    given = (names.get(key, "") for key in ("descr", "alt", "title", "name")) if names is not None else ()
    return " ".join(next(filter(None, given), "").split())


def embedded(program: str, target: str) -> str:
    return marker("embedded object, not read", " ".join(filter(None, [program, posixpath.basename(target)])))


def chart(part: Part | None, plain: bool) -> Iterator[str]:
    """Its title, then the figures that were saved with it."""
    if part is None:
        yield "[The data of this chart cannot be read.]"
        return
    yield marker("chart", _title(part.root.find("chart/title")))
    if not plain and (axes := [text for axis in part.root.iterfind(".//plotArea/*/title") if (text := _title(axis))]):
        yield marker("axes", "; ".join(axes))
    tables = [table(_plot(plot)) for plot in part.root.iterfind(".//plotArea/*[ser]")]
    # Waterfalls, funnels and the other newer kinds keep their figures apart from the plot.
    tables += [table(map(_points, data.iterfind("*/lvl"))) for data in part.root.iterfind("chartData/data")]
    yield from [*filter(None, tables)] or ["[The data of this chart cannot be read.]"]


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
    """By position, since a blank has no point. Categories on several levels are joined, the outer one first."""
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


def smart_art(part: Part | None, plain: bool) -> str:
    """Its words, as an outline."""
    if part is None:
        return "" if plain else marker("SmartArt", "its words are missing from the file")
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
    return "\n".join(lines if plain else ["[SmartArt]", *lines])
