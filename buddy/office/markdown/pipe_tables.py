"""Tables as Markdown."""

import re
from collections.abc import Iterable, Iterator

_TABLE = re.compile(r"^(\|.*\|\n)\|(?: --- \|)+$\n?((?:\|.*\|$\n?)*)", re.MULTILINE)
_BORDER = re.compile(r"(?<!\\)\|")


def markdown_table(rows: Iterable[Iterable[str]]) -> str:
    cells = [[cell.strip().replace("|", r"\|").replace("\n", "<br>") for cell in row] for row in rows]
    if not any(map(any, cells)):
        return ""
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def tables_in(text: str) -> Iterator[list[list[str]]]:
    """The rows of each table that `markdown_table` wrote into a text."""
    for header, body in _TABLE.findall(text):
        rows = (_BORDER.split(line)[1:-1] for line in (header + body).rstrip("\n").split("\n"))
        yield [[cell.strip().replace(r"\|", "|").replace("<br>", "\n") for cell in row] for row in rows]
