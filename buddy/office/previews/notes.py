"""What a person should know before sending a document: open changes and comments, and faults of layout."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.inventories import by_kind, inventory, listed
from buddy.office.viewer.prepare import DRAWN
from buddy.text.i18n import tr

_MOST_NOTES = 12
_LARGEST_CHECKED = 2_000_000
"""Checking a workbook loads all of its cells, which takes seconds for each megabyte."""


def notes_on(kind: str, data: bytes) -> list[str]:
    if kind not in DRAWN:
        return []
    counts = by_kind(inventory(f"document.{kind}", data))
    unsettled = listed(Counter({"tracked changes": counts["tracked changes"], "comments": counts["comments"]}))
    notes = [tr("It still holds: {things}.", things=unsettled)] if unsettled else []
    with contextlib.suppress(DocumentError), explaining_damage():  # a file that no editor takes can still be shown
        notes += _of_workbook(data) if kind == "xlsx" else _of_deck(data) if kind == "pptx" else ()
    if left_out := len(notes[_MOST_NOTES:]):
        notes[_MOST_NOTES:] = [tr("and {count} more", count=left_out)]
    return notes


def _of_workbook(data: bytes) -> Iterator[str]:
    from buddy.office.xlsx.layout_check import findings
    from buddy.office.xlsx.results import with_results
    from buddy.office.xlsx.workbook import Workbook

    if len(data) > _LARGEST_CHECKED:
        yield tr("It is too large for its layout to be checked.")
        return
    book = Workbook(with_results(data))
    yield from (finding.for_user for sheet in book.sheets() for finding in findings(book, sheet))


def _of_deck(data: bytes) -> Iterator[str]:
    from buddy.office.pptx.deck import Deck
    from buddy.office.pptx.layout_check import check

    for number, findings in check(Deck(data)).items():
        yield from (f"{tr('Slide {number}', number=number)}: {finding.for_user()}" for finding in findings)
