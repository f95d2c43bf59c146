"""Adding, changing and deleting the shapes of a slide."""

import functools
from typing import Annotated, ClassVar, Literal

from pptx.enum.shapes import MSO_SHAPE
from pydantic import AfterValidator, BeforeValidator, Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml import paint
from buddy.office.ooxml.charting import in_documents
from buddy.office.ooxml.charts import references
from buddy.office.ooxml.copying import copy_link
from buddy.office.ooxml.paint import CENTIMETRE, DRAW, POINT
from buddy.office.ooxml.text.markup import A, P, R, remove
from buddy.office.ooxml.text.operations import Number, Text, Words
from buddy.office.operation import Example, Operation
from buddy.office.pptx import connectors, drawing, pictures
from buddy.office.pptx.box import Box
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.measuring import TextFrame
from buddy.office.pptx.placing import Percentages, on_slide
from buddy.office.pptx.scaling import resize, scale_text
from buddy.office.pptx.shape_looks import ShapeLook, legible_on, set_line, set_look, set_text
from buddy.office.pptx.slide import Shape, Slide
from buddy.text.i18n import tr

_SIZES = (16, 14, 12, 11, 10)
_TIGHT = {"lIns": "45720", "rIns": "45720", "tIns": "18288", "bIns": "18288"}
_COMMON = (*Operation.common, *ShapeLook.model_fields)


@functools.cache
def _presets() -> dict[str, str]:
    names = ["text", "line", *(str(member.xml_value) for member in MSO_SHAPE if member.xml_value)]
    return {name.lower(): name for name in names}


def _preset(name: str) -> str:
    if name.lower() not in _presets():
        raise ValueError("give text, line or a DrawingML preset, such as rect, roundRect, ellipse, diamond or chevron")
    return _presets()[name.lower()]


Preset = Annotated[str, AfterValidator(_preset)]
Key = int | Words
Keys = Annotated[list[Key], BeforeValidator(lambda one: one if isinstance(one, list) else [one]), Field(min_length=1)]
Centimetres = Annotated[float, Field(gt=0, le=200)]


class AddShape(ShapeLook):
    """Adds a shape in front. Later edits can call it by its `name`."""

    op = "shape"
    example: ClassVar[Example] = {
        "slide": 2,
        "kind": "roundRect",
        "box": [10, 30, 20, 12],
        "text": "Apply",
        "name": "a",
    }
    common: ClassVar[tuple[str, ...]] = _COMMON
    slide: Number
    kind: Preset = Field(description="a DrawingML preset; text for a text box; line, from the box's corner by its size")
    box: Percentages
    text: Text = ""
    name: Words | None = None


class EditShape(ShapeLook):
    """Changes only what you name. A list of shapes moves as one, and keeps its proportions inside `box`."""

    op = "edit_shape"
    example: ClassVar[Example] = {"slide": 2, "shape": 5, "box": [50, 30, 40, 50]}
    common: ClassVar[tuple[str, ...]] = _COMMON
    slide: Number
    shape: Keys = Field(description="an id or a name, or a list")
    box: Percentages | None = None
    width_cm: Centimetres | None = None
    height_cm: Centimetres | None = None
    text: Text | None = None
    kind: Preset | None = None
    path: str | None = Field(default=None, description="a picture to show instead, in the same room")
    order: Literal["front", "back"] | None = None
    to_slide: Number | None = None

    def reads(self) -> list[str]:
        return [self.path] if self.path else []


class DeleteShapes(Operation):
    """Deletes shapes of any kind, with their connectors and animations."""

    op = "delete_shapes"
    example: ClassVar[Example] = {"slide": 2, "shapes": [5, 6]}
    slide: Number
    shapes: Keys


