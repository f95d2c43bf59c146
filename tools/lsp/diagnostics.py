"""Tells the model of the errors that its edit brought in, and not of those that were there before."""

import asyncio
import contextlib
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable
from pathlib import PurePath

from buddy.common.errors import BuddyError
from buddy.text.plain import one_line
from buddy.toolkit.tool import Call, Result, ToolError

from .server import Diagnostics, LanguageServer, source_of

_ERROR = 1
_MOST_SHOWN = 10


class EditChecker:
    def __init__(self, server_for: Callable[[PurePath], LanguageServer | None], seconds: float) -> None:
        self._server_for, self._seconds = server_for, seconds
        self._before: dict[str, dict[PurePath, str]] = {}
        """By call, the text of each file that it is about to change."""

    @contextlib.asynccontextmanager
    async def remember(self, call: Call) -> AsyncIterator[None]:
        before = {}
        for path in filter(self._server_for, call.preview.writes if call.risk == "write" else ()):
            with contextlib.suppress(OSError, ToolError):
                before[path] = await source_of(call.host, path) if await call.host.stat(path) else ""
        yield
        if before:
            self._before[call.id] = before

    async def report(self, call: Call, result: Result) -> None:
        """Add an edit's new errors to its result.

        The edit is made by now, so nothing that goes wrong here may fail the call."""
        before = self._before.pop(call.id, None)
        if not before or result.error:
            return
        try:
            async with asyncio.timeout(self._seconds):
                for path, old in before.items():
                    result.content += await self._check(call, path, old)
        except TimeoutError:
            result.content += "\n\n[Not checked for errors: the language server was still busy.]"
        except (OSError, ToolError, BuddyError) as error:
            result.content += f"\n\n[Not checked for errors: {error}]"

    async def _check(self, call: Call, path: PurePath, old: str) -> str:
        if (server := self._server_for(path)) is None:
            return ""
        async with server:
            known = await server.check(path, old) if old else []
            errors = new_errors(known, await server.check(path, await source_of(call.host, path)))
        lines = [f"line {error['range']['start']['line'] + 1}: {one_line(error['message'], 300)}" for error in errors]
        if len(lines) > _MOST_SHOWN:
            lines[_MOST_SHOWN:] = [f"[{len(lines) - _MOST_SHOWN} more]"]
        return "\n".join([f"\n\nNew errors in {call.host.shown(path)}:", *lines]) if lines else ""


def new_errors(before: Diagnostics, after: Diagnostics) -> Diagnostics:
    """Return the errors that an edit brought in.

    Errors are told apart by their words, since an edit moves their lines."""

    def words(message: str) -> str:
        return re.sub(r"\bline \d+", "line", message)

    known = Counter(words(item["message"]) for item in before)
    fresh = []
    for item in after:
        if (item.get("severity") or _ERROR) == _ERROR:
            known[words(item["message"])] -= 1
            if known[words(item["message"])] < 0:
                fresh.append(item)
    return fresh
