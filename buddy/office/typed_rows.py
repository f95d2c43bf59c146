"""A sheet's typed rows on their way between processes."""

import csv
import datetime
import io
import json
from dataclasses import dataclass
from typing import Any

Rows = list[list[Any]]

_MICROSECOND = datetime.timedelta(microseconds=1)


@dataclass(frozen=True)
class PackedRows:
    """As JSON, rows reach a script several times faster than as objects, and without holding up the event loop."""

    json: str
    """A date, datetime or time is {its type: ISO text}, and a timedelta is {"timedelta": microseconds}."""

    @classmethod
    def of(cls, rows: Rows) -> "PackedRows":
        return cls(json.dumps(rows, ensure_ascii=False, check_circular=False, separators=(",", ":"), default=_tagged))

    def unpack(self) -> Rows:
        rows: Rows = json.loads(self.json, object_hook=_untagged)
        return rows


@dataclass(frozen=True)
class Table:
    """One sheet's values, from A1."""

    rows: PackedRows
    text: str
    """The same rows as CSV."""
    is_only_sheet: bool
    note: str = ""
    """What whoever computes with the rows must know."""

    def rows_left_in(self, changed: str) -> PackedRows:
        """Return the rows of `text` after someone has changed it. A cell that is as it was keeps its type."""
        typed = {(column, str(value)): value for row in self.rows.unpack() for column, value in enumerate(row)}
        rows = csv.reader(io.StringIO(changed, newline=""))
        return PackedRows.of([[typed.get(cell, cell[1] or None) for cell in enumerate(row)] for row in rows])


def _tagged(value: datetime.date | datetime.time | datetime.timedelta) -> dict[str, Any]:
    return {type(value).__name__: value // _MICROSECOND if isinstance(value, datetime.timedelta) else value.isoformat()}


def _untagged(cell: dict[str, Any]) -> Any:
    [(kind, value)] = cell.items()
    return value * _MICROSECOND if kind == "timedelta" else getattr(datetime, kind).fromisoformat(value)
