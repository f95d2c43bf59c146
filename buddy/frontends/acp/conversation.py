"""One session as an editor drives it. It is also what slash commands see of the editor."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any, Literal

from acp.core import AgentSideConnection

from buddy.common.errors import BuddyError
from buddy.events.base import Event
from buddy.events.sessions import Notice, StatusChanged
from buddy.frontends.acp.permissions import Questions
from buddy.frontends.acp.prompts import attachments_of, text_of, typed_in
from buddy.frontends.acp.updates import Translator
from buddy.service.client import CommandUi
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr

StopReason = Literal["end_turn", "max_turn_requests", "cancelled"]

log = logging.getLogger(__name__)


class Conversation(CommandUi):
    def __init__(self, service: SessionService, session: str, editor: AgentSideConnection) -> None:
        self._service, self.session, self._editor = service, session, editor
        self._translator, self._questions = Translator(service, session), Questions(service, session, editor)
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self._replay_until = service.snapshot(session).info.head or 0
        self._relay: asyncio.Task[None] | None = None
        self._taking: set[asyncio.Task[None]] = set()
        self._cancellations = 0
        self._detached = False

    def hear(self, event: Event) -> None:
        if not 0 < event.id <= self._replay_until:
            self._events.put_nowait(event)

    async def replay(self) -> None:
        for event in await self._service.records.branch(self._replay_until) if self._replay_until else ():
            await self._send(self._translator.replayed(event))

    def start(self) -> None:
        """Begin to pass on what has been heard."""
        self.hear(StatusChanged(session=self.session, status=self._service.snapshot(self.session).status))
        self._relay = asyncio.create_task(self._pass_on())

    async def detach(self) -> None:
        """Stop talking to the editor. A question stays pending, so that it comes back with the session."""
        self._detached = True
        tasks = [*self._taking, *self._questions.asking.values(), *filter(None, [self._relay])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def prompt(self, blocks: list[Any]) -> StopReason:
        service, session = self._service, self.session
        cancellations, earlier = self._cancellations, service.snapshot(session).last_end
        taking = asyncio.create_task(self._take(blocks))
        self._taking.add(taking)
        try:
            await asyncio.wait([taking])
            refused = not taking.cancelled() and taking.exception()
            end = await service.wait(session) if service.is_open(session) and not refused else None
            await self._flush()
        except asyncio.CancelledError:
            if not self._detached:  # the editor withdrew the request
                await self.cancel()
            raise
        finally:
            self._taking.discard(taking)
        if self._detached or self._cancellations > cancellations:
            return "cancelled"
        taking.result()
        if end is None or end is earlier or end.reason == "done":
            return "end_turn"
        if end.reason == "failed":
            raise BuddyError(end.message)
        return "cancelled" if end.reason == "cancelled" else "max_turn_requests"

    async def cancel(self) -> None:
        self._cancellations += 1
        if taking := [task for task in self._taking if task.cancel()]:
            await asyncio.wait(taking)
        if self._service.is_open(self.session):
            await self._service.cancel(self.session)

    async def _take(self, blocks: list[Any]) -> None:
        service, session, text = self._service, self.session, text_of(blocks)
        is_message = service.route(session, text).kind == "message"
        attachments = await attachments_of(service, session, blocks) if is_message else []
        if output := await service.submit(session, text, typed=typed_in(blocks), attachments=attachments, ui=self):
            self._say(output)

    async def _pass_on(self) -> None:
        while True:
            event = await self._events.get()
            try:
                await self._send(await self._translator.live(event))
                if isinstance(event, StatusChanged):
                    self._questions.follow()
            except ConnectionError:
                pass  # the editor has gone, and Buddy is about to
            except Exception:
                log.exception("Cannot pass %s on to the editor", event.type)
            finally:
                self._events.task_done()

    async def _flush(self) -> None:
        """Send the updates that wait. Every update of a turn goes out before its answer does."""
        sent = asyncio.create_task(self._events.join())
        try:
            await asyncio.wait([sent, *filter(None, [self._relay])], return_when=asyncio.FIRST_COMPLETED)
        finally:
            sent.cancel()

    async def _send(self, updates: list[Any]) -> None:
        for update in updates:
            await self._editor.session_update(self.session, update)

    def _say(self, text: str) -> None:
        self.hear(Notice(text=text))

    async def choose(self, title: str, choices: Sequence[str]) -> int | None:
        """List the choices.

        The protocol has no picker, and a client may answer a permission request by itself, so nothing is picked."""
        advice = tr("An editor cannot pick from a list. Give your choice after the command, or use the TUI.")
        self._say("\n".join([title, "", *(f"- {choice}" for choice in choices), "", advice]))
        return None

    async def open(self, session: str) -> None:
        if session == self.session:
            self._say(tr("The history has changed. Open this thread again to see it."))
        else:
            self._say(tr("Open the session {id} to go on there.", id=session))

    def draft(self, text: str) -> None:
        self._say(tr("You can edit and send this:") + f"\n\n{text}")
