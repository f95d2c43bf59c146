"""A session as front ends drive it: send, steer, cancel, decide."""

import asyncio
import contextlib
import re
import secrets
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Protocol, TypeVar

from buddy.agent import hooks
from buddy.agent.draft import Draft
from buddy.agent.journal import Journal
from buddy.agent.turn import abandon, drive
from buddy.agent.workspace import SessionWorkspace
from buddy.common.errors import BuddyError, explain
from buddy.events.calls import ApprovalAsked, ApprovalDecided, PasswordAsked, ToolResult
from buddy.events.conversation import Attachment, Reminder, UserMessage
from buddy.events.sessions import ChildStarted, Notice, OptionsChanged, Status, StatusChanged, TurnEnd, TurnStart
from buddy.host.base import HOST
from buddy.kernel.keys import Registry, Service
from buddy.model.base import MODELS, Model
from buddy.store.base import SessionInfo
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact
from buddy.toolkit.gate import APPROVER
from buddy.toolkit.options import RunOptions
from buddy.toolkit.pipeline import Wanted, offered_tool, offered_tools, run_calls
from buddy.toolkit.progress import Parked
from buddy.toolkit.tool import Tool

T = TypeVar("T")

_PASSWORD_SUFFIX = ":password"
_LEADING_MENTIONS = re.compile(r'(?:@(?:"[^"\n]+"|\S+)\s+){2,}')
_POLL_SECONDS = 0.3


class Sessions(Protocol):
    """What a session, or a plugin, may ask of whoever owns the open sessions."""

    owned: dict[str, "Session"]

    async def create_beside(self, session: "Session") -> "Session":
        """Start a root session with the workspace and the client of `session`."""

    async def open(self, prefix: str, *, as_started: bool = False) -> "Session": ...
    async def close(self, session_id: str) -> None: ...
    async def open_child(self, parent: "Session", child: str) -> "Session": ...
    async def close_child(self, child: "Session") -> None: ...


SESSIONS = Service[Sessions]("sessions")


def new_session_id() -> str:
    return secrets.token_hex(5)


