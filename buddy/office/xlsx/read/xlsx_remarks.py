"""What a sheet of an xlsx file holds besides its cells. Whatever is not understood is named as not read."""

import html
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from buddy.office.ooxml.package import Link, Package, local_name
from buddy.office.xlsx.read.book import Remark
from buddy.office.xlsx.read.xlsx_strings import string_of
from buddy.office.xlsx.references import Area

# These hold no content, or none that another part does not give.
_PASSED_OVER = {"printerSettings", "hyperlink", "ctrlProp", "customProperty", "wsSortMap", "namedSheetView"}
OUT_OF_DATE = "Not refreshed since its source changed"
"""What a pivot cache has for `refreshedBy`, and its table for `tag`, until Excel refreshes it and names its user."""
_PRINT_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[A-Z])')
_CONTROL = re.compile(r'<v:shape\b(?:(?!</v:shape>).)*?ObjectType="(\w+)".*?</v:shape>', re.DOTALL)


def relation_id(element: Element) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def remarks_on(package: Package, name: str, frame: Element) -> Iterator[Remark]:
    relations = package.links(name)
    threads = {
        remark.place
        for part in package.related(name, "threadedComment")
        for remark in _safely(package, "threadedComment", part)
    }
    for kind, target in relations.values():
        if kind not in _PASSED_OVER:
            # Excel repeats each thread as a note, for older versions of itself.
            yield from (one for one in _safely(package, kind, target) if kind != "comments" or one.place not in threads)
    yield from _in_frame(frame, relations)


def _safely(package: Package, kind: str, name: str) -> list[Remark]:
    try:
        return list(_in_part(package, kind, name))
    except Exception:  # no flaw in a drawing or a note is worth the sheet's data
        return [Remark("Not read", f"a damaged part ({kind})")]


def _in_part(package: Package, kind: str, name: str) -> Iterator[Remark]:
    match kind:
        case "comments":
            for note in package.read_xml(name).iterfind("{*}commentList/*"):
                yield Remark("Note", "".join(map(string_of, note.findall("{*}text"))), Area.parse(note.get("ref", "")))
        case "threadedComment":
            for note in package.read_xml(name).iterfind("{*}threadedComment"):
                yield Remark("Comment", note.findtext("{*}text", ""), Area.parse(note.get("ref", "")))
        case "table":
            table = package.read_xml(name)
            yield Remark("Table", table.get("displayName", ""), Area.parse(table.get("ref", "")))
        case "pivotTable":
            pivot = package.read_xml(name)
            for place in pivot.iterfind("{*}location"):
                yield Remark("Pivot table", pivot.get("name", ""), area := Area.parse(place.get("ref", "")))
                if _is_out_of_date(package, name):
                    yield Remark("Caution", f"the pivot table at {area} is out of date until Excel refreshes it")
        case "drawing":
            yield from _drawing(package, name)
        case "vmlDrawing":
            yield from _controls(package.read(name).decode(errors="replace"))
        case "image":
            yield Remark("Picture", "a background, or an embedded object's icon")
        case _:
            yield Remark("Not read", kind)


def _is_out_of_date(package: Package, pivot: str) -> bool:
    mark = f'="{OUT_OF_DATE}"'.encode()
    caches = package.related(pivot, "pivotCacheDefinition")
    return mark in package.read(pivot) and any(b"refreshedBy" + mark in package.read(cache) for cache in caches)


def stale_pivots(package: Package, sheet: str) -> list[str]:
    """Return the ranges of a sheet's pivot tables that are out of date."""
    stale = (package.read_xml(part) for part in package.related(sheet, "pivotTable") if _is_out_of_date(package, part))
    return [place.get("ref", "") for pivot in stale for place in pivot.iterfind("{*}location")]


def _drawing(package: Package, name: str) -> Iterator[Remark]:
    relations = package.links(name)
    for anchor in package.read_xml(name):
        row, column = (int(anchor.findtext(f".//{{*}}from/{{*}}{axis}", "0")) + 1 for axis in ("row", "col"))
        for label, text in _shapes(anchor, package, relations):
            yield Remark(label, text, Area(row, column, row, column))


