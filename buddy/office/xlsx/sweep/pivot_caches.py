"""A pivot cache: the copy of a list that pivot tables and slicers work from, and whose items they cite by number."""

import datetime
from collections.abc import Sequence

from buddy.office.limits import storable
from buddy.office.ooxml.package import RELATION_ID, Element, discard, local_name
from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Value, decoded, number_text
from buddy.office.xlsx.workbook import Workbook

Numbers = dict[int, int]
"""The new number of each entry that stays in a list."""


class Cache:
    def __init__(self, book: Workbook, root: Element, pivots: list[Element]) -> None:
        self._book, self._root, self._pivots = book, root, pivots
        self._fields = root.findall("{*}cacheFields/{*}cacheField")
        names = {pivot.get("name") for pivot in pivots}
        sheets = {name for name, part in book.worksheet_parts().items() if self._has_pivot(part)}
        ids = {entry.get("sheetId") for entry in book.entries if entry.get("name") in sheets}
        self._slicers = [
            slicer
            for slicer in map(book.package.xml, book.package.related(book.part, "slicerCache"))
            if any(one.get("name") in names and one.get("tabId") in ids for one in slicer.iter("{*}pivotTable"))
        ]

    def _has_pivot(self, sheet: str) -> bool:
        return any(
            self._book.package.xml(part) in self._pivots for part in self._book.package.related(sheet, "pivotTable")
        )

    def follow_headings(self, old: Sequence[Value], new: Sequence[Value]) -> dict[int, int | None]:
        """Rename fields after their headings, and return each field's column, or None if that was deleted.

        Excel finds a field by its name, and would drop a renamed one from the pivot table."""
        columns: dict[int, int | None] = {}
        for index, (field, heading) in enumerate(zip(self._fields, old, strict=False)):
            if len(old) == len(new) and new[index] == heading:
                columns[index] = index
            elif heading in new:
                columns[index] = new.index(heading)
            else:
                is_renamed = len(old) == len(new) and new[index] not in old
                columns[index] = index if is_renamed else None
                taken = [other.get("name") for other in self._fields]
                name = new[index] if is_renamed else None
                self._rename(index, field, _text(name) if name else tables.free_column_name(taken))
        return columns

    def _rename(self, index: int, field: Element, name: str) -> None:
        old = field.get("name")
        field.set("name", name)
        for caption in (one for pivot in self._pivots for one in pivot.iterfind(f"{{*}}dataFields/*[@fld='{index}']")):
            caption.set("name", caption.get("name", "").replace(old, name))
        for slicer in self._slicers:
            if slicer.get("sourceName") == old:
                slicer.set("sourceName", name)

    def keep_only(self, records: Sequence[Sequence[Value]], columns: dict[int, int | None]) -> None:
        """Drop the cached records, and the items that these lack. A field of unknown column may have any value."""
        self._root.attrib.pop(RELATION_ID, None)
        self._root.attrib.pop("recordCount", None)
        self._root.attrib.update({"saveData": "0", "missingItemsLimit": "0"})
        for pivot in self._pivots:
            for layout in pivot.findall("{*}rowItems") + pivot.findall("{*}colItems"):
                pivot.remove(layout)
        for index, field in enumerate(self._fields):
            if (listing := field.find("{*}sharedItems")) is None:
                continue
            if index not in columns:
                present = {_key(value) for record in records for value in record}
            else:
                column = columns[index]
                present = set() if column is None else {_key(record[column]) for record in records[1:]}
            old = {self._item_key(item) for item in listing}
            numbers = _keep(listing, [_stays(item) or self._item_key(item) in present for item in listing])
            _describe(listing)
            if field.find("{*}fieldGroup/{*}groupItems") is None:  # otherwise the field's items are the groups
                self._renumber(index, numbers)
            self._sweep_groups(index, numbers, old - present)

    def _item_key(self, item: Element) -> object:
        text = item.get("v", "")
        match local_name(item):
            case "n":
                return _key(float(text))
            case "b":
                return _key(text in ("1", "true"))
            case "d":
                date = datetime.datetime.fromisoformat(text).replace(tzinfo=None)
                is_early = date.year < max(self._book.epoch.year, 1900)  # a time of day
                return _key((date - self._book.epoch).seconds / 86_400 if is_early else self._book.serial(date))
        return _key(decoded(text))

    def _sweep_groups(self, base: int, numbers: Numbers, gone: set[object]) -> None:
        """A field of groups made by hand lists each item's group, and repeats the items that are in none."""
        for index, field in enumerate(self._fields):
            members = field.find(f"{{*}}fieldGroup[@base='{base}']/{{*}}discretePr")
            if members is None:
                continue
            _keep(members, [number in numbers for number in range(len(members))])
            groups, used = field.find("{*}fieldGroup/{*}groupItems"), {int(member.get("v")) for member in members}
            kept = _keep(groups, [n in used or self._item_key(group) not in gone for n, group in enumerate(groups)])
            for member in members:
                member.set("v", str(kept[int(member.get("v"))]))
            self._renumber(index, kept)

    def _renumber(self, field: int, numbers: Numbers) -> None:
        """Make whatever cites a field's items follow them. What is hidden or chosen stays so, if it is still there."""
        _renumber_areas(self._root, field, numbers)
        for slicer in self._slicers:
            if slicer.get("sourceName") == self._fields[field].get("name"):
                for listing in slicer.findall(".//{*}tabular/{*}items"):
                    _keep_items(listing, numbers, "s", "1")
        for pivot in self._pivots:
            if (listing := pivot.find(f"{{*}}pivotFields/{{*}}pivotField[{field + 1}]/{{*}}items")) is None:
                continue
            places = _keep_items(listing, numbers, "h", "0")
            _renumber_areas(pivot, field, places)
            choices = [(one, "item") for one in pivot.iterfind(f"{{*}}pageFields/*[@fld='{field}'][@item]")]
            choices += [
                (one, "baseItem") for one in pivot.iterfind(f"{{*}}dataFields/*[@baseField='{field}'][@baseItem]")
            ]
            for element, name in choices:
                if (old := int(element.get(name))) in places:
                    element.set(name, str(places[old]))
                elif name == "item":
                    del element.attrib[name]
                elif old < 1 << 20:  # above that are the codes for "previous" and "next"
                    element.set(name, "0")


