"""Previews a call without contacting a server that the user has not approved."""

from pathlib import PurePath
from typing import Any

from buddy.host.servers import ServerNotApproved, before_approval, server_of
from buddy.text.i18n import tr
from buddy.toolkit.tool import Call, Preview, Tool


async def preview_of(tool: Tool[Any], call: Call, arguments: Any) -> Preview:
    """Return the tool's preview. If that needs a look at a new server, return one that only names the paths."""
    try:
        with before_approval():
            preview = await tool.preview(call, arguments) if tool.preview else Preview()
    except ServerNotApproved as refusal:
        paths = [refusal.path]
    else:
        paths = [*preview.changes, *preview.reads]
        if not any(map(call.host.servers.is_new, preview.changes)):
            return preview
    if approve_servers(call, approved_earlier(call, paths)):
        return await preview_of(tool, call, arguments)
    note = tr("Buddy has not contacted this computer yet, so it cannot show more.")
    return Preview(", ".join(map(str, dict.fromkeys(paths))), details=[note], reads=paths)


def approve_servers(call: Call, paths: list[PurePath]) -> bool:
    """Let the host contact the servers of these paths, and tell whether any is new."""
    new = list(filter(call.host.servers.is_new, paths))
    for path in new:
        call.host.servers.approve(path)
    return bool(new)


def approved_earlier(call: Call, paths: list[PurePath]) -> list[PurePath]:
    """Return the paths whose server was named in a question that the user approved, perhaps before a restart."""
    progress = call.session.progress_of(call.id)
    if not ((asked := progress.asked) and progress.decided and progress.decided.decision == "approved"):
        return []
    shown = " ".join([asked.title, asked.command, *asked.details]).lower().replace("/", "\\")
    return [path for path in paths if f"{server_of(path)}\\" in shown]
