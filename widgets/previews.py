"""A part of a file as text to scroll: a sheet as a table, a document as it reads."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text
from textual.content import Content

from buddy.service.results import FilePreview
from buddy.text import units
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from .colours import Colours
from .transcript.base import Part, Styling
from .transcript.changes import whole_diff
from .transcript.highlight import Highlighter
from .transcript.lines import BOLD
from .transcript.markdown import Document

_WIDEST_CELL, _LONGEST_LINE = 30, 500
_NUMBER = re.compile(r"[-+($€£¥￥]*\d[\d,.]*[%)]?")


def preview_text(preview: FilePreview, colours: Colours, width: int) -> Text:
    """Render a file's preview. A table or a line of code may be wider than `width`."""
    if preview.tables:
        blocks = [_table(name, rows, colours) for name, rows in preview.tables.items()]
    elif not preview.text.strip():
        blocks = [Text(tr("It has no text to show. Its size is {size}.", size=units.size(preview.size)), colours.muted)]
    elif preview.is_markdown:
        blocks = [_laid_out(Document(preview.text).finish().leaves(), colours, width)]
    else:
        blocks = [Text("\n".join(line[:_LONGEST_LINE] for line in preview.text.expandtabs(4).splitlines()))]
    if preview.notes:
        lines = (line.plain for note in preview.notes for line in Content(f"! {note}").wrap(width))
        blocks.insert(0, Text("\n".join(lines), colours.warning))
    return Text("\n\n").join(blocks)


def changes_text(diff: str, colours: Colours, width: int) -> Text:
    return _laid_out(whole_diff(diff), colours, width)


def _laid_out(parts: Iterable[Part], colours: Colours, width: int) -> Text:
    styling = Styling(colours, Highlighter(lambda: None))
    return Text("\n").join(Text.assemble(*line.spans) for part in parts for line in part.lines(styling, width))


def _table(name: str, rows: list[list[str]], colours: Colours) -> Text:
    """Render a sheet, whose first row and column are its letters and numbers."""
    cells = [[one_line(cell, _WIDEST_CELL) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip_longest(*cells, fillvalue="")]
    letters, *lines = (Text(" │ ".join(map(_padded, row, widths))) for row in cells)
    letters.stylize(colours.muted)
    for line in lines:
        line.stylize(colours.muted, 0, widths[0])
        line.highlight_words("│", colours.faint)
    rule = Text("─┼─".join("─" * width for width in widths), colours.faint)
    return Text("\n").join([*[Text(name, colours.primary + BOLD)] * bool(name), letters, rule, *lines])


def _padded(cell: str, width: int) -> str:
    gap = " " * (width - cell_len(cell))
    return gap + cell if _NUMBER.fullmatch(cell) else cell + gap