def add_shape(deck: Deck, edit: AddShape) -> str | None:
    slide = deck.open(edit.slide)
    if edit.name and any(shape.name == edit.name for shape in slide.all_shapes()):
        raise DocumentError(
            f"The slide already has a shape called {edit.name!r}. Choose another name.", "bad_arguments"
        )
    box = on_slide(edit.box, slide, is_line=edit.kind == "line")
    if edit.kind == "line":
        if edit.text:
            raise DocumentError("A line holds no text. Put a text box beside it.", "bad_arguments")
        shape = slide.add(drawing.connector(slide.free_id(), edit.name))
        connectors.draw(shape, [box.at(0, 0), box.at(1, 1)])
        set_line(
            shape, edit.model_copy(update={"line": edit.line or (edit.fill if isinstance(edit.fill, str) else None)})
        )
    else:
        shape = slide.add(drawing.shape(slide.free_id(), edit.name, edit.kind))
        shape.move(box)
        _dress(shape, edit)
    given = edit.model_dump(exclude={"slide", "name", "text"})
    deck.record_look(deck.subject(shape), {tr("new shape"): True} | given)
    return None if edit.name else f"It is shape {shape.id}."


def _dress(shape: Shape, edit: AddShape) -> None:
    """Give a new shape its text, in a colour that shows on its fill and the largest size that fits."""
    is_text, slide = edit.kind == "text", shape.slide
    fill = edit.fill[0] if isinstance(edit.fill, list) else edit.fill or ("none" if is_text else "accent1")
    is_unseen = (
        not is_text
        and paint.contrast(slide.rgb("background" if fill == "none" else fill), slide.rgb("background")) < 1.1
    )
    usual = {
        "color": legible_on(fill, slide),
        "align": "left" if is_text else "center",
        "line": "text" if is_unseen else None,
    }
    look = edit.model_copy(update={name: value for name, value in usual.items() if getattr(edit, name) is None})
    shape.element.find(f"{P}txBody/{A}bodyPr").attrib.update(_TIGHT)
    set_text(shape, edit.text)
    for size in [edit.size] if edit.size else _SIZES:
        set_look(shape, look.model_copy(update={"size": size}))
        if not (frame := TextFrame(shape)).overflow() and frame.ink().height <= frame.area.height:
            break


def edit_shape(deck: Deck, edit: EditShape) -> str | None:
    if not (given := edit.model_dump(exclude={"slide", "shape"}, exclude_none=True)):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    slide = deck.open(edit.slide)
    shapes = _found(slide, edit.shape)
    old = {member.id: member.box for shape in shapes for member in shape.with_members()}
    for shape in shapes:
        deck.record_look(deck.subject(shape), given)
    if edit.box:
        _place(shapes, on_slide(edit.box, slide, is_line=shapes[0].kind in ("connector", "line")))
    for shape in shapes:
        _change(deck, shape, edit)
    moved = (member for shape in shapes for member in shape.with_members())
    if edit.kind or edit.rotation is not None or any(member.box != old[member.id] for member in moved):
        connectors.follow(slide, old)
    if edit.to_slide and edit.to_slide != edit.slide:
        target = deck.open(edit.to_slide)
        deck.forget_stories()
        return f"On slide {edit.to_slide}, the ids are {', '.join(_transfer(shapes, target))}."
    return None


def _found(slide: Slide, keys: list[int | str]) -> list[Shape]:
    """Return the shapes from back to front, without those whose group is named too."""
    named = {slide.find(key).element for key in keys}
    return [one for one in slide.all_shapes() if one.element in named and named.isdisjoint(one.element.iterancestors())]


def _place(shapes: list[Shape], box: Box) -> None:
    if not shapes[1:] and shapes[0].kind in ("connector", "line"):
        remove(*shapes[0].element.iter(f"{A}stCxn", f"{A}endCxn"))
        connectors.draw(shapes[0], [box.at(0, 0), box.at(1, 1)])
    elif not shapes[1:]:
        resize(shapes[0], box)
    else:
        around = Box.around(shape.bounds for shape in shapes)
        room = box.fitted(around.width, around.height)
        for shape in shapes:
            resize(shape, shape.box.mapped(around, room))
            scale_text(shape, room.width / (around.width or room.width))


