"""The `notes` plugin: the `remember` tool, `/remember` and `/memory`. Notes reach the model in later sessions."""

import asyncio
from itertools import accumulate
from typing import Literal

from pydantic import Field

from buddy.agent import hooks
from buddy.agent.command import Command, Ui
from buddy.agent.session import Session
from buddy.common.errors import BuddyError, UsageError
from buddy.config.options import Options
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.events.sessions import Notice
from buddy.plugins.context import PluginContext
from buddy.text.i18n import later, tr
from buddy.text.plain import markdown_escaped, one_line
from buddy.text.secrets import redact
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from .notebook import Note, Notebook

_LONGEST_NOTE = 300
_TOPIC = "notes"
_DESCRIPTION = "Keep a short note for later sessions: a lasting fact or preference that the user stated."


class Config(Options):
    limit: int = Field(4000, gt=0, description="The most characters that the notes for one folder may have in all.")


class Remember(Arguments):
    text: str
    scope: Literal["user", "folder"] = "user"


def apply(ctx: PluginContext, config: Config) -> None:
    workspace = ctx.get(WORKSPACE_CONFIG)
    memory = Memory(ctx, Notebook(workspace.home.config / "memory.md", workspace.folder), config.limit)
    ctx.tool(Tool("remember", _DESCRIPTION, Remember, memory.run, "effect", memory.preview, idempotent=True))
    ctx.command(Command("remember", later("Keep a note for later sessions"), memory.remember, "[--here] TEXT"))
    ctx.command(Command("memory", later("List the notes, or remove some"), memory.manage, "[remove N]"))
    ctx.on(hooks.BEFORE_STEP, memory.remind)


class Memory:
    def __init__(self, ctx: PluginContext, notebook: Notebook, limit: int) -> None:
        self._ctx, self._notebook, self._limit = ctx, notebook, limit
        self._reminder: str | None = None

    async def remind(self, session: Session) -> None:
        """Give the model the notes as a reminder, since a change to the system prompt would cost every open session its
        cached prefix."""
        if session.state.steps == 0 or self._reminder is None:
            self._reminder = await self._compose()
        if self._reminder or _TOPIC in session.state.reminded:
            await session.remind(_TOPIC, self._reminder or "The user has removed all their notes.")

    async def _compose(self) -> str:
        try:
            notes = await asyncio.to_thread(self._notebook.notes)
        except OSError as error:
            self._ctx.warn(self._unusable(error))
            return ""
        totals = accumulate(len(note.text) for note in notes)
        lines = [f"- {note.text}" for note, total in zip(notes, totals, strict=True) if total <= self._limit]
        if len(lines) < len(notes):
            self._ctx.warn(
                tr("The notes in {path} are too long, so the last ones are left out.", path=self._notebook.path)
            )
        return "\n".join(["The user's notes, in place of any earlier list:", *lines]) if lines else ""

    async def preview(self, call: Call, wanted: Remember) -> Preview:
        try:
            note = self._note(wanted.text, here=wanted.scope == "folder")
        except BuddyError as error:
            raise ToolError(str(error), "bad_arguments") from None
        question = (
            tr("This note would guide every later session in this folder.")
            if note.folder
            else tr("This note would guide every later session, in any folder.")
        )
        # A note changes nothing in the folder, so plan mode asks about it too instead of refusing.
        return Preview(note.text, "read" if call.session.options.mode == "plan" else None, question=question)

    async def run(self, call: Call, wanted: Remember) -> str:
        try:
            shown = await self._keep(self._note(wanted.text, here=wanted.scope == "folder"))
        except BuddyError as error:
            raise ToolError(str(error)) from None
        await call.session.root.record(Notice(text=shown))
        return "Saved."

    async def remember(self, session: Session, argument: str, ui: Ui) -> str:
        text = argument.removeprefix("--here")
        return markdown_escaped(await self._keep(self._note(text, here=text != argument)))

    async def manage(self, session: Session, argument: str, ui: Ui) -> str:
        try:
            notes = await asyncio.to_thread(self._notebook.notes)
            if argument and notes:
                if gone := await _chosen(notes, argument, ui):
                    await asyncio.to_thread(self._notebook.remove, gone)
                return markdown_escaped("\n\n".join(tr("Removed the note: {text}", text=note.text) for note in gone))
        except OSError as error:
            raise BuddyError(self._unusable(error)) from None
        if not notes:
            return tr("There are no notes yet. Add one with /remember and its text.")
        here = " (" + tr("this folder") + ")"
        lines = [f"{number}. {note.text}{here if note.folder else ''}" for number, note in enumerate(notes, 1)]
        advice = tr("Remove one with /memory remove and its number, or edit {path}.", path=f"`{self._notebook.path}`")
        if self._ctx.get(WORKSPACE_CONFIG).composition.guest:  # who cannot reach that file
            advice = tr("Remove one with /memory remove and its number.")
        return "\n".join([*map(markdown_escaped, lines), "", advice])

    def _note(self, text: str, *, here: bool) -> Note:
        text = one_line(redact(text), _LONGEST_NOTE + 1)
        if not 0 < len(text) <= _LONGEST_NOTE:
            raise UsageError(tr("A note needs some text, of at most {count} characters.", count=_LONGEST_NOTE))
        return Note(text, self._notebook.folder if here else "")

    async def _keep(self, note: Note) -> str:
        try:
            added = await asyncio.to_thread(self._notebook.add, note, limit=self._limit)
        except OSError as error:
            raise BuddyError(self._unusable(error)) from None
        if not added:
            raise BuddyError(tr("Not saved: the notes are full. Remove some with /memory."))
        if note.folder:
            return tr("Remembered for this folder: {text}", text=note.text)
        return tr("Remembered: {text}", text=note.text)

    def _unusable(self, error: OSError) -> str:
        return tr("Cannot use {path}: {reason}. Check that file.", path=self._notebook.path, reason=error.strerror)


async def _chosen(notes: list[Note], argument: str, ui: Ui) -> list[Note]:
    verb, *numbers = argument.replace(",", " ").split() or [""]
    if verb != "remove" or not all(number.isdecimal() and 0 < int(number) <= len(notes) for number in numbers):
        raise UsageError(tr("Use /memory remove with a number from 1 to {count}.", count=len(notes)))
    if numbers:
        return [notes[int(number) - 1] for number in numbers]
    index = await ui.choose(tr("Remove which note?"), [note.text for note in notes])
    return [] if index is None else [notes[index]]
