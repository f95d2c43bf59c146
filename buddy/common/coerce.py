"""Reads JSON from servers, where any field may be missing, null or of another type."""

import math
from typing import Any


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def number(*values: object) -> float:
    """Return the first value that is a positive number, or a string of one; else 0."""
    for value in values:
        try:
            if isinstance(value, int | float | str) and 0 < float(value) < math.inf:
                return float(value)
        except (ValueError, OverflowError):
            continue
    return 0


def whole(text: str) -> str:
    """Join surrogate pairs that came in separate chunks, and replace halves, which nothing could store."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
