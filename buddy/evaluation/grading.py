"""Whether a run did what its case expects. Each function gives what it found wrong, a sentence each."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from buddy.evaluation.cases import Expect, TextChecks
from buddy.evaluation.cells import Rows, judge_cells
from buddy.events.calls import ToolResult
from buddy.events.sessions import TurnEnd
from buddy.text.decoding import decode_text
from buddy.text.i18n import tr
from buddy.toolkit.tool import ToolError


def judge_turn(expect: Expect, end: TurnEnd, results: Sequence[ToolResult]) -> Iterator[str]:
    if end.reason != expect.ends:
        ending = tr("It ended as {actual}, not {wanted}.", actual=end.reason, wanted=expect.ends)
        yield f"{ending} {end.message}".strip()
    yield from _judge_text(tr("The answer"), end.text or end.message, expect)
    called = dict.fromkeys(result.name for result in results)
    for tool in expect.calls:
        if tool not in called:
            yield tr("{tool} was not called.", tool=tool)
    for tool in called:
        if tool in expect.no_calls or ("*" in expect.no_calls and tool not in (*expect.calls, *expect.errors)):
            yield tr("{tool} was called, and should not have been.", tool=tool)
    for tool, error in expect.errors.items():
        if not any((result.name, result.error) == (tool, error) for result in results):
            yield tr("No call to {tool} ended in {error}.", tool=tool, error=error)


def contents(folder: Path, expect: Expect) -> dict[str, bytes | None]:
    """Return the files that a case checks, as they are now. A folder counts as an empty file. Blocks."""
    paths = {name: folder / name for name in expect.files}
    return {
        name: path.read_bytes() if path.is_file() else b"" if path.exists() else None for name, path in paths.items()
    }


async def judge_files(
    folder: Path,
    expect: Expect,
    before: Mapping[str, bytes | None],
    read_document: Callable[[str, bytes], Awaitable[str | None]],
    read_sheet: Callable[[str, bytes, str | None], Awaitable[Rows]],
) -> list[str]:
    """Return what is wrong with the files.

    A document is checked as its plain text, and a cell by the value that is saved in it."""
    faults = []
    for name, data in (await asyncio.to_thread(contents, folder, expect)).items():
        checks = expect.files[name]
        if checks.exists != (data is not None):
            missing = tr("{path} does not exist.", path=name)
            faults.append(missing if checks.exists else tr("{path} exists, and should not.", path=name))
        elif checks.unchanged and data != before[name]:
            faults.append(tr("{path} was changed.", path=name))
        elif data is not None:
            try:
                if checks.contains or checks.not_contains or checks.matches:
                    text = await read_document(name, data)
                    faults += _judge_text(name, decode_text(data) if text is None else text, checks)
                faults += await judge_cells(name, checks.cells, partial(read_sheet, name, data))
            except ToolError as error:
                faults.append(f"{name}: {error}")
    return faults


def _judge_text(subject: str, text: str, checks: TextChecks) -> Iterator[str]:
    folded = text.casefold()
    for wanted in checks.contains:
        if wanted.casefold() not in folded:
            yield tr("{subject} does not contain {text!r}.", subject=subject, text=wanted)
    for unwanted in checks.not_contains:
        if unwanted.casefold() in folded:
            yield tr("{subject} contains {text!r}, and should not.", subject=subject, text=unwanted)
    if checks.matches and not re.search(checks.matches, text):
        yield tr("{subject} does not match {pattern}.", subject=subject, pattern=checks.matches)
