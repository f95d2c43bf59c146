"""The deck that the slides go into: Buddy's own plain design, or a company's template without its slides."""

import datetime
import io
import re
from typing import Any

import pptx
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from buddy.office.markdown.charts import COLOURS
from buddy.office.markdown.source import Source
from buddy.office.ooxml import templates
from buddy.office.ooxml.text.markup import remove
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.sweep import Sweep

_WIDTH, _HEIGHT = 960, 540
_KEPT_LAYOUTS = ("title", "obj", "secHead", "twoObj", "titleOnly", "blank")


def empty_deck(source: Source) -> Any:
    deck = templates.opened(source, lambda file: pptx.Presentation(_without_slides(file)), ".pptx")
    return _plain_deck() if deck is None else deck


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


def _plain_deck() -> Any:
    """Return Buddy's own design. The library's is 4:3, with centred titles and no font for Chinese."""
    deck: Any = pptx.Presentation()
    master, stretch = deck.slide_master, Pt(_WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = Pt(_WIDTH), Pt(_HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    for layout in list(deck.slide_layouts):
        if layout.element.get("type") not in _KEPT_LAYOUTS:
            deck.slide_layouts.remove(layout)
    for page in (master, *deck.slide_layouts):
        for frame in page.element.xpath(".//p:sp//a:xfrm"):
            frame.x, frame.cx = round(frame.x * stretch), round(frame.cx * stretch)
    title, body = list(master.placeholders)[:2]
    _move(title, 48, 24, 864, 72)
    _move(body, 48, 104, 864, 390)
    [heading] = master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")
    heading.set("algn", "l")
    heading.find("{*}defRPr").attrib.update({"sz": "3000", "b": "1"})
    heading.find(".//{*}schemeClr").set("val", "tx2")
    for level, look in enumerate(master.element.xpath("p:txStyles/p:bodyStyle/*/a:defRPr")):
        look.set("sz", str(2400 - 200 * min(level, 2)))
    layouts = {layout.element.get("type"): layout for layout in deck.slide_layouts}
    _darken(layouts["title"], 44)
    _darken(layouts["secHead"], 36)
    _set_theme(master.part.part_related_by(RELATIONSHIP_TYPE.THEME))
    about = deck.core_properties
    about.author = about.last_modified_by = about.comments = about.title = ""
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    for key, link in list(deck.part.package._rels.items()):
        if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL:
            deck.part.package.drop_rel(key)
    return deck


def _move(shape: Any, *box: int) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, box)


def _darken(layout: Any, title_size: int) -> None:
    """Give a cover or a divider white text on the theme's dark colour."""
    layout.background.fill.solid()
    layout.background.fill.fore_color.theme_color = MSO_THEME_COLOR.TEXT_2
    title, subtitle = list(layout.placeholders)[:2]
    for shape, size, top, anchor in ((title, title_size, 130, "b"), (subtitle, 22, 300, "t")):
        _move(shape, 80, top, 800, 160)
        text = shape.element.txBody
        text.bodyPr.set("anchor", anchor)
        look = (
            f'<a:lvl1pPr {nsdecls("a")} marL="0" indent="0" algn="l"><a:buNone/><a:defRPr sz="{size}00" cap="none">'
            '<a:solidFill><a:schemeClr val="bg1"/></a:solidFill></a:defRPr></a:lvl1pPr>'
        )
        text.find("{*}lstStyle")[:] = [parse_xml(look)]


def _set_theme(theme: Any) -> None:
    xml = theme.blob.decode()
    colours = {"dk2": COLOURS[0], **{f"accent{number}": colour for number, colour in enumerate(COLOURS[:6], 1)}}
    for name, colour in colours.items():
        xml = re.sub(f"(?s)<a:{name}>.*?</a:{name}>", f'<a:{name}><a:srgbClr val="{colour}"/></a:{name}>', xml)
    xml = xml.replace('<a:ea typeface=""/>', '<a:ea typeface="Microsoft YaHei"/>')
    theme.blob = xml.encode()
