"""A document as text for a terminal."""

from buddy.office.encryption import without_built_in_password
from buddy.office.errors import explaining_damage
from buddy.office.kinds import SHEETS, TEXTS, is_document, kind_of
from buddy.office.previews.notes import notes_on
from buddy.office.previews.types import Preview
from buddy.office.reading import read
from buddy.office.types import HEAD, View
from buddy.office.wording import FOR_USER
from buddy.text.decoding import decode
from buddy.text.i18n import tr


def preview(name: str, data: bytes, part: int) -> Preview:
    with explaining_damage():
        data = without_built_in_password(data)
        kind = kind_of(name, data) if is_document(name, data[:HEAD]) else "csv"
        if kind == "csv" or kind in SHEETS:
            return _of_sheets(kind, data, part)
        view = View(plain=kind not in TEXTS, quick=True)  # the plain layout accepts changes
        return Preview(read(name, data, view, FOR_USER).text, notes_on(kind, data))


def _of_sheets(kind: str, data: bytes, part: int) -> Preview:
    from buddy.office.previews.sheets import MOST_COLUMNS, count_parts, csv_sheet, part_text, sheets_of

    sheets = [csv_sheet(decode(data) or "")] if kind == "csv" else sheets_of(data)
    notes, parts = [] if part else notes_on(kind, data), count_parts(sheets)
    if any(sheet.width > MOST_COLUMNS for sheet in sheets):
        notes.append(tr("Only the first {count} columns are shown here.", count=MOST_COLUMNS))
    return Preview(part_text(sheets, min(part, parts - 1)), notes, parts)
