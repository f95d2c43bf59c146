"""Takes one person's messages in order. Each step follows from what is stored, and may be repeated after a crash."""

import asyncio
import contextlib
import json
import logging
import os
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from pathlib import Path

from buddy.chat import questions, transfers
from buddy.chat.commands import AT_ONCE, command_in, run_command
from buddy.chat.line import Line
from buddy.chat.messages import Message
from buddy.common.errors import BuddyError, explain
from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.plugins.chat_channel import PressOutcome
from buddy.queue import control
from buddy.queue.database import QueueUnavailable
from buddy.queue.job import Job
from buddy.queue.records import Run
from buddy.queue.runner import turn_of
from buddy.store.base import SessionBusy, StoreUnreachable
from buddy.text.i18n import tr

_WORKING_NOTICE_SECONDS = 20
_PASSING_FAULTS = (QueueUnavailable, SessionBusy, StoreUnreachable)

log = logging.getLogger(__name__)


class Conversation:
    """`new_job` returns a job in the person's folder, without text.

    That blocks, and raises if they cannot be served."""

    def __init__(self, line: Line, new_job: Callable[[], Job]) -> None:
        self._line, self._new_job = line, new_job

    async def advance(self) -> bool:
        """Take the next step, and tell whether there was one."""
        line = self._line
        if not (waiting := await asyncio.to_thread(line.messages.unfinished, line.person)):
            return False
        current = next((one for one in waiting if one.begun and not command_in(one)[0]), None)
        run = await asyncio.to_thread(line.queue.runs.get, line.session)
        if run and run.unfinished and await self._began_elsewhere(run):
            await self._cancel(run)
        elif urgent := next((one for one in waiting if command_in(one)[0] in AT_ONCE), None):
            if command_in(urgent)[0] == "stop":
                await self._stop(urgent, [one for one in waiting[: waiting.index(urgent)] if not one.begun], run)
            else:
                await self._take(urgent, run)
        elif current and run and run.unfinished:
            return await self._attend(current, run, [one for one in waiting if not one.begun])
        elif current:
            await self._answer(current, run)
        else:
            await self._take(waiting[0], run)
        return True

    async def press(self, value: str) -> PressOutcome:
        """Answer a question by its button. Only one of this person's own session counts."""
        approval, _, answer = value.partition(" ")
        for asked in await self._questions():
            if asked.approval == approval:
                return await self._decide(asked, questions.decision(asked, self._line.person, answer))
        return PressOutcome(_not_open())

    async def dismiss(self) -> None:
        """Drop all the work of a person who is no longer served."""
        line = self._line
        await self._cancel(await asyncio.to_thread(line.queue.runs.get, line.session))
        for message in await asyncio.to_thread(line.messages.unfinished, line.person):
            await self._finish(message)

    async def _is_theirs(self, folder: str) -> bool:
        """Tell whether a folder is still the person's. The owner may have given it to somebody else."""
        return Path(folder) == Path(await asyncio.to_thread(os.path.realpath, self._line.folder))

    async def _began_elsewhere(self, run: Run | None) -> bool:
        records, session = self._line.service.records, self._line.session
        if run:
            return not await self._is_theirs(run.job.folder)
        # The queue forgets a run after a month, and the session goes on.
        return await records.exists(session) and not await self._is_theirs((await records.find(session)).workspace)

    async def _take(self, message: Message, run: Run | None) -> None:
        """Carry out a command, or save a message's files and queue its turn."""
        line = self._line
        async with self._reporting(f"{message.id}/answer"):
            job = await asyncio.to_thread(self._new_job)
            if command_in(message)[0] not in AT_ONCE and await self._began_elsewhere(run):
                await asyncio.to_thread(line.messages.new_session, line.person)
                return
            if command_in(message)[0]:
                await run_command(line, message, job)
            elif message.files:
                await self._save_files(message, job)
                if message.text:
                    await asyncio.to_thread(line.messages.record_fetched, message)
                    return
            elif (verdict := questions.typed_verdict(message.text)) and verdict[1] and not verdict[2]:
                await line.say(f"{message.id}/answer", _not_open())
            elif not await self._was_an_answer(message):
                await self._queue_turn(message, job)
                return
        await self._finish(message)

    @contextlib.asynccontextmanager
    async def _reporting(self, key: str) -> AsyncIterator[None]:
        """Reply with an error that trying again would not mend, so that it holds up none of the later messages."""
        try:
            yield
        except _PASSING_FAULTS:
            raise
        except Exception as error:
            if not isinstance(error, BuddyError):
                log.exception("A message from %s failed", self._line.person)
            await self._line.say(key, explain(error))

    async def _save_files(self, message: Message, job: Job) -> None:
        async with self._line.opened(job):
            names = await transfers.take_in(self._line, message, Path(job.folder))
        if names and not message.text:
            text = tr("Saved {names}. What shall I do with it?", names=", ".join(names))
            await self._line.say(f"{message.id}/answer", text)

    async def _queue_turn(self, message: Message, job: Job) -> None:
        line, text = self._line, message.text
        if names := await asyncio.to_thread(line.messages.unannounced_files, line.person):
            text += f"\n\n[The user has sent these files into the folder: {json.dumps(names, ensure_ascii=False)}]"
        # None of it counts as typed, so it names no command and attaches no file.
        job = replace(job, text=text, typed="", options=job.options | {"request": message.id})
        await asyncio.to_thread(line.messages.queue_turn, message, line.person, line.session, job)

    async def _attend(self, current: Message, run: Run, later: list[Message]) -> bool:
        """While a run is unfinished, put its questions and take their answers, or say that it is working."""
        line = self._line
        if run.status != "waiting" or not (asked := next(iter(await self._questions()), None)):
            if time.time() - max(run.created, run.updated) > _WORKING_NOTICE_SECONDS:
                await line.say(f"{current.id}/working", tr("I am working on it. Send /stop to stop me."))
            return False
        if (since := await asyncio.to_thread(line.queue.replies.added_at, asked.approval)) is None:
            buttons = questions.buttons(asked) if line.channel.has_buttons else []
            advice = "" if buttons and not asked.in_words else f"\n\n{questions.how_to_answer(asked)}"
            await line.say(asked.approval, questions.description(asked) + advice, buttons=buttons)
            return True
        # What they wrote before the question was put is no answer to it.
        for message in (one for one in later if one.created >= since and one.text):
            if await self._take_as_answer(message, asked, run):
                return True
        return False

    async def _take_as_answer(self, message: Message, asked: ApprovalAsked, run: Run) -> bool:
        line, command, verdict = self._line, command_in(message)[0], questions.typed_verdict(message.text)
        if command == "new":
            await self._cancel(run)
            return True
        if asked.in_words and not (command or message.files):
            decided = questions.decision(asked, line.person, message.text)
        elif verdict and verdict[1] == questions.number_of(asked):
            decided = questions.decision(asked, line.person, verdict[0], verdict[2])
        elif verdict:
            await line.say(f"{message.id}/answer", questions.how_to_answer(asked))
            await self._finish(message)
            return True
        else:
            first = tr("Your message will wait until you have answered my question, or sent /stop.")
            await line.say(f"{asked.approval}/reminder", f"{first} {questions.how_to_answer(asked)}")
            return False
        await self._decide(asked, replace(decided, operator=self._signature(message)))
        await self._finish(message)
        return True

    def _signature(self, message: Message) -> str:
        return f"{self._line.person} ({message.id})"

    async def _was_an_answer(self, message: Message) -> bool:
        """Tell whether a message has decided a question, and a crash kept it from being marked as dealt with."""
        approvals = await self._line.service.records.approvals(self._line.session)
        return any(one.decided and one.decided.operator == self._signature(message) for one in approvals)

    async def _decide(self, asked: ApprovalAsked, decided: ApprovalDecided) -> PressOutcome:
        line = self._line
        if await control.decide(line.service, line.queue, line.session, decided):
            description = await line.without_owners_paths(questions.description(asked))
            return PressOutcome(questions.outcome(asked, decided), description)
        return PressOutcome(_not_open())

    async def _answer(self, message: Message, run: Run | None) -> None:
        """Send how a run ended, and its files."""
        line, key = self._line, f"{message.id}/answer"
        start, end = await turn_of(line.service, run) if run else (None, None)
        if run and run.status == "cancelled":
            text = tr("Stopped. /undo takes back any files that were changed.")
        elif end and end.reason == "done":
            text = end.text.strip() or tr("Done.")
        else:
            text = tr("I could not finish: {reason}", reason=(end and end.message) or (run and run.message) or "-")
        await line.say(key, text, markdown=bool(end and end.reason == "done"))
        has_files = run and run.status != "cancelled" and not await self._began_elsewhere(run)
        if run and start and (not end or (has_files and end.changes)):  # opening a session reads all of it
            async with self._reporting(f"{message.id}/unsent"), line.opened(run.job):
                await line.service.cancel(line.session)  # closes a turn that was parked, and its question
                if has_files:
                    await transfers.send_changed(line, message.id, start.id)
        await self._finish(message)

    async def _stop(self, message: Message, earlier: list[Message], run: Run | None) -> None:
        """Cancel the run, which then says so, and drop the requests that wait. Their files are still saved."""
        line, dropped = self._line, [one for one in earlier if one.text and not command_in(one)[0]]
        if dropped:
            await line.say(f"{message.id}/answer", tr("Waiting requests dropped: {count}.", count=len(dropped)))
        elif not (run and run.unfinished):
            await line.say(f"{message.id}/answer", tr("Nothing is running."))
        await self._cancel(run)
        for one in (*dropped, message):
            await asyncio.to_thread(line.messages.drop_text if one.files else line.messages.finish, one)

    async def _cancel(self, run: Run | None) -> None:
        runs = self._line.queue.runs
        while run and run.unfinished and not await asyncio.to_thread(runs.move, run, "cancelled"):
            run = await asyncio.to_thread(runs.get, run.id)
        for asked in await self._questions():
            closed = ApprovalDecided(approval=asked.approval, decision="rejected", operator=self._line.person)
            with contextlib.suppress(StoreUnreachable):  # ending the turn withdraws it too
                await self._line.service.record_decision(closed)

    async def _questions(self) -> list[ApprovalAsked]:
        return [approval.asked for approval in await self._line.service.records.pending(self._line.session)]

    async def _finish(self, message: Message) -> None:
        await asyncio.to_thread(self._line.messages.finish, message)


def _not_open() -> str:
    return tr("That question is not open for you. It may have been answered, or have expired.")
