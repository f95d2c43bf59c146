"""Files that are not plain text but can be read, and perhaps made, as text."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from buddy.kernel.keys import Registry, Service
from buddy.office.inventories import Holdings
from buddy.office.typed_rows import PackedRows, Table

LARGEST_DOCUMENT = 50_000_000
HEAD = 1024
"""How many of a file's first bytes tell whether it is a document."""
MORE_FOLLOWS = "[More follows.]"
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xltm", ".xlsb", ".xls", ".ods", ".et")
DOCUMENT_SUFFIXES = (
    *SHEET_SUFFIXES,
    *(".docx", ".docm", ".dotx", ".doc", ".odt", ".rtf", ".wps"),
    *(".pptx", ".pptm", ".potx", ".ppsx", ".ppt", ".odp", ".dps"),
    *(".pdf", ".ofd", ".eml", ".zip"),
)
"""What a search of a folder opens as a document. Looking into every file to find out would be slow."""


@dataclass(frozen=True)
class View:
    """What is wanted of a document. A reader passes over the fields that mean nothing for its format."""

    pages: str | None = None
    """Pages or slides, such as "3" or "2-5,8"."""
    sheet: str | None = None
    range: str | None = None
    fills: bool = False
    """Name the colours of a sheet's cells."""
    plain: bool = False
    """The layout that programs rely on: no row numbers, summary or added markers, and tracked changes as accepted."""
    sees_images: bool = False
    """The model can look at a scan itself, so it needs no OCR."""
    quick: bool = False
    """For searching many files: do without OCR and LibreOffice, which take seconds for each."""
    opening: bool = False
    """The first pages will do. A reader that then stops early ends its text with MORE_FOLLOWS."""


@dataclass(frozen=True)
class Drawing:
    caption: str
    images: list[str]
    """`data:` URLs, of a type and size that endpoints take."""


@dataclass(frozen=True)
class Made:
    data: bytes
    notes: list[str] = field(default_factory=list)
    """What the model should know, such as a picture that was left out."""


FULL, PLAIN = View(), View(plain=True)


class Documents(Protocol):
    """Reads a file as what its content shows it to be. A file that cannot be read raises ToolError with the reason."""

    def recognises(self, name: str, head: bytes, *, plain: bool = False) -> bool:
        """Whether a file that starts with `head` is for `read`, rather than plain text or an unknown binary.

        With `plain`, images are not, and formats that are text themselves, such as mail, stay text."""

    def is_image(self, head: bytes) -> bool: ...

    async def read(self, name: str, data: bytes, view: View = FULL) -> str: ...

    async def draw(self, name: str, data: bytes, view: View = FULL) -> Drawing:
        """An image, or a document's pages, slides or cells, as pictures."""

    async def convert(self, name: str, data: bytes, suffix: str) -> Made:
        """As a ".pdf", or in the current Office format of its kind, such as ".xlsx"."""

    async def holdings(self, name: str, data: bytes) -> Holdings:
        """Its formulas, charts, pictures and the like."""

    def gap_in(self, text: str) -> str:
        """What this text from `read` lacks of its document, if anything, as a sentence."""

    async def sheet(self, data: bytes, name: str | None = None, decimal: str | None = None) -> Table:
        """Return a workbook's first visible sheet, unless one is named. Of another document, all of its tables.

        `decimal` is the decimal mark of figures such as 1.200, where the file does not show it."""

    async def csv_rows(self, text: str, decimal: str | None = None) -> PackedRows:
        """Typed as the cells of a workbook that is made from this text."""

    def scans_in(self, text: str) -> str:
        """The pages that this text from `read` leaves to be drawn, such as "1,2"."""


DOCUMENTS = Service[Documents]("buddy/documents")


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
