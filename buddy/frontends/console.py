"""A turn on plain stdout and stderr: the answer on the one, progress on the other, and an exit status."""

import asyncio
import contextlib
import json
import sys
from collections.abc import AsyncIterator

from buddy.common.signals import cancel_on_signals
from buddy.common.system import reader_has_gone
from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked, ToolCall, ToolResult
from buddy.events.conversation import Compacted, Retry
from buddy.events.sessions import Notice, StatusChanged, TurnEnd
from buddy.frontends.streamed_text import StreamRedactor
from buddy.service.client import Client
from buddy.service.launch import Launch
from buddy.service.sessions import SessionService
from buddy.text import file_changes, units
from buddy.text.i18n import tr
from buddy.text.plain import one_line, printable, revealed
from buddy.text.retelling import retold
from buddy.text.secrets import redact
from buddy.text.tool_reports import translated

_STATUSES = {"done": 0, "failed": 1, "limit": 4, "cancelled": 130}
_PARKED = 3


def tell(text: str) -> None:
    print(printable(redact(text)), file=sys.stderr, flush=True)


def answer(text: str) -> None:
    """Print to stdout. A terminal is spared any escapes in the text; a pipe gets it as it is."""
    print(printable(text) if sys.stdout.isatty() else text, flush=True)


def print_json(value: object) -> None:
    print(redact(json.dumps(value, ensure_ascii=False)), flush=True)


@contextlib.asynccontextmanager
async def console_service(launch: Launch) -> AsyncIterator[SessionService]:
    """Open a service whose notices go to stderr, and which SIGINT, SIGTERM and SIGHUP cancel cleanly.

    Nobody attends its sessions, and `!` is off, since scripts pass other people's text."""

    def show(event: Event) -> None:
        if isinstance(event, Notice) and (event.level != "info" or not launch.flags.get("quiet")):
            tell(event.text)

    service = SessionService.of(launch, Client("cli"))
    service.listen(show, snapshots=False)
    with cancel_on_signals():
        async with service:
            yield service


class Console:
    """Watches one session. Make it before the turn starts, then `finish`."""

    def __init__(self, service: SessionService, session: str, *, as_json: bool, quiet: bool) -> None:
        self._service, self._session, self._as_json, self._quiet = service, session, as_json, quiet
        self._titles = service.snapshot(session).calls
        self._unwritable = False
        self._redactor = StreamRedactor()
        self._stopping: asyncio.Task[None] | None = None
        service.listen(self._hear, snapshots=False)

    async def finish(self) -> int:
        """Wait for the turn, print how it ended, and give the exit status."""
        first = self._service.snapshot(self._session).turn
        end = await self._service.wait(self._session)
        if self._stopping:
            await self._stopping
            raise BrokenPipeError
        if end is None:
            return 1 if self._unwritable else await self._report_parked()
        if end.message:
            tell(end.message)
        if not self._as_json and end.reason == "done":
            answer(end.text)
        if not (self._as_json or self._quiet):
            tell(await self._summary(first or end, end))
        return _STATUSES[end.reason]

    def _hear(self, event: Event) -> None:
        self._unwritable |= isinstance(event, Notice) and event.level == "error"
        try:
            self._print(event)
        except OSError as error:
            if not reader_has_gone(error):
                raise
            # As after `| head`, nothing more should be done or spent.
            self._stopping = self._stopping or asyncio.create_task(self._service.cancel(self._session))

    def _print(self, event: Event) -> None:
        if self._as_json:
            if event.session == self._session and not isinstance(event, StatusChanged):
                for shown in self._redactor.pass_on(event):
                    print_json({key: value for key, value in shown.to_json().items() if key != "carried"})
        elif not self._quiet and (line := self.progress(event)):
            tell("  " * (event.session != self._session) + line)

    def progress(self, event: Event) -> str | None:
        match event:
            case ToolCall():
                self._titles[event.call] = event.title
            case ToolResult():
                step = f"{event.name} {one_line(self._titles.pop(event.call, ''))}".strip()
                if event.error:
                    return f"✗ {step}: {one_line(translated(event.content[:2000]), 160)}"
                return f"✓ {step} ({units.duration(event.duration_ms)})"
            case TurnEnd() if event.changes:
                return file_changes.summary(event.changes)
            case Retry():
                return tr("{reason} Trying again in {wait:g} s.", reason=event.reason, wait=event.wait)
            case Compacted():
                before, after = units.tokens(event.tokens_before), units.tokens(event.tokens_after)
                return tr("Compacted the context from {before} to {after} tokens.", before=before, after=after)
        return None

    async def _summary(self, first: Event, end: TurnEnd) -> str:
        """Sum up the run. A goal takes several turns, and all of them count."""
        spent = await self._service.records.spending(root=self._session, after=first.id)
        return tr(
            "{time} · {tokens} tokens · cost {cost} · session {id}",
            time=units.duration(round((end.time - first.time) * 1000)),
            tokens="~" * spent.estimated + units.tokens(spent.input_tokens + spent.output_tokens),
            cost=spent.cost_text,
            id=self._session,
        )

    async def _report_parked(self) -> int:
        for approval in await self._service.records.pending(self._session):
            tell(describe_approval(approval.asked))
            if self._service.records.durable:
                asked = approval.asked
                tell(f"  buddy {_reply_command(asked, self._session)}\n  buddy reject {asked.approval}")
        if not self._service.records.durable:
            tell(tr("The memory store keeps no approvals. Run again with --allow, --mode or --on-ask deny."))
        return _PARKED


def _reply_command(asked: ApprovalAsked, session: str) -> str:
    if asked.choices:
        return f'approve {asked.approval} --answer "…"'
    return f'run --resume {session} "…"' if asked.in_words else f"approve {asked.approval}"


def describe_approval(asked: ApprovalAsked) -> str:
    if asked.choices:
        choices = (f"{number}. {choice}" for number, choice in enumerate(asked.choices, 1))
        return revealed("\n  ".join([tr("Waiting for an answer: {question}", question=asked.title), *choices]))
    shown = asked.command or asked.title or json.dumps(asked.arguments, ensure_ascii=False)
    lines = [asked.folder and tr("in {folder}", folder=asked.folder), *asked.details]
    lines += [retold(asked.reason), retold(asked.undo)]
    heading = tr("Waiting for approval: {call}", call=f"{asked.name} {shown}".strip())
    return revealed("\n  ".join([heading, *filter(None, lines), *asked.diff.splitlines()[:40]]))
