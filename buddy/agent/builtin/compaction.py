"""The `compaction` plugin: near the window's end, prune old tool output; if that is not enough, summarise."""

import contextlib
from dataclasses import replace
from typing import Literal

from pydantic import Field

from buddy.agent import hooks
from buddy.agent.builtin import pruning
from buddy.agent.builtin.kept_skills import with_skills_kept
from buddy.agent.command import Command, Ui
from buddy.agent.driver import COMPACT, DRIVERS, DrivenSession
from buddy.agent.history import HistoryItem
from buddy.agent.model_request import ModelRequest
from buddy.agent.session import Session
from buddy.common.errors import BuddyError
from buddy.config.options import Options
from buddy.events.calls import TasksSet
from buddy.events.conversation import Compacted, Reminder
from buddy.model.base import ContextOverflow, Reply
from buddy.plugins.context import PluginContext
from buddy.text.i18n import later, tr

_ASK_FOR_SUMMARY = """\
The conversation is about to be cut short. Call no tool. Write the notes that you need in order to go on without it: \
the goal and every constraint, what is done, what you learned (with exact paths, names and figures), what failed, and \
the next step. Be brief."""
_NO_SUMMARY = "No summary could be made. Look at the files again for whatever you need."

# Shares of the room that the prompt leaves.
_RECENT, _AFTER_PRUNING, _USERS_WORDS, _SUMMARY = 0.2, 0.55, 0.35, 0.15


class Config(Options):
    at: float = Field(0.8, ge=0.6, le=0.95, description="How full the context may get before it is compacted.")


def apply(ctx: PluginContext, config: Config) -> None:
    stated_windows: dict[str, int] = {}

    async def window_of(session: DrivenSession) -> int:
        window = await session.model.context_window()
        return min(window, stated_windows.get(session.model.origin, window))

    async def before_request(session: Session) -> None:
        compaction = Compaction(session, await window_of(session))
        if pruning.size(session.state.history) > compaction.room * config.at:
            await compaction.run()

    async def on_overflow(session: Session, overflow: ContextOverflow) -> None:
        if overflow.window:
            stated_windows[session.model.origin] = overflow.window
            if session.state.prompt_tokens >= overflow.window:
                raise BuddyError(
                    tr(
                        "The window of {model} is {window} tokens, which the prompt and the tools alone fill. Raise"
                        " the server's context length, or turn off some tools.",
                        model=session.model.name,
                        window=overflow.window,
                    )
                )
        await Compaction(session, min(await window_of(session), session.state.tokens)).run()

    async def compact(session: DrivenSession, focus: str) -> None:
        compaction = Compaction(session, await window_of(session))
        if pruning.split_recent(session.state.history, 0)[0]:
            await compaction.summarise(focus, recent_share=0)

    async def on_request(session: DrivenSession) -> str:
        focus = session.state.turn.input["focus"] if session.state.turn else ""
        async with session.step():
            await compact(session, focus)
        return ""

    async def command(session: Session, focus: str, ui: Ui) -> str | None:
        if not pruning.split_recent(session.state.history, 0)[0]:
            return tr("There is nothing to compact yet.")
        await session.start("compact", focus=focus)
        return None

    ctx.provide(COMPACT, compact)
    ctx.on(hooks.BEFORE_REQUEST, before_request)
    ctx.on(hooks.OVERFLOW, on_overflow)
    ctx.add(DRIVERS, "compact", on_request)
    ctx.command(Command("compact", later("Summarise the conversation to free up context"), command, "[focus]"))


class Compaction:
    """Sizes here are Buddy's raw estimates, so the window is scaled by how far off those have been."""

    def __init__(self, session: DrivenSession, window: int) -> None:
        self._session, self._state = session, session.state
        self._window = window / self._state.token_scale
        self.room = max(self._window - self._state.prompt_tokens, self._window * 0.2)

    async def run(self) -> None:
        old, recent = pruning.split_recent(self._state.history, self.room * _RECENT)
        lighter = pruning.pruned(old) + recent
        if old and pruning.size(lighter) > self.room * _AFTER_PRUNING:
            await self.summarise("", _RECENT)
            return
        lighter = pruning.squeezed(lighter, self.room * _AFTER_PRUNING)
        if pruning.size(lighter) < pruning.size(self._state.history):
            await self._commit("prune", lighter)

    async def summarise(self, focus: str, recent_share: float) -> None:
        old, recent = pruning.split_recent(self._state.history, self.room * recent_share)
        summary = pruning.cut(await self._ask(focus), max(self.room * _SUMMARY, 500))
        notes = f"Earlier steps were replaced by your own summary:\n{summary}"
        if tasks := self._state.latest(TasksSet):
            notes += "\nThe task list:" + "".join(f"\n- [{item['status']}] {item['text']}" for item in tasks.items)
        reminders = pruning.standing_reminders([*old, HistoryItem(Reminder(text=notes, topic="summary"))])
        # A long message that the user has just sent stays whole, so their older ones make way for it.
        spare = self.room * 0.9 - pruning.size(reminders + pruning.squeezed(recent, self.room * _RECENT))
        history = pruning.users_words(old, min(self._window / 4, self.room * _USERS_WORDS, spare)) + reminders
        history += pruning.squeezed(recent, max(self.room * 0.6 - pruning.size(history), self.room * _RECENT))
        await self._commit("summary", history, summary)

    async def _ask(self, focus: str) -> str:
        request = HistoryItem(Reminder(text=_ASK_FOR_SUMMARY + (f" Dwell on: {focus}" if focus else "")))
        for share in (0.92, 0.5, 0.25):
            with contextlib.suppress(ContextOverflow):
                history = [*self._fitted(self.room * share), request]
                reply = await self._reply_to(history)
                if reply.calls:  # told to call nothing, it went on with the job all the same
                    reply = await self._reply_to(history)
                return reply.text.strip() or _NO_SUMMARY
        return _NO_SUMMARY

    async def _reply_to(self, history: list[HistoryItem]) -> Reply:
        reply, usage = await ModelRequest(self._session, history, "summary").ask()
        await self._session.record(usage)
        return reply

    def _fitted(self, room: float) -> list[HistoryItem]:
        """Return the history as it is if it fits, since the provider has it cached; else as much of it as does."""
        history = self._state.history
        if pruning.size(history) > room:
            history = pruning.with_words_cut(history, room * 0.25)
        if pruning.size(whole := pruning.squeezed(history, room)) <= room:
            return whole
        old, recent = pruning.split_recent(pruning.pruned(history), room * 0.5)
        recent = pruning.squeezed(recent, room * 0.5)
        return pruning.users_words(old, room * 0.25) + pruning.standing_reminders(old) + recent

    async def _commit(self, method: Literal["prune", "summary"], history: list[HistoryItem], summary: str = "") -> None:
        state = self._state
        history = with_skills_kept(state.history, history, self.room)
        after = round((state.prompt_tokens + pruning.size(history)) * state.token_scale)
        event = Compacted(method=method, summary=summary, tokens_before=state.tokens, tokens_after=after)
        await self._session.record(replace(event, steps=state.steps, carried=state.carry(history)))
