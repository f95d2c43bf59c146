"""A case made from a real session: the same prompts and decisions, expecting the same calls and files."""

import asyncio
import os
import textwrap
from pathlib import Path
from typing import Any

import yaml

from buddy.common.errors import BuddyError, UsageError
from buddy.config.yaml_file import YamlFile
from buddy.evaluation.trial import subject_of
from buddy.events.base import Event
from buddy.events.calls import ToolCall, ToolResult
from buddy.events.conversation import UserMessage
from buddy.events.sessions import TurnStart
from buddy.events.workflows import StepEnded
from buddy.service.records import Records
from buddy.store.base import SessionInfo
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr
from buddy.workflow import DRIVER

_WRITERS = ("write_file", "edit_file", "edit_document")


async def add_case(records: Records, info: SessionInfo, path: Path) -> str:
    """Append the case to a file, which need not exist, and give its name."""
    own = await records.branch(info.head or 0)
    prompts = [event.text for event in own if isinstance(event, UserMessage)]
    if not prompts:
        raise UsageError(tr("Session {id} has no message to make a case from.", id=info.id))
    current = {event.id for event in own}  # what was rewound is no part of the case
    events = [e for e in await records.tree(info.id) if e.id in current or e.session != info.id]
    results = [event for event in events if isinstance(event, ToolResult)]
    runs = [event.input for event in own if isinstance(event, TurnStart) and event.driver == DRIVER]
    if runs and "source" not in runs[0]:
        raise UsageError(tr("This run's workflow came from a program, so no case can name its file."))
    approve, answers = await _decisions(records, info.id)
    written = _written(events, Path(info.workspace))
    expect = {
        "calls": list(dict.fromkeys(result.name for result in results if not result.error)),
        "no_calls": "" if results else "*",
        "files": dict.fromkeys(written, True),
    }
    case = {
        "name": info.title,
        "folder": _relative(info.workspace, path.parent),
        "workflow": _relative(runs[0]["source"], path.parent) if runs else "",
        "prompt": prompts[0] if len(prompts) == 1 else prompts,
        # The folder now holds what the session made, and the case must not find its work done.
        "files": {name: None for name, created in written.items() if created},
        "approve": approve,
        "answers": answers,
    }
    return await asyncio.to_thread(_append, path, _filled(case) | {"expect": _filled(expect)})


def _filled(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


async def _decisions(records: Records, session: str) -> tuple[list[str], list[str]]:
    approve, questions = [], set()
    for approval in await records.approvals(session):
        if approval.asked.in_words:
            questions.add(approval.asked.call.rpartition(".")[0])
        elif approval.state == "approved" and (subject := await subject_of(records, session, approval.asked)):
            approve.append(subject)
    # An answer that was sent as a message is in no decision, only in its step's output.
    ends = await records.history(session, types=[StepEnded.type])
    answers = [end.output for end in ends if isinstance(end, StepEnded) and end.key in questions and not end.error]
    return list(dict.fromkeys(approve)), answers


def _written(events: list[Event], workspace: Path) -> dict[str, bool]:
    """Return the files in the workspace that the file tools wrote, each with whether it was new."""
    calls = {event.call: event for event in events if isinstance(event, ToolCall)}
    written: dict[str, bool] = {}
    for event in events:
        if isinstance(event, ToolResult) and event.name in _WRITERS and not event.error:
            arguments = calls[event.call].arguments
            path = Path(os.path.normpath(workspace / (arguments.get("save_as") or arguments["path"])))
            if path.is_relative_to(workspace) and path.exists():
                created = event.content.startswith(("Created", "Saved as"))
                written.setdefault(path.relative_to(workspace).as_posix(), created)
    return written


def _relative(path: str, start: Path) -> str:
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on another drive
        return path


def _append(path: Path, case: dict[str, Any]) -> str:
    """Append a case to a file of cases.

    The case goes in as text after the last one, so the file keeps its comments and layout."""
    file = YamlFile.read(path) if path.exists() else YamlFile(str(path), {})
    text = decode_text(path.read_bytes()).rstrip() if path.exists() else ""
    cases = file.data.get("cases") or []
    taken = [other.get("name") for other in cases if isinstance(other, dict)] if isinstance(cases, list) else []
    names = (case["name"], *(f"{case['name']} {number}" for number in range(2, len(taken) + 2)))
    case["name"] = next(name for name in names if name not in taken)
    if "workflow" in file.data:
        case.setdefault("workflow", None)
    entry = yaml.safe_dump([case], allow_unicode=True, sort_keys=False, width=110)
    head = text if "cases" in file.data else f"{text}\ncases:".lstrip()
    for indent in ("  ", "", "    "):
        extended = f"{head}\n{textwrap.indent(entry, indent)}"
        if _parsed(extended) == file.data | {"cases": [*cases, case]}:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(extended, encoding="utf-8")
            except OSError as error:
                raise BuddyError(tr("Cannot write {path}: {reason}.", path=path, reason=error.strerror)) from None
            return str(case["name"])
    raise UsageError(tr("{path} does not end in a list of cases. Add this one yourself:", path=path) + f"\n{entry}")


def _parsed(text: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return None
