"""The `shell` plugin: commands, in the foreground or as background jobs."""

import errno
from functools import partial

from pydantic import Field

from buddy.agent import hooks
from buddy.agent.session import Session
from buddy.config.options import Options
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.events.calls import ErrorKind
from buddy.host.base import HOST, Spawn
from buddy.plugins.context import PluginContext
from buddy.store.base import STORE
from buddy.text.i18n import tr
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from ..saved_output import SAVED_OUTPUT, SavedOutput
from .command import follow, sandbox_hint
from .job_controls import JobControls
from .jobs import Jobs
from .output import Capture, Stream

inject = [HOST, WORKSPACE_CONFIG, STORE]
provides = [SAVED_OUTPUT]


class Config(Options):
    timeout: float = Field(
        120, gt=0, description="Seconds that a command may run, unless the call gives another limit."
    )


class Shell(Arguments):
    command: str = Field(min_length=1)
    timeout: float | None = Field(None, gt=0, le=86400, description="Seconds")
    background: bool = Field(False, description="Start a job and return at once")
    unconfined: bool = Field(False, description="Only if the sandbox blocks it")


def apply(ctx: PluginContext, config: Config) -> None:
    saved = SavedOutput(ctx.get(WORKSPACE_CONFIG).home.saved_output, ctx.get(STORE).durable)
    jobs = Jobs(ctx)
    controls = JobControls(jobs, saved)
    description = (
        f"Run a {ctx.get(HOST).shell} command in the workspace, with no input. "
        f"Each call is a new shell, ended after {config.timeout:g} s by default."
    )
    run = partial(_run, config, jobs, saved)
    ctx.provide(SAVED_OUTPUT, saved)
    ctx.tool(Tool("shell", description, Shell, run, "execute", _preview, timeout=None))
    ctx.tool(controls.tool)
    ctx.command(controls.command)
    ctx.on(hooks.SESSION_CLOSED, jobs.close)
    ctx.on(hooks.TURN_RUNS, jobs.report_lost)
    ctx.on(hooks.BEFORE_STEP, _describe_sandbox)


async def _describe_sandbox(session: Session) -> None:
    """Tell the model the sandbox's limits, so that it spends no step on a command that the sandbox would
    stop."""
    if not session.tool("shell"):
        return
    host = session.get(HOST)
    if limits := await host.sandbox_limits(session.options.mode == "auto"):
        way_out = "" if await host.sandbox_limits(False) else " For those, pass unconfined=true, and the user is asked."
        await session.remind("sandbox", limits + way_out)
    elif "sandbox" in session.state.reminded:
        await session.remind("sandbox", "Commands no longer run in a sandbox.")


async def _preview(call: Call, arguments: Shell) -> Preview:
    details = [tr("It goes on running in the background.")] if arguments.background else []
    command, folder = arguments.command, str(call.host.workspace)
    return Preview(command, command=command, folder=folder, details=details, unconfined=arguments.unconfined)


async def _run(config: Config, jobs: Jobs, saved: SavedOutput, call: Call, arguments: Shell) -> Result:
    if arguments.background:
        jobs.require_room(call.session)
    try:
        process = await call.spawn(Spawn(arguments.command))
    except OSError as fault:
        if fault.errno == errno.E2BIG:
            raise ToolError(
                "The command is too long. Put long text in a file with write_file.", "bad_arguments"
            ) from None
        raise
    if arguments.background:
        job = await jobs.add(call, process, arguments.timeout)
        return Result(f"Started job {job.id}. Read or stop it with job; you will be told when it ends.")

    capture, stream, timeout = Capture(), Stream(call), arguments.timeout or config.timeout
    try:
        status = await follow(process, timeout, capture.add, stream.add)
    finally:
        stream.flush()
    output = await capture.report(saved, call.session.root.id)
    if status is None:
        ending = f"[Stopped after {timeout:g} s. Give it a longer timeout, or run it in the background.]"
    else:
        ending = f"[Exit status {status}]" if status else ""
    may_leave = call.confined and not call.by_user  # the model cannot change how a goal's check is run
    content = "\n".join(filter(None, (output, ending, sandbox_hint(process, may_leave, output))))
    error: ErrorKind | None = "timeout" if status is None else "failed" if status else None
    return Result(content, error, details={"exit_status": status})
