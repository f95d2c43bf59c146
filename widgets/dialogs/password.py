"""Asking for a file's password."""

from textual.widgets import Input

from buddy.text.i18n import tr

from .docked import Docked
from .text_prompt import TextPrompt


class PasswordDialog(Docked[str], TextPrompt):
    def __init__(self, prompt: str) -> None:
        promise = tr("The model never sees the password, and Buddy forgets it when this session closes.")
        super().__init__(tr("Password"), about=f"{prompt}\n{promise}", secret=True)
        self.hint(tr("Enter opens the file · Esc leaves it closed"))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.prevent_default()  # which would strip spaces, and they may be part of a password
        event.stop()
        if event.value:
            self.answer(event.value)
