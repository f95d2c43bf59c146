"""Which pages or slides are wanted."""

import re

from buddy.office.errors import DocumentError

_SPAN = re.compile(r"\s*(\d{1,9})\s*(?:([-–~])\s*(\d{1,9})?\s*)?")


def page_numbers(pages: str | None, count: int, unit: str = "page") -> list[int]:
    """Return the numbers, from 1, that a text such as "2-5,8" or "3-" names, or with no text all of them."""
    if not pages:
        return list(range(1, count + 1))
    numbers: list[int] = []
    for part in re.split("[,，]", pages):
        span = _SPAN.fullmatch(part)
        if not span or not 1 <= int(span[1]) <= int(span[3] or span[1]):
            raise DocumentError(f'{pages!r} names no {unit}s. Write it as "3" or "2-5".', "bad_arguments")
        if (first := int(span[1])) > count:
            raise DocumentError(f"There is no {unit} {first}: the last is {count}.", "bad_arguments")
        last = int(span[3] or count) if span[2] else first
        numbers += range(first, min(last, count) + 1)
    return list(dict.fromkeys(numbers))
