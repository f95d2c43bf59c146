"""The contract of a chat service. Buddy keeps the people, the storage, the order and the retries; a channel carries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from buddy.common.errors import BuddyError
from buddy.kernel.keys import Registry


@dataclass(frozen=True)
class ChatFile:
    name: str
    key: str
    """Whatever `download` needs to fetch it, perhaps after a restart."""


@dataclass(frozen=True)
class ChatMessage:
    """What one person sent to the bot directly. With no text and no files, it is of a kind that Buddy cannot read."""

    id: str
    """The service's own, which is the same when it is delivered again."""
    person: str
    text: str = ""
    files: Sequence[ChatFile] = ()
    name: str = ""
    """What the sender is called, if the service says."""


@dataclass(frozen=True)
class ChatButton:
    label: str
    value: str


@dataclass(frozen=True)
class ChatReply:
    """A text of at most 3,000 characters, or a file."""

    id: str
    """The same at each try. Give it to a service that can drop a repeat."""
    person: str
    text: str = ""
    markdown: bool = False
    """Otherwise the text must be shown exactly as it is."""
    buttons: Sequence[ChatButton] = ()
    file_name: str = ""
    data: bytes = b""


@dataclass(frozen=True)
class PressOutcome:
    notice: str
    """For the person who pressed."""
    question: str = ""
    """If this is set, the question is settled: show it with the notice, in place of the buttons."""


class FileTooLarge(BuddyError):
    """A download passed its limit, so trying again is of no use."""


class ChatInbox(Protocol):
    """Acknowledge an event to the service only once its method has returned. A repeat does no harm."""

    async def receive(self, message: ChatMessage) -> None: ...
    async def press(self, person: str, value: str) -> PressOutcome: ...


class ChatChannel(Protocol):
    has_buttons: bool
    """If not, a question says what to type."""
    largest_file: int
    """In bytes, in either direction."""

    async def listen(self, inbox: ChatInbox) -> None:
        """Connect, and pass on direct messages until cancelled. If this returns or raises, it is called again."""

    async def send(self, reply: ChatReply) -> None:
        """Deliver a reply. If this raises, the error is shown to the owner, and it is called again later."""

    async def download(self, file: ChatFile) -> bytes: ...


CHAT_CHANNELS = Registry[ChatChannel]("chat-channels")
