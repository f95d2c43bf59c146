"""The files that a command line names, found through the host as the shell would find them."""

import contextlib
import fnmatch
import re
from pathlib import PurePath, PureWindowsPath

from buddy.host import path_normalisation
from buddy.host.base import Entry, Host
from buddy.host.sensitive import is_secret
from buddy.safety.shell.programs import REMOVERS, CommandLine, deletes, moves, program
from buddy.safety.shell.words import Command, Word
from buddy.text import units
from buddy.text.i18n import tr
from buddy.toolkit.tool import Preview

_LISTED = 20
_COUNTED = 5_000
_FOLDERS = 16
_LARGEST_MOVED = 100_000_000
_PLAIN_FLAGS = re.compile(r"-[afprRv]+|--(force|recursive|verbose)?")


class Targets:
    def __init__(self, host: Host, line: CommandLine, start: PurePath) -> None:
        self.host, self.line, self._start = host, line, start
        self._listed: dict[PurePath, Entry] = {}
        """What wildcards matched, less links. They may be thousands, and need no second look."""
        self.unseen: list[PurePath] = []
        """The paths that could not be looked at, since their server is not approved yet."""

    async def folders(self) -> list[PurePath] | None:
        """Return every folder that a command may run in, since a `cd` can fail or be skipped.

        None if that is unknown."""
        folders = [self._start]
        for command in self.line.runs:
            if program(command) in ("cd", "pushd", "popd"):
                if len(command) != 2 or not command[1].literal or command[1].text == "-" or len(folders) > _FOLDERS:
                    return None
                folders += [path for folder in folders for path in await self.paths(command[1], folder)]
        return list(dict.fromkeys(folders))

    async def paths(self, word: Word, folder: PurePath, *, follow: bool = True) -> list[PurePath]:
        """Return what a word stands for if it is a path, with any wildcards expanded."""
        text = word.pattern or word.text
        if word.tilde:
            folder, text = await self.host.resolve("~"), text[1:].lstrip("/")
        with contextlib.suppress(OSError, ValueError):  # most words are not paths at all
            found = await self._expand(text, folder) if word.pattern else [path_normalisation.join(folder, text)]
            follow |= text.endswith("/")
            return [path if path in self._listed else await self.host.resolve(path, follow=follow) for path in found]
        return []

    async def entry(self, path: PurePath) -> Entry | None:
        if self.host.servers.is_new(path):
            self.unseen.append(path)
        with contextlib.suppress(OSError, ValueError):
            return self._listed.get(path) or await self.host.stat(path)
        return None

    async def _expand(self, pattern: str, folder: PurePath) -> list[PurePath]:
        if isinstance(folder, PureWindowsPath):
            pattern = path_normalisation.with_plain_start(
                pattern.replace("[?]", "?")
            )  # no name has one, but `//?/` does
        whole = type(folder)(pattern.replace("[^", "[!"))
        found = [folder / ("/" if whole.anchor == "//" else whole.anchor)]
        for part in whole.parts[bool(whole.anchor) :]:
            if re.search(r"[*?\[]", part):
                found = [path for parent in found for path in await self._matching(parent, part)]
            else:
                found = [path_normalisation.join(parent, part) for parent in found]
        return found

    async def _matching(self, folder: PurePath, pattern: str) -> list[PurePath]:
        if self.host.servers.is_new(folder):
            self.unseen.append(folder)
        with contextlib.suppress(OSError):
            entries = await self.host.entries(await self.host.resolve(folder))
            visible = (entry for entry in entries if pattern.startswith(".") or not entry.path.name.startswith("."))
            matches = [entry for entry in visible if fnmatch.fnmatchcase(entry.path.name, pattern)]
            self._listed |= {entry.path: entry for entry in matches if entry.kind != "link"}
            return [entry.path for entry in matches]
        return []

    async def describe_removals(self, preview: Preview) -> None:
        """Add what `rm` and its like would remove."""
        entries: dict[PurePath, Entry] = {}
        complete = self.line.script.parsed
        for command in filter(deletes, self.line.runs):
            paths = await self._operands(command) if program(command) in REMOVERS else None
            complete &= paths is not None
            entries |= {path: entry for path in paths or () if (entry := await self.entry(path))}
        lines = [await self._describe(entry) for entry in list(entries.values())[:_LISTED]]
        if len(entries) > _LISTED:
            lines.append(tr("…and {count} more.", count=len(entries) - _LISTED))
        if not complete:
            lines.append(tr("It may delete things that cannot be listed before it runs."))
        preview.deletes = list(dict.fromkeys([*preview.deletes, *entries]))
        preview.details = list(dict.fromkeys([*preview.details, *lines]))

    async def describe_overwrites(self, preview: Preview) -> None:
        """Add the files that `>`, `mv` and `cp` replace, so that undo covers them and a decision is bound to them."""
        words = self.line.script.overwrites
        folders = (await self.folders() or []) if words else []
        paths = [path for word in words if word.literal for f in folders for path in await self.paths(word, f)]
        moved: list[PurePath] = []
        for command in self.line.runs:
            if program(command) in ("mv", "cp") and (pairs := await self._copies(command)):
                paths += pairs.values()
                if program(command) == "mv":
                    moved += pairs
                    preview.renames = list(dict.fromkeys([*preview.renames, *pairs, *pairs.values()]))
        replaced = await self._files(paths)
        # Undo must be able to return a file that is moved in. A large or secret one it renames back, with no copy.
        small = [file for file in await self._files(moved) if file.size <= _LARGEST_MOVED and not is_secret(file.path)]
        lines = [
            tr("Overwrites {path} ({size})", path=self.host.shown(file.path), size=units.size(file.size))
            for file in replaced[:_LISTED]
        ]
        if len(replaced) > _LISTED:
            lines.append(tr("…and {count} more.", count=len(replaced) - _LISTED))
        preview.writes = list(dict.fromkeys([*preview.writes, *(file.path for file in (*replaced, *small))]))
        preview.details = list(dict.fromkeys([*preview.details, *lines]))

    async def taken_away(self) -> list[PurePath]:
        """Return what the line may move or pack away. If that is known only when it runs, every path that it names."""
        paths: list[PurePath] = []
        for command in filter(moves, self.line.runs):
            if (operands := await self._operands(command)) is None:
                folders = await self.folders() or [self._start]
                words = [word for word in self.line.words if word.text and not word.dynamic]
                paths += [path for word in words for folder in folders for path in await self.paths(word, folder)]
            else:
                paths += await self._copies(command) if program(command) == "mv" and _is_plain(command) else operands
        return [path for path in dict.fromkeys(paths) if await self.entry(path)]

    async def _files(self, paths: list[PurePath]) -> list[Entry]:
        entries = [await self.entry(path) for path in dict.fromkeys(paths)]
        return [entry for entry in entries if entry and entry.kind == "file" and entry.size]

    async def _copies(self, command: Command) -> dict[PurePath, PurePath]:
        """Return where a plain `mv` or `cp` puts each of its sources."""
        if not (_is_plain(command) and (operands := await self._operands(command))):
            return {}
        *sources, target = operands
        if PurePath(command[0].text).name == "cp":  # it writes through a link, where mv replaces it
            target = await self.host.resolve(str(target))
        if (entry := await self.entry(target)) and entry.kind == "folder":
            return {source: target / source.name for source in sources[:_COUNTED]}
        return dict.fromkeys(sources, target)

    async def _operands(self, command: Command) -> list[PurePath] | None:
        """Return the paths that a command's operands name, or None if they are known only when it runs."""
        after_cd = self.line.script.after_cd
        outer = next((outer for outer in after_cd if outer[-len(command) :] == command), None)
        if outer is None or any(word.dynamic or word.text == "xargs" for word in (*outer, *after_cd[outer])):
            return None
        folder = self._start
        for word in after_cd[outer]:
            folder = next(iter(await self.paths(word, folder)), folder)
        end = command.index(Word("--")) if Word("--") in command else len(command)
        words = [*(word for word in command[1:end] if not word.text.startswith("-")), *command[end + 1 :]]
        return [path for word in words if word.text for path in await self.paths(word, folder, follow=False)]

    async def _describe(self, entry: Entry) -> str:
        path = self.host.shown(entry.path)
        if entry.kind != "folder":
            return tr("Removes {path} ({size})", path=path, size=units.size(entry.size))
        files: list[Entry] = []
        with contextlib.suppress(OSError):
            async for inner in self.host.walk(entry.path):
                files += [inner] * (inner.kind != "folder")
                if len(files) > _COUNTED:
                    return tr("Removes {path}/ (more than {count} files)", path=path, count=_COUNTED)
        names = ", ".join(file.path.name for file in files[:5]) + ", …" * (len(files) > 5)
        size = units.size(sum(file.size for file in files))
        return tr(
            "Removes {path}/ (files: {count}, {size}) {names}", path=path, count=len(files), size=size, names=names
        ).strip()


def _is_plain(command: Command) -> bool:
    return all(_PLAIN_FLAGS.fullmatch(word.text) for word in command[1:] if word.text.startswith("-"))
