"""One run of a script. Its calls are numbered, so that after a restart the log says which of them are done."""

import asyncio
import itertools
import re
import time
from collections.abc import Iterator
from typing import Any

from buddy.agent.session import Session
from buddy.common.tasks import uninterrupted
from buddy.events.calls import ApprovalAsked, ErrorKind, ToolResult, inner_call
from buddy.plugins.context import PluginContext
from buddy.toolkit.gate import APPROVER
from buddy.toolkit.pipeline import OUTCOME_UNKNOWN
from buddy.toolkit.progress import CallProgress, effects_of, inner_calls
from buddy.toolkit.tool import Call, Result, Tool, ToolError

from ..printed_output import PrintedOutput
from .arguments import bind
from .checkpoints import Checkpoint, Checkpoints
from .failures import describe
from .interpreter import Finished, Interpreter, Limits, Request, ScriptFailed, interpreter
from .reads import PARAMETERS, READ_TABLE, WholeReads, bind_read

_CALLS_NAMED = 5
_RAISED: dict[ErrorKind, type[Exception]] = {
    "bad_arguments": ValueError,
    "not_found": FileNotFoundError,
    "denied": PermissionError,
    "timeout": TimeoutError,
}


class ScriptRun:
    def __init__(self, ctx: PluginContext, call: Call, checkpoints: Checkpoints, limits: Limits) -> None:
        assert isinstance(call.session, Session)
        self._ctx, self._call, self._session = ctx, call, call.session
        self._checkpoints, self._limits = checkpoints, limits
        # The name of an MCP tool may hold a hyphen. A user's tool keeps its name, even one of the four reads'.
        self._tools = {
            re.sub(r"\W", "_", name): tool for name, tool in self._session.tools.items() if name != call.name
        }
        self._functions = {*self._tools, *PARAMETERS}
        self._output = PrintedOutput(call)
        self._warnings: list[str] = []
        self._requests = itertools.count(1)
        self._number = 1
        self._has_checkpoint = False

    async def run(self, code: str) -> Result:
        began = time.monotonic()
        try:
            result = await self._outcome(code)
        except asyncio.CancelledError:
            if not self._session.root.parking:
                await uninterrupted(self._record_stop(round((time.monotonic() - began) * 1000)))
            raise
        await self._forget_checkpoint()
        return result

    async def _outcome(self, code: str) -> Result:
        checkpoint = await self._checkpoints.load(self._call) if self._progress(1).called else None
        if checkpoint:
            self._number, self._has_checkpoint = checkpoint.number, True
            self._output.add(checkpoint.printed)
        if self._progress(self._number + bool(checkpoint)).called:  # it was killed after going on from there
            return await self._interrupted()
        prelude = "" if "read_table" in self._tools else READ_TABLE
        try:
            async with interpreter(
                self._limits, self._functions, self._output.add, self._session.options.timezone
            ) as python:
                try:
                    step = await (python.restore(checkpoint.state) if checkpoint else python.start(code, prelude))
                except ScriptFailed:
                    if checkpoint:  # another version of the interpreter saved it
                        return await self._interrupted()
                    raise
                while not isinstance(step, Finished):
                    step = await python.answer(await self._serve(python, step))
                    if self._progress(self._number).called:  # the numbers in the log have no gaps
                        self._number += 1
        except ScriptFailed as failure:
            return self._stopped(*describe(failure, code, self._functions, self._limits))
        if step.value is not None:
            self._output.end_with(step.value if isinstance(step.value, str) else repr(step.value))
        printed = str(self._output) or f"It printed nothing. {self._changes()}"
        return Result(_joined(printed, *self._warnings[:_CALLS_NAMED], *self._rejections()))

    async def _serve(self, python: Interpreter, request: Request) -> object:
        """Return the call's value or exception.

        If a question comes of it, at any depth, the script's state is saved."""
        if next(self._requests) > self._limits.calls:
            raise ScriptFailed(f"Stopped at the limit of {self._limits.calls} calls. Give each call more to do.")
        saving: list[asyncio.Task[None]] = []

        def on_question(asked: ApprovalAsked) -> None:
            if asked.session == self._session.root.id and not saving:
                saving.append(asyncio.create_task(self._save_checkpoint(python)))

        stop_listening = self._ctx.on(ApprovalAsked.type, on_question)
        try:
            return await self._make_call(request)
        except ToolError as error:
            return _RAISED.get(error.kind, RuntimeError)(f"{request.name}: {error}")
        finally:
            stop_listening()
            for task in saving:
                await uninterrupted(task)

    async def _make_call(self, request: Request) -> object:
        call, tool = inner_call(self._call.id, self._number), self._tools.get(request.name)
        try:
            arguments = bind(request, _parameters(tool)) if tool else bind_read(request)
        except (TypeError, ValueError) as error:
            return error
        if tool is None:
            reads = WholeReads(self._ctx, self._session, call, self._warnings.append)
            return await getattr(reads, request.name)(**arguments)
        [result] = await self._session.run_calls([(call, tool.name, arguments)])
        if result.error:
            raise ToolError(result.content, result.error)
        return result.content

    async def _save_checkpoint(self, python: Interpreter) -> None:
        self._has_checkpoint = True
        await self._checkpoints.save(self._call, Checkpoint(self._number, await python.save(), self._output.raw))

    async def _forget_checkpoint(self) -> None:
        if self._has_checkpoint:
            await self._checkpoints.forget(self._call)

    async def _interrupted(self) -> Result:
        await self._close_open_call("interrupted")
        return self._stopped("Buddy stopped while this script ran, and it cannot go on from there.", "interrupted")

    async def _record_stop(self, duration_ms: int) -> None:
        """Log the result of a cancelled script.

        Left to the end of the turn, the result would not say what is already done."""
        await self._close_open_call("cancelled")
        call, content = self._call, _joined("The script was stopped part-way.", self._changes())
        await self._session.record(
            ToolResult(call=call.id, name=call.name, content=content, error="cancelled", duration_ms=duration_ms)
        )
        await self._forget_checkpoint()

    async def _close_open_call(self, kind: ErrorKind) -> None:
        for progress in self._calls():
            if (called := progress.called) and not progress.result:
                if progress.child or (progress.started and kind == "cancelled"):
                    continue  # the end of the turn closes it, with any subagent or question of its own
                await self._ctx.get(APPROVER).withdraw(self._session, called.call, "superseded")
                content = OUTCOME_UNKNOWN if progress.started else "This call was not started."
                await self._session.record(ToolResult(call=called.call, name=called.name, content=content, error=kind))

    def _stopped(self, reason: str, kind: ErrorKind) -> Result:
        return Result(_joined(str(self._output), self._changes(), reason), kind)

    def _changes(self) -> str:
        return effects_of(self._calls(), {tool.name for tool in self._tools.values() if tool.risk == "read"})

    def _rejections(self) -> list[str]:
        """List the calls that the user rejected.

        A script can catch the error, but the user's refusal must still reach the model."""
        return [
            f"[The user rejected {call.called.name} {call.called.title}. {call.decided.reason}".strip() + "]"
            for call in self._calls()
            if call.called and call.decided and call.decided.decision == "rejected"
        ][:_CALLS_NAMED]

    def _calls(self) -> Iterator[CallProgress]:
        return inner_calls(self._session.state.calls, self._call.id)

    def _progress(self, number: int) -> CallProgress:
        return self._session.progress_of(inner_call(self._call.id, number))


def _parameters(tool: Tool[Any]) -> list[str]:
    return list(tool.declaration["function"]["parameters"].get("properties", ()))


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, (part.rstrip() for part in parts)))
