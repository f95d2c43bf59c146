"""Makes sure that whatever reads, draws or prints a workbook meets its formulas' real results."""

import functools
import re

from buddy.office.ooxml.archive import Archive, zipped
from buddy.office.xlsx.read.xlsx import Xlsx

_FORMULA = rb"<(?:\w+:)?f(?:\s[^>]*)?(?:/>|(?<!/)>[^<]*</(?:\w+:)?f>)"
_PIVOT_LINK = re.compile(rb"""<Relationship\s[^>]*/pivotTable["'][^>]*/>""")
_END_OF_CELL = rb"\s*</(?:\w+:)?c>"


@functools.lru_cache(1)
def with_results(data: bytes) -> bytes:
    """Return an xlsx file with results for the formulas that a library saved with none, or with 0 in their place.

    A file that needs nothing comes back as it is, and so does one that cannot be edited."""
    if not Xlsx(data).lacks_results():
        return data
    from buddy.office.xlsx.calculation import calculate
    from buddy.office.xlsx.chart_values import refresh
    from buddy.office.xlsx.report import Report
    from buddy.office.xlsx.workbook import Workbook

    try:
        book = Workbook(data)
        calculate(book, Report(book))
        refresh(book)
        return book.save()
    except Exception:  # the reader takes files that the editor refuses, and says which results are missing
        return data


def as_values(data: bytes) -> tuple[bytes, int]:
    """Return a copy with each formula replaced by its result, for LibreOffice, which would work out its own.
    It would lay pivot tables out afresh too, so in the copy they are plain cells.

    Also returns the number of formulas that have no result, and so are empty in it."""
    parts, missing = Archive(with_results(data)), 0
    for name, part in parts.items():
        if re.search(rb"<(?:\w+:)?sheetData\b", part):
            missing += len(re.findall(_FORMULA + _END_OF_CELL, part))
            start, end = part.index(b"sheetData"), part.rindex(b"sheetData")
            parts[name] = part[:start] + re.sub(_FORMULA, b"", part[start:end]) + part[end:]
        elif name.endswith(".rels") and b"/pivotTable" in part:
            parts[name] = _PIVOT_LINK.sub(b"", part)
    return zipped(parts, compressed=False), missing
