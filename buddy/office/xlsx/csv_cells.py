"""What the cells of a CSV stand for. One becomes a number or a date only if nothing is lost by it."""

import contextlib
import csv
import datetime
import io
import itertools
import re
from collections.abc import Collection, Iterable
from functools import cached_property

from buddy.office.errors import DocumentError
from buddy.office.xlsx.figures import EXACT_DIGITS, Figure, plain, read_figure
from buddy.office.xlsx.references import address

Rows = list[list[str]]
Typed = tuple[float | datetime.datetime, str]
"""A value, and a number format that displays it as it was written."""

DECIMAL_ADVICE = 'Give read_table the decimal mark, as decimal="." or decimal=",". If you cannot tell, ask the user.'
SHEET_HEADING = re.compile(r"## Sheet: (.*?)( \(hidden\))?\s*")
_NAMED_DELIMITER = re.compile(r'(?i)\ufeff?"?sep=([^"\r\n])"?\1*(?:\r\n?|\n)')
_DATE = re.compile(r"(?:19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?")
_SLASHED_DATE = re.compile(
    r"((?:19|20)[0-9]{2})/([0-9][0-9]?)/([0-9][0-9]?)(?: ([0-9][0-9]?):([0-9]{2})(?::([0-9]{2}))?)?"
)
"""As Excel saves a date in China and Japan. With the year first, the order is never in doubt."""
_CODE = re.compile(rf"0[0-9]+|[0-9]{{{EXACT_DIGITS + 1},}}|\+[0-9 ]{{8,}}|[0-9]+(?: [0-9]+)+")
"""An id or a telephone number, unless its spaces part thousands."""
_GUARDED = re.compile(r'="([^"]*)"')
_BARE_DIGITS = re.compile(r"\+?[0-9 ]+")
_NINE_DIGITS = re.compile(r"[0-9]{3} [0-9]{3} [0-9]{3}")
_CENTS = re.compile(r"[0-9]([.,])[0-9]{2}$")
_WRITTEN_WITH_A_POINT = re.compile("[$£¥￥\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")
"""Currencies and scripts of countries whose decimal mark is a point."""


def split_delimiter(text: str) -> tuple[str, str]:
    """Return a CSV's delimiter, and its text without a first line such as `sep=;`, which names it for Excel."""
    named = _NAMED_DELIMITER.match(text)
    return (named[1], text[named.end() :]) if named else (_likely_delimiter(text), text)


def unguarded(text: str) -> str:
    """Return 00123 for `="00123"`, which banks write so that Excel keeps an account's number as text."""
    return found[1] if text.startswith("=") and (found := _GUARDED.fullmatch(text)) else text


def _likely_delimiter(text: str) -> str:
    """Return a comma, unless tabs or semicolons make a table of more of the text."""
    sample = "".join(line for line in text.splitlines(True)[:200] if not SHEET_HEADING.fullmatch(line))

    def rows_split(delimiter: str) -> int:
        try:
            widths = [len(row) for row in csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter) if row]
        except csv.Error:
            return 0
        # A title may stand above the table, but then the table has a header and a row.
        table = list(itertools.dropwhile(lambda width: width == 1, widths))
        count = sum(width > 1 for width in table)
        is_whole = count == len(table) and (count == len(widths) or count > 1)
        # Among notes and subheadings, it takes rows of one width that are most of the text.
        is_most = len(set(table) - {1}) == 1 and count > max(2, len(widths) / 2)
        return count if is_whole or is_most else 0

    best = max("\t,;", key=rows_split)
    return best if rows_split(best) else ","


