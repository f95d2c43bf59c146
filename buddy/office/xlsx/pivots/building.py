"""Writes the definitions of a new pivot table and its cache, with no items yet. A refresh then does the rest."""

import datetime
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import MAIN, RELATED, RELATION_ID, Element, add_child, ensure_child
from buddy.office.xlsx import lists, tables
from buddy.office.xlsx.cells import Cell, Value, number_text
from buddy.office.xlsx.pivots import captions, items
from buddy.office.xlsx.pivots.cache import Cache
from buddy.office.xlsx.pivots.definitions import ORDER, VALUES, Pivot, all_pivots
from buddy.office.xlsx.pivots.grid import BAND, Grid
from buddy.office.xlsx.pivots.source import Day, Source
from buddy.office.xlsx.references import Area, Place, address, letters
from buddy.office.xlsx.report import Report, some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.styles import NumberFormatCode
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook
from buddy.office.xlsx.workbook import ORDER as BOOK_ORDER

_PERIODS = ("years", "quarters", "months", "days")
_SHARES = {"total": "percentOfTotal", "row": "percentOfRow", "column": "percentOfCol"}
_VERSIONS = 'createdVersion="6" minRefreshableVersion="3"'
_CACHE = f'<pivotCacheDefinition xmlns="{MAIN}" xmlns:r="{RELATED}" {_VERSIONS} refreshedVersion="6"/>'
_TABLE = (
    f'<pivotTableDefinition xmlns="{MAIN}" {_VERSIONS} updatedVersion="6" applyNumberFormats="0" applyFontFormats="0" '
    'applyBorderFormats="0" applyPatternFormats="0" applyAlignmentFormats="0" applyWidthHeightFormats="1" indent="0" '
    'itemPrintTitles="1" compact="0" compactData="0" multipleFieldFilters="0"><location/><pivotFields/><dataFields/>'
    '<pivotTableStyleInfo name="PivotStyleLight16" showRowHeaders="1" showColHeaders="1" showRowStripes="0" '
    'showColStripes="0" showLastColumn="1"/></pivotTableDefinition>'
)


