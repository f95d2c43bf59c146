"""Paragraphs and tables from a stream of text and end marks, which is how RTF and Word's binary files hold them."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence

from buddy.office.blocks import (
    MERGED,
    Content,
    Marker,
    Node,
    Paragraph,
    Table,
)
from buddy.office.render import text_of

_SAME_EDGE = 60  # twips


def margins(found: Iterable[tuple[str, Content]]) -> Iterator[Paragraph]:
    """Yield each different header or footer once, from pairs of "Header" or "Footer" and what it holds."""
    different = {(name, text_of(content)): content for name, content in found}
    return (Paragraph([Marker(name, content)]) for (name, _), content in different.items())


class Flow:
    """Collects blocks as their text and their end marks arrive."""

    def __init__(self) -> None:
        self._line: list[Node] = []
        self._cell: list[Node] = []
        self._cells: list[Content] = []
        self._rows: list[list[tuple[int, Content]]] = []
        self._blocks: list[Node] = []

    def add(self, *nodes: Node) -> None:
        self._line += nodes

    def end_paragraph(self, in_table: bool, label: str = "", level: int = 0, heading: int = 0) -> None:
        if not in_table and (self._cell or self._cells or self._rows):
            self._end_table()
        (self._cell if in_table else self._blocks).append(Paragraph(self._line, label, level, heading))
        self._line = []

    def end_cell(self) -> None:
        self._cells.append(self._cell)
        self._cell = []

    def end_row(self, left_edges: Sequence[int], merged_upwards: Collection[int] = ()) -> None:
        if len(left_edges) < len(self._cells):
            left_edges = [place * 1000 for place in range(len(self._cells))]
        cells = [MERGED if n in merged_upwards and not text_of(cell) else cell for n, cell in enumerate(self._cells)]
        self._rows.append(list(zip(left_edges, cells, strict=False)))
        self._cells = []

    def finish(self) -> list[Node]:
        self.end_paragraph(in_table=False)
        return self._blocks

    def _end_table(self) -> None:
        if text_of(self._cell):
            self.end_cell()
        if self._cells:
            self.end_row(())
        # These formats have no columns. A cell stands under those that start where it does.
        columns: list[int] = []
        for edge in sorted({edge for row in self._rows for edge, _ in row}):
            if not columns or edge - columns[-1] > _SAME_EDGE:
                columns.append(edge)
        rows: list[list[Content]] = []
        for row in self._rows:
            cells: list[Content] = []
            for edge, cell in row:
                cells += [*[""] * (bisect_right(columns, edge) - 1 - len(cells)), cell]
            rows.append(cells)
        self._blocks.append(Table(rows))
        self._rows, self._cell = [], []
