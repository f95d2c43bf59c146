"""Making shapes larger or smaller together with what they hold."""

from buddy.office.ooxml.paint import DRAW, POINT
from buddy.office.ooxml.parts import setting, whole
from buddy.office.ooxml.text.markup import A
from buddy.office.pptx.box import Box
from buddy.office.pptx.measuring import TextFrame
from buddy.office.pptx.slide import Shape


def resize(shape: Shape, box: Box) -> None:
    """Put a shape in a box. A table's frame alone would change nothing, so its rows and columns follow."""
    if shape.kind == "SmartArt":
        _scale_diagram(shape, box)
    shape.move(box)
    for tag, name, total in (("gridCol", "w", box.width), ("tr", "h", box.height)) if shape.kind == "table" else ():
        lines = list(shape.element.iter(f"{A}{tag}"))
        lengths = [whole(line.get(name)) or 1 for line in lines]
        for line, length in zip(lines, lengths, strict=True):
            line.set(name, str(round(length * total * POINT / sum(lengths))))


def _scale_diagram(shape: Shape, box: Box) -> None:
    """Scale the drawing that is saved with SmartArt, which shows until PowerPoint lays it out again."""
    slide, old = shape.slide, shape.box
    data = slide.target(shape.element.find(".//{*}relIds"), "dm")
    key = setting(slide.package.xml(data), ".//{*}dataModelExt", "relId") if data in slide.package else None
    if not (link := slide.package.links(slide.part).get(key or "")) or link.target not in slide.package or not old.area:
        return
    across, down = box.width / old.width, box.height / old.height
    scales = {"x": across, "cx": across, "y": down, "cy": down, "sz": min(across, down)}
    for element in slide.package.xml(link.target).iter(f"{A}off", f"{A}ext", f"{A}rPr", f"{A}endParaRPr"):
        for name in scales.keys() & set(element.attrib):
            scaled = round(whole(element.get(name)) * scales[name])
            element.set(name, str(max(scaled, 100) if name == "sz" else scaled))


def scale_text(shape: Shape, scale: float) -> None:
    """Multiply the size of all the text in a shape, a table or a group."""
    for member in shape.with_members() if abs(scale - 1) > 0.01 else ():
        frame = TextFrame(member)
        for paragraph in list(member.element.iter(f"{A}p")) if member.kind != "group" else ():
            runs = list(paragraph.iterchildren(f"{A}r", f"{A}fld", f"{A}br"))
            for run in runs:
                if run.find(f"{A}rPr") is None:
                    run.insert(0, DRAW.rPr())
            if not runs and paragraph.find(f"{A}endParaRPr") is None:
                paragraph.append(DRAW.endParaRPr())
            for look in paragraph.iter(f"{A}rPr", f"{A}endParaRPr"):
                look.set("sz", str(min(max(int(frame.size_of(paragraph, look) * scale * 2) * 50, 100), 400_000)))
            for spacing in paragraph.iter(f"{A}spcPts"):
                spacing.set("val", str(min(round(whole(spacing.get("val")) * scale), 158_400)))
