"""Makes the references to a list follow it when it begins or ends elsewhere."""

import re
from typing import NamedTuple

from buddy.office.xlsx import attachments, reference_sites
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Reference, Token
from buddy.office.xlsx.moves import Axis
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import Area, Place
from buddy.office.xlsx.report import Report
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook


class Resize(NamedTuple):
    """A list that is to begin or end elsewhere."""

    axis: Axis
    old: Area
    new: Area


def follow(book: Workbook, sheet: Sheet, resize: Resize, report: Report) -> None:
    """Change every reference to the whole length of a list, in formulas, names, charts and pivot tables alike."""
    axis, old, new = resize
    (first, last), (new_first, new_last) = axis.along(old), axis.along(new)
    changed: list[Site] = []
    uneven: list[Site] = []

    def resized(site: Site, token: Token) -> Reference | None:
        reference = token.reference
        if not reference or not site.means(token, sheet) or not reference.area.overlap(old):
            return None
        start, end = axis.along(reference.area)
        if start > first or end < last or not (site.kind == "chart" or is_range(reference, site.text)):
            return None
        if (end != last and new_last != last) or (start != first and new_first != first):
            return None
        area = axis.placed(reference.area, start + new_first - first, end + new_last - last)
        return reference._replace(area=area, shape="range" if reference.shape == "cell" else reference.shape)

    def change(site: Site, token: Token) -> Token:
        if not (reference := resized(site, token)) or not token.reference:
            return token
        anchored = all(reference.fixed[0::2] if axis.rows else reference.fixed[1::2])
        if site.kind in ("name", "rule", "table") and not anchored:
            return token  # it is relative to whichever cell it is used for
        if site.sheet and site.place:
            circular = site.sheet is sheet and reference.area.holds(*site.place)
            if circular or (not anchored and is_in_series(site.sheet, axis, site.place, site.text)):
                return token
            if any(is_left_behind(site, other, token.reference.area) for other in tokenizer.tokens(site.text)):
                uneven.append(site)
                return token
            site.mark_stale()
        changed.append(site)
        return token.pointing_at(reference)

    def is_left_behind(site: Site, token: Token, area: Area) -> bool:
        """SUMPRODUCT, SUMIFS and arithmetic on arrays need ranges of one length. Only SUM's own arguments do not."""
        if not token.reference or not axis.length(token.reference.area) == axis.length(area) > 1:
            return False
        is_argument = re.search(rf"[(,]\s*{re.escape(token.prefix + token.text)}\s*[),]", site.text)
        return not (is_argument and tokenizer.functions(site.text) == {"SUM"}) and not resized(site, token)

    if not axis.rows:
        sheet.catch_up()  # the totals of rows may be among the deferred formulas
    reference_sites.rewrite_all(book, change, mentioning=axis.name(last))
    for name in {site.name for site in changed if site.kind == "name"}:
        reference_sites.mark_readers_stale(book, name)
    sheet.rearranged = True
    if changed:
        verb = "take in the new cells" if new.covers(old) else "leave out what is no longer in the list"
        report.note(
            f"To {verb}, these now read the list at {new}: {reference_sites.listed([one.now() for one in changed])}."
        )
    if uneven:
        report.note(f"{reference_sites.listed(uneven)} misses the new cells. Rewrite it.")


def follow_tables(book: Workbook, report: Report) -> None:
    """Make references and rules take in the rows that tables have gained, once a run of new rows has ended."""
    for (sheet, _), (old, new) in book.grown_tables.items():
        follow(book, sheet, Resize(Axis(rows=True), old, new), report)
        for rule in attachments.rules_of(sheet):
            areas = attachments.areas_of(rule)
            whole = [area for area in areas if area.overlap(old) and area.top <= old.top and area.bottom == old.bottom]
            if whole:
                attachments.set_areas(rule, [one._replace(bottom=new.bottom) if one in whole else one for one in areas])
    book.grown_tables.clear()


def is_range(reference: Reference, formula: str) -> bool:
    """Return whether it is a list, which may have just one entry, as in SUM(B2)."""
    return reference.shape != "cell" or formula.upper() == f"SUM({reference})"


def is_in_series(sheet: Sheet, axis: Axis, place: Place, text: str) -> bool:
    """Return whether the formula is one of a series along the axis, such as a running total."""
    for step in (-1, 1):
        down, across = (step, 0) if axis.rows else (0, step)
        cell = sheet.get(place[0] + down, place[1] + across)
        if cell and cell.formula and cell.formula.text == tokenizer.copied(text, down, across):
            return True
    return False
