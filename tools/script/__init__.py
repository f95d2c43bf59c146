"""The `script` plugin: Python that can reach nothing but Buddy's tools, each call of which takes the pipeline."""

from pydantic import Field

from buddy.config.options import Options
from buddy.events.calls import ToolResult
from buddy.plugins.context import PluginContext
from buddy.store.base import STORE
from buddy.text.plain import one_line
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Result, Tool

from .checkpoints import Checkpoints
from .interpreter import Limits
from .running import ScriptRun

inject = [STORE]

_DESCRIPTION = (
    "Run Python for sums or many files, unasked. No packages or open(): it has your tools as functions, and "
    "read_table(path,sheet)->rows, read_text(path), find_files(glob)->[{path,size,modified}], checksum(path), "
    "pack(paths,zip), unpack(zip or mail). Gives what it prints. See skill script-guide."
)


class Config(Options):
    timeout: float = Field(60, gt=0, description="Seconds that a script may compute. Its calls keep their own time.")
    memory_mb: int = Field(1000, gt=0, description="Megabytes of memory that a script may use.")
    max_calls: int = Field(10_000, gt=0, description="How many calls one script may make.")


class Script(Arguments):
    code: str


def apply(ctx: PluginContext, config: Config) -> None:
    checkpoints = Checkpoints(ctx.get(STORE))
    limits = Limits(config.timeout, config.memory_mb, config.max_calls)

    async def run(call: Call, arguments: Script) -> Result:
        return await ScriptRun(ctx, call, checkpoints, limits).run(arguments.code)

    def forget_abandoned(result: ToolResult) -> None:
        if result.name == "script" and result.error == "interrupted":
            ctx.spawn(checkpoints.forget_abandoned(result))

    ctx.on(ToolResult.type, forget_abandoned)
    # As a "write" it never runs beside its neighbours. It is idempotent because the log says which calls are done.
    ctx.tool(Tool("script", _DESCRIPTION, Script, run, "write", _preview, timeout=None, idempotent=True))


async def _preview(call: Call, arguments: Script) -> Preview:
    """Describe a script.

    Policy takes the script for a read, since it judges each call inside. An opening comment is the title."""
    code = arguments.code.strip()
    title = code.partition("\n")[0].lstrip("# ") if code.startswith("#") else code
    return Preview(one_line(title), risk="read")
