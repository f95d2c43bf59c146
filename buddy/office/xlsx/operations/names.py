"""Defined names."""

import re
from collections.abc import Collection
from typing import ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import Element, add_child, discard, ensure_child
from buddy.office.operation import Example
from buddy.office.xlsx import printing, reference_sites, tables
from buddy.office.xlsx.formulas import entry, tokenizer
from buddy.office.xlsx.formulas.tokenizer import Reference, Token
from buddy.office.xlsx.operations.fields import OnSheet
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import LAST_COLUMN, LAST_ROW, Area, letters
from buddy.office.xlsx.report import Report
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import ORDER, Workbook
from buddy.text.i18n import tr

_NAME = re.compile(r"(?i)(?!(?:[a-z]{1,3}[0-9]+|r[0-9]*(?:c[0-9]*)?|c[0-9]*|true|false)$|_xl|auto_)[^\W\d][\w.]{0,254}")


class Name(OnSheet):
    """Defines a name for cells, or for a formula such as "=0.13". Without `range`, it deletes the name."""

    op = "name"
    example: ClassVar[Example] = {"name": "Rate", "range": "B1"}
    name: str
    range: str | None = Field(None, min_length=1, max_length=8192)


def set_name(book: Workbook, edit: Name, report: Report) -> None:
    sheet = book.sheet(edit.sheet)
    same = [one for one in book.defined_names if one.get("name").lower() == edit.name.lower()]
    scopes = {one.get("localSheetId"): one for one in same}
    element = scopes.get(str(book.names.index(sheet.name)), scopes.get(None))
    if edit.range is None:
        _delete(book, element, edit.name)
        report.did(tr("{name}: name deleted", name=edit.name))
        return
    check_name(edit.name, tables.all_tables(book))

    def anchored(token: Token) -> Token:
        if not token.reference:
            return token
        fixed = token.pointing_at(token.reference._replace(fixed=(True,) * 4))
        return fixed._replace(prefix=token.prefix or tokenizer.sheet_prefix(sheet.name))

    text = tokenizer.rewritten(entry.stored(book, sheet, (1, 1), storable(edit.range)), anchored)
    if element is None:
        element = add_child(ensure_child(book.root, "definedNames", ORDER), "definedName", name=edit.name)
    element.text = text
    book.redefined.add(edit.name.lower())
    reference_sites.mark_readers_stale(book, edit.name)
    report.did(tr("{name}: a name for {formula}", name=edit.name, formula=text))
    report.note(f"{edit.name} stands for {text}.")


def _delete(book: Workbook, element: Element, name: str) -> None:
    if element is None:
        raise DocumentError(f"The workbook has no name {name!r}. To define it, give a range.", "not_found")
    discard(element)

    def refuse(site: Site, token: Token) -> Token:
        if token.kind in ("name", "function") and token.text.lower() == name.lower():
            raise DocumentError(f"{site} uses {token.text}, which would be deleted. Change or clear it first.")
        return token

    reference_sites.rewrite_all(book, refuse, mentioning=name)


def check_name(name: str, taken: Collection[str]) -> None:
    """Raise an error unless Excel takes the name for a range or a table. `taken` is in lower case."""
    if not _NAME.fullmatch(name):
        advice = "It starts with a letter, has only letters, digits, dots and _, and does not look like a cell."
        raise DocumentError(f"{name!r} cannot be a name. {advice}", "bad_arguments")
    if name.lower() in taken:
        raise DocumentError(f"The name {name!r} is taken. Choose another.", "bad_arguments")


def define(book: Workbook, name: str, sheet: Sheet, areas: list[Area]) -> Element:
    """Set one of the names that belong to a sheet, such as its print area. With no areas, remove it."""
    if (old := printing.own_name(book, sheet, name)) is not None:
        discard(old)
    if not areas:
        return None
    listing = ensure_child(book.root, "definedNames", ORDER)
    element = add_child(listing, "definedName", name=name, localSheetId=book.names.index(sheet.name))
    element.text = ",".join(tokenizer.sheet_prefix(sheet.name) + _absolute(area) for area in areas)
    return element


def _absolute(area: Area) -> str:
    if area.width == LAST_COLUMN:
        return f"${area.top}:${area.bottom}"
    if area.height == LAST_ROW:
        return f"${letters(area.left)}:${letters(area.right)}"
    return str(Reference(area, (True,) * 4, "range"))
