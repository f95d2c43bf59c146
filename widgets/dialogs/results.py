"""The session's files, a preview of one, and what can be done with it."""

import unicodedata
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, Protocol

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import OptionList, Static

from buddy.common.errors import BuddyError
from buddy.service.changes import ChangedFile
from buddy.service.results import FilePreview
from buddy.text.i18n import tr
from buddy.text.plain import printable

from ..colours import Colours
from ..panes.results import file_row
from ..previews import changes_text, preview_text
from .base import Dialog
from .question import Answer, Choice

Verb = Literal["open", "folder", "copy", "switch", "take_back"]

_SIDEWAYS = 12


class FileActions(Protocol):
    """Each raises BuddyError if it is refused. Those that act give a sentence on what they did."""

    async def preview(self, file: ChangedFile) -> FilePreview: ...

    async def diff(self, file: ChangedFile) -> str: ...

    async def open(self, file: ChangedFile) -> str: ...

    async def show_folder(self, file: ChangedFile) -> str: ...

    async def copy_path(self, file: ChangedFile) -> str: ...


class ResultsDialog(Dialog[ChangedFile]):
    """Gives the file that the user wants to take back, if any."""

    AUTO_FOCUS = "Choice"
    ANSWERED_BY_A_KEY = True

    def __init__(self, files: Sequence[ChangedFile], actions: FileActions, *, at: str = "", web: bool = False) -> None:
        self._shown, self._remark = Static(id="preview"), Static(id="remark")
        super().__init__(tr("Results"), [self._shown])
        self.hint(tr("↑↓ choose a file · PageUp, PageDown, ← → scroll · Esc closes"))
        self._files, self._actions = files, actions
        self._index = next((index for index, file in enumerate(files) if file.path == at), 0)
        self._list, self._as_diff = OptionList(), False
        self._list.can_focus = self._remark.display = False
        self._buttons = {Choice(number, answer): answer.value for number, answer in enumerate(_answers(web), 1)}
        self._row = Container(*self._buttons, id="choices")

    def compose(self) -> ComposeResult:
        with self.box:
            yield from (self._list, self.body, self._remark, self._row)

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        width, cells = self._row.size.width, [choice.cells + 1 for choice in self._buttons]
        self._row.styles.grid_size_columns = len(cells) if sum(cells) <= width + 1 else max(width // max(cells), 1)
        self._list.styles.max_height = max(self.size.height // 5, 2)
        self._list.set_options(file_row(file, width - 3) for file in self._files)
        self._load()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._index = event.option_index
        self._load()

    def _load(self) -> None:
        """Load the preview of the chosen file.

        A key may come before the list has been laid out, so the list follows `_index`."""
        if not self._list.option_count:
            return
        self._list.highlighted = self._index
        self._say("")
        self.run_worker(self._show_file, group="preview", exclusive=True)  # type: ignore[arg-type]

    async def _show_file(self) -> None:
        file, theme, width = self._files[self._index], self.app.current_theme, self._row.size.width - 2
        colours, as_diff = Colours(theme, no_color=self.app.no_color), self._as_diff or file.kind == "removed"
        self.body.border_title = Content(tr("What changed") if as_diff else tr("Preview"))
        self._shown.update(Text(tr("Reading…"), colours.muted))
        try:
            if as_diff:
                text = changes_text(
                    await self._actions.diff(file) or tr("There are no changes to show."), colours, width
                )
            else:
                text = preview_text(await self._actions.preview(file), colours, width)
        except (BuddyError, OSError) as error:
            lines = Content(printable(str(error))).wrap(width)
            text = Text("\n".join(line.plain for line in lines), colours.warning)
        self._shown.update(text)
        self.body.scroll_to(0, 0, animate=False)

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        key, typed = event.key, unicodedata.normalize("NFKC", event.character or "?").lower()
        pressed = self.focused if key == "enter" else next((b for b in self._buttons if typed in b.keys), None)
        if isinstance(pressed, Choice):
            self._do(self._buttons[pressed])
        elif key in ("escape", "ctrl+c") or self.main.keymap.action(key) == "results":
            self.answer(None)
        elif key in ("up", "down"):
            self._index = (self._index + (1 if key == "down" else -1)) % len(self._files)
            self._load()
        elif key in ("left", "right"):
            self.body.scroll_relative(x=_SIDEWAYS if key == "right" else -_SIDEWAYS, animate=False, immediate=True)
        elif key in ("tab", "shift+tab"):
            (self.focus_next if key == "tab" else self.focus_previous)(Choice)
        else:
            self.body.scroll_for(key)

    def on_click(self, event: events.Click) -> None:
        where = event.screen_offset
        if pressed := next((button for button in self._buttons if button.region.contains_point(where)), None):
            self._do(self._buttons[pressed])
        elif not self.box.region.contains_point(where):
            self.answer(None)

    def _do(self, verb: Verb) -> None:
        file, actions = self._files[self._index], self._actions
        if verb == "take_back":
            self.answer(file)
        elif verb == "switch":
            self._as_diff = not self._as_diff
            self._load()
        else:
            act = {"open": actions.open, "folder": actions.show_folder, "copy": actions.copy_path}[verb]
            self.run_worker(self._report(act, file))

    async def _report(self, act: Callable[[ChangedFile], Awaitable[str]], file: ChangedFile) -> None:
        try:
            self._say(await act(file), "$success")
        except (BuddyError, OSError) as error:
            self._say(str(error), "$warning")

    def _say(self, text: str, style: str = "") -> None:
        self._remark.update(Content.styled(printable(text), style))
        self._remark.display = bool(text)


def _answers(web: bool) -> list[Answer[Verb]]:
    """Return the actions on offer. A browser may be on another computer than the folder."""
    answers: list[Answer[Verb]] = [
        Answer("o", tr("Download") if web else tr("Open"), "open"),
        Answer("d", tr("Changes"), "switch"),
        Answer("f", tr("Folder"), "folder"),
        Answer("c", tr("Copy path"), "copy"),
        Answer("u", tr("Undo"), "take_back"),
    ]
    return [answer for answer in answers if not (web and answer.value == "folder")]
