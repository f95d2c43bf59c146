"""What a front end tells the service about itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from buddy.common.errors import UsageError
from buddy.text.i18n import tr


@dataclass(frozen=True)
class Client:
    """Who is at the other end of a session. Sessions of one process may have different clients."""

    name: str = "cli"
    """The front end, such as "tui". A decision is logged with this and the user's name."""
    attended: bool = False
    """Someone answers approvals while the turn waits. Otherwise a turn that must ask is parked."""
    shell: bool = False
    """A line that starts with `!` runs as a command. Leave it off where the text may be someone else's."""
    masks_input: bool = False
    """It answers a PasswordAsked among the approvals, in a masked field."""


class CommandUi:
    """The little that a slash command may ask of a front end. Override what the front end can do."""

    async def choose(self, title: str, choices: Sequence[str]) -> int | None:
        """Let the user pick one of some plain-text lines. None if they back out."""
        advice = tr("Nobody can be asked here. Give your choice after the command.")
        raise UsageError("\n  ".join([title, *choices]) + f"\n{advice}")

    async def ask(self, title: str, about: str = "", *, secret: bool = False) -> str | None:
        """Ask for a line of text, which is masked if it is `secret`. None if the user backs out."""
        raise UsageError(tr("Nobody can be asked here. Type this command in Buddy's own window."))

    async def open(self, session: str) -> None:
        """Show this session, reading its transcript afresh. It is open already."""

    def draft(self, text: str) -> None:
        """Offer text for the user to edit and send."""
