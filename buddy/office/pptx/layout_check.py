"""What a person would see is wrong with a slide: text that overflows, and shapes that overlap or leave the slide."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from buddy.office.ooxml.package import Element
from buddy.office.ooxml.paint import fill_name
from buddy.office.ooxml.parts import setting
from buddy.office.ooxml.text.markup import A, P
from buddy.office.pptx.box import Box
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.measuring import TextFrame, table_box
from buddy.office.pptx.slide import Shape, Slide, turned
from buddy.text.i18n import tr

SLACK = 3
"""In points. The measures are estimates, and nobody sees less."""
_LINES = ("connector", "line", "group")
_MOST_TOLD = 12


class Finding(NamedTuple):
    kind: Literal["overflow", "outside", "overlap"]
    shapes: tuple[Shape, ...]
    amount: float
    """In points."""

    @property
    def key(self) -> tuple[str, ...]:
        return self.kind, *sorted(shape.id for shape in self.shapes)

    def for_model(self) -> str:
        share = f"{max(self.amount / self.shapes[0].slide.size.height, 0.01):.0%} of the slide's height"
        return {
            "overflow": f"the text of {self.shapes[0]} overflows by {share}",
            "outside": f"{self.shapes[0]} runs off the slide by {share}",
            "overlap": f"{self.shapes[-1]} overlaps {self.shapes[0]}",
        }[self.kind]

    def for_user(self) -> str:
        first, last = self.shapes[0].label, self.shapes[-1].label
        return {
            "overflow": tr("The text “{shape}” does not fit its box.", shape=first),
            "outside": tr("“{shape}” runs off the slide.", shape=first),
            "overlap": tr("“{shape}” overlaps “{other}”.", shape=last, other=first),
        }[self.kind]


class _Seen(NamedTuple):
    shape: Shape
    group: Element
    """The outermost group that it is in, or else itself."""
    covers: Box
    content: Box | None
    """What must not be covered: its text, or all of a table or a chart."""
    overflow: float = 0


def check(deck: Deck) -> dict[int, list[Finding]]:
    """Return the findings of each slide that has any, by its number."""
    found = {number: findings(Slide(deck.package, part)) for number, part in deck.slides().items()}
    return {number: faults for number, faults in found.items() if faults}


def told(found: dict[int, list[Finding]]) -> str:
    """Return the findings as a note for the model."""
    lines = [f"- Slide {number}: {one.for_model()}." for number, faults in found.items() for one in faults]
    more = [f"- and {len(lines) - _MOST_TOLD} more"] if lines[_MOST_TOLD:] else []
    return "\n".join(["Layout, to mend unless it is meant:", *lines[:_MOST_TOLD], *more]) if lines else ""


def findings(slide: Slide) -> list[Finding]:
    seen = list(_visible(slide))
    found = [Finding("overflow", (one.shape,), one.overflow) for one in seen]
    found += (Finding("outside", (one.shape,), one.covers.excess(slide.size)) for one in seen)
    solid = [one for one in seen if one.shape.kind not in _LINES and min(one.covers[2:]) > SLACK]
    for position, upper in enumerate(solid):
        below = (lower for lower in solid[:position] if lower.group is not upper.group)
        found += (Finding("overlap", (one.shape, upper.shape), depth) for one in below if (depth := _clash(one, upper)))
    return [finding for finding in found if finding.amount > SLACK]


def _visible(slide: Slide) -> Iterator[_Seen]:
    for top in slide.shapes():
        for shape in top.with_members() if top.names.get("hidden") not in ("1", "true") else ():
            if shape.kind == "table":
                yield _Seen(shape, top.element, box := table_box(shape), box)
            elif shape.element.tag == f"{P}sp":
                yield from _with_text(shape, top.element)
            elif shape.kind != "group":
                yield _Seen(shape, top.element, shape.bounds, shape.bounds if shape.kind == "chart" else None)


def _with_text(shape: Shape, group: Element) -> Iterator[_Seen]:
    frame, has_text = TextFrame(shape), bool(shape.text.strip())
    ink = frame.ink() if has_text else None
    if ink and shape.rotation % 360:
        ink = turned(shape.box.centred(ink.width, ink.height), shape.rotation)
    boxes = [*([ink] if ink else []), *([turned(frame.area, shape.rotation)] if is_drawn(shape) else [])]
    if boxes:
        grows = frame.autofit is not None and frame.autofit.tag == f"{A}spAutoFit" and not is_drawn(shape)
        yield _Seen(shape, group, Box.around(boxes), ink, frame.overflow() if has_text and not grows else 0)


def is_drawn(shape: Shape) -> bool:
    """Tell whether a shape has a fill or an outline."""
    owners = [one.element.find(f"{P}spPr") for one in shape.lineage()]
    lines = [None if owner is None else owner.find(f"{A}ln") for owner in owners]
    for holders, reference in ((owners, "fillRef"), (lines, "lnRef")):
        styled = setting(shape.element, f"{P}style/{A}{reference}", "idx") not in (None, "0")
        if next(filter(None, map(fill_name, holders)), "styled" if styled else "none") != "none":
            return True
    return False


def _clash(lower: _Seen, upper: _Seen) -> float:
    """Return how deeply one shape cuts into another. Lying wholly on a panel or a picture is no clash."""
    if not (shared := lower.covers.overlap(upper.covers)):
        return 0
    if upper.covers.excess(lower.covers) <= SLACK:
        is_note = lower.shape.kind == "chart" and upper.covers.area < lower.covers.area / 4
        hidden = lower.content.overlap(upper.covers) if lower.content and not is_note else None
        return min(hidden[2:]) if hidden else 0
    is_decoration = not (lower.content or upper.content) and "picture" not in (lower.shape.kind, upper.shape.kind)
    is_frame = not upper.content and fill_name(upper.shape.element.find(f"{P}spPr")) == "none"
    return 0 if is_decoration or (is_frame and lower.covers.excess(upper.covers) <= SLACK) else min(shared[2:])
