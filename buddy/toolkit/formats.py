"""Files that are not plain text but can be read, and perhaps made, as text."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from buddy.kernel.keys import Registry, Service
from buddy.office.inventories import Inventory
from buddy.office.typed_rows import PackedRows, Table
from buddy.office.types import FULL, Drawing, Edit, Editable, Edited, Made, Reading, View


class Documents(Protocol):
    """Reads a file as what its content shows it to be. A file that cannot be read raises ToolError with the reason."""

    def recognises(self, name: str, head: bytes, *, plain: bool = False) -> bool:
        """Whether a file that starts with `head` is for `read`, rather than plain text or an unknown binary.

        With `plain`, images are not, and formats that are text themselves, such as mail, stay text."""

    def is_image(self, head: bytes) -> bool: ...

    async def read(self, name: str, data: bytes, view: View = FULL) -> str: ...

    async def read_with_gaps(self, name: str, data: bytes, view: View = FULL) -> Reading:
        """Return the text of `read`, and what it lacks of its document."""

    async def draw(self, name: str, data: bytes, view: View = FULL) -> Drawing:
        """An image, or a document's pages, slides or cells, as pictures."""

    async def files_read_by(self, kind: Editable, edits: Sequence[Edit]) -> list[str]:
        """Check the edits' form, and return the names of the other files that they need."""

    async def edit(self, kind: Editable, data: bytes, edits: Sequence[Edit], files: Mapping[str, bytes]) -> Edited:
        """Make all of the edits or none. `files` holds those that `files_read_by` named."""

    async def convert(self, name: str, data: bytes, suffix: str) -> Made:
        """As a ".pdf", or in the current Office format of its kind, such as ".xlsx"."""

    async def inventory(self, name: str, data: bytes) -> Inventory:
        """Its formulas, charts, pictures and the like."""

    async def sheet(self, data: bytes, name: str | None = None, decimal: str | None = None) -> Table:
        """Return a workbook's first visible sheet, unless one is named. Of another document, all of its tables.

        `decimal` is the decimal mark of figures such as 1.200, where the file does not show it."""

    async def csv_rows(self, text: str, decimal: str | None = None) -> PackedRows:
        """Typed as the cells of a workbook that is made from this text."""


DOCUMENTS = Service[Documents]("documents")


@dataclass(frozen=True)
class Format:
    """A kind of file that `write_file` must not fill with plain text. Its functions may raise ToolError."""

    read: Callable[[bytes], Awaitable[str]]
    """Its text in the plain layout, which is what `write` takes."""
    write: Callable[[str, Mapping[str, bytes]], Awaitable[Made]] | None = None
    """Takes the text, and those of the files from `reads` that exist."""
    reads: Callable[[str], Awaitable[list[str]]] | None = None
    """The names of the pictures and the template that a text uses."""


FORMATS = Registry[Format]("formats")
"""By lower-case suffix, such as ".docx"."""
