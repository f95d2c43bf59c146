"""Connectors that are attached to shapes. PowerPoint draws one as it is stored, so each move has to redraw it."""

import math
from collections.abc import Mapping

from lxml import etree

from buddy.office.ooxml import paint
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import DRAW
from buddy.office.ooxml.parts import setting, whole
from buddy.office.ooxml.text.markup import A, P
from buddy.office.pptx.box import Box
from buddy.office.pptx.routing import OUTWARD, End, Point, Side, best_route, crosses
from buddy.office.pptx.sites import sites_of
from buddy.office.pptx.slide import DEGREE, Shape, Slide

_ENDS = ("stCxn", "endCxn")
_NAMED = etree.XPath("p:sp[p:nvSpPr/p:cNvPr/@name = $name]", namespaces={"p": P[1:-1]})
_TAKEN_THE_OTHER_WAY, _TAKEN_BY_A_LABEL, _KEPT = 400, 150, -70
"""What a site costs in points of length, by its use so far."""


def attachments(connector: Shape) -> list[tuple[str | None, int]]:
    """Return the id of the shape and the site at a connector's start and at its end."""
    paths = (f"*/{P}cNvCxnSpPr/{A}{end}" for end in _ENDS)
    return [(setting(connector.element, at, "id"), whole(setting(connector.element, at, "idx"))) for at in paths]


def attached_to(slide: Slide, ids: set[str]) -> list[Shape]:
    ends = (end for end in slide.tree.iter(*(f"{A}{name}" for name in _ENDS)) if end.get("id") in ids)
    return [Shape(slide, one) for one in dict.fromkeys(one for end in ends for one in end.iterancestors(f"{P}cxnSp"))]


def label_name(connector: Shape) -> str:
    return f"Label of connector {connector.id}"


def labels_of(connector: Shape) -> list[Shape]:
    return [Shape(connector.slide, element) for element in _NAMED(connector.slide.tree, name=label_name(connector))]


def obstacles_on(slide: Slide) -> dict[Element, Box]:
    """Return the bounds of the shapes that a connector goes round. This is slow, and no connector changes them."""
    return {one.element: one.bounds for one in slide.all_shapes() if _is_obstacle(one)}


def join(
    connector: Shape,
    shapes: tuple[Shape, Shape],
    sides: tuple[Side | None, Side | None],
    style: str,
    obstacles: Mapping[Element, Box],
) -> list[Shape]:
    """Attach a connector to two shapes, draw it, and return the shapes that it could not avoid.

    Where no side is given, the best is chosen."""
    slide, boxes = connector.slide, [shape.bounds for shape in shapes]
    cores = [box.inset(box.width * 0.26, box.height * 0.11) for box in boxes]

    def others_in(reach: Box) -> dict[Element, Box]:
        """Return the obstacles there, but for the two shapes, and for a lane or a panel that holds one of them."""
        left, top, right, bottom = reach.left, reach.top, reach.right, reach.bottom
        return {
            one: box
            for one, box in obstacles.items()
            if box.left <= right and box.top <= bottom and box.right >= left and box.bottom >= top
            if all(own.excess(box) for own in boxes)
        }

    starts, ends = (_ends(connector, number, shapes[number], sides[number]) for number in (0, 1))
    route = best_route(
        starts, ends, lambda reach: [*others_in(reach).values(), *cores], slide.size, straight=style == "straight"
    )
    holder = connector.element.find(f"*/{P}cNvCxnSpPr")
    for name, shape, end in zip(_ENDS, shapes, route[:2], strict=True):
        paint.put(holder, DRAW(name, id=shape.id, idx=str(end.site)), "cxnSpLocks stCxn endCxn extLst")
    draw(connector, route.points, curved=style == "curved")
    for label in labels_of(connector):
        start = attachments(connector)[0]
        is_shared = sum(start in attachments(one) for one in attached_to(slide, {shapes[0].id})) > 1
        label.move(_label_box(label.box, route.points, is_shared=is_shared))
    near = others_in(Box.around(Box(*point, 0, 0) for point in route.points))
    return [Shape(slide, one) for one, box in near.items() if crosses(route.points, _core(Shape(slide, one), box))]


def _core(shape: Shape, box: Box) -> Box:
    """Return the part of a shape's box that a line cannot pass through without cutting the shape."""
    is_pointed = shape.preset in ("diamond", "flowChartDecision", "ellipse")
    return box.inset(box.width * 0.15, box.height * 0.15) if is_pointed else box.inset(1, 1)


def _is_obstacle(shape: Shape) -> bool:
    return shape.element.tag not in (f"{P}cxnSp", f"{P}grpSp") and not (
        shape.preset == "line" or shape.role or "Label of" in shape.name
    )


def _ends(connector: Shape, which: int, shape: Shape, wanted: Side | None) -> list[End]:
    """Return the sites of a shape that one end of a connector could take."""
    costs: dict[int, float] = {}
    for other in attached_to(shape.slide, {shape.id}):
        for position, (key, site) in enumerate(attachments(other)):
            if key == shape.id and other == connector:
                costs[site] = costs.get(site, 0) + _KEPT
            elif key == shape.id and (position != which or (not which and (labels_of(other) or labels_of(connector)))):
                costs[site] = costs.get(site, 0) + (_TAKEN_THE_OTHER_WAY if position != which else _TAKEN_BY_A_LABEL)
    ends, box = [], shape.box
    for side, (site, share, down, shift) in sites_of(shape.preset).items():
        across = share + shift * min(box.width, box.height) / (box.width or 1)
        point, (x, y) = _placed(shape, across, down), OUTWARD[side]
        beyond = _placed(shape, across + x, down + y)
        facing = max(
            OUTWARD, key=lambda one: sum(a * (b - c) for a, b, c in zip(OUTWARD[one], beyond, point, strict=True))
        )
        ends.append(End(point, facing, site, costs.get(site, 0)))
    return [end for end in ends if end.side == wanted] or ends


