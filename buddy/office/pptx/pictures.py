"""Putting a picture from a file into a deck."""

from pathlib import PureWindowsPath

from PIL import Image

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml import paint
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import DRAW
from buddy.office.ooxml.pictures import usable
from buddy.office.ooxml.text.markup import A, P, R
from buddy.office.pptx.box import Box
from buddy.office.pptx.slide import Shape, Slide


def show(shape: Shape, path: str, data: bytes, room: Box) -> None:
    """Make a shape show this picture, unstretched. A plain picture shows whole, and any other is cropped."""
    if shape.element.tag == f"{P}pic":
        if next(shape.element.iter(f"{A}videoFile", f"{A}audioFile"), None) is not None:
            raise DocumentError(f"{shape} is a video or a sound, not a picture.", "bad_arguments")
        fill = shape.element.find(f"{P}blipFill")
    elif shape.element.tag == f"{P}sp":
        fill = paint.put(shape.element.find(f"{P}spPr"), DRAW.blipFill(), paint.SHAPE_ORDER)
    else:
        raise DocumentError(f"{shape} cannot show a picture. Delete it, and use the op picture.", "bad_arguments")
    is_plain = shape.kind == "picture" and shape.preset in ("rect", "") and not shape.role
    is_backdrop = room.area >= 0.9 * shape.slide.size.area and fill.find(f"{A}blip") is not None
    shown = fill_with(fill, shape.slide, data, room, crop=is_backdrop or not is_plain)
    if shown != shape.box:
        shape.move(shown)
    shape.names.attrib.pop("title", None)
    shape.names.set("descr", storable(PureWindowsPath(path).name))


def fill_with(fill: Element, slide: Slide, data: bytes, room: Box, *, crop: bool) -> Box:
    """Write a picture into a `blipFill`, and return the box that shows it: all of `room` if it is cropped to that."""
    file, package = usable(data), slide.package
    image, data = Image.open(file), file.getvalue()
    kind = "png" if image.format == "PNG" else "jpeg"
    same = (name for name in package.parts if "/media/" in name and package.parts[name] == data)
    part = next(same, None) or package.add(f"ppt/media/image{{}}.{kind}", data, f"image/{kind}")
    whole = Box(0, 0, *image.size)
    kept = whole.fitted(room.width, room.height) if crop else whole
    across, down = (str(round(100_000 * share)) for share in (kept.left / whole.width, kept.top / whole.height))
    fill[:] = [
        DRAW.blip({f"{R}embed": package.relate(slide.part, "image", part)}),
        DRAW.srcRect(l=across, r=across, t=down, b=down),
        DRAW.stretch(DRAW.fillRect()),
    ]
    return room if crop else room.fitted(*image.size)
