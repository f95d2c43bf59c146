"""`buddy worker`: do queued and scheduled runs, or have the system start a worker at each login."""

import asyncio
import contextlib
import os
import subprocess
import time
from argparse import Namespace

from buddy.cli.launching import prepare
from buddy.common.errors import BuddyError, UsageError
from buddy.common.programs import located
from buddy.common.signals import on_signals
from buddy.events.base import Event
from buddy.events.sessions import Notice
from buddy.frontends.console import tell
from buddy.queue.autostart import Autostart, autostart, proxies_left_out
from buddy.queue.control import open_queue
from buddy.queue.location import WORKER_VARIABLE, Location, require_queue
from buddy.service.client import Client
from buddy.service.launch import Launch
from buddy.service.sessions import SessionService
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr


async def run(flags: Namespace) -> int:
    launch = prepare(flags)
    if launch.options:
        flag = "--" + next(iter(launch.options)).replace("_", "-")
        raise UsageError(tr("Each run has its own {flag}. Give it to `queue add` or `schedule add`.", flag=flag))
    if flags.action == "uninstall":
        await asyncio.to_thread(_uninstall, autostart([], launch.config.home))
        return 0
    location = require_queue(launch.config, launch.rows)
    if flags.action == "install":
        await asyncio.to_thread(_install, autostart(_arguments(launch, flags), launch.config.home))
    else:
        await _work(launch, location, flags)
    return 0


async def _work(launch: Launch, location: Location, flags: Namespace) -> None:
    from buddy.chat.serving import serving
    from buddy.chat.settings import chat_settings
    from buddy.queue.worker import Worker

    def warn(text: str) -> None:
        with contextlib.suppress(OSError):  # its terminal may close, and the runs still have to be put back
            tell(f"{time.strftime('%H:%M:%S')}  {text}")

    def show(event: Event) -> None:
        if isinstance(event, Notice) and event.level != "info":
            warn(f"{event.session}  {event.text}".strip())

    chat = None if flags.drain else chat_settings(launch.rows)
    os.environ[WORKER_VARIABLE] = "1"
    service = SessionService.of(launch, Client("worker"))
    service.listen(show, snapshots=False)
    async with service, open_queue(location) as queue:
        say = (lambda text: None) if flags.quiet else warn
        worker = Worker(service, queue, flags.concurrency, say, warn)
        with on_signals(worker.stop):
            if not flags.drain:
                say(tr("Waiting for queued and scheduled runs. Ctrl+C stops the worker."))
            async with serving(service, queue, chat, warn) if chat else contextlib.nullcontext():
                await worker.run(drain=flags.drain)


def _arguments(launch: Launch, flags: Namespace) -> list[str]:
    """Return the arguments of the installed worker.

    A worker does the runs of every folder. It starts in this one only if its settings may name the store."""
    config = launch.config
    folder = config.folder if config.trusted else os.path.expanduser("~")
    arguments = ["worker", "--concurrency", str(flags.concurrency), "--cwd", str(folder)]
    arguments += ["--profile", config.composition.profile]
    return arguments + [word for patch in config.composition.patches for word in ("--patch", patch)]


def _install(entry: Autostart) -> None:
    if entry.path.exists():  # a worker that is running would keep its old flags
        tell(tr("Stopping the installed worker, once its current steps have ended."))
        for command in entry.stop:
            _fault_of(command)  # it need not be running
    try:
        entry.path.parent.mkdir(parents=True, exist_ok=True)
        entry.path.write_bytes(entry.content)
    except OSError as error:
        raise BuddyError(tr("Cannot write {path}: {reason}.", path=entry.path, reason=error.strerror)) from None
    tell(tr("Wrote {path}.", path=entry.path))
    if fault := next(filter(None, map(_fault_of, entry.start)), ""):
        tell(tr("The worker was not started: {reason}\nTo start it, run:", reason=fault))
        tell("\n".join(f"  {subprocess.list2cmdline(command)}" for command in entry.start))
    else:
        tell(tr("The worker is started, and starts at each login. `buddy worker uninstall` removes it."))
    if keys := sorted(name for name in os.environ if name.endswith("_API_KEY")):
        advice = tr("It may not see {names} from this shell. Keep the key in Buddy's settings.", names=", ".join(keys))
        tell(advice)
    if proxies := ", ".join(proxies_left_out()):
        tell(tr("It does not get {names}, which holds a password. Set model.proxy in the settings.", names=proxies))


def _uninstall(entry: Autostart) -> None:
    if not entry.path.exists():
        tell(tr("No worker is installed."))
        return
    for fault in filter(None, map(_fault_of, entry.stop)):
        tell(fault)
    entry.path.unlink()
    tell(tr("Removed {path}. Queued runs and schedules are kept.", path=entry.path))


def _fault_of(command: list[str]) -> str:
    """Run a command of the system's, and give its complaint if it fails."""
    try:
        done = subprocess.run(
            located(command), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    except OSError as error:
        return f"{command[0]}: {error.strerror}"
    return f"{command[0]}: {decode_text(done.stdout).strip() or done.returncode}" if done.returncode else ""
