"""The `commands` plugin: the slash commands that every front end has, and the turn behind `!`."""

import asyncio
import difflib
import os
from pathlib import Path

from buddy.agent.command import Command, Ui
from buddy.agent.driver import DRIVERS, DrivenSession
from buddy.agent.session import Session
from buddy.commands.export import export_markdown
from buddy.commands.plan import ACCEPT
from buddy.commands.plugins import PLUGIN_COMMANDS
from buddy.commands.reports import REPORTS
from buddy.common.errors import BuddyError, did_you_mean
from buddy.events.conversation import Reminder
from buddy.model.base import MODELS, Models
from buddy.plugins.context import PluginContext
from buddy.text.i18n import later, tr
from buddy.toolkit.options import THINKING_LEVELS

_LISTING_SECONDS = 5
_DRAFT_INSTRUCTIONS = later(
    "Look through this folder, then write AGENTS.md, or improve it if it exists: a page at most, for an agent that is "
    "new here. Say what the folder is for, how it is laid out, which commands build and check it, and which "
    "conventions hold. Write only what you have seen."
)


def apply(ctx: PluginContext, config: None) -> None:
    for command in (
        Command("rename", later("Give this session a title"), _rename, "TITLE"),
        Command("export", later("Save the whole history as Markdown"), _export, "[file]"),
        Command("model", later("Switch to another model"), _model, "[name]"),
        Command("thinking", later("Turn thinking on or off, or set its effort"), _thinking, "[level]"),
        Command("init", later("Draft an AGENTS.md for this folder"), _init),
        ACCEPT,
        *REPORTS,
        *PLUGIN_COMMANDS,
    ):
        ctx.command(command)
    ctx.add(DRIVERS, "shell", _users_command)


async def _rename(session: Session, title: str, ui: Ui) -> str | None:
    if not title:
        ui.draft(f"/rename {session.info.title}")
        return None
    await session.rename(title)
    return tr("Renamed.")


async def _export(session: Session, name: str, ui: Ui) -> str:
    if session.info.head is None:
        raise BuddyError(tr("There is nothing to export yet."))
    text = await export_markdown(session.store, session.info)

    def save() -> Path:
        path = session.workspace.config.folder / os.path.expanduser(name or f"buddy-{session.id}.md")
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        return path

    try:
        return tr("Saved to `{path}`.", path=await asyncio.to_thread(save))
    except OSError as error:
        message = tr("Cannot write {path}: {reason}. Name another file.", path=error.filename, reason=error.strerror)
        raise BuddyError(message) from None


async def _model(session: Session, name: str, ui: Ui) -> str | None:
    models, typed = session.get(MODELS), bool(name)
    if not name:
        names = await models.names()
        if (picked := await ui.choose(tr("Choose a model"), names)) is None:
            return tr("The model is `{name}`.", name=session.model.name)
        name = names[picked]
    model = models.choose(name)
    await session.set_options(model=name)
    said = tr("The model is `{name}`.", name=model.name)
    if typed and (listed := await _listed(models)) and name not in listed:
        warning = tr("**The endpoint does not list that name**, so it may refuse it. `/model` shows the list.")
        return f"{said} {warning}{did_you_mean(name, difflib.get_close_matches(name, listed))}"
    return said


async def _listed(models: Models) -> list[str]:
    """Empty if the endpoint does not say, or not soon."""
    try:
        async with asyncio.timeout(_LISTING_SECONDS):
            return await models.names()
    except (BuddyError, TimeoutError):
        return []


async def _thinking(session: Session, level: str, ui: Ui) -> str:
    levels = ["default", *THINKING_LEVELS]
    if not level and (picked := await ui.choose(tr("Thinking"), levels)) is not None:
        level = levels[picked]
    if level and level not in levels:
        raise BuddyError(tr("There is no thinking level {level}.", level=level) + did_you_mean(level, levels))
    if level:
        await session.set_options(thinking=None if level == "default" else level)
    return tr("Thinking: {level}.", level=session.options.thinking or tr("the endpoint's default"))


async def _init(session: Session, argument: str, ui: Ui) -> None:
    await session.send(f"{tr(_DRAFT_INSTRUCTIONS)} {argument}".strip())


async def _users_command(session: DrivenSession) -> str:
    """Run the user's `!` command as a turn, so that Esc stops it and /undo covers it.

    The model sees the output later."""
    turn = session.state.turn
    assert turn is not None
    async with session.step():
        arguments = {"command": turn.input["command"], "timeout": 3600, "unconfined": True}
        result = await session.call(f"call_user_{session.id}_{turn.id}", "shell", arguments, by_user=True)
    await session.record(Reminder(text=f"The user ran that command themselves. Its output:\n{result.content}"))
    return result.content
