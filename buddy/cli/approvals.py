"""`buddy approvals`, `buddy approve` and `buddy reject`."""

import asyncio
from argparse import Namespace
from typing import TYPE_CHECKING

from buddy.cli.columns import when
from buddy.cli.jobs import warn_if_no_worker
from buddy.cli.launching import prepare
from buddy.common.errors import UsageError
from buddy.events.calls import ApprovalDecided
from buddy.frontends.console import Console, answer, console_service, describe_approval, print_json, tell
from buddy.queue import control
from buddy.queue.location import find_queue
from buddy.service.launch import Launch
from buddy.service.sessions import SessionService
from buddy.store.base import Approval
from buddy.text.i18n import later, tr

if TYPE_CHECKING:
    from buddy.queue.queue import Queue

_ALREADY = {
    "approved": later("{id} was already approved, by {operator}. Nothing more was run."),
    "rejected": later("{id} was already rejected, by {operator}. Nothing was run."),
    "expired": later("{id} has expired. Nothing was run. Ask again with: buddy --resume {session}"),
    "superseded": later("{id} was superseded, as the call or its target changed. See `buddy approvals`."),
}


async def run(flags: Namespace) -> int:
    launch = prepare(flags)
    async with console_service(launch) as service:
        if flags.command == "approvals":
            await _list(service, flags.json)
            return 0
        return await _decide(service, launch, flags)


async def _list(service: SessionService, as_json: bool) -> None:
    pending = await service.records.pending()
    if as_json:
        fields = ("name", "arguments", "title", "reason", "choices", "time", "expires")
        print_json(
            [{"id": a.asked.approval, "session": a.root} | {f: getattr(a.asked, f) for f in fields} for a in pending]
        )
        return
    for approval in pending:
        asked = approval.asked
        facts = tr("session {session}, expires {expires}", session=approval.root, expires=when(asked.expires))
        answer(f"{asked.approval}  {facts}\n{describe_approval(asked)}\n")
    tell(tr("Decide with `buddy approve ID` or `buddy reject ID`.") if pending else tr("Nothing waits for approval."))


def _answer(approval: Approval, given: str) -> str:
    """Return the answer that the user's text means. A number stands for that choice, unless it is the text of one."""
    asked, given = approval.asked, given.strip()
    if given and not asked.in_words:
        raise UsageError(tr("{id} asks only for a yes or a no. Leave out --answer.", id=asked.approval))
    if asked.choices and not given and not approval.decided:
        raise UsageError(f"{describe_approval(asked)}\n" + tr("Add --answer, with a number or your own words."))
    numbered = {str(number): choice for number, choice in enumerate(asked.choices, 1)}
    return given if given in asked.choices else numbered.get(given, given)


async def _decide(service: SessionService, launch: Launch, flags: Namespace) -> int:
    approval, approves = await service.records.approval(flags.id), flags.command == "approve"
    decision = ApprovalDecided(
        approval=approval.asked.approval,
        decision="approved" if approves else "rejected",
        reason=_answer(approval, flags.answer) if approves else flags.reason,
        always=approves and flags.always,
    )
    if decision.always and not approval.asked.rules:
        raise UsageError(tr("No rule can be saved for this one. Approve it without --always."))
    if (location := find_queue(launch.config, launch.rows)) and location.may_exist:
        async with control.open_queue(location) as queue:
            run = await asyncio.to_thread(queue.runs.get, approval.root)
            if run and run.unfinished:
                return await _decide_for_worker(service, queue, run.id, decision)
    taken = await service.take_over(decision.approval, decision.decision, decision.reason, always=decision.always)
    if taken.too_late:
        return _too_late(taken.decided, decision, taken.session)
    if not taken.owned:
        tell(tr("Decided. The Buddy that has session {id} open goes on with it.", id=taken.session))
        return 0
    console = Console(service, taken.session, as_json=flags.json, quiet=flags.quiet)
    service.resume(taken.session)
    return await console.finish()


async def _decide_for_worker(service: SessionService, queue: "Queue", run: str, decision: ApprovalDecided) -> int:
    if not await control.decide(service, queue, run, decision):
        decided = (await service.records.approval(decision.approval)).decided
        assert decided is not None
        return _too_late(decided, decision, run)
    tell(tr("Decided. The run {id} is back on the queue.", id=run))
    await warn_if_no_worker(queue)
    return 0


def _too_late(decided: ApprovalDecided, wanted: ApprovalDecided, session: str) -> int:
    tell(tr(_ALREADY[decided.decision], id=decided.approval, operator=decided.operator, session=session))
    return 0 if decided.decision == wanted.decision else 1
