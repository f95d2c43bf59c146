"""The `run_code` plugin: Python on the host, with each session's variables kept between calls."""

import asyncio
import re
import sys
from dataclasses import replace

from pydantic import Field

from buddy.agent import hooks
from buddy.agent.session import Session
from buddy.config.options import Options
from buddy.host.base import HOST
from buddy.plugins.context import PluginContext
from buddy.text.plain import one_line
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from ..printed_output import PrintedOutput
from .python import Python

inject = [HOST]

_DESCRIPTION = "Full Python, if script will not do; the user must approve. Variables last. Gives its output."
_OWN_LIBRARIES = "openpyxl, docx, pptx, pypdf, PIL"
_PLAINLY_DELETES = re.compile(r"\b(rmtree|unlink|rmdir|removedirs|os\.remove)\s*\(|[\"']rm[\"' ]")


class Config(Options):
    python: str | None = Field(None, description="The interpreter, on the host. Unset, the first on the PATH.")
    timeout: float = Field(120, gt=0, description="Seconds that a call may run.")


class RunCode(Arguments):
    code: str
    own_python: bool | None = Field(None, description=f"Buddy's, with {_OWN_LIBRARIES}")


def apply(ctx: PluginContext, config: Config) -> None:
    runner = Runner(config)
    ctx.defer(runner.close)
    ctx.on(hooks.SESSION_CLOSED, runner.forget)
    ctx.tool(Tool("run_code", _DESCRIPTION, RunCode, runner.run, "execute", _preview, timeout=None))


async def _preview(call: Call, arguments: RunCode) -> Preview:
    if arguments.own_python and not call.host.is_local:
        raise ToolError(f"Buddy's Python is not on {call.host.label}. Leave out own_python.", "bad_arguments")
    return Preview(
        title=one_line(arguments.code),
        risk="delete" if _PLAINLY_DELETES.search(arguments.code) else None,
        folder=str(call.host.workspace),
        details=arguments.code.split("\n"),
    )


class Runner:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._pythons: dict[str, Python] = {}
        self._on_own: set[str] = set()
        """The sessions that have asked for Buddy's Python. The choice lasts, as the variables do."""
        self._turns: dict[str, asyncio.Lock] = {}

    async def run(self, call: Call, arguments: RunCode) -> Result:
        async with self._turns.setdefault(call.session.id, asyncio.Lock()):  # a workflow's steps can come together
            python, note = await self._python_for(call, arguments.own_python)
            output, result = PrintedOutput(call), Result("")
            try:
                async with asyncio.timeout(self._config.timeout):
                    result.error = None if await python.run(arguments.code, output.add) else "failed"
            except TimeoutError:
                result.error = "timeout"
                output.add(f"\n[Stopped after {self._config.timeout:g} s.]")
            if not call.host.keeps_processes:
                await python.close()
            result.content = f"{note}{output}" + ("" if python.alive else "\n[The variables are gone.]")
            return result

    async def forget(self, session: Session) -> None:
        self._turns.pop(session.id, None)
        self._on_own.discard(session.id)
        if python := self._pythons.pop(session.id, None):
            await python.close()

    async def close(self) -> None:
        await asyncio.gather(*(python.close() for python in self._pythons.values()))

    async def _python_for(self, call: Call, own: bool | None) -> tuple[Python, str]:
        """Return the session's interpreter, and a note for the model if it had to be replaced."""
        # In auto mode, code that needed approval also stays in the sandbox, where its variables are.
        confined = call.confined or (call.session.options.mode == "auto" and not await call.host.why_no_sandbox())
        session, note = call.session.id, ""
        was_own = session in self._on_own
        own = was_own if own is None else own
        (self._on_own.add if own else self._on_own.discard)(session)
        if old := self._pythons.get(session):
            if old.alive and old.confined == confined and (old.program == sys.executable if own else not was_own):
                return old, note
            moved = old.alive and old.confined != confined
            reason = "" if not moved else " in the sandbox" if confined else " outside the sandbox"
            note = f"[Python started afresh{reason}, without the earlier variables.]\n"
            await old.close()
        program = sys.executable if own else self._config.python
        python = self._pythons[session] = await Python.start(replace(call, confined=confined), program)
        if not call.by_program and (old is None or old.libraries != python.libraries):
            await call.session.notify(_about_libraries(python, call.host.is_local))
        return python, note


def _about_libraries(python: Python, is_local: bool) -> str:
    has = f"The document libraries of run_code's Python: {', '.join(python.libraries) or 'none'}."
    return f"{has} own_python has {_OWN_LIBRARIES}." if is_local and python.program != sys.executable else has
