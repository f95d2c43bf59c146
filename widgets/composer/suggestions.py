"""What the text before the cursor could become: a command after `/`, a file after `@`."""

import re
from collections.abc import Awaitable, Callable, Mapping

from buddy.service.routing import CommandInfo
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from .completions import Suggestion
from .pastes import mention

# Chinese has no spaces, so only a letter or digit of an address keeps an @ from starting a mention.
_MENTION = re.compile(r'(?<![A-Za-z0-9_.])@(?:"([^"\n]*)|([^\s"@]*))\Z')


def needs_arguments(command: CommandInfo) -> bool:
    return bool(command.usage) and not command.usage.startswith("[")


def summary(command: CommandInfo) -> str:
    return one_line(tr(command.help), 200)


def synopsis(command: CommandInfo) -> str:
    return one_line(f"/{command.name} {command.usage}")


async def suggestions_for(
    before: str, commands: Mapping[str, CommandInfo], find_files: Callable[[str], Awaitable[list[str]]]
) -> list[Suggestion]:
    if re.fullmatch(r"/[^\s/]*", before):
        return _commands(before[1:].lower(), commands)
    if before.startswith("/") and before.endswith(" ") and (command := commands.get(before[1:-1])):
        return [Suggestion(0, before, synopsis(command), summary(command))] if command.usage else []
    if before.startswith("!") or not (found := _MENTION.search(before)):
        return []
    paths = await find_files(found[1] or found[2] or "")
    return [Suggestion(found.start(), _completed(path), path) for path in paths if path.isprintable()]


def _completed(path: str) -> str:
    """Return the text that completes a path. A folder is left open, to go on into it."""
    return mention(path).removesuffix('"') if path.endswith("/") else f"{mention(path)} "


def _commands(typed: str, commands: Mapping[str, CommandInfo]) -> list[Suggestion]:
    names = sorted((name for name in commands if typed in name), key=lambda name: (not name.startswith(typed), name))
    return [
        Suggestion(0, f"/{name} ", f"/{name}", summary(commands[name]), runs=not needs_arguments(commands[name]))
        for name in names
    ]