def _placed(shape: Shape, across: float, down: float) -> Point:
    """Return where a point of a shape is on the slide, once the shape is flipped and rotated."""
    box, flips = shape.box, {} if shape.transform is None else shape.transform.attrib
    x = (across - 0.5) * box.width * (-1 if flips.get("flipH") in ("1", "true") else 1)
    y = (down - 0.5) * box.height * (-1 if flips.get("flipV") in ("1", "true") else 1)
    angle, (left, top) = math.radians(shape.rotation), box.at(0.5, 0.5)
    return left + x * math.cos(angle) - y * math.sin(angle), top + x * math.sin(angle) + y * math.cos(angle)


def draw(connector: Shape, points: list[Point], *, curved: bool = False) -> None:
    """Give a connector this path. The presets all start level, so one that starts upright is turned by a quarter."""
    (x0, y0), (x1, y1) = points[0], points[-1]
    is_turned = len(points) > 2 and points[1][0] == x0
    local = [(y - y0, x0 - x) if is_turned else (x - x0, y - y0) for x, y in points]
    # A bend is stored as a share of the extent, which therefore cannot be nothing.
    extent = [side if abs(side) >= 1 or len(points) < 4 else 1 for side in local[-1]]
    middle = Box((x0 + x1) / 2, (y0 + y1) / 2, 0, 0)
    connector.move(middle.centred(abs(extent[0]), abs(extent[1])))
    transform = connector.element.find(f"{P}spPr/{A}xfrm")
    transform.attrib.clear()
    settings = {"rot": 90 * DEGREE * is_turned, "flipH": extent[0] < 0, "flipV": extent[1] < 0}
    transform.attrib.update({name: str(int(value)) for name, value in settings.items() if value})
    shares = (point[at % 2] / extent[at % 2] for at, point in enumerate(local[1:-2]))
    guides = (DRAW.gd(name=f"adj{at}", fmla=f"val {round(share * 100_000)}") for at, share in enumerate(shares, 1))
    preset = f"{'curved' if curved else 'bent'}Connector{len(points) - 1}" if points[2:] else "straightConnector1"
    paint.drop(properties := transform.getparent(), "custGeom")
    paint.put(properties, DRAW.prstGeom(DRAW.avLst(*guides), prst=preset), paint.SHAPE_ORDER)


def _label_box(label: Box, points: list[Point], *, is_shared: bool) -> Box:
    """Return a place for a label beside the first leg, or the second if the first is short or shared with another."""
    is_unfit = len(points) > 2 and (is_shared or math.dist(*points[:2]) < 24)
    (x0, y0), (x1, y1) = points[1:3] if is_unfit else points[:2]
    is_level = abs(x1 - x0) > abs(y1 - y0)
    length = math.dist((x0, y0), (x1, y1)) or 1
    near_start = min(0.5, ((label.width if is_level else label.height) / 2 + 8) / length)
    share = 0.5 if len(points) == 2 or is_shared else near_start
    x, y = x0 + (x1 - x0) * share, y0 + (y1 - y0) * share
    if min(abs(x1 - x0), abs(y1 - y0)) > 2:  # a slanted line passes a corner of the label
        return label._replace(left=x, top=y - label.height * ((x1 - x0) * (y1 - y0) > 0))
    left, top = (x - label.width / 2, y - label.height) if is_level else (x + 1, y - label.height / 2)
    return label._replace(left=left, top=top)


def follow(slide: Slide, old: Mapping[str, Box]) -> None:
    """Redraw the connectors of the shapes that have moved from these boxes, unless they moved along with both."""
    if not (attached := attached_to(slide, set(old))):
        return
    shapes, obstacles = {shape.id: shape for shape in slide.all_shapes()}, obstacles_on(slide)
    for connector in attached:
        first, last = ends = [shapes.get(key or "") for key, _ in attachments(connector)]
        if connector.id in old and all(not end or end.id in old for end in ends):
            continue
        points = [_placed(connector, 0, 0), _placed(connector, 1, 1)]
        for at, end in enumerate(ends):
            if end and end.id in old and connector.id not in old:
                points[at] = Box(*points[at], 0, 0).mapped(old[end.id], end.box)[:2]
        was = Box.around(Box(*_placed(connector, at, at), 0, 0) for at in (0, 1))
        is_slanted = connector.preset.startswith(("straight", "line")) and min(was[2:]) > 2
        style = "straight" if is_slanted else "curved" if connector.preset.startswith("curved") else "elbow"
        if first and last:
            join(connector, (first, last), (None, None), style, obstacles)
        elif connector.preset.startswith(("straight", "line")):
            draw(connector, points)
        else:
            (x0, y0), (x1, y1) = points
            bends = [((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1)]
            bends = [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2)] if connector.rotation % 180 else bends
            draw(connector, [points[0], *bends, points[1]], curved=style == "curved")
