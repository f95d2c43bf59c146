"""The comparisons that filters and validations make."""

import contextlib
import datetime
import re

from buddy.office.xlsx.cells import Value
from buddy.office.xlsx.display import COMPARISONS
from buddy.office.xlsx.workbook import Workbook

OPERATORS = {
    "=": "equal", "<>": "notEqual", "<": "lessThan", "<=": "lessThanOrEqual", ">": "greaterThan",
    ">=": "greaterThanOrEqual",
}  # fmt: skip


def operand(book: Workbook, text: str) -> Value:
    """Return the number or the date that a text spells, or else the text."""
    with contextlib.suppress(ValueError):
        if re.match(r"[0-9]{4}-[0-9]{2}-", text):
            return book.serial(datetime.datetime.fromisoformat(text).replace(tzinfo=None))
        if re.fullmatch(r"-?[0-9.]+", text):
            return float(text)
    return text


def compares(value: Value, sign: str, limit: Value) -> bool:
    if isinstance(value, str) and isinstance(limit, str):
        return bool(COMPARISONS[sign](value.casefold(), limit.casefold()))
    return bool(COMPARISONS[sign](value, limit)) if type(value) is type(limit) is float else sign == "<>"
