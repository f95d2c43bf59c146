"""The `move_files` tool."""

from functools import partial
from pathlib import PurePath

from pydantic import Field

from buddy.host.base import Host
from buddy.text.i18n import tr
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from ..paths import existing
from . import open_files, read_tracking
from .change_lock import ChangeLock


class Move(Arguments):
    source: str
    target: str


class MoveFiles(Arguments):
    moves: list[Move] = Field(min_length=1)


async def _preview(call: Call, arguments: MoveFiles) -> Preview:
    host = call.host
    moves: list[tuple[PurePath, PurePath]] = []
    for move in arguments.moves:
        source, target = await host.resolve(move.source, follow=False), await host.resolve(move.target, follow=False)
        typed = type(target)(move.target)
        if typed.name and typed.name.casefold() == target.name.casefold():  # Windows gives the name in its present case
            target = target.with_name(typed.name)
        if (
            move.target.endswith(("/", "\\") if host.system == "Windows" else "/")
            and (await existing(host, source)).kind != "folder"
        ):
            target = await host.resolve(move.target) / source.name
        await _check(host, source, target, moves)
        moves.append((source, target))
    lines = [f"{host.shown(source)} → {host.shown(target)}" for source, target in moves]
    preview = Preview(lines[0], moves=moves, question=await open_files.question(host, [source for source, _ in moves]))
    if len(lines) > 1:
        preview.title, preview.details = tr("{first} and {count} more", first=lines[0], count=len(lines) - 1), lines
    return preview


async def _check(host: Host, source: PurePath, target: PurePath, earlier: list[tuple[PurePath, PurePath]]) -> None:
    """Refuse a move that cannot work once the earlier ones are done, before any of them is."""

    def refuse(reason: str) -> ToolError:
        return ToolError(f"Nothing was moved: {reason}", "bad_arguments")

    origin, occupant = _origin(source, earlier), _origin(target, earlier)
    if origin is None:
        raise refuse(f"{host.shown(source)} is moved twice.")
    await existing(host, origin)
    if host.workspace.is_relative_to(source):
        raise refuse("the workspace itself cannot move.")
    if source in target.parents:
        raise refuse(f"{host.shown(source)} cannot go inside itself.")
    respelling = str(source) != str(target) and str(source).casefold() == str(target).casefold()
    if occupant and not respelling and (taken := await host.stat(occupant)):
        hint = " Give the whole new path, with the name." if taken.kind == "folder" else ""
        raise ToolError(f"Nothing was moved: {host.shown(target)} already exists.{hint}")
    # Paths were resolved, and will be judged, with links where they are now.
    for path in (source, target):
        for parent in path.parents:
            was = _origin(parent, earlier)
            if was and was != parent and (entry := await host.stat(was)) and entry.kind != "folder":
                raise refuse(f"{host.shown(parent)} would not be a folder. Make that move in a call of its own.")


def _origin(path: PurePath, earlier: list[tuple[PurePath, PurePath]]) -> PurePath | None:
    """Where the thing that will be at `path` after the earlier moves is now. None if they leave nothing there."""
    for source, target in reversed(earlier):
        if _within(path, target):
            path = source / path.relative_to(target)
        elif _within(path, source):
            return None
    return path


def _within(path: PurePath, top: PurePath) -> bool:
    return path.parts[: len(top.parts)] == top.parts  # is_relative_to is too slow for hundreds of moves


async def _run(lock: ChangeLock, call: Call, arguments: MoveFiles) -> str:
    async with lock.held(call.host):
        return await _move(call)


async def _move(call: Call) -> str:
    moves = call.preview.moves
    for done, (source, target) in enumerate(moves):
        try:
            await call.host.move(source, target)
        except OSError as error:
            stopped = f"Moved the first {done} of {len(moves)}, then stopped at {call.host.shown(source)}"
            raise ToolError(f"{stopped}: {error}") from None
        known = read_tracking.seen_under(call, source)
        carried = {str(target / path.relative_to(source)): version for path, version in known.items()}
        read_tracking.remember(call, dict.fromkeys(map(str, known), "") | carried)
    return f"Moved {call.preview.title}." if len(moves) == 1 else f"Made all {len(moves)} moves."


def move_files(lock: ChangeLock) -> Tool[MoveFiles]:
    description = "Move or rename files and folders, in order. Makes missing folders; never overwrites."
    return Tool("move_files", description, MoveFiles, partial(_run, lock), "write", _preview, timeout=None)
