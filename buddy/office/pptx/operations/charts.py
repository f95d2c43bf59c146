"""Adding, changing and deleting the charts of a slide."""

from typing import ClassVar

from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts
from buddy.office.ooxml.charting import in_documents
from buddy.office.ooxml.charting.options import COMMON, ChartOptions, Kind, chosen
from buddy.office.ooxml.charting.table import Values
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.applying import Step
from buddy.office.ooxml.text.markup import enclosing
from buddy.office.ooxml.text.operations import Number
from buddy.office.operation import Example, Operation
from buddy.office.pptx import drawing
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.operations import shapes
from buddy.office.pptx.placing import Percentages, free_room, on_slide
from buddy.office.pptx.slide import Shape, Slide
from buddy.text.i18n import tr

_FONT_SIZE = 14


class Chart(ChartOptions):
    """Adds a chart that PowerPoint can edit, in `box` or else in the largest free room."""

    op = "chart"
    example: ClassVar[Example] = {"slide": 2, "kind": "column", "values": [["", "Sales"], ["Q1", 30], ["Q2", 34]]}
    common: ClassVar[tuple[str, ...]] = (*COMMON, "box")
    slide: Number
    kind: Kind
    values: Values
    box: Percentages | None = None


class EditChart(ChartOptions):
    """Changes only what you name. `values` replaces all of its numbers."""

    op = "edit_chart"
    example: ClassVar[Example] = {"slide": 2, "chart": 1, "values": [["", "Sales"], ["Q2", 34], ["Q3", 41]]}
    common: ClassVar[tuple[str, ...]] = COMMON
    slide: Number
    chart: Number | None = None
    values: Values | None = None
    box: Percentages | None = None


class DeleteChart(Operation):
    """Deletes a chart. Those after it move up a number."""

    op = "delete_chart"
    example: ClassVar[Example] = {"slide": 2, "chart": 1}
    slide: Number
    chart: Number | None = None


def add_chart(deck: Deck, edit: Chart) -> str:
    slide = deck.open(edit.slide)
    box = on_slide(edit.box, slide) if edit.box else free_room(slide)
    link = in_documents.add(deck, slide.part, edit.values, edit, _FONT_SIZE)
    shape = slide.add(drawing.chart(slide.free_id(), None, link))
    shape.names.set("descr", edit.title or "")
    shape.move(box)
    return f"It is chart {len(charts.references(slide.root))}, and shape {shape.id}."


def edit_chart(deck: Deck, edit: EditChart) -> str:
    if not (edit.box or edit.named() or edit.values is not None):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    slide = deck.open(edit.slide)
    reference, key = _chosen(slide, edit)
    if edit.box:
        shapes.edit_shape(deck, shapes.EditShape(slide=edit.slide, shape=[key], box=edit.box))
    subject = f"{deck.name_of(slide.part)}, {tr('Chart {number}', number=edit.chart or 1)}"
    return in_documents.change(deck, in_documents.part_of(deck, slide.part, reference), edit.values, edit, subject)


def delete_chart(deck: Deck, edit: DeleteChart) -> str | None:
    _, key = _chosen(deck.open(edit.slide), edit)
    return shapes.delete_shapes(deck, shapes.DeleteShapes(slide=edit.slide, shapes=[key]))


STEPS: list[Step[Deck]] = [add_chart, edit_chart, delete_chart]


def _chosen(slide: Slide, edit: EditChart | DeleteChart) -> tuple[Element, int]:
    """Return the element that shows the chart, and the id of its shape."""
    reference = chosen(charts.references(slide.root), edit.chart, f"Slide {edit.slide}")
    return reference, int(Shape(slide, enclosing(reference, "graphicFrame")).id)
