"""`buddy doctor`: checks the set-up, part by part, and says how to mend what is wrong."""

import asyncio
import contextlib
import json
import platform
from argparse import Namespace
from collections.abc import AsyncIterator
from dataclasses import replace

from buddy import __version__
from buddy.agent.history import estimate_tokens
from buddy.cli.cost import DOCTOR
from buddy.cli.disk_use import disk_use
from buddy.cli.launching import prepare
from buddy.common.errors import BuddyError, explain
from buddy.common.signals import cancel_on_signals
from buddy.common.tasks import uninterrupted
from buddy.events.conversation import Usage
from buddy.events.sessions import Notice
from buddy.frontends.console import answer, print_json, tell
from buddy.host.base import HOST
from buddy.model.base import MODELS, Model, ModelError, Progress, Reply, Request
from buddy.model.doctor import Finding, check_model
from buddy.office import libreoffice
from buddy.office.viewer import browser, files
from buddy.service.launch import Launch
from buddy.service.shared_store import open_store
from buddy.service.workspace import Workspace
from buddy.service.workspace_pool import WorkspacePool
from buddy.store.base import SessionInfo, Store
from buddy.text.i18n import later, tr
from buddy.text.plain import printable
from buddy.text.secrets import redact

_MARKS = {"ok": "✓", "warning": "!", "fault": "✗"}


async def run(flags: Namespace) -> int:
    found = []
    async for finding in _examine(flags):
        detail = printable(redact(finding.detail))
        found.append({"name": finding.name, "status": finding.status, "detail": detail})
        if not flags.json:
            answer(f"{_MARKS[finding.status]} {tr(finding.name)}: {detail}")
    if flags.json:
        print_json(found)
    return int(any(finding["status"] == "fault" for finding in found))


async def _examine(flags: Namespace) -> AsyncIterator[Finding]:
    yield Finding(
        later("version"), "ok", f"buddy {__version__}, Python {platform.python_version()}, {platform.system()}"
    )
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(cancel_on_signals())
        try:
            launch = prepare(flags)
            try:
                store = await stack.enter_async_context(open_store(launch.kernel, launch.config))
                yield Finding(later("database"), "ok", await store.check())
            except BuddyError as error:
                yield Finding(later("database"), "fault", str(error))
                launch = prepare(flags, {"store": {"plugin": "memory"}})  # the rest can still be checked
                store = await stack.enter_async_context(open_store(launch.kernel, launch.config))
            launch.kernel.bus.on(Notice.type, lambda notice: tell(notice.text))
            workspace = await stack.enter_async_context(WorkspacePool(launch.kernel, launch.config).hold())
        except BuddyError as error:
            yield Finding(later("settings"), "fault", str(error))
            return
        yield _settings(launch)
        yield Finding(later("disk"), "ok", await asyncio.to_thread(disk_use, launch.config.home.data))
        yield _plugins(workspace)
        yield await _sandbox(workspace)
        yield _viewer()
        try:
            model = workspace.get(MODELS).choose(flags.model)
        except BuddyError as error:
            yield Finding(later("endpoint"), "fault", str(error))
            return
        meter = _Meter(model)
        try:
            async for finding in check_model(model, meter.ask):
                yield finding
        finally:
            with contextlib.suppress(BuddyError):  # the database has had its own check
                await uninterrupted(meter.enter(store))


class _Meter:
    """Counts the doctor's requests, which belong to no session."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._used: list[Usage] = []

    async def ask(self, request: Request, progress: Progress) -> Reply:
        try:
            reply = await self._model.reply(request, progress)
        except ModelError as error:
            self._used += [error.usage] if error.usage else []
            raise
        sent = estimate_tokens(json.dumps([request.messages, request.tools]))
        written = estimate_tokens(reply.text + reply.reasoning + "".join(call.arguments for call in reply.calls))
        self._used.append(reply.usage or Usage(input_tokens=sent, output_tokens=written, estimated=True))
        return reply

    async def enter(self, store: Store) -> None:
        """Enter the requests in the ledger.

        The ledger takes its entries from a session's log, and keeps them when the session goes."""
        entries = [replace(usage, model=self._model.name) for usage in self._used]
        for usage in entries:
            if usage.cost is None and (price := await self._model.price(usage)):
                usage.cost, usage.currency = price
        if entries:
            await store.append(SessionInfo(DOCTOR, "", root=DOCTOR), *entries)
            await store.delete(DOCTOR)


def _settings(launch: Launch) -> Finding:
    config = launch.config
    own = [folder / "config.yaml" for folder in config.settings_folders]
    files = [*(str(file) for file in own if file.exists()), *config.composition.patches]
    detail = ", ".join(files) or tr("The defaults; there is no {file}.", file=config.home.settings_file)
    return Finding(later("settings"), "ok", detail)


def _plugins(workspace: Workspace) -> Finding:
    if faults := [f"{row}: {problem}" for row in workspace.rows if (problem := workspace.problem(row))]:
        return Finding(later("plugins"), "fault", "; ".join(faults))
    return Finding(later("plugins"), "ok", tr("Running: {count}.", count=len(workspace.kernel.slots)))


def _viewer() -> Finding:
    if not (library := files.library_version()):
        advice = tr(
            "@silurus/ooxml was not fetched when Buddy was installed, so Word, Excel and PowerPoint files are not "
            "drawn. Install Buddy again where npm's registry can be reached, or name a mirror in npm_config_registry."
        )
        return Finding(later("viewer"), "warning", advice)
    if not (program := libreoffice.program() or browser.program()):
        advice = tr("The model cannot look at pages. Install Edge, Chrome, Chromium or LibreOffice.")
        return Finding(later("viewer"), "warning", advice)
    detail = tr("{library}. The model looks at pages with {program}.", library=library, program=program)
    return Finding(later("viewer"), "ok", detail)


async def _sandbox(workspace: Workspace) -> Finding:
    try:
        host = workspace.get(HOST)
        await host.stat(await host.resolve("."))
        reason = await host.why_no_sandbox()
    except (BuddyError, OSError) as error:
        return Finding(later("host"), "fault", explain(error))
    if reason:
        return Finding(later("sandbox"), "warning", reason)
    return Finding(later("sandbox"), "ok", tr("Commands can be confined on {host}.", host=host.label))
