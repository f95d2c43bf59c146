"""Commands that read all that a folder holds, and so reach files that they do not name."""

import re
from collections.abc import Callable
from pathlib import PurePath

from buddy.safety.shell.programs import program
from buddy.safety.shell.targets import Targets
from buddy.safety.shell.words import Command, names

_SEARCHERS = names("ack ag egrep fgrep findstr grep rg")
_RECURSIVE_FLAGS = {
    **dict.fromkeys(names("7z ack ag rg tar"), ".*"),
    **dict.fromkeys(names("cp diff egrep fgrep grep rsync scp zip"), r"-[a-zA-Z]*[arR]\w*|--.*recurs.*|--archive"),
    "find": "-exec(dir)?",
    "findstr": "/+[sS]",
}
_SEARCHED = 20_000


async def folders_read_whole(command: Command, targets: Targets, start: PurePath) -> list[PurePath]:
    """Return the folders whose files a well-known program would all read."""
    name = program(command)
    if name not in _RECURSIVE_FLAGS or not any(re.fullmatch(_RECURSIVE_FLAGS[name], word.text) for word in command):
        return []
    places = await targets.folders() or [start]
    paths = [path for place in places for word in command[1:] for path in await targets.paths(word, place)]
    inner = [path for path in paths if (entry := await targets.entry(path)) and entry.kind == "folder"]
    searches_here = name in _SEARCHERS and not names_a_path([word.text for word in command[1:]])
    return [*places, *inner] if searches_here or any(word.dynamic for word in command) else inner


def names_a_path(arguments: list[str]) -> bool:
    """Tell whether a search surely has an operand besides its pattern. Without one, it takes in the whole folder."""
    values = sum(bool(re.fullmatch(r"-\w*[ABCemt]|--type", text)) for text in arguments)
    return sum(not text.startswith("-") for text in arguments) - values >= 2


async def may_hold(
    folders: list[PurePath], targets: Targets, is_private: Callable[[PurePath], bool], *, hidden: bool = True
) -> bool:
    """Tell whether a private path is in the folders. It is also true of a tree that is too big to tell."""
    seen = 0
    while folders:
        try:
            entries = await targets.host.entries(folders.pop())
        except OSError:
            return True
        entries = [e for e in entries if e.path.name != ".git" and (hidden or not e.path.name.startswith("."))]
        seen += len(entries)
        if seen > _SEARCHED or any(is_private(entry.path) for entry in entries):
            return True
        folders += [entry.path for entry in entries if entry.kind == "folder"]
    return False
