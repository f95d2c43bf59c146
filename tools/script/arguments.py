"""A call in a script, as the JSON arguments that the model would have sent."""

import datetime
import decimal
import math
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from .interpreter import Request


def bind(request: Request, parameters: Sequence[str]) -> dict[str, Any]:
    """Turn a call's Python arguments into JSON ones.

    Raises TypeError or ValueError, for the script. The tool's own schema checks the rest."""
    signature = f"{request.name}({', '.join(parameters)})"
    if len(request.positional) > len(parameters):
        raise TypeError(f"{signature} got {len(request.positional)} arguments.")
    in_order = dict(zip(parameters, request.positional, strict=False))
    if twice := in_order.keys() & request.named.keys():
        raise TypeError(f"{signature} got {', '.join(sorted(twice))} twice.")
    return {name: _as_json(value) for name, value in (in_order | request.named).items()}


def _as_json(value: object, *, cells: bool = False) -> Any:
    """Convert a script's value to JSON.

    In the `cells` of a `set`, dates and times stay so, and rows from `read_table` can be written as they are."""
    match value:
        case decimal.Decimal():
            return int(value) if value.is_finite() and value == int(value) else _as_json(float(value))
        case float() if not math.isfinite(value):
            raise ValueError(f"No tool takes the number {value}. Pass None or a text in its place.")
        case None | str() | int() | float():
            return value
        case datetime.date():
            return {"date": value.isoformat()} if cells else str(value)
        case datetime.time() if cells:
            return {"time": value.isoformat()}
        case datetime.timedelta() if cells:
            minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
            return {"time": f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"}
        case datetime.time() | datetime.timedelta() | PurePath():
            return str(value)
        case list() | tuple() | set() | frozenset():
            return [_as_json(item, cells=cells) for item in value]
        case dict():
            return {str(key): _as_json(item, cells=value.get("op") == "set") for key, item in value.items()}
    raise TypeError(f"A tool takes texts, numbers, dates, lists and dicts, and not {repr(value)[:60]}.")
