"""A document as text for a terminal."""

import re

from buddy.office.encryption import without_built_in_password
from buddy.office.errors import explaining_damage
from buddy.office.kinds import SHEETS, TEXTS, is_document, kind_of
from buddy.office.previews.notes import notes_on
from buddy.office.previews.types import Preview
from buddy.office.reading import read
from buddy.office.types import HEAD, View
from buddy.text.decoding import decode
from buddy.text.i18n import later, tr

_CHANGE = re.compile(r"\[(inserted|deleted)(?: by ([^:\]\n]*))?: ")
_LABELS = {
    "chart": later("Chart"),
    "image": later("Picture"),
    "Text box": later("Text box"),
    "Header": later("Header"),
    "Footer": later("Footer"),
}
"""The user's word for each common marker that the readers write for the model."""
_MARKER = re.compile(rf"(?<=\[)({'|'.join(_LABELS)})(?=: |\](?!\())")


def preview(name: str, data: bytes, part: int) -> Preview:
    with explaining_damage():
        data = without_built_in_password(data)
        kind = kind_of(name, data) if is_document(name, data[:HEAD]) else "csv"
        if kind == "csv" or kind in SHEETS:
            return _of_sheets(kind, data, part)
        text = read(name, data, View(plain=kind not in TEXTS, quick=True)).text  # the plain layout accepts changes
        return Preview(_in_users_language(text), notes_on(kind, data))


def _of_sheets(kind: str, data: bytes, part: int) -> Preview:
    from buddy.office.previews.sheets import MOST_COLUMNS, count_parts, csv_sheet, part_text, sheets_of

    sheets = [csv_sheet(decode(data) or "")] if kind == "csv" else sheets_of(data)
    notes, parts = [] if part else notes_on(kind, data), count_parts(sheets)
    if any(sheet.width > MOST_COLUMNS for sheet in sheets):
        notes.append(tr("Only the first {count} columns are shown here.", count=MOST_COLUMNS))
    return Preview(part_text(sheets, min(part, parts - 1)), notes, parts)


def _in_users_language(text: str) -> str:
    return _MARKER.sub(lambda found: tr(_LABELS[found[1]]), _CHANGE.sub(_change_mark, text))


def _change_mark(found: re.Match[str]) -> str:
    word = tr("inserted") if found[1] == "inserted" else tr("deleted")
    return f"[{word} ({found[2]}): " if found[2] else f"[{word}: "
