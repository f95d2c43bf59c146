"""One call as policy sees it: what it touches, which rules match it, and which rules would."""

import asyncio
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from buddy.host import path_normalisation
from buddy.safety.paths import PathBoundaries
from buddy.safety.rules import Rule
from buddy.safety.shell.flags import runs_or_writes
from buddy.safety.shell.programs import CommandLine, parse_command_line
from buddy.safety.shell.read_only import is_read_only, only_reads
from buddy.safety.shell.recursion import folders_read_whole, may_hold
from buddy.safety.shell.rule_suggestion import pattern_for
from buddy.safety.shell.targets import Targets
from buddy.safety.shell.words import Command, Word, known_parts
from buddy.text.i18n import tr
from buddy.toolkit.tool import Call

_MOST_RULES = 8


async def facts_of(call: Call, bounds: PathBoundaries) -> "CallFacts":
    if not call.preview.command:
        return CallFacts(call, bounds)
    line = await asyncio.to_thread(parse_command_line, call.preview.command, bash=call.host.shell == "bash")
    facts = CommandFacts(call, bounds, line)
    if line.deletes:
        await facts.targets.describe_removals(call.preview)
    await facts.targets.describe_overwrites(call.preview)
    call.preview.reads += facts.targets.unseen  # once the call is approved, it is described again with them
    return facts


