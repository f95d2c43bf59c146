"""What the user is shown of a document: in the viewer, as text, and as changed cells.

As in `buddy.office`, each function blocks, and imports its libraries when it is first called."""

from dataclasses import dataclass, field
from typing import Any

SHEET_HEADING = "## Sheet: "


@dataclass(frozen=True)
class Preview:
    text: str
    """A document's whole text. Of sheets, one part: for each a heading, and CSV with row numbers and column letters."""
    notes: list[str] = field(default_factory=list)
    """What to know before sending it, in the user's language."""
    parts: int = 0
    """How many parts its sheets take. It is 0 for any other document."""


def preview(name: str, data: bytes, part: int) -> Preview:
    """Return a document or a CSV file as text. Parts count from 0."""
    from buddy.office.previews.text import preview

    return preview(name, data, part)


def viewer_content(name: str, data: bytes, page: int) -> dict[str, Any]:
    """Return what the viewer needs to show any file. Pictures of pages come a few at a time, from `page` on."""
    from buddy.office.previews.content import viewer_content

    return viewer_content(name, data, page)


def cell_changes(before: bytes | None, after: bytes | None) -> str:
    """Return the cells in which two workbooks differ, as the lines of a diff. None stands for no file."""
    from buddy.office.previews.changed_cells import cell_changes

    return cell_changes(before, after)
