"""What bears on whole slides: their backgrounds, the theme, and their size and numbers."""

from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.paint import CENTIMETRE, DRAW, POINT, THEME_COLOURS
from buddy.office.ooxml.parts import setting
from buddy.office.ooxml.text.formats import Color, Font
from buddy.office.ooxml.text.markup import A, P, remove
from buddy.office.ooxml.text.numbers import Numbers, expand
from buddy.office.operation import Example, Operation
from buddy.office.pptx import marginals, pictures, themes
from buddy.office.pptx.box import Box
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.drawing import SLIDE
from buddy.office.pptx.scaling import resize, scale_text
from buddy.office.pptx.shape_looks import Fill, fill_element
from buddy.text.i18n import tr

Slot = Literal[
    "text", "background", "text2", "background2", "accent1", "accent2", "accent3", "accent4", "accent5", "accent6"
]


class Background(Operation):
    """Sets the background to a `fill`, or to the picture at `path`. "none" goes back to the layout's."""

    op = "background"
    example: ClassVar[Example] = {"slides": "2-4", "fill": ["#DDEBF7", "#FFFFFF"]}
    common: ClassVar[tuple[str, ...]] = ("path",)
    slides: Numbers = Field(description='or "all"')
    fill: Fill | None = None
    path: str | None = None

    def reads(self) -> list[str]:
        return [self.path] if self.path else []


class Theme(Operation):
    """Changes the theme, and so all that takes its colours from there. New fonts also replace the slides' own."""

    op = "theme"
    example: ClassVar[Example] = {"colors": {"accent1": "#C00000"}, "font": "Arial", "east_asian_font": "微软雅黑"}
    colors: dict[Slot, Color] = Field(default_factory=dict)
    font: Font | None = None
    east_asian_font: Font | None = None
    heading_font: Font | None = None


class Page(Operation):
    """Sets the size of all slides, and scales what is on them."""

    op = "page"
    example: ClassVar[Example] = {"width_cm": 33.87, "height_cm": 19.05}
    width_cm: float | None = Field(default=None, ge=2.54, le=142)
    height_cm: float | None = Field(default=None, ge=2.54, le=142)
    numbers: Literal["none"] | Numbers | None = Field(
        default=None, description='or the slides that show their number, as "2-9"'
    )


def background(deck: Deck, edit: Background) -> None:
    if bool(edit.fill) == bool(edit.path):
        raise DocumentError("Give either fill or path.", "bad_arguments")
    for number in expand(edit.slides, len(deck.entries), "slide"):
        slide = deck.open(number)
        remove(slide.root.find(f"{P}cSld/{P}bg"))
        fill = fill_element(edit.fill) if edit.fill else DRAW.blipFill()
        if edit.path:
            pictures.fill_with(fill, slide, deck.files[edit.path], slide.size, crop=True)
        if edit.fill != "none":
            slide.root.find(f"{P}cSld").insert(0, SLIDE.bg(SLIDE.bgPr(fill, DRAW.effectLst())))
        deck.record_look(deck.name_of(slide.part), {tr("background"): edit.fill or edit.path})


def theme(deck: Deck, edit: Theme) -> None:
    fonts = edit.model_dump(exclude={"colors"}, exclude_none=True)
    if not (fonts or edit.colors):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    for master in deck.masters():
        stored = {THEME_COLOURS[name]: colour for name, colour in edit.colors.items()}
        themes.set_colours(
            master.theme, {setting(master.root, f"{P}clrMap", key) or key: stored[key] for key in stored}
        )
        themes.set_fonts(master.theme, "major", edit.heading_font or edit.font, edit.east_asian_font)
        themes.set_fonts(master.theme, "minor", edit.font, edit.east_asian_font)
    for page in (*deck.designs(), *map(deck.open, deck.slides())):
        themes.follow_fonts(page.root, latin=bool(edit.font), east_asian=bool(edit.east_asian_font))
    deck.is_redesigned |= bool(fonts)
    deck.record_look(tr("Theme"), {**{str(name): f"#{colour}" for name, colour in edit.colors.items()}, **fonts})


def page(deck: Deck, edit: Page) -> None:
    if not (given := edit.model_dump(exclude_none=True)):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    if edit.width_cm or edit.height_cm:
        old = deck.masters()[0].size
        lengths = zip((edit.width_cm, edit.height_cm), old[2:], strict=True)
        _resize(deck, old, Box(0, 0, *(cm * CENTIMETRE / POINT if cm else side for cm, side in lengths)))
    if edit.numbers:
        wanted = set() if edit.numbers == "none" else set(expand(edit.numbers, len(deck.entries), "slide"))
        for number in deck.slides():
            marginals.show_number(deck.open(number), number if number in wanted else None)
    deck.record_look(tr("All slides"), given)


def _resize(deck: Deck, old: Box, new: Box) -> None:
    """Stretch the masters over the new size. On a slide, all but placeholders and backdrops keep their proportions."""
    inner, slides = new.fitted(old.width, old.height), list(map(deck.open, deck.slides()))
    scale = inner.width / old.width
    for slide in slides:
        for shape in slide.shapes():
            scale_text(shape, 1 if shape.role else scale)
            for look in shape.element.iterfind(f"{P}txBody//*[@sz]") if shape.role else ():
                look.set("sz", str(max(round(int(look.get("sz")) * scale), 100)))
    for sheet in (*slides, *deck.designs()):
        for shape in (one for one in sheet.shapes() if one.transform is not None):
            box = shape.box.mapped(old, new)
            if shape.box.area < 0.9 * old.area and (shape.kind == "picture" or (sheet in slides and not shape.role)):
                box = shape.box.mapped(old, inner) if sheet in slides else box.fitted(*shape.box[2:])
            resize(shape, box)
        for look in () if sheet in slides else sheet.root.iterfind(f".//{A}*[@sz]"):
            look.set("sz", str(max(round(int(look.get("sz")) * scale), 100)))
    deck.set_size(new)
