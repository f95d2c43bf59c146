"""The `safety_commands` plugin: slash commands that take things back, and those that set permissions."""

from buddy.agent import branching
from buddy.agent.command import Command, Ui
from buddy.agent.session import Session
from buddy.commands.export import fenced
from buddy.commands.permissions import PERMISSION_COMMANDS
from buddy.common.errors import BuddyError
from buddy.plugins.context import PluginContext
from buddy.text.i18n import later, tr
from buddy.text.plain import markdown_escaped, one_line, printable
from buddy.text.secrets import redact
from buddy.undo.report import UndoReport
from buddy.undo.service import UNDO, Undo


def apply(ctx: PluginContext, config: None) -> None:
    for command in (
        Command("undo", later("Take back the file changes of the latest turn that made any"), _undo),
        Command("redo", later("Put back what was last undone"), _redo),
        Command("diff", later("Show what the latest turn, or the session, changed"), _diff, "[session]"),
        Command(
            "rewind", later("Go back to an earlier message, with or without its files"), _rewind, "[N [files|chat]]"
        ),
        Command("fork", later("Branch into a new session, here or at an earlier message"), _fork, "[N|here]"),
        *PERMISSION_COMMANDS,
    ):
        ctx.command(command)


async def take_back(session: Session, *, redo: bool = False) -> UndoReport:
    session.require_idle()
    return await working_undo(session).step(session, redo=redo)


def working_undo(session: Session) -> Undo:
    if (undo := session.find(UNDO)) is None:
        raise BuddyError(tr("The undo plugin is not running, so changes to files are not tracked. See /plugins."))
    if undo.why_not:
        raise BuddyError(undo.why_not)
    return undo


async def _undo(session: Session, argument: str, ui: Ui) -> str:
    _takes_nothing(argument)
    return _as_markdown((await take_back(session)).for_user())


async def _redo(session: Session, argument: str, ui: Ui) -> str:
    _takes_nothing(argument)
    return _as_markdown((await take_back(session, redo=True)).for_user())


def _takes_nothing(argument: str) -> None:
    if argument:
        raise BuddyError(tr("This command works on one whole turn and takes nothing more. Repeat it to go further."))


async def _diff(session: Session, argument: str, ui: Ui) -> str:
    if argument not in ("", "turn", "session"):
        raise BuddyError(tr("Use /diff for the latest turn that changed files, or /diff session for all of them."))
    undo = working_undo(session)
    turns = (await undo.turns(session)).applied[0 if argument == "session" else -1 :]
    if not (diff := await undo.diff(turns) if turns else ""):
        return tr("There are no changes to show.")
    heading = tr("This session's changes:")
    if argument != "session":
        heading = tr("The changes of “{message}”:", message=one_line(turns[0].text, 60))
    return f"{_as_markdown([heading])}\n\n{fenced(printable(redact(diff)), 'diff')}"


async def _rewind(session: Session, argument: str, ui: Ui) -> str | None:
    session.require_idle()
    which, _, what = argument.partition(" ")
    if what not in ("", "files", "chat"):
        raise BuddyError(tr("After the number, give files to take the files back too, or chat to leave them."))
    points = (await branching.points(session))[::-1]
    if not points:
        raise BuddyError(tr("There is no earlier message to go back to."))
    if (picked := await _pick(which, tr("Go back to before which message?"), _labels(points), ui)) is None:
        return None
    point, undo = points[picked], session.find(UNDO)
    later_turns = [turn for turn in (await undo.turns(session)).applied if turn.id >= point.turn] if undo else []
    if later_turns and not what:
        choices = [tr("The conversation and the files"), tr("The conversation only")]
        if (picked := await ui.choose(tr("Take back what?"), choices)) is None:
            return None
        what = ("files", "chat")[picked]
    lines = [tr("Went back to before “{message}”.", message=one_line(point.text, 60))]
    reports: list[UndoReport] = []
    for _ in later_turns if what == "files" else ():
        try:
            reports.append(await take_back(session))
        except BuddyError as error:
            if not reports:
                raise
            # Some files have changed by now, and the user must hear of it.
            stopped = tr("The rewind stopped here, and the conversation stays as it is. {error}", error=error)
            return _as_markdown([*(line for report in reports for line in report.for_user()), stopped])
    await branching.rewind(session, point)
    if (later_turns and what == "chat") or not all(report.complete for report in reports):
        await session.notify("The user rewound the conversation. Some files keep later changes: read before you edit.")
    if undo is None or undo.why_not or (later_turns and what == "chat"):
        lines.append(tr("The files stay as they are."))
    await ui.open(session)
    ui.draft(point.text)
    return _as_markdown([*lines, *(line for report in reports for line in report.for_user())])


async def _fork(session: Session, argument: str, ui: Ui) -> str | None:
    points = (await branching.points(session))[::-1]
    point = None
    if points and argument != "here":
        here = [] if argument else [tr("Here, with the whole conversation")]
        if (picked := await _pick(argument, tr("Fork from where?"), [*here, *_labels(points)], ui)) is None:
            return None
        point = points[picked - len(here)] if picked >= len(here) else None
    if undo := session.find(UNDO):
        await undo.watcher.recover(session)
    forked = await branching.fork(session, point)
    if point:
        await forked.notify(
            "The user forked the conversation here. Files may have later changes: read before you edit."
        )
    await ui.open(forked)
    if point:
        ui.draft(point.text)
    return tr(
        "This is the fork {id}. The original is {source}; both use the same files.", id=forked.id, source=session.id
    )


def _labels(points: list[branching.Point]) -> list[str]:
    return [f"{number}. {one_line(point.text)}" for number, point in enumerate(points, 1)]


async def _pick(number: str, title: str, labels: list[str], ui: Ui) -> int | None:
    if not number:
        return await ui.choose(title, labels)
    if number not in map(str, range(1, len(labels) + 1)):
        raise BuddyError(tr("Give a number from 1, for your latest message, to {count}.", count=len(labels)))
    return int(number) - 1


def _as_markdown(lines: list[str]) -> str:
    """Turn lines into Markdown. File names and messages are shown as they are, never as markup."""
    return "\n\n".join(map(markdown_escaped, lines))
