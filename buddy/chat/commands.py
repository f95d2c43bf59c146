"""The slash commands that a person has. No other reaches their session, so they cannot change a mode or a setting."""

import asyncio
import datetime
import re

from buddy.chat import transfers
from buddy.chat.line import Line
from buddy.chat.messages import Message
from buddy.common.errors import BuddyError
from buddy.queue.job import Job
from buddy.text.i18n import later, tr

AT_ONCE = ("stop", "cost", "help")
"""These do not wait for the requests before them."""

_HELP = {
    "/new": later("Start a new conversation"),
    "/stop": later("Stop the work, and drop the requests that wait"),
    "/undo": later("Take back the file changes of the latest turn that made any"),
    "/redo": later("Put back what was last undone"),
    "/cost": later("Show what you have spent"),
    "/file NAME": later("Send a file from your folder"),
    "/memory": later("List the notes, or remove some"),
    "/remember TEXT": later("Keep a note for later sessions"),
}
# A first word with another slash or a dot in it is a path, and so the start of a message.
_TYPED = re.compile(r"[/／]([A-Za-z_-]+)(?:\s+(.*))?", re.DOTALL)


def command_in(message: Message) -> tuple[str, str]:
    """Return the name of the command that a message is, and its argument. Both are empty for a request."""
    found = _TYPED.fullmatch(message.text)
    return (found[1].lower(), (found[2] or "").strip()) if found else ("", "")


async def run_command(line: Line, message: Message, job: Job) -> None:
    """Carry out any command but /stop, and reply. Raises BuddyError to refuse."""
    name, argument = command_in(message)
    key = f"{message.id}/answer"
    if name == "new":
        await asyncio.to_thread(line.messages.new_session, line.person)
        await line.say(key, tr("This is a new conversation. Your files and notes are kept."))
    elif name == "cost":
        await line.say(key, await _cost(line, job))
    elif name == "file" and argument:
        async with line.opened(job):
            await transfers.send(line, key, argument)
    elif name in ("memory", "remember"):
        async with line.opened(job):
            if name == "memory" and argument:
                await _only_once(line, message, name)
            shown = await line.service.submit(line.session, f"/{name} {argument}".strip())
        await line.say(key, shown or tr("Done."), markdown=True)
    elif name in ("undo", "redo") and not argument:
        async with line.opened(job):
            await _only_once(line, message, name)
            result = await line.service.undo(line.session, redo=name == "redo")
        await line.say(key, "\n".join(result.lines))
    else:
        lines = [f"{usage}  {tr(purpose)}" for usage, purpose in _HELP.items()]
        await line.say(key, "\n".join([tr("Send a request, or files to work on. The commands here are:"), *lines]))


async def _only_once(line: Line, message: Message, name: str) -> None:
    """Refuse a command that a restart cut short. Done again, it would take back another turn or remove another note."""
    if message.begun:
        raise BuddyError(tr("Buddy restarted during /{name}. Check the result before you repeat it.", name=name))
    await asyncio.to_thread(line.messages.begin, message)


async def _cost(line: Line, job: Job) -> str:
    midnight = datetime.datetime.combine(datetime.date.today(), datetime.time()).timestamp()
    today = await line.service.records.spending_in(job.folder, since=midnight)
    session = await line.service.records.spending(root=line.session)
    return tr(
        "This conversation: {session}. Today: {today}, in {count} requests to the model.",
        session=session.cost_text,
        today=today.cost_text,
        count=today.requests,
    )
