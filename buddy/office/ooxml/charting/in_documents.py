"""What making, changing and deleting a chart have in common in decks and Word files."""

import itertools

from buddy.office.errors import DocumentError
from buddy.office.ooxml.charting import changes, data, describing, embedded, making, markup
from buddy.office.ooxml.charting.options import ChartOptions
from buddy.office.ooxml.charting.table import Values, data_table
from buddy.office.ooxml.package import RELATION_ID, Element, serialize
from buddy.office.ooxml.text import labels
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import CONTENT_TYPE
from buddy.office.ooxml.text.tracking import Tracker
from buddy.text.i18n import tr


def add(
    document: Document, owner: str, values: Values, edit: ChartOptions, font_size: int, tracker: Tracker | None = None
) -> str:
    """Add a chart's part and its workbook, and return the id by which `owner` can show it."""
    table = data_table(values, "General" if edit.kind == "scatter" else "")
    root, package = making.new_chart(table, edit, making.look_in_prose(font_size)), document.package
    pattern = f"{document.main.partition('/')[0]}/charts/chart{{}}.xml"
    part = package.add(pattern, serialize(root), CONTENT_TYPE.format("drawingml.chart"))
    embedded.attach(package, part, table.workbook())
    _record(document, [], describing.figures(root))
    document.record_look(tr("New chart"), edit.named(), tracker)
    document.forget_stories()
    return package.relate(owner, "chart", part)


def part_of(document: Document, owner: str, reference: Element) -> str:
    link = document.package.links(owner).get(reference.get(RELATION_ID))
    if link is None or link.target not in document.package:
        raise DocumentError("That chart is missing from the file. Delete it, and make a new one.")
    return link.target


def change(
    document: Document,
    part: str,
    values: Values | None,
    edit: ChartOptions,
    subject: str,
    tracker: Tracker | None = None,
) -> str:
    """Change a chart's numbers and look, and return what the model should know. A preview calls it `subject`."""
    root, notes = document.package.xml(part), []
    if values is None and not edit.named():
        return ""
    changes.check_editable(root)
    before = describing.figures(root)
    if values is not None:
        document.store_chart_data()
        old = markup.cells(markup.all_series(root)[0], "cat", "xVal")
        table = data_table(values, old.number_format if old.numeric or edit.kind == "scatter" else "")
        table = data.in_old_formats(root, table)
        stored = embedded.store(document.package, part, table)
        data.set_series(root, stored.series)
        notes += [
            stored.note,
            "An axis had a fixed end that the figures pass, and is automatic now." * data.free_limits(root),
        ]
    changes.change(root, edit)
    _record(document, before, describing.figures(root))
    document.touch(root)
    if edit.named():
        document.record_look(subject, edit.named(), tracker)
    return " ".join(filter(None, [f"It shows {describing.summary(root)}.", *notes]))


def record_deletion(document: Document, owner: str, reference: Element) -> None:
    link = document.package.links(owner).get(reference.get(RELATION_ID))
    figures = describing.figures(document.package.xml(link.target)) if link and link.target in document.package else []
    _record(document, figures, [tr("Chart deleted")])


def _record(document: Document, before: list[str], after: list[str]) -> None:
    """Show lines about a chart in the preview."""
    pairs = itertools.zip_longest(before, after, fillvalue="")
    document.relabelled += ((labels.CHART, old, new) for old, new in pairs if old != new)
