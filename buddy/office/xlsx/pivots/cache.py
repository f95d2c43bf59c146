"""A pivot cache: the copy of a list that pivot tables and slicers work from, and whose items they cite by number."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from buddy.office.limits import storable
from buddy.office.ooxml.package import MAIN, RELATION_ID, Element, add_child, ensure_child
from buddy.office.xlsx import tables
from buddy.office.xlsx.cells import Value, decoded, number_text
from buddy.office.xlsx.pivots import citations, groups, items
from buddy.office.xlsx.pivots.citations import Numbers
from buddy.office.xlsx.pivots.definitions import Pivot, Unworkable, flag, slicers_of
from buddy.office.xlsx.pivots.source import Column, Source
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook

_FIELD_ORDER = "sharedItems fieldGroup mpMap extLst"


class Cache:
    def __init__(self, book: Workbook, part: str, pivots: list[Pivot]) -> None:
        self._book, self._part, self.pivots, self.root = book, part, pivots, book.package.xml(part)
        self.fields: list[Element] = self.root.findall("{*}cacheFields/{*}cacheField")
        self._slicers = slicers_of(book, pivots)
        self.columns: dict[int, Column] = {}
        """By field, once the cache is filled. A field of groups has the column that it groups."""
        self.number_of: dict[int, Callable[[Value], int]] = {}
        """By field, what gives the number of a value's item."""
        self.renamed: dict[str, str] = {}
        """The new names of fields, and of the values that were named after them."""
        self.unlisted: list[Value] = []
        """New items that a filter hides."""
        self.lost: set[int] = set()
        """The fields whose columns were deleted."""

    def name(self, field: int) -> str:
        return decoded(self.fields[field].get("name"))

    def item_values(self, field: int) -> list[Value]:
        listing = self.fields[field].find("{*}fieldGroup/{*}groupItems")
        found = self.fields[field].iterfind("{*}sharedItems/*") if listing is None else listing
        return [items.value_of(item, self._book.epoch) for item in found]

    def follow_headings(self, old: Sequence[Value], new: Sequence[Value]) -> dict[int, int]:
        """Rename fields after their headings, and return the column of each that still has one.

        Excel finds a field by its name, and would drop a renamed one from the pivot table."""
        stored = [index for index, field in enumerate(self.fields) if flag(field, "databaseField", True)]
        known = [name.casefold() for name in tables.distinct_names(list(map(_text, old)))]
        names = [self.name(index).casefold() for index in stored]
        was = [known.index(name) for name in names] if set(names) <= set(known) else range(len(old))
        columns = {}
        for index, column in zip(stored, was, strict=False):
            if len(old) == len(new) and new[column] == old[column]:
                columns[index] = column
            elif old[column] is not None and old[column] in new:
                columns[index] = new.index(old[column])
            elif len(old) == len(new) and new[column] not in old:
                columns[index] = column
                self._rename(index, _text(new[column]))
            else:
                self._rename(index, "")
        self.lost = set(stored) - columns.keys()
        if list(columns.values()) != list(range(len(new))) or self.lost:
            self.root.set("refreshOnLoad", "1")  # so that its list of fields follows too
        return columns

    def _rename(self, index: int, name: str) -> None:
        old, taken = self.name(index), [self.name(other) for other in range(len(self.fields)) if other != index]
        name = self.renamed[old] = tables.distinct_names([*taken, name])[-1]
        self.fields[index].set("name", tables.stored_name(name))
        for caption in (one for pivot in self.pivots for one in pivot.values if one.get("fld") == str(index)):
            was = caption.get("name", "")
            caption.set("name", self.renamed.setdefault(was, was.replace(old, name)))
        for field in self.fields:
            if formula := field.get("formula"):
                field.set("formula", formula.replace(f"'{old}'", old).replace(old, f"'{name}'"))
        for slicer in self._slicers:
            if slicer.get("sourceName") == old:
                slicer.set("sourceName", name)

    def fill(self, source: Source, places: dict[int, int]) -> None:
        """Take in a list as it is now. `places` has each field's column. Raises Unworkable before any change."""
        if self.root.find("{*}calculatedItems") is not None:
            raise Unworkable("calculated items")
        blank = Column((None,) * len(source.columns[0].stored), {None: None})
        stored = {index: source.columns[places[index]] if index in places else blank for index in (*places, *self.lost)}
        planned = {}
        for index, field in enumerate(self.fields):
            if (group := field.find("{*}fieldGroup[@base]")) is not None and len(group):
                if (column := stored.get(int(group.get("base")))) is None:
                    raise Unworkable("groups of groups")
                self.columns[index] = column
                if group.find("{*}rangePr") is not None:
                    planned[index] = groups.ranges(group, column.values.values(), self._book.epoch)
        self.columns |= stored
        records = [self._fill_field(index, stored[index]) for index in sorted(stored)]
        for index, ranges in planned.items():
            self._regroup(index, ranges)
        self._store(records)

    def forget(self, gone: Collection[Value], present: Collection[Value]) -> None:
        """Drop the records and the items that have gone from the source, where only Excel can fill the cache."""
        self.root.attrib.pop(RELATION_ID, None)
        self.root.attrib.pop("recordCount", None)
        self.root.attrib.update({"saveData": "0", "missingItemsLimit": "0"})
        lost, epoch = {*map(items.key, gone)} - {None, *map(items.key, present)}, self._book.epoch
        for index, field in enumerate(self.fields):
            for listing in field.findall("{*}sharedItems") if lost else ():
                keys = {items.key(items.value_of(item, epoch)) for item in listing}
                if not keys.isdisjoint(lost):
                    self._update(index, listing, keys - lost, [])
                    for extension in field.findall("{*}extLst"):  # a data model's names for the items
                        field.remove(extension)
                items.describe(listing, [items.value_of(item, epoch) for item in listing], epoch)

    def _fill_field(self, index: int, column: Column) -> list[str]:
        """Bring a field's items up to date, and return the XML of its entry in each record."""
        epoch, values = self._book.epoch, column.values.values()
        listing = ensure_child(self.fields[index], "sharedItems", _FIELD_ORDER)
        is_cited = any(pivot.fields[index].find("{*}items") is not None for pivot in self.pivots)
        if not (len(listing) or is_cited):
            items.describe(listing, values, epoch)
            return column.map(lambda value: items.xml(value, epoch))
        distinct: dict[Hashable, Value] = {}
        for value in values:
            distinct.setdefault(items.key(value), value)
        keys = self._update(index, listing, distinct, distinct.values())
        items.describe(listing, distinct.values(), epoch)
        self.number_of[index] = number_of = _looking_up(keys, range(len(keys)))
        for grouping, members in self._groups_of(index):
            self.number_of[grouping] = _looking_up(keys, [int(member.get("v")) for member in members])
        return column.map(lambda value: f'<x v="{number_of(value)}"/>')

    def _update(
        self, index: int, listing: Element, present: Collection[Hashable], values: Iterable[Value]
    ) -> list[Hashable]:
        """Keep the items that are present, add the values that are new, and return the keys of them all."""
        epoch = self._book.epoch
        old = [items.key(items.value_of(item, epoch)) for item in listing]
        stay = [key in present or flag(item, "f") for key, item in zip(old, listing, strict=True)]
        numbers = citations.keep(listing, stay)
        keys = [old[number] for number in numbers]
        kept, added = dict(zip(keys, listing, strict=True)), []
        for value in values:
            tag, text = items.written(value, epoch)
            if (key := items.key(value)) not in kept:
                add_child(listing, tag, **{} if value is None else {"v": text})
                keys.append(key)
                added.append(value)
            elif tag == "s":
                kept[key].set("v", text)  # its case may have changed
        if self.fields[index].find("{*}fieldGroup/{*}groupItems") is None:  # otherwise the groups are what is cited
            self._follow(index, numbers)
        for grouping, members in self._groups_of(index):
            self._update_groups(grouping, members, stay, set(old) - set(keys), added)
        return keys

    def _groups_of(self, base: int) -> list[tuple[int, Element]]:
        """Return the fields of groups that were made by hand, each with its list of every item's group."""
        path = f"{{*}}fieldGroup[@base='{base}']/{{*}}discretePr"
        return [(index, members) for index, field in enumerate(self.fields) for members in field.iterfind(path)]

    def _update_groups(
        self, index: int, members: Element, stay: list[bool], gone: set[Hashable], new: list[Value]
    ) -> None:
        """Update a field's groups. An item that is in no group is repeated as a group of its own."""
        citations.keep(members, stay)
        listing, used = self.fields[index].find("{*}fieldGroup/{*}groupItems"), {int(one.get("v")) for one in members}
        keys = map(items.key, self.item_values(index))
        numbers = citations.keep(listing, [number in used or key not in gone for number, key in enumerate(keys)])
        for member in members:
            member.set("v", str(numbers[int(member.get("v"))]))
        for value in new:
            add_child(members, "x", v=len(listing))
            tag, text = items.written(value, self._book.epoch)
            add_child(listing, tag, **{} if value is None else {"v": text})
        for element in (members, listing):
            element.set("count", str(len(element)))
        self._follow(index, numbers)

    def _regroup(self, index: int, ranges: groups.Ranges) -> None:
        group = self.fields[index].find("{*}fieldGroup")
        group.find("{*}rangePr").attrib.update(ranges.limits)
        listing = ensure_child(group, "groupItems")
        old, new = [item.get("v") for item in listing], {label: number for number, label in enumerate(ranges.labels)}
        numbers = {number: new[label] for number, label in enumerate(old) if label in new}
        numbers |= {0: 0, len(old) - 1: len(new) - 1} if len(old) > 1 else {}
        listing.clear()
        listing.set("count", str(len(new)))
        for label in ranges.labels:
            add_child(listing, "s", v=label)
        self.number_of[index] = ranges.number_of
        self._follow(index, numbers, in_sequence=True)

    def _follow(self, field: int, numbers: Numbers, in_sequence: bool = False) -> None:
        """Make whatever cites a field's items follow them."""
        citations.renumber_areas(self.root, field, numbers)
        citing = [pivot for pivot in self.pivots if pivot.fields[field].find("{*}items") is not None]
        slicers = [slicer for slicer in self._slicers if slicer.get("sourceName") == self.name(field)]
        values = self.item_values(field) if citing or slicers else []
        for listing in (found for slicer in slicers for found in slicer.findall(".//{*}tabular/{*}items")):
            citations.follow_in_slicer(listing, numbers, len(values))
        order = list(range(len(values))) if in_sequence else citations.ranks(values)
        for pivot in citing:
            self.unlisted += [values[number] for number in citations.follow_in_pivot(pivot, field, numbers, order)]

    def _store(self, columns: list[list[str]]) -> None:
        package, count = self._book.package, len(columns[0])
        self.root.set("recordCount", str(count))
        if not flag(self.root, "saveData", True):
            return
        records = "<r>" + "</r><r>".join(map("".join, zip(*columns, strict=True))) + "</r>" if count else ""
        xml = f'<pivotCacheRecords xmlns="{MAIN}" count="{count}">{records}</pivotCacheRecords>'.encode()
        if parts := package.related(self._part, "pivotCacheRecords"):
            package.parts[parts[0]] = xml
        else:
            kind = CONTENT_TYPE.format("spreadsheetml.pivotCacheRecords")
            part = package.add("xl/pivotCache/pivotCacheRecords{}.xml", xml, kind)
            self.root.set(RELATION_ID, package.relate(self._part, "pivotCacheRecords", part))


def _looking_up(keys: list[Hashable], numbers: Sequence[int]) -> Callable[[Value], int]:
    by_key = dict(zip(keys, numbers, strict=True))
    return lambda value: by_key[items.key(value)]


def _text(value: Value) -> str:
    return number_text(value) if isinstance(value, float) else storable(str(value or ""))
