"""Finds and reads the Markdown that people write for the model: instructions and skills."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import PurePath

from buddy.agent import hooks
from buddy.config.workspace_config import WORKSPACE_CONFIG, WorkspaceConfig
from buddy.host import local
from buddy.host.base import HOST, Host
from buddy.host.sensitive import is_secret
from buddy.plugins.context import PluginContext
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr

LONGEST = 30_000
"""Bytes of one file: a little under what a tool's result may hold."""


@dataclass(frozen=True)
class GuidanceFolder:
    """A folder that may hold guidance."""

    host: Host
    folder: PurePath
    fence: PurePath | None = None
    """No link may lead out of this folder."""

    async def read(self, path: PurePath) -> str | None:
        """Return the file's text, cut if it is long; None if there is no file. Raises OSError if it may not be read."""
        if await self.host.stat(path) is None:
            return None
        # This goes to the model with no question asked, so a link in a cloned repository must not choose what is sent.
        target = await self.host.resolve(path)
        if target.suffix.lower() != ".md" or is_secret(target):
            raise PermissionError(tr("it links to a secret, or to a file that is not Markdown"))
        if self.fence and not target.is_relative_to(self.fence):
            raise PermissionError(tr("it links out of a folder that is not trusted"))
        data = await self.host.read(target, limit=LONGEST + 1)
        cut = len(data) > LONGEST
        text = await asyncio.to_thread(decode_text, data[:LONGEST], cut=cut)
        if not cut:
            return text.strip()
        whole_lines = text.rpartition("\n")[0] or text.rstrip("\ufffd")
        return f"{whole_lines}\n[Cut here. The rest is in {path}.]"


def user_folders(config: WorkspaceConfig) -> list[GuidanceFolder]:
    """Return the home and a trusted `.buddy/`, the weaker first. They are on this computer whatever the host is."""
    this_computer = local.LocalHost(config, local.Config.model_construct())
    return [GuidanceFolder(this_computer, folder) for folder in config.settings_folders]


async def project_folders(host: Host, config: WorkspaceConfig) -> list[GuidanceFolder]:
    """Return each folder from the repository's root down to the workspace; outside a repository, the workspace
    alone."""
    workspace = root = await host.resolve(host.workspace)
    for folder in (workspace, *workspace.parents):
        if await host.stat(folder / ".git"):
            root = folder
            break
    fence = None if config.trusted and host.is_local else root
    chain = [*reversed(workspace.parents), workspace]
    return [GuidanceFolder(host, folder, fence) for folder in chain if folder.is_relative_to(root)]


async def keep_loaded(ctx: PluginContext, load: Callable[[list[GuidanceFolder]], Awaitable[None]]) -> None:
    """Call `load` with the project's folders, now and at each /reload.

    Starting Buddy must not wait for a remote host, so there `load` gets none until a turn runs."""
    host = ctx.get(HOST)
    complete = False

    async def load_all() -> None:
        nonlocal complete
        try:
            await load(await project_folders(host, ctx.get(WORKSPACE_CONFIG)))
        except OSError as error:
            ctx.warn(tr("Could not read the project's {what}: {reason}", what=ctx.row, reason=error))
        else:
            complete = True

    async def reload_if_changed(_: object) -> None:
        if not complete:
            await load_all()

    await (load_all() if host.is_local else load([]))
    ctx.on(hooks.TURN_RUNS, reload_if_changed)
    ctx.on(hooks.RELOAD, load_all)


async def read_or_warn(ctx: PluginContext, source: GuidanceFolder, path: PurePath) -> str | None:
    try:
        return await source.read(path)
    except ConnectionError:
        raise
    except OSError as error:
        ctx.warn(tr("Skipped {path}: {reason}.", path=path, reason=error.strerror or error))
        return None
