"""What the user is shown of a document: in the viewer, as text, and as changed cells.

As in `buddy.office`, each function blocks, and imports its libraries when it is first called."""

from typing import Any

from buddy.office.previews.types import Preview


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
