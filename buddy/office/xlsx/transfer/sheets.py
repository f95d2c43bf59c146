"""Copies sheets into another workbook, with their formats. Nothing comes along that runs, fetches, or is of others."""

import copy
from collections import Counter

from buddy.office.ooxml.copying import copy_alone
from buddy.office.ooxml.package import (
    CONTENT_TYPES,
    MAIN,
    RELATION_ID,
    Element,
    Package,
    add_child,
    discard,
    ensure_child,
    local_name,
    serialize,
    zipped,
)
from buddy.office.xlsx import calculation, spills, styles, tables
from buddy.office.xlsx.cells import Cell, Row
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.operations import sheet_list
from buddy.office.xlsx.read.xlsx_remarks import stale_pivots
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, value_text
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.transfer import attached
from buddy.office.xlsx.transfer.formulas import Formulas
from buddy.office.xlsx.transfer.looks import Looks
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook
from buddy.office.xlsx.workbook import ORDER as BOOK_ORDER

_KEPT = """
    sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetProtection protectedRanges autoFilter mergeCells
    conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks
    ignoredErrors extLst
"""
_EXTENSIONS = ("conditionalFormattings", "dataValidations", "sparklineGroups")
_NAMED_LOSSES = {
    "pivotTable": "pivot tables, which became plain cells",
    "ctrlProp": "controls",
    "control": "controls",
    "oleObject": "embedded objects",
    "package": "embedded objects",
    "image": "backgrounds",
    "threadedComment": "threads of comments, which became notes",
}
_OF_A_QUERY = ("tableType", "connectionId", "uniqueName", "queryTableFieldId")
_RULES = ("{*}cfRule", "{*}dataValidation", "{*}sparkline")
_TYPES = (
    '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="xml" '
    'ContentType="application/xml"/><Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/></Types>'
)
_LONGEST_LIST = 255


def alone(source: Workbook, sheet: Sheet, report: Report) -> Workbook:
    """Return a new workbook that has just this sheet."""
    package = Package(zipped({CONTENT_TYPES: _TYPES}))
    xml = f'<workbook xmlns="{MAIN}"><bookViews><workbookView/></bookViews><sheets/></workbook>'.encode()
    part = package.add("xl/workbook.xml", xml, CONTENT_TYPE.format("spreadsheetml.sheet.main"))
    package.relate("", "officeDocument", part)
    looks = package.add("xl/styles.xml", styles.BLANK.encode(), CONTENT_TYPE.format("spreadsheetml.styles"))
    package.relate(part, "styles", looks)
    package.xml(looks).find("{*}fonts")[0] = copy.deepcopy(source.styles.entry("fonts", 0))
    for theme in source.package.related(source.part, "theme"):
        if not source.package.relations(theme):
            package.relate(part, "theme", copy_alone(source.package, package, theme))
    if source.epoch.year == 1904:
        add_child(package.xml(part), "workbookPr", BOOK_ORDER, date1904=1)
    target = Workbook(package.zipped(compressed=False))
    Transfer(source, target, {sheet.name: sheet.name}).run(report)
    return target


