"""The values that a pivot cache lists for its fields, and how they are written."""

import datetime
import html
from collections.abc import Collection, Hashable

from buddy.office.ooxml.package import Element, local_name
from buddy.office.xlsx.cells import Error, Value, decoded, encoded, number_text
from buddy.office.xlsx.number_formats import serial_of
from buddy.office.xlsx.pivots.source import Day

_LONG_TEXT = 255
_FIRST_TRUE_DAY = 61


def moment(day: float, epoch: datetime.datetime) -> datetime.datetime:
    """Return the date of a serial number, to the second, as a cache keeps it."""
    skipped = epoch.year < 1900 and 1 <= day < _FIRST_TRUE_DAY
    return epoch + datetime.timedelta(days=skipped, seconds=round(day * 86_400))


def key(value: Value) -> Hashable:
    """Return what makes two values one item. A pivot table ignores case."""
    match value:
        case Day():
            return "d", round(value * 86_400)
        case bool() | Error():
            return "b", value
        case str():
            return value.casefold()
    return value


def written(value: Value, epoch: datetime.datetime) -> tuple[str, str]:
    """Return the tag and the text of an item."""
    match value:
        case None:
            return "m", ""
        case Day():
            return "d", moment(value, epoch).isoformat()
        case bool():
            return "b", f"{value:d}"
        case str():
            return "e" if isinstance(value, Error) else "s", encoded(value)
    return "n", number_text(value)


def xml(value: Value, epoch: datetime.datetime) -> str:
    if type(value) is float:
        return f'<n v="{number_text(value)}"/>'
    tag, text = written(value, epoch)
    escaped = html.escape(text).replace("\n", "&#10;").replace("\t", "&#9;")
    return "<m/>" if value is None else f'<{tag} v="{escaped}"/>'


def value_of(item: Element, epoch: datetime.datetime) -> Value:
    text = item.get("v", "")
    match local_name(item):
        case "m":
            return None
        case "n":
            return float(text)
        case "b":
            return text in ("1", "true")
        case "e":
            return Error(text)
        case "d":
            return day_of(text, epoch)
    return decoded(text)


def day_of(text: str, epoch: datetime.datetime) -> Day:
    date = datetime.datetime.fromisoformat(text).replace(tzinfo=None)
    is_a_time = date.year < max(epoch.year, 1900)
    return Day((date - epoch).seconds / 86_400 if is_a_time else serial_of(date, epoch))


def describe(listing: Element, values: Collection[Value], epoch: datetime.datetime) -> None:
    """State which kinds of value a field has, since Excel checks it. The least and the greatest are values too."""
    kinds = set(map(type, values))
    figures = [value for value in values if type(value) is float]
    days: list[float] = [value for value in values if type(value) is Day]
    are_numbers = bool(figures) and not days
    flags = {
        "containsSemiMixedTypes": (bool(kinds - {float, Day}), True),
        "containsNonDate": (bool(kinds - {Day, type(None)}), True),
        "containsDate": (bool(days), False),
        "containsString": (bool(kinds & {str, bool, Error}), True),
        "containsBlank": (type(None) in kinds, False),
        "containsMixedTypes": (len(kinds - {type(None)}) > 1, False),
        "containsNumber": (are_numbers, False),
        "containsInteger": (are_numbers and all(map(float.is_integer, figures)), False),
        "longText": (str in kinds and any(len(one) > _LONG_TEXT for one in values if isinstance(one, str)), False),
    }
    listing.attrib.clear()
    listing.attrib.update({name: f"{state:d}" for name, (state, usual) in flags.items() if kinds and state != usual})
    if days:  # Excel states the day after the last
        listing.attrib.update(
            {"minDate": written(min(days), epoch)[1], "maxDate": written(Day(max(days) // 1 + 1), epoch)[1]}
        )
    elif figures:
        listing.attrib.update({"minValue": number_text(min(figures)), "maxValue": number_text(max(figures))})
    if len(listing):
        listing.set("count", str(len(listing)))
