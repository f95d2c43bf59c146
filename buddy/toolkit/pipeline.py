"""The one way that a call reaches a tool: validate, hooks, policy, approval, execute, hooks, trim, log."""

import asyncio
import contextlib
import copy
import json
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from buddy.common.errors import explain
from buddy.common.tasks import side_by_side
from buddy.events.calls import ErrorKind, FilesSeen, ToolCall, ToolResult, ToolStart
from buddy.host.base import HOST
from buddy.host.servers import before_approval
from buddy.kernel.kernel import Kernel
from buddy.text.plain import one_line
from buddy.text.secrets import REDACTED, redact
from buddy.toolkit.argument_repair import repair_arguments
from buddy.toolkit.gate import APPROVER, AROUND_CALLS, POLICY, POST_EXECUTE, PRE_EXECUTE
from buddy.toolkit.previewing import approve_servers, approved_earlier, preview_of
from buddy.toolkit.schema import parse
from buddy.toolkit.seen import Seen
from buddy.toolkit.tool import TOOLS, Call, Caller, Result, Tool, ToolError

RESULT_LIMIT = 32_000
OUTCOME_UNKNOWN = "Buddy stopped while this call ran: outcome unknown. Check what it did before repeating it."
_HOLDS_A_KEY = (
    f"Nothing ran: {REDACTED} stands for a key, which Buddy hands to no tool. "
    "Leave it out; in a file that holds it, use edit_file on the text around it."
)

Wanted = tuple[str, str, str | dict[str, Any]]
"""A call's id, the tool's name, and the arguments, perhaps as the model's text."""
Body = Callable[[Call], Awaitable[str | Result]]
"""Runs in place of a tool's own body. A hook may have changed the path, so it reads `call.preview.reads`."""

log = logging.getLogger(__name__)


def offered_tools(kernel: Kernel, session: Caller) -> Mapping[str, Tool[Any]]:
    return {name: tool for name, tool in sorted(kernel.items(TOOLS).items()) if _is_offered(tool, session)}


def offered_tool(kernel: Kernel, session: Caller, name: str) -> Tool[Any] | None:
    tool = kernel.items(TOOLS).get(name)
    return tool if tool and _is_offered(tool, session) else None


def _is_offered(tool: Tool[Any], session: Caller) -> bool:
    only = session.options.tools
    return (only is None or tool.name in only) and (tool.offered is None or tool.offered(session))


async def run_calls(
    kernel: Kernel, session: Caller, wanted: Sequence[Wanted], *, by_user: bool = False, by_program: bool = False
) -> list[ToolResult]:
    """Run calls in order, neighbouring reads side by side. Each goes on from wherever the log left it."""
    runs = [_CallRun(kernel, session, item, by_user=by_user, by_program=by_program) for item in wanted]
    batches: list[list[_CallRun]] = []
    for run in runs:
        if batches and run.reads and batches[-1][-1].reads:
            batches[-1].append(run)
        else:
            batches.append([run])
    results: list[ToolResult] = []
    for batch in batches:
        for run in batch:
            await run.enter()
        results += await side_by_side(*map(_CallRun.complete, batch, [None, *batch]))
    return results


async def read_as(
    kernel: Kernel, session: Caller, wanted: Wanted, body: Body | None = None, *, by_user: bool = False
) -> Result:
    """Read something as a call of a reading tool would, under its hooks and rules, and give the result untrimmed.

    The user's own read answers only to deny rules and is not logged. Any other has its events and its question. If
    the log has its result already, it reads again without logging."""
    return await _CallRun(kernel, session, wanted, by_user=by_user).read(body)


