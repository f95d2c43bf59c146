"""The `terminal` plugin: programs that need a terminal, kept running between calls."""

import asyncio
import re
from dataclasses import replace
from typing import Literal

from pydantic import Field

from buddy.agent import hooks
from buddy.agent.session import Session
from buddy.host.base import HOST
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.toolkit.gate import POLICY
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from .keys import ABANDON_LINE, ENTER, key_code
from .screen import Terminal

inject = [HOST]

_DESCRIPTION = (
    "For interactive programs only (REPLs, debuggers, prompts); otherwise use shell. "
    "start runs a command; send types a command and Enter, or presses keys. Each action gives the screen."
)
_MOST_TERMINALS = 8
_SETTLE_SECONDS, _UNTIL_SECONDS = 3, 30


class TerminalCall(Arguments):
    action: Literal["start", "send", "read", "close"]
    name: str = "main"
    command: str | None = None
    keys: list[str] = Field([], description="Such as q, enter, up, escape, ctrl+c")
    until: str = Field("", description="Wait up to 30 s for this text")


def apply(ctx: PluginContext, config: None) -> None:
    terminals = Terminals(ctx)
    ctx.defer(terminals.close)
    ctx.on(hooks.SESSION_CLOSED, terminals.close)
    ctx.tool(terminals.tool)


class Terminals:
    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx
        self._open: dict[tuple[str, str], Terminal] = {}
        self.tool = Tool("terminal", _DESCRIPTION, TerminalCall, self._run, "execute", self._preview)

    async def close(self, session: Session | None = None) -> None:
        """Close a session's terminals, or all."""
        keys = [key for key in self._open if session is None or key[0] == session.id]
        await asyncio.gather(*[self._open.pop(key).close() for key in keys])

    async def _preview(self, call: Call, wanted: TerminalCall) -> Preview:
        if wanted.action == "start":
            return await self._preview_start(call, wanted)
        terminal = self._named(call, wanted.name)
        if wanted.action != "send":
            return Preview(title=f"{wanted.action} {wanted.name}", risk="read")
        if terminal.ending:
            raise ToolError(f"The program has {terminal.ending}. Start it again.")
        typed = _typed(wanted)
        if typed == ABANDON_LINE:
            return Preview(title="ctrl+c", risk="read")  # no more than closing it could do
        await self._apply_shell_deny_rules(call, _as_lines(terminal.unsent + typed))
        preview = Preview(
            title=" ".join(wanted.keys) or one_line(wanted.command or "") or "enter",
            command=wanted.command or "",
            details=[tr("Typed into the running program: {command}", command=terminal.command)],
            unconfined=not terminal.process.confined,
        )
        if wanted.keys or terminal.unsent or not preview.command.strip():
            # Keys can recall or spell out any command, so nothing can be told from this call alone.
            preview.risk = "effect"
            preview.details += [tr("Already typed: {text}", text=terminal.unsent)] if terminal.unsent else []
        return preview

    async def _preview_start(self, call: Call, wanted: TerminalCall) -> Preview:
        if not wanted.command or wanted.keys:
            raise ToolError("start takes a command, and no keys.", "bad_arguments")
        running = [name for (owner, name), known in self._open.items() if owner == call.session.id and not known.ending]
        if wanted.name in running or len(running) >= _MOST_TERMINALS:
            raise ToolError(f"These terminals are running: {', '.join(running)}. Close one, or use another name.")
        await self._apply_shell_deny_rules(call, wanted.command)
        return Preview(title=wanted.command, command=wanted.command, folder=str(call.host.workspace))

    async def _apply_shell_deny_rules(self, call: Call, command: str) -> None:
        """Raise an error if a rule for `shell` denies the input.

        What `shell` may not run, a terminal may not be given either."""
        preview = Preview(command=command, folder=str(call.host.workspace))
        as_shell = replace(call, name="shell", arguments={"command": command}, risk="execute", preview=preview)
        verdict = await self._ctx.get(POLICY).judge(replace(self.tool, name="shell"), as_shell)
        if verdict.action == "deny":
            raise ToolError(verdict.reason, "denied")

    async def _run(self, call: Call, wanted: TerminalCall) -> str:
        key = call.session.id, wanted.name
        if wanted.action == "start":
            if ended := self._open.pop(key, None):
                await ended.close()
            self._open[key] = await Terminal.start(call, wanted.command or "")
        terminal = self._named(call, wanted.name)
        if wanted.action == "close":
            await self._open.pop(key).close()
            return f"{terminal.text}\n[Closed.]".lstrip("\n")
        if wanted.action == "send":
            await _send(terminal, _typed(wanted), call.confined)
        seconds = _UNTIL_SECONDS if wanted.until else 0 if wanted.action == "read" else _SETTLE_SECONDS
        missed = not await terminal.settle(seconds, wanted.until) and wanted.until
        state = terminal.ending or "running; cursor at row {}, column {}".format(*terminal.cursor)
        return f"{terminal.text}\n[{state}{f'; {wanted.until!r} did not show' if missed else ''}]".lstrip("\n")

    def _named(self, call: Call, name: str) -> Terminal:
        if terminal := self._open.get((call.session.id, name)):
            return terminal
        raise ToolError(f"There is no terminal {name!r}. Start one; none outlasts a restart of Buddy.", "not_found")


async def _send(terminal: Terminal, typed: str, confined: bool) -> None:
    if confined and not terminal.process.confined and typed != ABANDON_LINE:
        raise ToolError("This terminal runs outside the sandbox. Close it and start it again.", "denied")
    terminal.unsent = re.split(f"[{ENTER}{ABANDON_LINE}]", terminal.unsent + typed)[-1]
    await terminal.process.write(typed.encode())


def _typed(wanted: TerminalCall) -> str:
    if (wanted.command is None) == (not wanted.keys) and wanted.command != "":
        raise ToolError("send takes either a command or keys.", "bad_arguments")
    if wanted.keys or wanted.command is None:
        return "".join(map(key_code, wanted.keys))
    if re.search(r"[\x00-\x09\x0b-\x1f\x7f]", wanted.command):  # they would edit the line after it was judged
        raise ToolError("A command holds no tabs or control characters. Use spaces, or keys.", "bad_arguments")
    return wanted.command.replace("\n", ENTER) + ENTER


def _as_lines(typed: str) -> str:
    """Return the text that keys spell, as far as it can be told without knowing the program."""
    spelt: list[str] = []
    for character in re.sub(r"\x1b(\[\d?.)?", "", typed):
        if character == "\x7f":
            del spelt[-1:]
        else:
            spelt.append(character if character.isprintable() else "\n")
    return "".join(spelt)