class CallFacts:
    """A call on paths, on a subject such as a site, or on nothing that a pattern could name."""

    doubt = ""
    """Why patterns cannot be checked against it, if that is so."""
    opaque = False
    """A deny rule may apply without being seen to."""
    deletes = False

    def __init__(self, call: Call, bounds: PathBoundaries) -> None:
        self._call, self._host, self._bounds = call, call.host, bounds
        preview = call.preview
        self._removed = [*preview.deletes, *(source for source, _ in preview.moves)]
        self._changed = [*preview.writes, *self._removed, *(target for _, target in preview.moves)]
        self._paths = list(dict.fromkeys([*self._changed, *preview.reads]))

    @property
    def outside(self) -> PurePath | None:
        return next(filter(self._bounds.is_outside, self._paths), None)

    @property
    def concerns(self) -> list[str]:
        """Sentences for the question about it."""
        outside = tr("{path} is outside the workspace.", path=self.outside) if self.outside else ""
        return [self.doubt, tr("This command deletes something.") if self.deletes else "", outside]

    async def taken_away(self) -> list[PurePath]:
        """Return what a command may move, less the files of which undo takes a copy because the command names them."""
        return []

    async def reaches_denied(self) -> bool:
        """Tell whether it reads a whole folder that holds a denied path."""
        return False

    async def reaches_secrets(self) -> bool:
        """Tell whether it reads a whole folder that holds a secret file, such as `.env`."""
        return False

    async def sensitivity(self) -> str:
        """Return why no rule may allow it, if it touches a secret or changes a protected path."""
        given = self._call.arguments.get("path")  # a link named .env is as secret as a file of that name
        as_named = (
            [path_normalisation.join(self._host.workspace, given)] if isinstance(given, str) and self._paths else []
        )
        guarded = [
            *filter(self._bounds.is_protected, self._changed),
            *filter(self._bounds.holds_protected, self._removed),
        ]
        return self._explain(list(dict.fromkeys([*self._paths, *as_named])), guarded)

    def _explain(self, touched: Sequence[PurePath], guarded: Sequence[PurePath]) -> str:
        for path in filter(self._bounds.is_secret, touched):
            return tr("{path} may hold secrets.", path=self._host.shown(path))
        return tr("{path} is protected.", path=self._host.shown(guarded[0])) if guarded else ""

    async def is_denied_by(self, rule: Rule) -> bool:
        if not rule.is_for(self._call.name):
            if self._call.name == "edit_document" and any(map(rule.is_for, ("write_file", "edit_file"))):
                # A rule that keeps a file from being changed holds for this way of changing it too.
                written = [await rule.denies_path(path, self._host, whole=False) for path in self._call.preview.writes]
                if not rule.pattern or any(written):
                    return True
            # What a call copies into another file could be read there.
            copies = (self._changed and rule.pattern) or self._call.preview.exports
            copied = self._call.preview.reads if copies and rule.is_for("read_file") else []
            if copied and not rule.pattern:
                return True
            return any([await rule.denies_path(path, self._host, whole=False) for path in copied])
        if not rule.pattern:
            return True
        if subject := self._call.preview.subject:
            return rule.matches_text(subject)
        if any([await rule.denies_path(path, self._host, whole=path in self._removed) for path in self._paths]):
            return True
        values = self._call.arguments.values() if self._call.preview.exports or not self._paths else ()
        return any(isinstance(value, str) and rule.matches_text(value) for value in values)

    async def is_allowed_by(self, rules: Sequence[Rule], *, read_only: bool) -> bool:
        """Tell whether rules allow the call. `rules` are this tool's, and have patterns."""
        if subject := self._call.preview.subject:
            return any(rule.matches_text(subject) for rule in rules)
        for path in self._paths:
            if not any([await rule.allows_path(path, self._host) for rule in rules]):
                return False
        return bool(self._paths)

    async def always(self, rules: Sequence[Rule], *, read_only: bool) -> list[str]:
        """Return the rules that would allow it, on top of those that there are."""
        call = self._call
        if call.preview.subject:
            return self._offer([None if "*" in call.preview.subject else call.preview.subject])
        if self._paths:
            return self._offer([await self._path_pattern(path) for path in self._paths])
        return [] if call.risk in ("execute", "delete") else [call.name]

    async def _path_pattern(self, path: PurePath) -> str | None:
        """Return the file's folder where that is of use and modest; otherwise the path alone."""
        shown, folder = self._host.shown(path), path.parent
        if "*" in shown or shown != shown.strip() or shown.startswith("~") or not shown.isprintable():
            return None
        if self._host.servers.is_new(path):  # it may not be looked at yet
            return None
        entry = await self._host.stat(path)
        broad = any(inner.is_relative_to(folder) for inner in (self._host.workspace, await self._host.resolve("~")))
        risky = path in self._call.preview.deletes or (path in self._changed and self._bounds.is_outside(path))
        return shown if broad or risky or (entry and entry.kind == "folder") else f"{self._host.shown(folder)}/*"

    def _offer(self, patterns: Sequence[str | None]) -> list[str]:
        rules = list(dict.fromkeys(str(Rule(self._call.name, pattern or "")) for pattern in patterns))
        return rules if all(patterns) and len(rules) <= _MOST_RULES else []


