"""Where a connector can attach to each preset shape, as DrawingML defines it with its usual adjustments."""

from typing import NamedTuple

from buddy.office.pptx.routing import Side


class Site(NamedTuple):
    number: int
    across: float
    """As a share of the width."""
    down: float
    """As a share of the height."""
    shift: float = 0
    """Further to the right, as a share of the shorter side, by which slants and points are measured."""


Sites = dict[Side, Site]


def _middles(top: int, left: int, bottom: int, right: int, inset: float = 0, shift: float = 0) -> Sites:
    """Return sites of these numbers in the middle of each side. `inset` and `shift` bring left and right inward."""
    return {
        "top": Site(top, 0.5, 0),
        "left": Site(left, inset, 0.5, shift),
        "bottom": Site(bottom, 0.5, 1),
        "right": Site(right, 1 - inset, 0.5, -shift),
    }


_USUAL = _middles(0, 1, 2, 3)
_ROUND = ("ellipse", "flowChartConnector", "flowChartOr", "flowChartSummingJunction", "donut", "smileyFace")
_CUT = ("snip1Rect", "snip2SameRect", "snip2DiagRect", "snipRoundRect", "round2SameRect", "round2DiagRect")
_PRESETS: dict[str, Sites] = {
    **dict.fromkeys((*_ROUND, "noSmoking"), _middles(0, 2, 4, 6)),
    **dict.fromkeys((*_CUT, "cloud", "pie"), _middles(3, 2, 1, 0)),
    **dict.fromkeys(("can", "flowChartMagneticDisk"), _middles(1, 2, 3, 4)),
    **dict.fromkeys(("bevel", "star8", "teardrop"), _middles(6, 4, 2, 0)),
    **dict.fromkeys(("flowChartExtract", "flowChartMerge"), _middles(0, 1, 2, 3, 0.25)),
    **{name: {"top": _USUAL["top"], "bottom": _USUAL["bottom"]} for name in ("upArrow", "downArrow")},
    **{name: {"left": _USUAL["left"], "right": _USUAL["right"]} for name in ("leftArrow", "rightArrow")},
    "leftRightArrow": {"left": Site(3, 0, 0.5), "right": Site(0, 1, 0.5)},
    "upDownArrow": {"top": _USUAL["top"], "bottom": Site(4, 0.5, 1)},
    "cloudCallout": _middles(3, 0, 1, 2),
    "wedgeEllipseCallout": {"top": _USUAL["top"], "bottom": Site(3, 0.5, 1)},
    "triangle": _middles(0, 1, 3, 5, 0.25),
    "rtTriangle": _middles(0, 1, 3, 5) | {"top": Site(0, 0, 0), "right": Site(5, 0.5, 0.5)},
    "parallelogram": _middles(0, 5, 4, 2, shift=0.125),
    "trapezoid": _middles(0, 1, 2, 3, shift=0.125),
    "pentagon": _middles(0, 1, 3, 5) | {"left": Site(1, 0, 0.382), "right": Site(5, 1, 0.382)},
    "star5": {"top": _USUAL["top"], "left": Site(1, 0, 0.382), "right": Site(4, 1, 0.382)},
    "hexagon": _middles(4, 3, 1, 0) | {"top": Site(4, 0, 0, 0.25), "bottom": Site(1, 1, 1, -0.25)},
    "octagon": {
        "top": Site(6, 0, 0, 0.293),
        "left": Site(5, 0, 0.293),
        "bottom": Site(3, 0, 1, 0.293),
        "right": Site(0, 1, 0.293),
    },
    "homePlate": _USUAL | {"top": Site(0, 0.5, 0, -0.25), "bottom": Site(2, 1, 1, -0.5)},
    "chevron": _USUAL | {"top": Site(0, 0.5, 0, -0.25), "left": Site(1, 0, 0.5, 0.5), "bottom": Site(2, 0.5, 1, -0.25)},
    "cube": {
        "top": Site(0, 0.5, 0, 0.125),
        "left": Site(2, 0, 0.625),
        "bottom": Site(3, 0.5, 1, -0.125),
        "right": Site(5, 1, 0.375),
    },
    "flowChartInputOutput": _middles(1, 2, 4, 5, 0.1),
    "flowChartManualOperation": _middles(0, 1, 2, 3, 0.1),
    "flowChartMagneticDrum": _middles(0, 1, 2, 4),
    "flowChartDocument": _USUAL | {"bottom": Site(2, 0.5, 0.934)},
    "flowChartManualInput": _USUAL | {"top": Site(0, 0.5, 0.1)},
    "flowChartOnlineStorage": _USUAL | {"right": Site(3, 5 / 6, 0.5)},
    "flowChartPunchedTape": _USUAL | {"top": Site(0, 0.5, 0.1), "bottom": Site(2, 0.5, 0.9)},
}


def sites_of(preset: str) -> Sites:
    if preset.startswith(("callout", "accent", "borderCallout", "actionButton")):
        return _middles(3, 2, 1, 0)
    return _PRESETS.get(preset, _USUAL)