def trimmed(text: str, limit: int = RESULT_LIMIT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[… {len(text) - limit} characters left out …]\n{text[-(limit // 2) :]}"


class _CallRun:
    """One call on its way through."""

    def __init__(
        self, kernel: Kernel, session: Caller, wanted: Wanted, *, by_user: bool, by_program: bool = False
    ) -> None:
        self._kernel, self._session = kernel, session
        call, name, self._given = wanted
        self._found = offered_tool(kernel, session, name)
        self._call = Call(call, name, {}, session, kernel.get(HOST), by_user=by_user, by_program=by_program)
        self._progress = session.progress_of(call)
        self._refusal: Result | None = None
        self._parsed: Any = None
        self._logged = True
        self._began: float | None = None
        self._over = asyncio.Event()

    @property
    def reads(self) -> bool:
        return self._found is not None and self._found.risk == "read"

    @property
    def _tool(self) -> Tool[Any]:
        if self._found is None:
            offered = ", ".join(offered_tools(self._kernel, self._session))
            raise ToolError(f"There is no tool {self._call.name!r}. Use: {offered}.", "not_found")
        return self._found

    async def enter(self) -> None:
        """Work out what the call would do, and log it."""
        call = self._call
        if self._progress.result and self._logged:
            return
        try:
            if self._progress.started and not (self.reads or self._tool.idempotent):
                raise ToolError(OUTCOME_UNKNOWN, "interrupted")
            await self._prepare()
        except Exception as error:
            self._refusal = _failure(error)
        if self._logged and not self._progress.called:
            title = call.preview.title or next((v for v in call.arguments.values() if isinstance(v, str)), "")
            self._session.stage(
                ToolCall(call=call.id, name=call.name, arguments=call.arguments, title=one_line(redact(title), 200))
            )

    async def complete(self, earlier: "_CallRun | None") -> ToolResult:
        try:
            if self._progress.result:
                return self._progress.result
            result = self._refusal or await self._attempt()
            elapsed = self._elapsed_ms()
            if earlier:
                await earlier._over.wait()
            return await self._finish(result, elapsed)
        except asyncio.CancelledError:
            if self._began and not self._progress.result and not (self.reads or self._tool.idempotent):
                stopped = Result(f"Stopped part-way; it may have had effects.\n{self._call.shown}".strip(), "cancelled")
                await self._finish(stopped, self._elapsed_ms())
            raise
        finally:
            self._over.set()

    async def read(self, body: Body | None) -> Result:
        if self._call.by_user:
            self._found = self._kernel.items(TOOLS).get(self._call.name)
        if body and self._found:
            self._found = replace(self._found, run=lambda call, _: body(call))
        if (earlier := self._progress.result) and earlier.error:
            return Result(earlier.content, earlier.error)
        self._logged = not (self._call.by_user or earlier)
        await self.enter()
        result = self._refusal or await self._attempt()
        if self._logged:
            await self._finish(result, self._elapsed_ms())
        return replace(result, content=await asyncio.to_thread(redact, str(result.content)))

    async def _prepare(self) -> None:
        call, progress = self._call, self._progress
        call.arguments = copy.deepcopy(progress.edited or _as_object(self._given))
        try:
            self._parse()
        except ToolError:  # only now, so that a call which is valid is never changed
            call.arguments = repair_arguments(self._tool.schema, call.arguments)
            self._parse()
        call.risk = self._tool.risk
        if call.risk != "read" and REDACTED in json.dumps(call.arguments):  # calls run from the log, which has no keys
            raise ToolError(_HOLDS_A_KEY, "bad_arguments")
        await self._kernel.bus.run_hooks(PRE_EXECUTE, call)
        if progress.asked and not (progress.decided and progress.decided.edited):
            call.arguments = progress.asked.arguments  # a decision is about exactly what was shown
        await self._preview()

    def _parse(self) -> None:
        try:
            self._parsed = parse(self._tool.parameters, self._call.arguments)
        except ValueError as error:
            valid = ", ".join(self._tool.schema.get("properties", {})) or "none"
            message = f"Bad arguments for {self._call.name}: {str(error).rstrip('.')}. Its arguments are: {valid}."
            raise ToolError(message, "bad_arguments") from None

    async def _preview(self) -> None:
        self._parse()
        call, tool = self._call, self._tool
        call.preview = await preview_of(tool, call, self._parsed)
        call.risk = call.preview.risk or tool.risk

    async def _attempt(self) -> Result:
        try:
            await self._pass_gate()
        except Exception as error:
            return _failure(error)
        known = {path: self._session.seen.get(path) for path in map(str, self._call.preview.reads)}
        result = await self._execute()
        output = result.content
        try:
            await self._kernel.bus.run_hooks(POST_EXECUTE, self._call, result)
        except Exception as error:  # the hook may have been there to hide something, so the output is withheld
            result = Result(f"The call ran, but its result was withheld. {_failure(error).content}", "failed")
        if str(output) not in str(result.content):
            result.images = []  # what a hook hid in the text may show in them
            self._take_back_seen(known)
        return result

    def _take_back_seen(self, before: Mapping[str, str | None]) -> None:
        """Forget what the call showed of files.

        A hook has masked what the call read, so the model does not know those files as they are."""
        seen = self._session.seen
        masked = {path: Seen.parse(seen[path]) for path, known in before.items() if seen.get(path, known) != known}
        if hashes := {path: str(replace(now, spans=(), total=None)) for path, now in masked.items()}:
            self._session.stage(FilesSeen(hashes=hashes))

    async def _pass_gate(self) -> None:
        call, progress = self._call, self._progress
        while True:
            with before_approval():
                verdict = await self._kernel.get(POLICY).judge(self._tool, call)
            if verdict.action == "deny":
                raise ToolError(verdict.reason, "denied")
            call.confined, call.hidden = verdict.confined, verdict.hidden
            if approve_servers(call, approved_earlier(call, call.preview.reads)):
                await self._preview()
                continue
            unquestioned = verdict.action == "run" and not progress.asked
            cleared = unquestioned or await self._kernel.get(APPROVER).clear(call, verdict)
            if cleared and not approve_servers(call, call.preview.reads):  # with a new server, there is more to judge
                return
            await (self._prepare() if progress.decided and progress.decided.edited else self._preview())

    async def _execute(self) -> Result:
        call, tool = self._call, self._tool
        if self._logged:
            await self._session.record(ToolStart(call=call.id))
        try:
            async with contextlib.AsyncExitStack() as around:
                for wrapper in self._kernel.items(AROUND_CALLS).values():
                    await around.enter_async_context(wrapper(call))
                self._began = time.monotonic()
                async with asyncio.timeout(tool.timeout) as call.deadline:
                    outcome = await tool.run(call, self._parsed)
        except (Exception, SystemExit) as error:
            return _failure(error)
        finally:
            call.deadline = None
        return outcome if isinstance(outcome, Result) else Result(outcome)

    def _elapsed_ms(self) -> int:
        return round((time.monotonic() - self._began) * 1000) if self._began else 0

    async def _finish(self, result: Result, duration_ms: int) -> ToolResult:
        call = self._call
        if self._progress.pending:
            await self._kernel.get(APPROVER).withdraw(self._session, call.id, "superseded")
        content = trimmed(redact(str(result.content))) or "(no output)"  # a plugin may have set anything
        if edited := self._progress.edited:
            content = f"The user changed the arguments to {json.dumps(edited, ensure_ascii=False)}\n{content}"
        return await self._session.record(
            ToolResult(
                call=call.id,
                name=call.name,
                content=content,
                error=result.error if result.error in (None, *get_args(ErrorKind)) else "failed",
                duration_ms=duration_ms,
                diff=trimmed(redact(result.diff), 200_000),
                details=result.details,
                images=result.images,
            )
        )


def _as_object(arguments: str | dict[str, Any]) -> dict[str, Any]:
    if isinstance(arguments, dict):
        return arguments
    try:
        # Through UTF-8 and back, since a "\ud83d" escape on its own makes a string that nothing can store.
        value = json.loads(json.dumps(json.loads(arguments or "{}"), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Send the call again.", "bad_arguments") from None
    if not isinstance(value, dict):
        raise ToolError("The arguments must be one JSON object.", "bad_arguments")
    return value


def _failure(error: BaseException) -> Result:
    if isinstance(error, ToolError):
        return Result(str(error), error.kind)
    if isinstance(error, TimeoutError):
        return Result(str(error) or "The call ran out of time.", "timeout")
    kind: ErrorKind = "not_found" if isinstance(error, FileNotFoundError) else "failed"
    if not isinstance(error, OSError):
        log.error("A tool call failed", exc_info=error)
    return Result(trimmed(explain(error), 1000), kind)
