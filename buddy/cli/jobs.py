"""What `buddy queue` and `buddy schedule` share: from flags to a job, and what they say after a change or a list."""

import asyncio
import os
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from buddy.common.errors import UsageError
from buddy.frontends.console import console_service, tell
from buddy.frontends.stdin import with_piped_input
from buddy.queue.control import no_worker_advice
from buddy.queue.job import Job
from buddy.queue.location import WORKER_VARIABLE
from buddy.queue.records import Overview
from buddy.service.launch import Launch
from buddy.text.i18n import tr
from buddy.workflow.graph import takes_input

if TYPE_CHECKING:
    from buddy.queue.queue import Queue


def refuse_inside_a_run() -> None:
    if os.environ.get(WORKER_VARIABLE):
        raise UsageError(tr("A queued or scheduled run cannot queue or schedule more work. A person has to."))


async def job_from(flags: Namespace, launch: Launch) -> Job:
    """Build a job from the flags. Raises now, while someone is looking, for a wrong rule, command or workflow."""
    if flags.latest or flags.resume is not None or flags.demo:
        raise UsageError(tr("A run is a new session, so -c, --resume and --demo do not go with it."))
    typed, workflow = flags.text or "", ""
    if flags.each and "{}" not in typed:
        raise UsageError(tr("With --each, put {{}} in the text where each path belongs."))
    async with console_service(launch) as service:
        session, needs_text = await service.new(), True
        if flags.workflow:
            path = await service.workflows.find(flags.workflow, [Path(), launch.config.folder])
            workflow, needs_text = str(path), takes_input(await service.workflows.load(session, path))
        text = await with_piped_input(typed) if typed or needs_text else ""
        if not workflow and service.route(session, text, typed=typed).command == "mode":
            raise UsageError(tr("A mode lasts for one run. Give it with --mode."))
        mode = service.snapshot(session).options.mode
    config, options = launch.config, launch.options | {"mode": mode}
    typed = "" if workflow else typed
    return Job(str(config.folder), text, typed, workflow, flags.each or "", options, config.composition, config.trusted)


async def warn_if_no_worker(queue: "Queue") -> None:
    if not await asyncio.to_thread(queue.presence.alive):
        tell(no_worker_advice())


def tell_faults(overview: Overview, *, needs_worker: bool) -> None:
    if overview.undelivered:
        count, (_, reason) = len(overview.undelivered), overview.undelivered[-1]
        tell(tr("Notifications not delivered: {count}. The latest error: {reason}", count=count, reason=reason))
    if needs_worker and not overview.workers:
        tell(no_worker_advice())
