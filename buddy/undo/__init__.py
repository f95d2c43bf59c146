"""The `undo` plugin: saves what a call may change before it runs, so that a turn's changes can be taken back."""

from pydantic import Field

from buddy.config.options import Options
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.host.base import HOST
from buddy.kernel.context import Context
from buddy.store.base import STORE
from buddy.toolkit.formats import FORMATS
from buddy.toolkit.gate import AROUND_CALLS, BEFORE_ASKING, UNCOVERED
from buddy.undo.service import UNDO, Undo
from buddy.undo.storage import Storage

inject = [STORE, HOST]
provides = [UNDO, UNCOVERED]


class Config(Options):
    max_mb: float = Field(
        1000, gt=0, description="Megabytes that undo's copies may take, for all folders together. The oldest go first."
    )


def apply(ctx: Context, config: Config) -> None:
    storage = Storage(ctx.get(WORKSPACE_CONFIG).home.data, round(config.max_mb * 1_000_000))
    undo = Undo(ctx.get(STORE), ctx.get(HOST), storage, lambda: ctx.items(FORMATS))
    ctx.defer(storage.close)
    ctx.provide(UNDO, undo)
    ctx.provide(UNCOVERED, undo.watcher.uncovered)
    ctx.add(AROUND_CALLS, "undo", undo.watcher.around)
    ctx.on(BEFORE_ASKING, undo.watcher.describe)
    ctx.on("turn/before", undo.before_turn)
    ctx.on("turn/ending", undo.sum_up)
