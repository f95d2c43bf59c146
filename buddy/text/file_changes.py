"""One line on what a turn did to files."""

from collections.abc import Mapping
from typing import TypedDict

from buddy.text.i18n import later, tr
from buddy.text.plain import one_line

NAMES_KEPT = 3

_PHRASES = {
    "made": later("Made {files}"),
    "changed": later("Changed {files}"),
    "moved": later("Moved {files}"),
    "removed": later("Removed {files}"),
}


class FileGroup(TypedDict):
    count: int
    names: list[str]
    """The first few."""


def summary(changes: Mapping[str, FileGroup], most_names: int = NAMES_KEPT) -> str:
    """Sum up file changes in one line. `changes` is by kind: made, changed, moved or removed."""
    phrases = (tr(text, files=_files(changes[kind], most_names)) for kind, text in _PHRASES.items() if kind in changes)
    return " · ".join(phrases)


def _files(group: FileGroup, most_names: int) -> str:
    names, count = [one_line(name) for name in group["names"][:most_names]], group["count"]
    if not names:
        return tr("1 file") if count == 1 else tr("{count} files", count=count)
    listed = ", ".join(names)
    return tr("{first} and {count} more", first=listed, count=count - len(names)) if count > len(names) else listed
