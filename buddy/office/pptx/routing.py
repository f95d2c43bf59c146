"""The path of a connector between two shapes: from which sides, and round which other shapes."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from buddy.office.pptx.box import Box

Side = Literal["top", "left", "bottom", "right"]
Point = tuple[float, float]
OUTWARD: dict[Side, Point] = {"top": (0, -1), "left": (-1, 0), "bottom": (0, 1), "right": (1, 0)}

_CLEARANCES = (16, 40, 80, 140, 220)
_ALIGNED = 1.5
"""Ends that are this few points out of line are joined by a straight line."""
_BEND, _CROSSING = 60, 2000
"""What each costs, in points of length."""


class End(NamedTuple):
    point: Point
    side: Side
    site: int
    """The number of the shape's connection site."""
    cost: float = 0
    """Of using this site, in points of length."""


class Route(NamedTuple):
    start: End
    end: End
    points: list[Point]


def best_route(
    starts: Sequence[End], ends: Sequence[End], obstacles_in: Callable[[Box], list[Box]], slide: Box, *, straight: bool
) -> Route:
    """Return the shortest route with the fewest bends that passes through no obstacle, if there is one."""
    pairs = itertools.product(starts, ends)
    routes = [Route(a, b, path) for a, b in pairs for path in ([[a.point, b.point]] if straight else _paths(a, b))]
    best, least = routes[0], math.inf
    for route in sorted(routes, key=_cost):
        if (cost := _cost(route)) >= least:  # nor can any later one be cheaper
            break
        reach = Box.around(Box(*point, 0, 0) for point in route.points)
        crossings = sum(crosses(route.points, box.inset(1, 1)) for box in obstacles_in(reach)) + bool(
            reach.excess(slide)
        )
        if cost + _CROSSING * crossings < least:
            best, least = route, cost + _CROSSING * crossings
    return best


def crosses(points: Sequence[Point], box: Box) -> bool:
    """Tell whether a path passes through a box: a leg reaches the box, and has corners of it on both sides."""
    for (x0, y0), (x1, y1) in itertools.pairwise(points):
        if box.overlap(Box(min(x0, x1), min(y0, y1), abs(x1 - x0), abs(y1 - y0))):
            corners = itertools.product((box.left, box.right), (box.top, box.bottom))
            sides = [(x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y in corners]
            if min(sides) <= 0 <= max(sides):
                return True
    return False


def _cost(route: Route) -> float:
    return sum(math.dist(*leg) + _BEND for leg in itertools.pairwise(route.points)) + route.start.cost + route.end.cost


def _paths(start: End, end: End) -> Iterator[list[Point]]:
    """Yield paths of level and upright legs that leave and arrive at right angles to their sides."""
    if start.side in ("left", "right"):
        yield from _level_paths(start.point, OUTWARD[start.side][0], end.point, OUTWARD[end.side])
        return
    mirrored = _level_paths(start.point[::-1], OUTWARD[start.side][1], end.point[::-1], OUTWARD[end.side][::-1])
    yield from ([(x, y) for y, x in path] for path in mirrored)


def _level_paths(start: Point, heading: float, end: Point, outward: Point) -> Iterator[list[Point]]:
    (x0, y0), (x1, y1), is_ahead = start, end, (end[0] - start[0]) * heading > 0
    out = x0 + heading * _CLEARANCES[0]
    if outward[1]:
        if is_ahead and (y0 - y1) * outward[1] > 0:
            yield [start, (x1, y0), end]
        for gap in _CLEARANCES:
            x, y = x0 + heading * gap, y1 + outward[1] * _CLEARANCES[0]
            yield [start, (x, y0), (x, y), (x1, y), end]
    elif outward[0] == heading:
        for gap in _CLEARANCES:
            x = heading * (max(x0 * heading, x1 * heading) + gap)
            yield [start, (x, y0), (x, y1), end]
    elif is_ahead and abs(y1 - y0) <= _ALIGNED:
        yield [start, end]
    elif is_ahead:
        near = [out, x1 - heading * _CLEARANCES[0]] if abs(x1 - x0) > 2 * _CLEARANCES[0] else []
        yield from ([start, (x, y0), (x, y1), end] for x in ((x0 + x1) / 2, *near))
    else:
        back = x1 - heading * _CLEARANCES[0]
        for y in ((y0 + y1) / 2, min(y0, y1) - _CLEARANCES[2], max(y0, y1) + _CLEARANCES[2]):
            yield [start, (out, y0), (out, y), (back, y), (back, y1), end]
