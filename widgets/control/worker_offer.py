"""Offers to start a worker when there is work for one and none is running."""

import asyncio
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from textual.widgets import Static
from textual.worker import Worker

from buddy.common import system
from buddy.common.errors import BuddyError
from buddy.config.workspace_config import WorkspaceConfig
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr
from buddy.text.retelling import retold

from ..dialogs.question import Answer, Question
from ..main_screen import MainScreen
from .selection import Selection
from .workers import Workers

_CHECKS, _SECONDS_BETWEEN = 300, 0.2


@dataclass
class WorkerOffer:
    config: WorkspaceConfig
    selection: Selection
    main: MainScreen
    workers: Workers
    note: Callable[[str], None]
    _asking: Worker[None] | None = None
    _started: subprocess.Popen[bytes] | None = None

    def make(self) -> None:
        is_starting = self._started and self._started.poll() is None
        if self.selection.queue and not (self.selection.queue.workers or self._asking or is_starting):
            self._asking = self.workers.start(self._ask())

    def withdraw_if_needless(self) -> None:
        if self._asking and self.selection.queue and self.selection.queue.workers:
            self._asking.cancel()

    async def _ask(self) -> None:
        about = tr("Queued and scheduled runs are done by a worker, which goes on after you quit Buddy.")
        answers = [
            Answer("a", tr("Now and at each login"), "install"),
            Answer("n", tr("Not now"), ""),
            Answer("s", tr("Only until I log out"), "start"),
        ]
        question = Question(
            tr("No worker is running. Start one?"), [Static(about, markup=False)], answers, guarded=True
        )
        try:
            answer = await question.ask(self.main.app)
        finally:
            self._asking = None
        if answer == "install":
            self.note(await asyncio.to_thread(self._install))
        elif answer:
            await self._start()

    async def _start(self) -> None:
        """Start a worker. Raises BuddyError with its own words if it ends at once, as it does on a wrong setting."""
        quiet = subprocess.DEVNULL
        with tempfile.TemporaryFile() as errors:  # a pipe would break when Buddy quits
            worker = self._started = await asyncio.to_thread(
                lambda: subprocess.Popen(self._command(), stdin=quiet, stdout=quiet, stderr=errors, **system.DETACHED)
            )
            self.note(tr("A worker is starting."))
            for _ in range(_CHECKS):
                await asyncio.sleep(_SECONDS_BETWEEN)
                if worker.poll():
                    errors.seek(0)
                    reason = retold(decode_text(errors.read()).strip().removeprefix("buddy: "))
                    raise BuddyError(tr("The worker could not start: {reason}", reason=reason))

    def _install(self) -> str:
        done = subprocess.run(self._command("install"), input=b"", capture_output=True, **system.DETACHED)
        return retold(decode_text(done.stdout + done.stderr)).strip().replace("\n", "  \n")

    def _command(self, *action: str) -> list[str]:
        composition = self.config.composition
        flags = ["--cwd", str(self.config.folder), "--profile", composition.profile]
        patches = (word for patch in composition.patches for word in ("--patch", patch))
        return [sys.executable, "-P", "-m", "buddy", "worker", *action, *flags, *patches]
