"""Pivot tables and slicers cite a cache's items by number. This makes them follow when the items change."""

import calendar
import heapq
from typing import Any

from buddy.office.ooxml.package import Element, add_child, discard, local_name
from buddy.office.xlsx.cells import Value
from buddy.office.xlsx.collation import sort_keys
from buddy.office.xlsx.pivots.definitions import Pivot, flag

Numbers = dict[int, int]
"""The new number of each entry that stays in a list."""
_CHINESE_MONTHS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_CALENDAR = [
    *(calendar.month_abbr[1:], calendar.month_name[1:], calendar.day_abbr[:], calendar.day_name[:]),
    *([f"{month}月" for month in names] for names in (_CHINESE_MONTHS, range(1, 13))),
    *(
        [pattern.format(day) for day in days]
        for pattern, days in (("星期{}", "一二三四五六日"), ("第{}季度", "一二三四"))
    ),
]


def ranks(values: list[Value]) -> list[Any]:
    """Return what each item sorts by. Months and weekdays keep their own order, and the blank comes last."""
    filled = [value for value in values if value is not None]
    names = next((names for names in _CALENDAR if set(filled) <= set(names)), None)
    keys = iter([(0, names.index(str(value))) for value in filled] if names else sort_keys(filled))
    return [(9, 0) if value is None else next(keys) for value in values]


def follow_in_pivot(pivot: Pivot, field: int, numbers: Numbers, order: list[Any]) -> list[int]:
    """Renumber a field's items, and add the new ones. `order` has what each of the cache's items sorts by.

    What is hidden or chosen stays so. Returns the new items that are hidden, since a filter does not list them."""
    settings, old = pivot.fields[field], pivot.items(field)
    if (listing := settings.find("{*}items")) is None:
        return []
    kept = [item for item in old if "x" in item.attrib and int(item.get("x")) in numbers]
    for item in kept:
        item.set("x", str(numbers[int(item.get("x"))]))
    is_filtered = any(flag(item, "h") for item in old) and not flag(settings, "includeNewItemsInFilter")
    fresh = sorted(set(range(len(order))) - {int(item.get("x")) for item in kept})
    added = [add_child(listing, "item", "", x=number, **{"h": 1} if is_filtered else {}) for number in fresh]
    shown = _in_order(kept, added, order, settings.get("sortType", "manual"))
    for item in shown if all(flag(item, "h") for item in shown) else ():  # Excel needs one to be shown
        del item.attrib["h"]
    listing[:] = [*shown, *(item for item in old if "x" not in item.attrib)]
    listing.set("count", str(len(listing)))
    now = {item: place for place, item in enumerate(listing)}
    _follow_places(pivot, field, {place: now[item] for place, item in enumerate(old) if item in now})
    if not len(listing):
        settings.remove(listing)
    return [int(item.get("x")) for item in added if flag(item, "h")]


def _in_order(kept: list[Element], added: list[Element], order: list[Any], sorting: str) -> list[Element]:
    """New items take their places among sorted ones, and otherwise come last."""

    def rank(item: Element) -> Any:
        return order[int(item.get("x"))]

    is_reversed = sorting == "descending"
    added = sorted(added, key=rank, reverse=is_reversed)
    if sorting == "manual" and kept != sorted(kept, key=rank):
        return kept + added
    return list(heapq.merge(kept, added, key=rank, reverse=is_reversed))


def _follow_places(pivot: Pivot, field: int, places: Numbers) -> None:
    renumber_areas(pivot.root, field, places)
    choices = [(one, "item") for one in pivot.root.iterfind(f"{{*}}pageFields/*[@fld='{field}'][@item]")]
    choices += [(one, "baseItem") for one in pivot.root.iterfind(f"{{*}}dataFields/*[@baseField='{field}'][@baseItem]")]
    for element, name in choices:
        if (old := int(element.get(name))) in places:
            element.set(name, str(places[old]))
        elif name == "item":
            del element.attrib[name]
        elif old < 1 << 20:  # above that are the codes for "previous" and "next"
            element.set(name, "0")


def follow_in_slicer(listing: Element, numbers: Numbers, count: int) -> None:
    is_filtered = not all(flag(item, "s") for item in listing)
    keep(listing, [int(item.get("x")) in numbers for item in listing])
    for item in listing:
        item.set("x", str(numbers[int(item.get("x"))]))
    for number in sorted(set(range(count)) - {int(item.get("x")) for item in listing}):
        add_child(listing, "i", "", x=number, **{} if is_filtered else {"s": 1})
    for item in () if any(flag(item, "s") for item in listing) else listing:
        item.set("s", "1")
    listing.set("count", str(len(listing)))
    if not len(listing):
        listing.getparent().remove(listing)


def keep(listing: Element, stay: list[bool]) -> Numbers:
    listing[:] = [child for child, stays in zip(listing, stay, strict=True) if stays]
    if "count" in listing.attrib:
        listing.set("count", str(len(listing)))
    return {old: new for new, old in enumerate(number for number, stays in enumerate(stay) if stays)}


def renumber_areas(root: Element, field: int, numbers: Numbers) -> None:
    """Formats and the like name their part of a pivot table by its items, and go when the last of those does."""
    for reference in root.findall(f".//{{*}}reference[@field='{field}']"):
        if reference.find("{*}x") is None:
            continue
        keep(reference, [local_name(one) != "x" or int(one.get("v", 0)) in numbers for one in reference])
        for item in reference.iterfind("{*}x"):
            item.set("v", str(numbers[int(item.get("v", 0))]))
        owners = reference.iterancestors("{*}format", "{*}chartFormat", "{*}conditionalFormat", "{*}autoSortScope")
        if reference.find("{*}x") is None and (owner := next(owners, None)) is not None:
            if local_name(owner) == "autoSortScope":
                owner.getparent().remove(owner)
            elif owner.getparent() is not None:
                discard(owner)
