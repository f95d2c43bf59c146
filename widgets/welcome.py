"""What an empty session shows."""

from pathlib import Path

from rich.cells import cell_len
from textual.content import Content
from textual.widget import Widget

from buddy import __version__
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from .keymap import Keymap
from .text_bar import muted


def short_path(folder: str | Path, width: int = 60) -> str:
    """Return a folder as a shell's prompt would show it. Its end is what tells it from others."""
    path = Path(folder)
    shown = one_line(str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path), 4096)
    return shown if len(shown) <= width else "…" + shown[1 - width :]


class Welcome(Widget):
    ALLOW_SELECT = False

    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self._keymap = keymap

    def render(self) -> Content:
        tips = {
            "/": tr("commands"),
            "@": tr("attach a file"),
            "!": tr("run a command of your own"),
            self._keymap.label("mode"): tr("choose what runs without asking"),
            self._keymap.label("help"): tr("all the keys"),
        }
        width = max(map(cell_len, tips)) + 2
        lines = [
            Content.assemble(("Buddy", "bold $primary"), muted(f" {__version__}")),
            Content(tr("Give me a job in this folder.")),
            Content(),
            *(Content.assemble((key.ljust(width), "$secondary"), muted(text)) for key, text in tips.items()),
        ]
        return Content("\n").join(lines)
