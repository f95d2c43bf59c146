"""A slide's shapes with their ids, kinds, boxes and looks, for `read_file` with `formats`."""

from collections.abc import Iterator

from buddy.office.ooxml import charts, graphics
from buddy.office.ooxml.charting import describing
from buddy.office.ooxml.package import Element, Package
from buddy.office.ooxml.paint import CENTIMETRE, POINT, THEME_COLOURS, fill_name
from buddy.office.ooxml.parts import setting, whole
from buddy.office.ooxml.text.emphasis import analyse, listed
from buddy.office.ooxml.text.marked import marked
from buddy.office.ooxml.text.markup import A, P
from buddy.office.ooxml.text.numbers import TAGS, numbered_in
from buddy.office.ooxml.text.runs import text_of
from buddy.office.pptx.box import Box
from buddy.office.pptx.connectors import attachments
from buddy.office.pptx.layout_check import findings
from buddy.office.pptx.measuring import TextFrame, table_box
from buddy.office.pptx.slide import Shape, Slide


def of_deck(package: Package, part: str) -> Iterator[str]:
    """Yield the size of the slides, and the theme of this one."""
    slide = Slide(package, part)
    width, height = (f"{side * POINT / CENTIMETRE:.1f}" for side in slide.size[2:])
    yield f"[Slides: {width} x {height} cm. A box is left, top, width and height, in percent. ¶ numbers a paragraph.]"
    colours = ", ".join(f"{name} #{slide.rgb(name)}" for name in THEME_COLOURS)
    paths = {"headings": f"{A}majorFont/{A}latin", "text": f"{A}minorFont/{A}latin", "Chinese": f"{A}minorFont/{A}ea"}
    fonts = (f"{use} in {font}" for use, at in paths.items() if (font := setting(slide.theme, f".//{at}", "typeface")))
    yield f"[Theme: {'; '.join([colours, *fonts])}]"


def of_slide(package: Package, part: str) -> Iterator[str]:
    slide = Slide(package, part)
    layout = slide.base.name if slide.base else ""
    background = fill_name(slide.root.find(f"{P}cSld/{P}bg/{P}bgPr"))
    yield f"[Layout: {layout or 'unnamed'}{f'; background {background}' * bool(background)}. Shapes, back to front:]"
    numbers = {one: number for kind in TAGS for number, one in enumerate(numbered_in(slide.root, kind), 1)}
    numbers |= {one: number for number, one in enumerate(charts.references(slide.root), 1)}
    for shape in slide.all_shapes():
        indent = "  " * sum(1 for _ in shape.element.iterancestors(f"{P}grpSp"))
        box = percentages(table_box(shape) if shape.kind == "table" else shape.box, slide)
        name = "" if shape.text.strip() else f' "{graphics.description(shape.names)[:80]}"'
        yield f"{indent}- id {shape.id}: {shape.kind}{name} {box} {', '.join(_details(shape, numbers))}".rstrip()
        yield from (f"{indent}  {line}" for line in _contents(shape, numbers))
    yield from (f"[Check: {finding.for_model()}]" for finding in findings(slide))


def percentages(box: Box, slide: Slide) -> str:
    return f"[{', '.join(f'{round(side, 1):g}' for side in box.mapped(slide.size, Box(0, 0, 100, 100)))}]"


def _details(shape: Shape, numbers: dict[Element, int]) -> Iterator[str]:
    properties = shape.element.find(f"{P}spPr")
    if shape.kind in ("chart", "table", "picture"):
        yield from (f"{shape.kind} {numbers[one]}" for one in shape.element.iter("{*}chart", f"{A}tbl", f"{P}pic"))
    if shape.kind == "chart":
        yield "missing from the file" if (root := _chart(shape)) is None else describing.summary(root)
    if shape.kind == "connector":
        yield from (f"{end} {key}" for end, (key, _) in zip(("from", "to"), attachments(shape), strict=True) if key)
    if shape.rotation and shape.kind != "connector":
        yield f"rotation {shape.rotation:g}"
    for name, owner in (("fill", properties), ("line", shape.element.find(f"{P}spPr/{A}ln"))):
        if (colour := fill_name(owner)) not in ("", "none"):
            yield f"{name} {colour}"
    if shape.text.strip():
        frame = TextFrame(shape)
        yield f"size {'/'.join(dict.fromkeys(f'{size * frame.scale:.3g}' for size in frame.sizes))}"
    if shape.names.get("hidden") in ("1", "true"):
        yield "hidden"


def _contents(shape: Shape, numbers: dict[Element, int]) -> Iterator[str]:
    """Yield a shape's paragraphs or rows with their numbers, or a chart's title and figures."""
    if shape.kind == "table":
        for row in shape.element.iter(f"{A}tr"):
            cells = (
                " ↵ ".join(f"¶{numbers[one]} {marked(one)}" for one in cell.iter(f"{A}p"))
                for cell in row.iter(f"{A}tc")
            )
            yield f"| {' | '.join(cells)} |"
    elif shape.kind == "chart" and (root := _chart(shape)) is not None:
        yield from (f"title: {title}" for title in [charts.read(root).title] if title)
        yield from describing.figures(root)
    for paragraph in shape.element.iterfind(f"{P}txBody/{A}p"):
        if text_of(paragraph).strip():
            look = listed(analyse(paragraph)[0])
            indent = "  " * min(whole(setting(paragraph, f"{A}pPr", "lvl")), 8)
            yield f"{indent}¶{numbers[paragraph]} {marked(paragraph)}{f' [{look}]' * bool(look)}"


def _chart(shape: Shape) -> Element | None:
    part = shape.slide.target(charts.references(shape.element)[0])
    return shape.slide.package.xml(part) if part in shape.slide.package else None
