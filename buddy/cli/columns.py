"""Plain columns for listings: one line a row, and nothing cut unless a person is reading.

Rich measures the cells. Its `Table` would draw them too, but takes most of a second for a thousand sessions.
"""

import sys
import time
from collections.abc import Sequence

from buddy.text.plain import one_line

_WIDEST_ON_SCREEN = 120


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size

    limit = _WIDEST_ON_SCREEN if sys.stdout.isatty() else sys.maxsize
    cells = [[one_line(cell, limit) for cell in row] for row in (heading, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(set_cell_size, row, widths)).rstrip())


def when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
