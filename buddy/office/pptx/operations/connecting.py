"""Joining two shapes with a connector."""

from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.text.markup import A, P
from buddy.office.ooxml.text.operations import Number, Text
from buddy.office.operation import Example, Operation
from buddy.office.pptx import connectors, drawing
from buddy.office.pptx.box import Box
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.operations.shapes import Key
from buddy.office.pptx.routing import Side
from buddy.office.pptx.shape_looks import LineLook, ShapeLook, set_line, set_look, set_text
from buddy.office.pptx.slide import Shape
from buddy.office.pptx.wrapping import ems
from buddy.text.i18n import tr

_LABEL_SIZE = 12


class Connect(LineLook):
    """Draws an arrow that stays attached when either shape moves. Unless you give sides, it finds a clear way."""

    op = "connect"
    example: ClassVar[Example] = {"slide": 2, "from": "a", "to": "b", "text": "Yes"}
    common: ClassVar[tuple[str, ...]] = (*Operation.common, *LineLook.model_fields)
    slide: Number
    start: Key = Field(alias="from")
    end: Key = Field(alias="to")
    text: Text = ""
    kind: Literal["elbow", "straight", "curved"] = "elbow"
    from_side: Side | None = None
    to_side: Side | None = None


def connect(deck: Deck, edit: Connect) -> str | None:
    slide = deck.open(edit.slide)
    start, end = slide.find(edit.start), slide.find(edit.end)
    if start == end or {start.kind, end.kind} & {"connector", "group"}:
        raise DocumentError("Join two different shapes, neither of which is a line or a group.", "bad_arguments")
    connector = slide.add(drawing.connector(slide.free_id(), None))
    set_line(connector, edit.model_copy(update={"arrow": edit.arrow or "end"}))
    if edit.text:
        _add_label(connector, edit.text)
    obstacles = deck.obstacles[slide.part] = deck.obstacles.get(slide.part) or connectors.obstacles_on(slide)
    deck.keeps_obstacles = True
    cut = connectors.join(connector, (start, end), (edit.from_side, edit.to_side), edit.kind, obstacles)
    deck.record_look(deck.subject(start), {tr("joined to"): f"“{end.label}”"})
    if not cut:
        return None
    advice = "Move a shape, or delete the connector and give other sides or another kind."
    return f"Connector {connector.id} runs through {', '.join(map(str, cut[:3]))}. {advice}"


def _add_label(connector: Shape, text: str) -> None:
    slide, lines = connector.slide, text.split("\n")
    label = slide.add(drawing.shape(slide.free_id(), connectors.label_name(connector), "text"))
    label.element.find(f"{P}txBody/{A}bodyPr").attrib.update(
        dict.fromkeys(("lIns", "rIns", "tIns", "bIns"), "0") | {"wrap": "none"}
    )
    label.move(Box(0, 0, max(map(ems, lines)) * _LABEL_SIZE + 8, len(lines) * _LABEL_SIZE * 1.3 + 2))
    set_text(label, text)
    set_look(label, ShapeLook(size=_LABEL_SIZE, align="center", valign="center"))
