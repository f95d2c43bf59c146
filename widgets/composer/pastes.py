"""Pasted text: a long one is folded to a label, and a dragged file becomes a mention."""

import os
import re
import shlex
from urllib.parse import unquote

from buddy.text.i18n import tr
from buddy.text.plain import printable

_MOST_LINES, _MOST_CHARACTERS = 10, 1200


def mention(path: str) -> str:
    return f"@{path}" if re.fullmatch(r"[\w./~\\:-]+", path) else f'@"{path}"'


def split_words(text: str) -> list[str]:
    """Split text into words as the platform's shell would. Raises ValueError."""
    return [word.strip('"') for word in shlex.split(text, posix=False)] if os.name == "nt" else shlex.split(text)


def dragged_files(text: str) -> list[str]:
    """Return the files whose paths are all that `text` holds, quoted in any of the ways that terminals use."""
    text = text.strip()
    if len(text) > 4096:
        return []
    try:
        words = split_words(text)
    except ValueError:
        words = []
    for reading in ([text], words):
        paths = [unquote(word.removeprefix("file://")) if word.startswith("file://") else word for word in reading]
        if paths and all(os.path.isabs(path) and os.path.isfile(path) for path in paths):
            return paths
    return []


class Pastes:
    def __init__(self) -> None:
        self._folded: dict[str, str] = {}

    def take(self, pasted: str) -> str:
        """Return what the composer shows for a paste."""
        text = printable(pasted.replace("\r\n", "\n").replace("\r", "\n"))
        if files := dragged_files(text):
            return "".join(f"{mention(path)} " for path in files)
        lines = len(text.splitlines())
        if lines <= _MOST_LINES and len(text) <= _MOST_CHARACTERS:
            return text
        number = len(self._folded) + 1
        if lines > _MOST_LINES:
            label = tr("[Paste {number}: {count} lines]", number=number, count=lines)
        else:
            label = tr("[Paste {number}: {count} characters]", number=number, count=len(text))
        self._folded[label] = text
        return label

    def unfold(self, text: str) -> str:
        if not self._folded:
            return text
        return re.sub("|".join(map(re.escape, self._folded)), lambda label: self._folded[label[0]], text)

    def fold(self, text: str) -> str:
        for label, pasted in sorted(self._folded.items(), key=lambda item: -len(item[1])):
            text = text.replace(pasted, label).replace(pasted.strip() or pasted, label)  # as a stored text has it
        return text

    def label_ending(self, text: str) -> str:
        return next((label for label in self._folded if text.endswith(label)), "")
