"""`SessionService`: all that a front end may do with sessions."""

import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from buddy.agent import hooks
from buddy.agent.session import SESSIONS
from buddy.agent.turn import abandon
from buddy.commands.plan import accept_plan
from buddy.common.tasks import uninterrupted
from buddy.config.workspace_config import Composition, WorkspaceConfig
from buddy.events.base import Event
from buddy.events.calls import ApprovalDecided, Decision
from buddy.events.conversation import Attachment
from buddy.events.sessions import StatusChanged, TurnEnd
from buddy.kernel.bus import EVERYTHING
from buddy.kernel.kernel import Kernel
from buddy.kernel.keys import Registry
from buddy.safety.approvals import operator
from buddy.service.changes import Changes, UndoResult
from buddy.service.client import Client, CommandUi
from buddy.service.feed import Feed, Subscription
from buddy.service.interactive import Interactive
from buddy.service.launch import Launch
from buddy.service.records import Records
from buddy.service.results import Results
from buddy.service.routing import CommandInfo, Route, Router
from buddy.service.session_pool import SessionPool
from buddy.service.shared_store import open_store
from buddy.service.snapshot import Snapshot
from buddy.service.takeover import Takeover, take_over
from buddy.service.uploads import Uploads
from buddy.service.workflows import Workflows
from buddy.service.workspaces import Workspaces
from buddy.text.plain import one_line
from buddy.text.secrets import redact

T = TypeVar("T")


