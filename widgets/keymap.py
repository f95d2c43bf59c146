"""What each key does. The `ui.keys` setting gives an action other keys."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from buddy.text.i18n import later


class Action(NamedTuple):
    keys: str
    help: str


ACTIONS = {
    "send": Action("enter", later("Send; while Buddy works, steer its next step")),
    "newline": Action("shift+enter, ctrl+j, alt+enter", later("Add a line")),
    "editor": Action("ctrl+g", later("Write the message in your editor")),
    "take_back": Action("alt+up", later("Take back queued messages")),
    "undo_typing": Action("ctrl+underscore", later("Undo the last edit of the message")),
    "interrupt": Action("escape", later("Stop the turn; twice when idle, rewind")),
    "clear": Action("ctrl+c", later("Copy the selection or clear the message; twice, quit")),
    "quit": Action("ctrl+d", later("Quit")),
    "suspend": Action("ctrl+z", later("Suspend to the shell")),
    "mode": Action("shift+tab", later("Cycle the mode: plan, careful, default, auto")),
    "accept": Action("f2", later("Accept the plan and carry it out")),
    "palette": Action("ctrl+p", later("Find a command")),
    "help": Action("f1", later("Show the keys and commands")),
    "details": Action("ctrl+o", later("Unfold or fold the steps")),
    "page_up": Action("pageup", later("Scroll up")),
    "page_down": Action("pagedown", later("Scroll down")),
    "latest": Action("ctrl+end", later("Scroll to the end")),
    "new": Action("ctrl+n", later("Start a new session")),
    "sessions": Action("ctrl+l", later("Go to the list of sessions; again, hide it")),
    "next": Action("ctrl+s", later("Switch to the next session that needs you")),
    "search": Action("ctrl+r", later("Search all sessions")),
    "results": Action("f3", later("Preview, open or take back the files that changed")),
    "panel": Action("ctrl+t", later("Show or hide results, tasks, tools and cost")),
}
IN_A_BROWSER = {"clear": later("Copy the selection"), "editor": "", "suspend": ""}
"""The help that differs there. An action with none needs a terminal."""

_MODIFIER = "(?:ctrl|alt|shift|super)"
_NAMED = "enter|escape|tab|backspace|delete|insert|home|end|pageup|pagedown|up|down|left|right|f[1-9][0-9]?"
# A key that types a character needs a modifier other than Shift, or that character could no longer be typed.
_KEY = re.compile(rf"(?:{_MODIFIER}\+)*(?:{_NAMED})|(?!shift\+\w+$)(?:{_MODIFIER}\+)+(?:[a-z0-9]|space|underscore)")
_LABELS = {"escape": "Esc", "pageup": "PageUp", "pagedown": "PageDown", "underscore": "_"}


def split_keys(keys: str) -> list[str]:
    """Return the keys of "ctrl+j, Shift+Alt+Enter", spelled as the terminal reports them."""
    chords = (key.split("+") for key in keys.lower().replace(" ", "").split(",") if key)
    return ["+".join([*sorted(modifiers), name]) for *modifiers, name in chords]


def is_key(key: str) -> bool:
    return _KEY.fullmatch(key) is not None


class Keymap:
    def __init__(self) -> None:
        self.remap({})

    def remap(self, changes: Mapping[str, str]) -> None:
        """Give actions other keys. A key that the user gives to one action is taken from any other."""
        kept = {name: action.keys for name, action in ACTIONS.items() if name not in changes}
        self._actions = {key: name for name, keys in {**kept, **changes}.items() for key in split_keys(keys)}

    def action(self, key: str) -> str | None:
        return self._actions.get(key)

    def keys(self, action: str) -> list[str]:
        return [key for key, name in self._actions.items() if name == action]

    def labels(self, action: str) -> list[str]:
        keys = self.keys(action)
        return ["+".join(_LABELS.get(part, part.capitalize()) for part in key.split("+")) for key in keys]

    def label(self, action: str) -> str:
        return next(iter(self.labels(action)), "-")
