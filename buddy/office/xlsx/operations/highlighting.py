"""Adding a conditional format."""

import uuid
from typing import ClassVar

from lxml import etree
from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import Element, add_child, ensure_child
from buddy.office.operation import Example
from buddy.office.xlsx import tables
from buddy.office.xlsx.formulas import entry, tokenizer
from buddy.office.xlsx.formulas.parser import parse
from buddy.office.xlsx.formulas.tokenizer import Reference, Token
from buddy.office.xlsx.operations.fields import Color, OnSheet
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.styles import rgb
from buddy.office.xlsx.workbook import Workbook
from buddy.text.i18n import tr

_X14 = "http://schemas.microsoft.com/office/spreadsheetml/2009/9/main"
_XM = "http://schemas.microsoft.com/office/excel/2006/main"
_NEWER_RULES = "{78C0D931-6437-407d-A8EE-F0AAD7539E65}"


class Highlight(OnSheet):
    """Adds a conditional format: by a `formula`, written for the first cell, or a `scale` or `bar`."""

    op = "highlight"
    example: ClassVar[Example] = {"range": "A2:D9", "formula": "=$D2<0", "fill": "#FFC7CE"}
    range: str
    formula: str | None = Field(default=None, min_length=1, max_length=8192)
    fill: Color | None = None
    color: Color | None = None
    bold: bool | None = None
    scale: list[Color] | None = Field(default=None, min_length=2, max_length=3, description="colours, lowest first")
    bar: Color | None = Field(default=None, description="the colour of data bars")


def highlight(book: Workbook, edit: Highlight, report: Report) -> None:
    sheet, area = book.locate(edit.sheet, edit.range)
    if sum(map(bool, (edit.formula, edit.scale, edit.bar))) != 1:
        raise DocumentError("Give one of formula, scale and bar.", "bad_arguments")
    for rule in sheet.root.iter("{*}cfRule"):  # the new rule comes first, as in Excel
        if "priority" in rule.attrib:
            rule.set("priority", str(int(rule.get("priority")) + 1))
    if not edit.formula:
        _add_scale(sheet, area, edit.scale or [edit.bar or ""], report)
        return
    if not (edit.fill or edit.color or edit.bold):
        raise DocumentError("Give a fill, a color or bold.", "bad_arguments")
    text = rule_formula(book, sheet, area, edit.formula)
    look = book.styles.highlight(edit.bold, edit.color, edit.fill)
    if any(token.prefix for token in tokenizer.tokens(text)):
        _add_newer_rule(sheet, area, text, look)
    else:
        rules = add_child(sheet.root, "conditionalFormatting", ORDER, sqref=area)
        style = book.styles.index("dxfs", look)
        add_child(add_child(rules, "cfRule", type="expression", dxfId=style, priority=1), "formula").text = text
    report.did(tr("{range}: highlighted where ={formula}", range=label(sheet, area), formula=text))
    report.note(f"Added a conditional format to {label(sheet, area)}, where ={text}.")


def _add_scale(sheet: Sheet, area: Area, colors: list[str], report: Report) -> None:
    """Add a colour scale, or with one colour, data bars."""
    kind = "colorScale" if colors[1:] else "dataBar"
    rules = add_child(sheet.root, "conditionalFormatting", ORDER, sqref=area)
    scale = add_child(add_child(rules, "cfRule", type=kind, priority=1), kind)
    add_child(scale, "cfvo", type="min")
    if colors[2:]:
        add_child(scale, "cfvo", type="percentile", val=50)
    add_child(scale, "cfvo", type="max")
    for color in colors:
        add_child(scale, "color", rgb=rgb(color))
    if colors[1:]:
        report.did(tr("{range}: colour scale {colors}", range=label(sheet, area), colors=" → ".join(colors)))
    else:
        report.did(tr("{range}: data bars in {color}", range=label(sheet, area), color=colors[0]))
    report.note(f"Added a conditional format to {label(sheet, area)}.")


def rule_formula(book: Workbook, sheet: Sheet, area: Area, typed: str) -> str:
    """Return a formula as a conditional format or a validation must store it."""
    text = entry.stored(book, sheet, area.corner, storable(typed))
    _check(text)
    return tokenizer.rewritten(text, lambda token: _plain(book, sheet, area, token))


def _check(text: str) -> None:
    for node in parse(text).walk():
        if node.kind == "array":
            problem = 'an array constant. Write OR(A2="a",A2="b"), or put the values in cells'
        elif node.kind == "operator" and node.token.text in (",", " "):
            problem = "a union or an intersection of ranges. Name each range by itself"
        elif node.token.external or len(node.token.sheets) > 1:
            problem = "a reference to another file or to a run of sheets. Work it out in a cell, and refer to that"
        else:
            continue
        raise DocumentError(f"In Excel, a conditional format or a validation cannot hold {problem}.", "bad_arguments")


def _plain(book: Workbook, sheet: Sheet, area: Area, token: Token) -> Token:
    """Spell a table's cells as a range, which is all that a rule can hold, and leave out the name of its own sheet."""
    table = tables.all_tables(book).get(tables.table_name(token)) if token.kind in ("table", "name") else None
    if table and (cells := table.resolve(token, area.top)):
        fixed = "#this row" not in token.text.lower()
        reference = Reference(cells, (fixed, True, fixed, True), "cell" if cells.size == 1 else "range")
        token = Token("area", str(reference), tokenizer.sheet_prefix(table.sheet_name), reference)
    return token._replace(prefix="") if token.sheets == [sheet.name] else token


def _add_newer_rule(sheet: Sheet, area: Area, text: str, look: Element) -> None:
    """Add the rule in the form of Excel 2010, since the older form cannot read another sheet."""
    extensions = ensure_child(sheet.root, "extLst", ORDER)
    if (listing := extensions.find("{*}ext/{*}conditionalFormattings")) is None:
        extensions.insert(0, extension := add_child(extensions, "ext", uri=_NEWER_RULES))
        listing = etree.SubElement(extension, f"{{{_X14}}}conditionalFormattings", nsmap={"x14": _X14})
    rules = etree.SubElement(listing, f"{{{_X14}}}conditionalFormatting", nsmap={"xm": _XM})
    name = uuid.uuid5(uuid.NAMESPACE_OID, f"{sheet.name} {area} {text} {len(listing)}")
    rule = add_child(rules, "cfRule", type="expression", priority=1, id=f"{{{name}}}".upper())
    etree.SubElement(rule, f"{{{_XM}}}f").text = text
    add_child(rule, "dxf").extend(look)
    etree.SubElement(rules, f"{{{_XM}}}sqref").text = str(area)
