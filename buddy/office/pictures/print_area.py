"""A copy of a workbook that prints just one area, on one page, with its row numbers and column letters."""

import io
import zipfile

from lxml import etree

from buddy.office.types import View
from buddy.office.xlsx.read.book import Sheet, sheet_index
from buddy.office.xlsx.read.grid import LAST_COLUMN, LAST_ROW, Area, letters
from buddy.office.xlsx.read.text import wanted
from buddy.office.xlsx.read.xlsx import Xlsx

_ROWS, _COLUMNS = 60, 26
"""As much as stays legible, where no range says otherwise."""
_CHART_ROWS, _CHART_COLUMNS = 22, 10
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)


def on_one_page(data: bytes, view: View) -> tuple[bytes, str]:
    """The copy, and the name of what it prints."""
    name, area = wanted(view)
    book = Xlsx(data, marked=True)
    index = sheet_index(book.names, name, book.hidden)
    area = _bounded(area, book.sheet(index))
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        for member in source.namelist():
            part = source.read(member)
            if member.lower() == book.main_part.lower():
                part = _printing_only(part, index, area)
            elif member.lower() == book.part_of(index).lower():
                part = _fitted(part)
            target.writestr(member, part)
    return copy.getvalue(), f"{book.names[index]}!{area}"


def _bounded(area: Area, sheet: Sheet) -> Area:
    drawn = [
        one.place for one in sheet.remarks if one.place and one.label in ("Chart", "Picture", "Text box", "Diagram")
    ]
    height = max([sheet.height, area.top, *(place.top + _CHART_ROWS for place in drawn)])
    width = max([sheet.width + 1, area.left, *(place.left + _CHART_COLUMNS for place in drawn)])
    bottom = min(height, area.top + _ROWS - 1) if area.bottom == LAST_ROW else min(area.bottom, area.top + 5 * _ROWS)
    right = min(width, area.left + _COLUMNS - 1) if area.right == LAST_COLUMN else area.right
    return area._replace(bottom=bottom, right=right)


def _printing_only(part: bytes, index: int, area: Area) -> bytes:
    root = etree.fromstring(part, _PARSER)
    sheets = root.findall("{*}sheets/{*}sheet")
    for number, sheet in enumerate(sheets):
        sheet.set("state", "visible" if number == index else "hidden")
    for window in root.iterfind("{*}bookViews/*"):
        window.set("activeTab", str(index))
    names = _child(root, "definedNames", root.index(sheets[0].getparent()) + 1)
    names[:] = [name for name in names if not name.get("name", "").startswith("_xlnm.Print")]
    printed = etree.SubElement(names, names.tag.removesuffix("s"), name="_xlnm.Print_Area", localSheetId=str(index))
    quoted = sheets[index].get("name", "").replace("'", "''")
    printed.text = f"'{quoted}'!${letters(area.left)}${area.top}:${letters(area.right)}${area.bottom}"
    return bytes(etree.tostring(root))


def _fitted(part: bytes) -> bytes:
    root = etree.fromstring(part, _PARSER)
    for name in ("printOptions", "pageSetup", "headerFooter", "rowBreaks", "colBreaks"):
        for element in root.findall(f"{{*}}{name}"):
            root.remove(element)
    _child(_child(root, "sheetPr", 0), "pageSetUpPr", 0).set("fitToPage", "1")
    grid = next(iter(root.xpath("*/*/@showGridLines")), "1")
    _child(root, "printOptions", len(root)).attrib.update({"headings": "1", "gridLines": grid})
    return bytes(etree.tostring(root))


def _child(parent: etree._Element, name: str, position: int) -> etree._Element:
    if (child := parent.find(f"{{*}}{name}")) is None:
        child = etree.Element(etree.QName(etree.QName(parent).namespace, name))
        parent.insert(position, child)
    return child
