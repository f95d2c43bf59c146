"""A `chart` block as a chart that Word or PowerPoint can edit, with the workbook that holds its numbers."""

from dataclasses import replace

from buddy.office.markdown.charts import COLOURS, ChartBlock
from buddy.office.ooxml.charting.making import look_in_prose, new_chart
from buddy.office.ooxml.charting.options import ChartOptions
from buddy.office.ooxml.package import serialize


def chart_part(block: ChartBlock, font_size: int, *, own_colours: bool, workbook_link: str = "") -> bytes:
    """Return the chart's XML. Without `own_colours`, the document's theme colours it."""
    look = look_in_prose(font_size)
    look = replace(look, colours=COLOURS, font="Calibri") if own_colours else look
    line = {block.table.columns[-1].name: {"kind": "line", "axis": "secondary"}} if block.has_line else {}
    options = {"kind": block.kind, "title": block.title[:255], "stacked": block.stacked, "series": line}
    if block.has_line and not own_colours and len(block.table.columns) == 2:
        options["colors"] = ["accent1", "accent3"]  # the second is often a shade of the first
    return serialize(new_chart(block.table, ChartOptions.model_validate(options), look, workbook_link))


def workbook(block: ChartBlock) -> bytes:
    return block.table.workbook()
