"""One case, run once: in a service of its own, with the case standing in for the user."""

import asyncio
import contextlib
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from buddy.common.errors import BuddyError, UsageError
from buddy.common.tasks import uninterrupted
from buddy.config.workspace_config import WorkspaceConfig
from buddy.evaluation.cases import Case
from buddy.evaluation.grading import contents, judge_files, judge_turn
from buddy.evaluation.scratch import prepare_scratch
from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked, ApprovalDecided, ToolResult
from buddy.events.conversation import Usage
from buddy.events.sessions import Notice, TurnEnd
from buddy.events.workflows import StepStarted
from buddy.service.client import Client
from buddy.service.records import Records
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr


@dataclass(frozen=True)
class Variant:
    """One column of a comparison."""

    profile: str
    model: str | None


@dataclass(frozen=True)
class TrialResult:
    case: str
    variant: Variant
    model: str
    failures: list[str]
    answer: str
    calls: list[str]
    duration_ms: int
    requests: list[Usage]
    trace: str
    """Empty unless the case failed."""


@dataclass(frozen=True)
class Evaluation:
    """What all the cases of one evaluation share."""

    launch: WorkspaceConfig
    options: dict[str, Any]
    cases_file: Path
    trust: bool
    warn: Callable[[str], None]

    async def run(self, case: Case, variant: Variant) -> TrialResult:
        async with self._session(case, variant) as (service, session):
            folder, expect = service.config.folder, case.expect
            before = await asyncio.to_thread(contents, folder, expect)
            # Loading a client would count against the first column alone. The case itself reports any fault.
            with contextlib.suppress(BuddyError):
                await service.workspaces.warm_up(session)
            began = time.monotonic()
            end = await self._converse(service, session, case)
            duration_ms = round((time.monotonic() - began) * 1000)
            events = await service.records.tree(session, types=[ToolResult.type, Usage.type])
            results = [event for event in events if isinstance(event, ToolResult)]
            requests = [event for event in events if isinstance(event, Usage)]
            failures = list(judge_turn(expect, end, results))
            read_document = partial(service.workspaces.read_document, session)
            read_sheet = partial(service.workspaces.read_sheet, session)
            failures += await judge_files(folder, expect, before, read_document, read_sheet)
            for name in sorted({*expect.no_calls} - {"*", *service.workspaces.tool_names(session)}):
                self.warn(tr("{case}: no_calls names {tool}, and there is no such tool.", case=case.name, tool=name))
            timeline = await service.records.trace(session) if failures else ""
            calls, model = [result.name for result in results], service.snapshot(session).model or ""
            return TrialResult(case.name, variant, model, failures, end.text, calls, duration_ms, requests, timeline)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Notice) and event.level != "info":
            self.warn(event.text)

    @contextlib.asynccontextmanager
    async def _session(self, case: Case, variant: Variant) -> AsyncIterator[tuple[SessionService, str]]:
        """Open a session in a scratch folder.

        The session is deleted with its folder. What it spent stays in the ledger."""
        launch = replace(self.launch, composition=replace(self.launch.composition, profile=variant.profile))
        options = self.options | ({"model": variant.model} if variant.model else {})
        scratch = tempfile.TemporaryDirectory(prefix="buddy-eval-", ignore_cleanup_errors=True)
        try:
            copy = Path(scratch.name).resolve() / "work"  # noqa: ASYNC240
            workspace_config = await uninterrupted(
                asyncio.to_thread(prepare_scratch, case, copy, launch, self.cases_file, self.trust)
            )
            service = SessionService(workspace_config, options, client=Client("eval"))
            service.listen(self._hear, snapshots=False)
            async with service, service.hold():
                session = await service.new()
                try:
                    host = service.workspaces.host(session)
                    if not host.is_local or Path(host.folder) != copy:
                        raise UsageError(
                            tr("Cases run in a local copy, but the host is {host}. Use the local one.", host=host.label)
                        )
                    yield service, session
                finally:
                    await uninterrupted(service.delete(session))
                    # Before the plugins unload, so that they see it gone and drop what they keep about it.
                    await uninterrupted(asyncio.to_thread(shutil.rmtree, copy, ignore_errors=True))
        finally:
            await uninterrupted(asyncio.to_thread(scratch.cleanup))

    async def _converse(self, service: SessionService, session: str, case: Case) -> TurnEnd:
        answers = list(case.answers)
        for prompt in case.prompt:
            if case.workflow:
                folders = [self.cases_file.parent, Path(case.folder or "")]
                path = await service.workflows.find(case.workflow, folders)
                await service.workflows.start(session, await service.workflows.load(session, path), prompt, path)
            else:
                await service.send(session, prompt)
            while (end := await service.wait(session)) is None:
                if not (pending := await service.records.pending(session)):
                    raise BuddyError(tr("The case {name} stopped with no result.", name=case.name))
                for approval in pending:
                    subject = await subject_of(service.records, session, approval.asked)
                    await service.decide(session, _decision(approval.asked, subject in case.approve, answers))
                service.resume(session)
            if end.reason != "done":
                break
        assert end is not None
        return end


async def subject_of(records: Records, root: str, asked: ApprovalAsked) -> str:
    """Return the tool, or else the step, that a case's `approve` would name."""
    steps = await records.history(root, types=[StepStarted.type])
    return asked.name or next((e.step for e in steps if isinstance(e, StepStarted) and e.key == asked.call), "")


def _decision(asked: ApprovalAsked, approved: bool, answers: list[str]) -> ApprovalDecided:
    if asked.in_words and answers:
        return ApprovalDecided(approval=asked.approval, decision="approved", reason=answers.pop(0))
    return ApprovalDecided(
        approval=asked.approval, decision="approved" if approved and not asked.in_words else "rejected"
    )
