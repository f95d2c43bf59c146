"""The `instructions` plugin: AGENTS.md, from the home and from the repository's root down to the workspace.

That of a folder below the workspace arrives once the model has read a file there."""

from dataclasses import replace
from pathlib import PurePath

from buddy.agent import hooks
from buddy.agent.session import Session
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.host.base import HOST
from buddy.kernel.bus import Undo
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr

from .guidance import GuidanceFolder, keep_loaded, read_or_warn, user_folders

inject = [HOST]

_MOST_CHARACTERS = 64_000
_LONGEST_NESTED = 8000
_HEADING = "Follow these standing instructions from the user. Where they disagree, the later one holds."


async def apply(ctx: PluginContext, config: None) -> None:
    withdraw: Undo | None = None
    nested = NestedInstructions(ctx)

    async def load(project: list[GuidanceFolder]) -> None:
        nonlocal withdraw
        nested.start_from(project[-1] if project else None)
        sections = await _sections(ctx, [*user_folders(ctx.get(WORKSPACE_CONFIG)), *project])
        if withdraw:
            withdraw()
        withdraw = ctx.prompt("\n\n".join([_HEADING, *sections])) if sections else None

    await keep_loaded(ctx, load)
    ctx.on(hooks.BEFORE_STEP, nested.remind)
    ctx.on(hooks.SESSION_CLOSED, nested.forget)


class NestedInstructions:
    """They come as reminders, which leave the cached prefix alone and outlast a compaction."""

    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx
        self._workspace: GuidanceFolder | None = None
        self._handled: dict[str, set[str]] = {}
        """By session, the files and folders that need no second look."""

    def start_from(self, workspace: GuidanceFolder | None) -> None:
        self._workspace, self._handled = workspace, {}

    def forget(self, session: Session) -> None:
        self._handled.pop(session.id, None)

    async def remind(self, session: Session) -> None:
        if (top := self._workspace) is None:
            return
        handled = self._handled.setdefault(session.id, set())
        for name in sorted(session.seen.keys() - handled):
            await self._look_up_from(session, top, (top.folder / name).parent, handled)
            handled.add(name)

    async def _look_up_from(self, session: Session, top: GuidanceFolder, folder: PurePath, handled: set[str]) -> None:
        """Collect the instructions of a folder and those above it. The outer folders' instructions come first."""
        if str(folder) not in handled and folder != top.folder and folder.is_relative_to(top.folder):
            await self._look_up_from(session, top, folder.parent, handled)
            await self._tell(session, replace(top, folder=folder), folder / "AGENTS.md")
            handled.add(str(folder))

    async def _tell(self, session: Session, source: GuidanceFolder, path: PurePath) -> None:
        if text := await read_or_warn(self._ctx, source, path):
            name = source.host.shown(path)
            body = text if len(text) <= _LONGEST_NESTED else "They are long, so read that file."
            await session.remind(f"instructions {name}", f"{name} has instructions for its folder:\n{body}")


async def _sections(ctx: PluginContext, sources: list[GuidanceFolder]) -> list[str]:
    sections: dict[str, str] = {}
    room = _MOST_CHARACTERS
    for source in reversed(sources):  # the nearest files get the room first
        path = source.folder / "AGENTS.md"
        text = await read_or_warn(ctx, source, path)
        if not text or text in sections:
            continue
        if len(text) > room:
            ctx.warn(tr("Skipped {path}: the instructions are too long together. Shorten them.", path=path))
            continue
        room -= len(text)
        sections[text] = f'<instructions from="{path}">\n{text}\n</instructions>'
    return list(reversed(sections.values()))
