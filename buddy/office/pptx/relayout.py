"""Putting a slide on a layout of another design, so that it takes that look and keeps what it says."""

from collections.abc import Sequence

from buddy.office.ooxml import paint
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import THEME_COLOURS
from buddy.office.ooxml.text.markup import A, P, contents, remove
from buddy.office.pptx import marginals, themes
from buddy.office.pptx.box import Box
from buddy.office.pptx.drawing import SLIDE
from buddy.office.pptx.layout_check import is_drawn
from buddy.office.pptx.layouts import KEY_POINTS, Purpose, best_layout, content_area, purpose, text_slots, title_of
from buddy.office.pptx.measuring import TextFrame, table_box
from buddy.office.pptx.scaling import resize, scale_text
from buddy.office.pptx.slide import MARGINAL, TITLES, Shape, Slide

_LEAST_CONTRAST, _LONGEST_TITLE = 2.5, 120


def layout_for(slide: Slide, layouts: Sequence[Slide]) -> Slide:
    """Return the layout of another design that suits a slide best."""
    name, title = slide.base.name if slide.base else "", title_of(slide)
    if title is None or not title.text:
        untitled = [one for one in layouts if one.root.get("type") == "blank" or not title_of(one)]
        layouts = untitled if untitled and not _texts(slide) else layouts
    same = (one for one in layouts if one.name == name == KEY_POINTS)
    return next(same, None) or best_layout(layouts, _purpose(slide), len(_texts(slide)), name)


def _purpose(slide: Slide) -> Purpose:
    """Return what a slide is for. People put tables and diagrams on a cover's layout too."""
    own = purpose(slide.base) if slide.base else "other"
    return "content" if own == "other" or slide.root.find(f".//{P}graphicFrame") is not None else own


def _texts(slide: Slide) -> list[Shape]:
    return [shape for shape in text_slots(slide) if shape.text.strip()]


def adopt_title(slide: Slide) -> None:
    """Make a placeholder of a text box that stands for the title: the largest text, at the top or on a cover."""
    boxes = [one for one in slide.shapes() if one.element.tag == f"{P}sp" and one.text.strip() and not one.role]
    if not boxes or ((title := title_of(slide)) and title.text.strip()):
        return
    largest, *others = sorted(boxes, key=lambda one: -max(TextFrame(one).sizes, default=0))
    is_plain_cover = _purpose(slide) == "cover" and not others[1:] and len(largest.text) <= _LONGEST_TITLE
    if is_plain_cover or (largest.box.bottom < slide.size.height / 4 and "\n" not in largest.text):
        remove(title.element if title else None)
        _make_placeholder(largest, type="title")
        for subtitle in others if is_plain_cover and not _texts(slide) else ():
            _make_placeholder(subtitle, type="subTitle", idx="1")


def _make_placeholder(shape: Shape, **attributes: str) -> None:
    shape.element.find(f"*/{P}nvPr").insert(0, SLIDE.ph(**attributes))
    shape.element.find(f"*/{P}cNvSpPr").attrib.pop("txBox", None)


def relayout(old: Slide, new: Slide, number: int | None) -> None:
    """Fit `new`, a copy of `old` that is linked to another layout, into that layout. It shows `number` if given."""
    assert new.base
    before = {shape.id: shape for shape in old.all_shapes()}
    unused = (one for one in new.placeholders() if one.element.tag == f"{P}sp" and not one.text.strip())
    remove(*(shape.element for shape in unused), new.root.find(f"{P}cSld/{P}bg"), new.root.find(f"{P}clrMapOvr"))
    marginals.show_number(new, None)
    new.root.attrib.pop("showMasterSp", None)
    title, texts = title_of(new), [new.find(int(one.id)) for one in _texts(old)]
    slots = dict(zip(texts, text_slots(new.base), strict=False))
    slots |= {title: slot} if title and (slot := title_of(new.base)) else {}
    feet = [shape for shape in new.placeholders() if shape.role in MARGINAL]
    slots |= {shape: slot for shape in feet if (slot := new.base.slots.get(shape.role))}
    free = [shape for shape in new.shapes() if shape not in slots and shape not in feet]
    is_cover = purpose(new.base) in ("cover", "divider")
    # Text that shares its slide with other shapes keeps its place among them.
    placed = [*free, *(shape for shape in slots if shape in texts and free and not is_cover)]
    for shape in new.placeholders():
        _fill_slot(shape, slots.get(shape))
        if shape in placed:
            _keep_sizes(shape, before[shape.id])
        else:
            _clear_formats(shape)
    for shape in (shape for shape in feet if shape not in slots):
        shape.move(before[shape.id].box.mapped(old.size, new.size))
    if len(texts) == 1 and not is_cover and texts[0].box != (room := content_area(new.base)):
        texts[0].move(room)
    _arrange({shape: before[shape.id] for shape in placed}, old, new)
    themes.follow_fonts(new.root)
    _follow_colours(old, new)
    if number and not is_cover:
        marginals.show_number(new, number)


def _fill_slot(shape: Shape, slot: Shape | None) -> None:
    """Tie a placeholder to one of the new layout's, or to none."""
    holder = shape.element.find(f"*/{P}nvPr/{P}ph")
    if slot is not None and slot.placeholder is not None:
        holder.attrib.clear()
        holder.attrib.update({key: value for key, value in slot.placeholder.items() if key != "hasCustomPrompt"})
    elif shape.element.tag == f"{P}sp":
        holder.set("idx", "4294967295")  # as PowerPoint marks one that its layout lacks
    else:
        remove(holder)


