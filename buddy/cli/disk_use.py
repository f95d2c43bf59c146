"""What each of Buddy's stores takes on disk, for `buddy doctor`."""

import contextlib
import os
from collections import Counter
from pathlib import Path

from buddy.text import units
from buddy.text.i18n import later, tr

_STORES = {
    "buddy.db": later("sessions"),
    "undo": later("undo's copies"),
    "rescued": later("rescued files"),
    "queue.db": later("the queue"),
    "knowledge": later("knowledge indexes"),
    "output": later("saved output"),
    "guests": later("people in chat apps"),
    "cache": later("caches"),
    "logs": later("logs"),
}
"""By how the name of its file or folder starts."""


def disk_use(data: Path) -> str:
    """Return a line on the stores in the data folder, the largest first. It blocks."""
    sizes: Counter[str] = Counter()
    for path in data.iterdir() if data.is_dir() else ():
        store = next((label for start, label in _STORES.items() if path.name.startswith(start)), later("other"))
        sizes[store] += _size(path)
    parts = ", ".join(f"{tr(store)} {units.size(size)}" for store, size in sizes.most_common() if size)
    return tr("{size} in {folder}: {parts}", size=units.size(sizes.total()), folder=data, parts=parts or tr("none"))


def _size(top: Path) -> int:
    files, total = [Path(folder, name) for folder, _, names in os.walk(top) for name in names], 0
    for file in files if top.is_dir() else [top]:
        with contextlib.suppress(OSError):  # another Buddy may have just removed it
            total += file.lstat().st_size
    return total
