"""Slash commands. They live in a registry and know no front end."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from buddy.agent.session import Session
from buddy.common.errors import UsageError, did_you_mean
from buddy.kernel.keys import Registry
from buddy.text.i18n import tr


class Ui(Protocol):
    """The little that a command may ask of a front end."""

    async def choose(self, title: str, choices: Sequence[str]) -> int | None:
        """Let the user pick one of some plain-text lines. None if they back out, or cannot be asked."""

    async def ask(self, title: str, about: str = "", *, secret: bool = False) -> str | None:
        """Ask for a line of text, which is not logged. None if the user backs out."""

    async def open(self, session: Session) -> None:
        """Show this session, reading its transcript afresh."""

    def draft(self, text: str) -> None:
        """Put text in the composer."""


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    """One line, translated when shown."""
    run: Callable[[Session, str, Ui], Awaitable[str | None]]
    """Gets what was typed after the name. Returns Markdown for the user; raises BuddyError to refuse."""
    usage: str = ""


COMMANDS = Registry[Command]("commands")

# A first word with another slash or a dot in it is a path, and so the start of a message.
_TYPED = re.compile(r"/([^\s/.]*)(?:\s+(.*))?", re.DOTALL)


def command_in(text: str, known: Mapping[str, Command]) -> tuple[Command, str] | None:
    """Return the command that `text` runs and its argument, or None for a message. A mistyped one raises UsageError."""
    if not (typed := _TYPED.fullmatch(text)):
        return None
    name, argument = typed.groups("")
    if command := known.get(name) or known.get(name.lower()):
        return command, argument.strip()
    nearest = did_you_mean(f"/{name}", (f"/{other}" for other in known))
    raise UsageError(tr("There is no command /{name}.", name=name) + nearest)
