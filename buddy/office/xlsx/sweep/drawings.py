"""The copies of cells in drawings that `chart_values` does not keep up to date."""

from buddy.office.limits import storable
from buddy.office.ooxml.package import Element, local_name
from buddy.office.xlsx import reference_sites, tables
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.report import value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_REFRESHED = ("numRef", "strRef", "multiLvlStrRef")


def sweep(book: Workbook, changed: list[Sheet]) -> None:
    """Update linked text, and drop the points that a chart reads through a name, as labels, or in a newer format."""
    package, sheets = book.package, {sheet.name.lower(): sheet for sheet in changed}
    names = {name.get("name").lower(): name.text or "" for name in book.defined_names}
    on_changed_sheets = {table.name.lower() for sheet in changed for table in tables.tables_of(book, sheet)}

    def may_have_changed(text: str, own: str, within: tuple[str, ...] = ()) -> bool:
        found = tokenizer.tokens(text)
        is_computed = any(token.kind == "function" for token in found)
        for token in found:
            name = tables.table_name(token)
            if token.kind == "error" or token.function == "INDIRECT":
                return True
            if token.reference and (sheet := sheets.get((token.sheets or [own])[0].lower())):
                area = token.reference.area
                if is_computed or sheet.rearranged or any(area.holds(*place) for place in sheet.edited):
                    return True
            elif name in on_changed_sheets or (
                name in names and name not in within and may_have_changed(names[name], own, (*within, name))
            ):
                return True
        return False

    for own, owner in [*book.worksheet_parts().items(), *(("", part) for part in book.chart_sheets)]:
        for part in reference_sites.chart_parts(book, owner):
            for formula in package.xml(part).findall(".//{*}f"):
                source, text = formula.getparent(), formula.text or ""
                is_plain = any(token.reference for token in tokenizer.tokens(text))
                if not (is_plain and local_name(source) in _REFRESHED) and may_have_changed(text, own):
                    _drop_copy(book, source, text, own)
        for part in package.related(owner, "drawing"):
            for shape in package.xml(part).iterfind(".//*[@textlink]"):
                if may_have_changed(shape.get("textlink"), own):
                    _set_texts(shape.findall(".//{*}fld/{*}t"), _shown(book, shape.get("textlink"), own))


def _drop_copy(book: Workbook, source: Element, text: str, own: str) -> None:
    for point in source.findall(".//{*}pt"):
        point.getparent().remove(point)
    _set_texts(source.findall("{*}v"), _shown(book, text, own))
    if guid := source.findtext("{*}txfldGUID"):  # a label that shows one cell
        label = next(source.iterancestors("{*}dLbl"), source)
        _set_texts(label.findall(f".//{{*}}fld[@id='{guid}']/{{*}}t"), _shown(book, text, own))


def _shown(book: Workbook, text: str, own: str) -> str:
    """Return the text of the first cell of a reference, or nothing if it is not a plain one."""
    token = tokenizer.tokens(text.removeprefix("="))[0]
    if not token.reference or token.external:
        return ""
    return storable(value_text(book, book.sheet((token.sheets or [own])[0]).get(*token.reference.area.corner)))


def _set_texts(elements: list[Element], text: str) -> None:
    for element in elements:
        element.text = text
