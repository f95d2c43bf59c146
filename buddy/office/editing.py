"""Hands a list of edits to the editor of their format."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from buddy.office.errors import DamagedFile, DocumentError
from buddy.office.ooxml import patching
from buddy.office.operation import Operation, Operations
from buddy.office.types import Edit, Editable, Edited, View


class Editor(Protocol):
    """The module `edit` of a format."""

    @property
    def OPERATIONS(self) -> Operations[Any]: ...

    def apply(self, data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited: ...


def editor(kind: Editable) -> Editor:
    match kind:
        case "xlsx":
            from buddy.office.xlsx import edit as workbooks

            return workbooks
        case "docx":
            from buddy.office.docx import edit as word_files

            return word_files
        case "pptx":
            from buddy.office.pptx import edit as decks

            return decks
        case "pdf":
            from buddy.office.pdf import edit as pdfs

            return pdfs


def edit(kind: Editable, data: bytes, edits: Sequence[Edit], files: Mapping[str, bytes]) -> Edited:
    """Apply the edits. A failure counts as damage only if the file cannot be read either; any other is our fault."""
    module = editor(kind)
    try:
        edited = module.apply(data, operations := module.OPERATIONS.parse(edits), files)
        patches = [one for one in operations if isinstance(one, patching.Patch)]
        return patching.checked(f"file.{kind}", data, edited, patches) if patches else edited
    except DocumentError:
        raise
    except Exception as error:
        _check_readable(kind, data, error)
        raise


def _check_readable(kind: Editable, data: bytes, failure: Exception) -> None:
    from buddy.office.kinds import kind_of
    from buddy.office.reading import read

    read(name := f"file.{kind}", data, View(quick=True))
    if (actual := kind_of(name, data)) != kind:
        advice = f"Ask the user to rename it to end in .{actual}."
        raise DamagedFile(f"The file is not what its name says, but of the kind {actual}. {advice}") from failure
