"""The part of a worker that serves the chat apps. Of several workers, one does this at a time."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, replace
from typing import Any

from buddy.chat.conversation import Conversation
from buddy.chat.line import Line
from buddy.chat.messages import Messages, Standing
from buddy.chat.people import People, Person
from buddy.chat.reception import Reception
from buddy.chat.settings import Config, chat_settings
from buddy.common.errors import BuddyError, UsageError, explain
from buddy.common.tasks import uninterrupted
from buddy.config.settings import load_settings
from buddy.plugins.chat_channel import ChatChannel, ChatMessage, ChatReply, PressOutcome
from buddy.queue.job import Job
from buddy.queue.queue import Queue
from buddy.service.sessions import SessionService
from buddy.store.base import SessionBusy
from buddy.text.i18n import tr
from buddy.text.plain import one_line

_ROUND_SECONDS = 0.3
_REVIEW_SECONDS, _CLEANING_SECONDS = 2, 3600
_FIRST_RECONNECT_SECONDS, _LONGEST_RECONNECT_SECONDS = 1, 60
_PATIENCE_SECONDS = 300

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Inbox:
    receive: Callable[[ChatMessage], Coroutine[Any, Any, None]]
    press: Callable[[str, str], Coroutine[Any, Any, PressOutcome]]


class Gateway:
    """`warn` gets a line for each fault, and for each stranger."""

    def __init__(
        self,
        service: SessionService,
        queue: Queue,
        settings: Config,
        channels: Mapping[str, ChatChannel],
        warn: Callable[[str], None],
    ) -> None:
        self._service, self._queue, self._channels, self._warn = service, queue, channels, warn
        self._people, self._messages = People(queue.database, service.config.home, settings), Messages(queue)
        self._reception = Reception(self._people, self._messages, queue.replies)
        self._tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._faults: dict[tuple[str, str], str] = {}
        self._settled: dict[str, Standing] = {}
        """How each person's conversation stood when it last had no step to take."""
        self._standings: dict[str, Standing] = {}
        self._news = asyncio.Event()
        self._leading = False
        self._review_at = self._clean_at = 0.0

    async def run(self) -> None:
        """Serve until cancelled."""
        try:
            while True:
                self._news.clear()
                await self._guarded(("round", ""), self._round)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_ROUND_SECONDS):
                        await self._news.wait()
        finally:
            await uninterrupted(self._stop_tasks())

    async def _round(self) -> None:
        if reviewing := time.monotonic() >= self._review_at:
            self._review_at = time.monotonic() + _REVIEW_SECONDS
            self._leading = await asyncio.to_thread(self._lead)
            await self._guarded(("settings", ""), self._reload)
        if not self._leading:
            await self._stop_tasks()
            return
        for name in self._channels:
            self._start(self._stay_connected, name)
        self._standings = await asyncio.to_thread(self._messages.people_waiting)
        for person, standing in self._standings.items():
            if reviewing or standing != self._settled.get(person):  # a question may wait for a whole day
                self._start(self._converse, person)
        for person in await asyncio.to_thread(self._queue.replies.people_due):
            self._start(self._deliver, person)
        if time.monotonic() >= self._clean_at:
            self._clean_at = time.monotonic() + _CLEANING_SECONDS
            await asyncio.to_thread(self._messages.forget_old)
            await asyncio.to_thread(self._queue.replies.forget_old)

    def _lead(self) -> bool:
        """Take the chat over if no living worker has it, and tell whether this one does."""
        database, presence = self._queue.database, self._queue.presence
        [row] = database.rows("SELECT worker FROM buddy_chat_leader")
        if row["worker"] == presence.id:
            return True
        alive = presence.alive()
        if row["worker"] in alive or presence.id not in alive:
            return False
        claim = "UPDATE buddy_chat_leader SET worker = :new WHERE worker = :old RETURNING worker"
        return bool(database.rows(claim, new=presence.id, old=row["worker"]))

    async def _reload(self) -> None:
        """Take up changes to the people and the limits. If the settings are now wrong, the old ones stay."""
        if settings := await asyncio.to_thread(lambda: chat_settings(load_settings(self._service.config))):
            self._people.settings = settings
        else:  # the file may only be half saved, so the chat rests, and nobody's work is dropped
            self._leading = False

    def _start(self, work: Callable[[str], Awaitable[None]], subject: str) -> None:
        """Start a task for a channel or a person, unless that one is running. A channel that is gone has none."""
        key = (work.__name__, subject)
        if key not in self._tasks and subject.partition(":")[0] in self._channels:
            task = self._tasks[key] = asyncio.create_task(self._guarded(key, lambda: work(subject)))
            task.add_done_callback(lambda _: self._tasks.pop(key))

    async def _stop_tasks(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _guarded(self, key: tuple[str, str], work: Callable[[], Awaitable[None]]) -> None:
        """Do work that the next round tries again, and report a fault once for as long as it lasts."""
        try:
            await work()
            self._faults.pop(key, None)
        except Exception as error:
            if self._faults.get(key) != (fault := explain(error)):
                self._faults[key] = fault
                log.error("The chat will try again", exc_info=None if isinstance(error, BuddyError) else error)
                self._warn(f"{key[1]}  {fault}".strip())

    async def _stay_connected(self, name: str) -> None:
        async def receive(message: ChatMessage) -> None:
            code = await asyncio.to_thread(self._reception.receive, name, message)
            self._news.set()
            if code:
                who = one_line(message.name or message.person)
                self._warn(tr("{who} asks to use Buddy. To agree, run: buddy people add {code}", who=who, code=code))

        async def press(person: str, value: str) -> PressOutcome:
            if not (listed := (await asyncio.to_thread(self._people.listed)).get(f"{name}:{person}")):
                return PressOutcome(tr("That question is not yours to answer."))
            return await (await self._conversation(listed)).press(value)

        pause = _FIRST_RECONNECT_SECONDS
        while True:
            began = time.monotonic()
            await self._guarded(("listen", name), lambda: self._channels[name].listen(_Inbox(receive, press)))
            if ("listen", name) not in self._faults or time.monotonic() - began > _LONGEST_RECONNECT_SECONDS:
                pause = _FIRST_RECONNECT_SECONDS
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_RECONNECT_SECONDS)

    async def _converse(self, key: str) -> None:
        standing = self._standings.get(key)
        if not (person := (await asyncio.to_thread(self._people.listed)).get(key)):
            await (await self._conversation(Person(key))).dismiss()
            return
        with contextlib.suppress(SessionBusy):  # its run is just ending, or the owner is looking at it
            while await (await self._conversation(person)).advance():
                self._start(self._deliver, key)
            if standing:
                self._settled[key] = standing

    async def _conversation(self, person: Person) -> Conversation:
        key = person.key
        session = await asyncio.to_thread(self._messages.session_of, key)
        channel = self._channels[key.partition(":")[0]]
        line = Line(self._service, self._queue, self._messages, channel, key, person.folder, session)
        return Conversation(line, lambda: self._job_for(person))

    def _job_for(self, person: Person) -> Job:
        try:
            folder = self._people.prepare_folder(person)
        except UsageError as error:  # it may name another person's folder, so only the owner is told
            self._warn(f"{person.key}  {error}")
            raise BuddyError(tr("Your folder cannot be used. Tell the person who runs Buddy.")) from None
        launched = self._service.config.composition
        overrides = {**launched.overrides, **({"budget": {"person": person.budget}} if person.budget else {})}
        composition = replace(launched, overrides=overrides, trust=None, guest=person.key)
        return Job(str(folder), "", options={"mode": self._people.settings.mode}, composition=composition)

    async def _deliver(self, key: str) -> None:
        (name, _, person), replies = key.partition(":"), self._queue.replies
        while reply := await asyncio.to_thread(replies.next_for, key):
            await uninterrupted(self._send(name, replace(reply, person=person)))

    async def _send(self, channel: str, reply: ChatReply) -> None:
        """Send a reply and record it. Were a stopping worker to part the two, the reply would be sent again."""
        try:
            await asyncio.wait_for(self._channels[channel].send(reply), _PATIENCE_SECONDS)
        except Exception as error:
            reason = f"{channel}:{reply.person}: {one_line(explain(error), 300)}"
            await asyncio.to_thread(self._queue.replies.record_failure, reply.id, reason)
            self._warn(tr("A notification was not delivered: {reason}", reason=reason))
        else:
            await asyncio.to_thread(self._queue.replies.record_sent, reply.id)
