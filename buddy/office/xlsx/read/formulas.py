"""Formulas in a form that is the same for every cell that one was filled into."""

import re
from typing import NamedTuple

from buddy.office.xlsx.read.runs import LAST_COLUMN, column_number, letters

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?[0-9]{1,7}"
_TOKEN = re.compile(
    r""""(?:[^"]|"")*"|'(?:[^']|'')*'|\[[^\]]*\]"""  # text, a sheet's name or a table's column, which never move
    rf"|(?<![\w.$])({_COLUMN}{_ROW}|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w(!.\[])"
)
_STEP = re.compile(r"\$?[A-Z]+|\$?[0-9]+|:")
_NEWER_FUNCTION = re.compile(r"_xl(?:fn|ws|pm)\.")


class _Offset(NamedTuple):
    of_row: bool
    distance: int


Formula = tuple[str | _Offset, ...]


def relative(text: str, row: int, column: int) -> Formula:
    """The formula that is written as `text` in that cell."""
    pieces: list[str | _Offset] = []
    done = 0
    for token in _TOKEN.finditer(text):
        if token[1]:
            pieces.append(text[done : token.start()])
            pieces += [_step(step, row, column) for step in _STEP.findall(token[1])]
            done = token.end()
    return (*pieces, text[done:])


def written(formula: Formula, row: int, column: int) -> str:
    def text(piece: str | _Offset) -> str:
        if isinstance(piece, str):
            return piece
        return str(row + piece.distance) if piece.of_row else letters(column + piece.distance)

    return _NEWER_FUNCTION.sub("", "".join(map(text, formula)))


def _step(step: str, row: int, column: int) -> str | _Offset:
    if step.isdigit():
        return _Offset(True, int(step) - row)
    if step.isalpha() and column_number(step) <= LAST_COLUMN:
        return _Offset(False, column_number(step) - column)
    return step
