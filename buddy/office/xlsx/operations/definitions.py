"""The operations on a workbook, as the model writes them. tools/guides/xlsx.md explains them."""

import datetime
import re
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator

from buddy.office.operation import Operation
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, column_number

Constant = str | float | bool | datetime.datetime | datetime.timedelta | None
_LONGEST_TEXT = 32_767
_EXACT_DIGITS = 15
_TIME = re.compile(r"(-?)([0-9]{1,7}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")


def _constant(value: object) -> Constant:
    match value:
        case None | bool():
            return value
        case str() if len(value) <= _LONGEST_TEXT:
            return value
        case int() if len(str(abs(value)).rstrip("0")) > _EXACT_DIGITS:
            raise ValueError(f"Excel keeps only {_EXACT_DIGITS} digits of a number, so give {value} as text")
        case int() | float() if abs(value) < 1e308:
            return float(value)
        case {"date": str(text), **others} if not others:
            return datetime.datetime.fromisoformat(text).replace(tzinfo=None)
        case {"time": str(text), **others} if not others and (time := _TIME.fullmatch(text)):
            span = datetime.timedelta(hours=int(time[2]), minutes=int(time[3]), seconds=float(time[4] or 0))
            return -span if time[1] else span
    raise ValueError(
        'a cell holds a number, true, false, null, {"date": "2026-03-01"}, {"time": "9:30"} '
        f"or up to {_LONGEST_TEXT} characters"
    )


def _column(value: object) -> object:
    return column_number(value) if isinstance(value, str) and value.isascii() and value.isalpha() else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else value.split(",") if isinstance(value, str) else [value]


def _sort_key(value: object) -> object:
    return value if isinstance(value, dict) else {"column": value}


Column = Annotated[int, BeforeValidator(_column), Field(ge=1, le=LAST_COLUMN)]
Lines = Annotated[list[int | str], BeforeValidator(_listed), Field(min_length=1)]
Color = Annotated[str, Field(pattern=r"^#?[0-9A-Fa-f]{6}$")]
Example = dict[str, Any]


class OnSheet(Operation):
    sheet: str | None = None


class Set(OnSheet):
    op = "set"
    example: ClassVar[Example] = {"at": "A2", "values": [["Ann", 25, {"date": "2026-03-01"}], ["Bo", 30, None]]}
    at: str
    values: list[list[Annotated[Constant, PlainValidator(_constant)]]] = Field(min_length=1)


class Fill(OnSheet):
    op = "formula"
    example: ClassVar[Example] = {"range": "D2:D9", "formula": "=B2*$C$1"}
    range: str
    formula: str = Field(min_length=1, max_length=8192)
    array: bool = False


class Clear(OnSheet):
    op = "clear"
    example: ClassVar[Example] = {"range": "A2:D9"}
    range: str
    what: Literal["contents", "formats", "all"] = "contents"


class Copy(OnSheet):
    op = "copy"
    example: ClassVar[Example] = {"range": "A1:D9", "to": "Sheet2!A1"}
    range: str
    to: str
    what: Literal["all", "values", "formats"] = "all"


class Format(OnSheet):
    op = "format"
    example: ClassVar[Example] = {"range": "A1:D1", "bold": True, "fill": "#FFFF00", "number_format": "#,##0.00"}
    range: str
    bold: bool | None = None
    italic: bool | None = None
    underline: bool | None = None
    strike: bool | None = None
    font: str | None = Field(default=None, max_length=31)
    size: float | None = Field(default=None, ge=1, le=409)
    color: Color | None = None
    fill: Color | Literal["none"] | None = None
    border: Literal["thin", "medium", "thick", "none"] | None = None
    number_format: str | None = Field(default=None, max_length=255, pattern=r'^(?:[^"\[\\]|\\.|"[^"]*"|\[[^\]]*\])*$')
    align: Literal["left", "center", "right", "general"] | None = None
    valign: Literal["top", "center", "bottom"] | None = None
    wrap: bool | None = None
    merge: bool | None = None

    @property
    def ranges(self) -> list[str]:
        return [self.range] if "!" in self.range else self.range.split(",")


class Highlight(OnSheet):
    op = "highlight"
    example: ClassVar[Example] = {"range": "A2:D9", "formula": "=$D2<0", "fill": "#FFC7CE"}
    range: str
    formula: str = Field(min_length=1, max_length=8192)
    fill: Color | None = None
    color: Color | None = None
    bold: bool | None = None


class SortKey(BaseModel):
    model_config = ConfigDict(extra="forbid")

    column: Column
    descending: bool = False


class Sort(OnSheet):
    op = "sort"
    example: ClassVar[Example] = {"range": "A2:D9", "by": [{"column": "C", "descending": True}, {"column": "A"}]}
    range: str
    by: Annotated[list[Annotated[SortKey, BeforeValidator(_sort_key)]], BeforeValidator(_listed), Field(min_length=1)]


class InsertRows(OnSheet):
    op = "insert_rows"
    example: ClassVar[Example] = {"at": 3, "count": 2}
    at: int = Field(ge=1, le=LAST_ROW)
    count: int = Field(1, ge=1, le=100_000)


class InsertColumns(OnSheet):
    op = "insert_columns"
    example: ClassVar[Example] = {"at": "C", "count": 1}
    at: Column
    count: int = Field(1, ge=1, le=1000)


class DeleteRows(OnSheet):
    op = "delete_rows"
    example: ClassVar[Example] = {"rows": [3, "7-9"]}
    rows: Lines


class DeleteColumns(OnSheet):
    op = "delete_columns"
    example: ClassVar[Example] = {"columns": ["C", "F-H"]}
    columns: Lines


class Widths(OnSheet):
    op = "widths"
    example: ClassVar[Example] = {"columns": ["A-D"]}
    columns: Lines
    width: float | None = Field(default=None, ge=0, le=255)


class Freeze(OnSheet):
    op = "freeze"
    example: ClassVar[Example] = {"at": "A2"}
    at: str


class Chart(OnSheet):
    op = "chart"
    example: ClassVar[Example] = {"kind": "column", "data": "A1:C9", "at": "E2"}
    kind: Literal["column", "bar", "line", "area", "pie", "doughnut", "scatter"]
    data: str
    at: str
    title: str | None = Field(default=None, max_length=255)


class AddSheet(OnSheet):
    op = "add_sheet"
    example: ClassVar[Example] = {"name": "Summary"}
    name: str


class RenameSheet(OnSheet):
    op = "rename_sheet"
    example: ClassVar[Example] = {"sheet": "Sheet1", "name": "Sales"}
    name: str


class CopySheet(OnSheet):
    op = "copy_sheet"
    example: ClassVar[Example] = {"sheet": "March", "name": "April"}
    name: str


class DeleteSheet(OnSheet):
    op = "delete_sheet"
    example: ClassVar[Example] = {"sheet": "Draft"}
    sheet: str


class Calculate(OnSheet):
    op = "calculate"
    example: ClassVar[Example] = {}
