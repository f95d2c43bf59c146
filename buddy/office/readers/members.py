"""Files inside another: the members of a zip, and the attachments of a mail."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

from buddy.host.sensitive import is_secret
from buddy.office import kinds, limits
from buddy.office.blocks import ByLayout, Marker, Member, Node, Paragraph, not_read
from buddy.office.errors import DocumentError
from buddy.office.types import HEAD, View
from buddy.text import units
from buddy.text.decoding import decode, with_line_feeds

MOST_SCANS = 12
"""OCR takes seconds for each page, and a call has a time limit."""
_DEEPEST = 3


@dataclass
class Allowance:
    """What one file may still cost, with all that is nested in it."""

    left: int = field(default_factory=lambda: limits.LARGEST_UNPACKED)
    """How many more bytes it may unpack to."""
    scans: int = MOST_SCANS
    """How many more pictures and scanned pages may go through OCR."""

    def spend(self, size: int) -> None:
        if size > self.left:
            raise DocumentError(f"It is too big: one file may unpack to {units.size(limits.LARGEST_UNPACKED)} in all.")
        self.left -= size


@dataclass(frozen=True)
class Members:
    """Reads the files that lie inside a document, within the outermost one's allowance."""

    blocks: Callable[[str, bytes, View, "Members"], Iterable[Node]]
    """Reads a document of any kind."""
    view: View
    allowance: Allowance = field(default_factory=Allowance)
    depth: int = 0

    def nested(self) -> "Members":
        if self.depth >= _DEEPEST:
            raise DocumentError(f"It is nested more than {_DEEPEST} deep. Unpack the file to read it.")
        return replace(self, depth=self.depth + 1)

    def file(self, name: str, load: Callable[[], bytes], also_named: Iterable[str] = ()) -> Node:
        """Return the block for one file, which is loaded only when the reading gets to it."""
        if any(map(has_secret_name, (name, *also_named))):
            return not_read("its name marks it as a secret, such as a key or a password file.")
        return Member(partial(self._read, name, load))

    def _read(self, name: str, load: Callable[[], bytes]) -> Iterator[Node]:
        data, quick = load(), self.view.quick or self.allowance.scans <= 0
        view = View(plain=self.view.plain, fills=self.view.fills, quick=quick)
        if not data:
            yield Paragraph([Marker("Empty.")])
        elif kinds.is_image(data[:HEAD]):
            unread = [not_read("it is a picture.")]
            yield ByLayout(unread if quick else self.blocks(name, data, view, self), unread)
        elif kinds.is_document(name, data[:HEAD]):
            yield from self.blocks(name, data, view, self)
        elif (text := decode(data)) is None:
            yield not_read("it is a binary file.")
        else:
            yield Paragraph(with_line_feeds(text))


def has_secret_name(name: str) -> bool:
    """Tell whether the name marks a secret. Windows takes a backslash for a slash, and drops final dots and spaces."""
    return is_secret(PurePosixPath(name.replace("\\", "/").strip().rstrip(". ")))
