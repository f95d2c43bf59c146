"""A slide and its shapes, with what they inherit from their layout, their master and their groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from lxml import etree

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, Package, local_name
from buddy.office.ooxml.paint import DRAW, POINT, THEME_COLOURS
from buddy.office.ooxml.parts import setting, whole
from buddy.office.ooxml.text.markup import MC, A, P, R
from buddy.office.ooxml.text.runs import text_of
from buddy.office.pptx.box import Box

TITLES, MARGINAL = ("title", "ctrTitle"), ("dt", "ftr", "sldNum")
DEGREE = 60_000
_SHAPES = tuple(f"{P}{name}" for name in ("sp", "pic", "cxnSp", "grpSp", "graphicFrame"))
_TRANSFORM = etree.XPath("p:xfrm | p:spPr/a:xfrm | p:grpSpPr/a:xfrm", namespaces={"p": P[1:-1], "a": A[1:-1]})
_GRAPHICS = {"table": "table", "chart": "chart", "chartex": "chart", "diagram": "SmartArt"}


def slide_size(package: Package) -> Box:
    size = package.xml(package.related("", "officeDocument")[0]).find(f"{P}sldSz")
    return Box(0, 0, *((720, 540) if size is None else (whole(size.get(side)) / POINT for side in ("cx", "cy"))))


class Slide:
    """A slide, a layout or a master."""

    def __init__(self, package: Package, part: str) -> None:
        self.package, self.part, self.root = package, part, package.xml(part)

    @cached_property
    def size(self) -> Box:
        return slide_size(self.package)

    @property
    def tree(self) -> Element:
        return self.root.find(f"{P}cSld/{P}spTree")

    @cached_property
    def base(self) -> "Slide | None":
        """A slide's layout, or a layout's master."""
        kind = {"sld": "slideLayout", "sldLayout": "slideMaster"}.get(local_name(self.root), "")
        return next((Slide(self.package, part) for part in self.package.related(self.part, kind)), None)

    @property
    def master(self) -> "Slide":
        return self.base.master if self.base else self

    def layouts(self) -> list["Slide"]:
        """Return a master's layouts, in the order of its list."""
        parts = map(self.target, self.root.iterfind(f"{P}sldLayoutIdLst/{P}sldLayoutId"))
        return [Slide(self.package, part) for part in parts if part in self.package]

    @property
    def name(self) -> str:
        return setting(self.root, f"{P}cSld", "name") or ""

    @cached_property
    def theme(self) -> Element:
        parts = self.package.related(self.master.part, "theme")
        return self.package.xml(parts[0]) if parts else DRAW.theme()

    def rgb(self, name: str) -> str:
        """Return the RRGGBB of a colour, which may be named as one of the theme's."""
        stored = THEME_COLOURS.get(name, name)
        slot = setting(self.master.root, f"{P}clrMap", stored) or stored
        found = self.theme.find(f".//{A}clrScheme/{A}{slot}/*") if slot[:1].islower() else None
        if found is None:
            return name if not name[:1].islower() else "FFFFFF" if stored.startswith("bg") else "000000"
        return str(found.get("lastClr") or found.get("val")).upper()

    def shapes(self) -> list["Shape"]:
        """Return the shapes that are in no group, from back to front."""
        return list(_members(self, self.tree))

    def all_shapes(self) -> list["Shape"]:
        return [one for shape in self.shapes() for one in shape.with_members()]

    def placeholders(self) -> list["Shape"]:
        return [shape for shape in self.shapes() if shape.role]

    @cached_property
    def slots(self) -> dict[str, "Shape"]:
        """The first of a layout's or a master's placeholders with each index, and with each kind of role."""
        return {key: one for one in reversed(self.placeholders()) for key in (one.index, _family(one.role))}

    def find(self, key: int | str) -> "Shape":
        """Return the shape of this name, or else of this id."""
        wanted = str(key)
        names = (one for one in self.root.iter(f"{P}cNvPr") if wanted in (one.get("id"), one.get("name")))
        named = [one.getparent().getparent() for one in names]
        if len(named) == 1 and named[0].getparent() is self.tree:  # the usual case, found without listing every shape
            return Shape(self, named[0])
        shapes = self.all_shapes()
        found = [one for one in shapes if one.name == key] or [one for one in shapes if one.id == wanted]
        if len(found) != 1:
            known = ", ".join(map(str, (found or shapes)[:30])) or "none"
            problem = f"Several shapes are called {key!r}" if found else f"The slide has no shape {key!r}"
            raise DocumentError(f"{problem}. Give the id of one of these: {known}.", "bad_arguments")
        return found[0]

    def free_id(self) -> int:
        ids = [names.get("id", "") for names in self.root.iter(f"{P}cNvPr")]
        return 1 + max(map(int, filter(str.isdecimal, ids)), default=1)

    def add(self, element: Element) -> "Shape":
        """Put a shape in front of the others."""
        self.tree.insert(len(self.tree) - len(self.tree.findall(f"{P}extLst")), element)
        return Shape(self, element)

    def target(self, element: Element, attribute: str = "id") -> str:
        link = self.package.links(self.part).get(element.get(f"{R}{attribute}"))
        return link.target if link else ""