def _shapes(parent: Element, package: Package, relations: dict[str, Link]) -> Iterator[tuple[str, str]]:
    for shape in parent:
        about = shape.find(".//{*}cNvPr")
        name = "" if about is None else about.get("descr") or about.get("name", "")
        match local_name(shape):
            case "sp" if shape.find(".//{*}compatExt") is not None:
                pass  # a form control's twin
            case "sp" | "cxnSp":
                yield ("Text box", words) if (words := _words(shape)) else ("Shape", name)
            case "pic":
                yield "Picture", name
            case "graphicFrame" if (chart := shape.find(".//{*}chart")) is not None:
                yield "Chart", _chart(package.read_xml(relations[relation_id(chart)].target))
            case "graphicFrame" if (diagram := shape.find(".//{*}relIds")) is not None:
                [data] = [value for key, value in diagram.items() if key.endswith("}dm")]
                yield "Diagram", _words(package.read_xml(relations[data].target))
            case "graphicFrame" | "contentPart":
                yield "Not read", name or local_name(shape)
            case "AlternateContent":
                yield from _shapes(shape[0], package, relations)
            case _:
                yield from _shapes(shape, package, relations)


def _words(element: Element) -> str:
    def piece(node: Element) -> str:
        return node.text or "" if local_name(node) == "t" else "\n" * (local_name(node) == "br")

    return "\n".join("".join(map(piece, line.iter())) for line in element.iterfind(".//{*}p")).strip()


def _chart(root: Element) -> str:
    from buddy.office.ooxml import charts

    chart = charts.read(root)
    kinds, titles = [plot.kind for plot in chart.plots], [f'"{chart.title}"'] * bool(chart.title)
    sources = dict.fromkeys(source.text for source in root.iterfind(".//{*}f") if source.text)
    return " ".join([*kinds, *titles, "of", ", ".join(sources) or "its own data"])


def _controls(drawing: str) -> Iterator[Remark]:
    """Yield the buttons and tick boxes. They are found by pattern, since this part is seldom well-formed XML."""
    for control in _CONTROL.finditer(drawing):
        if control[1] != "Note":
            box = re.search(r"<v:textbox.*?</v:textbox>", control[0], re.DOTALL)
            words = html.unescape(re.sub(r"<[^>]*>", "", box[0] if box else ""))
            state = (
                ("☑" if "Checked>1<" in control[0] else "☐")
                if control[1] in ("Checkbox", "Radio")
                else f"{control[1]}:"
            )
            corner = re.search(r"Anchor>\s*(\d+),\s*\d+,\s*(\d+)", control[0])
            place = Area(*(int(corner[2]) + 1, int(corner[1]) + 1) * 2) if corner else None
            yield Remark("Control", f"{state} {words}", place)


def _in_frame(frame: Element, relations: dict[str, Link]) -> Iterator[Remark]:
    for link in frame.iterfind("{*}hyperlinks/*"):
        address = relations[relation_id(link)].target if relation_id(link) in relations else ""
        yield link_remark(address, link.get("location", ""), _first_area(link.get("ref", "")))
    drop_downs: dict[str, list[str]] = defaultdict(list)
    for rule in frame.iterfind(".//{*}dataValidation[@type='list']"):
        choices = "".join(text for source in rule.iterfind("{*}formula1") for text in source.itertext())
        drop_downs[choices].append(rule.get("sqref") or rule.findtext("{*}sqref", ""))
    for choices, cells in drop_downs.items():
        yield Remark("Drop-down", f"{' '.join(cells)} from {choices}")
    if coloured := " ".join(rules.get("sqref", "") for rules in frame.iterfind("{*}conditionalFormatting")).split():
        yield Remark("Conditional formats", textwrap.shorten(" ".join(dict.fromkeys(coloured)), 200, placeholder=" …"))
    for margin in frame.iterfind("{*}headerFooter/*"):
        yield from margin_remarks("Header" if "Header" in local_name(margin) else "Footer", margin.text or "")


def link_remark(address: str, anchor: str, place: Area | None) -> Remark:
    """Return the remark for a link. Excel keeps what follows the # apart from the address."""
    return Remark("Link", "#".join(filter(None, (address, anchor))), place, (address, anchor))


def margin_remarks(label: str, code: str) -> Iterator[Remark]:
    """Yield the words of a page's header or footer, if it has any."""
    code = code.replace("&G", "(picture)").replace("&P", "(page number)").replace("&N", "(number of pages)")
    if words := _PRINT_CODE.sub(" ", code).strip():
        yield Remark(label, words)


def _first_area(places: str) -> Area | None:
    try:
        return Area.parse(places.partition(" ")[0])
    except ValueError:
        return None
