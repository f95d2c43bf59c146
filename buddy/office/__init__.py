"""Reads, edits, creates, converts and draws documents. It knows nothing of the agent, and never touches a user's file.

Everything here takes bytes, blocks, and raises DocumentError for a bad file or request. Each function imports its
libraries when it is first called, so that this module costs nothing at start-up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from buddy.office.inventories import Inventory
    from buddy.office.operation import Operations
    from buddy.office.typed_rows import PackedRows, Table
    from buddy.office.types import Drawing, Edit, Editable, Edited, Made, Reading, View


def read(name: str, data: bytes, view: View) -> Reading:
    """Return a document's text, and what that lacks. Its name only settles what its content leaves open."""
    from buddy.office.reading import read

    return read(name, data, view)


def read_table(data: bytes, sheet: str | None = None, decimal: str | None = None, calculates: bool = True) -> Table:
    """Return the typed rows of a workbook's sheet, or of all the tables in another document.

    If it `calculates`, formulas that were saved without a result get one."""
    from buddy.office.encryption import without_built_in_password
    from buddy.office.xlsx.read.rows import table

    return table(without_built_in_password(data), sheet, decimal, calculates)


def read_csv(text: str, decimal: str | None = None) -> PackedRows:
    """Return a CSV's rows, typed as the cells of a workbook that is made from it."""
    from buddy.office.xlsx.read.rows import csv_rows

    return csv_rows(text, decimal)


def files_read_by(kind: Editable, edits: Sequence[Edit]) -> list[str]:
    """Check the edits' form, and return the names of the other files that they need."""
    return [name for edit in operations(kind).parse(edits) for name in edit.reads()]


def operations(kind: Editable) -> Operations[Any]:
    from buddy.office.editing import editor

    return editor(kind).OPERATIONS


def edit(kind: Editable, data: bytes, edits: Sequence[Edit], files: Mapping[str, bytes]) -> Edited:
    """Make all of the edits or none. `files` holds those that `files_read_by` named."""
    from buddy.office.editing import edit

    return edit(kind, data, edits, files)


def files_named_in(markdown: str) -> list[str]:
    """Return the names of the pictures and the template that a new document's text uses."""
    from buddy.office.markdown.source import file_names

    return file_names(markdown)


def create(kind: Editable, text: str, files: Mapping[str, bytes]) -> Made:
    """Make a workbook from CSV, or another document from Markdown. `files` holds those that it names and that exist."""
    from buddy.office.creating import create

    return create(kind, text, files)


def convert(name: str, data: bytes, suffix: str) -> Made:
    """Return a document as a ".pdf", or in the current Office format of its kind, such as ".xlsx"."""
    from buddy.office.converting import convert

    return convert(name, data, suffix)


def draw(name: str, data: bytes, view: View) -> Drawing:
    """Return an image, or a document's pages, slides or cells, as pictures."""
    from buddy.office.encryption import without_built_in_password
    from buddy.office.pictures.drawing import draw

    return draw(name, without_built_in_password(data), view)


def inventory(name: str, data: bytes) -> Inventory:
    """Return what a document holds beyond its text: its formulas, charts, pictures and the like."""
    from buddy.office.inventories import inventory

    return inventory(name, data)
