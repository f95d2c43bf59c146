"""A `chart` block as a chart that Word or PowerPoint can edit, with the workbook that holds its numbers."""

import io
from dataclasses import replace

import openpyxl
from openpyxl.utils import get_column_letter

from buddy.office.markdown.charts import COLOURS, ChartBlock
from buddy.office.ooxml import charts
from buddy.office.ooxml.charts import Axis, Cells, Chart, Look, Plot, Series


def chart_part(block: ChartBlock, font_size: int, *, own_colours: bool, workbook_link: str = "") -> bytes:
    """Return the chart's XML. Without `own_colours`, the document's theme colours it."""
    look = Look(font_size=font_size, title_size=font_size + 2, grid="E3E6EA", slice_labels="FFFFFF")
    look = replace(look, colours=COLOURS, font="Calibri") if own_colours else look
    return charts.write(_described(block), look, workbook_link)


def workbook(block: ChartBlock) -> bytes:
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Sheet1"
    sheet.append([None, *(name for name, _ in block.series)])
    for row in zip(block.categories, *(values for _, values in block.series), strict=True):
        sheet.append(row)
    for cell in (*sheet[1][1:], *sheet["A"][1:]):
        cell.data_type = "s"  # or a label that starts with = would be a formula
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _described(block: ChartBlock) -> Chart:
    count, series = len(block.categories), []
    categories = Cells(f"Sheet1!$A$2:$A${count + 1}", block.categories, count=count)
    for number, (name, values) in enumerate(block.series, 2):
        column, texts = get_column_letter(number), ["" if value is None else str(value) for value in values]
        cells = Cells(f"Sheet1!${column}$2:${column}${count + 1}", texts, True, _number_format(block), count)
        series.append(Series(cells, Cells(f"Sheet1!${column}$1", [name], count=1), categories))
    kind, labels = block.kind.replace("column", "bar"), block.is_round or block.has_room_for_values
    plot = Plot(kind, series, horizontal=block.kind == "bar", stacked=kind == "area", labels=labels)
    axes = [] if block.is_round else [Axis(), _value_axis(block)]
    return Chart([plot], block.title, axes, legend=block.is_round or len(series) > 1)


def _value_axis(block: ChartBlock) -> Axis:
    values = [value for _, column in block.series for value in column if value is not None]
    spread = max(values) - min(values) if block.kind == "line" else max(map(abs, values))
    # Over a narrow range the ticks fall between the figures, and rounding would mislabel them.
    is_narrow = spread * 10 ** (block.decimals + 2 * block.percent) < 10
    code = _number_format(replace(block, decimals=block.decimals + is_narrow))
    from_zero = block.kind != "line" and min(values) >= 0  # Office would cut bars short, and overstate differences
    return Axis(number_format=code, follows_cells=False, minimum=0 if from_zero else None)


def _number_format(block: ChartBlock) -> str:
    return f"#,##0.{'0' * block.decimals}".rstrip(".") + "%" * block.percent