class Session(Journal):
    """One conversation, which the SessionPool makes. Nothing is stored until the first turn starts."""

    def __init__(
        self, workspace: SessionWorkspace, info: SessionInfo, options: RunOptions, parent: "Session | None" = None
    ) -> None:
        super().__init__(workspace, info, parent)
        self.next_options = options
        self.queue: list[UserMessage] = []
        """Sent while a turn ran, and not yet shown to the model. A cancellation leaves it for `take_back`."""
        self.draft: Draft | None = None
        self.approvals: dict[str, ApprovalAsked] = {}
        """What this root session, or a child of it, is waiting on the user for."""
        self.holds: set[str] = parent.holds if parent else set()
        self.parking = self.closing = False
        self.pausing = False
        """Park this root session's turn before its next step, or any child's."""
        self.masks_input = False
        """This root session's front end can ask for a password without showing or recording it."""
        self._password_answers: dict[str, asyncio.Future[str | None]] = {}
        self._attended = False
        self._notes: list[Reminder] = []
        self._task: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()
        self._decided = asyncio.Event()

    @property
    def options(self) -> RunOptions:
        """The open turn's, else the next one's. A child's mode is always its root's."""
        own = self.state.options or self.next_options
        return replace(own, mode=self.root.options.mode) if self.parent else own

    @property
    def attended(self) -> bool:
        """Whether someone is there to ask. A child's is its root's."""
        return self.root._attended

    @attended.setter
    def attended(self, attended: bool) -> None:
        self._attended = attended

    @property
    def can_ask_password(self) -> bool:
        return self.attended and self.root.masks_input

    @property
    def model(self) -> Model:
        return self.get(MODELS).choose(self.options.model)

    @property
    def running(self) -> bool:
        return self._task is not None or bool(self.parent and self.state.turn and self.root.running)

    @property
    def status(self) -> Status:
        if self.approvals:
            return "waiting"
        return "working" if self.running else "idle" if self.info.status == "working" else self.info.status

    async def send(self, text: str, attachments: Sequence[Attachment] = ()) -> None:
        """Start a turn and return once the message is logged; or, if one is running, steer its next step."""
        message = UserMessage(text=text, attachments=list(attachments))
        async with self._starting:
            if not self.running:
                await self.begin(message)
                self._run()
                return
        self.queue.append(message)
        for approval in list(self.approvals):
            await self.decide(ApprovalDecided(approval=approval, decision="rejected", reason="See my next message."))
        self.changed()

    async def start(self, driver: str, text: str = "", **given: Any) -> None:
        """Start a turn that a plugin's driver runs, with `text` as the user's message if there is one."""
        async with self._starting:
            self.require_idle()
            await self.begin(UserMessage(text=text) if text else None, driver, given)
            self._run()

    def resume(self) -> None:
        """Go on with a turn that was parked or killed."""
        if self.state.turn and not self.running:
            self._run()

    async def wait(self) -> TurnEnd | None:
        """Wait until nothing runs. Gives the end of the last turn, or None if it is parked."""
        while self._task:
            await asyncio.wait([self._task])
        return None if self.state.turn else self.state.last_end

    async def cancel(self) -> None:
        """Stop the turn, keeping what it has said and done."""
        async with self._starting:  # a turn that is being logged has no task yet
            task = self._task
        if task:
            task.cancel()
            await asyncio.wait([task])
        if not self.parking and not self.running:
            await abandon(self)

    def take_back(self) -> list[UserMessage]:
        messages, self.queue = self.queue, []
        self.changed()
        return messages

    async def decide(self, decision: ApprovalDecided) -> bool:
        """Answer an approval. False if it had been decided already, or had expired."""
        if decision.approval.endswith(_PASSWORD_SUFFIX):  # even one that comes too late must not reach the store
            if not (answer := self.root._password_answers.get(decision.approval)) or answer.done():
                return False
            answer.set_result(decision.reason if decision.decision == "approved" else None)
            return True
        won = await self.store.decide(replace(decision, reason=redact(decision.reason)))
        self._decided.set()
        return won

    async def set_options(self, **changes: Any) -> None:
        """Change the mode, the model or the like, from the next step on."""
        self.next_options = replace(self.next_options, **changes)
        if self.info.head:
            await self.record(OptionsChanged(changes=changes))
        self.changed()

    async def rename(self, title: str) -> None:
        self.info.title = one_line(redact(title), 120)
        await self.store.rename(self.id, self.info.title)
        self.changed()

    def require_idle(self) -> None:
        if self.running:
            raise BuddyError(tr("This session is working. Wait for it, or press Esc to stop it."))

    def require_ready(self, options: RunOptions) -> None:
        """Raise if a turn could not work, for want of a host, a gate or a model."""
        self.get(HOST)
        self.get(APPROVER)
        self.get(MODELS).choose(options.model)

    def changed(self) -> None:
        self.emit(StatusChanged(status=self.status))

    # For drivers, tools and plugins.

    @property
    def tools(self) -> Mapping[str, Tool[Any]]:
        return offered_tools(self.workspace.kernel, self)

    def tool(self, name: str) -> Tool[Any] | None:
        return offered_tool(self.workspace.kernel, self, name)

    def get(self, service: Service[T]) -> T:
        return self.workspace.get(service)

    def find(self, service: Service[T]) -> T | None:
        return self.workspace.kernel.find(service)

    def items(self, registry: Registry[T]) -> Mapping[str, T]:
        return self.workspace.kernel.items(registry)

    def step(self) -> contextlib.AbstractAsyncContextManager[None]:
        if self.root.pausing and not self.state.answer:  # with its answer given, a turn has only to end
            raise Parked
        return self.workspace.step()

    async def run_hooks(self, topic: str, *arguments: object) -> None:
        """Run the hooks on a topic. Each hook gets this session, then `arguments`."""
        await self.workspace.kernel.bus.run_hooks(topic, self, *arguments)

    @contextlib.asynccontextmanager
    async def child(self, child_id: str) -> AsyncIterator["Session"]:
        """Open the child session with this id, stored or new, for the length of the block."""
        sessions = self.get(SESSIONS)
        child = await sessions.open_child(self, child_id)
        try:
            yield child
        finally:
            await sessions.close_child(child)

    async def delegate(self, key: str, task: str, *, title: str = "", **options: Any) -> TurnEnd:
        """Run `task` in a child with a fresh context and this session's rights, changed by `options`.

        The child is logged under `key`, so after a restart the same key re-enters it, or finds it finished.
        Parking and cancellation pass through."""
        progress = self.progress_of(key)
        inherited = replace(replace(self.options, timeout=None), **options)
        if progress.child is None:
            await self.record(ChildStarted(call=key, child=new_session_id(), title=title or task[:200]))
        assert progress.child is not None
        async with self.child(progress.child) as child:
            child.next_options = inherited
            try:
                if child.info.head is None:
                    child.info.title = title
                    await child.begin(UserMessage(text=task))
                if child.state.turn is None and child.state.last_end:
                    return child.state.last_end
                child.changed()
                return await drive(child)
            finally:
                child.changed()

    async def run_calls(self, wanted: Sequence[Wanted]) -> list[ToolResult]:
        return await run_calls(self.workspace.kernel, self, wanted)

    async def call(self, call: str, name: str, arguments: dict[str, Any], *, by_user: bool = False) -> ToolResult:
        """Run a tool outside the model's history. Within a turn, the same `call` id runs once, even across a kill."""
        wanted = [(call, name, arguments)]
        [result] = await run_calls(self.workspace.kernel, self, wanted, by_user=by_user, by_program=True)
        return result

    async def notify(self, text: str) -> None:
        if self.running:  # logged now, it would land before a reply that has not seen it
            self._notes.append(Reminder(text=text))
        else:
            await self.record(Reminder(text=text))

    async def remind(self, topic: str, text: str) -> None:
        """From a BEFORE_STEP hook: tell the model something, unless it was the last thing said on the topic."""
        if self.state.reminded.get(topic, "") != text:
            await self.record(Reminder(text=text, topic=topic))

    async def log_queued(self) -> None:
        """Log what came for the model while it was busy."""
        if waiting := [*self._notes, *self.queue]:
            self._notes, self.queue = [], []
            await self.record_all(*waiting)
            self.changed()

    async def wait_for_decision(self, approval: str) -> None:
        root = self.root
        try:
            while (found := (await self.store.approvals(prefix=approval))[0]).decided is None:
                if not self.attended:
                    raise Parked
                if approval not in root.approvals:
                    root.approvals[approval] = found.asked
                    root.changed()
                with contextlib.suppress(TimeoutError):  # another process may decide, so look now and then
                    await asyncio.wait_for(root._decided.wait(), _POLL_SECONDS)
                root._decided.clear()
        finally:
            if root.approvals.pop(approval, None):
                root.changed()

    async def ask_password(self, call: str, prompt: str) -> str | None:
        root, key = self.root, secrets.token_hex(8) + _PASSWORD_SUFFIX
        answer = root._password_answers[key] = asyncio.Future[str | None]()
        root.approvals[key] = PasswordAsked(
            session=self.id, time=time.time(), approval=key, call=call, name="", risk="question", title=prompt
        )
        root.changed()
        try:
            return await answer
        finally:
            del root.approvals[key], root._password_answers[key]
            root.changed()

    async def begin(
        self, message: UserMessage | None, driver: str = "chat", given: dict[str, Any] | None = None
    ) -> None:
        """Log the start of a turn, ending an unfinished one first. Raises, with nothing logged, if it cannot work."""
        self.require_ready(self.next_options)
        await abandon(self)
        await self.run_hooks(hooks.BEFORE_TURN)
        if not self.info.title:
            self.info.title = _title_of(message) if message else driver
        composition, options = asdict(self.workspace.config.composition), asdict(self.next_options)
        start = TurnStart(driver=driver, input=given or {}, options=options, composition=composition)
        await self.record_all(start, *([message] if message else []))

    def _run(self) -> None:
        self._task = asyncio.create_task(self._work())
        self._task.add_done_callback(self._stopped)
        self.changed()

    async def _work(self) -> None:
        try:
            while self.state.turn:
                done = (await drive(self)).reason == "done"
                if not (done and self.queue):
                    await self.run_hooks(hooks.AFTER_TURN)
                while self._notes and not self.state.turn:
                    await self.record(self._notes.pop(0))
                if done and self.queue and not self.state.turn:
                    await self._begin_queued()
        except Parked:
            pass
        except Exception as error:  # most likely the log cannot be written, so this can only be announced
            self.emit(Notice(text=explain(error), level="error"))
        finally:
            self._task = None  # at once, or a message sent now would join a queue that nobody reads

    async def _begin_queued(self) -> None:
        try:
            await self.begin(self.queue[0])
        finally:
            self.queue = [message for message in self.queue if not message.id]  # an id means that it was logged

    def _stopped(self, task: asyncio.Task[None]) -> None:
        if self._task is task:  # it was cancelled before it began
            self._task = None
        self.changed()

    async def close(self) -> None:
        """Stop working. A turn that waits for the user, or that is pausing, stays parked and can go on later."""
        self.closing, self.parking = True, len(self.approvals) > len(self._password_answers) or self.pausing
        if self._task:
            await self.cancel()
        await self.run_hooks(hooks.SESSION_CLOSED)


def _title_of(message: UserMessage) -> str:
    """Return the start of the request. The files that were added before it was typed would crowd it out."""
    mentions = _LEADING_MENTIONS.match(message.text) if message.attachments else None
    return one_line(redact(message.text[mentions.end() if mentions else 0 :] or message.text), 60)
