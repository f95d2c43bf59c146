"""Paragraphs and tables from a stream of text and end marks, which is how RTF and Word's binary files hold them."""

from bisect import bisect_right
from collections.abc import Collection, Sequence

from buddy.office.text.spans import MERGED, Span, paragraph, render, table

_SAME_EDGE = 60  # twips


class Flow:
    def __init__(self, plain: bool) -> None:
        self._plain = plain
        self._spans: list[Span] = []
        self._cell: list[str] = []
        self._cells: list[str] = []
        self._rows: list[list[tuple[int, str]]] = []
        self._blocks: list[str] = []

    def add(self, span: Span) -> None:
        self._spans.append(span)

    def end_paragraph(self, in_table: bool, label: str = "", level: int = 0, heading: int = 0) -> None:
        text, self._spans = paragraph(render(self._spans, self._plain), label, level, heading), []
        if not in_table:
            self._end_table()
        if text:
            (self._cell if in_table else self._blocks).append(text)

    def end_cell(self) -> None:
        self._cells.append("\n".join(self._cell))
        self._cell = []

    def end_row(self, left_edges: Sequence[int], merged_upwards: Collection[int] = ()) -> None:
        if len(left_edges) < len(self._cells):
            left_edges = [place * 1000 for place in range(len(self._cells))]
        merged = () if self._plain else merged_upwards
        texts = [text or (MERGED if place in merged else "") for place, text in enumerate(self._cells)]
        self._rows.append(list(zip(left_edges, texts, strict=False)))
        self._cells = []

    def finish(self) -> list[str]:
        self.end_paragraph(in_table=False)
        return self._blocks

    def _end_table(self) -> None:
        if self._cell:
            self.end_cell()
        if self._cells:
            self.end_row(())
        # These formats have no columns. A cell stands under those that start where it does.
        columns: list[int] = []
        for edge in sorted({edge for row in self._rows for edge, _ in row}):
            if not columns or edge - columns[-1] > _SAME_EDGE:
                columns.append(edge)
        rows: list[list[str]] = []
        for row in self._rows:
            cells: list[str] = []
            for edge, text in row:
                cells += [*[""] * (bisect_right(columns, edge) - 1 - len(cells)), text]
            rows.append(cells)
        self._blocks += filter(None, [table(rows)])
        self._rows = []
