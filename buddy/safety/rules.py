"""Rules: `tool` or `tool(pattern)`, where `*` stands for any text. Allowing is read narrowly and denying widely."""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePath, PureWindowsPath

from buddy.host import path_normalisation
from buddy.host.base import Host
from buddy.safety.shell.flags import flags_of
from buddy.safety.shell.programs import past_options, program
from buddy.safety.shell.words import Command
from buddy.text.i18n import tr


@dataclass(frozen=True)
class Rule:
    tool: str
    pattern: str = ""
    saved: bool = False
    """Buddy made it from one command, so the user has not weighed all that its wildcard could stand for."""

    @classmethod
    def parse(cls, text: str) -> "Rule":
        """Parse a rule. Raises ValueError, with a message for the user."""
        match = re.fullmatch(r"([\w*.-]+)(?:\(\s*(\S.*?)\s*\))?", text.strip(), re.DOTALL)
        if match is None:
            message = tr(
                "{rule} is not a rule. Write a tool's name, perhaps with a pattern: {example}",
                rule=repr(text),
                example="shell(git status *)",
            )
            raise ValueError(message)
        rule = cls(match[1], match[2] or "")
        if rule.tool == "shell" and rule.pattern and not rule.words:
            raise ValueError(tr("The rule {rule} has a quote that is never closed. Close it.", rule=text))
        return rule

    def __str__(self) -> str:
        return f"{self.tool}({self.pattern})" if self.pattern else self.tool

    @property
    def words(self) -> list[str]:
        try:
            return shlex.split(self.pattern)
        except ValueError:
            return []

    def is_for(self, tool: str) -> bool:
        return _matches(self.tool, tool)

    def matches_text(self, text: str) -> bool:
        return _matches(self.pattern.lower(), text.lower())

    def allows_command(self, command: Command) -> bool:
        # A word whose value is unknown can be matched by a wildcard only.
        return self._matches_words(["\1" if word.dynamic else word.text for word in command])

    def denies_command(self, command: Command) -> bool:
        """Tell whether the rule denies a command.

        It matches also by the bare program name, past options before a subcommand, and with flags in any order or
        spelling."""
        name, arguments = program(command), [word.text for word in command[1:]]
        forms = [arguments, *([word.text for word in rest] for rest in past_options(command[1:]))]
        if self._matches_words([command[0].text, *arguments]) or self._matches_words([name, *arguments]):
            return True
        wanted, flags = self.words[1:], flags_of(name, self.words[1:])
        if not (wanted and (flags or wanted[-1] == "*") and _matches(self.words[0].lower(), name)):
            return False
        operands = Rule(self.tool, shlex.join(_operands(wanted)))
        return flags <= flags_of(name, arguments) and any(operands._matches_words(_operands(form)) for form in forms)

    def _matches_words(self, words: list[str]) -> bool:
        pattern, text = "\0".join(self.words), "\0".join(words)
        return _matches(pattern, text) or (pattern.endswith("\0*") and _matches(pattern[:-2], text))

    async def allows_path(self, path: PurePath, host: Host) -> bool:
        """Tell whether the rule allows a path.

        A relative pattern reaches no further than the workspace. One that names a folder covers what it holds."""
        pattern = self._path_pattern(host).removeprefix("./")
        if pattern.startswith("~/"):
            pattern = (await host.resolve("~") / pattern[2:]).as_posix()
        if type(path)(pattern).is_absolute():
            pattern, text = type(path)(pattern).as_posix(), path.as_posix()
        elif path.is_relative_to(host.workspace):
            text = path.relative_to(host.workspace).as_posix()
        else:
            return False
        if isinstance(path, PureWindowsPath):
            pattern, text = pattern.lower(), text.lower()
        return _matches_path(pattern, text)

    async def denies_path(self, path: PurePath, host: Host, *, whole: bool) -> bool:
        """Tell whether the rule denies a path. With `whole`, a folder stands for all that it holds."""
        denied = await self.denied_paths(host)
        if denied.covers(path):
            return True
        return denied.anchored and (denied.base == path or (whole and denied.base.is_relative_to(path)))

    async def denied_paths(self, host: Host) -> "DeniedPaths":
        pattern = self._path_pattern(host)
        fixed = pattern.partition("*")[0].rpartition("/")[0] if "*" in pattern else pattern
        named = path_normalisation.join(
            type(host.workspace)(), f"{fixed}/" if fixed else "."
        )  # "C:" alone is not "C:/"
        base, rest = await host.resolve(str(named)), pattern[len(fixed) :].lstrip("/")
        patterns = [(base / rest).as_posix(), pattern, (host.workspace / pattern).as_posix()]
        if fixed and not rest.strip("*/"):  # all that a folder holds is as good as the folder
            patterns.append(base.as_posix())
        return DeniedPaths(base, bool(fixed), tuple({text.lower() for text in patterns}), pattern.lower())

    def _path_pattern(self, host: Host) -> str:
        on_windows = isinstance(host.workspace, PureWindowsPath)
        return path_normalisation.with_plain_start(self.pattern) if on_windows else self.pattern


@dataclass(frozen=True)
class DeniedPaths:
    """The paths that a deny rule names, also through links and in any case of letters."""

    base: PurePath
    anchored: bool
    """The rule spells `base` out. Otherwise that is the workspace."""
    patterns: tuple[str, ...]
    name: str

    def covers(self, path: PurePath) -> bool:
        text = path.as_posix().lower()
        return any(_matches_path(pattern, text) for pattern in self.patterns) or _matches(self.name, path.name.lower())


def _matches(pattern: str, text: str) -> bool:
    """Tell whether a text matches a pattern.

    Each piece between wildcards is taken at its first place, so that no pattern can make this slow."""
    first, *others = pattern.split("*")
    if not others or not text.startswith(first):
        return pattern == text
    position = len(first)
    for piece in others[:-1]:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return text[position:].endswith(others[-1])


def _matches_path(pattern: str, path: str) -> bool:
    forms = {pattern.rstrip("/"), pattern.replace("**/", "").rstrip("/")}
    return any(_matches(form, path) or _matches(f"{form}/*", path) for form in forms)


def _operands(arguments: list[str]) -> list[str]:
    return [text for text in arguments if not text.startswith("-")]
