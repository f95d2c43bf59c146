"""A workbook that is being edited. Each sheet is parsed when it is first needed."""

import datetime
import itertools
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import MAIN, RELATION_ID, Element, Package
from buddy.office.ooxml.strict import transitional
from buddy.office.xlsx import number_formats, shared_strings, styles
from buddy.office.xlsx.cells import Cell, Value, text_of
from buddy.office.xlsx.references import Area, Place, parse_range
from buddy.office.xlsx.sheet import Sheet, plain_xml

ORDER = """
    fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups externalReferences
    definedNames calcPr oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr
    webPublishObjects extLst
"""
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.{}+xml"

_PRONUNCIATION = re.compile(r"<rPh\b.*?</rPh>|<phoneticPr\b[^>]*/>", re.DOTALL)
_FORMULA_TAG = re.compile(rb"[<:]f[ >/]|\x00f\x00")


def _stripped(name: str) -> str:
    return name.strip().lower()


class Workbook:
    def __init__(self, data: bytes, files: Mapping[str, bytes] | None = None) -> None:
        self.files = files or {}
        """The other files that the edits read, by the names that they use."""
        self.data = transitional(data)
        """The file as it was before any edit."""
        self.package = Package(self.data)
        self.part = self.package.related("", "officeDocument")[0]
        self.root = self.package.xml(self.part)
        if self.root.tag != f"{{{MAIN}}}workbook":
            raise DocumentError("The file is not what its name says. Ask the user to save it again in this format.")
        self.loaded: dict[str, Sheet] = {}
        """By part."""
        self.touched: dict[str, Sheet] = {}
        """Those that the current edit has asked for."""
        self.grown_tables: dict[tuple[Sheet, Place], tuple[Area, Area]] = {}
        """By where it starts, the old and new rows of each table that references have yet to follow."""
        self.renamed: dict[Sheet, str] = {}
        """The old name of each sheet that references have yet to follow."""
        self.deleted: list[Sheet] = []
        self.blank_sheets: list[Sheet] = []
        """The sheets that the edits added empty."""
        self.pivot_sources: dict[str, Any] = {}
        """By its part, what each pivot cache that the edits have filled was last filled from."""
        self.redefined: set[str] = set()
        """The defined names that the edits have set, in lower case."""
        self._parts: dict[str, str] | None = None
        self.new_charts: set[str] = set()
        calculated = self.setting("calcPr", "calcCompleted")
        self.may_hold_placeholders = self.setting("calcPr", "fullCalcOnLoad") and not calculated

    @cached_property
    def original(self) -> "Workbook":
        """The workbook as it was opened, for finding out what the edits have changed."""
        return Workbook(self.data)

    @property
    def entries(self) -> list[Element]:
        """The workbook's list of sheets, chart sheets included."""
        return list(self.root.iterfind("{*}sheets/{*}sheet"))

    @property
    def names(self) -> list[str]:
        return [entry.get("name") for entry in self.entries]

    @property
    def defined_names(self) -> list[Element]:
        return list(self.root.iterfind("{*}definedNames/{*}definedName"))

    @cached_property
    def chart_sheets(self) -> list[str]:
        return self.package.related(self.part, "chartsheet")

    @cached_property
    def pivot_caches(self) -> list[str]:
        return self.package.related(self.part, "pivotCacheDefinition")

    def worksheet_parts(self) -> dict[str, str]:
        """Return the sheets' parts by name. Whoever changes the list of sheets calls `relist`."""
        if self._parts is None:
            parts = {found.id: found.part for found in self.package.relations(self.part) if found.kind == "worksheet"}
            self._parts = {
                e.get("name"): parts[e.get(RELATION_ID)] for e in self.entries if e.get(RELATION_ID) in parts
            }
        return self._parts

    def relist(self, name: str | None, new_name: str | None, part: str) -> None:
        """Take note of a sheet that was added, renamed or deleted."""
        parts = self.worksheet_parts()
        if name:
            parts = self._parts = {new_name or name if old == name else old: kept for old, kept in parts.items()}
        if new_name:
            parts[new_name] = part
        elif name:
            del parts[name]

    def sheet(self, name: str | None) -> Sheet:
        """Return the sheet that an edit names, which is by default the first visible one."""
        parts = self.worksheet_parts()
        if name is None:
            listed = self.root.iterfind("{*}sheets/{*}sheet")
            visible = (entry.get("name") for entry in listed if entry.get("state", "visible") == "visible")
            name = next(filter(parts.__contains__, itertools.chain(visible, parts)), "")
        loosely = (known for fold in (str.lower, _stripped) for known in parts if fold(known) == fold(name))
        if not (found := name if name in parts else next(loosely, None)):
            raise DocumentError(
                f"There is no sheet {name!r}. The sheets are: {', '.join(map(repr, parts))}.", "not_found"
            )
        self.touched[parts[found]] = sheet = self._load(found, parts[found])
        return sheet

    def _load(self, name: str, part: str) -> Sheet:
        if part not in self.loaded:
            self.loaded[part] = Sheet(name, part, self.package.parts[part])
        return self.loaded[part]

    def sheets(self) -> list[Sheet]:
        return [self._load(name, part) for name, part in self.worksheet_parts().items()]

    def sheets_with_formulas(self) -> list[Sheet]:
        parts = self.worksheet_parts().items()
        return [self._load(n, p) for n, p in parts if p in self.loaded or _FORMULA_TAG.search(self.package.parts[p])]

    def sheets_between(self, first: str, last: str) -> list[str]:
        """Return the names that a reference such as Jan:Dec!B2 covers."""
        ends = [index for index, name in enumerate(self.names) if name.lower() in (first.lower(), last.lower())]
        return self.names[ends[0] : ends[-1] + 1] if ends else []

    def locate(self, sheet: str | None, text: str) -> tuple[Sheet, Area]:
        """Return the sheet and the area of a range that the model wrote, perhaps with a sheet's name in front."""
        named, area = parse_range(text)
        return self.sheet(named or sheet), area

    @cached_property
    def styles(self) -> styles.Styles:
        if not self.package.related(self.part, "styles"):
            part = self.package.add(
                "xl/styles{}.xml", styles.BLANK.encode(), CONTENT_TYPE.format("spreadsheetml.styles")
            )
            self.package.relate(self.part, "styles", part)
        return styles.Styles(self.package.xml(self.package.related(self.part, "styles")[0]))

    @cached_property
    def _shared_strings(self) -> list[str]:
        parts = self.package.related(self.part, "sharedStrings")
        return shared_strings.ENTRY.findall(plain_xml(self.package.parts[parts[0]])) if parts else []

    def value(self, cell: Cell | None) -> Value:
        if cell is None:
            return None
        value = cell.value(self._shared_strings if cell.kind == "s" else [])
        if cell.kind == "d" and isinstance(value, str) and value[:4].isdigit():
            return self.serial(datetime.datetime.fromisoformat(value).replace(tzinfo=None))
        return value

    def shared_string(self, number: int) -> str:
        return text_of(self._shared_strings[number])

    def string_xml(self, cell: Cell) -> str:
        """Return the markup of a cell's shared string, with any formatting in it, and without its pronunciation."""
        number = re.search("[0-9]+", cell.content)
        return _PRONUNCIATION.sub("", self._shared_strings[int(number[0])]) if number else ""

    def setting(self, element: str, name: str) -> bool:
        found = self.root.find(f"{{*}}{element}")
        return found is not None and found.get(name) in ("1", "true")

    @cached_property
    def epoch(self) -> datetime.datetime:
        return number_formats.EPOCHS[self.setting("workbookPr", "date1904")]

    def serial(self, date: datetime.datetime) -> float:
        if date.year < max(self.epoch.year, 1900):
            raise DocumentError(f"Excel has no date as early as {date.date()}. Give it as text.", "bad_arguments")
        return number_formats.serial_of(date, self.epoch)

    def save(self) -> bytes:
        changed = {part: sheet.xml() for part, sheet in self.loaded.items() if sheet.needs_saving}
        for relation in self.package.relations(self.part):
            # Excel rebuilds the chain, but takes a wrong one for damage.
            if relation.kind == "calcChain" and (changed or self.deleted):
                self.package.unrelate(relation)
        if changed or self.deleted:
            changed |= shared_strings.swept(self.package, self.part, changed)
        return self.package.save(changed)
