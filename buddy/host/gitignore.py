"""Reading `.gitignore` files, and what they ignore."""

import asyncio
import contextlib
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from buddy.host.base import Host
from buddy.text.decoding import decode_settings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class IgnoreRules:
    """The rules in force in one folder, the nearest file's first."""

    in_repository: bool
    files: tuple[tuple[PurePath, "GitIgnoreSpec"], ...] = ()
    lone_negation: bool = False
    """One has a line that is just `!`. Git skips it, but ripgrep 13 then ignores nothing."""

    async def entering(self, host: Host, folder: PurePath) -> "IgnoreRules":
        try:
            data = await host.read(folder / ".gitignore", limit=200_000)
        except OSError:
            return self
        files = ((folder, await asyncio.to_thread(parse_gitignore, data)), *self.files)
        return IgnoreRules(self.in_repository, files, self.lone_negation or b"!" in data.split())

    def ignores(self, path: PurePath, is_folder: bool) -> bool:
        for folder, rules in self.files:
            verdict = rules.check_file("/".join(path.parts[len(folder.parts) :]) + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False


async def ignore_rules_in(host: Host, top: PurePath) -> IgnoreRules | None:
    """Return the rules from the repository's root down to `top`.

    None if they ignore it: whoever looks there means to."""
    folders = []
    for folder in (top, *top.parents):
        folders.append(folder)
        if repository := await host.stat(folder / ".git"):
            break
    ignoring = IgnoreRules(in_repository=repository is not None)
    for folder in reversed(folders):
        if ignoring.ignores(folder, is_folder=True):
            return None
        ignoring = await ignoring.entering(host, folder)
    ignores_all_inside = top != host.workspace and ignoring.ignores(top / "any name", is_folder=False)
    return None if ignores_all_inside else ignoring


@lru_cache(maxsize=100)
def parse_gitignore(data: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid = []
    for line in decode_settings(data).split("\n"):
        with contextlib.suppress(ValueError, re.error):  # git skips a line that makes no sense
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
