"""What all dialogs share."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar, cast

from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from buddy.text.plain import one_line

from ..main_screen import MainScreen
from ..scroller import Scroller
from ..theming import FOLDER

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """A box with a heading and a hint on its border. Of all that it holds, only the body scrolls.

    Backing out gives None."""

    CSS_PATH = FOLDER / "dialogs.tcss"
    SCOPED_CSS = False
    BINDINGS: ClassVar[list[BindingType]] = [("escape,ctrl+c", "back_out")]

    def __init__(self, heading: str, body: Sequence[Widget] = ()) -> None:
        super().__init__()
        self.box, self.body = Vertical(id="box"), Scroller(*body, id="body")
        self.box.border_title, self.body.display = Content(one_line(heading, 200)), bool(body)
        self._answered = False
        self._answer: T | None = None

    @property
    def main(self) -> MainScreen:
        """The screen behind the dialog."""
        return cast(MainScreen, self.app.screen_stack[0])

    def compose(self) -> ComposeResult:
        with self.box:
            yield self.body
            yield from self.controls()

    def controls(self) -> ComposeResult:
        return ()

    def hint(self, text: str, style: str = "$quiet") -> None:
        self.box.border_subtitle = Content.styled(text, style)

    async def ask(self, app: App[Any]) -> T | None:
        """Call it from a worker. Cancelling that closes the dialog."""
        try:
            return await app.push_screen_wait(self)
        finally:
            self.answer(None)

    def answer(self, answer: T | None) -> None:
        """Close the dialog with an answer.

        Only the first answer counts. If another dialog covers this one, it closes when that has gone."""
        if not self._answered:
            self._answered, self._answer = True, answer
            self.on_screen_resume()

    def on_screen_resume(self) -> None:
        if self._answered and self.is_running and self.app.screen_stack[-1:] == [self]:
            self.dismiss(self._answer)

    def action_back_out(self) -> None:
        self.answer(None)
