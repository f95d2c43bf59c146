"""The files that the session made, changed, moved or removed."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from textual import events
from textual.content import Content

from buddy.service.changes import ChangedFile
from buddy.text.i18n import later, tr
from buddy.text.plain import revealed

from ..text_bar import left_and_right, muted
from .section import PANEL_WIDTH, Section

_KINDS = {
    "made": ("+", later("new"), "$success"),
    "changed": ("~", later("changed"), "$primary"),
    "moved": ("→", later("moved"), "$secondary"),
    "removed": ("-", later("removed"), "$error"),
}
_MOST_SHOWN = 8


def file_row(file: ChangedFile, width: int) -> Content:
    """Return a file's row. A long path loses its start, since its end says what the file is."""
    sign, word, style = _KINDS[file.kind]
    name, state = " ".join(revealed(file.name).split()), muted(tr(word))
    while name[2:] and cell_len(name) > width - state.cell_length - 3:
        name = "…" + name[2:]
    return left_and_right(Content.assemble((f"{sign} ", style), name), state, width)


class ResultList(Section):
    def __init__(self, on_chosen: Callable[[str], object]) -> None:
        """`on_chosen` gets the path of the file that was clicked, or "" for the list as a whole."""
        super().__init__(id="results")
        self._on_chosen = on_chosen
        self._files: Sequence[ChangedFile] = ()

    def show_files(self, files: Sequence[ChangedFile], key: str) -> None:
        self._files = files[:_MOST_SHOWN]
        lines = [file_row(file, PANEL_WIDTH) for file in self._files]
        if left_out := len(files) - len(lines):
            lines.append(muted("  " + tr("and {count} more", count=left_out)))
        self.show(f"{tr('Results')} ({len(files)})", lines, aside=key)

    def on_click(self, event: events.Click) -> None:
        self._on_chosen(self._files[event.y - 1].path if 0 < event.y <= len(self._files) else "")