def _text(value: Value) -> str:
    return number_text(value) if isinstance(value, float) else storable(str(value))


def _key(value: Value) -> object:
    """A pivot table ignores case, and its cache rounds times to the second."""
    return round(value, 6) if isinstance(value, float) else str(value or "").casefold()


def _stays(item: Element) -> bool:
    """The blank item, and those that a formula makes, hold nothing of the source."""
    return local_name(item) == "m" or item.get("f") in ("1", "true")


def _keep(listing: Element, stay: list[bool]) -> Numbers:
    listing[:] = [child for child, stays in zip(listing, stay, strict=True) if stays]
    if "count" in listing.attrib:
        listing.set("count", str(len(listing)))
    return {old: new for new, old in enumerate(number for number, stays in enumerate(stay) if stays)}


def _keep_items(listing: Element, numbers: Numbers, flag: str, shown: str) -> Numbers:
    """Keep a pivot field's or a slicer's items that are left. Excel needs one to be shown: if none is, all are."""
    places = _keep(listing, ["x" not in item.attrib or int(item.get("x")) in numbers for item in listing])
    items = listing.findall("*[@x]")
    are_all_hidden = all((item.get(flag) in ("1", "true")) != (shown == "1") for item in items)
    for item in items:
        item.set("x", str(numbers[int(item.get("x"))]))
        if are_all_hidden:
            item.set(flag, shown)
    if not len(listing):
        listing.getparent().remove(listing)
    return places


def _renumber_areas(root: Element, field: int, numbers: Numbers) -> None:
    """Formats and the like name their part of a pivot table by its items, and go when the last of those does."""
    for reference in root.findall(f".//{{*}}reference[@field='{field}']"):
        if reference.find("{*}x") is None:
            continue
        _keep(reference, [local_name(one) != "x" or int(one.get("v", 0)) in numbers for one in reference])
        for item in reference.iterfind("{*}x"):
            item.set("v", str(numbers[int(item.get("v", 0))]))
        owners = reference.iterancestors("{*}format", "{*}chartFormat", "{*}conditionalFormat", "{*}autoSortScope")
        if reference.find("{*}x") is None and (owner := next(owners, None)) is not None:
            if local_name(owner) == "autoSortScope":
                owner.getparent().remove(owner)
            elif owner.getparent() is not None:
                discard(owner)


def _describe(listing: Element) -> None:
    """Restate which kinds of item a field has, since Excel checks it. The least and the greatest are values too."""
    for name in ("minValue", "maxValue", "minDate", "maxDate"):
        listing.attrib.pop(name, None)
    if not len(listing):
        listing.attrib.pop("count", None)
        return
    kinds = {local_name(item) for item in listing}
    figures = [float(item.get("v")) for item in listing.iterfind("{*}n")]
    dates = sorted(item.get("v") for item in listing.iterfind("{*}d"))
    flags = {
        "containsSemiMixedTypes": bool(kinds - {"n", "d"}),
        "containsNonDate": bool(kinds - {"d", "m"}),
        "containsDate": bool(dates),
        "containsString": bool(kinds & {"s", "b", "e"}),
        "containsBlank": "m" in kinds,
        "containsMixedTypes": len(kinds - {"m"}) > 1,
        "containsNumber": bool(figures) and not dates,
        "containsInteger": bool(figures) and not dates and all(figure.is_integer() for figure in figures),
    }
    listing.attrib.update({name: f"{flag:d}" for name, flag in flags.items()})
    if dates:
        listing.attrib.update({"minDate": dates[0], "maxDate": dates[-1]})
    elif figures:
        listing.attrib.update({"minValue": number_text(min(figures)), "maxValue": number_text(max(figures))})
