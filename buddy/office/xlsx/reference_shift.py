"""Rewrites references for rows or columns that come or go, and marks the formulas whose results that may change."""

from buddy.office.errors import DocumentError
from buddy.office.xlsx import reference_sites, tables
from buddy.office.xlsx.formulas import functions
from buddy.office.xlsx.formulas.tokenizer import Reference, Token
from buddy.office.xlsx.moves import Insertion, Shift
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label, some
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

MEASURING = functions.DEPEND_ON_POSITION | functions.HIDE_THEIR_INPUTS


class ReferenceShift:
    def __init__(self, book: Workbook, sheet: Sheet, shift: Shift) -> None:
        """Make it before the cells move."""
        self._book, self._sheet, self._shift = book, sheet, shift
        self._moves_data = shift.at <= (sheet.last_row() if shift.rows else sheet.last_column())
        moved = [table for table in tables.tables_of(book, sheet) if shift.along(table.area)[1] >= shift.at]
        self._affected = {table.name.lower() for table in moved}
        """The tables and defined names whose readers may get other results."""
        self._cut = {table.name.lower() for table in moved if shift.cuts(table.area)}
        self._lookup = "HLOOKUP" if shift.rows else "VLOOKUP"
        self._broken: list[Site] = []
        self._miscounting: list[Site] = []
        self._missing: list[tuple[Site, str]] = []

    def rewrite(self, report: Report) -> None:
        reference_sites.rewrite_all(self._book, self._change)
        reference_sites.refuse_broken(self._book, self._broken, "cells that would be deleted", report)
        cells = [label(one.sheet, Area.of(*one.place)) for one in self._miscounting if one.sheet and one.place]
        if cells:  # as in Excel, the 3 in VLOOKUP(A1,D:F,3) stays a 3, and so comes to mean another column
            report.note(
                f"{self._lookup} counts {'rows' if self._shift.rows else 'columns'}, and its number was not changed, "
                f"so it may now give a wrong value. Check and rewrite it in {some(list(dict.fromkeys(cells)))}."
            )

    def tell_of_misses(self, report: Report) -> None:
        """Name the ranges that end right beside the new cells, and have not been made to take them in."""
        names = {name.get("name"): name.text or "" for name in self._book.defined_names} if self._missing else {}
        texts = ((site, names.get(site.name) or site.now().text, old) for site, old in self._missing)
        if missing := [site for site, text, old in texts if old in text]:
            advice = "Rewrite it if it should include them."
            report.note(f"The new cells lie just outside a range used by {reference_sites.listed(missing)}. {advice}")

    def _change(self, site: Site, token: Token) -> Token:
        if token.reference:
            return self._moved(site, token, token.reference)
        if token.kind in ("name", "table"):
            name = tables.table_name(token)
            if name in self._affected or site.kind == "name" or not name:
                self._affect(site, cut=name in self._cut)
        elif token.kind == "function" and token.function in MEASURING:
            self._affect(site)
        return token

    def _moved(self, site: Site, token: Token, reference: Reference) -> Token:
        shift, old = self._shift, reference.area
        first, last = shift.along(old)
        if last < shift.at:
            if isinstance(shift, Insertion) and first < last == shift.at - 1 and site.means(token, self._sheet):
                self._missing.append((site, token.text))
            return token
        area = shift.area(old)
        if ":" in token.prefix and self._sheet.name in self._book.sheets_between(*token.sheets):
            if area != old:
                raise DocumentError(
                    f"{site} reads the same cells of several sheets, and would miss those that move here."
                )
            self._affect(site)
        if not site.means(token, self._sheet):
            return token
        is_cut = shift.cuts(old) and (self._moves_data or area != old)
        if is_cut or site.kind == "name":
            self._affect(site, cut=is_cut and first < last)
        # A name's relative reference is to a cell near wherever the name is used.
        if site.kind == "name" and not all(reference.fixed[0::2] if shift.rows else reference.fixed[1::2]):
            return token
        token = token.pointing_at(area and Reference(area, reference.fixed, reference.shape))
        if not area:
            self._broken.append(site)
        elif isinstance(shift, Insertion) and shift.at == first < last:
            self._missing.append((site, token.text))
        return token

    def _affect(self, site: Site, cut: bool = False) -> None:
        """Mark a cell as stale, or a name as making its readers so. `cut` says that a range's inside changed."""
        if site.kind == "name":
            self._affected.add(site.name.lower())
            if cut:
                self._cut.add(site.name.lower())
        site.mark_stale()
        if cut and self._lookup in site.text.upper():
            self._miscounting.append(site)