class Transfer:
    def __init__(self, source: Workbook, target: Workbook, names: dict[str, str]) -> None:
        """`names` has the new name of each sheet that is to be copied."""
        self._source, self._target, self._names = source, target, names
        self._looks, self._formulas = Looks(source, target), Formulas(source, target, names)
        self._lost: Counter[str] = Counter()

    def run(self, report: Report) -> list[Sheet]:
        source = self._source
        calculation.calculate(source, Report(source))
        pairs = [(old := source.sheet(name), self._add(old, new)) for name, new in self._names.items()]
        for old, new in pairs:
            self._copy_settings(old, new)
            self._copy_cells(old, new)
            self._copy_attached(old, new)
            for name in source.defined_names:
                if any(token.sheets == [old.name] for token in tokenizer.tokens(name.text or "")):
                    self._formulas.bring_name(name.get("name"), old.name)
            for area in stale_pivots(source.package, old.part):
                report.note(f"The figures in {old.name}!{area} are a pivot table's, and out of date. Tell the user.")
        if source.package.related(source.part, "vbaProject"):
            report.note("The macros were not copied.")
        if self._lost:
            listed = "; ".join(f"{what} ({count})" for what, count in self._lost.items())
            report.note(f"These could not come along as they were: {listed}. Tell the user.")
        return [new for _, new in pairs]

    def _add(self, old: Sheet, name: str) -> Sheet:
        root = copy.deepcopy(old.root)
        root[:] = [child for child in root if local_name(child) in _KEPT.split()]
        for extension in root.findall("{*}extLst/*"):
            if not (len(extension) and local_name(extension[0]) in _EXTENSIONS):
                discard(extension)
        for element in list(root.iter("{*}pivotSelection", "{*}sortState")):
            element.getparent().remove(element)
        for path, attribute in (("sheetViews/*", "tabSelected"), ("sheetPr", "codeName"), ("pageSetup", RELATION_ID)):
            for element in root.iterfind(f"{{*}}{path}"):
                element.attrib.pop(attribute, None)
        for extra in root.findall("{*}sheetViews/*")[1:]:
            discard(extra)
        return sheet_list.add(self._target, name, serialize(root))

    def _copy_settings(self, old: Sheet, new: Sheet) -> None:
        self._looks.carry_partial_styles(new.root)
        for column in new.root.iterfind("{*}cols/*[@style]"):
            column.set("style", str(self._looks.style(int(column.get("style")))))
        for rule in list(new.root.iter(*_RULES)):
            if not self._carry_rule(old, rule):
                lone = local_name(rule) != "dataValidation" and len(rule.getparent().findall(rule.tag)) == 1
                gone = rule.getparent() if lone else rule
                discard(gone.getparent() if local_name(gone) == "sparklines" else gone)
                self._lost["rules that read other sheets"] += 1
        addresses = self._source.package.addresses(old.part)
        for link in new.root.findall("{*}hyperlinks/*"):
            address = addresses.get(link.get(RELATION_ID), {}).get("Target", "")
            if attached.WEB_LINK.match(address):
                self._target.package.link(new.part, address, link.get(RELATION_ID))
            elif RELATION_ID not in link.attrib and (
                place := self._formulas.carried(link.get("location", ""), old.name)
            ):
                link.set("location", place)
            else:
                discard(link)
                self._lost["links to files or other sheets"] += 1

    def _carry_rule(self, old: Sheet, rule: Element) -> bool:
        for formula in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
            if formula.text and formula.text.strip():
                is_list = rule.get("type") == "list"
                formula.text = self._formulas.carried(formula.text, old.name) or (
                    self._listed(formula.text) if is_list else None
                )
                if not formula.text:
                    return False
        return all(self._formulas.carried(one.get("val", "0"), old.name) for one in rule.iter("{*}cfvo"))

    def _listed(self, text: str) -> str | None:
        """Return a drop-down's choices spelled out, if they are in cells that stay behind."""
        source = self._source
        names = {name.get("name").lower(): name.text or "" for name in source.defined_names}
        token, *others = tokenizer.tokens(names.get(text.lower(), text))
        if others or not token.reference or not token.sheets or token.sheets[0] not in source.worksheet_parts():
            return None
        cells = source.sheet(token.sheets[0]).cells(token.reference.area)
        choices = [value_text(source, cell) for _, cell in cells if not cell.blank]
        fits = len(joined := ",".join(choices)) <= _LONGEST_LIST and joined.count(",") == len(choices) - 1
        return '"' + joined.replace('"', '""') + '"' if fits else None

    def _copy_cells(self, old: Sheet, new: Sheet) -> None:
        frozen: list[Area] = []
        for number in sorted(old.rows):
            row = new.rows[number] = Row(number, dict(old.rows[number].attributes))
            if "s" in row.attributes:
                row.attributes["s"] = str(self._looks.style(int(row.attributes["s"])))
            for column, cell in old.rows[number].cells.items():
                row.cells[column] = copied = self._cell(cell)
                if cell.formula:
                    self._copy_formula(old, cell, copied, frozen)
                    new.put(number, column, copied)
                elif cell.kind == "str" and any(area.holds(number, column) for area in frozen):
                    copied.store(self._source.value(cell))
        new.modified = True
        for written in (new.changed, new.added, new.written, new.erased):
            written.clear()  # these cells have their results, and look as they did

    def _cell(self, cell: Cell) -> Cell:
        source, copied = self._source, Cell(self._looks.style(cell.style), cell.kind, cell.content)
        if "vm" in cell.attributes:
            copied.store(None)
            self._lost["pictures in cells"] += 1
        elif cell.kind == "s":
            copied.kind, copied.content = "inlineStr", f"<is>{source.string_xml(cell)}</is>"
        elif (days := (source.epoch - self._target.epoch).days) and isinstance(value := source.value(cell), float):
            copied.store(value + days * source.styles.shows_date(cell.style))
        return copied

    def _copy_formula(self, old: Sheet, cell: Cell, copied: Cell, frozen: list[Area]) -> None:
        assert cell.formula
        if not cell.formula.is_data_table and (text := self._formulas.carried(cell.formula.text, old.name)):
            copied.formula = cell.copy().formula
            assert copied.formula
            copied.formula.text, copied.formula.stale = text, False
            if "cm" in cell.attributes:
                copied.attributes["cm"] = str(spills.dynamic_record(self._target))
            return
        if cell.kind == "str":
            copied.store(self._source.value(cell) or None)
        frozen += [cell.formula.array] if cell.formula.array else []
        state = "became values" if cell.content else "had no result, and are empty"
        self._lost[f"formulas that read other sheets or files, which {state}"] += 1

    def _copy_attached(self, old: Sheet, new: Sheet) -> None:
        source, target = self._source.package, self._target.package
        boxes = {element.get(RELATION_ID) for element in old.root.iterfind("{*}legacyDrawing")}

        def attach(parent: Element, name: str, order: str, kind: str, part: str) -> None:
            add_child(parent, name, order).set(RELATION_ID, target.relate(new.part, kind, part))

        for key, kind, part, _ in source.relations(old.part):
            if kind == "drawing":
                drawing = attached.copy_drawn(
                    source, target, part, lambda text: self._formulas.carried(text, old.name), self._lost
                )
                attach(new.root, "drawing", ORDER, kind, drawing)
            elif kind == "table":
                table = self._copy_table(old, part)
                attach(listing := ensure_child(new.root, "tableParts", ORDER), "tablePart", "", kind, table)
                listing.set("count", str(len(listing)))
            elif kind == "comments":
                target.relate(new.part, kind, copy_alone(source, target, part))
            elif key in boxes and source.related(old.part, "comments"):
                drawing = copy_alone(source, target, part, attached.note_boxes(source.parts[part]))
                attach(new.root, "legacyDrawing", ORDER, kind, drawing)
            elif kind in _NAMED_LOSSES:
                self._lost[_NAMED_LOSSES[kind]] += 1
        self._lost.update("pictures in headers" for _ in old.root.iterfind("{*}legacyDrawingHF"))

    def _copy_table(self, old: Sheet, part: str) -> str:
        number = max((int(table.root.get("id")) for table in tables.all_tables(self._target).values()), default=0) + 1
        copied = copy_alone(self._source.package, self._target.package, part)
        root = self._target.package.xml(copied)
        name = self._formulas.tables[(root.get("displayName") or root.get("name")).lower()]
        root.attrib.update({"id": str(number), "name": name, "displayName": name})
        for element in list(root.iter("{*}*")):
            for attribute in [
                one for one in element.attrib if one in _OF_A_QUERY or one.endswith(("CellStyle", "}uid"))
            ]:
                del element.attrib[attribute]
            if is_formula := local_name(element).endswith("Formula"):
                element.text = self._formulas.carried(element.text or "", old.name)
            if local_name(element) in ("xmlColumnPr", "extLst", "sortState") or (is_formula and not element.text):
                if local_name(element) == "totalsRowFormula":
                    element.getparent().attrib.pop("totalsRowFunction", None)
                element.getparent().remove(element)
        for style in root.iterfind("{*}tableStyleInfo[@name]"):
            if not style.get("name").startswith("TableStyle"):  # the source's own
                style.set("name", "TableStyleMedium2")
        self._looks.carry_partial_styles(root)
        return copied