def _clear_formats(shape: Shape) -> None:
    """Remove the formats of a placeholder that would hide its layout's look."""
    for path in (f"{P}spPr", f"{P}txBody/{A}bodyPr", f"{P}txBody/{A}lstStyle"):
        for element in shape.element.iterfind(path):
            element.clear()
    remove(shape.element.find(f"{P}style"))
    looks = list(shape.element.iter(f"{A}rPr", f"{A}endParaRPr"))
    colours = {paint.fill_name(run.find(f"{A}rPr")) for run in shape.element.iter(f"{A}r")}
    for look in looks:
        for name in ("sz", *(("b", "i") if shape.role in TITLES else ())):
            look.attrib.pop(name, None)
        if len(colours) == 1 or shape.role in TITLES:  # several colours are emphasis
            paint.drop(look, *paint.FILLS, "effectLst", "ln")
    for properties in shape.element.iter(f"{A}pPr") if shape.role in (*TITLES, "subTitle") else ():
        properties.attrib.pop("algn", None)
    for paragraph in shape.element.iter(f"{A}p"):
        while (pieces := contents(paragraph)) and pieces[-1].tag == f"{A}br":  # it only pushed the text up
            remove(pieces[-1])


def _keep_sizes(shape: Shape, was: Shape) -> None:
    scale_text(shape, max(TextFrame(was).sizes, default=1) / max(TextFrame(shape).sizes, default=1))


def _arrange(shapes: dict[Shape, Shape], old: Slide, new: Slide) -> None:
    """Scale shapes to the new size of slide, and then into the room that the layout leaves for them."""
    page = new.size.fitted(old.size.width, old.size.height)
    boxes = {shape: (table_box(was) if was.kind == "table" else was.box) for shape, was in shapes.items()}
    backdrops = [shape for shape, box in boxes.items() if box.area >= 0.9 * old.size.area]
    for shape in backdrops:
        resize(shape, boxes.pop(shape).mapped(old.size, page if shape.kind == "picture" else new.size))
    if not boxes:
        return
    around = Box.around(shapes[shape].bounds for shape in boxes)
    goal, room = around.mapped(old.size, page), content_area(new.base or new)
    was_title = title_of(old)
    is_below_title = was_title is not None and around.top >= TextFrame(was_title).ink().bottom - 6
    if is_below_title and goal.excess(room):
        scale = min(1, room.width / (goal.width or 1), room.height / (goal.height or 1))
        goal = goal.centred(goal.width * scale, goal.height * scale)
        left, top = (max(room[at], min(goal[at], room[at] + room[at + 2] - goal[at + 2])) for at in (0, 1))
        goal = goal._replace(left=left, top=top)
    for shape, box in boxes.items():
        resize(shape, box.mapped(around, goal))
        scale_text(shape, max(goal[2:]) / (max(around[2:]) or 1))


def _follow_colours(old: Slide, new: Slide) -> None:
    """Make colours that were copies of the old theme's into the new one's, and keep bare text legible."""
    slots = {old.rgb(name): stored for name, stored in THEME_COLOURS.items() if name.startswith("accent")}
    charts = (new.package.xml(part) for part in new.package.related(new.part, "chart"))
    for root in (new.root, *charts):
        for colour in root.iter(f"{A}srgbClr"):
            if colour.get("val", "").upper() in slots:
                colour.tag = f"{A}schemeClr"
                colour.set("val", slots[colour.get("val").upper()])
    shapes = new.all_shapes()
    panels = [one for one in shapes if one.kind == "picture" or (one.element.tag == f"{P}sp" and is_drawn(one))]
    is_inverted = paint.contrast(old.rgb("text"), new.rgb("text")) > 4.5
    for shape in (shape for shape in shapes if shape.text):
        under = next((one for one in reversed(panels) if shape.box.centred(1, 1).overlap(one.bounds)), None)
        keeps_colour = under and is_inverted and not shape.role and _has_own_colours(under)
        for look in shape.element.iter(f"{A}rPr"):
            if not under and _is_lost(look, new):
                paint.drop(look, "solidFill")
            elif keeps_colour and (name := paint.fill_name(look) or "text") in THEME_COLOURS:
                paint.put(look, paint.fill(old.rgb(name)), paint.RUN_ORDER)


def _has_own_colours(shape: Shape) -> bool:
    return shape.kind == "picture" or paint.fill_name(shape.element.find(f"{P}spPr")).startswith(("#", "picture"))


def _is_lost(look: Element, slide: Slide) -> bool:
    """Tell whether text of this look hardly shows on the slide's background."""
    if not (name := paint.fill_name(look).removeprefix("#")) or look.find(f"{A}solidFill/*/*") is not None:
        return False
    pages = (page for page in (slide.base, slide.master) if page)
    fills = (paint.fill_name(page.root.find(f"{P}cSld/{P}bg/{P}bgPr")).removeprefix("#") for page in pages)
    return paint.contrast(slide.rgb(name), slide.rgb(next(filter(None, fills), "background"))) < _LEAST_CONTRAST
