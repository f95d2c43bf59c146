"""What a preview is. This imports no library, so it may load at start-up."""

from dataclasses import dataclass, field

SHEET_HEADING = "## Sheet: "


@dataclass(frozen=True)
class Preview:
    text: str
    """A document's whole text. Of sheets, one part: for each a heading, and CSV with row numbers and column letters."""
    notes: list[str] = field(default_factory=list)
    """What to know before sending it, in the user's language."""
    parts: int = 0
    """How many parts its sheets take. It is 0 for any other document."""