class SessionService:
    """Opens, owns and closes sessions. It takes ids and gives plain data. Use it as an async context manager.

    `options` are the RunOptions of every session, and `client` is their client, unless one is opened with others.
    A method that is refused raises BuddyError, with words for the user."""

    def __init__(
        self,
        config: WorkspaceConfig,
        options: dict[str, Any] | None = None,
        *,
        client: Client | None = None,
        kernel: Kernel | None = None,
    ) -> None:
        self.config, kernel = config, kernel or Kernel()
        self._sessions = kernel.services[SESSIONS] = SessionPool(kernel, config, options or {}, client or Client())
        self._open = contextlib.AsyncExitStack()
        self.drafts = self._sessions.drafts
        self._feed, self._router = Feed(self._sessions), Router(self._sessions)
        self.changes = Changes(self._sessions, config.home.data)
        self.interactive = Interactive(self._sessions)
        self.records = Records(self._sessions)
        self.results = Results(self._sessions)
        self.uploads = Uploads(self._sessions)
        self.workflows = Workflows(self._sessions)
        self.workspaces = Workspaces(self._sessions)
        kernel.bus.on(StatusChanged.type, self._store_queue)
        kernel.bus.on(EVERYTHING, self._feed.relay)

    @classmethod
    def of(cls, launch: Launch, client: Client | None = None) -> Self:
        """Return the service for a front end that the command line started."""
        return cls(launch.config, launch.options, client=client, kernel=launch.kernel)

    async def __aenter__(self) -> Self:
        await self._open.enter_async_context(open_store(self._sessions.kernel, self.config))
        self._open.push_async_callback(self._sessions.aclose)
        return self

    async def __aexit__(self, *_: object) -> None:
        await uninterrupted(self._open.aclose())

    # Opening and closing.

    async def new(
        self, folder: Path | None = None, *, client: Client | None = None, options: Mapping[str, Any] | None = None
    ) -> str:
        """Start a session, by default in the launch's folder. Nothing is stored until its first turn."""
        async with self._sessions.workspaces.hold(folder) as workspace:
            session = await self._sessions.create(workspace, options or {})
            self._sessions.assign(session, client)
            return session.id

    async def open(
        self,
        prefix: str,
        *,
        as_started: bool = False,
        client: Client | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> str:
        """Own the stored session that an id, or its start, names, and run nothing. Gives the id of its root.

        With `as_started`, an unfinished turn gets the plugins and trust that it began with, ready to `resume`.
        Raises SessionBusy if another process owns it."""
        session = await self._sessions.open(prefix, as_started=as_started)
        self._sessions.assign(session, client, options)
        return session.id

    async def reopen(
        self, prefix: str, *, client: Client | None = None, options: Mapping[str, Any] | None = None
    ) -> str:
        """Open a session for a person: a question that it was waiting on comes back, and a killed turn is closed."""
        if prefix in self.owned and not self._sessions.get(prefix).closing:
            return prefix
        waiting = (await self._sessions.stored(prefix)).status == "waiting"
        session = self._sessions.get(await self.open(prefix, as_started=waiting, client=client, options=options))
        if not session.running:
            if waiting or await self.records.pending(session.id):
                session.resume()
            elif session.state.turn and session.state.turn.driver == "chat":
                await abandon(session)
            await session.run_hooks(hooks.SESSION_OPENED)
        return session.id

    async def claim(self, session: str, folder: Path, composition: Composition, options: Mapping[str, Any]) -> None:
        """Own a session whose id was given out beforehand, and run nothing. It is new, unless some process has begun
        it. Raises SessionBusy."""
        await self._sessions.claim(session, folder, composition, options)

    async def view(self, prefix: str) -> str:
        """Open a subagent's session, or one that another process owns, for reading only. `close` it afterwards."""
        return (await self._sessions.view(prefix)).id

    async def close(self, session: str) -> None:
        """Stop a session and let go of it. A turn that waits for a decision stays parked. The last session of a
        workspace takes that with it, servers and all."""
        await self._sessions.close(session)

    async def delete(self, session: str) -> None:
        """Erase a root session, open or not."""
        await self._sessions.delete(session)

    @contextlib.asynccontextmanager
    async def hold(self, folder: Path | None = None, composition: Composition | None = None) -> AsyncIterator[None]:
        """Keep a folder's workspace open, with or without sessions, for the length of the block."""
        async with self._sessions.workspaces.hold(folder, composition):
            yield

    @contextlib.asynccontextmanager
    async def provided(
        self, registry: Registry[T], folder: Path | None = None, composition: Composition | None = None
    ) -> AsyncIterator[Mapping[str, T]]:
        """Give what a folder's plugins have added to one of a front end's own registries, for the length of the
        block."""
        async with self._sessions.workspaces.hold(folder, composition) as workspace:
            yield workspace.kernel.items(registry)

    @property
    def owned(self) -> list[str]:
        """The root sessions that this service has open."""
        return [session.id for session in self._sessions.owned.values() if not session.parent]

    # Watching.

    def is_open(self, session: str) -> bool:
        return self._sessions.find(session) is not None

    def root_of(self, session: str) -> str | None:
        """Return the root of an open session or a running subagent, such as the `session` of an event."""
        return found.info.root if (found := self._sessions.find(session)) else None

    def snapshot(self, session: str) -> Snapshot:
        """Return an open session as it is now. Cheap enough to call for every frame."""
        return self._sessions.snapshot(session)

    def subscribe(self, session: str, after: int | None = None) -> Subscription:
        """Return a session's events from now on, after the logged ones whose id is above `after`, if that is given."""
        return Subscription(self._feed, self._sessions, session, after)

    def listen(self, listener: Callable[[Event], object], *, snapshots: bool = True) -> Callable[[], None]:
        """Be called with each event of every session, and with notices that have none, until the result is called.

        Without `snapshots`, a status event carries none, which saves building one several times a step."""
        return self._feed.listen(listener, snapshots=snapshots)

    async def wait(self, session: str) -> TurnEnd | None:
        """Wait until nothing runs. Gives the end of the last turn, or None if it is parked."""
        return await self._sessions.get(session).wait()

    async def context_window(self, session: str) -> int:
        """Return the model's context window in tokens. Finding it out may take a request."""
        return await self._sessions.get(session).model.context_window()

    # Input.

    def commands(self, session: str) -> Mapping[str, CommandInfo]:
        return self._router.commands(session)

    def route(self, session: str, text: str, *, typed: str | None = None) -> Route:
        """Return what `submit` would take a line for. A mistyped command raises UsageError."""
        return self._router.route(session, text, text if typed is None else typed)

    async def submit(
        self,
        session: str,
        text: str,
        *,
        typed: str | None = None,
        attachments: Sequence[Attachment] = (),
        ui: CommandUi | None = None,
    ) -> str | None:
        """Take a line of input. A slash command is run, and its Markdown is the result. Anything else starts a turn,
        or is queued for the next step of the one that is running.

        `typed` is the part of `text` that the user wrote, if some was pasted or piped in. Only that part can name a
        command or attach a file."""
        shown = await self._router.submit(
            session, text, text if typed is None else typed, attachments, ui or CommandUi()
        )
        await self.drafts.flush()
        return shown

    async def send(self, session: str, text: str) -> None:
        """Send a message exactly as it is: no command, no mention."""
        await self._sessions.writable(session).send(text)
        await self.drafts.flush()

    def take_back(self, session: str) -> list[str]:
        """Empty the queue, and give its messages."""
        return [message.text for message in self._sessions.writable(session).take_back()]

    # Control.

    async def decide(self, session: str, decision: ApprovalDecided) -> bool:
        """Answer an approval, in the client's name. False if it had been decided, or had expired.

        A turn that waits goes on by itself, and a parked one needs `resume`."""
        signed = replace(decision, operator=decision.operator or operator(self._sessions.client_of(session).name))
        return await self._sessions.writable(session).decide(signed)

    async def record_decision(self, decision: ApprovalDecided) -> bool:
        """Answer an approval of a session that is not open here, and leave its turn to whoever resumes it."""
        who = decision.operator or operator(self._sessions.client_of("").name)
        return await self._sessions.store.decide(replace(decision, operator=who, reason=redact(decision.reason)))

    async def take_over(self, approval: str, decision: Decision, reason: str = "", *, always: bool = False) -> Takeover:
        """Decide the approval with this id, or start of one, whichever process has its session."""
        found = await self.records.approval(approval)
        who = operator(self._sessions.client_of(found.root).name)
        decided = ApprovalDecided(
            approval=found.asked.approval, decision=decision, operator=who, reason=redact(reason), always=always
        )
        return await take_over(self._sessions, found, decided)

    async def accept_plan(self, session: str) -> None:
        """Carry out the plan that the conversation ends with, in the snapshot's `mode_after_plan`."""
        await accept_plan(self._sessions.writable(session))

    def resume(self, session: str) -> None:
        """Go on with a turn that was parked or killed."""
        self._sessions.writable(session).resume()

    def pause(self, session: str) -> None:
        """Park the turn before its next step. From now on, closing the session leaves the turn to `resume` too."""
        self._sessions.writable(session).pausing = True

    async def cancel(self, session: str) -> None:
        """Stop the turn, keeping what it has said and done. What was queued stays for `take_back`."""
        await self._sessions.writable(session).cancel()

    async def set_options(self, session: str, **changes: Any) -> None:
        """Change the mode, the model or another of the RunOptions, from the next step on."""
        await self._sessions.writable(session).set_options(**changes)

    async def rename(self, session: str, title: str) -> None:
        """Give a title to a session, open or not."""
        if live := self._sessions.owned.get(session):
            await live.rename(title)
        else:
            await self._sessions.store.rename(session, one_line(redact(title), 120))

    async def undo(self, session: str, *, redo: bool = False) -> UndoResult:
        """Take back the file changes of the latest turn that made any, or put back what was last undone."""
        from buddy.commands.safety import take_back

        report = await take_back(self._sessions.writable(session), redo=redo)
        return UndoResult(report.for_user(), report.complete)

    def _store_queue(self, event: Event) -> None:
        if session := self._sessions.owned.get(event.session):
            self.drafts.follow_queue(session.id, [message.text for message in session.queue])
