"""Fields that group another's dates or numbers into ranges."""

import datetime
import math
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from buddy.office.ooxml.package import Element
from buddy.office.xlsx.cells import Value, number_text
from buddy.office.xlsx.pivots import items
from buddy.office.xlsx.pivots.definitions import Unworkable, flag
from buddy.office.xlsx.pivots.source import Day

_MOST_RANGES = 10_000
_PERIODS: dict[str, tuple[int, Callable[[datetime.datetime], int]]] = {
    "quarters": (4, lambda date: (date.month + 2) // 3),
    "months": (12, lambda date: date.month),
    "days": (366, lambda date: date.replace(year=2000).timetuple().tm_yday),
    "hours": (24, lambda date: date.hour + 1),
    "minutes": (60, lambda date: date.minute + 1),
    "seconds": (60, lambda date: date.second + 1),
}
"""How many groups each period has, and which of them a date is in, from 1."""


class Ranges(NamedTuple):
    labels: list[str]
    """The first is for what lies before the start, and the last for what lies after the end."""
    number_of: Callable[[Value], int]
    limits: dict[str, str]
    """The attributes that state the start and the end."""


def ranges(group: Element, values: Collection[Value], epoch: datetime.datetime) -> Ranges:
    """Return the groups that these values need. The labels stay in the language that they have."""
    rule, old = group.find("{*}rangePr"), [item.get("v", "") for item in group.iterfind("{*}groupItems/*")][1:-1]
    numbers = [value for value in values if isinstance(value, float)]
    if not numbers or any(isinstance(value, str | bool) and value != "" for value in values):
        raise Unworkable("a grouped field that holds text, or nothing")
    if (period := rule.get("groupBy", "range")) == "range":
        return _of_numbers(rule, numbers)
    start = min(numbers) if flag(rule, "autoStart", True) else items.day_of(rule.get("startDate"), epoch)
    end = max(numbers) if flag(rule, "autoEnd", True) else items.day_of(rule.get("endDate"), epoch)
    first, last = items.moment(start, epoch), items.moment(end, epoch)
    if period == "years":
        pattern = re.sub("[0-9]{4}", "{}", old[0]) if old else "{}"
        labels = [pattern.replace("{}", str(year)) for year in range(first.year, last.year + 1)]
    elif float(rule.get("groupInterval", 1)) != 1 or len(labels := old) != _PERIODS[period][0]:
        raise Unworkable("dates in groups of several days")

    def number_of(value: Value) -> int:
        if not isinstance(value, float) or value < start:
            return 0
        if value > end:
            return len(labels) + 1
        date = items.moment(value, epoch)
        return date.year - first.year + 1 if period == "years" else _PERIODS[period][1](date)

    after = items.moment(Day(end + flag(rule, "autoEnd", True)), epoch)
    limits = {"startDate": first.isoformat(), "endDate": after.isoformat()}
    return Ranges([f"<{first.date()}", *labels, f">{after.date()}"], number_of, limits)


def _of_numbers(rule: Element, numbers: list[float]) -> Ranges:
    start = min(numbers) if flag(rule, "autoStart", True) else float(rule.get("startNum"))
    end = max(numbers) if flag(rule, "autoEnd", True) else float(rule.get("endNum"))
    step = float(rule.get("groupInterval", 1))
    count = max(math.ceil((end - start) / step), 1)
    if count > _MOST_RANGES:
        raise Unworkable("numbers in very many groups")
    are_whole = all(number.is_integer() for number in (start, step, *numbers))
    lows = [start + step * index for index in range(count)]
    highs = [low + step - (are_whole and low + step != end) for low in lows]
    labels = [f"{low:.15g}-{high:.15g}" for low, high in zip(lows, highs, strict=True)]

    def number_of(value: Value) -> int:
        if not isinstance(value, float) or value < start:
            return 0
        return count + 1 if value > end else min(int(round((value - start) / step, 9)) + 1, count)

    limits = {"startNum": number_text(start), "endNum": number_text(end)}
    return Ranges([f"<{start:.15g}", *labels, f">{start + step * count:.15g}"], number_of, limits)
