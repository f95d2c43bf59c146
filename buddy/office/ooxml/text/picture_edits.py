"""Replacing, sizing and deleting a picture that a Word file or a deck already has."""

import copy
import re
from pathlib import PureWindowsPath
from typing import Annotated, ClassVar, Self

from PIL import Image
from pydantic import Field, model_validator

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.paint import CENTIMETRE, POINT
from buddy.office.ooxml.pictures import usable
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import A, R, W, enclosing, remove
from buddy.office.ooxml.text.numbers import Numbers
from buddy.office.ooxml.text.operations import Number, Text, Trackable
from buddy.office.ooxml.text.paragraphs import discard
from buddy.office.ooxml.text.runs import alone
from buddy.office.ooxml.text.tracking import Tracker
from buddy.office.operation import Example
from buddy.text.i18n import tr

_Centimetres = Annotated[float, Field(ge=0.1, le=140)]
_VML_SIZE = re.compile(r"(?<![-\w])(width|height):\s*([\d.]+)(pt|in|cm|mm|px)")
_EMU = {"pt": POINT, "in": 72 * POINT, "cm": CENTIMETRE, "mm": CENTIMETRE // 10, "px": 9525}


class EditPicture(Trackable):
    """Changes pictures by their numbers. With one length, a picture keeps its proportions."""

    op = "edit_picture"
    example: ClassVar[Example] = {"picture": 1, "path": "new-logo.png", "width_cm": 4}
    common: ClassVar[tuple[str, ...]] = (*Trackable.common, "slide")
    picture: Numbers
    slide: Number | None = None
    path: str | None = Field(None, description="replaces it, within the room that it had")
    width_cm: _Centimetres | None = None
    height_cm: _Centimetres | None = None
    description: Text | None = None
    delete: bool | None = None

    def reads(self) -> list[str]:
        return [self.path] if self.path else []

    def settings(self) -> dict[str, object]:
        return self.model_dump(exclude={*self.common, "picture"}, exclude_none=True)

    @model_validator(mode="after")
    def _has_setting(self) -> Self:
        if not any(setting is not False for setting in self.settings().values()):
            raise ValueError("give something to change")
        return self


def size_of(picture: Element) -> tuple[int, int]:
    """Return a picture's width and height in EMU, or zeros where it takes them from elsewhere."""
    if local_name(picture) == "imagedata":
        lengths = _VML_SIZE.findall(picture.getparent().get("style", ""))
        sizes = {name: round(float(amount) * _EMU[unit]) for name, amount, unit in lengths}
        return sizes.get("width", 0), sizes.get("height", 0)
    return next(((int(size.get("cx", 0)), int(size.get("cy", 0))) for size in _extents(picture)), (0, 0))


def _extents(picture: Element) -> list[Element]:
    frame = enclosing(picture, "inline", "anchor") if local_name(picture.getparent()) == "graphicData" else None
    return [*(() if frame is None else frame.iterfind("{*}extent")), *picture.iterfind(f"{{*}}spPr/{A}xfrm/{A}ext")]


def edit_picture(document: Document, edit: EditPicture) -> None:
    tracker = document.tracker(edit)
    parts = document.parts_by_root(edit.slide)
    for picture in document.by_number("picture", edit.picture, edit.slide):
        if enclosing(picture, "object", "graphicFrame") is not None:
            raise DocumentError("That is the picture of an embedded object, which only its own program can change.")
        part = parts[picture.getroottree().getroot()]
        # The copy for older programs would keep the old picture in the file.
        if (forms := enclosing(picture, "AlternateContent")) is not None and (edit.path or edit.delete):
            remove(*forms.iterfind("{*}Fallback"))
        if tracker:
            picture = _tracked_copy(picture, tracker, is_deleted=bool(edit.delete))
        if edit.delete:
            _delete(picture)
        else:
            _change(document, part, picture, edit)
    document.record_look(f"{tr('Picture')} {edit.picture}", edit.settings(), tracker)


def _holder(picture: Element) -> Element:
    """Return what goes with a picture: the child of a Word run that shows just it, or else the picture itself."""
    is_vml = local_name(picture) == "imagedata"
    outer = picture.getparent() if is_vml else picture
    if local_name(outer.getparent()) not in ("graphicData", "pict"):
        return outer
    return next(one for one in outer.iterancestors() if one.getparent().tag == f"{W}r")


def _tracked_copy(picture: Element, tracker: Tracker, *, is_deleted: bool) -> Element:
    """Track the deletion of a picture, and return that of a copy which is tracked as inserted."""
    run = alone(next(one for one in picture.iterancestors() if one.getparent().tag == f"{W}r"))
    twin, position = copy.deepcopy(run), list(run.iter(picture.tag)).index(picture)
    wrapper = tracker.run(run, "del")
    if not is_deleted or _holder(picture).getparent() is not run:
        (wrapper.getparent() if wrapper.getparent().tag == f"{W}ins" else wrapper).addnext(twin)
        tracker.run(twin, "ins")
    return list(twin.iter(picture.tag))[position]


def _delete(picture: Element) -> None:
    holder = _holder(picture)
    if holder.getparent().tag != f"{W}r":
        remove(holder)
    elif (run := alone(holder)).getparent() is not None:
        discard(run)


def _change(document: Document, part: str, picture: Element, edit: EditPicture) -> None:
    room = width, height = size_of(picture)
    if edit.path:
        image = usable(document.files[edit.path])
        with Image.open(image) as opened:
            kind, scale = str(opened.format).lower(), min(width / opened.width, height / opened.height)
            width, height = round(opened.width * scale), round(opened.height * scale)
        folder = document.main.rpartition("/")[0] or "word"
        media = document.package.add(f"{folder}/media/image{{}}.{kind}", image.getvalue(), f"image/{kind}")
        _show(picture, document.package.relate(part, "image", media))
    if edit.width_cm or edit.height_cm:
        if not (width and height):
            raise DocumentError("The picture takes its size from its placeholder or group. Size it as a shape.")
        across, down = (edit.width_cm or 0) * CENTIMETRE, (edit.height_cm or 0) * CENTIMETRE
        width, height = round(across or down * width / height), round(down or across * height / width)
    if (width, height) != room:
        _resize(picture, width, height, room)
    description = edit.description if edit.description is not None else edit.path and PureWindowsPath(edit.path).name
    frame = enclosing(picture, "inline", "anchor") if len(_extents(picture)) > 1 else None
    for names in (picture if frame is None else frame).iter("{*}docPr", "{*}cNvPr") if description is not None else ():
        names.set("descr", storable(description or ""))
        if edit.path:
            names.attrib.pop("title", None)
            names.set("name", f"Picture {names.get('id')}")


def _show(picture: Element, link: str) -> None:
    """Point a picture at another image, without the crop, the effects and the drawn copy of the old one."""
    if local_name(picture) == "imagedata":
        picture.attrib.clear()
        picture.set(f"{R}id", link)
    remove(*picture.iter(f"{A}srcRect"))
    for blip in picture.iterfind(f"{{*}}blipFill/{A}blip"):
        blip.clear()
        blip.set(f"{R}embed", link)


def _resize(picture: Element, width: int, height: int, room: tuple[int, int]) -> None:
    if local_name(picture) == "imagedata":
        sizes, shape = {"width": width, "height": height}, picture.getparent()
        shape.set("style", _VML_SIZE.sub(lambda old: f"{old[1]}:{sizes[old[1]] / POINT:.1f}pt", shape.get("style")))
    for size in _extents(picture):
        size.attrib.update({"cx": str(width), "cy": str(height)})
    for corner in picture.iterfind(f"{{*}}spPr/{A}xfrm/{A}off") if enclosing(picture, "r") is None else ():
        for axis, change in (("x", room[0] - width), ("y", room[1] - height)):  # on a slide, it keeps its centre
            corner.set(axis, str(max(int(corner.get(axis, 0)) + change // 2, 0)))
