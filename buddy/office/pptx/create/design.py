"""The deck that the slides go into: Buddy's own design, or a company's template without its slides."""

import datetime
import io
import re
from typing import Any

import pptx
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.util import Pt

from buddy.office.errors import DocumentError
from buddy.office.markdown.source import Source
from buddy.office.ooxml import paint, templates
from buddy.office.ooxml.package import parse, serialize
from buddy.office.ooxml.paint import DRAW
from buddy.office.ooxml.text.markup import remove
from buddy.office.pptx import drawing, themes
from buddy.office.pptx.box import Box
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.drawing import SLIDE
from buddy.office.pptx.layouts import KEY_POINTS
from buddy.office.pptx.slide import write
from buddy.office.pptx.sweep import Sweep
from buddy.office.pptx.themes import THEMES, Theme

_WIDTH, _HEIGHT = 960, 540
_KEPT_LAYOUTS = ("title", "obj", "secHead", "twoObj", "titleOnly", "blank", "objTx")


def empty_deck(source: Source) -> Any:
    deck = templates.opened(source, lambda file: pptx.Presentation(_without_slides(file)), ".pptx")
    name, accent = (str(source.settings.get(key) or "").strip() for key in ("theme", "accent"))
    if name and name not in THEMES:
        raise DocumentError(f"There is no theme {name!r}. Choose from: {', '.join(THEMES)}.", "bad_arguments")
    if accent and not re.fullmatch("#?[0-9A-Fa-f]{6}", accent):
        raise DocumentError('Give accent as a colour such as "#C00000".', "bad_arguments")
    if deck is None:
        theme = THEMES[name or "navy"]
        return _own_deck(theme.with_accent(accent.removeprefix("#").upper(), keep_deep=bool(name)) if accent else theme)
    if name or accent:
        source.notes.append("The template's colours hold, so theme and accent were not used.")
    return deck


def own_design(theme: Theme) -> bytes:
    """Return a deck with no slides, in Buddy's own design."""
    _own_deck(theme).save(saved := io.BytesIO())
    return saved.getvalue()


def _without_slides(file: io.BytesIO) -> io.BytesIO:
    """Delete a template's slides as an edit would, so that nothing of them travels on inside the new deck."""
    deck = Deck(file.getvalue())
    sweep = Sweep(deck)
    remove(*deck.entries)
    deck.forget_stories()
    sweep.run()
    remove(*deck.root.xpath("*[local-name()='custShowLst'] | */*[*[local-name()='sectionLst']]"))
    deck.sweep()
    return io.BytesIO(deck.save())


def _own_deck(theme: Theme) -> Any:
    """Return Buddy's own design. The library's is 4:3, with centred titles and no font for Chinese."""
    deck: Any = pptx.Presentation()
    deck.slide_width, deck.slide_height = Pt(_WIDTH), Pt(_HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    for layout in list(deck.slide_layouts):
        if layout.element.get("type") not in _KEPT_LAYOUTS:
            deck.slide_layouts.remove(layout)
    layouts = {layout.element.get("type"): layout for layout in deck.slide_layouts}
    deep, light = ("background2", "text") if theme.is_dark else ("text2", "background")
    _design_master(deck.slide_master, theme)
    _design_cover(layouts["title"], 44, deep, light)
    _design_cover(layouts["secHead"], 36, deep, light)
    _design_key_points(layouts["objTx"], deep, light)
    for column, left in zip(list(layouts["twoObj"].placeholders)[1:3], (48, 492), strict=True):
        _move(column, left, 114, 420, 382)
    layouts["blank"].element.set("showMasterSp", "0")
    _set_theme(deck.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME), theme)
    about = deck.core_properties
    about.author = about.last_modified_by = about.comments = about.title = ""
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    for key, link in list(deck.part.package._rels.items()):
        if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL:
            deck.part.package.drop_rel(key)
    return deck