def _change(deck: Deck, shape: Shape, edit: EditShape) -> None:
    if edit.width_cm or edit.height_cm:
        box = shape.box
        width, height = (length and length * CENTIMETRE / POINT for length in (edit.width_cm, edit.height_cm))
        scale = (width or 0) / (box.width or 1) or (height or 0) / (box.height or 1) if shape.kind == "picture" else 1
        resize(shape, box.centred(width or box.width * scale, height or box.height * scale))
    if edit.path:
        pictures.show(shape, edit.path, deck.files[edit.path], shape.box)
    if edit.kind:
        if shape.element.tag not in (f"{P}sp", f"{P}pic") or edit.kind in ("text", "line"):
            raise DocumentError(f"{shape} cannot become a {edit.kind}. Delete it, and add one.", "bad_arguments")
        paint.drop(properties := shape.element.find(f"{P}spPr"), "custGeom")
        paint.put(properties, DRAW.prstGeom(DRAW.avLst(), prst=edit.kind), paint.SHAPE_ORDER)
    if edit.text is not None:
        set_text(shape, edit.text)
    set_look(shape, edit)
    if edit.order:
        parent = shape.outermost.getparent()
        parent.insert(2 if edit.order == "back" else len(parent) - len(parent.findall(f"{P}extLst")), shape.outermost)


def _transfer(shapes: list[Shape], target: Slide) -> list[str]:
    """Move shapes to another slide with the parts that they show, and return their ids there."""
    source, package = shapes[0].slide, target.package
    members = [member for shape in shapes for member in shape.with_members()]
    ids = {member.id: str(number) for number, member in enumerate(members, target.free_id())}
    links = package.addresses(source.part) | {link.id: link.element for link in package.relations(source.part)}
    for shape in shapes:
        if shape.kind in ("SmartArt", "object"):
            raise DocumentError(f"{shape} cannot be moved to another slide. Use copy_slide, and delete the rest.")
        box, sizes = shape.box, TextFrame(shape).sizes
        remove(shape.placeholder)
        for run, size in zip(shape.element.findall(f"{P}txBody/{A}p/{A}r/{A}rPr"), sizes, strict=False):
            run.set("sz", run.get("sz") or str(round(size * 100)))
        moved = shape.outermost
        _leave(shape)
        target.add(moved)
        Shape(target, shape.element).move(box)
        for element in list(moved.iter("{*}*")):
            if element.tag in (f"{A}stCxn", f"{A}endCxn") and element.get("id") not in ids:
                remove(element)
            elif element.tag in (f"{P}cNvPr", f"{A}stCxn", f"{A}endCxn"):
                element.set("id", ids.get(element.get("id"), element.get("id")))
            for name, key in element.items():
                if name.startswith(R) and key in links:
                    element.set(name, copy_link(package, links[key], source.part, target.part))
    return [Shape(target, shape.element).id for shape in shapes]


def delete_shapes(deck: Deck, edit: DeleteShapes) -> str | None:
    slide = deck.open(edit.slide)
    shapes = _found(slide, edit.shapes)
    ids = {member.id for shape in shapes for member in shape.with_members()}
    loose = [one for one in connectors.attached_to(slide, ids) if one.id not in ids]
    labels = [label for one in (*shapes, *loose) if one.kind == "connector" for label in connectors.labels_of(one)]
    for shape in dict.fromkeys((*shapes, *loose, *labels)):
        for reference in references(shape.element):
            in_documents.record_deletion(deck, slide.part, reference)
        deck.record_look(deck.subject(shape), {"delete": True})
        _leave(shape)
    deck.forget_stories()
    return f"Their connectors went too: {', '.join(one.id for one in loose)}." if loose else None


def _leave(shape: Shape) -> None:
    """Take a shape off its slide, and with it a group that is then empty."""
    group = Shape(shape.slide, shape.outermost.getparent())
    remove(shape.outermost)
    if group.element.tag == f"{P}grpSp":
        if len(list(group.with_members())) == 1:
            _leave(group)
        else:
            group.enclose_members()
