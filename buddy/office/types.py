"""What callers give to the library and get back. This imports no library, so it may load at start-up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Edit = Mapping[str, Any]
"""One operation as the model writes it: its `op`, and its fields."""
Editable = Literal["xlsx", "docx", "pptx", "pdf"]
EDITABLE: dict[str, Editable] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx", ".xltm"), "xlsx"),
    **dict.fromkeys((".docx", ".docm", ".dotx", ".dotm"), "docx"),
    **dict.fromkeys((".pptx", ".pptm", ".potx", ".potm", ".ppsx"), "pptx"),
    ".pdf": "pdf",
}
"""By suffix, the format whose operations change such a file."""
LARGEST_DOCUMENT = 50_000_000
HEAD = 1024
"""How many of a file's first bytes tell whether it is a document."""
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xltm", ".xlsb", ".xls", ".ods", ".et")
DOCUMENT_SUFFIXES = (
    *SHEET_SUFFIXES,
    *(".docx", ".docm", ".dotx", ".doc", ".odt", ".rtf", ".wps"),
    *(".pptx", ".pptm", ".potx", ".ppsx", ".ppt", ".odp", ".dps"),
    *(".pdf", ".ofd", ".eml", ".msg", ".zip"),
)
"""What a search of a folder opens as a document. Looking into every file to find out would be slow."""
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")


@dataclass(frozen=True)
class View:
    """What is wanted of a document. A reader passes over the fields that mean nothing for its format."""

    pages: str | None = None
    """Pages or slides, such as "3" or "2-5,8"."""
    sheet: str | None = None
    range: str | None = None
    fills: bool = False
    """Name the colours of a sheet's cells."""
    formats: bool = False
    """Describe how things look, with like neighbours grouped."""
    part: str | None = None
    """One XML part of an Office file, as it is stored. "/" lists the parts."""
    plain: bool = False
    """The layout that programs rely on: no row numbers, summary or added markers, and tracked changes as accepted."""
    sees_images: bool = False
    """The model can look at a scan itself, so it needs no OCR."""
    quick: bool = False
    """For searching many files: do without OCR and LibreOffice, which take seconds for each."""
    opening: bool = False
    """The first pages will do. A reading that then stops early ends with a gap of the kind "more"."""


GapKind = Literal["scan", "to_draw", "too_long", "more"]


@dataclass(frozen=True)
class Gap:
    """A part of a document that its text lacks."""

    kind: GapKind
    """A scanned page that was not read, or that is left for the model to look at; or the rest of the document, which
    is over the limit, or lies beyond the opening that was asked for."""
    message: str
    """What stands in its place in the text, in square brackets."""
    page: int = 0
    line: int = 0
    """The line of the text, from 1, on which the message stands. The renderer sets it."""


@dataclass(frozen=True)
class Reading:
    text: str
    gaps: tuple[Gap, ...] = ()

    def lacks(self, kind: GapKind) -> bool:
        return any(gap.kind == kind for gap in self.gaps)

    @property
    def shortfall(self) -> str:
        """A sentence on what the text lacks of its document, or nothing if it is whole."""
        if self.lacks("scan"):
            return "It has scanned pages, which only read_file reads."
        return "It is too long, so its end was left out." if self.lacks("too_long") else ""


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


@dataclass(frozen=True)
class Edited:
    data: bytes
    summary: str
    """For the model: what changed, and anything that it should check."""
    before: str
    after: str
    """Lines of text whose difference is the preview that a person reads. Lines that did not change may be left out."""
    question: str = ""
    """Why the user must agree before it is saved, in their language: it voids a signature or changes what is locked."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Other files to write, by their paths as the model would give them."""
    untouched: bool = False
    """The edits only make those files, so the document itself need not be saved."""
