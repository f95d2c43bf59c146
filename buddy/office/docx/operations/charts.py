"""Adding, changing and deleting the charts of a Word file."""

import copy
from typing import ClassVar

from pydantic import Field

from buddy.office.docx.document import WordFile, next_id
from buddy.office.docx.operations.inserting import Placed, place_of, put, width_at
from buddy.office.errors import DocumentError
from buddy.office.ooxml import charts
from buddy.office.ooxml.charting import changes, in_documents
from buddy.office.ooxml.charting.options import COMMON, Centimetres, ChartOptions, Kind, chosen
from buddy.office.ooxml.charting.table import Values
from buddy.office.ooxml.copying import copy_part
from buddy.office.ooxml.package import RELATED, RELATION_ID, Element, parse
from buddy.office.ooxml.paint import CENTIMETRE, DRAWING_MAIN
from buddy.office.ooxml.text.applying import Step
from buddy.office.ooxml.text.markup import W, contents, enclosing, remove, split_after
from buddy.office.ooxml.text.operations import Trackable
from buddy.office.operation import Example
from buddy.text.i18n import tr

_TWIP, _FONT_SIZE = 635, 10
# An exact line height, which Chinese documents often have, would cut the chart off.
_PARAGRAPH = f"""<w:p xmlns:w="{W[1:-1]}"><w:pPr><w:spacing w:line="240" w:lineRule="auto"/>\
<w:ind w:firstLine="0" w:firstLineChars="0"/><w:jc w:val="center"/></w:pPr><w:r><w:drawing>\
<wp:inline xmlns:wp="{charts.DRAWING}/wordprocessingDrawing"><wp:extent cx="{{width}}" cy="{{height}}"/>\
<wp:docPr id="{{number}}" name="Chart {{number}}"/><a:graphic xmlns:a="{DRAWING_MAIN}">\
<a:graphicData uri="{charts.DRAWING}/chart"><c:chart xmlns:c="{charts.DRAWING}/chart" \
xmlns:r="{RELATED}" r:id="{{link}}"/>\
</a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p>"""


class Chart(ChartOptions, Placed):
    """Adds a chart that Word can edit, placed as `insert` is."""

    op = "chart"
    example: ClassVar[Example] = {"kind": "column", "values": [["", "Sales"], ["Q1", 30]], "after": "as follows."}
    common: ClassVar[tuple[str, ...]] = (*COMMON, "slide")
    kind: Kind
    values: Values
    width_cm: Centimetres | None = None
    height_cm: Centimetres = 8


class EditChart(ChartOptions, Trackable):
    """Changes only what you name. `values` replaces all of its numbers."""

    op = "edit_chart"
    example: ClassVar[Example] = {"chart": 1, "values": [["", "Sales"], ["Q1", 30], ["Q2", 34]]}
    common: ClassVar[tuple[str, ...]] = COMMON
    chart: int | None = Field(default=None, ge=1)
    values: Values | None = None
    width_cm: Centimetres | None = None
    height_cm: Centimetres | None = None


class DeleteChart(Trackable):
    """Deletes a chart. Those after it move up a number."""

    op = "delete_chart"
    example: ClassVar[Example] = {"chart": 1}
    chart: int | None = Field(default=None, ge=1)


def add_chart(document: WordFile, edit: Chart) -> None:
    place = place_of(document, edit)
    link = in_documents.add(document, place.part, edit.values, edit, _FONT_SIZE, document.tracker(edit))
    width = round(edit.width_cm * CENTIMETRE) if edit.width_cm else width_at(document, place) * _TWIP
    xml = _PARAGRAPH.format(
        width=width, height=round(edit.height_cm * CENTIMETRE), number=_free_id(document), link=link
    )
    paragraph = parse(xml)
    paragraph.find(".//{*}docPr").set("descr", edit.title or "")
    put(document, place, [paragraph], edit)


def edit_chart(document: WordFile, edit: EditChart) -> str:
    size = edit.model_dump(include={"width_cm", "height_cm"}, exclude_none=True)
    if not (size or edit.named() or edit.values is not None):
        raise DocumentError(f"Say what to change. The form is {edit.form()}", "bad_arguments")
    reference = chosen(charts.references(document.root), edit.chart, "The document")
    part = in_documents.part_of(document, document.main, reference)
    if (tracker := document.tracker(edit)) and enclosing(reference, "ins") is None:
        # Word tracks nothing inside a chart, so a changed copy takes its place.
        document.store_chart_data()
        run, package = _own_run(reference), document.package
        twin = copy.deepcopy(run)
        tracker.run(run, "del").addnext(twin)
        tracker.run(twin, "ins")
        [reference] = charts.references(twin)
        if edit.values is not None or edit.named():
            changes.check_editable(package.xml(part))
            part = copy_part(package, package, part, lambda link: None, {})
            reference.set(RELATION_ID, package.relate(document.main, "chart", part))
        twin.find(".//{*}docPr").set("id", str(_free_id(document)))
    extent = next(reference.iterancestors("{*}inline", "{*}anchor")).find("{*}extent")
    for name, length in (("cx", edit.width_cm), ("cy", edit.height_cm)):
        if length:
            extent.set(name, str(round(length * CENTIMETRE)))
    subject = tr("Chart {number}", number=edit.chart or 1)
    if size:
        document.record_look(subject, size, tracker)
    document.forget_stories()
    return in_documents.change(document, part, edit.values, edit, subject, tracker)


def delete_chart(document: WordFile, edit: DeleteChart) -> None:
    reference = chosen(charts.references(document.root), edit.chart, "The document")
    in_documents.record_deletion(document, document.main, reference)
    run = _own_run(reference)
    paragraph, following = run.getparent(), run.getparent().getnext()
    is_alone = paragraph.tag == f"{W}p" and contents(paragraph) == [run] and paragraph.find(f".//{W}sectPr") is None
    takes_paragraph = is_alone and following is not None and following.tag == f"{W}p"
    if not (tracker := document.tracker(edit)):
        remove(paragraph if takes_paragraph else run)
    elif takes_paragraph:
        tracker.block(paragraph, "del")
    else:
        tracker.run(run, "del")


STEPS: list[Step[WordFile]] = [add_chart, edit_chart, delete_chart]


def _own_run(reference: Element) -> Element:
    """Return the chart's run, after moving any text that shares it into runs of its own."""
    if enclosing(reference, "wgp", "wpc") is not None:
        raise DocumentError("That chart is in a group of drawings. Ask the user to ungroup it in Word.")
    holder = next(one for one in reference.iterancestors() if one.getparent().tag == f"{W}r")
    if holder is not contents(holder.getparent())[-1]:
        split_after(holder)
    if holder is not contents(holder.getparent())[0]:
        split_after(holder.getprevious())
    return holder.getparent()


def _free_id(document: WordFile) -> int:
    return next_id(document.everywhere("{*}docPr"), "id")
