"""Pictures and other rich values that sit in cells, as Excel and WPS each store them."""

import copy
import re

from buddy.office.ooxml.package import Element
from buddy.office.xlsx.workbook import Workbook

_VALUE_RECORD = re.compile(rb"""\svm\s*=\s*["']([0-9]+)""")
_RICH_PARTS = ("richValueRel", "rdArray", "rdSupportingPropertyBag", "rdSupportingPropertyBagStructure", "rdRichValue")
_PICTURE_KEY = "_rvRel:LocalImageIdentifier"


def sweep(book: Workbook) -> None:
    package = book.package
    wps, rich = package.related(book.part, "cellImage"), package.related(book.part, "rdRichValue")
    if not (wps or rich):
        return
    parts = book.worksheet_parts().values()
    cells = b"".join(book.loaded[part].xml() if part in book.loaded else package.parts[part] for part in parts)
    shown = set(re.findall(rb"ID_\w+", cells))
    for picture in (picture for part in wps for picture in package.xml(part).findall("{*}cellImage")):
        if (name := picture.find(".//{*}cNvPr").get("name")).encode() not in shown and name.encode() not in cells:
            picture.getparent().remove(picture)
    for part in package.related(book.part, "sheetMetadata") if rich else ():
        _sweep_rich_values(book, package.xml(part), package.xml(rich[0]), set(map(int, _VALUE_RECORD.findall(cells))))


def _sweep_rich_values(book: Workbook, metadata: Element, listing: Element, cited: set[int]) -> None:
    """Remove unused rich values. A cell cites a record, that a block, that a value, and that a picture."""
    package = book.package
    if not cited:
        for element in metadata.findall("{*}valueMetadata") + metadata.findall("{*}*[@name='XLRICHVALUE']"):
            metadata.remove(element)
        for relation in package.relations(book.part):
            if relation.kind.startswith(_RICH_PARTS):
                package.unrelate(relation)
        return
    kinds = [kind.get("name") for kind in metadata.iterfind("{*}metadataTypes/*")]
    blocks = [int(block.get("i")) for block in metadata.iterfind("{*}futureMetadata[@name='XLRICHVALUE']//{*}rvb")]
    by_record = {
        number: blocks[int(record.get("v"))]
        for number, record in enumerate(metadata.iterfind("{*}valueMetadata/{*}bk/{*}rc[1]"), 1)
        if kinds[int(record.get("t")) - 1] == "XLRICHVALUE"
    }
    values = listing.findall("{*}rv")
    structures = package.xml(package.related(book.part, "rdRichValueStructure")[0])

    def fields(name: str, wanted: str) -> list[Element]:
        """Return the fields, of all the values, whose key has that attribute."""
        pairs = (
            zip(structures[int(one.get("s"))], one.iterfind("{*}v"), strict=False) for one in listing.findall("{*}rv")
        )
        return [field for pair in pairs for key, field in pair if key.get(name) == wanted]

    if not (kept := {by_record[number] for number in cited if number in by_record}):
        return
    # A copy of a value that stays takes the place of each one that goes, so that no cell's number has to change.
    for index in set(by_record.values()) - kept - {int(field.text) for field in fields("t", "r")}:
        listing.replace(values[index], copy.deepcopy(values[min(kept)]))
    pictures = fields("n", _PICTURE_KEY)
    numbers = {old: new for new, old in enumerate(sorted({int(field.text) for field in pictures}))}
    for root in map(package.xml, package.related(book.part, "richValueRel")):
        for number, link in enumerate(root.findall("{*}rel")):
            if number not in numbers:
                root.remove(link)
        for field in pictures:
            field.text = str(numbers[int(field.text)])