def _design_master(master: Any, theme: Theme) -> None:
    title, body, date, footer, number = master.placeholders
    _move(title, 48, 20, 864, 72)
    _move(body, 48, 114, 864, 382)
    for marginal, left, width in ((footer, 48, 560), (date, 640, 160), (number, 832, 80)):
        _move(marginal, left, 506, width, 22)
        marginal.element.find(".//{*}lvl1pPr").set("algn", "l" if marginal is footer else "r")
    for shape in master.placeholders:
        shape.element.txBody.bodyPr.attrib.update({"lIns": "0", "rIns": "0"})
    title.element.txBody.bodyPr.set("anchor", "b")
    [heading] = master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")
    heading.set("algn", "l")
    heading.find("{*}defRPr").attrib.update({"sz": "2600", "b": "1"})
    heading.find(".//{*}schemeClr").set("val", "tx2")
    for level, look in enumerate(master.element.xpath("p:txStyles/p:bodyStyle/*/a:defRPr")):
        look.set("sz", str(2000 - 200 * min(level, 2)))
        look.getparent().find("{*}buFont").addprevious(DRAW.buClr(paint.colour("accent1")))
    _decorate(master, Box(48, 97, 864, 0.75), "text", 0.2)
    _decorate(master, Box(48, 96, 56, 3), "accent1")
    if theme.is_dark:
        master.element.find("{*}clrMap").attrib.update({"bg1": "dk1", "tx1": "lt1", "bg2": "dk2", "tx2": "lt2"})


def _design_cover(layout: Any, title_size: int, deep: str, light: str) -> None:
    """Give a cover or a divider light text on the theme's deep colour."""
    layout.element.set("showMasterSp", "0")
    layout.element.cSld.insert(0, SLIDE.bg(SLIDE.bgPr(paint.fill(deep), DRAW.effectLst())))
    title, subtitle = list(layout.placeholders)[:2]
    _set_text(title, Box(72, 110, 620, 180), title_size, light, "b")
    _set_text(subtitle, Box(72, 326, 620, 130), 20, light, "t")
    _decorate(layout, Box(72, 306, 72, 5), "accent1")
    for box, opacity in ((Box(600, 0, 360, 540), 0.3), (Box(720, 180, 240, 360), 0.45), (Box(840, 360, 120, 180), 1)):
        _decorate(layout, box, "accent1", opacity, "rtTriangle").set("flipH", "1")


def _design_key_points(layout: Any, deep: str, light: str) -> None:
    layout.name = KEY_POINTS
    layout.element.attrib.pop("type")
    layout.element.attrib.update({"showMasterSp": "0", "userDrawn": "1"})
    title, body, caption = list(layout.placeholders)[:3]
    remove(caption.element)
    _decorate(layout, Box(0, 0, 330, _HEIGHT), deep)
    _decorate(layout, Box(330, 0, 6, _HEIGHT), "accent1")
    _set_text(title, Box(48, 48, 254, 444), 30, light, "ctr")
    _move(body, 384, 44, 528, 452)
    body.element.txBody.bodyPr.set("anchor", "ctr")
    body.element.txBody.find("{*}lstStyle").clear()


def _move(shape: Any, *box: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, box)


def _set_text(shape: Any, box: Box, size: int, colour: str, anchor: str) -> None:
    _move(shape, *box)
    shape.element.txBody.bodyPr.set("anchor", anchor)
    look = DRAW.defRPr(paint.fill(colour), sz=f"{size}00", cap="none")
    shape.element.txBody.find("{*}lstStyle")[:] = [DRAW.lvl1pPr(DRAW.buNone(), look, marL="0", indent="0", algn="l")]


def _decorate(page: Any, box: Box, colour: str, opacity: float = 1, preset: str = "rect") -> Any:
    """Add a shape behind the placeholders of a master or a layout, and return its transform."""
    tree = page.element.cSld.spTree
    shape = drawing.shape(100 + len(tree), "Decoration", preset)
    properties = shape.find("{*}spPr")
    write(transform := paint.put(properties, DRAW.xfrm(), paint.SHAPE_ORDER), box)
    paint.put(properties, paint.fill(colour, opacity), paint.SHAPE_ORDER)
    tree.xpath("p:sp[.//p:ph]")[0].addprevious(shape)
    return transform


def _set_theme(part: Any, theme: Theme) -> None:
    root = parse(part.blob)
    themes.set_colours(root, theme.colours())
    themes.set_fonts(root, "major", None, "Microsoft YaHei")
    themes.set_fonts(root, "minor", None, "Microsoft YaHei")
    # The library's theme would give each shape that a person adds a gradient and a shadow.
    for style in root.iter("{*}effectStyle"):
        style[:] = [DRAW.effectLst()]
    root.find(".//{*}fillStyleLst")[:] = [DRAW.solidFill(DRAW.schemeClr(val="phClr")) for _ in range(3)]
    part.blob = serialize(root)
