"""The labels that reading puts around a sheet's cells, and taking them off again when such text is written."""

import re
from collections.abc import Iterator

from buddy.office.errors import DocumentError

COLUMNS = "[row]"
_NAMES = (
    "Workbook|Also holds|Names|Caution|Not read|Hidden columns|Formula|Merged|Struck out|Fill|Note|Comment|Table"
    "|Pivot table|Chart|Diagram|Picture|Text box|Shape|Control|Link|Drop-down|Conditional formats|Header|Footer"
    "|Stored as text|Look|Widths|Heights|Frozen|Page|Filter|Rule|Layout|Pivot fields"
)
_LABEL = re.compile(rf"\[(?:(?:{_NAMES})(?: [A-Z0-9:]+)?: .*|Lines \d+-\d+.*|The rest is left out.*)\]\s*")
_COLUMNS = re.compile(r"\[row\](?:,[A-Z]{1,3})+\s*")
_ROW = re.compile(r"\[(\d+)(?: hidden)?\](?:,|(?=[\r\n])|$)")
_FIELD = r'(?:"(?:[^"]|"")*")?[^,\r\n]*'
_RECORD = re.compile(rf"{_FIELD}(?:,{_FIELD})*(?:\r\n?|\n|$)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")


def label(name: str, text: str, place: str = "") -> str:
    return f"[{f'{name} {place}'.rstrip()}: {' '.join(filter(None, map(str.strip, text.splitlines())))}]"


def row_label(number: int, hidden: bool) -> str:
    return f"[{number} hidden]" if hidden else f"[{number}]"


def without_labels(text: str) -> str:
    """Remove the labels that `read_file` adds. Text that shows no sign of them stays as it is."""
    if not re.search(r"(?m)^(?:\[row\],[A-Z]|\[Workbook: |\[Lines \d+-\d|## Sheet: .*\n\[\d+\],)", text):
        return text
    records = [record for record in _records(text) if not _LABEL.fullmatch(record)]
    rows = [record for record in records if record.strip() and not record.startswith("## Sheet: ")]
    if not any(map(_COLUMNS.fullmatch, rows)) and not all(map(_ROW.match, rows)):
        return "".join(records)
    kept, last = [], 0
    for record in records:
        if row := _ROW.match(record):
            last = int(row[1])
        elif last and record.startswith(f"{last + 1},"):
            advice = f"If it is the row's number, write [{last + 1}]; or leave out all row numbers and the [row] line."
            raise DocumentError(
                f"It is not clear whether the {last + 1} that starts a row is a cell. {advice}", "bad_arguments"
            )
        if not _COLUMNS.fullmatch(record):
            kept.append(record[row.end() :] if row else record)
    return "".join(kept)


def _records(text: str) -> Iterator[str]:
    """Yield each row of CSV, which may take several lines, and each label, which takes one whatever it holds."""
    start = 0
    while start < len(text):
        line = _LINE.match(text, start)
        record = line if line and _LABEL.fullmatch(line[0]) else _RECORD.match(text, start)
        assert record
        yield record[0]
        start = record.end()
