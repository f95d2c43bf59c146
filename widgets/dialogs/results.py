"""The session's files, a preview of one, and what can be done with it."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import Literal, Protocol

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.worker import WorkType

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

Verb = Literal["view", "open", "all", "folder", "copy", "switch", "take_back"]

_SIDEWAYS = 12


class FileActions(Protocol):
    """Each raises BuddyError if it is refused. Those that act give a sentence on what they did."""

    async def preview(self, file: ChangedFile, part: int) -> FilePreview: ...

    async def view(self, file: ChangedFile) -> str: ...

    async def download_all(self, files: Sequence[ChangedFile]) -> str: ...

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
        super().__init__(_heading(files), [self._shown])
        self.hint(tr("↑↓ choose a file · PageUp, PageDown, ← → scroll · Esc closes"))
        self._files, self._actions = list(files), actions
        self._part, self._parts = 0, 1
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
        self._fill_list()
        self._load(self._part)

    def _fill_list(self) -> None:
        self._list.set_options(file_row(file, self._row.size.width - 3) for file in self._files)
        self._list.highlighted = self._index

    def show_files(self, files: Sequence[ChangedFile]) -> None:
        """Replace the list. The chosen file stays chosen, and its preview stays where it was scrolled to."""
        if not files:
            self.answer(None)
            return
        chosen, self._files = self._files[self._index], list(files)
        self._index = next((index for index, file in enumerate(files) if file.path == chosen.path), 0)
        self.box.border_title = Content(_heading(files))
        self._fill_list()
        if files[self._index] != chosen:
            self._load()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._index = event.option_index
        self._load()

    def _load(self, part: int = 0, *, at_end: bool = False) -> None:
        """Load a part of the chosen file's preview.

        A key may come before the list has been laid out, so the list follows `_index`."""
        if not self._list.option_count:
            return
        self._list.highlighted, self._part, self._parts = self._index, part, 0
        self._say("")
        work: WorkType[None] = partial(self._show_file, at_end)  # made late, since a worker may be cancelled unstarted
        self.run_worker(work, group="preview", exclusive=True)

    async def _show_file(self, at_end: bool) -> None:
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
                preview = await self._actions.preview(file, self._part)
                text, self._parts = preview_text(preview, colours, width), preview.parts
        except (BuddyError, OSError) as error:
            lines = Content(printable(str(error))).wrap(width)
            text = Text("\n".join(line.plain for line in lines), colours.warning)
        if self._parts > 1:
            title = tr("Preview, part {part} of {parts} · Home, End", part=self._part + 1, parts=self._parts)
            self.body.border_title = Content(title)
        self._shown.update(text)
        (self.body.scroll_end if at_end else self.body.scroll_home)(animate=False)

    def _turn_part(self, step: int) -> bool:
        """Go to the next or the previous part if this one is scrolled to that end, and tell whether it did."""
        is_at_edge = self.body.scroll_y == (self.body.max_scroll_y if step > 0 else 0)
        if turns := is_at_edge and 0 <= self._part + step < self._parts:
            self._load(self._part + step, at_end=step < 0)
        return turns

    def on_mouse_scroll_down(self) -> None:
        self._turn_part(1)

    def on_mouse_scroll_up(self) -> None:
        self._turn_part(-1)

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
        elif key in ("home", "end") and self._parts:
            self._load(0 if key == "home" else self._parts - 1, at_end=key == "end")
        elif key in ("pageup", "pagedown") and not self._turn_part(1 if key == "pagedown" else -1):
            self.body.scroll_for(key)

    def on_click(self, event: events.Click) -> None:
        where = event.screen_offset
        if pressed := next((button for button in self._buttons if button.region.contains_point(where)), None):
            self._do(self._buttons[pressed])
        elif not self.box.region.contains_point(where):
            self.answer(None)

    def _do(self, verb: Verb) -> None:
        if verb == "take_back":
            self.answer(self._files[self._index])
        elif verb == "switch":
            self._as_diff = not self._as_diff
            self._load()
        else:
            self.run_worker(self._act(verb, self._files[self._index]))

    async def _act(self, verb: Verb, file: ChangedFile) -> None:
        actions = self._actions
        acts = {"view": actions.view, "open": actions.open, "folder": actions.show_folder, "copy": actions.copy_path}
        try:
            self._say(await (actions.download_all(self._files) if verb == "all" else acts[verb](file)), "$success")
        except (BuddyError, OSError) as error:
            self._say(str(error), "$warning")
        if verb == "view" and self.app.is_web and not self.app.has_class("-touch"):
            self.answer(None)  # the conversation then shows beside the file; on a phone, the viewer covers it anyway

    def _say(self, text: str, style: str = "") -> None:
        self._remark.update(Content.styled(printable(text), style))
        self._remark.display = bool(text)


def _heading(files: Sequence[ChangedFile]) -> str:
    return f"{tr('Results')} ({len(files)})"


def _answers(web: bool) -> list[Answer[Verb]]:
    """Return the actions on offer. A browser may be on another computer than the folder."""
    view: Answer[Verb] = Answer("v", tr("View"), "view")
    in_browser: list[Answer[Verb]] = [view, Answer("o", tr("Download"), "open"), Answer("a", tr("All as zip"), "all")]
    in_terminal: list[Answer[Verb]] = [Answer("o", tr("Open"), "open"), view, Answer("f", tr("Folder"), "folder")]
    return [
        *(in_browser if web else in_terminal),
        Answer("d", tr("Changes"), "switch"),
        Answer("c", tr("Copy path"), "copy"),
        Answer("u", tr("Undo"), "take_back"),
    ]