class Typing:
    """Finds the numbers and dates among the texts of one file, a whole column at a time."""

    def __init__(self, rows: Rows, delimiter: str, decimal: str | None, advice: str) -> None:
        """`decimal` is the mark for columns that do not show theirs. `advice` ends the error when nothing does."""
        self._rows, self._delimiter, self._decimal, self._advice = rows, delimiter, decimal, advice

    def typed(self, table: Rows, top: int = 1) -> list[list[Typed | None]]:
        """Return what each cell stands for, or None for text. `table` is a part of the file, from row `top`."""
        table = [[""] * len(row) if _numbers_the_columns(row) else row for row in table]
        columns = itertools.zip_longest(*table, fillvalue="")
        known = [self._column(texts, top, number) for number, texts in enumerate(columns, 1)]
        return [list(map(dict.get, known, row)) for row in table]

    def _column(self, texts: tuple[str, ...], top: int, column: int) -> dict[str, Typed]:
        distinct = dict.fromkeys(texts)
        typed = {text: date for text in distinct if (date := read_date(text))}
        figures = _amounts(texts, {text: figure for text in distinct if (figure := read_figure(text))})
        marks = {".", ","}.intersection(*{frozenset(figure.readings) for figure in figures.values()})
        if not marks or len({figure.currency for figure in figures.values()} - {""}) > 1:
            return typed
        mark = max(marks)
        if len(marks) > 1 and (doubtful := next((text for text in figures if figures[text].is_ambiguous), None)):
            mark = self._decimal or self._mark_of_cents or self._usual_mark(figures.values())
            if not mark:
                values = " or ".join(f"{number.value:.15g}" for number in figures[doubtful].readings.values())
                where = address(top + texts.index(doubtful), column)
                problem = f"{where} is {doubtful}, which may be {values}, and nothing in the file says which."
                raise DocumentError(f"{problem} {self._advice}", "bad_arguments")
        return typed | {text: figure.readings[mark] for text, figure in figures.items()}

    @cached_property
    def _mark_of_cents(self) -> str:
        """The decimal mark of the file's amounts with two decimals, if they agree on one."""
        figures = filter(None, map(read_figure, {text for row in self._rows for text in row}))
        marks = {found[1] for figure in figures if (found := _CENTS.search(figure.digits))}
        return marks.pop() if len(marks) == 1 else ""

    def _usual_mark(self, figures: Collection[Figure]) -> str:
        """Return a point for a file from a country that writes one, unless this column speaks against it."""
        digits = [figure.digits for figure in figures]
        # Whoever means 1.2 by 1.200 writes 950.000 below it, and not 950.
        if any("." in text and text.endswith("0") for text in digits) and any(map(str.isdigit, digits)):
            return ""
        return "." if self._delimiter == "," or (self._delimiter != ";" and self._is_from_a_point_country) else ""

    @cached_property
    def _is_from_a_point_country(self) -> bool:
        return any(_WRITTEN_WITH_A_POINT.search("".join(row)) for row in self._rows)


def _amounts(texts: tuple[str, ...], figures: dict[str, Figure]) -> dict[str, Figure]:
    """Leave out the figures of a column that are really codes: one id such as 007 shows that 123 is an id too."""
    if _are_codes({*texts[1:]}, figures):
        return {text: figure for text, figure in figures.items() if not _BARE_DIGITS.fullmatch(plain(text))}
    is_list = all(figure.sign in ("()", "…-") and figure.digits.isdigit() for figure in figures.values())
    return {} if is_list and not any(figure.currency for figure in figures.values()) else figures


def _are_codes(texts: Iterable[str], figures: dict[str, Figure]) -> bool:
    if len(figures) > 1 and all(_NINE_DIGITS.fullmatch(plain(text)) for text in figures):
        return True
    return any(_CODE.fullmatch(plain(text)) for text in texts if text not in figures or text.startswith("+"))


def _numbers_the_columns(row: list[str]) -> bool:
    """Official tables have a row of (1), (2), (3) below their headings, and those are not negative amounts."""
    if "(1)" not in row and "（1）" not in row:
        return False
    labels = [plain(text) for text in row if read_figure(text)]
    return len(labels) > 1 and labels == [f"({number})" for number in range(1, len(labels) + 1)]


def read_date(text: str) -> Typed | None:
    with contextlib.suppress(ValueError):
        if date := _DATE.fullmatch(text.strip()):
            return datetime.datetime.fromisoformat(date[0]), "yyyy-mm-dd hh:mm:ss" if date[1] else "yyyy-mm-dd"
        if date := _SLASHED_DATE.fullmatch(text.strip()):
            year, month, day, hour, minute, second = map(int, date.groups("0"))
            layout = "yyyy/m/d" + " h:mm" * bool(date[4]) + ":ss" * bool(date[6])
            return datetime.datetime(year, month, day, hour, minute, second), layout
    return None