class CommandFacts(CallFacts):
    def __init__(self, call: Call, bounds: PathBoundaries, line: CommandLine) -> None:
        super().__init__(call, bounds)
        self._line, self._script = line, line.script
        self._start = call.host.workspace / call.preview.folder
        self.targets = Targets(call.host, line, self._start)
        self._words = [*line.script.reads, *line.script.writes, *(word for run in line.runs for word in run[1:])]
        """Any of them may be a path."""
        self.opaque, self.deletes = line.opaque, line.deletes
        if call.host.shell != "bash":
            self.doubt = tr("Buddy cannot read PowerShell commands, so it asks about each one.")
        elif not line.script.parsed:
            self.doubt = tr("Buddy could not fully parse this command.")

    async def taken_away(self) -> list[PurePath]:
        copied = set(self._call.preview.writes)
        return [path for path in await self.targets.taken_away() if path not in copied]

    async def reaches_denied(self) -> bool:
        return bool(self._bounds.denied) and await self._reaches(self._bounds.is_denied)

    async def reaches_secrets(self) -> bool:
        return await self._reaches(self._bounds.is_secret)

    async def _reaches(self, is_private: Callable[[PurePath], bool]) -> bool:
        folders = [path for one in self._line.runs for path in await folders_read_whole(one, self.targets, self._start)]
        return await may_hold(folders, self.targets, is_private)

    async def sensitivity(self) -> str:
        changing = [*self._script.writes, *(word for c in self._line.runs if not only_reads(c) for word in c[1:])]
        named = await self._named(self._words)
        guarded = [path for word in changing for path in named[word] if self._bounds.is_protected(path)]
        guarded += filter(self._bounds.holds_protected, self._call.preview.deletes)
        secrets = [
            path
            for word, paths in named.items()
            for path in filter(self._bounds.is_secret, paths)
            # `process.env` and `.key` are more often things to search for than files.
            if "/" in word.text or path.name.startswith(".env") or await self.targets.entry(path)
        ]
        return self._explain(secrets, guarded)

    async def _named(self, words: Sequence[Word]) -> dict[Word, list[PurePath]]:
        """Return the paths that each word may name, also as the end of `--file=x` or `HEAD:x`."""
        folders = await self.targets.folders() or [self._start]
        named: dict[Word, list[PurePath]] = {}
        for word in dict.fromkeys(words):
            named[word] = [path for folder in folders for path in await self.targets.paths(word, folder)]
            if not re.match(r"--(exclude|ignore)", word.text) and not re.search(r"\s", word.text):
                named[word].append(path_normalisation.join(self._start, re.split("[=:@]", word.text)[-1]))
        return named

    async def is_denied_by(self, rule: Rule) -> bool:
        """Tell whether a rule denies the command.

        A pattern for `shell` holds for every tool that runs a command line, and one for `*` for its paths too."""
        if not rule.pattern:
            return rule.is_for(self._call.name)
        if not (rule.is_for(self._call.name) or rule.tool == "shell"):
            return False
        commands = (*self._script.commands, *self._line.runs)
        whole_line = re.search(r"[|;&<>]", rule.pattern) and rule.matches_text(self._call.preview.command.strip())
        if whole_line or any(map(rule.denies_command, commands)):
            return True
        return rule.tool == "*" and await self._names_path_of(rule)

    async def _names_path_of(self, rule: Rule) -> bool:
        words = [*self._words, *self._line.words]
        words += [part for word in words for part in known_parts(word)]
        named, removed = await self._named(words), self._call.preview.deletes
        paths = {*removed, *(path for paths in named.values() for path in paths)}
        return any([await rule.denies_path(path, self._host, whole=path in removed) for path in paths])

    async def is_allowed_by(self, rules: Sequence[Rule], *, read_only: bool) -> bool:
        return self._coverable and not await self._uncovered(rules, read_only)

    async def always(self, rules: Sequence[Rule], *, read_only: bool) -> list[str]:
        if not self._coverable or self.opaque:
            return []
        patterns = [pattern_for(command) for command in await self._uncovered(rules, read_only)]
        # An exact rule would look narrow, yet say nothing of a here-document, which may be the real command.
        hides_input = self._script.fed and not all(pattern and pattern.endswith("*") for pattern in patterns)
        return [] if hides_input else self._offer(patterns)

    @property
    def _coverable(self) -> bool:
        script, is_all_it_does = self._script, self._call.risk == "execute"
        return is_all_it_does and script.parsed and script.plain and bool(script.commands) and not script.writes

    async def _uncovered(self, rules: Sequence[Rule], read_only: bool) -> list[Command]:
        return [
            command
            for command in self._script.commands
            if not any([await self._covers(rule, command) for rule in rules])
            and not (read_only and await is_read_only(command, self.targets, self._bounds))
        ]

    async def _covers(self, rule: Rule, command: Command) -> bool:
        if not rule.allows_command(command):
            return False
        if not (rule.saved and "*" in rule.pattern):
            return True
        # A wildcard can expand to a name that the program takes for a flag.
        matched = await self._named([word for word in command if word.pattern and "/" not in word.pattern])
        return not runs_or_writes((*command, *(Word(path.name) for paths in matched.values() for path in paths)))
