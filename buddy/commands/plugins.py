"""/plugins and /reload."""

from collections.abc import Awaitable, Callable
from pathlib import PurePath
from typing import Any

from buddy.agent.command import Command, Ui
from buddy.agent.session import Session
from buddy.commands.reports import table
from buddy.common.errors import BuddyError, did_you_mean
from buddy.events.sessions import Notice
from buddy.kernel.keys import Service
from buddy.plugins.control import PLUGIN_CONTROL, PROCESS_ROWS, PluginControl
from buddy.safety.trust import has_own_settings
from buddy.text.i18n import later, tr

TRUST_QUESTION = Service[Callable[[Any], Awaitable[object]]]("trust-question")
"""From a front end that can ask: gets the workspace, shows what trusting the folder allows, and remembers a yes."""


async def _reload(session: Session, argument: str, ui: Ui) -> str:
    workspace = session.get(PLUGIN_CONTROL)
    config, ask = await workspace.current_config(), session.find(TRUST_QUESTION)
    if ask and not config.trusted and has_own_settings(config):
        await ask(workspace)
    if workspace.busy:
        session.emit(Notice(text=tr("Reloading once the current step ends.")))
    changed = await workspace.reload()
    session.changed()
    return tr("Reloaded: {rows}.", rows=", ".join(changed)) if changed else tr("Reloaded. No plugin has changed.")


async def _plugins(session: Session, argument: str, ui: Ui) -> str:
    workspace = session.get(PLUGIN_CONTROL)
    rows = {name: row for name, row in workspace.rows.items() if name not in PROCESS_ROWS}
    if not argument:
        listing = (
            [f"`{name}`", f"`{PurePath(row.plugin).name}`", _state(workspace, name)] for name, row in rows.items()
        )
        hint = tr("`/plugins NAME` switches one off or on until Buddy exits.")
        return f"{table([tr('Row'), tr('Plugin'), tr('State')], listing)}\n\n{hint}"
    if argument not in rows:
        raise BuddyError(tr("There is no plugin {name} to switch.", name=argument) + did_you_mean(argument, rows))
    if argument == "commands":
        raise BuddyError(tr("That plugin provides /plugins itself. Disable it in the settings instead."))
    before = dict(workspace.toggled)
    workspace.toggled[argument] = rows[argument].disabled
    try:
        await workspace.reload()
    except BuddyError:
        workspace.toggled = before
        raise
    session.changed()
    return f"`{argument}`: {_state(workspace, argument)}"


def _state(workspace: PluginControl, name: str) -> str:
    if workspace.rows[name].disabled:
        return tr("off")
    problem = workspace.problem(name)
    return tr("not running: {reason}", reason=problem) if problem else tr("running")


PLUGIN_COMMANDS = [
    Command("plugins", later("List the plugins, or switch one off or on"), _plugins, "[name]"),
    Command("reload", later("Apply changed settings and plugin files"), _reload),
]
