"""What the owner does with the list of people, from `/people` and from `buddy people`."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from buddy.chat.people import People, Person
from buddy.chat.settings import Config, chat_settings
from buddy.common.errors import UsageError
from buddy.config.settings import Row
from buddy.config.workspace_config import WorkspaceConfig
from buddy.plugins.chat_channel import ChatReply
from buddy.text.i18n import tr

if TYPE_CHECKING:
    from buddy.queue.queue import Queue


def require_chat(rows: Mapping[str, Row]) -> Config:
    if (settings := chat_settings(rows)) is None:
        raise UsageError(tr("No chat app is set up. Add feishu or dingtalk to the chat row of the settings."))
    return settings


class Roster:
    def __init__(self, queue: "Queue", config: WorkspaceConfig, settings: Config) -> None:
        self._queue, self._people = queue, People(queue.database, config.home, settings)

    async def everyone(self) -> list[Person]:
        """Return those who are served, and then the strangers who have a code."""
        return await asyncio.to_thread(lambda: [*self._people.listed().values(), *self._people.strangers()])

    async def add(self, code: str, folder: str = "") -> str:
        person = await asyncio.to_thread(self._people.add, code, folder)
        text = tr("You can use Buddy now. Send a request, or /help.")
        await asyncio.to_thread(self._queue.replies.add, ChatReply(f"{code.upper()}/added", person.key, text))
        return tr("Added {who}, who can now use all that is in {folder}.", who=_called(person), folder=person.folder)

    async def remove(self, who: str) -> str:
        person = await asyncio.to_thread(self._people.remove, who)
        return tr("Removed {who}. Their files stay in {folder}.", who=_called(person), folder=person.folder)


def nobody_yet() -> str:
    return tr("Nobody is listed yet. Whoever writes to the bot gets a code, with which you can add them.")


def _called(person: Person) -> str:
    return person.name or person.key
