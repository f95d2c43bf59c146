"""The `approvals` plugin. Waiting is a state in the log, so a question outlives the process that asked it."""

import getpass
import hashlib
import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from buddy.config.options import Options
from buddy.events.calls import ApprovalAsked, ApprovalDecided, Decision
from buddy.kernel.context import Context
from buddy.store.base import STORE
from buddy.toolkit.gate import APPROVER, BEFORE_ASKING, POLICY, Verdict
from buddy.toolkit.tool import Call, Caller, ToolError

inject = [STORE, POLICY]
provides = [APPROVER]

_MOST_ENTRIES = 100_000
"""How much of a folder a decision is bound to. The question about `rm -r /` must not take minutes to appear."""


class Config(Options):
    expire_after: float = Field(86_400, gt=0, description="Seconds until an unanswered approval expires.")


def apply(ctx: Context, config: Config) -> None:
    ctx.provide(APPROVER, Approvals(ctx, config))


def operator(via: str) -> str:
    """Return who is deciding, and through which front end."""
    try:
        return f"{getpass.getuser()} ({via})"
    except (OSError, KeyError):  # a container's user may have no name
        return via


class Approvals:
    def __init__(self, ctx: Context, config: Config) -> None:
        self._ctx, self._config, self._store = ctx, config, ctx.get(STORE)

    async def clear(self, call: Call, verdict: Verdict) -> bool:
        session = call.session
        progress, fingerprint = session.progress_of(call.id), await _fingerprint(call)
        unchanged = progress.asked is not None and progress.asked.fingerprint == fingerprint
        if progress.pending and not unchanged:
            await self.withdraw(session, call.id, "superseded")
            return False
        if decided := progress.decided:
            if decided.decision in ("rejected", "expired"):
                raise ToolError(_refusal(decided), "denied")
            # A user who has switched to `auto` meanwhile lets it run in the sandbox, which was not what was shown.
            if decided.decision == "approved" and (unchanged or (verdict.action == "run" and call.confined)):
                return True
        if not progress.pending:
            if _refuses_questions(session):
                raise ToolError("This needs the user's approval, and nobody is there to ask. Do without it.", "denied")
            await self._ctx.bus.run_hooks(BEFORE_ASKING, call)
            await self._log(session, replace(self._describe(call, verdict), fingerprint=fingerprint))
        await self._await_decision(session, call.id)
        return False

    async def ask(
        self,
        session: Caller,
        key: str,
        title: str,
        details: Sequence[str] = (),
        *,
        in_words: bool = False,
        choices: Sequence[str] = (),
    ) -> ApprovalDecided:
        progress = session.progress_of(key)
        if not progress.asked:
            if _refuses_questions(session):
                return ApprovalDecided(approval="", call=key, decision="rejected", operator="--on-ask deny")
            question = replace(self._new(key, ""), risk="question", title=title, details=list(details))
            await self._log(session, replace(question, in_words=in_words, choices=list(choices)))
        return progress.decided or await self._await_decision(session, key)

    async def withdraw(self, session: Caller, call: str, decision: Decision, reason: str = "") -> None:
        if asked := session.progress_of(call).pending:
            closed = ApprovalDecided(approval=asked.approval, decision=decision, operator="buddy", reason=reason)
            await self._store.decide(closed)
            await self._await_decision(session, call)

    async def _await_decision(self, session: Caller, call: str) -> ApprovalDecided:
        """Copy the decision, whichever process made it, from the approvals table into the log."""
        asked = session.progress_of(call).asked
        assert asked is not None
        await session.wait_for_decision(asked.approval)
        [approval] = await self._store.approvals(prefix=asked.approval)
        assert approval.decided is not None
        decided = replace(approval.decided, call=call)
        if decided.always and decided.decision == "approved" and asked.rules:
            await self._ctx.get(POLICY).remember(asked.rules)
        await self._log(session, decided)
        return decided

    async def _log(self, session: Caller, event: ApprovalAsked | ApprovalDecided) -> None:
        await session.record(event)
        if session.root is not session:
            await session.root.record(replace(event))

    def _new(self, call: str, name: str) -> ApprovalAsked:
        expires = time.time() + self._config.expire_after
        return ApprovalAsked(approval=secrets.token_hex(5), call=call, name=name, expires=expires)

    def _describe(self, call: Call, verdict: Verdict) -> ApprovalAsked:
        preview = call.preview
        return replace(
            self._new(call.id, call.name),
            arguments=call.arguments,
            risk=call.risk,
            title=preview.title,
            reason=verdict.reason,
            command=preview.command,
            folder=preview.folder,
            diff=preview.diff,
            details=preview.details,
            undo=preview.undo,
            rules=verdict.rules,
            offers_auto=verdict.offers_auto,
        )


def _refuses_questions(session: Caller) -> bool:
    return session.options.on_ask == "deny" and not session.attended


def _refusal(decided: ApprovalDecided) -> str:
    if decided.decision == "expired":
        return "Not run: the request for approval expired unanswered."
    advice = f"Their reason: {decided.reason}" if decided.reason else "Do not try another way to the same end."
    return f"Not run: the user rejected this call. {advice}"


async def _fingerprint(call: Call) -> str:
    preview, host = call.preview, call.host
    where = "" if host.is_local else host.label  # the local one is translated
    digest = hashlib.sha256(json.dumps([call.name, call.arguments, where, call.confined], sort_keys=True).encode())
    digest.update(ascii(preview.reads).encode())
    for path in [*preview.changes, *(preview.reads if preview.exports else ())]:
        entry, count = await host.stat(path), 0
        digest.update(ascii((str(path), "folder" if entry and entry.kind == "folder" else entry)).encode())
        if entry and entry.kind == "folder":
            async for inner in host.walk(path):
                digest.update(ascii(inner.path if inner.kind == "folder" else inner).encode())
                if (count := count + 1) == _MOST_ENTRIES:
                    break
    return digest.hexdigest()
