"""The fields that several operations on a workbook share."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from buddy.office.operation import Operation
from buddy.office.xlsx.references import LAST_COLUMN, column_number


class OnSheet(Operation):
    sheet: str | None = None


def _column(value: object) -> object:
    return column_number(value) if isinstance(value, str) and value.isascii() and value.isalpha() else value


def listed(value: object) -> object:
    """Return a list for a field that takes one, where the model may have written "A,C" or a single item."""
    return value if isinstance(value, list) else value.split(",") if isinstance(value, str) else [value]


def as_list(value: object) -> list[object]:
    """Return a list for a field whose items may hold commas, where the model may have written a single one."""
    return value if isinstance(value, list) else [value]


Choice = str | float | None
Column = Annotated[int, BeforeValidator(_column), Field(ge=1, le=LAST_COLUMN)]
Lines = Annotated[list[int | str], BeforeValidator(listed), Field(min_length=1)]
Color = Annotated[str, Field(pattern=r"^#?[0-9A-Fa-f]{6}$")]