def _members(slide: Slide, group: Element) -> Iterator["Shape"]:
    for child in () if group is None else group:
        if child.tag in _SHAPES:
            yield Shape(slide, child)
        elif child.tag == f"{MC}AlternateContent" and len(child):
            yield from _members(slide, child[0])


@dataclass(frozen=True)
class Shape:
    slide: Slide
    element: Element

    def __str__(self) -> str:
        return f'{self.kind} {self.id} "{self.label}"'

    @property
    def label(self) -> str:
        """Its first words, or else its name."""
        words = " ".join(self.text.split()) or self.name
        return words[:24] + "…" * (len(words) > 24)

    @property
    def names(self) -> Element:
        return next(self.element.iter(f"{P}cNvPr"), None)

    @property
    def id(self) -> str:
        return str(self.names.get("id"))

    @property
    def name(self) -> str:
        return str(self.names.get("name", ""))

    @property
    def placeholder(self) -> Element | None:
        return next(self.element[0].iter(f"{P}ph"), None)

    @property
    def role(self) -> str:
        """What its placeholder is for, or "" if it fills none."""
        return "" if self.placeholder is None else str(self.placeholder.get("type", "obj"))

    @property
    def index(self) -> str:
        """The number that ties its placeholder to one of the layout's."""
        return setting(self.element, f"*/{P}nvPr/{P}ph", "idx") or "0"

    @property
    def kind(self) -> str:
        """Its preset, such as "roundRect", or a word such as "picture"."""
        if (name := local_name(self.element)) == "graphicFrame":
            uri = setting(self.element, f"{A}graphic/{A}graphicData", "uri") or ""
            return _GRAPHICS.get(uri.rpartition("/")[2], "object")
        if name != "sp":
            return {"pic": "picture", "cxnSp": "connector", "grpSp": "group"}[name]
        if self.role:
            return {"ctrTitle": "title", "obj": "body"}.get(self.role, self.role)
        if setting(self.element, f"*/{P}cNvSpPr", "txBox") == "1":
            return "text"
        return self.preset or "freeform"

    @property
    def preset(self) -> str:
        return setting(self.element, f"{P}spPr/{A}prstGeom", "prst") or ""

    @property
    def text(self) -> str:
        return "\n".join(map(text_of, self.element.iterfind(f"{P}txBody/{A}p")))

    @property
    def outermost(self) -> Element:
        """The element to move or delete. A newer kind of shape is stored together with a stand-in."""
        parent = self.element.getparent()
        return parent.getparent() if parent.tag == f"{MC}Choice" else self.element

    def with_members(self) -> Iterator["Shape"]:
        yield self
        for member in _members(self.slide, self.element) if self.element.tag == f"{P}grpSp" else ():
            yield from member.with_members()

    def lineage(self) -> list["Shape"]:
        """Return the shape, then the placeholders of its layout and its master that it inherits from."""
        if self.placeholder is None or not (base := self.slide.base):
            return [self]
        if parent := (base.base and base.slots.get(self.index)) or base.slots.get(_family(self.role)):
            return [self, *parent.lineage()]
        return [self, *Shape(base, self.element).lineage()[1:]]

    @property
    def transform(self) -> Element | None:
        return next(iter(_TRANSFORM(self.element)), None)

    @property
    def rotation(self) -> float:
        return 0 if self.transform is None else whole(self.transform.get("rot")) / DEGREE

    @property
    def box(self) -> Box:
        """Where it is on the slide, before any rotation."""
        if (transform := self.transform) is None:
            transform = next((one.transform for one in self.lineage() if one.transform is not None), None)
        box = _read(transform)
        for inner, outer in self._groups():
            box = box.mapped(inner, outer)
        return box

    @property
    def bounds(self) -> Box:
        return turned(self.box, degrees) if (degrees := self.rotation) else self.box

    def move(self, box: Box) -> None:
        """Put the shape at a place on the slide."""
        for inner, outer in reversed(self._groups()):
            box = box.mapped(outer, inner)
        if self.transform is None:
            frame = self.element.tag == f"{P}graphicFrame"
            owner = self.element if frame else self.element.find(f"{P}spPr")
            owner.insert(int(frame), owner.makeelement(f"{P if frame else A}xfrm"))
        stand_ins = [Shape(self.slide, one) for one in self.outermost.iterfind(f"{MC}Fallback/*")]
        for shape in (self, *(() if self.outermost is self.element else stand_ins)):
            if shape.transform is not None:
                write(shape.transform, box)
        for group in self.element.iterancestors(f"{P}grpSp"):
            Shape(self.slide, group).enclose_members()

    def enclose_members(self) -> None:
        """Make a group's frame fit its members again, which stay where they are."""
        boxes = [_read(one.transform) for one in _members(self.slide, self.element) if one.transform is not None]
        if not boxes or (transform := self.transform) is None or transform.find(f"{A}chExt") is None:
            return
        if not any(whole(transform.get(key)) for key in ("rot", "flipH", "flipV")):
            inner = Box.around(boxes)
            write(transform, inner.mapped(_read(transform, "chOff", "chExt"), _read(transform)))
            write(transform, inner, "chOff", "chExt")

    def _groups(self) -> list[tuple[Box, Box]]:
        """Return the inner and the outer frame of each group that holds the shape, the nearest first."""
        frames = (group.find(f"{P}grpSpPr/{A}xfrm") for group in self.element.iterancestors(f"{P}grpSp"))
        return [(_read(frame, "chOff", "chExt"), _read(frame)) for frame in frames if frame is not None]


def turned(box: Box, degrees: float) -> Box:
    """Return the upright box around one that is rotated about its middle."""
    cosine, sine = (abs(function(math.radians(degrees))) for function in (math.cos, math.sin))
    return box.centred(box.width * cosine + box.height * sine, box.width * sine + box.height * cosine)


def _family(role: str) -> str:
    return "title" if role in TITLES else role if role in MARGINAL else "body"


def _read(transform: Element | None, offset: str = "off", extent: str = "ext") -> Box:
    found = {} if transform is None else {child.tag: child for child in transform}
    corner, size = found.get(f"{A}{offset}", {}), found.get(f"{A}{extent}", {})
    return Box(*(whole(side) / POINT for side in (corner.get("x"), corner.get("y"), size.get("cx"), size.get("cy"))))


def write(transform: Element, box: Box, offset: str = "off", extent: str = "ext") -> None:
    left, top, width, height = (str(round(side * POINT)) for side in box)
    for name, sides in ((offset, {"x": left, "y": top}), (extent, {"cx": width, "cy": height})):
        if (found := transform.find(f"{A}{name}")) is None:
            transform.append(found := DRAW(name))
        found.attrib.update(sides)