class Summary(BaseModel):
    """One of a pivot table's values."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    field: str
    function: Literal["sum", "count", "average", "max", "min"] | None = None
    name: str | None = Field(default=None, min_length=1, max_length=250)
    number_format: NumberFormatCode | None = None
    percent_of: Literal["total", "row", "column"] | None = None


class Builder:
    def __init__(self, book: Workbook, sheet: Sheet, area: Area, source: Source, table: tables.Table | None) -> None:
        self._book, self._sheet, self._area, self._source = book, sheet, area, source
        headings = lists.headings(book, sheet, area)
        if "" in headings:
            cell = address(area.top, area.left + headings.index(""))
            advice = "Start data at the row of headings, and give each column one."
            raise DocumentError(f"{cell} of {sheet.name} is empty, but must be a heading. {advice}", "bad_arguments")
        self._names, self._words = tables.distinct_names(headings), captions.for_texts(headings)
        self._cache_part, self._cache = self._add("pivotCache/pivotCacheDefinition", _CACHE)
        self._part, self._root = self._add("pivotTables/pivotTable", _TABLE)
        stated = {"name": table.name} if table else {"ref": area, "sheet": sheet.name}
        add_child(add_child(self._cache, "cacheSource", type="worksheet"), "worksheetSource", "", **stated)
        add_child(self._cache, "cacheFields")
        self._fields: list[Element] = []
        for index, name in enumerate(self._names):
            self._add_field(name, numFmtId=book.styles.format_of(self._style(index)))
        self._axes: dict[str, list[int]] = {}

    def _add(self, name: str, xml: str) -> tuple[str, Element]:
        kind = CONTENT_TYPE.format(f"spreadsheetml.{name.partition('/')[2]}")
        part = self._book.package.add(f"xl/{name}{{}}.xml", xml.encode(), kind)
        return part, self._book.package.xml(part)

    def _add_field(self, name: str, **settings: object) -> Element:
        fields = self._root.find("{*}pivotFields")
        self._fields.append(add_child(fields, "pivotField", compact=0, outline=0, showAll=0))
        return add_child(
            self._cache.find("{*}cacheFields"), "cacheField", "", name=tables.stored_name(name), **settings
        )

    def _style(self, field: int) -> int:
        """Return the style of the first number in a column."""
        column = Area(self._area.top + 1, self._area.left + field, self._area.top + 100, self._area.left + field)
        return next((cell.style for _, cell in self._sheet.cells(column) if cell.kind == "n" and cell.content), 0)

    def _field(self, name: str) -> int:
        return lists.find_heading(self._names[: self._area.width], name, self._area.left)

    def arrange(
        self, rows: list[str], columns: list[str], filters: list[str], group: Mapping[str, Sequence[str]]
    ) -> None:
        """Put the fields on their axes. One that is filtered, and on neither, goes above the table."""
        down, across = list(map(self._field, rows)), list(map(self._field, columns))
        if len({*down, *across}) < len(down + across):
            raise DocumentError("A field can be in rows or in columns only once.", "bad_arguments")
        above = [field for field in dict.fromkeys(map(self._field, filters)) if field not in down + across]
        periods = {self._field(name): wanted for name, wanted in group.items()}
        if unused := periods.keys() - {*down, *across, *above}:
            raise DocumentError(f"To group {self._names[min(unused)]}, put it in rows or columns.", "bad_arguments")
        levels = {field: self._group(field, wanted) for field, wanted in periods.items()}
        for axis, fields in {"Row": down, "Col": across, "Page": above}.items():
            self._axes[axis] = [level for field in fields for level in levels.get(field, [field])]
            for field in self._axes[axis]:
                self._fields[field].set("axis", f"axis{axis}")
                add_child(add_child(self._fields[field], "items"), "item", t="default")

    def _group(self, base: int, wanted: Sequence[str]) -> list[int]:
        """Group a field's dates, and return a field for each period, the longest first. The shortest is the base."""
        values = [value for value in self._source.columns[base].values.values() if value not in (None, "")]
        if (odd := next((value for value in values if not isinstance(value, Day)), None)) is not None or not values:
            advice = "Make them dates first: with set, a formula such as DATEVALUE, or a date's number_format."
            raise DocumentError(f"{self._names[base]} holds {odd!r}, which is not a date. {advice}", "bad_arguments")
        years = {items.moment(day, self._book.epoch).year for day in values if isinstance(day, Day)}
        periods = [one for one in _PERIODS if one[:-1] in wanted or (one == "years" and len(years) > 1)]
        fields = [base]
        for period in reversed(periods):
            field = self._cache.find("{*}cacheFields")[base]
            if period != periods[-1]:
                fields.insert(0, len(self._fields))
                self._names = tables.distinct_names([*self._names, self._words.periods[period]])
                field = self._add_field(self._names[-1], numFmtId=0, databaseField=0)
            grouping = add_child(field, "fieldGroup", base=base)
            add_child(grouping, "rangePr", groupBy=period)
            listing = add_child(grouping, "groupItems")
            for text in ("<", *self._period_labels(period, min(years)), ">"):
                add_child(listing, "s", v=text)
        if fields[1:]:
            self._cache.find("{*}cacheFields")[base].find("{*}fieldGroup").set("par", str(fields[0]))
        return fields

    def _period_labels(self, period: str, year: int) -> list[str]:
        words = self._words
        if period == "days":
            days = (datetime.date(2000, 1, 1) + datetime.timedelta(days=count) for count in range(366))
            return [words.day.format(day=day.day, month=words.months[day.month - 1]) for day in days]
        return {"years": [words.year.format(year)], "quarters": words.quarters, "months": words.months}[period]

    def summarise(self, wanted: list[Summary], largest_first: bool, report: Report) -> None:
        taken = list(self._names)
        for summary in wanted:
            field = self._field(summary.field)
            values = self._source.columns[field].values.values()
            numbers, texts = [one for one in values if type(one) is float], [one for one in values if type(one) is str]
            function = summary.function or ("sum" if numbers else "count")
            if function != "count" and any(texts):
                listed = some([repr(text) for text in texts if text])
                report.note(f"The pivot table passes over text in {self._names[field]}: {listed}. Tell the user.")
            name = storable(summary.name or self._words.functions[function].format(self._names[field]))
            while name.casefold() in map(str.casefold, taken):  # Excel refuses a field's own name, but not with a space
                name += " "
            taken.append(name)
            self._fields[field].set("dataField", "1")
            entry = add_child(self._root.find("{*}dataFields"), "dataField", name=name, fld=field, subtotal=function)
            if summary.percent_of:
                entry.set("showDataAs", _SHARES[summary.percent_of])
            code = summary.number_format or self._format(field, function, bool(summary.percent_of), numbers)
            entry.attrib.update({"baseField": "0", "baseItem": "0", "numFmtId": str(self._book.styles.format_id(code))})
        if wanted[1:]:
            self._axes["Col"].append(VALUES)
        for field in self._axes["Row"] if largest_first else ():
            self._fields[field].set("sortType", "descending")
            area = add_child(add_child(self._fields[field], "autoSortScope"), "pivotArea", dataOnly=0, outline=0)
            area.set("fieldPosition", "0")
            references = add_child(area, "references", count=1)
            add_child(add_child(references, "reference", "", field=VALUES % 2**32, count=1, selected=0), "x", v=0)

    def _format(self, field: int, function: str, is_share: bool, numbers: list[float]) -> str:
        if is_share or function == "count":
            return "0.0%" if is_share else "#,##0"
        if (own := self._book.styles.number_format(self._style(field))) not in ("General", "@", "0"):
            return f"#,##{own}" if re.fullmatch(r"0\.0+", own) else own
        if function != "average" and all(map(float.is_integer, numbers)):
            return "#,##0"
        return "#,##0.00" if max(map(abs, numbers), default=0) >= 1 else "0.00##"

    def place(self, sheet: Sheet, corner: Place, choices: Mapping[str, Sequence[Value]], report: Report) -> Pivot:
        """Put the table on a sheet, with its filters first, and work it out."""
        book, (rows, columns, pages) = self._book, self._axes.values()
        top, left = corner[0] + len(pages) + bool(pages), corner[1]
        heads = 1 if columns in ([], [VALUES]) else 1 + len(columns)
        labels = len(rows) or int(bool(columns) and VALUES not in columns)
        location = self._root.find("{*}location")
        stated = {"firstHeaderRow": int(columns != [VALUES]), "firstDataRow": heads, "firstDataCol": labels}
        stated |= {"rowPageCount": len(pages), "colPageCount": 1} if pages else {}
        location.attrib.update({name: str(number) for name, number in stated.items()})
        location.set("ref", str(Area(top, left, top + heads - bool(rows), left + labels + max(len(columns) - 1, 0))))
        pivot = self._register(sheet)
        self._write_captions(sheet, pivot, report)
        cache = Cache(book, self._cache_part, [pivot])
        grid = Grid(book, pivot, cache, is_new=True)
        cache.fill(self._source, {index: index for index in range(self._area.width)})
        book.pivot_sources[self._cache_part] = [self._source]
        for name, wanted in choices.items():
            if wanted:
                self._choose(pivot, cache, self._field(name), wanted)
        grid.write(report)
        return pivot

    def _register(self, sheet: Sheet) -> Pivot:
        book, package, root = self._book, self._book.package, self._root
        for axis, fields in self._axes.items():
            for field in fields:
                listing = ensure_child(root, f"{axis.lower()}Fields", ORDER)
                add_child(listing, "pageField", fld=field, hier=-1) if axis == "Page" else add_child(
                    listing, "field", x=field
                )
        for listing in [*root, *self._cache]:
            if listing.tag.endswith("Fields"):
                listing.set("count", str(len(listing)))
        caches, names = ensure_child(book.root, "pivotCaches", BOOK_ORDER), {one.name for one in all_pivots(book)}
        number = max((int(one.get("cacheId")) for one in book.root.iter("{*}pivotCache")), default=0) + 1
        entry = add_child(caches, "pivotCache", cacheId=number)
        entry.set(RELATION_ID, package.relate(book.part, "pivotCacheDefinition", self._cache_part))
        package.relate(self._part, "pivotCacheDefinition", self._cache_part)
        package.relate(sheet.part, "pivotTable", self._part)
        book.pivot_caches = package.related(book.part, "pivotCacheDefinition")
        name = next(free for count in itertools.count(1) if (free := f"PivotTable{count}") not in names)
        root.attrib.update({"name": name, "cacheId": str(number), "dataCaption": self._words.values})
        root.set("grandTotalCaption", self._words.grand_total)
        return next(pivot for pivot in all_pivots(book) if pivot.root is root)

    def _write_captions(self, sheet: Sheet, pivot: Pivot, report: Report) -> None:
        (rows, columns, pages), (top, left) = self._axes.values(), pivot.area.corner
        heads, labels = (int(pivot.location.get(name)) for name in ("firstDataRow", "firstDataCol"))
        names = {**dict(enumerate(self._names)), VALUES: self._words.values}
        texts = {(top + heads - 1, left + index): names[field] for index, field in enumerate(rows)}
        if columns != [VALUES]:
            texts |= {(top, left + labels + index): names[field] for index, field in enumerate(columns)}
        if VALUES not in columns:
            place = (top, left + labels) if not columns else (top, left) if rows else (top + heads, left)
            texts[place] = pivot.values[0].get("name")
        for (row, column), field in zip(pivot.choice_cells(), pages, strict=True):
            texts |= {(row, column - 1): names[field], (row, column): self._words.everything}
        taken = (place for place in pivot.places() if (cell := sheet.get(*place)) and not cell.blank)
        if obstacle := next(taken, None):
            free = f"Column {letters(sheet.last_column() + 2)} and row {sheet.last_row() + 2} are free"
            raise DocumentError(f"The pivot table would overwrite {address(*obstacle)}. {free}, or use add_sheet.")
        for place, text in texts.items():
            (cell := Cell(self._book.styles.formatted(0, BAND))).store(text)
            report.changed(sheet, place, None, cell)
            sheet.put(*place, cell)

    def _choose(self, pivot: Pivot, cache: Cache, field: int, wanted: Sequence[Value]) -> None:
        """Show only these items of a field."""
        texts = [self._spelling(value) for value in cache.item_values(field)]
        known, keys = [text.casefold() for text in texts], {self._spelling(value).casefold() for value in wanted}
        if missing := keys - set(known):
            listed = some(list(map(repr, texts)), 30)
            raise DocumentError(
                f"{self._names[field]} has no item {min(missing)!r}. It has: {listed}.", "bad_arguments"
            )
        shown = {item: known[int(item.get("x"))] in keys for item in pivot.items(field) if "x" in item.attrib}
        page = next((page for page in pivot.pages if int(page.get("fld")) == field), None)
        if page is not None and sum(shown.values()) == 1:
            page.set("item", str(list(shown.values()).index(True)))
            return
        if page is not None:
            pivot.fields[field].set("multipleItemSelectionAllowed", "1")
        for item in (item for item, is_shown in shown.items() if not is_shown):
            item.set("h", "1")

    def _spelling(self, value: Value) -> str:
        if isinstance(value, Day):
            return items.moment(value, self._book.epoch).isoformat(" ").removesuffix(" 00:00:00")
        return number_text(value) if isinstance(value, float) else "" if value is None else str(value).strip()
