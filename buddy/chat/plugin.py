"""The `chat` plugin: its settings, and `/people`. The worker does the rest."""

from buddy.agent.command import Command, Ui
from buddy.agent.session import Session
from buddy.chat.settings import Config, protect
from buddy.common.errors import UsageError
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.plugins.context import PluginContext
from buddy.plugins.control import PLUGIN_CONTROL
from buddy.text.i18n import later, tr
from buddy.text.plain import markdown_escaped

inject = [WORKSPACE_CONFIG, PLUGIN_CONTROL]


def apply(ctx: PluginContext, config: Config) -> None:
    workspace = ctx.get(WORKSPACE_CONFIG)
    if config.feishu:
        protect(config.feishu.app_secret, workspace.environ)
    if config.dingtalk:
        protect(config.dingtalk.client_secret, workspace.environ)

    async def people(session: Session, argument: str, ui: Ui) -> str:
        from buddy.chat.roster import Roster, nobody_yet, require_chat
        from buddy.queue.control import open_queue
        from buddy.queue.location import require_queue

        rows = ctx.get(PLUGIN_CONTROL).rows
        settings = require_chat(rows)
        async with open_queue(require_queue(workspace, rows)) as queue:
            roster = Roster(queue, workspace, settings)
            match argument.split(maxsplit=2):
                case ["add", code, *folder]:
                    return markdown_escaped(await roster.add(code, "".join(folder).strip('"')))
                case ["remove", *who] if who:
                    return markdown_escaped(await roster.remove(" ".join(who)))
                case [_, *_]:
                    raise UsageError(tr("Use /people, /people add CODE, or /people remove ID."))
            everyone = await roster.everyone()
        lines = [f"{one.key} {one.name}: {one.folder or f'/people add {one.code}'}" for one in everyone]
        return "\n".join(f"- {markdown_escaped(line)}" for line in lines) or nobody_yet()

    usage = "[add CODE [FOLDER] | remove ID]"
    ctx.command(Command("people", later("List, add or remove the people in your chat app"), people, usage))
