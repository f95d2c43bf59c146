"""Puts the approvals of the session on screen to the user, and rings for those of the others."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from textual.worker import Worker

from buddy.events.calls import ApprovalAsked, ApprovalDecided, PasswordAsked
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr
from buddy.text.plain import revealed

from ..dialogs.approval import ApprovalDialog, TextReplyDialog
from ..dialogs.choice import NO_ANSWER, OTHER_WORDS, ChoiceDialog
from ..dialogs.docked import Docked
from ..dialogs.password import PasswordDialog
from ..dialogs.question import TYPING_SECONDS
from ..main_screen import MainScreen
from .run_actions import RunActions
from .selection import Selection
from .workers import Workers

T = TypeVar("T")


class _Postponed(Exception):
    """The user has turned to something else, and the call goes on waiting."""


class ApprovalPrompts:
    def __init__(
        self,
        service: SessionService,
        selection: Selection,
        main: MainScreen,
        workers: Workers,
        runs: RunActions,
        *,
        ring: Callable[[], None],
        warn: Callable[[str], None],
        leave: Callable[[], Awaitable[None]],
    ) -> None:
        self._service, self._selection, self._main, self._workers = service, selection, main, workers
        self._runs, self._ring, self._warn, self._leave = runs, ring, warn, leave
        self._asking: tuple[str, Worker[None]] | None = None
        self._announced: set[str] = set()
        self._answered: set[str] = set()
        """Decided here, though the session may not have noticed yet."""
        self._postponed = False

    def review(self, *, invited: bool = False) -> None:
        """Bring the dialog into line with what is pending. A postponed question returns only when `invited`."""
        here = {asked.approval: asked for asked in self._selection.snapshot().approvals}
        pending = {asked.approval for session in self._selection.owned() for asked in session.approvals} | set(here)
        if any(approval not in here or not self._main.app.app_focus for approval in pending - self._announced):
            self._ring()
        self._announced, self._answered = pending, self._answered & pending
        self._postponed &= bool(here) and not invited
        if self._asking and self._asking[0] not in here:  # decided in another terminal, expired, or left behind
            self._asking[1].cancel()
            self._asking = None
        asked = next((asked for approval, asked in here.items() if approval not in self._answered), None)
        if asked and not (self._asking or self._postponed):
            self._asking = asked.approval, self._workers.start(self._ask(self._selection.root, asked))

    async def _ask(self, session: str, asked: ApprovalAsked) -> None:
        try:
            decide = self._runs.decide if self._selection.followed else self._service.decide
            won = await decide(session, await self._decision(asked))
            self._answered.add(asked.approval)
            if not won:
                self._warn(tr("That had already been decided, or had expired."))
        except _Postponed:
            self._postponed = True
        finally:
            if self._asking and self._asking[0] == asked.approval:
                self._asking = None
        self.review()

    async def _decision(self, asked: ApprovalAsked) -> ApprovalDecided:
        main = self._main
        rejected = ApprovalDecided(approval=asked.approval, decision="rejected")
        if isinstance(asked, PasswordAsked):
            if main.composer.text:
                await self._wait_for_still_keyboard()
            password = await self._put(PasswordDialog(asked.title))
            return rejected if password is None else replace(rejected, decision="approved", reason=password)
        if asked.choices:
            chosen = await self._choice(asked)
            return replace(rejected, decision="approved", reason=chosen) if chosen else rejected
        if asked.in_words:
            await self._wait_for_still_keyboard()
            dialog = TextReplyDialog(tr("Buddy needs your answer"), about="\n".join([asked.title, *asked.details]))
            dialog.hint(tr("Enter answers · Esc rejects · {key} decides later", key=main.keymap.label("sessions")))
            words = await self._put(dialog)
            return rejected if words is None else replace(rejected, decision="approved", reason=words)
        subagent, guarded = self._subagent(asked), True
        while True:
            match await self._put(ApprovalDialog(asked, main.app.current_theme, guarded=guarded, subagent=subagent)):
                case "allow" | "always" as reply:
                    return replace(rejected, decision="approved", always=reply == "always")
                case "auto":
                    await self._service.set_options(self._selection.root, mode="auto")
                    return replace(rejected, decision="approved")
                case "explain":
                    if (reason := await self._put(TextReplyDialog(tr("What should Buddy do instead?")))) is not None:
                        return replace(rejected, reason=reason)
                case "edit":
                    command = await self._put(TextReplyDialog(tr("Edit the command"), revealed(asked.command)))
                    if command and command != revealed(asked.command).strip():
                        return replace(rejected, decision="superseded", edited=_with_command(asked, command))
                case "reject":
                    return rejected
                case None:
                    raise _Postponed
            guarded = False

    async def _wait_for_still_keyboard(self) -> None:
        """Wait before asking for text, or the end of a message being typed would become the answer."""
        while (remaining := TYPING_SECONDS - self._main.seconds_since_key) > 0:  # noqa: ASYNC110
            await asyncio.sleep(remaining)

    async def _choice(self, asked: ApprovalAsked) -> str:
        """Empty if the user skips the question."""
        guarded = True
        while True:
            index = await self._put(ChoiceDialog(asked, guarded=guarded, subagent=self._subagent(asked)))
            if index is None:
                raise _Postponed
            if index != OTHER_WORDS:
                return "" if index == NO_ANSWER else asked.choices[index]
            if words := await self._put(TextReplyDialog(tr("Buddy needs your answer"), about=asked.title)):
                return words
            guarded = False

    def _subagent(self, asked: ApprovalAsked) -> str:
        asker = self._service.snapshot(asked.session).info if self._service.is_open(asked.session) else None
        return asker.title if asker and asker.parent else ""

    async def _put(self, dialog: Docked[T]) -> T | None:
        self._main.close_help()
        answer = await dialog.ask(self._main.app)
        match dialog.exit_action:
            case "":
                return answer
            case "quit":
                await self._leave()
            case "clear":  # rejecting refuses one call, and this stops the whole turn
                cancel = self._runs.cancel if self._selection.followed else self._service.cancel
                self._workers.start(cancel(self._selection.root))
            case _ if dialog.clicked_row is not None and self._main.actions:
                await self._main.actions.open_row(dialog.clicked_row)
            case action:
                await self._main.run_key_action(action)
        raise _Postponed


def _with_command(asked: ApprovalAsked, command: str) -> dict[str, object]:
    """Return a call's arguments with an edited command.

    A tool may call its command something else, as `run_code` does."""
    name = next((name for name, value in asked.arguments.items() if value == asked.command), "command")
    return asked.arguments | {name: command}
