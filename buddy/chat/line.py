"""`Line`: what every part of a conversation needs in order to reach one person and their session."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from buddy.chat.messages import Messages
from buddy.plugins.chat_channel import ChatButton, ChatChannel, ChatReply
from buddy.queue.job import Job
from buddy.queue.queue import Queue
from buddy.service.sessions import SessionService


@dataclass(frozen=True)
class Line:
    service: SessionService
    queue: Queue
    messages: Messages
    channel: ChatChannel
    person: str
    folder: str
    """The one that the person has now."""
    session: str
    """Its id is its run's too. Each request puts that run on the queue again."""

    async def say(self, key: str, text: str, *, markdown: bool = False, buttons: Sequence[ChatButton] = ()) -> None:
        """Store a reply for delivery. One with the same `key` is never stored again, so a step may be repeated."""
        reply = ChatReply(key, self.person, await self.without_owners_paths(text), markdown, buttons)
        await asyncio.to_thread(self.queue.replies.add, reply, self.session)

    async def without_owners_paths(self, text: str) -> str:
        """Replace with … where the person's folder and Buddy's own lie. Errors, undo and the model all name them."""
        home, folder = self.service.config.home, await asyncio.to_thread(Path(self.folder).resolve)
        for path, shown in ((folder, f"…/{folder.name}"), (home.data, "…"), (home.config, "…")):
            pattern = r"[\\/]+".join(map(re.escape, path.as_posix().split("/")))  # an OSError doubles backslashes
            text = shown.join(re.split(rf"(?<![\w-]){pattern}(?![\w-])", text, flags=re.ASCII))
        return text

    async def send_file(self, key: str, name: str, data: bytes) -> None:
        reply = ChatReply(key, self.person, file_name=name, data=data)
        await asyncio.to_thread(self.queue.replies.add, reply, self.session)

    @contextlib.asynccontextmanager
    async def opened(self, job: Job) -> AsyncIterator[None]:
        """Own the session, as a job's turn would. Raises SessionBusy."""
        await self.service.claim(self.session, Path(job.folder), job.composition, {})
        try:
            yield
        finally:
            await self.service.close(self.session)
