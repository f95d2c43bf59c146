"""`memory.md`: notes as a Markdown list, which the user may edit. Everything here blocks.

Notes under a heading that is a folder's full path are for that folder. All others hold everywhere."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from buddy.common.errors import BuddyError
from buddy.config.home import write_private
from buddy.text.decoding import OF_SETTINGS, UTF_8, Encoding, detect
from buddy.text.i18n import tr

_HEADING = re.compile(r"#+\s+(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])(?:\s+|$)")
_EVERYWHERE = "Everywhere"
_ENCODINGS = (*OF_SETTINGS, "cp1251", "cp1252")
"""Notes hold too few words to tell more encodings apart."""


@dataclass(frozen=True)
class Note:
    text: str
    folder: str = ""
    """Empty for a note that holds everywhere."""


class Notebook:
    """The notes that hold in one folder. Changes leave the file's other lines as they are."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, os.path.normcase(folder)
        self._heading = str(folder)

    def notes(self) -> list[Note]:
        return [note for note in _parse(self._lines()) if note.text and note.folder in ("", self.folder)]

    def add(self, note: Note, *, limit: int) -> bool:
        """Add a note. Return False if the notes would then have more than `limit` characters."""
        from filelock import FileLock

        with FileLock(f"{self.path}.lock"):
            known = self.notes()
            if note in known:
                return True
            if sum(len(each.text) for each in (*known, note)) > limit:
                return False
            lines = self._lines()
            newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
            if lines and not lines[-1].endswith(("\r", "\n")):
                lines[-1] += newline
            peers = [index for index, other in enumerate(_parse(lines)) if other.text and other.folder == note.folder]
            if peers:
                lines.insert(peers[-1] + 1, f"- {note.text}{newline}")
            else:
                section = [f"## {self._heading if note.folder else _EVERYWHERE}", "", f"- {note.text}"]
                lines += [line + newline for line in [""] * bool(lines) + section]
            self._save(lines)
        return True

    def remove(self, notes: Sequence[Note]) -> None:
        from filelock import FileLock

        with FileLock(f"{self.path}.lock"):
            lines = self._lines()
            self._save([line for line, note in zip(lines, _parse(lines), strict=True) if note not in notes])

    def _read(self) -> tuple[bytes, Encoding]:
        try:
            data = self.path.read_bytes()
        except FileNotFoundError:
            data = b""
        return data, detect(data, among=_ENCODINGS) or UTF_8

    def _lines(self) -> list[str]:
        """Return the file's lines, each with its ending."""
        data, encoding = self._read()
        return encoding.decode(data).splitlines(keepends=True)

    def _save(self, lines: list[str]) -> None:
        """Write in the encoding that the file was read in. It is only a guess, so no old line may change by it."""
        data, encoding = self._read()
        with contextlib.suppress(UnicodeError):
            if encoding.keeps(data):
                return write_private(self.path, encoding.encode("".join(lines)))
        advice = tr("Buddy cannot change {path} in its present encoding. Save it as UTF-8.", path=self.path)
        raise BuddyError(advice)


def _parse(lines: list[str]) -> list[Note]:
    """Parse one note from each line. That of a heading or a blank line has no text."""
    notes, folder = [], ""
    for line in map(str.strip, lines):
        if heading := _HEADING.fullmatch(line):
            folder = os.path.normcase(Path(heading[1])) if PureWindowsPath(heading[1]).root else ""
            notes.append(Note("", folder))
        else:
            bullet = _BULLET.match(line)
            notes.append(Note(line[bullet.end() :] if bullet else line, folder))
    return notes
